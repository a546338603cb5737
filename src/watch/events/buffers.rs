//! The paste buffers. They have no hooks, so every stream finds their changes by comparing lists.

use std::time::SystemTime;

use super::compare::{Change, compare};
use super::event::Event;
use crate::base::error::Result;
use crate::base::text::Text;
use crate::command::{Command, PREFIX, Rows};
use crate::record::declare::row;

row! {
    #[derive(PartialEq)]
    BufferState {
        name: Text = "buffer_name",
        size: u32 = "buffer_size",
        created: SystemTime = "buffer_created",
        sample: Text = "buffer_sample",
    }
}

/// The buffers at one instant, without those that this crate makes for its own use.
#[derive(Default)]
pub(super) struct BufferList(Vec<BufferState>);

impl BufferList {
    /// The command whose rows [`read`](Self::read) takes.
    pub fn command() -> Command {
        Command::new("list-buffers").printing::<BufferState>()
    }

    pub fn read(rows: &Rows) -> Result<Self> {
        let mut buffers = rows.all::<BufferState>()?;
        buffers.retain(|buffer| !buffer.name.starts_with(PREFIX));
        Ok(Self(buffers))
    }

    /// What happened between `self` and `new`.
    pub fn changes(&self, new: &Self) -> Vec<Event> {
        let buffers = compare(&self.0, &new.0, |row| &row.name);
        buffers.into_iter().filter_map(buffer_event).collect()
    }
}

fn buffer_event(change: Change<'_, BufferState>) -> Option<Event> {
    let name = change.row().name.clone();
    match change {
        Change::Gone(_) => Some(Event::BufferDeleted { name }),
        Change::There(then, now) => (then != Some(now)).then_some(Event::BufferChanged { name }),
    }
}
