//! The cells that tmux takes out of a pane's size, for `pane-border-status` and `pane-scrollbars`.
//!
//! A size in cells is meant for the pane's program, so tmux must be asked for those cells too.

use super::Pane;
use crate::base::error::{Error, Result};
use crate::command::format::{Format, plain, variable};
use crate::command::{Call, Failure, Obstacle, refuse_if};
use crate::objects::window::Window;

const STATUS: &str = "pane-border-status";

/// What may be drawn inside the room that a pane is given.
pub(super) enum Margin {
    /// A row of status, if the condition holds.
    Status(Format),
    /// A scrollbar, if the condition holds.
    Scrollbar(Format),
}

impl Margin {
    /// The status above the pane, which takes a row at the window's top edge alone.
    pub fn above(spans_window: bool) -> Self {
        Self::Status(has_status("top", spans_window))
    }

    /// The status below the pane, which takes a row at the window's bottom edge alone.
    pub fn below(spans_window: bool) -> Self {
        Self::Status(has_status("bottom", spans_window))
    }

    pub fn above_or_below() -> Self {
        Self::Status(has_status("top", false).or(has_status("bottom", false)))
    }

    /// The scrollbar of a pane that is yet to come.
    pub fn beside() -> Self {
        Self::Scrollbar(has_scrollbars())
    }

    /// The scrollbar of the pane itself, which has none on its alternate screen.
    pub fn beside_now() -> Self {
        Self::Scrollbar(has_scrollbars().and(variable("alternate_on").negated()))
    }
}

fn has_status(edge: &'static str, spans_window: bool) -> Format {
    let is_at_edge = if spans_window {
        plain(1)
    } else {
        variable(&format!("pane_at_{edge}"))
    };
    variable(STATUS).equals(edge).and(is_at_edge)
}

fn has_scrollbars() -> Format {
    variable("pane-scrollbars").equals("on")
}

impl Pane {
    /// Runs `place`, which adds to the call from `start` a command that sizes this pane or one
    /// beside it. `place` is given the number of cells to ask for on top of that size.
    pub(super) fn allowing_for<'a, T>(
        &'a self,
        margin: Option<Margin>,
        start: impl Fn() -> Result<Call<'a>>,
        place: impl Fn(Call<'a>, u32) -> Result<T, Failure>,
    ) -> Result<T> {
        let Some(margin) = margin else {
            return place(start()?, 0).map_err(Failure::into_error);
        };
        let target = self.target();
        let (Margin::Status(is_drawn) | Margin::Scrollbar(is_drawn)) = &margin;
        let error = || Error::invalid("size", "tmux would take a margin out of it");
        let guard = refuse_if(is_drawn.clone(), error).marked(Obstacle::SizeIgnored);
        // A zoomed pane is at every edge. The command would end the zoom anyway.
        let call = start()?
            .require(&target)
            .remedy([Window::unzooming(&target)?])
            .guard(guard.on(target));
        match place(call, 0) {
            Err(Failure::Blocked(Obstacle::SizeIgnored, _)) => {
                let cells = match margin {
                    Margin::Status(_) => 1,
                    Margin::Scrollbar(_) => self.scrollbar_width()?,
                };
                place(start()?, cells)
            }
            placed => placed,
        }
        .map_err(Failure::into_error)
    }

    /// How many columns a scrollbar takes, with its padding.
    fn scrollbar_width(&self) -> Result<u32> {
        let style = self.options().get::<String>("pane-scrollbars-style")?;
        let style = style.unwrap_or_default();
        let number = |key| -> Option<u32> {
            let mut parts = style.rsplit([',', ' ']);
            parts.find_map(|part| part.strip_prefix(key)?.parse().ok())
        };
        let width = number("width=").unwrap_or(1).max(1);
        Ok(width.saturating_add(number("pad=").unwrap_or(0)))
    }
}
