//! The texts that keys are written in, and places in them.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Source;
use crate::fault::Fault;
use crate::input::Files;

/// The text of a file, or of a command-line argument.
#[derive(Debug)]
pub struct Document {
    /// `None` for a text that the user cannot open in an editor.
    pub source: Option<Source>,
    pub label: String,
    /// What the paths in it are relative to.
    pub folder: PathBuf,
    pub text: String,
    line_starts: Vec<usize>,
}

/// A stretch of a document.
#[derive(Clone, Debug)]
pub struct Origin {
    pub document: Arc<Document>,
    pub span: Range<usize>,
}

impl Document {
    pub fn new(source: Option<Source>, label: String, folder: &Path, text: String) -> Arc<Self> {
        let line_starts = [0].into_iter().chain(text.match_indices('\n').map(|(end, _)| end + 1)).collect();
        Arc::new(Self { source, label, folder: folder.to_owned(), text, line_starts })
    }

    pub fn read(source: &Source, files: &mut Files) -> Result<Arc<Self>, Fault> {
        let (label, folder) = match source {
            Source::File(path) => (path.display().to_string(), path.parent().unwrap_or(path)),
            Source::BuiltIn(name) => (format!("{name} (built in)"), Path::new("")),
        };
        Ok(Self::new(Some(source.clone()), label, folder, source.read_text(files)?))
    }

    pub fn at(self: &Arc<Self>, span: Range<usize>) -> Origin {
        Origin { document: self.clone(), span }
    }
}

impl Origin {
    /// The number, from 1, and the extent of the line that it starts on.
    pub fn line(&self) -> (usize, Range<usize>) {
        let Document { line_starts, text, .. } = &*self.document;
        let number = line_starts.partition_point(|&start| start <= self.span.start);
        (number, line_starts[number - 1]..line_starts.get(number).map_or(text.len(), |next| next - 1))
    }

    pub fn place(&self) -> Option<(Source, usize)> {
        Some((self.document.source.clone()?, self.line().0))
    }
}
