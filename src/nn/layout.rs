//! Packing a batch of sequences into the rows of a matrix.

use std::cmp::Reverse;
use std::ops::Range;

/// First come all the sequences' first steps, then their second steps, and so on, with no padding.
/// Within a step the longest sequence comes first. So the sequences that go on to the next step are
/// adjacent rows, and a step is one matrix product.
#[derive(Clone, Debug, Default)]
pub struct Layout {
    lengths: Vec<usize>,
    /// The sequences, longest first.
    order: Vec<usize>,
    /// Each sequence's place in that order.
    ranks: Vec<usize>,
    /// Where each step's range of rows ends.
    ends: Vec<usize>,
}

impl Layout {
    pub fn new(lengths: impl IntoIterator<Item = usize>) -> Self {
        let lengths: Vec<usize> = lengths.into_iter().collect();
        let mut order: Vec<usize> = (0..lengths.len()).collect();
        order.sort_by_key(|&sequence| Reverse(lengths[sequence]));
        let mut ranks = vec![0; order.len()];
        for (rank, &sequence) in order.iter().enumerate() {
            ranks[sequence] = rank;
        }
        let mut ends = Vec::new();
        let mut rows = 0;
        for step in 0..lengths.iter().copied().max().unwrap_or(0) {
            rows += order.partition_point(|&sequence| step < lengths[sequence]);
            ends.push(rows);
        }
        Self { lengths, order, ranks, ends }
    }

    pub fn sequences(&self) -> usize {
        self.lengths.len()
    }

    pub fn length(&self, sequence: usize) -> usize {
        self.lengths[sequence]
    }

    /// The length of the longest sequence.
    pub fn steps(&self) -> usize {
        self.ends.len()
    }

    pub fn rows(&self) -> usize {
        self.ends.last().copied().unwrap_or(0)
    }

    /// The rows of one step. A step past the last has none.
    pub fn step(&self, step: usize) -> Range<usize> {
        let end_of = |step: usize| self.ends.get(step).copied().unwrap_or(self.rows());
        step.checked_sub(1).map_or(0, end_of)..end_of(step)
    }

    pub fn row(&self, sequence: usize, step: usize) -> usize {
        self.step(step).start + self.ranks[sequence]
    }

    pub fn rows_of(&self, sequence: usize) -> Vec<usize> {
        (0..self.lengths[sequence]).map(|step| self.row(sequence, step)).collect()
    }

    /// Each sequence's first row.
    pub fn first_rows(&self) -> Vec<usize> {
        self.ranks.clone()
    }

    /// Each sequence's last row.
    pub fn last_rows(&self) -> Vec<usize> {
        (0..self.sequences()).map(|sequence| self.row(sequence, self.lengths[sequence] - 1)).collect()
    }

    /// The sequences, in the order of their rows within a step.
    pub fn longest_first(&self) -> Vec<usize> {
        self.order.clone()
    }

    /// Given some `rows` of step `from`, returns the same sequences' rows at step `to`, less those that have ended.
    pub fn moved(&self, rows: Range<usize>, from: usize, to: usize) -> Range<usize> {
        let first = self.step(from).start;
        let to = self.step(to);
        let move_row = |row: usize| to.end.min(to.start + row - first);
        move_row(rows.start)..move_row(rows.end)
    }

    /// Calls `of(sequence, step)` for each row, in order.
    pub fn tabulate<T>(&self, mut of: impl FnMut(usize, usize) -> T) -> Vec<T> {
        let mut table = Vec::with_capacity(self.rows());
        for step in 0..self.steps() {
            table.extend(self.order[..self.step(step).len()].iter().map(|&sequence| of(sequence, step)));
        }
        table
    }
}
