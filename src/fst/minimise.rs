//! Minimising: a machine is *minimal* if no other with the same translation has fewer states.
//!
//! It is first made onward. Two states are then equivalent just if they write the same, and each symbol leads them
//! to equivalent states. Hopcroft's partition refinement finds those, as it does for acceptors.

use std::collections::HashMap;
use std::hash::Hash;
use std::ops::Range;

use super::trim::IncomingEdges;
use super::{State, StateId, Transducer};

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
    let incoming = IncomingEdges::of(onward);
    let mut splitter = 0;
    let mut sources = Vec::new();
    while let Some(block) = blocks.block(splitter) {
        sources.clear();
        sources.extend(block.iter().flat_map(|&state| incoming.at(state)).map(|edge| (edge.read, edge.from)));
        sources.sort_unstable();
        for same_symbol in sources.chunk_by(|a, b| a.0 == b.0) {
            blocks.split(same_symbol.iter().map(|&(_, from)| from));
        }
        splitter += 1;
    }
    blocks
}

struct Partition {
    /// Each block's states lie together, the marked ones first.
    states: Vec<StateId>,
    place_of: Vec<usize>,
    block_of: Vec<usize>,
    blocks: Vec<Block>,
}

struct Block {
    places: Range<usize>,
    marked: usize,
}

impl Partition {
    /// States with equal keys share a block.
    fn by_key<K: Hash + Eq>(keys: impl IntoIterator<Item = K>) -> Self {
        let mut numbers = HashMap::new();
        let number = |key| {
            let next = numbers.len();
            *numbers.entry(key).or_insert(next)
        };
        let block_of: Vec<usize> = keys.into_iter().map(number).collect();
        let mut states: Vec<StateId> = (0..block_of.len()).map(StateId::from_index).collect();
        states.sort_by_key(|state| block_of[state.index()]);
        let mut place_of = vec![0; states.len()];
        let mut blocks = Vec::<Block>::new();
        for (place, state) in states.iter().enumerate() {
            place_of[state.index()] = place;
            match blocks.get_mut(block_of[state.index()]) {
                Some(block) => block.places.end += 1,
                None => blocks.push(Block { places: place..place + 1, marked: 0 }),
            }
        }
        Self { states, place_of, block_of, blocks }
    }

    fn block(&self, number: usize) -> Option<&[StateId]> {
        self.blocks.get(number).map(|block| &self.states[block.places.clone()])
    }

    fn block_of(&self, state: StateId) -> usize {
        self.block_of[state.index()]
    }

    /// Parts `marked`, which has no repeats, from the other states of their blocks. The smaller part of each block
    /// gets a new number, after all the others.
    fn split(&mut self, marked: impl IntoIterator<Item = StateId>) {
        let mut touched = Vec::new();
        for state in marked {
            let number = self.block_of[state.index()];
            let block = &mut self.blocks[number];
            if block.marked == 0 {
                touched.push(number);
            }
            let front = block.places.start + block.marked;
            let displaced = self.states[front];
            self.states.swap(front, self.place_of[state.index()]);
            self.place_of.swap(displaced.index(), state.index());
            block.marked += 1;
        }
        for number in touched {
            let block = &mut self.blocks[number];
            let middle = block.places.start + std::mem::take(&mut block.marked);
            let mut parts = [block.places.start..middle, middle..block.places.end];
            parts.sort_by_key(ExactSizeIterator::len);
            let [smaller, larger] = parts;
            if !smaller.is_empty() {
                block.places = larger;
                for state in &self.states[smaller.clone()] {
                    self.block_of[state.index()] = self.blocks.len();
                }
                self.blocks.push(Block { places: smaller, marked: 0 });
            }
        }
    }
}
