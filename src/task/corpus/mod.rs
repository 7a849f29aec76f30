//! Lists of pairs, and reading them from the user's files.
//!
//! A file's `text` is taken apart into fields by `columns`, `json` or `lines`, and the `collector`
//! turns the fields into `pairs`. What the keys leave open is settled in `infer`, and nowhere else. For `translab new`,
//! `grid` gives all of a file's columns.

mod collector;
mod columns;
mod field;
pub mod grid;
pub mod header;
pub mod infer;
mod json;
mod lines;
mod pairs;
mod table;
mod text;
mod workbook;

use std::path::Path;
use std::sync::Arc;

pub use collector::{Reading, expression};
pub use pairs::{Corpus, NoTraces, Origin, Traces, conflicts, first_with_input, occurrences};
pub use text::{Text, is_comment};

use self::collector::Collector;
use super::frames::Library;
use super::keys::{SplitKeys, digest};
use super::tokens::Tokens;
use crate::fault::Fault;
use crate::input::{File, Files};
use crate::recording::Signal;

/// How a task reads its written pairs.
pub struct Reader<'a> {
    pub files: &'a mut Files,
    /// As the files have the sides, whether or not they are then reversed.
    pub tokens: &'a Tokens,
    pub reverse: bool,
    /// That of the recordings that it has read so far.
    pub signal: Option<Signal>,
}

impl Reader<'_> {
    /// Reads `pairs`, `file`, or `source` and `target`; `folder` gives the folder of each of these keys.
    pub fn read<'p>(&mut self, keys: &SplitKeys, folder: impl Fn(&str) -> &'p Path) -> Result<Arc<Reading>, Fault> {
        if keys.has_features() != self.tokens.has_features() {
            let [here, there] = if keys.has_features() { ["", "no "] } else { ["no ", ""] };
            let fault =
                Fault::new(format!("these pairs have {here}features, but the training pairs have {there}features"));
            return Err(fault.help("give `features` to both, or to neither"));
        }
        serde_json::to_value(keys).map_err(|_| Fault::new("a scenario cannot name a file whose path is not UTF-8"))?;
        let mut files = Vec::new();
        for (key, path) in [("file", &keys.file), ("source", &keys.source), ("target", &keys.target)] {
            if let Some(path) = path {
                files.push((key, self.files.read(&folder(key).join(path)).map_err(|fault| fault.under(key))?));
            }
        }
        // The paths of recordings are relative to the file that has them, which may be the scenario.
        let table = files.first().map_or_else(|| folder("pairs").join("pairs"), |(_, file)| file.path.clone());
        let paths: Vec<_> = files.iter().map(|(_, file)| file.path.as_os_str()).chain([table.as_os_str()]).collect();
        let layout = SplitKeys { size: None, shuffle: None, also: None, tag: None, ..keys.clone() };
        let Self { tokens, reverse, signal, .. } = *self;
        let reading = self.files.derive(digest(&(paths, layout, tokens, reverse, signal)), |all_files| {
            let mut library = tokens.has_frames().then(|| Library::open(&table, signal, all_files));
            let collector = Collector::new(tokens, reverse, keys, library.as_mut());
            let reading = collector.and_then(|collector| collect(keys, &files, collector));
            library.into_iter().for_each(|library| library.close(all_files));
            reading
        })?;
        self.signal = reading.recordings.values().next().map(|recording| recording.frames.signal);
        Ok(reading)
    }
}

/// `files` are those that the keys name, each with its key.
fn collect(keys: &SplitKeys, files: &[(&'static str, Arc<File>)], collector: Collector) -> Result<Reading, Fault> {
    let texts = files.iter().map(|(key, file)| Text::decode(file, key, keys));
    let mut reading = match (&keys.pairs, &texts.collect::<Result<Vec<_>, _>>()?[..]) {
        (Some(pairs), _) => lines::inline(pairs, collector),
        (None, [text]) => read_text(text, keys, collector).map(|mut reading| {
            let first = reading.corpus.origin.as_ref().and_then(|origin| origin.lines.first());
            let first =
                first.map(|&line| line as usize).into_iter().chain(reading.skipped_lines.first().copied()).min();
            reading.row_above = first.and_then(|line| text.row_above(line));
            reading
        }),
        (None, [sources, targets]) => lines::parallel(sources, targets, collector),
        _ => Err(Fault::new("name a `file`, or both a `source` and a `target`")),
    }?;
    reading.files = files.iter().map(|(_, file)| (file.path.clone(), file.digest)).collect();
    Ok(reading)
}

/// The pairs of a file that is no part of a task, and what looked wrong in it. It opens no recording.
pub fn read_file(file: &File, keys: &SplitKeys, tokens: &Tokens, reverse: bool) -> Result<Reading, Fault> {
    read_text(&Text::decode(file, "file", keys)?, keys, Collector::new(tokens, reverse, keys, None)?)
}

fn read_text(text: &Text, keys: &SplitKeys, collector: Collector) -> Result<Reading, Fault> {
    match &keys.pattern {
        Some(pattern) => lines::matching(text, pattern, collector),
        None if infer::is_json(text, keys) => json::read(text, keys, collector),
        None => columns::read(text, keys, collector),
    }
}
