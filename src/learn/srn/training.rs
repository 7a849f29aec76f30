//! A run of either trainer, cut into small steps: drawing the weights, the epochs, the tests.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::early_stopping::EarlyStopping;
use super::model::{SrnModel, mismatch};
use super::network::{Network, Weights};
use super::recipe::Srn;
use super::trainer::{Course, Tally, Trainer};
use crate::codec;
use crate::eval::{Metric, Metrics};
use crate::kernel::dispatch;
use crate::kernel::srn::SumOfSquares;
use crate::learn::{Event, LearnError, Learner, Model, Progress, Sample, Step};
use crate::random::Random;
use crate::symbol::Pair;
use crate::task::TrainingSet;
use crate::text::compact;

/// A step's work, in forward multiply-adds. It is never less than one batch.
const STEP_WORK: usize = 80_000_000;
/// What a word step costs beside its products, in the same unit.
const WORD_OVERHEAD: usize = 5_000;
/// The starting weights that one step draws.
const STEP_DRAWS: usize = 1 << 20;
/// The fewest pairs behind a point of the curves, unless an epoch ends first.
const SAMPLE_PAIRS: usize = 200;

pub struct Training<T> {
    course: Course,
    data: Arc<TrainingSet>,
    seed: u64,
    longest_target: u32,
    shuffle: Shuffle,
    /// The model that is being tested on the development set.
    candidate: Option<SrnModel>,
    state: State<T>,
}

/// All that a checkpoint holds.
#[derive(Serialize, Deserialize)]
struct State<T> {
    phase: Phase,
    /// The epochs that are done, and the pairs that are done of the next.
    epoch: usize,
    position: usize,
    word_steps: u64,
    /// Since the last sample.
    tally: Tally,
    weights: Weights,
    trainer: T,
    early_stopping: EarlyStopping,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
enum Phase {
    /// Drawing the starting weights, of which this many rows are done.
    Drawing(usize),
    Training,
    Testing,
    Finished,
}

/// An epoch's order of the pairs, drawn as it is needed. A checkpoint need not hold it.
struct Shuffle {
    random: Random,
    order: Vec<u32>,
    drawn: usize,
}

impl Shuffle {
    fn new(seed: u64, epoch: usize, pairs: usize) -> Self {
        Self { random: Random::new(seed, &format!("srn epoch {epoch}")), order: (0..pairs as u32).collect(), drawn: 0 }
    }

    fn get(&mut self, position: usize) -> usize {
        while self.drawn <= position {
            let chosen = self.drawn + self.random.below(self.order.len() - self.drawn);
            self.order.swap(self.drawn, chosen);
            self.drawn += 1;
        }
        self.order[position] as usize
    }
}

impl<T: Trainer> Training<T> {
    /// Starts training, or goes on from what was saved.
    pub fn open(recipe: &Srn, data: Arc<TrainingSet>, seed: u64, saved: Option<&[u8]>) -> Result<Self, LearnError> {
        let shape = recipe.shape(data.alphabets.source.len(), data.alphabets.target.len());
        let pairs = data.pairs.len();
        let longest_target = data.pairs.targets().longest();
        let batch_steps = (recipe.batch() * (longest_target + 1)).min(data.pairs.targets().symbols().len() + pairs);
        recipe.within_limits(&shape, batch_steps)?;
        let course = Course { recipe: recipe.clone(), shape, pairs };
        let state = saved.map_or_else(|| Ok(State::new(&course)), codec::decode)?;
        if !state.fits(&course) {
            return Err(mismatch().into());
        }
        let shuffle = Shuffle::new(seed, state.epoch, pairs);
        Ok(Self { course, data, seed, longest_target: longest_target as u32, shuffle, candidate: None, state })
    }

    fn draw_weights(&mut self, done: usize) {
        let mut random = Random::new(self.seed, &format!("srn weights {done}"));
        let until = done.saturating_add(STEP_DRAWS.div_ceil(self.course.shape.hidden));
        let spread = self.course.recipe.spread();
        let mut first = 0;
        for matrix in self.state.weights.matrices_mut() {
            for row in done.max(first)..until.min(first + matrix.rows()) {
                matrix.values_mut(row - first).fill_with(|| random.within(spread));
            }
            first += matrix.rows();
        }
        self.state.phase = if until < first { Phase::Drawing(until) } else { Phase::Training };
    }

    fn train(&mut self, events: &mut Vec<Event>) -> Result<(), LearnError> {
        let Self { course, state, data, shuffle, .. } = self;
        let pairs = (state.position..course.pairs).map(|position| data.pairs.get(shuffle.get(position)));
        let pairs = portion(course, course.recipe.batch(), pairs);
        let tally = state.trainer.learn(course, state.epoch, &mut state.weights, &pairs);
        if !tally.cost.is_finite() {
            return Err(course.recipe.divergence());
        }
        state.position += tally.pairs;
        state.word_steps += tally.word_steps;
        state.tally += tally;
        let epoch_over = state.position == course.pairs;
        if epoch_over || state.tally.pairs >= SAMPLE_PAIRS {
            events.push(Event::Sample(self.take_sample()));
        }
        if epoch_over { self.end_epoch() } else { Ok(()) }
    }

    fn take_sample(&mut self) -> Sample {
        let tally = std::mem::take(&mut self.state.tally);
        Sample {
            step: self.epochs_done(),
            cost: (tally.cost / tally.word_steps as f64) as f32,
            size: if self.state.epoch == 0 { self.state.position } else { self.course.pairs } as u64,
            right: Some(tally.right as f32 / tally.pairs as f32),
            grew: false,
        }
    }

