//! Correcting a rejected input: the cheapest path over (input position, state) from the start to a
//! final state at the end of the input. The search is A*, so the path is exactly the cheapest.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::error_model::{Costs, NAT};
use crate::symbol::Symbol;

/// The most pairs of position and state that a correction may have to search. An input that is too
/// long for its machine stays rejected.
pub const MAX_LATTICE: usize = 50_000_000;
/// Most corrections are never needed. Only the moves within this cost of the cheapest open path are
/// queued at once; the place that they leave is queued again for the rest.
const EAGERNESS: u64 = 2 * NAT as u64;

/// One step of a path through the input and the machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Move {
    /// Follows the edge on the next input symbol.
    Read(Symbol),
    /// Follows the edge on this symbol in place of the next.
    Substitute(Symbol),
    /// Follows the edge on this symbol, and reads nothing.
    Insert(Symbol),
    Skip,
}

impl Move {
    /// The symbol of the edge that it follows.
    pub fn symbol(self) -> Option<Symbol> {
        match self {
            Self::Read(symbol) | Self::Substitute(symbol) | Self::Insert(symbol) => Some(symbol),
            Self::Skip => None,
        }
    }
}

pub struct Path {
    pub moves: Vec<Move>,
    pub nats: f64,
}

impl Path {
    /// The corrected input.
    pub fn input(&self) -> Vec<Symbol> {
        self.moves.iter().filter_map(|step| step.symbol()).collect()
    }

    pub fn edits(&self) -> usize {
        self.moves.iter().filter(|step| !matches!(step, Move::Read(_))).count()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum Uncorrected {
    #[error("the input is too long for the error model of a machine of this size")]
    TooLong,
    #[error("the machine accepts nothing yet, so the error model has nothing to correct the input to")]
    NothingAccepted,
}

/// A way to a place. Places are numbered `position * states + state`, and the goal comes after all.
#[derive(Clone, Copy)]
struct Visit {
    place: u32,
    spent: u64,
    /// The visit before, and the move from there.
    from: u32,
    by: Move,
}

/// Searches, and keeps its memory from one input to the next.
pub struct Corrector<'a> {
    costs: &'a Costs,
    /// Visit 0 is none, and visit 1 the start.
    visits: Vec<Visit>,
    /// Each place's cheapest visit.
    cheapest: Vec<u32>,
    /// Visits by the least that a whole path through them can cost, the latest first on a tie.
    open: BinaryHeap<(Reverse<u64>, u32)>,
}

impl<'a> Corrector<'a> {
    pub fn new(costs: &'a Costs) -> Self {
        Self { costs, visits: Vec::new(), cheapest: Vec::new(), open: BinaryHeap::new() }
    }

    pub fn correct(&mut self, input: &[Symbol]) -> Result<Path, Uncorrected> {
        let goal = (input.len() + 1).saturating_mul(self.costs.endings.len());
        if goal > MAX_LATTICE {
            return Err(Uncorrected::TooLong);
        }
        self.reset(goal + 1);
        while let Some((Reverse(least), visit)) = self.open.pop() {
            let place = self.visits[visit as usize].place as usize;
            if place == goal {
                return Ok(self.path(visit));
            }
            if self.cheapest[place] == visit {
                self.expand(input, visit, least + EAGERNESS);
            }
        }
        Err(Uncorrected::NothingAccepted)
    }

    fn reset(&mut self, places: usize) {
        for visit in self.visits.drain(..) {
            self.cheapest[visit.place as usize] = 0;
        }
        if self.cheapest.len() < places {
            self.cheapest = vec![0; places];
        }
        self.open.clear();
        let start = Visit { place: 0, spent: 0, from: 0, by: Move::Skip };
        self.visits.push(Visit { spent: u64::MAX, ..start });
        self.reach(start, 0);
    }

    fn reach(&mut self, visit: Visit, least: u64) {
        let cheapest = &mut self.cheapest[visit.place as usize];
        if visit.spent < self.visits[*cheapest as usize].spent {
            *cheapest = self.visits.len() as u32;
            self.visits.push(visit);
            self.open.push((Reverse(least), *cheapest));
        }
    }

    /// Makes the moves from a visit after which a whole path can cost `within` or less.
    fn expand(&mut self, input: &[Symbol], from: u32, within: u64) {
        let costs = self.costs;
        let states = self.costs.endings.len();
        let Visit { place, spent, .. } = self.visits[from as usize];
        let position = place as usize / states;
        let state = place as usize % states;
        let left = input.len() - position;
        let here = (position, costs.estimates(left));
        let onward = (position + 1, left.checked_sub(1).map_or(&[][..], |left| costs.estimates(left)));

        let mut put_off = u64::MAX;
        let mut offer = |(position, estimates): (usize, &[u32]), state: usize, edge: u32, edit: u32, by: Move| {
            let spent = spent + u64::from(edge) + u64::from(edit);
            match spent + estimates.get(state).map_or(0, |&rest| u64::from(rest)) {
                least if least > within => put_off = put_off.min(least),
                least => self.reach(Visit { place: (position * states + state) as u32, spent, from, by }, least),
            }
        };
        let next = input.get(position).copied();
        for edge in costs.edges(state) {
            let to = edge.to.index();
            offer(here, to, edge.cost, costs.insert, Move::Insert(edge.read));
            match next {
                Some(next) if next == edge.read => offer(onward, to, edge.cost, 0, Move::Read(next)),
                Some(_) => offer(onward, to, edge.cost, costs.substitute, Move::Substitute(edge.read)),
                None => {}
            }
        }
        match (next, costs.endings[state]) {
            (Some(_), _) => offer(onward, state, 0, costs.skip, Move::Skip),
            // Ending is the step past the last position, to the goal.
            (None, Some(ending)) => offer(onward, 0, ending, 0, Move::Skip),
            (None, None) => {}
        }
        if put_off < u64::MAX {
            self.open.push((Reverse(put_off), from));
        }
    }

    fn path(&self, goal: u32) -> Path {
        let goal = &self.visits[goal as usize];
        let before = |visit: &Visit| &self.visits[visit.from as usize];
        let visits = std::iter::successors(Some(before(goal)), |visit| Some(before(visit)));
        let mut moves: Vec<Move> = visits.take_while(|visit| visit.from != 0).map(|visit| visit.by).collect();
        moves.reverse();
        Path { moves, nats: goal.spent as f64 / NAT }
    }
}
