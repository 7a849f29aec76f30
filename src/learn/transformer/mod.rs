//! The transformer (Vaswani and others 2017), with each layer normalised before it and not after.
//!
//! Both sides embed their symbols and then pass them through some layers of blocks, each of which is
//!
//! ```text
//! x ← x + dropout(f(norm(x)))
//! ```
//!
//! In a layer, f is first attention over the side's own steps, then in the decoder attention over the
//! encoder's output, and last two linear maps with a ReLU between them. One more norm ends each side.

mod keys;
mod network;
mod positions;
#[cfg(test)]
mod tests;

use self::keys::Transformer;
use self::network::Net;
use crate::fault::Fault;
use crate::learn::Kind;
use crate::learn::neural::{self, Architecture, Plain, Vocabulary};
use crate::nn::{Blueprint, TrainingSettings};

pub const KIND: Kind = neural::kind::<Transformer>();

impl Architecture for Transformer {
    const KIND: &str = "transformer";
    const ABOUT: &str = "A transformer has no recurrence: each symbol that it writes comes from attention to the source \
        and to what it has written so far.";
    const TRAINING: TrainingSettings = TrainingSettings { rate: 0.005, ..TrainingSettings::USUAL };

    type Network = Net;
    type Tokenizer = Plain;

    fn check(&self) -> Result<(), Fault> {
        if self.heads > 0 && self.embedding.is_multiple_of(2 * usize::from(self.heads)) {
            return Ok(());
        }
        let message = format!("{} heads cannot each take an even share of {} numbers", self.heads, self.embedding);
        Err(Fault::new(message).help("make `embedding` a multiple of twice `heads`").under("embedding"))
    }

    fn build(&self, vocabulary: Vocabulary, blueprint: &mut Blueprint) -> Net {
        Net::new(self, vocabulary, blueprint)
    }
}
