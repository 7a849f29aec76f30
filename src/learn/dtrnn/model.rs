//! A trained net.

use std::sync::OnceLock;

use serde::de::Error;
use serde::{Deserialize, Serialize};

use super::{extract, inspect};
use crate::codec::{self, DecodeError};
use crate::fst::{Rejection, Transducer};
use crate::kernel::LANES;
use crate::kernel::dtrnn::{Batch, Judge, Net, Runner, Writer};
use crate::learn::view::{StateSpace, Trace};
use crate::learn::{Model, NoMachine, Note, Tensor, Translation};
use crate::symbol::{Alphabets, Pair, Symbol};
use crate::task::Dataset;
use crate::text::thousands;

#[derive(Serialize, Deserialize)]
pub struct DtrnnModel {
    alphabets: Alphabets,
    pub(super) net: Net,
    pub(super) margin: f32,
    /// Of extraction.
    radius: f32,
    #[serde(skip)]
    machine: OnceLock<Result<Transducer, NoMachine>>,
}

pub fn damaged() -> DecodeError {
    rmp_serde::decode::Error::custom("the net's parts do not fit one another").into()
}

impl DtrnnModel {
    pub fn new(alphabets: Alphabets, net: Net, margin: f32, radius: f32) -> Self {
        Self { alphabets, net, margin, radius, machine: OnceLock::new() }
    }

    pub fn load(saved: &[u8]) -> Result<Self, DecodeError> {
        let model: Self = codec::decode(saved)?;
        let shape = &model.net.shape;
        let Alphabets { source, target } = &model.alphabets;
        let fits = model.net.is_sound() && [shape.source_symbols, shape.target_symbols] == [source.len(), target.len()];
        if fits { Ok(model) } else { Err(damaged()) }
    }

    pub(super) fn extracted(&self) -> &Result<Transducer, NoMachine> {
        self.machine.get_or_init(|| extract::machine(&self.net, &self.alphabets, self.radius))
    }

    /// The net has no input unit for a symbol that it was not trained on.
    pub(super) fn rejection(&self, input: &[Symbol]) -> Option<Rejection> {
        let position = input.iter().position(|symbol| symbol.index() >= self.net.shape.source_symbols)?;
        Some(Rejection::UnknownSymbol { position })
    }

    fn activation(&self) -> String {
        if self.net.shape.softmax { "softmax" } else { "logistic" }.to_owned()
    }
}

impl Model for DtrnnModel {
    fn alphabets(&self) -> &Alphabets {
        &self.alphabets
    }

    fn translate(&self, inputs: &[&[Symbol]], alphabets: &mut Alphabets) -> Vec<Translation> {
        let pairs: Vec<_> = inputs.iter().map(|source| Pair { source, target: &[] }).collect();
        self.examine(&pairs, alphabets).0
    }

    fn examine(&self, pairs: &[Pair<'_>], _: &mut Alphabets) -> (Vec<Translation>, Vec<(&'static str, usize)>) {
        let verdict = |pair: &Pair<'_>| self.rejection(pair.source).map_or(Ok(Vec::new()), Err);
        let mut translations: Vec<Translation> = pairs.iter().map(|pair| verdict(pair).into()).collect();
        let mut order: Vec<usize> = (0..pairs.len()).filter(|&index| !translations[index].is_rejected()).collect();
        order.sort_by_key(|&index| pairs[index].source.len());

        let mut runner = Runner::new(&self.net);
        let mut writer = Writer::default();
        let mut tight = 0;
        let mut loose = 0;
        for indices in order.rchunks(LANES) {
            let batch = Batch::new(&self.net.shape, indices.iter().map(|&index| pairs[index]));
            writer.clear();
            let mut watchers = (Judge::new(&batch.targets, self.margin), writer);
            runner.run(&batch.sources, &mut watchers);
            let verdict = watchers.0.verdict();
            writer = watchers.1;
            tight += verdict.tight.count_ones() as usize;
            loose += verdict.loose.count_ones() as usize;
            for (lane, &index) in indices.iter().enumerate() {
                let note = (verdict.forced >> lane & 1 == 1).then_some(Note::Forced);
                translations[index] = Translation { output: writer.output(lane).to_vec(), note };
            }
        }
        (translations, vec![("tight", tight), ("loose", loose)])
    }

    fn save(&self) -> Vec<u8> {
        codec::encode(self)
    }

    fn facts(&self) -> Vec<(&'static str, String)> {
        let shape = &self.net.shape;
        vec![
            ("state units", format!("{} {}", shape.states, self.activation())),
            ("weights", thousands(shape.weights())),
            ("ε-cycles in a row", shape.max_empty.to_string()),
            ("end marker", if shape.end_marker { "yes" } else { "no" }.to_owned()),
        ]
    }

    fn machine(&self) -> Result<Transducer, NoMachine> {
        self.extracted().clone()
    }

    fn trace(&self, input: &[Symbol], target: Option<&[Symbol]>, alphabets: &Alphabets) -> Option<Trace> {
        Some(inspect::trace(self, input, target, alphabets))
    }

    fn state_space(&self, data: &Dataset, longer: bool) -> Option<StateSpace> {
        Some(inspect::state_space(self, data, longer))
    }

    fn tensors(&self) -> Option<(Vec<Tensor>, Vec<(&'static str, String)>)> {
        let shape = &self.net.shape;
        let runner = Runner::new(&self.net);
        let tensor =
            |name: &str, shape: &[usize], values| Tensor { name: name.to_owned(), shape: shape.to_vec(), values };
        let weights = self.net.parameters[..shape.weights()].to_vec();
        let tensors = vec![
            tensor("weights", &[shape.inputs(), shape.states, shape.outputs()], weights),
            tensor("initial_state", &[shape.states], runner.initial_state()),
            tensor("initial_advance", &[1], vec![runner.initial_advance()]),
        ];
        let settings = vec![
            ("activation", self.activation()),
            ("max_empty", shape.max_empty.to_string()),
            ("end_marker", shape.end_marker.to_string()),
        ];
        Some((tensors, settings))
    }
}
