//! A neural transducer over edit actions, after Makarov and Clematide (2018).
//!
//! A pointer starts at the source's first letter. At each step the net chooses an [`action`], which
//! may write a symbol and may move the pointer on. With m the states of a two-way LSTM over the source:
//!
//! ```text
//! hₜ    = LSTM(hₜ₋₁, [embed(aₜ₋₁) ; m[pointer] ; Σ embed(feature)])
//! rₜ    = ReLU(R [hₜ ; m[pointer]] + b)
//! p(aₜ) = softmax(O rₜ + c)
//! ```
//!
//! The readout r does much of the decoder's work for less, so the decoder can be small, and starts from zeros.
//! Without a readout, r is [hₜ ; m[pointer]] itself, and the decoder starts from the encoder's last states.
//!
//! The actions that it learns are the cheapest path of a [`distance`] fitted to the pairs. Several
//! such nets are trained side by side, and vote on each action. Where pairs are few, [`hallucination`] makes up more.

mod action;
mod distance;
mod hallucination;
#[cfg(test)]
mod tests;

use std::rc::Rc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use smart_default::SmartDefault;

use self::action::{Action, EditTokenizer, features, moves, pointer};
use self::hallucination::Hallucinator;
use super::neural::{self, Architecture, Decoding, Inventor, MAX_LAYERS, MAX_UNITS, Tokenizer, Vocabulary};
use super::trace::Row;
use super::view::Trace;
use super::{Keys, Kind, Settings, Term};
use crate::fault::Fault;
use crate::nn::{
    Bidirectional, Blueprint, Cell, Embedding, Ensemble, Layout, Linear, Network, Recurrent, Sequences, Steps, Tape,
    Token, TrainingSettings, Var,
};
use crate::task::{TaskSize, TrainingSet};

pub const KIND: Kind = neural::kind::<Editor>();

/// Nets that move a pointer along the source, and copy, replace, delete and insert symbols.
#[derive(Clone, Debug, SmartDefault, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Editor {
    /// How many nets vote. Training takes as many times as long.
    #[schemars(range(min = 1, max = 32))]
    #[default = 2]
    nets: u8,
    /// The units of the encoder, half in each direction, and of the readout or else the decoder.
    #[schemars(range(min = 2, max = MAX_UNITS))]
    #[default = 128]
    hidden: usize,
    /// How many learned numbers stand for a symbol, a feature or an action.
    #[schemars(range(min = 1, max = MAX_UNITS))]
    #[default = 32]
    embedding: usize,
    /// The layers of the encoder, and again of the decoder.
    #[schemars(range(min = 1, max = MAX_LAYERS))]
    #[default = 1]
    layers: u8,
    /// Whether a ReLU layer chooses each action, after a decoder with half of the `hidden` units. By default it does,
    /// except on a task of inflection.
    #[default(Some(true))]
    // An older model lacks this key, and the layer.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    readout: Option<bool>,
    /// How many made-up pairs join each epoch: real ones with other letters in their stems. By default there are up
    /// to 1,000 for a small task of inflection, and none for any other.
    #[schemars(range(max = 1_000_000))]
    #[serde(skip_serializing_if = "Option::is_none")]
    hallucinate: Option<usize>,
    /// Whether it learns each change as insertions and then deletions, and replaces no letter in one action. By default
    /// it does so on a task of inflection.
    #[serde(skip_serializing_if = "Option::is_none")]
    affixes: Option<bool>,
}

/// With fewer pairs of inflection, nets of half the size are as good.
const SCARCE: usize = 300;
/// From this many pairs on, a task of inflection has no made-up pairs and the usual dropout.
const PLENTY: usize = 10_000;
/// The pairs from which the letters for made-up stems are taken.
const STEMS_SURVEYED: usize = 1_000;

impl Architecture for Editor {
    const KIND: &str = "editor";
    const ABOUT: &str = "The editor moves a pointer along the source, and at each step copies, replaces, deletes or \
        inserts a symbol.";
    const TRAINING: TrainingSettings = TrainingSettings { rate: 0.012, decay: 0.03, ..TrainingSettings::USUAL };
    const BEAM: u8 = 4;

    type Network = Ensemble<Net>;
    type Tokenizer = EditTokenizer;

    /// They were chosen on the dev files of six languages, with 100 and with 1,000 pairs. The usual ones were chosen
    /// on those of lexicons, where more dropout does not help.
    fn defaults_for(task: &TaskSize) -> Keys {
        if !task.is_inflection {
            return Keys::new();
        }
        let pairs = task.pairs - task.tagged;
        let hallucinate = if pairs < PLENTY { (9 * pairs).min(1_000) } else { 0 };
        // 0.5 up to 100 pairs, and 0.2 less for each tenfold. In twentieths, so that it is a number to put in a paper.
        let dropout = (18.0 - 4.0 * libm::log10(pairs as f64)).round().clamp(2.0, 10.0) / 20.0;
        let hidden = (pairs < SCARCE).then_some(64);
        let keys = json!({
            "nets": 3, "hidden": hidden, "embedding": 48, "readout": false, "rate": 0.02,
            "affixes": true, "hallucinate": hallucinate, "dropout": dropout,
        });
        keys.settings()
    }

    fn tokenizer(&self, data: &TrainingSet) -> EditTokenizer {
        EditTokenizer::fit(data, self.affixes == Some(true))
    }

    fn made_up_pairs(&self) -> usize {
        self.hallucinate.unwrap_or(0)
    }

