//! Keeping long stretches of computing off the threads that serve everyone.

use tokio::{
    runtime::{Handle, RuntimeFlavor},
    sync::{Semaphore, SemaphorePermit},
    task::{block_in_place, spawn_blocking},
};

use crate::failure::Failure;

/// Work on less text than this never waits: the system shares the cores between it and the rest.
const LARGE: usize = 256 << 10;
/// Larger work can take many times its size in memory, so only this much of it runs at once.
static LARGE_JOBS: Semaphore = Semaphore::const_new(16);

async fn turn(bytes: usize) -> Option<SemaphorePermit<'static>> {
    if bytes < LARGE { None } else { LARGE_JOBS.acquire().await.ok() }
}

/// Runs `work`, which reads `bytes` of text, on a thread of its own. If its request is given up, it still counts until it ends.
pub async fn spawn<T: Send + 'static>(
    bytes: usize,
    work: impl FnOnce() -> Result<T, Failure> + Send + 'static,
) -> Result<T, Failure> {
    let permit = turn(bytes).await;
    let job = spawn_blocking(move || {
        let _permit = permit;
        work()
    });
    job.await
        .unwrap_or_else(|_| Err(Failure::bad_request("the request could not be read; simplify it")))
}

/// Runs `work`, which borrows from its task, once this thread's other tasks have been moved to another.
pub fn in_place(bytes: usize, work: &mut dyn FnMut()) {
    let runtime = Handle::current();
    if runtime.runtime_flavor() != RuntimeFlavor::MultiThread {
        return work();
    }
    block_in_place(|| {
        let _permit = runtime.block_on(turn(bytes));
        work();
    });
}
