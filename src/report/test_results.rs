//! A run's translations of its test set, each with its verdict.

use std::sync::Arc;

use crate::eval::{Edit, Judge, Score, Set, Verdict, align};
use crate::fault::Fault;
use crate::learn::{Model, Translation};
use crate::scenario::Run;
use crate::store::{Predictions, Store, StoreError};
use crate::symbol::{Alphabet, Symbol};
use crate::task::{Dataset, Datasets, Task};

#[derive(Debug, thiserror::Error)]
pub enum ReportError {
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    Task(#[from] Fault),
}

pub struct TestResults {
    pub data: Arc<Dataset>,
    /// One for each test pair, from the first.
    pub verdicts: Vec<Verdict>,
    /// The first of those pairs with each input. Only these count towards a score.
    pub inputs: Vec<usize>,
    predictions: Predictions,
    judge: Judge,
}

impl TestResults {
    /// Those of a run that is done.
    pub fn stored(store: &Store, run: &Run, datasets: &Datasets) -> Result<Self, ReportError> {
        let data = datasets.get(&run.task, run.draw)?;
        let predictions = store.folder_of(run)?.predictions_of(&data)?;
        Ok(Self::new(&run.task, data.test.len(), data, predictions))
    }

    /// Has a model translate up to `most` test pairs.
    pub fn fresh(model: &dyn Model, task: &Task, data: Arc<Dataset>, most: usize) -> Self {
        let inputs: Vec<_> = data.test.sources().iter().take(most).collect();
        let mut alphabets = data.alphabets.clone();
        let mut predictions = Predictions::default();
        for (item, translation) in model.translate(&inputs, &mut alphabets).into_iter().enumerate() {
            predictions.set(item, data.test.get(item).target, translation);
        }
        predictions.alphabet = alphabets.target;
        Self::new(task, inputs.len(), data, predictions)
    }

    fn new(task: &Task, pairs: usize, data: Arc<Dataset>, predictions: Predictions) -> Self {
        let judge = Judge::new(task, &data, Set::Test);
        let verdict = |item| {
            let translation = predictions.get(item, data.test.get(item).target);
            judge.verdict(item, translation.accepted(), &predictions.alphabet)
        };
        let verdicts = (0..pairs).map(verdict).collect();
        let inputs = judge.inputs().iter().copied().filter(|&item| item < pairs).collect();
        Self { verdicts, inputs, data, predictions, judge }
    }

    pub fn score(&self) -> Score {
        self.inputs.iter().map(|&item| self.verdicts[item]).collect()
    }

    /// A translation against its nearest right output, both as they are scored.
    pub fn alignment(&self, item: usize) -> Vec<Edit> {
        let target = self.data.test.get(self.verdicts[item].nearest).target;
        align(
            &self.judge.as_scored(target, self.alphabet()),
            &self.judge.as_scored(&self.translation(item).output, self.alphabet()),
        )
    }

    /// A symbol of an [`alignment`](Self::alignment) as it is shown, without what the task ignores.
    pub fn scored_name(&self, symbol: Symbol) -> String {
        let name = self.alphabet().name(symbol);
        self.judge.name_as_scored(name).replace(' ', "␣")
    }

    pub fn translation(&self, item: usize) -> Translation {
        self.predictions.get(item, self.data.test.get(item).target)
    }

    /// Spells both the targets and the translations.
    pub fn alphabet(&self) -> &Alphabet {
        &self.predictions.alphabet
    }
}
