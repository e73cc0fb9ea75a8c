//! What to run, and within which limits.

use std::{
    ffi::{OsStr, OsString},
    io,
    path::PathBuf,
    process::Stdio,
    time::Duration,
};

use tokio::process::{Child, Command};

use crate::{Group, Secrets};

/// A program with its arguments and limits. It never runs through a shell.
#[derive(Clone, derive_more::Debug)]
#[must_use]
pub struct Program {
    name: OsString,
    arguments: Vec<OsString>,
    hidden: Vec<OsString>,
    secret_variables: Vec<OsString>,
    #[debug(skip)]
    env: Vec<(OsString, OsString)>,
    directory: Option<PathBuf>,
    pub(crate) timeout: Duration,
    pub(crate) idle_timeout: Duration,
    pub(crate) max_output: usize,
}

impl Program {
    /// The program of this name or path, with 5 minutes to run and 16 MiB of output.
    pub fn new(
        name: impl Into<OsString>,
        arguments: impl IntoIterator<Item = impl Into<OsString>>,
    ) -> Self {
        Self {
            name: name.into(),
            arguments: arguments.into_iter().map(Into::into).collect(),
            hidden: Vec::new(),
            secret_variables: Vec::new(),
            env: Vec::new(),
            directory: None,
            timeout: Duration::from_secs(300),
            idle_timeout: Duration::MAX,
            max_output: 16 << 20,
        }
    }

    /// Replaces the arguments.
    pub fn with_arguments(self, arguments: Vec<OsString>) -> Self {
        Self { arguments, ..self }
    }

    /// Sets how long one run may take.
    pub fn with_timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// Sets how long one run may write nothing, to stdout or stderr. By default there is no such limit.
    pub fn with_idle_timeout(self, idle_timeout: Duration) -> Self {
        Self { idle_timeout, ..self }
    }

    /// Sets how many bytes one run may write to stdout.
    pub fn with_max_output(self, max_output: usize) -> Self {
        Self { max_output, ..self }
    }

    /// Runs it in this folder.
    pub fn with_directory(self, directory: impl Into<PathBuf>) -> Self {
        Self { directory: Some(directory.into()), ..self }
    }

    /// Gives it a variable, even one that it may not inherit.
    pub fn with_env(mut self, name: impl Into<OsString>, value: impl Into<OsString>) -> Self {
        self.env.push((name.into(), value.into()));
        self
    }

    /// Keeps a variable that holds a key out of its environment, and that key out of its output.
    pub fn without_env(mut self, name: impl Into<OsString>) -> Self {
        let name = name.into();
        self.hidden.push(name.clone());
        self.with_secret_env(name)
    }

    /// Lets it inherit a variable that holds a key, but takes that key out of its output.
    /// A variable with a word such as `KEY` or `TOKEN` in its name is treated so in any case.
    pub fn with_secret_env(mut self, name: impl Into<OsString>) -> Self {
        self.secret_variables.push(name.into());
        self
    }

    /// Its name or path.
    pub fn name(&self) -> &OsStr {
        &self.name
    }

    /// Its arguments.
    pub fn arguments(&self) -> &[OsString] {
        &self.arguments
    }

    /// What is taken out of its output.
    pub fn secrets(&self) -> Secrets {
        Secrets::among(std::env::vars_os().chain(self.env.iter().cloned()), &self.secret_variables)
    }

    /// Starts it with three pipes, for a caller that talks to it and keeps limits of its own.
    ///
    /// # Errors
    /// If it cannot be started.
    pub fn spawn(&self) -> io::Result<(Child, Group)> {
        self.spawn_with(Stdio::piped())
    }

    pub(crate) fn spawn_with(&self, stdin: Stdio) -> io::Result<(Child, Group)> {
        let mut command = Command::new(&self.name);
        command.args(&self.arguments).stdin(stdin).stdout(Stdio::piped()).stderr(Stdio::piped());
        for name in &self.hidden {
            command.env_remove(name);
        }
        command.envs(self.env.iter().cloned());
        if let Some(directory) = &self.directory {
            command.current_dir(directory);
        }
        Group::spawn(&mut command)
    }
}
