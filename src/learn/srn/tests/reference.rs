//! The net and its trainers as a textbook has them: in double precision, with one-hot inputs, and
//! with every weight changed at every update.

use crate::learn::srn::keys::Srn;
use crate::learn::srn::keys::{AdamSettings, OnlineSettings};
use crate::learn::srn::network::Shape;
use crate::nn::Weights;
use crate::symbol::{Pair, Symbol};

#[derive(Clone)]
pub struct Reference {
    pub shape: Shape,
    /// The five matrices, end to end.
    pub weights: Vec<f64>,
}

pub fn flattened(weights: &Weights) -> Vec<f64> {
    weights.matrices().flat_map(|matrix| matrix.view()).map(|&value| f64::from(value)).collect()
}

fn logistic(sum: f64) -> f64 {
    1.0 / (1.0 + (-sum).exp())
}

impl Reference {
    /// Where the weight is from a unit of `[window, context, bias]` to a hidden unit.
    fn to_hidden(&self, from: usize, unit: usize) -> usize {
        from * self.shape.hidden + unit
    }

    /// Where the weight is from a unit of `[hidden, bias]` to an output.
    fn to_output(&self, from: usize, output: usize) -> usize {
        let hidden = self.shape.hidden;
        let outputs = self.shape.outputs();
        let first = self.weights.len() - outputs * (hidden + 1);
        first + if from < hidden { output * hidden + from } else { outputs * hidden + output }
    }

    /// The window, the context and the bias.
    fn below(&self, source: &[Symbol], step: usize, context: &[f64]) -> Vec<f64> {
        let at = |place: usize| (step + place).checked_sub(self.shape.window[0]).and_then(|at| source.get(at));
        let one_hot = |symbol| (0..self.shape.places()).map(move |place| f64::from(at(place) == Some(&symbol)));
        let window = (0..self.shape.source_symbols).map(Symbol::from_index).flat_map(one_hot);
        window.chain(context.iter().copied()).chain([1.0]).collect()
    }

    fn hidden(&self, below: &[f64]) -> Vec<f64> {
        let sum = |unit| below.iter().enumerate().map(|(from, x)| x * self.weights[self.to_hidden(from, unit)]).sum();
        (0..self.shape.hidden).map(sum).map(logistic).collect()
    }

    pub fn output_sums(&self, hidden: &[f64]) -> Vec<f64> {
        let units = || hidden.iter().chain(&[1.0]).enumerate();
        let sum = |output| units().map(|(from, h)| h * self.weights[self.to_output(from, output)]).sum();
        (0..self.shape.outputs()).map(sum).collect()
    }

    /// The starting context, then the hidden values after each step.
    pub fn states(&self, source: &[Symbol], steps: usize) -> Vec<Vec<f64>> {
        let mut states = vec![vec![f64::from(self.shape.initial_context); self.shape.hidden]];
        for step in 0..steps {
            states.push(self.hidden(&self.below(source, step, &states[step])));
        }
        states
    }

