//! The runs that a pane's shells may still be inside.
//!
//! They are listed in a pane option, so that any process finds them. Each entry is a shell's pid, a
//! colon and the folder of its run, and a comma parts two entries. There can be several, because a
//! command may itself be a shell.

use std::path::{Path, PathBuf};

use crate::base::error::Result;
use crate::base::text::Text;
use crate::objects::pane::Pane;

/// The option. A look at a prompt reads it too, by this name.
const OPTION: &str = "@tmuxkit-runs";

#[derive(Debug, Clone, Default, PartialEq)]
pub(in crate::drive) struct Ledger(Vec<Entry>);

#[derive(Debug, Clone, PartialEq)]
struct Entry {
    shell: u32,
    stage: PathBuf,
}

impl Ledger {
    pub fn parse(option: &Text) -> Self {
        let entry = |entry: &str| {
            let (shell, stage) = entry.split_once(':')?;
            Some(Entry {
                shell: shell.parse().ok()?,
                stage: stage.into(),
            })
        };
        let entries = option.to_str().unwrap_or_default().split(',');
        Self(entries.filter_map(entry).collect())
    }

    /// The folders of the runs that were started in this shell.
    pub fn stages_of(&self, shell: u32) -> impl Iterator<Item = &Path> {
        let entries = self.0.iter().filter(move |entry| entry.shell == shell);
        entries.map(|entry| entry.stage.as_path())
    }

    /// This ledger with one more run.
    pub(super) fn with(&self, shell: u32, stage: &Path) -> Self {
        let mut entries = self.0.clone();
        entries.push(Entry {
            shell,
            stage: stage.into(),
        });
        Self(entries)
    }

    /// Clears away the runs that have ended, and returns the rest.
    pub(super) fn tidy(&self, pane: &Pane) -> Result<Self> {
        let mut rest = self.clone();
        let host = pane.daemon.host();
        rest.0.retain(|entry| !host.clear_stage(&entry.stage));
        if rest != *self {
            rest.store(pane)?;
        }
        Ok(rest)
    }

    pub(super) fn store(&self, pane: &Pane) -> Result<()> {
        if self.0.is_empty() {
            return pane.options().unset(OPTION);
        }
        let written = |entry: &Entry| format!("{}:{}", entry.shell, entry.stage.display());
        let entries: Vec<String> = self.0.iter().map(written).collect();
        pane.options().set(OPTION, entries.join(",").as_str())
    }
}
