//! What the manual says of itself and of the examples.

use std::fs;
use std::path::{Path, PathBuf};

use crate::fixture::*;

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// The name by which a link finds `heading`.
fn anchor(heading: &str) -> String {
    let words = heading.trim_start_matches('#').trim().to_lowercase();
    let is_kept = |letter: &char| letter.is_alphanumeric() || "-_ ".contains(*letter);
    String::from_iter(words.chars().filter(is_kept)).replace(' ', "-")
}

#[test]
fn every_link_leads_somewhere() -> Outcome {
    let docs = fs::read_dir(root().join("docs"))?
        .flatten()
        .map(|entry| entry.path());
    let pages = docs.chain(["README.md", "CHANGES.md"].map(|name| root().join(name)));
    let is_a_page = |path: &PathBuf| path.extension().is_some_and(|it| it == "md");
    let mut links = 0;
    for page in pages.filter(is_a_page) {
        for rest in fs::read_to_string(&page)?.split("](").skip(1) {
            let (link, _) = rest.split_once(')').ok_or("a link has no end")?;
            let (file, section) = link.split_once('#').unwrap_or((link, ""));
            let target = match file {
                "" => page.clone(),
                file => page.with_file_name(file),
            };
            let is_it = |line: &str| line.starts_with('#') && anchor(line) == section;
            let is_there = target.exists()
                && (section.is_empty() || fs::read_to_string(target)?.lines().any(is_it));
            assert!(is_there, "{link} in {page:?}");
            links += 1;
        }
    }
    assert!(links > 50);
    Ok(())
}

#[test]
fn the_readmes_tool_is_the_example_that_is_tested() -> Outcome {
    let example = include_str!("../../examples/beside.rs");
    let (_, code) = example.split_once("\n\n").ok_or("no code")?;
    assert_contains(include_str!("../../README.md"), code);
    Ok(())
}
