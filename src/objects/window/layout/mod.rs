//! Reading and applying layouts.
//!
//! tmux writes a layout as a checksum, a comma and one part. A part is `WxH,X,Y` followed by a
//! pane's number, by `{the parts of a row}` or by `[the parts of a column]`.

mod geometry;
mod named;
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
use crate::command::{Guard, Operate, refuse_if};
use crate::record::declare::row;
pub use named::NamedLayout;
pub use tree::LayoutTree;

/// An exact arrangement of panes, in the text form that tmux prints. Store one with `to_string`,
/// and read it back with `parse`.
///
/// Parsing checks the checksum and the geometry, so an invalid layout does not reach tmux. Two
/// forms are kept as they are, with their geometry unchecked, and have no [`tree`](Self::tree): the
/// JSON that tmux 3.8 prints, and 3.7's form for floating panes.
///
/// ```
/// # let server = tmuxkit::testing::TestServer::new()?;
/// # let work = server.new_session("work")?;
/// let layout = work.window.layout()?;
/// let stored = layout.to_string();
/// assert_eq!(stored.parse::<tmuxkit::Layout>()?, layout);
/// # Ok::<(), tmuxkit::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Layout {
    text: String,
    tree: Option<LayoutTree>,
}

impl Layout {
    /// Returns the layout's rows and columns, with each part's size in cells as its weight. Returns
    /// `None` for the [two forms](Layout) that are kept as they are.
    ///
    /// ```
    /// use tmuxkit::LayoutTree::{self, Pane};
    ///
    /// let layout = LayoutTree::row([(1, Pane), (1, Pane)]).fit(81, 24)?;
    /// assert_eq!(layout.tree(), Some(&LayoutTree::row([(40, Pane), (40, Pane)])));
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    #[must_use]
    pub fn tree(&self) -> Option<&LayoutTree> {
        self.tree.as_ref()
    }
}

impl LayoutTree {
    /// Works out the exact layout of this tree in a window of this size, in cells. The border
    /// between two neighbours takes one cell.
    ///
    /// ```
    /// use tmuxkit::LayoutTree::{self, Pane};
    ///
    /// let sidebar = LayoutTree::column([(1, Pane), (1, Pane)]);
    /// let layout = LayoutTree::row([(70, Pane), (30, sidebar)]).fit(101, 41)?;
    /// let geometry = ",101x41,0,0{70x41,0,0,0,30x41,71,0[30x20,71,0,1,30x20,71,21,2]}";
    /// assert!(layout.to_string().ends_with(geometry));
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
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
    /// Returns how the window's panes are arranged, ignoring any zoom.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let work = server.new_session("work")?;
    /// let whole = work.window.layout()?;
    /// work.pane.split(tmuxkit::Direction::Right)?;
    /// assert_ne!(work.window.layout()?, whole);
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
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

