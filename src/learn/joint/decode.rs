//! The search for a string's best labellings: a beam from left to right under the n-gram and the
//! forward network, whose survivors the backward network then scores as well.

use std::ops::Range;

use super::corpus::Corpus;
use super::inputs::{Direction, History, Inputs};
use super::keys::JointRecipe;
use super::ngram::{Ngram, ROOT, START, State};
use crate::kernel::joint::{Activations, Network};
use crate::symbol::Symbol;

/// A token for each letter; none for an unknown one.
pub struct Labelling {
    pub tokens: Vec<Option<u32>>,
    pub score: f32,
}

/// One network at one letter. Most hypotheses agree on the last symbols written, so it keeps its answers.
pub struct Reader<'a> {
    network: Option<&'a Network>,
    inputs: Inputs,
    activations: Activations,
    active: Vec<u32>,
    candidates: Range<usize>,
    asked: Vec<History>,
    answers: Vec<f32>,
}

impl Reader<'_> {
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
        let answer = self.asked.iter().position(|asked| self.inputs.confuses(asked, history)).unwrap_or_else(|| {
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
        corpus: &Corpus,
        direction: Direction,
        letters: &[Symbol],
        labellings: &[Labelling],
        mut tell: impl FnMut(usize, usize, &[f32], usize),
    ) {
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

#[derive(Clone, Copy)]
struct Hypothesis {
    score: f32,
    state: State,
    history: History,
    /// Its last entry in the trail.
    last: usize,
}

/// A hypothesis and one more token.
struct Extension {
    score: f32,
    state: State,
    parent: u32,
    token: u32,
}

pub struct Decoder<'a> {
    keys: &'a JointRecipe,
    corpus: &'a Corpus,
    ngram: &'a Ngram,
    /// Forward, then backward.
    pub readers: [Reader<'a>; 2],
    /// Best first.
    beam: Vec<Hypothesis>,
    /// Every token that a hypothesis took, with the entry of the one before it.
    trail: Vec<(usize, Option<u32>)>,
    parents: Vec<Hypothesis>,
    extensions: Vec<Extension>,
    predicted: Vec<(f32, State)>,
}

impl<'a> Decoder<'a> {
    pub fn new(
        keys: &'a JointRecipe,
        corpus: &'a Corpus,
        ngram: &'a Ngram,
        networks: Option<&'a [Network; 2]>,
        inputs: &Inputs,
    ) -> Self {
        let readers = [0, 1].map(|direction| Reader {
            network: networks.map(|networks| &networks[direction]),
            inputs: inputs.clone(),
            activations: Activations::default(),
            active: Vec::new(),
            candidates: 0..0,
            asked: Vec::new(),
            answers: Vec::new(),
        });
        let (beam, trail, parents, extensions, predicted) = Default::default();
        Self { keys, corpus, ngram, readers, beam, trail, parents, extensions, predicted }
    }

    /// The labellings that survive the search, best first; there is always one.
    pub fn decode(&mut self, letters: &[Symbol]) -> Vec<Labelling> {
        self.trail.clear();
        self.beam.clear();
        self.beam.push(Hypothesis { score: 0.0, state: START, history: self.readers[0].inputs.no_history(), last: 0 });
        for (place, &letter) in letters.iter().enumerate() {
            let candidates = self.corpus.candidates(letter);
            if candidates.is_empty() {
                self.skip();
            } else {
                self.readers[0].move_to(letters, place, candidates.clone());
                self.extend(candidates);
                self.keep_best();
            }
        }
        let mut labellings: Vec<_> =
            self.beam.iter().map(|hypothesis| self.retrace(hypothesis, letters.len())).collect();
        if labellings.len() > 1 {
            let mut scores = vec![0.0; labellings.len()];
            let add = |labelling: usize, _, logs: &[f32], chosen: usize| scores[labelling] += logs[chosen];
            self.readers[1].follow(self.corpus, Direction::Backward, letters, &labellings, add);
            labellings.iter_mut().zip(scores).for_each(|(labelling, score)| labelling.score += score);
            labellings.sort_by(|a, b| b.score.total_cmp(&a.score));
        }
        labellings
    }

    /// Passes an unknown letter, which no history of the n-gram holds.
    fn skip(&mut self) {
        for hypothesis in &mut self.beam {
            self.trail.push((hypothesis.last, None));
            (hypothesis.state, hypothesis.last) = (ROOT, self.trail.len() - 1);
        }
    }

    /// Lists the extensions that are within the margin of the best, and some that are not.
    fn extend(&mut self, candidates: Range<usize>) {
        let JointRecipe { ngram_weight, margin, .. } = *self.keys;
        let margin = margin * (ngram_weight + f32::from(self.readers[0].network.is_some()));
        let mut floor = f32::NEG_INFINITY;
        self.extensions.clear();
        for (parent, hypothesis) in (0..).zip(&self.beam) {
            if hypothesis.score < floor {
                break;
            }
            self.ngram.predict(hypothesis.state, candidates.clone(), &mut self.predicted);
            let scores = self.predicted.iter().zip(self.readers[0].predict(&hypothesis.history));
            for (token, (&(ngram, state), network)) in (candidates.start as u32..).zip(scores) {
                let score = hypothesis.score + ngram_weight * ngram + network;
                if score >= floor || self.extensions.is_empty() {
                    floor = floor.max(score - margin);
                    self.extensions.push(Extension { score, state, parent, token });
                }
            }
        }
        let mut first = true;
        self.extensions.sort_by(|a, b| b.score.total_cmp(&a.score));
        self.extensions.retain(|extension| std::mem::take(&mut first) || extension.score >= floor);
    }

    fn keep_best(&mut self) {
        std::mem::swap(&mut self.beam, &mut self.parents);
        self.beam.clear();
        for &Extension { score, state, parent, token } in self.extensions.iter().take(self.keys.beam) {
            let parent = &self.parents[parent as usize];
            let history =
                self.readers[0].inputs.after(parent.history, &self.corpus.token(token).label, Direction::Forward);
            self.beam.push(Hypothesis { score, state, history, last: self.trail.len() });
            self.trail.push((parent.last, Some(token)));
        }
    }

    fn retrace(&self, hypothesis: &Hypothesis, length: usize) -> Labelling {
        let (mut tokens, mut entry) = (vec![None; length], hypothesis.last);
        for token in tokens.iter_mut().rev() {
            (entry, *token) = self.trail[entry];
        }
        Labelling { tokens, score: hypothesis.score }
    }
}
