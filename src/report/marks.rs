//! A run's translations of its test set, each with its verdict.

use std::sync::Arc;

use crate::eval::{Judge, Verdict};
use crate::fault::Fault;
use crate::learn::{Model, Translation};
use crate::scenario::Run;
use crate::store::{Predictions, Store, StoreError};
use crate::symbol::Alphabet;
use crate::task::{Dataset, Datasets};

#[derive(Debug, thiserror::Error)]
pub enum ReportError {
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    Task(#[from] Fault),
}

pub struct Marks {
    pub data: Arc<Dataset>,
    /// One for each test pair, from the first.
    pub verdicts: Vec<Verdict>,
    predictions: Predictions,
}

impl Marks {
    /// Those of a run that is done.
    pub fn stored(store: &Store, run: &Run, datasets: &Datasets) -> Result<Self, ReportError> {
        let folder = store.run(&run.name);
        let missing = || StoreError::damaged(folder.path(), "it has no predictions; `translab run` trains it again");
        let predictions = folder.predictions()?.ok_or_else(missing)?;
        let data = datasets.get(&run.task, run.draw)?;
        Ok(Self::new(data.test.len(), data, predictions))
    }

    /// Has a model translate up to `most` test pairs.
    pub fn fresh(model: &dyn Model, data: Arc<Dataset>, most: usize) -> Self {
        let inputs: Vec<_> = data.test.sources().iter().take(most).collect();
        let mut alphabets = data.alphabets.clone();
        let mut predictions = Predictions::default();
        for (item, translation) in model.translate(&inputs, &mut alphabets).into_iter().enumerate() {
            predictions.push(item, data.test.get(item).target, translation);
        }
        predictions.alphabet = alphabets.target;
        Self::new(inputs.len(), data, predictions)
    }

    fn new(pairs: usize, data: Arc<Dataset>, predictions: Predictions) -> Self {
        let judge = Judge::default();
        let verdict = |item| {
            let translation = predictions.get(item, data.test.get(item).target);
            judge.verdict(&data.test, item, translation.accepted())
        };
        Self { verdicts: (0..pairs).map(verdict).collect(), data, predictions }
    }

    pub fn translation(&self, item: usize) -> Translation {
        self.predictions.get(item, self.data.test.get(item).target)
    }

    /// Spells both the targets and the translations.
    pub fn alphabet(&self) -> &Alphabet {
        &self.predictions.alphabet
    }
}
