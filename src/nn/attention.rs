//! Scaled dot-product attention (Vaswani and others 2017). For each head, with its d columns of the
//! queries Q, keys K and values V of one sequence:
//!
//! ```text
//! P = softmax(Q Kᵀ / √d)      context = P V
//! ```

use std::ops::Range;
use std::rc::Rc;

use super::layout::Layout;
use super::matrix::Matrix;
use super::network::Steps;
use super::tape::{Gradients, Tape, Values};
use super::weights::Var;
use crate::kernel::softmax::{exponentiate, peak};
use crate::kernel::{Block, LANES, kernel};

/// Which keys each query of a batch may attend to.
#[derive(Clone)]
pub struct Attention {
    heads: usize,
    queries: Rc<Layout>,
    keys: Rc<Layout>,
    /// For each sequence of queries, the index of its sequence of keys.
    over: Rc<[usize]>,
    /// Whether later steps are hidden. If so, the queries are the last steps of the keys' sequence.
    causal: bool,
}

/// One sequence's rows among the queries and among the keys.
struct Rows {
    queries: Vec<usize>,
    keys: Vec<usize>,
}

impl Attention {
    /// Self-attention: each step attends to every step of its sequence.
    pub fn within(heads: usize, layout: &Rc<Layout>) -> Self {
        Self {
            heads,
            queries: layout.clone(),
            keys: layout.clone(),
            over: (0..layout.sequences()).collect(),
            causal: false,
        }
    }

    /// Masked self-attention: each step attends to itself and to earlier steps. In a search, the keys must
    /// start with those of the steps already done.
    pub fn causal(heads: usize, steps: &Steps<'_>) -> Self {
        let lengths = (0..steps.layout.sequences()).map(|sequence| steps.done + steps.layout.length(sequence));
        Self { keys: Rc::new(Layout::new(lengths)), causal: true, ..Self::within(heads, &steps.layout) }
    }

    /// Cross-attention: each of a decoder's steps attends to its source.
    pub fn across(heads: usize, steps: &Steps<'_>, sources: &Rc<Layout>) -> Self {
        Self { keys: sources.clone(), over: steps.sources.clone(), ..Self::within(heads, &steps.layout) }
    }

    /// Returns each query's context, and P. P has a column for each key, and its rows are ordered by
    /// sequence, then head, then step.
    pub fn apply(&self, tape: &mut Tape<'_>, queries: Var, keys: Var, values: Var) -> (Var, Var) {
        let pool = tape.pool();
        let size = tape[queries].columns() / self.heads;
        let mut context = pool.zeros(self.queries.rows(), size * self.heads);
        let mut all_weights = pool.zeros(self.queries.rows() * self.heads, self.keys.steps());
        let [mut q, mut k, mut v, mut k_transposed, mut p, mut out] = Default::default();
        let mut first = 0;
        for rows in self.sequences() {
            let [n, m] = [rows.queries.len(), rows.keys.len()];
            for head in (0..self.heads).map(|head| head * size..(head + 1) * size) {
                extract(&tape[queries], &rows.queries, &head, &mut q);
                extract(&tape[keys], &rows.keys, &head, &mut k);
                extract(&tape[values], &rows.keys, &head, &mut v);
                k.transpose_into(&mut k_transposed);
                product(&q, &k_transposed, &mut p);
                softmax(p.all_mut(), m, if self.causal { m - n + 1 } else { m }, scale(size));
                product(&p, &v, &mut out);
                deposit(&out, &mut context, &rows.queries, &head);
                for step in 0..n {
                    all_weights.row_mut(first + step)[..p.width()].copy_from_slice(p.row(step));
                }
                first += n;
            }
        }
        let weights = tape.constant(all_weights);
        let attention = self.clone();
        let context = tape.record(context, move |all, gradient, gradients, _| {
            attention.backward([queries, keys, values], weights, gradient, all, gradients);
        });
        (context, weights)
    }

