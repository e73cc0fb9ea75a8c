//! `cargo xtask packages`: the Python package, the npm package and the command's wheel.
//!
//! Each is built into `target/dist/`, and then installed and tested outside the checkout, so that a
//! file that the package lacks cannot be found by accident. Tools are kept in `target/packages/`.

mod npm;
mod python;
mod wasm;

use std::{
    fs,
    path::{Path, PathBuf},
    time::Instant,
};

use anyhow::{Context, Result, bail, ensure};
use clap::ValueEnum;

use crate::shell;

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Package {
    /// jsonfix for Python
    Python,
    /// jsonfix for JavaScript
    Npm,
    /// The ladder command, as a wheel
    Command,
}

#[derive(clap::Args)]
pub struct Args {
    /// The packages to build and test [default: all]
    #[arg(value_enum)]
    only: Vec<Package>,
    /// In place of the tests, time the libraries beside their peers on these files: a text in
    /// each .txt, with its value in a .want.json if known, or lines of {"input", "expect"?} in each .jsonl
    #[arg(long, value_name = "FILE", num_args = 1..)]
    bench: Vec<PathBuf>,
}

pub async fn run(args: &Args) -> Result<()> {
    let find = |file: &PathBuf| {
        file.canonicalize().with_context(|| format!("cannot read {}", file.display()))
    };
    let inputs = args.bench.iter().map(find).collect::<Result<Vec<_>>>()?;
    let is_wanted = |package: &&Package| match args.only.is_empty() {
        true => inputs.is_empty() || **package != Package::Command,
        false => args.only.contains(package),
    };
    for package in Package::value_variants().iter().filter(is_wanted) {
        let started = Instant::now();
        let scratch = tempfile::tempdir()?;
        if !inputs.is_empty() {
            let [program, script] = timer(*package, scratch.path()).await?;
            shell::run(shell::command(program).arg(script).args(&inputs)).await?;
            continue;
        }
        let built = match package {
            Package::Python => python::library(scratch.path()).await?,
            Package::Npm => npm::package(scratch.path()).await?,
            Package::Command => python::command_wheel(scratch.path()).await?,
        };
        let megabytes = fs::metadata(&built)?.len() as f64 / 1e6;
        let seconds = started.elapsed().as_secs();
        println!("{} ({megabytes:.1} MB, {seconds} s)", built.display());
    }
    Ok(())
}

/// Installs a library beside its peers in `scratch`. Gives the program and the script that time it.
pub async fn timer(package: Package, scratch: &Path) -> Result<[PathBuf; 2]> {
    match package {
        Package::Python => python::timer(scratch).await,
        Package::Npm => npm::timer(scratch).await,
        Package::Command => bail!("the command is timed by `cargo xtask bench all`"),
    }
}

fn home() -> PathBuf {
    shell::target().join("packages")
}

fn dist() -> PathBuf {
    shell::target().join("dist")
}

/// Moves the one file in `folder` to `target/dist/`, which may hold older ones of other names.
fn deliver(folder: &Path) -> Result<PathBuf> {
    let files = fs::read_dir(folder)?.collect::<Result<Vec<_>, _>>()?;
    ensure!(files.len() == 1, "{} should hold one package", folder.display());
    fs::create_dir_all(dist())?;
    let delivered = dist().join(files[0].file_name());
    fs::copy(files[0].path(), &delivered)?;
    Ok(delivered)
}

fn copy_folder(from: &Path, to: &Path) -> Result<()> {
    fs::create_dir_all(to)?;
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        let copy = to.join(entry.file_name());
        if entry.file_type()?.is_dir() {
            copy_folder(&entry.path(), &copy)?;
        } else {
            fs::copy(entry.path(), copy)?;
        }
    }
    Ok(())
}

/// Puts a package's own tests in `scratch/tests`, with the Rust tests' case files in `cases` there.
fn copy_tests(source: &Path, scratch: &Path) -> Result<()> {
    copy_folder(&source.join("tests"), &scratch.join("tests"))?;
    copy_folder(&shell::root().join("tests/cases"), &scratch.join("tests/cases"))
}
