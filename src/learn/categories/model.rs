//! A model of labelled strings, with the means to label an input and to fill in its translation.

use std::sync::Arc;

use super::classes::Token;
use super::labeller::{Labeller, Piece, Usage};
use crate::codec::{self, DecodeError};
use crate::eval::Metric;
use crate::fst::{Rejection, Transducer};
use crate::learn::model::cost_of_any;
use crate::learn::view::{Category, CategoryEntry, Trace};
use crate::learn::{Kind, Model, NoMachine, Note, Search, Translation};
use crate::symbol::{Alphabets, Pair, Symbol};
use crate::text::thousands;

/// Begins a saved model with categories. MessagePack never uses its first byte, so no other begins so.
const MARK: &[u8] = b"\xc1categories";
/// The most ways of writing one target with labels that are listed to find its cost.
const MAX_WAYS: usize = 16;
/// A long target has fewer, so that they have about this many symbols in all.
const MAX_WAYS_SYMBOLS: usize = 1_000;
/// How many answers of the model inside are looked through for more ways.
const OWN_WAYS: usize = 4;

/// Reads what [`Model::save`] gave for a model of this kind, with categories or without.
pub fn load(kind: &Kind, saved: &[u8]) -> Result<Box<dyn Model>, DecodeError> {
    let Some(saved) = saved.strip_prefix(MARK) else { return (kind.load)(saved) };
    let (usage, inner) = codec::decode_front::<Usage>(saved)?;
    let classes = &usage.classes;
    let is_sound = classes.entries.iter().all(|entry| entry.class.index() < classes.names.len());
    if !is_sound || usage.uses.len() != classes.entries.len() {
        return Err(DecodeError::invalid("the categories' parts do not fit together"));
    }
    Ok(Box::new(CategoryModel { labeller: Arc::new(Labeller::new(usage)), inner: (kind.load)(inner)?.into() }))
}

pub struct CategoryModel {
    pub labeller: Arc<Labeller>,
    pub inner: Arc<dyn Model>,
}

/// The translation of a labelled phrase, which waits to be written.
#[derive(Clone)]
struct Filler {
    class: Symbol,
    words: Vec<Symbol>,
}

/// An input as the model inside reads it.
struct Labelled {
    pieces: Vec<Piece>,
    symbols: Vec<Symbol>,
    /// In the order of the input.
    fillers: Vec<Filler>,
}

impl Labelled {
    /// Turns a place among the labels and words into one in the input.
    fn place(&self, position: usize) -> usize {
        self.pieces.get(position).map_or(position, |piece| piece.span.start)
    }
}

/// Carries strings between the caller's alphabets and those of the model inside.
struct Converter<'a> {
    labeller: &'a Labeller,
    outer: &'a mut Alphabets,
    inner: Alphabets,
}

