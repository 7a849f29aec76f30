//! The trainer of every net on the tape: batches, back-propagation on the tape, a clipped gradient and
//! AdamW, at a rate that rises for a tenth of the updates and then falls to zero.
//!
//! A batch is dealt into *parts*, and each member of an ensemble works on each part apart. Those are the shares for
//! [idle cores](crate::cores). They follow from the keys and the pairs alone, each has its own dropout, and their
//! gradients are summed in order. So the number of cores changes no bit.

use std::sync::{Arc, Mutex};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::adam::{AdamW, Moments};
use super::epochs::{EpochSettings, Pace, Tally, Trainer};
use super::matrix::{Matrix, Pool};
use super::network::Loss;
use super::tape::{Tape, TrainingMode};
use super::weights::{Transposes, Var, Weights};
use crate::cores;
use crate::random::Random;
use crate::symbol::Pair;
use crate::task::TrainingSet;

const BETAS: [f32; 2] = [0.9, 0.98];
const EPSILON: f32 = 1e-8;
const MAX_NORM: f32 = 1.0;
/// This many batches are sorted by length together.
const POOLED_BATCHES: usize = 8;
/// A step takes batches until it has done this much [work](Objective::work).
const STEP_WORK: usize = 100_000_000;
/// About the most work in a part. A larger batch takes several steps, which bounds a step's time and a tape's memory.
pub const PART_WORK: usize = 1_000_000_000;
/// A full batch has a part for each so many pairs, if each member then has this much work in it. With less, one
/// core would lose time by the split.
const LEAST_PART_PAIRS: usize = 16;
const LEAST_SHARE_WORK: usize = 10_000_000;
const MAX_PARTS: usize = 8;

/// The most parts that a batch of so many pairs is dealt into. Each has a gradient of its own.
fn most_parts(batch: usize) -> usize {
    (batch / LEAST_PART_PAIRS).clamp(1, MAX_PARTS)
}

/// The copies of the weights that a learner holds beside those that the limit on a net's size counts: three in a
/// checkpoint, which has the moments too, one in a model to show, and a gradient for each part of a batch after the first.
pub fn further_copies(batch: usize) -> u64 {
    4 + (most_parts(batch) - 1) as u64
}

/// The scenario keys that say how a network on the tape is trained.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct TrainingSettings {
    /// Passes over the training pairs. By default there are fewer, the more pairs there are.
    #[schemars(range(min = 1, max = 10_000_000))]
    pub epochs: Option<usize>,
    /// After this many epochs without fewer edit errors on the task's `dev` set, halve the epochs that are left.
    /// The best epoch's weights are kept. Without it, all epochs run and the last weights are kept.
    #[schemars(range(min = 1))]
    pub patience: Option<usize>,
    /// The pairs in each update.
    #[schemars(range(min = 1, max = 4096))]
    pub batch: usize,
    /// The highest learning rate. It is reached after a tenth of the updates, and then falls to zero.
    #[schemars(range(min = 0.0, max = 1e6))]
    pub rate: f32,
    /// Each update takes this times the rate off every weight, as a share of it.
    #[schemars(range(min = 0.0, max = 100.0))]
    pub decay: f32,
    /// The share of the units that is silenced at random in training.
    #[schemars(range(min = 0.0, max = 0.95))]
    pub dropout: f32,
    /// The share of each target that is spread over all outputs.
    #[schemars(range(min = 0.0, max = 0.95))]
    pub smoothing: f32,
}

impl TrainingSettings {
    /// Each kind's defaults start from these.
    pub const USUAL: Self =
        Self { epochs: None, patience: None, batch: 32, rate: 0.01, decay: 0.1, dropout: 0.1, smoothing: 0.1 };
}

impl Default for TrainingSettings {
    fn default() -> Self {
        Self::USUAL
    }
}

/// A net with its loss.
pub trait Objective: Send + Sync {
    /// A pair as the net takes it.
    type Example: Sync;

    /// Whether a batch's loss is the mean over its symbols, or over its pairs. It matters only to the clipping.
    const IS_PER_SYMBOL: bool;

