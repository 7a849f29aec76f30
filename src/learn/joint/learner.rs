//! The stages of training, one after another.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::align::{Aligned, Aligner};
use super::corpus::Corpus;
use super::inputs::Inputs;
use super::keys::JointRecipe;
use super::letters::Letters;
use super::model::{JointModel, Stored};
use super::ngram::{Builder, Ngram};
use super::pairs::Gatherer;
use super::trainer::Trainer;
use crate::codec::{self, DecodeError};
use crate::eval::Metrics;
use crate::learn::{Event, LearnError, Learner, Model, Progress, Sample, Step};
use crate::task::TrainingSet;
use crate::text::counted;

/// What is saved of each stage. Gathering and counting are quick and draw nothing at random, so
/// they are saved as a number of steps, and resuming repeats those.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Stage {
    Gathering { steps: usize },
    Aligning(Box<Aligner>),
    Counting { corpus: Arc<Corpus>, steps: usize },
    Training { corpus: Arc<Corpus>, trainer: Box<Trainer> },
}

pub struct JointLearner {
    keys: JointRecipe,
    data: Arc<TrainingSet>,
    seed: u64,
    letters: Arc<Letters>,
    inputs: Inputs,
    stage: Stage,
    /// Empty once the pairs are aligned.
    gatherer: Gatherer,
    /// Only while counting.
    builder: Option<Builder>,
    /// Empty until it is counted.
    ngram: Arc<Ngram>,
    /// See [`JointModel::copies`].
    copies: bool,
}

impl JointLearner {
    pub fn new(keys: JointRecipe, data: Arc<TrainingSet>, seed: u64) -> Self {
        let letters = Arc::new(Letters::new(&data.alphabets, keys.split_syllables));
        let inputs = Inputs::new(&keys, letters.len(), data.alphabets.target.len());
        let (stage, (gatherer, builder, ngram, copies)) = (Stage::Gathering { steps: 0 }, Default::default());
        Self { keys, data, seed, letters, inputs, stage, gatherer, builder, ngram, copies }
    }

    pub fn restore(&mut self, saved: &[u8]) -> Result<(), DecodeError> {
        self.stage = codec::decode(saved)?;
        let Self { keys, data, letters, inputs, gatherer, .. } = self;
        let symbols = data.alphabets.target.len();
        let restore = |corpus: &mut Arc<Corpus>| {
            Arc::get_mut(corpus).is_some_and(|corpus| !corpus.text.is_empty() && corpus.restore(letters, symbols))
        };
        let is_sound = match &mut self.stage {
            Stage::Gathering { steps } => !(0..*steps).any(|_| gatherer.step(&data.pairs, letters)),
            Stage::Aligning(aligner) => {
                while !gatherer.step(&data.pairs, letters) {}
                aligner.restore(keys, letters, symbols, &gatherer.distinct)
            }
            Stage::Counting { corpus, steps } => {
                restore(corpus) && {
                    let builder = self.builder.insert(Builder::new(corpus));
                    (0..*steps).all(|_| builder.step(keys, corpus).is_none())
                }
            }
            Stage::Training { corpus, trainer } => {
                restore(corpus) && trainer.suits(keys, inputs, corpus) && {
                    (self.ngram, self.copies) = (Arc::new(Ngram::new(keys, corpus)), corpus.mostly_copies(letters));
                    true
                }
            }
        };
        if is_sound { Ok(()) } else { Err(DecodeError::invalid("its parts do not fit together")) }
    }

    /// How many passes over the pairs have been made.
    fn passes(&self) -> f64 {
        let aligning = Aligner::passes(&self.keys) as f64;
        match &self.stage {
            Stage::Gathering { .. } => 0.0,
            Stage::Aligning(aligner) => aligner.passes_done(&self.gatherer.distinct),
            Stage::Counting { .. } => aligning,
            Stage::Training { trainer, .. } => aligning + trainer.epochs_done(),
        }
    }

    fn is_finished(&self) -> bool {
        matches!(&self.stage, Stage::Training { trainer, .. } if trainer.epoch == self.keys.epochs)
    }

