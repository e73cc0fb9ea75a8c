//! Programs from conda-forge.

use std::{fs, path::Path};

use crate::shell::{command, run, works};

/// Installs `packages` in `prefix` with whichever package manager is at hand, and says whether it could.
pub async fn install(prefix: &Path, packages: &[&str]) -> bool {
    for manager in ["micromamba", "mamba", "conda"] {
        if works(manager).await {
            // An install that was broken off leaves a folder that the managers refuse.
            let _ = fs::remove_dir_all(prefix);
            let mut install = command(manager);
            install.args(["create", "-y", "-q", "--override-channels", "-c", "conda-forge"]);
            if run(install.args(packages).arg("-p").arg(prefix)).await.is_ok() {
                return true;
            }
        }
    }
    false
}
