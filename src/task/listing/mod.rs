//! Reading another program's translations of a task's inputs.
//!
//! The manual allows a few layouts. Only the inputs tell them apart: how well the outputs would score has no say.
//! A layout must also account for all that the file holds, since a column that it passed over might be the
//! predictions, and the one that it read the right answers.

mod alone;

use std::collections::{BTreeMap, HashMap, HashSet};

use unicode_normalization::UnicodeNormalization;

use super::corpus::{Corpus, Reading, Text, infer, read_file};
use super::definition::{Definition, Split, Supply};
use super::keys::{Column, Columns, Empty, SplitKeys};
use super::limits::MAX_LINE_BYTES;
use super::tokens::Tokens;
use super::{Draw, Task};
use crate::fault::Fault;
use crate::input::File;
use crate::recording::Recording;
use crate::symbol::{Alphabet, Alphabets, Symbol};
use crate::text;

/// How a file was read. These words are a part of stored runs' names.
const AS_TASK: &str = "as the task's file";
const IN_COLUMNS: &str = "in plain columns";
const AS_LEXICON: &str = "as a survey found it";
const AS_RANKED: &str = "as ranked answers";

/// An output for each source, both with single spaces between their symbols. A recording goes by its name.
pub type Outputs = BTreeMap<String, String>;

#[derive(Debug, Default)]
pub struct Listing {
    /// Where a source has several, as in an n-best list, the first counts.
    pub outputs: Outputs,
    /// How the file was read, unless its symbols already had spaces between them.
    pub form: Option<&'static str>,
    /// How many outputs the file has, counting all of a source's.
    rows: usize,
    /// If the file has outputs alone, a hash of the test inputs that they were taken for.
    pub order: Option<blake3::Hash>,
}

impl Listing {
    /// A source as it is looked up: with single spaces, and accents composed.
    pub fn key(spelled: &str) -> String {
        spelled.split(' ').filter(|symbol| !symbol.is_empty()).collect::<Vec<_>>().join(" ").nfc().collect()
    }

    /// That of an input over this alphabet.
    pub fn key_of(input: &[Symbol], source: &Alphabet) -> String {
        source.recording(input).map_or_else(|| Self::key(&source.spell(input)), Recording::name)
    }

    fn of(corpus: &Corpus, form: &'static str) -> Self {
        let mut outputs = BTreeMap::new();
        for pair in corpus.pairs.iter() {
            let source = Self::key(&corpus.alphabets.source.spell(pair.source));
            outputs.entry(source).or_insert_with(|| corpus.alphabets.target.spell(pair.target));
        }
        Self { outputs, form: Some(form), rows: corpus.pairs.len(), order: None }
    }

    fn count_among(&self, inputs: &HashSet<String>) -> usize {
        self.outputs.keys().filter(|source| inputs.contains(*source)).count()
    }

    /// Whether it has found the inputs of that file, and not just a few that are spelled like the start of an output.
    fn is_about(&self, reading: &Reading) -> bool {
        2 * self.count_among(&inputs_of(&reading.corpus)) >= self.rows.min(reading.inputs)
    }
}

fn inputs_of(corpus: &Corpus) -> HashSet<String> {
    corpus.pairs.sources().iter().map(|it| Listing::key(&corpus.alphabets.source.spell(it))).collect()
}

/// A file as one layout reads it.
struct Candidate {
    listing: Listing,
    /// The first line that holds something for which the layout has no place.
    surplus: Option<usize>,
    /// The first line on which it passed over something that is harmless, unless the outputs are the right answers.
    doubtful: Option<usize>,
}

pub fn read_outputs(file: &File, task: &Task, draw: Draw) -> Result<Listing, Fault> {
    let (train, definition) = (task.keys.train.clone().unwrap_or_default(), &task.definition);
    let (reading, own) = match (&definition.test.supply, &definition.train.supply) {
        (Supply::Written(test), _) => (Some(&**test), task.keys.test_keys().unwrap_or_default().laid_out_like(&train)),
        (_, Supply::Written(written)) => (Some(&**written), train),
        _ => (None, SplitKeys::default()),
    };
    // An empty output is an answer like any other.
    let own = SplitKeys { empty: Some(Empty::Keep), ..own };
    let with_inputs = read_by_spelling(file, &own, reading, definition);
    if !with_inputs.as_ref().is_ok_and(|listing| reading.is_none_or(|reading| listing.is_about(reading)))
        && let Some(listing) = alone::read(file, &own, task, draw)?
    {
        return Ok(listing);
    }
    let mut listing = with_inputs?;
    if definition.tokens.has_frames() {
        listing.outputs = by_recording(file, &listing, definition)?;
    }
    Ok(listing)
}

