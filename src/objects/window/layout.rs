//! Reading and applying layouts.

use std::fmt;
use std::str::FromStr;

use super::tree::{self, LayoutTree};
use super::{Window, check_size};
use crate::base::error::{Error, Result};
use crate::base::release::Since;
use crate::base::text::Text;
use crate::command::format::variable;
use crate::command::refuse_if;
use crate::record::declare::row;

/// One of tmux's own arrangements.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum NamedLayout {
    /// Side by side.
    EvenHorizontal,
    /// One above the other.
    EvenVertical,
    /// A large pane on top, and the rest side by side below.
    MainHorizontal,
    /// A large pane at the bottom. Needs 3.5.
    MainHorizontalMirrored,
    /// A large pane on the left, and the rest stacked on the right.
    MainVertical,
    /// A large pane on the right. Needs 3.5.
    MainVerticalMirrored,
    /// A grid.
    Tiled,
}

/// An exact arrangement of panes, in the text form that tmux prints. Store it with `to_string`.
///
/// Parsing checks the checksum and the geometry, so an invalid layout never reaches tmux. The JSON
/// that 3.8 prints, and 3.7's form for floating panes, are kept as they are and have no [`tree`](Self::tree).
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Layout {
    text: String,
    tree: Option<LayoutTree>,
}

impl Layout {
    /// Its rows and columns, with each part's size in cells as its weight.
    #[must_use]
    pub fn tree(&self) -> Option<&LayoutTree> {
        self.tree.as_ref()
    }
}

impl LayoutTree {
    /// The exact layout of this tree in a window of this size.
    ///
    /// # Errors
    /// [`InvalidInput`](Error::InvalidInput) if the panes do not fit, a row or column is empty, a
    /// weight is 0, or it nests more than 64 deep.
    pub fn fit(&self, width: u32, height: u32) -> Result<Layout> {
        check_size(width, height)?;
        let body = tree::write(self, width, height)?;
        format!("{:04x},{body}", checksum(&body)).parse()
    }
}

fn checksum(body: &str) -> u16 {
    body.bytes().fold(0, |sum: u16, byte| {
        sum.rotate_right(1).wrapping_add(byte.into())
    })
}

impl FromStr for Layout {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let text = text.trim();
        if text.starts_with('{') && text.ends_with('}') {
            return Ok(Self {
                text: text.into(),
                tree: None,
            });
        }
        let body = text
            .split_once(',')
            .filter(|(sum, body)| sum.eq_ignore_ascii_case(&format!("{:04x}", checksum(body))));
        let (_, body) = body.ok_or_else(|| {
            Error::invalid("layout", "it does not start with the checksum of the rest")
        })?;
        // 3.7 lists floating panes after the tree, in angle brackets, and cannot read that back.
        let tree = (!body.ends_with('>'))
            .then(|| tree::read(body))
            .transpose()?;
        Ok(Self {
            text: text.into(),
            tree,
        })
    }
}

impl fmt::Display for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl Window {
    /// How its panes are arranged now, ignoring any zoom.
    ///
    /// # Errors
    /// The [usual errors](Error).
    #[doc(alias = "window_layout")]
    pub fn layout(&self) -> Result<Layout> {
        row! {
            Arranged {
                layout: Text = "window_layout",
            }
        }
        let text = self.read::<Arranged>()?.layout.to_string();
        text.parse()
            .map_err(|error| Error::protocol(format!("the layout of {self} ({error})")))
    }

    /// Arranges its panes in one of tmux's own ways.
    ///
    /// # Errors
    /// The [usual errors](Error), and [`Unsupported`](Error::Unsupported) for a mirrored one before 3.5,
    /// or on 3.7 if the window has a floating pane.
    #[doc(alias = "select-layout")]
    pub fn select_layout(&self, layout: NamedLayout) -> Result<()> {
        let name = match layout {
            NamedLayout::EvenHorizontal => "even-horizontal",
            NamedLayout::EvenVertical => "even-vertical",
            NamedLayout::MainHorizontal => "main-horizontal",
            NamedLayout::MainHorizontalMirrored => "main-horizontal-mirrored",
            NamedLayout::MainVertical => "main-vertical",
            NamedLayout::MainVerticalMirrored => "main-vertical-mirrored",
            NamedLayout::Tiled => "tiled",
        };
        if name.ends_with("mirrored") {
            self.daemon.require(Since::MIRRORED_LAYOUTS)?;
        }
        self.rearranging()?
            .then(self.command("select-layout").arg(name))
            .run()
    }

    /// Moves on to the next of tmux's own arrangements.
    ///
    /// # Errors
    /// The [usual errors](Error), and
    /// [`Unsupported`](Error::Unsupported) on 3.7 if the window has a floating pane.
    #[doc(alias = "next-layout")]
    pub fn next_layout(&self) -> Result<()> {
        self.rearranging()?.then(self.command("next-layout")).run()
    }

    /// Goes back to the previous of tmux's own arrangements.
    ///
    /// # Errors
    /// As [`next_layout`](Self::next_layout).
    #[doc(alias = "previous-layout")]
    pub fn previous_layout(&self) -> Result<()> {
        self.rearranging()?
            .then(self.command("previous-layout"))
            .run()
    }

    /// Applies a saved layout. Panes fill its cells in the order of [`panes`](Self::panes).
    ///
    /// # Errors
    /// The [usual errors](Error); [`InvalidInput`](Error::InvalidInput) if the window has another
    /// number of panes; [`Unsupported`](Error::Unsupported) before 3.8 for one with no tree, or if
    /// the window has a floating pane.
    pub fn apply_layout(&self, layout: &Layout) -> Result<()> {
        let mut call = self.rearranging()?.require(&self.target());
        if let Some(cells) = layout.tree().map(LayoutTree::pane_count) {
            let error = move || {
                let reason = format!("it is for {cells} panes, and the window has another number");
                Error::invalid("layout", reason)
            };
            let misfits = variable("window_panes").differs_from(cells);
            call = call.guard(refuse_if(misfits, error).on(self.target()));
        } else {
            self.daemon.require(Since::OPAQUE_LAYOUTS)?;
        }
        call.then(self.command("select-layout").operand(&layout.text))
            .run()
    }

    /// Arranges its panes as `tree` says, at the window's present size.
    ///
    /// # Errors
    /// As [`LayoutTree::fit`] and [`apply_layout`](Self::apply_layout).
    pub fn arrange(&self, tree: &LayoutTree) -> Result<()> {
        let info = self.info()?;
        self.apply_layout(&tree.fit(info.width, info.height)?)
    }
}
