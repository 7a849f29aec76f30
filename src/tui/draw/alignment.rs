//! A source, its target and several translations, set symbol under symbol.

use std::sync::Arc;

use ratatui::layout::{Constraint, Layout, Rect};

use super::{Text, flow};
use crate::eval::{Edit, Judge, align};
use crate::learn::{Term, Translation};
use crate::symbol::{Alphabet, Symbol};
use crate::task::Task;
use crate::tui::look::{Ink, Look};

pub const MARKS: &[Term] = &[
    Term("source", "The input."),
    Term("target", "Its right translation. Each model's output is set under it, symbol by symbol."),
    Term("✓ ✗", "The whole output is right, or wrong."),
    Term("~x", "The model wrote x in place of the symbol above."),
    Term("+x", "It wrote an x too many."),
    Term("-x", "It left out the target's x."),
    Term("ε", "The empty string."),
    Term("rejected", "The model has no translation for this input. That counts as wrong."),
];

/// Strings are written with spaces between their symbols.
#[derive(Clone, Debug, Default)]
pub struct Block {
    pub source: String,
    /// The symbol of the source that is being read.
    pub reading: Option<usize>,
    /// None is known for a typed sentence; the translations are then set against the first.
    pub target: Option<String>,
    pub answers: Vec<Answer>,
    /// A difference that this task ignores is not marked.
    pub task: Option<Arc<Task>>,
}

#[derive(Clone, Debug, Default)]
pub struct Answer {
    pub model: String,
    pub hue: usize,
    /// `None` if there is no translation; the note then says why.
    pub output: Option<String>,
    pub is_right: Option<bool>,
    pub note: Option<String>,
    /// As one of a model's ranked answers.
    pub cost: Option<f32>,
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
/// The room for a ranked answer's cost.
const COST: usize = 12;
/// And for the marks at both ends of a row that wraps.
const ELLIPSES: usize = 4;
/// A narrower column would cut the notes short.
const MIN_COLUMN: usize = 56;

/// A symbol as it is shown, and as it is scored unless the task ignores all of it.
#[derive(Clone, Copy)]
struct Word<'a> {
    name: &'a str,
    scored: Option<Symbol>,
}

