//! Up to sixteen strings, one in each lane.

use crate::kernel::{Block, LANES, Lanes};
use crate::learn::dtrnn::network::Shape;
use crate::symbol::{Pair, Symbol};

/// Stands where a lane's string has ended.
const PAST_END: f32 = -1.0;

/// Strings laid out by position, with their symbols as numbers.
#[derive(Clone, Debug, Default)]
pub struct Columns {
    symbols: Vec<Block>,
    /// The different symbols of each position, end to end.
    present: Vec<u32>,
    ends: Vec<usize>,
    pub(super) lengths: Block,
    /// A bit for each lane that holds a string.
    pub(super) lanes: u16,
}

impl Columns {
    /// Takes the first sixteen strings, each followed by the marker if there is one.
    pub fn new<'a>(strings: impl Iterator<Item = &'a [Symbol]> + Clone, marker: Option<usize>) -> Self {
        let strings = strings.take(LANES);
        let marked = usize::from(marker.is_some());
        let longest = strings.clone().map(|string| string.len() + marked).max().unwrap_or(0);
        let mut columns = Self {
            symbols: vec![Block([PAST_END; LANES]); longest],
            present: Vec::with_capacity(2 * longest),
            ends: Vec::with_capacity(longest),
            ..Self::default()
        };
        for (lane, string) in strings.enumerate() {
            for (column, symbol) in columns.symbols.iter_mut().zip(string) {
                column.0[lane] = symbol.0 as f32;
            }
            if let Some(marker) = marker {
                columns.symbols[string.len()].0[lane] = marker as f32;
            }
            columns.lengths.0[lane] = (string.len() + marked) as f32;
            columns.lanes |= 1 << lane;
        }
        columns.list_present();
        columns
    }

    fn list_present(&mut self) {
        for column in &self.symbols {
            let lanes_of = |symbol: f32| (0..LANES).fold(0, |mask, i| mask | u32::from(column.0[i] == symbol) << i);
            let mut unlisted = !lanes_of(PAST_END) & u32::from(u16::MAX);
            while unlisted != 0 {
                let symbol = column.0[unlisted.trailing_zeros() as usize];
                self.present.push(symbol as u32);
                unlisted &= !lanes_of(symbol);
            }
            self.ends.push(self.present.len());
        }
    }

    pub(super) fn longest(&self) -> usize {
        self.symbols.len()
    }

    pub(super) fn first(&self) -> Block {
        self.symbols.first().copied().unwrap_or(Block([PAST_END; LANES]))
    }

    #[inline(always)]
    pub(super) fn at<V: Lanes>(&self, position: usize) -> V {
        V::load(&self.symbols[position])
    }

    #[inline(always)]
    pub(super) fn present(&self, position: usize) -> &[u32] {
        let start = position.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.present[start..self.ends[position]]
    }

    /// 1 in the lanes whose string has this position, and 0 in the others.
    #[inline(always)]
    pub(super) fn reaches<V: Lanes>(&self, position: usize) -> V {
        V::splat(position as f32).if_less(V::load(&self.lengths), V::splat(1.0), V::zero())
    }

    /// Each lane's symbol at a position of its own; negative past the end.
    #[inline(always)]
    pub(super) fn gather<V: Lanes>(&self, positions: V) -> V {
        // Adding 2²³ leaves a whole number in the bits of the mantissa, which is cheaper than a cast.
        const SHIFT: u32 = 1 << 23;
        let mut block = (positions + V::splat(SHIFT as f32)).block();
        for (lane, value) in block.0.iter_mut().enumerate() {
            let position = (value.to_bits() % SHIFT) as usize;
            *value = self.symbols.get(position).map_or(PAST_END, |column| column.0[lane]);
        }
        V::load(&block)
    }
}

/// `then` in the lanes where `numbers` holds this whole number, and `otherwise` in the rest.
#[inline(always)]
pub(super) fn if_equal<V: Lanes>(numbers: V, number: u32, then: V, otherwise: V) -> V {
    let gap = numbers - V::splat(number as f32);
    (gap * gap).if_less(V::splat(0.5), then, otherwise)
}

/// Up to sixteen pairs. The sources hold only symbols that the net knows.
#[derive(Clone, Debug)]
pub struct Batch {
    pub sources: Columns,
    pub targets: Columns,
}

impl Batch {
    pub fn new<'a>(shape: &Shape, pairs: impl Iterator<Item = Pair<'a>> + Clone) -> Self {
        Self {
            sources: Columns::new(pairs.clone().map(|pair| pair.source), shape.end_input()),
            targets: Columns::new(pairs.map(|pair| pair.target), None),
        }
    }

    /// Roughly how many vector operations it takes to run a net on it.
    pub fn work(&self, shape: &Shape) -> usize {
        const ACTIVATION: usize = 25;
        let cycles = (self.sources.longest() + 1) * (shape.max_empty + 1);
        shape.outputs() * (self.sources.present.len() * shape.states + cycles * (shape.states + ACTIVATION))
    }
}
