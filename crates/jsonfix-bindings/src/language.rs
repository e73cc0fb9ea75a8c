//! How the caller's language counts the text and spells an option.

use crate::Places;

/// The language that calls.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    /// Indices count code points, and options are keywords in snake case.
    Python,
    /// Indices count UTF-16 units, and options are properties in camel case.
    JavaScript,
}

impl Language {
    /// The indices that this language gives to the bytes of `text`.
    pub fn places(self, text: &str) -> Places<'_> {
        Places::new(text, self)
    }

    /// The option `snake_name`, as a caller writes it.
    pub(crate) fn option(self, snake_name: &str) -> String {
        match (self, snake_name.split_once('_')) {
            (Self::JavaScript, Some((first, second))) => {
                let (initial, rest) = second.split_at_checked(1).unwrap_or_default();
                format!("{first}{}{rest}", initial.to_uppercase())
            }
            _ => snake_name.to_owned(),
        }
    }

    /// The same, set to true.
    pub(crate) fn enabled(self, snake_name: &str) -> String {
        let assignment = match self {
            Self::Python => "=True",
            Self::JavaScript => ": true",
        };
        self.option(snake_name) + assignment
    }
}
