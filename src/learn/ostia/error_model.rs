//! The stochastic error model (Amengual and Vidal): a rejected input is corrected to the accepted one
//! whose path, corrections included, is the cheapest.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

use crate::fst::{StateId, Transducer};
use crate::symbol::Symbol;

/// Costs are whole numbers of this part of a nat, so that their sums are exact in any order.
const NAT: f64 = 65_536.0;

/// What each correction costs, in nats, on top of the edge that it follows.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Prices {
    pub substitute: f64,
    pub insert: f64,
    pub skip: f64,
    pub search_limit: usize,
}

#[derive(Serialize, Deserialize)]
pub struct ErrorModel {
    prices: Prices,
    /// How often the training inputs use each edge, state by state.
    uses: Vec<u32>,
    /// How often they end in each state.
    endings: Vec<u32>,
    #[serde(skip)]
    graph: OnceLock<Vec<PricedState>>,
}

struct PricedState {
    edges: Vec<PricedEdge>,
    ending: Option<u32>,
}

struct PricedEdge {
    read: Symbol,
    to: StateId,
    cost: u32,
}

fn cost(nats: f64) -> u32 {
    (nats * NAT).round() as u32
}

impl ErrorModel {
    pub fn new(prices: Prices, uses: Vec<u32>, endings: Vec<u32>) -> Self {
        Self { prices, uses, endings, graph: OnceLock::new() }
    }

    pub fn fits(&self, machine: &Transducer) -> bool {
        self.uses.len() == machine.edge_count() && self.endings.len() == machine.states.len()
    }

    fn price(&self, machine: &Transducer) -> Vec<PricedState> {
        let mut rest = &self.uses[..];
        let states = machine.states.iter().zip(&self.endings).map(|(state, &endings)| {
            let uses;
            (uses, rest) = rest.split_at(state.edges.len());
            let total: f64 = uses.iter().chain([&endings]).copied().map(f64::from).sum();
            let surprise = |count: u32| cost(libm::log(total / f64::from(count)));
            let edges = state.edges.iter().zip(uses);
            PricedState {
                edges: edges
                    .map(|(edge, &uses)| PricedEdge { read: edge.read, to: edge.to, cost: surprise(uses) })
                    .collect(),
                ending: state.final_output.as_ref().map(|_| surprise(endings)),
            }
        });
        states.collect()
    }
}

/// One step of a path through the input and the machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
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

    pub fn is_edit(self) -> bool {
        !matches!(self, Self::Read(_))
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
        self.moves.iter().filter(|step| step.is_edit()).count()
    }
}

type Place = (usize, StateId);

pub struct Corrector<'a> {
    model: &'a ErrorModel,
    machine: &'a Transducer,
}

impl<'a> Corrector<'a> {
    pub fn new(model: &'a ErrorModel, machine: &'a Transducer) -> Self {
        Self { model, machine }
    }

    pub fn correct(&mut self, input: &[Symbol]) -> Option<Path> {
        let graph = self.model.graph.get_or_init(|| self.model.price(self.machine));
        let Prices { substitute, insert, skip, search_limit } = self.model.prices;
        let [substitute, insert, skip] = [substitute, insert, skip].map(|nats| u64::from(cost(nats)));
        let (start, goal) = ((0, StateId::START), (input.len() + 1, StateId::START));
        let mut reached: HashMap<Place, (u64, Place, Move)> = HashMap::from([(start, (0, start, Move::Skip))]);
        let mut open = BinaryHeap::from([Reverse((0, start))]);
        while let Some(Reverse((spent, place))) = open.pop() {
            if place == goal {
                let (mut moves, mut place) = (Vec::new(), reached[&goal].1);
                while place != start {
                    moves.push(reached[&place].2);
                    place = reached[&place].1;
                }
                moves.reverse();
                return Some(Path { moves, nats: spent as f64 / NAT });
            }
            if reached.len() > search_limit {
                break;
            }
            if reached[&place].0 < spent {
                continue;
            }
            let mut reach = |to: Place, price: u64, step: Move| {
                let best = reached.entry(to).or_insert((u64::MAX, place, step));
                if spent + price < best.0 {
                    *best = (spent + price, place, step);
                    open.push(Reverse((spent + price, to)));
                }
            };
            let (position, state) = place;
            let next = input.get(position);
            match (next, graph[state.index()].ending) {
                (Some(_), _) => reach((position + 1, state), skip, Move::Skip),
                (None, Some(ending)) => reach(goal, ending.into(), Move::Skip),
                (None, None) => {}
            }
            for edge in &graph[state.index()].edges {
                let price = u64::from(edge.cost);
                reach((position, edge.to), price + insert, Move::Insert(edge.read));
                match next {
                    Some(&next) if next == edge.read => reach((position + 1, edge.to), price, Move::Read(next)),
                    Some(_) => reach((position + 1, edge.to), price + substitute, Move::Substitute(edge.read)),
                    None => {}
                }
            }
        }
        None
    }
}
