//! The two wheels: the library `jsonfix`, and the command `ladder`.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use tokio::process::Command;

use super::{copy_tests, deliver, home};
use crate::shell::{self, command, output, run};

const PEERS: [&str; 2] = ["json_repair==0.64.10", "repairjson==0.2.0"];

fn source() -> PathBuf {
    shell::root().join("crates/jsonfix-python")
}

/// A virtual environment, whose programs run in the folder above it.
struct Environment(PathBuf);

impl Environment {
    async fn create(folder: PathBuf) -> Result<Self> {
        run(command("python3").args(["-m", "venv", "--clear"]).arg(&folder))
            .await
            .context("the wheels need Python 3.10 or later, with venv")?;
        Ok(Self(folder))
    }

    fn path_of(&self, program: &str) -> PathBuf {
        self.0.join("bin").join(program)
    }

    /// `line` is a program of the environment and its arguments, which hold no spaces of their own.
    fn command(&self, line: &str) -> Command {
        let mut words = line.split(' ');
        let mut command = command(self.path_of(words.next().unwrap_or_default()));
        command.args(words).current_dir(self.0.parent().unwrap_or(&self.0));
        command.env_remove("PYTHONPATH");
        command
    }
}

/// maturin and ruff.
async fn tools() -> Result<Environment> {
    let folder = home().join("venv");
    let requirements = source().join("requirements-build.txt");
    let install = async {
        let tools = Environment::create(folder.clone()).await?;
        run(tools.command("pip install --quiet -r").arg(&requirements)).await
    };
    shell::install_once(&folder, &[&requirements], install).await?;
    Ok(Environment(folder))
}

/// Builds the wheel of `project`, and installs it alone in a new environment.
async fn build_and_install(project: &Path, scratch: &Path) -> Result<(PathBuf, Environment)> {
    let folder = scratch.join("wheel");
    let mut build = tools().await?.command("maturin build --release --out");
    run(build.arg(&folder).current_dir(project).env("CARGO_TARGET_DIR", shell::target())).await?;
    let wheel = deliver(&folder)?;
    let clean = Environment::create(scratch.join("venv")).await?;
    run(clean.command("pip install --quiet --no-index").arg(&wheel)).await?;
    Ok((wheel, clean))
}

/// Installs the library beside its peers. Gives the program and the script that time it.
pub async fn timer(scratch: &Path) -> Result<[PathBuf; 2]> {
    let (_, clean) = build_and_install(&source(), scratch).await?;
    run(clean.command("pip install --quiet").args(PEERS)).await?;
    Ok([clean.path_of("python"), source().join("bench.py")])
}

/// Builds the library, and tests it.
pub async fn library(scratch: &Path) -> Result<PathBuf> {
    let (wheel, clean) = build_and_install(&source(), scratch).await?;
    // Before pydantic is there, to show that it is optional.
    run(clean.command("python -c").arg("import jsonfix; assert jsonfix.loads('[1,]', {}) == [1]"))
        .await?;
    run(clean.command("pip install --quiet -r").arg(source().join("requirements-test.txt")))
        .await?;
    copy_tests(&source(), scratch)?;
    fs::copy(shell::root().join("docs/python.md"), scratch.join("tests/python.md"))?;
    run(&mut clean.command("pytest --quiet tests")).await?;

    let tools = tools().await?;
    for line in ["ruff check --no-cache", "ruff format --check --no-cache"] {
        run(tools.command(line).current_dir(source())).await?;
    }
    run(&mut clean.command("mypy --strict --package jsonfix")).await?;
    run(clean.command("mypy --strict tests/typed_use.py").arg(source().join("bench.py"))).await?;
    run(&mut clean.command("stubtest jsonfix._native")).await?;
    Ok(wheel)
}

/// Builds the command's wheel, and has the installed command repair a reply.
pub async fn command_wheel(scratch: &Path) -> Result<PathBuf> {
    let (wheel, clean) =
        build_and_install(&shell::root().join("crates/ladder-cli"), scratch).await?;
    for name in ["broken-reply.txt", "contact.schema.json"] {
        fs::copy(shell::root().join("examples").join(name), scratch.join(name))?;
    }
    let mut fix = clean.command("ladder fix broken-reply.txt --schema contact.schema.json");
    let contact: Value = serde_json::from_str(&output(&mut fix).await?)?;
    ensure!(contact["name"] == "Maria Okafor", "the installed command gave {contact}");
    let megabytes = fs::metadata(clean.path_of("ladder"))?.len() as f64 / 1e6;
    println!("The installed command is {megabytes:.1} MB");
    Ok(wheel)
}
