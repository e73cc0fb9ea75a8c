//! `cargo xtask compat`: whether programs written against the release still build.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Result, ensure};

use crate::shell::{self, cargo, command, works};

const RELEASE: &str = "1490a12";
/// It reads rustdoc's unstable JSON, so a newer Rust may need a newer checker.
const CHECKER: &str = "cargo-semver-checks";

/// The library crates of the release.
const CRATES: [&str; 13] = [
    "abm-refine", "doc-assist", "jsonfix", "ladder", "ladder-serve", "llm-core", "llm-router",
    "ollama-service", "openai-compat", "perplexity", "qwen-repair", "tool-calls", "worker-audit",
];

pub async fn run() -> Result<()> {
    let checker = checker().await?;
    let folder = shell::target().join("compat");
    let released = folder.join(RELEASE);
    if !released.exists() {
        let source = folder.join("source");
        fs::create_dir_all(&source)?;
        let archive = folder.join("source.tar");
        shell::run(command("git").args(["archive", RELEASE, "-o"]).arg(&archive)).await?;
        shell::run(command("tar").arg("-xf").arg(&archive).arg("-C").arg(&source)).await?;
        describe(&source, &released).await?;
    }
    let current = folder.join("current");
    describe(&shell::root(), &current).await?;

    let mut broken = Vec::new();
    for name in CRATES {
        let mut check = command(&checker);
        // Left to go by version numbers, it would let a 0.x release break anything.
        check.args(["semver-checks", "--release-type", "minor"]);
        check.arg("--baseline-rustdoc").arg(released.join(file_of(name)));
        check.arg("--current-rustdoc").arg(current.join(file_of(name)));
        if shell::run(&mut check).await.is_err() {
            broken.push(name);
        }
    }
    ensure!(broken.is_empty(), "these crates break release {RELEASE}: {}", broken.join(", "));
    Ok(())
}

/// The checker on `PATH`, or else one that is installed under `target/`.
async fn checker() -> Result<PathBuf> {
    if works(CHECKER).await {
        return Ok(CHECKER.into());
    }
    let tools = shell::target().join("tools");
    let installed = tools.join("bin").join(CHECKER);
    if !works(&installed).await {
        // Optimising it would take longer than all its runs.
        shell::run(cargo(&format!("install {CHECKER} --locked --debug --root")).arg(tools)).await?;
    }
    Ok(installed)
}

fn file_of(name: &str) -> String {
    format!("{}.json", name.replace('-', "_"))
}

/// Writes the API of each crate of `workspace` into `folder`. The checker could do this itself, but
/// would build all dependencies again for each crate.
async fn describe(workspace: &Path, folder: &Path) -> Result<()> {
    let flags = "-Z unstable-options --output-format json --document-private-items --document-hidden-items --cap-lints allow";
    let target = shell::target().join("compat/target");
    // Both workspaces write to the same files, which Cargo would take for fresh.
    let _ = fs::remove_dir_all(target.join("doc"));
    let mut doc = cargo("doc --no-deps --all-features --locked");
    doc.args(CRATES.iter().flat_map(|name| ["--package", name])).current_dir(workspace);
    doc.env("RUSTC_BOOTSTRAP", "1").env("RUSTDOCFLAGS", flags).env("CARGO_TARGET_DIR", &target);
    shell::run(&mut doc).await?;
    let _ = fs::remove_dir_all(folder);
    Ok(fs::rename(target.join("doc"), folder)?)
}
