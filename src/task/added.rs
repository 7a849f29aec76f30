//! The files of `train.also`. Their pairs join the training pairs after the others have been dealt out, so none is
//! ever held out, and the dev and test sets are the same with them as without.

use std::borrow::Cow;

use serde::Serialize;

use super::TrainingSet;
use super::corpus::{Corpus, Origin, conflicts, first_with_input};
use super::definition::{Definition, Split};
use super::pool::Pool;
use crate::fault::Fault;
use crate::symbol::{Alphabet, Alphabets, Pairs, Symbol};
use crate::text::counted;

#[derive(Clone, Debug, Serialize)]
pub struct AddedFile {
    pub split: Split,
    /// A feature that goes in front of each of its inputs.
    pub tag: Option<String>,
}

/// Shows a fault at the file with this place in the list.
pub fn blame(fault: Fault, place: usize) -> Fault {
    fault.under(place).under("also").under("train")
}

impl AddedFile {
    /// A tag must be a new feature. `PL` for Polish would make every Polish form a plural.
    pub fn check_tag(&self, task: &Definition) -> Result<(), Fault> {
        let Some(tag) = &self.tag else { return Ok(()) };
        let is_in = |sources: &Alphabet| symbols(sources).any(|symbol| sources.feature(symbol) == Some(tag));
        let mut readings = task.all_splits().filter_map(|split| split.supply.reading());
        let fault = if task.tokens.has_frames() {
            Fault::new("a tag is a feature, and recordings have none").help("remove it")
        } else if readings.any(|reading| is_in(&reading.corpus.alphabets.source)) {
            Fault::new(format!("the pairs have a feature `{tag}` already")).help("choose another tag")
        } else {
            return Ok(());
        };
        Err(fault.under("tag"))
    }
}

fn symbols(alphabet: &Alphabet) -> impl Iterator<Item = Symbol> + use<> {
    (0..alphabet.len()).map(Symbol::from_index)
}

/// Adds the symbols of `theirs` to `ours`. Gives what each has become.
fn adopt_all(ours: &mut Alphabet, theirs: &Alphabet) -> Vec<Symbol> {
    symbols(theirs).map(|symbol| ours.adopt(symbol, theirs)).collect()
}

/// These alphabets, extended by those of the files.
pub fn with_their_symbols(own: &Alphabets, files: &[AddedFile]) -> Alphabets {
    let mut all = own.clone();
    for reading in files.iter().filter_map(|file| file.split.supply.reading()) {
        adopt_all(&mut all.source, &reading.corpus.alphabets.source);
        adopt_all(&mut all.target, &reading.corpus.alphabets.target);
    }
    all
}

/// What one run takes of one file.
pub struct AddedPairs<'a> {
    corpus: &'a Corpus,
    rows: Vec<usize>,
    tag: Option<&'a str>,
}

impl AddedPairs<'_> {
    pub fn origin(&self) -> Option<Origin> {
        self.corpus.origin.as_ref().map(|origin| origin.of_rows(&self.rows))
    }

    /// How many of them have a tag: all, or none.
    pub fn tagged(&self) -> usize {
        if self.tag.is_some() { self.rows.len() } else { 0 }
    }
}

/// Of each file, cut to its size. Those with a tag come last.
pub fn pairs<'a>(pool: &'a Pool, task: &'a Definition) -> Vec<AddedPairs<'a>> {
    let mut all = Vec::new();
    for (part, file) in pool.added.iter().zip(&task.added) {
        let rows = part.rows.iter().copied().take(file.split.size.unwrap_or(usize::MAX)).collect();
        all.push(AddedPairs { corpus: &part.corpus, rows, tag: file.tag.as_deref() });
    }
    all.sort_by_key(|pairs| pairs.tag.is_some());
    all
}

/// The task's own training pairs and then the added ones, with alphabets that spell them all.
pub fn joined<'a>(
    own: &'a Pairs,
    names: &'a Alphabets,
    added: &[AddedPairs<'_>],
) -> (Cow<'a, Pairs>, Cow<'a, Alphabets>) {
    let (mut pairs, mut names) = (Cow::Borrowed(own), Cow::Borrowed(names));
    for AddedPairs { corpus, rows, tag } in added {
        let Alphabets { source, target } = names.to_mut();
        let tag = tag.map(|tag| source.intern_feature(tag));
        let [source, target] =
            [adopt_all(source, &corpus.alphabets.source), adopt_all(target, &corpus.alphabets.target)];
        for pair in rows.iter().map(|&row| corpus.pairs.get(row)) {
            pairs.to_mut().push(
                tag.into_iter().chain(pair.source.iter().map(|symbol| source[symbol.index()])),
                pair.target.iter().map(|symbol| target[symbol.index()]),
            );
        }
    }
    (pairs, names)
}

/// Takes out each pair whose input, less its tag, is a dev or test input. Gives how many there were. `training` was
/// [joined] from these pairs.
pub fn leave_out_held_inputs(added: &mut [AddedPairs<'_>], training: &TrainingSet) -> usize {
    let TrainingSet { held_out, alphabets, pairs, .. } = training;
    let count = |added: &[AddedPairs<'_>]| added.iter().map(|pairs| pairs.rows.len()).sum::<usize>();
    let before = count(added);
    let mut inputs = pairs.sources().iter().skip(pairs.len() - before);
    for AddedPairs { rows, tag, .. } in added.iter_mut() {
        let is_held_out = |input: &[Symbol]| held_out.contains(&input[usize::from(tag.is_some())..], &alphabets.source);
        rows.retain(|_| !inputs.next().is_some_and(is_held_out));
    }
    before - count(added)
}

/// The first input to which an added file gives another output than an earlier file does. A file's conflicts with
/// itself are found as it is read.
pub fn conflict_between_files(task: &Definition) -> Option<Fault> {
    let own = &task.train.supply.reading().filter(|_| !task.added.is_empty())?.corpus;
    let mut added = Vec::new();
    for AddedFile { split, tag } in &task.added {
        let corpus = &split.supply.reading()?.corpus;
        added.push(AddedPairs { corpus, rows: (0..corpus.pairs.len()).collect(), tag: tag.as_deref() });
    }
    let (pairs, names) = joined(&own.pairs, &own.alphabets, &added);
    let (pairs, origin) = (pairs.into_owned(), own.origin.clone());
    let all = TrainingSet {
        pairs,
        origin,
        added: added.iter().filter_map(AddedPairs::origin).collect(),
        ..TrainingSet::default()
    };
    let mut between = conflicts(&all.pairs, &first_with_input(&all.pairs));
    between.retain(|&[first, other]| all.line(first).0 != all.line(other).0);
    let &[first, other] = between.first()?;
    let (count, input) = (counted(between.len(), "input"), names.source.spell(all.pairs.get(first).source));
    let [first, other] = [first, other].map(|pair| all.place(pair));
    let fault = Fault::new(format!("the files give {count} different outputs, first `{input}` in {first} and {other}"));
    Some(fault.under("also").under("train"))
}
