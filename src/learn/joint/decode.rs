//! The search for a string's best labellings: a beam from left to right under the n-gram and the
//! forward network, whose survivors the backward network then scores as well.

use std::ops::Range;

use super::corpus::Corpus;
use super::inputs::{DIRECTIONS, Direction, History, Inputs};
use super::keys::JointRecipe;
use super::network::{Activations, Network};
use super::ngram::{Ngram, NgramState, ROOT, START};
use crate::symbol::Symbol;

/// A token for each letter; none for an unknown one.
pub struct Labelling {
    pub tokens: Vec<Option<u32>>,
    pub score: f32,
    /// The n-gram's log probability, before it is weighed.
    pub ngram: f32,
}

/// All that a labelling's score depends on.
#[derive(Clone, Copy)]
pub struct Scorers<'a> {
    pub keys: &'a JointRecipe,
    pub corpus: &'a Corpus,
    pub ngram: &'a Ngram,
    pub ngram_weight: f32,
    /// Forward, then backward.
    pub networks: Option<&'a [Network; 2]>,
    pub inputs: &'a Inputs,
}

#[derive(Clone, Copy)]
struct Hypothesis {
    score: f32,
    ngram: f32,
    state: NgramState,
    history: History,
    /// Its last entry in the trail.
    last: usize,
    /// How many symbols of the goal it has written.
    written: usize,
}

/// The one output that a search may write.
#[derive(Clone, Copy)]
pub struct Goal<'a> {
    pub target: &'a [Symbol],
    /// Whether an unknown letter writes itself.
    pub copies: bool,
}

/// A hypothesis and one more token.
struct Extension {
    score: f32,
    ngram: f32,
    state: NgramState,
    parent: u32,
    token: u32,
}

pub struct Decoder<'a> {
    scorers: Scorers<'a>,
    /// How many hypotheses are kept, and how far behind the best.
    pub width: usize,
    margin: f32,
    /// Forward, then backward.
    readers: [Reader<'a>; 2],
    /// Best first.
    beam: Vec<Hypothesis>,
    /// Every token that a hypothesis took, with the entry of the one before it.
    trail: Vec<(usize, Option<u32>)>,
    parents: Vec<Hypothesis>,
    extensions: Vec<Extension>,
    predicted: Vec<(f32, NgramState)>,
}

impl<'a> Decoder<'a> {
    pub fn new(scorers: Scorers<'a>) -> Self {
        Self::with_beam(scorers, scorers.keys.beam, scorers.keys.margin)
    }

    pub fn with_beam(scorers: Scorers<'a>, width: usize, margin: f32) -> Self {
        let readers = DIRECTIONS.map(|direction| Reader::new(scorers, direction));
        let (beam, trail, parents, extensions, predicted) = Default::default();
        Self { scorers, width, margin, readers, beam, trail, parents, extensions, predicted }
    }

    /// The labellings that survive the search, best first; there is always one.
    pub fn ranked(&mut self, letters: &[Symbol]) -> Vec<Labelling> {
        self.ranked_towards(letters, None)
    }

    /// With a goal, only those that write it, and there may be none.
    pub fn ranked_towards(&mut self, letters: &[Symbol], goal: Option<Goal>) -> Vec<Labelling> {
        self.search(letters, goal);
        let mut labellings = self.complete(letters, 0..self.beam.len());
        labellings.sort_by(|a, b| b.score.total_cmp(&a.score));
        labellings
    }

    /// The tokens of the first of [`Self::ranked`], found sooner. The backward network only lowers
    /// a score, so it need not read a labelling that is behind the leader once it has read that.
    pub fn best(&mut self, letters: &[Symbol]) -> Vec<Option<u32>> {
        self.search(letters, None);
        if let [only] = &self.beam[..] {
            return self.retrace(only, letters.len()).tokens;
        }
        let leader = self.complete(letters, 0..1).remove(0);
        let rivals = self.beam[1..].partition_point(|rival| rival.score > leader.score);
        let better = |best: Labelling, rival: Labelling| if rival.score > best.score { rival } else { best };
        self.complete(letters, 1..1 + rivals).into_iter().fold(leader, better).tokens
    }

