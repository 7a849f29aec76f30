//! The SRN as a kind of model.

use std::sync::Arc;

use super::adam::Adam;
use super::backprop::JOB_ROWS;
use super::keys::{Keys, Srn, TrainerSettings};
use super::lesson::Lesson;
use super::model::SrnModel;
use super::network::{Network, Shape};
use super::online::Online;
use crate::codec::DecodeError;
use crate::fault::Fault;
use crate::learn::neural::{NetLearner, idle_patience, within_memory, within_weights};
use crate::learn::{Labels, LearnError, Learner, Model, Recipe};
use crate::nn::epochs::{Course, Epochs, Trainer};
use crate::nn::matrix_bytes;
use crate::task::{TaskSize, TrainingSet};

impl Recipe for Srn {
    type Keys = Keys;
    const KIND: &str = "srn";
    const VERSION: u32 = 1;
    const LABELS: Labels = Labels {
        step: "epoch",
        size: "pairs",
        cost: "cost per word",
        bulk: Some("weights"),
        columns: &["epochs"],
        convergence: None,
    };

    fn resolve(keys: Keys) -> Result<Self, Fault> {
        keys.resolve()
    }

    fn fits(&self, size: &TaskSize) -> Result<(), Fault> {
        self.within_limits(&self.shape(size.source_symbols, size.target_symbols), self.batch_steps(size))
    }

    fn memory(&self, size: &TaskSize) -> u64 {
        let shape = self.shape(size.source_symbols, size.target_symbols);
        // A checkpoint and a model to show are each made from a copy.
        2 * self.net_bytes(&shape) + self.batch_bytes(&shape, self.batch_steps(size))
    }

    fn doubts(&self, data: &TrainingSet) -> Vec<Fault> {
        super::doubts::short_sight(self.window, data).into_iter().chain(idle_patience(self.patience, data)).collect()
    }

    fn effort(&self, size: &TaskSize) -> f64 {
        let word_steps = self.epochs as f64 * size.pairs as f64 * (size.mean_length + 1.0);
        word_steps * (2e-7 + 4e-11 * self.shape(size.source_symbols, size.target_symbols).multiply_adds() as f64)
    }

    fn start(&self, data: Arc<TrainingSet>, seed: u64) -> Result<Box<dyn Learner>, LearnError> {
        self.open(data, seed, None)
    }

    fn resume(&self, data: Arc<TrainingSet>, seed: u64, saved: &[u8]) -> Result<Box<dyn Learner>, LearnError> {
        self.open(data, seed, Some(saved))
    }

    fn load(saved: &[u8]) -> Result<Box<dyn Model>, DecodeError> {
        Ok(Box::new(SrnModel::load(saved)?))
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
        (copies + u64::from(self.patience.is_some())) * shape.blueprint(0.0).bytes()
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

    /// The key that most likely made the weights overflow.
    fn pace(&self) -> &'static str {
        // A decay past 2 flips each weight and makes it larger.
        let is_adam = matches!(self.trainer, TrainerSettings::Adam(_));
        if is_adam && self.rate <= 1.0 && self.decay * self.rate > 2.0 { "decay" } else { "rate" }
    }

    fn open(&self, data: Arc<TrainingSet>, seed: u64, saved: Option<&[u8]>) -> Result<Box<dyn Learner>, LearnError> {
        let shape = self.shape(data.alphabets.source.len(), data.alphabets.target.len());
        let targets = data.pairs.targets();
        let batch_steps = (self.batch() * (targets.longest() + 1)).min(targets.symbols().len() + targets.len());
        self.within_limits(&shape, batch_steps)?;
        let lesson = Arc::new(Lesson { settings: self.clone(), shape, data, seed });
        Ok(match self.trainer {
            TrainerSettings::Adam(adam) => learner(Adam::new(lesson.clone(), adam), lesson, saved)?,
            TrainerSettings::Online(online) => learner(Online::new(lesson.clone(), online), lesson, saved)?,
        })
    }
}

fn learner(
    trainer: impl Trainer + 'static,
    lesson: Arc<Lesson>,
    saved: Option<&[u8]>,
) -> Result<Box<dyn Learner>, DecodeError> {
    let Lesson { settings, shape, data, seed } = &*lesson;
    let course = Course {
        blueprint: shape.blueprint(settings.spread),
        seed: *seed,
        stream: "srn".to_owned(),
        pairs: data.pairs.len(),
        epochs: settings.epochs,
        patience: settings.patience.filter(|_| !data.dev.is_empty()),
    };
    let epochs = Epochs::open(course, trainer, saved)?;
    let longest_target = data.pairs.targets().longest() as u32;
    let data = data.clone();
    let pace = settings.pace();
    Ok(Box::new(NetLearner::new(epochs, data, pace, move |weights| {
        Box::new(SrnModel {
            alphabets: lesson.data.alphabets.clone(),
            network: Network::new(lesson.shape, weights),
            longest_target,
            trainer: lesson.settings.trainer.name(),
        })
    })))
}
