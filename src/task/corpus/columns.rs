//! Pairs from the columns of a table, under whatever titles and header it has.

use super::collector::{Collector, Fields, Reading};
use super::header::is_stray_header;
use super::infer;
use super::table::{Row, place};
use super::text::Text;
use crate::fault::Fault;
use crate::task::keys::{Columns, SplitKeys};
use crate::text::counted;

pub fn read(text: &Text, keys: &SplitKeys, mut collector: Collector) -> Result<Reading, Fault> {
    let table = infer::table(text, keys)?;
    if table.rows().len() == 0 {
        return Err(text.no_pairs());
    }
    let [sources, targets] = keys.columns.clone().unwrap_or([1, 2].map(Columns::Number)).map(|side| side.list());
    let wanted = [sources, targets, keys.features.as_ref().map(Columns::list).unwrap_or_default()];
    let header = infer::header(text, &table, &wanted.concat(), keys.header)?;
    let places = wanted.map(|part| part.iter().filter_map(|column| place(column, header)).collect::<Vec<_>>());
    if let Some(twice) = places[2].iter().find(|column| places[0].contains(column) || places[1].contains(column)) {
        let fault = Fault::new(format!("column {} cannot hold both features and letters", twice + 1));
        return Err(fault
            .help("name the source's and the target's in `columns`, as in `columns = [1, 3]`")
            .under("features"));
    }
    let needed = places.iter().flatten().max().map_or(0, |last| last + 1).max(table.width());
    let rows = table.rows().filter(|row| header.is_none_or(|header| row.line > header.line));
    // Files that are joined with `cat` bring their headers along.
    let is_header = |row: &Row| header.is_some_and(|header| row.filled() > 1 && row.fields().eq(header.fields()));
    if let Some(first) = rows.clone().find(is_header) {
        let count = counted(rows.clone().filter(is_header).count(), "row");
        let fault = Fault::new(format!("left out {count} with the header's names, first on line {}", first.line));
        collector.warnings.push(text.at(first.line, fault));
    }
    let rows = rows.filter(|row| !is_header(row));
    for row in rows.clone() {
        if row.len < needed {
            return Err(text.at(row.line, short_row(row, needed, collector.corpus.pairs.is_empty())));
        }
        let [sources, targets, features] =
            places.each_ref().map(|part| part.iter().map(|&column| row.field(column).into()).collect());
        let fields = Fields { sides: [sources, targets], features };
        let others = (0..row.len).filter(|column| !places.iter().any(|part| part.contains(column)));
        collector.pass_over(row.line, &fields, others.map(|column| row.field(column)));
        collector.add([row.line; 2], fields).map_err(|fault| text.at(row.line, fault))?;
    }
    collector.warnings.extend(long_rows(text, rows.clone(), needed.max(header.map_or(0, Row::filled))));
    if let Some(first) = rows.clone().next()
        && keys.header != Some(false)
        && is_stray_header(first, &table, header)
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
