mod correcting;
mod reference;

use std::sync::Arc;

use serde_json::{Value, json};

use super::tree::NodeId;
use crate::codec;
use crate::fst::{RandomMachine, StateId, Transducer, shortest_difference};
use crate::learn::{Event, Model, Step, Translation, contract, kind};
use crate::random::Random;
use crate::symbol::Symbol;
use crate::task::TrainingSet;

const ORDERS: [&str; 3] = ["level", "frequency", "data-driven"];

fn learn(keys: Value, data: &Arc<TrainingSet>, seed: u64) -> Box<dyn Model> {
    contract::train("ostia", keys, data, seed).model()
}

fn random_machine(seed: u64) -> Transducer {
    let mut random = Random::new(seed, "shape");
    let [states, inputs, outputs] = [1 + random.below(8), 1 + random.below(4), 2 + random.below(3)];
    RandomMachine { states, inputs, outputs, max_write: 2, max_final: random.below(3), ..RandomMachine::default() }
        .draw(seed)
}

fn random_string(random: &mut Random, symbols: usize, longest: usize) -> Vec<Symbol> {
    (0..random.below(longest + 1)).map(|_| Symbol::from_index(random.below(symbols))).collect()
}

fn sample(machine: &Transducer, inputs: Vec<Vec<Symbol>>) -> Arc<TrainingSet> {
    let mut data = TrainingSet { alphabets: machine.alphabets.clone(), ..TrainingSet::default() };
    for input in inputs {
        data.pairs.push(input.clone(), machine.translate(&input).unwrap());
    }
    Arc::new(data)
}

fn random_sample(machine: &Transducer, pairs: usize, seed: u64) -> Arc<TrainingSet> {
    let mut random = Random::new(seed, "inputs");
    sample(machine, (0..pairs).map(|_| random_string(&mut random, machine.alphabets.source.len(), 8)).collect())
}

/// Too few pairs of too large a machine, so that many states are kept, as on a lexicon.
fn sparse_sample(pairs: usize, seed: u64) -> Arc<TrainingSet> {
    let shape = RandomMachine { states: 300, inputs: 3, outputs: 3, max_write: 2, max_final: 1, ..Default::default() };
    random_sample(&shape.draw(seed), pairs, seed)
}

#[test]
fn every_order_keeps_the_contract() {
    for order in ORDERS {
        contract::check("ostia", json!({ "order": order }), &contract::relabelling());
        let keys = json!({ "order": order, "domain": 3, "range": 2, "error_model": true });
        contract::check("ostia", keys, &contract::relabelling());
        contract::check("ostia", json!({ "order": order }), &sparse_sample(90, 1));
    }
}

#[test]
fn each_training_pair_comes_back() {
    for (seed, order) in (0..150).zip(ORDERS.iter().cycle()) {
        let data = random_sample(&random_machine(seed), 1 + seed as usize, seed);
        for keys in [json!({ "order": order }), json!({ "order": order, "domain": 2, "range": 3 })] {
            let machine = learn(keys.clone(), &data, seed).machine().unwrap();
            for pair in data.pairs.iter() {
                assert_eq!(machine.translate(pair.source).as_deref(), Ok(pair.target), "seed {seed}, {keys}");
            }
        }
    }
}

#[test]
fn a_covering_sample_gives_an_equivalent_machine() {
    for seed in 0..100 {
        let truth = random_machine(seed);
        let data = sample(&truth, truth.covering_inputs().unwrap());
        for order in ORDERS {
            let machine = learn(json!({ "order": order }), &data, seed).machine().unwrap();
            assert_eq!(shortest_difference(&machine, &truth), None, "seed {seed}, {order}");
            assert_eq!(machine.states.len(), truth.states.len(), "seed {seed}, {order}");
        }
    }
}

fn agrees_with_the_reference(mut keys: Value, data: &Arc<TrainingSet>) -> Transducer {
    keys["shuffle_symbols"] = false.into();
    let machine = learn(keys.clone(), data, 1).machine().unwrap();
    assert!(machine == reference::ostia(&keys, data), "{keys} on {:?}", data.pairs);
    machine
}

#[test]
fn a_plain_implementation_learns_the_same_machine() {
    for (seed, order) in (0..90).zip(ORDERS.iter().cycle()) {
        let data = random_sample(&random_machine(seed), 25, seed);
        agrees_with_the_reference(json!({ "order": order }), &data);
        let [domain, range] = [1 + seed % 4, 1 + seed / 4 % 4];
        let keys = json!({ "order": order, "domain": domain, "range": range, "candidates": 2, "min_score": -2 });
        agrees_with_the_reference(keys, &data);
    }
}

#[test]
fn the_sieve_changes_no_decision() {
    for (seed, order) in (0..).zip(ORDERS) {
        let machine = agrees_with_the_reference(json!({ "order": order }), &sparse_sample(280, seed));
        assert!(machine.states.len() > 64, "the bitmaps of {} states fit in one word", machine.states.len());
    }
}