    fn end_epoch(&mut self) -> Result<(), LearnError> {
        let Self { course, state, .. } = self;
        state.trainer.end_epoch(course, state.epoch, &mut state.weights);
        state.epoch = state.epoch + 1;
        state.position = 0;
        self.shuffle = Shuffle::new(self.seed, state.epoch, course.pairs);
        if state.epoch == course.recipe.epochs {
            // No later cost would show what the last updates did.
            if !state.weights.matrices().iter().all(|matrix| dispatch(SumOfSquares(matrix.all())).is_finite()) {
                return Err(course.recipe.divergence());
            }
            state.phase = Phase::Finished;
        }
        if course.recipe.patience.is_some() && !self.data.dev.is_empty() {
            state.phase = Phase::Testing;
        }
        Ok(())
    }

    fn test(&mut self, events: &mut Vec<Event>) {
        let candidate = self.candidate.take().unwrap_or_else(|| self.current_model());
        let Self { course, state, data, .. } = self;
        let untested = (state.early_stopping.tested..data.dev.len()).map(|index| data.dev.get(index));
        state.early_stopping.test(&candidate, &portion(course, 1, untested));
        if state.early_stopping.tested < data.dev.len() {
            self.candidate = Some(candidate);
            return;
        }
        let stale = state.early_stopping.conclude(state.epoch, candidate.network.weights);
        let last = state.epoch == course.recipe.epochs;
        state.phase = if last || Some(stale) >= course.recipe.patience { Phase::Finished } else { Phase::Training };
        if state.phase == Phase::Finished {
            let stopped = if last { "" } else { "stopped early, " };
            events.push(Event::Milestone(format!("{stopped}kept epoch {}", state.epoch - stale)));
        }
    }

    fn epochs_done(&self) -> f64 {
        self.state.epoch as f64 + self.state.position as f64 / self.course.pairs as f64
    }

    /// The latest weights; once training is over, the best if any were kept.
    fn current_model(&self) -> SrnModel {
        let State { phase, weights, trainer, early_stopping, .. } = &self.state;
        let best = early_stopping.best.as_ref().filter(|_| *phase == Phase::Finished);
        let mut weights = best.map_or(weights, |best| &best.weights).clone();
        if best.is_none() {
            trainer.settle(&self.course, &mut weights);
        }
        SrnModel {
            alphabets: self.data.alphabets.clone(),
            network: Network::new(self.course.shape, weights),
            longest_target: self.longest_target,
            trainer: self.course.recipe.trainer,
        }
    }
}

/// As many whole batches as make one step's work.
fn portion<'a>(course: &Course, batch: usize, mut pairs: impl Iterator<Item = Pair<'a>>) -> Vec<Pair<'a>> {
    // Each batch ends with a pass over the weights, which costs about as much as a dozen words.
    const BATCH_OVERHEAD: usize = 12;
    let budget = (STEP_WORK / (course.shape.multiply_adds() + WORD_OVERHEAD)).max(1);
    let mut taken = Vec::new();
    let mut word_steps = 0;
    while word_steps < budget || !taken.len().is_multiple_of(batch) {
        let Some(pair) = pairs.next() else { break };
        word_steps += pair.target.len() + 1 + if taken.len().is_multiple_of(batch) { BATCH_OVERHEAD } else { 0 };
        taken.push(pair);
    }
    taken
}

impl<T: Trainer> State<T> {
    fn new(course: &Course) -> Self {
        Self {
            phase: Phase::Drawing(0),
            epoch: 0,
            position: 0,
            word_steps: 0,
            tally: Tally::default(),
            weights: Weights::zeros(&course.shape),
            trainer: T::new(course),
            early_stopping: EarlyStopping::default(),
        }
    }

    fn fits(&self, course: &Course) -> bool {
        let trained = matches!(self.phase, Phase::Testing | Phase::Finished);
        (self.epoch < course.recipe.epochs || trained && self.epoch == course.recipe.epochs)
            && self.position < course.pairs
            && self.weights.fit(&course.shape)
            && self.trainer.fits(course)
            && self.early_stopping.best.as_ref().is_none_or(|best| best.weights.fit(&course.shape))
    }
}

impl<T: Trainer> Learner for Training<T> {
    fn step(&mut self, events: &mut Vec<Event>) -> Result<Step, LearnError> {
        match self.state.phase {
            Phase::Drawing(done) => self.draw_weights(done),
            Phase::Training => self.train(events)?,
            Phase::Testing => self.test(events),
            Phase::Finished => {}
        }
        Ok(if self.state.phase == Phase::Finished { Step::Finished } else { Step::More })
    }

    fn progress(&self) -> Progress {
        let step = self.epochs_done();
        let epochs = self.course.recipe.epochs as f64;
        Progress {
            fraction: if self.state.phase == Phase::Finished { 1.0 } else { (step / epochs) as f32 },
            step,
            detail: format!("ep {}/{}", compact(step.ceil()), compact(epochs)),
        }
    }

    fn model(&self) -> Box<dyn Model> {
        Box::new(self.current_model())
    }

    fn save(&self) -> Vec<u8> {
        codec::encode(&self.state)
    }

    fn metrics(&self) -> Metrics {
        let counts = [
            ("epochs", self.state.epoch.into()),
            ("steps", Metric::Count(self.state.word_steps)),
            ("weights", self.course.shape.weights().into()),
        ];
        let best = self.state.early_stopping.best.as_ref().map(|best| ("best_epoch", best.epoch.into()));
        counts.into_iter().chain(best).map(|(name, metric)| (name.to_owned(), metric)).collect()
    }
}
