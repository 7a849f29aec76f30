//! Files that list outputs for a task's inputs: another program's predictions.

use std::collections::{BTreeMap, HashSet};

use unicode_normalization::UnicodeNormalization;

use super::corpus::{Corpus, read_file};
use super::definition::{Definition, Supply};
use super::keys::{Column, Columns, SplitKeys, TaskKeys};
use super::limits::MAX_LINE_BYTES;
use super::survey::guess_layout;
use super::tokens::Tokens;
use crate::fault::Fault;
use crate::input::File;
use crate::text;

/// An output for each source, both with single spaces between their symbols.
#[derive(Debug, Default)]
pub struct Listing {
    /// Where a source has several, as in an n-best list, the first counts.
    pub outputs: BTreeMap<String, String>,
    /// How the file was read, unless its symbols already had spaces between them.
    pub form: Option<&'static str>,
}

impl Listing {
    /// A source as it is looked up: with single spaces, and accents composed.
    pub fn key(spelled: &str) -> String {
        spelled.split(' ').filter(|symbol| !symbol.is_empty()).collect::<Vec<_>>().join(" ").nfc().collect()
    }

    fn of(corpus: &Corpus, form: &'static str) -> Self {
        let mut outputs = BTreeMap::new();
        for pair in corpus.pairs.iter() {
            let source = Self::key(&corpus.alphabets.source.spell(pair.source));
            outputs.entry(source).or_insert_with(|| corpus.alphabets.target.spell(pair.target));
        }
        Self { outputs, form: Some(form) }
    }
}

/// The file in whichever form lists most of the task's test inputs, with symbols that the task has.
pub fn read_outputs(file: &File, keys: &TaskKeys, task: &Definition) -> Result<Listing, Fault> {
    let spelled = read_spelled(file);
    let train = keys.train.clone().unwrap_or_default();
    let (corpus, own) = match (&task.test.supply, &task.train.supply) {
        (Supply::Written(test), _) => (&test.corpus, keys.test.clone().unwrap_or_default().laid_out_like(&train)),
        (_, Supply::Written(written)) => (&written.corpus, train),
        _ => return spelled,
    };
    let mut listings = Vec::new();
    let mut guessed = SplitKeys::default();
    if let Ok(draft) = guess_layout(file, &mut guessed) {
        // One of them may be the right output, which would score 100 %.
        let found = 2 + usize::from(guessed.has_features()) + draft.unread;
        let read = task.tokens.columns().iter().sum::<usize>() + usize::from(task.tokens.has_features());
        if found > read && spelled.is_err() {
            let fault = Fault::new(format!("`{}` has more columns of text than the task reads", file.path.display()));
            return Err(fault.help("keep only the input and the predicted output, as with `cut -f1,3`"));
        }
        listings.push((guessed, task.tokens.clone(), false, "as a survey found it"));
    }
    let files_tokens = if task.reverse { task.tokens.clone().reversed() } else { task.tokens.clone() };
    listings.insert(0, (own, files_tokens, task.reverse, "as the task's file"));
    listings.push((plain_columns(&task.tokens), task.tokens.clone(), false, "in plain columns"));

    let inputs: HashSet<String> =
        corpus.pairs.sources().iter().map(|it| Listing::key(&corpus.alphabets.source.spell(it))).collect();
    let is_known =
        |symbol: &str| [symbol, &symbol.replace('␣', " ")].iter().any(|it| corpus.alphabets.target.get(it).is_some());
    let fit = |listing: &Listing| {
        let listed = listing.outputs.iter().filter(|(source, _)| inputs.contains(*source));
        (listed.clone().count(), listed.filter(|(_, output)| output.split_terminator(' ').all(is_known)).count())
    };
    let mut best_fit = spelled.as_ref().map_or((0, 0), fit);
    let mut best = spelled;
    for (keys, tokens, reverse, form) in listings {
        // A form that cannot read the file is not the file's form.
        let Ok(reading) = read_file(file, &keys, &tokens, reverse) else { continue };
        let listing = Listing::of(&reading.corpus, form);
        let fit = fit(&listing);
        if fit > best_fit {
            best_fit = fit;
            best = Ok(listing);
        }
    }
    best
}

/// The input's columns, the output's, and then the features, with tabs between them.
pub(super) fn plain_columns(tokens: &Tokens) -> SplitKeys {
    let [inputs, outputs] = tokens.columns();
    let numbered =
        |before: usize, count: usize| Columns::Several((1..=count).map(|it| Column::Number(before + it)).collect());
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
    let mut outputs = BTreeMap::new();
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
            Some((source, output)) => drop(outputs.entry(Listing::key(source)).or_insert_with(|| Listing::key(output))),
        }
    }
    if outputs.is_empty() {
        return Err(Fault::new(format!("`{name}` holds no predictions")));
    }
    Ok(Listing { outputs, form: None })
}
