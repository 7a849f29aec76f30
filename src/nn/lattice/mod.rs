//! The outputs of a net that writes as it reads, and their sums over alignments.
//!
//! Such a net has a row of *slots*, and each slot writes one token or nothing. Nobody says which slot should write
//! which token. An output's probability is the sum over all the ways to spread it over the slots, its *alignments*.
//! With merged repeats this is connectionist temporal classification, CTC (Graves and others 2006).

mod search;
mod sums;
#[cfg(test)]
mod tests;

use super::epochs::Tally;
use super::matrix::Matrix;
use super::network::{Loss, Token};
use super::tape::Tape;
use super::weights::Var;
use crate::kernel::Block;
use crate::kernel::softmax::softmax;

/// What a slot has when it writes nothing. The symbols are the tokens from 1.
pub const BLANK: Token = 0;
/// No probability is lower, so that no output that fits the slots is impossible.
const LEAST: f32 = 1e-35;

/// How a slot's scores z become probabilities.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Emission {
    /// The blank competes with the symbols: p = softmax(z).
    Softmax,
    /// A gate o = σ(z₀) says whether to write, and y = softmax(z₁ …) what: p(blank) = 1 − o, and p(k) = o yₖ.
    Gated,
}

/// How a net's slots are read.
#[derive(Clone, Copy, Debug)]
pub struct SlotRules {
    pub emission: Emission,
    /// Whether a token that the slot just before also had is not written again.
    pub merges_repeats: bool,
    /// Training teaches this many slots at the start to stay blank.
    pub silent: usize,
}

impl SlotRules {
    /// The fewest slots in which training can align this target.
    pub fn slots_for<T: PartialEq>(self, target: &[T]) -> usize {
        let repeats = if self.merges_repeats { target.windows(2).filter(|two| two[0] == two[1]).count() } else { 0 };
        self.silent + target.len() + repeats
    }
}

/// The probability of each token in each slot, for one input.
pub struct Lattice {
    probabilities: Matrix,
    rules: SlotRules,
}

fn logistic(score: f32) -> f32 {
    1.0 / (1.0 + libm::expf(-score))
}

/// Replaces z₁ … by their softmax y, and returns z₀.
fn split_gate(row: &mut [Block], tokens: usize) -> f32 {
    let gate = std::mem::replace(&mut Block::flat_mut(row)[BLANK], f32::NEG_INFINITY);
    softmax(row, tokens);
    gate
}

impl Lattice {
    /// `rows` are the input's slots among the `scores`, in order.
    pub fn new(scores: &Matrix, rows: &[usize], rules: SlotRules) -> Self {
        let tokens = scores.columns();
        let mut probabilities = Matrix::zeros(rows.len(), tokens);
        for (slot, &row) in rows.iter().enumerate() {
            probabilities.row_mut(slot).copy_from_slice(scores.row(row));
            if rules.emission == Emission::Gated {
                let gate = split_gate(probabilities.row_mut(slot), tokens);
                let (writes, shares) = (logistic(gate), probabilities.values_mut(slot));
                shares.iter_mut().for_each(|share| *share *= writes);
                shares[BLANK] = logistic(-gate);
            } else {
                softmax(probabilities.row_mut(slot), tokens);
            }
            // `clamp` keeps a NaN, so that a diverged net is noticed.
            probabilities.values_mut(slot).iter_mut().for_each(|share| *share = share.clamp(LEAST, 1.0));
        }
        Self { probabilities, rules }
    }

    pub fn slots(&self) -> usize {
        self.probabilities.rows()
    }

    /// The probability of each token in a slot.
    pub fn slot(&self, slot: usize) -> &[f32] {
        self.probabilities.values(slot)
    }

    /// What a slot has by itself. A gate opens from ½ up, however unsure the net is of what to write.
    fn choice(&self, slot: usize) -> Token {
        let shares = self.slot(slot);
        let likeliest = |from: Token| (from..shares.len()).reduce(|a, b| if shares[b] > shares[a] { b } else { a });
        match self.rules.emission {
            Emission::Softmax => likeliest(BLANK),
            Emission::Gated => likeliest(BLANK + 1).filter(|_| shares[BLANK] <= 0.5),
        }
        .unwrap_or(BLANK)
    }

    /// What each slot writes if each takes its own choice.
    pub fn greedy(&self) -> impl Iterator<Item = Option<Token>> {
        let mut before = BLANK;
        (0..self.slots()).map(move |slot| {
            let token = self.choice(slot);
            let is_repeat = std::mem::replace(&mut before, token) == token && self.rules.merges_repeats;
            (token != BLANK && !is_repeat).then_some(token)
        })
    }

