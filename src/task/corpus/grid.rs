//! All the columns of a file, before it is known which of them are to be read.

use indexmap::IndexSet;
use regex::Regex;

use super::field::{Field, list_items};
use super::header::{is_header, is_stray_header};
use super::infer;
use super::json::Record;
use super::table::{Row, place_of_name};
use super::text::Text;
use crate::fault::Fault;
use crate::task::keys::{Column, Columns, SplitKeys};

/// Of a longer file, so many rows are taken, spread over it.
pub const MAX_ROWS: usize = 200_000;
const MAX_RECORDS: usize = 20_000;
const MAX_COLUMNS: usize = 100;

pub struct Cells {
    /// The column's name, if it has one of its own, or else its number.
    pub key: Column,
    /// A list has spaces between its items.
    pub values: Vec<String>,
    pub are_lists: bool,
}

/// At most so many, evenly spread.
pub fn spread<T: Clone>(items: &[T], most: usize) -> Vec<T> {
    items.iter().step_by(items.len().div_ceil(most).max(1)).cloned().collect()
}

/// Also sets the keys that say what was inferred: the separator, the titles, the header and what `"` means.
pub fn of_table(whole: &Text, keys: &mut SplitKeys) -> Result<Vec<Cells>, Fault> {
    let text = whole.clone().under(keys);
    let table = infer::table(&text, keys)?;
    let wanted = Vec::from_iter(keys.columns.iter().flatten().chain(&keys.features).flat_map(Columns::list));
    let unasked = || infer::first_row(&table).filter(|&row| keys.header.is_none() && is_header(row, &table));
    let header = infer::header(&text, &table, &wanted, keys.header)?.or_else(unasked);
    let first = header.or_else(|| infer::first_pair_row(&table)).ok_or_else(|| text.no_pairs())?;
    keys.separator = (!text.is_sheet).then(|| table.separator.to_string());
    if table.rows().any(|row| row.line < first.line) {
        // Titles have no say in what `"` means.
        keys.skip = Some(first.line - 1);
        return of_table(whole, keys);
    }
    keys.quotes = keys.quotes.or((!text.is_sheet && text.text.contains('"')).then_some(table.quotes));
    // Without this key, every read warns of a first row that may be a header.
    if header.is_some() || !is_stray_header(first, &table, None) {
        keys.header = Some(header.is_some());
    }
    let rows = spread(&Vec::from_iter(table.rows().skip(header.is_some().into())), MAX_ROWS);
    let cells = |column| Cells::new(key(column, header), rows.iter().map(|row| row.field(column).into()).collect());
    let width = rows.iter().map(|row| row.filled()).max().unwrap_or(0);
    Ok((0..width.clamp(2, MAX_COLUMNS)).map(cells).collect())
}

fn key(column: usize, header: Option<Row>) -> Column {
    let is_unique = |header: &Row| header.fields().filter(|&name| name == header.field(column)).count() == 1;
    match header.filter(is_unique).map(|header| header.field(column)) {
        Some(name) if !name.is_empty() => Column::Name(name.to_owned()),
        _ => Column::Number(column + 1),
    }
}

/// A field that an object lacks is empty there.
pub fn of_json(text: &Text) -> Result<Vec<Cells>, Fault> {
    let parse = |(number, line)| Record::parse(line).map_err(|fault| text.at(number, fault));
    let records = spread(&Vec::from_iter(text.lines()), MAX_RECORDS).into_iter().map(parse);
    let records: Vec<Record> = records.collect::<Result<_, _>>()?;
    // The fullest object has the fields in their usual order.
    let fullest = records.iter().rev().max_by_key(|record| record.columns().count());
    let keys: IndexSet<Column> = fullest.into_iter().chain(&records).flat_map(Record::columns).collect();
    let cells = |key| {
        let fields = records.iter().map(|record| record.field(&key).unwrap_or("".into())).collect();
        Cells::new(key, fields)
    };
    Ok(keys.into_iter().take(MAX_COLUMNS).map(cells).collect())
}

/// The source and the target, from the lines that the pattern matches.
pub fn of_pattern(pattern: &Regex, lines: &[&str]) -> Vec<Cells> {
    let mut sides = [Vec::new(), Vec::new()];
    for groups in lines.iter().filter_map(|line| pattern.captures(line.trim())) {
        for (side, name) in sides.iter_mut().zip(["source", "target"]) {
            side.push(groups.name(name).map_or("", |found| found.as_str().trim()).into());
        }
    }
    (1..).zip(sides).map(|(number, fields)| Cells::new(Column::Number(number), fields)).collect()
}

impl Cells {
    /// Text counts as lists if most of it is printed so, and not only as `[9]`, which may be a transcription.
    fn new(key: Column, fields: Vec<Field>) -> Self {
        let items = |field: &Field| match field {
            Field::Text(text) => list_items(text).filter(|_| text.contains([',', '\'', '"'])),
            Field::List(items) => Some(items.clone()),
        };
        let are_lists = 2 * fields.iter().filter_map(items).count() > fields.iter().filter(|it| !it.is_empty()).count();
        let value = |field: &Field| {
            let items = are_lists.then(|| list_items(&field.text())).flatten();
            items.map_or_else(|| field.text().into_owned(), |items| items.join(" "))
        };
        Self { key, values: fields.iter().map(value).collect(), are_lists }
    }

    /// The place of the column that a key names.
    pub fn place(columns: &[Self], key: &Column) -> Option<usize> {
        match key {
            Column::Number(number) => number.checked_sub(1).filter(|&place| place < columns.len()),
            Column::Name(name) => place_of_name(name, columns.iter().map(Self::name)),
        }
    }

    /// Empty if it has none of its own.
    fn name(&self) -> &str {
        if let Column::Name(name) = &self.key { name } else { "" }
    }

    /// Whether its name, or the last step of a nested one, is among these, which have spaces between them.
    pub fn is_named(&self, names: &str) -> bool {
        let last = self.name().rsplit('.').next().unwrap_or_default();
        names.split(' ').any(|known| last.eq_ignore_ascii_case(known))
    }
}
