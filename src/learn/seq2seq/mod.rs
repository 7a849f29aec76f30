//! A recurrent encoder and decoder (Sutskever and others 2014), with attention (Luong and others 2015).
//!
//! Two nets read the source, one each way. Side by side, their states are the memory m₁ … mₙ, and
//! their last states start the decoder:
//!
//! ```text
//! hₜ    = cell(hₜ₋₁, embed(yₜ₋₁))
//! aₜᵢ   = softmaxᵢ(hₜ · K mᵢ / √hidden)
//! p(yₜ) = softmax(O tanh(M [hₜ ; Σᵢ aₜᵢ mᵢ] + b) + c)
//! ```

mod keys;
mod network;
#[cfg(test)]
mod tests;

use self::keys::Seq2Seq;
use self::network::Net;
use crate::fault::Fault;
use crate::learn::Kind;
use crate::learn::neural::{self, Architecture, Plain, Vocabulary};
use crate::nn::{Blueprint, TrainingSettings};

pub const KIND: Kind = neural::kind::<Seq2Seq>();

impl Architecture for Seq2Seq {
    const KIND: &str = "seq2seq";
    const ABOUT: &str = "An encoder reads the whole source, and a decoder then writes the target. With attention, the \
        decoder looks back at the source at each step.";
    const TRAINING: TrainingSettings = TrainingSettings::USUAL;

    type Network = Net;
    type Tokenizer = Plain;

    fn check(&self) -> Result<(), Fault> {
        let odd = Fault::new("`hidden` must be even: each direction of the encoder takes half").under("hidden");
        if self.hidden.is_multiple_of(2) { Ok(()) } else { Err(odd) }
    }

    fn build(&self, vocabulary: Vocabulary, blueprint: &mut Blueprint) -> Net {
        Net::new(self, vocabulary, blueprint)
    }
}
