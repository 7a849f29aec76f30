//! Recursive auto-associative memories that translate. Both are reconstructions, from the description
//! in Ñeco and Forcada (1997).
//!
//! A *memory* is a stack of one language's symbols, held in a vector r of tanh units:
//!
//! ```text
//! push k:  r ← tanh(r W + e[k])
//! top:     softmax(r O + b), over the symbols and *empty*
//! pop k:   r ← tanh(r V + f[k])
//! ```
//!
//! The hetero-associative memory (RHAM) pushes the source with one memory, and pops the target from
//! the same vector with another, last symbol first. The dual-ported RAAM (Chrisman 1991) translates
//! so too, but is also trained to push the target, and to pop either string from either vector.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Kind;
use super::neural::{self, Architecture, Decoding, Plain, Tokenizer, Vocabulary};
use super::view::Trace;
use crate::fault::Fault;
use crate::kernel::units::{add, sum_of_squares};
use crate::nn::epochs::Tally;
use crate::nn::network::target_loss;
use crate::nn::{
    Blueprint, END, Embedding, Example, Init, Linear, Loss, Network, Sequences, Steps, Tape, Token, TrainingSettings,
    Var, matrix_bytes,
};
use crate::symbol::{Alphabets, Pair, Symbol};
use crate::task::TrainingSet;

pub const KIND: Kind = neural::kind::<Raam>();

/// Alphabets up to this size get a matrix for each symbol. Larger ones see each too seldom to learn it.
const FEW_SYMBOLS: usize = 4;

/// A recursive auto-associative memory.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Raam {
    /// The dual-ported RAAM, in place of the hetero-associative memory.
    dual: bool,
    /// With 2, pushing and popping have a matrix for each symbol; with 1, all share one. By default
    /// it is 2 for alphabets of up to four symbols.
    #[schemars(range(min = 1, max = 2))]
    order: Option<u8>,
    /// The units that hold a string: by default 32 in order 2, and 96 in order 1.
    #[schemars(range(min = 1, max = 512))]
    hidden: Option<usize>,
    /// For `dual`: the weight of the squared distance between a source's vector and its target's. By
    /// default it is 1 in order 2, and 0.1 in order 1.
    #[schemars(range(min = 0.0, max = 1000.0))]
    agreement: Option<f32>,
}

/// The keys, with the defaults that depend on the task's alphabets filled in.
struct Resolved {
    dual: bool,
    second_order: bool,
    hidden: usize,
    agreement: f32,
}

impl Raam {
    fn resolved(&self, vocabulary: Vocabulary) -> Resolved {
        let has_few_symbols = vocabulary.source_symbols.max(vocabulary.target_symbols) <= FEW_SYMBOLS;
        let second_order = self.order.map_or(has_few_symbols, |order| order == 2);
        Resolved {
            dual: self.dual,
            second_order,
            hidden: self.hidden.unwrap_or(if second_order { 32 } else { 96 }),
            agreement: self.agreement.unwrap_or(if second_order { 1.0 } else { 0.1 }),
        }
    }
}

impl Architecture for Raam {
    const KIND: &str = "raam";
    const ABOUT: &str = "A RAAM pushes the source into one vector, symbol by symbol, and pops the target out of it, last \
        symbol first.";
    const TRAINING: TrainingSettings =
        TrainingSettings { batch: 16, rate: 0.005, decay: 0.3, dropout: 0.0, ..TrainingSettings::USUAL };
    const SHORT_FIRST: bool = true;

    type Network = Net;
    type Tokenizer = LastFirst;

    fn warning(&self) -> Option<Fault> {
        let idle = Fault::new("`agreement` has no effect without `dual = true`").under("agreement");
        (self.agreement.is_some() && !self.dual).then_some(idle)
    }

    fn build(&self, vocabulary: Vocabulary, plan: &mut Blueprint) -> Net {
        let keys = &self.resolved(vocabulary);
        let sources = vocabulary.source_tokens();
        let targets = vocabulary.target_tokens();
        let push_source = Move::new(plan, "source.push", keys, sources, 1.0);
        let pop_target = Popper::new(plan, "target", keys, targets);
        let dual = keys.dual.then(|| SecondPort {
            push_target: Move::new(plan, "target.push", keys, targets, 1.0),
            pop_source: Popper::new(plan, "source", keys, sources),
            agreement: keys.agreement,
        });
        Net { push_source, pop_target, dual }
    }