#[test]
fn the_seed_shuffles_the_symbols_unless_told_not_to() {
    let data = sparse_sample(60, 1);
    let varies = |keys: Value| {
        (2..6).any(|seed| learn(keys.clone(), &data, seed).save() != learn(keys.clone(), &data, 1).save())
    };
    assert!(varies(json!({})));
    assert!(!varies(json!({ "shuffle_symbols": false })));
}

#[test]
fn translations_turn_right_and_stay_so() {
    let data = sparse_sample(60, 2);
    let recipe = contract::resolve("ostia", json!({ "order": "frequency" })).unwrap();
    let mut learner = contract::learner(&*recipe, data.clone(), 1, None).unwrap();
    let mut events = Vec::new();
    let mut shares = Vec::new();
    while learner.step(&mut events).unwrap() == Step::More {
        let machine = learner.model().machine().unwrap();
        let accepted = data.pairs.iter().filter_map(|pair| Some((machine.translate(pair.source).ok()?, pair.target)));
        let right = accepted.inspect(|(output, target)| assert_eq!(output, target)).count();
        if let Some(Event::Sample(sample)) = events.last() {
            assert_eq!(sample.size as usize, machine.states.len());
            assert_eq!((sample.right.unwrap() * 60.0).round() as usize, right);
        }
        shares.push(right);
    }
    assert!(shares.is_sorted() && shares.iter().any(|right| (10..50).contains(right)), "{shares:?}");
}

#[test]
fn keys_without_effect_are_no_part_of_a_run() {
    let settings = |keys| contract::resolve("ostia", keys).unwrap().settings();
    let usual = json!({ "order": "level", "shuffle_symbols": true, "error_model": false });
    assert_eq!(json!(settings(json!({}))), usual);
    assert_eq!(json!(settings(json!({ "candidates": 9, "min_score": 3, "skip_price": 2, "domain": 1 }))), usual);
    let all = json!({
        "order": "data-driven", "candidates": 4, "min_score": 0, "shuffle_symbols": true,
        "error_model": true, "substitute_price": 8.0, "insert_price": 8.0, "skip_price": 2.0,
    });
    assert_eq!(json!(settings(json!({ "order": "data-driven", "error_model": true, "skip_price": 2 }))), all);
}

#[test]
fn stored_bytes_that_do_not_fit_are_refused() {
    let kind = kind("ostia").unwrap();
    let data = contract::relabelling();
    let recipe = contract::resolve(kind.name, json!({})).unwrap();
    let of_other_pairs = contract::train("ostia", json!({}), &sparse_sample(60, 1), 1).save();
    assert!(contract::learner(&*recipe, data.clone(), 1, Some(&of_other_pairs)).is_err());
    let nowhere = json!({ "decisions": [(NodeId::ROOT, Some(StateId(9)))], "slices": 0 });
    assert!(contract::learner(&*recipe, data.clone(), 1, Some(&codec::encode(&nowhere))).is_err());

    let model = learn(json!({ "error_model": true, "domain": 2 }), &data, 1).save();
    for (place, byte) in (0..model.len()).flat_map(|place| [0, 7, 0x90, 0xc0].map(|byte| (place, byte))) {
        let mut damaged = model.clone();
        damaged[place] = byte;
        if let Ok(model) = (kind.load)(&damaged) {
            let input = [0, 1, 5, 1].map(Symbol);
            assert_eq!(model.translate(&[&input], &mut data.alphabets.clone()).len(), 1);
            assert!(model.trace(&input, None, &data.alphabets).is_some());
        }
    }
}

#[test]
fn preferring_copies_keeps_an_edge_from_spelling_out_a_word() {
    let words = ["a b a", "b a d", "d a d a", "a d", "b a b", "k o k o n a d", "d o b o"];
    let pairs =
        words.map(|word| (word.to_owned(), word.strip_suffix('d').map_or(word.to_owned(), |stem| format!("{stem}t"))));
    let data = Arc::new(TrainingSet::from_words(&pairs));
    let longest_output = |prefers: bool| {
        let machine =
            learn(json!({ "order": "data-driven", "domain": 2, "prefer_copies": prefers }), &data, 1).machine();
        machine.unwrap().states.iter().flat_map(|state| &state.edges).map(|edge| edge.write.len()).max().unwrap()
    };
    assert!(longest_output(true) <= 2 && longest_output(false) > 2);
    for order in ORDERS {
        contract::check("ostia", json!({ "order": order, "prefer_copies": true }), &data);
        contract::check("ostia", json!({ "order": order, "prefer_copies": true }), &sparse_sample(90, 1));
    }
}

// The rest are cases that other implementations get wrong. Each holds in every order of merging and of the symbols.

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
