//! Running other programs.

use std::{
    ffi::OsStr,
    fs,
    path::{Path, PathBuf},
    process::Stdio,
};

use anyhow::{Context, Result, ensure};
use tokio::process::Command;

/// The workspace's folder.
pub fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().map(Path::to_owned).unwrap_or_default()
}

/// Where builds and downloads are kept.
pub fn target() -> PathBuf {
    root().join(std::env::var_os("CARGO_TARGET_DIR").unwrap_or_else(|| "target".into()))
}

pub fn command(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    command.current_dir(root()).kill_on_drop(true);
    // `cargo run` sets these for xtask itself. Build scripts that watch them would run again.
    let is_ours =
        |name: &str| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_");
    for (name, _) in std::env::vars_os().filter(|(name, _)| name.to_str().is_some_and(is_ours)) {
        command.env_remove(name);
    }
    command
}

/// Cargo with these arguments, which hold no spaces of their own.
pub fn cargo(arguments: &str) -> Command {
    let mut cargo = command(std::env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    cargo.args(arguments.split(' '));
    cargo
}

/// The `ladder` command, as `cargo build --bin ladder` leaves it.
pub fn ladder() -> Command {
    command(target().join("debug/ladder"))
}

/// The command as a person would type it.
pub fn show(command: &Command) -> String {
    let command = command.as_std();
    let program = Path::new(command.get_program()).file_stem().unwrap_or_default();
    let words = [program].into_iter().chain(command.get_args()).map(OsStr::to_string_lossy);
    words
        .map(|word| if word.contains([' ', '*']) { format!("'{word}'") } else { word.into_owned() })
        .collect::<Vec<_>>()
        .join(" ")
}

pub async fn run(command: &mut Command) -> Result<()> {
    eprintln!("$ {}", show(command));
    let status =
        command.status().await.with_context(|| format!("cannot run `{}`", show(command)))?;
    ensure!(status.success(), "`{}` failed", show(command));
    Ok(())
}

/// What the command prints, if it succeeds.
pub async fn output(command: &mut Command) -> Result<String> {
    let output = command
        .stdin(Stdio::null())
        .output()
        .await
        .with_context(|| format!("cannot run `{}`", show(command)))?;
    ensure!(
        output.status.success(),
        "`{}` failed: {}",
        show(command),
        String::from_utf8_lossy(&output.stderr)
    );
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

pub async fn works(program: impl AsRef<OsStr>) -> bool {
    output(command(program).arg("--help")).await.is_ok()
}

/// Runs `install`, unless it has succeeded for `folder` with the same `manifests`.
pub async fn install_once(
    folder: &Path,
    manifests: &[impl AsRef<Path>],
    install: impl Future<Output = Result<()>>,
) -> Result<()> {
    let stamp = folder.join("installed");
    let wanted = manifests.iter().map(fs::read).collect::<Result<Vec<_>, _>>()?.concat();
    if fs::read(&stamp).ok().as_ref() != Some(&wanted) {
        install.await?;
        fs::write(stamp, wanted)?;
    }
    Ok(())
}
