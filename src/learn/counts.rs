//! Every kind that learns heeds how often a pair occurs.

use std::sync::Arc;

use serde_json::{Value, json};

use super::{Categories, KINDS, Model, Recipe, contract};
use crate::task::TrainingSet;

/// Each way in which a kind learns strings. The nets are small, to be quick.
fn ways(kind: &str) -> Vec<Value> {
    let each = |key: &str, values: &[&str]| values.iter().map(|value| json!({ key: value })).collect::<Vec<_>>();
    match kind {
        "copy" | "predictions" | "ctc" => Vec::new(),
        "factored-dtrnn" => vec![json!({ "hidden": 16, "rank": 16, "epochs": 100, "rate": 0.02 })],
        "ostia" => {
            [each("order", &["level", "frequency", "data-driven"]), vec![json!({ "error_model": true })]].concat()
        }
        "rpni" => each("order", &["level", "data-driven"]),
        "dtrnn" => {
            [each("trainer", &["alopex", "gradient"]), vec![json!({ "trainer": "lexicon", "epochs": 300 })]].concat()
        }
        "srn" => each("trainer", &["adam", "online"]),
        "joint" => vec![json!({}), json!({ "epochs": 0 })],
        "stack" | "raam" => vec![json!({ "hidden": 16, "epochs": 100, "rate": 0.02 })],
        _ => vec![json!({ "hidden": 16, "embedding": 16, "epochs": 40, "rate": 0.02 })],
    }
}

fn translate(model: &dyn Model, source: &str) -> String {
    let mut alphabets = model.alphabets().clone();
    let input = alphabets.source.intern_words(source);
    let output = model.translate(&[&input], &mut alphabets).remove(0).output;
    alphabets.target.spell(&output)
}

/// Trains on `others` and on two outputs of one input. Each is the commonest in turn, with the other one above it
/// and then below it.
fn check(recipe: &dyn Recipe, input: &str, outputs: [&str; 2], others: [(&str, &str); 2], count: usize) {
    for [common, rare] in [outputs, [outputs[1], outputs[0]]] {
        let mut pairs = [vec![(input, rare)], others.to_vec(), vec![(input, common); count]].concat();
        for _ in 0..2 {
            let model = contract::train_by(recipe, &Arc::new(TrainingSet::from_words(&pairs)), 1).model();
            assert_eq!(translate(&*model, input), common, "{recipe:?} on {pairs:?}");
            pairs.reverse();
        }
    }
}

#[test]
fn the_commonest_output_wins_whatever_the_order_of_the_pairs() {
    for kind in KINDS {
        for keys in ways(kind.name) {
            let recipe = contract::resolve(kind.name, keys).unwrap();
            // These are traces, which every kind can learn.
            check(&*recipe, "g o", ["g o", "g ó"], [("k o", "k ó"), ("r o", "r ó")], 10);
        }
    }
}

#[test]
fn it_wins_against_words_that_resemble_it_and_against_found_classes() {
    for kind in ["joint", "ostia"] {
        let plain = contract::resolve(kind, json!({})).unwrap();
        for recipe in [Categories::AUTO.around(plain.clone()), plain] {
            for count in [2, 100] {
                check(&*recipe, "o g", ["o g", "ó g"], [("o k", "ó k"), ("o r", "ó r")], count);
            }
        }
    }
}

#[test]
fn a_net_too_small_for_every_word_learns_the_frequent_one() {
    let keys = json!({
        "trainer": "lexicon", "states": 1, "max_empty": 0, "end_marker": false, "write_late": false,
        "keep_best": false, "epochs": 300,
    });
    for (count, output) in [(1, "g ó"), (100, "g o")] {
        let pairs = [vec![("k o", "k ó"), ("r o", "r ó")], vec![("g o", "g o"); count]].concat();
        let model = contract::train("dtrnn", keys.clone(), &Arc::new(TrainingSet::from_words(&pairs)), 1).model();
        assert_eq!(translate(&*model, "g o"), output);
    }
}
