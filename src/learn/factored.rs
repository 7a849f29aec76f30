//! Ñeco and Forcada's asynchronous net, with its second-order tensor factored and with room to write late.
//!
//! What a cycle reads gives it a gate g and biases b and c. Vectors are rows:
//!
//! ```text
//! f = (h V) ⊙ g        h′ = tanh(f U + b)        z = f O + c
//! OutLen = σ(z₀)       y = softmax(z₁ … z_Γ)     AdvIn = σ(z_last)
//! ```
//!
//! A cycle writes the likeliest of y if OutLen ≥ ½. End marks follow the input, and training keeps the first cycles
//! silent. So the net learns to write a little behind what it reads, and has seen what comes next when it does.
//!
//! On symbols, g − 1, b and c are rows of tables, and h′ is the next state. If AdvIn ≤ ½, one ε-cycle follows. It
//! computes y from h′ with the rows for ε, always writes, and leaves the state as it is.
//!
//! On frames, g − 1, b and c are linear in the frames, and the next state is h + 0.3 (h′ − h). Every cycle reads, so
//! there is no AdvIn. A sound lasts for many cycles, so a symbol that the cycle before had is not written again.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use smart_default::SmartDefault;

use super::aligning::{self, Aligner, AligningNet, Input, InputShape, pack_frames, pack_tokens};
use super::neural::MAX_UNITS;
use super::{Kind, Reads};
use crate::nn::lattice::{Emission, SlotRules, Slots};
use crate::nn::{Blueprint, Embedding, Init, Layout, Linear, Tape, Token, TrainingSettings, Var};

pub const KIND: Kind = aligning::kind::<Factored>();

/// How a net keeps time.
struct Timing {
    /// The cycles at the start that training keeps silent.
    silent: usize,
    end_marks: usize,
    /// The share of h′ in the next state.
    renewal: f32,
}

impl Timing {
    /// On frames it waits for about as long as a symbol lasts. If it waited longer, it would have to queue symbols.
    fn of(source: InputShape) -> Self {
        match source {
            InputShape::Symbols { .. } => Self { silent: 2, end_marks: 4, renewal: 1.0 },
            InputShape::Frames { symbol_steps, .. } => Self { silent: symbol_steps.min(5), end_marks: 5, renewal: 0.3 },
        }
    }
}

/// AdvIn's first bias, which makes ε-cycles rare until they are needed. It was chosen on the dev files of lexicons,
/// where some seeds did worse at 3, and far worse at 0.
const EAGER_TO_READ: f32 = 1.5;

/// The asynchronous net with a factored tensor, for lexicons and for speech.
#[derive(Clone, Debug, SmartDefault, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Factored {
    /// The tanh units of the state.
    #[schemars(range(min = 1, max = MAX_UNITS))]
    #[default = 128]
    hidden: usize,
    /// How many factors the tensor has. The input scales each of them.
    #[schemars(range(min = 1, max = MAX_UNITS))]
    #[default = 128]
    rank: usize,
}

impl Aligner for Factored {
    const KIND: &str = "factored-dtrnn";
    const ABOUT: &str = "The asynchronous net, made large by factoring its weights. It reads once, from left to right, \
        and decides at each cycle whether to write. It writes a little behind what it reads.";
    const READS: Reads = Reads::Either;
    const TRAINING: TrainingSettings = TrainingSettings { rate: 0.005, smoothing: 0.0, ..TrainingSettings::USUAL };
    const ROWS_PER_MATRIX: u64 = 6;

    type Net = Net;

    fn build(&self, source: InputShape, tokens: usize, plan: &mut Blueprint) -> Net {
        let Self { hidden, rank } = *self;
        let within = |variance: f32, inputs: usize| Init::Within((3.0 * variance / inputs as f32).sqrt());
        let (v, u, b) = match source {
            InputShape::Symbols { .. } => (Init::Orthogonal, Init::Orthogonal, Init::Within(0.5)),
            InputShape::Frames { width, .. } => (within(1.0, hidden), within(0.25, rank), Init::for_inputs(width + 1)),
        };
        let c = if let InputShape::Frames { .. } = source { b } else { Init::All(0.0) };
        let linear = |plan: &mut Blueprint, name: &str, inputs, outputs, init| Linear {
            weight: plan.add(format!("{name}.weight"), inputs, outputs, init),
            bias: None,
        };
        let head = |plan: &mut Blueprint, name: &str, outputs, c| Head {
            weights: linear(plan, name, rank, outputs, Init::for_inputs(rank)),
            bias: InputMap::new(plan, name, source, outputs, c, true),
        };
        Net {
            timing: Timing::of(source),
            first: plan.add("first", 1, hidden, Init::Within(0.1)),
            v: linear(plan, "factors", hidden, rank, v),
            gate: InputMap::new(plan, "gate", source, rank, Init::All(0.0), false),
            u: linear(plan, "state", rank, hidden, u),
            bias: InputMap::new(plan, "state", source, hidden, b, true),
            out_len: head(plan, "out_len", 1, c),
            output: head(plan, "output", tokens - 1, c),
            asking: match source {
                InputShape::Symbols { tokens } => {
                    Some(Asking { adv_in: head(plan, "adv_in", 1, Init::All(EAGER_TO_READ)), epsilon: tokens })
                }
                InputShape::Frames { .. } => None,
            },
        }
    }
}

