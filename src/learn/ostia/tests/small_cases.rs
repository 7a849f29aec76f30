//! Cases that other implementations get wrong. Each holds in every order of merging and of the symbols.

use super::*;
use crate::learn::Translation;

/// The model of each order, under enough seeds to meet both orders of two symbols. Every pair comes back.
fn models(pairs: &[(&str, &str)]) -> Vec<Box<dyn Model>> {
    let data = Arc::new(TrainingSet::from_words(pairs));
    let runs = ORDERS.iter().flat_map(|order| (1..=6).map(move |seed| (json!({ "order": order }), seed)));
    let models: Vec<_> = runs.map(|(keys, seed)| learn(keys, &data, seed)).collect();
    for (model, (input, output)) in models.iter().flat_map(|model| pairs.iter().map(move |pair| (model, pair))) {
        assert_eq!(say(model.as_ref(), input), *output);
    }
    models
}

/// The translation, or why there is none.
fn say(model: &dyn Model, input: &str) -> String {
    let mut alphabets = model.alphabets().clone();
    let input = alphabets.source.intern_words(input);
    let Translation { output, note } = model.translate(&[&input], &mut alphabets).remove(0);
    note.map_or_else(|| alphabets.target.spell(&output), |note| note.explain(&input, &alphabets.source))
}

#[test]
fn what_all_outputs_share_is_the_initial_output() {
    for model in models(&[("a b", "x"), ("b a b", "x")]) {
        let machine = model.machine().unwrap();
        assert_eq!((machine.states.len(), machine.alphabets.target.spell(&machine.initial).as_str()), (1, "x"));
    }
    models(&[("a", "x y"), ("b", "x z")]);
    models(&[("a a", "x")]);
}

#[test]
fn remainders_are_pushed_back_on_both_sides() {
    for model in models(&[("", ""), ("a b", "y"), ("b a", "y")]) {
        assert_eq!(model.machine().unwrap().states.len(), 1);
    }
}

#[test]
fn no_final_output_is_invented() {
    for model in models(&[("", ""), ("a a", "x"), ("b", "y")]) {
        assert!(say(model.as_ref(), "a").ends_with("which is not final"));
    }
}

#[test]
fn the_empty_input_has_an_output_too() {
    for model in models(&[("", "x"), ("a", "x y"), ("a a", "x y y")]) {
        assert_eq!(say(model.as_ref(), "a a a"), "x y y y");
    }
    models(&[("", "")]);
}

#[test]
fn of_conflicting_outputs_the_most_frequent_is_learned() {
    let pairs = [("a", "x"), ("a", "y"), ("a", "y"), ("b", "x"), ("b", "x z"), ("", "z"), ("", "")];
    for order in ORDERS {
        let model = learn(json!({ "order": order }), &Arc::new(TrainingSet::from_words(&pairs)), 1);
        assert_eq!(["a", "b", ""].map(|input| say(model.as_ref(), input)), ["y", "x", "z"]);
    }
}

#[test]
fn an_unknown_symbol_is_named_and_never_skipped() {
    for model in models(&[("", ""), ("a", "x"), ("a a", "x x")]) {
        assert_eq!(say(model.as_ref(), "a z a"), "rejected: `z` (symbol 2) is not in the model's alphabet");
    }
}

#[test]
fn no_symbol_is_reserved() {
    models(&[("a", "*")]);
    models(&[("a", "*"), ("*", "_ |"), ("_ |", "} #"), ("} #", "")]);
}

#[test]
fn an_output_may_be_far_longer_than_its_input() {
    models(&[("a", "x y x y x y x"), ("b", "y"), ("a b", "x y x y x y x y y y y y y")]);
}

#[test]
fn long_pairs_need_no_stack() {
    let long = |word: &str, last: &str| format!("{}{last}", word.repeat(20_000));
    let pairs = [(long("a ", "a"), long("x ", "x")), (long("a ", "b"), long("x ", "y")), (long("b ", "a"), "y".into())];
    let data = Arc::new(TrainingSet::from_words(&pairs));
    let check = move || {
        for order in ORDERS {
            let model = learn(json!({ "order": order }), &data, 1);
            assert!(pairs.iter().all(|(input, output)| say(model.as_ref(), input) == *output));
        }
    };
    std::thread::Builder::new().stack_size(256 << 10).spawn(check).unwrap().join().unwrap();
}