    /// Arranges the window's panes in one of tmux's own ways.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let work = server.new_session("work")?;
    /// use tmuxkit::{Direction, NamedLayout};
    ///
    /// let second = work.pane.split(Direction::Right)?;
    /// work.window.select_layout(NamedLayout::EvenVertical)?;
    /// assert_eq!(second.info()?.width, work.window.info()?.width);
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](Error), and [`Unsupported`](Error::Unsupported) for a mirrored one before
    /// 3.5, or on 3.7 if the window has a floating pane.
    #[doc(alias = "select-layout")]
    pub fn select_layout(&self, layout: NamedLayout) -> Result<()> {
        self.operate(|window| {
            if layout.is_mirrored() {
                window.daemon.require(Since::MIRRORED_LAYOUTS)?;
            }
            window
                .rearranging()?
                .then(window.command("select-layout").arg(layout.name()))
                .run()
        })
    }

    /// Moves the window on to the next of tmux's own arrangements.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let work = server.new_session("work")?;
    /// use tmuxkit::{Direction, NamedLayout};
    ///
    /// let second = work.pane.split(Direction::Right)?;
    /// work.window.select_layout(NamedLayout::EvenHorizontal)?;
    /// work.window.next_layout()?; // One above the other.
    /// assert_eq!(second.info()?.width, work.window.info()?.width);
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](Error), and
    /// [`Unsupported`](Error::Unsupported) from 3.7 if the window has a floating pane.
    #[doc(alias = "next-layout")]
    pub fn next_layout(&self) -> Result<()> {
        self.rearrange(self.command("next-layout"))
    }

    /// Takes the window back to the previous of tmux's own arrangements.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let work = server.new_session("work")?;
    /// use tmuxkit::{Direction, NamedLayout};
    ///
    /// let second = work.pane.split(Direction::Down)?;
    /// work.window.select_layout(NamedLayout::EvenVertical)?;
    /// work.window.previous_layout()?; // Side by side.
    /// assert_eq!(second.info()?.height, work.window.info()?.height);
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`next_layout`](Self::next_layout).
    #[doc(alias = "previous-layout")]
    pub fn previous_layout(&self) -> Result<()> {
        self.rearrange(self.command("previous-layout"))
    }

    /// Applies a saved layout. The window's panes take its places in the order of
    /// [`panes`](Self::panes).
    ///
    /// A layout has a size of its own, and **the window is resized to it**. The exception is a
    /// window that tmux holds at some other size: that of an attached client or, from tmux 3.3, one
    /// fixed with [`resize`](Self::resize). To keep the window's size in any case, pass the
    /// layout's [`tree`](Layout::tree) to [`arrange`](Self::arrange).
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let work = server.new_session("work")?;
    /// use tmuxkit::{Direction, NamedLayout};
    ///
    /// work.pane.split(Direction::Right)?;
    /// let saved = work.window.layout()?;
    /// work.window.select_layout(NamedLayout::EvenVertical)?;
    /// work.window.apply_layout(&saved)?;
    /// assert_eq!(work.window.layout()?, saved);
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](Error); [`InvalidInput`](Error::InvalidInput) if the window has another
    /// number of panes; [`Unsupported`](Error::Unsupported) before 3.8 for one with no tree, and
    /// whenever the window has a floating pane.
    pub fn apply_layout(&self, layout: &Layout) -> Result<()> {
        self.operate(|window| {
            let mut call = window.rearranging()?.require(&window.target());
            match layout.tree() {
                Some(tree) => call = call.guard(window.refuse_other_pane_count(tree.pane_count())),
                None => window.daemon.require(Since::OPAQUE_LAYOUTS)?,
            }
            call.then(window.command("select-layout").operand(&layout.text))
                .run()
        })
    }

    /// Refuses a layout for `panes` panes if the window has more or fewer.
    fn refuse_other_pane_count(&self, panes: usize) -> Guard<'static> {
        let error = move || {
            let reason = format!("it is for {panes} panes, and the window has another number");
            Error::invalid("layout", reason)
        };
        refuse_if(variable("window_panes").differs_from(panes), error).on(self.target())
    }

    /// Arranges the window's panes as `tree` says, at the window's present size.
    ///
    /// It reads that size first.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let work = server.new_session("work")?;
    /// use tmuxkit::LayoutTree::{self, Pane};
    ///
    /// let second = work.pane.split(tmuxkit::Direction::Down)?;
    /// work.window.resize(101, 40)?;
    /// work.window.arrange(&LayoutTree::row([(70, Pane), (30, Pane)]))?;
    /// assert_eq!(work.pane.info()?.width, 70);
    /// assert_eq!(second.info()?.width, 30);
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`LayoutTree::fit`] and [`apply_layout`](Self::apply_layout).
    pub fn arrange(&self, tree: &LayoutTree) -> Result<()> {
        self.operate(|window| {
            let info = window.info()?;
            window.apply_layout(&tree.fit(info.width, info.height)?)
        })
    }
}
