//! A delimited file as rows of fields: which separator it has, and what its quote marks mean.

use std::collections::BTreeMap;

use csv::{ReaderBuilder, StringRecord};
use regex::Regex;

use super::text::Text;
use crate::fault::Fault;
use crate::task::splitter::trim;

/// The rows that are not blank.
pub struct Table {
    pub separator: char,
    /// Every row's fields, end to end and without padding.
    fields: StringRecord,
    /// Each row's line and its fields' places.
    rows: Vec<(usize, std::ops::Range<usize>)>,
    quotes: Quotes,
}

#[derive(Clone, Copy)]
pub struct Row<'a> {
    pub line: usize,
    fields: &'a StringRecord,
    start: usize,
    pub len: usize,
}

/// The use that a file makes of `"`, from the worst to the best.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Quotes {
    /// The one at this byte opens a field that none closes.
    Unclosed(usize),
    /// Some stand inside fields that are not quoted.
    Bare,
    Proper,
}

impl Table {
    pub fn read(text: &Text, separator: Option<&str>, quotes: Option<bool>) -> Result<Self, Fault> {
        let announced = announced_separator(&text.text);
        let table = match separator.map(one_character).transpose()?.or(announced) {
            Some(separator) => Self::split(&text.text, separator, quotes),
            None => Self::detect(text, quotes)?,
        };
        if let Quotes::Unclosed(place) = table.quotes
            && (table.separator != '\t' || quotes == Some(true))
        {
            let line = text.line_at(place);
            let fault = Fault::new(format!("a quote mark on line {line} opens a field, but none closes it"))
                .help("double each `\"` inside a quoted field; if it is a symbol, say `quotes = false`");
            return Err(text.at(line, fault));
        }
        Ok(table)
    }

    fn detect(text: &Text, quotes: Option<bool>) -> Result<Self, Fault> {
        let mut fitting = Vec::new();
        for separator in ['\t', ',', ';'].into_iter().filter(|&separator| text.text.contains(separator)) {
            let table = Self::split(&text.text, separator, quotes);
            let split = table.rows().filter(|row| row.len > 1).count();
            if table.rows().all(|row| row.filled() < 2) && !table.rows.is_empty() {
                continue;
            }
            if separator == '\t' && 2 * split >= table.rows.len() {
                return Ok(table);
            }
            // Titles and slips leave a few rows whole; the commas of plain sentences leave many.
            if 4 * split >= table.rows.len() && table.rows.len() - split <= 10 + split / 10 {
                let (_, even) = commonest(table.rows().map(|row| row.len).filter(|&len| len > 1));
                fitting.push(((table.quotes == Quotes::Proper, even), table));
            }
        }
        fitting.sort_by_key(|(fit, _)| *fit);
        let name = text.path.display();
        let first = text.lines().next().map(|(number, _)| number);
        match (fitting.pop(), fitting.pop(), first) {
            (_, _, None) => Ok(Self::split("", '\t', quotes)),
            (Some((fit, table)), Some((rival_fit, rival)), Some(line)) if fit == rival_fit && fit.1 > 0 => {
                let a = rival.separator;
                let b = table.separator;
                let fault =
                    format!("the separator of `{name}` is ambiguous: both {a:?} and {b:?} split its rows evenly");
                Err(text
                    .at(line, Fault::new(fault).help(format!("say which, as in `separator = {:?}`", a.to_string()))))
            }
            (Some((_, table)), ..) => Ok(table),
            (None, _, Some(line)) => {
                let fault = Fault::new(format!("no tab, comma or semicolon splits the rows of `{name}` into columns"));
                Err(text.at(line, fault.help("name its `separator` or a `pattern`; if the translations are in a second file, name that as `target`")))
            }
        }
    }

