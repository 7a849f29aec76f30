//! A table of typed values for people to read, and its layout in fixed-width cells.

use std::cmp::Reverse;

use indexmap::IndexSet;
use unicode_width::UnicodeWidthStr;

use crate::eval::{Metric, Unit};
use crate::text::{self, Filter, printable, rounded};

const GAP: usize = 2;
pub(super) const SPREAD_NOTE: &str = "Mean ± standard deviation over n runs.";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Table {
    pub headings: Vec<Heading>,
    pub rows: Vec<Row>,
    /// Sentences to go under it.
    pub notes: Vec<String>,
    /// Its first column names sections, each of which is best said once.
    pub is_sectioned: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Heading {
    pub title: String,
    /// Set to the right.
    pub is_figure: bool,
    /// Where room is short, the lowest goes first; `u8::MAX` never does.
    pub need: u8,
    /// Goes under the table whenever the column is shown.
    pub note: Option<&'static str>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Row {
    pub entries: Vec<Entry>,
    /// In a summary, its place in [`Report::cells`](super::Report::cells).
    pub cell: usize,
    /// What its experiment is called, which the heading of its section says.
    pub title: Option<String>,
    /// It holds other figures to set beside the row above: published ones, or those before an edit.
    pub is_aside: bool,
    /// It sums up the rows above.
    pub is_total: bool,
    /// By column.
    pub emphasis: Vec<(usize, Emphasis)>,
}

/// What one row has in one column.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Entry {
    #[default]
    Empty,
    /// As the user wrote it: not yet made safe for any format.
    Text(String),
    Number(f64, Notation),
    /// One run has no standard deviation.
    Mean {
        mean: f64,
        sd: Option<f64>,
        decimals: usize,
    },
    Interval([f64; 2]),
    OutOf {
        part: usize,
        whole: usize,
    },
}

/// How a number is written.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Notation {
    Decimals(usize),
    Signed,
    Probability,
    Duration,
    Exact,
    /// With the digits that its source gave.
    Published,
    PublishedShare,
    /// With what it counts: "36 weights".
    Size(Metric),
}

impl Notation {
    /// For one run's value of a metric.
    pub fn of(metric: Metric) -> Self {
        if metric.unit() == Unit::Seconds { Self::Duration } else { Self::Decimals(2) }
    }

    pub fn write(self, value: f64) -> String {
        match self {
            Self::Decimals(decimals) => rounded(value, decimals),
            Self::Signed => format!("{value:+.2}"),
            Self::Probability if value < 0.001 => "<0.001".to_owned(),
            Self::Probability => format!("{value:.3}"),
            Self::Duration => text::duration(value),
            Self::Exact => value.to_string(),
            Self::Published => ((value * 1e6).round() / 1e6).to_string(),
            Self::PublishedShare => Self::Published.write(value) + " %",
            Self::Size(metric) if value.round() == 1.0 => format!("1 {}", metric.title().trim_end_matches('s')),
            Self::Size(metric) => format!("{} {}", text::compact(value), metric.title()),
        }
    }
}

impl Entry {
    /// Without its standard deviation.
    fn value(&self) -> String {
        match *self {
            Self::Empty => String::new(),
            Self::Text(ref text) => text.clone(),
            Self::Number(value, notation) => notation.write(value),
            Self::Mean { mean, decimals, .. } => rounded(mean, decimals),
            Self::Interval(ends) => ends.map(|end| rounded(end, 1)).join("–"),
            Self::OutOf { part, whole } => format!("{part}/{whole}"),
        }
    }

    fn deviation(&self) -> Option<String> {
        let Self::Mean { sd, decimals, .. } = *self else { return None };
        sd.map(|sd| format!("{sd:.decimals$}"))
    }

