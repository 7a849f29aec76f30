//! The report as rows: one for each cell, run, test pair or input length. Like the fields of the
//! JSON, the names of the columns are a promise to users' programs.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::columns::{short_key, varied_keys};
use super::sheet::{Field, Sheet, Values};
use super::{Cell, Marks, Report, ReportError, Spread};
use crate::eval::Score;
use crate::scenario::{Run, value_label};
use crate::store::Status;
use crate::task::Datasets;
use crate::text;

/// The metrics that go first, with their titles and needs in a table for people.
const LEADING: [(&str, &str, u8); 4] = [
    ("sentence_accuracy", "sentence %", 9),
    ("word_accuracy", "word %", 8),
    ("train_accuracy", "train %", 5),
    ("cpu_seconds", "CPU", 6),
];

const STATISTICS: [&str; 7] = ["", "_n", "_sd", "_ci95_low", "_ci95_high", "_min", "_max"];

fn statistics(spread: Option<&Spread>) -> [Value; STATISTICS.len()] {
    let Some(Spread { mean, n, sd, ci95, min, max }) = spread else { return Default::default() };
    let [low, high] = [0, 1].map(|end| json!(ci95.map(|ends| ends[end])));
    [json!(mean), json!(n), json!(sd), low, high, json!(min), json!(max)]
}

/// The columns that say which cell a row is of: task, model and each varied key.
#[derive(Clone)]
struct Coordinates<'a>(Vec<&'a str>);

impl Coordinates<'_> {
    fn fields(&self, are_shown: bool) -> Vec<Field> {
        let keys = self.0.iter().map(|key| Field::figure(key, short_key(key), u8::MAX).written(|it| it.to_string()));
        let fields = ["task", "model"].map(Field::label).into_iter().chain(keys);
        fields.map(|field| if are_shown { field } else { Field::hidden(field.name) }).collect()
    }

    fn of(&self, run: &Run) -> Vec<Value> {
        let flat = |value: &Value| {
            if value.is_array() || value.is_object() { json!(value_label(value)) } else { value.clone() }
        };
        let varied = self.0.iter().map(|&key| run.varied.get(key).map(flat).unwrap_or_default());
        [json!(run.task_name), json!(run.model_name)].into_iter().chain(varied).collect()
    }

    fn run_fields(&self) -> Vec<Field> {
        let draw = ["seed", "fold"].map(Field::hidden);
        [Field::label("id")].into_iter().chain(self.fields(false)).chain(draw).collect()
    }

    fn of_run(&self, run: &Run) -> Vec<Value> {
        [json!(run.id)].into_iter().chain(self.of(run)).chain([json!(run.draw.seed), json!(run.draw.fold)]).collect()
    }
}

