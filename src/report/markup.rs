//! Tables as Markdown and LaTeX. Whatever users' text holds, it is set as text.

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

fn latex(text: &str) -> String {
    let text = printable(text);
    let mut safe = String::new();
    let mut chars = text.chars().peekable();
    while let Some(c) = chars.next() {
        match c {
            '&' | '%' | '$' | '#' | '_' | '{' | '}' => safe.extend(['\\', c]),
            // At the start of a row these would be read as an argument of the `\\` before it.
            '[' | '*' => safe.extend(['{', c, '}']),
            '\\' => safe.push_str(r"\textbackslash{}"),
            '~' => safe.push_str(r"\textasciitilde{}"),
            '^' => safe.push_str(r"\textasciicircum{}"),
            '`' => safe.push_str(r"\textasciigrave{}"),
            '<' => safe.push_str(r"\textless{}"),
            '>' => safe.push_str(r"\textgreater{}"),
            '|' => safe.push_str(r"\textbar{}"),
            '"' => safe.push_str(r"\texttt{\char34}"),
            '␣' => safe.push_str(r"\textvisiblespace{}"),
            '±' => safe.push_str(r"$\pm$"),
            '†' => safe.push_str(r"\dag{}"),
            '–' => safe.push_str("--"),
            // Doubled, these would join into a dash or a quotation mark.
            '-' | '\'' | ',' if chars.peek() == Some(&c) => safe.extend([c, '{', '}']),
            _ => safe.push(c),
        }
    }
    safe
}

/// How a format sets text.
struct Markup {
    escape: fn(&str) -> String,
    /// What stands before and after the best figure of a row, and after one that is worse beyond chance.
    bold: [&'static str; 2],
    dagger: &'static str,
}

const MARKDOWN: Markup = Markup { escape: markdown, bold: ["**", "**"], dagger: "†" };
const LATEX: Markup = Markup { escape: latex, bold: [r"\textbf{", "}"], dagger: r"\rlap{$^\dagger$}" };
const LEGEND: [&str; 2] = ["Bold", "†"];

/// The letters past ASCII that pdflatex sets with no package.
const PLAIN_LETTERS: &str = "ÀÁÂÃÄÅÆÇÈÉÊËÌÍÎÏÑÒÓÔÕÖØÙÚÛÜÝßàáâãäåæçèéêëìíîïñòóôõöøùúûüýÿ";

/// Opens a group in a font that has the IPA. The usual one lacks it, and TeX would leave it out in silence.
const UNICODE_HEADER: &str = r"% needs xelatex or lualatex, \usepackage{booktabs} and \usepackage{fontspec}
\begingroup\tracinglostchars=2 % warns of a character that the font lacks; if so, name another here
\IfFontExistsTF{Charis SIL}{\fontspec{Charis SIL}}{\IfFontExistsTF{DejaVu Serif}{\fontspec{DejaVu Serif}}{}}%
";

impl Table {
    fn titles(&self, markup: &Markup) -> Vec<String> {
        self.headings.iter().map(|heading| (markup.escape)(&heading.title)).collect()
    }

    /// A section is named in its first row alone.
    fn cells(&self, place: usize, markup: &Markup) -> Vec<String> {
        let row = &self.rows[place];
        let cell = |(column, entry): (usize, &Entry)| match row.emphasis_of(column) {
            _ if column == 0 && self.is_sectioned && !self.starts_section(place) => String::new(),
            Some(Emphasis::Best) => markup.bold.join(&(markup.escape)(&entry.text())),
            Some(Emphasis::Worse) => (markup.escape)(&entry.text()) + markup.dagger,
            None => (markup.escape)(&entry.text()),
        };
        row.entries.iter().enumerate().map(cell).collect()
    }

    fn all_notes(&self) -> Vec<String> {
        let of_columns = self.headings.iter().filter_map(|heading| heading.note).map(str::to_owned);
        of_columns.chain(self.notes_with_legend(LEGEND)).collect()
    }

    pub fn markdown(&self) -> String {
        let line = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
        let rules = self.headings.iter().map(|heading| if heading.is_figure { "--:" } else { ":--" }.to_owned());
        let mut text = line(self.titles(&MARKDOWN)) + &line(rules.collect());
        text.extend((0..self.rows.len()).map(|row| line(self.cells(row, &MARKDOWN))));
        text.extend(self.all_notes().iter().map(|note| format!("\n{}\n", markdown(note))));
        text
    }

    /// A `tabular` with the rules of the booktabs package, under a comment that says what else it needs.
    pub fn latex(&self) -> String {
        let line = |cells: Vec<String>| format!("  {} \\\\\n", cells.join(" & "));
        let columns: String = self.headings.iter().map(|heading| if heading.is_figure { 'r' } else { 'l' }).collect();
        let mut text = format!("\\begin{{tabular}}{{{columns}}}\n  \\toprule\n");
        text += &line(self.titles(&LATEX));
        for row in 0..self.rows.len() {
            if row == 0 || self.starts_section(row) || self.rows[row].is_total {
                text += "  \\midrule\n";
            }
            text += &line(self.cells(row, &LATEX));
        }
        text += "  \\bottomrule\n\\end{tabular}\n";
        let notes: Vec<_> = self.all_notes().iter().map(|note| latex(note)).collect();
        if !notes.is_empty() {
            text += &format!("\\par\\smallskip{{\\footnotesize {}\\par}}\n", notes.join("\n"));
        }
        if text.chars().all(|c| c.is_ascii() || PLAIN_LETTERS.contains(c)) {
            format!("% needs \\usepackage{{booktabs}}\n{text}")
        } else {
            format!("{UNICODE_HEADER}{text}\\endgroup\n")
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_in_a_name_is_set_as_text() {
        assert_eq!(latex(r"[a_1] \input{x} 5% --"), r"{[}a\_1] \textbackslash{}input\{x\} 5\% -{}-");
        assert_eq!(markdown("a|b <i> *c*\n"), r"a\|b \<i\> \*c\*\\n");
    }
}