    /// A move keeps several vectors on the tape. In order 2 it also [spreads one out](spread_out).
    fn pair_bytes(&self, vocabulary: Vocabulary, source: usize, target: usize) -> u64 {
        let Resolved { dual, second_order, hidden, .. } = self.resolved(vocabulary);
        let spread = matrix_bytes(source, vocabulary.source_tokens() * hidden)
            + matrix_bytes(target, vocabulary.target_tokens() * hidden);
        let moves = matrix_bytes(4 * (source + target), hidden) + u64::from(second_order) * spread;
        if dual { 3 * moves } else { moves }
    }

    fn epochs(&self, vocabulary: Vocabulary, pairs: f64, batch: usize) -> f64 {
        let updates = if self.resolved(vocabulary).second_order { 5_000.0 } else { 10_000.0 };
        updates / (pairs / batch as f64).ceil()
    }

    fn trace(decoding: &Decoding<'_>) -> Trace {
        Trace::new(decoding.rows(), vec!["a memory gives its string back last symbol first".to_owned()])
    }
}

pub struct Net {
    push_source: Move,
    pop_target: Popper,
    dual: Option<SecondPort>,
}

/// What the dual-ported memory adds.
struct SecondPort {
    push_target: Move,
    pop_source: Popper,
    /// The weight of the distance between a source's vector and its target's.
    agreement: f32,
}

/// r ← tanh(r W + e[k]).
struct Move {
    matrix: Linear,
    symbol: Embedding,
    /// In order 2, the number of tokens, each of which has its own W.
    second_order: Option<usize>,
    hidden: usize,
}

struct Popper {
    top: Linear,
    pop: Move,
}

impl Network for Net {
    type Memory = ();

    fn encode(&self, tape: &mut Tape<'_>, source: &Sequences<'_>) -> ((), Vec<Var>) {
        ((), vec![self.push_source.push_all(tape, source)])
    }

    fn decode(&self, tape: &mut Tape<'_>, (): &(), state: &mut Vec<Var>, steps: &Steps<'_>) -> Var {
        self.pop_target.scores(tape, &mut state[0], steps)
    }

    fn learn(&self, _member: usize, tape: &mut Tape<'_>, batch: &[Example], loss: Loss) -> Tally {
        let targets: Vec<_> = batch.iter().map(|example| example.target.clone()).collect();
        let of_source =
            self.push_source.push_all(tape, &Sequences::new(batch.iter().map(|example| &example.source[..])));
        let mut translating = self.pop_target.learn(tape, of_source, &targets, loss);
        let Some(SecondPort { push_target, pop_source, agreement }) = &self.dual else { return translating };

        // A string is popped in the opposite order to that in which it is pushed.
        let reversed = |tokens: &Vec<Token>| tokens.iter().rev().copied().collect::<Vec<_>>();
        let sources: Vec<_> = batch.iter().map(|example| reversed(&example.source)).collect();
        let pushed: Vec<_> = targets.iter().map(reversed).collect();
        let of_target = push_target.push_all(tape, &Sequences::new(pushed.iter().map(Vec::as_slice)));
        translating.cost += self.pop_target.learn(tape, of_target, &targets, loss).cost;
        translating.cost += pop_source.learn(tape, of_source, &sources, loss).cost;
        translating.cost += pop_source.learn(tape, of_target, &sources, loss).cost;
        translating.cost +=
            f64::from(agreement * half_squared_distance(tape, of_source, of_target, agreement * loss.scale));
        translating
    }
}

impl Move {
    fn new(plan: &mut Blueprint, name: &str, keys: &Resolved, tokens: usize, spread: f32) -> Self {
        let hidden = keys.hidden;
        let second_order = keys.second_order.then_some(tokens);
        let weight = plan.add(format!("{name}.weight"), second_order.unwrap_or(1) * hidden, hidden, Init::Orthogonal);
        let symbol = Embedding(plan.add(format!("{name}.symbol"), tokens, hidden, Init::Within(spread)));
        Self { matrix: Linear { weight, bias: None }, symbol, second_order, hidden }
    }

    /// Moves the first rows of `r`, one for each token.
    fn apply(&self, tape: &mut Tape<'_>, r: Var, tokens: &[Token]) -> Var {
        let mut r = tape.resize(r, tokens.len());
        if let Some(slots) = self.second_order {
            r = spread_out(tape, r, tokens.to_vec(), slots);
        }
        let turned = self.matrix.apply(tape, r);
        let symbol = self.symbol.apply(tape, tokens.to_vec());
        let sum = tape.add(turned, symbol);
        tape.tanh(sum)
    }

