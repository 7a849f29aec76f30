//! Proving that a net writes what a machine writes, on inputs of every length.
//!
//! Boxes of state vectors are filed under the machine's states, beginning with the initial vector. Each box is carried
//! through every input of a few symbols as a [`Zonotope`], and must write what the machine does. Where it ends up is
//! filed too, which may widen a box, and then that is carried again. When no box changes, no input can lead out of
//! them, so by induction the net never leaves the machine.

#[cfg(test)]
mod tests;
mod zonotope;

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};

use self::zonotope::Zonotope;
use super::network::Net;
use super::plain;
use crate::fst::{StateId, Transducer};
use crate::learn::view::StateBox;
use crate::symbol::Symbol;

/// How finely an attempt works. The coarse ones are quick, and enough for most nets.
#[derive(Clone, Copy)]
struct Grain {
    /// Vectors share a box if they are in one cell of a grid of this width.
    cell: f64,
    /// The symbols that are read between one filing and the next. A filing loses what a zonotope knows beyond its box.
    depth: usize,
}

const ATTEMPTS: [Grain; 6] = [
    Grain { cell: 0.1, depth: 1 },
    Grain { cell: 0.1, depth: 2 },
    Grain { cell: 0.03, depth: 2 },
    Grain { cell: 0.03, depth: 4 },
    Grain { cell: 0.01, depth: 4 },
    Grain { cell: 0.01, depth: 6 },
];

/// The multiplications after which all attempts are given up, since every run that cannot be proved pays for them.
const MAX_WORK: usize = 250_000_000;
/// The most symbols by which the net may write later than the machine.
const MAX_OWED: usize = 64;
/// A box is widened by this share of a cell more than it must be, so that it does not creep for ever.
const SLACK: f64 = 0.01;

/// `machine` must be onward, so that the net is never ahead of it, and number its symbols as the net does.
pub fn prove(net: &Net, machine: &Transducer) -> Option<Vec<StateBox>> {
    let mut work = 0;
    for grain in ATTEMPTS {
        let mut attempt = Attempt {
            net,
            machine,
            grain,
            work,
            boxes: BTreeMap::new(),
            changed: BTreeSet::new(),
            met: BTreeMap::new(),
        };
        match attempt.close() {
            Ok(()) => return Some(attempt.met.into_values().collect()),
            Err(Failure::Unsure) => work = attempt.work,
            Err(Failure::Differs) => break,
        }
    }
    None
}

enum Failure {
    /// The boxes have grown too wide to tell what the net does, or the work too long.
    Unsure,
    /// Every vector of a box leaves the machine. Some input leads to one of them, so no finer attempt can do better.
    Differs,
}

fn expect(holds: bool, otherwise: Failure) -> Result<(), Failure> {
    if holds { Ok(()) } else { Err(otherwise) }
}

/// Where the machine is.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Place {
    state: StateId,
    /// What it has written, and the net has yet to.
    owed: Vec<Symbol>,
}

type Cell = Vec<i32>;

struct Attempt<'a> {
    net: &'a Net,
    machine: &'a Transducer,
    grain: Grain,
    work: usize,
    boxes: BTreeMap<(Place, Cell), StateBox>,
    changed: BTreeSet<(Place, Cell)>,
    /// For showing: a box around all the vectors near each corner of the state space, after any cycle.
    met: BTreeMap<Vec<bool>, StateBox>,
}

impl Attempt<'_> {
    fn close(&mut self) -> Result<(), Failure> {
        let opening = plain::opening(self.net);
        let mut vectors =
            Zonotope::of_box(&opening.state.iter().map(|&unit| [unit.into(); 2]).collect(), &self.net.shape);
        let mut owed = self.machine.initial.clone();
        self.meet(&vectors);
        if opening.advance < 0.5 && self.net.shape.max_empty > 0 {
            vectors = self.beat(&vectors, self.net.shape.empty_input(), self.net.shape.max_empty - 1, &mut owed)?;
        }
        self.file(Place { state: StateId::START, owed }, vectors.bounds());
        while !self.changed.is_empty() {
            for key in std::mem::take(&mut self.changed) {
                self.carry(&Zonotope::of_box(&self.boxes[&key], &self.net.shape), key.0, self.grain.depth)?;
            }
        }
        Ok(())
    }

    /// Through the end of the input, and through every `depth` symbols more.
    fn carry(&mut self, vectors: &Zonotope, place: Place, depth: usize) -> Result<(), Failure> {
        if depth == 0 {
            self.file(place, vectors.bounds());
            return Ok(());
        }
        let shape = self.net.shape;
        let state = self.machine.state(place.state);
        if let Some(output) = &state.final_output {
            let mut owed = [&place.owed[..], output].concat();
            if let Some(marker) = shape.end_input() {
                self.beat(vectors, marker, shape.max_empty, &mut owed)?;
            }
            expect(owed.is_empty(), Failure::Differs)?;
        }
        for edge in &state.edges {
            let mut owed = [&place.owed[..], &edge.write].concat();
            expect(edge.read.index() < shape.source_symbols, Failure::Differs)?;
            expect(place.owed.len() <= MAX_OWED, Failure::Unsure)?;
            let next = self.beat(vectors, edge.read.index(), shape.max_empty, &mut owed)?;
            self.carry(&next, Place { state: edge.to, owed }, depth - 1)?;
        }
        Ok(())
    }

    /// The cycle that reads `input`, and up to `empty_left` ε-cycles after it. What they write is taken from `owed`.
    fn beat(
        &mut self,
        from: &Zonotope,
        input: usize,
        empty_left: usize,
        owed: &mut Vec<Symbol>,
    ) -> Result<Zonotope, Failure> {
        self.work += from.work(self.net);
        expect(self.work <= MAX_WORK, Failure::Unsure)?;
        let cycle = from.cycle(self.net, input).ok_or(Failure::Unsure)?;
        if cycle.written.is_some() {
            expect(cycle.written == owed.first().copied(), Failure::Differs)?;
            owed.remove(0);
        }
        self.meet(&cycle.state);
        if cycle.advances || empty_left == 0 {
            return Ok(cycle.state);
        }
        self.beat(&cycle.state, self.net.shape.empty_input(), empty_left - 1, owed)
    }

    fn file(&mut self, place: Place, bounds: StateBox) {
        let cell = bounds.iter().map(|[low, high]| ((low + high) / 2.0 / self.grain.cell) as i32).collect();
        let key = (place, cell);
        let is_changed = match self.boxes.entry(key.clone()) {
            Entry::Occupied(known) => widen(known.into_mut(), &bounds, SLACK * self.grain.cell),
            Entry::Vacant(room) => {
                room.insert(bounds);
                true
            }
        };
        self.changed.extend(is_changed.then_some(key));
    }

    fn meet(&mut self, vectors: &Zonotope) {
        let bounds = vectors.bounds();
        let corner = bounds.iter().map(|[low, high]| low + high > 1.0).collect();
        self.met.entry(corner).and_modify(|known| _ = widen(known, &bounds, 0.0)).or_insert(bounds);
    }
}

/// Makes the box hold another, and tells whether it did not.
fn widen(known: &mut StateBox, other: &StateBox, slack: f64) -> bool {
    let mut is_widened = false;
    for ([low, high], &[other_low, other_high]) in known.iter_mut().zip(other) {
        if other_low < *low {
            (*low, is_widened) = ((other_low - slack).max(0.0), true);
        }
        if other_high > *high {
            (*high, is_widened) = ((other_high + slack).min(1.0), true);
        }
    }
    is_widened
}
