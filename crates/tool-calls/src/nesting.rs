//! How deep in brackets and strings a text is.

/// Follows brackets and strings, a byte at a time.
#[derive(Clone, Copy, Default)]
pub struct Nesting {
    pub depth: usize,
    quote: Option<u8>,
    is_escaped: bool,
    previous: u8,
}

impl Nesting {
    pub fn is_quoted(&self) -> bool {
        self.quote.is_some()
    }

    pub fn feed(&mut self, byte: u8) {
        match (self.quote, byte) {
            (Some(_), _) if self.is_escaped => self.is_escaped = false,
            (Some(_), b'\\') => self.is_escaped = true,
            (Some(quote), _) if quote == byte => self.quote = None,
            (Some(_), _) => {}
            (None, b'"') => self.quote = Some(byte),
            (None, b'\'') if b"{[,:=(".contains(&self.previous) => self.quote = Some(byte),
            (None, b'{' | b'[') => self.depth += 1,
            (None, b'}' | b']') => self.depth = self.depth.saturating_sub(1),
            _ => {}
        }
        if !byte.is_ascii_whitespace() {
            self.previous = byte;
        }
    }
}
