//! A row for each test pair of each run.

use serde_json::{Value, json};

use super::coordinates::Coordinates;
use super::sheet::{Field, Sheet, Values};
use super::{Marks, Report, ReportError};
use crate::scenario::Run;
use crate::store::{Status, Store};
use crate::task::Datasets;

/// What a run made of its test pairs.
struct Items {
    marks: Marks,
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
        fields.push(Field::figure("edit_distance", "edits", u8::MAX));
        fields.extend(["length", "rejected"].map(Field::hidden));
        fields.extend(["source", "target", "output"].map(Field::label));
        fields.push(Field::hidden("note"));
        fields.extend(has_costs.then(|| Field::figure("cost", "cost", u8::MAX)));
        let done = self.runs.iter().filter(|run| self.watch.state(&run.name).status == Status::Done);
        let rows = done.flat_map(move |run| -> Box<dyn Iterator<Item = Values>> {
            let start = coordinates.of_run(run);
            match Items::read(self.watch.store(), run, &datasets) {
                Err(error) => Box::new(std::iter::once(Err(error))),
                Ok(items) => Box::new((0..items.marks.verdicts.len()).map(move |item| {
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
        let marks = Marks::stored(store, run, datasets)?;
        let stored = if run.draw.fold.is_some() { store.run(&run.name).model()? } else { None };
        let pairs: Vec<_> = marks.data.test.iter().collect();
        let costs = stored.and_then(|stored| stored.model.costs(&pairs, &marks.data.alphabets));
        Ok(Self { marks, costs })
    }

    fn cost(&self, item: usize) -> Value {
        match self.costs.as_ref().map(|costs| costs[item]) {
            // JSON has no such number, and an empty cell would sort as the least surprising.
            Some(f32::INFINITY) => json!("inf"),
            cost => json!(cost.map(|cost| (f64::from(cost) * 1e4).round() / 1e4)),
        }
    }

    fn values(&self, item: usize) -> [Value; 9] {
        let marks = &self.marks;
        let pair = marks.data.test.get(item);
        let verdict = marks.verdicts[item];
        let translation = marks.translation(item);
        let sources = &marks.data.alphabets.source;
        [
            json!(item + 1),
            json!(verdict.right),
            json!(verdict.edits.errors),
            json!(sources.split_features(pair.source).1.len()),
            json!(translation.is_rejected()),
            json!(sources.spell(pair.source)),
            json!(marks.alphabet().spell(pair.target)),
            json!(marks.alphabet().spell(&translation.output)),
            json!(translation.note.map(|note| note.explain(pair.source, sources))),
        ]
    }
}
