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
use super::tape::{Slopes, Tape, Values};
use super::weights::Var;
use crate::kernel::softmax::{exponentiate, peak};
use crate::kernel::{Block, LANES, kernel};

/// Who may look at what.
#[derive(Clone)]
pub struct Attention {
    heads: usize,
    queries: Rc<Layout>,
    keys: Rc<Layout>,
    /// For each sequence of queries, the sequence of keys that it looks at.
    over: Rc<[usize]>,
    /// The queries are the last steps of the keys' own sequence, and none sees a later step.
    causal: bool,
}

/// One sequence's rows among the queries and among the keys.
struct Rows {
    queries: Vec<usize>,
    keys: Vec<usize>,
}

impl Attention {
    /// Each step of a sequence looks at all its steps.
    pub fn within(heads: usize, layout: &Rc<Layout>) -> Self {
        Self {
            heads,
            queries: layout.clone(),
            keys: layout.clone(),
            over: (0..layout.sequences()).collect(),
            causal: false,
        }
    }

    /// Each of a decoder's steps looks at itself and those before it. If some are done, their keys come first.
    pub fn causal(heads: usize, steps: &Steps<'_>) -> Self {
        let lengths = (0..steps.layout.sequences()).map(|sequence| steps.done + steps.layout.length(sequence));
        Self { keys: Rc::new(Layout::new(lengths)), causal: true, ..Self::within(heads, &steps.layout) }
    }

    /// Each of a decoder's steps looks at its source.
    pub fn across(heads: usize, steps: &Steps<'_>, sources: &Rc<Layout>) -> Self {
        Self { keys: sources.clone(), over: steps.sources.clone(), ..Self::within(heads, &steps.layout) }
    }

    /// The context for each query, and the weights P. Those have a column for each key, and a row for
    /// each sequence, head and step, in that order.
    pub fn apply(&self, tape: &mut Tape<'_>, queries: Var, keys: Var, values: Var) -> (Var, Var) {
        let pool = tape.pool();
        let size = tape[queries].columns() / self.heads;
        let mut context = pool.zeros(self.queries.rows(), size * self.heads);
        let mut all_weights = pool.zeros(self.queries.rows() * self.heads, self.keys.steps());
        let [mut q, mut k, mut v, mut k_turned, mut p, mut out] = Default::default();
        let mut first = 0;
        for rows in self.sequences() {
            let [n, m] = [rows.queries.len(), rows.keys.len()];
            for head in (0..self.heads).map(|head| head * size..(head + 1) * size) {
                extract(&tape[queries], &rows.queries, &head, &mut q);
                extract(&tape[keys], &rows.keys, &head, &mut k);
                extract(&tape[values], &rows.keys, &head, &mut v);
                k.transpose_into(&mut k_turned);
                product(&q, &k_turned, &mut p);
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
        let context = tape.record(context, move |all, slope, slopes, _| {
            attention.backward([queries, keys, values], weights, slope, all, slopes);
        });
        (context, weights)
    }

    fn backward(&self, inputs: [Var; 3], weights: Var, by_context: &Matrix, all: &Values<'_>, slopes: &mut Slopes<'_>) {
        let [queries, keys, values] = inputs;
        let size = by_context.columns() / self.heads;
        let [mut q, mut k, mut v, mut v_turned, mut p, mut by_out, mut by_p, mut share] = Default::default();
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
                deposit(&share, slopes.of(values), &rows.keys, &head);
                v.transpose_into(&mut v_turned);
                product(&by_out, &v_turned, &mut by_p);
                through_softmax(by_p.all_mut(), p.all(), p.width(), scale(size));
                outer_products(&by_p, &q, &mut share);
                deposit(&share, slopes.of(keys), &rows.keys, &head);
                product(&by_p, &k, &mut by_out);
                deposit(&by_out, slopes.of(queries), &rows.queries, &head);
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
    /// The softmax of `scale` times each row of `keys` scores. The first row sees `visible` of them,
    /// and each row one more than the last.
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

    /// Turns the slopes by the weights into those by the scores.
    fn through_softmax<V>(slopes: &mut [Block], weights: &[Block], width: usize, scale: f32) {
        for (slopes, weights) in slopes.chunks_exact_mut(width).zip(weights.chunks_exact(width)) {
            let mut mean = V::zero();
            for (slope, weight) in slopes.iter().zip(weights) {
                mean = V::load(slope).mul_add(V::load(weight), mean);
            }
            let mean = V::splat(mean.sum());
            for (slope, weight) in slopes.iter_mut().zip(weights) {
                *slope = ((V::load(slope) - mean) * V::load(weight) * V::splat(scale)).block();
            }
        }
    }
}
