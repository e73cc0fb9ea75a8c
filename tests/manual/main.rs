//! The manual is true: its Rust compiles, its commands run, and its links lead somewhere.
#![allow(clippy::unwrap_used)]

mod commands;
#[allow(
    dead_code,
    unused_variables,
    clippy::print_stdout,
    reason = "they are as the manual shows them"
)]
mod snippets;

use std::{
    fs,
    path::{Path, PathBuf},
};

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// The README, the changelog, the manual and the crates' READMEs, each with its text.
fn pages() -> Vec<(PathBuf, String)> {
    let list = |folder| root().join(folder).read_dir().unwrap().map(|entry| entry.unwrap().path());
    let readmes =
        list("crates").map(|folder| folder.join("README.md")).filter(|readme| readme.exists());
    let all = ["README.md", "CHANGELOG.md"]
        .map(|name| root().join(name))
        .into_iter()
        .chain(list("docs"))
        .chain(readmes);
    all.map(|path| (path.clone(), fs::read_to_string(path).unwrap())).collect()
}

/// The fenced blocks of `page` in this `language`.
fn blocks<'a>(page: &'a str, language: &'a str) -> impl Iterator<Item = &'a str> {
    page.split("```")
        .skip(1)
        .step_by(2)
        .filter_map(move |block| block.strip_prefix(language)?.strip_prefix('\n'))
}

#[test]
fn every_piece_of_rust_is_compiled() {
    // rustfmt moves white space, and adds and removes commas and braces.
    let bare = |code: &str| code.replace(|c: char| c.is_whitespace() || ",{}".contains(c), "");
    let compiled = bare(include_str!("snippets.rs"));
    let mut missing = Vec::new();
    for (path, page) in pages() {
        let absent = blocks(&page, "rust").filter(|block| !compiled.contains(&bare(block)));
        missing.extend(absent.map(|block| format!("{}:\n{block}", path.display())));
    }
    assert!(missing.is_empty(), "add these to snippets.rs:\n{}", missing.join("\n"));
}

#[test]
fn every_link_leads_to_a_page_and_a_heading() {
    let anchor = |heading: &str| {
        let kept = heading
            .trim_start_matches(['#', ' '])
            .replace(|c: char| !c.is_alphanumeric() && !" -_".contains(c), "");
        kept.to_lowercase().replace(' ', "-")
    };
    let mut broken = Vec::new();
    for (path, page) in pages() {
        let prose: String = page.split('`').step_by(2).collect();
        let links = prose.split("](").skip(1).filter_map(|rest| rest.split(')').next());
        for link in links.filter(|link| !link.contains("://")) {
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { path.clone() } else { path.with_file_name(file) };
            let has_heading = |text: String| {
                text.lines().any(|line| line.starts_with('#') && anchor(line) == heading)
            };
            if !target.exists()
                || !(heading.is_empty() || fs::read_to_string(target).is_ok_and(has_heading))
            {
                broken.push(format!("{}: {link}", path.display()));
            }
        }
    }
    assert!(broken.is_empty(), "{}", broken.join("\n"));
}
