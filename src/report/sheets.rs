//! The report as rows: one for each cell, run or test pair. Like the fields of the
//! JSON, the names of the columns are a promise to users' programs.

use std::collections::BTreeSet;

use indexmap::IndexSet;
use serde_json::{Value, json};

use super::sheet::{Coordinates, Field, Sheet, Values};
use super::{Cell, Report, ReportError, Spread, TestResults};
use crate::eval::Metric;
use crate::scenario::Run;
use crate::store::{Status, Store};
use crate::task::Datasets;

/// The metrics that go first, each with its [need](super::Heading::need) in a table for people.
const LEADING: [(Metric, u8); 4] =
    [(Metric::SentenceAccuracy, 9), (Metric::WordAccuracy, 8), (Metric::TrainAccuracy, 5), (Metric::CpuSeconds, 6)];

const STATISTICS: [&str; 9] =
    ["", "_n", "_sd", "_ci95_low", "_ci95_high", "_min", "_max", "_interval95_low", "_interval95_high"];

fn statistics(spread: Option<&Spread>) -> [Value; STATISTICS.len()] {
    let Some(Spread { mean, n, sd, ci95, interval95, min, max, .. }) = spread else { return Default::default() };
    let end = |interval: &Option<[f64; 2]>, end: usize| json!(interval.map(|ends| ends[end]));
    [
        json!(mean),
        json!(n),
        json!(sd),
        end(ci95, 0),
        end(ci95, 1),
        json!(min),
        json!(max),
        end(interval95, 0),
        end(interval95, 1),
    ]
}

impl Report<'_> {
    /// Those that any run has. The leading ones are always there, so that a program finds them.
    fn metrics(&self) -> IndexSet<Metric> {
        let mut found = BTreeSet::new();
        for scored in self.runs.iter().filter_map(|run| self.watch.scored(run)) {
            found.extend(scored.metrics.keys().copied());
        }
        LEADING.into_iter().map(|(metric, _)| metric).chain(found).collect()
    }

    fn run_field(&self, metric: Metric) -> Field {
        let is_declared = self.cells.iter().any(|cell| cell.first().labels().columns.contains(&metric));
        match LEADING.into_iter().find(|&(leading, _)| leading == metric) {
            Some((_, need)) => Field::metric(metric, need),
            None if !self.cells.iter().any(|cell| cell.needs(metric)) => Field::hidden(metric),
            None if matches!(metric, Metric::UnseenAccuracy | Metric::PairAccuracy) => Field::metric(metric, 9),
            None if matches!(metric, Metric::DevSentenceAccuracy | Metric::Overlap) => Field::metric(metric, 7),
            None if metric == Metric::Equivalent || is_declared => Field::figure(metric.name(), metric.name(), 4),
            None => Field::hidden(metric),
        }
    }

    pub(super) fn sheet<'s>(
        &self,
        name: &'static str,
        fields: Vec<Field>,
        rows: impl Iterator<Item = Values> + 's,
    ) -> Sheet<'s> {
        let has_every_metric = fields.iter().any(|field| field.name == Metric::PairAccuracy.name());
        let figures = if has_every_metric { Vec::from_iter(self.overlap()) } else { self.missing_figures() };
        let warnings = self.overlap().into_iter().chain(self.caveat()).collect();
        Sheet { name, fields, rows: Box::new(rows), notes: [figures, self.notes()].concat(), warnings }
    }

    /// With some rows for each cell.
    pub(super) fn sheet_by_cell<'s>(
        &'s self,
        name: &'static str,
        fields: Vec<Field>,
        rows_of: impl Fn(&Cell) -> Result<Vec<Vec<Value>>, ReportError> + 's,
    ) -> Sheet<'s> {
        let rows = self.cells.iter().flat_map(move |cell| match rows_of(cell) {
            Ok(rows) => rows.into_iter().map(Ok).collect(),
            Err(error) => vec![Err(error)],
        });
        self.sheet(name, fields, rows)
    }

    /// A metric's own column has its mean.
    pub fn per_cell(&self) -> Sheet<'_> {
        let coordinates = Coordinates::new(&self.cells);
        let metrics = self.metrics();
        let mut fields = coordinates.fields(false);
        fields.extend(["runs", "done", "errors", "unfinished"].map(Field::hidden));
        fields
            .extend(metrics.iter().flat_map(|name| STATISTICS.map(|suffix| Field::hidden(format!("{name}{suffix}")))));
        fields.push(Field::hidden("learner_versions"));
        let row = move |cell: &Cell| {
            let mut row = coordinates.of(cell.first());
            let counts = cell.counts;
            let counts = [counts.total(), counts.of(Status::Done), counts.of(Status::Error), counts.unfinished()];
            row.extend(counts.map(Value::from));
            row.extend(metrics.iter().flat_map(|name| statistics(cell.metrics.get(name))));
            row.push(json!(cell.versions.keys().map(u32::to_string).collect::<Vec<_>>().join(" ")));
            Ok(row)
        };
        self.sheet("summary", fields, self.cells.iter().map(row))
    }

    pub fn per_run(&self) -> Sheet<'_> {
        let coordinates = Coordinates::new(&self.cells);
        let metrics = self.metrics();
        let mut fields = coordinates.run_fields();
        fields.push(Field::label("status"));
        fields.extend(metrics.iter().map(|&metric| self.run_field(metric)));
        fields.extend(["error", "fingerprint", "simd", "path", "learner_version"].map(Field::hidden));
        let rows = self.runs.iter().map(move |run| {
            let mut row = coordinates.of_run(run);
            let state = self.watch.state(run);
            let outcome = state.outcome.as_deref();
            row.push(json!(state.status));
            let scored = self.watch.scored(run);
            row.extend(metrics.iter().map(|metric| json!(scored.as_ref().and_then(|it| it.metrics.get(metric)))));
            row.extend([
                json!(outcome.and_then(|outcome| outcome.error.as_ref())),
                json!(outcome.and_then(|outcome| outcome.fingerprint.as_ref())),
                json!(outcome.map(|outcome| &outcome.simd)),
                json!(self.watch.folder(run).path().to_string_lossy()),
                json!(state.version(run)),
            ]);
            Ok(row)
        });
        self.sheet("runs", fields, rows)
    }
}

