//! That OSTIA identifies a machine from its sample is tested beside OSTIA; here, the conditions that it rests on.

use std::collections::{BTreeMap, BTreeSet};

use super::*;

/// What the sample shows of the translation after `start`: the prefix that its outputs share, and the rest of each.
fn shown(
    machine: &Transducer,
    sample: &[Vec<Symbol>],
    start: &[Symbol],
) -> (Vec<Symbol>, BTreeMap<Vec<Symbol>, Vec<Symbol>>) {
    let pair = |input: &Vec<Symbol>| Some((input.strip_prefix(start)?.to_vec(), machine.translate(input).unwrap()));
    let mut tails: BTreeMap<_, _> = sample.iter().filter_map(pair).collect();
    let mut prefix = tails.values().next().expect("the sample takes every edge").clone();
    for output in tails.values() {
        prefix.truncate(prefix.iter().zip(output).take_while(|(a, b)| a == b).count());
    }
    tails.values_mut().for_each(|output| drop(output.drain(..prefix.len())));
    (prefix, tails)
}

#[test]
fn the_sample_shows_every_edges_output_and_tells_the_states_apart() {
    let mut random = Random::new(1, "test");
    let total =
        (1..=60).map(|seed| RandomMachine { states: 6, max_write: 2, max_final: 2, ..Default::default() }.draw(seed));
    for (case, machine) in total.chain((0..400).map(|_| untidy(&mut random))).enumerate() {
        let minimal = machine.minimised();
        let sample = machine.covering_inputs().unwrap();
        if sample.is_empty() {
            assert!(all_inputs(5).iter().all(|input| machine.translate(input).is_err()));
            continue;
        }
        let mut kernel = vec![(Vec::new(), minimal.initial.clone(), StateId::START)];
        let mut met = BTreeSet::new();
        let mut tails_by_state = Vec::new();
        while let Some((input, written, state)) = kernel.get(tails_by_state.len()).cloned() {
            let (prefix, tails) = shown(&machine, &sample, &input);
            assert_eq!(prefix, written, "{machine:?}");
            tails_by_state.push((state, tails));
            if met.insert(state) {
                let next =
                    |edge: &Edge| ([&input[..], &[edge.read]].concat(), [&written[..], &edge.write].concat(), edge.to);
                kernel.extend(minimal.state(state).edges.iter().map(next));
            }
        }
        for (state, tails) in tails_by_state.iter().filter(|_| case < 60) {
            for (other, others) in &tails_by_state {
                let clash = tails.iter().any(|(ending, tail)| others.get(ending).is_some_and(|other| other != tail));
                assert_eq!(clash, state != other, "{machine:?}");
            }
        }
    }
}

#[test]
fn a_sample_past_the_limit_is_refused() {
    assert!(chain(20_000).covering_inputs().unwrap_err().message.contains("the limit is 30,000,000 input symbols"));
}
