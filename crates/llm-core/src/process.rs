//! Ending a child process together with all that it started.

/// The process group of a child that was spawned with `process_group(0)`. Dropping it kills the group.
///
/// Off Unix it does nothing, so also have the child itself killed on drop.
#[derive(Debug)]
pub struct Group(#[cfg_attr(not(unix), allow(dead_code))] Option<u32>);

impl Group {
    /// The group of the child with this id, if it is still running.
    pub fn led_by(child: Option<u32>) -> Self {
        Self(child)
    }

    /// Asks every process of the group to end.
    pub fn terminate(&self) {
        #[cfg(unix)]
        self.signal(rustix::process::Signal::TERM);
    }

    #[cfg(unix)]
    fn signal(&self, signal: rustix::process::Signal) {
        // To the kernel, group 1 means every process.
        let id = self.0.filter(|&id| id > 1).and_then(|id| id.try_into().ok());
        if let Some(group) = id.and_then(rustix::process::Pid::from_raw) {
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
