//! The points that a net visits, as in the paper's Figures 3 and 4.

use std::collections::BTreeMap;

use crate::fst::{StateId, Transducer};
use crate::learn::dtrnn::fused::{Columns, Reading, Recorder, Runner, Snapshot};
use crate::learn::dtrnn::trained::DtrnnModel;
use crate::learn::view::{Point, StateSpace};
use crate::learn::visits::inputs;
use crate::symbol::{Alphabet, Symbol};
use crate::task::Dataset;

const MAX_POINTS: usize = 3_000;

/// What a point is marked by.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Class {
    State(StateId),
    /// Where the task has no automaton, the symbol last read.
    After(Symbol),
    /// The net is in the midst of a beat, where the automaton has no state; or has read nothing yet.
    Between,
    End,
}

pub fn state_space(model: &DtrnnModel, data: &Dataset, longer: bool) -> StateSpace {
    let automaton = data.training.automaton.as_deref();
    let names = &data.alphabets.source;
    let mut runner = Runner::new(&model.net);
    let mut marked = Vec::new();
    let mut lengths = Vec::new();
    for input in inputs(data, longer).filter(|input| model.rejection(input).is_none()) {
        let mut recorder = Recorder::default();
        runner.run(&Columns::new([&input[..]].into_iter(), model.net.shape.end_input()), &mut recorder);
        let classes = classes(&recorder.0, &input, automaton, names);
        marked.extend(classes.into_iter().zip(recorder.0).map(|(class, cycle)| (class, cycle.state)));
        lengths.push(input.len());
        if marked.len() >= MAX_POINTS {
            marked.truncate(MAX_POINTS);
            break;
        }
    }

    // Every true state has its place, visited or not, so that the marks stay the same during training.
    let states = (0..automaton.map_or(0, |automaton| automaton.states.len().min(MAX_POINTS))).map(StateId::from_index);
    let all = states.map(Class::State).chain(marked.iter().map(|(class, _)| *class));
    let mut places: BTreeMap<Class, usize> = all.map(|class| (class, 0)).collect();
    places.values_mut().zip(0..).for_each(|(place, number)| *place = number);
    let name = |class: &Class| match *class {
        Class::State(state) => automaton.map(|automaton| automaton.state_label(state)).unwrap_or_default(),
        Class::After(symbol) => format!("after {}", names.shown(symbol)),
        Class::Between => "in between".to_owned(),
        Class::End => "at the end".to_owned(),
    };
    StateSpace {
        lengths: [lengths.iter().min(), lengths.iter().max()].map(|length| length.copied().unwrap_or(0)),
        classes: places.keys().map(name).collect(),
        points: marked.into_iter().map(|(class, units)| Point { units, class: places[&class] }).collect(),
    }
}

/// The class of each cycle, as far as the automaton can follow the input.
fn classes(cycles: &[Snapshot], input: &[Symbol], automaton: Option<&Transducer>, names: &Alphabet) -> Vec<Class> {
    let mut classes = Vec::with_capacity(cycles.len());
    let mut resting = automaton.map_or(StateId::START, |automaton| automaton.settle(StateId::START, &mut Vec::new()));
    for beat in cycles.chunk_by(|_, next| next.reading == Reading::Empty) {
        let read = if let Reading::Position(position) = beat[0].reading { Some(input.get(position)) } else { None };
        match (read, automaton) {
            (Some(None), _) => classes.extend(beat.iter().map(|_| Class::End)),
            (None, None) => classes.extend(beat.iter().map(|_| Class::Between)),
            (Some(Some(&symbol)), None) => classes.extend(beat.iter().map(|_| Class::After(symbol))),
            (None, Some(automaton)) => resting = follow(automaton, StateId::START, beat.len(), &mut classes),
            (Some(Some(&symbol)), Some(automaton)) => {
                let own = automaton.alphabets.source.get(names.name(symbol));
                let Some(edge) = own.and_then(|symbol| automaton.state(resting).edge(symbol)) else { break };
                resting = follow(automaton, edge.to, beat.len(), &mut classes);
            }
        }
    }
    classes
}

/// Marks the cycles of a beat that takes the automaton into `state`: the last by the state where it
/// comes to rest, which is returned, and the earlier ones by the ε-states on the way there.
fn follow(automaton: &Transducer, mut state: StateId, cycles: usize, classes: &mut Vec<Class>) -> StateId {
    for _ in 1..cycles {
        let edge = automaton.state(state).empty_edge.as_ref();
        classes.push(edge.map_or(Class::Between, |_| Class::State(state)));
        state = edge.map_or(state, |edge| edge.to);
    }
    let resting = automaton.settle(state, &mut Vec::new());
    classes.push(Class::State(resting));
    resting
}
