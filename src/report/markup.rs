//! Tables as Markdown, and the cells that LaTeX shares with that. Whatever users' text holds, it is set as text.

use super::Table;
use super::table::{Emphasis, Entry};
use crate::text::printable;

fn markdown(text: &str) -> String {
    let mut safe = String::new();
    for c in printable(text).chars() {
        if r"\`*_[]<>|&~$#".contains(c) {
            safe.push('\\');
        }
        safe.push(c);
    }
    safe
}

/// How a format sets text.
pub(super) struct Markup {
    pub escape: fn(&str) -> String,
    /// What stands before and after the best figure of a row, and after one that is worse beyond chance.
    pub bold: [&'static str; 2],
    pub dagger: &'static str,
}

const MARKDOWN: Markup = Markup { escape: markdown, bold: ["**", "**"], dagger: "†" };
const LEGEND: [&str; 2] = ["Bold", "†"];

impl Table {
    pub(super) fn titles(&self, markup: &Markup) -> Vec<String> {
        self.headings.iter().map(|heading| (markup.escape)(&heading.title)).collect()
    }

    /// A section is named in its first row, and in the row that is at the `top` of the table or of a part of it.
    pub(super) fn cells(&self, place: usize, top: usize, markup: &Markup) -> Vec<String> {
        let row = &self.rows[place];
        let cell = |(column, entry): (usize, &Entry)| match row.emphasis_of(column) {
            _ if column == 0 && self.is_sectioned && !self.starts_section(place) && place != top => String::new(),
            Some(Emphasis::Best) => markup.bold.join(&(markup.escape)(&entry.text())),
            Some(Emphasis::Worse) => (markup.escape)(&entry.text()) + markup.dagger,
            None => (markup.escape)(&entry.text()),
        };
        row.entries.iter().enumerate().map(cell).collect()
    }

    pub(super) fn all_notes(&self) -> Vec<String> {
        let of_columns = self.headings.iter().filter_map(|heading| heading.note).map(str::to_owned);
        of_columns.chain(self.notes_with_legend(LEGEND)).collect()
    }

    pub fn markdown(&self) -> String {
        let line = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
        let rules = self.headings.iter().map(|heading| if heading.is_figure { "--:" } else { ":--" }.to_owned());
        let mut text = line(self.titles(&MARKDOWN)) + &line(rules.collect());
        text.extend((0..self.rows.len()).map(|row| line(self.cells(row, 0, &MARKDOWN))));
        text.extend(self.all_notes().iter().map(|note| format!("\n{}\n", markdown(note))));
        text
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_in_a_name_is_set_as_text() {
        assert_eq!(markdown("a|b <i> *c*\n"), r"a\|b \<i\> \*c\*\\n");
    }
}
