//! The gradients against numerical ones, and the trainers and translation against the reference.

use std::sync::Arc;

use serde_json::{Value, json};

use super::{random_pairs, recipe};
use crate::learn::srn::adam::Adam;
use crate::learn::srn::backprop::{Backprop, JOB_ROWS};
use crate::learn::srn::codes::{MultipliedOut, multiplied_out};
use crate::learn::srn::network::{Network, Shape};
use crate::learn::srn::online::Online;
use crate::learn::srn::settings::{AdamSettings, OnlineSettings, Setup, Srn};
use crate::nn::epochs::{Tally, Trainer};
use crate::nn::{Var, Weights};
use crate::random::Random;
use crate::symbol::{Pair, Symbol};
use crate::task::TrainingSet;

/// The net and its trainers as a textbook has them: in double precision, with one-hot inputs, and
/// with every weight changed at every update.
#[derive(Clone)]
struct Reference {
    shape: Shape,
    /// The five matrices, end to end.
    weights: Vec<f64>,
}

fn flattened(weights: &Weights) -> Vec<f64> {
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

    fn output_sums(&self, hidden: &[f64]) -> Vec<f64> {
        let units = || hidden.iter().chain(&[1.0]).enumerate();
        let sum = |output| units().map(|(from, h)| h * self.weights[self.to_output(from, output)]).sum();
        (0..self.shape.outputs()).map(sum).collect()
    }

    /// The starting context, then the hidden values after each step.
    fn states(&self, source: &[Symbol], steps: usize) -> Vec<Vec<f64>> {
        let mut states = vec![vec![f64::from(self.shape.initial_context); self.shape.hidden]];
        for step in 0..steps {
            states.push(self.hidden(&self.below(source, step, &states[step])));
        }
        states
    }

    /// The mean over a batch's word steps.
    fn cross_entropy(&self, batch: &[Pair<'_>], smoothing: f64) -> f64 {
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
    fn squared_error(&self, pair: Pair<'_>, contexts: &[Vec<f64>]) -> f64 {
        let cost = |step: usize| {
            let sums = self.output_sums(&self.hidden(&self.below(pair.source, step, &contexts[step])));
            let wanted = self.shape.wanted(pair.target, step);
            sums.iter().enumerate().map(|(o, &sum)| (f64::from(o == wanted) - logistic(sum)).powi(2)).sum::<f64>()
        };
        0.5 * (0..=pair.target.len()).map(cost).sum::<f64>()
    }

    /// By central differences.
    fn numerical_gradient(&self, cost: impl Fn(&Self) -> f64) -> Vec<f64> {
        let nudged = |index: usize, by: f64| {
            let mut other = self.clone();
            other.weights[index] += by;
            cost(&other)
        };
        (0..self.weights.len()).map(|index| (nudged(index, 1e-5) - nudged(index, -1e-5)) / 2e-5).collect()
    }

    /// Trains on the pairs in the order given.
    fn train_online(&mut self, recipe: &Srn, online: OnlineSettings, pairs: &[Pair<'_>]) {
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
    fn train_adam(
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

fn weights_from(shape: &Shape, mut values: impl Iterator<Item = f32>) -> Weights {
    let mut weights = Weights::zeros(&shape.blueprint(0.0));
    for matrix in weights.matrices_mut() {
        matrix.view_mut().iter_mut().for_each(|weight| *weight = values.next().unwrap());
    }
    weights
}

/// A training on these pairs, with a random net and its copy as a reference.
fn set_up(keys: Value, data: &Arc<TrainingSet>) -> (Arc<Setup>, Weights, Reference) {
    let settings = recipe(keys);
    let shape = settings.shape(data.alphabets.source.len(), data.alphabets.target.len());
    let mut random = Random::new(1, "weights");
    let weights = weights_from(&shape, std::iter::repeat_with(|| random.within(0.5)));
    let reference = Reference { shape, weights: flattened(&weights) };
    (Arc::new(Setup { settings, shape, data: data.clone(), seed: 1, warm_start: None }), weights, reference)
}

/// Trains on the pairs in their own order, a few at a time. Gives the cost, and the settled weights.
fn train(mut trainer: impl Trainer, setup: &Setup, mut weights: Weights) -> (f64, Vec<f64>) {
    let order: Vec<u32> = (0..setup.data.pairs.len() as u32).collect();
    let mut state = trainer.start();
    let mut cost = 0.0;
    for epoch in 0..setup.settings.epochs {
        for some in order.chunks(14) {
            let tally = trainer.learn(&mut state, &mut weights, epoch, some);
            assert_eq!(tally.pairs, some.len());
            cost += tally.cost;
        }
        trainer.end_epoch(&mut state, &mut weights, epoch);
    }
    trainer.settle(&state, &mut weights);
    (cost, flattened(&weights))
}

/// A batch's tally and gradient, and how often it paused.
fn backprop(shape: Shape, weights: &Weights, batch: &[Pair<'_>]) -> (Tally, Vec<f64>, usize) {
    let mut gradient = Weights::zeros(&shape.blueprint(0.0));
    let mut backprop = Backprop::new(shape, 0.1);
    let mut tries = std::iter::repeat_with(|| backprop.advance(weights, batch, &mut gradient)).enumerate();
    let (pauses, tally) = tries.find_map(|(pauses, tally)| Some((pauses, tally?))).unwrap();
    (tally, flattened(&gradient), pauses)
}

#[track_caller]
fn assert_close(got: &[f64], wanted: &[f64], tolerance: f64) {
    assert_eq!(got.len(), wanted.len());
    for (index, (got, wanted)) in got.iter().zip(wanted).enumerate() {
        assert!((got - wanted).abs() < tolerance, "number {index} is {got}, not {wanted}");
    }
}

#[test]
fn back_propagation_through_time_gives_the_numerical_gradient() {
    for (hidden, targets, pairs) in [(18, 19, 4), (2, 3, JOB_ROWS + 50)] {
        let data = random_pairs(pairs, [3, targets], 0..7);
        let (setup, weights, reference) = set_up(json!({ "hidden": hidden, "window": [1, 2] }), &data);
        let batch = data.pairs.iter().collect::<Vec<_>>();
        let (tally, gradient, _) = backprop(setup.shape, &weights, &batch);
        assert_close(&[tally.cost / tally.word_steps as f64], &[reference.cross_entropy(&batch, 0.1)], 1e-5);
        assert_close(&gradient, &reference.numerical_gradient(|net| net.cross_entropy(&batch, 0.1)), 1e-6);
    }
}

#[test]
fn a_large_batch_pauses_and_gives_the_gradient_of_a_small_one_that_it_repeats() {
    let data = random_pairs(3, [3, 3], 2..5);
    let (setup, weights, _) = set_up(json!({ "hidden": 400, "window": [0, 0] }), &data);
    let batch = data.pairs.iter().collect::<Vec<_>>();
    let (_, small, _) = backprop(setup.shape, &weights, &batch);
    let (_, large, pauses) = backprop(setup.shape, &weights, &batch.repeat(300));
    assert!(pauses > 0);
    assert_close(&large, &small, 1e-3);
}

#[test]
fn online_descends_the_numerical_gradient_with_the_context_held() {
    const RATE: f64 = 1e-3;
    let data = random_pairs(1, [3, 3], 4..5);
    let keys = json!({
        "trainer": "online", "hidden": 18, "window": [1, 1], "rate": RATE, "flat_spot": 0, "epochs": 1, "decay": 0,
    });
    let (setup, weights, reference) = set_up(keys, &data);
    let online = setup.settings.online.unwrap();
    let pair = data.pairs.get(0);
    let (cost, trained) = train(Online::new(setup.clone(), online), &setup, weights);
    let descended = reference.weights.iter().zip(trained).map(|(before, after)| (before - after) / RATE);
    let contexts = reference.states(pair.source, pair.target.len());
    assert_close(&[cost], &[reference.squared_error(pair, &contexts)], 1e-2);
    let gradient = reference.numerical_gradient(|net| net.squared_error(pair, &contexts));
    assert_close(&descended.collect::<Vec<_>>(), &gradient, 1e-3);
}

#[test]
fn online_with_its_late_updates_trains_like_the_reference() {
    let data = random_pairs(40, [12, 40], 0..7);
    let pairs: Vec<_> = data.pairs.iter().collect();
    for momentum in [0.0, 0.6] {
        let keys = json!({
            "trainer": "online", "hidden": 18, "window": [2, 1], "epochs": 2, "momentum": momentum, "decay": 1e-3,
        });
        let (setup, weights, mut reference) = set_up(keys, &data);
        let online = setup.settings.online.unwrap();
        let (_, trained) = train(Online::new(setup.clone(), online), &setup, weights);
        reference.train_online(&setup.settings, online, &pairs);
        assert_close(&trained, &reference.weights, 2e-5);
    }
}

#[test]
fn adam_with_its_late_updates_trains_like_the_reference() {
    let few = random_pairs(30, [25, 4], 0..5);
    let all: Vec<_> = few.pairs.iter().collect();
    // Most symbols lie idle for so long that their moments die out, and then come back.
    let pairs = [all.clone(), all[..6].repeat(100), all].concat();
    let mut data = TrainingSet { alphabets: few.alphabets.clone(), ..TrainingSet::default() };
    pairs.iter().for_each(|pair| data.pairs.push(pair.source.to_vec(), pair.target.to_vec()));
    let keys = json!({ "hidden": 4, "window": [1, 1], "epochs": 1, "batch": 2, "rate": 0.003, "epsilon": 1e-4 });
    let (setup, weights, mut reference) = set_up(keys, &Arc::new(data));
    let adam = setup.settings.adam.unwrap();
    let (_, trained) = train(Adam::new(setup.clone(), adam), &setup, weights);

    let gradient = |net: &Reference, batch: &[Pair<'_>]| {
        backprop(net.shape, &weights_from(&net.shape, net.weights.iter().map(|&weight| weight as f32)), batch).1
    };
    reference.train_adam(&setup.settings, adam, &pairs.chunks(2).collect::<Vec<_>>(), gradient);
    assert_close(&trained, &reference.weights, 2e-5);
}

#[test]
fn inputs_that_run_side_by_side_each_get_the_sums_of_the_reference() {
    let data = random_pairs(70, [5, 20], 0..9);
    let (setup, weights, reference) = set_up(json!({ "hidden": 20, "window": [2, 3], "initial_context": 0.2 }), &data);
    let with_unknown = [Symbol(1), Symbol(99), Symbol(0)];
    let inputs: Vec<_> = data.pairs.sources().iter().chain([&with_unknown[..]]).collect();
    let mut steps = vec![0; inputs.len()];
    Network::new(setup.shape, weights).run(&inputs, |output| {
        let wanted = reference.output_sums(&reference.states(inputs[output.input], output.step + 1)[output.step + 1]);
        assert_close(&output.sums.iter().copied().map(f64::from).collect::<Vec<_>>(), &wanted, 1e-5);
        steps[output.input] += 1;
        output.step < inputs[output.input].len() + 3
    });
    assert!(steps.iter().zip(inputs).all(|(&steps, input)| steps == input.len() + 4));
}

#[test]
fn codes_have_the_numerical_gradient_of_the_net_that_they_multiply_out_to() {
    let data = random_pairs(4, [3, 4], 1..5);
    let settings = recipe(json!({ "hidden": 17, "window": [1, 0], "code": 2 }));
    let shape = settings.shape(data.alphabets.source.len(), data.alphabets.target.len());
    let mut random = Random::new(1, "codes");
    let mut weights = Weights::zeros(&shape.blueprint(0.0));
    weights.matrices_mut().for_each(|matrix| matrix.view_mut().map_inplace(|w| *w = random.within(0.7)));
    let batch: Vec<_> = data.pairs.iter().collect();
    let mut gradient = Weights::zeros(&shape.blueprint(0.0));
    MultipliedOut::new(shape).advance(&mut Backprop::new(shape, 0.1), &weights, &batch, &mut gradient).unwrap();
    for (part, gradients) in gradient.matrices().enumerate() {
        for (place, &gradient) in gradients.view().indexed_iter().step_by(3) {
            let cost = |nudge: f32| {
                let mut nudged = weights.clone();
                nudged[Var(part)].view_mut()[place] += nudge;
                let weights = flattened(&multiplied_out(&shape, &nudged));
                Reference { shape: shape.plain(), weights }.cross_entropy(&batch, 0.1)
            };
            assert!((f64::from(gradient) - (cost(0.01) - cost(-0.01)) / 0.02).abs() < 1e-4, "{part} at {place:?}");
        }
    }
}
