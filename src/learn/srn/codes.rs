//! Compact codes. Each symbol is a few learned numbers, so the two large matrices are products:
//!
//! ```text
//! input[symbol, place] = Σₖ source_code[symbol, k] · input[k, place]
//! output[symbol]       = Σₖ target_code[symbol, k] · output[k]
//! ```
//!
//! Multiplied out, they are a plain net, which is what runs and what back-propagation goes through.

use std::sync::Arc;

use ndarray::{ArrayView2, ArrayViewMut2};

use super::backprop::Backprop;
use super::keys::AdamSettings;
use super::lesson::{Lesson, source_symbols};
use super::network::{CONTEXT, HIDDEN_BIAS, INPUT, OUTPUT, OUTPUT_BIAS, SOURCE_CODE, Shape, TARGET_CODE};
use crate::kernel::rows::dots;
use crate::kernel::units::add;
use crate::kernel::{Block, add_product};
use crate::nn::adam::{AdamW, Moments, clipping};
use crate::nn::epochs::{Tally, Trainer};
use crate::nn::{Var, Weights};
use crate::symbol::Pair;

/// The matrices that a code multiplies, each with that code.
const FACTORS: [(Var, Var); 2] = [(INPUT, SOURCE_CODE), (OUTPUT, TARGET_CODE)];
const UNCODED: [Var; 3] = [CONTEXT, HIDDEN_BIAS, OUTPUT_BIAS];
const WHOLE_ROWS: &str = "a matrix has as many rows for each symbol, or for each number of a code";

/// The plain net that computes the same.
pub fn multiplied_out(shape: &Shape, coded: &Weights) -> Weights {
    let mut plain = Weights::zeros(&shape.plain().blueprint(0.0));
    multiply_out(coded, [(0..shape.source_symbols).collect(), (0..shape.outputs()).collect()], &mut plain);
    plain
}

/// Writes all of the plain net that these source symbols and outputs need.
fn multiply_out(coded: &Weights, symbols: [Vec<usize>; 2], plain: &mut Weights) {
    for part in UNCODED {
        plain[part].all_mut().copy_from_slice(coded[part].all());
    }
    for ((part, code), symbols) in FACTORS.into_iter().zip(symbols) {
        let shape = by_code(coded, part, code);
        let factor = ArrayView2::from_shape(shape, coded[part].all()).expect(WHOLE_ROWS);
        for symbol in symbols {
            let rows = &mut plain[part].all_mut()[symbol * shape.1..][..shape.1];
            rows.fill(Block::ZERO);
            let rows = ArrayViewMut2::from_shape((1, shape.1), rows).expect(WHOLE_ROWS);
            add_product(rows, coded[code].view_of(symbol..symbol + 1), factor);
        }
    }
}

/// Takes the gradient of the plain net, which it clears, back to the factors.
fn factorise(coded: &Weights, symbols: [Vec<usize>; 2], plain: &mut Weights, gradient: &mut Weights) {
    for part in UNCODED {
        std::mem::swap(&mut plain[part], &mut gradient[part]);
    }
    for ((part, code), symbols) in FACTORS.into_iter().zip(symbols) {
        let (_, blocks) = by_code(coded, part, code);
        for symbol in symbols {
            let slope = &mut plain[part].all_mut()[symbol * blocks..][..blocks];
            dots(gradient[code].values_mut(symbol), coded[part].all(), slope);
            for (by_factor, &number) in gradient[part].all_mut().chunks_mut(blocks).zip(coded[code].values(symbol)) {
                add(by_factor, slope, number);
            }
            slope.fill(Block::ZERO);
        }
    }
}

/// The numbers of a code, and the blocks of the matrix that each multiplies.
fn by_code(coded: &Weights, part: Var, code: Var) -> (usize, usize) {
    (coded[code].columns(), coded[part].all().len() / coded[code].columns())
}

/// The trainer `adam` for a net with codes.
pub struct Coded {
    lesson: Arc<Lesson>,
    settings: AdamSettings,
    backprop: Backprop,
    plain: Weights,
    /// Both are zero between batches.
    plain_gradient: Weights,
    gradient: Weights,
}

impl Coded {
    pub fn new(lesson: Arc<Lesson>, settings: AdamSettings) -> Self {
        let plain = Weights::zeros(&lesson.shape.plain().blueprint(0.0));
        Self {
            backprop: Backprop::new(lesson.shape, settings.smoothing),
            plain_gradient: plain.clone(),
            plain,
            gradient: Weights::zeros(&lesson.shape.blueprint(0.0)),
            lesson,
            settings,
        }
    }

    /// As [`Backprop::advance`].
    pub fn advance(&mut self, weights: &Weights, batch: &[Pair<'_>]) -> Option<(Tally, &mut Weights)> {
        let symbols = [source_symbols(batch), (0..self.lesson.shape.outputs()).collect()];
        multiply_out(weights, symbols.clone(), &mut self.plain);
        let tally = self.backprop.advance(&self.plain, batch, &mut self.plain_gradient)?;
        factorise(weights, symbols, &mut self.plain_gradient, &mut self.gradient);
        Some((tally, &mut self.gradient))
    }
}

impl Trainer for Coded {
    type State = Moments;

    fn start(&self) -> Moments {
        Moments::new(&self.lesson.shape.blueprint(0.0))
    }

    fn fits(&self, state: &Moments) -> bool {
        state.fit(&self.lesson.shape.blueprint(0.0), self.lesson.updates())
    }

    fn prepare(&self, weights: &mut Weights) {
        self.lesson.prepare(weights);
    }

    fn order(&self, epoch: usize) -> Vec<u32> {
        self.lesson.order(epoch)
    }

    fn learn(&mut self, state: &mut Moments, weights: &mut Weights, _epoch: usize, waiting: &[u32]) -> Tally {
        let lesson = self.lesson.clone();
        let AdamSettings { batch, clip, beta1, beta2, epsilon, .. } = self.settings;
        let optimiser = AdamW { betas: [beta1, beta2], epsilon, decay: lesson.settings.decay };
        let mut tally = Tally::default();
        for batch in lesson.portion(batch, waiting).chunks(batch) {
            let Some((done, gradient)) = self.advance(weights, batch) else { break };
            tally += done;
            let scale = clipping(gradient.norm(), clip);
            optimiser.step_all(lesson.rate(state.updates, lesson.updates()), scale, weights, state, gradient);
        }
        tally
    }
}
