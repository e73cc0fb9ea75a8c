//! `cargo xtask dist`: an archive of the binary, its shell completions and its licences.

use std::fs;

use anyhow::{Context, Result};

use crate::shell::{self, cargo, command, output};

const COMPLETIONS: [(&str, &str); 4] = [
    ("bash", "ladder.bash"),
    ("zsh", "_ladder"),
    ("fish", "ladder.fish"),
    ("powershell", "_ladder.ps1"),
];

pub async fn run() -> Result<()> {
    shell::run(&mut cargo("build --release --locked --bin ladder")).await?;
    let about = output(&mut cargo("--version --verbose")).await?;
    let host = about
        .lines()
        .find_map(|line| line.strip_prefix("host: "))
        .context("cargo does not name its host")?;
    let name = format!("ladder-{}-{host}", env!("CARGO_PKG_VERSION"));
    let program = format!("ladder{}", std::env::consts::EXE_SUFFIX);
    let dist = shell::target().join("dist");
    let folder = dist.join(&name);
    let _ = fs::remove_dir_all(&folder);
    fs::create_dir_all(folder.join("completions"))?;
    fs::copy(shell::target().join("release").join(&program), folder.join(&program))?;
    for (shell, file) in COMPLETIONS {
        fs::write(
            folder.join("completions").join(file),
            output(command(folder.join(&program)).args(["completions", shell])).await?,
        )?;
    }
    fs::create_dir(folder.join("docs"))?;
    let pages = fs::read_dir(shell::root().join("docs"))?
        .flatten()
        .map(|page| format!("docs/{}", page.file_name().display()));
    for file in
        ["README.md", "LICENSE-MIT", "LICENSE-APACHE"].map(String::from).into_iter().chain(pages)
    {
        fs::copy(shell::root().join(&file), folder.join(&file))?;
    }
    let archive = dist.join(format!("{name}.tar.gz"));
    shell::run(command("tar").arg("-czf").arg(&archive).arg("-C").arg(&dist).arg(&name)).await?;
    println!("{}", archive.display());
    Ok(())
}
