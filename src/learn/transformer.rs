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

use std::rc::Rc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use smart_default::SmartDefault;

use super::Kind;
use super::neural::{self, Architecture, MAX_LAYERS, MAX_UNITS, Plain, Vocabulary};
use crate::fault::Fault;
use crate::nn::{
    Attention, Blueprint, Embedding, Layout, Linear, Matrix, Network, Norm, Sequences, Steps, Tape, Token,
    TrainingSettings, Var, matrix_bytes,
};

pub const KIND: Kind = neural::kind::<Transformer>();

/// An encoder and a decoder made of attention.
#[derive(Clone, Debug, SmartDefault, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Transformer {
    /// How many learned numbers stand for a symbol, which is also the width of every layer.
    #[schemars(range(min = 2, max = MAX_UNITS))]
    #[default = 64]
    embedding: usize,
    /// The ReLU units in each layer.
    #[schemars(range(min = 1, max = MAX_UNITS))]
    #[default = 128]
    hidden: usize,
    /// The layers of the encoder, and again of the decoder.
    #[schemars(range(min = 1, max = MAX_LAYERS))]
    #[default = 2]
    layers: u8,
    /// How many ways each attention looks at once.
    #[schemars(range(min = 1, max = 64))]
    #[default = 4]
    heads: u8,
    /// How the net is told where a symbol stands.
    #[default(Positions::Sinusoidal)]
    positions: Positions,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Positions {
    /// Waves of many lengths are added to the embeddings.
    Sinusoidal,
    /// Queries and keys are turned by their place, so that self-attention sees distances.
    Rotary,
    /// It is not told. The encoder then sees its input as a bag of symbols.
    None,
}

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

    /// The weights of each head of the three attentions.
    fn pair_bytes(&self, _vocabulary: Vocabulary, source: usize, target: usize) -> u64 {
        let head = matrix_bytes(source + target, source) + matrix_bytes(target, target);
        u64::from(self.layers) * u64::from(self.heads) * head
    }

    /// The keys and values.
    fn state_bytes(&self, _source: usize, target: usize) -> u64 {
        2 * u64::from(self.layers) * matrix_bytes(target, self.embedding)
    }

    fn build(&self, vocabulary: Vocabulary, plan: &mut Blueprint) -> Net {
        let width = self.embedding;
        let attend = |plan: &mut _, side, layer, name| Attend::new(plan, &format!("{side}.{layer}.{name}"), width);
        let feed =
            |plan: &mut _, side, layer| FeedForward::new(plan, &format!("{side}.{layer}.feed"), width, self.hidden);
        Net {
            keys: self.clone(),
            source: Embedding::new(plan, "source", vocabulary.source_tokens(), width),
            encoder: (0..self.layers)
                .map(|i| EncoderLayer { own: attend(plan, "encoder", i, "own"), feed: feed(plan, "encoder", i) })
                .collect(),
            encoder_norm: Norm::new(plan, "encoder.norm", width),
            target: Embedding::new(plan, "target", vocabulary.target_tokens(), width),
            decoder: (0..self.layers)
                .map(|i| DecoderLayer {
                    own: attend(plan, "decoder", i, "own"),
                    cross: attend(plan, "decoder", i, "cross"),
                    feed: feed(plan, "decoder", i),
                })
                .collect(),
            decoder_norm: Norm::new(plan, "decoder.norm", width),
            output: Linear::new(plan, "output", width, vocabulary.target_tokens()),
        }
    }
}

pub struct Net {
    keys: Transformer,
    source: Embedding,
    encoder: Vec<EncoderLayer>,
    encoder_norm: Norm,
    target: Embedding,
    decoder: Vec<DecoderLayer>,
    decoder_norm: Norm,
    output: Linear,
}

struct EncoderLayer {
    own: Attend,
    feed: FeedForward,
}

struct DecoderLayer {
    own: Attend,
    cross: Attend,
    feed: FeedForward,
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
        for EncoderLayer { own, feed } in &self.encoder {
            (x, _) = own.to_itself(tape, x, &attention, rotary.as_ref(), None);
            x = feed.apply(tape, x);
        }
        let x = self.encoder_norm.apply(tape, x);
        let layers = self.decoder.iter().map(|layer| layer.cross.keys_and_values(tape, x)).collect();
        (Memory { layout: source.layout.clone(), layers }, Vec::new())
    }

    /// The state is each layer's keys and values of the steps that are done.
    fn decode(&self, tape: &mut Tape<'_>, memory: &Memory, state: &mut Vec<Var>, steps: &Steps<'_>) -> Var {
        let causal = Attention::causal(self.keys.heads.into(), steps);
        let across = Attention::across(self.keys.heads.into(), steps, &memory.layout);
        let (mut y, rotary) = self.embed(tape, self.target, steps.previous(), &steps.layout, steps.done);
        let past = std::mem::take(state);
        for (layer, DecoderLayer { own, cross, feed }) in self.decoder.iter().enumerate() {
            let seen;
            (y, seen) = own.to_itself(tape, y, &causal, rotary.as_ref(), past.as_chunks().0.get(layer));
            state.extend(seen);
            y = cross.to_source(tape, y, &across, memory.layers[layer]);
            y = feed.apply(tape, y);
        }
        let y = self.decoder_norm.apply(tape, y);
        tape.note("state", y);
        self.output.apply(tape, y)
    }
}

impl Net {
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

/// The cosines and sines that tell attention where a symbol stands. Of d columns, the k-th pair has
/// the angle t / 10000^(2k/d) at step t.
struct Angles {
    /// A row for each step.
    waves: Matrix,
    /// The step of each row of the batch.
    steps: Vec<usize>,
}

impl Angles {
    /// For sequences that have `done` steps behind them.
    fn new(layout: &Layout, done: usize, columns: usize) -> Rc<Self> {
        let mut waves = Matrix::zeros(layout.steps(), columns);
        for pair in 0..columns / 2 {
            let frequency = libm::powf(10_000.0, -((2 * pair) as f32) / columns as f32);
            for step in 0..layout.steps() {
                let (sin, cos) = libm::sincosf((done + step) as f32 * frequency);
                waves.values_mut(step)[2 * pair..][..2].copy_from_slice(&[cos, sin]);
            }
        }
        Rc::new(Self { waves, steps: layout.tabulate(|_, step| step) })
    }

    /// Sinusoidal positions.
    fn add(&self, tape: &mut Tape<'_>, x: Var) -> Var {
        let waves = tape.constant(tape.pool().copy(&self.waves));
        let waves = tape.pick(waves, self.steps.clone());
        tape.add(x, waves)
    }

    /// Rotary positions (Su and others 2021): turns each head's pairs by their angles.
    fn rotate(self: &Rc<Self>, tape: &mut Tape<'_>, x: Var) -> Var {
        let mut turned = tape.pool().copy(&tape[x]);
        self.turn(&mut turned, 1.0);
        let angles = self.clone();
        tape.record(turned, move |_, gradient, gradients, _| {
            angles.turn(gradient, -1.0);
            gradients.pass(x, gradient);
        })
    }

    fn turn(&self, x: &mut Matrix, sense: f32) {
        for (row, &step) in self.steps.iter().enumerate() {
            let (waves, _) = self.waves.values(step).as_chunks();
            for head in x.values_mut(row).as_chunks_mut().0.chunks_exact_mut(waves.len()) {
                for (pair, &[cos, sin]) in head.iter_mut().zip(waves) {
                    let [a, b] = *pair;
                    *pair = [a * cos - b * sense * sin, a * sense * sin + b * cos];
                }
            }
        }
    }
}
