//! The states that any net visits, gathered from its traces.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::view::{Point, StateSpace, Trace, TraceStep};
use crate::fst::StateId;
use crate::random::Random;
use crate::symbol::Symbol;
use crate::task::Dataset;

const MAX_STRINGS: usize = 1_000;
const MAX_POINTS: usize = 1_000;
/// More classes than this cannot be told apart on a chart, so the rarest become one.
const MAX_CLASSES: usize = 8;

/// The same random strings whatever the net. Longer ones are test inputs if any is longer than all
/// the training ones, and else two training inputs joined.
pub fn inputs(data: &Dataset, longer: bool) -> impl Iterator<Item = Vec<Symbol>> {
    let training = data.training.pairs.sources();
    let longest = training.longest();
    let beyond: Vec<&[Symbol]> = data.test.sources().iter().filter(|input| longer && input.len() > longest).collect();
    let mut random = Random::new(0, "state space");
    let draws = (0..MAX_STRINGS).map(move |_| match (longer, beyond.len()) {
        (false, _) => training.get(random.below(training.len())).to_vec(),
        (true, 0) => [(); 2].map(|()| training.get(random.below(training.len()))).concat(),
        (true, count) => beyond[random.below(count)].to_vec(),
    });
    draws.filter(move |input| !longer || input.len() > longest)
}

/// `None` if the traces have steps and no points.
pub fn state_space(data: &Dataset, longer: bool, trace: impl Fn(&[Symbol]) -> Option<Trace>) -> Option<StateSpace> {
    let mut visits = Vec::new();
    let mut lengths = Vec::new();
    for input in inputs(data, longer) {
        for step in trace(&input)?.steps {
            visits.push((class(&step, &input, data), step.point?));
        }
        lengths.push(input.len());
        if visits.len() >= MAX_POINTS {
            break;
        }
    }

    let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
    for (class, _) in &visits {
        *counts.entry(class).or_default() += 1;
    }
    let mut classes: Vec<String> = counts.keys().map(|&class| class.to_owned()).collect();
    if classes.len() > MAX_CLASSES {
        classes.sort_by_key(|class| Reverse(counts[class.as_str()]));
        classes.truncate(MAX_CLASSES - 1);
        classes.push("others".to_owned());
    }
    let place = |class: String| classes.iter().position(|known| *known == class).unwrap_or(MAX_CLASSES - 1);
    let points = visits.into_iter().map(|(class, units)| Point { units, class: place(class) }).collect();
    Some(StateSpace { lengths: [*lengths.iter().min()?, *lengths.iter().max()?], classes, points })
}

/// The state that the task's automaton is in, where there is one and the net reads in step with it;
/// or else what the step writes or reads.
fn class(step: &TraceStep, input: &[Symbol], data: &Dataset) -> String {
    let read = step.position.filter(|_| step.attention.is_empty()).and_then(|position| input.get(..=position));
    match (read.and_then(|read| true_state(read, data)), &step.written, read.and_then(<[Symbol]>::last)) {
        (Some(state), ..) => state,
        (_, Some(written), _) => format!("writes {written}"),
        (.., Some(&symbol)) => format!("reads {}", data.alphabets.source.shown(symbol)),
        _ => "at the end".to_owned(),
    }
}

fn true_state(read: &[Symbol], data: &Dataset) -> Option<String> {
    let automaton = data.training.automaton.as_ref()?;
    let mut state = automaton.settle(StateId::START, &mut Vec::new());
    for &symbol in read {
        let symbol = automaton.alphabets.source.get(data.alphabets.source.name(symbol))?;
        state = automaton.settle(automaton.state(state).edge(symbol)?.to, &mut Vec::new());
    }
    Some(automaton.state_label(state))
}
