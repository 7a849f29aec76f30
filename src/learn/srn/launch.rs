//! Putting a run together: its lesson, its trainer, the epoch loop, and perhaps pruning round them.

use std::sync::Arc;

use super::adam::Adam;
use super::codes::Coded;
use super::inheritance::Parent;
use super::keys::{Srn, TrainerSettings};
use super::lesson::Lesson;
use super::model::SrnModel;
use super::online::Online;
use crate::learn::neural::{Cut, NetLearner, Prunable, Pruner};
use crate::learn::{LearnError, Learner, Model};
use crate::nn::epochs::{EpochSettings, Epochs, Trainer};
use crate::task::TrainingSet;

/// A round of pruning removes at most one in so many units, and gives up at fewer than one in `FINEST_CUT`.
const COARSEST_CUT: usize = 4;
const FINEST_CUT: usize = 20;
/// It then trains for one in so many of the epochs, but for no fewer than this if there are as many.
const RETRAINING: usize = 5;

pub struct Launch {
    pub settings: Srn,
    pub data: Arc<TrainingSet>,
    pub seed: u64,
}

impl Launch {
    pub fn open(self, saved: Option<&[u8]>) -> Result<Box<dyn Learner>, LearnError> {
        if !self.settings.prune {
            return self.learner(None, saved);
        }
        let units = self.settings.hidden;
        let data = self.data.clone();
        Ok(Box::new(Pruner::open(self, units, data, saved)?))
    }
}

impl Prunable for Launch {
    fn first_cut(units: usize) -> Cut {
        Cut { spared: 0, removed: units.div_ceil(COARSEST_CUT) }
    }

    fn gentler(cut: Cut, units: usize) -> Option<Cut> {
        Some(Cut { removed: cut.removed / 2, ..cut }).filter(|cut| cut.removed >= units.div_ceil(FINEST_CUT))
    }

    fn learner(&self, from: Option<(&[u8], Cut)>, saved: Option<&[u8]>) -> Result<Box<dyn Learner>, LearnError> {
        let mut settings = self.settings.clone();
        let mut start = settings.parent().map(|parent| (parent.clone(), (0..settings.hidden).collect()));
        if let Some((model, cut)) = from {
            let parent = SrnModel::load(model)?.into_parent();
            let units = cut.survivors(&parent.norms());
            settings.hidden = units.len();
            settings.epochs = (settings.epochs / RETRAINING).max(settings.epochs.min(RETRAINING));
            start = Some((Arc::<Parent>::new(parent), units));
        }
        let shape = settings.shape(self.data.alphabets.source.len(), self.data.alphabets.target.len());
        let lesson = Arc::new(Lesson { settings, shape, start, data: self.data.clone(), seed: self.seed });
        match (lesson.settings.trainer, shape.code) {
            (TrainerSettings::Adam(adam), None) => in_epochs(Adam::new(lesson.clone(), adam), lesson, saved),
            (TrainerSettings::Adam(adam), Some(_)) => in_epochs(Coded::new(lesson.clone(), adam), lesson, saved),
            (TrainerSettings::Online(online), _) => in_epochs(Online::new(lesson.clone(), online), lesson, saved),
        }
    }

    fn load(saved: &[u8]) -> Result<(Box<dyn Model>, usize), LearnError> {
        let model = SrnModel::load(saved)?;
        let units = model.shape().hidden;
        Ok((Box::new(model), units))
    }
}

fn in_epochs(
    trainer: impl Trainer + 'static,
    lesson: Arc<Lesson>,
    saved: Option<&[u8]>,
) -> Result<Box<dyn Learner>, LearnError> {
    let data = lesson.data.clone();
    let settings = &lesson.settings;
    let epoch_settings = EpochSettings {
        blueprint: lesson.shape.blueprint(settings.spread),
        seed: lesson.seed,
        stream: "srn".to_owned(),
        pairs: data.pairs.len(),
        epochs: settings.epochs,
        patience: settings.patience.filter(|_| !data.dev.is_empty()),
    };
    let pace = pace(settings);
    let longest_target = data.pairs.targets().longest() as u32;
    Ok(Box::new(NetLearner::new(Epochs::open(epoch_settings, trainer, saved)?, &data, pace, move |weights| {
        let trainer = lesson.settings.trainer.name();
        Box::new(SrnModel::new(lesson.data.alphabets.clone(), lesson.shape, weights, longest_target, trainer))
    })))
}

/// The key that most likely made the weights overflow.
fn pace(settings: &Srn) -> &'static str {
    // A decay past 2 flips each weight and makes it larger.
    let is_adam = matches!(settings.trainer, TrainerSettings::Adam(_));
    if is_adam && settings.rate <= 1.0 && settings.decay * settings.rate > 2.0 { "decay" } else { "rate" }
}
