//! What a network that reads one sequence and writes another has to say for itself.

use std::rc::Rc;

use super::epochs::Tally;
use super::layout::Layout;
use super::tape::Tape;
use super::weights::Var;

/// A number that a network reads or writes.
pub type Token = usize;

/// Closes every source and every target, and is what a decoder reads before it has written.
pub const END: Token = 0;

/// A source and its target, each closed by [`END`].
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
    /// Every step of these targets, each of which translates the source in its own place.
    pub fn along(targets: impl IntoIterator<Item = &'a [Token]>) -> Self {
        let Sequences { layout, tokens } = Sequences::new(targets);
        Self { layout, done: 0, sources: (0..tokens.len()).collect(), written: tokens }
    }

    /// The step after these outputs, which are of one length.
    pub fn after(written: Vec<&'a [Token]>, sources: Rc<[usize]>) -> Self {
        let done = written.first().map_or(0, |written| written.len());
        Self { layout: Rc::new(Layout::new(vec![1; written.len()])), done, sources, written }
    }

    /// For each row, a function of its source and of what was written before it.
    pub fn tabulate<T>(&self, mut of: impl FnMut(usize, &[Token]) -> T) -> Vec<T> {
        self.layout.tabulate(|sequence, step| of(self.sources[sequence], &self.written[sequence][..self.done + step]))
    }

    /// The token that was written just before each row.
    pub fn previous(&self) -> Vec<Token> {
        self.tabulate(|_, written| written.last().copied().unwrap_or(END))
    }
}

/// How the cross-entropy of each step counts.
#[derive(Clone, Copy)]
pub struct Loss {
    pub smoothing: f32,
    pub scale: f32,
}

/// A network is its weights, which it declares in a [`Blueprint`](super::Blueprint), and these two
/// functions. Training, search and export follow from them.
pub trait Network: Send + Sync + 'static {
    /// What the decoder can look up of the sources.
    type Memory;

    /// Reads the sources. Also gives the decoder's first state, as [`Self::decode`] takes it.
    fn encode(&self, tape: &mut Tape<'_>, source: &Sequences<'_>) -> (Self::Memory, Vec<Var>);

    /// The score of each token at each step. Every matrix of the `state` has a row for each sequence,
    /// or several such blocks of rows; it is left as the steps leave it.
    fn decode(&self, tape: &mut Tape<'_>, memory: &Self::Memory, state: &mut Vec<Var>, steps: &Steps<'_>) -> Var;

    /// Puts a batch's loss on the tape.
    fn learn(&self, tape: &mut Tape<'_>, batch: &[Example], loss: Loss) -> Tally {
        let scores = follow(self, tape, batch);
        tally(&judge(tape, scores, batch.iter().map(|example| &example.target[..]), loss))
    }
}

/// The scores at every step of the targets, given the right tokens before it.
pub fn follow<N: Network + ?Sized>(network: &N, tape: &mut Tape<'_>, batch: &[Example]) -> Var {
    let (memory, mut state) = network.encode(tape, &Sequences::new(batch.iter().map(|example| &example.source[..])));
    network.decode(tape, &memory, &mut state, &Steps::along(batch.iter().map(|example| &example.target[..])))
}

/// Puts the cross-entropy of some targets' scores on the tape, and tallies each target.
pub fn judge<'a>(
    tape: &mut Tape<'_>,
    scores: Var,
    targets: impl IntoIterator<Item = &'a [Token]>,
    loss: Loss,
) -> Vec<Tally> {
    let targets = Sequences::new(targets);
    let outcomes = tape.cross_entropy(scores, &targets.packed(), loss.smoothing, loss.scale);
    let mut tallies = vec![Tally { pairs: 1, right: 1, ..Tally::default() }; targets.tokens.len()];
    for (sequence, (cost, won)) in targets.layout.tabulate(|sequence, _| sequence).into_iter().zip(outcomes) {
        tallies[sequence].word_steps += 1;
        tallies[sequence].cost += f64::from(cost);
        tallies[sequence].right &= usize::from(won);
    }
    tallies
}

pub fn tally(each: &[Tally]) -> Tally {
    let mut total = Tally::default();
    each.iter().for_each(|&one| total += one);
    total
}
