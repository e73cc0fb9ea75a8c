//! The containers that are open, cheap to copy and compare.

/// An open container.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Frame {
    Array = 1,
    Object = 2,
    /// An object opened with `{{`, as in a format string.
    Doubled = 3,
}

impl Frame {
    pub fn closer(self) -> &'static str {
        if self == Self::Array { "]" } else { "}" }
    }
}

/// Two bits for each frame. Only nesting beyond 32 levels allocates.
#[derive(Clone, Debug, Default)]
pub struct Stack {
    recent: u64,
    depth: usize,
    older: Vec<u8>,
}

impl PartialEq for Stack {
    fn eq(&self, other: &Self) -> bool {
        // Comparing two empty vectors calls `memcmp`, which is slow on their dangling pointers.
        (self.recent, self.depth) == (other.recent, other.depth)
            && (self.older.is_empty() || self.older == other.older)
    }
}

impl Stack {
    const INLINE: usize = 32;

    #[inline]
    pub fn depth(&self) -> usize {
        self.depth
    }

    /// The frame `levels` out from the innermost; `levels` is small.
    #[inline(always)]
    pub fn outer(&self, levels: u32) -> Option<Frame> {
        match (self.recent >> (2 * levels)) & 3 {
            0 => None,
            1 => Some(Frame::Array),
            2 => Some(Frame::Object),
            _ => Some(Frame::Doubled),
        }
    }

    #[inline(always)]
    pub fn top(&self) -> Option<Frame> {
        self.outer(0)
    }

    #[inline(always)]
    pub fn in_object(&self) -> bool {
        self.recent & 2 != 0
    }

    #[inline]
    pub fn push(&mut self, frame: Frame) {
        if self.depth >= Self::INLINE {
            self.older.push((self.recent >> 62) as u8);
        }
        self.recent = self.recent << 2 | frame as u64;
        self.depth += 1;
    }

    #[inline]
    pub fn pop(&mut self) -> Option<Frame> {
        let frame = self.top()?;
        self.recent = self.recent >> 2 | u64::from(self.older.pop().unwrap_or(0)) << 62;
        self.depth -= 1;
        Some(frame)
    }
}
