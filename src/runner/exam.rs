//! The final test of a trained model, in slices that can be saved and resumed.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::eval::{Judge, Metric, Metrics, Score, percent};
use crate::fst::shortest_difference;
use crate::learn::{Model, NoMachine};
use crate::store::Predictions;
use crate::symbol::{Alphabets, Pair, Symbol};
use crate::task::Dataset;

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
    /// How many pairs have been translated: the test set, then the training set.
    done: usize,
    test: Score,
    unseen: Score,
    train: Score,
    rejected: u64,
    criteria: BTreeMap<String, u64>,
    predictions: Predictions,
}

impl Findings {
    pub fn new(metrics: Metrics, data: &Dataset) -> Self {
        Self { metrics, alphabets: data.alphabets.clone(), ..Self::default() }
    }
}

pub struct Exam {
    model: Box<dyn Model>,
    data: Arc<Dataset>,
    findings: Findings,
    /// For each test pair, whether its input is also a training input.
    seen: Vec<bool>,
    judges: [Judge; 2],
}

impl Exam {
    pub fn new(model: Box<dyn Model>, data: Arc<Dataset>, findings: Findings) -> Self {
        let training = data.training.pairs.sources();
        let inputs: HashSet<&[Symbol]> = training.iter().collect();
        let longest = training.longest();
        let seen = data.test.sources().iter().map(|input| input.len() <= longest && inputs.contains(input)).collect();
        Self { model, data, findings, seen, judges: Default::default() }
    }

    pub fn model(&self) -> &dyn Model {
        &*self.model
    }

    pub fn findings(&self) -> &Findings {
        &self.findings
    }

    fn total(&self) -> usize {
        self.data.test.len() + self.data.training.pairs.len()
    }

    pub fn fraction(&self) -> f32 {
        self.findings.done as f32 / self.total() as f32
    }

    pub fn is_over(&self) -> bool {
        self.findings.done >= self.total()
    }

    /// Translates up to `batch` more pairs. The findings do not depend on the batches' sizes.
    pub fn step(&mut self, batch: usize) -> Result<(), Uncovered> {
        match self.findings.done.checked_sub(self.data.test.len()) {
            None => self.test(batch)?,
            Some(first) => self.recall(first, batch),
        }
        Ok(())
    }

    fn test(&mut self, batch: usize) -> Result<(), Uncovered> {
        let found = &mut self.findings;
        let test = &self.data.test;
        let items = found.done..test.len().min(found.done + batch);
        let pairs: Vec<Pair<'_>> = items.clone().map(|item| test.get(item)).collect();
        if let Some(item) = items.clone().find(|&item| !self.model.covers(test.get(item).source, &found.alphabets)) {
            return Err(Uncovered { number: item + 1, input: found.alphabets.source.spell(test.get(item).source) });
        }
        let (translations, criteria) = self.model.examine(&pairs, &mut found.alphabets);
        for (name, count) in criteria {
            *found.criteria.entry(name.to_owned()).or_default() += count as u64;
        }
        found.done = items.end;
        for (item, translation) in items.zip(translations) {
            let verdict = self.judges[0].verdict(test, item, translation.accepted());
            found.test.add(verdict);
            if !self.seen[item] {
                found.unseen.add(verdict);
            }
            found.rejected += u64::from(translation.is_rejected());
            found.predictions.push(item, test.get(item).target, translation);
        }
        Ok(())
    }

    /// Translates the training inputs.
    fn recall(&mut self, first: usize, batch: usize) {
        let found = &mut self.findings;
        let pairs = &self.data.training.pairs;
        let items = first..pairs.len().min(first + batch);
        found.done += items.len();
        let items: Vec<_> = items.filter(|&item| self.model.covers(pairs.get(item).source, &found.alphabets)).collect();
        let inputs: Vec<_> = items.iter().map(|&item| pairs.get(item).source).collect();
        for (&item, translation) in items.iter().zip(self.model.translate(&inputs, &mut found.alphabets)) {
            found.train.add(self.judges[1].verdict(pairs, item, translation.accepted()));
        }
    }

    /// A figure about no pairs at all is left out.
    pub fn results(&mut self) -> (Metrics, Predictions) {
        let Findings { mut metrics, alphabets, test, unseen, train, rejected, criteria, mut predictions, .. } =
            std::mem::take(&mut self.findings);
        let is_whole = train.sentences == self.data.training.pairs.len() as u64;
        let common = [
            ("sentence_accuracy", test.sentence_accuracy()),
            ("word_accuracy", test.word_accuracy()),
            ("edit_distance", test.edit_distance()),
            ("unseen_accuracy", unseen.sentence_accuracy()),
            ("train_accuracy", train.sentence_accuracy().filter(|_| is_whole)),
            ("rejected", percent(rejected, test.sentences)),
        ];
        let own = criteria.iter().map(|(name, &count)| (name.as_str(), percent(count, test.sentences)));
        for (name, value) in common.into_iter().chain(own) {
            metrics.extend(value.map(|value| (name.to_owned(), Metric::Real(value))));
        }
        if let Some(automaton) = &self.data.training.automaton {
            let is_equivalent = match self.model.machine() {
                Ok(machine) => Some(shortest_difference(&machine, automaton).is_none()),
                Err(NoMachine::DidNotClose { .. }) => Some(false),
                Err(NoMachine::NotFiniteState) => None,
            };
            metrics.extend(is_equivalent.map(|flag| ("equivalent".to_owned(), Metric::Flag(flag))));
        }
        predictions.alphabet = alphabets.target;
        (metrics, predictions)
    }
}
