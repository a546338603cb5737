//! Cutting a capture into cells, each in the column that tmux has it in.

use std::borrow::Cow;

use super::cell::{BLANK, Cell};
use super::pen::Pen;
use crate::base::joining::{Join, Joining};
use crate::command::widths::Widths;

/// All that decides where a pane's characters are.
pub(super) struct Ruler {
    pub width: usize,
    pub tab_stops: Vec<usize>,
    pub joining: Joining,
    pub widths: Widths,
}

impl Ruler {
    /// The cells of one row of a capture. Its style carries on from `pen`, and is left there.
    pub fn cells(&self, mut row: &str, pen: &mut Pen) -> Vec<Cell> {
        let mut drawn = Drawn {
            ruler: self,
            cells: Vec::with_capacity(self.width.min(row.len())),
            open: None,
            half_widened: Vec::new(),
        };
        loop {
            // A cell has one style, so a sequence shows that a new one starts.
            while let Some(rest) = pen.take_sequence(row) {
                row = rest;
                drawn.open = None;
            }
            let plain = row
                .bytes()
                .take_while(|byte| matches!(byte, b' '..=b'~'))
                .count();
            if plain > 0 && !pen.draws_lines {
                let (letters, rest) = row.split_at(plain);
                drawn
                    .cells
                    .extend(letters.bytes().map(|letter| pen.ascii_cell(letter)));
                drawn.open = Some(drawn.cells.len() - 1);
                row = rest;
                continue;
            }
            let mut letters = row.chars();
            let Some(letter) = letters.next() else {
                return drawn.finish();
            };
            row = letters.as_str();
            drawn.add(letter, pen);
        }
    }
}

/// The start of a row.
struct Drawn<'a> {
    ruler: &'a Ruler,
    cells: Vec<Cell>,
    /// The column of the cell that the next character may join.
    open: Option<usize>,
    /// The columns of cells that were made wide, and whose second column is a cell of its own.
    half_widened: Vec<usize>,
}

impl Drawn<'_> {
    fn add(&mut self, letter: char, pen: &Pen) {
        if letter == '\t' {
            return self.add_tab(pen);
        }
        let width = self.ruler.widths.of(letter);
        if !letter.is_ascii() && self.join(letter, width) {
            return;
        }
        self.open = Some(self.cells.len());
        self.cells.push(pen.cell(letter, width.max(1)));
        for _ in 1..width {
            self.pad();
        }
    }

    /// Adds `letter` to the open cell, if that is where tmux has it.
    fn join(&mut self, letter: char, width: u8) -> bool {
        let Some(cell) = self.open.and_then(|column| self.cells.get_mut(column)) else {
            return false;
        };
        let join = self.ruler.joining.decide(&cell.text, letter, width);
        if join != Join::Apart {
            cell.text.to_mut().push(letter);
        }
        if join == Join::Widens && cell.width == 1 {
            if self.ruler.joining.leaves_a_space {
                self.half_widened.extend(self.open.take());
            } else {
                cell.width = 2;
                self.pad();
            }
        }
        join != Join::Apart
    }

    /// Adds a further column of the last cell.
    fn pad(&mut self) {
        let padding = self.cells.last().map(padding_for);
        self.cells.extend(padding);
    }

    /// Puts back a column that the capture has left out after each cell that was made wide.
    ///
    /// tmux marks the column after such a cell's space as padding, and skips it unless something
    /// has been drawn there since. It keeps a row at a quarter, a half or all of the pane's width,
    /// so the row's length tells how many it has skipped.
    fn restore_skipped(&mut self) {
        let width = self.ruler.width;
        let fills_the_row = |suspects: &Vec<usize>| {
            [width / 4, width / 2, width].contains(&(self.cells.len() + suspects.len()))
        };
        let mut before_blanks = self.half_widened.clone();
        before_blanks.retain(|column| self.cells.get(column + 2).is_none_or(|cell| cell == BLANK));
        let choices = [self.half_widened.clone(), before_blanks];
        let suspects = choices.into_iter().find(fills_the_row).unwrap_or_default();
        for &column in suspects.iter().rev() {
            self.cells
                .insert(self.cells.len().min(column + 2), BLANK.clone());
        }
        for column in &mut self.half_widened {
            *column += suspects.partition_point(|suspect| suspect < column);
        }
    }

    /// Takes the space after a cell that was made wide, and all that has joined it, into that cell.
    fn mend(&mut self, column: usize) {
        if self.cells.len() == column + 1 {
            self.cells.push(BLANK.clone());
        }
        if let Some([cell, next, ..]) = self.cells.get_mut(column..)
            && let Some(joined) = next.text.strip_prefix(' ')
        {
            cell.text.to_mut().push_str(joined);
            cell.width = next.width.saturating_add(1);
            *next = padding_for(cell);
        }
    }

    fn add_tab(&mut self, pen: &Pen) {
        let column = self.cells.len();
        let stop = self.ruler.tab_stops.iter().find(|&&stop| stop > column);
        let end = stop.map_or(self.ruler.width.saturating_sub(1), |&stop| stop);
        self.cells.resize(end.max(column + 1), pen.cell(' ', 1));
        self.open = None;
    }

    fn finish(mut self) -> Vec<Cell> {
        self.restore_skipped();
        while let Some(column) = self.half_widened.pop() {
            self.mend(column);
        }
        self.cells.truncate(self.ruler.width);
        let last_drawn = self.cells.iter().rposition(|cell| cell != BLANK);
        self.cells.truncate(last_drawn.map_or(0, |last| last + 1));
        self.cells
    }
}

fn padding_for(cell: &Cell) -> Cell {
    Cell {
        text: Cow::Borrowed(""),
        width: 0,
        link: cell.link.clone(),
        ..*cell
    }
}
