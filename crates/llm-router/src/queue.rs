//! Telling a call that waits in a server's queue from one that hangs.
//!
//! A local server answers one call at a time. While it is answering those that came first, a later
//! call's silence is not its own.

use std::{collections::VecDeque, ops::Range, time::Duration};

use tokio::time::Instant;

/// Calls that start this close together may reach the server in either order.
const OVERTAKING: Duration = Duration::from_secs(1);
const REMEMBERED: usize = 256;
/// So many replies within so long show that a server is up.
const LIVELY: (usize, Duration) = (3, Duration::from_secs(300));

/// When the latest calls that brought a reply began and ended.
#[derive(Default)]
pub struct Queue(VecDeque<Range<Instant>>);

impl Queue {
    pub fn note_reply(&mut self, call: Range<Instant>) {
        self.0.truncate(REMEMBERED - 1);
        self.0.push_front(call);
    }

    /// Whether the server has been replying lately.
    pub fn is_lively(&self) -> bool {
        let (replies, time) = LIVELY;
        self.0.get(replies - 1).is_some_and(|call| call.end.elapsed() < time)
    }

    /// When the server last finished a call that was ahead of one that `began` then.
    pub fn last_moved(&self, began: Instant) -> Option<Instant> {
        self.0.iter().find(|call| call.start <= began + OVERTAKING).map(|call| call.end)
    }
}
