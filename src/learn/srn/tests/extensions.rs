//! Codes, pruning and priors.

use crate::eval::Metric;
use std::sync::Arc;

use serde_json::json;

use super::{random_pairs, recipe, small};
use crate::learn::contract::{self, relabelling};
use crate::learn::srn::codes::{Coded, multiplied_out};
use crate::learn::srn::keys::TrainerSettings;
use crate::learn::srn::lesson::Lesson;
use crate::learn::srn::tests::reference::{Reference, flattened};
use crate::learn::{LearnError, Model, Recipe, Take};
use crate::nn::{Var, Weights};
use crate::random::Random;
use crate::task::TrainingSet;

#[test]
fn codes_and_pruning_keep_the_contract() {
    contract::check("srn", small(json!({ "rate": 0.1, "code": 2 })), &relabelling());
    contract::check("srn", small(json!({ "rate": 0.1, "code": 2, "prune": true })), &relabelling());
    contract::check("srn", small(json!({ "trainer": "online", "prune": true })), &relabelling());
}

#[test]
fn codes_have_the_numerical_gradient_of_the_net_that_they_multiply_out_to() {
    let data = random_pairs(4, [3, 4], 1..5);
    let settings = recipe(json!({ "hidden": 17, "window": [1, 0], "code": 2 }));
    let TrainerSettings::Adam(adam) = settings.trainer else { unreachable!() };
    let shape = settings.shape(data.alphabets.source.len(), data.alphabets.target.len());
    let mut random = Random::new(1, "codes");
    let mut weights = Weights::zeros(&shape.blueprint(0.0));
    weights.matrices_mut().for_each(|matrix| matrix.view_mut().map_inplace(|w| *w = random.within(0.7)));
    let batch: Vec<_> = data.pairs.iter().collect();
    let mut trainer = Coded::new(Arc::new(Lesson { settings, shape, data: data.clone(), seed: 1, start: None }), adam);
    let (_, gradient) = trainer.advance(&weights, &batch).unwrap();
    for (part, slopes) in gradient.matrices().enumerate() {
        for (place, &slope) in slopes.view().indexed_iter().step_by(3) {
            let cost = |nudge: f32| {
                let mut nudged = weights.clone();
                nudged[Var(part)].view_mut()[place] += nudge;
                let weights = flattened(&multiplied_out(&shape, &nudged));
                Reference { shape: shape.plain(), weights }.cross_entropy(&batch, 0.1)
            };
            assert!((f64::from(slope) - (cost(0.01) - cost(-0.01)) / 0.02).abs() < 1e-4, "{part} at {place:?}");
        }
    }
}

#[test]
fn pruning_ends_with_a_smaller_net_that_is_still_right() {
    let data = relabelling();
    let learner = contract::train("srn", small(json!({ "hidden": 24, "rate": 0.1, "prune": true })), &data, 1);
    let units = learner.metrics()[&Metric::Units].number() as usize;
    assert!(units <= 6, "{units}");
    assert_eq!(learner.metrics()[&Metric::Weights], (units * (2 * 3 + units + 1 + 3) + 3).into());
    assert_eq!(right(&*learner.model(), &data), data.pairs.len());
}

fn right(model: &dyn Model, data: &TrainingSet) -> usize {
    let inputs: Vec<_> = data.pairs.sources().iter().collect();
    let outputs = model.translate(&inputs, &mut data.alphabets.clone());
    outputs.iter().zip(data.pairs.iter()).filter(|(got, pair)| got.output == pair.target).count()
}

#[test]
fn a_prior_is_copied_by_the_names_of_symbols_and_the_places_of_the_window() {
    let prior = contract::train("srn", small(json!({ "rate": 0.1 })), &relabelling(), 1).model();
    let with_prior = |keys| {
        let recipe = recipe(small(keys));
        let Take::Model(take) = Recipe::attachment(&recipe).unwrap().take else { unreachable!() };
        take(&*prior)
    };
    // With no rate and no weights of its own, all that it gets right is the prior's doing.
    let method = with_prior(json!({ "prior": "it", "window": [3, 2], "rate": 0, "spread": 0, "epochs": 1 })).unwrap();
    let mut pairs = vec![("A", "X")];
    pairs.extend([("a b b", "x y y"), ("b a", "y x"), ("b b a a", "y y x x")]);
    let data = Arc::new(TrainingSet::from_words(&pairs));
    let mut learner = crate::learn::contract::learner(&*method, data.clone(), 1, None).unwrap();
    while learner.step(&mut Vec::new()).unwrap() == crate::learn::Step::More {}
    assert_eq!(right(&*learner.model(), &data), 3);

    let strangers = Arc::new(TrainingSet::from_words(&[("p", "x")]));
    assert!(
        matches!(crate::learn::contract::learner(&*method, strangers, 1, None), Err(LearnError::Unfit(fault)) if fault.key == ["prior"])
    );
    assert!(with_prior(json!({ "prior": "it", "hidden": 9 })).unwrap_err().help.unwrap().contains("hidden = 5"));
}
