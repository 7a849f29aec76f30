//! The final evaluation of a trained model, in batches, so that it can be saved and resumed.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use crate::cores;
use crate::eval::{Basis, Metric, MetricValue, Metrics, Set, percent};
use crate::learn::{Model, Translation};
use crate::scenario::Run;
use crate::store::{Grader, Predictions};
use crate::symbol::{Alphabets, Pair};
use crate::task::{Dataset, first_with_input};

/// The batch of each thread doubles while it takes less than this, and otherwise halves.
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
    /// Each thread's copy of the task's alphabets, with the unknown symbols that the model has written there.
    alphabets: Vec<Option<Alphabets>>,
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
        Self { model, firsts, data, findings, batch: SMALLEST_BATCH, alphabets: Vec::new() }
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
                self.translate(set, first..size.min(first + self.batch * cores::at_hand()))?;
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
        let data = self.data.clone();
        let pairs = set.of(&data);
        let offset = Predictions::offset(&data, set);
        let is_uncovered = |&item: &usize| !self.model.covers(pairs.get(item).source, &self.findings.alphabets);
        if let Some(item) = items.clone().filter(|_| set == Set::Test).find(is_uncovered) {
            return Err(Uncovered { number: item + 1, input: data.alphabets.source.spell(pairs.get(item).source) });
        }
        let new: Vec<usize> = items.clone().filter(|&item| self.firsts[set as usize][item] == item).collect();
        let translations = self.translate_in_shares(set, &Vec::from_iter(new.iter().map(|&item| pairs.get(item))));
        let (found, first) = (&mut self.findings, &self.firsts[set as usize]);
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

    /// Also counts the test pairs that meet the model's own criteria.
    fn translate_in_shares(&mut self, set: Set, pairs: &[Pair<'_>]) -> Vec<Translation> {
        let known = self.data.alphabets.target.len();
        let done = cores::map_with(&mut self.alphabets, cores::cut(pairs.len(), self.batch), |alphabets, share| {
            let pairs = &pairs[share];
            let alphabets = alphabets.get_or_insert_with(|| self.data.alphabets.clone());
            let inputs = || Vec::from_iter(pairs.iter().map(|pair| pair.source));
            let (translations, criteria) = match set {
                Set::Test => self.model.examine(pairs, alphabets),
                _ => (self.model.translate(&inputs(), alphabets), Vec::new()),
            };
            // Each thread numbers unknown symbols in its own way, so they go by name.
            let written = translations.iter().flat_map(|translation| &translation.output);
            let unknown = written.filter(|symbol| symbol.index() >= known);
            let names = Vec::from_iter(unknown.map(|&symbol| alphabets.target.name(symbol).to_owned()));
            (translations, names, criteria)
        });
        let mut all = Vec::with_capacity(pairs.len());
        for (mut translations, names, criteria) in done {
            let written = translations.iter_mut().flat_map(|translation| &mut translation.output);
            for (symbol, name) in written.filter(|symbol| symbol.index() >= known).zip(names) {
                *symbol = self.findings.alphabets.target.intern(&name);
            }
            all.extend(translations);
            for (metric, count) in criteria {
                *self.findings.criteria.entry(metric).or_default() += count as u64;
            }
        }
        all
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
