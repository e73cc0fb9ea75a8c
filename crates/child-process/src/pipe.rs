//! Reading a program's output line by line.

use tokio::{
    io::{AsyncBufReadExt, AsyncRead, BufReader},
    sync::Notify,
};

use crate::Fault;

/// A program's stdout or stderr, which tells `activity` of every byte.
pub struct Pipe<'a, R> {
    reader: BufReader<R>,
    activity: &'a Notify,
}

impl<'a, R: AsyncRead + Unpin> Pipe<'a, R> {
    pub fn new(pipe: R, activity: &'a Notify) -> Self {
        Self { reader: BufReader::new(pipe), activity }
    }

    /// Adds the next line, or `limit` bytes of it, to `kept`, and gives that. At the end there is none.
    pub async fn line<'k>(
        &mut self,
        limit: usize,
        kept: &'k mut Vec<u8>,
    ) -> Result<Option<&'k [u8]>, Fault> {
        let start = kept.len();
        while kept.len() - start < limit && !kept[start..].ends_with(b"\n") {
            let ready = self.reader.fill_buf().await.map_err(Fault::Io)?;
            let Some(piece) = ready.split_inclusive(|&byte| byte == b'\n').next() else { break };
            let length = piece.len().min(limit - (kept.len() - start));
            kept.extend_from_slice(&piece[..length]);
            self.reader.consume(length);
            self.activity.notify_one();
        }
        Ok(Some(&kept[start..]).filter(|line| !line.is_empty()))
    }
}
