//! The DTRNN as a kind of model.

use std::sync::Arc;

use super::alopex::Alopex;
use super::design::Design;
use super::gradient::Gradient;
use super::keys::{Dtrnn, TrainerName};
use super::learner::DtrnnLearner;
use super::model::DtrnnModel;
use crate::codec::DecodeError;
use crate::fault::Fault;
use crate::learn::{Column, Convergence, Labels, LearnError, Learner, Model, Recipe};
use crate::task::{TaskSize, TrainingSet};

/// The columns of Ñeco and Forcada's Table 1.
const TABLE_1: Convergence = Convergence {
    flag: "converged",
    columns: &[
        Column { metric: "epochs", title: "k epochs", unit: 1e3, need: 7 },
        Column { metric: "tight", title: "tight %", unit: 1.0, need: 9 },
        Column { metric: "loose", title: "loose %", unit: 1.0, need: 6 },
    ],
    note: "Epochs, tight and loose are over the runs that converged.",
};

impl Recipe for Dtrnn {
    const KIND: &str = "dtrnn";
    const VERSION: u32 = 1;
    const LABELS: Labels = Labels {
        step: "epoch",
        size: "strings",
        cost: "cost per string",
        bulk: Some("weights"),
        columns: &["converged", "epochs"],
        convergence: Some(&TABLE_1),
    };

    fn resolve(self) -> Result<Self, Fault> {
        self.completed()
    }

    fn fits(&self, size: &TaskSize) -> Result<(), Fault> {
        self.part::<Design>()?.least_shape(size.source_symbols, size.target_symbols).map(drop)
    }

    fn doubts(&self, data: &TrainingSet) -> Vec<Fault> {
        let doubts = self.part::<Design>().and_then(|design| design.doubts(data));
        doubts.unwrap_or_else(|fault| vec![fault])
    }

    fn effort(&self, size: &TaskSize) -> f64 {
        // Fitted to the paper's tasks: few runs use more than a fifth of their epochs.
        const SECONDS_PER_UNIT_AND_EPOCH: f64 = 2e-9;
        let Ok(design) = self.part::<Design>() else { return 0.0 };
        let units = (design.states + size.target_symbols + 2) * (design.states * size.source_symbols.min(16) + 20);
        SECONDS_PER_UNIT_AND_EPOCH * units as f64 * design.epochs as f64
    }

    fn start(&self, data: Arc<TrainingSet>, seed: u64) -> Result<Box<dyn Learner>, LearnError> {
        self.learner(data, seed, None)
    }

    fn resume(&self, data: Arc<TrainingSet>, seed: u64, saved: &[u8]) -> Result<Box<dyn Learner>, LearnError> {
        self.learner(data, seed, Some(saved))
    }

    fn load(saved: &[u8]) -> Result<Box<dyn Model>, DecodeError> {
        Ok(Box::new(DtrnnModel::load(saved)?))
    }
}

impl Dtrnn {
    fn learner(&self, data: Arc<TrainingSet>, seed: u64, saved: Option<&[u8]>) -> Result<Box<dyn Learner>, LearnError> {
        Ok(match self.trainer() {
            TrainerName::Alopex => Box::new(DtrnnLearner::<Alopex>::new(self, data, seed, saved)?),
            TrainerName::Gradient => Box::new(DtrnnLearner::<Gradient>::new(self, data, seed, saved)?),
        })
    }
}
