//! The file of classes: on each row a class, a source phrase and a target phrase.

use foldhash::HashMap;

use super::classes::{Classes, Entry};
use crate::fault::Fault;
use crate::input::File;
use crate::learn::view::Category;
use crate::symbol::{Alphabet, Symbol};
use crate::text::counted;

const HEADER: [&str; 3] = ["class", "source", "target"];
const FORM: &str =
    "a row is a class, a source phrase and a target phrase, with tabs between them; `#` begins a comment";
/// Each place of each input is looked up with every length of phrase.
const MAX_PHRASE: usize = 100;

pub fn read_classes(file: &File) -> Result<Classes, Fault> {
    let name = file.path.display();
    let text = file.text(encoding_rs::UTF_8)?;
    let is_row = |line: &str| !line.starts_with('#') && !line.chars().all(|c| c.is_whitespace() || ",;".contains(c));
    let rows: Vec<(&str, usize)> = text.lines().zip(1..).filter(|(line, _)| is_row(line)).collect();
    // Spreadsheets save with any of these.
    let fitting = |&separator: &u8| rows.iter().filter(|(line, _)| fields(line, separator).len() == 3).count();
    let separator = [b',', b';', b'\t'].into_iter().max_by_key(fitting).unwrap_or(b'\t');

    let mut classes = Classes::default();
    let mut earlier: HashMap<(Symbol, Vec<Symbol>), (usize, &str, usize)> = HashMap::default();
    for (line, number) in rows {
        let refuse = |cause: &str| {
            Fault::new(format!("line {number} of `{name}` {cause}")).at_line(&file.path, number, line).help(FORM)
        };
        let fields = fields(line, separator);
        let [class, source, target] = &fields[..] else {
            return Err(refuse(&format!("has {}, not 3", counted(fields.len(), "column"))));
        };
        if fields.iter().zip(HEADER).all(|(field, title)| field.eq_ignore_ascii_case(title)) {
            continue;
        }
        if class.is_empty() || source.is_empty() {
            return Err(refuse(if class.is_empty() { "names no class" } else { "has no source phrase" }));
        }
        let entry = Entry {
            class: classes.names.intern(class),
            source: phrase(source, &mut classes.words.source),
            target: phrase(target, &mut classes.words.target),
        };
        if entry.source.len().max(entry.target.len()) > MAX_PHRASE {
            return Err(refuse(&format!("is past the limit of {MAX_PHRASE} symbols for a phrase")));
        }
        let place = classes.entries.len();
        let &mut (first, first_line, first_place) =
            earlier.entry((entry.class, entry.source.clone())).or_insert((number, line, place));
        if first == number {
            classes.entries.push(entry);
        } else if classes.entries[first_place] != entry {
            let message =
                format!("lines {first} and {number} of `{name}` translate `{source}` in two ways in `{class}`");
            let fault = Fault::new(message).at_line(&file.path, first, first_line).at_line(&file.path, number, line);
            return Err(fault.help("a phrase may be in several classes, but only once in each"));
        }
    }
    if classes.entries.is_empty() {
        return Err(Fault::new(format!("`{name}` holds no classes")).help(FORM));
    }
    Ok(classes)
}

/// Without the empty ones at the end. A line is read by itself, so that a stray quote mark spoils no other.
fn fields(line: &str, separator: u8) -> Vec<String> {
    let mut reader = csv::ReaderBuilder::new().delimiter(separator).has_headers(false).from_reader(line.as_bytes());
    // One record of text that is known to be UTF-8 cannot fail to be read.
    let record = reader.records().flatten().next().unwrap_or_default();
    let mut fields: Vec<String> = record.iter().map(|field| field.trim().to_owned()).collect();
    while fields.last().is_some_and(String::is_empty) {
        fields.pop();
    }
    fields
}

/// Spelled as [`Alphabet::spell`] does.
fn phrase(text: &str, words: &mut Alphabet) -> Vec<Symbol> {
    text.split(' ').filter(|word| !word.is_empty()).map(|word| words.intern(&word.replace('␣', " "))).collect()
}

/// The text of a file that gives these classes.
pub fn write_categories(categories: &[Category]) -> String {
    let field = |text: &str| match text {
        _ if text.contains(['"', '\t']) => format!("\" {}\"", text.replace('"', "\"\"")),
        // The space keeps a spreadsheet from seeing a formula, and the reader from seeing a comment.
        _ if text.starts_with(['=', '+', '-', '@', '#']) => format!(" {text}"),
        _ => text.to_owned(),
    };
    let mut text = HEADER.join("\t") + "\n";
    for category in categories {
        for entry in &category.entries {
            text += &format!("{}\t{}\t{}\n", field(&category.name), field(&entry.source), field(&entry.target));
        }
    }
    text
}
