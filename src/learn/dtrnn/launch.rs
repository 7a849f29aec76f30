//! Putting a run together: its lesson, its trainer, and perhaps pruning round them.

use std::sync::Arc;

use super::alopex::Alopex;
use super::examples::Examples;
use super::gradient::Gradient;
use super::learner::{DtrnnLearner, Lesson};
use super::lexicon::Lexicon;
use super::settings::{Dtrnn, TrainerSettings};
use super::trained::DtrnnModel;
use crate::eval::{Metric, MetricValue, Metrics};
use crate::learn::neural::{Cut, Prunable, Pruner};
use crate::learn::{LearnError, Learner, Model};
use crate::task::TrainingSet;

/// Pruning gives up when none of this many of the weakest units can be done without.
const TRIES: usize = 3;

pub struct Launch {
    pub design: Dtrnn,
    pub data: Arc<TrainingSet>,
    pub seed: u64,
}

impl Launch {
    pub fn open(self, saved: Option<&[u8]>) -> Result<Box<dyn Learner>, LearnError> {
        if !self.design.prune {
            return self.learner(None, saved);
        }
        let units = self.design.shape(&self.data)?.states;
        let data = self.data.clone();
        Ok(Box::new(Pruner::open(self, units, data, saved)?))
    }
}

impl Prunable for Launch {
    fn first_cut(_units: usize) -> Cut {
        Cut { spared: 0, removed: 1 }
    }

    fn gentler(cut: Cut, _units: usize) -> Option<Cut> {
        Some(Cut { spared: cut.spared + 1, ..cut }).filter(|cut| cut.spared < TRIES)
    }

    fn learner(&self, from: Option<(&[u8], Cut)>, saved: Option<&[u8]>) -> Result<Box<dyn Learner>, LearnError> {
        let mut shape = self.design.shape(&self.data)?;
        let mut start = None;
        if let Some((model, cut)) = from {
            let larger = DtrnnModel::load(model)?.net;
            shape = start.insert(larger.with_only(&cut.survivors(&larger.norms()))).shape;
        }
        let seed = self.seed;
        let lesson = Lesson { shape, start, design: self.design.clone(), examples: Examples::new(self.data.clone()) };
        Ok(match self.design.trainer {
            TrainerSettings::Alopex(own) => Box::new(DtrnnLearner::<Alopex>::new(own, lesson, seed, saved)?),
            TrainerSettings::Gradient(own) => Box::new(DtrnnLearner::<Gradient>::new(own, lesson, seed, saved)?),
            TrainerSettings::Lexicon(own) => Box::new(DtrnnLearner::<Lexicon>::new(own, lesson, seed, saved)?),
        })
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
