//! Building a [`Trace`]. A model fills a [`Row`] for each step, and names the column of every cell that it adds.
//! The columns are collected from the rows, so the two cannot disagree.
//!
//! ```text
//! let rows = answers.iter().enumerate().map(|(place, answer)| {
//!     let mut row = Row::reading(place, input);
//!     row.text(READS, source.shown(input[place]));
//!     if let Some(target) = target {
//!         row.target(TARGET, target.get(place).copied(), Some(answer.written), name);
//!     }
//!     row.levels(OUTPUTS, strongest(answer.probabilities(), 3), name);
//!     row.step.point = Some(answer.hidden.to_vec());
//!     row
//! });
//! Trace::new(rows, remarks)
//! ```

use super::labels::Term;
use super::view::{Cell, Trace, TraceStep};
use crate::symbol::Symbol;

/// One step of a trace, while it is built.
#[derive(Default)]
pub struct Row {
    /// All but the cells, which [`Trace::new`] fills in.
    pub step: TraceStep,
    cells: Vec<(Term, Cell)>,
}

impl Row {
    /// A step that reads this place of the input, or nothing if the place is past its end.
    pub fn reading(place: usize, input: &[Symbol]) -> Self {
        let mut row = Self::default();
        row.step.position = (place < input.len()).then_some(place);
        row
    }

    pub fn cell(&mut self, column: Term, cell: Cell) {
        self.cells.push((column, cell));
    }

    pub fn text(&mut self, column: Term, text: impl Into<String>) {
        self.cell(column, Cell::Text(text.into()));
    }

    /// Lists some choices with their levels, in the order given. See [`strongest`].
    pub fn levels<T>(&mut self, column: Term, levels: impl IntoIterator<Item = (T, f32)>, name: impl Fn(T) -> String) {
        self.cell(column, Cell::Levels(levels.into_iter().map(|(choice, level)| (name(choice), level)).collect()));
    }

    /// Shows what the step should have written, and marks it if it wrote something else. `None` is nothing.
    pub fn target<T: PartialEq>(
        &mut self,
        column: Term,
        wanted: Option<T>,
        written: Option<T>,
        name: impl Fn(T) -> String,
    ) {
        self.step.marked |= wanted != written;
        self.text(column, wanted.map(name).unwrap_or_default());
    }
}

impl Trace {
    /// The columns come in the order in which the rows first name them. A row is blank where it has no cell.
    pub fn new(rows: impl IntoIterator<Item = Row>, remarks: Vec<String>) -> Self {
        let rows: Vec<Row> = rows.into_iter().collect();
        let mut columns = Vec::new();
        for (column, _) in rows.iter().flat_map(|row| &row.cells) {
            if !columns.contains(column) {
                columns.push(*column);
            }
        }
        let step = |Row { step, mut cells }| {
            let take = |column: &Term| match cells.iter().position(|(named, _)| named == column) {
                Some(place) => cells.swap_remove(place).1,
                None => Cell::Text(String::new()),
            };
            TraceStep { cells: columns.iter().map(take).collect(), ..step }
        };
        Self { steps: rows.into_iter().map(step).collect(), columns, remarks, timeline: None }
    }
}

/// The `count` choices with the highest levels, highest first, and the earlier on a tie.
pub fn strongest<T>(levels: impl IntoIterator<Item = (T, f32)>, count: usize) -> Vec<(T, f32)> {
    let mut levels: Vec<_> = levels.into_iter().collect();
    levels.sort_by(|a, b| b.1.total_cmp(&a.1));
    levels.truncate(count);
    levels
}

/// What is left of the target, for a model whose steps write strings of any length. It is `None` if the target is
/// not known, or once the output has left it.
#[derive(Clone, Copy)]
pub struct Unwritten<'a>(pub Option<&'a [Symbol]>);

impl Unwritten<'_> {
    /// Takes what a step writes. True for the first step that leaves the target, and for no other.
    pub fn leaves(&mut self, written: &[Symbol]) -> bool {
        let Some(rest) = self.0 else { return false };
        self.0 = rest.strip_prefix(written);
        self.0.is_none()
    }

    /// Whether the output so far is a beginning of the target, but not all of it.
    pub fn remains(&self) -> bool {
        self.0.is_some_and(|rest| !rest.is_empty())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_row_has_a_cell_for_every_column() {
        let [reads, target] = [Term("reads", ""), Term("target", "")];
        let [mut first, mut second] = [0, 1].map(|place| Row::reading(place, &[Symbol(0)]));
        first.text(reads, "a");
        second.target(target, Some('x'), Some('y'), String::from);
        second.levels(reads, strongest([('p', 0.1), ('q', 0.4), ('r', 0.4)], 2), String::from);
        let Trace { columns, steps, .. } = Trace::new([first, second], Vec::new());
        let text = |text: &str| Cell::Text(text.to_owned());
        assert_eq!(columns, [reads, target]);
        assert_eq!(steps[0].cells, [text("a"), text("")]);
        assert_eq!(steps[1].cells, [Cell::Levels(vec![("q".into(), 0.4), ("r".into(), 0.4)]), text("x")]);
        assert_eq!(Vec::from_iter(steps.iter().map(|it| (it.position, it.marked))), [(Some(0), false), (None, true)]);
    }
}
