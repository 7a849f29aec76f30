//! All that a read infers from a file's text, where no key says it. `docs/data.md` lists these rules.
//!
//! The readers decide nothing themselves. `translab new` asks the same functions, and writes their answers as keys.

use super::header::has_usual_names;
use super::json::Record;
use super::table::{QuoteMarks, Row, Table, announced_separator, commonest, one_character, place};
use super::text::Text;
use crate::fault::{Fault, suggest};
use crate::task::keys::{Column, SplitKeys};
use crate::task::tokens::trim;
use crate::text::{counted, line_at};

/// A row of the usual names is the header if it is one of the first so many, whatever stands above it.
const TITLE_ROWS: usize = 4;
/// A header is looked for in this many rows.
const HEADER_ROWS: usize = 100;

/// Whether the file begins with a line of JSON Lines, or is named as JSON. A `separator` says that it is not.
pub fn is_json(text: &Text, keys: &SplitKeys) -> bool {
    let first = text.lines().next().map_or("", |(_, line)| trim(line));
    let named = text.path.extension().is_some_and(|extension| extension == "json" || extension == "jsonl");
    keys.separator.is_none()
        && !text.is_sheet
        && (named && first.starts_with(['{', '[']) || Record::parse(first).is_ok())
}

/// The text as a table, under the keys `separator` and `quotes` or their defaults.
pub fn table(text: &Text, keys: &SplitKeys) -> Result<Table, Fault> {
    if text.is_sheet {
        return Ok(Table::split(&text.text, '\t', false));
    }
    let separator = keys.separator.as_deref().map(one_character).transpose()?;
    let table = match separator.or(announced_separator(&text.text)) {
        Some(separator) => split(&text.text, separator, keys.quotes),
        None => find_separator(text, keys.quotes)?,
    };
    if let QuoteMarks::Unclosed(place) = table.marks
        && table.quotes
    {
        let line = line_at(&text.text, place);
        let fault = Fault::new(format!("a quote mark on line {line} opens a field, but none closes it"))
            .help("double each `\"` inside a quoted field; if it is a symbol, say `quotes = false`");
        return Err(text.at(line, fault));
    }
    Ok(table)
}

/// By default `"` encloses fields. Between tabs it is as likely a stress mark, so there it must do nothing else
/// in the file, and leave no row short, as two stress marks in neighbouring columns would.
fn split(text: &str, separator: char, quotes: Option<bool>) -> Table {
    let table = Table::split(text, separator, quotes.unwrap_or(true));
    if quotes.is_some() || separator != '\t' || !text.contains('"') {
        return table;
    }
    let width = table.width().max(2);
    if table.marks == QuoteMarks::Proper && table.rows().all(|row| row.len >= width) {
        return table;
    }
    let mut plain = Table::split(text, separator, false);
    plain.marks = table.marks;
    plain
}

/// The table under whichever of tab, comma and semicolon splits the rows evenly.
fn find_separator(text: &Text, quotes: Option<bool>) -> Result<Table, Fault> {
    let mut fitting = Vec::new();
    for separator in ['\t', ',', ';'].into_iter().filter(|&separator| text.text.contains(separator)) {
        let table = split(&text.text, separator, quotes);
        let parted = table.rows().filter(|row| row.len > 1).count();
        if table.rows().all(|row| row.filled() < 2) && table.rows().len() > 0 {
            continue;
        }
        if separator == '\t' && 2 * parted >= table.rows().len() {
            return Ok(table);
        }
        // Titles and slips leave a few rows whole; the commas of plain sentences leave many.
        if 4 * parted >= table.rows().len() && table.rows().len() - parted <= 10 + parted / 10 {
            let (_, even) = commonest(table.rows().map(|row| row.len).filter(|&len| len > 1));
            fitting.push(((table.marks == QuoteMarks::Proper, even), table));
        }
    }
    fitting.sort_by_key(|(fit, _)| *fit);
    let name = text.path.display();
    let first = text.lines().next().map(|(number, _)| number);
    match (fitting.pop(), fitting.pop(), first) {
        (_, _, None) => Ok(split("", '\t', quotes)),
        (Some((fit, table)), Some((rival_fit, rival)), Some(line)) if fit == rival_fit && fit.1 > 0 => {
            let a = rival.separator;
            let b = table.separator;
            let fault = format!("the separator of `{name}` is ambiguous: both {a:?} and {b:?} split its rows evenly");
            Err(text.at(line, Fault::new(fault).help(format!("say which, as in `separator = {:?}`", a.to_string()))))
        }
        (Some((_, table)), ..) => Ok(table),
        (None, _, Some(line)) => {
            let fault = Fault::new(format!("no tab, comma or semicolon splits the rows of `{name}` into columns"));
            Err(text.at(line, fault.help("name its `separator` or a `pattern`; if the translations are in a second file, name that as `target`")))
        }
    }
}

