//! What a user should know about a dataset before trusting results on it: its description, and warnings about
//! what is allowed but probably not meant.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use foldhash::HashSet;
use unicode_width::UnicodeWidthStr;

use super::corpus::header::FEW_ROWS;
use super::corpus::infer::PLACEHOLDERS;
use super::corpus::{Corpus, Origin, Reading, conflicts, first_with_input};
use super::definition::{Definition, Split, Supply};
use super::keys::{SplitKeys, TaskKeys};
use super::language::Language;
use super::{Dataset, FrameSize, added};
use crate::fault::Fault;
use crate::symbol::{Alphabet, Alphabets, Pair, Pairs, Strings, Symbol};
use crate::text::{counted, first_few, printable, thousands};

/// Lines stay this narrow, so that they fit 80 columns when indented.
const WIDTH: usize = 76;
const LABEL_WIDTH: usize = 11;

#[derive(Clone, Debug, PartialEq)]
pub struct Description {
    pub train: usize,
    /// How many of those are from `train.also`, and how many more of its pairs are left out.
    pub added: usize,
    pub left_out: usize,
    pub dev: usize,
    pub test: usize,
    pub source: Side,
    /// What a task of frames says in place of its source's symbols.
    pub recordings: Option<String>,
    pub target: Side,
    /// Training inputs with several outputs.
    pub conflicts: usize,
    /// The distinct test inputs that are also training inputs.
    pub test_inputs_in_training: usize,
    pub test_inputs_in_dev: usize,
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
        let tested: HashSet<&[Symbol]> = self.test.sources().iter().collect();
        let tested_in = |pairs: &Pairs| {
            let met: HashSet<_> = pairs.sources().iter().map(|input| self.with_stand_ins(input)).collect();
            tested.iter().filter(|input| met.contains(&self.with_stand_ins(input))).count()
        };
        Description {
            train: pairs.len(),
            added: self.training.added.iter().map(|file| file.lines.len()).sum(),
            left_out: self.left_out,
            dev: self.training.dev.len(),
            test: self.test.len(),
            source: Side::new(pairs.sources(), self.test.sources(), known.source.len(), &self.alphabets.source),
            recordings: FrameSize::of(pairs, &known.source)
                .map(|size| recordings(size, pairs.sources(), &known.source)),
            target: Side::new(pairs.targets(), self.test.targets(), known.target.len(), &self.alphabets.target),
            conflicts: conflicts(pairs, &first_with_input(pairs)).len(),
            test_inputs_in_training: tested_in(pairs),
            test_inputs_in_dev: tested_in(&self.training.dev),
        }
    }
}

