//! A stochastic edit distance (Ristad and Yianilos 1998): a probability for each substitution,
//! deletion and insertion, fitted to the pairs by expectation maximisation.

use ndarray::Array2;
use serde::{Deserialize, Serialize};

use crate::symbol::{Pair, Symbol};

const ROUNDS: usize = 5;
/// It is fitted on an even spread of the pairs whose lattices have about this many cells.
const MAX_CELLS: usize = 1_000_000;
/// How much likelier than another edit a copy is taken to be at first.
const COPY_WEIGHT: f64 = 10.0;
/// Added to each count, so that no edit is impossible.
const SMOOTHING: f64 = 1e-3;
/// Costs are whole numbers of these to a nat, so that two orders of the same edits tie exactly.
const COST_UNITS: f64 = 256.0;

/// One step of a path: a letter read, a symbol written, or both.
pub type Edit = (Option<Symbol>, Option<Symbol>);

#[derive(Clone, Serialize, Deserialize)]
pub struct Distance {
    /// By source symbol and target symbol, row after row. The last of each stands for none.
    costs: Vec<u16>,
    letters: usize,
    symbols: usize,
}

impl Distance {
    /// `namesakes` has the target symbol of the same name, if any, for each source symbol.
    pub fn fit(pairs: &[Pair<'_>], namesakes: &[Option<Symbol>], symbols: usize) -> Self {
        let letters = namesakes.len();
        let cells: usize = pairs.iter().map(|pair| (pair.source.len() + 1) * (pair.target.len() + 1)).sum();
        let is_copy = |letter: usize, symbol| namesakes.get(letter) == Some(&Some(Symbol::from_index(symbol)));
        let first_guess = |(letter, symbol)| if is_copy(letter, symbol) { COPY_WEIGHT } else { 1.0 };
        let mut chances = normalised(Array2::from_shape_fn((letters + 1, symbols + 1), first_guess));
        for _ in 0..ROUNDS {
            let mut counts = Array2::from_shape_fn(chances.dim(), |place| SMOOTHING * first_guess(place));
            for &pair in pairs.iter().step_by(cells.div_ceil(MAX_CELLS).max(1)) {
                expect(&chances, pair, &mut counts);
            }
            chances = normalised(counts);
        }
        let costs = chances.iter().map(|&chance| (-libm::log(chance) * COST_UNITS) as u16).collect();
        Self { costs, letters, symbols }
    }

    pub fn fits(&self, letters: usize, symbols: usize) -> bool {
        [self.letters, self.symbols, self.costs.len()] == [letters, symbols, (letters + 1) * (symbols + 1)]
    }

    /// An edit of a symbol that it does not know costs the most, unless `is_copy`.
    fn cost(&self, (letter, symbol): Edit, is_copy: &impl Fn(Symbol, Symbol) -> bool) -> u32 {
        let place =
            |symbol: Option<Symbol>, known| symbol.map_or(Some(known), |s| Some(s.index()).filter(|&s| s < known));
        match (place(letter, self.letters), place(symbol, self.symbols)) {
            (Some(row), Some(column)) => self.costs[row * (self.symbols + 1) + column].into(),
            _ if letter.zip(symbol).is_some_and(|(letter, symbol)| is_copy(letter, symbol)) => 0,
            _ => u16::MAX.into(),
        }
    }

    /// The cheapest edits that turn the source into the target. Of equals, those that delete early and insert late.
    pub fn path(&self, Pair { source, target }: Pair<'_>, is_copy: impl Fn(Symbol, Symbol) -> bool) -> Vec<Edit> {
        // The edits that can come next, each with where it leads.
        let next = |i: usize, j: usize| {
            let letter = source.get(i).copied();
            let symbol = target.get(j).copied();
            let both = letter.and(symbol).map(|_| ((letter, symbol), [i + 1, j + 1]));
            let delete = letter.map(|_| ((letter, None), [i + 1, j]));
            let insert = symbol.map(|_| ((None, symbol), [i, j + 1]));
            [both, delete, insert].into_iter().flatten()
        };
        let mut rest = Array2::<u32>::zeros((source.len() + 1, target.len() + 1));
        for i in (0..=source.len()).rev() {
            for j in (0..=target.len()).rev() {
                rest[[i, j]] = next(i, j).map(|(edit, to)| self.cost(edit, &is_copy) + rest[to]).min().unwrap_or(0);
            }
        }
        let mut path = Vec::with_capacity(source.len() + 2);
        let mut at = [0, 0];
        while let Some((edit, to)) = next(at[0], at[1]).min_by_key(|&(edit, to)| self.cost(edit, &is_copy) + rest[to]) {
            path.push(edit);
            at = to;
        }
        path
    }
}

fn normalised(counts: Array2<f64>) -> Array2<f64> {
    let total: f64 = counts.iter().sum();
    counts / total
}

/// Adds how often each edit is expected to be used on this pair, by the forward-backward algorithm.
fn expect(chances: &Array2<f64>, Pair { source, target }: Pair<'_>, counts: &mut Array2<f64>) {
    let [no_letter, no_symbol] = [chances.nrows() - 1, chances.ncols() - 1];
    // The edits that end at a cell, each with where it comes from.
    let arriving = |i: usize, j: usize| {
        let both = (i > 0 && j > 0).then(|| ([source[i - 1].index(), target[j - 1].index()], [i - 1, j - 1]));
        let delete = (i > 0).then(|| ([source[i - 1].index(), no_symbol], [i - 1, j]));
        let insert = (j > 0).then(|| ([no_letter, target[j - 1].index()], [i, j - 1]));
        [both, delete, insert].into_iter().flatten()
    };
    // Each row is scaled to a sum of 1, or a long pair's probability would round to 0.
    let mut forward = Array2::zeros((source.len() + 1, target.len() + 1));
    let mut scales = Vec::new();
    forward[[0, 0]] = 1.0;
    for i in 0..=source.len() {
        for j in 0..=target.len() {
            forward[[i, j]] += arriving(i, j).map(|(edit, from)| chances[edit] * forward[from]).sum::<f64>();
        }
        scales.push(1.0 / forward.row(i).iter().sum::<f64>());
        forward.row_mut(i).mapv_inplace(|chance| chance * scales[i]);
    }
    let end = [source.len(), target.len()];
    if forward[end] < 1e-200 {
        // Its target is hundreds of symbols longer than its source, so it says little of any letter.
        return;
    }
    let mut backward = Array2::zeros(forward.dim());
    backward[end] = 1.0 / forward[end];
    for i in (0..=source.len()).rev() {
        for j in (0..=target.len()).rev() {
            for (edit, from) in arriving(i, j) {
                let onward = chances[edit] * backward[[i, j]] * if from[0] < i { scales[i] } else { 1.0 };
                backward[from] += onward;
                counts[edit] += forward[from] * onward;
            }
        }
    }
}