    fn split(original: &str, separator: char, asked: Option<bool>) -> Self {
        let (unpadded, quotes) =
            if asked == Some(false) { (None, Quotes::Proper) } else { survey_quotes(original, separator) };
        // Between tabs `"` is as likely a stress mark, so it quotes only if it does nothing else in the file.
        let quoting = asked.unwrap_or(quotes == Quotes::Proper || quotes == Quotes::Bare && separator != '\t');
        let announced = announced_separator(original).is_some();
        let text = unpadded.as_deref().unwrap_or(original);
        let mut builder = ReaderBuilder::new();
        builder.delimiter(separator as u8).quoting(quoting).has_headers(false).flexible(true);
        let mut reader = builder.from_reader(text.as_bytes());
        let mut record = StringRecord::new();
        let mut table = Self { separator, fields: StringRecord::new(), rows: Vec::new(), quotes };
        // Valid text in memory, in rows of any length, leaves the reader no way to fail.
        while let (Ok(true), Some(position)) = (reader.read_record(&mut record), record.position()) {
            let empty_lines = text.as_bytes()[position.byte() as usize..].iter().take_while(|&&byte| byte == b'\n');
            let line = position.line() as usize + empty_lines.count();
            if record.iter().any(|field| !trim(field).is_empty()) && !(announced && line == 1) {
                let start = table.fields.len();
                table.fields.extend(record.iter().map(trim));
                table.rows.push((line, start..table.fields.len()));
            }
        }
        // A stress mark may also happen to pair with one in the next column.
        let width = table.width().max(2);
        if separator == '\t'
            && asked.is_none()
            && quoting
            && unpadded.is_some()
            && table.rows().any(|row| row.len < width)
        {
            return Self::split(original, separator, Some(false));
        }
        table
    }

    pub fn rows(&self) -> impl ExactSizeIterator<Item = Row<'_>> + Clone {
        self.rows.iter().map(|(line, span)| Row {
            line: *line,
            fields: &self.fields,
            start: span.start,
            len: span.len(),
        })
    }

    /// How many columns most rows fill.
    pub fn width(&self) -> usize {
        commonest(self.rows().map(Row::filled).filter(|&filled| filled > 1)).0
    }
}

impl<'a> Row<'a> {
    /// Empty past the row's end.
    pub fn field(self, column: usize) -> &'a str {
        if column < self.len { &self.fields[self.start + column] } else { "" }
    }

    pub fn fields(self) -> impl Iterator<Item = &'a str> + Clone {
        (0..self.len).map(move |column| self.field(column))
    }

    /// Its length less the empty fields at its end.
    pub fn filled(self) -> usize {
        (0..self.len).rfind(|&column| !self.field(column).is_empty()).map_or(0, |last| last + 1)
    }
}

/// The most frequent number, the smallest on a tie, and how often it comes.
fn commonest(numbers: impl Iterator<Item = usize>) -> (usize, usize) {
    let mut counts = BTreeMap::new();
    numbers.for_each(|number| *counts.entry(number).or_insert(0) += 1);
    counts.into_iter().rev().max_by_key(|&(_, count)| count).unwrap_or_default()
}

fn one_character(separator: &str) -> Result<char, Fault> {
    match separator.as_bytes() {
        b"\\t" | b"tab" => Ok('\t'),
        &[byte] if !b"\"\r\n".contains(&byte) => Ok(byte.into()),
        _ => Err(Fault::new("a separator is one ASCII character, and no quote mark or line end")
            .help("for anything else use a `pattern`, such as '(?<source>.*) -> (?<target>.*)'")
            .under("separator")),
    }
}

/// The separator in a first line such as `sep=;`, which spreadsheets understand.
fn announced_separator(text: &str) -> Option<char> {
    one_character(text.lines().next()?.strip_prefix("sep=")?).ok()
}

/// How the text uses quote marks, and the text without the padding before quoted fields, in which
/// the CSV reader would take them for symbols. That reader would also let an unclosed one swallow lines.
fn survey_quotes(text: &str, separator: char) -> (Option<String>, Quotes) {
    if !text.contains('"') {
        return (None, Quotes::Proper);
    }
    let between = format!(r"\x{:02x}", separator as u8);
    let inside = if separator == '\t' { r#"[^"\n]"# } else { r#"[^"]"# };
    let padding = format!(r"[\s--[\n{between}]]*");
    let field = Regex::new(&format!(r#"(?m)(?:^|{between}){padding}"(?:{inside}|"")*"?{padding}"#));
    let mut unpadded = String::with_capacity(text.len());
    let mut copied = 0;
    let mut enclosed = 0;
    for found in field.expect("the separator is escaped").find_iter(text) {
        let (before, quoted) = found.as_str().split_at(found.as_str().find('"').unwrap_or(0));
        let marks = quoted.matches('"').count();
        if marks % 2 == 1 || text[found.end()..].starts_with(|c| c != separator && c != '\n') {
            return (None, Quotes::Unclosed(found.start() + before.len()));
        }
        unpadded += &text[copied..found.start() + usize::from(before.starts_with(separator))];
        unpadded += quoted;
        copied = found.end();
        enclosed += marks;
    }
    unpadded += &text[copied..];
    (Some(unpadded), if enclosed == text.matches('"').count() { Quotes::Proper } else { Quotes::Bare })
}