    fn backward(
        &self,
        inputs: [Var; 3],
        weights: Var,
        by_context: &Matrix,
        all: &Values<'_>,
        gradients: &mut Gradients<'_>,
    ) {
        let [queries, keys, values] = inputs;
        let size = by_context.columns() / self.heads;
        let [mut q, mut k, mut v, mut v_transposed, mut p, mut by_out, mut by_p, mut share] = Default::default();
        let mut first = 0;
        for rows in self.sequences() {
            let [n, m] = [rows.queries.len(), rows.keys.len()];
            for head in (0..self.heads).map(|head| head * size..(head + 1) * size) {
                extract(&all[queries], &rows.queries, &head, &mut q);
                extract(&all[keys], &rows.keys, &head, &mut k);
                extract(&all[values], &rows.keys, &head, &mut v);
                extract(by_context, &rows.queries, &head, &mut by_out);
                Matrix::reshape(&mut p, n, m);
                for step in 0..n {
                    p.row_mut(step).copy_from_slice(&all[weights].row(first + step)[..m.div_ceil(LANES)]);
                }
                first += n;

                outer_products(&p, &by_out, &mut share);
                deposit(&share, gradients.of(values), &rows.keys, &head);
                v.transpose_into(&mut v_transposed);
                product(&by_out, &v_transposed, &mut by_p);
                through_softmax(by_p.all_mut(), p.all(), p.width(), scale(size));
                outer_products(&by_p, &q, &mut share);
                deposit(&share, gradients.of(keys), &rows.keys, &head);
                product(&by_p, &k, &mut by_out);
                deposit(&by_out, gradients.of(queries), &rows.queries, &head);
            }
        }
    }

    fn sequences(&self) -> impl Iterator<Item = Rows> {
        let rows = |(own, &other)| Rows { queries: self.queries.rows_of(own), keys: self.keys.rows_of(other) };
        self.over.iter().enumerate().map(rows)
    }
}

fn scale(size: usize) -> f32 {
    1.0 / (size as f32).sqrt()
}

fn product(left: &Matrix, right: &Matrix, to: &mut Matrix) {
    to.reset(left.rows(), right.columns());
    to.add_product(left.view(), right);
}

fn outer_products(left: &Matrix, right: &Matrix, to: &mut Matrix) {
    to.reset(left.columns(), right.columns());
    to.add_outer_products(left.view(), right.blocks(0..right.rows()));
}

/// Copies out one head's columns of some rows.
fn extract(from: &Matrix, rows: &[usize], columns: &Range<usize>, to: &mut Matrix) {
    to.reshape(rows.len(), columns.len());
    let [from_width, width] = [from.width(), to.width()];
    let from = from.all();
    for (to, &row) in to.all_mut().chunks_exact_mut(width).zip(rows) {
        let row = &from[row * from_width..][..from_width];
        if columns.len().is_multiple_of(LANES) {
            to.iter_mut().zip(&row[columns.start / LANES..]).for_each(|(to, from)| *to = *from);
        } else {
            to[width - 1] = Block::ZERO;
            Block::flat_mut(to)[..columns.len()].copy_from_slice(&Block::flat(row)[columns.clone()]);
        }
    }
}

/// Adds a matrix to one head's columns of some rows.
fn deposit(from: &Matrix, to: &mut Matrix, rows: &[usize], columns: &Range<usize>) {
    let pitch = to.width() * LANES;
    let to = Block::flat_mut(to.all_mut());
    for (from, &row) in from.all().chunks_exact(from.width()).zip(rows) {
        to[row * pitch..][columns.clone()].iter_mut().zip(Block::flat(from)).for_each(|(sum, term)| *sum += term);
    }
}

kernel! {
    /// Replaces each row of scores by the softmax of `scale` times it. A row has `keys` scores, and
    /// row i takes only its first `visible + i` into account.
    fn softmax<V>(scores: &mut [Block], keys: usize, visible: usize, scale: f32) {
        for (step, row) in scores.chunks_exact_mut(keys.div_ceil(LANES)).enumerate() {
            let visible = keys.min(visible + step);
            let (seen, hidden) = row.split_at_mut(visible.div_ceil(LANES));
            hidden.fill(Block::ZERO);
            for block in &mut *seen {
                *block = (V::load(block) * V::splat(scale)).block();
            }
            let total = exponentiate::<V>(seen, visible, peak::<V>(seen, visible));
            for block in seen {
                // Weights too small to matter would make subnormal numbers later, which are slow.
                let weight = V::load(block) * V::splat(1.0 / total);
                *block = weight.if_less(V::splat(1e-12), V::zero(), weight).block();
            }
        }
    }

    /// Turns the gradient of P into that of the scores, in place.
    fn through_softmax<V>(gradients: &mut [Block], weights: &[Block], width: usize, scale: f32) {
        for (gradients, weights) in gradients.chunks_exact_mut(width).zip(weights.chunks_exact(width)) {
            let mut mean = V::zero();
            for (gradient, weight) in gradients.iter().zip(weights) {
                mean = V::load(gradient).mul_add(V::load(weight), mean);
            }
            let mean = V::splat(mean.sum());
            for (gradient, weight) in gradients.iter_mut().zip(weights) {
                *gradient = ((V::load(gradient) - mean) * V::load(weight) * V::splat(scale)).block();
            }
        }
    }
}