impl Converter<'_> {
    fn label(&mut self, input: &[Symbol]) -> Labelled {
        let classes = &self.labeller.usage.classes;
        let Alphabets { source, target } = &mut *self.outer;
        let pieces = self.labeller.label(input, source);
        let mut symbols = Vec::with_capacity(pieces.len());
        let mut fillers = Vec::new();
        for piece in &pieces {
            symbols.push(self.inner.source.intern(&self.labeller.spelling.name(piece.token, source)));
            let Token::Label { class, .. } = piece.token else { continue };
            let (phrase, names) = match piece.entry {
                Some(entry) => (&classes.entries[entry].target[..], &classes.words.target),
                None => (&input[piece.span.clone()], &*source),
            };
            fillers.push(Filler { class, words: phrase.iter().map(|&word| target.intern(names.name(word))).collect() });
        }
        Labelled { pieces, symbols, fillers }
    }

    /// A label takes the filler at its rank: the last if the rank is too high, and nothing if none is left.
    fn fill(&mut self, input: &Labelled, output: &[Symbol]) -> Vec<Symbol> {
        let mut unwritten: Vec<&Filler> = input.fillers.iter().collect();
        let mut words = Vec::new();
        for &symbol in output {
            match self.labeller.spelling.token(self.inner.target.name(symbol), &mut self.outer.target) {
                Token::Word(word) => words.push(word),
                Token::Label { class, rank } => {
                    let queue = (0..unwritten.len()).filter(|&place| unwritten[place].class == class);
                    if let Some(place) = queue.take(rank as usize + 1).last() {
                        words.extend(&unwritten.remove(place).words);
                    }
                }
            }
        }
        words
    }

    fn translation(&mut self, input: &Labelled, Translation { output, mut note }: Translation) -> Translation {
        if let Some(Note::Rejected(Rejection::UnknownSymbol { position } | Rejection::NoEdge { position, .. })) =
            &mut note
        {
            *position = input.place(*position);
        }
        Translation { output: self.fill(input, &output), note }
    }

    /// Outputs of the model inside that would be filled in to give `target`; those with labels come first.
    fn ways_to_write(&mut self, input: &Labelled, target: &[Symbol], most: usize) -> Vec<Vec<Symbol>> {
        let mut ways = Vec::new();
        let mut open = vec![(Vec::new(), target, Vec::from_iter(&input.fillers))];
        while ways.len() < most
            && let Some((tokens, rest, unwritten)) = open.pop()
        {
            let Some((&word, after_word)) = rest.split_first() else {
                let names = tokens.iter().map(|&token| self.labeller.spelling.name(token, &self.outer.target));
                ways.push(names.map(|name| self.inner.target.intern(&name)).collect());
                continue;
            };
            open.push(([&tokens[..], &[Token::Word(word)]].concat(), after_word, unwritten.clone()));
            for (place, &Filler { class, words }) in unwritten.iter().enumerate().rev() {
                let Some(after_phrase) = rest.strip_prefix(&words[..]) else { continue };
                let rank = unwritten[..place].iter().filter(|earlier| earlier.class == *class).count() as u32;
                let left = [&unwritten[..place], &unwritten[place + 1..]].concat();
                open.push(([&tokens[..], &[Token::Label { class: *class, rank }]].concat(), after_phrase, left));
            }
            // Only the ways that can still be among the first are kept.
            open.drain(..open.len().saturating_sub(most));
        }
        ways
    }
}

impl CategoryModel {
    fn converter<'a>(&'a self, outer: &'a mut Alphabets) -> Converter<'a> {
        Converter { labeller: &self.labeller, outer, inner: self.inner.alphabets().clone() }
    }
}

impl Model for CategoryModel {
    fn alphabets(&self) -> &Alphabets {
        &self.labeller.usage.alphabets
    }

    fn translate(&self, inputs: &[&[Symbol]], alphabets: &mut Alphabets) -> Vec<Translation> {
        let mut converter = self.converter(alphabets);
        let labelled: Vec<_> = inputs.iter().map(|input| converter.label(input)).collect();
        let inputs: Vec<_> = labelled.iter().map(|input| &input.symbols[..]).collect();
        let translations = self.inner.translate(&inputs, &mut converter.inner);
        labelled
            .iter()
            .zip(translations)
            .map(|(input, translation)| converter.translation(input, translation))
            .collect()
    }

    fn rivals(&self, input: &[Symbol], count: usize, alphabets: &mut Alphabets) -> Option<Vec<Vec<Symbol>>> {
        let mut converter = self.converter(alphabets);
        let input = converter.label(input);
        // Outputs that differ only in their labels may be filled in alike, so more are asked for.
        let rivals = self.inner.rivals(&input.symbols, count.saturating_mul(2), &mut converter.inner)?;
        Some(rivals.iter().map(|output| converter.fill(&input, output)).collect())
    }

    fn with_search(&self, search: Search) -> Option<Box<dyn Model>> {
        Some(Box::new(Self { labeller: self.labeller.clone(), inner: self.inner.with_search(search)?.into() }))
    }

