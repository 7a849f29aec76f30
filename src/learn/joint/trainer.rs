//! Stochastic gradient descent for the two networks, with the true labels as history.

use serde::{Deserialize, Serialize};

use super::corpus::Corpus;
use super::inputs::{DIRECTIONS, Direction, Inputs};
use super::keys::JointRecipe;
use super::network::{Example, Network, Outcome, TILE};
use super::tuning;
use crate::learn::LearnError;
use crate::random::Random;
use crate::symbol::Symbol;

/// A step takes pairs until their examples touch this many tiles of weights, and shuffles the
/// examples. Shuffling all of an epoch's would cost a cache miss for each.
const TILES_PER_STEP: usize = 100_000;
/// A step takes at most this share of the pairs, so that the rate falls smoothly on a few of them.
const STEPS_PER_EPOCH: usize = 4;

#[derive(Serialize, Deserialize)]
pub struct JointTrainer {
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
    /// Since the last report.
    tally: Totals,
}

/// How the networks did on some letters. One that rests, or has one candidate, is right at no cost.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Totals {
    letters: u64,
    trained: u64,
    wrong: u64,
    cost: f64,
}

/// [`Totals`] divided by their letters.
pub struct Means {
    pub trained: f32,
    pub right: f32,
    pub cost: f32,
}

impl Totals {
    fn report(self) -> Means {
        let share = |total: f64| (total / self.letters as f64) as f32;
        Means { trained: share(self.trained as f64), right: 1.0 - share(self.wrong as f64), cost: share(self.cost) }
    }
}

/// One network's examples for one step.
struct Batch {
    examples: Vec<Example>,
    active: Vec<u32>,
    /// How many rows of weights the examples touch.
    rows: usize,
}

impl JointTrainer {
    pub fn new(keys: &JointRecipe, inputs: &Inputs, corpus: &Corpus, seed: u64) -> Self {
        let mut random = Random::new(seed, "joint networks");
        let mut network =
            |_| Network::new(inputs.len(), keys.hidden, corpus.tokens.len(), || random.within(keys.spread));
        let networks = DIRECTIONS.map(&mut network);
        let rests = DIRECTIONS.map(|_| vec![0; corpus.text.len()]);
        let (order, _) = tuning::hold_out(keys, corpus);
        Self { networks, epoch: 0, order, done: 0, rests, random, tally: Totals::default() }
    }

    /// Between epochs: takes in the pairs that were held out.
    pub fn include_held_out(&mut self, corpus: &Corpus) {
        self.order = corpus.starts();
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
    ) -> Result<Option<Means>, LearnError> {
        if self.done == 0 {
            self.random.shuffle(&mut self.order);
        }
        let rate = keys.rate * (1.0 - self.epochs_done() / keys.epochs as f64) as f32;
        let quarter = self.order.len().div_ceil(STEPS_PER_EPOCH);
        let end = self.order.len().min((self.done + 1).next_multiple_of(quarter));
        let mut batches = DIRECTIONS.map(|_| Batch::new());
        let mut letters = Vec::new();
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
        // The very last updates show in no cost, so the weights themselves are checked.
        let is_last = self.done == self.order.len() && self.epoch + 1 == keys.epochs;
        if self.tally.cost.is_nan() || is_last && !self.networks.iter().all(Network::is_finite) {
            return Err(LearnError::Diverged { key: "rate" });
        }
        let report = (self.done == end).then(|| std::mem::take(&mut self.tally).report());
        if self.done == self.order.len() {
            self.epoch += 1;
            self.done = 0;
        }
        Ok(report)
    }

    fn train(&mut self, keys: &JointRecipe, direction: Direction, mut batch: Batch, rate: f32) {
        self.random.shuffle(&mut batch.examples);
        let outcomes = self.networks[direction as usize].train(&batch.examples, &batch.active, rate, keys.tolerance);
        for (outcome, example) in outcomes.iter().zip(&batch.examples) {
            self.rests[direction as usize][example.place] = rest(keys, outcome);
            self.tally.wrong += u64::from(!outcome.won);
            self.tally.cost -= f64::from(libm::logf(outcome.probability));
        }
        self.tally.trained += outcomes.len() as u64;
    }
}

/// How many epochs an example sits out after this outcome.
fn rest(keys: &JointRecipe, outcome: &Outcome) -> u8 {
    let is_sure = 1.0 - outcome.probability < keys.tolerance / 8.0;
    keys.rest * (u8::from(outcome.settled) + 2 * u8::from(is_sure))
}

impl Batch {
    fn new() -> Self {
        Self {
            examples: Vec::with_capacity(TILES_PER_STEP / 32),
            active: Vec::with_capacity(TILES_PER_STEP / 2),
            rows: 0,
        }
    }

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
            let token = corpus.text[place];
            let candidates = corpus.candidates(letter);
            if rests[place] > 0 {
                rests[place] -= 1;
            } else if candidates.len() > 1 {
                let first = self.active.len();
                inputs.of_source(letters, read, &mut self.active);
                inputs.of_history(&history, &mut self.active);
                self.rows += self.active.len() - first + candidates.len();
                let active = first..self.active.len();
                let right = token as usize;
                self.examples.push(Example { active, candidates, right, place });
            }
            history = inputs.after(history, &corpus.token(token).label, direction);
        }
        self.rows += letters.len();
    }
}
