use std::sync::Arc;

use serde_json::json;

use crate::fst::{RandomMachine, Transducer, shortest_difference};
use crate::learn::contract;
use crate::random::Random;
use crate::symbol::Symbol;
use crate::task::TrainingSet;

const ORDERS: [&str; 2] = ["level", "data-driven"];

fn mealy(states: usize, seed: u64) -> Transducer {
    RandomMachine { states, inputs: 3, outputs: 3, min_write: 1, max_write: 1, ..RandomMachine::default() }.draw(seed)
}

/// Each state's label is the first output of a Mealy machine's state.
fn acceptor(states: usize, seed: u64) -> Transducer {
    let mut machine = mealy(states, seed);
    for state in &mut machine.states {
        state.final_output = Some(state.edges[0].write.clone());
        state.edges.iter_mut().for_each(|edge| edge.write.clear());
    }
    machine
}

fn sample(machine: &Transducer, pairs: usize, seed: u64) -> Arc<TrainingSet> {
    let mut random = Random::new(seed, "inputs");
    let mut data = TrainingSet { alphabets: machine.alphabets.clone(), ..TrainingSet::default() };
    for _ in 0..pairs {
        let input: Vec<_> = (0..random.below(10)).map(|_| Symbol::from_index(random.below(3))).collect();
        data.pairs.push(input.clone(), machine.translate(&input).unwrap());
    }
    Arc::new(data)
}

fn learn(order: &str, data: &Arc<TrainingSet>) -> Transducer {
    contract::train("rpni", json!({ "order": order }), data, 1).model().machine().unwrap()
}

#[test]
fn every_order_keeps_the_contract() {
    for order in ORDERS {
        for machine in [mealy(8, 1), acceptor(8, 1)] {
            contract::check("rpni", json!({ "order": order }), &sample(&machine, 60, 1));
        }
    }
}

#[test]
fn enough_pairs_give_the_very_machine() {
    for (seed, order) in (1..=8).zip(ORDERS.iter().cycle()) {
        for truth in [mealy(6, seed), acceptor(6, seed)] {
            assert_eq!(shortest_difference(&learn(order, &sample(&truth, 4_000, seed)), &truth), None, "{seed}");
        }
    }
}

#[test]
fn each_training_pair_comes_back_however_few_there_are() {
    for (seed, order) in (1..=60).zip(ORDERS.iter().cycle()) {
        for truth in [mealy(30, seed), acceptor(30, seed)] {
            let data = sample(&truth, 3 * seed as usize, seed);
            let machine = learn(order, &data);
            assert!(
                data.pairs.iter().all(|pair| machine.translate(pair.source).as_deref() == Ok(pair.target)),
                "{seed}"
            );
        }
    }
}

#[test]
fn candidates_are_a_setting_only_where_they_are_compared() {
    let settings = |keys| json!(contract::resolve("rpni", keys).unwrap().settings());
    assert_eq!(settings(json!({})), json!({ "order": "data-driven", "candidates": 4 }));
    assert_eq!(settings(json!({ "order": "level", "candidates": 9 })), json!({ "order": "level" }));
}

#[test]
fn the_first_pair_that_is_no_trace_is_named() {
    let refusal = |pairs: &[(&str, &str)]| {
        let recipe = contract::resolve("rpni", json!({})).unwrap();
        contract::learner(&*recipe, Arc::new(TrainingSet::from_words(pairs)), 1, None).err().unwrap().to_string()
    };
    let uneven = refusal(&[("a b", "x y"), ("b b", "y y"), ("b a a", "y x"), ("a a", "x x x")]);
    assert!(
        uneven.starts_with("training pair 3 is no trace: it has 2 outputs for 3 inputs") && uneven.contains("ostia")
    );
    let clash = refusal(&[("a d a", "a d a"), ("a d", "a t")]);
    assert!(clash.contains("pair 2 is no trace of one machine with training pair 1: after `a d`"), "{clash}");
    assert!(refusal(&[("a b", "1"), ("b b", "0"), ("b a a", "0 1")]).starts_with("training pair 3 has 2 outputs"));
}
