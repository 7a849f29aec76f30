//! Beam search, over a batch of sources. With a beam of 1 it is greedy.

use super::calibration::Calibration;
use super::matrix::{Matrix, Pool};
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

impl Hypothesis {
    pub fn is_complete(&self) -> bool {
        self.tokens.last() == Some(&END)
    }
}

#[derive(Clone, Copy)]
pub struct BeamSearch<'a> {
    pub weights: &'a Weights,
    /// The most hypotheses that a source keeps at each step.
    pub beam: usize,
    /// How many complete hypotheses are wanted.
    pub count: usize,
    /// Without it, the search goes by the net's own softmax.
    pub calibration: Option<Calibration>,
    /// Gives the most steps for a source.
    pub cap: &'a (dyn Fn(&[Token]) -> usize + Sync),
    pub forbid: Forbid<'a>,
}

/// Given a source and what has been written, sets the scores of impossible tokens to −∞.
type Forbid<'a> = &'a (dyn Fn(&[Token], &[Token], &mut [f32]) + Sync);

/// A hypothesis that is still growing.
struct Live {
    source: usize,
    /// The row of the hypothesis that it extends, at the step before.
    parent: usize,
    hypothesis: Hypothesis,
}

/// A hypothesis and one more token.
struct Extension {
    cost: f32,
    parent: usize,
    token: Token,
}

/// What a search has found for one source.
#[derive(Clone)]
struct Found {
    /// Best first.
    outputs: Vec<Hypothesis>,
    /// The cost of the best hypothesis that there was no room for.
    least_dropped: f32,
}

