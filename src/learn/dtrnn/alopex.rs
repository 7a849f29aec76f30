//! The paper's trainer: Alopex on the noisy-string cost of a growing working set.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::fused::{Batch, Correlations, Cost, CostWeights, Judge, Runner};
use super::learner::{Lesson, Trainer, Turn};
use super::network::Net;
use super::settings::{AlopexSettings, Order};
use crate::kernel::LANES;
use crate::learn::{Event, Sample};
use crate::random::Random;

/// Epochs between points of the training curves.
const SAMPLE_EVERY: u64 = 10;
/// The vector operations after which a pass pauses, so that a large working set holds nobody up.
const TURN_WORK: usize = 500_000;

impl AlopexSettings {
    fn cost_weights(&self, early: bool) -> CostWeights {
        CostWeights {
            length: self.length_weight,
            advance: if early { self.early_advance_penalty } else { self.penalty },
            out_len: if early { self.early_out_len_penalty } else { self.penalty },
            forced: self.forced_cost,
            per_symbol: self.divide_by_length,
        }
    }
}

/// The sums of a pass over the working set.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Tally {
    batches: usize,
    cost: f64,
    loose: usize,
    tight: usize,
}

/// A search of the training set for strings to add.
#[derive(Default, Serialize, Deserialize)]
struct Check {
    next: usize,
    newcomers: Vec<usize>,
}

#[derive(Serialize, Deserialize)]
pub struct State {
    net: Net,
    random: Random,
    correlations: Correlations,
    temperature: f32,
    /// The sizes of the correlations, summed since the temperature was last reset.
    heat: f64,
    /// Places among the examples.
    working_set: BTreeSet<usize>,
    /// The early penalties still hold.
    early: bool,
    epochs: u64,
    last_check: u64,
    /// `None` when the cost has since changed its meaning.
    last_cost: Option<f64>,
    tally: Tally,
    check: Option<Check>,
}

pub struct Alopex {
    settings: AlopexSettings,
    lesson: Lesson,
    /// The working set, packed.
    batches: Vec<Batch>,
    state: State,
}

impl Trainer for Alopex {
    type Settings = AlopexSettings;
    type State = State;
    const PACE: &str = "step_size";

    fn new(settings: AlopexSettings, mut lesson: Lesson, seed: u64) -> Self {
        if settings.order == Order::Shuffled {
            lesson.examples.shuffle(&mut Random::new(seed, "order"));
        }
        let mut random = Random::new(seed, "alopex");
        let state = State {
            net: lesson.first_net(&mut random),
            random,
            correlations: Correlations::new(lesson.shape.parameters()),
            temperature: settings.initial_temperature,
            heat: 0.0,
            working_set: (0..settings.working_set.min(lesson.examples.len())).collect(),
            early: settings.cost_weights(true) != settings.cost_weights(false),
            epochs: 0,
            last_check: 0,
            last_cost: None,
            tally: Tally::default(),
            check: None,
        };
        let mut trainer = Self { settings, lesson, batches: Vec::new(), state };
        trainer.pack();
        trainer
    }

    fn restore(&mut self, state: State) -> bool {
        let Lesson { shape, examples, design, .. } = &self.lesson;
        let mut places = state.working_set.iter().chain(state.check.iter().flat_map(|check| &check.newcomers));
        let suits = (self.lesson.admits(&state.net) && state.correlations.suits(shape.parameters()))
            && (state.last_check <= state.epochs && state.epochs <= design.epochs.max(1))
            && places.all(|&place| place < examples.len())
            && state.tally.loose.max(state.tally.tight) <= state.working_set.len();
        if suits {
            self.state = state;
            self.pack();
        }
        suits
    }

    fn state(&self) -> &State {
        &self.state
    }

    fn lesson(&self) -> &Lesson {
        &self.lesson
    }

    /// An epoch is a pass over the working set, at times a check of the training set, and a move.
    fn turn(&mut self, events: &mut Vec<Event>) -> Turn {
        if let Some(check) = self.state.check.take() {
            return self.check(check, events);
        }
        if self.state.tally.batches < self.batches.len() {
            return Turn::Worked(self.pass());
        }
        let state = &mut self.state;
        state.epochs += 1;
        if state.tally.tight == state.working_set.len() || state.epochs - state.last_check >= self.settings.grow_every {
            state.last_check = state.epochs;
            return self.check(Check::default(), events);
        }
        self.end_epoch(&[], events)
    }

    fn net(&self) -> &Net {
        &self.state.net
    }

    fn epochs(&self) -> u64 {
        self.state.epochs
    }

    fn working_set(&self) -> usize {
        self.state.working_set.len()
    }
}