/// An output that `is_right` has no mistakes to mark, though it may be another variant than this target.
fn cells(target: &[Word], output: &[Word], is_right: bool, most_inserted: usize) -> Cells {
    let scored = |words: &[Word]| words.iter().filter_map(|word| word.scored).collect::<Vec<_>>();
    let mut edits = align(&scored(target), &scored(output)).into_iter();
    let mut wanted = target.iter().filter(|word| word.scored.is_some());
    let mut written = output.iter().peekable();
    let mut cells = Cells::new();
    let mut place = 0;
    let mut inserted = 0;
    loop {
        let ignored = written.next_if(|word| word.scored.is_none());
        let edit = if ignored.is_some() { None } else { edits.next() };
        let (sign, ink, word, is_extra) = match edit {
            None if ignored.is_none() => return cells,
            None => ("", Ink::Plain, ignored, true),
            Some(Edit::Inserted(_)) => ("+", Ink::Bad, written.next(), true),
            Some(Edit::Correct(_)) => ("", Ink::Plain, wanted.next().and(written.next()), false),
            Some(Edit::Substituted { .. }) => ("~", Ink::Bad, wanted.next().and(written.next()), false),
            Some(Edit::Deleted(_)) => ("-", Ink::Warn, wanted.next().filter(|_| !is_right), false),
        };
        let (sign, ink) = if is_right { ("", Ink::Plain) } else { (sign, ink) };
        let name = word.map_or("", |word| word.name);
        if is_extra {
            let name = if inserted < most_inserted { name } else { "…" };
            cells.extend((inserted <= most_inserted).then(|| ((place, inserted), format!("{sign}{name}"), ink)));
            inserted += 1;
        } else {
            cells.extend(word.map(|_| ((place, usize::MAX), format!("{sign}{name}"), ink)));
            place += 1;
            inserted = 0;
        }
    }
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

/// As many columns as leave room for most of these blocks to stand whole.
pub fn side_by_side(look: Look, blocks: &[Block], area: Rect) -> Vec<Rect> {
    let mut widths: Vec<usize> = blocks.iter().map(|block| block.natural_width(look)).collect();
    widths.sort_unstable();
    let usual = widths.get(widths.len() / 2).map_or(MIN_COLUMN, |&width| width.max(MIN_COLUMN));
    let count = (usize::from(area.width) / (usual + 3)).clamp(1, blocks.len().max(1));
    Layout::horizontal(vec![Constraint::Fill(1); count]).spacing(3).split(area).to_vec()
}

impl Block {
    fn label_width(&self, look: Look) -> usize {
        self.answers.iter().map(|answer| look.width(&answer.model)).max().unwrap_or(0).clamp("source".len(), MAX_LABEL)
    }

    fn natural_width(&self, look: Look) -> usize {
        let target = self.target.as_ref().map_or(0, |target| look.width(target) * 9 / 8);
        self.label_width(look) + 3 + target.max(look.width(&self.source))
    }

    pub fn rows_if_brief(&self) -> usize {
        1 + usize::from(self.target.is_some()) + self.answers.len()
    }

    /// If `is_brief`, only the line that has the symbol being read.
    pub fn source_lines(&self, look: Look, room: usize, is_brief: bool) -> Vec<Text> {
        let source = if self.source.is_empty() { "ε" } else { &self.source };
        let symbol =
            |(place, symbol)| Text::new(symbol, if Some(place) == self.reading { Ink::Lit } else { Ink::Strong });
        let mut lines = flow(look, source.split(' ').enumerate().map(symbol), " ", room.saturating_sub(2));
        if !is_brief || lines.len() == 1 {
            return lines;
        }
        let place = lines.iter().position(|line| line.0.iter().any(|part| part.1 == Ink::Lit)).unwrap_or(0);
        let after = if place + 1 < lines.len() { " …" } else { "" };
        vec![Text::new(if place > 0 { "… " } else { "" }, Ink::Dim).then(lines.swap_remove(place)).and(after, Ink::Dim)]
    }

    /// Rows that are too long wrap together, so that the columns hold. If `is_brief`, only the stretch
    /// with the first mistake is shown.
    pub fn lines(&self, look: Look, width: usize, is_brief: bool) -> Vec<Text> {
        let label = self.label_width(look);
        let room = width.saturating_sub(label + 3).max(8);
        let head = |name: &str, ink| Text::new(look.fit(name, label), ink);
        let aside = |name: &str, text: Text| head(name, Ink::Dim).and("   ", Ink::Plain).then(text);

        let rows = self.rows(if is_brief { 2 } else { MAX_SYMBOLS });
        let costs = if self.answers.iter().any(|answer| answer.cost.is_some()) { COST } else { 0 };
        let mut bands = bands(look, &rows, room.saturating_sub(costs).max(1));
        if bands.len() > 1 {
            bands = self::bands(look, &rows, room.saturating_sub(costs + ELLIPSES).max(1));
        }
        let mistakes = rows.iter().flatten().flatten().filter(|cell| cell.2 != Ink::Plain);
        let first = mistakes.map(|cell| cell.0).min();
        let telling = bands.iter().position(|band| band.iter().any(|it| Some(it.0) == first)).unwrap_or(0);
        let shown = if is_brief { telling..telling + 1 } else { 0..bands.len() };

        let titles = std::iter::once("source").chain(std::iter::repeat(""));
        let source = titles.zip(self.source_lines(look, room, is_brief));
        let mut lines: Vec<_> = source.map(|(title, line)| aside(title, line)).collect();
        for place in shown.clone() {
            let is_first = place == shown.start;
            let is_last = place + 1 == shown.end;
            let body = |cells: &Cells| {
                if cells.is_empty() {
                    return Text::new("ε ", Ink::Dim);
                }
                let before = if place > 0 { "… " } else { "" };
                let after = if place + 1 < bands.len() { "…" } else { "" };
                Text::new(before, Ink::Dim).then(in_band(look, cells, &bands[place])).and(after, Ink::Dim)
            };
            lines.extend((!is_first).then(Text::default));
            lines.extend(rows[0].as_ref().map(|cells| aside("target", body(cells))));
            for (answer, cells) in self.answers.iter().zip(&rows[1..]) {
                let (sign, ink) = match answer.is_right {
                    Some(true) => (" ✓ ", Ink::Good),
                    Some(false) => (" ✗ ", Ink::Bad),
                    None => ("   ", Ink::Plain),
                };
                let start = head(&answer.model, Ink::Hue(answer.hue)).and(sign, ink);
                let note = answer.note.clone().unwrap_or_default();
                let cost = answer.cost.filter(|_| is_last).map(|cost| format!(" cost {cost:.2}")).unwrap_or_default();
                match cells {
                    Some(cells) if is_brief => lines.push(start.then(body(cells)).and(note, Ink::Dim)),
                    Some(cells) => {
                        lines.push(start.then(body(cells)).and(cost, Ink::Dim));
                        let notes = look.wrap(&note, room).into_iter().filter(|_| is_last && !note.is_empty());
                        lines.extend(notes.map(|line| aside("", Text::new(line, Ink::Dim))));
                    }
                    None => lines.extend(is_first.then(|| start.and(note, Ink::Dim))),
                }
            }
        }
        lines
    }

    /// The target's cells, and each answer's.
    fn rows(&self, most_inserted: usize) -> Vec<Option<Cells>> {
        let mut scored = Alphabet::default();
        let mut row = |text: Option<_>| text.map(|text| self.words(text, &mut scored));
        let mut strings = vec![(row(self.target.as_deref()), false)];
        strings.extend(self.answers.iter().map(|it| (row(it.output.as_deref()), it.is_right == Some(true))));
        let base = strings.iter().find_map(|(words, _)| words.as_deref()).unwrap_or_default();
        strings.iter().map(|(words, is_right)| Some(cells(base, words.as_ref()?, *is_right, most_inserted))).collect()
    }

    fn words<'a>(&self, text: &'a str, scored: &mut Alphabet) -> Vec<Word<'a>> {
        let word = |name: &'a str| {
            let spaced = name.replace('␣', " ");
            let rest = self.task.as_ref().map_or(name.into(), |task| Judge::name_as_scored_in(task, &spaced));
            Word { name, scored: (!rest.is_empty()).then(|| scored.intern(&rest)) }
        };
        text.split(' ').filter(|name| !name.is_empty()).take(MAX_SYMBOLS).map(word).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_pair_wraps_with_every_symbol_under_its_own() {
        let target: Vec<String> = (0..40).map(|number| format!("w{}", number * 37)).collect();
        let output = target.join(" ").replace("w74 ", "語語語語 ").replace("w740 ", "");
        let answers = vec![Answer { model: "net".to_owned(), output: Some(output), ..Answer::default() }];
        let block = Block { source: "a".to_owned(), target: Some(target.join(" ")), answers, ..Block::default() };
        let look = Look::default();
        let lines = block.lines(look, 50, false);
        assert!(lines.iter().all(|line| line.width(look) <= 50));
        let column_of = |label: &str, word: &str| {
            let texts = lines.iter().map(|line| line.0.iter().map(|part| part.0.as_str()).collect::<String>());
            let mut texts = texts.filter(|text| text.starts_with(label));
            texts.find_map(|text| text.find(&format!(" {word} ")).map(|at| look.width(&text[..at])))
        };
        for word in target.iter().filter(|word| !["w74", "w740"].contains(&word.as_str())) {
            assert_eq!(column_of("net", word).unwrap(), column_of("target", word).unwrap(), "{word}");
        }
    }
}