impl BeamSearch<'_> {
    /// Each source's best outputs, best first. If none ends within the cap, it gets its best partial output.
    pub fn run(&self, network: &impl Network, sources: &[Vec<Token>], pool: &Pool) -> Vec<Vec<Hypothesis>> {
        self.search(network, sources, self.beam, pool).into_iter().map(|found| found.outputs).collect()
    }

    /// The best output that [`Self::run`] would give, wherever a greedy search can tell. A hypothesis only ever grows
    /// dearer, so if all that were dropped cost more than the whole output, no beam would have found another.
    pub fn shortcut(&self, network: &impl Network, sources: &[Vec<Token>], pool: &Pool) -> Vec<Option<Hypothesis>> {
        let sure = |Found { mut outputs, least_dropped }| {
            outputs.pop().filter(|best| self.beam == 1 || best.is_complete() && best.cost < least_dropped)
        };
        self.search(network, sources, 1, pool).into_iter().map(sure).collect()
    }

    /// Keeps `width` hypotheses at each step.
    fn search(&self, network: &impl Network, sources: &[Vec<Token>], width: usize, pool: &Pool) -> Vec<Found> {
        let mut tape = Tape::new(self.weights, pool, None);
        let (memory, mut state) = network.encode(&mut tape, &Sequences::new(sources.iter().map(Vec::as_slice)));
        let encoded = tape.len();
        let mut found = vec![Found { outputs: Vec::new(), least_dropped: f32::INFINITY }; sources.len()];
        let start = |source| Live { source, parent: source, hypothesis: Hypothesis::default() };
        let mut live: Vec<Live> = (0..sources.len()).map(start).collect();
        while !live.is_empty() {
            let written = live.iter().map(|live| &live.hypothesis.tokens[..]).collect();
            let steps = Steps::after(written, live.iter().map(|live| live.source).collect());
            let scores = network.decode(&mut tape, &memory, &mut state, &steps);
            let next = self.advance(sources, &live, &tape[scores], width, &mut found);
            state = reorder_state(&mut tape, encoded, &state, live.len(), &next);
            live = next;
        }
        found
    }

    /// The hypotheses of the next step, given a row of scores for each of this one's.
    fn advance(
        &self,
        sources: &[Vec<Token>],
        live: &[Live],
        scores: &Matrix,
        width: usize,
        found: &mut [Found],
    ) -> Vec<Live> {
        let mut next = Vec::new();
        let mut row = 0;
        for beam in live.chunk_by(|a, b| a.source == b.source) {
            let (source, found) = (beam[0].source, &mut found[beam[0].source]);
            let extensions = self.extend(&sources[source], beam, row, scores, self.beam.min(width + 1));
            if let Some(dropped) = extensions.get(width) {
                found.least_dropped = found.least_dropped.min(dropped.cost);
            }
            let grow = |&Extension { cost, parent, token }| {
                let tokens = [&live[parent].hypothesis.tokens[..], &[token]].concat();
                Live { source, parent, hypothesis: Hypothesis { tokens, cost } }
            };
            let kept = extensions.iter().take(width).map(grow).collect();
            next.extend(self.sift(&sources[source], kept, &mut found.outputs));
            row += beam.len();
        }
        next
    }

    /// The `count` best extensions of each of one source's hypotheses, best first.
    fn extend(
        &self,
        source: &[Token],
        beam: &[Live],
        first_row: usize,
        scores: &Matrix,
        count: usize,
    ) -> Vec<Extension> {
        let tokens = scores.columns();
        let mut extensions = Vec::new();
        for (live, parent) in beam.iter().zip(first_row..) {
            let mut scores = scores.row(parent).to_vec();
            let mut total = log_total(&scores, tokens);
            (self.forbid)(source, &live.hypothesis.tokens, &mut Block::flat_mut(&mut scores)[..tokens]);
            if let Some(calibration) = self.calibration {
                calibration.apply(&mut Block::flat_mut(&mut scores)[..tokens], total);
                total = 0.0;
            }
            for _ in 0..count.min(tokens) {
                let token = strongest(&scores, tokens).min(tokens - 1);
                let score = std::mem::replace(&mut Block::flat_mut(&mut scores)[token], f32::NEG_INFINITY);
                if score != f32::NEG_INFINITY {
                    extensions.push(Extension { cost: live.hypothesis.cost + (total - score), parent, token });
                }
            }
        }
        extensions.sort_by(|a, b| a.cost.total_cmp(&b.cost));
        extensions
    }

    /// Moves the complete extensions to `found`. Returns the others that may still beat those.
    fn sift(&self, source: &[Token], extensions: Vec<Live>, found: &mut Vec<Hypothesis>) -> Vec<Live> {
        let (complete, mut growing): (Vec<_>, Vec<_>) =
            extensions.into_iter().partition(|live| live.hypothesis.is_complete());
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::nn::{Blueprint, Embedding};
    use crate::random::Random;

    const TOKENS: usize = 5;

    /// A row of scores for each source and last token.
    struct Table(Embedding);

    impl Network for Table {
        type Memory = Vec<Token>;

        fn encode(&self, _: &mut Tape<'_>, source: &Sequences<'_>) -> (Vec<Token>, Vec<Var>) {
            (source.tokens.iter().map(|tokens| tokens[0]).collect(), Vec::new())
        }

        fn decode(&self, tape: &mut Tape<'_>, memory: &Vec<Token>, _: &mut Vec<Var>, steps: &Steps<'_>) -> Var {
            let row = |source: usize, written: &[Token]| memory[source] * TOKENS + written.last().unwrap_or(&END);
            self.0.apply(tape, steps.tabulate(row))
        }
    }

    #[test]
    fn the_shortcut_never_changes_an_output() {
        let sources = Vec::from_iter((0..400).map(|source| vec![source]));
        let mut blueprint = Blueprint::default();
        let table = Table(Embedding::new(&mut blueprint, "table", sources.len() * TOKENS, TOKENS));
        let (mut weights, mut random) = (Weights::zeros(&blueprint), Random::new(1, "scores"));
        weights[Var(0)].view_mut().iter_mut().for_each(|score| *score = random.within(4.0));
        let (cap, forbid, pool) = (&|_: &[Token]| 6, &|_: &[Token], _: &[Token], _: &mut [f32]| {}, &Pool::default());
        let search = BeamSearch { weights: &weights, beam: 3, count: 1, calibration: None, cap, forbid };
        let greedy = BeamSearch { beam: 1, ..search }.run(&table, &sources, pool);
        let (mut taken, mut needed) = (0, 0);
        let both = search.shortcut(&table, &sources, pool).into_iter().zip(search.run(&table, &sources, pool));
        for ((short, full), greedy) in both.zip(greedy) {
            needed += usize::from(greedy[0].tokens != full[0].tokens);
            if let Some(short) = short {
                assert_eq!((&short.tokens, short.cost), (&full[0].tokens, full[0].cost));
                taken += 1;
            }
        }
        assert!(taken > 50 && needed > 50, "{taken}, {needed}");
    }
}
