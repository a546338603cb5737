//! The layouts that tmux has names for.

use std::fmt;
use std::str::FromStr;

use crate::base::error::{Error, Result};

/// One of tmux's own arrangements of panes; see
/// [`Window::select_layout`](crate::Window::select_layout).
///
/// It displays as tmux names it, such as `main-vertical`, and parses from that in any letter case.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum NamedLayout {
    /// The panes are side by side.
    EvenHorizontal,
    /// The panes are one above the other.
    EvenVertical,
    /// A large pane is on top, and the rest are side by side below it.
    MainHorizontal,
    /// A large pane is at the bottom, and the rest are side by side above it. This needs tmux 3.5.
    MainHorizontalMirrored,
    /// A large pane is on the left, and the rest are stacked on the right.
    MainVertical,
    /// A large pane is on the right, and the rest are stacked on the left. This needs tmux 3.5.
    MainVerticalMirrored,
    /// The panes form a grid.
    Tiled,
}

impl NamedLayout {
    const ALL: [Self; 7] = [
        Self::EvenHorizontal,
        Self::EvenVertical,
        Self::MainHorizontal,
        Self::MainHorizontalMirrored,
        Self::MainVertical,
        Self::MainVerticalMirrored,
        Self::Tiled,
    ];

    /// The name that `select-layout` knows it by.
    pub(super) fn name(self) -> &'static str {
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

    pub(super) fn is_mirrored(self) -> bool {
        matches!(
            self,
            Self::MainHorizontalMirrored | Self::MainVerticalMirrored
        )
    }
}

impl fmt::Display for NamedLayout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for NamedLayout {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let is_named = |layout: &Self| layout.name().eq_ignore_ascii_case(text.trim());
        Self::ALL.into_iter().find(is_named).ok_or_else(|| {
            let names = Self::ALL.map(Self::name).join(", ");
            Error::invalid("layout", format!("{text:?} is not one of {names}"))
        })
    }
}
