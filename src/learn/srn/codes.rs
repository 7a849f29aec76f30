//! Compact codes. Each symbol is a few learned numbers, so the two large matrices are products:
//!
//! ```text
//! input[symbol, place] = Σₖ source_code[symbol, k] · input[k, place]
//! output[symbol]       = Σₖ target_code[symbol, k] · output[k]
//! ```
//!
//! Multiplied out, they are a plain net, which is what runs and what back-propagation goes through.

use ndarray::{ArrayView2, ArrayViewMut2};

use super::backprop::Backprop;
use super::network::{CONTEXT, HIDDEN_BIAS, INPUT, OUTPUT, OUTPUT_BIAS, SOURCE_CODE, Shape, TARGET_CODE};
use crate::kernel::rows::dots;
use crate::kernel::units::add;
use crate::kernel::{Block, add_product};
use crate::nn::epochs::Tally;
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

/// Computes the parts of the plain net that these source symbols and outputs need.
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

/// Turns the gradient of the plain net into that of the factors, and clears it.
fn factorise(coded: &Weights, symbols: [Vec<usize>; 2], plain: &mut Weights, gradient: &mut Weights) {
    for part in UNCODED {
        std::mem::swap(&mut plain[part], &mut gradient[part]);
    }
    for ((part, code), symbols) in FACTORS.into_iter().zip(symbols) {
        let (_, blocks) = by_code(coded, part, code);
        for symbol in symbols {
            let by_rows = &mut plain[part].all_mut()[symbol * blocks..][..blocks];
            dots(gradient[code].values_mut(symbol), coded[part].all(), by_rows);
            for (by_factor, &number) in gradient[part].all_mut().chunks_mut(blocks).zip(coded[code].values(symbol)) {
                add(by_factor, by_rows, number);
            }
            by_rows.fill(Block::ZERO);
        }
    }
}

/// The length of a code, and how many blocks of the matrix each of its numbers multiplies.
fn by_code(coded: &Weights, part: Var, code: Var) -> (usize, usize) {
    (coded[code].columns(), coded[part].all().len() / coded[code].columns())
}

/// The plain net and its gradient, as working space for training a net with codes.
pub struct MultipliedOut {
    shape: Shape,
    weights: Weights,
    /// Zero between batches.
    gradient: Weights,
}

impl MultipliedOut {
    pub fn new(shape: Shape) -> Self {
        let weights = Weights::zeros(&shape.plain().blueprint(0.0));
        Self { shape, gradient: weights.clone(), weights }
    }

    /// As [`Backprop::advance`], for the `coded` weights and their `gradient`.
    pub fn advance(
        &mut self,
        backprop: &mut Backprop,
        coded: &Weights,
        batch: &[Pair<'_>],
        gradient: &mut Weights,
    ) -> Option<Tally> {
        let symbols = [source_symbols(batch), (0..self.shape.outputs()).collect()];
        multiply_out(coded, symbols.clone(), &mut self.weights);
        let tally = backprop.advance(&self.weights, batch, &mut self.gradient)?;
        factorise(coded, symbols, &mut self.gradient, gradient);
        Some(tally)
    }
}

/// The distinct source symbols of a batch, in order.
pub fn source_symbols(batch: &[Pair<'_>]) -> Vec<usize> {
    let mut symbols: Vec<_> = batch.iter().flat_map(|pair| pair.source).map(|symbol| symbol.index()).collect();
    symbols.sort_unstable();
    symbols.dedup();
    symbols
}
