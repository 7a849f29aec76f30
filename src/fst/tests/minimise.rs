use std::collections::BTreeSet;

use super::*;

/// How many different things there are left to do after an input, once what is certain has been written.
fn residual_count(machine: &Transducer) -> usize {
    let starts = all_inputs(4);
    let endings = all_inputs(7);
    let residual = |start: &Vec<Symbol>| {
        let outputs: Vec<_> =
            endings.iter().map(|ending| machine.translate(&[&start[..], ending].concat()).ok()).collect();
        let first = outputs.iter().flatten().next()?;
        let shared = |output: &Vec<Symbol>| first.iter().zip(output).take_while(|(a, b)| a == b).count();
        let certain = outputs.iter().flatten().map(shared).min()?;
        Some(outputs.iter().map(|output| Some(output.as_ref()?[certain..].to_vec())).collect::<Vec<_>>())
    };
    starts.iter().filter_map(residual).collect::<BTreeSet<_>>().len()
}

#[test]
fn it_translates_alike_with_one_state_for_each_residual() {
    let mut random = Random::new(1, "test");
    let inputs = all_inputs(7);
    for _ in 0..300 {
        let machine = untidy(&mut random);
        let minimal = machine.minimised();
        assert!(
            inputs.iter().all(|input| minimal.translate(input).ok() == machine.translate(input).ok()),
            "{machine:?}"
        );
        assert_eq!(minimal.states.len(), residual_count(&machine).max(1), "{machine:?}");
    }
}

#[test]
fn one_translation_has_one_minimal_machine() {
    let mut random = Random::new(2, "test");
    for _ in 0..2000 {
        let machine = untidy(&mut random);
        assert_eq!(delayed(&delayed(&machine)).minimised(), machine.minimised(), "{machine:?}");
    }
    let large = RandomMachine { states: 3000, max_write: 2, max_final: 1, ..RandomMachine::default() }.draw(1);
    assert_eq!(delayed(&large).minimised(), large.minimised());
}

#[test]
fn a_long_chain_writes_everything_at_once() {
    let minimal = chain(100_000).minimised();
    assert_eq!((minimal.states.len(), minimal.initial.len()), (100_001, 100_000));
}
