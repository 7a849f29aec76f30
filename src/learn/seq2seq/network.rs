//! The weights and the forward pass.

use std::rc::Rc;

use super::keys::Seq2Seq;
use crate::learn::neural::Vocabulary;
use crate::nn::{
    Attention, Bidirectional, Blueprint, Embedding, Layout, Linear, Network, Recurrent, Sequences, Steps, Tape, Var,
};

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

impl Net {
    pub fn new(keys: &Seq2Seq, vocabulary: Vocabulary, plan: &mut Blueprint) -> Self {
        let Seq2Seq { cell, attention, hidden, embedding, layers } = *keys;
        Self {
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
