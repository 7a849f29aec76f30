//! A trained net as a model: translating, and showing its work.

use std::sync::OnceLock;

use ndarray::aview1;
use serde::{Deserialize, Serialize};

use super::fused::{Batch, Criteria, Runner, Writer};
use super::network::Net;
use super::{extract, plain, proof, trace};
use crate::codec::{self, DecodeError};
use crate::eval::Metric;
use crate::fst::Transducer;
use crate::kernel::LANES;
use crate::learn::view::{StateBox, StateSpace, Trace};
use crate::learn::{Facts, Model, NoMachine, Note, Provable, Translation, visits};
use crate::nn::Export;
use crate::nn::epochs::mismatch;
use crate::symbol::{Alphabets, Pair, Symbol};
use crate::task::Dataset;
use crate::text::thousands;

#[derive(Serialize, Deserialize)]
pub struct DtrnnModel {
    alphabets: Alphabets,
    pub net: Net,
    margin: f32,
    /// State vectors within this of each other are one state of the machine.
    radius: f32,
    #[serde(skip)]
    machine: OnceLock<Result<Transducer, NoMachine>>,
    /// That the net is that machine.
    #[serde(skip)]
    proof: OnceLock<Option<Vec<StateBox>>>,
}

impl DtrnnModel {
    pub fn new(alphabets: Alphabets, net: Net, margin: f32, radius: f32) -> Self {
        Self { alphabets, net, margin, radius, machine: OnceLock::new(), proof: OnceLock::new() }
    }

    pub fn load(saved: &[u8]) -> Result<Self, DecodeError> {
        let model: Self = codec::decode(saved)?;
        let shape = &model.net.shape;
        let Alphabets { source, target } = &model.alphabets;
        let fits = model.net.is_sound() && [shape.source_symbols, shape.target_symbols] == [source.len(), target.len()];
        if fits { Ok(model) } else { Err(mismatch()) }
    }

    fn extracted(&self) -> &Result<Transducer, NoMachine> {
        self.machine.get_or_init(|| extract::machine(&self.net, &self.alphabets, self.radius))
    }

    fn activation(&self) -> String {
        if self.net.shape.softmax { "softmax" } else { "logistic" }.to_owned()
    }
}

impl Provable for DtrnnModel {
    fn prove(&self, machine: &Transducer) -> Option<Vec<StateBox>> {
        let prove = || proof::prove(&self.net, machine);
        if self.extracted().as_ref() == Ok(machine) { self.proof.get_or_init(prove).clone() } else { prove() }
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

    fn examine(&self, pairs: &[Pair<'_>], _: &mut Alphabets) -> (Vec<Translation>, Vec<(Metric, usize)>) {
        let blank = |pair: &Pair<'_>| self.net.rejection(pair.source).map_or(Ok(Vec::new()), Err);
        let mut translations: Vec<Translation> = pairs.iter().map(|pair| blank(pair).into()).collect();
        let mut order: Vec<usize> = (0..pairs.len()).filter(|&index| !translations[index].is_rejected()).collect();
        order.sort_by_key(|&index| pairs[index].source.len());

        let mut runner = Runner::new(&self.net);
        let mut writer = Writer::default();
        let mut tight = 0;
        let mut loose = 0;
        for indices in order.rchunks(LANES) {
            let batch = Batch::new(&self.net.shape, indices.iter().map(|&index| pairs[index]));
            writer.clear();
            let mut watchers = (Criteria::new(&batch.targets, self.margin), writer);
            runner.run(&batch.sources, &mut watchers);
            let met = watchers.0.met();
            writer = watchers.1;
            tight += met.tight.count_ones() as usize;
            loose += met.loose.count_ones() as usize;
            for (lane, &index) in indices.iter().enumerate() {
                let note = (met.forced >> lane & 1 == 1).then_some(Note::Forced);
                translations[index] = Translation { output: writer.output(lane).to_vec(), note };
            }
        }
        (translations, vec![(Metric::Tight, tight), (Metric::Loose, loose)])
    }

    fn save(&self) -> Vec<u8> {
        codec::encode(self)
    }

    fn facts(&self) -> Facts {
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

    fn provable(&self) -> Option<&dyn Provable> {
        Some(self)
    }

    fn state_space(&self, data: &Dataset, longer: bool) -> Option<StateSpace> {
        let mut space = visits::state_space(data, longer, &|input| self.trace(input, None, &data.alphabets))?;
        space.boxes = self.extracted().as_ref().ok().and_then(|machine| self.prove(machine)).unwrap_or_default();
        Some(space)
    }

    fn trace(&self, input: &[Symbol], target: Option<&[Symbol]>, alphabets: &Alphabets) -> Option<Trace> {
        Some(trace::of(&self.net, self.margin, self.extracted().as_ref().ok(), input, target, alphabets))
    }

    fn export(&self) -> Option<Export> {
        let opening = plain::opening(&self.net);
        let mut export = Export::default();
        export.tensor("weights", self.net.weights());
        export.tensor("initial_state", aview1(&opening.state));
        export.tensor("initial_advance", aview1(&[opening.advance]));
        export.setting("activation", self.activation());
        export.setting("max_empty", self.net.shape.max_empty);
        export.setting("end_marker", self.net.shape.end_marker);
        Some(export)
    }
}
