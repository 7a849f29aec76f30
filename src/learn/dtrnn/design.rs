//! The net's shape on a task, and the weights it starts with.

use super::demands;
use super::fused::Tape;
use super::network::{MAX_EMPTY, Net, Shape};
use super::settings::{Activation, Dtrnn, TrainerSettings};
use crate::fault::Fault;
use crate::learn::neural::MAX_WEIGHTS;
use crate::random::Random;
use crate::task::TrainingSet;
use crate::text::{self, counted, printable, thousands};

/// The most memory that the gradient of one batch may take.
const MAX_TAPE_BYTES: usize = 1_000_000_000;

impl Dtrnn {
    /// The shape as far as it is known without the pairs.
    pub fn least_shape(&self, source_symbols: usize, target_symbols: usize) -> Result<Shape, Fault> {
        within_weights(Shape {
            states: self.states,
            source_symbols,
            target_symbols,
            softmax: self.activation == Activation::Softmax,
            max_empty: self.max_empty.unwrap_or(1),
            end_marker: self.end_marker.unwrap_or(false),
            learns_initial_advance: self.learn_initial_advance,
        })
    }

    pub fn shape(&self, data: &TrainingSet) -> Result<Shape, Fault> {
        let mut shape = self.least_shape(data.alphabets.source.len(), data.alphabets.target.len())?;
        if self.end_marker.is_none() || self.max_empty.is_none() {
            let (end_marker, max_empty) = demands::advice(data, self.end_marker, self.learn_initial_advance);
            // A net that writes late needs the marker, to write the last sound on.
            let is_late = matches!(self.trainer, TrainerSettings::Lexicon(_));
            shape.end_marker = self.end_marker.unwrap_or(end_marker || is_late);
            shape.max_empty = self.max_empty.unwrap_or(max_empty.clamp(1, MAX_EMPTY));
        }
        if let Some(rules) = self.rules() {
            rules.make_room(&mut shape, &data.alphabets)?;
        }
        let tape = Tape::bytes(&shape, data.pairs.sources().longest(), data.pairs.targets().longest());
        if !matches!(self.trainer, TrainerSettings::Alopex(_)) && tape > MAX_TAPE_BYTES {
            let [needed, limit] = [tape, MAX_TAPE_BYTES].map(|bytes| text::bytes(bytes as u64));
            let fault = Fault::new(format!("the gradient on the longest pairs takes {needed}; the limit is {limit}"));
            return Err(fault.help("train on shorter pairs, or lower `max_empty`").under("trainer"));
        }
        within_weights(shape)
    }

    pub fn shortcomings(&self, data: &TrainingSet) -> Result<Vec<Fault>, Fault> {
        let shape = self.shape(data)?;
        let needs = demands::Needs::of(data, shape.end_marker, shape.learns_initial_advance);
        let input = |pair: usize| printable(&data.alphabets.source.spell(data.pairs.get(pair).source)).into_owned();
        let mut doubts = Vec::new();
        if let Some(pair) = needs.final_output.filter(|_| !shape.end_marker) {
            let message =
                format!("the translation of `{}` cannot be finished without knowing that it ends", input(pair));
            doubts.push(Fault::new(message).help("set `end_marker = true`").under("end_marker"));
        }
        if let Some((needed, pair)) = needs.empty_cycles.filter(|&(needed, _)| needed > shape.max_empty) {
            let cycles = counted(needed, "ε-cycle");
            let has = shape.max_empty;
            let message = format!("translating `{}` takes {cycles} in a row, but `max_empty` is {has}", input(pair));
            let help = match needed {
                ..=MAX_EMPTY => "raise `max_empty`, or leave it out".to_owned(),
                _ => format!("a DTRNN has at most {MAX_EMPTY}; use another kind of model"),
            };
            doubts.push(Fault::new(message).help(help).under("max_empty"));
        }
        doubts.extend(too_few_states(&shape, data));
        Ok(doubts)
    }

    pub fn random_net(&self, shape: Shape, data: &TrainingSet, random: &mut Random) -> Net {
        // Where nothing ever has to be written without reading, the net may as well start out reading on.
        let keeps_pace = || data.pairs.iter().all(|pair| pair.target.len() <= pair.source.len());
        let read_bias = self.read_advance_bias.unwrap_or_else(|| f32::from(keeps_pace()) * self.empty_advance_bias);
        let sharers = if shape.softmax { 1.0 } else { shape.states as f32 };
        // Each of many symbols starts unlikely; else the chance that only one is high is too small to learn from.
        let vector_bias = match self.trainer {
            TrainerSettings::Alopex(_) => 0.0,
            TrainerSettings::Gradient(_) | TrainerSettings::Lexicon(_) => {
                -libm::logf(shape.target_symbols.max(2) as f32 - 1.0) * sharers.min(2.0)
            }
        };

        let mut parameters = Vec::with_capacity(shape.parameters());
        for input in 0..shape.inputs() {
            let advance_bias = if input == shape.empty_input() { self.empty_advance_bias } else { read_bias };
            for unit in (0..shape.states).flat_map(|_| 0..shape.outputs()) {
                let (spread, bias) = match unit {
                    _ if unit < shape.states => (self.state_spread, 0.0),
                    _ if unit < shape.advance_unit() => (self.output_spread, vector_bias),
                    _ if unit == shape.advance_unit() => (self.output_spread, advance_bias),
                    _ => (self.output_spread, 0.0),
                };
                parameters.push(random.within(spread) + bias / sharers);
            }
        }
        parameters.resize_with(shape.parameters(), || random.within(self.initial_spread));
        let mut net = Net { shape, parameters: parameters.into_iter().collect() };
        if matches!(self.trainer, TrainerSettings::Lexicon(_)) {
            delay_by_one(&mut net);
        }
        net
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

fn within_weights(shape: Shape) -> Result<Shape, Fault> {
    if shape.weights() <= MAX_WEIGHTS {
        return Ok(shape);
    }
    let weights = thousands(shape.weights());
    let limit = thousands(MAX_WEIGHTS);
    let fault = Fault::new(format!("on this task the net would have {weights} weights; the limit is {limit}"));
    Err(fault.help("lower `states`, or split the text into fewer different symbols").under("states"))
}

fn too_few_states(shape: &Shape, data: &TrainingSet) -> Option<Fault> {
    let needed = data.automaton.as_ref()?.minimised().states.len();
    // Without a bias, the sign of a lone unit's weight decides each output whatever the state is.
    let corners =
        if shape.softmax || shape.states == 1 { shape.states } else { 2usize.saturating_pow(shape.states as u32) };
    (needed > corners).then(|| {
        let units = counted(shape.states, "state unit");
        let held = counted(corners, "state");
        let message = format!("with {units} the net can hold {held} firmly, but the task's automaton needs {needed}");
        Fault::new(message).help("raise `states`").under("states")
    })
}
