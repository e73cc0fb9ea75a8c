//! Taking keys out of what a program prints.

use std::{borrow::Cow, cmp::Reverse, ffi::OsString, path::Path};

/// A variable with one of these words in its name holds a secret.
const SECRET_WORDS: [&str; 6] = ["KEY", "APIKEY", "TOKEN", "SECRET", "PASSWORD", "PASSWD"];
/// A shorter value is a stand-in, such as `unused`, that ordinary text may hold too.
const SHORTEST: usize = 8;

/// The keys, tokens and passwords in the environment.
#[derive(Clone, Default, derive_more::Debug)]
#[debug("Secrets")]
pub struct Secrets(Vec<String>);

impl Secrets {
    /// The values of the variables that are `named`, and of those whose own names show a secret.
    pub(crate) fn among(
        variables: impl IntoIterator<Item = (OsString, OsString)>,
        named: &[OsString],
    ) -> Self {
        let mut values = Vec::new();
        for (name, value) in variables {
            let Some(value) = value.to_str().map(str::trim) else { continue };
            let words = name.to_string_lossy().to_uppercase();
            // `SSH_KEY` and `TOKEN_FILE` hold only the place of one.
            let looks_secret = words.split('_').any(|word| SECRET_WORDS.contains(&word))
                && !Path::new(value).exists();
            if value.len() >= SHORTEST && (looks_secret || named.contains(&name)) {
                values.push(value.to_owned());
            }
        }
        // One secret may be part of another.
        values.sort_by_key(|value| Reverse(value.len()));
        Self(values)
    }

    /// `text` with `[key]` in place of each secret.
    pub fn redact<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let mut text = Cow::Borrowed(text);
        for secret in &self.0 {
            if text.contains(secret) {
                text = text.replace(secret, "[key]").into();
            }
        }
        text
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_secret_is_known_by_its_variable() {
        let variables = [
            ("ANTHROPIC_API_KEY", "sk-ant-0123"),
            ("GH_TOKEN", "sk-ant-0123-and-more"),
            ("AZURE", "named-by-settings"),
            ("OPENAI_API_KEY", "unused"),
            ("KEYBOARD", "estonian"),
        ];
        let variables = variables.map(|(name, value)| (name.into(), value.into()));
        let secrets = super::Secrets::among(variables, &["AZURE".into()]);
        let said = "sk-ant-0123 sk-ant-0123-and-more named-by-settings unused estonian";
        assert_eq!(secrets.redact(said), "[key] [key] [key] unused estonian");
    }
}
