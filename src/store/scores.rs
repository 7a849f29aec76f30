//! A finished run's metrics as its scenario asks for them now.
//!
//! They are the outcome's own if it was scored in the same way. Otherwise they are worked out from the stored
//! predictions, and kept beside the outcome so that this is done once. The outcome itself is never changed.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use serde::{Deserialize, Serialize};

use super::grades::OF_MACHINE;
use super::{Grader, Location, Outcome, RunFolder, StoreError, earlier};
use crate::cores::locked;
use crate::eval::{Basis, Metric, MetricValue, Metrics, Set};
use crate::fault::Fault;
use crate::learn::LearnError;
use crate::scenario::{ResultKey, Run};
use crate::task::Datasets;

/// Raised when the same predictions give other metrics, so that stored results are scored again.
const RULES: u32 = 4;

/// How a run's metrics are worked out from its predictions.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Scoring {
    pub ignore: Option<String>,
    /// [`RULES`], as it then was.
    #[serde(default)]
    pub rules: u32,
    /// Whether the figures of a machine are those of an extracted one.
    #[serde(default)]
    pub extracted: bool,
}

impl Scoring {
    /// How a run is scored when its evaluation ends, which is before any extraction.
    pub fn at_end(run: &Run) -> Self {
        Self { ignore: run.task.ignored().map(|pattern| pattern.as_str().to_owned()), rules: RULES, extracted: false }
    }

    fn wanted(run: &Run) -> Self {
        Self { extracted: run.extracts, ..Self::at_end(run) }
    }
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Scored {
    /// Empty if they cannot be worked out.
    pub metrics: Metrics,
    pub basis: Arc<Basis>,
    /// What is wrong with the run's files, and what was done about it.
    #[serde(skip)]
    pub trouble: Option<String>,
}

/// Which metrics are wanted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Extent {
    /// At least those that the test predictions decide. These are always quick.
    Test,
    All,
}

#[derive(Debug, thiserror::Error)]
pub(super) enum Unscorable {
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    Task(#[from] Fault),
    #[error(transparent)]
    Extraction(#[from] LearnError),
}

/// Scores each outcome when it is first asked for.
#[derive(Default)]
pub struct Scorer {
    datasets: Datasets,
    known: Mutex<HashMap<(ResultKey, Scoring, Extent), Known>>,
}

struct Known {
    /// Tells one training of a run from the next.
    ended: f64,
    scored: Arc<Scored>,
}

impl std::fmt::Debug for Scorer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Scorer").finish_non_exhaustive()
    }
}

impl Scorer {
    pub fn score(&self, location: &Location, run: &Run, outcome: &Outcome, extent: Extent) -> Arc<Scored> {
        let key = (run.result_key.clone(), Scoring::wanted(run), extent);
        let mut known = locked(&self.known);
        if let Some(known) = known.get(&key).filter(|known| known.ended == outcome.ended) {
            return known.scored.clone();
        }
        let mut scored = self.work_out(location, run, outcome, extent).unwrap_or_else(|error| Scored {
            trouble: Some(format!("it cannot be scored, and is left out: {error}")),
            ..Scored::default()
        });
        // This follows from the accuracy, so no file holds it.
        let wrong = scored.metrics.get(&Metric::SentenceAccuracy).map(|right| 100.0 - right.number());
        scored.metrics.extend(wrong.map(|wrong| (Metric::SentenceErrorRate, MetricValue::Real(wrong))));
        let scored = Arc::new(scored);
        known.insert(key, Known { ended: outcome.ended, scored: scored.clone() });
        scored
    }

    fn work_out(
        &self,
        location: &Location,
        run: &Run,
        outcome: &Outcome,
        extent: Extent,
    ) -> Result<Scored, Unscorable> {
        let wanted = Scoring::wanted(run);
        let mut scored = Scored { metrics: outcome.metrics.clone(), basis: outcome.basis.clone(), trouble: None };
        if outcome.scoring.as_ref() == Some(&wanted) {
            return Ok(scored);
        }
        let folder = location.folder();
        if let Some(scored) = folder.scores(outcome, &wanted) {
            return Ok(scored);
        }
        let data = self.datasets.get(&run.task, run.draw)?;
        let predictions = folder.predictions_of(&data)?;
        let grader = Grader { run, data: &data, predictions: &predictions };
        let had_other_inputs = earlier::had_other_inputs(&data, outcome);
        if had_other_inputs {
            if grader.score(Set::Test, |_| true).is_none() {
                return Err(Fault::new("its file of predictions lacks test inputs that are now drawn").into());
            }
            earlier::recount_criteria(&*folder.trained_model()?.model, grader, &mut scored.metrics);
        }
        if outcome.scoring.is_some() {
            scored.basis = grader.all(&mut scored.metrics).into();
        } else {
            scored.trouble = earlier::check_by_pair(&folder, grader, outcome).filter(|_| !had_other_inputs);
            let is_sure =
                |metric: &Metric| [Metric::Equivalent, Metric::Converged, Metric::CpuSeconds].contains(metric);
            scored.metrics.retain(|metric, _| extent == Extent::All || is_sure(metric));
            scored.basis = grader.test(&mut scored.metrics).into();
            if extent == Extent::Test {
                return Ok(scored);
            }
            earlier::count_by_input(&folder, grader, &mut scored.metrics)?;
        }

        let was_extracted = location.has_extracted(outcome);
        let ignored = outcome.scoring.as_ref().and_then(|scoring| scoring.ignore.as_ref());
        let is_judged_anew = (had_other_inputs || ignored != wanted.ignore.as_ref())
            && outcome.metrics.contains_key(&Metric::ExtractedAccuracy);
        if was_extracted != run.extracts || is_judged_anew || earlier::lacks_proof(run, outcome) {
            scored.metrics.retain(|metric, _| !OF_MACHINE.contains(metric));
            let must_extract = run.extracts && folder.extraction()?.is_none();
            if must_extract && extent == Extent::Test {
                return Ok(scored);
            }
            scored.metrics.extend(of_machine(&folder, grader)?);
        }
        if scored.trouble.is_none() {
            folder.keep_scores(outcome, &wanted, &scored);
        }
        Ok(scored)
    }
}

fn of_machine(folder: &RunFolder, grader: Grader<'_>) -> Result<Metrics, Unscorable> {
    let model = folder.trained_model()?.model;
    if !grader.run.extracts {
        return Ok(grader.own_machine(&*model));
    }
    let extracted = folder.extracted(&*model, grader.data, &mut |_| true)?;
    Ok(extracted.map(|extracted| grader.extracted_machine(&*model, &extracted)).unwrap_or_default())
}
