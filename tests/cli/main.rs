//! The binary, as its user would run it, against loopback servers.
#![allow(clippy::unwrap_used)]

mod abm;
mod agreement;
mod ask;
mod ask_inputs;
mod batch;
mod checks;
mod doc;
mod doctor;
mod extract;
mod first_day;
mod fix;
mod mcp;
mod providers;
mod release_1;
mod release_2;
mod serve;
mod services;
mod terminal;
mod tools;
mod verdicts;
mod verify;
mod work;

use std::{
    io::Write,
    process::{Child, Command, Stdio},
};

use serde_json::{Value, json};
use tempfile::TempDir;
use test_support::{Response, Server, dead_url, score::parse_lines};

const SCHEMA: &str =
    r#"{"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]}"#;

/// An empty folder and environment. Nothing in it can reach a hosted service.
struct Shell {
    folder: TempDir,
    env: Vec<(&'static str, String)>,
}

struct Ran {
    code: i32,
    out: String,
    err: String,
}

impl Shell {
    fn new() -> Self {
        let env = vec![
            ("OPENROUTER_BASE_URL", dead_url()),
            ("PERPLEXITY_BASE_URL", dead_url()),
            ("OPENROUTER_RETRY_BASE_DELAY_MS", "0".into()),
        ];
        Self { folder: TempDir::new().unwrap(), env }.file("schema.json", SCHEMA)
    }

    fn openrouter(server: &Server) -> Self {
        Self::new().env("OPENROUTER_BASE_URL", &server.url).env("OPENROUTER_API_KEY", "sk-first")
    }

    fn env(mut self, name: &'static str, value: &str) -> Self {
        self.env.push((name, value.to_owned()));
        self
    }

    fn file(self, name: &str, content: impl AsRef<[u8]>) -> Self {
        let path = self.folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
        self
    }

    /// Adds the files of a folder of this repository.
    fn copy_of(mut self, folder: &str) -> Self {
        let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join(folder);
        for file in
            walkdir::WalkDir::new(&folder).into_iter().map(|entry| entry.unwrap().into_path())
        {
            if file.is_file() {
                let name = file.strip_prefix(&folder).unwrap().to_str().unwrap();
                self = self.file(name, std::fs::read(&file).unwrap());
            }
        }
        self
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.folder.path().join(name)).unwrap()
    }

    fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_ladder"));
        command
            .args(arguments.split(' '))
            .current_dir(&self.folder)
            .env_clear()
            .envs(self.env.iter().cloned());
        command
    }

    fn spawn(&self, arguments: &str) -> Child {
        let mut command = self.command(arguments);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    }

    fn run(&self, arguments: &str, stdin: impl AsRef<[u8]>) -> Ran {
        let mut child = self.spawn(arguments);
        // A command that refuses its arguments never reads.
        let _ = child.stdin.take().unwrap().write_all(stdin.as_ref());
        let output = child.wait_with_output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Ran {
            code: output.status.code().unwrap(),
            out: text(output.stdout),
            err: text(output.stderr),
        }
    }
}

impl Ran {
    #[track_caller]
    fn lines(&self, code: i32) -> Vec<Value> {
        assert_eq!(self.code, code, "{}", self.err);
        parse_lines(&self.out)
    }

    /// Checks for one message that says this, and no output.
    #[track_caller]
    fn fails(&self, code: i32, saying: &str) {
        assert_eq!(
            (self.code, self.out.as_str(), self.err.lines().count()),
            (code, "", 1),
            "{}",
            self.err
        );
        assert!(self.err.contains(saying), "{}", self.err);
    }
}
