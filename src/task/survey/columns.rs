//! Which columns of a table are the source and the target.

use super::{are_tags, sample, share, splitting, tags};
use crate::fault::Fault;
use crate::task::corpus::{Row, Table, Text, first_full_row, has_usual_names, looks_like_header};
use crate::task::keys::{Column, Columns, SplitKeys};
use crate::task::tokens::{SideKeys, Splitter, Unit};

/// Names that settle which side a column is.
const SIDE_NAMES: [&[&str]; 2] = [&["source", "src", "input", "lemma"], &["target", "tgt", "trg", "output", "form"]];
/// A row of the usual names is the header if it is one of the first so many, whatever stands above it.
const TITLE_ROWS: usize = 4;
/// Columns past this are not looked at.
const MAX_COLUMNS: usize = 100;

pub fn choose(text: &Text, train: &mut SplitKeys) -> Result<[SideKeys; 2], Fault> {
    let table = Table::read(text, train.separator.as_deref(), None)?;
    let named_row =
        table.rows().take(TITLE_ROWS).filter(|row| row.filled() >= table.width()).find(|&row| has_usual_names(row));
    let first = named_row.or(first_full_row(&table)).ok_or_else(|| text.no_pairs())?;
    let header = Some(first).filter(|&first| looks_like_header(first, &table));
    let rows = sample(table.rows().filter(|row| row.line >= first.line + usize::from(header.is_some())).collect());
    let columns: Vec<Vec<&str>> = (0..table.width().clamp(2, MAX_COLUMNS))
        .map(|column| rows.iter().map(|row| row.field(column)).collect())
        .collect();

    let mut texts = text_columns(&columns);
    let bundles = texts.iter().position(|&column| are_tags(&columns[column])).filter(|_| texts.len() > 2);
    let bundles = bundles.map(|place| texts.remove(place));
    let named =
        |names: &[&str]| header?.fields().take(columns.len()).position(|name| names.contains(&&*name.to_lowercase()));
    let [source, target] = match SIDE_NAMES.map(named) {
        [Some(source), Some(target)] => [source, target],
        _ => [texts[0], texts[1]],
    };

    let key = |column| column_key(column, header);
    train.separator = Some(table.separator.to_string());
    train.header = Some(header.is_some());
    train.skip = Some(first.line - 1).filter(|_| table.rows().any(|row| row.line < first.line));
    let sources = bundles.map_or(key(source).into(), |bundles| Columns::Several(vec![key(bundles), key(source)]));
    train.columns = Some([sources, key(target).into()]);
    Ok(match bundles {
        Some(_) => {
            let source = vec![Splitter::Separator(tags()), Splitter::Unit(Unit::Chars)];
            [SideKeys::Columns(source), SideKeys::Unit(Unit::Chars)]
        }
        None => [source, target].map(|column| splitting(&columns[column])),
    })
}

/// At least two columns: those that hold text, not counts or one value throughout, if there are two such.
fn text_columns(columns: &[Vec<&str>]) -> Vec<usize> {
    let varies = |values: &[&str]| values.iter().any(|value| *value != values[0]);
    let numeric = |values: &[&str]| share(values, |value| value.is_empty() || value.parse::<f64>().is_ok()) > 0.9;
    let counts_up = |values: &[&str]| values.iter().map(|value| value.parse::<u64>().ok()).is_sorted_by(|a, b| a < b);
    let passing = |test: &dyn Fn(&[&str]) -> bool| {
        let passed: Vec<usize> = (0..columns.len()).filter(|&column| test(&columns[column])).collect();
        Some(passed).filter(|passed| passed.len() >= 2)
    };
    passing(&|values| varies(values) && !numeric(values))
        .or_else(|| passing(&|values| varies(values) && !counts_up(values)))
        .unwrap_or(vec![0, 1])
}

/// A column's name, if it has one of its own, or else its number.
fn column_key(column: usize, header: Option<Row>) -> Column {
    let unique = |header: &Row| header.fields().filter(|&name| name == header.field(column)).count() == 1;
    match header.filter(unique).map(|header| header.field(column)) {
        Some(name) if !name.is_empty() => Column::Name(name.to_owned()),
        _ => Column::Number(column + 1),
    }
}