    /// The lattice that training goes by. As in a smoothed cross-entropy, the logarithm of each symbol's probability is
    /// mixed with the mean over all symbols. Whether to write is left alone, since smoothing that would blur the timing.
    fn smoothed(&self, smoothing: f32) -> Self {
        let mut probabilities = self.probabilities.clone();
        for slot in 0..self.slots() {
            let symbols = &mut probabilities.values_mut(slot)[BLANK + 1..];
            symbols.iter_mut().for_each(|share| *share = libm::logf(*share));
            let mean = symbols.iter().sum::<f32>() / symbols.len() as f32;
            symbols.iter_mut().for_each(|log| *log = libm::expf((1.0 - smoothing) * *log + smoothing * mean));
        }
        Self { probabilities, rules: self.rules }
    }

    /// The logarithms of the probabilities, without the floor under the symbols that `smoothing` has taught the net.
    pub fn unsmoothed(&self, smoothing: f32) -> LogLattice {
        // What is under the floor stays possible, and in order.
        const TAIL: f32 = 1e-3;
        let mut logs = self.probabilities.clone();
        for slot in 0..self.slots() {
            let symbols = &mut logs.values_mut(slot)[BLANK + 1..];
            let writes: f32 = symbols.iter().sum();
            let floor = smoothing * writes / symbols.len() as f32;
            symbols.iter_mut().for_each(|share| *share = (*share - floor).max(TAIL * *share));
            let restored = writes / symbols.iter().sum::<f32>();
            symbols.iter_mut().for_each(|share| *share *= restored);
        }
        logs.view_mut().mapv_inplace(libm::logf);
        LogLattice { logs, rules: self.rules }
    }
}

/// A lattice that has yet to be given its sharpness.
pub struct LogLattice {
    logs: Matrix,
    rules: SlotRules,
}

impl LogLattice {
    /// With each slot's probabilities raised to a power, and normalised.
    pub fn sharpened(&self, sharpness: f32) -> Lattice {
        let mut scores = self.logs.clone();
        Block::flat_mut(scores.all_mut()).iter_mut().for_each(|log| *log *= sharpness);
        let rows = Vec::from_iter(0..scores.rows());
        Lattice::new(&scores, &rows, SlotRules { emission: Emission::Softmax, ..self.rules })
    }
}

/// The scores of a batch's slots.
pub struct Slots {
    /// A row for each slot, and a column for each token.
    pub scores: Var,
    /// For each input, the rows of its slots in order.
    pub rows: Vec<Vec<usize>>,
}

impl Tape<'_> {
    /// Adds −ln of each target's probability to the loss. A target with too few slots adds nothing.
    ///
    /// The gradient of that is a cross-entropy's, with each slot's *posterior* for its target: the share of the
    /// probability that comes from the alignments in which the slot has each token.
    pub fn alignment_loss(&mut self, slots: &Slots, targets: &[&[Token]], rules: SlotRules, loss: Loss) -> Tally {
        let scores = &self[slots.scores];
        let tokens = scores.columns();
        let mut gradient = self.pool().zeros(scores.rows(), tokens);
        let mut tally = Tally { pairs: targets.len(), ..Tally::default() };
        for (rows, target) in slots.rows.iter().zip(targets) {
            if rows.len() < rules.slots_for(target) {
                continue;
            }
            let lattice = Lattice::new(scores, rows, rules);
            let smoothed = (loss.smoothing > 0.0).then(|| lattice.smoothed(loss.smoothing));
            let (cost, mut posteriors) = smoothed.as_ref().unwrap_or(&lattice).posteriors(target);
            tally.cost += cost;
            tally.word_steps += target.len() as u64 + 1;
            tally.right += usize::from(lattice.greedy().flatten().eq(target.iter().copied()));

            for (slot, &row) in rows.iter().enumerate() {
                let wanted = posteriors.values_mut(slot);
                let should_write = 1.0 - wanted[BLANK];
                let floor = loss.smoothing * should_write / (tokens - 1) as f32;
                wanted[BLANK + 1..].iter_mut().for_each(|share| *share = (1.0 - loss.smoothing) * *share + floor);
                let wanted = &*wanted;
                if rules.emission == Emission::Gated {
                    // The symbols' softmax counts only as far as the slot should write.
                    gradient.row_mut(row).copy_from_slice(scores.row(row));
                    let gate = split_gate(gradient.row_mut(row), tokens);
                    let by_scores = gradient.values_mut(row);
                    by_scores.iter_mut().zip(wanted).for_each(|(y, wanted)| *y = should_write * *y - wanted);
                    by_scores[BLANK] = logistic(gate) - should_write;
                } else {
                    let shares = lattice.slot(slot).iter().zip(wanted);
                    gradient.values_mut(row).iter_mut().zip(shares).for_each(|(by, (p, wanted))| *by = p - wanted);
                }
                gradient.values_mut(row).iter_mut().for_each(|by| *by = flushed(loss.scale * *by));
            }
        }
        self.seed(slots.scores, gradient);
        tally
    }
}

/// A gradient this small moves no weight, and its products would be subnormal numbers, which are slow.
fn flushed(gradient: f32) -> f32 {
    if gradient.abs() < 1e-15 { 0.0 } else { gradient }
}
