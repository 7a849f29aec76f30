//! The gradients against numerical ones, and the trainers and translation against the reference.

use serde_json::{Value, json};

use super::reference::{Reference, flattened};
use super::{random_pairs, recipe};
use crate::learn::srn::adam::Adam;
use crate::learn::srn::backprop::{Backprop, OUTPUT_ROWS};
use crate::learn::srn::network::{Network, Shape, Weights};
use crate::learn::srn::online::Online;
use crate::learn::srn::trainer::{Course, Trainer};
use crate::random::Random;
use crate::symbol::{Pair, Symbol};
use crate::task::TrainingSet;

fn weights_from(shape: &Shape, mut values: impl Iterator<Item = f32>) -> Weights {
    let mut weights = Weights::zeros(shape);
    for matrix in weights.matrices_mut() {
        (0..matrix.rows()).for_each(|row| matrix.values_mut(row).fill_with(|| values.next().unwrap()));
    }
    weights
}

/// A course on these pairs, and the same random net twice.
fn set_up(keys: Value, data: &TrainingSet) -> (Course, Weights, Reference) {
    let recipe = recipe(keys);
    let shape = recipe.shape(data.alphabets.source.len(), data.alphabets.target.len());
    let mut random = Random::new(1, "weights");
    let weights = weights_from(&shape, std::iter::repeat_with(|| random.within(0.5)));
    let reference = Reference { shape, weights: flattened(&weights) };
    (Course { recipe, shape, pairs: data.pairs.len() }, weights, reference)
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
    for (hidden, targets, pairs) in [(18, 19, 4), (3, 3, OUTPUT_ROWS / 2)] {
        let data = random_pairs(pairs, [3, targets], 0..7);
        let (course, weights, reference) = set_up(json!({ "hidden": hidden, "window": [1, 2] }), &data);
        let batch = data.pairs.iter().collect::<Vec<_>>();
        let mut gradient = Weights::zeros(&course.shape);
        let tally = Backprop::default().run(&course.shape, &weights, 0.1, &batch, &mut gradient);
        assert_close(&[tally.cost / tally.word_steps as f64], &[reference.cross_entropy(&batch, 0.1)], 1e-5);
        assert_close(&flattened(&gradient), &reference.numerical_gradient(|net| net.cross_entropy(&batch, 0.1)), 1e-6);
    }
}

#[test]
fn online_descends_the_numerical_gradient_with_the_context_held() {
    const RATE: f64 = 1e-3;
    let data = random_pairs(1, [3, 3], 4..5);
    let keys = json!({ "trainer": "online", "hidden": 18, "window": [1, 1], "rate": RATE, "flat_spot": 0 });
    let (course, mut weights, reference) = set_up(keys, &data);
    let pair = data.pairs.get(0);
    let tally = Online::new(&course).learn(&course, 0, &mut weights, &[pair]);
    let slopes = reference.weights.iter().zip(flattened(&weights)).map(|(before, after)| (before - after) / RATE);
    let contexts = reference.states(pair.source, pair.target.len());
    assert_close(&[tally.cost], &[reference.squared_error(pair, &contexts)], 1e-2);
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
        let (course, mut weights, mut reference) = set_up(keys, &data);
        let mut trainer = Online::new(&course);
        for epoch in 0..2 {
            for stretch in pairs.chunks(15) {
                trainer.learn(&course, epoch, &mut weights, stretch);
            }
            trainer.end_epoch(&course, epoch, &mut weights);
        }
        reference.train_online(&course.recipe, &pairs);
        assert_close(&flattened(&weights), &reference.weights, 2e-5);
    }
}

#[test]
fn adam_with_its_late_updates_trains_like_the_reference() {
    let data = random_pairs(30, [25, 4], 0..5);
    let all: Vec<_> = data.pairs.iter().collect();
    // Most symbols lie idle for so long that their moments die out, and then come back.
    let pairs = [all.clone(), all[..6].repeat(100), all].concat();
    let keys = json!({ "hidden": 4, "window": [1, 1], "epochs": 1, "batch": 2, "rate": 0.003, "epsilon": 1e-4 });
    let (mut course, mut weights, mut reference) = set_up(keys, &data);
    course.pairs = pairs.len();
    let mut trainer = Adam::new(&course);
    trainer.learn(&course, 0, &mut weights, &pairs);
    trainer.settle(&course, &mut weights);

    let gradient = |net: &Reference, batch: &[Pair<'_>]| {
        let weights = weights_from(&net.shape, net.weights.iter().map(|&weight| weight as f32));
        let mut gradient = Weights::zeros(&net.shape);
        Backprop::default().run(&net.shape, &weights, 0.1, batch, &mut gradient);
        flattened(&gradient)
    };
    reference.train_adam(&course.recipe, &pairs.chunks(2).collect::<Vec<_>>(), gradient);
    assert_close(&flattened(&weights), &reference.weights, 2e-5);
}

#[test]
fn inputs_that_run_side_by_side_each_get_the_sums_of_the_reference() {
    let data = random_pairs(70, [5, 20], 0..9);
    let (course, weights, reference) = set_up(json!({ "hidden": 20, "window": [2, 3], "initial_context": 0.2 }), &data);
    let with_unknown = [Symbol(1), Symbol(99), Symbol(0)];
    let inputs: Vec<_> = data.pairs.sources().iter().chain([&with_unknown[..]]).collect();
    let mut steps = vec![0; inputs.len()];
    Network::new(course.shape, weights).run(&inputs, |answer| {
        let wanted = reference.output_sums(&reference.states(inputs[answer.input], answer.step + 1)[answer.step + 1]);
        assert_close(&answer.sums.iter().copied().map(f64::from).collect::<Vec<_>>(), &wanted, 1e-5);
        steps[answer.input] += 1;
        answer.step < inputs[answer.input].len() + 3
    });
    assert!(steps.iter().zip(inputs).all(|(&steps, input)| steps == input.len() + 4));
}
