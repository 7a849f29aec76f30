//! The DTRNN as a kind of model.

use crate::eval::Metric;
use std::sync::Arc;

use schemars::JsonSchema;

use super::fused::Tape;
use super::keys::Keys;
use super::launch::Launch;
use super::prior::{Prior, Rules};
use super::settings::{Dtrnn, TrainerSettings};
use super::trained::DtrnnModel;
use crate::fault::Fault;
use crate::fst::Transducer;
use crate::learn::{
    Attachment, Column, Convergence, Dynamics, Kind, Labels, LearnError, Recipe, Start, Take, Term, from_keys,
};
use crate::task::{TaskSize, TrainingSet};

/// The columns of Ñeco and Forcada's Table 1.
const TABLE_1: Convergence = Convergence {
    flag: Metric::Converged,
    columns: &[
        Column { metric: Metric::Epochs, title: "k epochs", unit: 1e3, need: 7 },
        Column { metric: Metric::Tight, title: "tight %", unit: 1.0, need: 9 },
        Column { metric: Metric::Loose, title: "loose %", unit: 1.0, need: 6 },
    ],
    note: "Epochs, tight and loose are over the runs that converged.",
};

pub const KIND: Kind = Kind {
    name: "dtrnn",
    schema: Keys::json_schema,
    resolve: |keys| Ok(Arc::new(from_keys::<Keys>(keys)?.resolve())),
    load: |saved| Ok(Box::new(DtrnnModel::load(saved)?)),
    search_keys: &[],
};

const LABELS: Labels = Labels {
    about: "A DTRNN is a small recurrent net that decides for itself, cycle by cycle, when to read and when \
            to write.",
    terms: &[
        Term("epoch", "One step of the trainer, on the working set or on a batch of strings."),
        Term(
            "cost per string",
            "How far the net's noisy output is from the target, with penalties for signals that are neither 0 \
                nor 1.",
        ),
        Term(
            "converged",
            "Every training string is tightly right: its output is right, and every signal is near 0 or 1. A \
                net can be right everywhere without that.",
        ),
    ],
    dynamics: Dynamics::WorkingSet,
    right: "train",
    step: "epoch",
    size: "strings",
    cost: "cost per string",
    bulk: Some(Metric::Weights),
    columns: &[Metric::Converged, Metric::Epochs, Metric::Units],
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
        match self.trainer {
            _ if self.prune => Labels { size: "state units", dynamics: Dynamics::Shrinking, ..LABELS },
            TrainerSettings::Alopex(_) => LABELS,
            TrainerSettings::Gradient(_) => Labels { dynamics: Dynamics::Lengthening, ..LABELS },
            TrainerSettings::Lexicon(_) => Labels { dynamics: Dynamics::Fitting, right: "judged", ..LABELS },
        }
    }

    fn fits(&self, size: &TaskSize) -> Result<(), Fault> {
        self.least_shape(size.source_symbols, size.target_symbols).map(drop)
    }

    fn memory(&self, size: &TaskSize) -> u64 {
        // The net, its moments or correlations, its gradient, the best net, and their checkpoint.
        const COPIES: usize = 10;
        let long = (2.0 * size.mean_length) as usize;
        let shape = self.least_shape(size.source_symbols, size.target_symbols);
        shape.map_or(0, |shape| COPIES * shape.parameters() * size_of::<f32>() + Tape::bytes(&shape, long, long)) as u64
    }

    fn warnings(&self, data: &TrainingSet) -> Vec<Fault> {
        self.shortcomings(data).unwrap_or_else(|fault| vec![fault])
    }

    fn effort(&self, size: &TaskSize) -> f64 {
        // Fitted to the paper's tasks: few runs use more than a fifth of their epochs.
        const SECONDS_PER_UNIT_AND_EPOCH: f64 = 2e-9;
        let units = (self.states + size.target_symbols + 2) * (self.states * size.source_symbols.min(16) + 20);
        SECONDS_PER_UNIT_AND_EPOCH * units as f64 * self.epochs as f64
    }

    fn start(&self, data: Arc<TrainingSet>, seed: u64, saved: Option<&[u8]>) -> Result<Start, LearnError> {
        Launch { design: self.clone(), data, seed }.open(saved).map(Start::Training)
    }
}
