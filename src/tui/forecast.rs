//! How long a study has to go.
//!
//! A run is expected to take as long as the finished ones of its group. Without any, its learner's own guess stands
//! in, corrected by how far off that was for the same model. What is not training, such as drawing pairs and
//! testing, is measured while the lab watches, and shared out over the runs.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::eval::Metric;
use crate::scenario::Run;
use crate::store::{RunState, Status, Watch};

const EVERY: Duration = Duration::from_secs(1);
/// A run's own pace says little before it has done this share of its work.
const TELLING: f32 = 0.02;

/// What a plan's runs have taken, and what they will.
#[derive(Default)]
struct Work {
    /// CPU seconds of training.
    spent: f64,
    finished: usize,
    /// The seconds of training to go, for each run that is neither finished nor paused.
    left: Vec<f64>,
}

#[derive(Default)]
pub struct Forecast {
    pub seconds_left: Option<f64>,
    /// When it last looked, and the work at its first look.
    watched: Option<(Instant, Work)>,
    /// The seconds since then for which threads have had work.
    busy: f64,
}

fn spent(state: &RunState) -> f64 {
    let whole = state.outcome.as_ref().and_then(|outcome| outcome.metrics.get(&Metric::CpuSeconds));
    whole.map(|cpu| cpu.number()).or(state.live.as_ref().map(|live| live.cpu_seconds)).unwrap_or(0.0)
}

/// The whole time of a run that goes on at its present pace to its last step.
fn at_its_pace(state: &RunState) -> Option<f64> {
    let live = state.live.as_ref().filter(|live| live.progress.fraction >= TELLING)?;
    Some(if live.tested.is_some() { live.cpu_seconds } else { live.cpu_seconds / f64::from(live.progress.fraction) })
}

impl Work {
    fn of<'a>(groups: impl Iterator<Item = &'a Vec<Arc<Run>>>, watch: &Watch) -> Self {
        let mut known = Vec::new();
        let mut by_model: HashMap<_, [f64; 2]> = HashMap::new();
        for runs in groups {
            let may_end_early = runs[0].labels().convergence.is_some();
            let whole = |state: &RunState| match state.status {
                Status::Done => Some(spent(state)),
                _ => at_its_pace(state).filter(|_| !may_end_early),
            };
            let times: Vec<_> = runs.iter().filter_map(|run| whole(watch.state(run))).collect();
            // The quick runs end first, so the time that slower ones have taken so far counts too.
            let open = runs.iter().map(|run| watch.state(run)).filter(|state| whole(state).is_none());
            let usual = match times.len() {
                0 => open.filter_map(at_its_pace).reduce(f64::max).map(|whole| whole / 2.0),
                count => Some((times.iter().sum::<f64>() + open.map(spent).sum::<f64>()) / count as f64),
            };
            let guess = runs[0].recipe.effort(&runs[0].task.size());
            let [measured, guessed] = by_model.entry(&runs[0].model_name).or_default();
            if let Some(usual) = usual {
                (*measured, *guessed) = (*measured + usual, *guessed + guess);
            }
            known.push((runs, may_end_early, usual, guess));
        }
        let mut work = Self::default();
        for (runs, may_end_early, usual, guess) in known {
            let [measured, guessed] = by_model[&runs[0].model_name];
            let usual = usual.unwrap_or(if guessed > 0.0 { guess * measured / guessed } else { guess });
            for state in runs.iter().map(|run| watch.state(run)) {
                let so_far = spent(state);
                work.spent += so_far;
                work.finished += usize::from(state.status.is_finished());
                // One that should have converged by now is given as long again.
                let hoped = (usual - so_far).max(so_far);
                let left = match at_its_pace(state) {
                    Some(whole) if may_end_early => hoped.min(whole - so_far),
                    Some(whole) => whole - so_far,
                    None => hoped,
                };
                work.left.extend(matches!(state.status, Status::Waiting | Status::Running).then_some(left));
            }
        }
        work
    }

    /// `overhead` is what each run takes beside its training. One run has only one thread.
    fn seconds(&self, overhead: f64, threads: usize) -> Option<f64> {
        let longest = self.left.iter().copied().reduce(f64::max)? + overhead;
        Some(longest.max(self.left.iter().map(|left| left + overhead).sum::<f64>() / threads as f64))
    }
}

impl Forecast {
    pub fn update<'a>(&mut self, groups: impl Iterator<Item = &'a Vec<Arc<Run>>>, watch: &Watch, threads: usize) {
        if threads == 0 {
            return *self = Self::default();
        }
        let Some((looked, first)) = &mut self.watched else {
            return self.watched = Some((Instant::now(), Work::of(groups, watch)));
        };
        if looked.elapsed() < EVERY {
            return;
        }
        let work = Work::of(groups, watch);
        self.busy +=
            std::mem::replace(looked, Instant::now()).elapsed().as_secs_f64() * threads.min(work.left.len()) as f64;
        let beside_training = (self.busy - (work.spent - first.spent)).max(0.0);
        let begun = work.finished.saturating_sub(first.finished) + threads.min(work.left.len());
        self.seconds_left = work.seconds(beside_training / begun.max(1) as f64, threads);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn threads_share_the_runs_but_not_one_run() {
        let seconds = |left: &[f64]| Work { left: left.to_vec(), ..Work::default() }.seconds(1.0, 4);
        assert_eq!([seconds(&[1.0; 8]), seconds(&[30.0, 1.0]), seconds(&[])], [Some(4.0), Some(31.0), None]);
    }
}
