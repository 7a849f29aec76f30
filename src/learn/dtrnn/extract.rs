//! The machine inside a net: its state vectors, gathered into states by nearness.

use serde::{Deserialize, Serialize};

use super::fused::{Columns, Runner, Writer};
use super::network::Net;
use super::setup::Examples;
use crate::fst::{Edge, State, StateId, Transducer};
use crate::kernel::LANES;
use crate::learn::{NoMachine, Step};
use crate::symbol::{Alphabets, Symbol};

/// Extraction gives up past this many states, or this many edges.
const MAX_STATES: usize = 1_000;
const MAX_EDGES: usize = 20_000;

/// A vector is a known state if no unit differs by more than the radius. These are tried in turn.
const RADII: [f32; 3] = [0.25, 0.125, 0.0625];

/// Walks the net breadth first from its initial state, and minimises what it finds.
pub fn machine(net: &Net, alphabets: &Alphabets, radius: f32) -> Result<Transducer, NoMachine> {
    let symbols = net.shape.source_symbols;
    let limit = (MAX_EDGES / symbols.max(1)).clamp(1, MAX_STATES);
    let inputs: Vec<[Symbol; 1]> = (0..symbols).chain(net.shape.end_input()).map(|i| [Symbol::from_index(i)]).collect();
    let batches: Vec<_> =
        inputs.chunks(LANES).map(|inputs| Columns::new(inputs.iter().map(|one| &one[..]), None)).collect();

    let mut runner = Runner::new(net);
    let mut writer = Writer::default();
    runner.run(&Columns::default(), &mut writer);
    let initial = writer.output(0).to_vec();
    let mut vectors = vec![runner.state(0)];
    let mut states = Vec::new();
    while let Some(from) = vectors.get(states.len()).cloned() {
        let mut state = State { final_output: Some(Vec::new()), ..State::default() };
        for (batch, inputs) in batches.iter().zip(inputs.chunks(LANES)) {
            writer.clear();
            runner.run_from(&from, batch, &mut writer);
            for (lane, &[read]) in inputs.iter().enumerate() {
                let write = writer.output(lane).to_vec();
                if read.index() < symbols {
                    state.edges.push(Edge { read, write, to: state_of(runner.state(lane), &mut vectors, radius) });
                } else {
                    state.final_output = Some(write);
                }
            }
            if vectors.len() > limit {
                return Err(NoMachine::DidNotClose { limit });
            }
        }
        states.push(state);
    }
    Ok(Transducer { alphabets: alphabets.clone(), initial, states }.minimised())
}

/// The nearest known state within the radius, or else a new one.
fn state_of(vector: Vec<f32>, known: &mut Vec<Vec<f32>>, radius: f32) -> StateId {
    let mut nearest = known.len();
    let mut bound = radius;
    for (state, other) in known.iter().enumerate() {
        let gaps = vector.iter().zip(other).map(|(a, b)| (a - b).abs());
        if gaps.clone().all(|gap| gap <= bound) {
            nearest = state;
            bound = gaps.fold(0.0, f32::max);
        }
    }
    if nearest == known.len() {
        known.push(vector);
    }
    StateId::from_index(nearest)
}

/// Finds the widest radius whose machine translates the most training pairs. For a net that has
/// converged, those are the net's own translations.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct RadiusSearch {
    tried: usize,
    best: Option<Found>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Found {
    radius: f32,
    right: usize,
    states: usize,
}

impl RadiusSearch {
    /// Tries one radius.
    pub fn step(&mut self, net: &Net, examples: &Examples) -> Step {
        let Some(&radius) = RADII.get(self.tried) else { return Step::Finished };
        // A walk that does not close would not with a narrower radius either.
        let mut narrower_may_help = false;
        if let Ok(machine) = machine(net, &examples.data.alphabets, radius) {
            let pairs = (0..examples.len()).map(|place| examples.get(place));
            let right = pairs.filter(|pair| machine.translate(pair.source).is_ok_and(|got| got == pair.target)).count();
            if self.best.is_none_or(|best| right > best.right) {
                self.best = Some(Found { radius, right, states: machine.states.len() });
            }
            narrower_may_help = right < examples.len();
        }
        self.tried = if narrower_may_help { self.tried + 1 } else { RADII.len() };
        if self.tried < RADII.len() { Step::More } else { Step::Finished }
    }

    pub fn radius(&self) -> f32 {
        self.best.map_or(RADII[0], |best| best.radius)
    }

    /// The size of the minimal machine; `None` if no walk closed.
    pub fn states(&self) -> Option<usize> {
        self.best.map(|best| best.states)
    }
}
