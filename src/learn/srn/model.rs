//! A trained net as a translator.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::codes::multiplied_out;
use super::inheritance::Parent;
use super::keys::TrainerName;
use super::network::{Answer, Network, SOURCE_CODE, Shape, TARGET_CODE};
use super::trace::Tracer;
use crate::codec::{self, DecodeError};
use crate::learn::view::Trace;
use crate::learn::{Facts, Model, Note, Translation};
use crate::nn::epochs::mismatch;
use crate::nn::{Export, Weights};
use crate::symbol::{Alphabets, Symbol};
use crate::text::thousands;

pub struct SrnModel {
    alphabets: Alphabets,
    network: Network,
    /// For a net with codes, the shape and weights that `network` was multiplied out from.
    coded: Option<(Shape, Weights)>,
    /// The length of the longest training target: an output may pass its input's length by this.
    longest_target: u32,
    /// Says how to read the outputs' sums as levels. It has no say in which is the strongest.
    trainer: TrainerName,
}

#[derive(Serialize, Deserialize)]
struct Stored<'a> {
    alphabets: Cow<'a, Alphabets>,
    shape: Shape,
    weights: Cow<'a, Weights>,
    longest_target: u32,
    trainer: TrainerName,
}

impl SrnModel {
    pub fn new(
        alphabets: Alphabets,
        shape: Shape,
        weights: Weights,
        longest_target: u32,
        trainer: TrainerName,
    ) -> Self {
        let (network, coded) = match shape.code {
            Some(_) => (Network::new(shape.plain(), multiplied_out(&shape, &weights)), Some((shape, weights))),
            None => (Network::new(shape, weights), None),
        };
        Self { alphabets, network, coded, longest_target, trainer }
    }

    pub fn shape(&self) -> Shape {
        self.coded.as_ref().map_or(self.network.shape, |(shape, _)| *shape)
    }

    /// As they were trained.
    fn weights(&self) -> &Weights {
        self.coded.as_ref().map_or(&self.network.weights, |(_, weights)| weights)
    }

    pub fn into_parent(self) -> Parent {
        Parent { shape: self.shape(), weights: self.weights().clone(), alphabets: self.alphabets }
    }

    pub fn load(saved: &[u8]) -> Result<Self, DecodeError> {
        let Stored { alphabets, shape, weights, longest_target, trainer } = codec::decode(saved)?;
        let symbols = (alphabets.source.len(), alphabets.target.len());
        let shaped = symbols == (shape.source_symbols, shape.target_symbols) && shape.places() < usize::MAX / 2;
        if !shaped || !weights.fit(&shape.blueprint(0.0)) {
            return Err(mismatch());
        }
        Ok(Self::new(alphabets.into_owned(), shape, weights.into_owned(), longest_target, trainer))
    }

    /// Adds a step's answer to a translation, and says whether there is more to come.
    fn write(&self, answer: &Answer<'_>, input: &[Symbol], translation: &mut Translation) -> bool {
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
}

impl Model for SrnModel {
    fn alphabets(&self) -> &Alphabets {
        &self.alphabets
    }

    fn translate(&self, inputs: &[&[Symbol]], _alphabets: &mut Alphabets) -> Vec<Translation> {
        let room = |input: &&[Symbol]| Translation::from(Vec::with_capacity(input.len() + 4));
        let mut translations: Vec<_> = inputs.iter().map(room).collect();
        self.network.run(inputs, |answer| self.write(&answer, inputs[answer.input], &mut translations[answer.input]));
        translations
    }

    fn save(&self) -> Vec<u8> {
        codec::encode(&Stored {
            alphabets: Cow::Borrowed(&self.alphabets),
            shape: self.shape(),
            weights: Cow::Borrowed(self.weights()),
            longest_target: self.longest_target,
            trainer: self.trainer,
        })
    }

    fn facts(&self) -> Facts {
        let shape = self.shape();
        let mut facts = vec![
            ("window", format!("{} before, {} after", shape.window[0], shape.window[1])),
            ("inputs", thousands(shape.inputs())),
            ("hidden units", thousands(shape.hidden)),
            ("outputs", thousands(shape.outputs())),
            ("weights", thousands(shape.blueprint(0.0).count())),
        ];
        facts.extend(shape.code.map(|code| ("numbers in a code", thousands(code))));
        facts
    }

    fn trace(&self, input: &[Symbol], target: Option<&[Symbol]>, alphabets: &Alphabets) -> Option<Trace> {
        let tracer = Tracer { shape: self.network.shape, trainer: self.trainer, input, target, alphabets };
        let mut steps = Vec::new();
        let mut translation = Translation::default();
        self.network.run(&[input], |answer| {
            steps.push(tracer.step(&answer));
            self.write(&answer, input, &mut translation)
        });
        Some(tracer.finish(steps, translation.note))
    }

    fn export(&self) -> Option<Export> {
        let Network { shape, weights, .. } = &self.network;
        let mut export = Export::of(weights);
        let (_, input) = &mut export.tensors[0];
        let by_symbol = [shape.source_symbols, shape.places(), shape.hidden];
        *input = input.to_shape(&by_symbol[..]).expect("a row for each symbol at each place").into_owned();
        if let Some((_, coded)) = &self.coded {
            export.tensor("source_code", coded[SOURCE_CODE].view());
            export.tensor("target_code", coded[TARGET_CODE].view());
        }
        export.setting("window", format!("{:?}", shape.window));
        export.setting("initial_context", shape.initial_context);
        export.setting("longest_target", self.longest_target);
        Some(export)
    }
}
