use super::*;
use crate::fst::equivalence::Difference;

/// Changes one edge or one final output.
fn mutate(machine: &mut Transducer, random: &mut Random) {
    let size = machine.states.len();
    let state = &mut machine.states[random.below(size)];
    match (random.below(4), state.edges.last_mut()) {
        (0, Some(edge)) => edge.to = StateId::from_index(random.below(size)),
        (1, Some(edge)) => edge.write.push(Symbol(0)),
        (2, _) => drop(state.edges.pop()),
        _ if state.empty_edge.is_none() => state.final_output = Some(some_output(random)),
        _ => {}
    }
}

#[test]
fn the_difference_is_as_short_as_the_first_that_brute_force_finds() {
    let mut random = Random::new(1, "test");
    let inputs = all_inputs(8);
    let mut lengths = [0; 4];
    for _ in 0..6000 {
        let a = untidy(&mut random);
        let mut b = delayed(&a);
        mutate(&mut b, &mut random);
        let first = inputs.iter().find(|input| a.translate(input).ok() != b.translate(input).ok());
        let backwards = Alphabets { source: alphabet(&["c", "b", "a"]), target: alphabet(&["y", "z", "x"]) };
        let b = b.over(backwards);
        let found = shortest_difference(&a, &b);
        assert_eq!(
            found.as_ref().map(|found| found.input.len()).filter(|&length| length <= 8),
            first.map(Vec::len),
            "{a:?} {b:?}"
        );
        if let Some(Difference { input, outputs }) = found {
            assert_ne!(outputs[0], outputs[1]);
            assert_eq!(
                outputs.map(|output| Some(output?.join(" "))),
                [&a, &b].map(|machine| say(machine, &input.join(" ")))
            );
            lengths[input.len().min(3)] += 1;
        }
    }
    assert!(lengths.iter().all(|&count| count > 100), "the cases are too much alike: {lengths:?}");
}

#[test]
fn a_symbol_that_only_one_machine_reads_is_a_difference() {
    let copies = |symbols: &[&str]| {
        let edges: Vec<_> =
            symbols.iter().map(|s| format!("{{ from = 'q', read = '{s}', write = '{s}', to = 'q' }}")).collect();
        automaton(&format!("edges = [{}]", edges.join(","))).unwrap().machine(1)
    };
    let expected = Difference { input: vec!["a".into()], outputs: [None, Some(vec!["a".into()])] };
    assert_eq!(shortest_difference(&copies(&["b"]), &copies(&["a", "b"])), Some(expected));
}

#[test]
fn a_long_delay_is_carried_to_the_end() {
    let a = chain(100_000);
    let mut b = chain(100_000);
    b.states.iter_mut().flat_map(|state| &mut state.edges).for_each(|edge| edge.write.clear());
    assert_eq!(shortest_difference(&a, &b).unwrap().input.len(), 100_000);
    b.states[100_000].final_output = Some(vec![Symbol(0); 100_000]);
    assert_eq!(shortest_difference(&a, &b), None);
}

#[test]
fn machines_whose_product_is_vast_are_told_apart() {
    // Each accepts when it has counted 100,000 of its own symbol, and passes over the other.
    let counter = |names: &[&str]| {
        let mut machine = chain(100_000);
        machine.alphabets.source = alphabet(names);
        for (to, state) in machine.state_ids().zip(&mut machine.states) {
            state.edges.iter_mut().for_each(|edge| edge.write.clear());
            state.edges.push(Edge { read: Symbol(1), write: Vec::new(), to });
        }
        machine
    };
    assert_eq!(shortest_difference(&counter(&["a", "b"]), &counter(&["b", "a"])).unwrap().input.len(), 100_000);
}
