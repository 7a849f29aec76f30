//! Testing on the development set after each epoch, and keeping the best weights.

use serde::{Deserialize, Serialize};

use super::model::SrnModel;
use super::network::Weights;
use crate::eval::Edits;
use crate::symbol::Pair;

#[derive(Default, Serialize, Deserialize)]
pub struct EarlyStopping {
    /// The development pairs that this epoch's weights have translated, and the errors they made.
    pub tested: usize,
    errors: u64,
    pub best: Option<Best>,
}

#[derive(Serialize, Deserialize)]
pub struct Best {
    /// Counted from 1.
    pub epoch: usize,
    errors: u64,
    pub weights: Weights,
}

impl EarlyStopping {
    pub fn test(&mut self, model: &SrnModel, pairs: &[Pair<'_>]) {
        let inputs: Vec<_> = pairs.iter().map(|pair| pair.source).collect();
        for (pair, translation) in pairs.iter().zip(model.translations(&inputs)) {
            self.errors += Edits::between(pair.target, &translation.output).errors;
        }
        self.tested += pairs.len();
    }

    /// Ends an epoch's test. Returns the epochs that have passed since the best one.
    pub fn conclude(&mut self, epoch: usize, weights: Weights) -> usize {
        let errors = std::mem::take(&mut self.errors);
        self.tested = 0;
        let best = self.best.take().filter(|best| best.errors <= errors).unwrap_or(Best { epoch, errors, weights });
        epoch.saturating_sub(self.best.insert(best).epoch)
    }
}
