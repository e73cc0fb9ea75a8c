//! A server process, with the model runners that it starts.

use std::{ffi::OsString, io, path::Path, process::Stdio, time::Duration};

use child_process::Group;
use llm_core::{ServiceError, text::excerpt};
use tempfile::NamedTempFile;
use tokio::process::{Child, Command};

const GRACE: Duration = Duration::from_secs(5);

#[derive(Debug)]
pub struct Server {
    child: Child,
    /// Its process group. Killing the server alone would orphan its runners.
    group: Group,
    log: NamedTempFile,
}

impl Server {
    pub fn spawn(
        program: &Path,
        host: &str,
        env: &[(OsString, OsString)],
    ) -> Result<Self, ServiceError> {
        let spawn = || -> io::Result<Self> {
            let log = NamedTempFile::new()?;
            let mut command = Command::new(program);
            command.arg("serve").envs(env.iter().cloned()).env("OLLAMA_HOST", host);
            command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(log.reopen()?);
            let (child, group) = Group::spawn(&mut command)?;
            Ok(Self { child, group, log })
        };
        spawn().map_err(|error| {
            ServiceError::Start(format!(
                "cannot run {} ({error}); install Ollama, and put it on PATH",
                program.display()
            ))
        })
    }

    pub fn check_running(&mut self) -> Result<(), ServiceError> {
        let Ok(Some(status)) = self.child.try_wait() else { return Ok(()) };
        let log = std::fs::read_to_string(self.log.path()).unwrap_or_default();
        let last = excerpt(log.trim_end().lines().next_back().unwrap_or("no message"), 300);
        Err(ServiceError::Start(format!(
            "Ollama ended at once ({status}: {last}); check that the port is free"
        )))
    }

    pub async fn stop(mut self) {
        self.group.terminate();
        #[cfg(not(unix))]
        let _ = self.child.start_kill();
        let _ = tokio::time::timeout(GRACE, self.child.wait()).await;
    }
}
