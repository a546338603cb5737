//! One cell of a screen.

use std::borrow::Cow;
use std::sync::Arc;

use anstyle::Style;

/// A cell in which nothing has been drawn.
pub(super) const BLANK: &Cell = &Cell {
    text: Cow::Borrowed(" "),
    width: 1,
    style: Style::new(),
    overlined: false,
    link: None,
};

/// One column of one row of a [`Screen`](crate::Screen).
///
/// A wide character is in the first of its two cells. The second has its style, no text, and a
/// width of 0.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Cell {
    pub(super) text: Cow<'static, str>,
    pub(super) width: u8,
    pub(super) style: Style,
    pub(super) overlined: bool,
    pub(super) link: Option<Arc<str>>,
}

impl Cell {
    /// Returns its character, with any that are combined with it. A blank is a space, and so is
    /// each column of a tab.
    #[must_use]
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Returns how many columns tmux gives its text.
    #[must_use]
    pub fn width(&self) -> u32 {
        self.width.into()
    }

    /// Returns its colours and attributes. The colour of an underline is known from tmux 3.3.
    #[must_use]
    pub fn style(&self) -> Style {
        self.style
    }

    /// Returns whether it has a line over it, which a [`Style`] cannot hold.
    #[must_use]
    pub fn is_overlined(&self) -> bool {
        self.overlined
    }

    /// Returns the address that it links to. tmux keeps links from 3.4.
    #[must_use]
    pub fn link(&self) -> Option<&str> {
        self.link.as_deref()
    }
}