    fn example(&self, pair: Pair<'_>, random: &mut Random) -> Self::Example;

    /// A made-up pair that is like this one. It is asked for where an epoch has more pairs than the training set.
    fn made_up(&self, pair: Pair<'_>, random: &mut Random) -> Self::Example {
        self.example(pair, random)
    }

    /// A batch holds pairs of about one length.
    fn length(&self, pair: Pair<'_>) -> usize;

    /// Roughly the multiply-adds of its forward pass, in a net with so many weights.
    fn work(&self, weights: usize, example: &Self::Example) -> usize;

    /// How many [members](super::Network::members) the net has.
    fn members(&self) -> usize {
        1
    }

    /// Puts one member's loss on the tape.
    fn learn(&self, member: usize, tape: &mut Tape<'_>, batch: &[Self::Example], loss: Loss) -> Tally;
}

pub struct Descent<O> {
    objective: O,
    settings: TrainingSettings,
    run: EpochSettings,
    pace: Pace,
    /// Whether to start with the short pairs, and let longer ones in over the first half of training.
    short_first: bool,
    data: Arc<TrainingSet>,
    /// One for each thread.
    pools: Vec<Pool>,
    pool_of_transposes: Mutex<Pool>,
    /// One for each part. They are zero between batches.
    gradients: Vec<Weights>,
    /// The tally of what earlier steps have done of the batch in hand.
    partial: Tally,
}

/// One member's work on one part of a batch.
struct Share<'a, Example> {
    part: &'a [Example],
    member: usize,
    /// The gradient of that member's weights.
    gradient: Vec<&'a mut Matrix>,
    dropout: Random,
}

impl<O: Objective> Descent<O> {
    pub fn new(
        objective: O,
        settings: TrainingSettings,
        run: EpochSettings,
        short_first: bool,
        data: Arc<TrainingSet>,
    ) -> Self {
        let gradients = vec![Weights::zeros(&run.blueprint); most_parts(settings.batch.min(run.pairs))];
        let (pace, pools, pool_of_transposes, partial) = Default::default();
        Self { objective, settings, run, pace, short_first, data, pools, pool_of_transposes, gradients, partial }
    }

    /// Of n real pairs, index n + i is a pair that is made up from pair i.
    fn pair(&self, index: u32) -> Pair<'_> {
        self.data.pairs.get(index as usize % self.data.pairs.len())
    }

    /// The indices of an epoch's made-up pairs. They are made from each pair in turn, but from none with a tag.
    fn made_up(&self, random: &mut Random) -> Vec<u32> {
        let real = self.data.pairs.len();
        if self.run.pairs == real {
            return Vec::new();
        }
        let mut indices = Vec::from_iter(real as u32..(2 * real - self.data.tagged) as u32);
        random.shuffle(&mut indices);
        indices.into_iter().cycle().take(self.run.pairs - real).collect()
    }

    fn epoch_updates(&self) -> u64 {
        self.run.pairs.div_ceil(self.settings.batch) as u64
    }

    fn all_updates(&self) -> u64 {
        self.run.epochs as u64 * self.epoch_updates()
    }

    fn rate(&self, done: u64) -> f32 {
        let done = self.pace.place(done, self.epoch_updates()).min(self.all_updates());
        let all = self.all_updates() as f64;
        let rising = 10.0 * (done + 1) as f64 / all;
        let falling = (all - done as f64) / all / 0.9;
        (f64::from(self.settings.rate) * rising.min(falling)) as f32
    }

    /// The parts that one step takes from the front of these pairs, and their work.
    fn deal(&self, pairs: &[u32], random: &mut Random) -> (Vec<Vec<O::Example>>, usize) {
        let weights = self.run.blueprint.count();
        let mut examples = Vec::new();
        let mut work = 0;
        for &index in pairs {
            let make = if (index as usize) < self.data.pairs.len() { O::example } else { O::made_up };
            let example = make(&self.objective, self.pair(index), random);
            work += self.objective.work(weights, &example);
            examples.push(example);
            if work >= self.gradients.len() * PART_WORK {
                break;
            }
        }
        let worth = work / self.objective.members() / LEAST_SHARE_WORK;
        let count = worth.clamp(1, self.gradients.len().min(examples.len()));
        let mut parts = Vec::from_iter((0..count).map(|_| Vec::new()));
        for (place, example) in examples.into_iter().enumerate() {
            parts[place % count].push(example);
        }
        (parts, work)
    }

    /// The loss is divided by the symbols of an average batch. A batch's own count would give the symbols of short
    /// pairs more weight. An ensemble's loss is the mean of its members'.
    fn loss(&self) -> Loss {
        let targets = self.data.pairs.targets();
        let mean_steps =
            if O::IS_PER_SYMBOL { 1.0 + targets.symbols().len() as f32 / targets.len() as f32 } else { 1.0 };
        let scale = 1.0 / (self.settings.batch.min(self.run.pairs) as f32 * mean_steps);
        Loss { smoothing: self.settings.smoothing, scale: scale / self.objective.members() as f32 }
    }

    /// Adds the gradient of as much of a batch as one step takes. Returns its work.
    fn differentiate(&mut self, weights: &Weights, batch: &[u32], updates: u64) -> usize {
        let stream = format!("dropout {updates} {}", self.partial.pairs);
        let mut random = Random::new(self.run.seed, &stream);
        let (parts, work) = self.deal(&batch[self.partial.pairs..], &mut random);
        let (members, loss) = (self.objective.members(), self.loss());
        let matrices = weights.len() / members;
        let mut shares = Vec::new();
        for (part, gradient) in parts.iter().zip(&mut self.gradients) {
            let mut gradient = gradient.matrices_mut();
            for member in 0..members {
                let next = Random::new(self.run.seed, &format!("{stream} {}", shares.len() + 1));
                let dropout = std::mem::replace(&mut random, next);
                shares.push(Share { part, member, gradient: gradient.by_ref().take(matrices).collect(), dropout });
            }
        }
        let transposes = Transposes::new(weights, &self.pool_of_transposes);
        let tallies = cores::map_with(&mut self.pools, shares, |pool, Share { part, member, gradient, dropout }| {
            let training = TrainingMode { dropout: self.settings.dropout, random: dropout };
            let mut tape = Tape::new(weights, pool, Some(training));
            let tally = self.objective.learn(member, &mut tape, part, loss);
            tape.backward(Var(member * matrices), gradient, &transposes);
            tally
        });
        self.partial += tallies.into_iter().sum::<Tally>().mean_of(members);
        work
    }

    /// Shuffled batches, each of pairs of similar length. A batch that is not full comes last.
    fn pooled(&self, random: &mut Random) -> Vec<u32> {
        let batch = self.settings.batch;
        let mut order: Vec<u32> = (0..self.data.pairs.len() as u32).chain(self.made_up(random)).collect();
        random.shuffle(&mut order);
        let rest = order.split_off(order.len() - order.len() % batch);
        for pool in order.chunks_mut(POOLED_BATCHES * batch) {
            pool.sort_by_key(|&index| self.objective.length(self.pair(index)));
        }
        let mut batches: Vec<&[u32]> = order.chunks(batch).collect();
        random.shuffle(&mut batches);
        batches.push(&rest);
        batches.concat()
    }

    /// Draws pairs at random, under a limit on the source's length that rises as training goes on.
    fn short_first(&self, epoch: usize, random: &mut Random) -> Vec<u32> {
        let sources = self.data.pairs.sources();
        let length = |&index: &u32| sources.get(index as usize).len();
        let mut sorted: Vec<u32> = (0..sources.len() as u32).collect();
        sorted.sort_by_key(length);
        let shortest = length(&sorted[sorted.len() / 50]);
        let growth = (length(&sorted[sorted.len() - 1]) - shortest) as f64;
        let draw = |position: usize| {
            let pairs = sorted.len() as u64;
            let place = self.pace.place(epoch as u64 * pairs + position as u64, pairs);
            let done =
                (((place / pairs) as f64 + (place % pairs) as f64 / pairs as f64) / self.run.epochs as f64).min(1.0);
            let longest = shortest + (growth * 2.0 * done) as usize;
            sorted[random.below(sorted.partition_point(|index| length(index) <= longest))]
        };
        (0..sorted.len()).map(draw).collect()
    }
}

impl<O: Objective> Trainer for Descent<O> {
    type State = Moments;

