//! The shape that the keys and a task give the net, and whether that can do the task.
//!
//! A net writes at most one symbol a cycle. So the task decides how many ε-cycles in a row it needs, and whether
//! it has to be told that the input has ended.

use super::fused::Likelihood;
use super::keys::{Activation, Dtrnn};
use super::network::{MAX_EMPTY, Shape};
use crate::fault::Fault;
use crate::fst::{StateId, Transducer};
use crate::learn::neural::MAX_WEIGHTS;
use crate::symbol::{Pairs, Symbol};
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
            let (end_marker, max_empty) = marker_and_empty_cycles(data, self.end_marker, self.learn_initial_advance);
            // A net that writes late needs the marker, to write the last symbol on.
            shape.end_marker = self.end_marker.unwrap_or(end_marker || self.writes_late());
            shape.max_empty = self.max_empty.unwrap_or(max_empty.clamp(1, MAX_EMPTY));
        }
        if let Some(rules) = self.rules() {
            rules.make_room(&mut shape, &data.alphabets)?;
        }
        let tape = Likelihood::bytes(&shape, data.pairs.sources().longest(), data.pairs.targets().longest());
        if self.gradient().is_some() && tape > MAX_TAPE_BYTES {
            let [needed, limit] = [tape, MAX_TAPE_BYTES].map(|bytes| text::bytes(bytes as u64));
            let fault = Fault::new(format!("the gradient on the longest pairs takes {needed}; the limit is {limit}"));
            return Err(fault.help("train on shorter pairs, or lower `max_empty`").under("trainer"));
        }
        within_weights(shape)
    }

    /// Why the net cannot translate these pairs, however it is trained.
    pub fn shape_warnings(&self, data: &TrainingSet) -> Result<Vec<Fault>, Fault> {
        let shape = self.shape(data)?;
        let needs = Needs::of(data, shape.end_marker, shape.learns_initial_advance);
        let input = |pair: usize| printable(&data.alphabets.source.spell(data.pairs.get(pair).source)).into_owned();
        let mut warnings = Vec::new();
        if let Some(pair) = needs.final_output.filter(|_| !shape.end_marker) {
            let message =
                format!("the translation of `{}` cannot be finished without knowing that it ends", input(pair));
            warnings.push(Fault::new(message).help("set `end_marker = true`").under("end_marker"));
        }
        let Needs { empty_cycles: needed, empty_cycles_pair: pair, .. } = needs;
        if needed > shape.max_empty {
            let cycles = counted(needed, "ε-cycle");
            let has = shape.max_empty;
            let message = format!("translating `{}` takes {cycles} in a row, but `max_empty` is {has}", input(pair));
            let help = match needed {
                ..=MAX_EMPTY => "raise `max_empty`, or leave it out".to_owned(),
                _ => format!("a DTRNN has at most {MAX_EMPTY}; use another kind of model"),
            };
            warnings.push(Fault::new(message).help(help).under("max_empty"));
        }
        warnings.extend(too_few_states(&shape, data));
        Ok(warnings)
    }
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

/// Whether to use an end marker, unless that is given, and how many ε-cycles to allow. `opens` says
/// that the net can write before it reads.
fn marker_and_empty_cycles(data: &TrainingSet, end_marker: Option<bool>, opens: bool) -> (bool, usize) {
    let Some(machine) = &data.automaton else {
        let end_marker = end_marker.unwrap_or_else(|| {
            let needs = Needs::of(data, false, opens);
            needs.final_output.is_some() || needs.has_gaps
        });
        return (end_marker, Needs::of(data, end_marker, opens).empty_cycles);
    };
    let finals = machine.states.iter().filter_map(|state| state.final_output.as_ref());
    let writes_unasked = || !opens && data.pairs.iter().any(|pair| pair.source.is_empty() && !pair.target.is_empty());
    let end_marker = end_marker.unwrap_or_else(|| finals.clone().any(|output| !output.is_empty()) || writes_unasked());
    (end_marker, longest_empty_run(machine, opens))
}

/// The ε-cycles that it takes to keep pace with the machine.
fn longest_empty_run(machine: &Transducer, opens: bool) -> usize {
    let mut initial = machine.initial.clone();
    let start = machine.settle(StateId::START, &mut initial);
    let burst = |state: StateId| {
        let state = machine.state(state);
        let edges = state.edges.iter().map(|edge| {
            let mut output = edge.write.clone();
            machine.settle(edge.to, &mut output);
            output.len()
        });
        edges.chain(state.final_output.as_ref().map(Vec::len)).max().unwrap_or(0)
    };
    // A net that cannot write before it reads has to catch up on its first symbol.
    let first = if opens { initial.len() + 1 } else { initial.len() + burst(start) };
    (0..machine.states.len()).map(StateId::from_index).map(burst).fold(first, usize::max).saturating_sub(1)
}

/// What any net needs to translate the training pairs. Having read a prefix, a net can have written only what
/// all the targets of that prefix begin with. The rest must fit in the cycles that are left.
#[derive(Debug, Default, PartialEq)]
pub struct Needs {
    /// The most ε-cycles in a row, and a pair that takes them.
    pub empty_cycles: usize,
    empty_cycles_pair: usize,
    /// A pair with something left to write when its input is used up.
    pub final_output: Option<usize>,
    /// Some prefix of an input is not an input itself, so the pairs may hide a final output.
    pub has_gaps: bool,
}

impl Needs {
    pub fn of(data: &TrainingSet, end_marker: bool, opens: bool) -> Self {
        let pairs = &data.pairs;
        let mut sorted = data.functional();
        sorted.sort_by_key(|&pair| pairs.get(pair).source);
        let mut needs = Self::default();
        // The pairs that share a prefix, with its length and what was written before its last symbol.
        let mut prefixes = vec![(&sorted[..], 0, 0)];
        while let Some((group, read, before)) = prefixes.pop() {
            let written = if read == 0 && !opens { 0 } else { common_length(pairs, group, before) };
            for &index in group {
                let pair = pairs.get(index);
                let beats = pair.source.len() - read + usize::from(end_marker);
                needs.note(index, pair.target.len() - written, beats);
                if read == 0 && opens {
                    // The opening is a beat whose first cycle is lost.
                    needs.note(index, pair.target.len() + 1, beats + 1);
                }
            }
            let ended = group.partition_point(|&pair| pairs.get(pair).source.len() == read);
            needs.has_gaps |= read > 0 && ended == 0;
            let next = |&pair: &usize| pairs.get(pair).source[read];
            prefixes.extend(group[ended..].chunk_by(|a, b| next(a) == next(b)).map(|group| (group, read + 1, written)));
        }
        needs
    }

    /// Takes in that a pair has so many symbols left to write, and so many inputs left to read.
    fn note(&mut self, pair: usize, symbols: usize, beats: usize) {
        if symbols > 0 && beats == 0 {
            self.final_output.get_or_insert(pair);
        } else if symbols > beats * (1 + self.empty_cycles) {
            self.empty_cycles = symbols.div_ceil(beats) - 1;
            self.empty_cycles_pair = pair;
        }
    }
}

/// How long a prefix the targets of these pairs share, given that it is at least `known`.
fn common_length(pairs: &Pairs, group: &[usize], known: usize) -> usize {
    let rests = group.iter().map(|&pair| &pairs.get(pair).target[known..]);
    let common = rests.reduce(|a: &[Symbol], b| &a[..a.iter().zip(b).take_while(|(a, b)| a == b).count()]);
    known + common.map_or(0, <[Symbol]>::len)
}
