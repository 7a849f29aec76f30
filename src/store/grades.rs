//! A run's metrics, worked out from its pairs and its predictions.

use std::cell::LazyCell;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::Predictions;
use crate::eval::{Basis, Judge, Measure, Metric, MetricValue, Metrics, Score, Seen, Set, TestId, Verdict, percent};
use crate::extract::{Evidence, Extracted, Fidelity, verify};
use crate::fst::{Rejection, Transducer};
use crate::learn::{Model, NoMachine, Note, as_read};
use crate::scenario::Run;
use crate::symbol::Symbol;
use crate::task::Dataset;

/// The metrics that [`Grader::own_machine`] and [`Grader::extracted_machine`] decide.
pub const OF_MACHINE: [Metric; 6] = [
    Metric::Equivalent,
    Metric::ExtractedStates,
    Metric::Fidelity,
    Metric::ExtractedAccuracy,
    Metric::Proved,
    Metric::Refuted,
];

#[derive(Clone, Copy)]
pub struct Grader<'a> {
    pub run: &'a Run,
    pub data: &'a Arc<Dataset>,
    pub predictions: &'a Predictions,
}

/// A figure about no pairs at all is taken out.
fn put(metrics: &mut Metrics, figures: impl IntoIterator<Item = (Metric, Option<f64>)>) {
    for (metric, figure) in figures {
        metrics.remove(&metric);
        metrics.extend(figure.map(|figure| (metric, MetricValue::Real(figure))));
    }
}