fn recordings(size: FrameSize, inputs: &Strings, alphabet: &Alphabet) -> String {
    let lengths = inputs.iter().map(|input| alphabet.length(input));
    let [shortest, longest, all] =
        [lengths.clone().min().unwrap_or(0), lengths.clone().max().unwrap_or(0), lengths.sum()];
    let [shortest, longest, all] = [shortest, longest, all].map(|frames| size.signal.duration(frames));
    format!("{}; {shortest} to {longest}, and {all} in all", size.signal)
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
        if self.added + self.left_out > 0 {
            let [added, left_out] = [self.added, self.left_out].map(thousands);
            lines.push(("also", format!("{added} of those added; {left_out} left out for a dev or test input")));
        }
        lines.extend(self.recordings.clone().map(|recordings| ("source", recordings)));
        let sides = [("source", &self.source), ("target", &self.target)];
        let sides = &sides[usize::from(self.recordings.is_some())..];
        for &(name, side) in sides {
            let [shortest, longest] = side.lengths;
            let symbols = counted(side.alphabet.len(), "symbol");
            let start = format!("length {shortest} to {longest}, mean {:.1}; {symbols}", side.mean_length);
            lines.push((name, listed(start, &side.alphabet)));
        }
        lines.push(("conflicts", format!("{} with several outputs", counted(self.conflicts, "training input"))));
        if self.test == 0 {
            return lines;
        }
        let in_dev =
            if self.dev > 0 { format!(", {} in dev", thousands(self.test_inputs_in_dev)) } else { String::new() };
        let in_training = counted(self.test_inputs_in_training, "test input");
        lines.push(("overlap", format!("{in_training} also in training{in_dev}")));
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

/// A grammar's short sentences are missed if training should by its size have had this many.
const EXPECTED_SENTENCES: usize = 10;

/// The automaton's states from which no input is accepted.
pub fn dead_states(task: &Definition) -> Option<Fault> {
    let machine = task.automaton.as_ref().filter(|automaton| !automaton.depends_on_seed())?.machine(0);
    let dead = machine.dead_states();
    let names = first_few(dead.iter().map(|&state| format!("`{}`", machine.state_name(state))));
    let noun = if dead.len() == 1 { "state" } else { "states" };
    let fault =
        Fault::new(format!("no input is accepted from {noun} {names} of this automaton, so no pair goes there"));
    (!dead.is_empty())
        .then(|| fault.help("a state needs a way on to a final one; look for a mistyped name").under("automaton"))
}

/// What is amiss in a dev, test or added file, going by the training file. `new` has looked only at that.
pub fn unlike_training(keys: &TaskKeys, task: &Definition) -> Vec<Fault> {
    let Supply::Written(train) = &task.train.supply else { return Vec::new() };
    let train_keys = keys.train.clone().unwrap_or_default();
    let amiss = |own: &SplitKeys, split: &Split, is_alike: bool| {
        let Some(reading) = split.supply.reading() else { return Vec::new() };
        let help = "it takes `empty = \"skip\"` from `train`; say so here too, or say \"keep\"";
        let skipped = reading.skipped.clone().filter(|_| own.empty.is_none()).map(|skipped| skipped.help(help));
        let lost = lost_row(reading, train).filter(|_| own.takes_layout_of(&train_keys));
        let odd = if is_alike { odd_rows(&reading.corpus, &train.corpus) } else { Vec::new() };
        Vec::from_iter(skipped.into_iter().chain(lost).chain(odd))
    };
    let mut warnings = Vec::new();
    for (name, own, split) in [("dev", &keys.dev, task.dev.as_ref()), ("test", &keys.test_keys(), Some(&task.test))] {
        let found = own.as_ref().zip(split).map(|(own, split)| amiss(own, split, true));
        warnings.extend(found.into_iter().flatten().map(|fault| fault.under(name)));
    }
    for (place, (own, file)) in train_keys.also.iter().flatten().zip(&task.added).enumerate() {
        // Another language may well have other letters and features.
        warnings.extend(amiss(own, &file.split, file.tag.is_none()).into_iter().map(|it| added::blame(it, place)));
    }
    warnings
}

/// The row above the first pair, if it is taken for a title or a header and the training file has no such row.
fn lost_row(reading: &Reading, train: &Reading) -> Option<Fault> {
    // Whatever their order, letter case and quotes.
    let words = |row: &str| {
        BTreeSet::from_iter(
            row.split(|c: char| !c.is_alphanumeric()).filter(|it| !it.is_empty()).map(str::to_lowercase),
        )
    };
    let (line, row) = reading.row_above.as_ref()?;
    if train.row_above.as_ref().is_some_and(|(_, theirs)| words(theirs) == words(row)) {
        return None;
    }
    let file = &reading.corpus.origin.as_ref()?.file;
    let message = format!("line {line} of `{}` is left out, since `train` has a title or header there", file.display());
    let help = "if it is a pair, give this file its own `columns`; if not, also its own `header` or `skip`";
    Some(Fault::new(message).help(help).at_line(file, *line, row))
}

/// Rows that would count, though they look unfilled or misread.
fn odd_rows(corpus: &Corpus, train: &Corpus) -> Vec<Fault> {
    let Some(Origin { file, lines }) = &corpus.origin else { return Vec::new() };
    // A warning if at least so many rows are odd, and no training row is.
    let warning = |is_odd: &dyn Fn(Pair<'_>, &Alphabets) -> bool, least: usize, what: &str, help: &str| {
        let odd =
            Vec::from_iter((0..corpus.pairs.len()).filter(|&row| is_odd(corpus.pairs.get(row), &corpus.alphabets)));
        if odd.len() < least || train.pairs.iter().any(|pair| is_odd(pair, &train.alphabets)) {
            return None;
        }
        let (file, pairs, line) = (file.display(), counted(odd.len(), "pair"), lines[odd[0]]);
        Some(Fault::new(format!("unlike training, `{file}` has {pairs} with {what}, first on line {line}")).help(help))
    };
    let lacks_features = |pair: Pair<'_>, names: &Alphabets| names.source.split_features(pair.source).0.is_empty();
    let is_placeholder = |pair: Pair<'_>, names: &Alphabets| {
        let spelled = || pair.target.iter().flat_map(|&symbol| names.target.name(symbol).chars());
        PLACEHOLDERS.iter().any(|placeholder| placeholder.chars().eq(spelled()))
    };
    let is_foreign = |pair: Pair<'_>, names: &Alphabets| {
        let is_new = |symbol: &&Symbol| train.alphabets.target.get(names.target.name(**symbol)).is_none();
        2 * pair.target.iter().filter(is_new).count() > pair.target.len()
    };
    let fill_in = "such rows count like the others, so fill them in or delete them";
    let half = FEW_ROWS.max(corpus.pairs.len() / 2);
    let warnings = [
        warning(&lacks_features, 1, "no features", fill_in),
        // One may be a word.
        warning(&is_placeholder, 2, "a target such as `NA`", fill_in),
        warning(&is_foreign, half, "a target of mostly new symbols", "check its `columns`, and the task's `tokens`"),
    ];
    warnings.into_iter().flatten().collect()
}

