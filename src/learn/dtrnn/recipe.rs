//! The DTRNN as a kind of model.

use std::sync::Arc;

use schemars::JsonSchema;

use super::fused::Likelihood;
use super::keys::Dtrnn;
use super::learner::DtrnnLearner;
use super::model::DtrnnModel;
use super::network::Shape;
use super::prior::{Prior, Rules};
use super::setup::Setup;
use crate::eval::{Metric, MetricValue, Metrics};
use crate::fault::Fault;
use crate::fst::Transducer;
use crate::learn::neural::{Cut, Prunable, Pruner};
use crate::learn::{
    Attachment, Column, Convergence, Dynamics, Kind, Labels, LearnError, Learner, Model, Recipe, Search, Start, Take,
    Term,
};
use crate::task::{TaskSize, TrainingSet};

/// Pruning gives up when none of this many of the weakest units can be done without.
const PRUNING_TRIES: usize = 3;

/// The columns of Ñeco and Forcada's Table 1.
const TABLE_1: Convergence = Convergence {
    flag: Metric::Converged,
    units_key: "states",
    columns: &[
        Column { metric: Metric::Epochs, in_thousands: true, need: 7 },
        Column { metric: Metric::Tight, in_thousands: false, need: 9 },
        Column { metric: Metric::Loose, in_thousands: false, need: 6 },
    ],
    note: "N is the number of state units. Epochs, tight and loose are over the runs that converged.",
};

pub const KIND: Kind = Kind {
    name: "dtrnn",
    schema: Dtrnn::json_schema,
    resolve: |keys| Ok(Arc::new(Dtrnn::resolve(keys)?)),
    load: |saved| Ok(Box::new(DtrnnModel::load(saved)?)),
    search_keys: &[],
    defaults_for: Kind::SAME_ON_ANY_TASK,
};

const EPOCH: Term = Term("epoch", "One step of the trainer, on the working set or on a batch of strings.");
const COST: Term = Term(
    "cost per string",
    "How far the net's noisy output is from the target, with penalties for signals that are neither 0 nor 1.",
);
const LOSS: Term = Term("loss per string", "How unlikely the net finds each target, over every way of writing it.");
const JUDGED: Term = Term("judged", "The share that is right of the inputs by which the best weights are kept.");
const CONVERGED: Term = Term(
    "converged",
    "Every training string is tightly right: its output is right, and every signal is near 0 or 1. A net can be \
    right everywhere without that.",
);

const LABELS: Labels = Labels {
    about: "A DTRNN is a small recurrent net that decides for itself, cycle by cycle, when to read and when \
            to write.",
    terms: &[EPOCH, COST, CONVERGED],
    dynamics: Dynamics::WorkingSet,
    right: Term::BATCHES.0,
    step: "epoch",
    size: "strings",
    cost: "cost per string",
    bulk: Some(Metric::Weights),
    columns: &[Metric::Converged, Metric::Epochs, Metric::Units, Metric::Proved, Metric::Refuted],
    convergence: Some(&TABLE_1),
};

