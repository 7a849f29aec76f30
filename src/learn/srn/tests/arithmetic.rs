//! The gradients against numerical ones, and the trainers and translation against the reference.

use std::sync::Arc;

use serde_json::{Value, json};

use super::reference::{Reference, flattened};
use super::{random_pairs, recipe};
use crate::learn::srn::adam::Adam;
use crate::learn::srn::backprop::{Backprop, JOB_ROWS};
use crate::learn::srn::keys::TrainerSettings;
use crate::learn::srn::lesson::Lesson;
use crate::learn::srn::network::{Network, Shape};
use crate::learn::srn::online::Online;
use crate::nn::Weights;
use crate::nn::epochs::{Tally, Trainer};
use crate::random::Random;
use crate::symbol::{Pair, Symbol};
use crate::task::TrainingSet;

fn weights_from(shape: &Shape, mut values: impl Iterator<Item = f32>) -> Weights {
    let mut weights = Weights::zeros(&shape.blueprint(0.0));
    for matrix in weights.matrices_mut() {
        matrix.view_mut().iter_mut().for_each(|weight| *weight = values.next().unwrap());
    }
    weights
}

/// A lesson on these pairs, and the same random net twice.
fn set_up(keys: Value, data: &Arc<TrainingSet>) -> (Arc<Lesson>, Weights, Reference) {
    let settings = recipe(keys);
    let shape = settings.shape(data.alphabets.source.len(), data.alphabets.target.len());
    let mut random = Random::new(1, "weights");
    let weights = weights_from(&shape, std::iter::repeat_with(|| random.within(0.5)));
    let reference = Reference { shape, weights: flattened(&weights) };
    (Arc::new(Lesson { settings, shape, data: data.clone(), seed: 1, start: None }), weights, reference)
}

/// Trains on the pairs in their own order, a few at a time. Gives the cost, and the settled weights.
fn train(mut trainer: impl Trainer, lesson: &Lesson, mut weights: Weights) -> (f64, Vec<f64>) {
    let order: Vec<u32> = (0..lesson.data.pairs.len() as u32).collect();
    let mut state = trainer.start();
    let mut cost = 0.0;
    for epoch in 0..lesson.settings.epochs {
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
        let (lesson, weights, reference) = set_up(json!({ "hidden": hidden, "window": [1, 2] }), &data);
        let batch = data.pairs.iter().collect::<Vec<_>>();
        let (tally, gradient, _) = backprop(lesson.shape, &weights, &batch);
        assert_close(&[tally.cost / tally.word_steps as f64], &[reference.cross_entropy(&batch, 0.1)], 1e-5);
        assert_close(&gradient, &reference.numerical_gradient(|net| net.cross_entropy(&batch, 0.1)), 1e-6);
    }
}

#[test]
fn a_large_batch_pauses_and_gives_the_gradient_of_a_small_one_that_it_repeats() {
    let data = random_pairs(3, [3, 3], 2..5);
    let (lesson, weights, _) = set_up(json!({ "hidden": 400, "window": [0, 0] }), &data);
    let batch = data.pairs.iter().collect::<Vec<_>>();
    let (_, small, _) = backprop(lesson.shape, &weights, &batch);
    let (_, large, pauses) = backprop(lesson.shape, &weights, &batch.repeat(300));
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
    let (lesson, weights, reference) = set_up(keys, &data);
    let TrainerSettings::Online(online) = lesson.settings.trainer else { unreachable!() };
    let pair = data.pairs.get(0);
    let (cost, trained) = train(Online::new(lesson.clone(), online), &lesson, weights);
    let slopes = reference.weights.iter().zip(trained).map(|(before, after)| (before - after) / RATE);
    let contexts = reference.states(pair.source, pair.target.len());
    assert_close(&[cost], &[reference.squared_error(pair, &contexts)], 1e-2);
    let gradient = reference.numerical_gradient(|net| net.squared_error(pair, &contexts));
    assert_close(&slopes.collect::<Vec<_>>(), &gradient, 1e-3);
}

#[test]
fn online_with_its_late_updates_trains_like_the_reference() {
    let data = random_pairs(40, [12, 40], 0..7);
    let pairs: Vec<_> = data.pairs.iter().collect();
    for momentum in [0.0, 0.6] {
        let keys = json!({
            "trainer": "online", "hidden": 18, "window": [2, 1], "epochs": 2, "momentum": momentum, "decay": 1e-3,
        });
        let (lesson, weights, mut reference) = set_up(keys, &data);
        let TrainerSettings::Online(online) = lesson.settings.trainer else { unreachable!() };
        let (_, trained) = train(Online::new(lesson.clone(), online), &lesson, weights);
        reference.train_online(&lesson.settings, online, &pairs);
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
    let (lesson, weights, mut reference) = set_up(keys, &Arc::new(data));
    let TrainerSettings::Adam(adam) = lesson.settings.trainer else { unreachable!() };
    let (_, trained) = train(Adam::new(lesson.clone(), adam), &lesson, weights);

    let gradient = |net: &Reference, batch: &[Pair<'_>]| {
        backprop(net.shape, &weights_from(&net.shape, net.weights.iter().map(|&weight| weight as f32)), batch).1
    };
    reference.train_adam(&lesson.settings, adam, &pairs.chunks(2).collect::<Vec<_>>(), gradient);
    assert_close(&trained, &reference.weights, 2e-5);
}

#[test]
fn inputs_that_run_side_by_side_each_get_the_sums_of_the_reference() {
    let data = random_pairs(70, [5, 20], 0..9);
    let (lesson, weights, reference) = set_up(json!({ "hidden": 20, "window": [2, 3], "initial_context": 0.2 }), &data);
    let with_unknown = [Symbol(1), Symbol(99), Symbol(0)];
    let inputs: Vec<_> = data.pairs.sources().iter().chain([&with_unknown[..]]).collect();
    let mut steps = vec![0; inputs.len()];
    Network::new(lesson.shape, weights).run(&inputs, |answer| {
        let wanted = reference.output_sums(&reference.states(inputs[answer.input], answer.step + 1)[answer.step + 1]);
        assert_close(&answer.sums.iter().copied().map(f64::from).collect::<Vec<_>>(), &wanted, 1e-5);
        steps[answer.input] += 1;
        answer.step < inputs[answer.input].len() + 3
    });
    assert!(steps.iter().zip(inputs).all(|(&steps, input)| steps == input.len() + 4));
}
