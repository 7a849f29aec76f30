//! A cell's scores on parts of its test sets: the inputs of each length, or those with each feature.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::sheet::{Coordinates, Field, Sheet};
use super::{Cell, Report, ReportError, Spread, TestResults};
use crate::eval::{Measure, Score};
use crate::fault::Fault;
use crate::store::Store;
use crate::symbol::{Alphabet, Symbol};
use crate::task::Datasets;

/// For each part, the score of each run that has inputs in it.
pub type Parts<K> = BTreeMap<K, Vec<Score>>;

/// Where room is short, which of [`Measure::choices`] stay longest.
const NEEDS: [u8; 5] = [9, 8, 3, 1, 0];

/// `parts_of` names the parts that an input is in.
fn break_down<K: Ord, I: IntoIterator<Item = K>>(
    cell: &Cell,
    store: &Store,
    datasets: &Datasets,
    parts_of: impl Fn(&Alphabet, &[Symbol]) -> I,
) -> Result<Parts<K>, ReportError> {
    let mut parts = Parts::new();
    for run in &cell.done {
        let results = TestResults::stored(store, run, datasets)?;
        let mut own: BTreeMap<K, Score> = BTreeMap::new();
        for &item in &results.inputs {
            for part in parts_of(&results.data.alphabets.source, results.data.test.get(item).source) {
                own.entry(part).or_default().add(results.verdicts[item]);
            }
        }
        own.into_iter().for_each(|(part, score)| parts.entry(part).or_default().push(score));
    }
    Ok(parts)
}

/// An input's length. Hardly two recordings have the same, so theirs is rounded up: to 10 frames, or past 100 to 100.
pub fn length_class(sources: &Alphabet, input: &[Symbol]) -> usize {
    match sources.length(input) {
        length if !sources.has_recordings() => length,
        frames @ ..=100 => frames.next_multiple_of(10),
        frames => frames.next_multiple_of(100),
    }
}

pub fn by_length(cell: &Cell, store: &Store, datasets: &Datasets) -> Result<Parts<usize>, ReportError> {
    break_down(cell, store, datasets, |sources, input| [length_class(sources, input)])
}

fn by_feature(cell: &Cell, store: &Store, datasets: &Datasets) -> Result<Parts<String>, ReportError> {
    break_down(cell, store, datasets, |sources, input| {
        input.iter().map_while(|&symbol| sources.feature(symbol)).map(str::to_owned).collect::<BTreeSet<_>>()
    })
}

/// Over the runs.
pub fn spread(scores: &[Score], measure: Measure) -> Option<Spread> {
    Spread::of(&scores.iter().copied().filter_map(measure.of).collect::<Vec<_>>())
}

impl Report<'_> {
    pub fn per_length(&self) -> Sheet<'_> {
        let length = Field::figure("length", "length", u8::MAX);
        self.per_part("lengths", length, Measure::SENTENCES, |cell, store, datasets| {
            Ok(by_length(cell, store, datasets)?.into_iter().map(|(length, scores)| (json!(length), scores)).collect())
        })
    }

    /// Each cell's worst features first.
    pub fn per_feature(&self, measure: Measure) -> Result<Sheet<'_>, ReportError> {
        if !self.cells.iter().any(|cell| cell.first().task.tokens().has_features()) {
            let help = "name their column in the task, as in `train = { file = \"a.tsv\", features = 3 }`";
            return Err(Fault::new("no task of this scenario has `features`").help(help).into());
        }
        Ok(self.per_part("features", Field::label("feature"), measure, move |cell, store, datasets| {
            let mut parts = Vec::from_iter(by_feature(cell, store, datasets)?);
            let merit = |scores: &[Score]| {
                spread(scores, measure).map_or(f64::MIN, |it| measure.metric.better().sign() * it.mean)
            };
            parts.sort_by(|a, b| merit(&a.1).total_cmp(&merit(&b.1)));
            Ok(parts.into_iter().map(|(feature, scores)| (json!(feature), scores)).collect())
        }))
    }

    /// The `wanted` measure is shown however narrow the table.
    fn per_part(
        &self,
        name: &'static str,
        part: Field,
        wanted: Measure,
        parts_of: impl Fn(&Cell, &Store, &Datasets) -> Result<Vec<(Value, Vec<Score>)>, ReportError> + 'static,
    ) -> Sheet<'_> {
        let coordinates = Coordinates::new(&self.cells);
        let mut fields = coordinates.fields(true);
        fields.extend([part, Field::figure("n", "n", 7), Field::figure("pairs", "inputs", 6)]);
        let is_shown = |measure: &Measure| Measure::ALL.iter().chain([&wanted]).any(|it| it.metric == measure.metric);
        let measures = Vec::from_iter(Measure::choices().filter(is_shown));
        for (&Measure { metric, .. }, need) in measures.iter().zip(NEEDS) {
            let need = if metric == wanted.metric { 10 } else { need };
            fields.push(Field::metric(metric, need));
            let sd = format!("{metric}_sd");
            let has_spread = self.cells.iter().any(|cell| cell.done.len() > 1);
            fields.push(if has_spread && need > 4 { Field::figure(&sd, "sd", need - 4) } else { Field::hidden(sd) });
        }
        let datasets = Datasets::default();
        self.sheet_by_cell(name, fields, move |cell| {
            let mut rows = Vec::new();
            for (part, scores) in parts_of(cell, self.watch.store(), &datasets)? {
                let mut row = coordinates.of(cell.first());
                let inputs: u64 = scores.iter().map(|score| score.sentences).sum();
                row.extend([part, json!(scores.len()), json!(inputs)]);
                for spread in measures.iter().map(|&measure| spread(&scores, measure)) {
                    row.extend([json!(spread.map(|it| it.mean)), json!(spread.and_then(|it| it.sd))]);
                }
                rows.push(row);
            }
            Ok(rows)
        })
    }
}
