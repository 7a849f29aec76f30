//! The likelihood of the targets when AdvIn and OutLen are read as probabilities, and its gradient.
//!
//! Every beat runs all its cycles. Each carries, for every j, the probability that exactly the first
//! j target symbols have been written. The beat then comes to rest in the mean of its cycles, each
//! weighted by the probability that it is the first to ask for input.

mod backward;
mod forward;

use super::{Batch, Net, Reading, Shape};
use crate::kernel::{Block, LANES, Lanes, dispatch};

/// Probabilities are kept multiplied by this, to use both halves of an `f32`'s range.
const SCALE: f32 = 1e18;
/// Added to a scaled probability before its logarithm is taken.
const FLOOR: f32 = 1e-18;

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
struct Frame {
    /// All outputs of a cycle; of a rest, only the state counts.
    units: Vec<Block>,
    /// By j, the probability that the first j target symbols have been written.
    written: Vec<Block>,
    /// By j, the probability that the output vector is the target's symbol j.
    emitted: Vec<Block>,
    /// The probability that no earlier cycle of the beat has asked for input.
    reached: Block,
    /// By the units' outputs at first, and by their net inputs once the frame has been passed.
    d_units: Vec<Block>,
    d_written: Vec<Block>,
}

/// Room for the forward pass, kept from one batch to the next. The frames are a rest, and then for
/// each beat its cycles and a rest, so that a cycle always starts from the frame before it.
#[derive(Debug, Default)]
pub struct Tape {
    frames: Vec<Frame>,
}

impl Tape {
    /// The bytes that it takes for strings of these lengths.
    pub fn bytes(shape: &Shape, source: usize, target: usize) -> usize {
        let blocks = 2 * shape.outputs() + 3 * (target + 1);
        ((source + 3) * (shape.max_empty + 2)).saturating_mul(blocks * size_of::<Block>())
    }

    /// Roughly how many vector operations [`Self::differentiate`] takes.
    pub fn work(shape: &Shape, batch: &Batch) -> usize {
        3 * batch.work(shape) + Self::bytes(shape, batch.sources.longest(), batch.targets.longest()) / 8
    }

    /// Adds the gradient of the batch's summed loss to `gradient`. The net knows every target symbol.
    pub fn differentiate(&mut self, net: &Net, batch: &Batch, loss: Loss, gradient: &mut [f32]) -> Outcome {
        let pass = Pass::new(net, batch, loss);
        let count = 1 + pass.beats() * pass.period();
        if self.frames.len() < count {
            self.frames.resize_with(count, Frame::default);
        }
        let frames = &mut self.frames[..count];
        for frame in &mut *frames {
            for units in [&mut frame.units, &mut frame.d_units] {
                units.resize(net.shape.outputs(), Block::ZERO);
            }
            for written in [&mut frame.written, &mut frame.emitted, &mut frame.d_written] {
                written.resize(batch.targets.longest() + 1, Block::ZERO);
            }
        }
        let (probabilities, penalties) = dispatch(forward::Forward { pass: &pass, frames });
        let seed = Block(std::array::from_fn(|lane| -pass.shares.0[lane] / (probabilities.0[lane] + FLOOR)));
        dispatch(backward::Backward { pass: &pass, frames, seed, gradient });
        pass.outcome(&probabilities, &penalties)
    }
}

/// What the forward and the backward pass have in common.
struct Pass<'a> {
    net: &'a Net,
    batch: &'a Batch,
    loss: Loss,
    /// What each lane's loss is multiplied by; 0 where there is no string.
    shares: Block,
}

impl<'a> Pass<'a> {
    fn new(net: &'a Net, batch: &'a Batch, loss: Loss) -> Self {
        let shares = Block(std::array::from_fn(|lane| {
            let divisor = if loss.per_symbol { batch.sources.lengths.0[lane].max(1.0) } else { 1.0 };
            f32::from(batch.sources.lanes >> lane & 1) / divisor
        }));
        Self { net, batch, loss, shares }
    }

    /// The beats before the first input is read.
    fn opening_beats(&self) -> usize {
        usize::from(self.net.shape.learns_initial_advance)
    }

    fn beats(&self) -> usize {
        self.opening_beats() + self.batch.sources.longest()
    }

    /// The frames of one beat.
    fn period(&self) -> usize {
        self.net.shape.max_empty + 2
    }

    fn reading(&self, beat: usize, cycle: usize) -> Reading {
        match beat.checked_sub(self.opening_beats()) {
            _ if cycle > 0 => Reading::Empty,
            Some(position) => Reading::Position(position),
            None => Reading::Opening,
        }
    }

    /// `value` in the lanes whose input is used up after exactly this many beats, and 0 in the others.
    /// Lanes run on past their end, but nothing comes of it.
    #[inline(always)]
    fn if_ended<V: Lanes>(&self, beats: usize, value: V) -> V {
        let needed = V::load(&self.batch.sources.lengths) + V::splat(self.opening_beats() as f32);
        super::batch::if_equal(needed, beats as u32, value, V::zero())
    }

    fn outcome(&self, probabilities: &Block, penalties: &Block) -> Outcome {
        let mut outcome = Outcome::default();
        for lane in (0..LANES).filter(|&lane| self.shares.0[lane] > 0.0) {
            let surprise = -libm::logf((probabilities.0[lane] + FLOOR) / SCALE);
            outcome.loss += self.shares.0[lane] * (surprise + self.loss.advance_penalty * penalties.0[lane]);
            outcome.likely += usize::from(probabilities.0[lane] > 0.5 * SCALE);
        }
        outcome
    }
}
