//! What a terminal holds besides what it shows.

use super::{Cell, Point};
use crate::base::text::Text;
use crate::record::declare::row;

row! {
    /// What tmux tells of a pane's terminal beyond its [`Modes`](super::Modes).
    #[derive(Clone, Default)]
    pub(super) Settings {
        region_top: u32 = "scroll_region_upper",
        region_bottom: u32 = "scroll_region_lower",
        origin: bool = "origin_flag",
        mouse_buttons: bool = "mouse_standard_flag",
        mouse_drags: bool = "mouse_button_flag",
        mouse_moves: bool = "mouse_all_flag",
        mouse_in_utf8: bool = "mouse_utf8_flag",
        mouse_in_digits: bool = "mouse_sgr_flag",
        saved_x: Option<u32> = "alternate_saved_x",
        saved_y: Option<u32> = "alternate_saved_y",
        key_mode: Option<Text> = "pane_key_mode",
        cursor_shape: Option<Text> = "cursor_shape",
        cursor_colour: Option<Text> = "cursor_colour",
        cursor_blinks: Option<bool> = "cursor_blinking",
        cursor_very_visible: Option<bool> = "cursor_very_visible",
        bracketed_paste: Option<bool> = "bracket_paste_flag",
    }
}

impl Settings {
    /// Where the cursor goes back to when the alternate screen is left, if that was saved.
    pub fn saved_cursor(&self) -> Option<Point> {
        // tmux tells the largest number for none.
        let known = |place: Option<u32>| place.filter(|&place| place != u32::MAX);
        Some(Point::new(known(self.saved_y)?, known(self.saved_x)?))
    }
}

/// What later output depends on, and no method of a [`Screen`](super::Screen) shows.
#[derive(Clone, Default)]
pub(super) struct Setup {
    /// Where the cursor is, even if it is hidden. After a character in the last column it is one
    /// past that, and the next character wraps.
    pub cursor: Point,
    pub tab_stops: Vec<usize>,
    /// The rows of the main screen, while the alternate one covers it. They are as many as the pane
    /// had when it was covered.
    pub covered: Vec<Vec<Cell>>,
    pub settings: Settings,
}
