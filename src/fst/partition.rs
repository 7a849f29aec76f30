//! States sorted into blocks that can be split in time proportional to the part split off.

use std::collections::HashMap;
use std::hash::Hash;
use std::ops::Range;

use super::StateId;

pub struct Partition {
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
    pub fn by_key<K: Hash + Eq>(keys: impl IntoIterator<Item = K>) -> Self {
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

    pub fn block(&self, number: usize) -> Option<&[StateId]> {
        self.blocks.get(number).map(|block| &self.states[block.places.clone()])
    }

    pub fn block_of(&self, state: StateId) -> usize {
        self.block_of[state.index()]
    }

    /// Parts `marked`, which has no repeats, from the other states of their blocks. The smaller part of each block
    /// gets a new number, after all the others.
    pub fn split(&mut self, marked: impl IntoIterator<Item = StateId>) {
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
