//! A network reading along a string.

use std::ops::Range;

use super::corpus::Corpus;
use super::inputs::{Direction, History, Inputs};
use super::network::{Activations, Network};
use super::scorers::{Labelling, Scorers};
use crate::symbol::Symbol;

/// It stands at one letter at a time. Most hypotheses agree on the last symbols written, so it keeps
/// its answers until it moves.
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
    pub fn move_to(&mut self, letters: &[Symbol], place: usize, candidates: Range<usize>) {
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
    pub fn predict(&mut self, history: &History) -> &[f32] {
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
