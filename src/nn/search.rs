//! Beam search, for several sources side by side. With a beam of 1 it is greedy.

use super::network::{END, Network, Sequences, Steps, Token};
use super::pool::Pool;
use super::tape::Tape;
use super::weights::{Var, Weights};
use crate::kernel::Block;
use crate::kernel::softmax::{log_total, strongest};

/// Some output of one source.
#[derive(Clone, Default)]
pub struct Hypothesis {
    /// Ends with [`END`] if it is complete.
    pub tokens: Vec<Token>,
    /// −ln p.
    pub cost: f32,
}

pub struct Search<'a, N> {
    pub network: &'a N,
    pub weights: &'a Weights,
    /// The most hypotheses that a source keeps at each step.
    pub beam: usize,
    /// How many complete ones are wanted.
    pub count: usize,
    /// Complete ones that cost less than this are passed over.
    pub floor: f32,
    /// The most steps that a source is given.
    pub cap: &'a dyn Fn(&[Token]) -> usize,
    pub forbid: Forbid<'a>,
}

/// Given a source and what has been written, sets the scores of impossible tokens to −∞.
type Forbid<'a> = &'a dyn Fn(&[Token], &[Token], &mut [f32]);

/// A hypothesis that is still growing.
struct Live {
    source: usize,
    /// The row, at the step before, of the one that it grew from.
    parent: usize,
    hypothesis: Hypothesis,
}

impl<N: Network> Search<'_, N> {
    /// Each source's best outputs, best first. If none ended in time, the best as far as it got.
    pub fn run(&self, sources: &[Vec<Token>], pool: &Pool) -> Vec<Vec<Hypothesis>> {
        let mut tape = Tape::new(self.weights, pool, None);
        let (memory, mut state) = self.network.encode(&mut tape, &Sequences::new(sources.iter().map(Vec::as_slice)));
        let encoded = tape.len();
        let mut found = vec![Vec::new(); sources.len()];
        let start = |source| Live { source, parent: source, hypothesis: Hypothesis::default() };
        let mut live: Vec<Live> = (0..sources.len()).map(start).collect();
        while !live.is_empty() {
            let written = live.iter().map(|live| &live.hypothesis.tokens[..]).collect();
            let steps = Steps::after(written, live.iter().map(|live| live.source).collect());
            let scores = self.network.decode(&mut tape, &memory, &mut state, &steps);
            let mut next = Vec::new();
            let mut row = 0;
            for beam in live.chunk_by(|a, b| a.source == b.source) {
                let source = beam[0].source;
                let extensions = self.extend(&sources[source], beam, row, &tape, scores);
                next.extend(self.sift(&sources[source], extensions, &mut found[source]));
                row += beam.len();
            }
            state = inherit(&mut tape, encoded, &state, live.len(), &next);
            live = next;
        }
        found
    }

    /// The best ways to give one source's hypotheses one more token, best first.
    fn extend(&self, source: &[Token], beam: &[Live], first_row: usize, tape: &Tape<'_>, scores: Var) -> Vec<Live> {
        let tokens = tape[scores].columns();
        let mut extensions = Vec::new();
        for (live, row) in beam.iter().zip(first_row..) {
            let mut scores = tape[scores].row(row).to_vec();
            let total = log_total(&scores, tokens);
            (self.forbid)(source, &live.hypothesis.tokens, &mut Block::flat_mut(&mut scores)[..tokens]);
            for _ in 0..self.beam.min(tokens) {
                let token = strongest(&scores, tokens).min(tokens - 1);
                let score = std::mem::replace(&mut Block::flat_mut(&mut scores)[token], f32::NEG_INFINITY);
                if score != f32::NEG_INFINITY {
                    extensions.push((live.hypothesis.cost + (total - score), row, token));
                }
            }
        }
        extensions.sort_by(|a, b| a.0.total_cmp(&b.0));
        let grow = |&(cost, row, token): &(f32, usize, Token)| {
            let Live { source, hypothesis, .. } = &beam[row - first_row];
            let tokens = [&hypothesis.tokens[..], &[token]].concat();
            Live { source: *source, parent: row, hypothesis: Hypothesis { tokens, cost } }
        };
        extensions.iter().take(self.beam).map(grow).collect()
    }

    /// Adds the complete extensions to those found, and gives the others that may still beat them.
    fn sift(&self, source: &[Token], extensions: Vec<Live>, found: &mut Vec<Hypothesis>) -> Vec<Live> {
        let (complete, mut growing): (Vec<_>, Vec<_>) =
            extensions.into_iter().partition(|live| live.hypothesis.tokens.last() == Some(&END));
        found.extend(complete.into_iter().map(|live| live.hypothesis).filter(|one| one.cost >= self.floor));
        found.sort_by(|a, b| a.cost.total_cmp(&b.cost));
        found.truncate(self.count);
        if let Some(worst) = found.get(self.count - 1) {
            growing.retain(|live| live.hypothesis.cost < worst.cost);
        }
        if growing.first().is_some_and(|best| best.hypothesis.tokens.len() >= (self.cap)(source)) {
            if found.is_empty() {
                found.push(growing.swap_remove(0).hypothesis);
            }
            growing.clear();
        }
        growing
    }
}

/// Gives each hypothesis its parent's rows of the state, and clears the tape of the step.
fn inherit(tape: &mut Tape<'_>, encoded: usize, state: &[Var], parents: usize, next: &[Live]) -> Vec<Var> {
    let mut matrices = Vec::new();
    for &old in state {
        let blocks = tape[old].rows() / parents;
        let mut new = tape.pool().blank(blocks * next.len(), tape[old].columns());
        for block in 0..blocks {
            for (row, live) in next.iter().enumerate() {
                new.row_mut(block * next.len() + row).copy_from_slice(tape[old].row(block * parents + live.parent));
            }
        }
        matrices.push(new);
    }
    tape.truncate(encoded);
    matrices.into_iter().map(|matrix| tape.constant(matrix)).collect()
}