    pub fn text(&self) -> String {
        self.value() + &self.deviation().map(|sd| format!(" ± {sd}")).unwrap_or_default()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Emphasis {
    /// The best figure of its row.
    Best,
    /// Worse than the best by more than chance.
    Worse,
}

impl Row {
    pub fn emphasis_of(&self, column: usize) -> Option<Emphasis> {
        self.emphasis.iter().find(|(own, _)| *own == column).map(|&(_, emphasis)| emphasis)
    }
}

impl Heading {
    pub fn label(title: impl ToString) -> Self {
        Self { title: title.to_string(), is_figure: false, need: u8::MAX, note: None }
    }

    pub fn figure(title: impl ToString, need: u8) -> Self {
        Self { title: title.to_string(), is_figure: true, need, note: None }
    }
}

impl From<Vec<String>> for Row {
    fn from(texts: Vec<String>) -> Self {
        Self { entries: texts.into_iter().map(Entry::Text).collect(), ..Self::default() }
    }
}

/// A table laid out, in lines that are safe for a terminal.
#[derive(Clone, Debug, PartialEq)]
pub enum Line {
    Headings(String),
    Section(String),
    /// With its place in [`Table::rows`].
    Row(usize, String),
    /// That of a column that is shown.
    Note(&'static str),
}

fn padded(text: &str, width: usize, to_the_right: bool) -> String {
    let padding = " ".repeat(width.saturating_sub(text.width()));
    if to_the_right { padding + text } else { text.to_owned() + &padding }
}

fn shown(text: &str, spell: Filter) -> String {
    printable(&spell(text)).into_owned()
}

impl Table {
    /// A column's texts, its title first. Means stand under one another, whatever follows them.
    fn column(&self, place: usize, spell: Filter) -> Vec<String> {
        let heading = &self.headings[place];
        let entries = || self.rows.iter().map(|row| &row.entries[place]);
        let sd_width = entries().filter_map(Entry::deviation).map(|sd| sd.len()).max();
        let aligned = entries().map(|entry| {
            let value = shown(&entry.value(), spell);
            match (entry.deviation(), sd_width) {
                (_, None) => value,
                (None, Some(width)) => format!("{value}   {:width$}", ""),
                (Some(sd), Some(width)) => format!("{value}{:^3}{sd:>width$}", spell("±")),
            }
        });
        let mut texts: Vec<String> = std::iter::once(shown(&heading.title, spell)).chain(aligned).collect();
        if self.rows.iter().any(|row| row.emphasis_of(place).is_some()) {
            let emphases = std::iter::once(None).chain(self.rows.iter().map(|row| row.emphasis_of(place)));
            for (text, emphasis) in texts.iter_mut().zip(emphases) {
                let sign = match emphasis {
                    Some(Emphasis::Best) => '*',
                    Some(Emphasis::Worse) => '<',
                    None => ' ',
                };
                text.insert(text.trim_end().len(), sign);
            }
        }
        let width = texts.iter().map(|text| text.width()).max().unwrap_or(0);
        texts.iter().map(|text| padded(text, width, heading.is_figure)).collect()
    }

    /// Keeps the columns that fit in `width`, the most needed first. `spell` puts text into the
    /// characters that the terminal has.
    pub fn lines(&self, width: usize, spell: Filter) -> Vec<Line> {
        let (first, indent) = if self.is_sectioned { (1, " ") } else { (0, "") };
        let mut columns: Vec<_> = (first..self.headings.len()).map(|at| (at, self.column(at, spell))).collect();
        columns.sort_by_key(|&(at, _)| Reverse((self.headings[at].need, at)));
        let mut taken = indent.len();
        columns.retain(|(at, texts)| {
            let is_kept = self.headings[*at].need == u8::MAX || taken + texts[0].width() <= width;
            taken += if is_kept { texts[0].width() + GAP } else { 0 };
            is_kept
        });
        columns.sort_by_key(|&(at, _)| at);
        let line = |row: usize| {
            let texts: Vec<_> = columns.iter().map(|(_, texts)| texts[row].as_str()).collect();
            format!("{indent}{}", texts.join(&" ".repeat(GAP)).trim_end())
        };
        let mut lines = vec![Line::Headings(line(0))];
        for (place, row) in self.rows.iter().enumerate() {
            if self.starts_section(place) {
                let section = self.rows[place..].iter().take_while(|later| later.entries[0] == row.entries[0]);
                let titles = Vec::from_iter(section.filter_map(|row| row.title.as_deref()).collect::<IndexSet<_>>());
                let titles = if titles.is_empty() { String::new() } else { format!(" ({})", titles.join(", ")) };
                lines.push(Line::Section(shown(&(row.entries[0].text() + &titles), spell)));
            }
            lines.push(Line::Row(place, line(place + 1)));
        }
        lines.extend(columns.iter().filter_map(|&(at, _)| self.headings[at].note).map(Line::Note));
        lines
    }

    /// The width that its columns take, of those that have at least this need.
    pub fn width(&self, need: u8) -> usize {
        let first = usize::from(self.is_sectioned);
        let columns = (first..self.headings.len()).filter(|&at| self.headings[at].need >= need);
        (first + columns.map(|at| self.column(at, printable)[0].width() + GAP).sum::<usize>()).saturating_sub(GAP)
    }

    /// Narrower, with neither standard deviations nor the percent signs over its means.
    pub fn brief(&self) -> Self {
        let mut brief = self.clone();
        for entry in brief.rows.iter_mut().flat_map(|row| &mut row.entries) {
            if let Entry::Mean { sd, .. } = entry {
                *sd = None;
            }
        }
        for (at, heading) in brief.headings.iter_mut().enumerate() {
            // Any other column could be taken for a count without it.
            if self.rows.iter().any(|row| matches!(row.entries[at], Entry::Mean { .. })) {
                heading.title.truncate(heading.title.trim_end_matches(" %").len());
            }
        }
        brief.notes.retain(|note| note != SPREAD_NOTE);
        brief
    }

    pub fn starts_section(&self, row: usize) -> bool {
        self.is_sectioned && (row == 0 || self.rows[row - 1].entries[0] != self.rows[row].entries[0])
    }

    /// The notes, with what the emphasis means in a format that shows it by these two.
    pub(super) fn notes_with_legend(&self, [best, worse]: [&str; 2]) -> Vec<String> {
        let has = |wanted| self.rows.iter().flat_map(|row| &row.emphasis).any(|&(_, emphasis)| emphasis == wanted);
        let mut legend = Vec::new();
        legend.extend(has(Emphasis::Best).then(|| format!("{best} marks the best of a row.")));
        legend.extend(
            has(Emphasis::Worse).then(|| format!("{worse} marks what is worse than it beyond chance (p < 0.05).")),
        );
        let mut notes = self.notes.clone();
        if !legend.is_empty() {
            notes.insert(notes.len().min(1), legend.join(" "));
        }
        notes
    }

    pub fn text(&self, width: usize, spell: Filter) -> String {
        let (mut lines, mut notes) = (Vec::new(), Vec::new());
        for line in self.lines(width, spell) {
            match line {
                Line::Headings(text) | Line::Section(text) | Line::Row(_, text) => lines.push(text),
                Line::Note(note) => notes.push(note.to_owned()),
            }
        }
        notes.extend(self.notes_with_legend(["*", "<"]));
        lines.extend((!notes.is_empty()).then(String::new));
        lines.into_iter().chain(notes.iter().map(|note| shown(note, spell))).map(|line| line + "\n").collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn means_stand_under_one_another_and_a_text_is_never_taken_for_one() {
        let mean = |mean, sd| Entry::Mean { mean, sd, decimals: 1 };
        let entries = [mean(5.0, Some(10.0)), mean(99.99, Some(0.5)), mean(7.0, None), Entry::Text("a ± b".to_owned())];
        let rows = entries.map(|entry| Row { entries: vec![entry], ..Row::default() }).into();
        let table = Table { headings: vec![Heading::figure("x", 1)], rows, ..Table::default() };
        assert_eq!(table.text(80, printable), "           x\n  5.0 ± 10.0\n 99.9 ±  0.5\n  7.0\na ± b\n");
        assert!(table.text(80, |text| text.replace('±', "+/-").into()).contains(" 5.0+/-10.0\n"));
    }
}
