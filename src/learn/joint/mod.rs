//! The joint learner: an n-gram and two small networks over aligned symbols.
//!
//! A source string is read as *letters*, closed by an end mark. Alignment gives each letter a
//! *label*, a possibly empty target string; a letter with its label is a *token*, and a letter's
//! tokens are its *candidates*. To translate is to choose a candidate for each letter.
//!
//! In training, [`align`] labels the pairs, [`ngram`] counts the tokens and [`trainer`] fits the networks,
//! pausing once for [`tuning`]. [`decode`] searches with what they made, unless [`repeats`] has the input.

mod align;
mod corpus;
mod decode;
mod inputs;
mod keys;
mod lattice;
mod learner;
mod model;
mod network;
mod ngram;
mod repeats;
#[cfg(test)]
mod tests;
mod trace;
mod trained;
mod trainer;
mod tuning;
mod weights;

use std::sync::Arc;

use schemars::JsonSchema;

use self::inputs::Inputs;
use self::keys::JointRecipe;
use self::learner::JointLearner;
use self::network::TILE;
use self::trained::JointModel;
use self::weights::SymbolWeights;
use crate::eval::Metric;
use crate::fault::Fault;
use crate::learn::{Dynamics, Kind, Labels, LearnError, Recipe, Search, Start, Term, from_keys};
use crate::nn::matrix_bytes;
use crate::task::{TaskSize, TrainingSet};

fn tokens(size: &TaskSize) -> f64 {
    size.pairs as f64 * (size.mean_length + 1.0)
}

pub const KIND: Kind = Kind {
    name: "joint",
    schema: JointRecipe::json_schema,
    resolve: |keys| Ok(Arc::new(JointRecipe::resolve(from_keys(keys)?)?)),
    load: |saved| Ok(Box::new(JointModel::load(saved)?)),
    search_keys: &["beam", "margin"],
    defaults_for: Kind::SAME_ON_ANY_TASK,
};

impl Recipe for JointRecipe {
    fn labels(&self) -> Labels {
        Labels {
            about: "The joint model aligns each source symbol with a piece of the target. An n-gram and two small \
            nets then choose each symbol's piece.",
            terms: &[
                Term("pass", "One round over the training pairs: first of alignment, then of training the nets."),
                Term("symbols", "The share of the training symbols that get the right piece."),
                Term(
                    "cross-entropy",
                    "How surprised the model is by the training pairs. It jumps where alignment ends.",
                ),
            ],
            dynamics: Dynamics::Fitting,
            right: "symbols",
            step: "pass",
            size: "symbols",
            cost: "cross-entropy",
            bulk: Some(Metric::Weights),
            columns: &[Metric::Epochs],
            convergence: None,
        }
    }

    fn fits(&self, size: &TaskSize) -> Result<(), Fault> {
        self.check_ngrams(tokens(size) as usize)?;
        // Every source symbol has a token at least; how many more, only alignment tells.
        self.check_weights(Inputs::new(self, size.source_symbols, size.target_symbols).len() + size.source_symbols)
    }

    fn memory(&self, size: &TaskSize) -> u64 {
        const BYTES_PER_NGRAM: f64 = 16.0;
        const LABELS_PER_LETTER: usize = 30;
        let outputs = (LABELS_PER_LETTER * size.source_symbols).min(tokens(size) as usize);
        let rows = Inputs::new(self, size.source_symbols, size.target_symbols).len() + outputs;
        // Two networks, and a copy of each for a checkpoint, for a model to show and for another search.
        let networks = 8 * matrix_bytes(rows, self.hidden.next_multiple_of(TILE));
        // Alignment is over before the networks are made. It too is copied for a checkpoint.
        let alignment = 2 * SymbolWeights::bytes(size.source_symbols, size.target_symbols);
        networks.max(alignment) + (tokens(size) * self.order as f64 * BYTES_PER_NGRAM) as u64
    }

    /// Each hypothesis has its hidden units, and a trail of its tokens.
    fn working_memory(&self, _: &TaskSize, [_, longest]: [usize; 2], search: Option<Search>) -> u64 {
        const BYTES_PER_TOKEN: u64 = 64;
        let units = matrix_bytes(2, self.hidden.next_multiple_of(TILE));
        search.map_or(self.beam, |search| search.beam) as u64 * (units + BYTES_PER_TOKEN * longest as u64)
    }

    fn effort(&self, size: &TaskSize) -> f64 {
        tokens(size) * (1e-6 + 2e-7 * (self.epochs * self.hidden.div_ceil(TILE)) as f64)
    }

    fn start(&self, data: Arc<TrainingSet>, seed: u64, saved: Option<&[u8]>) -> Result<Start, LearnError> {
        let mut learner = JointLearner::new(self.clone(), data, seed);
        if let Some(saved) = saved {
            learner.restore(saved)?;
        }
        Ok(Start::training(learner))
    }
}
