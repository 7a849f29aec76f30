//! A delimited file as rows of fields.

use std::collections::BTreeMap;

use csv::{ReaderBuilder, StringRecord};
use regex::Regex;

use crate::fault::Fault;
use crate::task::keys::Column;
use crate::task::tokens::{Form, trim};

/// The rows that are not blank.
pub struct Table {
    pub separator: char,
    /// Whether `"` encloses fields.
    pub quotes: bool,
    pub marks: QuoteMarks,
    /// Every row's fields, end to end and without padding.
    fields: StringRecord,
    /// Each row's line and its fields' places.
    rows: Vec<(usize, std::ops::Range<usize>)>,
}

#[derive(Clone, Copy)]
pub struct Row<'a> {
    pub line: usize,
    fields: &'a StringRecord,
    start: usize,
    pub len: usize,
}

/// The use that a file makes of `"`.
#[derive(Clone, Copy, PartialEq)]
pub enum QuoteMarks {
    /// The one at this byte opens a field that none closes.
    Unclosed(usize),
    /// Some stand inside fields that are not quoted.
    Bare,
    Proper,
}

impl Table {
    /// With `quotes`, a field may stand between two `"`.
    pub fn split(original: &str, separator: char, quotes: bool) -> Self {
        let (unpadded, marks) = if quotes { scan_quotes(original, separator) } else { (None, QuoteMarks::Proper) };
        let quoting = quotes && !matches!(marks, QuoteMarks::Unclosed(_));
        let announced = announced_separator(original).is_some();
        let text = unpadded.as_deref().unwrap_or(original);
        let mut builder = ReaderBuilder::new();
        builder.delimiter(separator as u8).quoting(quoting).has_headers(false).flexible(true);
        let mut reader = builder.from_reader(text.as_bytes());
        let mut record = StringRecord::new();
        let mut table = Self { separator, fields: StringRecord::new(), rows: Vec::new(), quotes, marks };
        // Valid text in memory, in rows of any length, leaves the reader no way to fail.
        while let (Ok(true), Some(position)) = (reader.read_record(&mut record), record.position()) {
            let empty_lines = text.as_bytes()[position.byte() as usize..].iter().take_while(|&&byte| byte == b'\n');
            let line = position.line() as usize + empty_lines.count();
            // A quoted tab is something: the row may well be two quote marks, each a symbol.
            let is_blank = record.iter().all(|field| trim(field).is_empty() && !field.contains(separator));
            if !(is_blank || announced && line == 1) {
                let start = table.fields.len();
                table.fields.extend(record.iter().map(trim));
                table.rows.push((line, start..table.fields.len()));
            }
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

pub fn folded(name: &str) -> String {
    Form::Nfc.apply(name).to_lowercase().split_whitespace().collect::<Vec<_>>().join(" ")
}

/// A column's place from 0. A name in the very same letter case wins over one in another.
pub fn place(column: &Column, header: Option<Row>) -> Option<usize> {
    match column {
        Column::Number(number) => Some(number.saturating_sub(1)),
        Column::Name(name) => place_of_name(name, header?.fields()),
    }
}

/// A name in the very same letter case wins over one in another.
pub fn place_of_name<'a>(name: &str, names: impl Iterator<Item = &'a str> + Clone) -> Option<usize> {
    let wanted = folded(name);
    names.clone().position(|it| it == name).or_else(|| names.map(folded).position(|it| it == wanted))
}

/// The most frequent number, the smallest on a tie, and how often it comes.
pub fn commonest(numbers: impl Iterator<Item = usize>) -> (usize, usize) {
    let mut counts = BTreeMap::new();
    numbers.for_each(|number| *counts.entry(number).or_insert(0) += 1);
    counts.into_iter().rev().max_by_key(|&(_, count)| count).unwrap_or_default()
}

pub fn one_character(separator: &str) -> Result<char, Fault> {
    match separator.as_bytes() {
        b"\\t" | b"tab" => Ok('\t'),
        &[byte] if !b"\"\r\n".contains(&byte) => Ok(byte.into()),
        _ => Err(Fault::new("a separator is one ASCII character, and no quote mark or line end")
            .help("for anything else use a `pattern`, such as '(?<source>.*) -> (?<target>.*)'")
            .under("separator")),
    }
}

/// The separator in a first line such as `sep=;`, which spreadsheets understand.
pub fn announced_separator(text: &str) -> Option<char> {
    one_character(text.lines().next()?.strip_prefix("sep=")?).ok()
}

/// How the text uses quote marks, and the text without the padding before quoted fields, in which
/// the CSV reader would take them for symbols. That reader would also let an unclosed one swallow lines.
fn scan_quotes(text: &str, separator: char) -> (Option<String>, QuoteMarks) {
    if !text.contains('"') {
        return (None, QuoteMarks::Proper);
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
            return (None, QuoteMarks::Unclosed(found.start() + before.len()));
        }
        unpadded += &text[copied..found.start() + usize::from(before.starts_with(separator))];
        unpadded += quoted;
        copied = found.end();
        enclosed += marks;
    }
    unpadded += &text[copied..];
    (Some(unpadded), if enclosed == text.matches('"').count() { QuoteMarks::Proper } else { QuoteMarks::Bare })
}
