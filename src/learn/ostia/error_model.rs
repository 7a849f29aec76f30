//! The stochastic error model: what following each edge, ending in each state and each kind of correction costs.
//!
//! A rejected input is corrected along the cheapest path over (input position, state), from the start to a final
//! state at the end of the input. The search is A*, so the path is exactly the cheapest.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

use crate::fst::{StateId, Transducer};
use crate::symbol::Symbol;

/// Costs are whole numbers of this part of a nat, so that their sums are exact in any order.
const NAT: f64 = 65_536.0;
/// The most symbols left to read for which [`Costs::estimates`] are worked out.
const HORIZON: usize = 64;

/// What each correction costs, in nats, on top of the edge that it follows.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Prices {
    pub substitute: f64,
    pub insert: f64,
    pub skip: f64,
}

#[derive(Serialize, Deserialize)]
pub struct ErrorModel {
    prices: Prices,
    /// How often the training inputs use each edge, state by state.
    uses: Vec<u32>,
    /// How often they end in each state.
    endings: Vec<u32>,
    #[serde(skip)]
    costs: OnceLock<Costs>,
}

impl ErrorModel {
    pub fn new(prices: Prices, uses: Vec<u32>, endings: Vec<u32>) -> Self {
        Self { prices, uses, endings, costs: OnceLock::new() }
    }

    pub fn fits(&self, machine: &Transducer) -> bool {
        self.uses.len() == machine.edge_count() && self.endings.len() == machine.states.len()
    }

    pub fn costs(&self, machine: &Transducer) -> &Costs {
        self.costs.get_or_init(|| Costs::new(self, machine))
    }
}

struct PricedEdge {
    read: Symbol,
    to: StateId,
    cost: u32,
}

/// The model in the form that the search needs.
pub struct Costs {
    substitute: u32,
    insert: u32,
    skip: u32,
    /// By state; `None` where it is not final.
    endings: Vec<Option<u32>>,
    edges: Vec<PricedEdge>,
    /// Where each state's edges start, and where the last one's end.
    starts: Vec<usize>,
    estimates: [OnceLock<Vec<u32>>; HORIZON + 1],
}

impl Costs {
    fn new(model: &ErrorModel, machine: &Transducer) -> Self {
        let cost = |nats: f64| (nats * NAT).round() as u32;
        let mut edges = Vec::new();
        let mut starts = vec![0];
        let mut endings = Vec::new();
        for (state, &ends) in machine.states.iter().zip(&model.endings) {
            let uses = &model.uses[edges.len()..][..state.edges.len()];
            let total: f64 = uses.iter().chain([&ends]).copied().map(f64::from).sum();
            let surprise = |count: u32| cost(libm::log(total / f64::from(count)));
            for (edge, &count) in state.edges.iter().zip(uses) {
                edges.push(PricedEdge { read: edge.read, to: edge.to, cost: surprise(count) });
            }
            starts.push(edges.len());
            endings.push(state.final_output.as_ref().map(|_| surprise(ends)));
        }
        let [substitute, insert, skip] = [model.prices.substitute, model.prices.insert, model.prices.skip].map(cost);
        Self { substitute, insert, skip, endings, edges, starts, estimates: [const { OnceLock::new() }; _] }
    }

    fn edges(&self, state: usize) -> &[PricedEdge] {
        &self.edges[self.starts[state]..self.starts[state + 1]]
    }

    /// By state, the least that the rest of a path can cost with so many symbols left to read,
    /// whatever they are. Beyond the horizon there is none to be had.
    fn estimates(&self, left: usize) -> &[u32] {
        self.estimates.get(left).map_or(&[], |row| row.get_or_init(|| self.estimate(left)))
    }

    fn estimate(&self, left: usize) -> Vec<u32> {
        let by_an_edge = |state: usize, then: &[u32]| {
            let costs = self.edges(state).iter().map(|edge| edge.cost.saturating_add(then[edge.to.index()]));
            costs.min().unwrap_or(u32::MAX)
        };
        let states = 0..self.endings.len();
        let mut row: Vec<u32> = match left.checked_sub(1).map(|left| self.estimates(left)) {
            None => self.endings.iter().map(|ending| ending.unwrap_or(u32::MAX)).collect(),
            Some(then) => {
                states.clone().map(|state| by_an_edge(state, then).min(self.skip.saturating_add(then[state]))).collect()
            }
        };
        // Insertions. A state is older than those below it in the tree, so few sweeps from the newest do.
        let mut lowered = true;
        while std::mem::take(&mut lowered) {
            for state in states.clone().rev() {
                let inserting = self.insert.saturating_add(by_an_edge(state, &row));
                lowered |= inserting < row[state];
                row[state] = row[state].min(inserting);
            }
        }
        row
    }
}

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
