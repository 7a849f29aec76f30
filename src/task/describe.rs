//! What a user should know about a dataset before trusting results on it.

use std::fmt;

use foldhash::HashSet;
use unicode_width::UnicodeWidthStr;

use super::Dataset;
use super::corpus::{conflicts, first_with_input};
use crate::symbol::{Alphabet, Strings, Symbol};
use crate::text::{counted, printable, thousands};

/// Lines stay this narrow, so that they fit 80 columns when indented.
const WIDTH: usize = 76;
const LABEL_WIDTH: usize = 11;

#[derive(Clone, Debug, PartialEq)]
pub struct Description {
    pub train: usize,
    pub dev: usize,
    pub test: usize,
    pub source: Side,
    pub target: Side,
    /// Training inputs with several outputs.
    pub conflicts: usize,
    /// The distinct test inputs that are also training inputs.
    pub test_inputs_in_training: usize,
}

/// The sources or the targets.
#[derive(Clone, Debug, PartialEq)]
pub struct Side {
    /// The training pairs' symbols.
    pub alphabet: Vec<String>,
    /// The shortest and the longest training string.
    pub lengths: [usize; 2],
    pub mean_length: f64,
    /// The test pairs' symbols that no training pair has.
    pub unseen: Vec<String>,
}

impl Dataset {
    pub fn describe(&self) -> Description {
        let pairs = &self.training.pairs;
        let known = &self.training.alphabets;
        let inputs: HashSet<&[Symbol]> = pairs.sources().iter().collect();
        Description {
            train: pairs.len(),
            dev: self.training.dev.len(),
            test: self.test.len(),
            source: Side::new(pairs.sources(), self.test.sources(), known.source.len(), &self.alphabets.source),
            target: Side::new(pairs.targets(), self.test.targets(), known.target.len(), &self.alphabets.target),
            conflicts: conflicts(pairs, &first_with_input(pairs)).len(),
            test_inputs_in_training: inputs.intersection(&self.test.sources().iter().collect()).count(),
        }
    }
}

impl Side {
    /// The first `known` symbols of the alphabet are those of training.
    fn new(train: &Strings, test: &Strings, known: usize, alphabet: &Alphabet) -> Self {
        let mut unseen: Vec<Symbol> = test.symbols().iter().copied().filter(|symbol| symbol.index() >= known).collect();
        unseen.sort_unstable();
        unseen.dedup();
        Self {
            alphabet: (0..known).map(|index| alphabet.shown(Symbol::from_index(index))).collect(),
            lengths: [train.iter().map(<[Symbol]>::len).min().unwrap_or(0), train.longest()],
            mean_length: train.symbols().len() as f64 / train.len().max(1) as f64,
            unseen: unseen.into_iter().map(|symbol| alphabet.shown(symbol)).collect(),
        }
    }
}

impl Description {
    /// Each with its label.
    pub fn lines(&self) -> Vec<(&'static str, String)> {
        let dev = if self.dev > 0 { format!(", {} dev", thousands(self.dev)) } else { String::new() };
        let mut lines = vec![("pairs", format!("{} train{dev}, {} test", thousands(self.train), thousands(self.test)))];
        let sides = [("source", &self.source), ("target", &self.target)];
        for (name, side) in sides {
            let [shortest, longest] = side.lengths;
            let symbols = counted(side.alphabet.len(), "symbol");
            let start = format!("length {shortest} to {longest}, mean {:.1}; {symbols}", side.mean_length);
            lines.push((name, listed(start, &side.alphabet)));
        }
        lines.push(("conflicts", format!("{} with several outputs", counted(self.conflicts, "training input"))));
        lines.push(("overlap", format!("{} also in training", counted(self.test_inputs_in_training, "test input"))));
        if sides.iter().all(|(_, side)| side.unseen.is_empty()) {
            lines.push(("unseen", "0 test symbols never seen in training".to_owned()));
        }
        for (name, side) in sides.iter().filter(|(_, side)| !side.unseen.is_empty()) {
            let symbols = counted(side.unseen.len(), &format!("test {name} symbol"));
            lines.push(("unseen", listed(format!("{symbols} never seen in training"), &side.unseen)));
        }
        lines
    }
}

impl fmt::Display for Description {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lines: Vec<String> =
            self.lines().iter().map(|(label, text)| format!("{label:LABEL_WIDTH$}{text}")).collect();
        f.write_str(&lines.join("\n"))
    }
}

/// `text`, then as many of the symbols as fit on its line.
fn listed(mut text: String, symbols: &[String]) -> String {
    text += if symbols.is_empty() { "" } else { ":" };
    for symbol in symbols {
        let longer = format!("{text} {}", printable(symbol));
        if LABEL_WIDTH + longer.width() + " …".width() > WIDTH {
            return text + " …";
        }
        text = longer;
    }
    text
}
