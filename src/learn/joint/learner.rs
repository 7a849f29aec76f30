//! The stages of training, one after another.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::align::{Aligned, Aligner, DistinctPairs};
use super::corpus::{Corpus, Letters};
use super::inputs::Inputs;
use super::keys::JointRecipe;
use super::ngram::{Ngram, NgramCounter};
use super::trained::{JointModel, StoredModel};
use super::trainer::JointTrainer;
use super::tuning::{self, DEFAULT_WEIGHT, WeightTuner};
use crate::codec::{self, DecodeError};
use crate::eval::{Metric, MetricValue, Metrics};
use crate::learn::{Event, LearnError, Learner, Model, Progress, Sample, Step};
use crate::task::TrainingSet;
use crate::text::counted;

/// What is saved of each stage. Gathering, counting and tuning are quick and draw nothing at
/// random, so they are saved as a number of steps, and resuming repeats those.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum JointStage {
    Gathering { steps: usize },
    Aligning(Box<Aligner>),
    Counting { corpus: Arc<Corpus>, steps: usize },
    Training { corpus: Arc<Corpus>, trainer: Box<JointTrainer>, weight: NgramWeight },
}

/// The n-gram's weight.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum NgramWeight {
    Open { steps: usize },
    Settled(f32),
}

impl NgramWeight {
    fn at_first(keys: &JointRecipe, corpus: &Corpus) -> Self {
        let (_, held_out) = tuning::hold_out(keys, corpus);
        if held_out.is_empty() {
            Self::Settled(keys.ngram_weight.unwrap_or(DEFAULT_WEIGHT))
        } else {
            Self::Open { steps: 0 }
        }
    }
}

pub struct JointLearner {
    keys: JointRecipe,
    data: Arc<TrainingSet>,
    seed: u64,
    letters: Arc<Letters>,
    inputs: Inputs,
    stage: JointStage,
    /// Once the pairs are aligned, it has only their repeats.
    distinct: DistinctPairs,
    /// Only while counting.
    counter: Option<NgramCounter>,
    /// Only while tuning.
    tuner: Option<WeightTuner>,
    /// Empty until it is counted.
    ngram: Arc<Ngram>,
}

impl JointLearner {
    pub fn new(keys: JointRecipe, data: Arc<TrainingSet>, seed: u64) -> Self {
        let letters = Arc::new(Letters::new(&data.alphabets, keys.split_syllables));
        let inputs = Inputs::new(&keys, letters.len(), data.alphabets.target.len());
        let stage = JointStage::Gathering { steps: 0 };
        let (distinct, counter, tuner, ngram) = Default::default();
        Self { keys, data, seed, letters, inputs, stage, distinct, counter, tuner, ngram }
    }

    pub fn restore(&mut self, saved: &[u8]) -> Result<(), DecodeError> {
        self.stage = codec::decode(saved)?;
        if self.catch_up() { Ok(()) } else { Err(DecodeError::invalid("it is not of these pairs and keys")) }
    }

    /// Makes again what a stage does not save, and says whether what it did save makes sense.
    fn catch_up(&mut self) -> bool {
        let Self { keys, data, letters, inputs, distinct, .. } = self;
        let symbols = data.alphabets.target.len();
        if let JointStage::Counting { corpus, .. } | JointStage::Training { corpus, .. } = &mut self.stage
            && !Arc::get_mut(corpus).is_some_and(|corpus| !corpus.text.is_empty() && corpus.restore(letters, symbols))
        {
            return false;
        }
        if !matches!(self.stage, JointStage::Gathering { .. }) {
            while !distinct.step(data, letters) {}
        }
        if matches!(self.stage, JointStage::Counting { .. } | JointStage::Training { .. }) {
            distinct.drop_pairs();
        }
        match &mut self.stage {
            JointStage::Gathering { steps } => !(0..*steps).any(|_| distinct.step(data, letters)),
            JointStage::Aligning(aligner) => {
                let suits = aligner.restore(keys, letters, symbols, &distinct.pairs);
                // Earlier versions also aligned an input's rarer outputs. There are no weights to lose yet.
                if !suits {
                    **aligner = Aligner::new(keys, letters, symbols);
                }
                suits || !distinct.repeats.is_empty()
            }
            JointStage::Counting { corpus, steps } => {
                let counter = self.counter.insert(NgramCounter::new(corpus, corpus.starts()));
                (0..*steps).all(|_| counter.step(keys, corpus).is_none())
            }
            JointStage::Training { corpus, trainer, weight } => {
                self.ngram = Arc::new(Ngram::new(keys, corpus));
                let steps = if let NgramWeight::Open { steps } = weight { *steps } else { 0 };
                let mut repeat = || {
                    let tuner = self.tuner.get_or_insert_with(|| WeightTuner::new(keys, corpus));
                    tuner.step(keys, corpus, inputs, &trainer.networks)
                };
                trainer.suits(keys, inputs, corpus) && (0..steps).all(|_| repeat().is_none())
            }
        }
    }

    /// How many passes over the pairs have been made.
    fn passes(&self) -> f64 {
        let aligning = Aligner::passes(&self.keys) as f64;
        match &self.stage {
            JointStage::Gathering { .. } => 0.0,
            JointStage::Aligning(aligner) => aligner.passes_done(&self.distinct.pairs),
            JointStage::Counting { .. } => aligning,
            JointStage::Training { trainer, .. } => aligning + trainer.epochs_done(),
        }
    }

