//! A neural transducer over edit actions, after Makarov and Clematide (2018).
//!
//! A pointer starts at the source's first letter. At each step the net chooses an [`action`], which
//! may write a symbol and may move the pointer on. With m the states of a two-way LSTM over the source:
//!
//! ```text
//! hₜ    = LSTM(hₜ₋₁, [embed(aₜ₋₁) ; m[pointer] ; Σ embed(feature)])
//! p(aₜ) = softmax(O [hₜ ; m[pointer]] + c)
//! ```
//!
//! The actions that it learns are the cheapest path of a [`distance`] fitted to the pairs. Several
//! such nets are trained side by side, and vote on each action.

mod action;
mod distance;
mod keys;
mod network;
#[cfg(test)]
mod tests;
mod tokenizer;

use self::keys::Editor;
use self::network::Net;
use self::tokenizer::Edits;
use crate::fault::Fault;
use crate::learn::Kind;
use crate::learn::Term;
use crate::learn::neural::{self, Architecture, Vocabulary, Workings};
use crate::learn::view::{Cell, Trace};
use crate::nn::{Blueprint, Ensemble, TrainingSettings};

pub const KIND: Kind = neural::kind::<Editor>();

impl Architecture for Editor {
    const KIND: &str = "editor";
    const ABOUT: &str = "The editor moves a pointer along the source, and at each step copies, replaces, deletes or \
        inserts a symbol.";
    const TRAINING: TrainingSettings = TrainingSettings { rate: 0.02, decay: 0.03, ..TrainingSettings::USUAL };
    const BEAM: u8 = 4;

    type Network = Ensemble<Net>;
    type Tokenizer = Edits;

    fn check(&self) -> Result<(), Fault> {
        let odd = Fault::new("`hidden` must be even: each direction of the encoder takes half").under("hidden");
        if self.hidden.is_multiple_of(2) { Ok(()) } else { Err(odd) }
    }

    fn build(&self, vocabulary: Vocabulary, blueprint: &mut Blueprint) -> Ensemble<Net> {
        Ensemble((0..self.nets.max(1)).map(|net| Net::new(self, vocabulary, &net.to_string(), blueprint)).collect())
    }

    fn epochs(&self, _vocabulary: Vocabulary, pairs: f64, _batch: usize) -> f64 {
        1450.0 / pairs.sqrt()
    }

    fn trace(workings: &Workings<'_>) -> Trace {
        let mut trace = workings.trace();
        let (features, _) = workings.alphabets.source.split_features(workings.input);
        trace.columns.insert(0, Term("pointer", "The source symbol that the net is at."));
        if let Some(last) = trace.columns.last_mut() {
            *last = Term("likeliest actions", "The first is taken. All but an insertion move the pointer on.");
        }
        for (done, step) in trace.steps.iter_mut().enumerate() {
            let place = features.len() + action::moves(&workings.written[..done]);
            step.position = (place < workings.input.len()).then_some(place);
            step.attention = (0..=workings.input.len()).map(|other| f32::from(other == place)).collect();
            step.cells.insert(0, Cell::Text(workings.symbol_at(place)));
        }
        trace
    }
}
