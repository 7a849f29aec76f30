//! What a cell's runs write in place of what.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde_json::json;

use super::sheet::{Coordinates, Field, Sheet};
use super::{Cell, Report, ReportError, TestResults};
use crate::eval::{Edit, percent};
use crate::store::Store;
use crate::task::Datasets;

/// Symbols go by their names, since each draw numbers them afresh.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Mistake {
    kind: &'static str,
    pub target: Option<String>,
    pub output: Option<String>,
}

#[derive(Clone)]
pub struct Tally {
    pub count: u64,
    /// The first input that it was made on.
    pub example: String,
}

#[derive(Default)]
pub struct Confusion(BTreeMap<Mistake, Tally>);

impl Confusion {
    /// A rejected input is one mistake, with no target or output, and not a deletion of each of its symbols.
    pub fn add(&mut self, results: &TestResults) {
        let name = |symbol| Some(results.scored_name(symbol));
        for &item in results.inputs.iter().filter(|&&item| !results.verdicts[item].right) {
            let mut count = |kind, target, output| {
                let example = || results.data.alphabets.source.spell(results.data.test.get(item).source);
                let tally = self.0.entry(Mistake { kind, target, output });
                tally.or_insert_with(|| Tally { count: 0, example: example() }).count += 1;
            };
            if results.translation(item).is_rejected() {
                count("rejected", None, None);
                continue;
            }
            for edit in results.alignment(item) {
                match edit {
                    Edit::Correct(_) => {}
                    Edit::Substituted { target, output } => count("substituted", name(target), name(output)),
                    Edit::Inserted(output) => count("inserted", None, name(output)),
                    Edit::Deleted(target) => count("deleted", name(target), None),
                }
            }
        }
    }

    /// The most frequent first.
    pub fn ranked(self) -> Vec<(Mistake, Tally)> {
        let mut mistakes = Vec::from_iter(self.0);
        mistakes.sort_by_key(|(_, tally)| Reverse(tally.count));
        mistakes
    }
}

fn mistakes(cell: &Cell, store: &Store, datasets: &Datasets) -> Result<Vec<(Mistake, Tally)>, ReportError> {
    let mut confusion = Confusion::default();
    for run in &cell.done {
        confusion.add(&TestResults::stored(store, run, datasets)?);
    }
    Ok(confusion.ranked())
}

impl Report<'_> {
    /// A row for each mistake of each cell, or for the `most` frequent.
    pub fn per_confusion(&self, most: Option<usize>) -> Sheet<'_> {
        let coordinates = Coordinates::new(&self.cells);
        let datasets = Datasets::default();
        let mut fields = coordinates.fields(true);
        fields.extend(["mistake", "target", "output"].map(Field::label));
        fields.extend([Field::figure("count", "count", u8::MAX), Field::figure("share", "%", 5)]);
        fields.push(Field::label("example").needed(3));
        let mut sheet = self.sheet_by_cell("confusions", fields, move |cell| {
            let mistakes = mistakes(cell, self.watch.store(), &datasets)?;
            let total = mistakes.iter().map(|(_, tally)| tally.count).sum();
            let mut rows = Vec::new();
            for (Mistake { kind, target, output }, tally) in mistakes.into_iter().take(most.unwrap_or(usize::MAX)) {
                let mut row = coordinates.of(cell.first());
                row.extend([json!(kind), json!(target), json!(output)]);
                row.extend([json!(tally.count), json!(percent(tally.count, total)), json!(tally.example)]);
                rows.push(row);
            }
            Ok(rows)
        });
        let mut method = vec!["Counts are summed over the runs, and % is of all their mistakes.".to_owned()];
        method.extend(most.map(|most| format!("These are each model's {most} most frequent; CSV and JSON have all.")));
        sheet.notes.splice(0..0, method);
        sheet
    }
}
