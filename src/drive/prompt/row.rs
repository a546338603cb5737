//! Cutting the cursor's row in two at the cursor, which tmux gives as a column.

use std::mem;

use crate::base::joining::{Join, Joining};

/// The usual distance between two tab stops.
const TAB: u32 = 8;

/// The cursor's row.
#[derive(Debug, Clone, Default, PartialEq)]
pub(in crate::drive) struct CursorRow {
    /// Its text up to the cursor.
    pub before: String,
    /// The same as it was printed, without the spaces that a capture adds after some emoji.
    pub printed: String,
    /// The rest, without the spaces at its end.
    pub after: String,
    /// The column in which that ends.
    pub end: u32,
}

impl CursorRow {
    /// Cuts a captured `row` at the column `cursor`. `width_of` measures one character.
    pub fn cut(row: &str, cursor: u32, joining: Joining, width_of: impl Fn(char) -> u8) -> Self {
        let mut cut = Self::default();
        // The last cell, its width, and whether it is in front of the cursor.
        let (mut cell, mut width, mut is_before) = (String::new(), 0, true);
        let mut has_widened = false;
        for letter in row.chars() {
            let is_added = mem::take(&mut has_widened) && letter == ' ';
            match joining.decide(&cell, letter, width_of(letter)) {
                Join::Apart => {
                    is_before = cut.end < cursor;
                    width = match letter {
                        '\t' => TAB - cut.end % TAB,
                        _ => width_of(letter).max(1).into(),
                    };
                    cut.end += width;
                    cell.clear();
                }
                Join::Widens if width == 1 && joining.leaves_a_space => has_widened = true,
                Join::Widens if width == 1 => {
                    width = 2;
                    cut.end += 1;
                }
                Join::Joins | Join::Widens => {}
            }
            cell.push(letter);
            match is_before {
                true => cut.before.push(letter),
                false => cut.after.push(letter),
            }
            if is_before && !is_added {
                cut.printed.push(letter);
            }
        }
        // A capture drops the spaces at the end of a row.
        let dropped = || (cut.end..cursor).map(|_| ' ');
        cut.before.extend(dropped());
        cut.printed.extend(dropped().skip(has_widened.into()));
        cut
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_row_is_cut_by_columns() {
        let joining = Joining::of(&"3.5a".parse().unwrap(), None);
        let width_of = |letter| match letter {
            '\u{301}' | '\u{200d}' | '\u{fe0f}' => 0,
            '日' | '👩' | '💻' => 2,
            _ => 1,
        };
        for (row, cursor, before, after) in [
            ("$", 2, "$ ", ""),
            ("$ ls", 3, "$ l", "s"),
            ("e\u{301}e\u{301} $", 5, "e\u{301}e\u{301} $ ", ""),
            ("$ e\u{301}x", 3, "$ e\u{301}", "x"),
            ("日日 $ ls", 7, "日日 $ ", "ls"),
            ("👩\u{200d}💻 $", 5, "👩\u{200d}💻 $ ", ""),
            ("❤\u{fe0f} $ ls", 5, "❤\u{fe0f} $ ", "ls"),
            ("a\t$ ls", 10, "a\t$ ", "ls"),
        ] {
            let cut = CursorRow::cut(row, cursor, joining, width_of);
            assert_eq!((&*cut.before, &*cut.after), (before, after), "{row:?}");
        }
    }

    #[test]
    fn the_space_that_3_4_adds_after_an_emoji_was_not_printed() {
        let joining = Joining::of(&"3.4".parse().unwrap(), None);
        let width_of = |letter| match letter {
            '\u{fe0f}' => 0,
            '⚡' => 2,
            _ => 1,
        };
        for (row, cursor, printed) in [
            ("❤\u{fe0f} :$", 5, "❤\u{fe0f}:$ "),
            ("❤\u{fe0f}  ls", 5, "❤\u{fe0f} ls"),
            ("❤\u{fe0f}", 3, "❤\u{fe0f} "),
            ("⚡\u{fe0f} ls", 5, "⚡\u{fe0f} ls"),
        ] {
            let cut = CursorRow::cut(row, cursor, joining, width_of);
            assert_eq!(cut.printed, printed, "{row:?}");
        }
    }
}
