//! Keeping long stretches of computing off the threads that serve everyone.

use tokio::{
    runtime::{Handle, RuntimeFlavor},
    sync::Semaphore,
    task::{block_in_place, spawn_blocking},
};

use crate::failure::Failure;

/// More than there are cores, so that a short job shares one with a long job, and does not wait for its end.
static THREADS: Semaphore = Semaphore::const_new(16);

/// Runs `work` on a thread of its own. If its request is given up, it still counts until it ends.
pub async fn spawn<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, Failure> + Send + 'static,
) -> Result<T, Failure> {
    let permit = THREADS.acquire().await;
    let job = spawn_blocking(move || {
        let _permit = permit;
        work()
    });
    job.await
        .unwrap_or_else(|_| Err(Failure::bad_request("the request could not be read; simplify it")))
}

/// Runs `work`, which borrows from its task, once this thread's other tasks have been moved to another.
pub fn in_place(work: &mut dyn FnMut()) {
    let runtime = Handle::current();
    if runtime.runtime_flavor() != RuntimeFlavor::MultiThread {
        return work();
    }
    block_in_place(|| {
        let _permit = runtime.block_on(THREADS.acquire());
        work();
    });
}
