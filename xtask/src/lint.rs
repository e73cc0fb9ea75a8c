//! `cargo xtask lint`.

use std::path::Path;

use anyhow::{Result, ensure};
use serde_json::Value;

use crate::shell::{self, cargo, output};

/// Small libraries that know no part and no model. Any crate but `llm-core` and `perplexity` may use them.
const LEAVES: [&str; 6] =
    ["child-process", "dialogue", "document-text", "sqlite-store", "text-file", "text-values"];

/// Whether the workspace crate `name` may depend on the workspace crate `other`.
fn may_depend(name: &str, other: &str) -> bool {
    match name {
        "ladder" | "xtask" | "test-support" | "repair-bench" => true,
        "llm-core" | "perplexity" => false,
        _ if LEAVES.contains(&other) => true,
        _ if LEAVES.contains(&name) => false,
        "ladder-cli" => matches!(other, "ladder" | "ladder-serve"),
        "ladder-serve" => other == "ladder",
        "jsonfix-bindings" | "jsonfix-js" | "jsonfix-python" => {
            matches!(other, "jsonfix" | "jsonfix-bindings" | "llm-core")
        }
        _ => other == "llm-core",
    }
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

/// The breaches of the dependency rule in the output of `cargo metadata`.
fn breaches(metadata: &Value) -> Vec<String> {
    let mut found = Vec::new();
    for package in list(&metadata["packages"]) {
        let name = package["name"].as_str().unwrap_or_default();
        if name == "llm-core" && package["features"].as_object().is_some_and(|all| !all.is_empty())
        {
            found.push("llm-core must have no features".to_owned());
        }
        for dependency in
            list(&package["dependencies"]).filter(|dependency| dependency["kind"] != "dev")
        {
            let other = dependency["name"].as_str().unwrap_or_default();
            let is_runtime_in_core = name == "llm-core" && other == "tokio";
            if is_runtime_in_core || dependency["path"].is_string() && !may_depend(name, other) {
                found.push(format!("{name} must not depend on {other}"));
            }
        }
    }
    found
}

pub async fn run() -> Result<()> {
    let metadata: Value =
        serde_json::from_str(&output(&mut cargo("metadata --no-deps --format-version 1")).await?)?;
    let breaches = breaches(&metadata);
    ensure!(breaches.is_empty(), "{}", breaches.join("\n"));
    // Cargo merges features across a build, so these would change our users' own serde_json.
    let features = output(&mut cargo(
        "tree --workspace --all-features -e normal -i serde_json --depth 0 -f {f}",
    ))
    .await?;
    ensure!(
        !features.contains("preserve_order") && !features.contains("arbitrary_precision"),
        "serde_json has the features {features}"
    );

    for manifest in ["Cargo.toml", "xtask/fuzz/Cargo.toml"] {
        shell::run(&mut cargo(&format!("fmt --all --check --manifest-path {manifest}"))).await?;
    }
    shell::run(&mut cargo(
        "clippy --workspace --all-targets --all-features --locked -- -D warnings",
    ))
    .await?;
    shell::run(
        cargo("clippy --manifest-path xtask/fuzz/Cargo.toml -- -D warnings")
            .env("CARGO_TARGET_DIR", shell::target()),
    )
    .await?;
    shell::run(
        cargo("doc --workspace --no-deps --all-features").env("RUSTDOCFLAGS", "-D warnings"),
    )
    .await?;

    let is_library = |package: &&Value| {
        package["publish"].is_null()
            && list(&package["targets"]).any(|target| target["kind"][0] == "lib")
    };
    for package in list(&metadata["packages"]).filter(is_library) {
        let name = package["name"].as_str().unwrap_or_default();
        let folder = Path::new(package["manifest_path"].as_str().unwrap_or_default());
        for licence in ["LICENSE-APACHE", "LICENSE-MIT"] {
            ensure!(
                folder.with_file_name(licence).exists(),
                "{name} does not ship {licence}; link it"
            );
        }
        let has_defaults = package["features"]["default"].is_array();
        for flag in ["--lib"].into_iter().chain(has_defaults.then_some("--no-default-features")) {
            shell::run(&mut cargo(&format!("clippy --package {name} {flag} -- -D warnings")))
                .await?;
        }
    }
    let lean = "clippy --package ladder --no-default-features --features http -- -D warnings";
    shell::run(&mut cargo(lean)).await?;
    crate::clients::lint().await
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    #[test]
    fn a_sibling_may_be_used_only_in_tests() {
        let dependencies = json!([
            {"name": "llm-core", "path": "a"},
            {"name": "jsonfix", "path": "b"},
            {"name": "qwen-repair", "path": "c", "kind": "dev"},
            {"name": "text-file", "path": "d"},
            {"name": "tokio"},
        ]);
        let metadata = json!({"packages": [{"name": "llm-router", "dependencies": dependencies}]});
        assert_eq!(super::breaches(&metadata), ["llm-router must not depend on jsonfix"]);
    }

    #[test]
    fn a_leaf_knows_no_model_and_the_traits_no_runtime() {
        let metadata = json!({"packages": [
            {"name": "text-file", "dependencies": [{"name": "llm-core", "path": "a"}]},
            {"name": "llm-core", "features": {"file": []}, "dependencies": [{"name": "tokio"}]},
        ]});
        let expected = [
            "text-file must not depend on llm-core",
            "llm-core must have no features",
            "llm-core must not depend on tokio",
        ];
        assert_eq!(super::breaches(&metadata), expected);
    }
}
