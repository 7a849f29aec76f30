//! The smallest transducer for a translation: make it onward, then merge states as Hopcroft does for acceptors.

use super::arrivals::Arrivals;
use super::partition::Partition;
use super::{State, Transducer};

impl Transducer {
    /// The equivalent machine with the fewest states: no ε-edges, onward, numbered breadth first.
    pub fn minimised(&self) -> Self {
        let mut machine = self.onward();
        let blocks = equivalent_states(&machine);
        // The first state of each block stands for it, so the start stands for its own.
        let mut first_of_block = vec![None; machine.states.len()];
        let first = |state| *first_of_block[blocks.block_of(state)].get_or_insert(state);
        let stand_ins: Vec<_> = machine.state_ids().map(first).collect();
        for state in &mut machine.states {
            state.name = None;
            state.edges.iter_mut().for_each(|edge| edge.to = stand_ins[edge.to.index()]);
        }
        machine.folded()
    }
}

fn equivalent_states(onward: &Transducer) -> Partition {
    fn outputs(state: &State) -> impl std::hash::Hash + Eq {
        (&state.final_output, state.edges.iter().map(|edge| (edge.read, &edge.write)).collect::<Vec<_>>())
    }
    let mut blocks = Partition::by_key(onward.states.iter().map(outputs));
    let arrivals = Arrivals::of(onward);
    let mut splitter = 0;
    let mut sources = Vec::new();
    while let Some(block) = blocks.block(splitter) {
        sources.clear();
        sources.extend(block.iter().flat_map(|&state| arrivals.at(state)).map(|edge| (edge.read, edge.from)));
        sources.sort_unstable();
        for same_symbol in sources.chunk_by(|a, b| a.0 == b.0) {
            blocks.split(same_symbol.iter().map(|&(_, from)| from));
        }
        splitter += 1;
    }
    blocks
}