impl Report<'_> {
    fn coordinates(&self) -> Coordinates<'_> {
        Coordinates(varied_keys(&self.cells))
    }

    /// Those that any run has. The leading ones are always there, so that a program finds them.
    fn metric_names(&self) -> Vec<String> {
        let mut names = BTreeSet::new();
        for scored in self.plan.runs.iter().filter_map(|run| self.watch.scored(run)) {
            names.extend(scored.metrics.keys().cloned());
        }
        let leading = LEADING.map(|(name, ..)| name.to_owned());
        names.retain(|name| !leading.contains(name));
        leading.into_iter().chain(names).collect()
    }

    pub(super) fn is_done(&self, run: &Run) -> bool {
        self.watch.state(&run.name).status == Status::Done
    }

    pub(super) fn sheet<'s>(
        &self,
        name: &'static str,
        fields: Vec<Field>,
        rows: impl Iterator<Item = Values> + 's,
    ) -> Sheet<'s> {
        Sheet { name, fields, rows: Box::new(rows), notes: self.caveat().into_iter().collect() }
    }

    /// A metric's own column has its mean.
    pub fn per_cell(&self) -> Sheet<'_> {
        let coordinates = self.coordinates();
        let metrics = self.metric_names();
        let mut fields = coordinates.fields(false);
        fields.extend(["runs", "done", "errors", "unfinished"].map(Field::hidden));
        fields
            .extend(metrics.iter().flat_map(|name| STATISTICS.map(|suffix| Field::hidden(format!("{name}{suffix}")))));
        let row = move |cell: &Cell| {
            let mut row = coordinates.of(cell.first());
            let counts = cell.counts;
            let counts = [counts.total(), counts.of(Status::Done), counts.of(Status::Error), counts.unfinished()];
            row.extend(counts.map(Value::from));
            row.extend(metrics.iter().flat_map(|name| statistics(cell.metrics.get(name))));
            Ok(row)
        };
        self.sheet("summary", fields, self.cells.iter().map(row))
    }

    pub fn per_run(&self) -> Sheet<'_> {
        let coordinates = self.coordinates();
        let metrics = self.metric_names();
        let mut fields = coordinates.run_fields();
        fields.push(Field::label("status"));
        let is_declared = |name| self.cells.iter().any(|cell| cell.first().kind.labels.columns.contains(&name));
        fields.extend(metrics.iter().map(String::as_str).map(|name| {
            match LEADING.iter().find(|leading| leading.0 == name) {
                Some(&("cpu_seconds", title, need)) => Field::figure(name, title, need).written(text::duration),
                Some(&(_, title, need)) => Field::figure(name, title, need),
                None if name == "equivalent" || is_declared(name) => Field::figure(name, name, 4),
                None => Field::hidden(name),
            }
        }));
        fields.extend(["error", "fingerprint", "simd", "path"].map(Field::hidden));
        let rows = self.plan.runs.iter().map(move |run| {
            let mut row = coordinates.of_run(run);
            let state = self.watch.state(&run.name);
            let outcome = state.outcome.as_deref();
            row.push(json!(state.status));
            let scored = self.watch.scored(run);
            row.extend(metrics.iter().map(|name| json!(scored.as_ref().and_then(|scored| scored.metrics.get(name)))));
            row.extend([
                json!(outcome.and_then(|outcome| outcome.error.as_ref())),
                json!(outcome.and_then(|outcome| outcome.fingerprint.as_ref())),
                json!(outcome.map(|outcome| &outcome.simd)),
                json!(self.watch.store().run(&run.name).path().to_string_lossy()),
            ]);
            Ok(row)
        });
        self.sheet("runs", fields, rows)
    }

    pub fn per_item(&self) -> Sheet<'_> {
        let coordinates = self.coordinates();
        let datasets = Datasets::default();
        let mut fields = coordinates.run_fields();
        fields.extend([Field::figure("item", "item", u8::MAX), Field::label("right")]);
        fields.push(Field::figure("edit_distance", "edits", u8::MAX));
        fields.extend(["length", "rejected"].map(Field::hidden));
        fields.extend(["source", "target", "output"].map(Field::label));
        fields.push(Field::hidden("note"));
        let rows = self.plan.runs.iter().filter(|run| self.is_done(run)).flat_map(move |run| {
            let start = coordinates.of_run(run);
            let (marks, failure) = match Marks::stored(self.watch.store(), run, &datasets) {
                Ok(marks) => (Some(marks), None),
                Err(error) => (None, Some(Err(error))),
            };
            let items = 0..marks.as_ref().map_or(0, |marks| marks.verdicts.len());
            let row = move |item| Some(Ok(start.iter().cloned().chain(item_values(marks.as_ref()?, item)).collect()));
            items.filter_map(row).chain(failure)
        });
        self.sheet("items", fields, rows)
    }

    /// Means over the runs whose test sets have inputs of that length.
    pub fn per_length(&self) -> Sheet<'_> {
        let coordinates = self.coordinates();
        let datasets = Datasets::default();
        let mut fields = coordinates.fields(true);
        fields.extend([
            Field::figure("length", "length", u8::MAX),
            Field::figure("n", "n", 7),
            Field::figure("pairs", "pairs", 6),
            Field::figure("sentence_accuracy", "sentence %", 9),
            Field::figure("sentence_accuracy_sd", "sd", 5),
            Field::figure("word_accuracy", "word %", 8),
            Field::figure("word_accuracy_sd", "sd", 4),
        ]);
        let rows = self.cells.iter().flat_map(move |cell| match self.scores_by_length(cell, &datasets) {
            Err(error) => vec![Err(error)],
            Ok(lengths) => {
                let row = |(length, scores): (usize, Vec<Score>)| {
                    let mut row = coordinates.of(cell.first());
                    let pairs: u64 = scores.iter().map(|score| score.sentences).sum();
                    row.extend([json!(length), json!(scores.len()), json!(pairs)]);
                    for accuracy in [Score::sentence_accuracy, Score::word_accuracy] {
                        let spread = Spread::of(&scores.iter().copied().filter_map(accuracy).collect::<Vec<_>>());
                        row.extend([json!(spread.map(|it| it.mean)), json!(spread.and_then(|it| it.sd))]);
                    }
                    Ok(row)
                };
                lengths.into_iter().map(row).collect()
            }
        });
        self.sheet("lengths", fields, rows)
    }

    fn scores_by_length(&self, cell: &Cell, datasets: &Datasets) -> Result<BTreeMap<usize, Vec<Score>>, ReportError> {
        let mut lengths: BTreeMap<usize, Vec<Score>> = BTreeMap::new();
        for run in cell.runs.iter().filter(|run| self.is_done(run)) {
            let marks = Marks::stored(self.watch.store(), run, datasets)?;
            let mut own: BTreeMap<usize, Score> = BTreeMap::new();
            for &item in &marks.inputs {
                own.entry(marks.data.test.get(item).source.len()).or_default().add(marks.verdicts[item]);
            }
            own.into_iter().for_each(|(length, score)| lengths.entry(length).or_default().push(score));
        }
        Ok(lengths)
    }
}

fn item_values(marks: &Marks, item: usize) -> [Value; 9] {
    let pair = marks.data.test.get(item);
    let verdict = marks.verdicts[item];
    let translation = marks.translation(item);
    let sources = &marks.data.alphabets.source;
    [
        json!(item + 1),
        json!(verdict.right),
        json!(verdict.edits.errors),
        json!(pair.source.len()),
        json!(translation.is_rejected()),
        json!(sources.spell(pair.source)),
        json!(marks.alphabet().spell(pair.target)),
        json!(marks.alphabet().spell(&translation.output)),
        json!(translation.note.map(|note| note.explain(pair.source, sources))),
    ]
}
