//! What a way of laying out pairs finds in a file.

use crate::fault::Fault;

/// The text of the pairs, or of a wide sample of them, before it is split into symbols.
#[derive(Default)]
pub struct Draft {
    pub sources: Vec<String>,
    pub targets: Vec<String>,
    /// What parts the features, if there are any.
    pub between_features: Option<char>,
    /// Whether the form of the file says that each side is symbols with spaces between them.
    pub spaced: bool,
    /// Whether the targets stood between slashes or brackets, as transcriptions do.
    pub transcribed: bool,
    /// The columns that hold text but are not read.
    pub unread: usize,
    pub doubts: Vec<Fault>,
}
