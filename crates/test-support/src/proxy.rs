//! A running `ladder serve`.

use std::{
    io::{BufRead, BufReader, Lines},
    process::{Child, ChildStderr, Command, Stdio},
};

/// The process, which is killed on drop.
pub struct Proxy {
    /// Its base URL, which ends in `/v1`.
    pub url: String,
    /// The process.
    pub child: Child,
    /// The rest of its stderr.
    pub log: Lines<BufReader<ChildStderr>>,
}

impl Proxy {
    /// Runs `program` on a free loopback port, in front of `upstream`, with an empty environment.
    pub fn start(program: &str, upstream: &str, flags: &[&str]) -> Self {
        let mut command = Command::new(program);
        command.args(["serve", "--listen", "127.0.0.1:0", "--endpoint", upstream]).args(flags);
        command
            .env_clear()
            .env("OPENROUTER_RETRY_BASE_DELAY_MS", "0")
            .env("OPENAI_API_KEY", "sk-upstream");
        let mut child = command.stderr(Stdio::piped()).spawn().unwrap();
        let mut log = BufReader::new(child.stderr.take().unwrap()).lines();
        let said = log.next().unwrap().unwrap();
        Self { url: said.strip_prefix("Listening on ").expect(&said).to_owned(), child, log }
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
