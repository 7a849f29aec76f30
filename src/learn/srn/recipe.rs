//! The SRN as a kind of model.

use crate::eval::Metric;
use std::sync::Arc;

use schemars::JsonSchema;

use super::backprop::JOB_ROWS;
use super::inheritance::Prior;
use super::keys::{Keys, Srn, TrainerSettings};
use super::launch::Launch;
use super::model::SrnModel;
use super::network::Shape;
use crate::fault::Fault;
use crate::learn::neural::{idle_patience, within_memory, within_weights};
use crate::learn::{
    Attachment, Dynamics, Kind, Labels, LearnError, Learner, Model, Recipe, Start, Take, Term, from_keys,
};
use crate::nn::matrix_bytes;
use crate::task::{TaskSize, TrainingSet};

pub const KIND: Kind = Kind {
    name: "srn",
    schema: Keys::json_schema,
    resolve: |keys| Ok(Arc::new(from_keys::<Keys>(keys)?.resolve()?)),
    load: |saved| Ok(Box::new(SrnModel::load(saved)?)),
    search_keys: &[],
};

const LABELS: Labels = Labels {
    about: "An SRN, or Elman net, slides a window along the source and writes exactly one symbol at each \
            step.",
    terms: &[
        Term("epoch", "One pass over the training pairs."),
        Term("cost per word", "The net's error on each symbol that it should write. Training makes it smaller."),
    ],
    dynamics: Dynamics::Fitting,
    right: "train",
    step: "epoch",
    size: "pairs",
    cost: "cost per word",
    bulk: Some(Metric::Weights),
    columns: &[Metric::Epochs, Metric::Units],
    convergence: None,
};

impl Recipe for Srn {
    fn attachment(&self) -> Option<Attachment<'_>> {
        let Some(Prior::Named(name)) = &self.prior else { return None };
        Some(Attachment { key: "prior", name, take: Take::Model(Box::new(|model| self.with_prior(model))) })
    }

    fn labels(&self) -> Labels {
        if self.prune { Labels { size: "hidden units", dynamics: Dynamics::Shrinking, ..LABELS } } else { LABELS }
    }

    fn fits(&self, size: &TaskSize) -> Result<(), Fault> {
        self.within_limits(&self.shape(size.source_symbols, size.target_symbols), self.batch_steps(size))
    }

    fn memory(&self, size: &TaskSize) -> u64 {
        let shape = self.shape(size.source_symbols, size.target_symbols);
        // A checkpoint and a model to show are each made from a copy.
        2 * self.net_bytes(&shape) + self.batch_bytes(&shape, self.batch_steps(size))
    }

    fn warnings(&self, data: &TrainingSet) -> Vec<Fault> {
        let stranger = self.parent().and_then(|parent| parent.check(&data.alphabets).err());
        [stranger, super::doubts::short_sight(self.window, data), idle_patience(self.patience, data)]
            .into_iter()
            .flatten()
            .collect()
    }

    fn effort(&self, size: &TaskSize) -> f64 {
        let word_steps = self.epochs as f64 * size.pairs as f64 * (size.mean_length + 1.0);
        word_steps * (2e-7 + 4e-11 * self.shape(size.source_symbols, size.target_symbols).multiply_adds() as f64)
    }

    fn start(&self, data: Arc<TrainingSet>, seed: u64, saved: Option<&[u8]>) -> Result<Start, LearnError> {
        self.open(data, seed, saved).map(Start::Training)
    }
}

impl Srn {
    fn batch_steps(&self, size: &TaskSize) -> usize {
        (self.batch().min(size.pairs) as f64 * (size.mean_length + 1.0)) as usize
    }

    /// The weights, and all that has a number for each of them.
    fn net_bytes(&self, shape: &Shape) -> u64 {
        let copies = match self.trainer {
            TrainerSettings::Adam(_) => 5,
            TrainerSettings::Online(online) => 2 + u64::from(online.momentum > 0.0),
        };
        (copies + u64::from(self.patience.is_some()))
            * shape.blueprint(0.0).bytes().max(shape.plain().blueprint(0.0).bytes())
    }

    fn batch_bytes(&self, shape: &Shape, steps: usize) -> u64 {
        match self.trainer {
            TrainerSettings::Adam(_) => 3 * matrix_bytes(steps, self.hidden) + matrix_bytes(JOB_ROWS, shape.outputs()),
            TrainerSettings::Online(_) => 0,
        }
    }

    /// Refuses a net that is too large, given the word steps in a batch.
    fn within_limits(&self, shape: &Shape, batch_steps: usize) -> Result<(), Fault> {
        let key = if shape.inputs() > 10 * (self.hidden + shape.outputs()) { "window" } else { "hidden" };
        within_weights(shape.blueprint(0.0).count(), key)?;
        let net = self.net_bytes(shape);
        let batch = self.batch_bytes(shape, batch_steps);
        within_memory(net + batch, if batch > net { "batch" } else { key })
    }

    fn with_prior(&self, prior: &dyn Model) -> Result<Arc<dyn Recipe>, Fault> {
        let saved = prior.save();
        let Ok(model) = SrnModel::load(&saved) else {
            return Err(
                Fault::new("the prior is no plain SRN").help("name a run of the kind `srn`, without `categories`")
            );
        };
        let Shape { hidden, code, .. } = model.shape();
        if hidden != self.hidden {
            let fault = Fault::new(format!("the prior has {hidden} hidden units, and this net {}", self.hidden));
            return Err(fault.help(format!("set `hidden = {hidden}`")));
        }
        if code != self.code {
            let help = code.map_or("leave out `code`".to_owned(), |code| format!("set `code = {code}`"));
            return Err(Fault::new("the prior's codes are not of this net's size").help(help));
        }
        let prior = Prior::Found { fingerprint: blake3::hash(&saved), parent: Arc::new(model.into_parent()) };
        Ok(Arc::new(Self { prior: Some(prior), ..self.clone() }))
    }

    fn open(&self, data: Arc<TrainingSet>, seed: u64, saved: Option<&[u8]>) -> Result<Box<dyn Learner>, LearnError> {
        let shape = self.shape(data.alphabets.source.len(), data.alphabets.target.len());
        let targets = data.pairs.targets();
        let batch_steps = (self.batch() * (targets.longest() + 1)).min(targets.symbols().len() + targets.len());
        self.within_limits(&shape, batch_steps)?;
        if let Some(parent) = self.parent() {
            parent.check(&data.alphabets)?;
        }
        Launch { settings: self.clone(), data, seed }.open(saved)
    }
}
