//! The paper's trainer: Alopex on the noisy-string cost of a growing working set.
//!
//! In each epoch every parameter takes a step up or down, most likely away from where the cost rose.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::fused::{Batch, Cost, CostWeights, Criteria, Runner};
use super::keys::AlopexSettings;
use super::network::Net;
use super::setup::{Setup, Turn};
use crate::kernel::{Block, LANES, kernel};
use crate::learn::{Event, Sample};
use crate::random::Random;

/// Epochs between points of the training curves.
const SAMPLE_EVERY: u64 = 10;
/// The vector operations after which a pass pauses, so that a large working set holds nobody up.
const TURN_WORK: usize = 500_000;

fn cost_weights(own: &AlopexSettings, setup: &Setup, early: bool) -> CostWeights {
    CostWeights {
        length: own.length_weight,
        advance: if early { own.early_advance_penalty } else { setup.settings.penalty },
        out_len: if early { own.early_out_len_penalty } else { setup.settings.penalty },
        forced: own.forced_cost,
        per_symbol: setup.settings.divide_by_length,
    }
}

/// The sums of a pass over the working set.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct PassSums {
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

/// All that changes in training.
#[derive(Serialize, Deserialize)]
pub struct AlopexState {
    pub net: Net,
    random: Random,
    correlations: Correlations,
    temperature: f32,
    /// The sizes of the correlations, summed since the temperature was last reset.
    heat: f64,
    /// Places among the examples.
    working_set: BTreeSet<usize>,
    /// The early penalties still hold.
    early: bool,
    pub epochs: u64,
    last_check: u64,
    /// `None` when the working set or the penalties have changed since, so that the costs cannot be compared.
    last_cost: Option<f64>,
    tally: PassSums,
    check: Option<Check>,
}

pub struct Alopex {
    settings: AlopexSettings,
    setup: Arc<Setup>,
    /// The working set, packed.
    batches: Vec<Batch>,
    pub state: AlopexState,
}

impl Alopex {
    pub fn new(settings: AlopexSettings, setup: Arc<Setup>, seed: u64) -> Self {
        let mut random = Random::new(seed, "alopex");
        let state = AlopexState {
            net: setup.first_net(&mut random),
            random,
            correlations: Correlations::new(setup.shape.parameters()),
            temperature: settings.initial_temperature,
            heat: 0.0,
            working_set: (0..settings.working_set.min(setup.examples.len())).collect(),
            early: cost_weights(&settings, &setup, true) != cost_weights(&settings, &setup, false),
            epochs: 0,
            last_check: 0,
            last_cost: None,
            tally: PassSums::default(),
            check: None,
        };
        let mut trainer = Self { settings, setup, batches: Vec::new(), state };
        trainer.pack();
        trainer
    }

    /// Goes on from a stored state, or says that it cannot be one of this run's.
    pub fn restore(&mut self, state: AlopexState) -> bool {
        let Setup { shape, examples, settings, .. } = &*self.setup;
        let mut places = state.working_set.iter().chain(state.check.iter().flat_map(|check| &check.newcomers));
        let suits = (self.setup.admits(&state.net) && state.correlations.suits(shape.parameters()))
            && (state.last_check <= state.epochs && state.epochs <= settings.epochs.max(1))
            && places.all(|&place| place < examples.len())
            && state.tally.loose.max(state.tally.tight) <= state.working_set.len();
        if suits {
            self.state = state;
            self.pack();
        }
        suits
    }