    fn inventor(&self, tokenizer: &EditTokenizer, data: &TrainingSet) -> Option<Inventor> {
        let own = data.pairs.len() - data.tagged;
        let mut pairs = Vec::new();
        for pair in data.pairs.iter().take(own).step_by(own.div_ceil(STEMS_SURVEYED)) {
            pairs.push((data.alphabets.source.split_features(pair.source).1, tokenizer.target(pair, &data.alphabets)?));
        }
        let hallucinator = Hallucinator::new(&pairs);
        hallucinator.has_stems().then(|| -> Inventor {
            Box::new(move |letters, actions, random| hallucinator.vary(letters, actions, random))
        })
    }

    fn check(&self) -> Result<(), Fault> {
        neural::even_hidden(self.hidden)
    }

    fn build(&self, vocabulary: Vocabulary, blueprint: &mut Blueprint) -> Ensemble<Net> {
        Ensemble((0..self.nets.max(1)).map(|net| Net::new(self, vocabulary, &net.to_string(), blueprint)).collect())
    }

    fn epochs(&self, _vocabulary: Vocabulary, pairs: f64, _batch: usize) -> f64 {
        1450.0 / pairs.sqrt()
    }

    fn trace(decoding: &Decoding<'_>) -> Trace {
        const POINTER: Term = Term("pointer", "The source symbol that the net is at.");
        const ACTIONS: Term =
            Term("likeliest actions", "The first is taken. All but an insertion move the pointer on.");
        let (features, _) = decoding.alphabets.source.split_features(decoding.input);
        let rows = (0..decoding.written.len()).map(|step| {
            let place = features.len() + moves(&decoding.written[..step]);
            let mut row = Row::reading(place, decoding.input);
            row.text(POINTER, decoding.symbol_at(place));
            decoding.add_choice(&mut row, step, ACTIONS);
            row.step.attention = (0..=decoding.input.len()).map(|other| f32::from(other == place)).collect();
            row
        });
        Trace::new(rows, Vec::new())
    }
}

pub struct Net {
    source: Embedding,
    encoder: Bidirectional,
    /// None if the task has no features.
    feature: Option<Embedding>,
    action: Embedding,
    decoder: Recurrent,
    /// R and b.
    readout: Option<Linear>,
    /// O and c.
    output: Linear,
}

pub struct Memory {
    layout: Rc<Layout>,
    sources: Vec<Vec<Token>>,
    /// The m.
    states: Var,
    /// For each source, the sum of its features' vectors.
    features: Option<Var>,
}

impl Net {
    fn new(keys: &Editor, vocabulary: Vocabulary, name: &str, plan: &mut Blueprint) -> Self {
        let Editor { hidden, embedding, layers, .. } = *keys;
        let readout = keys.readout == Some(true);
        let name = |part: &str| format!("{name}.{part}");
        let sources = vocabulary.source_tokens();
        let actions = Action::count(vocabulary.target_symbols);
        let inputs = hidden + if vocabulary.has_features { 2 * embedding } else { embedding };
        let units = if readout { hidden / 2 } else { hidden };
        Self {
            source: Embedding::new(plan, &name("source"), sources, embedding),
            encoder: Bidirectional::new(plan, &name("encoder"), Cell::Lstm, embedding, hidden, layers),
            feature: vocabulary.has_features.then(|| Embedding::new(plan, &name("feature"), sources, embedding)),
            action: Embedding::new(plan, &name("action"), actions, embedding),
            decoder: Recurrent::new(plan, &name("decoder"), Cell::Lstm, inputs, units, layers),
            readout: readout.then(|| Linear::new(plan, &name("readout"), units + hidden, hidden)),
            output: Linear::new(plan, &name("output"), if readout { hidden } else { units + hidden }, actions),
        }
    }
}

impl Network for Net {
    type Memory = Memory;

    fn encode(&self, tape: &mut Tape<'_>, source: &Sequences<'_>) -> (Memory, Vec<Var>) {
        let x = self.source.apply(tape, source.packed());
        let x = tape.dropout(x);
        let (states, summary) = self.encoder.read(tape, x, &source.layout);
        let features = self.feature.map(|Embedding(table)| {
            let links = source.tokens.iter().enumerate();
            let links =
                links.flat_map(|(row, tokens)| tokens[..features(tokens)].iter().map(move |&token| (row, token)));
            tape.sum_rows(table, source.tokens.len(), links.collect())
        });
        let first = match self.readout {
            Some(_) => tape.constant(tape.pool().zeros(source.tokens.len(), tape[summary].columns() / 2)),
            None => summary,
        };
        let sources = source.tokens.iter().map(|tokens| tokens.to_vec()).collect();
        (Memory { layout: source.layout.clone(), sources, states, features }, self.decoder.state(first))
    }

    fn decode(&self, tape: &mut Tape<'_>, memory: &Memory, state: &mut Vec<Var>, steps: &Steps<'_>) -> Var {
        let pointed =
            steps.tabulate(|source, written| memory.layout.row(source, pointer(&memory.sources[source], written)));
        let m = tape.pick(memory.states, pointed);
        let a = self.action.apply(tape, steps.previous());
        let mut x = tape.join(a, m);
        if let Some(features) = memory.features {
            let features = tape.pick(features, steps.tabulate(|source, _| source));
            x = tape.join(x, features);
        }
        let x = tape.dropout(x);
        let h = self.decoder.resume(tape, x, &steps.layout, state);
        tape.note("state", h);
        let r = tape.join(h, m);
        let mut r = tape.dropout(r);
        if let Some(readout) = self.readout {
            r = readout.apply(tape, r);
            r = tape.relu(r);
        }
        self.output.apply(tape, r)
    }
}
