//! The report as JSON. Its fields are a promise to users' programs: add, but never change or remove.

use serde_json::{Value, json};

use super::published::Published;
use super::{Cell, Report};
use crate::scenario::Run;
use crate::store::Status;

pub const FORMAT: u32 = 1;

impl Report<'_> {
    pub fn json(&self) -> Value {
        json!({
            "format": FORMAT,
            "title": self.plan.title,
            "complete": self.watch.counts(self.plan).unfinished() == 0,
            "runs": self.runs.iter().map(|run| self.run_json(run)).collect::<Value>(),
            "summary": self.cells.iter().map(cell_json).collect::<Value>(),
        })
    }

    fn run_json(&self, run: &Run) -> Value {
        let state = self.watch.state(run);
        let folder = self.watch.folder(run);
        let outcome = state.outcome.as_deref();
        let scored = self.watch.scored(run);
        let mut damage = state.damage.clone().or_else(|| scored.as_ref()?.trouble.clone());
        let manifest = match outcome.map(|_| folder.manifest()) {
            Some(Ok(manifest)) => manifest,
            Some(Err(error)) => {
                damage.get_or_insert(error.to_string());
                None
            }
            None => None,
        };
        // An earlier version may have had other defaults.
        let place = state.location.as_ref().map_or(&run.places[0], |location| &location.place);
        let mut settings = Value::from(run.settings_in(place));
        if let Some(manifest) = manifest.as_ref().filter(|_| state.earlier_version(run).is_some()) {
            settings = manifest.settings.clone();
        }
        let basis = scored.as_ref().filter(|scored| !scored.metrics.is_empty()).map(|scored| &scored.basis);
        json!({
            "id": run.id,
            "task": run.task_name,
            "model": run.model_name,
            "seed": run.draw.seed,
            "fold": run.draw.fold,
            "varied": run.varied,
            "set": run.set,
            "status": state.status,
            "error": outcome.and_then(|outcome| outcome.error.as_ref()),
            "damage": damage,
            "path": folder.path().to_string_lossy(),
            "fingerprint": outcome.and_then(|outcome| outcome.fingerprint.as_ref()),
            "simd": outcome.map(|outcome| &outcome.simd),
            "test_pairs": basis.map(|basis| basis.pairs),
            "test_inputs": basis.map(|basis| basis.inputs),
            "metrics": scored.as_ref().map_or(json!({}), |scored| json!(scored.metrics)),
            "kind": run.kind.name,
            "learner_version": state.version(run),
            "settings": settings,
            "data": manifest.as_ref().map(|manifest| &manifest.task),
            "version": manifest.as_ref().map(|manifest| &manifest.version),
        })
    }
}

fn cell_json(cell: &Cell) -> Value {
    let list = |published: &[Published]| {
        let references = published.iter().map(|it| &it.reference);
        Value::from_iter(references.map(|it| json!({ "source": it.source, "name": it.name, "metrics": it.metrics })))
    };
    json!({
        "task": cell.first().task_name,
        "model": cell.first().model_name,
        "varied": cell.first().varied,
        "set": cell.first().set,
        "runs": cell.counts.total(),
        "done": cell.counts.of(Status::Done),
        "errors": cell.counts.of(Status::Error),
        "unfinished": cell.counts.unfinished(),
        "learner_versions": Vec::from_iter(cell.versions.keys()),
        "metrics": cell.metrics,
        "references": list(&cell.published),
        "other_systems": list(&cell.other_systems),
    })
}
