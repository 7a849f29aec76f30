//! Pairs from the columns of a table, under whatever titles and header it has.

use std::collections::HashMap;

use super::collector::{Collector, Fields, Reading};
use super::table::{Row, Table};
use super::text::Text;
use crate::fault::{Fault, suggest};
use crate::task::keys::{Column, Columns, SplitKeys};
use crate::task::splitter::Form;
use crate::text::counted;

/// A header is looked for in this many rows, and told from a pair by this many columns.
const HEADER_ROWS: usize = 100;
const HEADER_COLUMNS: usize = 20;

/// What people call the columns of a corpus.
const COLUMN_NAMES: &str = "source src target tgt trg input output in out word words spelling orthography \
    grapheme graphemes pronunciation transcription phoneme phonemes phones ipa sampa lemma form inflected tags \
    features msd uf sf ur sr underlying surface sentence text translation original command commands action \
    actions id freq frequency count english spanish french german";

pub fn read(text: &Text, keys: &SplitKeys, mut collector: Collector) -> Result<Reading, Fault> {
    let table = Table::read(text, keys.separator.as_deref(), keys.quotes)?;
    if table.rows().len() == 0 {
        return Err(text.no_pairs());
    }
    let [sources, targets] = keys.columns.clone().unwrap_or([1, 2].map(Columns::Number)).map(|side| side.list());
    let wanted = [sources, targets, keys.features.as_ref().map(Columns::list).unwrap_or_default()];
    let header = find_header(text, &table, &wanted.concat(), keys.header)?;
    let places = wanted.map(|part| part.iter().filter_map(|column| place(column, header)).collect::<Vec<_>>());
    if let Some(twice) = places[2].iter().find(|column| places[0].contains(column) || places[1].contains(column)) {
        let fault = Fault::new(format!("column {} cannot hold both features and letters", twice + 1));
        return Err(fault
            .help("name the source's and the target's in `columns`, as in `columns = [1, 3]`")
            .under("features"));
    }
    let needed = places.iter().flatten().max().map_or(0, |last| last + 1).max(table.width());
    let rows = table.rows().filter(|row| header.is_none_or(|header| row.line > header.line));
    for row in rows.clone() {
        if row.len < needed {
            return Err(text.at(row.line, short_row(row, needed, collector.corpus.pairs.is_empty())));
        }
        let [sources, targets, features] =
            places.each_ref().map(|part| part.iter().map(|&column| row.field(column).into()).collect());
        collector
            .add([row.line; 2], Fields { sides: [sources, targets], features })
            .map_err(|fault| text.at(row.line, fault))?;
    }
    collector.warnings.extend(long_rows(text, rows.clone(), needed.max(header.map_or(0, Row::filled))));
    collector.warnings.extend(half_empty_rows(text, &collector));
    if let Some(first) = rows.clone().next()
        && keys.header != Some(false)
        && if header.is_some() { has_usual_names(first) } else { looks_like_header(first, &table) }
    {
        let fault = Fault::new(format!("line {} looks like a header, but is read as a pair", first.line)).help(
            "name the `columns` by it, or `skip` what is above it and say `header = true`; else `header = false`",
        );
        collector.warnings.push(text.at(first.line, fault));
    }
    collector.finish(Some([text; 2]))
}

fn short_row(row: Row, needed: usize, first: bool) -> Fault {
    let fault = Fault::new(format!("line {} is short: it has {}, not {needed}", row.line, counted(row.len, "column")));
    fault.help(if first {
        "check `columns`; if this is a title, say `header = true` for a header under it, or `skip` it"
    } else {
        "mend or remove the line; an empty field still needs its separator"
    })
}

fn long_rows<'a>(text: &Text, rows: impl Iterator<Item = Row<'a>>, width: usize) -> Option<Fault> {
    let mut long = rows.filter(|row| row.filled() > width);
    let line = long.next()?.line;
    let count = counted(1 + long.count(), "row");
    let fault = Fault::new(format!("there are more than the usual {width} columns in {count}, first on line {line}"));
    Some(text.at(line, fault.help("the extra ones are ignored; put quotes around a field that holds the separator")))
}