/// Each path stands for the recording that the task's tables have under it.
fn by_recording(file: &File, listing: &Listing, task: &Definition) -> Result<Outputs, Fault> {
    let names_in = |split: &Split| match &split.supply {
        Supply::Written(reading) => Some(HashMap::<_, _>::from_iter(
            reading.recordings.iter().map(|(path, recording)| (Listing::key(path), recording.name())),
        )),
        _ => None,
    };
    let tested = names_in(&task.test).or_else(|| names_in(&task.train)).unwrap_or_default();
    let others: Vec<_> = task.splits().filter_map(|(_, split)| names_in(split)).collect();
    let by_path = &listing.outputs;
    let is_shared = |path: &&String| {
        let mut names = others.iter().filter_map(|names| names.get(*path));
        names.next().is_some_and(|first| names.any(|other| other != first))
    };
    // Tables in two folders may use one path. It is the test set's only in a file that has nothing but the test set.
    let is_test_alone = listing.rows == by_path.len() && by_path.keys().all(|path| tested.contains_key(path));
    if let Some(path) = by_path.keys().find(is_shared).filter(|_| !is_test_alone) {
        let fault = Fault::new(format!("`{path}` in `{}` may be either of two recordings", file.path.display()));
        return Err(
            fault.help("two of the task's tables have that path, so keep only one line for each test recording")
        );
    }
    let mut listed: BTreeMap<&String, (&String, &String)> = BTreeMap::new();
    for (path, output) in by_path {
        let Some(name) = [&tested].into_iter().chain(&others).find_map(|names| names.get(path)) else { continue };
        if let Some((twin, _)) = listed.insert(name, (path, output)).filter(|(_, other)| *other != output) {
            let file = file.path.display();
            let message = format!("`{file}` has different outputs for `{twin}` and `{path}`, which are one recording");
            return Err(Fault::new(message).help("remove one of the two from the task"));
        }
    }
    if listed.is_empty() {
        let fault = Fault::new(format!("`{}` names none of the task's recordings", file.path.display()));
        return Err(fault.help("write each path as the task's table has it"));
    }
    Ok(listed.into_iter().map(|(name, (_, output))| (name.clone(), output.clone())).collect())
}

/// `reading` is that of the task's own file, unless its pairs are generated.
fn read_by_spelling(
    file: &File,
    own: &SplitKeys,
    reading: Option<&Reading>,
    task: &Definition,
) -> Result<Listing, Fault> {
    let spelled = read_spelled(file);
    let Some(reading) = reading else {
        return match (spelled, blank_column(file, own)) {
            (Err(fault), _) => as_ranked(file, &task.tokens).map(|ranked| ranked.listing).ok_or(fault),
            (Ok(_), Some(line)) => Err(too_wide(file, own, line)),
            (Ok(listing), None) => Ok(listing),
        };
    };
    let corpus = &reading.corpus;
    let inputs = inputs_of(corpus);
    let listed = |listing: &Listing| listing.count_among(&inputs);

    let mut candidates = Vec::from_iter(as_task(file, own, reading, task));
    candidates.extend(as_plain(file, own, &task.tokens));
    candidates.extend(as_ranked(file, &task.tokens));
    let most = candidates.iter().map(|it| listed(&it.listing)).max().unwrap_or(0);
    let as_spelled = spelled.as_ref().map_or(0, listed);
    let (listing, doubtful) = if most == 0 || as_spelled > most {
        (spelled?, None)
    } else {
        candidates.retain(|it| listed(&it.listing) == most);
        let whole = candidates.iter().position(|it| it.surplus.is_none());
        let Candidate { listing, surplus, doubtful } = candidates.swap_remove(whole.unwrap_or(0));
        if let Some(line) = surplus {
            return Err(too_wide(file, own, line));
        }
        let spelled = spelled.ok().filter(|it| as_spelled == most && is_spelled(it, &listing, &task.tokens));
        (spelled.unwrap_or(listing), doubtful)
    };
    match doubtful.or_else(|| blank_column(file, own)) {
        Some(line) if is_all_right(&listing, corpus) => Err(too_wide(file, own, line)),
        _ => Ok(listing),
    }
}

