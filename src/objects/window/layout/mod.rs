//! Reading and applying layouts.
//!
//! tmux writes a layout as a checksum, a comma and one part. A part is `WxH,X,Y` followed by a
//! pane's number, by `{the parts of a row}` or by `[the parts of a column]`.

mod geometry;
mod read;
mod tree;
mod write;

use std::fmt;
use std::str::FromStr;

use super::Window;
use super::size::check_size;
use crate::base::error::{Error, Result};
use crate::base::release::Since;
use crate::base::text::Text;
use crate::command::format::variable;
use crate::command::{Guard, refuse_if};
use crate::record::declare::row;
pub use tree::LayoutTree;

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

impl NamedLayout {
    /// The name that `select-layout` knows it by.
    fn name(self) -> &'static str {
        match self {
            Self::EvenHorizontal => "even-horizontal",
            Self::EvenVertical => "even-vertical",
            Self::MainHorizontal => "main-horizontal",
            Self::MainHorizontalMirrored => "main-horizontal-mirrored",
            Self::MainVertical => "main-vertical",
            Self::MainVerticalMirrored => "main-vertical-mirrored",
            Self::Tiled => "tiled",
        }
    }

    fn is_mirrored(self) -> bool {
        matches!(
            self,
            Self::MainHorizontalMirrored | Self::MainVerticalMirrored
        )
    }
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
        let body = write::body(self, width, height)?;
        format!("{},{body}", checksum(&body)).parse()
    }
}

/// The four hexadecimal digits that tmux puts before `body`.
fn checksum(body: &str) -> String {
    let mut sum: u16 = 0;
    for byte in body.bytes() {
        sum = sum.rotate_right(1).wrapping_add(byte.into());
    }
    format!("{sum:04x}")
}

/// What follows the checksum in `text`, if the checksum is right.
fn checked_body(text: &str) -> Result<&str> {
    match text.split_once(',') {
        Some((sum, body)) if sum.eq_ignore_ascii_case(&checksum(body)) => Ok(body),
        _ => Err(Error::invalid(
            "layout",
            "it does not start with the checksum of the rest",
        )),
    }
}

/// The tree of a layout's `text`, or `None` if that is in a form that is kept unread.
fn tree_of(text: &str) -> Result<Option<LayoutTree>> {
    let is_json = text.starts_with('{') && text.ends_with('}');
    if is_json {
        return Ok(None);
    }
    let body = checked_body(text)?;
    // 3.7 lists floating panes after the tree, in angle brackets, and cannot read that back.
    if body.ends_with('>') {
        return Ok(None);
    }
    read::tree(body).map(Some)
}

impl FromStr for Layout {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let text = text.trim();
        Ok(Self {
            text: text.into(),
            tree: tree_of(text)?,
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
        if layout.is_mirrored() {
            self.daemon.require(Since::MIRRORED_LAYOUTS)?;
        }
        self.rearranging()?
            .then(self.command("select-layout").arg(layout.name()))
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
        match layout.tree() {
            Some(tree) => call = call.guard(self.refuse_other_pane_count(tree.pane_count())),
            None => self.daemon.require(Since::OPAQUE_LAYOUTS)?,
        }
        call.then(self.command("select-layout").operand(&layout.text))
            .run()
    }

    /// Refuses a layout for `panes` panes if the window has more or fewer.
    fn refuse_other_pane_count(&self, panes: usize) -> Guard<'static> {
        let error = move || {
            let reason = format!("it is for {panes} panes, and the window has another number");
            Error::invalid("layout", reason)
        };
        refuse_if(variable("window_panes").differs_from(panes), error).on(self.target())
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