    /// The vector of each string. Pushing its first token, the bottom, onto zeros makes the empty stack.
    fn push_all(&self, tape: &mut Tape<'_>, strings: &Sequences<'_>) -> Var {
        let layout = &strings.layout;
        let tokens = strings.packed();
        let mut r = tape.constant(tape.pool().zeros(layout.sequences(), self.hidden));
        let mut all = Vec::new();
        for step in 0..layout.steps() {
            r = self.apply(tape, r, &tokens[layout.step(step)]);
            all.push(r);
        }
        let all = tape.append(all);
        tape.pick(all, layout.last_rows())
    }
}

impl Popper {
    fn new(plan: &mut Blueprint, name: &str, keys: &Resolved, tokens: usize) -> Self {
        let top = Linear::new(plan, &format!("{name}.top"), keys.hidden, tokens);
        Self { top, pop: Move::new(plan, &format!("{name}.pop"), keys, tokens, 0.5) }
    }

    /// The top at each step, once what was written before it has been popped from `r`.
    fn scores(&self, tape: &mut Tape<'_>, r: &mut Var, steps: &Steps<'_>) -> Var {
        let popped = steps.previous();
        let mut all = Vec::new();
        *r = tape.pick(*r, steps.layout.longest_first());
        for step in 0..steps.layout.steps() {
            if steps.done + step > 0 {
                *r = self.pop.apply(tape, *r, &popped[steps.layout.step(step)]);
            }
            all.push(*r);
        }
        let all = tape.append(all);
        tape.note("state", all);
        let all = tape.dropout(all);
        self.top.apply(tape, all)
    }

    fn learn(&self, tape: &mut Tape<'_>, mut r: Var, strings: &[Vec<Token>], loss: Loss) -> Tally {
        let strings = strings.iter().map(Vec::as_slice);
        let scores = self.scores(tape, &mut r, &Steps::along(strings.clone()));
        target_loss(tape, scores, strings, loss)
    }
}

/// Puts each row in its token's slot of a row of zeros, so that one product applies that token's matrix.
fn spread_out(tape: &mut Tape<'_>, r: Var, tokens: Vec<Token>, slots: usize) -> Var {
    let hidden = tape[r].columns();
    let mut spread = tape.pool().zeros(tokens.len(), slots * hidden);
    for (row, token) in tokens.iter().enumerate() {
        spread.values_mut(row)[token * hidden..][..hidden].copy_from_slice(tape[r].values(row));
    }
    tape.record(spread, move |values, gradient, gradients, _| {
        let mut gathered = values.pool.zeros(tokens.len(), hidden);
        for (row, token) in tokens.iter().enumerate() {
            gathered.values_mut(row).copy_from_slice(&gradient.values(row)[token * hidden..][..hidden]);
        }
        gradients.pass(r, &mut gathered);
        values.pool.give_back(gathered);
    })
}

/// ½‖a − b‖², which it adds to the loss times `scale`.
fn half_squared_distance(tape: &mut Tape<'_>, a: Var, b: Var, scale: f32) -> f32 {
    let mut difference = tape.pool().copy(&tape[a]);
    add(difference.all_mut(), tape[b].all(), -1.0);
    for (var, sign) in [(a, 1.0), (b, -1.0)] {
        let mut gradient = tape.pool().zeros(difference.rows(), difference.columns());
        add(gradient.all_mut(), difference.all(), sign * scale);
        tape.seed(var, gradient);
    }
    0.5 * sum_of_squares(difference.all())
}

/// A memory is a stack, so it gives a string back last symbol first. [`END`] is the bottom of the stack:
/// it is pushed first, and found last.
#[derive(Clone, Serialize, Deserialize)]
pub struct LastFirst(Plain);

impl Tokenizer for LastFirst {
    fn new(data: &TrainingSet) -> Self {
        Self(Plain::new(data))
    }

    fn fits(&self, vocabulary: Vocabulary) -> bool {
        self.0.fits(vocabulary)
    }

    fn source(&self, input: &[Symbol], alphabets: &Alphabets) -> Vec<Token> {
        let mut tokens = self.0.source(input, alphabets);
        tokens.rotate_right(1);
        tokens
    }

    fn target(&self, pair: Pair<'_>, alphabets: &Alphabets) -> Option<Vec<Token>> {
        let mut tokens = self.0.target(pair, alphabets)?;
        tokens[..pair.target.len()].reverse();
        Some(tokens)
    }

    fn output(&self, written: &[Token], input: &[Symbol], alphabets: &mut Alphabets) -> Vec<Symbol> {
        self.0.output(written, input, alphabets).into_iter().rev().collect()
    }

    fn name(&self, token: Token, alphabets: &Alphabets) -> String {
        if token == END { "<empty>".to_owned() } else { self.0.name(token, alphabets) }
    }
}
