//! The stochastic error model: what following each edge, ending in each state and each kind of
//! correction costs.

use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

use crate::fst::{StateId, Transducer};
use crate::symbol::Symbol;

/// Costs are whole numbers of this part of a nat, so that their sums are exact in any order.
pub const NAT: f64 = 65_536.0;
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

pub struct PricedEdge {
    pub read: Symbol,
    pub to: StateId,
    pub cost: u32,
}

/// The model in the form that the search needs.
pub struct Costs {
    pub substitute: u32,
    pub insert: u32,
    pub skip: u32,
    /// By state; `None` where it is not final.
    pub endings: Vec<Option<u32>>,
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

    pub fn edges(&self, state: usize) -> &[PricedEdge] {
        &self.edges[self.starts[state]..self.starts[state + 1]]
    }

    /// By state, the least that the rest of a path can cost with so many symbols left to read,
    /// whatever they are. Beyond the horizon there is none to be had.
    pub fn estimates(&self, left: usize) -> &[u32] {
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
