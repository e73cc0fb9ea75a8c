//! A program's process group, which ends with its owner.

use tokio::process::{Child, Command};

/// All the processes that a program has started. Dropping it kills them, and so does the end of
/// this process, even by `kill -9`. Off Unix, only the program itself is killed, when it is dropped.
#[derive(Debug)]
#[cfg_attr(not(unix), allow(dead_code))]
pub struct Group {
    id: Option<i32>,
    _watchdog: Option<Child>,
}

impl Group {
    /// Starts `command` as the leader of a new group.
    ///
    /// # Errors
    /// If the program cannot be started.
    pub fn spawn(command: &mut Command) -> std::io::Result<(Child, Self)> {
        #[cfg(unix)]
        command.process_group(0);
        let child = command.kill_on_drop(true).spawn()?;
        // To the kernel, group 1 means every process.
        let id = child.id().and_then(|id| id.try_into().ok()).filter(|&id| id > 1);
        Ok((child, Self { id, _watchdog: id.and_then(watchdog) }))
    }

    /// Asks every process of the group to end.
    pub fn terminate(&self) {
        #[cfg(unix)]
        self.signal(rustix::process::Signal::TERM);
    }

    #[cfg(unix)]
    fn signal(&self, signal: rustix::process::Signal) {
        if let Some(group) = self.id.and_then(rustix::process::Pid::from_raw) {
            // It fails only when the group has already ended.
            let _ = rustix::process::kill_process_group(group, signal);
        }
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        #[cfg(unix)]
        self.signal(rustix::process::Signal::KILL);
    }
}

/// A member of the group that kills it once its stdin closes, which the kernel does however we end.
#[cfg(unix)]
fn watchdog(group: i32) -> Option<Child> {
    use std::process::Stdio;
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", "trap '' HUP INT TERM; read -r line; kill -s KILL 0"]).env_clear();
    shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
    shell.process_group(group).spawn().ok()
}

#[cfg(not(unix))]
fn watchdog(_: i32) -> Option<Child> {
    None
}
