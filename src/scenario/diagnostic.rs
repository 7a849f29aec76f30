//! Mistakes, shown at their place as rustc would show them.

use std::collections::HashSet;
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use super::Source;
use super::document::Origin;
use crate::fault::Fault;
use crate::text::printable;

/// The most errors that are shown at once.
pub const MAX_ERRORS: usize = 20;

/// The bytes that are kept of a message, and of a line before, in and after its underlined part.
const KEPT_BYTES: usize = 600;

/// An error or a warning.
#[derive(Clone, Debug, PartialEq)]
pub struct Diagnostic {
    pub is_error: bool,
    pub message: String,
    pub help: Option<String>,
    /// The scenario file and the line, from 1, that it points at.
    pub place: Option<(Source, usize)>,
    excerpts: Vec<Excerpt>,
}

/// One line of a file, safe to print, with a part to underline.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Excerpt {
    file: String,
    number: usize,
    text: String,
    span: Range<usize>,
    /// Why it is shown, if it is not itself the mistake.
    label: Option<&'static str>,
}

/// What is wrong with a scenario; never empty.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{}", .0.iter().map(|diagnostic| diagnostic.render(false)).collect::<Vec<_>>().join("\n\n"))]
pub struct Diagnostics(pub Vec<Diagnostic>);

impl Diagnostic {
    /// An error that points nowhere.
    pub fn error(message: impl ToString) -> Self {
        Self { is_error: true, message: safe(&message.to_string()), help: None, place: None, excerpts: Vec::new() }
    }

    pub fn help(self, help: impl ToString) -> Self {
        Self { help: Some(safe(&help.to_string())), ..self }
    }

    pub fn into_warning(self) -> Self {
        Self { is_error: false, ..self }
    }

    pub(super) fn at(mut self, origin: &Origin) -> Self {
        self.place = origin.place();
        self.excerpts.insert(0, Excerpt::of(origin));
        self
    }

    /// Shows a second place that has a part in the mistake.
    pub(super) fn also(mut self, origin: &Origin, label: &'static str) -> Self {
        self.place = self.place.or_else(|| origin.place());
        self.excerpts.push(Excerpt { label: Some(label), ..Excerpt::of(origin) });
        self
    }

    /// Several lines: the message, the file and line, the text underlined, and what to do.
    pub fn render(&self, colour: bool) -> String {
        let level = if self.is_error { Level::ERROR } else { Level::WARNING };
        let group = Group::with_title(level.primary_title(&self.message))
            .elements(self.excerpts.iter().map(|excerpt| {
                let kind = if excerpt.label.is_some() { AnnotationKind::Context } else { AnnotationKind::Primary };
                let snippet = Snippet::source(&excerpt.text).path(&excerpt.file).line_start(excerpt.number);
                snippet.annotation(kind.span(excerpt.span.clone()).label(excerpt.label))
            }))
            .elements(self.help.iter().map(|help| Level::HELP.message(help)));
        if colour { Renderer::styled() } else { Renderer::plain() }.render(&[group])
    }
}

impl Excerpt {
    fn of(origin: &Origin) -> Self {
        let (number, line) = origin.line();
        let span = origin.span.start - line.start..origin.span.end.min(line.end) - line.start;
        // Tabs matter in a data file, but in TOML they are only spacing.
        Self::new(&origin.document.label, number, &origin.document.text[line], span, " ")
    }

    fn new(file: &str, number: usize, line: &str, span: Range<usize>, tab: &str) -> Self {
        let start = line.floor_char_boundary(span.start);
        let end = line.ceil_char_boundary(span.end);
        let before = match start.saturating_sub(KEPT_BYTES) {
            0 => line[..start].to_owned(),
            cut => format!("...{}", &line[line.ceil_char_boundary(cut)..start]),
        };
        let [before, marked, after] = [before, shortened(&line[start..end]), shortened(&line[end..])]
            .map(|part| printable(&part.replace('\t', tab)).into_owned());
        let span = before.len()..before.len() + marked.len();
        Self { file: safe(file), number, text: before + &marked + &after, span, label: None }
    }
}

/// A long text loses its middle, since a message may end with its cause.
fn shortened(text: &str) -> String {
    if text.len() <= KEPT_BYTES {
        return text.to_owned();
    }
    let head = text.floor_char_boundary(KEPT_BYTES / 2);
    let tail = text.ceil_char_boundary(text.len() - KEPT_BYTES / 2);
    format!("{}...{}", &text[..head], &text[tail..])
}

fn safe(text: &str) -> String {
    printable(&shortened(text)).into_owned()
}

/// Shows the lines of data or machine files that a fault names, but no place in a scenario.
impl From<Fault> for Diagnostic {
    fn from(fault: Fault) -> Self {
        let excerpts = fault.lines.iter().map(|line| {
            Excerpt::new(&line.file.display().to_string(), line.number, &line.text, 0..line.text.len(), "\t")
        });
        let help = fault.help.map(|help| Vec::from_iter(help.split('\n').map(safe)).join("\n"));
        Self { help, excerpts: excerpts.collect(), ..Self::error(&fault.message) }
    }
}

impl From<Diagnostic> for Diagnostics {
    fn from(diagnostic: Diagnostic) -> Self {
        Self(vec![diagnostic])
    }
}

impl From<Fault> for Diagnostics {
    fn from(fault: Fault) -> Self {
        Diagnostic::from(fault).into()
    }
}

/// Less repeats: one mistake is often met by many runs.
pub fn distinct(mut diagnostics: Vec<Diagnostic>) -> Vec<Diagnostic> {
    let mut seen = HashSet::new();
    diagnostics.retain(|diagnostic| seen.insert((diagnostic.message.clone(), diagnostic.excerpts.first().cloned())));
    diagnostics
}

/// Fails with these errors, if there are any.
pub fn none(errors: Vec<Diagnostic>) -> Result<(), Diagnostics> {
    let mut errors = distinct(errors);
    errors.truncate(MAX_ERRORS);
    if errors.is_empty() { Ok(()) } else { Err(Diagnostics(errors)) }
}

/// Every value, or else the errors of all that failed.
pub fn all<T, E: Into<Diagnostics>>(results: impl IntoIterator<Item = Result<T, E>>) -> Result<Vec<T>, Diagnostics> {
    let mut values = Vec::new();
    let mut errors = Vec::new();
    for result in results {
        match result {
            Ok(value) => values.push(value),
            Err(failure) => errors.extend(failure.into().0),
        }
        if errors.len() >= MAX_ERRORS {
            break;
        }
    }
    none(errors).map(|()| values)
}

/// Both values, or else the errors of either.
pub fn both<A, B>(a: Result<A, Diagnostics>, b: Result<B, Diagnostics>) -> Result<(A, B), Diagnostics> {
    match (a, b) {
        (Err(a), Err(b)) => Err(Diagnostics(distinct([a.0, b.0].concat()))),
        (a, b) => Ok((a?, b?)),
    }
}
