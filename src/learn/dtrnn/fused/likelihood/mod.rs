//! The likelihood of the targets when AdvIn and OutLen are read as probabilities, and its gradient.
//!
//! Every beat runs all its cycles. Each carries, for every j, the probability that exactly the first
//! j target symbols have been written. The beat then comes to rest in the mean of its cycles, each
//! weighted by the probability that it is the first to ask for input.

mod backward;
mod forward;

pub use self::forward::Objective;
use self::forward::{BatchSums, FLOOR, Frame, Pass};
use super::Batch;
use crate::kernel::{Block, dispatch};
use crate::learn::dtrnn::network::{Net, Shape};

/// The tape of the forward pass, whose memory is kept from one batch to the next. The frames are a rest, and then
/// for each beat its cycles and a rest, so that a cycle always starts from the frame before it.
#[derive(Debug, Default)]
pub struct Likelihood {
    frames: Vec<Frame>,
}

impl Likelihood {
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
    pub fn differentiate(&mut self, net: &Net, batch: &Batch, objective: Objective, gradient: &mut [f32]) -> BatchSums {
        let pass = Pass::new(net, batch, objective);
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
        pass.sums(&probabilities, &penalties)
    }
}
