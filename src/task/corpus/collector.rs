//! Turns the fields that a reader finds into a corpus, remembering where each pair stood.

use std::sync::Arc;

use super::{Corpus, Reading, Text, conflicts, first_with_input};
use crate::fault::Fault;
use crate::symbol::Symbol;
use crate::task::tokens::Tokens;
use crate::text::counted;

/// Up to this many conflicts get a warning each; of more, the first stands for all.
const SHOWN_CONFLICTS: usize = 3;

pub struct Collector<'a> {
    tokens: &'a Tokens,
    reverse: bool,
    pub corpus: Corpus,
    pub warnings: Vec<Fault>,
    /// The line of each pair's source and target; for inline pairs, their place from 1.
    lines: Vec<[usize; 2]>,
    strings: [Vec<Symbol>; 2],
}

impl<'a> Collector<'a> {
    pub fn new(tokens: &'a Tokens, reverse: bool) -> Self {
        Self {
            tokens,
            reverse,
            corpus: Corpus::default(),
            warnings: Vec::new(),
            lines: Vec::new(),
            strings: Default::default(),
        }
    }

    /// Adds a pair from the columns of its two sides.
    pub fn add<'t>(&mut self, lines: [usize; 2], sides: [impl IntoIterator<Item = &'t str>; 2]) -> Result<(), Fault> {
        let alphabets = [&mut self.corpus.alphabets.source, &mut self.corpus.alphabets.target];
        for (side, (columns, alphabet)) in sides.into_iter().zip(alphabets).enumerate() {
            self.strings[side].clear();
            self.tokens.split(side, columns, alphabet, &mut self.strings[side]);
        }
        self.lines.push(lines);
        self.corpus.push(&self.strings[0], &self.strings[1])
    }

    /// `texts` are the files of the sources and of the targets; inline pairs have none.
    pub fn finish(self, texts: Option<[&Text; 2]>) -> Result<Reading, Fault> {
        if self.corpus.pairs.is_empty() {
            return Err(match texts {
                Some([text, _]) => text.no_pairs(),
                None => Fault::new("this list holds no pairs").under("pairs"),
            });
        }
        let corpus = if self.reverse { self.corpus.reversed() } else { self.corpus };
        let first = first_with_input(&corpus.pairs);
        let clashes = conflicts(&corpus.pairs, &first);
        let many = clashes.len() > SHOWN_CONFLICTS;
        let output_side = usize::from(!self.reverse);
        let describe = |rows: &[usize; 2]| {
            let [a, b] = rows.map(|row| self.lines[row][output_side]);
            let input = corpus.alphabets.source.spell(corpus.pairs.get(rows[0]).source);
            let mut message = format!("{a} and {b} give the input `{input}` two different outputs");
            if many {
                message += &format!("; {} have several", counted(clashes.len(), "input"));
            }
            match texts.map(|texts| texts[output_side]) {
                Some(text) => text.at(b, text.show(a, Fault::new(format!("lines {message}")))),
                None => Fault::new(format!("pairs {message}")).under(b - 1).under("pairs"),
            }
        };
        Ok(Reading {
            inputs: first.iter().enumerate().filter(|(row, first)| row == *first).count(),
            conflicts: clashes.iter().take(if many { 1 } else { SHOWN_CONFLICTS }).map(describe).collect(),
            warnings: self.warnings,
            files: Vec::new(),
            digest: digest(&corpus),
            corpus: Arc::new(corpus),
        })
    }
}

fn digest(corpus: &Corpus) -> blake3::Hash {
    let mut bytes = crate::task::digest(&corpus.alphabets).as_bytes().to_vec();
    for string in corpus.pairs.iter().flat_map(|pair| [pair.source, pair.target]) {
        bytes.extend((string.len() as u32).to_le_bytes());
        string.iter().for_each(|symbol| bytes.extend(symbol.0.to_le_bytes()));
    }
    blake3::hash(&bytes)
}
