//! What the forward and the backward pass both work on.

use crate::kernel::{Block, LANES, Lanes};
use crate::learn::dtrnn::fused::batch::if_equal;
use crate::learn::dtrnn::fused::{Batch, Reading};
use crate::learn::dtrnn::network::Net;

/// Probabilities are kept multiplied by this, to use both halves of an `f32`'s range.
pub const SCALE: f32 = 1e18;
/// Added to a scaled probability before its logarithm is taken.
pub const FLOOR: f32 = 1e-18;

/// What is minimised for each string, beside the negative logarithm of its target's probability.
#[derive(Clone, Copy, Debug)]
pub struct Loss {
    /// The weight of a(1 − a), for the AdvIn of each reading cycle.
    pub advance_penalty: f32,
    /// Each string's loss is divided by the length of its input.
    pub per_symbol: bool,
}

/// The sums over a batch.
#[derive(Clone, Copy, Debug, Default)]
pub struct Outcome {
    pub loss: f32,
    /// The strings whose target is more likely than not.
    pub likely: usize,
}

/// A cycle, or the rest after a beat, with the loss's derivatives.
#[derive(Debug, Default)]
pub struct Frame {
    /// All outputs of a cycle; of a rest, only the state counts.
    pub units: Vec<Block>,
    /// By j, the probability that the first j target symbols have been written.
    pub written: Vec<Block>,
    /// By j, the probability that the output vector is the target's symbol j.
    pub emitted: Vec<Block>,
    /// The probability that no earlier cycle of the beat has asked for input.
    pub reached: Block,
    /// By the units' outputs at first, and by their net inputs once the frame has been passed.
    pub d_units: Vec<Block>,
    pub d_written: Vec<Block>,
}

/// What the forward and the backward pass have in common.
pub struct Pass<'a> {
    pub net: &'a Net,
    pub batch: &'a Batch,
    pub loss: Loss,
    /// What each lane's loss is multiplied by; 0 where there is no string.
    pub shares: Block,
}

impl<'a> Pass<'a> {
    pub fn new(net: &'a Net, batch: &'a Batch, loss: Loss) -> Self {
        let shares = Block(std::array::from_fn(|lane| {
            let divisor = if loss.per_symbol { batch.sources.lengths.0[lane].max(1.0) } else { 1.0 };
            f32::from(batch.sources.lanes >> lane & 1) / divisor
        }));
        Self { net, batch, loss, shares }
    }

    /// The beats before the first input is read.
    pub fn opening_beats(&self) -> usize {
        usize::from(self.net.shape.learns_initial_advance)
    }

    pub fn beats(&self) -> usize {
        self.opening_beats() + self.batch.sources.longest()
    }

    /// The frames of one beat.
    pub fn period(&self) -> usize {
        self.net.shape.max_empty + 2
    }

    pub fn reading(&self, beat: usize, cycle: usize) -> Reading {
        match beat.checked_sub(self.opening_beats()) {
            _ if cycle > 0 => Reading::Empty,
            Some(position) => Reading::Position(position),
            None => Reading::Opening,
        }
    }

    /// `value` in the lanes whose input is used up after exactly this many beats, and 0 in the others.
    /// Lanes run on past their end, but nothing comes of it.
    #[inline(always)]
    pub fn if_ended<V: Lanes>(&self, beats: usize, value: V) -> V {
        let needed = V::load(&self.batch.sources.lengths) + V::splat(self.opening_beats() as f32);
        if_equal(needed, beats as u32, value, V::zero())
    }

    pub fn outcome(&self, probabilities: &Block, penalties: &Block) -> Outcome {
        let mut outcome = Outcome::default();
        for lane in (0..LANES).filter(|&lane| self.shares.0[lane] > 0.0) {
            let surprise = -libm::logf((probabilities.0[lane] + FLOOR) / SCALE);
            outcome.loss += self.shares.0[lane] * (surprise + self.loss.advance_penalty * penalties.0[lane]);
            outcome.likely += usize::from(probabilities.0[lane] > 0.5 * SCALE);
        }
        outcome
    }
}