    fn joint_model(&self) -> JointModel {
        let (corpus, networks) = match &self.stage {
            Stage::Training { corpus, trainer } => {
                (corpus.clone(), (trainer.epochs_done() > 0.0).then(|| trainer.networks.clone()))
            }
            _ => Default::default(),
        };
        let stored = Stored { keys: self.keys.clone(), alphabets: self.data.alphabets.clone(), corpus, networks };
        JointModel { stored, letters: self.letters.clone(), ngram: self.ngram.clone(), copies: self.copies }
    }

    fn sample(&self, cost: f32, size: u64, right: Option<f32>) -> Event {
        Event::Sample(Sample { step: self.passes(), cost, size, right, grew: false })
    }
}

impl Learner for JointLearner {
    fn step(&mut self, events: &mut Vec<Event>) -> Result<Step, LearnError> {
        let Self { keys, data, letters, inputs, gatherer, .. } = self;
        match &mut self.stage {
            Stage::Gathering { steps } => {
                *steps += 1;
                if gatherer.step(&data.pairs, letters) {
                    keys.check_ngrams(gatherer.distinct.sources().symbols().len())?;
                    self.stage = Stage::Aligning(Box::new(Aligner::new(keys, letters, data.alphabets.target.len())));
                }
            }
            Stage::Aligning(aligner) => match aligner.step(keys, &gatherer.distinct)? {
                Aligned::Partly => {}
                Aligned::Round(cost) => {
                    let size = gatherer.distinct.sources().symbols().len() as u64;
                    events.push(self.sample(cost, size, None));
                }
                Aligned::Wholly(corpus) => {
                    keys.check_weights(inputs.len() + corpus.tokens.len())?;
                    events.push(Event::Milestone(format!("aligned: {}", counted(corpus.tokens.len(), "token"))));
                    *gatherer = Gatherer::default();
                    self.stage = Stage::Counting { corpus: Arc::new(corpus), steps: 0 };
                }
            },
            Stage::Counting { corpus, steps } => {
                *steps += 1;
                if let Some(ngram) = self.builder.get_or_insert_with(|| Builder::new(corpus)).step(keys, corpus) {
                    events.push(Event::Milestone(format!("counted {}", counted(ngram.len(), "n-gram"))));
                    (self.builder, self.ngram, self.copies) = (None, Arc::new(ngram), corpus.mostly_copies(letters));
                    let trainer = Box::new(Trainer::new(keys, inputs, corpus, self.seed));
                    self.stage = Stage::Training { corpus: corpus.clone(), trainer };
                }
            }
            Stage::Training { trainer, .. } if trainer.epoch == keys.epochs => {}
            Stage::Training { corpus, trainer } => {
                if let Some(tally) = trainer.step(keys, inputs, corpus)? {
                    let per_letter = |total: f64| total / tally.letters as f64;
                    let size = (per_letter(tally.trained as f64) * corpus.text.len() as f64) as u64;
                    let right = 1.0 - per_letter(tally.wrong as f64) as f32;
                    events.push(self.sample(per_letter(tally.cost) as f32, size, Some(right)));
                }
            }
        }
        Ok(if self.is_finished() { Step::Finished } else { Step::More })
    }

    fn progress(&self) -> Progress {
        let (step, aligning, epochs) = (self.passes(), Aligner::passes(&self.keys), self.keys.epochs);
        let detail = match &self.stage {
            Stage::Gathering { .. } => "reading".to_owned(),
            Stage::Aligning(_) => format!("align {}/{aligning}", step as usize + 1),
            Stage::Counting { .. } => "counting".to_owned(),
            Stage::Training { trainer, .. } => format!("ep {}/{epochs}", epochs.min(trainer.epoch + 1)),
        };
        Progress { fraction: (step / (aligning + epochs) as f64) as f32, step, detail }
    }

    fn model(&self) -> Box<dyn Model> {
        Box::new(self.joint_model())
    }

    fn save(&self) -> Vec<u8> {
        codec::encode(&self.stage)
    }

    fn metrics(&self) -> Metrics {
        let model = self.joint_model();
        let sizes = [("tokens", model.stored.corpus.tokens.len()), ("ngrams", model.ngram.len())];
        let figures = sizes.into_iter().chain([("weights", model.weights()), ("epochs", self.keys.epochs)]);
        figures.map(|(name, count)| (name.to_owned(), count.into())).collect()
    }
}