    /// Some of the beam as labellings, with the backward network's scores added.
    fn complete(&mut self, letters: &[Symbol], ranks: Range<usize>) -> Vec<Labelling> {
        let mut labellings: Vec<_> = self.beam[ranks].iter().map(|last| self.retrace(last, letters.len())).collect();
        if !labellings.is_empty() {
            let mut scores = vec![0.0; labellings.len()];
            self.readers[1].follow(letters, &labellings, |rank, _, logs, chosen| scores[rank] += logs[chosen]);
            labellings.iter_mut().zip(scores).for_each(|(labelling, score)| labelling.score += score);
        }
        labellings
    }

    fn search(&mut self, letters: &[Symbol], goal: Option<Goal>) {
        self.trail.clear();
        self.beam.clear();
        let history = self.scorers.inputs.no_history();
        self.beam.push(Hypothesis { score: 0.0, ngram: 0.0, state: START, history, last: 0, written: 0 });
        for (place, &letter) in letters.iter().enumerate() {
            let candidates = self.scorers.corpus.candidates(letter);
            if candidates.is_empty() {
                self.skip(goal.is_some_and(|goal| goal.copies).into());
            } else {
                self.readers[0].move_to(letters, place, candidates.clone());
                let is_last = place + 1 == letters.len();
                self.extend(candidates, |written, label| match goal.map(|goal| goal.target.get(written..)) {
                    None => true,
                    Some(rest) => {
                        rest.is_some_and(|rest| if is_last { rest == label } else { rest.starts_with(label) })
                    }
                });
                self.keep_best();
            }
        }
    }

    /// Passes an unknown letter, which no history of the n-gram holds.
    fn skip(&mut self, writes: usize) {
        for hypothesis in &mut self.beam {
            self.trail.push((hypothesis.last, None));
            hypothesis.state = ROOT;
            hypothesis.written += writes;
            hypothesis.last = self.trail.len() - 1;
        }
    }

    /// Lists the extensions that are within the margin of the best, best first. `allows` says whether
    /// a label may follow so many symbols.
    fn extend(&mut self, candidates: Range<usize>, allows: impl Fn(usize, &[Symbol]) -> bool) {
        let Scorers { corpus, ngram_weight, networks, .. } = self.scorers;
        let margin = (self.margin * (ngram_weight + f32::from(networks.is_some()))).max(0.0);
        let mut floor = f32::NEG_INFINITY;
        self.extensions.clear();
        for (parent, hypothesis) in (0..).zip(&self.beam) {
            if hypothesis.score < floor {
                break;
            }
            self.scorers.ngram.predict(hypothesis.state, candidates.clone(), &mut self.predicted);
            let scores = self.predicted.iter().zip(self.readers[0].predict(&hypothesis.history));
            for (token, (&(ngram, state), network)) in (candidates.start as u32..).zip(scores) {
                // Whatever the weights are, a score is a number, so that some extension survives.
                let score = (hypothesis.score + ngram_weight * ngram + network).max(f32::NEG_INFINITY);
                if score >= floor && allows(hypothesis.written, &corpus.token(token).label) {
                    floor = floor.max(score - margin);
                    self.extensions.push(Extension { score, ngram: hypothesis.ngram + ngram, state, parent, token });
                }
            }
        }
        self.extensions.retain(|extension| extension.score >= floor);
        self.extensions.sort_by(|a, b| b.score.total_cmp(&a.score));
    }