/// Whether it has a right output for each input that it shares with the corpus, and for at least one.
fn is_all_right(listing: &Listing, corpus: &Corpus) -> bool {
    let mut verdicts = HashMap::new();
    for pair in corpus.pairs.iter() {
        let input = Listing::key(&corpus.alphabets.source.spell(pair.source));
        if let Some(output) = listing.outputs.get(&input) {
            let is_right = Listing::key(output) == Listing::key(&corpus.alphabets.target.spell(pair.target));
            *verdicts.entry(input).or_insert(false) |= is_right;
        }
    }
    !verdicts.is_empty() && verdicts.into_values().all(|is_right| is_right)
}

/// The first line with a blank last column, if most have one. Spreadsheets leave such a column, but so does a program
/// that wrote nothing beside the right answers.
fn blank_column(file: &File, own: &SplitKeys) -> Option<usize> {
    let keys = text_keys(own);
    let text = Text::decode(file, "file", &keys).ok()?;
    let table = infer::table(&text, &keys).ok()?;
    let blank: Vec<_> = table.rows().filter(|row| row.len > row.filled().max(2)).map(|row| row.line).collect();
    blank.first().copied().filter(|_| 2 * blank.len() >= table.rows().count())
}

/// The keys that hold for a file of any layout.
fn text_keys(own: &SplitKeys) -> SplitKeys {
    let SplitKeys { encoding, comments, .. } = own.clone();
    SplitKeys { encoding, comments, ..SplitKeys::default() }
}

fn too_wide(file: &File, keys: &SplitKeys, line: usize) -> Fault {
    let name = file.path.display();
    let fault = Fault::new(format!("`{name}` has more columns than an input and one output, first on line {line}"))
        .help("one of them may be the right answer, so keep only the input and the prediction, as with `cut -f1,3`");
    Text::decode(file, "file", keys).map_or_else(|unreadable| unreadable, |text| text.show(line, fault))
}

/// Whether outputs have spaces between their symbols, where the inputs would fit either way.
fn is_spelled(spelled: &Listing, split: &Listing, tokens: &Tokens) -> bool {
    let mut pieces = spelled.outputs.values().flat_map(|output| output.split_terminator(' '));
    spelled.outputs == split.outputs || !has_word_targets(tokens) && pieces.all(|it| symbols_in(it, tokens) <= 1)
}

fn symbols_in(target: &str, tokens: &Tokens) -> usize {
    tokens.split_target(target, &mut Alphabet::default()).len()
}

fn has_word_targets(tokens: &Tokens) -> bool {
    symbols_in("a b", tokens) == 2
}

/// Laid out like the task's own file. It may have further columns only where that has the very same.
fn as_task(file: &File, keys: &SplitKeys, theirs: &Reading, task: &Definition) -> Option<Candidate> {
    let tokens = if task.reverse { task.tokens.clone().reversed() } else { task.tokens.clone() };
    let reading = read_file(file, keys, &tokens, task.reverse).ok()?;
    let surplus = if keys.pattern.is_some() {
        // A pattern may pass over a column, or take two for one.
        let is_wide = |line: &str| line.trim().matches('\t').count() > 1 + usize::from(tokens.has_features());
        Text::decode(file, "file", keys).ok()?.lines().find(|(_, line)| is_wide(line)).map(|(number, _)| number)
    } else {
        let known: HashSet<u64> = theirs.unread.iter().map(|&(_, rest)| rest).collect();
        reading.unread.iter().find(|(_, rest)| !known.contains(rest)).map(|&(line, _)| line)
    };
    let doubtful = reading.unread.first().map(|&(line, _)| line).or(reading.discarded.first_beyond(&theirs.discarded));
    Some(Candidate { listing: Listing::of(&reading.corpus, AS_TASK), surplus, doubtful })
}

