//! A trained net as a translator.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::network::{Answer, Network, Shape, Weights};
use super::recipe::TrainerName;
use crate::codec::{self, DecodeError};
use crate::learn::view::Trace;
use crate::learn::{Model, Note, Tensor, Translation};
use crate::symbol::{Alphabets, Symbol};
use crate::text::thousands;

pub struct SrnModel {
    pub alphabets: Alphabets,
    pub network: Network,
    /// The length of the longest training target: an output may pass its input's length by this.
    pub longest_target: u32,
    /// Says how to read the outputs' sums as levels. It has no say in which is the strongest.
    pub trainer: TrainerName,
}

#[derive(Serialize, Deserialize)]
struct Stored<'a> {
    alphabets: Cow<'a, Alphabets>,
    shape: Shape,
    weights: Cow<'a, Weights>,
    longest_target: u32,
    trainer: TrainerName,
}

/// Stored bytes that decode, but whose parts disagree.
pub fn mismatch() -> DecodeError {
    DecodeError::invalid("the weights do not fit the shape of the net")
}

impl SrnModel {
    pub fn load(saved: &[u8]) -> Result<Self, DecodeError> {
        let Stored { alphabets, shape, weights, longest_target, trainer } = codec::decode(saved)?;
        let symbols = (alphabets.source.len(), alphabets.target.len());
        let shaped = symbols == (shape.source_symbols, shape.target_symbols) && shape.places() < usize::MAX / 2;
        if !shaped || !weights.fit(&shape) {
            return Err(mismatch());
        }
        let network = Network::new(shape, weights.into_owned());
        Ok(Self { alphabets: alphabets.into_owned(), network, longest_target, trainer })
    }

    /// Adds a step's answer to a translation, and says whether there is more to come.
    pub fn write(&self, answer: &Answer<'_>, input: &[Symbol], translation: &mut Translation) -> bool {
        if answer.strongest == self.network.shape.end_neuron() {
            return false;
        }
        if answer.step == input.len() + self.longest_target as usize {
            translation.note = Some(Note::Capped);
            return false;
        }
        translation.output.push(Symbol::from_index(answer.strongest));
        true
    }

    pub fn translations(&self, inputs: &[&[Symbol]]) -> Vec<Translation> {
        let room = |input: &&[Symbol]| Translation::from(Vec::with_capacity(input.len() + 4));
        let mut translations: Vec<_> = inputs.iter().map(room).collect();
        self.network.run(inputs, |answer| self.write(&answer, inputs[answer.input], &mut translations[answer.input]));
        translations
    }
}

impl Model for SrnModel {
    fn alphabets(&self) -> &Alphabets {
        &self.alphabets
    }

    fn translate(&self, inputs: &[&[Symbol]], _alphabets: &mut Alphabets) -> Vec<Translation> {
        self.translations(inputs)
    }

    fn save(&self) -> Vec<u8> {
        codec::encode(&Stored {
            alphabets: Cow::Borrowed(&self.alphabets),
            shape: self.network.shape,
            weights: Cow::Borrowed(&self.network.weights),
            longest_target: self.longest_target,
            trainer: self.trainer,
        })
    }

    fn facts(&self) -> Vec<(&'static str, String)> {
        let shape = &self.network.shape;
        vec![
            ("window", format!("{} before, {} after", shape.window[0], shape.window[1])),
            ("inputs", thousands(self.network.weights.input.rows())),
            ("hidden units", thousands(shape.hidden)),
            ("outputs", thousands(shape.outputs())),
            ("weights", thousands(shape.weights())),
        ]
    }

    fn trace(&self, input: &[Symbol], target: Option<&[Symbol]>, alphabets: &Alphabets) -> Option<Trace> {
        Some(super::trace::trace(self, input, target, alphabets))
    }

    fn tensors(&self) -> Option<(Vec<Tensor>, Vec<(&'static str, String)>)> {
        let Network { shape, weights, .. } = &self.network;
        let layouts = [
            ("input", vec![shape.source_symbols, shape.places(), shape.hidden]),
            ("context", vec![shape.hidden, shape.hidden]),
            ("hidden_bias", vec![shape.hidden]),
            ("output", vec![shape.outputs(), shape.hidden]),
            ("output_bias", vec![shape.outputs()]),
        ];
        let tensors = layouts.into_iter().zip(weights.matrices());
        let tensors =
            tensors.map(|((name, shape), matrix)| Tensor { name: name.into(), shape, values: matrix.to_vec() });
        let settings = vec![
            ("window", format!("{:?}", shape.window)),
            ("initial_context", shape.initial_context.to_string()),
            ("longest_target", self.longest_target.to_string()),
        ];
        Some((tensors.collect(), settings))
    }
}
