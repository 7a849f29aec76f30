//! What a trained net does as a model: translating, and showing its work.

use ndarray::aview1;

use super::fused::{Batch, Judge, Runner, Writer};
use super::inspect;
use super::trained::DtrnnModel;
use crate::codec;
use crate::eval::Metric;
use crate::fst::Transducer;
use crate::kernel::LANES;
use crate::learn::view::{StateSpace, Trace};
use crate::learn::{Model, NoMachine, Note, Translation};
use crate::nn::Export;
use crate::symbol::{Alphabets, Pair, Symbol};
use crate::task::Dataset;
use crate::text::thousands;

impl Model for DtrnnModel {
    fn alphabets(&self) -> &Alphabets {
        &self.alphabets
    }

    fn translate(&self, inputs: &[&[Symbol]], alphabets: &mut Alphabets) -> Vec<Translation> {
        let pairs: Vec<_> = inputs.iter().map(|source| Pair { source, target: &[] }).collect();
        self.examine(&pairs, alphabets).0
    }

    fn examine(&self, pairs: &[Pair<'_>], _: &mut Alphabets) -> (Vec<Translation>, Vec<(Metric, usize)>) {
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
        (translations, vec![(Metric::Tight, tight), (Metric::Loose, loose)])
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

    fn export(&self) -> Option<Export> {
        let runner = Runner::new(&self.net);
        let mut export = Export::default();
        export.tensor("weights", self.net.weights());
        export.tensor("initial_state", aview1(&runner.initial_state()));
        export.tensor("initial_advance", aview1(&[runner.initial_advance()]));
        export.setting("activation", self.activation());
        export.setting("max_empty", self.net.shape.max_empty);
        export.setting("end_marker", self.net.shape.end_marker);
        Some(export)
    }
}
