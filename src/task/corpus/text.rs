//! A corpus file as numbered lines, at which faults can point.

use std::path::Path;

use encoding_rs::{Encoding, UTF_8};

use super::grid::spread;
use super::workbook;
use crate::container;
use crate::fault::Fault;
use crate::input::File;
use crate::task::keys::SplitKeys;
use crate::task::limits::{MAX_LINE_BYTES, MAX_PAIRS, at_most};
use crate::task::tokens::trim;
use crate::text::line_at;

/// A file's text, with `\n` for line ends and nothing on the lines that are skipped or comments.
#[derive(Clone)]
pub struct Text<'a> {
    pub path: &'a Path,
    /// The key that names the file.
    key: &'a str,
    pub text: String,
    /// Whether it is a sheet of a workbook, whose cells have tabs between them and no quotes around them.
    pub is_sheet: bool,
    /// The first line that had a carriage return inside it.
    stray_return: Option<usize>,
    /// The lines that `skip` has taken off.
    skipped: String,
}

impl<'a> Text<'a> {
    pub fn decode(file: &'a File, key: &'a str, keys: &SplitKeys) -> Result<Self, Fault> {
        let encoding = keys.encoding.as_ref().map_or(Ok(UTF_8), |label| {
            Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| {
                let help = "use a name such as \"utf-8\", \"utf-16le\", \"latin1\", \"windows-1250\" or \"shift_jis\"";
                Fault::new(format!("`{label}` is not a known encoding")).help(help).under("encoding")
            })
        })?;
        let advice = "name its encoding with the key `encoding`, as in `encoding = \"latin1\"`, or save it as UTF-8";
        let sheet = workbook::text(file, keys.sheet.as_ref()).map_err(|fault| fault.under(key))?;
        let is_sheet = sheet.is_some();
        if keys.sheet.is_some() && !is_sheet {
            return Err(
                Fault::new(format!("`{}` is no workbook, and has no sheets", file.path.display())).under("sheet")
            );
        }
        let (text, stray_return) = match sheet {
            Some(text) => (text, None),
            None => file.decode(encoding, advice).map_err(|fault| fault.under(key))?,
        };
        let text = Self { path: &file.path, key, text, is_sheet, stray_return, skipped: String::new() }.under(keys);
        // A `pattern` or a `separator` says that the lines are rows, whatever they look like.
        if keys.source.is_none() && keys.pattern.is_none() && keys.separator.is_none() && !is_sheet {
            container::refuse_document(&file.path, &text.text, |it| {
                keys.columns.is_some() || it.contains_key("source")
            })
            .map_err(|fault| fault.under(key))?;
        }
        text.check_lines().map(|()| text)
    }

    /// With nothing on the lines that these keys `skip`, or take for `comments`.
    pub fn under(mut self, keys: &SplitKeys) -> Self {
        let skipped = self.text.split_inclusive('\n').take(keys.skip.unwrap_or(0));
        let (lines, bytes) = skipped.fold((0, 0), |(lines, bytes), line| (lines + 1, bytes + line.len()));
        self.skipped = self.text[..bytes].to_owned();
        self.text.replace_range(..bytes, &"\n".repeat(lines));
        if let Some(marks) = &keys.comments {
            let lines = self.text.lines().map(|line| if is_comment(line, marks) { "" } else { line });
            self.text = lines.flat_map(|line| [line, "\n"]).collect();
        }
        self
    }

    fn check_lines(&self) -> Result<(), Fault> {
        if let Some(place) = self.text.find('\0') {
            let help = "save it as plain text; if it is UTF-16, say so with `encoding = \"utf-16le\"`";
            let fault = Fault::new(format!("`{}` is not text: it holds a zero byte", self.path.display())).help(help);
            return Err(self.at(line_at(&self.text, place), fault));
        }
        for (number, line) in (1..).zip(self.text.lines()) {
            let within =
                at_most(line.len(), MAX_LINE_BYTES, "bytes in a line").and(at_most(number, MAX_PAIRS, "lines"));
            within.map_err(|fault| self.at(number, fault))?;
        }
        Ok(())
    }

    pub fn warning(&self) -> Option<Fault> {
        let line = self.stray_return?;
        let fault = Fault::new(format!("a carriage return inside a line is read as a space, first on line {line}"));
        Some(self.at(line, fault.help("if it should end the line, save the file with one kind of line end")))
    }

    /// Shows a line under the fault.
    pub fn show(&self, number: usize, fault: Fault) -> Fault {
        const SHOWN_CHARS: usize = 200;
        let line = self.text.lines().nth(number - 1).unwrap_or_default();
        fault.at_line(self.path, number, &line.chars().take(SHOWN_CHARS).collect::<String>())
    }

    /// Points the fault at a line, and at the key that names the file.
    pub fn at(&self, number: usize, fault: Fault) -> Fault {
        self.show(number, fault).under(self.key)
    }

    pub fn no_pairs(&self) -> Fault {
        Fault::new(format!("`{}` holds no pairs", self.path.display())).under(self.key)
    }

    /// The lines that are not blank, with their numbers.
    pub fn lines(&self) -> impl Iterator<Item = (usize, &str)> {
        (1..).zip(self.text.lines()).filter(|(_, line)| !trim(line).is_empty())
    }

    /// The title or header just above the first pair, if it has that pair's separator and so may be a pair too.
    pub fn row_above(&self, first_pair: usize) -> Option<(usize, String)> {
        let pair = self.text.lines().nth(first_pair.checked_sub(1)?)?;
        let separator = ['\t', ';', ',', ' '].into_iter().find(|&it| pair.contains(it))?;
        let skipped = (1..).zip(self.skipped.lines()).filter(|(_, line)| !trim(line).is_empty());
        let (number, line) = skipped.chain(self.lines().take_while(|&(number, _)| number < first_pair)).last()?;
        trim(line).trim_end_matches(separator).contains(separator).then(|| (number, trim(line).to_owned()))
    }

    /// At most so many of the lines that are not blank, evenly spread.
    pub fn some_lines(&self, most: usize) -> Vec<&str> {
        spread(&Vec::from_iter(self.lines().map(|(_, line)| line)), most)
    }
}

/// A mark such as `# ` also stands for the line that has nothing after it.
pub fn is_comment(line: &str, marks: &[String]) -> bool {
    marks.iter().any(|mark| line.trim_start().starts_with(mark) || trim(line) == mark.trim_end())
}
