//! The final test of a trained model, in slices that can be saved and resumed.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::extracted::{beside_model, equivalence};
use crate::eval::{Metric, MetricValue, Metrics, percent};
use crate::extract::{Extraction, Limits};
use crate::learn::{LearnError, Model, NoMachine, Step};
use crate::scenario::Run;
use crate::store::{Grader, Predictions};
use crate::symbol::{Alphabets, Pairs};
use crate::task::{Dataset, Task, distinct_inputs, first_with_input};

/// A list of another program's translations lacks a test input.
#[derive(Debug, thiserror::Error)]
#[error(
    "the predictions have no line for test input {number}, `{input}`; spell each source as `translab sample` prints it"
)]
pub struct Uncovered {
    number: usize,
    input: String,
}

/// All that an exam has found so far.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Findings {
    /// The learner's own.
    metrics: Metrics,
    alphabets: Alphabets,
    /// How many pairs have been translated, in the order of [`Predictions`]. The first release saved
    /// another count under another name, so its exams start again.
    #[serde(default)]
    translated: usize,
    criteria: BTreeMap<Metric, u64>,
    predictions: Predictions,
}

impl Findings {
    pub fn new(metrics: Metrics, data: &Dataset) -> Self {
        Self { metrics, alphabets: data.alphabets.clone(), ..Self::default() }
    }
}

pub struct Exam {
    model: Arc<dyn Model>,
    data: Arc<Dataset>,
    findings: Findings,
    /// For each test, dev and training pair, the first of its set with the same input.
    firsts: [Vec<usize>; 3],
    /// With whether it has more to do. It is not saved: it is bounded, and comes out the same when begun again.
    extraction: Option<(Extraction, Step)>,
}

fn sets(data: &Dataset) -> [&Pairs; 3] {
    [&data.test, &data.training.dev, &data.training.pairs]
}

impl Exam {
    pub fn new(run: &Run, model: Arc<dyn Model>, data: Arc<Dataset>, findings: Findings) -> Self {
        let findings = if findings.translated == 0 { Findings::new(findings.metrics, &data) } else { findings };
        let begin = || (Extraction::new(&*model, data.training.pairs.sources(), Limits::default()), Step::More);
        let extraction = run.extracts_from.is_some().then(begin);
        Self { model, firsts: sets(&data).map(first_with_input), data, findings, extraction }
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
        let translated = self.findings.translated as f32 / self.total() as f32;
        self.extraction.as_ref().map_or(translated, |(extraction, _)| translated.midpoint(extraction.fraction()))
    }

    pub fn is_over(&self) -> bool {
        self.findings.translated >= self.total() && !matches!(self.extraction, Some((_, Step::More)))
    }

    /// One step of the extraction, if the run asks for one.
    pub fn extract(&mut self) -> Result<(), LearnError> {
        if let Some((extraction, step)) = &mut self.extraction {
            *step = extraction.step(&*self.model)?;
        }
        Ok(())
    }

    /// Translates up to `batch` more pairs. The findings do not depend on the batches' sizes.
    pub fn step(&mut self, batch: usize) -> Result<(), Uncovered> {
        let mut offset = 0;
        for (set, size) in sets(&self.data).map(Pairs::len).into_iter().enumerate() {
            let start = self.findings.translated - offset;
            if start < size {
                return self.translate(set, offset, start..size.min(start + batch));
            }
            offset += size;
        }
        Ok(())
    }

    /// Some pairs of one of the three sets, which the predictions number from `offset`.
    fn translate(&mut self, set: usize, offset: usize, items: Range<usize>) -> Result<(), Uncovered> {
        let found = &mut self.findings;
        let pairs = sets(&self.data)[set];
        let first = &self.firsts[set];
        let new: Vec<usize> = items.clone().filter(|&item| first[item] == item).collect();
        let translations = if set == 0 {
            if let Some(&item) = new.iter().find(|&&item| !self.model.covers(pairs.get(item).source, &found.alphabets))
            {
                return Err(Uncovered {
                    number: item + 1,
                    input: found.alphabets.source.spell(pairs.get(item).source),
                });
            }
            let asked: Vec<_> = new.iter().map(|&item| pairs.get(item)).collect();
            let (translations, criteria) = self.model.examine(&asked, &mut found.alphabets);
            for (name, count) in criteria {
                *found.criteria.entry(name).or_default() += count as u64;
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
                None => found.predictions.get(offset + first[item], pairs.get(first[item]).target),
            };
            found.predictions.push(offset + item, pairs.get(item).target, translation);
        }
        Ok(())
    }

    pub fn results(&mut self, task: &Task) -> (Metrics, Predictions) {
        let Findings { mut metrics, alphabets, criteria, mut predictions, .. } = std::mem::take(&mut self.findings);
        predictions.alphabet = alphabets.target;
        let grader = Grader { task: Some(task), data: &self.data, predictions: &predictions };
        metrics.extend(grader.all());
        let inputs = distinct_inputs(&self.data.test).len() as u64;
        for (name, count) in criteria {
            metrics.extend(percent(count, inputs).map(|share| (name, MetricValue::Real(share))));
        }
        let machine = match &self.extraction {
            Some((extraction, _)) => Ok(extraction.chosen().machine),
            None => self.model.machine(),
        };
        if matches!(machine, Ok(_) | Err(NoMachine::DidNotClose { .. })) {
            metrics.extend(equivalence(machine.as_ref().ok(), &self.data));
        }
        if let Ok(machine) = &machine
            && (self.extraction.is_some() || !self.model.is_machine())
        {
            metrics.extend(beside_model(machine, &grader));
        }
        (metrics, predictions)
    }
}
