//! One look at a file of pairs, to propose the keys that read it. These are guesses, so they are written into a
//! scenario for the user to see, and never made while a task is read. The `layout` tries the known forms: `columns` takes
//! two sides, `cleaning` leaves out their marks, and the `judge` passes them or not. `splitting` says what a symbol is.

mod cleaning;
mod columns;
mod judge;
mod layout;
mod splitting;
mod values;

use std::path::Path;
use std::sync::Arc;

pub(super) use layout::guess as guess_layout;

use self::values::RawPairs;
use super::corpus::{Corpus, Reader, Text, grid, is_comment};
use super::keys::{Column, Empty, SplitKeys, TaskKeys};
use super::tokens::Splitting;
use crate::fault::Fault;
use crate::input::Files;

/// What was found. The keys have been tried on the whole file.
#[derive(Debug)]
pub struct Survey {
    /// `train`, with the paths as they were given, and `tokens`.
    pub keys: TaskKeys,
    pub corpus: Arc<Corpus>,
    /// What the file was taken for.
    pub form: String,
    /// How many lines are left out as comments, and which columns.
    pub comments: usize,
    pub unread: Vec<Column>,
    /// What could not be told, and what looked wrong in the reading.
    pub warnings: Vec<Fault>,
}

impl Survey {
    /// `train` has the `file`, or the `source` and the `target`, and any other key that the user has given.
    pub fn of(mut train: SplitKeys) -> Result<Self, Fault> {
        let mut files = Files::default();
        let file = files.read(train.file.as_ref().or(train.source.as_ref()).map_or(Path::new(""), |path| path))?;
        let text = Text::decode(&file, if train.file.is_some() { "file" } else { "source" }, &train)?;
        train.empty = Some(Empty::Skip);
        let mut raw = if let Some(path) = &train.target {
            let lines = |text: &Text| text.some_lines(grid::MAX_ROWS).into_iter().map(str::to_owned).collect();
            let sides = [lines(&text), lines(&Text::decode(&*files.read(path)?, "target", &train)?)];
            let mut raw = RawPairs { form: "parallel files".to_owned(), sides, ..RawPairs::default() };
            judge::flaw(&mut raw, &train).into_iter().for_each(|flaw| raw.warnings.push(flaw));
            raw
        } else {
            layout::guess(&text, &mut train)?
        };
        let tokens = splitting::choose(&mut raw);
        let mut reader = Reader { files: &mut files, tokens: &train.tokens(&tokens), reverse: false, signal: None };
        let reading = reader.read(&train, |_| Path::new(""))?;
        train.empty = train.empty.filter(|_| reading.skipped.is_some());
        let marks = train.comments.as_deref().unwrap_or_default();
        let comments = text.lines().filter(|(_, line)| is_comment(line, marks)).count();
        let RawPairs { form, unread, mut warnings, .. } = raw;
        warnings.extend(reading.warnings.iter().chain(&reading.skipped).cloned());
        let help = "if a column that is left out tells them apart, name it after the target in --columns";
        warnings.extend(reading.conflicts.first().filter(|_| !unread.is_empty()).map(|it| it.clone().help(help)));
        let keys = TaskKeys { train: Some(train), tokens: Some(Splitting::Sides(tokens)), ..TaskKeys::default() };
        Ok(Self { keys, corpus: reading.corpus.clone(), form, comments, unread, warnings })
    }
}
