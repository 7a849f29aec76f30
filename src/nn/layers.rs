//! The simple layers: each declares its weights, and is one operation on the tape.

use super::tape::Tape;
use super::weights::{Blueprint, Init, Var};
use crate::kernel::rows::sum_rows;
use crate::kernel::units::padded;
use crate::kernel::{Block, kernel};

/// A learned vector for each token.
#[derive(Clone, Copy)]
pub struct Embedding(pub Var);

impl Embedding {
    pub fn new(blueprint: &mut Blueprint, name: &str, tokens: usize, size: usize) -> Self {
        // Each number starts with a variance of 1.
        Self(blueprint.add(format!("{name}.embedding"), tokens, size, Init::Within(3f32.sqrt())))
    }

    pub fn apply(self, tape: &mut Tape<'_>, tokens: Vec<usize>) -> Var {
        tape.pick(self.0, tokens)
    }
}

/// y = x · weight + bias.
#[derive(Clone, Copy)]
pub struct Linear {
    pub weight: Var,
    pub bias: Option<Var>,
}

impl Linear {
    pub fn new(blueprint: &mut Blueprint, name: &str, inputs: usize, outputs: usize) -> Self {
        let unbiased = Self::unbiased(blueprint, name, inputs, outputs);
        Self { bias: Some(blueprint.add(format!("{name}.bias"), 1, outputs, Init::for_inputs(inputs))), ..unbiased }
    }

    pub fn unbiased(blueprint: &mut Blueprint, name: &str, inputs: usize, outputs: usize) -> Self {
        Self { weight: blueprint.add(format!("{name}.weight"), inputs, outputs, Init::for_inputs(inputs)), bias: None }
    }

    pub fn apply(self, tape: &mut Tape<'_>, x: Var) -> Var {
        let Self { weight, bias } = self;
        let mut y = tape.pool().blank(tape[x].rows(), tape[weight].columns());
        match bias {
            Some(bias) => y.repeat(tape[bias].all()),
            None => y.all_mut().fill(Block::ZERO),
        }
        y.add_product(tape[x].view(), &tape[weight]);
        tape.record(y, move |values, gradient, gradients, _| {
            if gradients.is_wanted(x) {
                let transpose = gradients.transposes.of(weight);
                gradients.of(x).add_product(gradient.view(), transpose);
            }
            gradients.of(weight).add_outer_products(values[x].view(), gradient.blocks(0..gradient.rows()));
            if let Some(bias) = bias {
                sum_rows(gradients.of(bias).all_mut(), gradient.all());
            }
        })
    }
}

/// Layer normalisation: y = gain ∘ (x − mean) / √(variance + ε) + bias, over each row.
#[derive(Clone, Copy)]
pub struct Norm {
    gain: Var,
    bias: Var,
}

const NORM_EPSILON: f32 = 1e-5;

impl Norm {
    pub fn new(blueprint: &mut Blueprint, name: &str, size: usize) -> Self {
        let gain = blueprint.add(format!("{name}.gain"), 1, size, Init::All(1.0));
        let bias = blueprint.add(format!("{name}.bias"), 1, size, Init::All(0.0));
        Self { gain, bias }
    }

    pub fn apply(self, tape: &mut Tape<'_>, x: Var) -> Var {
        let Self { gain, bias } = self;
        let units = tape[x].columns();
        let mut standard = tape.pool().copy(&tape[x]);
        let mut y = tape.pool().blank(standard.rows(), units);
        let scales = normalise(standard.all_mut(), units, tape[gain].all(), tape[bias].all(), y.all_mut());
        let standard = tape.constant(standard);
        tape.record(y, move |values, gradient, gradients, _| {
            sum_rows(gradients.of(bias).all_mut(), gradient.all());
            let gain_gradient = gradients.of(gain).all_mut();
            through_norm(gradient.all_mut(), units, values[standard].all(), &scales, values[gain].all(), gain_gradient);
            gradients.pass(x, gradient);
        })
    }
}

kernel! {
    /// Standardises each row of `x` in place, and writes `y`. Returns each row's 1 / √(variance + ε).
    fn normalise<V>(x: &mut [Block], units: usize, gain: &[Block], bias: &[Block], y: &mut [Block]) -> Vec<f32> {
        let width = gain.len();
        let mut scales = Vec::with_capacity(x.len() / width);
        for (x, y) in x.chunks_exact_mut(width).zip(y.chunks_exact_mut(width)) {
            let mut total = V::zero();
            for block in &*x {
                total = total + V::load(block);
            }
            let mean = V::splat(total.sum() / units as f32);
            let mut squares = V::zero();
            for (place, block) in x.iter_mut().enumerate() {
                let centred = padded(V::load(block) - mean, place, units, 0.0);
                squares = centred.mul_add(centred, squares);
                *block = centred.block();
            }
            let scale = 1.0 / (squares.sum() / units as f32 + NORM_EPSILON).sqrt();
            for place in 0..width {
                let standard = V::load(&x[place]) * V::splat(scale);
                x[place] = standard.block();
                y[place] = standard.mul_add(V::load(&gain[place]), V::load(&bias[place])).block();
            }
            scales.push(scale);
        }
        scales
    }

    /// Turns the gradient of y into that of x, in place, and adds to the gain's gradient.
    fn through_norm<V>(
        gradient: &mut [Block],
        units: usize,
        standard: &[Block],
        scales: &[f32],
        gain: &[Block],
        gain_gradient: &mut [Block],
    ) {
        let width = gain.len();
        for ((gradient, standard), &scale) in gradient.chunks_exact_mut(width).zip(standard.chunks_exact(width)).zip(scales) {
            let mut total = V::zero();
            let mut along = V::zero();
            for place in 0..width {
                let by_y = V::load(&gradient[place]);
                let by_standard = by_y * V::load(&gain[place]);
                gain_gradient[place] = by_y.mul_add(V::load(&standard[place]), V::load(&gain_gradient[place])).block();
                total = total + by_standard;
                along = by_standard.mul_add(V::load(&standard[place]), along);
                gradient[place] = by_standard.block();
            }
            let mean = V::splat(total.sum() / units as f32);
            let along = V::splat(along.sum() / units as f32);
            for place in 0..width {
                let by_x = (V::load(&gradient[place]) - mean - along * V::load(&standard[place])) * V::splat(scale);
                gradient[place] = padded(by_x, place, units, 0.0).block();
            }
        }
    }
}
