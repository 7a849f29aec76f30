//! The final evaluation of a trained model, in batches, so that it can be saved and resumed.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use crate::eval::{Basis, Metric, MetricValue, Metrics, Set, percent};
use crate::learn::Model;
use crate::scenario::Run;
use crate::store::{Grader, Predictions};
use crate::symbol::Alphabets;
use crate::task::{Dataset, first_with_input};

/// The batch doubles while it takes less than this, and otherwise halves.
const BATCH_TIME: Duration = Duration::from_millis(4);
const SMALLEST_BATCH: usize = 16;
const LARGEST_BATCH: usize = 4_096;

/// A list of another program's translations lacks a test input.
#[derive(Debug, thiserror::Error)]
#[error(
    "the predictions have no line for test input {number}, `{input}`; spell each source as `translab sample` prints it"
)]
pub struct Uncovered {
    number: usize,
    input: String,
}

/// All that an evaluation has found so far.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Findings {
    /// The learner's own.
    metrics: Metrics,
    alphabets: Alphabets,
    /// How many pairs have been translated, in the order of [`Predictions`]. An evaluation whose
    /// checkpoint lacks this starts again.
    #[serde(default)]
    translated: usize,
    /// How many test inputs meet each of the model's own criteria.
    criteria: BTreeMap<Metric, u64>,
    predictions: Predictions,
}

impl Findings {
    pub fn new(metrics: Metrics) -> Self {
        Self { metrics, ..Self::default() }
    }
}

pub struct Evaluation {
    model: Arc<dyn Model>,
    data: Arc<Dataset>,
    findings: Findings,
    /// For each pair of each set, the first pair of that set with the same input before any noise.
    firsts: [Vec<usize>; 3],
    batch: usize,
}

impl Evaluation {
    pub fn new(model: Arc<dyn Model>, data: Arc<Dataset>, mut findings: Findings) -> Self {
        if findings.translated == 0 || !findings.predictions.are_of(&data) || !findings.predictions.reads_stand_ins {
            let (alphabets, predictions) = (data.alphabets.clone(), Predictions::of(&data));
            findings = Findings { alphabets, predictions, ..Findings::new(findings.metrics) };
        }
        // A checkpoint has the names of recordings, and not their frames.
        if data.alphabets.source.has_recordings() {
            findings.alphabets.source = data.alphabets.source.clone();
        }
        let firsts = [data.undamaged_test(), &data.training.dev, &data.training.pairs].map(first_with_input);
        Self { model, firsts, data, findings, batch: SMALLEST_BATCH }
    }

    pub fn model(&self) -> &dyn Model {
        &*self.model
    }

    pub fn findings(&self) -> &Findings {
        &self.findings
    }

    fn total(&self) -> usize {
        self.firsts.iter().map(Vec::len).sum()
    }

    pub fn fraction(&self) -> f32 {
        self.findings.translated as f32 / self.total() as f32
    }

    pub fn is_over(&self) -> bool {
        self.findings.translated >= self.total()
    }

    /// Translates one more batch. The findings do not depend on the batches' sizes.
    pub fn step(&mut self) -> Result<(), Uncovered> {
        let start = Instant::now();
        for set in Set::ALL {
            let first = self.findings.translated - Predictions::offset(&self.data, set);
            let size = set.of(&self.data).len();
            if first < size {
                self.translate(set, first..size.min(first + self.batch))?;
                break;
            }
        }
        let batch = if start.elapsed() < BATCH_TIME { self.batch * 2 } else { self.batch / 2 };
        self.batch = batch.clamp(SMALLEST_BATCH, LARGEST_BATCH);
        Ok(())
    }

    /// Each input is translated once; a pair that repeats it gets the same translation, unless noise
    /// has made the two differ.
    fn translate(&mut self, set: Set, items: Range<usize>) -> Result<(), Uncovered> {
        let found = &mut self.findings;
        let pairs = set.of(&self.data);
        let offset = Predictions::offset(&self.data, set);
        let first = &self.firsts[set as usize];
        let new: Vec<usize> = items.clone().filter(|&item| first[item] == item).collect();
        let translations = if set == Set::Test {
            if let Some(item) = items.clone().find(|&item| !self.model.covers(pairs.get(item).source, &found.alphabets))
            {
                let input = found.alphabets.source.spell(pairs.get(item).source);
                return Err(Uncovered { number: item + 1, input });
            }
            let asked: Vec<_> = new.iter().map(|&item| pairs.get(item)).collect();
            let (translations, criteria) = self.model.examine(&asked, &mut found.alphabets);
            for (metric, count) in criteria {
                *found.criteria.entry(metric).or_default() += count as u64;
            }
            translations
        } else {
            let inputs: Vec<_> = new.iter().map(|&item| pairs.get(item).source).collect();
            self.model.translate(&inputs, &mut found.alphabets)
        };
        found.translated += items.len();
        let mut translations = new.into_iter().zip(translations).peekable();
        for item in items {
            let translation = match translations.next_if(|(new, _)| *new == item) {
                Some((_, translation)) => translation,
                None if pairs.get(item).source == pairs.get(first[item]).source => {
                    found.predictions.get(offset + first[item], pairs.get(first[item]).target)
                }
                None => self.model.translate(&[pairs.get(item).source], &mut found.alphabets).remove(0),
            };
            found.predictions.set(offset + item, pairs.get(item).target, translation);
        }
        Ok(())
    }

    pub fn results(&mut self, run: &Run) -> (Metrics, Basis, Predictions) {
        let Findings { mut metrics, alphabets, criteria, mut predictions, .. } = std::mem::take(&mut self.findings);
        predictions.alphabet = alphabets.target;
        let grader = Grader { run, data: &self.data, predictions: &predictions };
        let basis = grader.all(&mut metrics);
        metrics.extend(grader.own_machine(&*self.model));
        for (metric, count) in criteria {
            metrics.extend(percent(count, basis.inputs).map(|share| (metric, MetricValue::Real(share))));
        }
        (metrics, basis, predictions)
    }
}