    /// An epoch is a pass over the working set, at times a check of the training set, and a move.
    pub fn turn(&mut self, events: &mut Vec<Event>) -> Turn {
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

    pub fn working_set(&self) -> usize {
        self.state.working_set.len()
    }

    /// Puts strings of like length together, and the shortest in the batch that is not full.
    fn pack(&mut self) {
        let Setup { shape, examples, .. } = &*self.setup;
        let mut places: Vec<usize> = self.state.working_set.iter().copied().collect();
        places.sort_by_key(|&place| examples.get(place).source.len());
        self.batches = places.rchunks(LANES).map(|places| examples.batch(shape, places.iter().copied())).collect();
    }

    fn pass(&mut self) -> usize {
        let AlopexState { net, tally, early, .. } = &mut self.state;
        let margin = self.setup.settings.margin;
        let weights = cost_weights(&self.settings, &self.setup, *early);
        let mut runner = Runner::new(net);
        let mut work = 0;
        while let Some(batch) = self.batches.get(tally.batches).filter(|_| work < TURN_WORK) {
            let mut watchers = (Cost::new(&batch.targets, margin), Criteria::new(&batch.targets, margin));
            runner.run(&batch.sources, &mut watchers);
            let met = watchers.1.met();
            tally.batches += 1;
            tally.cost += f64::from(watchers.0.total(&weights, &batch.sources));
            tally.loose += met.loose.count_ones() as usize;
            tally.tight += met.tight.count_ones() as usize;
            work += batch.work(&net.shape);
        }
        work
    }

    fn check(&mut self, mut check: Check, events: &mut Vec<Event>) -> Turn {
        let Setup { settings, examples, .. } = &*self.setup;
        let state = &mut self.state;
        if check.next < examples.len() && check.newcomers.len() < self.settings.grow_by {
            let (wrong, work) = examples.check(&mut Runner::new(&state.net), settings.margin, check.next);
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
        let AlopexState { tally, epochs, working_set, .. } = &self.state;
        Event::Sample(Sample {
            step: *epochs as f64,
            cost: (tally.cost / working_set.len() as f64) as f32,
            size: (working_set.len() + newcomers) as u64,
            right: Some(tally.loose as f32 / (working_set.len() + newcomers) as f32),
            grew: newcomers > 0,
        })
    }

    fn end_epoch(&mut self, newcomers: &[usize], events: &mut Vec<Event>) -> Turn {
        if self.state.epochs >= self.setup.settings.epochs {
            events.push(self.sample(0));
            return Turn::OutOfEpochs;
        }
        if self.state.epochs == 1 || self.state.epochs.is_multiple_of(SAMPLE_EVERY) || !newcomers.is_empty() {
            events.push(self.sample(newcomers.len()));
        }
        let PassSums { cost, loose, .. } = std::mem::take(&mut self.state.tally);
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
        let AlopexState { net, random, correlations, temperature, heat, epochs, .. } = &mut self.state;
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

/// For each parameter, its last move and how its moves have gone with changes of the cost.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Correlations {
    correlations: Vec<Block>,
    /// ±1, and 0 in the lanes past the last parameter.
    directions: Vec<Block>,
}

impl Correlations {
    fn new(parameters: usize) -> Self {
        let zeros = vec![Block::ZERO; parameters.div_ceil(LANES)];
        Self { correlations: zeros.clone(), directions: zeros }
    }

    fn suits(&self, parameters: usize) -> bool {
        [&self.correlations, &self.directions].iter().all(|blocks| blocks.len() == parameters.div_ceil(LANES))
    }

    /// Takes in the change of the cost since the last move, and gives the sum of the correlations' sizes.
    fn update(&mut self, decay: f32, change: f32) -> f32 {
        correlate(&mut self.correlations, &self.directions, decay, change)
    }

    /// The next move of each parameter, as ±1.
    fn draw(&mut self, parameters: usize, temperature: f32, random: &mut Random) -> &[f32] {
        Block::flat_mut(&mut self.directions)[..parameters].fill_with(|| random.unit());
        decide(&mut self.directions, &self.correlations, temperature);
        let (directions, padding) = Block::flat_mut(&mut self.directions).split_at_mut(parameters);
        padding.fill(0.0);
        directions
    }
}

kernel! {
    fn correlate<V>(correlations: &mut [Block], directions: &[Block], decay: f32, change: f32) -> f32 {
        let mut total = V::zero();
        for (correlation, direction) in correlations.iter_mut().zip(directions) {
            let value = V::load(correlation).mul_add(V::splat(decay), V::load(direction) * V::splat(change));
            total = total + value.abs();
            *correlation = value.block();
        }
        total.sum()
    }

    /// Turns uniform draws into directions.
    fn decide<V>(draws: &mut [Block], correlations: &[Block], temperature: f32) {
        for (draw, correlation) in draws.iter_mut().zip(correlations) {
            let down = (V::load(correlation) / V::splat(temperature)).logistic();
            *draw = V::load(draw).if_less(down, V::splat(-1.0), V::splat(1.0)).block();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn alopex_turns_back_from_a_rise_as_often_as_the_logistic_says() {
        const COUNT: usize = 20_003;
        let mut random = Random::new(3, "moves");
        let mut correlations = Correlations::new(COUNT);
        let before = correlations.draw(COUNT, 1.0, &mut random).to_vec();
        assert_eq!(correlations.update(0.5, 2.0), 2.0 * COUNT as f32);
        let after = correlations.draw(COUNT, 2.0, &mut random);
        let turned = before.iter().zip(after).filter(|(before, after)| before != after).count();
        assert!((turned as f32 / COUNT as f32 - 0.731).abs() < 0.01, "σ(1) of {COUNT} is not {turned}");
    }
}