/// The row of column names: the one that has the `wanted` names, or else the first under the titles.
pub fn header<'a>(
    text: &Text,
    table: &'a Table,
    wanted: &[Column],
    header: Option<bool>,
) -> Result<Option<Row<'a>>, Fault> {
    let names =
        wanted.iter().filter_map(|column| if let Column::Name(name) = column { Some((column, name)) } else { None });
    if names.clone().next().is_none() {
        return Ok(first_full_row(table).filter(|_| header == Some(true)));
    }
    if header == Some(false) {
        return Err(Fault::new("columns have names only under a header").help("number them from 1").under("header"));
    }
    let missing = |row| names.clone().filter(move |(column, _)| place(column, Some(row)).is_none());
    let candidates = first_full_row(table).into_iter().chain(table.rows().take(HEADER_ROWS));
    let Some(best) = candidates.min_by_key(|&row| missing(row).count()) else { return Ok(None) };
    if let Some((_, name)) = missing(best).next() {
        let fault = Fault::new(format!("`{}` has no column named `{name}`", text.path.display()));
        return Err(text.show(best.line, fault.help(suggest(name, best.fields()))).under("columns"));
    }
    let mut named = best.fields().filter(|field| names.clone().any(|(_, name)| field == name));
    if let Some(twice) = named.find(|&name| best.fields().filter(|&field| field == name).count() > 1) {
        let fault = Fault::new(format!("two columns are named `{twice}`")).help("number them, and say `header = true`");
        return Err(text.show(best.line, fault).under("columns"));
    }
    Ok(Some(best))
}

/// Where the titles end, in a table of which no key says anything.
pub fn first_row(table: &Table) -> Option<Row<'_>> {
    let width = table.width();
    let named = table.rows().take(TITLE_ROWS).find(|&row| row.len >= width && has_usual_names(row.fields()));
    named.or(first_full_row(table))
}

/// Where the titles end, in a table without a header. A row with room for all the columns is no title.
pub fn first_pair_row(table: &Table) -> Option<Row<'_>> {
    let width = table.width();
    table.rows().find(|row| row.len >= width)
}

/// The first row that is no title: it fills as many columns as most rows do.
fn first_full_row(table: &Table) -> Option<Row<'_>> {
    let width = table.width();
    table.rows().find(|row| row.filled() >= width)
}

/// Compressed sound counts too, so that its user hears how to convert it.
pub fn names_recording(field: &str) -> bool {
    const EXTENSIONS: [&str; 9] = ["wav", "wave", "npy", "flac", "mp3", "ogg", "opus", "m4a", "sph"];
    field.trim().rsplit_once('.').is_some_and(|(_, own)| EXTENSIONS.iter().any(|it| own.eq_ignore_ascii_case(it)))
}

/// What spreadsheets, R, pandas and people write where a value is missing.
pub const PLACEHOLDERS: [&str; 12] = ["NA", "N/A", "#N/A", "#NAME?", "NaN", "nan", "NULL", "None", "_", "-", "--", "?"];

pub fn is_number(word: &str) -> bool {
    word.contains(|c: char| c.is_ascii_digit()) && word.parse::<f64>().is_ok()
}

/// The two files' numbered lines, as many of each: with the blank ones if that makes them agree.
pub fn parallel_lines<'a>(sources: &'a Text, targets: &'a Text) -> Result<[Vec<(usize, &'a str)>; 2], Fault> {
    let all = [sources, targets].map(|text| (1..).zip(text.text.lines()).collect::<Vec<_>>());
    let filled = [sources, targets].map(|text| text.lines().collect::<Vec<_>>());
    let [a, b] = filled.each_ref().map(|lines| lines.last().map_or(0, |line| line.0));
    if all[0].len() == all[1].len() || a == b {
        return Ok(all);
    }
    if filled[0].len() == filled[1].len() {
        return Ok(filled);
    }
    let source = sources.path.display();
    let target = targets.path.display();
    let has = counted(a, "line");
    let other = counted(b, "line");
    let fault =
        Fault::new(format!("the parallel files differ in length: `{source}` has {has}, `{target}` has {other}"))
            .help("each line of one must be the translation of the same line of the other");
    Err(if a > b { sources.at(b + 1, fault) } else { targets.at(a + 1, fault) })
}
