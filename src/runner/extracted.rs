//! The figures about a model's machine: the one that it is, or the one extracted from it.

use crate::eval::{Metric, MetricValue, Metrics};
use crate::extract::Fidelity;
use crate::fst::{Transducer, shortest_difference};
use crate::store::{Grader, Predictions};
use crate::task::{Dataset, distinct_inputs};

/// Whether the machine is the task's, if the task has one. No machine at all is not.
pub fn equivalence(machine: Option<&Transducer>, data: &Dataset) -> Option<(Metric, MetricValue)> {
    let automaton = data.training.automaton.as_ref()?;
    let is_equivalent = machine.is_some_and(|machine| shortest_difference(machine, automaton).is_none());
    Some((Metric::Equivalent, MetricValue::Flag(is_equivalent)))
}

/// How a machine that stands for a model does on the test set, given the model's own grader.
pub fn beside_model(machine: &Transducer, model: &Grader<'_>) -> Metrics {
    let data = model.data;
    let mut alphabets = data.alphabets.clone();
    alphabets.target = model.predictions.alphabet.clone();
    let machine = machine.clone().over(alphabets);

    let mut predictions = Predictions::default();
    for (item, pair) in data.test.iter().enumerate() {
        predictions.push(item, pair.target, machine.translate(pair.source).into());
    }
    let items = distinct_inputs(&data.test);
    let mut fidelity = Fidelity::default();
    for &item in &items {
        let [ours, theirs] = [&predictions, model.predictions].map(|it| it.get(item, data.test.get(item).target));
        fidelity.add(ours.accepted() == theirs.accepted());
    }
    predictions.alphabet = machine.alphabets.target;
    let accuracy = Grader { predictions: &predictions, ..*model }.test(&items).remove(&Metric::SentenceAccuracy);

    let mut metrics = Metrics::from([(Metric::ExtractedStates, machine.states.len().into())]);
    metrics.extend((fidelity.inputs > 0).then(|| (Metric::Fidelity, MetricValue::Real(fidelity.percent()))));
    metrics.extend(accuracy.map(|accuracy| (Metric::ExtractedAccuracy, accuracy)));
    metrics
}