    /// Sums over the outputs of the model inside that are filled in to give the target.
    fn costs(&self, pairs: &[Pair<'_>], alphabets: &Alphabets) -> Option<Vec<f32>> {
        let mut alphabets = alphabets.clone();
        let mut converter = self.converter(&mut alphabets);
        self.inner.costs(&[], &converter.inner)?;
        let mut costs = Vec::with_capacity(pairs.len());
        for pairs in pairs.chunk_by(|a, b| a.source == b.source) {
            let input = converter.label(pairs[0].source);
            // Its own answers may use labels in ways that are not listed, such as one with nothing to fill it.
            let answers = self.inner.rank(&input.symbols, OWN_WAYS, &mut converter.inner)?;
            let filled: Vec<_> = answers.iter().map(|answer| converter.fill(&input, &answer.output)).collect();
            let mut ways_of_each = Vec::new();
            for pair in pairs {
                let most = (MAX_WAYS_SYMBOLS / pair.target.len().max(1)).clamp(1, MAX_WAYS);
                let mut ways = converter.ways_to_write(&input, pair.target, most);
                let own = answers.iter().zip(&filled).filter(|(_, filled)| *filled == pair.target);
                ways.extend(own.map(|(answer, _)| answer.output.clone()));
                ways.sort();
                ways.dedup();
                ways_of_each.push(ways);
            }
            let all = ways_of_each.iter().flatten().map(|target| Pair { source: &input.symbols, target });
            let mut inner = self.inner.costs(&all.collect::<Vec<_>>(), &converter.inner)?.into_iter();
            costs.extend(ways_of_each.iter().map(|ways| cost_of_any(&Vec::from_iter(inner.by_ref().take(ways.len())))));
        }
        Some(costs)
    }

    fn examine(&self, pairs: &[Pair<'_>], alphabets: &mut Alphabets) -> (Vec<Translation>, Vec<(Metric, usize)>) {
        let mut converter = self.converter(alphabets);
        let mut labelled = Vec::with_capacity(pairs.len());
        for pair in pairs {
            let input = converter.label(pair.source);
            labelled.push((converter.ways_to_write(&input, pair.target, 1).concat(), input));
        }
        let pairs: Vec<_> = labelled.iter().map(|(target, input)| Pair { source: &input.symbols, target }).collect();
        let (translations, criteria) = self.inner.examine(&pairs, &mut converter.inner);
        let filled = labelled.iter().zip(translations).map(|((_, input), output)| converter.translation(input, output));
        (filled.collect(), criteria)
    }

    fn has_own_reading(&self, name: &str) -> bool {
        self.labeller.usage.classes.words.source.get(name).is_some() || self.inner.has_own_reading(name)
    }

    fn save(&self) -> Vec<u8> {
        [MARK, &codec::encode(&self.labeller.usage), &self.inner.save()].concat()
    }

    fn facts(&self) -> Vec<(&'static str, String)> {
        let mut facts = vec![("categories", thousands(self.labeller.usage.classes.names.len()))];
        facts.extend(self.inner.facts());
        facts
    }

    fn machine(&self) -> Result<Transducer, NoMachine> {
        Err(NoMachine::Categories)
    }

    fn trace(&self, input: &[Symbol], target: Option<&[Symbol]>, alphabets: &Alphabets) -> Option<Trace> {
        let mut alphabets = alphabets.clone();
        let mut converter = self.converter(&mut alphabets);
        let labelled = converter.label(input);
        let target = target.map(|target| converter.ways_to_write(&labelled, target, 1).concat());
        let mut trace = self.inner.trace(&labelled.symbols, target.as_deref(), &converter.inner).unwrap_or_default();
        for step in &mut trace.steps {
            step.position = step.position.map(|position| labelled.place(position));
        }
        trace.remarks.insert(0, format!("labelled as `{}`", converter.inner.source.spell(&labelled.symbols)));
        Some(trace)
    }

    fn categories(&self) -> Option<(Vec<Category>, &dyn Model)> {
        let Usage { classes, uses, .. } = &self.labeller.usage;
        let named = |name: &String| Category { name: name.clone(), entries: Vec::new() };
        let mut categories: Vec<_> = classes.names.names().iter().map(named).collect();
        for (entry, &uses) in classes.entries.iter().zip(uses) {
            let source = classes.words.source.spell(&entry.source);
            let target = classes.words.target.spell(&entry.target);
            categories[entry.class.index()].entries.push(CategoryEntry { source, target, uses });
        }
        Some((categories, &*self.inner))
    }
}