impl Grader<'_> {
    /// Puts in the figures of the test, dev and training pairs.
    pub fn all(&self, metrics: &mut Metrics) -> Basis {
        self.dev(metrics);
        let training = self.score(Set::Training, |_| true);
        put(metrics, [(Metric::TrainAccuracy, training.and_then(Score::sentence_accuracy))]);
        self.test(metrics)
    }

    pub(super) fn test(&self, metrics: &mut Metrics) -> Basis {
        let judge = Judge::new(&self.run.task, self.data, Set::Test);
        let basis = self.test_by(&judge, judge.inputs(), &self.run.seen(self.data), metrics);
        let of_pairs = if basis.has_repeats() {
            let is_own_target = |&(item, target): &(usize, _)| {
                let translation = self.predictions.get(item, target);
                judge.against(target, translation.accepted(), &self.predictions.alphabet).right
            };
            percent(self.data.test.targets().iter().enumerate().filter(is_own_target).count() as u64, basis.pairs)
        } else {
            metrics.get(&Metric::SentenceAccuracy).map(|share| share.number())
        };
        put(metrics, [(Metric::PairAccuracy, of_pairs)]);
        basis
    }

    /// Over some test pairs.
    pub(super) fn test_by(&self, judge: &Judge, items: &[usize], seen: &Seen, metrics: &mut Metrics) -> Basis {
        let is_unseen = seen.lacks_in(self.data);
        let forms = [&self.data.test, self.data.undamaged_test()];
        let mut verdicts = Vec::with_capacity(items.len());
        let mut unseen = Score::default();
        let mut rejected = 0;
        for &item in items {
            let (verdict, note) = self.verdict(judge, Set::Test, item);
            verdicts.push(verdict);
            if forms.iter().all(|pairs| is_unseen(pairs.get(item).source)) {
                unseen.add(verdict);
            }
            rejected += u64::from(matches!(note, Some(Note::Rejected(_))));
        }
        let all: Score = verdicts.iter().copied().collect();
        let others = [
            (Metric::UnseenAccuracy, unseen.sentence_accuracy()),
            (Metric::Overlap, percent(all.sentences - unseen.sentences, all.sentences).filter(|_| !seen.is_partial())),
            (Metric::Rejected, percent(rejected, all.sentences)),
        ];
        put(metrics, Measure::ALL.map(|measure| (measure.metric, (measure.of)(all))).into_iter().chain(others));
        let standard_error = |measure: &Measure| Some((measure.metric, measure.standard_error(&verdicts)?));
        Basis {
            test: TestId::of(&self.run.task, self.data),
            pairs: self.data.test.len() as u64,
            effective_pairs: self.effective_pairs(),
            inputs: all.sentences,
            unseen: unseen.sentences,
            standard_errors: Measure::ALL[1..].iter().filter_map(standard_error).collect(),
        }
    }

    /// Where inputs are held out, each brings all its pairs with it, so Kish's effective sample size holds.
    fn effective_pairs(&self) -> f64 {
        let inputs = self.data.undamaged_test().sources();
        if !self.run.task.holds_out_test() {
            return inputs.len() as f64;
        }
        let mut counts = HashMap::new();
        inputs.iter().for_each(|input| *counts.entry(input).or_insert(0u64) += 1);
        (inputs.len() as f64).powi(2) / counts.values().map(|count| count * count).sum::<u64>().max(1) as f64
    }

    /// Keys are chosen by these figures, so they leave out the dev inputs that are also test inputs.
    pub(super) fn dev(&self, metrics: &mut Metrics) {
        let inputs = self.data.undamaged_test().sources().iter();
        let tested = LazyCell::new(|| inputs.map(|input| self.data.with_stand_ins(input)).collect::<HashSet<_>>());
        let score = self.score(Set::Dev, |input| !tested.contains(&*self.data.with_stand_ins(input)));
        let figures = [
            (Metric::DevSentenceAccuracy, score.and_then(Score::sentence_accuracy)),
            (Metric::DevSymbolErrorRate, score.and_then(Score::symbol_error_rate)),
        ];
        put(metrics, figures);
    }

    /// Over the inputs that `count`. `None` if the model is a list of translations that lacks some of them.
    pub(super) fn score(&self, set: Set, counts: impl Fn(&[Symbol]) -> bool) -> Option<Score> {
        let unlisted = Some(Note::Rejected(Rejection::Unlisted));
        let judge = Judge::new(&self.run.task, self.data, set);
        let items = judge.inputs().iter().filter(|&&item| counts(judge.pairs().get(item).source));
        let verdicts = items.map(|&item| self.verdict(&judge, set, item));
        verdicts.map(|(verdict, note)| (note != unlisted).then_some(verdict)).collect()
    }

    fn verdict(&self, judge: &Judge, set: Set, item: usize) -> (Verdict, Option<Note>) {
        let place = Predictions::offset(self.data, set) + item;
        let translation = self.predictions.get(place, judge.pairs().get(item).target);
        (judge.verdict(item, translation.accepted(), &self.predictions.alphabet), translation.note)
    }

    /// Those of the machine that a model is, or that can be read off its states.
    pub fn own_machine(&self, model: &dyn Model) -> Metrics {
        match (model.machine(), model.provable()) {
            // OSTIA's can be large, and is the model but for any corrections.
            (Ok(machine), None) => self.equivalence(Some(&machine)),
            (Ok(machine), Some(net)) => {
                let evidence = verify(net, &machine, Some(self.data.training.pairs.sources()));
                self.machine(model, &machine, &Seen::default(), Some(&evidence))
            }
            (Err(NoMachine::DidNotClose { .. }), _) => {
                let flags = [Metric::Proved, Metric::Refuted].map(|flag| (flag, MetricValue::Flag(false)));
                self.equivalence(None).into_iter().chain(flags).collect()
            }
            (Err(NoMachine::NotFiniteState | NoMachine::Categories), _) => Metrics::new(),
        }
    }

    /// Those of a machine that has been extracted from the model.
    pub fn extracted_machine(&self, model: &dyn Model, extracted: &Extracted) -> Metrics {
        self.machine(model, &extracted.machine, &extracted.asked, model.provable().map(|_| &extracted.evidence))
    }

    /// The machine was made from the model's translations of the inputs `asked`. Only a kind with proofs has `evidence`.
    fn machine(&self, model: &dyn Model, machine: &Transducer, asked: &Seen, evidence: Option<&Evidence>) -> Metrics {
        let mut metrics = self.equivalence(Some(machine));
        let mut alphabets = self.data.alphabets.clone();
        alphabets.target = self.predictions.alphabet.clone();
        let on_test = machine.clone().over(alphabets);
        let judge = Judge::new(&self.run.task, self.data, Set::Test);
        let is_fresh = asked.lacks(&self.data.alphabets.source);
        let mut score = Score::default();
        let mut agreements = Vec::new();
        for &item in judge.inputs() {
            let pair = self.data.test.get(item);
            let input = as_read(model, pair.source, &self.data.alphabets.source);
            let output = on_test.translate(&input).ok();
            score.add(judge.verdict(item, output.as_deref(), &on_test.alphabets.target));
            let agrees = output.as_deref() == self.predictions.get(item, pair.target).accepted();
            agreements.extend(is_fresh(&input).then_some(agrees));
        }
        let fidelity = Fidelity::from_iter(agreements);
        metrics.insert(Metric::ExtractedStates, machine.states.len().into());
        put(
            &mut metrics,
            [(Metric::Fidelity, fidelity.percent()), (Metric::ExtractedAccuracy, score.sentence_accuracy())],
        );
        if let Some(evidence) = evidence {
            let is_refuted = matches!(evidence, Evidence::Refuted(..)) || fidelity.agreed < fidelity.inputs;
            let flags = [(Metric::Proved, *evidence == Evidence::Proved), (Metric::Refuted, is_refuted)];
            metrics.extend(flags.map(|(metric, flag)| (metric, MetricValue::Flag(flag))));
        }
        metrics
    }

    /// Whether the machine is the task's, if the task has one. No machine at all is not.
    fn equivalence(&self, machine: Option<&Transducer>) -> Metrics {
        let is_proved = |automaton| machine.is_some_and(|it| Evidence::of_machines(it, automaton) == Evidence::Proved);
        let automaton = self.data.training.automaton.as_deref();
        automaton.map(|automaton| (Metric::Equivalent, MetricValue::Flag(is_proved(automaton)))).into_iter().collect()
    }
}
