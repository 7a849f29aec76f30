//! Several networks that are trained each on its own loss, and vote.

use super::epochs::Tally;
use super::network::{Example, Loss, Network, Sequences, Steps};
use super::tape::Tape;
use super::weights::Var;
use crate::kernel::units::add;

/// Their states must have as many matrices each.
pub struct Ensemble<N>(pub Vec<N>);

impl<N: Network> Network for Ensemble<N> {
    type Memory = Vec<N::Memory>;

    fn encode(&self, tape: &mut Tape<'_>, source: &Sequences<'_>) -> (Self::Memory, Vec<Var>) {
        let (memories, states): (_, Vec<_>) = self.0.iter().map(|net| net.encode(tape, source)).unzip();
        (memories, states.concat())
    }

    /// The mean of their scores, whose softmax is the geometric mean of their probabilities.
    fn decode(&self, tape: &mut Tape<'_>, memory: &Self::Memory, state: &mut Vec<Var>, steps: &Steps<'_>) -> Var {
        let states = std::mem::take(state);
        let mut votes = Vec::new();
        for ((net, memory), own) in self.0.iter().zip(memory).zip(states.chunks(states.len() / self.0.len())) {
            let mut own = own.to_vec();
            votes.push(net.decode(tape, memory, &mut own, steps));
            state.extend(own);
        }
        let mut mean = tape.pool().zeros(tape[votes[0]].rows(), tape[votes[0]].columns());
        for &scores in &votes {
            add(mean.all_mut(), tape[scores].all(), 1.0 / votes.len() as f32);
        }
        tape.constant(mean)
    }

    /// The loss is the mean of theirs, and a pair counts as right as often as it is on average.
    fn learn(&self, tape: &mut Tape<'_>, batch: &[Example], loss: Loss) -> Tally {
        let nets = self.0.len();
        let mut total = Tally::default();
        for net in &self.0 {
            total += net.learn(tape, batch, Loss { scale: loss.scale / nets as f32, ..loss });
        }
        let Tally { right, word_steps, cost, .. } = total;
        Tally {
            pairs: batch.len(),
            right: right / nets,
            word_steps: word_steps / nets as u64,
            cost: cost / nets as f64,
        }
    }
}
