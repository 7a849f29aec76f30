//! Prior knowledge: a whole or partial machine, put into the weights before training.
//!
//! The net writes at most one symbol a cycle, so the machine is first taken apart into *rules* of one
//! cycle each. Every state of those gets a unit. A rule's weights are +H to the units that it turns on
//! and −H to all the others; what no rule covers keeps its random weights.

use std::collections::HashMap;
use std::sync::Arc;

use ndarray::Axis;
use serde::{Deserialize, Serialize, Serializer};

use super::network::{MAX_EMPTY, Net, Shape};
use crate::codec;
use crate::fault::Fault;
use crate::fst::{StateId, Transducer};
use crate::symbol::{Alphabet, Alphabets, Symbol};

#[derive(Clone, Debug, Deserialize)]
#[serde(from = "String")]
pub enum Prior {
    /// As the key names it, until the plan has found it.
    Named(String),
    Found(Arc<Rules>),
}

impl From<String> for Prior {
    fn from(name: String) -> Self {
        Self::Named(name)
    }
}

/// A run's name depends on what its prior holds, and not on what it or its states are called.
impl Serialize for Prior {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Named(name) => serializer.serialize_str(name),
            Self::Found(rules) => {
                let held = codec::encode(&(rules.is_writing.as_slice(), rules.rules.as_slice()));
                serializer.collect_str(&format_args!("blake3:{}", blake3::hash(&held)))
            }
        }
    }
}

#[derive(Debug, Serialize)]
enum Input {
    Symbol(String),
    Empty,
    End,
}

/// From a unit, on an input: what is written, and the unit that comes next. Runs' names hash this tuple.
#[derive(Debug, Serialize)]
struct Rule(usize, Input, Option<String>, usize);

/// Unit 0 is the start.
#[derive(Debug, Default)]
pub struct Rules {
    /// For each unit, whether it has more to write before it reads.
    is_writing: Vec<bool>,
    rules: Vec<Rule>,
    /// The most ε-cycles in a row.
    empty_cycles: usize,
    has_final_output: bool,
}

/// What is left to write, and the reading state that comes after it.
type Place = (Vec<Symbol>, StateId);

impl Rules {
    pub fn of(machine: &Transducer) -> Self {
        let settled = |written: &[Symbol], state: StateId| -> Place {
            let mut written = written.to_vec();
            let state = machine.settle(state, &mut written);
            (written, state)
        };
        let mut rules = Self::default();
        let mut places = vec![settled(&machine.initial, StateId::START)];
        let mut units = HashMap::from([(places[0].clone(), 0)]);
        while let Some((pending, state)) = places.get(rules.is_writing.len()).cloned() {
            let from = rules.is_writing.len();
            rules.is_writing.push(!pending.is_empty());
            rules.empty_cycles = rules.empty_cycles.max(pending.len());
            let mut moves = Vec::new();
            if pending.is_empty() {
                for edge in &machine.state(state).edges {
                    let name = machine.alphabets.source.name(edge.read).to_owned();
                    moves.push((Input::Symbol(name), settled(&edge.write, edge.to)));
                }
                if let Some(output) = &machine.state(state).final_output {
                    rules.has_final_output |= !output.is_empty();
                    moves.push((Input::End, (output.clone(), state)));
                }
            } else {
                moves.push((Input::Empty, (pending, state)));
            }
            for (input, (mut output, state)) in moves {
                let first = (!output.is_empty()).then(|| machine.alphabets.target.name(output.remove(0)).to_owned());
                let to = *units.entry((output.clone(), state)).or_insert(places.len());
                if to == places.len() {
                    places.push((output, state));
                }
                rules.rules.push(Rule(from, input, first, to));
            }
        }
        rules
    }

    pub fn units(&self) -> usize {
        self.is_writing.len()
    }

    /// Gives a net what it needs to hold the rules, or says why it cannot.
    pub fn make_room(&self, shape: &mut Shape, alphabets: &Alphabets) -> Result<(), Fault> {
        let known = |side: &str, alphabet: &Alphabet, name: &str| match alphabet.get(name) {
            Some(_) => Ok(()),
            None => {
                Err(Fault::new(format!("the prior has another alphabet: no training {side} holds its symbol `{name}`"))
                    .help("spell its symbols as `translab sample` prints the pairs")
                    .under("prior"))
            }
        };
        for Rule(_, input, written, _) in &self.rules {
            if let Input::Symbol(name) = input {
                known("source", &alphabets.source, name)?;
            }
            if let Some(name) = written {
                known("target", &alphabets.target, name)?;
            }
        }
        if self.empty_cycles > MAX_EMPTY {
            let message =
                format!("the prior takes {} ε-cycles in a row, and the limit is {MAX_EMPTY}", self.empty_cycles);
            return Err(Fault::new(message).under("prior"));
        }
        shape.states = shape.states.max(self.units());
        shape.max_empty = shape.max_empty.max(self.empty_cycles);
        shape.end_marker |= self.has_final_output;
        shape.learns_initial_advance |= self.is_writing[0];
        Ok(())
    }

    /// Writes them into a net that has room for them.
    pub fn insert(&self, net: &mut Net, alphabets: &Alphabets) {
        let shape = net.shape;
        let strength = libm::logf(shape.states as f32) + 4.0;
        let sign = |is_on: bool| if is_on { strength } else { -strength };
        let mut weights = net.weights_mut();
        for Rule(from, input, written, to) in &self.rules {
            let input = match input {
                Input::Symbol(name) => alphabets.source.get(name).map(Symbol::index),
                Input::Empty => Some(shape.empty_input()),
                Input::End => shape.end_input(),
            };
            let Some(input) = input else { continue };
            let mut outputs = weights.index_axis_mut(Axis(0), input).index_axis_move(Axis(0), *from);
            outputs.fill(-strength);
            outputs[*to] = strength;
            if let Some(symbol) = written.as_ref().and_then(|name| alphabets.target.get(name)) {
                outputs[shape.states + symbol.index()] = strength;
            }
            outputs[shape.advance_unit()] = sign(!self.is_writing[*to]);
            outputs[shape.out_len_unit()] = sign(written.is_some());
        }
        for (place, value) in net.parameters[shape.weights()..].iter_mut().enumerate() {
            *value = sign(if place < shape.states { place == 0 } else { !self.is_writing[0] });
        }
    }
}
