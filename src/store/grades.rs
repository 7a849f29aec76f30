//! A run's metrics, worked out from its pairs and its predictions. Each is over distinct inputs.

use std::sync::Arc;

use super::Predictions;
use crate::eval::{Judge, Measure, Metric, MetricValue, Metrics, Score, Seen, Set, Verdict, percent};
use crate::extract::{Evidence, Fidelity};
use crate::fst::{Rejection, Transducer};
use crate::learn::{Model, NoMachine, Note};
use crate::scenario::Run;
use crate::task::Dataset;

/// The metrics that [`Grader::machine`] and [`Grader::own_machine`] decide.
pub const OF_MACHINE: [Metric; 4] =
    [Metric::Equivalent, Metric::ExtractedStates, Metric::Fidelity, Metric::ExtractedAccuracy];

#[derive(Clone, Copy)]
pub struct Grader<'a> {
    pub run: &'a Run,
    pub data: &'a Arc<Dataset>,
    pub predictions: &'a Predictions,
}

/// A figure about no pairs at all is left out.
fn known(figures: impl IntoIterator<Item = (Metric, Option<f64>)>) -> Metrics {
    figures.into_iter().filter_map(|(metric, value)| Some((metric, MetricValue::Real(value?)))).collect()
}

impl Grader<'_> {
    /// Those of the test, dev and training pairs.
    pub fn all(&self) -> Metrics {
        let mut metrics = self.test();
        metrics.extend(self.dev());
        metrics.extend(known([(Metric::TrainAccuracy, self.score(Set::Training).and_then(Score::sentence_accuracy))]));
        metrics
    }

    pub fn test(&self) -> Metrics {
        let judge = Judge::new(&self.run.task, self.data, Set::Test);
        self.test_by(&judge, judge.inputs(), &self.run.seen(self.data))
    }

    /// Over some test pairs.
    pub(super) fn test_by(&self, judge: &Judge, items: &[usize], seen: &Seen) -> Metrics {
        let is_unseen = seen.lacks(&self.data.alphabets.source);
        let mut all = Score::default();
        let mut unseen = Score::default();
        let mut rejected = 0;
        for &item in items {
            let (verdict, note) = self.verdict(judge, Set::Test, item);
            all.add(verdict);
            if is_unseen(self.data.test.get(item).source) {
                unseen.add(verdict);
            }
            rejected += u64::from(matches!(note, Some(Note::Rejected(_))));
        }
        let others = [
            (Metric::UnseenAccuracy, unseen.sentence_accuracy()),
            (Metric::Rejected, percent(rejected, all.sentences)),
        ];
        known(Measure::ALL.map(|measure| (measure.metric, (measure.of)(all))).into_iter().chain(others))
    }

    pub(super) fn dev(&self) -> Metrics {
        let score = self.score(Set::Dev);
        known([
            (Metric::DevSentenceAccuracy, score.and_then(Score::sentence_accuracy)),
            (Metric::DevSymbolErrorRate, score.and_then(Score::symbol_error_rate)),
        ])
    }

    /// `None` if the model is a list of translations that lacks some of these.
    fn score(&self, set: Set) -> Option<Score> {
        let unlisted = Some(Note::Rejected(Rejection::Unlisted));
        let judge = Judge::new(&self.run.task, self.data, set);
        let verdicts = judge.inputs().iter().map(|&item| self.verdict(&judge, set, item));
        verdicts.map(|(verdict, note)| (note != unlisted).then_some(verdict)).collect()
    }

    fn verdict(&self, judge: &Judge, set: Set, item: usize) -> (Verdict, Option<Note>) {
        let place = Predictions::offset(self.data, set) + item;
        let translation = self.predictions.get(place, judge.pairs().get(item).target);
        (judge.verdict(item, translation.accepted(), &self.predictions.alphabet), translation.note)
    }

    /// Those of the machine that a model is, or that can be read off its states.
    pub fn own_machine(&self, model: &dyn Model) -> Metrics {
        match model.machine() {
            Ok(machine) if model.is_machine() => self.equivalence(Some(&machine)),
            Ok(machine) => self.machine(&machine),
            Err(NoMachine::DidNotClose { .. }) => self.equivalence(None),
            Err(NoMachine::NotFiniteState | NoMachine::Categories) => Metrics::new(),
        }
    }

    /// Those of a machine that stands for the model.
    pub fn machine(&self, machine: &Transducer) -> Metrics {
        let mut metrics = self.equivalence(Some(machine));
        let mut alphabets = self.data.alphabets.clone();
        alphabets.target = self.predictions.alphabet.clone();
        let machine = machine.clone().over(alphabets);
        let judge = Judge::new(&self.run.task, self.data, Set::Test);
        let mut score = Score::default();
        let mut fidelity = Fidelity::default();
        for &item in judge.inputs() {
            let pair = self.data.test.get(item);
            let output = machine.translate(pair.source).ok();
            score.add(judge.verdict(item, output.as_deref(), &machine.alphabets.target));
            fidelity.add(output.as_deref() == self.predictions.get(item, pair.target).accepted());
        }
        metrics.insert(Metric::ExtractedStates, machine.states.len().into());
        metrics.extend(known([
            (Metric::Fidelity, (fidelity.inputs > 0).then(|| fidelity.percent())),
            (Metric::ExtractedAccuracy, score.sentence_accuracy()),
        ]));
        metrics
    }

    /// Whether the machine is the task's, if the task has one. No machine at all is not.
    fn equivalence(&self, machine: Option<&Transducer>) -> Metrics {
        let is_proved = |automaton| machine.is_some_and(|it| Evidence::of_machines(it, automaton) == Evidence::Proved);
        let automaton = self.data.training.automaton.as_deref();
        automaton.map(|automaton| (Metric::Equivalent, MetricValue::Flag(is_proved(automaton)))).into_iter().collect()
    }
}
