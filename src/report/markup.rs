//! Tables as Markdown and LaTeX. Whatever users' text holds, it is set as text.

use super::Table;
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
            '–' => safe.push_str("--"),
            // Doubled, these would join into a dash or a quotation mark.
            '-' | '\'' | ',' if chars.peek() == Some(&c) => safe.extend([c, '{', '}']),
            _ => safe.push(c),
        }
    }
    safe
}

impl Table {
    fn titles(&self, escape: fn(&str) -> String) -> Vec<String> {
        self.headings.iter().map(|heading| escape(&heading.title)).collect()
    }

    /// A section is named in its first row alone.
    fn cells(&self, row: usize, escape: fn(&str) -> String) -> Vec<String> {
        let is_repeat = |column| column == 0 && self.is_sectioned && !self.starts_section(row);
        let texts = self.rows[row].texts.iter().enumerate();
        texts.map(|(column, text)| if is_repeat(column) { String::new() } else { escape(text) }).collect()
    }

    pub fn markdown(&self) -> String {
        let line = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
        let rules = self.headings.iter().map(|heading| if heading.is_figure { "--:" } else { ":--" }.to_owned());
        let mut text = line(self.titles(markdown)) + &line(rules.collect());
        text.extend((0..self.rows.len()).map(|row| line(self.cells(row, markdown))));
        text.extend(self.notes.iter().map(|note| format!("\n{}\n", markdown(note))));
        text
    }

    /// A `tabular` with the rules of the booktabs package.
    pub fn latex(&self) -> String {
        let line = |cells: Vec<String>| format!("  {} \\\\\n", cells.join(" & "));
        let columns: String = self.headings.iter().map(|heading| if heading.is_figure { 'r' } else { 'l' }).collect();
        let mut text = format!("% needs \\usepackage{{booktabs}}\n\\begin{{tabular}}{{{columns}}}\n  \\toprule\n");
        text += &line(self.titles(latex));
        for row in 0..self.rows.len() {
            if row == 0 || self.starts_section(row) {
                text += "  \\midrule\n";
            }
            text += &line(self.cells(row, latex));
        }
        text += "  \\bottomrule\n\\end{tabular}\n";
        if !self.notes.is_empty() {
            let notes: Vec<_> = self.notes.iter().map(|note| latex(note)).collect();
            text += &format!("\\par\\smallskip{{\\footnotesize {}\\par}}\n", notes.join("\n"));
        }
        text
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
