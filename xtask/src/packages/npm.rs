//! The npm package.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use tokio::process::Command;

use super::{copy_folder, copy_tests, deliver, home, wasm};
use crate::shell::{self, command, run};

const PEER: &str = "jsonrepair@3.15.0";

fn source() -> PathBuf {
    shell::root().join("crates/jsonfix-js")
}

/// Holds TypeScript and ESLint, which Node finds from the package that is put together inside it.
fn workshop() -> PathBuf {
    home().join("npm")
}

fn npm_install(folder: &Path) -> Command {
    let mut npm = command("npm");
    npm.args(["install", "--no-audit", "--no-fund", "--no-package-lock"]).current_dir(folder);
    npm
}

fn tool(name: &str, folder: &Path) -> Command {
    let mut tool = command(workshop().join("node_modules/.bin").join(name));
    tool.current_dir(folder);
    tool
}

async fn install_tools() -> Result<()> {
    let manifest = source().join("package.json");
    let about: Value = serde_json::from_slice(&fs::read(&manifest)?)?;
    let version = env!("CARGO_PKG_VERSION");
    ensure!(about["version"] == version, "set the version in {} to {version}", manifest.display());
    fs::create_dir_all(workshop())?;
    fs::copy(&manifest, workshop().join("package.json"))?;
    let install = async {
        run(&mut npm_install(&workshop()))
            .await
            .context("the npm package needs Node.js 20.19 or later, with npm")
    };
    shell::install_once(&workshop(), &[&manifest], install).await
}

async fn build(scratch: &Path) -> Result<PathBuf> {
    install_tools().await?;
    let package = workshop().join("jsonfix");
    let _ = fs::remove_dir_all(&package);
    copy_folder(&source(), &package)?;
    for licence in ["LICENSE-APACHE", "LICENSE-MIT"] {
        fs::copy(shell::root().join(licence), package.join(licence))?;
    }
    wasm::build(&package).await?;
    for settings in ["tsconfig.json", "tsconfig.browser.json"] {
        run(tool("tsc", &package).args(["--project", settings])).await?;
    }
    run(&mut tool("eslint", &package)).await?;
    fs::write(scratch.join("package.json"), r#"{"private": true}"#)?;
    let folder = scratch.join("archive");
    fs::create_dir(&folder)?;
    let mut pack = command("npm");
    run(pack.args(["pack", "--silent", "--pack-destination"]).arg(&folder).current_dir(&package))
        .await?;
    deliver(&folder)
}

/// Installs the package beside its peer. Gives the program and the script that time it.
pub async fn timer(scratch: &Path) -> Result<[PathBuf; 2]> {
    let archive = build(scratch).await?;
    run(npm_install(scratch).arg(archive).arg(PEER)).await?;
    fs::copy(source().join("bench.mjs"), scratch.join("bench.mjs"))?;
    Ok(["node".into(), scratch.join("bench.mjs")])
}

/// Builds the package, and tests it.
pub async fn package(scratch: &Path) -> Result<PathBuf> {
    let archive = build(scratch).await?;
    run(npm_install(scratch).arg(&archive)).await?;
    copy_tests(&source(), scratch)?;
    fs::copy(shell::root().join("docs/javascript.md"), scratch.join("tests/javascript.md"))?;
    run(command("node").args(["--test", "--test-reporter", "spec"]).current_dir(scratch)).await?;
    let check = "--strict --noEmit --module nodenext --target es2022 tests/typed-use.mts";
    run(tool("tsc", scratch).args(check.split(' '))).await?;
    Ok(archive)
}