    fn start(&self) -> Moments {
        Moments::new(&self.run.blueprint)
    }

    fn fits(&self, state: &Moments) -> bool {
        state.fit(&self.run.blueprint, self.all_updates())
    }

    fn curriculum(&self) -> f64 {
        if self.short_first { 0.5 } else { 0.0 }
    }

    fn smoothing(&self) -> Option<f32> {
        Some(self.settings.smoothing)
    }

    fn set_pace(&mut self, pace: Pace) {
        self.pace = pace;
    }

    fn order(&self, epoch: usize) -> Vec<u32> {
        let mut random = Random::new(self.run.seed, &format!("epoch {epoch}"));
        if self.short_first { self.short_first(epoch, &mut random) } else { self.pooled(&mut random) }
    }

    fn learn(&mut self, state: &mut Moments, weights: &mut Weights, _epoch: usize, waiting: &[u32]) -> Tally {
        let optimiser = AdamW { betas: BETAS, epsilon: EPSILON, decay: self.settings.decay };
        let mut tally = Tally::default();
        let mut work = 0;
        for batch in waiting.chunks(self.settings.batch) {
            work += self.differentiate(weights, batch, state.updates);
            if self.partial.pairs < batch.len() {
                break;
            }
            tally += std::mem::take(&mut self.partial);
            optimiser.step_all(self.rate(state.updates), MAX_NORM, weights, state, &mut self.gradients);
            if work >= STEP_WORK {
                break;
            }
        }
        tally
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cores::Cores;
    use crate::kernel::tests::assert_close;
    use crate::nn::network::target_loss;
    use crate::nn::{Blueprint, Embedding};

    /// Each member is a table from a pair's first symbol to the scores of its target's.
    struct Tables {
        members: [Embedding; 2],
        /// What it claims for each pair.
        work: usize,
    }

    impl Objective for Tables {
        type Example = [usize; 2];

        const IS_PER_SYMBOL: bool = false;

        fn example(&self, pair: Pair<'_>, _: &mut Random) -> [usize; 2] {
            [pair.source[0].index(), pair.target[0].index()]
        }

        fn length(&self, _: Pair<'_>) -> usize {
            1
        }

        fn work(&self, _: usize, _: &[usize; 2]) -> usize {
            self.work
        }

        fn members(&self) -> usize {
            2
        }

        fn learn(&self, member: usize, tape: &mut Tape<'_>, batch: &[[usize; 2]], loss: Loss) -> Tally {
            let scores = self.members[member].apply(tape, batch.iter().map(|example| example[0]).collect());
            let scores = tape.dropout(scores);
            target_loss(tape, scores, batch.iter().map(|example| &example[1..]), loss)
        }
    }

    /// The weights after three updates by batches of 50 pairs, and the steps that those took.
    fn trained(work: usize, dropout: f32, threads: usize) -> (Weights, usize) {
        let pairs = Vec::from_iter((0..50).map(|pair| ((pair % 7).to_string(), (pair % 5).to_string())));
        let mut blueprint = Blueprint::default();
        let members = ["a", "b"].map(|name| Embedding::new(&mut blueprint, name, 7, 5));
        let mut weights = Weights::zeros(&blueprint);
        let run = EpochSettings { blueprint, seed: 1, stream: String::new(), pairs: 50, epochs: 3, patience: None };
        let settings = TrainingSettings { batch: 50, dropout, ..TrainingSettings::USUAL };
        let data = Arc::new(TrainingSet::from_words(&pairs));
        let mut descent = Descent::new(Tables { members, work }, settings, run, false, data);
        let (mut moments, mut steps, cores) = (descent.start(), 0, Cores::new(threads));
        while moments.updates < 3 {
            let tally = cores.offer(|| descent.learn(&mut moments, &mut weights, 0, &Vec::from_iter(0..50)));
            assert!([0, 50].contains(&tally.pairs));
            steps += 1;
        }
        (weights, steps)
    }

    #[test]
    fn a_batch_in_parts_and_in_several_steps_teaches_what_it_does_whole() {
        let (whole, _) = trained(1, 0.0, 1);
        assert!(whole.matrices().all(|member| member.view().iter().all(|&weight| weight != 0.0)));
        for (work, steps) in [(LEAST_SHARE_WORK, 3), (PART_WORK / 8, 9)] {
            let in_parts = trained(work, 0.0, 1);
            assert_eq!(in_parts.1, steps);
            in_parts.0.matrices().zip(whole.matrices()).for_each(|(got, wanted)| assert_close(got, wanted));
        }
    }

    #[test]
    fn the_number_of_threads_changes_no_bit() {
        let alone = trained(LEAST_SHARE_WORK, 0.3, 1);
        assert!(alone != trained(1, 0.3, 1), "each part has its own dropout");
        assert!([2, 3, 7].into_iter().all(|threads| trained(LEAST_SHARE_WORK, 0.3, threads) == alone));
    }
}