/// An empty side is a fair pair. But a few of them are more likely titles and totals, and nothing else a wrong column.
fn half_empty_rows(text: &Text, collector: &Collector) -> Option<Fault> {
    let pairs = &collector.corpus.pairs;
    let rows = collector.lines.iter().zip(pairs.iter());
    let mut empty = rows.filter(|(_, pair)| pair.source.is_empty() || pair.target.is_empty());
    let (&[line, _], _) = empty.next()?;
    let count = 1 + empty.count();
    let blank_column = [pairs.sources(), pairs.targets()].iter().any(|side| side.symbols().is_empty());
    (10 * count < pairs.len() || blank_column).then(|| {
        let fault =
            Fault::new(format!("the source or the target is empty in {}, first on line {line}", counted(count, "row")));
        text.at(line, fault.help("it is read as the empty string; remove the row if it is no pair"))
    })
}

fn folded(name: &str) -> String {
    Form::Nfc.apply(name).to_lowercase().split_whitespace().collect::<Vec<_>>().join(" ")
}

/// A column's place from 0. A name in the very same letter case wins over one in another.
fn place(column: &Column, header: Option<Row>) -> Option<usize> {
    match column {
        Column::Number(number) => Some(number.saturating_sub(1)),
        Column::Name(name) => {
            let fields = header?.fields();
            let wanted = folded(name);
            fields
                .clone()
                .position(|field| field == name)
                .or_else(|| fields.map(folded).position(|field| field == wanted))
        }
    }
}

fn find_header<'a>(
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

/// The first row that is no title: it fills as many columns as most rows do.
pub fn first_full_row(table: &Table) -> Option<Row<'_>> {
    let width = table.width();
    table.rows().find(|row| row.filled() >= width)
}

/// Whether a row names the columns of the rows under it, as far as can be told.
pub fn looks_like_header(row: Row, table: &Table) -> bool {
    let below = table.rows().filter(|other| other.line > row.line);

    let columns = 0..row.len.min(HEADER_COLUMNS);
    let is_number = |field: &str| field.contains(|c: char| c.is_ascii_digit()) && field.parse::<f64>().is_ok();
    let over_numbers = |column| {
        let wordy = row.field(column).contains(char::is_alphabetic) && !is_number(row.field(column));
        wordy && below.clone().nth(1).is_some() && below.clone().all(|other| is_number(other.field(column)))
    };
    has_usual_names(row)
        || columns.clone().any(over_numbers)
        || columns.filter(|&column| stands_out(row.field(column), below.clone().map(|row| row.field(column)))).count()
            >= 2
}

/// Whether two of a row's fields are different ones of the [`COLUMN_NAMES`].
pub fn has_usual_names(row: Row) -> bool {
    let usual = |field: &String| {
        let mut words = field.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty()).peekable();
        words.peek().is_some() && words.all(|word| COLUMN_NAMES.split_whitespace().any(|name| name == word))
    };
    let mut names = row.fields().map(folded).filter(usual);
    names.next().is_some_and(|first| names.any(|name| name != first))
}

/// Whether a field has a letter that none of the many others in its column has, though they share theirs.
fn stands_out<'a>(field: &str, column: impl Iterator<Item = &'a str>) -> bool {
    const SAMPLE: usize = 20_000;
    let mut counts = HashMap::new();
    column.take(SAMPLE).flat_map(str::chars).for_each(|c| *counts.entry(c).or_insert(0usize) += 1);
    let total = counts.values().sum::<usize>();
    let lone = counts.values().filter(|&&count| count == 1).count();
    total > 50 * (lone + 1) && field.chars().any(|c| c.is_alphabetic() && !counts.contains_key(&c))
}
