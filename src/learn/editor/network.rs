//! The weights and the forward pass of one net.

use std::rc::Rc;

use super::action::{Action, features, pointer};
use super::keys::Editor;
use crate::learn::neural::Vocabulary;
use crate::nn::{
    Bidirectional, Blueprint, Cell, Embedding, Layout, Linear, Network, Recurrent, Sequences, Steps, Tape, Token, Var,
};

pub struct Net {
    source: Embedding,
    encoder: Bidirectional,
    /// None if the task has no features.
    feature: Option<Embedding>,
    action: Embedding,
    decoder: Recurrent,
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
    pub fn new(keys: &Editor, vocabulary: Vocabulary, name: &str, plan: &mut Blueprint) -> Self {
        let Editor { hidden, embedding, layers, .. } = *keys;
        let name = |part: &str| format!("{name}.{part}");
        let sources = vocabulary.source_tokens();
        let actions = Action::count(vocabulary.target_symbols);
        let inputs = hidden + if vocabulary.has_features { 2 * embedding } else { embedding };
        Self {
            source: Embedding::new(plan, &name("source"), sources, embedding),
            encoder: Bidirectional::new(plan, &name("encoder"), Cell::Lstm, embedding, hidden, layers),
            feature: vocabulary.has_features.then(|| Embedding::new(plan, &name("feature"), sources, embedding)),
            action: Embedding::new(plan, &name("action"), actions, embedding),
            decoder: Recurrent::new(plan, &name("decoder"), Cell::Lstm, inputs, hidden, layers),
            output: Linear::new(plan, &name("output"), 2 * hidden, actions),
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
        let sources = source.tokens.iter().map(|tokens| tokens.to_vec()).collect();
        (Memory { layout: source.layout.clone(), sources, states, features }, self.decoder.state(summary))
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
        let h = tape.join(h, m);
        let h = tape.dropout(h);
        self.output.apply(tape, h)
    }
}
