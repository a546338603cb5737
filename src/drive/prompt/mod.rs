//! Telling whether a pane's shell is at its prompt.
//!
//! tmux does not know that. So each look gathers [`facts`] about the program in front, its terminal
//! and the screen, and a pure function [`judge`]s them. A fact that is missing never counts for a
//! prompt. A [`wait`] remembers the last look, and decides whether to take another.

mod buffer;
mod facts;
mod fingerprint;
mod judge;
mod line;
mod row;
mod shell;
mod wait;

pub(super) use buffer::Buffer;
pub(super) use facts::{Facts, Observer};
pub(super) use fingerprint::Fingerprint;
pub(super) use judge::{Prompt, Reason, STARTING, Trust};
pub(super) use line::{asks_for_more, holds_a_prompt, is_a_bare_prompt};
pub(super) use row::CursorRow;
pub(super) use shell::{Dialect, called_name, is_interactive_shell, is_renamed_shell};
pub(super) use wait::{Next, PromptWait};