impl Recipe for Dtrnn {
    fn attachment(&self) -> Option<Attachment<'_>> {
        let Some(Prior::Named(name)) = &self.prior else { return None };
        let take = |machine: &Transducer| -> Result<Arc<dyn Recipe>, Fault> {
            Ok(Arc::new(Self { prior: Some(Prior::Found(Arc::new(Rules::of(machine)))), ..self.clone() }))
        };
        Some(Attachment { key: "prior", name, take: Take::Automaton(Box::new(take)) })
    }

    fn labels(&self) -> Labels {
        let mut labels = LABELS;
        if let Some(own) = self.gradient() {
            let shows_lengths = own.first_lengths.is_some() && !own.keep_best;
            labels.dynamics = if shows_lengths { Dynamics::Lengthening } else { Dynamics::Fitting };
            labels.cost = LOSS.0;
            labels.terms = &[EPOCH, LOSS, Term::BATCHES, JUDGED, CONVERGED];
            if own.keep_best {
                labels.right = JUDGED.0;
            }
            // A run that does not try to converge has not failed when it does not.
            if own.check_every.is_none() {
                let columns = &labels.columns[1..];
                labels = Labels { terms: &labels.terms[..4], columns, convergence: None, ..labels };
            }
        }
        if self.prune { Labels { size: "state units", dynamics: Dynamics::Shrinking, ..labels } } else { labels }
    }

    fn chooses_on_dev(&self) -> bool {
        self.prune || self.gradient().is_some_and(|own| own.keep_best)
    }

    fn fits(&self, size: &TaskSize) -> Result<(), Fault> {
        self.least_shape(size.source_symbols, size.target_symbols).map(drop)
    }

    fn memory(&self, size: &TaskSize) -> u64 {
        // The net, its moments or correlations, its gradient, the best net, their checkpoint, and a model to show.
        const COPIES: usize = 12;
        let shape = self.least_shape(size.source_symbols, size.target_symbols);
        shape.map_or(0, |shape| COPIES * shape.parameters() * size_of::<f32>()) as u64
    }

    fn working_memory(&self, size: &TaskSize, [longest, _]: [usize; 2], _: Option<Search>) -> u64 {
        let shape = self.least_shape(size.source_symbols, size.target_symbols).ok();
        shape.filter(|_| self.gradient().is_some()).map_or(0, |shape| Likelihood::bytes(&shape, longest, longest))
            as u64
    }

    fn warnings(&self, data: &TrainingSet) -> Vec<Fault> {
        self.shape_warnings(data).unwrap_or_else(|fault| vec![fault])
    }

    fn effort(&self, size: &TaskSize) -> f64 {
        // Fitted to the paper's tasks: few runs use more than a fifth of their epochs.
        const SECONDS_PER_UNIT_AND_EPOCH: f64 = 2e-9;
        let units = (self.states + size.target_symbols + 2) * (self.states * size.source_symbols.min(16) + 20);
        SECONDS_PER_UNIT_AND_EPOCH * units as f64 * self.epochs as f64
    }

    fn start(&self, data: Arc<TrainingSet>, seed: u64, saved: Option<&[u8]>) -> Result<Start, LearnError> {
        let shape = self.shape(&data)?;
        let run = DtrnnRun { settings: self.clone(), shape, data: data.clone(), seed };
        if self.prune {
            return Ok(Start::training(Pruner::open(run, shape.states, data, saved)?));
        }
        run.learner(None, saved).map(Start::Training)
    }
}

/// Makes the learners of one run: one for the whole net, and one for each round of pruning.
struct DtrnnRun {
    settings: Dtrnn,
    /// Of the whole net.
    shape: Shape,
    data: Arc<TrainingSet>,
    seed: u64,
}

impl Prunable for DtrnnRun {
    fn first_cut(_units: usize) -> Cut {
        Cut { spared: 0, removed: 1 }
    }

    fn gentler(cut: Cut, _units: usize) -> Option<Cut> {
        Some(Cut { spared: cut.spared + 1, ..cut }).filter(|cut| cut.spared < PRUNING_TRIES)
    }

    fn learner(&self, from: Option<(&[u8], Cut)>, saved: Option<&[u8]>) -> Result<Box<dyn Learner>, LearnError> {
        let mut pruned = None;
        if let Some((model, cut)) = from {
            let larger = DtrnnModel::load(model)?.net;
            pruned = Some(larger.with_only(&cut.survivors(&larger.norms())));
        }
        let setup = Setup::new(self.settings.clone(), self.shape, self.data.clone(), self.seed, pruned);
        let mut learner = DtrnnLearner::new(Arc::new(setup), self.seed);
        if let Some(saved) = saved {
            learner.resume(saved)?;
        }
        Ok(Box::new(learner))
    }

    fn load(saved: &[u8]) -> Result<(Box<dyn Model>, usize), LearnError> {
        let model = DtrnnModel::load(saved)?;
        let units = model.net.shape.states;
        Ok((Box::new(model), units))
    }

    fn converged(metrics: &Metrics) -> bool {
        metrics.get(&Metric::Converged) == Some(&MetricValue::Flag(true))
    }
}
