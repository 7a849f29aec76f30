//! What every trainer starts from: the settings, the examples and the first weights.

use std::sync::Arc;

use super::fused::{Batch, Criteria, Runner};
use super::keys::{Dtrnn, Order, TrainerSettings};
use super::network::{Net, Shape};
use crate::kernel::LANES;
use crate::random::Random;
use crate::symbol::Pair;
use crate::task::{TrainingSet, occurrences};

/// What stays the same throughout training.
pub struct Setup {
    pub settings: Dtrnn,
    pub shape: Shape,
    pub examples: Examples,
    /// What pruning has left of a larger net.
    pruned: Option<Net>,
}

/// How one small piece of a trainer's work ended.
pub enum Turn {
    /// It goes on, having done about this many vector operations.
    Worked(usize),
    Converged,
    OutOfEpochs,
}

impl Setup {
    pub fn new(settings: Dtrnn, shape: Shape, data: Arc<TrainingSet>, seed: u64, pruned: Option<Net>) -> Self {
        let mut examples = Examples::new(data);
        if matches!(settings.trainer, TrainerSettings::Alopex(own) if own.order == Order::Shuffled) {
            Random::new(seed, "order").shuffle(&mut examples.order);
        }
        Self { settings, shape: pruned.as_ref().map_or(shape, |net| net.shape), examples, pruned }
    }

    /// Whether a stored net can be one of this run's.
    pub fn admits(&self, net: &Net) -> bool {
        net.is_sound() && net.shape == self.shape
    }

    /// The net that an attempt starts with.
    pub fn first_net(&self, random: &mut Random) -> Net {
        if let Some(pruned) = &self.pruned {
            return pruned.clone();
        }
        let mut net = self.random_net(random);
        if self.settings.writes_late() {
            delay_by_one(&mut net);
        }
        if let Some(rules) = self.settings.rules() {
            rules.insert(&mut net, &self.examples.data.alphabets);
        }
        net
    }

    /// Whether that net may already be right.
    pub fn has_head_start(&self) -> bool {
        self.pruned.is_some() || self.settings.prior.is_some()
    }

    fn random_net(&self, random: &mut Random) -> Net {
        let Self { settings, shape, examples, .. } = self;
        // Where nothing ever has to be written without reading, the net may as well start out reading on.
        let keeps_pace = || examples.data.pairs.iter().all(|pair| pair.target.len() <= pair.source.len());
        let read_bias =
            settings.read_advance_bias.unwrap_or_else(|| f32::from(keeps_pace()) * settings.empty_advance_bias);
        // The net has no bias of its own, so one is shared among the weights from the state units.
        let shares = if shape.softmax { 1.0 } else { shape.states as f32 };
        // Each of many symbols starts unlikely. Otherwise the chance that only one is high is too small to learn from.
        let vector_bias = match settings.gradient() {
            Some(_) => -libm::logf(shape.target_symbols.max(2) as f32 - 1.0) * shares.min(2.0),
            None => 0.0,
        };

        let mut parameters = Vec::with_capacity(shape.parameters());
        for input in 0..shape.inputs() {
            let advance_bias = if input == shape.empty_input() { settings.empty_advance_bias } else { read_bias };
            for unit in (0..shape.states).flat_map(|_| 0..shape.outputs()) {
                let (spread, bias) = match unit {
                    _ if unit < shape.states => (settings.state_spread, 0.0),
                    _ if unit < shape.advance_unit() => (settings.output_spread, vector_bias),
                    _ if unit == shape.advance_unit() => (settings.output_spread, advance_bias),
                    _ => (settings.output_spread, 0.0),
                };
                parameters.push(random.within(spread) + bias / shares);
            }
        }
        parameters.resize_with(shape.parameters(), || random.within(settings.initial_spread));
        Net { shape: *shape, parameters: parameters.into() }
    }
}

/// Leans the net towards remembering the last letter, and writing nothing for the first. A net that
/// writes each sound at once cannot see the `h` after an `s`, and no small step leads out of that.
fn delay_by_one(net: &mut Net) {
    const LEAN: f32 = 5.0;
    let shape = net.shape;
    // Unit 0 is the start. The others take the letters in turn, as far as both go.
    let period = shape.source_symbols.min(shape.states - 1).max(1);
    let mut weights = net.weights_mut();
    for from in 0..shape.states {
        for letter in 0..shape.source_symbols {
            for unit in (1 + letter % period..shape.states).step_by(period) {
                weights[[letter, from, unit]] += LEAN;
            }
            weights[[letter, from, shape.out_len_unit()]] -= if from == 0 { 2.0 * LEAN } else { 0.0 };
        }
        weights[[shape.empty_input(), from, from]] += LEAN;
    }
    net.parameters[shape.weights()] += 2.0 * LEAN;
}

/// One pair for each input, named by its place in an order: shortest first, unless shuffled.
pub struct Examples {
    pub data: Arc<TrainingSet>,
    order: Vec<usize>,
}

impl Examples {
    pub fn new(data: Arc<TrainingSet>) -> Self {
        let source = |&pair: &usize| data.pairs.get(pair).source;
        let mut order = data.functional();
        order.sort_by_key(|pair| (source(pair).len(), source(pair)));
        order.dedup_by_key(|pair| source(pair));
        Self { data, order }
    }

    pub fn len(&self) -> usize {
        self.order.len()
    }

    pub fn get(&self, place: usize) -> Pair<'_> {
        self.data.pairs.get(self.order[place])
    }

    /// The places in order, each once more for every doubling of its pair's count. Frequent words then weigh more,
    /// without crowding out the rare ones that new words resemble.
    pub fn weighted_places(&self) -> Vec<usize> {
        let occurrences = occurrences(&self.data.pairs);
        let copies = |pair: usize| 1 + occurrences[pair].count.ilog2() as usize;
        self.order.iter().enumerate().flat_map(|(place, &pair)| std::iter::repeat_n(place, copies(pair))).collect()
    }

    pub fn batch(&self, shape: &Shape, places: impl Iterator<Item = usize> + Clone) -> Batch {
        Batch::new(shape, places.map(|place| self.get(place)))
    }

    /// Runs the net on the batch of examples that starts at `first`. Gives the places of those that
    /// are not tightly right, and the work that it took.
    pub fn check(
        &self,
        runner: &mut Runner<'_>,
        margin: f32,
        first: usize,
    ) -> (impl Iterator<Item = usize> + use<>, usize) {
        let places = first..self.len().min(first + LANES);
        let batch = self.batch(runner.shape(), places.clone());
        let mut criteria = Criteria::new(&batch.targets, margin);
        runner.run(&batch.sources, &mut criteria);
        let tight = criteria.met().tight;
        (places.filter(move |place| tight >> (place - first) & 1 == 0), batch.work(runner.shape()))
    }
}
