//! A source, its target and several translations, set symbol under symbol.

use super::Text;
use crate::eval::{Edit, align};
use crate::learn::Translation;
use crate::symbol::{Alphabet, Symbol};
use crate::tui::look::{Ink, Look};

/// Strings are written with spaces between their symbols.
#[derive(Clone, Debug, Default)]
pub struct Block {
    pub source: String,
    /// None is known for a typed sentence; the translations are then set against the first.
    pub target: Option<String>,
    pub answers: Vec<Answer>,
}

#[derive(Clone, Debug, Default)]
pub struct Answer {
    pub model: String,
    pub hue: usize,
    /// `None` if there is no translation; the note then says why.
    pub output: Option<String>,
    pub is_right: Option<bool>,
    pub note: Option<String>,
}

impl Answer {
    /// With a model's translation of `input` as its output and note.
    pub fn saying(self, translation: &Translation, input: &[Symbol], [source, target]: [&Alphabet; 2]) -> Self {
        let note = translation.note.map(|note| note.explain(input, source));
        Self { output: translation.accepted().map(|output| target.spell(output)), note, ..self }
    }

    /// With a notice about the input before its own note.
    pub fn noting(self, notice: Option<String>) -> Self {
        let notes: Vec<String> = notice.into_iter().chain(self.note).collect();
        Self { note: (!notes.is_empty()).then(|| notes.join("; ")), ..self }
    }
}

/// A place in the target, and which of the symbols inserted before it; `usize::MAX` for its own.
type Column = (usize, usize);
type Cells = Vec<(Column, String, Ink)>;

/// Longer strings are shown this far.
const MAX_SYMBOLS: usize = 400;
const MAX_LABEL: usize = 24;

fn cells(target: &[Symbol], output: &[Symbol], alphabet: &Alphabet, most_inserted: usize) -> Cells {
    let mut place = 0;
    let mut inserted = 0;
    let mut cells = Cells::new();
    for edit in align(target, output) {
        let (sign, symbol, ink) = match edit {
            Edit::Correct(symbol) => ("", symbol, Ink::Plain),
            Edit::Substituted { output, .. } => ("~", output, Ink::Bad),
            Edit::Deleted(symbol) => ("-", symbol, Ink::Warn),
            Edit::Inserted(symbol) => {
                if inserted <= most_inserted {
                    let name = if inserted < most_inserted { alphabet.name(symbol) } else { "…" };
                    cells.push(((place, inserted), format!("+{name}"), Ink::Bad));
                }
                inserted += 1;
                continue;
            }
        };
        cells.push(((place, usize::MAX), format!("{sign}{}", alphabet.name(symbol)), ink));
        place = place + 1;
        inserted = 0;
    }
    cells
}

/// The columns with their widths, in bands that each fit in `room`.
fn bands(look: Look, rows: &[Option<Cells>], room: usize) -> Vec<Vec<(Column, usize)>> {
    let mut widths = std::collections::BTreeMap::new();
    for (column, text, _) in rows.iter().flatten().flatten() {
        let width: &mut usize = widths.entry(*column).or_default();
        *width = look.width(text).max(*width).min(room);
    }
    let mut bands = Vec::new();
    let mut band = Vec::new();
    let mut used = 0;
    for (column, width) in widths {
        if used + width > room && !band.is_empty() {
            bands.push(std::mem::take(&mut band));
            used = 0;
        }
        band.push((column, width));
        used += width + 1;
    }
    bands.into_iter().chain([band]).collect()
}

fn in_band(look: Look, cells: &Cells, band: &[(Column, usize)]) -> Text {
    band.iter().fold(Text::default(), |text, &(column, width)| {
        let own = cells.iter().find(|cell| cell.0 == column);
        let (symbol, ink) = own.map_or(("", Ink::Plain), |cell| (&cell.1, cell.2));
        text.and(look.fit(symbol, width) + " ", ink)
    })
}

impl Block {
    /// If `is_brief`, one line for each row, on the stretch where the first mistake is.
    pub fn lines(&self, look: Look, width: usize, is_brief: bool) -> Vec<Text> {
        let names = self.answers.iter().map(|answer| look.width(&answer.model));
        let label = names.max().unwrap_or(0).clamp("source".len(), MAX_LABEL);
        let room = width.saturating_sub(label + 5).max(4);
        let head = |name: &str, ink| Text::new(look.fit(name, label), ink);
        let aside = |name: &str, text: String, ink| head(name, Ink::Dim).and("   ", Ink::Plain).and(text, ink);

        let rows = self.rows(if is_brief { 2 } else { MAX_SYMBOLS });
        let bands = bands(look, &rows, room);
        let mistakes = rows.iter().flatten().flatten().filter(|cell| cell.2 != Ink::Plain);
        let first = mistakes.map(|cell| cell.0).min();
        let telling = bands.iter().position(|band| band.iter().any(|it| Some(it.0) == first)).unwrap_or(0);
        let shown = if is_brief { telling..telling + 1 } else { 0..bands.len() };

        let source = if self.source.is_empty() { "ε" } else { &self.source };
        let source = if is_brief { vec![source.to_owned()] } else { look.wrap(source, room) };
        let titles = std::iter::once("source").chain(std::iter::repeat(""));
        let mut lines: Vec<_> = titles.zip(source).map(|(title, line)| aside(title, line, Ink::Strong)).collect();
        for place in shown.clone() {
            let is_first = place == shown.start;
            let is_last = place + 1 == shown.end;
            let body = |cells: &Cells| {
                let before = if place > 0 { "… " } else { "" };
                let after = if place + 1 < bands.len() { "…" } else { "" };
                let before = if cells.is_empty() { "ε" } else { before };
                Text::new(before, Ink::Dim).then(in_band(look, cells, &bands[place])).and(after, Ink::Dim)
            };
            lines.extend(rows[0].as_ref().map(|cells| aside("target", String::new(), Ink::Plain).then(body(cells))));
            for (answer, cells) in self.answers.iter().zip(&rows[1..]) {
                let (sign, ink) = match answer.is_right {
                    Some(true) => (" ✓ ", Ink::Good),
                    Some(false) => (" ✗ ", Ink::Bad),
                    None => ("   ", Ink::Plain),
                };
                let start = head(&answer.model, Ink::Hue(answer.hue)).and(sign, ink);
                let note = answer.note.clone().unwrap_or_default();
                match cells {
                    Some(cells) if is_brief => lines.push(start.then(body(cells)).and(format!(" {note}"), Ink::Dim)),
                    Some(cells) => {
                        lines.push(start.then(body(cells)));
                        lines.extend((is_last && !note.is_empty()).then(|| aside("", note, Ink::Dim)));
                    }
                    None => lines.extend(is_first.then(|| start.and(note, Ink::Dim))),
                }
            }
        }
        lines
    }

    /// The target's cells, and each answer's.
    fn rows(&self, most_inserted: usize) -> Vec<Option<Cells>> {
        let mut alphabet = Alphabet::default();
        let mut symbols = |text: &String| {
            let words = text.split(' ').filter(|word| !word.is_empty()).take(MAX_SYMBOLS);
            words.map(|word| alphabet.intern(word)).collect::<Vec<_>>()
        };
        let strings = std::iter::once(&self.target).chain(self.answers.iter().map(|answer| &answer.output));
        let strings: Vec<_> = strings.map(|string| string.as_ref().map(&mut symbols)).collect();
        let base = strings.iter().flatten().next().cloned().unwrap_or_default();
        strings.iter().map(|string| Some(cells(&base, string.as_ref()?, &alphabet, most_inserted))).collect()
    }
}
