//! The model's answers: each is asked for once, and only within a budget.

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use crate::eval::Seen;
use crate::fst::Transducer;
use crate::learn::Model;
use crate::symbol::{Alphabets, Symbol};

/// The inputs translated in one step.
const BATCH: usize = 64;
/// An input counts against the budget once more for each so many symbols.
const SYMBOLS_PER_QUERY: usize = 64;

/// An input with the model's answer; `None` is a rejection.
#[derive(Clone, Serialize, Deserialize)]
pub struct Example {
    pub input: Vec<Symbol>,
    pub answer: Option<Vec<Symbol>>,
}

impl Example {
    pub fn agrees_with(&self, machine: &Transducer) -> bool {
        machine.translate(&self.input).ok() == self.answer
    }
}

pub fn price(input: &[Symbol]) -> usize {
    1 + input.len() / SYMBOLS_PER_QUERY
}

#[derive(Serialize, Deserialize)]
pub struct Oracle {
    /// The model's, with any symbols that it has written since.
    pub alphabets: Alphabets,
    answers: HashMap<Vec<Symbol>, Option<Vec<Symbol>>>,
    waiting: Vec<Vec<Symbol>>,
    budget: usize,
    pub spent: usize,
}

impl Oracle {
    pub fn new(alphabets: Alphabets, budget: usize) -> Self {
        Self { alphabets, answers: HashMap::default(), waiting: Vec::new(), budget, spent: 0 }
    }

    /// Puts in all the questions or, if the budget does not allow that, none.
    pub fn ask(&mut self, mut inputs: Vec<Vec<Symbol>>) -> bool {
        inputs.retain(|input| !self.answers.contains_key(input));
        // Nets translate inputs of one length together.
        inputs.sort_unstable_by(|a, b| (a.len(), a).cmp(&(b.len(), b)));
        inputs.dedup();
        let price: usize = inputs.iter().map(|input| price(input)).sum();
        if self.spent + price > self.budget {
            return false;
        }
        self.spent += price;
        self.waiting.extend(inputs);
        true
    }

    /// Has the model answer some of the questions; false if none was waiting.
    pub fn work(&mut self, model: &dyn Model) -> bool {
        let batch = self.waiting.split_off(self.waiting.len().saturating_sub(BATCH));
        if batch.is_empty() {
            return false;
        }
        let inputs: Vec<_> = batch.iter().map(Vec::as_slice).collect();
        let translations = model.translate(&inputs, &mut self.alphabets);
        for (input, translation) in batch.into_iter().zip(translations) {
            self.answers.insert(input, translation.accepted().map(<[Symbol]>::to_vec));
        }
        true
    }

    /// To a question that has been answered.
    pub fn answer(&self, input: &[Symbol]) -> Option<&[Symbol]> {
        self.answers.get(input)?.as_deref()
    }

    /// Every input that the model has answered.
    pub fn asked(&self) -> Seen {
        Seen::of(self.answers.keys().map(Vec::as_slice), &self.alphabets.source)
    }

    pub fn examples(&self, inputs: Vec<Vec<Symbol>>) -> Vec<Example> {
        inputs.into_iter().map(|input| Example { answer: self.answer(&input).map(<[Symbol]>::to_vec), input }).collect()
    }
}