    /// The mean over a batch's word steps.
    pub fn cross_entropy(&self, batch: &[Pair<'_>], smoothing: f64) -> f64 {
        let mut costs = Vec::new();
        for pair in batch {
            for (step, hidden) in self.states(pair.source, pair.target.len() + 1)[1..].iter().enumerate() {
                let sums = self.output_sums(hidden);
                let log_total = sums.iter().map(|sum| sum.exp()).sum::<f64>().ln();
                let mean = sums.iter().sum::<f64>() / sums.len() as f64;
                costs.push(
                    log_total - smoothing * mean - (1.0 - smoothing) * sums[self.shape.wanted(pair.target, step)],
                );
            }
        }
        costs.iter().sum::<f64>() / costs.len() as f64
    }

    /// Summed over a pair's steps, each of which takes its context as given.
    pub fn squared_error(&self, pair: Pair<'_>, contexts: &[Vec<f64>]) -> f64 {
        let cost = |step: usize| {
            let sums = self.output_sums(&self.hidden(&self.below(pair.source, step, &contexts[step])));
            let wanted = self.shape.wanted(pair.target, step);
            sums.iter().enumerate().map(|(o, &sum)| (f64::from(o == wanted) - logistic(sum)).powi(2)).sum::<f64>()
        };
        0.5 * (0..=pair.target.len()).map(cost).sum::<f64>()
    }

    /// By central differences.
    pub fn numerical_gradient(&self, cost: impl Fn(&Self) -> f64) -> Vec<f64> {
        let nudged = |index: usize, by: f64| {
            let mut other = self.clone();
            other.weights[index] += by;
            cost(&other)
        };
        (0..self.weights.len()).map(|index| (nudged(index, 1e-5) - nudged(index, -1e-5)) / 2e-5).collect()
    }

    /// Trains on the pairs in the order given.
    pub fn train_online(&mut self, recipe: &Srn, online: OnlineSettings, pairs: &[Pair<'_>]) {
        let [momentum, flat_spot] = [online.momentum, online.flat_spot].map(f64::from);
        let mut moves = vec![0.0; self.weights.len()];
        for epoch in 0..recipe.epochs {
            let rate = f64::from(recipe.rate) * (1.0 - epoch as f64 / recipe.epochs as f64);
            for &pair in pairs {
                let mut context = self.states(pair.source, 0).remove(0);
                for step in 0..=pair.target.len() {
                    let descent = self.descent(pair, step, &mut context, flat_spot);
                    for ((weight, last), descent) in self.weights.iter_mut().zip(&mut moves).zip(descent) {
                        *last = rate * descent + momentum * *last;
                        *weight += *last;
                    }
                }
            }
            let steps: usize = pairs.iter().map(|pair| pair.target.len() + 1).sum();
            let keep = (-f64::from(recipe.decay) * rate * steps as f64).exp();
            self.weights.iter_mut().for_each(|weight| *weight *= keep);
        }
    }

    /// Each weight's delta times its input. The hidden values become the context.
    fn descent(&self, pair: Pair<'_>, step: usize, context: &mut Vec<f64>, flat_spot: f64) -> Vec<f64> {
        let below = self.below(pair.source, step, context);
        *context = self.hidden(&below);
        let mut descent = vec![0.0; self.weights.len()];
        let mut errors = vec![0.0; context.len() + 1];
        for (output, y) in self.output_sums(context).into_iter().map(logistic).enumerate() {
            let delta = (f64::from(output == self.shape.wanted(pair.target, step)) - y) * (y * (1.0 - y) + flat_spot);
            for (from, h) in context.iter().chain(&[1.0]).enumerate() {
                descent[self.to_output(from, output)] = delta * h;
                errors[from] += delta * self.weights[self.to_output(from, output)];
            }
        }
        for (unit, h) in context.iter().enumerate() {
            for (from, x) in below.iter().enumerate() {
                descent[self.to_hidden(from, unit)] = (h * (1.0 - h) + flat_spot) * errors[unit] * x;
            }
        }
        descent
    }

    /// One update for each batch, with the gradient that `gradient` gives.
    pub fn train_adam(
        &mut self,
        recipe: &Srn,
        adam: AdamSettings,
        batches: &[&[Pair<'_>]],
        gradient: impl Fn(&Self, &[Pair<'_>]) -> Vec<f64>,
    ) {
        let keys = [adam.beta1, adam.beta2, adam.epsilon, adam.clip, recipe.decay, adam.sparsity.unwrap()];
        let [beta1, beta2, epsilon, clip, decay, sparsity] = keys.map(f64::from);
        let inputs = self.to_hidden(self.shape.source_symbols * self.shape.places(), 0);
        let mut moments = vec![(0.0, 0.0); self.weights.len()];
        for (done, batch) in batches.iter().enumerate() {
            let rate = f64::from(recipe.rate) * (1.0 - done as f64 / batches.len() as f64);
            let gradient = gradient(self, batch);
            let scale = (clip / gradient.iter().map(|g| g * g).sum::<f64>().sqrt()).min(1.0);
            let [start1, start2] = [beta1, beta2].map(|beta| 1.0 - beta.powi(done as i32 + 1));
            for (index, (weight, (first, second))) in self.weights.iter_mut().zip(&mut moments).enumerate() {
                *first = beta1 * *first + (1.0 - beta1) * scale * gradient[index];
                *second = beta2 * *second + (1.0 - beta2) * (scale * gradient[index]).powi(2);
                *weight =
                    *weight * (1.0 - decay * rate) - rate * *first / start1 / ((*second / start2).sqrt() + epsilon);
                if index < inputs {
                    *weight = weight.signum() * (weight.abs() - sparsity * rate).max(0.0);
                }
            }
        }
    }
}
