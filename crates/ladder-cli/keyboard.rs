//! The user's messages and answers: from a line editor at a terminal, or else the lines of stdin.

use std::{
    io::{self, BufRead, BufReader, IsTerminal},
    sync::Arc,
};

use rustyline::{Behavior, Config, DefaultEditor, error::ReadlineError};
use text_file::{decode, transcode};
use tokio::sync::{Mutex, Notify, mpsc};

use self::mode::Mode;
use crate::{
    failure::{Failure, Outcome},
    output,
};

pub struct Keyboard {
    device: Device,
    cancelled: Notify,
}

enum Device {
    Terminal(Terminal),
    Lines(Mutex<mpsc::Receiver<io::Result<String>>>),
}

struct Terminal {
    /// Whoever reads from the terminal holds its lock.
    editor: Arc<Mutex<DefaultEditor>>,
    mode: Mode,
}

impl Keyboard {
    pub fn new() -> Outcome<Self> {
        let device = if io::stdin().is_terminal() {
            let editor = Arc::new(Mutex::new(editor().map_err(unreadable)?));
            Device::Terminal(Terminal { editor, mode: Mode::save() })
        } else {
            Device::Lines(Mutex::new(lines()))
        };
        Ok(Self { device, cancelled: Notify::new() })
    }

    pub fn is_terminal(&self) -> bool {
        matches!(self.device, Device::Terminal(_))
    }

    /// The next message, unless the input has ended.
    pub async fn message(&self) -> Outcome<Option<String>> {
        let terminal = match &self.device {
            Device::Terminal(terminal) => terminal,
            Device::Lines(lines) => {
                let line = lines.lock().await.recv().await.transpose();
                return line.map_err(|error| {
                    Failure::Usage(format!("cannot read a line of stdin: {error}"))
                });
            }
        };
        let typed = terminal.read(|editor| {
            let message = editor.readline("> ")?;
            editor.add_history_entry(message.trim())?;
            Ok(message)
        });
        match typed.await {
            Ok(message) => Ok(Some(message.trim().to_owned())),
            Err(ReadlineError::Interrupted) => Ok(Some(String::new())),
            Err(ReadlineError::Eof) => Ok(None),
            Err(error) => Err(unreadable(error)),
        }
    }

    /// Whether the user says yes. At a terminal, nothing that came before the question counts.
    pub async fn confirm(&self, question: &'static str) -> bool {
        let answer = match &self.device {
            Device::Terminal(terminal) => {
                terminal.mode.discard_input().await;
                // The editor of messages may still hold the rest of a paste, so another one asks.
                let typed = terminal.read(move |_| editor()?.readline(question)).await;
                if matches!(typed, Err(ReadlineError::Interrupted)) {
                    self.cancelled.notify_one();
                    return std::future::pending().await;
                }
                typed.unwrap_or_default()
            }
            Device::Lines(lines) => {
                output::prompt(question);
                let answer = lines.lock().await.recv().await;
                let answer = answer.and_then(Result::ok).unwrap_or_default();
                output::note(&answer);
                answer
            }
        };
        matches!(answer.trim().to_lowercase().as_str(), "y" | "yes")
    }

    /// Waits for Ctrl-C at a question, where it is a key and not a signal.
    pub async fn cancellation(&self) {
        self.cancelled.notified().await;
    }
}

impl Terminal {
    async fn read(
        &self,
        read: impl FnOnce(&mut DefaultEditor) -> rustyline::Result<String> + Send + 'static,
    ) -> rustyline::Result<String> {
        let mut editor = self.editor.clone().lock_owned().await;
        self.mode.restore();
        let typed = tokio::task::spawn_blocking(move || read(&mut editor)).await;
        self.mode.pass_keys_on();
        typed.map_err(io::Error::other)?
    }
}

fn editor() -> rustyline::Result<DefaultEditor> {
    // Prompts and echoes stay out of a stdout that is being saved.
    let behavior = if io::stdout().is_terminal() { Behavior::Stdio } else { Behavior::PreferTerm };
    DefaultEditor::with_config(Config::builder().behavior(behavior).build())
}

fn unreadable(error: ReadlineError) -> Failure {
    Failure::Usage(format!("cannot read from the terminal: {error}"))
}

fn lines() -> mpsc::Receiver<io::Result<String>> {
    let (sender, receiver) = mpsc::channel(1);
    let lines = BufReader::new(transcode(io::stdin())).split(b'\n');
    std::thread::spawn(move || {
        for line in lines {
            let text = line.and_then(|line| decode(&line)).map(|text| text.trim().to_owned());
            if sender.blocking_send(text).is_err() {
                break;
            }
        }
    });
    receiver
}

/// The terminal's settings. Setting them fails only once the terminal has gone, which reading reports.
#[cfg(unix)]
mod mode {
    use std::{
        io::{IsTerminal, stderr, stdin},
        time::Duration,
    };

    use rustix::termios::{self, LocalModes, OptionalActions, QueueSelector, Termios};

    /// A long paste arrives in pieces. It has ended when nothing has come for this long.
    const QUIET: Duration = Duration::from_millis(50);
    const END_BRACKETED_PASTE: &str = "\x1b[?2004l";

    /// The settings as they were found. Dropping it puts them back, even in the middle of a line.
    pub struct Mode(Option<Termios>);

    impl Mode {
        pub fn save() -> Self {
            Self(termios::tcgetattr(stdin()).ok())
        }

        pub fn restore(&self) {
            self.set(LocalModes::empty());
        }

        /// Stops the terminal from gathering lines, which cuts what is typed ahead at 4,095 characters.
        pub fn pass_keys_on(&self) {
            self.set(LocalModes::ICANON);
        }

        fn set(&self, without: LocalModes) {
            if let Some(mut settings) = self.0.clone() {
                settings.local_modes.remove(without);
                let _ = termios::tcsetattr(stdin(), OptionalActions::Now, &settings);
            }
        }

        pub async fn discard_input(&self) {
            while termios::tcflush(stdin(), QueueSelector::IFlush).is_ok() {
                tokio::time::sleep(QUIET).await;
                if rustix::io::ioctl_fionread(stdin()).unwrap_or(0) == 0 {
                    break;
                }
            }
        }
    }

    impl Drop for Mode {
        fn drop(&mut self) {
            // Only the editor turns signals off, so it was stopped before it could tidy up.
            let was_editing = termios::tcgetattr(stdin())
                .is_ok_and(|settings| !settings.local_modes.contains(LocalModes::ISIG));
            if was_editing && stderr().is_terminal() {
                crate::output::prompt(END_BRACKETED_PASTE);
            }
            self.restore();
        }
    }
}

#[cfg(not(unix))]
mod mode {
    pub struct Mode;

    impl Mode {
        pub fn save() -> Self {
            Self
        }

        pub fn restore(&self) {}

        pub fn pass_keys_on(&self) {}

        pub async fn discard_input(&self) {}
    }
}
