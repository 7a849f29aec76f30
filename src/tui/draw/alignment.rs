//! A source, its target and several translations, set symbol under symbol.

use std::ops::Range;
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
    Term("_", "A gap: it left out the symbol above."),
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
    /// Where a pair is cut short, this one's first mistake is shown before any other's.
    pub is_selected: bool,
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
const MAX_LABEL: usize = 28;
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

const GAP: Word<'_> = Word { name: "_", scored: None };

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
            Some(Edit::Deleted(_)) => ("", Ink::Warn, wanted.next().filter(|_| !is_right).map(|_| &GAP), false),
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

/// Every column, with its width.
fn columns(look: Look, rows: &[Option<Cells>], room: usize) -> Vec<(Column, usize)> {
    let mut widths = std::collections::BTreeMap::new();
    for (column, text, _) in rows.iter().flatten().flatten() {
        let width: &mut usize = widths.entry(*column).or_default();
        *width = look.width(text).max(*width).min(room);
    }
    widths.into_iter().collect()
}

/// As many things of these widths as fit in `room` with a space between them, from `start` on; and at least one.
fn stretch(widths: &[usize], start: usize, room: usize) -> Range<usize> {
    let mut used = 0;
    let fits = |width: &&usize| {
        used += *width + 1;
        used <= room + 1
    };
    start..widths.len().min(start + widths[start..].iter().take_while(fits).count().max(1))
}

/// A [`stretch`] that has `focus` in its first half, unless it reaches the end.
fn around(widths: &[usize], focus: usize, room: usize) -> Range<usize> {
    let back = |end: usize, room: usize| {
        let before: Vec<_> = widths[..end].iter().rev().copied().collect();
        end - stretch(&before, 0, room).len()
    };
    let focus = widths.len().min(focus + 1);
    stretch(widths, back(focus, room / 2).min(back(widths.len(), room)), room)
}

/// With ellipses where a stretch leaves some of `count` things out.
fn elided(text: Text, shown: &Range<usize>, count: usize) -> Text {
    let [before, after] =
        [(shown.start > 0, "… "), (shown.end < count, "…")].map(|(is_cut, mark)| if is_cut { mark } else { "" });
    Text::new(before, Ink::Dim).then(text).and(after, Ink::Dim)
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

    /// With a `focus`, only one line, around that symbol.
    pub fn source_lines(&self, look: Look, room: usize, focus: Option<usize>) -> Vec<Text> {
        let source = if self.source.is_empty() { "ε" } else { &self.source };
        let symbol =
            |(place, symbol)| Text::new(symbol, if Some(place) == self.reading { Ink::Lit } else { Ink::Strong });
        let symbols: Vec<_> = source.split(' ').enumerate().map(symbol).collect();
        let Some(focus) = focus.filter(|_| look.width(source) > room) else { return flow(look, symbols, " ", room) };
        let widths: Vec<_> = symbols.iter().map(|symbol| symbol.width(look)).collect();
        let shown = around(&widths, focus, room.saturating_sub(ELLIPSES));
        let line =
            symbols[shown.clone()].iter().fold(Text::default(), |line, it| line.then(it.clone()).and(" ", Ink::Plain));
        vec![elided(line, &shown, symbols.len())]
    }

    /// The place among the columns of the first mistake of the selected answer, or else of any.
    fn first_mistake(&self, rows: &[Option<Cells>], columns: &[(Column, usize)]) -> Option<usize> {
        let first = |(answer, cells): (&Answer, &Option<Cells>)| {
            Some((!answer.is_selected, cells.as_ref()?.iter().find(|cell| cell.2 != Ink::Plain)?.0))
        };
        let (_, first) = self.answers.iter().zip(&rows[1..]).filter_map(first).min()?;
        columns.iter().position(|column| column.0 == first)
    }

    /// Rows that are too long wrap together, so that the columns hold. If `is_brief`, only a stretch
    /// around the first mistake is shown.
    pub fn lines(&self, look: Look, width: usize, is_brief: bool) -> Vec<Text> {
        let label = self.label_width(look);
        let room = width.saturating_sub(label + 3).max(8);
        let head = |name: &str, ink| Text::new(look.fit(&look.abbreviate(name, label), label), ink);
        let aside = |name: &str, text: Text| head(name, Ink::Dim).and("   ", Ink::Plain).then(text);

        let rows = self.rows(if is_brief { 2 } else { MAX_SYMBOLS });
        let costs = if self.answers.iter().any(|answer| answer.cost.is_some()) { COST } else { 0 };
        let narrow = room.saturating_sub(costs + ELLIPSES).max(1);
        let columns = columns(look, &rows, narrow);
        let widths: Vec<_> = columns.iter().map(|column| column.1).collect();
        let mistake = self.first_mistake(&rows, &columns).unwrap_or(0);
        let bands: Vec<_> = match stretch(&widths, 0, room.saturating_sub(costs + 1)) {
            whole if whole.end == widths.len() => vec![whole],
            _ if is_brief => vec![around(&widths, mistake, narrow)],
            _ => {
                let next = |last: &Range<usize>| (last.end < widths.len()).then(|| stretch(&widths, last.end, narrow));
                std::iter::successors(Some(stretch(&widths, 0, narrow)), next).collect()
            }
        };

        // Nothing says which source symbols a mistake is about, so it is shown as far along as the mistake is.
        let along = mistake * self.source.split(' ').count() / widths.len().max(1);
        let source = self.source_lines(look, room, is_brief.then_some(self.reading.unwrap_or(along)));
        let titles = std::iter::once("source").chain(std::iter::repeat(""));
        let mut lines: Vec<_> = titles.zip(source).map(|(title, line)| aside(title, line)).collect();
        for (place, band) in bands.iter().enumerate() {
            let is_first = place == 0;
            let is_last = place + 1 == bands.len();
            let body = |cells: &Cells| match cells.is_empty() {
                true => Text::new("ε ", Ink::Dim),
                false => elided(in_band(look, cells, &columns[band.clone()]), band, columns.len()),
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

    #[test]
    fn a_brief_pair_shows_the_selected_mistake_wherever_it_is_and_a_missing_symbol_as_a_gap() {
        let look = Look::default();
        let target: Vec<String> = (0..60).map(|number| format!("w{number}")).collect();
        let without = |place: usize, is_selected| {
            let output = [&target[..place], &target[place + 1..]].concat().join(" ");
            Answer { model: "net".to_owned(), output: Some(output), is_selected, ..Answer::default() }
        };
        for place in 0..60 {
            let answers = vec![without(3, false), without(place, true)];
            let block = Block { source: target.join(" "), target: Some(target.join(" ")), answers, ..Block::default() };
            let lines = block.lines(look, 50, true);
            assert!(lines.iter().all(|line| line.width(look) <= 50));
            let missing = format!(" w{place} ");
            assert!(lines[0].contains(&missing) && lines[1].contains(&missing), "{place}");
            assert!(lines[3].contains(" _ ") && !lines[3].contains(&missing), "{place}");
        }
    }
}
