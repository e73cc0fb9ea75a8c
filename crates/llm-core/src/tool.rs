//! The tools on offer, and what a request demands of their use.

use crate::{Fields, Json};

/// The longest name that providers take.
const MAX_NAME: usize = 64;

/// A tool as a model sees it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Tool {
    /// Its name.
    pub name: String,
    /// What it does.
    pub description: String,
    /// The JSON Schema of its arguments.
    pub parameters: Json,
    /// Whether the server is asked to enforce that schema.
    pub strict: Option<bool>,
    /// Other fields, such as `cache_control`.
    pub extra: Fields,
}

impl Tool {
    /// Describes a tool.
    pub fn new(name: impl Into<String>, description: impl Into<String>, parameters: Json) -> Self {
        Self {
            name: name.into(),
            description: description.into(),
            parameters,
            strict: None,
            extra: Fields::new(),
        }
    }

    /// A name for the tool `name` of a server or namespace, which every provider accepts and that is
    /// not yet taken. It is `name` itself if that will do, and else starts with `group`.
    pub fn portable_name(group: &str, name: &str, is_taken: impl Fn(&str) -> bool) -> String {
        let portable = |name: &str, length: usize| -> String {
            let allowed = |c: char| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' };
            name.chars().take(length).map(allowed).collect()
        };
        let qualified = format!("{group}_{name}");
        let mut chosen = portable(name, MAX_NAME);
        if is_taken(&chosen) {
            chosen = portable(&qualified, MAX_NAME);
        }
        let mut number = 1;
        while is_taken(&chosen) {
            number += 1;
            let suffix = format!("_{number}");
            chosen = portable(&qualified, MAX_NAME - suffix.len()) + &suffix;
        }
        chosen
    }
}

/// What a request demands of the use of its tools. The default demands nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ToolChoice {
    /// Whether the turn must make a call.
    pub is_required: bool,
    /// The only tools that may be called, if not all. An empty list forbids calls.
    pub allowed: Option<Vec<String>>,
    /// Whether the turn may make only one call.
    pub is_single: bool,
}

impl ToolChoice {
    /// The demand to call this tool.
    pub fn forcing(name: impl Into<String>) -> Self {
        Self { is_required: true, allowed: Some(vec![name.into()]), is_single: false }
    }

    /// The tool that must be called, if the choice names just one.
    pub fn forced(&self) -> Option<&str> {
        match self.allowed.as_deref() {
            Some([name]) if self.is_required => Some(name),
            _ => None,
        }
    }

    /// Whether the tool `name` may be called.
    pub fn allows(&self, name: &str) -> bool {
        self.allowed.as_ref().is_none_or(|allowed| allowed.iter().any(|allowed| allowed == name))
    }

    /// Whether the tools are listed only to say that none may be called.
    pub fn forbids_calls(&self) -> bool {
        self.allowed.as_ref().is_some_and(Vec::is_empty)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_become_portable_and_stay_apart() {
        let long = "x".repeat(128);
        let mut taken: Vec<String> = Vec::new();
        for name in ["a.b", "a_b", "a/b", &long, &long, &long] {
            taken.push(Tool::portable_name("my files", name, |name| {
                taken.iter().any(|it| it == name)
            }));
        }
        assert_eq!(taken[..3], ["a_b", "my_files_a_b", "my_files_a_b_2"]);
        assert!(taken[3..].iter().all(|name| name.len() == 64) && taken[5].ends_with("x_2"));
    }
}
