//! The major SDKs for Python and Node, MCP's Python SDK, and the checkers for the scripts that use them.

use std::{fs, path::PathBuf};

use anyhow::{Context, Result};

use crate::shell::{self, command, run};

const SETTINGS: [&str; 3] = ["eslint.config.mjs", "package.json", "requirements.txt"];
const NODE_SCRIPTS: [&str; 2] = ["client.mjs", "vercel.mjs"];
const PYTHON_SCRIPTS: [&str; 3] = ["client.py", "mcp_server.py", "sdks.py"];

/// Installs them under `target/`, unless that has been done for these versions.
pub async fn install() -> Result<PathBuf> {
    let from = shell::root().join("tests/clients");
    let home = shell::target().join("clients");
    fs::create_dir_all(&home)?;
    // Node looks for packages beside the script.
    for name in SETTINGS.into_iter().chain(NODE_SCRIPTS) {
        fs::copy(from.join(name), home.join(name))?;
    }
    let install = async {
        let needs = "the client tests need Python 3.10 or later with venv, and Node.js 20 or later with npm";
        run(command("python3").args(["-m", "venv", "--clear", "venv"]).current_dir(&home))
            .await
            .context(needs)?;
        run(command(home.join("venv/bin/pip"))
            .args(["install", "--quiet", "-r", "requirements.txt"])
            .current_dir(&home))
        .await?;
        run(command("npm").args(["install", "--no-audit", "--no-fund"]).current_dir(&home))
            .await
            .context(needs)
    };
    let manifests = [from.join("package.json"), from.join("requirements.txt")];
    shell::install_once(&home, &manifests, install).await?;
    Ok(home)
}

/// Installs the coding agents beside the SDKs. They take 1 GB, so only the live tests ask for them.
pub async fn install_agents() -> Result<()> {
    let manifest = shell::root().join("tests/clients/agents/package.json");
    let home = shell::target().join("clients/agents");
    fs::create_dir_all(&home)?;
    fs::copy(&manifest, home.join("package.json"))?;
    let install = async {
        run(command("npm").args(["install", "--no-audit", "--no-fund"]).current_dir(&home)).await
    };
    shell::install_once(&home, &[manifest], install).await
}

pub async fn lint() -> Result<()> {
    let home = install().await?;
    let scripts = PYTHON_SCRIPTS.map(|name| shell::root().join("tests/clients").join(name));
    for (program, arguments) in [
        ("ruff", "check --line-length 120"),
        ("ruff", "format --check --line-length 120"),
        ("mypy", "--strict"),
    ] {
        run(command(home.join("venv/bin").join(program))
            .args(arguments.split(' '))
            .args(&scripts)
            .current_dir(&home))
        .await?;
    }
    let tsc = "--allowJs --checkJs --noEmit --strict --skipLibCheck --module nodenext --types node";
    for (program, arguments) in [("eslint", "--max-warnings 0"), ("tsc", tsc)] {
        run(command(home.join("node_modules/.bin").join(program))
            .args(arguments.split(' '))
            .args(NODE_SCRIPTS)
            .current_dir(&home))
        .await?;
    }
    Ok(())
}