pub struct Net {
    timing: Timing,
    /// The first state is its tanh.
    first: Var,
    v: Linear,
    /// g − 1.
    gate: InputMap,
    u: Linear,
    /// b.
    bias: InputMap,
    out_len: Head,
    output: Head,
    /// On symbols alone.
    asking: Option<Asking>,
}

/// What it takes to ask for the next symbol, or to go on without one.
struct Asking {
    adv_in: Head,
    /// The row for ε in each table.
    epsilon: Token,
}

impl AligningNet for Net {
    fn rules(&self) -> SlotRules {
        let silent = self.timing.silent * self.slots_per_step();
        SlotRules { emission: Emission::Gated, merges_repeats: self.asking.is_none(), silent }
    }

    fn slots_per_step(&self) -> usize {
        1 + usize::from(self.asking.is_some())
    }

    fn end_marks(&self) -> usize {
        self.timing.end_marks
    }

    fn forward(&self, tape: &mut Tape<'_>, inputs: &[&Input]) -> Slots {
        let layout = Layout::new(inputs.iter().map(|input| input.steps() + self.end_marks()));
        let x = match self.asking {
            Some(_) => Read::Tokens(pack_tokens(inputs, &layout)),
            None => Read::Frames(pack_frames(tape, inputs, &layout, true)),
        };
        let g = self.gate(tape, &x);
        let g = tape.dropout(g);
        let b = self.bias.of(tape, &x);
        let (f, hv) = self.cycles(tape, g, b, &layout);

        let out_len = self.out_len.of(tape, f, &x);
        let y = self.output.of(tape, f, &x);
        let reading = tape.join(out_len, y);
        let cycles = (0..inputs.len()).map(|input| layout.rows_of(input));
        let Some(Asking { adv_in, epsilon }) = &self.asking else {
            return Slots { scores: reading, rows: cycles.collect() };
        };

        // An ε-cycle is a slot whose gate is 1 − AdvIn.
        let adv_in = adv_in.of(tape, f, &x);
        let lingers = tape.affine(adv_in, -1.0, 0.0);
        let nothing = Read::Tokens(vec![*epsilon; layout.rows()]);
        let g = self.gate(tape, &nothing);
        let hv = tape.append(hv);
        let f = tape.multiply(hv, g);
        let y = self.output.of(tape, f, &nothing);
        let lingering = tape.join(lingers, y);
        let in_turn = |rows: Vec<usize>| rows.into_iter().flat_map(|row| [row, layout.rows() + row]).collect();
        Slots { scores: tape.append(vec![reading, lingering]), rows: cycles.map(in_turn).collect() }
    }
}

impl Net {
    fn gate(&self, tape: &mut Tape<'_>, x: &Read) -> Var {
        let departure = self.gate.of(tape, x);
        tape.affine(departure, 1.0, 1.0)
    }

    /// The recurrence. Returns f for all cycles, and for each cycle the h V of the state that it leaves.
    fn cycles(&self, tape: &mut Tape<'_>, g: Var, b: Var, layout: &Layout) -> (Var, Vec<Var>) {
        let renewal = self.timing.renewal;
        let first = tape.tanh(self.first);
        let mut h = tape.pick(first, vec![0; layout.sequences()]);
        let mut hv = self.v.apply(tape, h);
        let (mut all_f, mut all_hv) = (Vec::new(), Vec::new());
        for cycle in 0..layout.steps() {
            let rows = layout.step(cycle);
            let [g, b] = [g, b].map(|all| tape.pick(all, rows.clone().collect()));
            hv = tape.resize(hv, rows.len());
            let f = tape.multiply(hv, g);
            let fu = self.u.apply(tape, f);
            let sum = tape.add(fu, b);
            let next = tape.tanh(sum);
            h = if renewal < 1.0 {
                let old = tape.resize(h, rows.len());
                tape.mix(old, next, renewal)
            } else {
                next
            };
            tape.note("state", h);
            hv = self.v.apply(tape, h);
            all_f.push(f);
            all_hv.push(hv);
        }
        (tape.append(all_f), all_hv)
    }
}

/// What the cycles of a batch read, with a row for each.
enum Read {
    Tokens(Vec<Token>),
    Frames(Var),
}

/// Something that depends only on what a cycle reads: a table with a row for each token, or a linear map of frames.
struct InputMap {
    weight: Var,
    offset: Option<Var>,
}

impl InputMap {
    /// One more row is for ε, or for the end mark of frames. A table needs no offset.
    fn new(plan: &mut Blueprint, name: &str, source: InputShape, size: usize, init: Init, has_offset: bool) -> Self {
        let has_offset = has_offset && matches!(source, InputShape::Frames { .. });
        Self {
            weight: plan.add(format!("{name}.input"), source.size() + 1, size, init),
            offset: has_offset.then(|| plan.add(format!("{name}.bias"), 1, size, Init::All(0.0))),
        }
    }

    fn of(&self, tape: &mut Tape<'_>, x: &Read) -> Var {
        match x {
            Read::Tokens(tokens) => Embedding(self.weight).apply(tape, tokens.clone()),
            Read::Frames(frames) => Linear { weight: self.weight, bias: self.offset }.apply(tape, *frames),
        }
    }
}

/// Some columns of z = f O + c.
struct Head {
    weights: Linear,
    bias: InputMap,
}

impl Head {
    fn of(&self, tape: &mut Tape<'_>, f: Var, x: &Read) -> Var {
        let fo = self.weights.apply(tape, f);
        let c = self.bias.of(tape, x);
        tape.add(fo, c)
    }
}