/// With the input first: in columns, perhaps with a cost as `translate --best` prints it, or as a word and its output.
fn as_plain(file: &File, own: &SplitKeys, tokens: &Tokens) -> Vec<Candidate> {
    let base = text_keys(own);
    let Ok(text) = Text::decode(file, "file", &base) else { return Vec::new() };
    let [inputs, outputs] = tokens.columns();
    let features = usize::from(tokens.has_features());
    let read = |keys: &SplitKeys, form, surplus| {
        Some(Candidate {
            listing: Listing::of(&read_file(file, keys, tokens, false).ok()?.corpus, form),
            surplus,
            doubtful: None,
        })
    };
    let mut candidates = Vec::new();
    if let Ok(table) = infer::table(&text, &base) {
        let skip = infer::first_row(&table).map(|row| row.line - 1).filter(|_| table.rows().any(|row| row.len < 2));
        let rows = table.rows().filter(|row| row.line > skip.unwrap_or(0));
        let costs = usize::from(rows.clone().all(|row| is_cost(row.field(inputs + features))));
        let surplus = rows.clone().find(|row| row.filled() > inputs + features + costs + outputs).map(|row| row.line);
        let base =
            SplitKeys { separator: Some(table.separator.to_string()), skip, header: Some(false), ..base.clone() };
        let after_features = SplitKeys {
            columns: Some([numbered(0, inputs), numbered(inputs + features + costs, outputs)]),
            features: tokens.has_features().then_some(Columns::Number(inputs + 1)),
            ..base.clone()
        };
        candidates.extend(read(&after_features, if inputs + outputs == 2 { AS_LEXICON } else { IN_COLUMNS }, surplus));
        if features > 0 && costs == 0 {
            let SplitKeys { columns, features, .. } = plain_columns(tokens);
            candidates.extend(read(&SplitKeys { columns, features, ..base }, AS_LEXICON, surplus));
        }
    }
    let is_whole = candidates.iter().all(|it| it.surplus.is_none());
    if is_whole
        && inputs + features + outputs == 2
        && !text.text.contains('\t')
        && own.separator.as_deref() != Some(" ")
    {
        let output = if has_word_targets(tokens) { ".*" } else { r"\S*" };
        let pattern = Some(format!(r"^(?<source>\S+)\s+(?<target>{output})$"));
        candidates.extend(read(&SplitKeys { pattern, ..base }, AS_LEXICON, None));
    }
    candidates
}

fn is_cost(field: &str) -> bool {
    field == "inf" || field.contains('.') && infer::is_number(field)
}

/// As `translate --best` prints them: the line that it was given, a cost, and the output.
fn as_ranked(file: &File, tokens: &Tokens) -> Option<Candidate> {
    let mut corpus = Corpus::default();
    for line in file.text(encoding_rs::UTF_8).ok()?.lines().filter(|line| !line.trim().is_empty()) {
        let (rest, output) = line.rsplit_once('\t').filter(|_| line.len() <= MAX_LINE_BYTES)?;
        let (typed, _) = rest.rsplit_once('\t').filter(|(_, cost)| is_cost(cost))?;
        let Alphabets { source, target } = &mut corpus.alphabets;
        let [source, target] = [tokens.split_source(typed, source), tokens.split_target(output, target)];
        corpus.push(&source, &target).ok()?;
    }
    let listing = Some(Listing::of(&corpus, AS_RANKED)).filter(|listing| listing.rows > 0)?;
    Some(Candidate { listing, surplus: None, doubtful: None })
}

fn numbered(before: usize, count: usize) -> Columns {
    Columns::Several((1..=count).map(|it| Column::Number(before + it)).collect())
}

/// The input's columns, the output's, and then the features, with tabs between them.
pub(super) fn plain_columns(tokens: &Tokens) -> SplitKeys {
    let [inputs, outputs] = tokens.columns();
    SplitKeys {
        columns: Some([numbered(0, inputs), numbered(inputs, outputs)]),
        features: tokens.has_features().then_some(Columns::Number(inputs + outputs + 1)),
        separator: Some("\t".to_owned()),
        header: Some(false),
        ..SplitKeys::default()
    }
}

/// Lines as `translab sample` prints them.
fn read_spelled(file: &File) -> Result<Listing, Fault> {
    let name = file.path.display();
    let (mut outputs, mut rows) = (BTreeMap::new(), 0);
    for (line, number) in file.text(encoding_rs::UTF_8)?.lines().zip(1..) {
        let refuse = |cause: &str| {
            let help = "write the file as the task's test file is written, or as `translab sample` prints it";
            Fault::new(format!("line {number} of `{name}` {cause}")).at_line(&file.path, number, line).help(help)
        };
        if line.len() > MAX_LINE_BYTES {
            return Err(refuse(&format!("is past the limit of {} for a line", text::bytes(MAX_LINE_BYTES as u64))));
        }
        match line.split_once('\t').map(|(source, output)| (source, output.trim_ascii_end())) {
            None if line.trim().is_empty() => {}
            None => return Err(refuse("has no tab")),
            Some((_, output)) if output.contains('\t') => return Err(refuse("has more than two columns")),
            Some((source, output)) => {
                outputs.entry(Listing::key(source)).or_insert_with(|| Listing::key(output));
                rows += 1;
            }
        }
    }
    if outputs.is_empty() {
        return Err(Fault::new(format!("`{name}` holds no predictions")));
    }
    Ok(Listing { outputs, form: None, rows, order: None })
}
