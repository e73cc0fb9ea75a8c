//! Signals.

use crate::failure::{Failure, Outcome};

/// Whether hang-ups are being ignored, which listening for them would undo.
#[cfg(unix)]
fn is_under_nohup() -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let ignored = status
        .lines()
        .find_map(|line| u64::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
    // Where the system does not say, go by nohup's taking stderr off the terminal.
    ignored
        .map_or_else(|| !std::io::IsTerminal::is_terminal(&std::io::stderr()), |mask| mask & 1 != 0)
}

/// Waits for Ctrl-C, a request to terminate, or the terminal's closing. It listens from its first poll.
pub async fn interruption() -> Failure {
    #[cfg(unix)]
    let terminated = {
        use tokio::signal::unix::{SignalKind, signal};
        let hangup = (!is_under_nohup()).then(SignalKind::hangup);
        let signals =
            [SignalKind::terminate(), SignalKind::quit()].into_iter().chain(hangup).map(signal);
        let waits = signals.flatten().map(|mut signal| async move { signal.recv().await });
        futures_util::StreamExt::into_future(futures_util::stream::FuturesUnordered::from_iter(
            waits,
        ))
    };
    #[cfg(not(unix))]
    let terminated = std::future::pending::<(Option<()>, ())>();
    tokio::select! {
        Ok(()) = tokio::signal::ctrl_c() => Failure::Interrupted,
        (Some(_), _) = terminated => Failure::Terminated,
        else => std::future::pending().await,
    }
}

/// Drops `work`, and so stops all that it started, on an [`interruption`].
pub async fn until_interrupted<T>(work: impl Future<Output = Outcome<T>>) -> Outcome<T> {
    tokio::select! {
        biased;
        failure = interruption() => Err(failure),
        outcome = work => outcome,
    }
}
