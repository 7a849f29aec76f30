//! The weights and the forward pass.

use std::rc::Rc;

use super::keys::{Positions, Transformer};
use super::positions::Angles;
use crate::learn::neural::Vocabulary;
use crate::nn::{Attention, Blueprint, Embedding, Layout, Linear, Network, Norm, Sequences, Steps, Tape, Token, Var};

pub struct Net {
    keys: Transformer,
    source: Embedding,
    encoder: Vec<(Attend, FeedForward)>,
    encoder_norm: Norm,
    target: Embedding,
    /// Attention over itself, and then over the encoder.
    decoder: Vec<(Attend, Attend, FeedForward)>,
    decoder_norm: Norm,
    output: Linear,
}

pub struct Memory {
    layout: Rc<Layout>,
    /// The keys and values that each layer of the decoder makes of the encoder's output.
    layers: Vec<[Var; 2]>,
}

impl Network for Net {
    type Memory = Memory;

    fn encode(&self, tape: &mut Tape<'_>, source: &Sequences<'_>) -> (Memory, Vec<Var>) {
        let attention = Attention::within(self.keys.heads.into(), &source.layout);
        let (mut x, rotary) = self.embed(tape, self.source, source.packed(), &source.layout, 0);
        for (attend, feed_forward) in &self.encoder {
            (x, _) = attend.to_itself(tape, x, &attention, rotary.as_ref(), None);
            x = feed_forward.apply(tape, x);
        }
        let x = self.encoder_norm.apply(tape, x);
        let layers = self.decoder.iter().map(|(_, cross, _)| cross.keys_and_values(tape, x)).collect();
        (Memory { layout: source.layout.clone(), layers }, Vec::new())
    }

    /// The state is each layer's keys and values of the steps that are done.
    fn decode(&self, tape: &mut Tape<'_>, memory: &Memory, state: &mut Vec<Var>, steps: &Steps<'_>) -> Var {
        let causal = Attention::causal(self.keys.heads.into(), steps);
        let across = Attention::across(self.keys.heads.into(), steps, &memory.layout);
        let (mut y, rotary) = self.embed(tape, self.target, steps.previous(), &steps.layout, steps.done);
        let past = std::mem::take(state);
        for (layer, (attend, cross, feed_forward)) in self.decoder.iter().enumerate() {
            let seen;
            (y, seen) = attend.to_itself(tape, y, &causal, rotary.as_ref(), past.as_chunks().0.get(layer));
            state.extend(seen);
            y = cross.to_source(tape, y, &across, memory.layers[layer]);
            y = feed_forward.apply(tape, y);
        }
        let y = self.decoder_norm.apply(tape, y);
        tape.note("state", y);
        self.output.apply(tape, y)
    }
}

impl Net {
    pub fn new(keys: &Transformer, vocabulary: Vocabulary, plan: &mut Blueprint) -> Self {
        let width = keys.embedding;
        let attend = |plan: &mut _, side, layer, name| Attend::new(plan, &format!("{side}.{layer}.{name}"), width);
        let feed =
            |plan: &mut _, side, layer| FeedForward::new(plan, &format!("{side}.{layer}.feed"), width, keys.hidden);
        Self {
            keys: keys.clone(),
            source: Embedding::new(plan, "source", vocabulary.source_tokens(), width),
            encoder: (0..keys.layers).map(|i| (attend(plan, "encoder", i, "own"), feed(plan, "encoder", i))).collect(),
            encoder_norm: Norm::new(plan, "encoder.norm", width),
            target: Embedding::new(plan, "target", vocabulary.target_tokens(), width),
            decoder: (0..keys.layers)
                .map(|i| {
                    (attend(plan, "decoder", i, "own"), attend(plan, "decoder", i, "cross"), feed(plan, "decoder", i))
                })
                .collect(),
            decoder_norm: Norm::new(plan, "decoder.norm", width),
            output: Linear::new(plan, "output", width, vocabulary.target_tokens()),
        }
    }

    /// The tokens as vectors, and the angles of rotary positions if it has those.
    fn embed(
        &self,
        tape: &mut Tape<'_>,
        embedding: Embedding,
        tokens: Vec<Token>,
        layout: &Layout,
        done: usize,
    ) -> (Var, Option<Rc<Angles>>) {
        let width = self.keys.embedding;
        let x = embedding.apply(tape, tokens);
        match self.keys.positions {
            Positions::Sinusoidal => (Angles::new(layout, done, width).add(tape, x), None),
            Positions::Rotary => (x, Some(Angles::new(layout, done, width / usize::from(self.keys.heads)))),
            Positions::None => (x, None),
        }
    }
}

fn residual(tape: &mut Tape<'_>, x: Var, change: Var) -> Var {
    let change = tape.dropout(change);
    tape.add(x, change)
}

struct Attend {
    norm: Norm,
    query: Linear,
    key: Linear,
    value: Linear,
    out: Linear,
}

impl Attend {
    fn new(plan: &mut Blueprint, name: &str, width: usize) -> Self {
        let norm = Norm::new(plan, &format!("{name}.norm"), width);
        let [query, key, value, out] = ["query", "key", "value", "out"]
            .map(|part| Linear::unbiased(plan, &format!("{name}.{part}"), width, width));
        Self { norm, query, key, value, out }
    }

    fn keys_and_values(&self, tape: &mut Tape<'_>, x: Var) -> [Var; 2] {
        [self.key.apply(tape, x), self.value.apply(tape, x)]
    }

    /// Also gives the keys and values that it saw: those of the `past`, and these steps' own.
    fn to_itself(
        &self,
        tape: &mut Tape<'_>,
        x: Var,
        attention: &Attention,
        rotary: Option<&Rc<Angles>>,
        past: Option<&[Var; 2]>,
    ) -> (Var, [Var; 2]) {
        let normal = self.norm.apply(tape, x);
        let mut q = self.query.apply(tape, normal);
        let [mut k, mut v] = self.keys_and_values(tape, normal);
        if let Some(angles) = rotary {
            q = angles.rotate(tape, q);
            k = angles.rotate(tape, k);
        }
        if let Some(&[past_k, past_v]) = past {
            k = tape.append(vec![past_k, k]);
            v = tape.append(vec![past_v, v]);
        }
        let (context, _) = attention.apply(tape, q, k, v);
        let change = self.out.apply(tape, context);
        (residual(tape, x, change), [k, v])
    }

    fn to_source(&self, tape: &mut Tape<'_>, y: Var, attention: &Attention, [k, v]: [Var; 2]) -> Var {
        let normal = self.norm.apply(tape, y);
        let q = self.query.apply(tape, normal);
        let (context, weights) = attention.apply(tape, q, k, v);
        tape.note("attention", weights);
        let change = self.out.apply(tape, context);
        residual(tape, y, change)
    }
}

struct FeedForward {
    norm: Norm,
    up: Linear,
    down: Linear,
}

impl FeedForward {
    fn new(plan: &mut Blueprint, name: &str, width: usize, hidden: usize) -> Self {
        Self {
            norm: Norm::new(plan, &format!("{name}.norm"), width),
            up: Linear::new(plan, &format!("{name}.up"), width, hidden),
            down: Linear::new(plan, &format!("{name}.down"), hidden, width),
        }
    }

    fn apply(&self, tape: &mut Tape<'_>, x: Var) -> Var {
        let normal = self.norm.apply(tape, x);
        let hidden = self.up.apply(tape, normal);
        let hidden = tape.relu(hidden);
        let change = self.down.apply(tape, hidden);
        residual(tape, x, change)
    }
}
