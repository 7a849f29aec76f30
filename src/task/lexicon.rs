//! Reading a lexicon to look inputs up in.
//!
//! It is laid out like the task's training file, or else in a form that `new` knows, with the input first. Many files
//! can be read in both ways, and then the model's symbols tell which is meant.

use std::sync::Arc;

use super::corpus::{Corpus, Reading, Text, read_file};
use super::keys::{Columns, SplitKeys, TaskKeys};
use super::listing::plain_columns;
use super::survey::guess_layout;
use super::tokens::Tokens;
use crate::fault::Fault;
use crate::input::File;
use crate::symbol::{Alphabet, Alphabets, Strings, Symbol};

/// The entries of a lexicon, split as a model's pairs are, and what looked wrong in it. `task` has the keys that the
/// model was trained by, and `known` its symbols.
pub fn read_lexicon(
    file: &File,
    task: Option<&TaskKeys>,
    tokens: &Tokens,
    known: &Alphabets,
) -> Result<(Corpus, Vec<Fault>), Fault> {
    let surveyed = read_surveyed(file, tokens);
    let reading = match task.and_then(|task| Layout::of(task, file, tokens)) {
        Some(layout) => layout.choose(file, surveyed, known)?,
        None => surveyed?,
    };
    Ok((Arc::unwrap_or_clone(reading.corpus), reading.warnings))
}

/// How a task reads a file like its training file.
struct Layout {
    keys: SplitKeys,
    /// As the file has the sides.
    tokens: Tokens,
    reverse: bool,
}

impl Layout {
    /// `None` if the task's pairs are generated, or are inline and have features.
    fn of(task: &TaskKeys, file: &File, tokens: &Tokens) -> Option<Self> {
        let train = task.train.as_ref().filter(|it| it.file.is_some() || it.source.is_some() || it.pairs.is_some())?;
        let keys = SplitKeys { file: Some(file.path.clone()), ..SplitKeys::default() }.laid_out_like(train);
        let tokens = if task.reverse { tokens.clone().reversed() } else { tokens.clone() };
        (keys.has_features() == tokens.has_features()).then_some(Self { keys, tokens, reverse: task.reverse })
    }

    /// Whether it may take other fields for the input and the output than a survey does.
    fn picks_sides(&self) -> bool {
        let is_other = |columns: &[Columns; 2]| !matches!(columns, [Columns::Number(1), Columns::Number(2)]);
        self.reverse || self.keys.pattern.is_some() || self.keys.columns.as_ref().is_some_and(is_other)
    }

    /// The file in this layout, unless only the survey's reading makes sense.
    fn choose(&self, file: &File, surveyed: Result<Reading, Fault>, known: &Alphabets) -> Result<Reading, Fault> {
        let (mut surveyed, why) = match (read_file(file, &self.keys, &self.tokens, self.reverse), surveyed) {
            (Ok(own), Ok(surveyed)) if self.yields(&own, &surveyed, known) => {
                (surveyed, "that gives symbols which training never had".to_owned())
            }
            (Ok(own), _) => return Ok(own),
            (Err(fault), Ok(surveyed)) => (surveyed, fault.message),
            (Err(fault), Err(other)) if fault.message == other.message => return Err(fault),
            (Err(fault), Err(other)) => {
                return Err(fault.help(format!(
                    "lay the lexicon out like the training file; as a plain lexicon it fails too: {}",
                    other.message
                )));
            }
        };
        if self.picks_sides() {
            let message = format!("`{}` is not read like the training file: {why}", file.path.display());
            let help = format!("it is read as a plain lexicon, in which {}", first_entry(&surveyed.corpus));
            surveyed.warnings.push(Fault::new(message).help(help));
        }
        Ok(surveyed)
    }

    fn yields(&self, own: &Reading, surveyed: &Reading, known: &Alphabets) -> bool {
        let [strange, rival] = [own, surveyed].map(|reading| strangeness(&reading.corpus, known));
        if self.picks_sides() {
            // A lexicon may well have a few new symbols, and those must not turn it round.
            strange >= 0.5 && rival < strange
        } else {
            // With more inputs, the survey has found entries where the training file has its header.
            rival < strange || rival == strange && surveyed.inputs > own.inputs
        }
    }
}

/// The share of the inputs and outputs that have a symbol which the model lacks.
fn strangeness(corpus: &Corpus, known: &Alphabets) -> f64 {
    let count = |strings: &Strings, names: &Alphabet, known: &Alphabet| {
        let is_new: Vec<bool> = names.names().iter().map(|name| known.get(name).is_none()).collect();
        strings.iter().filter(|string| string.iter().any(|symbol: &Symbol| is_new[symbol.index()])).count()
    };
    let Corpus { alphabets, pairs, .. } = corpus;
    let strange = count(pairs.sources(), &alphabets.source, &known.source)
        + count(pairs.targets(), &alphabets.target, &known.target);
    strange as f64 / (2 * pairs.len()) as f64
}

/// Shows how a lexicon was read. A file without entries is refused, so there is a first.
pub fn first_entry(corpus: &Corpus) -> String {
    let pair = corpus.pairs.get(0);
    let Alphabets { source, target } = &corpus.alphabets;
    format!("the first entry gives `{}` the output `{}`", source.spell(pair.source), target.spell(pair.target))
}

/// The file in any form that `new` knows.
fn read_surveyed(file: &File, tokens: &Tokens) -> Result<Reading, Fault> {
    let mut keys = plain_columns(tokens);
    let mut warnings = Vec::new();
    if tokens.columns() == [1, 1] {
        keys = SplitKeys::default();
        let text = Text::decode(file, "file", &keys)?;
        warnings = match guess_layout(&text, &mut keys) {
            Ok(raw) => raw.warnings,
            // A lexicon has its input first, so where `new` would ask, there is an answer.
            Err(doubt) => {
                keys = SplitKeys { columns: Some([1, 2].map(Columns::Number)), ..SplitKeys::default() };
                guess_layout(&text, &mut keys).map_err(|_| doubt.clone())?;
                vec![doubt.help("its first two columns are read as the input and the output")]
            }
        };
    }
    if keys.has_features() != tokens.has_features() {
        let [has, lacks] =
            if keys.has_features() { ["the lexicon", "the model"] } else { ["the model", "the lexicon"] };
        let fault = Fault::new(format!("`{}`: {has} has features, but {lacks} has none", file.path.display()));
        return Err(fault.help("give the lexicon the columns of the training file"));
    }
    let mut reading = read_file(file, &keys, tokens, false)?;
    reading.warnings.splice(..0, warnings);
    Ok(reading)
}
