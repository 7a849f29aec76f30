//! A table of texts for people to read, and its layout in fixed-width cells.

use unicode_width::UnicodeWidthStr;

use crate::text::printable;

const GAP: usize = 2;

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
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Row {
    /// As users wrote them: not yet made safe for any format.
    pub texts: Vec<String>,
    /// In a summary, its place in [`Report::cells`](super::Report::cells).
    pub cell: usize,
    /// It holds other figures to set beside the row above: published ones, or those before an edit.
    pub is_aside: bool,
    /// It sums up the rows above.
    pub is_total: bool,
    /// By column.
    pub emphasis: Vec<(usize, Emphasis)>,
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
        Self { title: title.to_string(), is_figure: false, need: u8::MAX }
    }

    pub fn figure(title: impl ToString, need: u8) -> Self {
        Self { title: title.to_string(), is_figure: true, need }
    }
}

impl From<Vec<String>> for Row {
    fn from(texts: Vec<String>) -> Self {
        Self { texts, ..Self::default() }
    }
}

/// A table laid out, in lines that are safe for a terminal.
#[derive(Clone, Debug, PartialEq)]
pub enum Line {
    Headings(String),
    Section(String),
    /// With its place in [`Table::rows`].
    Row(usize, String),
}

fn padded(text: &str, width: usize, to_the_right: bool) -> String {
    let padding = " ".repeat(width.saturating_sub(text.width()));
    if to_the_right { padding + text } else { text.to_owned() + &padding }
}

impl Table {
    /// A column's texts, its title first. Means stand under one another, whatever follows them.
    fn column(&self, place: usize) -> Vec<String> {
        let heading = &self.headings[place];
        let texts: Vec<_> = self.rows.iter().map(|row| printable(&row.texts[place])).collect();
        let parts = texts.iter().map(|text| text.split_once(" ± ").filter(|_| heading.is_figure).unwrap_or((text, "")));
        let spread_width = parts.clone().map(|(_, spread)| spread.width()).max().unwrap_or(0);
        let aligned = parts.map(|(mean, spread)| match spread {
            _ if spread_width == 0 => mean.to_owned(),
            "" => format!("{mean}   {}", padded("", spread_width, true)),
            _ => format!("{mean} ± {}", padded(spread, spread_width, true)),
        });
        let mut texts: Vec<String> = std::iter::once(printable(&heading.title).into_owned()).chain(aligned).collect();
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

    /// Leaves out the least needed columns until the rest fit in `width`.
    pub fn lines(&self, width: usize) -> Vec<Line> {
        let (first, indent) = if self.is_sectioned { (1, " ") } else { (0, "") };
        let mut columns: Vec<_> =
            (first..self.headings.len()).map(|at| (self.headings[at].need, self.column(at))).collect();
        while indent.len() + columns.iter().map(|(_, texts)| texts[0].width() + GAP).sum::<usize>() - GAP > width
            && let Some(least) =
                (0..columns.len()).filter(|&at| columns[at].0 < u8::MAX).min_by_key(|&at| columns[at].0)
        {
            columns.remove(least);
        }
        let line = |row: usize| {
            let texts: Vec<_> = columns.iter().map(|(_, texts)| texts[row].as_str()).collect();
            format!("{indent}{}", texts.join(&" ".repeat(GAP)).trim_end())
        };
        let mut lines = vec![Line::Headings(line(0))];
        for (place, row) in self.rows.iter().enumerate() {
            if self.starts_section(place) {
                lines.push(Line::Section(printable(&row.texts[0]).into_owned()));
            }
            lines.push(Line::Row(place, line(place + 1)));
        }
        lines
    }

    pub fn starts_section(&self, row: usize) -> bool {
        self.is_sectioned && (row == 0 || self.rows[row - 1].texts[0] != self.rows[row].texts[0])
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

    pub fn text(&self, width: usize) -> String {
        let lines =
            self.lines(width).into_iter().map(|(Line::Headings(text) | Line::Section(text) | Line::Row(_, text))| text);
        let gap = (!self.notes.is_empty()).then(String::new);
        let notes = self.notes_with_legend(["*", "<"]).into_iter().map(|note| printable(&note).into_owned());
        lines.chain(gap).chain(notes).map(|line| line + "\n").collect()
    }
}
