//! News from a running tool.

use tokio::sync::mpsc;

/// Lets a running tool say how it is getting on.
#[derive(Clone, Debug)]
pub struct Progress(pub(crate) mpsc::Sender<String>);

impl Progress {
    /// Passes `text` on to whoever follows the conversation. The model does not see it.
    pub async fn report(&self, text: impl Into<String>) {
        // If no one is listening any more, the tool is about to be dropped.
        let _ = self.0.send(text.into()).await;
    }
}