    fn is_finished(&self) -> bool {
        matches!(&self.stage, JointStage::Training { trainer, .. } if trainer.epoch == self.keys.epochs)
    }

    /// Until the n-gram is counted, it knows no token and writes nothing.
    pub(super) fn joint_model(&self) -> JointModel {
        let keys = self.keys.clone();
        let alphabets = self.data.alphabets.clone();
        let (corpus, repeats) = Default::default();
        let mut stored = StoredModel { keys, alphabets, corpus, repeats, networks: None, ngram_weight: DEFAULT_WEIGHT };
        if let JointStage::Training { corpus, trainer, weight } = &self.stage {
            stored.corpus = corpus.clone();
            stored.repeats = self.distinct.repeats.clone();
            stored.networks = (trainer.epochs_done() > 0.0).then(|| trainer.networks.clone());
            if let NgramWeight::Settled(weight) = *weight {
                stored.ngram_weight = weight;
            }
        }
        JointModel::new(stored, self.letters.clone(), self.ngram.clone())
    }

    fn sample(&self, cost: f32, size: usize, right: Option<f32>) -> Event {
        Event::Sample(Sample { step: self.passes(), cost, size: size as u64, right, grew: false })
    }

    /// Does a step of the present stage, and returns what came of it, if anything.
    fn work(&mut self) -> Result<Option<Event>, LearnError> {
        let Self { keys, data, letters, inputs, distinct, .. } = self;
        let milestone = match &mut self.stage {
            JointStage::Gathering { steps } => {
                *steps += 1;
                if distinct.step(data, letters) {
                    keys.check_ngrams(distinct.letters())?;
                    self.stage =
                        JointStage::Aligning(Box::new(Aligner::new(keys, letters, data.alphabets.target.len())));
                }
                return Ok(None);
            }
            JointStage::Aligning(aligner) => match aligner.step(keys, &distinct.pairs)? {
                Aligned::Partly => return Ok(None),
                Aligned::Round(cost) => return Ok(Some(self.sample(cost, self.distinct.letters(), None))),
                Aligned::Wholly(corpus) => {
                    let tokens = corpus.tokens.len();
                    keys.check_weights(inputs.len() + tokens)?;
                    distinct.drop_pairs();
                    self.stage = JointStage::Counting { corpus: Arc::new(corpus), steps: 0 };
                    format!("aligned into {}", counted(tokens, "token"))
                }
            },
            JointStage::Counting { corpus, steps } => {
                *steps += 1;
                let counter = self.counter.get_or_insert_with(|| NgramCounter::new(corpus, corpus.starts()));
                let Some(ngram) = counter.step(keys, corpus) else { return Ok(None) };
                self.counter = None;
                self.ngram = Arc::new(ngram);
                let trainer = Box::new(JointTrainer::new(keys, inputs, corpus, self.seed));
                self.stage = JointStage::Training {
                    weight: NgramWeight::at_first(keys, corpus),
                    corpus: corpus.clone(),
                    trainer,
                };
                format!("counted {}", counted(self.ngram.len(), "n-gram"))
            }
            JointStage::Training { corpus, trainer, weight } => match weight {
                NgramWeight::Open { steps } if trainer.epoch == tuning::epoch(keys) => {
                    *steps += 1;
                    let tuner = self.tuner.get_or_insert_with(|| WeightTuner::new(keys, corpus));
                    let Some(chosen) = tuner.step(keys, corpus, inputs, &trainer.networks) else { return Ok(None) };
                    self.tuner = None;
                    *weight = NgramWeight::Settled(chosen);
                    trainer.include_held_out(corpus);
                    format!("n-gram weight {chosen:.2}")
                }
                _ => {
                    let letters = corpus.text.len() as f32;
                    let Some(report) = trainer.step(keys, inputs, corpus)? else { return Ok(None) };
                    return Ok(Some(self.sample(report.cost, (report.trained * letters) as usize, Some(report.right))));
                }
            },
        };
        Ok(Some(Event::Milestone(milestone)))
    }
}

impl Learner for JointLearner {
    fn step(&mut self, events: &mut Vec<Event>) -> Result<Step, LearnError> {
        if !self.is_finished() {
            events.extend(self.work()?);
        }
        Ok(if self.is_finished() { Step::Finished } else { Step::More })
    }

    fn progress(&self) -> Progress {
        let step = self.passes();
        let aligning = Aligner::passes(&self.keys);
        let epochs = self.keys.epochs;
        let detail = match &self.stage {
            JointStage::Gathering { .. } => "reading".to_owned(),
            JointStage::Aligning(_) => format!("align {}/{aligning}", step as usize + 1),
            JointStage::Counting { .. } => "counting".to_owned(),
            JointStage::Training { .. } if self.tuner.is_some() => "tuning".to_owned(),
            JointStage::Training { trainer, .. } => format!("ep {}/{epochs}", epochs.min(trainer.epoch + 1)),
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
        let figures = [
            (Metric::Tokens, model.stored.corpus.tokens.len().into()),
            (Metric::Ngrams, model.ngram.len().into()),
            (Metric::Weights, model.weights().into()),
            (Metric::Epochs, self.keys.epochs.into()),
            (Metric::NgramWeight, MetricValue::Real((f64::from(model.stored.ngram_weight) * 1e3).round() / 1e3)),
        ];
        figures.into()
    }
}
