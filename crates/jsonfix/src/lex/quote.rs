//! The ways of quoting a string.

/// How a string is quoted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Quote {
    #[default]
    Double,
    Single,
    /// `“` or `”`, which models use in either order.
    Curly,
    /// `‘` or `’`.
    CurlySingle,
    /// `「` and `」`.
    Corner,
    Backtick,
    /// Three of this byte, as in Python.
    Triple(u8),
    /// `\"`, in JSON that was escaped once too often.
    Escaped,
    /// Not quoted at all.
    Bare,
}

impl Quote {
    /// Whether the closing quote is also the apostrophe.
    pub fn is_apostrophe(self) -> bool {
        matches!(self, Self::Single | Self::CurlySingle)
    }

    /// The first byte of a closing quote, other than `"` and the backslash, which any string may end in.
    #[inline(always)]
    pub fn first_byte(self) -> u8 {
        match self {
            Self::Single => b'\'',
            Self::Curly | Self::CurlySingle => 0xE2,
            Self::Corner => 0xE3,
            Self::Backtick => b'`',
            Self::Triple(byte) => byte,
            Self::Double | Self::Escaped | Self::Bare => b'"',
        }
    }

    /// The length of the closing quote at the start of `rest`, if there is one.
    #[inline(always)]
    pub fn closer(self, rest: &[u8]) -> Option<usize> {
        match (self, rest) {
            (Self::Double | Self::Curly, [b'"', ..])
            | (Self::Single, [b'\'', ..])
            | (Self::Backtick, [b'`', ..]) => Some(1),
            (Self::Curly, [0xE2, 0x80, 0x9C | 0x9D, ..])
            | (Self::CurlySingle, [0xE2, 0x80, 0x98 | 0x99, ..]) => Some(3),
            (Self::Corner, [0xE3, 0x80, 0x8D, ..]) => Some(3),
            (Self::Escaped, [b'\\', b'"', ..]) => Some(2),
            // Of four quotes in a row, the first is text.
            (Self::Triple(byte), _) => {
                (rest.starts_with(&[byte; 3]) && rest.get(3) != Some(&byte)).then_some(3)
            }
            _ => None,
        }
    }
}
