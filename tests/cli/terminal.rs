//! `ladder chat` at a terminal.
#![cfg(unix)]

use std::{ffi::OsStr, fs::File, io::Read, os::unix::ffi::OsStrExt, sync::mpsc};

use rustix::{
    process::{Pid, Signal, kill_process},
    pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt},
    termios::{LocalModes, tcgetattr},
};

use super::*;

const CALL: &str = r#"<tool_call>{"name": "touch", "arguments": {}}</tool_call>"#;
const TOOLS: &str = r#"[{"name": "touch", "command": ["/bin/sh", "-c", "echo ran"]}]"#;
const QUESTION: &str = "Run it? [y/N] ";
const CTRL_C: &str = "\x03";
const CTRL_D: &str = "\x04";

/// The far side of a pseudo-terminal in which the binary runs.
struct Terminal {
    keys: File,
    screen: mpsc::Receiver<u8>,
    child: Child,
    _shell: Shell,
}

impl Terminal {
    fn chat(server: &Server, flags: &str) -> Self {
        let far = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
        grantpt(&far).and_then(|()| unlockpt(&far)).unwrap();
        let path = ptsname(&far, []).unwrap();
        let near = || {
            File::options().read(true).write(true).open(OsStr::from_bytes(path.as_bytes())).unwrap()
        };
        let shell = Shell::openrouter(server).file("tools.json", TOOLS);
        let mut command = shell.command(&format!("chat{flags}"));
        let child = command.stdin(near()).stdout(near()).stderr(near()).spawn().unwrap();
        let keys = File::from(far);
        let shown = std::io::BufReader::new(keys.try_clone().unwrap()).bytes();
        let (sender, screen) = mpsc::channel();
        std::thread::spawn(move || shown.map_while(Result::ok).try_for_each(|b| sender.send(b)));
        Self { keys, screen, child, _shell: shell }
    }

    /// Types `keys` once `text` has been shown.
    #[track_caller]
    fn after(&mut self, text: &str, keys: &str) -> &mut Self {
        let mut shown = Vec::new();
        while !shown.ends_with(text.as_bytes()) {
            let byte = self.screen.recv();
            assert!(byte.is_ok(), "no {text:?} in {}", String::from_utf8_lossy(&shown));
            shown.extend(byte);
        }
        self.keys.write_all(keys.as_bytes()).unwrap();
        self
    }

    /// Types `keys` at the prompt that follows `text`.
    #[track_caller]
    fn at_prompt_after(&mut self, text: &str, keys: &str) -> &mut Self {
        self.after(text, "").after("> ", keys)
    }

    fn exit_code(&mut self) -> Option<i32> {
        self.child.wait().unwrap().code()
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let _ = self.child.kill();
    }
}

fn last_messages(server: &Server) -> Vec<Value> {
    let last =
        |body: Value| body["messages"].as_array().unwrap().last().unwrap()["content"].clone();
    server.requests().iter().map(|request| last(request.body())).collect()
}

#[test]
fn lines_can_be_edited_pasted_recalled_and_cleared_without_tools() {
    let server = Server::by(|_| Response::stream(&["Heard."], true));
    let long = "word".repeat(1500);
    let mut terminal = Terminal::chat(&server, "");
    terminal
        .after("> ", &format!("never sent{CTRL_C}"))
        .at_prompt_after("\n", "ac\x1b[Db\r")
        .at_prompt_after("Heard.", "\x1b[A\r")
        .at_prompt_after("Heard.", &format!("\x1b[200~one\r{long}\x1b[201~\r"))
        .at_prompt_after("Heard.", CTRL_D);
    assert_eq!(terminal.exit_code(), Some(0));
    assert_eq!(last_messages(&server), ["abc", "abc", &format!("one\n{long}")]);
    assert_eq!(server.requests()[0].body().get("tools"), None);
}

#[test]
fn only_a_key_pressed_after_the_question_approves() {
    let server = Server::by(|request| {
        let has_result = request.text.contains("tool_call_id");
        Response::stream(&[if has_result { "Done." } else { CALL }], true)
    });
    // More than the editor or the terminal takes in at once.
    let pasted = format!("Go.\r{}", "y\r".repeat(5000));
    for (message, answer, told) in
        [(&*pasted, "\r", "Error: the user declined this call"), ("Go.\r", "y\r", "ran\n")]
    {
        let asked = server.requests().len();
        let mut terminal = Terminal::chat(&server, " --tools tools.json");
        terminal.after("> ", message).after(QUESTION, answer).after("Done.", "");
        let requests = server.requests();
        let mut results = requests[asked..].iter().map(|request| request.body()["messages"].take());
        let result = results.rfind(|messages| messages.as_array().unwrap().len() == 3).unwrap();
        assert_eq!(result[2]["content"], told);
    }
}

#[test]
fn ctrl_c_at_the_question_cancels_the_turn_and_a_signal_leaves_the_terminal_usable() {
    let server = Server::by(|_| Response::stream(&[CALL], true));
    let mut terminal = Terminal::chat(&server, " --tools tools.json");
    terminal.after("> ", "Go.\r").after(QUESTION, CTRL_C).at_prompt_after("[cancelled]", "");
    kill_process(Pid::from_child(&terminal.child), Signal::TERM).unwrap();
    assert_eq!((terminal.exit_code(), server.requests().len()), (Some(143), 1));
    let modes = tcgetattr(&terminal.keys).unwrap().local_modes;
    assert!(modes.contains(LocalModes::ICANON | LocalModes::ECHO | LocalModes::ISIG));
}