/// What a run made of its test pairs.
struct Items {
    results: TestResults,
    /// Of each pair's target. `None` unless the run is a fold, and its model has costs.
    costs: Option<Vec<f32>>,
}

impl Report<'_> {
    /// With folds, every pair of a corpus is held out once, and its cost shows how surprising it is.
    pub fn per_item(&self) -> Sheet<'_> {
        let coordinates = Coordinates::new(&self.cells);
        let datasets = Datasets::default();
        let has_costs = self.runs.iter().any(|run| run.draw.fold.is_some());
        let mut fields = coordinates.run_fields();
        fields.extend([Field::figure("item", "item", u8::MAX), Field::label("right")]);
        fields.push(Field::metric(Metric::EditDistance, u8::MAX));
        fields.extend(["length", Metric::Rejected.name()].map(Field::hidden));
        fields.extend(["source", "target", "output"].map(Field::label));
        fields.push(Field::hidden("note"));
        fields.extend(has_costs.then(|| Field::figure("cost", "cost", u8::MAX)));
        let done = self.runs.iter().filter(|run| self.watch.state(run).status == Status::Done);
        let rows = done.flat_map(move |run| -> Box<dyn Iterator<Item = Values>> {
            let start = coordinates.of_run(run);
            match Items::read(self.watch.store(), run, &datasets) {
                Err(error) => Box::new(std::iter::once(Err(error))),
                Ok(items) => Box::new((0..items.results.verdicts.len()).map(move |item| {
                    let cost = has_costs.then(|| items.cost(item));
                    Ok(start.iter().cloned().chain(items.values(item)).chain(cost).collect())
                })),
            }
        });
        self.sheet("items", fields, rows)
    }
}

impl Items {
    fn read(store: &Store, run: &Run, datasets: &Datasets) -> Result<Self, ReportError> {
        let results = TestResults::stored(store, run, datasets)?;
        let stored = if run.draw.fold.is_some() { store.folder_of(run)?.model()? } else { None };
        let pairs: Vec<_> = results.data.test.iter().collect();
        let costs = stored.and_then(|stored| stored.model.costs(&pairs, &results.data.alphabets));
        Ok(Self { results, costs })
    }

    fn cost(&self, item: usize) -> Value {
        match self.costs.as_ref().map(|costs| costs[item]) {
            // JSON has no such number, and an empty cell would sort as the least surprising.
            Some(f32::INFINITY) => json!("inf"),
            cost => json!(cost.map(|cost| (f64::from(cost) * 1e4).round() / 1e4)),
        }
    }

    fn values(&self, item: usize) -> [Value; 9] {
        let results = &self.results;
        let pair = results.data.test.get(item);
        let verdict = results.verdicts[item];
        let translation = results.translation(item);
        let sources = &results.data.alphabets.source;
        [
            json!(item + 1),
            json!(verdict.right),
            json!(verdict.edits.errors),
            json!(sources.length(pair.source)),
            json!(translation.is_rejected()),
            json!(sources.spell(pair.source)),
            json!(results.alphabet().spell(pair.target)),
            json!(results.alphabet().spell(&translation.output)),
            json!(translation.note.map(|note| note.explain(pair.source, sources))),
        ]
    }
}