impl Alopex {
    /// Puts strings of like length together, and the shortest in the batch that is not full.
    fn pack(&mut self) {
        let Lesson { shape, examples, .. } = &self.lesson;
        let mut places: Vec<usize> = self.state.working_set.iter().copied().collect();
        places.sort_by_key(|&place| examples.get(place).source.len());
        self.batches = places.rchunks(LANES).map(|places| examples.batch(shape, places.iter().copied())).collect();
    }

    fn pass(&mut self) -> usize {
        let State { net, tally, early, .. } = &mut self.state;
        let margin = self.lesson.design.margin;
        let weights = self.settings.cost_weights(*early);
        let mut runner = Runner::new(net);
        let mut work = 0;
        while let Some(batch) = self.batches.get(tally.batches).filter(|_| work < TURN_WORK) {
            let mut watchers = (Cost::new(&batch.targets, margin), Judge::new(&batch.targets, margin));
            runner.run(&batch.sources, &mut watchers);
            let verdict = watchers.1.verdict();
            tally.batches += 1;
            tally.cost += f64::from(watchers.0.total(&weights, &batch.sources));
            tally.loose += verdict.loose.count_ones() as usize;
            tally.tight += verdict.tight.count_ones() as usize;
            work += batch.work(&net.shape);
        }
        work
    }

    fn check(&mut self, mut check: Check, events: &mut Vec<Event>) -> Turn {
        let Lesson { design, examples, .. } = &self.lesson;
        let state = &mut self.state;
        if check.next < examples.len() && check.newcomers.len() < self.settings.grow_by {
            let (wrong, work) = examples.check(&mut Runner::new(&state.net), design.margin, check.next);
            let wanted = self.settings.grow_by - check.newcomers.len();
            check.newcomers.extend(wrong.filter(|place| !state.working_set.contains(place)).take(wanted));
            check.next += LANES;
            state.check = Some(check);
            return Turn::Worked(work);
        }
        if check.newcomers.is_empty() && state.tally.tight == state.working_set.len() {
            events.push(self.sample(0));
            return Turn::Converged;
        }
        self.end_epoch(&check.newcomers, events)
    }

    /// The pass just made, with some strings about to join that are not tightly right.
    fn sample(&self, newcomers: usize) -> Event {
        let State { tally, epochs, working_set, .. } = &self.state;
        Event::Sample(Sample {
            step: *epochs as f64,
            cost: (tally.cost / working_set.len() as f64) as f32,
            size: (working_set.len() + newcomers) as u64,
            right: Some(tally.loose as f32 / (working_set.len() + newcomers) as f32),
            grew: newcomers > 0,
        })
    }

    fn end_epoch(&mut self, newcomers: &[usize], events: &mut Vec<Event>) -> Turn {
        if self.state.epochs >= self.lesson.design.epochs {
            events.push(self.sample(0));
            return Turn::OutOfEpochs;
        }
        if self.state.epochs == 1 || self.state.epochs.is_multiple_of(SAMPLE_EVERY) || !newcomers.is_empty() {
            events.push(self.sample(newcomers.len()));
        }
        let Tally { cost, loose, .. } = std::mem::take(&mut self.state.tally);
        let change = self.state.last_cost.replace(cost).map_or(0.0, |last| cost - last);
        self.shift(change as f32);

        let size = self.working_set();
        let state = &mut self.state;
        if state.early && (loose == size || cost < f64::from(self.settings.early_until_cost) * size as f64) {
            state.early = false;
            state.last_cost = None;
            events.push(Event::Milestone("penalties raised".to_owned()));
        }
        if !newcomers.is_empty() {
            state.working_set.extend(newcomers);
            state.last_cost = None;
            self.pack();
        }
        Turn::Worked(10 * self.state.net.parameters.len())
    }

    /// Moves every parameter, given how the last move changed the cost.
    fn shift(&mut self, change: f32) {
        let settings = &self.settings;
        let State { net, random, correlations, temperature, heat, epochs, .. } = &mut self.state;
        let count = net.parameters.len();
        *heat += f64::from(correlations.update(settings.correlation_decay, change));
        let limit = if settings.weight_limit > 0.0 { settings.weight_limit } else { f32::INFINITY };
        for (parameter, direction) in net.parameters.iter_mut().zip(correlations.draw(count, *temperature, random)) {
            *parameter = (*parameter + settings.step_size * direction).clamp(-limit, limit);
        }
        if epochs.is_multiple_of(settings.temperature_every) {
            let mean = std::mem::take(heat) / (count as f64 * settings.temperature_every as f64);
            let reset = settings.temperature_factor * mean as f32;
            if reset > 0.0 {
                *temperature = reset;
            }
        }
    }
}
