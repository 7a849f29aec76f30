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

use std::rc::Rc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use smart_default::SmartDefault;

use super::Kind;
use super::neural::{self, Architecture, MAX_LAYERS, MAX_UNITS, Plain, Vocabulary};
use crate::fault::Fault;
use crate::nn::{
    Attention, Bidirectional, Blueprint, Cell, Embedding, Layout, Linear, Network, Recurrent, Sequences, Steps, Tape,
    TrainingSettings, Var,
};

pub const KIND: Kind = neural::kind::<Seq2Seq>();

/// A recurrent encoder and decoder.
#[derive(Clone, Debug, SmartDefault, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Seq2Seq {
    /// The recurrent cell.
    #[default(Cell::Lstm)]
    cell: Cell,
    /// Whether the decoder may look back at the source. Without it, all must pass through one vector.
    #[default = true]
    attention: bool,
    /// The decoder's units. Each direction of the encoder has half as many.
    #[schemars(range(min = 2, max = MAX_UNITS))]
    #[default = 128]
    hidden: usize,
    /// How many learned numbers stand for a symbol.
    #[schemars(range(min = 1, max = MAX_UNITS))]
    #[default = 32]
    embedding: usize,
    /// The layers of the encoder, and again of the decoder.
    #[schemars(range(min = 1, max = MAX_LAYERS))]
    #[default = 1]
    layers: u8,
}

impl Architecture for Seq2Seq {
    const KIND: &str = "seq2seq";
    const ABOUT: &str = "An encoder reads the whole source, and a decoder then writes the target. With attention, the \
        decoder looks back at the source at each step.";
    const TRAINING: TrainingSettings = TrainingSettings::USUAL;

    type Network = Net;
    type Tokenizer = Plain;

    fn check(&self) -> Result<(), Fault> {
        neural::even_hidden(self.hidden)
    }

    fn build(&self, vocabulary: Vocabulary, plan: &mut Blueprint) -> Net {
        let Seq2Seq { cell, attention, hidden, embedding, layers } = *self;
        Net {
            source: Embedding::new(plan, "source", vocabulary.source_tokens(), embedding),
            encoder: Bidirectional::new(plan, "encoder", cell, embedding, hidden, layers),
            target: Embedding::new(plan, "target", vocabulary.target_tokens(), embedding),
            decoder: Recurrent::new(plan, "decoder", cell, embedding, hidden, layers),
            key: attention.then(|| Linear::unbiased(plan, "key", hidden, hidden)),
            mix: Linear::new(plan, "mix", if attention { 2 * hidden } else { hidden }, hidden),
            output: Linear::new(plan, "output", hidden, vocabulary.target_tokens()),
        }
    }
}

pub struct Net {
    source: Embedding,
    encoder: Bidirectional,
    target: Embedding,
    decoder: Recurrent,
    /// K; none without attention.
    key: Option<Linear>,
    /// M and b.
    mix: Linear,
    /// O and c.
    output: Linear,
}

pub struct Memory {
    layout: Rc<Layout>,
    /// The mᵢ.
    states: Var,
    /// The K mᵢ.
    keys: Option<Var>,
}

impl Network for Net {
    type Memory = Memory;

    fn encode(&self, tape: &mut Tape<'_>, source: &Sequences<'_>) -> (Memory, Vec<Var>) {
        let x = self.source.apply(tape, source.packed());
        let x = tape.dropout(x);
        let (states, summary) = self.encoder.read(tape, x, &source.layout);
        let states = tape.dropout(states);
        let keys = self.key.map(|key| key.apply(tape, states));
        (Memory { layout: source.layout.clone(), states, keys }, self.decoder.state(summary))
    }

    // Attention never feeds back into the cell, so each line here takes all the steps at once.
    fn decode(&self, tape: &mut Tape<'_>, memory: &Memory, state: &mut Vec<Var>, steps: &Steps<'_>) -> Var {
        let y = self.target.apply(tape, steps.previous());
        let y = tape.dropout(y);
        let mut h = self.decoder.resume(tape, y, &steps.layout, state);
        tape.note("state", h);
        if let Some(keys) = memory.keys {
            let (context, a) = Attention::across(1, steps, &memory.layout).apply(tape, h, keys, memory.states);
            tape.note("attention", a);
            h = tape.join(h, context);
        }
        let mixed = self.mix.apply(tape, h);
        let mixed = tape.tanh(mixed);
        let mixed = tape.dropout(mixed);
        self.output.apply(tape, mixed)
    }
}