fn count_lengths<'a>(sets: impl IntoIterator<Item = &'a Pairs>) -> BTreeMap<usize, usize> {
    let mut counts = BTreeMap::new();
    for input in sets.into_iter().flat_map(|pairs| pairs.sources().iter()) {
        *counts.entry(input.len()).or_default() += 1;
    }
    counts
}

/// Test and dev pairs are drawn first, and training avoids them. Where inputs are few, as short ones
/// are, that can leave it none.
pub fn starved_lengths(task: &Definition, seed: u64, data: &Dataset) -> Option<Fault> {
    // Damaged or reversed inputs no longer have the lengths that they were drawn by.
    if task.noise.is_some_and(|noise| noise.test_inputs > 0.0) || (task.reverse && task.automaton.is_some()) {
        return None;
    }
    let mut drawn_first = Vec::new();
    drawn_first.extend(task.test.supply.is_drawn().then_some(&data.test));
    drawn_first.extend(task.dev.as_ref().filter(|dev| dev.supply.is_drawn()).map(|_| &data.training.dev));
    let mut taken = count_lengths(drawn_first);
    let total: usize = taken.values().sum();
    let trained = count_lengths([&data.training.pairs]);
    taken.retain(|length, _| !trained.contains_key(length));
    let help = match (&task.train.supply, &task.automaton) {
        (&Supply::RandomInputs([shortest, longest]), Some(automaton)) => {
            let machine = automaton.machine(seed);
            let language = match Language::new(&machine, longest) {
                Ok(language) => language,
                Err(fault) => return Some(fault),
            };
            taken.retain(|&length, &mut count| {
                (shortest..=longest).contains(&length) && count >= language.count([length; 2])
            });
            "start the `lengths` of `test` above these, or draw fewer test pairs"
        }
        (Supply::RandomSentences, _) => {
            let shortest = task.train.lengths.map_or(0, |[shortest, _]| shortest);
            taken.retain(|length, _| *length >= shortest && trained.keys().all(|other| length < other));
            if taken.values().sum::<usize>() * data.training.pairs.len() < EXPECTED_SENTENCES * total.max(1) {
                return None;
            }
            "give the task a `pool`, which is shuffled before it is split"
        }
        _ => return None,
    };
    let lengths = first_few(taken.keys().map(usize::to_string));
    let inputs = counted(taken.values().sum::<usize>(), "input");
    let message = format!("the pairs drawn for testing take all {inputs} of length {lengths}, and leave training none");
    (!taken.is_empty()).then(|| Fault::new(message).help(help).under("test"))
}
