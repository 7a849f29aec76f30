//! The states that any net visits, gathered from its traces, as in Ñeco and Forcada's Figures 3 and 4.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::iter::repeat_n;

use super::view::{Point, StateSpace, Trace, TraceStep};
use crate::fst::{StateId, Transducer};
use crate::random::Random;
use crate::symbol::Symbol;
use crate::task::Dataset;

const MAX_STRINGS: usize = 1_000;
const MAX_POINTS: usize = 1_000;
/// More classes than this cannot be told apart on a chart, so the rarest become one.
const MAX_CLASSES: usize = 8;

/// What a point is marked by. The classes that come and go in training are last, so that the others keep their marks.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Class {
    /// The task's automaton is waiting for input in this state.
    Resting(StateId),
    /// It is passing through this ε-state.
    Passing(StateId),
    /// Where no automaton tells, the symbol last read.
    After(Symbol),
    Writes(String),
    End,
    /// The net has read nothing yet, takes an ε-step where the automaton takes none, or only listens to frames.
    Between,
}

/// `None` if the traces have steps and no points.
pub fn state_space(data: &Dataset, longer: bool, trace: &dyn Fn(&[Symbol]) -> Option<Trace>) -> Option<StateSpace> {
    // Two recordings cannot be joined to make a longer one.
    if longer && data.alphabets.source.has_recordings() {
        return None;
    }
    let mut visits = Vec::new();
    let mut lengths = Vec::new();
    for input in inputs(data, longer) {
        let steps = trace(&input)?.steps;
        for (class, step) in classes(&steps, &input, data).into_iter().zip(steps) {
            visits.push((class, step.point?));
        }
        lengths.push(data.alphabets.source.length(&input).max(input.len()));
        if visits.len() >= MAX_POINTS {
            break;
        }
    }

    let mut counts: BTreeMap<Class, usize> = BTreeMap::new();
    for (class, _) in &visits {
        *counts.entry(class.clone()).or_default() += 1;
    }
    let mut shown: Vec<&Class> = counts.keys().collect();
    let has_others = shown.len() > MAX_CLASSES;
    if has_others {
        shown.sort_by_key(|class| Reverse(counts[class]));
        shown.truncate(MAX_CLASSES - 1);
    }
    let place = |class: Class| shown.iter().position(|known| **known == class).unwrap_or(shown.len());
    Some(StateSpace {
        lengths: [*lengths.iter().min()?, *lengths.iter().max()?],
        classes: shown.iter().map(|class| class.name(data)).chain(has_others.then(|| "others".to_owned())).collect(),
        points: visits.into_iter().map(|(class, units)| Point { units, class: place(class) }).collect(),
        boxes: Vec::new(),
    })
}

/// The same random strings whatever the net. Longer ones are test inputs if any is longer than all
/// the training ones, and else two training inputs joined.
fn inputs(data: &Dataset, longer: bool) -> impl Iterator<Item = Vec<Symbol>> {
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

/// The class of each step: the state of the task's automaton, where there is one and the net reads in step with
/// it, or else what the step writes or has read.
fn classes(steps: &[TraceStep], input: &[Symbol], data: &Dataset) -> Vec<Class> {
    let automaton = data.training.automaton.as_deref();
    let entered = automaton.map_or(Vec::new(), |automaton| states_entered(automaton, input, data));
    let mut classes = Vec::with_capacity(steps.len());
    // A beat is a step and the ε-steps after it.
    for beat in steps.chunk_by(|_, next| next.is_epsilon) {
        let first = &beat[0];
        let position = first.position.filter(|_| first.attention.is_empty());
        let state = if first.is_epsilon { Some(&StateId::START) } else { position.and_then(|at| entered.get(at)) };
        if let Some((automaton, &state)) = automaton.zip(state) {
            follow(automaton, state, beat.len(), &mut classes);
            continue;
        }
        let class = match (&first.written, position.and_then(|at| input.get(at))) {
            (Some(written), _) => Class::Writes(written.clone()),
            (None, Some(&symbol)) => Class::After(symbol),
            (None, None) if first.is_epsilon || data.alphabets.source.has_recordings() => Class::Between,
            (None, None) => Class::End,
        };
        classes.extend(repeat_n(class, beat.len()));
    }
    classes
}

/// The state that each symbol leads to, before any ε-edge, as far as the automaton can follow the input.
fn states_entered(automaton: &Transducer, input: &[Symbol], data: &Dataset) -> Vec<StateId> {
    let mut state = StateId::START;
    let enter = |&symbol: &Symbol| {
        let symbol = automaton.alphabets.source.get(data.alphabets.source.name(symbol))?;
        state = automaton.state(automaton.settle(state, &mut Vec::new())).edge(symbol)?.to;
        Some(state)
    };
    input.iter().map_while(enter).collect()
}

/// Marks the steps of a beat that takes the automaton into `state`: the last by the state where it comes to
/// rest, and the earlier ones by the ε-states on the way there.
fn follow(automaton: &Transducer, mut state: StateId, steps: usize, classes: &mut Vec<Class>) {
    for _ in 1..steps {
        let edge = automaton.state(state).empty_edge.as_ref();
        classes.push(edge.map_or(Class::Between, |_| Class::Passing(state)));
        state = edge.map_or(state, |edge| edge.to);
    }
    classes.push(Class::Resting(automaton.settle(state, &mut Vec::new())));
}

impl Class {
    fn name(&self, data: &Dataset) -> String {
        match self {
            Self::Resting(state) | Self::Passing(state) => {
                data.training.automaton.as_ref().map(|automaton| automaton.state_label(*state)).unwrap_or_default()
            }
            Self::After(symbol) => format!("after {}", data.alphabets.source.shown(*symbol)),
            Self::Writes(written) => format!("writes {written}"),
            Self::End => "at the end".to_owned(),
            Self::Between => "in between".to_owned(),
        }
    }
}
