//! Mistakes, shown at their place as rustc would show them.

use super::Source;

/// An error or a warning.
#[derive(Clone, Debug, PartialEq)]
pub struct Diagnostic {
    pub is_error: bool,
    pub message: String,
    pub help: Option<String>,
    /// The scenario file and the line, from 1, that it points at.
    pub place: Option<(Source, usize)>,
}

/// What is wrong with a scenario; never empty.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{}", .0.iter().map(|diagnostic| diagnostic.render(false)).collect::<Vec<_>>().join("\n\n"))]
pub struct Diagnostics(pub Vec<Diagnostic>);

impl Diagnostic {
    /// Several lines: the message, the file and line, the text underlined, and what to do.
    pub fn render(&self, _colour: bool) -> String {
        todo!()
    }
}
