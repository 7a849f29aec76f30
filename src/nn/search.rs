//! Beam search, over a batch of sources. With a beam of 1 it is greedy.

use super::calibration::Calibration;
use super::matrix::Pool;
use super::network::{END, Network, Sequences, Steps, Token};
use super::tape::Tape;
use super::weights::{Var, Weights};
use crate::kernel::Block;
use crate::kernel::softmax::{log_total, strongest};

/// An output for one source, whole or in part.
#[derive(Clone, Default)]
pub struct Hypothesis {
    /// Ends with [`END`] if it is complete.
    pub tokens: Vec<Token>,
    /// −ln p.
    pub cost: f32,
}

pub struct BeamSearch<'a, N> {
    pub network: &'a N,
    pub weights: &'a Weights,
    /// The most hypotheses that a source keeps at each step.
    pub beam: usize,
    /// How many complete hypotheses are wanted.
    pub count: usize,
    /// Without it, the search goes by the net's own softmax.
    pub calibration: Option<Calibration>,
    /// Gives the most steps for a source.
    pub cap: &'a dyn Fn(&[Token]) -> usize,
    pub forbid: Forbid<'a>,
}

/// Given a source and what has been written, sets the scores of impossible tokens to −∞.
type Forbid<'a> = &'a dyn Fn(&[Token], &[Token], &mut [f32]);

/// A hypothesis that is still growing.
struct Live {
    source: usize,
    /// The row of the hypothesis that it extends, at the step before.
    parent: usize,
    hypothesis: Hypothesis,
}

impl<N: Network> BeamSearch<'_, N> {
    /// Each source's best outputs, best first. If none ends within the cap, it gets its best partial output.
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
            state = reorder_state(&mut tape, encoded, &state, live.len(), &next);
            live = next;
        }
        found
    }

    /// The best extensions of one source's hypotheses by a token, best first.
    fn extend(&self, source: &[Token], beam: &[Live], first_row: usize, tape: &Tape<'_>, scores: Var) -> Vec<Live> {
        let tokens = tape[scores].columns();
        let mut extensions = Vec::new();
        for (live, row) in beam.iter().zip(first_row..) {
            let mut scores = tape[scores].row(row).to_vec();
            let mut total = log_total(&scores, tokens);
            (self.forbid)(source, &live.hypothesis.tokens, &mut Block::flat_mut(&mut scores)[..tokens]);
            if let Some(calibration) = self.calibration {
                calibration.apply(&mut Block::flat_mut(&mut scores)[..tokens], total);
                total = 0.0;
            }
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

    /// Moves the complete extensions to `found`. Returns the others that may still beat those.
    fn sift(&self, source: &[Token], extensions: Vec<Live>, found: &mut Vec<Hypothesis>) -> Vec<Live> {
        let (complete, mut growing): (Vec<_>, Vec<_>) =
            extensions.into_iter().partition(|live| live.hypothesis.tokens.last() == Some(&END));
        found.extend(complete.into_iter().map(|live| live.hypothesis));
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

/// Builds the next state from each hypothesis's parent's rows, and drops this step's values from the tape.
fn reorder_state(tape: &mut Tape<'_>, encoded: usize, state: &[Var], parents: usize, next: &[Live]) -> Vec<Var> {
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