    fn keep_best(&mut self) {
        std::mem::swap(&mut self.beam, &mut self.parents);
        self.beam.clear();
        for &Extension { score, ngram, state, parent, token } in self.extensions.iter().take(self.width) {
            let parent = &self.parents[parent as usize];
            let label = &self.scorers.corpus.token(token).label;
            let history = self.scorers.inputs.after(parent.history, label, Direction::Forward);
            let written = parent.written + label.len();
            self.beam.push(Hypothesis { score, ngram, state, history, last: self.trail.len(), written });
            self.trail.push((parent.last, Some(token)));
        }
    }

    fn retrace(&self, hypothesis: &Hypothesis, length: usize) -> Labelling {
        let mut tokens = vec![None; length];
        let mut entry = hypothesis.last;
        for token in tokens.iter_mut().rev() {
            (entry, *token) = self.trail[entry];
        }
        Labelling { tokens, score: hypothesis.score, ngram: hypothesis.ngram }
    }
}

/// A network that reads along a string, one letter at a time. Most hypotheses agree on the last symbols
/// written, so it keeps its answers until it moves.
pub struct Reader<'a> {
    corpus: &'a Corpus,
    direction: Direction,
    /// Without one, every candidate scores 0.
    network: Option<&'a Network>,
    inputs: Inputs,
    activations: Activations,
    active: Vec<u32>,
    candidates: Range<usize>,
    asked: Vec<History>,
    answers: Vec<f32>,
}

impl<'a> Reader<'a> {
    pub fn new(scorers: Scorers<'a>, direction: Direction) -> Self {
        let Scorers { corpus, networks, inputs, .. } = scorers;
        let network = networks.map(|networks| &networks[direction as usize]);
        let inputs = inputs.clone();
        let (activations, active, candidates, asked, answers) = Default::default();
        Self { corpus, direction, network, inputs, activations, active, candidates, asked, answers }
    }

    /// Stands at a letter, which has these candidates. `letters` are in the order of reading.
    fn move_to(&mut self, letters: &[Symbol], place: usize, candidates: Range<usize>) {
        self.asked.clear();
        self.answers.clear();
        match self.network {
            Some(network) if candidates.len() > 1 => {
                self.active.clear();
                self.inputs.of_source(letters, place, &mut self.active);
                network.prime(&self.active, &mut self.activations);
            }
            _ => self.answers.resize(candidates.len(), 0.0),
        }
        self.candidates = candidates;
    }

    /// The log probability of each candidate.
    fn predict(&mut self, history: &History) -> &[f32] {
        let count = self.candidates.len();
        let Some(network) = self.network.filter(|_| count > 1) else { return &self.answers };
        let answer = self.asked.iter().position(|asked| self.inputs.look_alike(asked, history)).unwrap_or_else(|| {
            self.active.clear();
            self.inputs.of_history(history, &mut self.active);
            network.predict(&self.active, self.candidates.clone(), &mut self.activations, &mut self.answers);
            self.asked.push(*history);
            self.asked.len() - 1
        });
        &self.answers[answer * count..][..count]
    }

    /// Reads along some labellings. At each known letter of each, tells which labelling and place it
    /// is, the candidates' log probabilities, and which of them was chosen.
    pub fn follow(
        &mut self,
        letters: &[Symbol],
        labellings: &[Labelling],
        mut tell: impl FnMut(usize, usize, &[f32], usize),
    ) {
        let Self { corpus, direction, .. } = *self;
        let places = (0..letters.len()).map(|read| direction.place(read, letters.len()));
        let in_order: Vec<Symbol> = places.clone().map(|place| letters[place]).collect();
        let mut histories = vec![self.inputs.no_history(); labellings.len()];
        for (read, place) in places.enumerate() {
            let candidates = corpus.candidates(letters[place]);
            self.move_to(&in_order, read, candidates.clone());
            for (index, (labelling, history)) in labellings.iter().zip(&mut histories).enumerate() {
                let Some(token) = labelling.tokens[place] else { continue };
                tell(index, place, self.predict(history), token as usize - candidates.start);
                *history = self.inputs.after(*history, &corpus.token(token).label, direction);
            }
        }
    }
}
