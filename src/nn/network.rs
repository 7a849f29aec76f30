//! The trait of a network that reads one sequence and writes another, and an ensemble of such networks.

use std::rc::Rc;

use super::epochs::Tally;
use super::layout::Layout;
use super::tape::Tape;
use super::weights::Var;
use crate::kernel::units::add;

/// A number that a network reads or writes.
pub type Token = usize;

/// Ends every source and every target. It is also a decoder's first input.
pub const END: Token = 0;

/// A source and its target, each ending in [`END`].
pub struct Example {
    pub source: Vec<Token>,
    pub target: Vec<Token>,
}

/// A batch of sequences.
pub struct Sequences<'a> {
    pub layout: Rc<Layout>,
    pub tokens: Vec<&'a [Token]>,
}

impl<'a> Sequences<'a> {
    pub fn new(tokens: impl IntoIterator<Item = &'a [Token]>) -> Self {
        let tokens: Vec<_> = tokens.into_iter().collect();
        Self { layout: Rc::new(Layout::new(tokens.iter().map(|tokens| tokens.len()))), tokens }
    }

    /// The token of each row.
    pub fn packed(&self) -> Vec<Token> {
        self.layout.tabulate(|sequence, step| self.tokens[sequence][step])
    }
}

/// The steps that a decoder is to take: all of them in training, and one at a time in a search.
pub struct Steps<'a> {
    pub layout: Rc<Layout>,
    /// How many steps each sequence has taken before these.
    pub done: usize,
    /// For each sequence, the source that it translates.
    pub sources: Rc<[usize]>,
    written: Vec<&'a [Token]>,
}

impl<'a> Steps<'a> {
    /// Every step of these targets. Target i translates source i.
    pub fn along(targets: impl IntoIterator<Item = &'a [Token]>) -> Self {
        let Sequences { layout, tokens } = Sequences::new(targets);
        Self { layout, done: 0, sources: (0..tokens.len()).collect(), written: tokens }
    }

    /// The next step of these partial outputs, which must all have the same length.
    pub fn after(written: Vec<&'a [Token]>, sources: Rc<[usize]>) -> Self {
        let done = written.first().map_or(0, |written| written.len());
        Self { layout: Rc::new(Layout::new(vec![1; written.len()])), done, sources, written }
    }

    /// Calls `of(source, tokens written so far)` for each row, in order.
    pub fn tabulate<T>(&self, mut of: impl FnMut(usize, &[Token]) -> T) -> Vec<T> {
        self.layout.tabulate(|sequence, step| of(self.sources[sequence], &self.written[sequence][..self.done + step]))
    }

    /// The token that was written just before each row.
    pub fn previous(&self) -> Vec<Token> {
        self.tabulate(|_, written| written.last().copied().unwrap_or(END))
    }
}

/// The label smoothing of each step's cross-entropy, and its factor in the loss.
#[derive(Clone, Copy)]
pub struct Loss {
    pub smoothing: f32,
    pub scale: f32,
}

/// A network declares its weights in a [`Blueprint`](super::Blueprint), and implements `encode` and `decode`.
/// Training, search and export need nothing more.
pub trait Network: Send + Sync + 'static {
    /// The encoded sources, which the decoder can read at every step.
    type Memory;

    /// Encodes the sources. Also returns the first state for [`Self::decode`].
    fn encode(&self, tape: &mut Tape<'_>, source: &Sequences<'_>) -> (Self::Memory, Vec<Var>);

    /// Returns the score of each token at each step, and updates `state` to the last step. Each matrix of
    /// `state` must be one or more groups of rows, with a row for each sequence, so that a search can reorder them.
    fn decode(&self, tape: &mut Tape<'_>, memory: &Self::Memory, state: &mut Vec<Var>, steps: &Steps<'_>) -> Var;

    /// How many nets it has that are trained apart, each on its own loss. Each has an equal run of the weights, in order.
    fn members(&self) -> usize {
        1
    }

    /// Puts one member's loss on a batch on the tape.
    fn learn(&self, _member: usize, tape: &mut Tape<'_>, batch: &[Example], loss: Loss) -> Tally {
        let scores = teacher_forced(self, tape, batch);
        target_loss(tape, scores, batch.iter().map(|example| &example.target[..]), loss)
    }
}

/// The scores at every step of the targets, given the right tokens before it.
pub fn teacher_forced<N: Network + ?Sized>(network: &N, tape: &mut Tape<'_>, batch: &[Example]) -> Var {
    let (memory, mut state) = network.encode(tape, &Sequences::new(batch.iter().map(|example| &example.source[..])));
    network.decode(tape, &memory, &mut state, &Steps::along(batch.iter().map(|example| &example.target[..])))
}

/// Adds the cross-entropy of `scores` against the targets to the tape's loss.
pub fn target_loss<'a>(
    tape: &mut Tape<'_>,
    scores: Var,
    targets: impl IntoIterator<Item = &'a [Token]>,
    loss: Loss,
) -> Tally {
    let targets = Sequences::new(targets);
    let outcomes = tape.cross_entropy(scores, &targets.packed(), loss.smoothing, loss.scale);
    let mut tallies = vec![Tally { pairs: 1, right: 1, ..Tally::default() }; targets.tokens.len()];
    for (sequence, (cost, won)) in targets.layout.tabulate(|sequence, _| sequence).into_iter().zip(outcomes) {
        tallies[sequence].word_steps += 1;
        tallies[sequence].cost += f64::from(cost);
        tallies[sequence].right &= usize::from(won);
    }
    tallies.into_iter().sum()
}

/// Networks of one shape that vote.
pub struct Ensemble<N>(pub Vec<N>);

impl<N: Network> Network for Ensemble<N> {
    type Memory = Vec<N::Memory>;

    fn encode(&self, tape: &mut Tape<'_>, source: &Sequences<'_>) -> (Self::Memory, Vec<Var>) {
        let (memories, states): (_, Vec<_>) = self.0.iter().map(|net| net.encode(tape, source)).unzip();
        (memories, states.concat())
    }

    /// The mean of their scores, whose softmax is the geometric mean of their probabilities.
    fn decode(&self, tape: &mut Tape<'_>, memory: &Self::Memory, state: &mut Vec<Var>, steps: &Steps<'_>) -> Var {
        let states = std::mem::take(state);
        let mut votes = Vec::new();
        for ((net, memory), own) in self.0.iter().zip(memory).zip(states.chunks(states.len() / self.0.len())) {
            let mut own = own.to_vec();
            votes.push(net.decode(tape, memory, &mut own, steps));
            state.extend(own);
        }
        let mut mean = tape.pool().zeros(tape[votes[0]].rows(), tape[votes[0]].columns());
        for &scores in &votes {
            add(mean.all_mut(), tape[scores].all(), 1.0 / votes.len() as f32);
        }
        tape.constant(mean)
    }

    fn members(&self) -> usize {
        self.0.len()
    }

    fn learn(&self, member: usize, tape: &mut Tape<'_>, batch: &[Example], loss: Loss) -> Tally {
        self.0[member].learn(0, tape, batch, loss)
    }
}
