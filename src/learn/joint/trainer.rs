//! The last stage: stochastic gradient descent for the two networks, with the true labels as history.

use serde::{Deserialize, Serialize};

use super::corpus::Corpus;
use super::inputs::{DIRECTIONS, Direction, Inputs};
use super::keys::JointRecipe;
use crate::kernel::joint::{Example, Network, TILE};
use crate::learn::LearnError;
use crate::random::Random;
use crate::symbol::Symbol;

/// A step takes pairs until their examples touch this many tiles of weights, and shuffles the
/// examples. Shuffling all of an epoch's would cost a cache miss for each.
const TILES_PER_STEP: usize = 300_000;
/// A step takes at most this share of the pairs, so that the rate falls smoothly on a few of them.
const STEPS_PER_EPOCH: usize = 4;

#[derive(Serialize, Deserialize)]
pub struct Trainer {
    /// Forward, then backward.
    pub networks: [Network; 2],
    /// How many are complete.
    pub epoch: usize,
    /// Where each labelling starts in the text, in this epoch's order.
    order: Vec<u32>,
    /// How many of them this epoch has had.
    done: usize,
    /// For each network and place in the text, how many more epochs it sits out.
    rests: [Vec<u8>; 2],
    random: Random,
    /// Of this epoch so far.
    tally: Tally,
}

/// How the networks did on some letters. One that rests, or has one candidate, is right at no cost.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Tally {
    pub letters: u64,
    pub trained: u64,
    pub wrong: u64,
    pub cost: f64,
}

/// One network's examples for one step.
#[derive(Default)]
struct Batch {
    examples: Vec<Example>,
    /// Where each example lies in the text.
    places: Vec<usize>,
    active: Vec<u32>,
    /// How many rows of weights the examples touch.
    rows: usize,
}

impl Trainer {
    pub fn new(keys: &JointRecipe, inputs: &Inputs, corpus: &Corpus, seed: u64) -> Self {
        let mut random = Random::new(seed, "joint networks");
        let mut network =
            |_| Network::new(inputs.len(), keys.hidden, corpus.tokens.len(), || random.within(keys.spread));
        let (networks, rests) = (DIRECTIONS.map(&mut network), DIRECTIONS.map(|_| vec![0; corpus.text.len()]));
        Self { networks, epoch: 0, order: corpus.starts(), done: 0, rests, random, tally: Tally::default() }
    }

    /// Whether a stored trainer belongs to this corpus.
    pub fn suits(&self, keys: &JointRecipe, inputs: &Inputs, corpus: &Corpus) -> bool {
        self.networks.iter().all(|network| network.has_shape(inputs.len(), keys.hidden, corpus.tokens.len()))
            && self.rests.iter().all(|rests| rests.len() == corpus.text.len())
            && self.order.iter().all(|&start| (start as usize) < corpus.text.len())
            && self.done < self.order.len()
            && self.epoch <= keys.epochs
    }

    pub fn epochs_done(&self) -> f64 {
        self.epoch as f64 + self.done as f64 / self.order.len() as f64
    }

    /// Trains on some more pairs. At the end of each quarter of an epoch, returns how that went.
    pub fn step(
        &mut self,
        keys: &JointRecipe,
        inputs: &mut Inputs,
        corpus: &Corpus,
    ) -> Result<Option<Tally>, LearnError> {
        if self.done == 0 {
            self.random.shuffle(&mut self.order);
        }
        let rate = keys.rate * (1.0 - self.epochs_done() / keys.epochs as f64) as f32;
        let quarter = self.order.len().div_ceil(STEPS_PER_EPOCH);
        let end = self.order.len().min((self.done + 1).next_multiple_of(quarter));
        let (mut batches, mut letters) = ([Batch::default(), Batch::default()], Vec::new());
        while self.done < end && (batches[0].rows + batches[1].rows) * keys.hidden.div_ceil(TILE) < TILES_PER_STEP {
            let start = self.order[self.done] as usize;
            let labelling = corpus.labelling(start);
            letters.clear();
            letters.extend(labelling.iter().map(|&token| corpus.token(token).letter));
            for (direction, batch) in DIRECTIONS.into_iter().zip(&mut batches) {
                let rests = &mut self.rests[direction as usize];
                batch.add(corpus, inputs, &letters, start, direction, rests);
                letters.reverse();
            }
            self.tally.letters += 2 * labelling.len() as u64;
            self.done += 1;
        }
        for (direction, batch) in DIRECTIONS.into_iter().zip(batches) {
            self.train(keys, direction, batch, rate);
        }
        if self.tally.cost.is_nan() {
            return Err(LearnError::Diverged { key: "rate" });
        }
        let report = (self.done == end).then(|| std::mem::take(&mut self.tally));
        if self.done == self.order.len() {
            (self.epoch, self.done) = (self.epoch + 1, 0);
        }
        Ok(report)
    }

    fn train(&mut self, keys: &JointRecipe, direction: Direction, mut batch: Batch, rate: f32) {
        for last in (1..batch.examples.len()).rev() {
            let other = self.random.below(last + 1);
            batch.examples.swap(last, other);
            batch.places.swap(last, other);
        }
        let outcomes = self.networks[direction as usize].train(&batch.examples, &batch.active, rate, keys.tolerance);
        for (outcome, place) in outcomes.iter().zip(batch.places) {
            self.rests[direction as usize][place] = if outcome.settled { keys.rest } else { 0 };
            self.tally.wrong += u64::from(!outcome.won);
            self.tally.cost -= f64::from(libm::logf(outcome.probability));
        }
        self.tally.trained += outcomes.len() as u64;
    }
}

impl Batch {
    /// Adds the examples of the labelling at `start`, whose `letters` are in the order of reading.
    fn add(
        &mut self,
        corpus: &Corpus,
        inputs: &mut Inputs,
        letters: &[Symbol],
        start: usize,
        direction: Direction,
        rests: &mut [u8],
    ) {
        let mut history = inputs.no_history();
        for (read, &letter) in letters.iter().enumerate() {
            let place = start + direction.place(read, letters.len());
            let (token, candidates) = (corpus.text[place], corpus.candidates(letter));
            if rests[place] > 0 {
                rests[place] -= 1;
            } else if candidates.len() > 1 {
                let first = self.active.len();
                inputs.of_source(letters, read, &mut self.active);
                inputs.of_history(&history, &mut self.active);
                self.rows += self.active.len() - first + candidates.len();
                self.examples.push(Example { active: first..self.active.len(), candidates, right: token as usize });
                self.places.push(place);
            }
            history = inputs.after(history, &corpus.token(token).label, direction);
        }
        self.rows += letters.len();
    }
}
