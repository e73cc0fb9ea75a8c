//! The npm package's WebAssembly modules, and the toolchain that builds them.

use std::{
    fs,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Result, ensure};
use tokio::{process::Command, time::timeout};

use super::home;
use crate::{
    conda,
    shell::{self, cargo, command, output, run},
};

const TARGET: &str = "wasm32-unknown-unknown";
const CONDA_RUST: [&str; 2] = ["rust=1.96.0", "rust-std-wasm32-unknown-unknown=1.96.0"];
/// The download is about 20 MB. Where its server cannot be reached, rustup keeps trying for minutes.
const RUSTUP_PATIENCE: Duration = Duration::from_secs(45);

/// Each module's name, and the features that it is built with.
const MODULES: [(&str, &str); 2] = [("core", ""), ("schema", "schema")];

async fn has_target(rustc: &Path) -> bool {
    let folder =
        output(command(rustc).args(["--print", "target-libdir", "--target", TARGET])).await;
    folder.is_ok_and(|folder| Path::new(folder.trim()).exists())
}

/// A `rustc` that has the target: the user's own, or else conda-forge's.
async fn find_rustc() -> Result<PathBuf> {
    let own = PathBuf::from(std::env::var_os("RUSTC").unwrap_or_else(|| "rustc".into()));
    let prefix = home().join("rust");
    let installed = prefix.join("bin/rustc");
    for rustc in [&own, &installed] {
        if has_target(rustc).await {
            return Ok(rustc.clone());
        }
    }
    let mut rustup = command("rustup");
    let added = timeout(RUSTUP_PATIENCE, run(rustup.args(["target", "add", TARGET]))).await;
    if matches!(added, Ok(Ok(()))) && has_target(&own).await {
        return Ok(own);
    }
    ensure!(
        conda::install(&prefix, &CONDA_RUST).await,
        "Rust has no target {TARGET}; run `rustup target add {TARGET}`, or install micromamba, mamba or conda"
    );
    Ok(installed)
}

/// The toolchain may not be that of the other builds, so it has a folder of its own.
fn build_folder() -> PathBuf {
    home().join("wasm")
}

fn build_command(rustc: &Path, features: &str) -> Command {
    let mut build = cargo("build --locked --profile wasm --package jsonfix-js");
    build.args(["--target", TARGET, "--features", features]);
    build.env("RUSTC", rustc).env("CARGO_TARGET_DIR", build_folder());
    // Vector instructions, which scan strings, came with Node 16 and Safari 16.4.
    build.env("CARGO_TARGET_WASM32_UNKNOWN_UNKNOWN_RUSTFLAGS", "-C target-feature=+simd128");
    build
}

/// Builds both modules into the `package` folder, each with its JavaScript for Node and for browsers.
pub async fn build(package: &Path) -> Result<()> {
    let rustc = find_rustc().await?;
    let module = build_folder().join(TARGET).join("wasm/jsonfix_js.wasm");
    for (name, features) in MODULES {
        run(&mut build_command(&rustc, features)).await?;
        let for_node = package.join("wasm");
        let for_web = tempfile::tempdir()?;
        for (target, folder) in [("nodejs", for_node.as_path()), ("web", for_web.path())] {
            let mut glue = cargo("run --quiet --locked --package wasm-glue --");
            glue.arg(&module).args([name, target]).arg(folder);
            run(glue.env("CARGO_TARGET_DIR", shell::target())).await?;
        }
        let file = format!("{name}_bg.wasm");
        ensure!(
            fs::read(for_node.join(&file))? == fs::read(for_web.path().join(&file))?,
            "wasm-bindgen wrote one {file} for Node and another for browsers, and the package has only the first"
        );
        let glue = package.join(format!("browser/wasm/{name}-glue.js"));
        fs::copy(for_web.path().join(format!("{name}.js")), glue)?;
    }
    Ok(())
}
