//! The minimum edit alignment of a translation with its target. Of the alignments with fewest
//! errors it is the one with most correct symbols.

use std::ops::AddAssign;

use crate::symbol::{Alphabets, Symbol};

/// One column of an alignment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Edit {
    Correct(Symbol),
    Substituted {
        target: Symbol,
        output: Symbol,
    },
    /// In the output but not in the target.
    Inserted(Symbol),
    /// In the target but not in the output.
    Deleted(Symbol),
}

/// The columns of an alignment, counted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Edits {
    pub errors: u64,
    pub correct: u64,
}

/// A score is errors × `ERROR` less correct symbols, so that one comparison orders by both.
const ERROR: i64 = 1 << 32;

/// Past this many cells, [`align`] sets the strings side by side instead of filling a table.
const MAX_CELLS: usize = 1 << 24;

fn diagonal(target: Symbol, output: Symbol) -> i64 {
    if target == output { -1 } else { ERROR }
}

/// Turns the scores for the target so far into those with one more symbol of it.
fn advance(row: &mut [i64], target: Symbol, output: &[Symbol]) {
    let mut corner = row[0];
    let mut left = corner + ERROR;
    row[0] = left;
    for (cell, &symbol) in row[1..].iter_mut().zip(output) {
        left = (corner + diagonal(target, symbol)).min(*cell + ERROR).min(left + ERROR);
        corner = std::mem::replace(cell, left);
    }
}

fn first_row(output: &[Symbol]) -> Vec<i64> {
    (0..=output.len() as i64).map(|inserted| inserted * ERROR).collect()
}

impl Edits {
    pub fn between(target: &[Symbol], output: &[Symbol]) -> Self {
        // A shared start and end belong to some best alignment, and are most of a near miss.
        let start = target.iter().zip(output).take_while(|(a, b)| a == b).count();
        let target = &target[start..];
        let output = &output[start..];
        let end = target.iter().rev().zip(output.iter().rev()).take_while(|(a, b)| a == b).count();
        let target = &target[..target.len() - end];
        let output = &output[..output.len() - end];
        let shared = (start + end) as u64;
        if target.is_empty() || output.is_empty() {
            return Self { errors: (target.len() + output.len()) as u64, correct: shared };
        }
        let mut row = first_row(output);
        for &symbol in target {
            advance(&mut row, symbol, output);
        }
        let score = row[output.len()];
        let errors = (score + ERROR - 1) / ERROR;
        Self { errors: errors as u64, correct: shared + (errors * ERROR - score) as u64 }
    }
}

impl AddAssign for Edits {
    fn add_assign(&mut self, other: Self) {
        self.errors += other.errors;
        self.correct += other.correct;
    }
}

/// The alignment itself, for showing.
pub fn align(target: &[Symbol], output: &[Symbol]) -> Vec<Edit> {
    let paired =
        |target, output| if target == output { Edit::Correct(target) } else { Edit::Substituted { target, output } };
    if target.len().saturating_mul(output.len()) > MAX_CELLS {
        let both = target.iter().zip(output).map(|(&target, &output)| paired(target, output));
        let deleted = target.iter().skip(output.len()).copied().map(Edit::Deleted);
        return both.chain(deleted).chain(output.iter().skip(target.len()).copied().map(Edit::Inserted)).collect();
    }
    let mut rows = vec![first_row(output)];
    for (done, &symbol) in target.iter().enumerate() {
        let mut row = rows[done].clone();
        advance(&mut row, symbol, output);
        rows.push(row);
    }
    let mut i = target.len();
    let mut j = output.len();
    let mut edits = Vec::new();
    while i > 0 || j > 0 {
        if i > 0 && j > 0 && rows[i][j] == rows[i - 1][j - 1] + diagonal(target[i - 1], output[j - 1]) {
            i -= 1;
            j -= 1;
            edits.push(paired(target[i], output[j]));
        } else if i > 0 && rows[i][j] == rows[i - 1][j] + ERROR {
            i -= 1;
            edits.push(Edit::Deleted(target[i]));
        } else {
            j -= 1;
            edits.push(Edit::Inserted(output[j]));
        }
    }
    edits.reverse();
    edits
}

/// The target symbol of the same name as each source symbol.
pub struct Namesakes(Vec<Option<Symbol>>);

impl Namesakes {
    pub fn new(alphabets: &Alphabets) -> Self {
        Self(alphabets.source.names().iter().map(|name| alphabets.target.get(name)).collect())
    }

    pub fn of(&self, read: Symbol) -> Option<Symbol> {
        self.0.get(read.index()).copied().flatten()
    }

    /// For each source symbol, where its piece of the target ends, in the alignment with fewest edits.
    /// What is inserted belongs to the symbol before it, or to the first.
    pub fn piece_ends(&self, source: &[Symbol], target: &[Symbol]) -> Vec<usize> {
        let copy: Vec<Symbol> = source.iter().map(|&read| self.of(read).unwrap_or(Symbol(u32::MAX))).collect();
        let mut ends = Vec::with_capacity(source.len());
        let mut written = 0;
        for edit in align(&copy, target) {
            written += usize::from(!matches!(edit, Edit::Deleted(_)));
            if !matches!(edit, Edit::Inserted(_)) {
                ends.push(written);
            } else if let Some(end) = ends.last_mut() {
                *end = written;
            }
        }
        ends
    }
}

#[cfg(test)]
mod tests {
    use std::cmp::Reverse;

    use super::*;
    use crate::random::Random;

    /// Tries every alignment.
    fn best(target: &[Symbol], output: &[Symbol]) -> (u64, Reverse<u64>) {
        let ([t, ts @ ..], [o, os @ ..]) = (target, output) else {
            return ((target.len() + output.len()) as u64, Reverse(0));
        };
        let steps = [(best(ts, os), t == o), (best(ts, output), false), (best(target, os), false)];
        let scores =
            steps.map(|((errors, correct), same)| (errors + u64::from(!same), Reverse(correct.0 + u64::from(same))));
        scores.into_iter().min().unwrap()
    }

    #[test]
    fn counts_and_columns_agree_with_exhaustive_search() {
        let mut random = Random::new(1, "align");
        for _ in 0..1000 {
            let [target, output] =
                [(); 2].map(|()| (0..random.below(7)).map(|_| Symbol::from_index(random.below(3))).collect::<Vec<_>>());
            let (errors, Reverse(correct)) = best(&target, &output);
            assert_eq!(Edits::between(&target, &output), Edits { errors, correct });
            let columns = align(&target, &output);
            assert_eq!(columns.len() as u64, errors + correct);
            assert_eq!(columns.iter().filter(|edit| matches!(edit, Edit::Correct(_))).count() as u64, correct);
        }
    }
}
