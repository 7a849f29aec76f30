//! Tables as LaTeX that fits the page and shows every letter.

use std::collections::BTreeSet;
use std::ops::Range;

use super::Table;
use super::markup::Markup;
use crate::text::printable;

const LATEX: Markup = Markup { escape: escaped, bold: [r"\textbf{", "}"], dagger: r"\rlap{$^\dagger$}" };

/// The lines that fit on a page of the standard classes, at 12 points.
const PAGE_LINES: usize = 34;
/// A table that takes more cells than this in a terminal may be wider than a column of text.
const NARROW: usize = 40;

/// The letters past ASCII that pdflatex sets with no package.
const PLAIN_LETTERS: &str = "ÀÁÂÃÄÅÆÇÈÉÊËÌÍÎÏÑÒÓÔÕÖØÙÚÛÜÝßàáâãäåæçèéêëìíîïñòóôõöøùúûüýÿ";

/// Opens a group in a font that has the IPA. TeX leaves out what a font lacks, so `\translabletter` makes such a letter
/// a macro for its code point. Where that comes too late, as inside another macro's argument, the loss is an error.
const UNICODE_SETUP: &str = r##"\begingroup\tracinglostchars=3
% A letter that the font lacks is set as its code point. To see the letter, name another font here.
\IfFontExistsTF{Charis SIL}{\fontspec{Charis SIL}}{\IfFontExistsTF{DejaVu Serif}{\fontspec{DejaVu Serif}}{}}%
\def\translabletter#1{\iffontchar\font"#1 \else\PackageWarning{translab}{The font lacks U+#1}\catcode"#1=13
  \begingroup\lccode`\~="#1 \lowercase{\endgroup\def~}{{\scriptsize[U+#1]}}\fi}%
"##;

/// Scales down what follows if it is wider than the text.
const SHRINK: &str = r"\providecommand\resizebox[3]{#3}%
\noindent\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%
";

fn escaped(text: &str) -> String {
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

impl Table {
    /// With the rules of the booktabs package, under a comment that says what else it needs. A table that is too long
    /// for a page comes in parts, between which the page can break.
    pub fn latex(&self) -> String {
        let is_wide = self.width(0) > NARROW;
        let parts = self.parts().into_iter().map(|rows| self.tabular(rows));
        let parts = parts.map(|part| if is_wide { format!("{SHRINK}{}}}\n", part.trim_end()) } else { part });
        let mut text = Vec::from_iter(parts).join("\\par\\medskip\n");
        let notes: Vec<_> = self.all_notes().iter().map(|note| escaped(note)).collect();
        if !notes.is_empty() {
            text += &format!("\\par\\smallskip{{\\footnotesize {}\\par}}\n", notes.join("\n"));
        }

        let graphicx = if is_wide { r" and \usepackage{graphicx}" } else { "" };
        let letters: BTreeSet<char> = text.chars().filter(|c| !c.is_ascii()).collect();
        if letters.iter().all(|&letter| PLAIN_LETTERS.contains(letter)) {
            return format!("% needs \\usepackage{{booktabs}}{graphicx}\n{text}");
        }
        let checks = Vec::from_iter(letters.iter().map(|&it| format!("\\translabletter{{{:04X}}}", u32::from(it))));
        let checks: String = checks.chunks(5).map(|line| line.concat() + "%\n").collect();
        let needs =
            format!(r"% needs xelatex or lualatex, \usepackage{{booktabs}} and \usepackage{{fontspec}}{graphicx}");
        format!("{needs}\n{UNICODE_SETUP}{checks}{text}\\endgroup\n")
    }

    fn has_rule_above(&self, row: usize) -> bool {
        self.starts_section(row) || self.rows[row].is_total
    }

    /// Stretches of rows, of about one length, of which each fits on a page.
    fn parts(&self) -> Vec<Range<usize>> {
        let count = self.rows.len();
        // Rules take room too, about half a line each.
        let rules = (0..count).filter(|&row| self.has_rule_above(row)).count();
        let parts = (count + rules / 2).div_ceil(PAGE_LINES).max(1);
        (0..parts).map(|part| part * count / parts..(part + 1) * count / parts).collect()
    }

    fn tabular(&self, rows: Range<usize>) -> String {
        let line = |cells: Vec<String>| format!("  {} \\\\\n", cells.join(" & "));
        let columns: String = self.headings.iter().map(|heading| if heading.is_figure { 'r' } else { 'l' }).collect();
        let mut text = format!("\\begin{{tabular}}{{{columns}}}\n  \\toprule\n");
        text += &line(self.titles(&LATEX));
        for row in rows.clone() {
            if row == rows.start || self.has_rule_above(row) {
                text += "  \\midrule\n";
            }
            text += &line(self.cells(row, rows.start, &LATEX));
        }
        text + "  \\bottomrule\n\\end{tabular}\n"
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_in_a_name_is_set_as_text() {
        assert_eq!(escaped(r"[a_1] \input{x} 5% --"), r"{[}a\_1] \textbackslash{}input\{x\} 5\% -{}-");
    }
}
