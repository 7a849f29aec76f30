//! Lists of pairs, and reading them from the user's files.
//!
//! A file's `text` is taken apart into fields by `columns` or `lines`, and the `collector`
//! turns the fields into `pairs`. What the keys leave open is settled in `infer`, and nowhere else.

mod collector;
mod columns;
pub mod infer;
mod lines;
mod pairs;
mod table;
mod text;

use std::path::Path;
use std::sync::Arc;

pub use collector::{Reading, expression};
pub use lines::Record;
pub use pairs::{Corpus, NoTraces, Origin, Traces, conflicts, first_with_input, occurrences};
pub use table::Row;
pub use text::{Text, is_comment};

use self::collector::Collector;
use super::keys::{SplitKeys, digest};
use super::tokens::Tokens;
use crate::fault::Fault;
use crate::input::{File, Files};

/// How a task reads its written pairs.
pub struct Reader<'a> {
    pub files: &'a mut Files,
    /// As the files have the sides, whether or not they are then reversed.
    pub tokens: &'a Tokens,
    pub reverse: bool,
}

impl Reader<'_> {
    /// Reads `pairs`, `file`, or `source` and `target`; `folder` gives the folder of each of these keys.
    pub fn read<'p>(&mut self, keys: &SplitKeys, folder: impl Fn(&str) -> &'p Path) -> Result<Arc<Reading>, Fault> {
        let collector = Collector::new(self.tokens, self.reverse, keys)?;
        if keys.has_features() != self.tokens.has_features() {
            let [here, there] = if keys.has_features() { ["", "no "] } else { ["no ", ""] };
            let fault =
                Fault::new(format!("these pairs have {here}features, but the training pairs have {there}features"));
            return Err(fault.help("give `features` to both, or to neither"));
        }
        if let Some(pairs) = &keys.pairs {
            return lines::inline(pairs, collector).map(Arc::new);
        }
        let mut files = Vec::new();
        for (key, path) in [("file", &keys.file), ("source", &keys.source), ("target", &keys.target)] {
            if let Some(path) = path {
                files.push((key, self.files.read(&folder(key).join(path)).map_err(|fault| fault.under(key))?));
            }
        }
        let paths: Vec<_> = files.iter().map(|(_, file)| file.path.as_os_str()).collect();
        let layout = SplitKeys { size: None, shuffle: None, ..keys.clone() };
        self.files.derive(digest(&(paths, layout, self.tokens, self.reverse)), || {
            let texts = files.iter().map(|(key, file)| Text::decode(file, key, keys));
            let mut reading = match &texts.collect::<Result<Vec<_>, _>>()?[..] {
                [text] => read_text(text, keys, collector),
                [sources, targets] => lines::parallel(sources, targets, collector),
                _ => Err(Fault::new("name a `file`, or both a `source` and a `target`")),
            }?;
            reading.files = files.iter().map(|(_, file)| (file.path.clone(), file.digest)).collect();
            Ok(reading)
        })
    }
}

/// The pairs of a file that is no part of a task, and what looked wrong in it.
pub fn read_file(file: &File, keys: &SplitKeys, tokens: &Tokens, reverse: bool) -> Result<Reading, Fault> {
    read_text(&Text::decode(file, "file", keys)?, keys, Collector::new(tokens, reverse, keys)?)
}

fn read_text(text: &Text, keys: &SplitKeys, collector: Collector) -> Result<Reading, Fault> {
    match &keys.pattern {
        Some(pattern) => lines::matching(text, pattern, collector),
        None if infer::is_json(text, keys) => lines::json(text, keys, collector),
        None => columns::read(text, keys, collector),
    }
}
