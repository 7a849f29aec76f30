use super::*;

#[test]
fn every_state_is_reached_and_none_could_be_spared() {
    let shapes = [
        "inputs = 1",
        "inputs = 1, extended = true",
        "outputs = 1",
        "max_write = 0, max_final = 1",
        "inputs = 3, min_write = 1",
        "max_write = 3, max_final = 2",
        "extended = true",
    ];
    for (shape, states) in shapes.into_iter().flat_map(|shape| [1, 2, 7, 200].map(|states| (shape, states))) {
        let automaton = automaton(&format!("random = {{ states = {states}, {shape} }}")).unwrap();
        for machine in (1..=5).map(|seed| automaton.machine(seed)) {
            let reading = machine.states.iter().filter(|state| state.empty_edge.is_none());
            assert!(reading.clone().all(|state| state.edges.len() == machine.alphabets.source.len()));
            assert!(reading.clone().all(|state| state.final_output.is_some()));
            assert_eq!((machine.states.len(), machine.minimised().states.len()), (states, reading.count()), "{shape}");
            let entered =
                |id: StateId| machine.states[..id.index()].iter().flat_map(State::steps).any(|step| step.2 == id);
            assert!(machine.state_ids().skip(1).all(entered));
        }
    }
}

#[test]
fn an_extended_machine_has_a_quarter_of_empty_states_and_never_two_in_a_row() {
    let machine = RandomMachine { states: 4000, extended: true, ..RandomMachine::default() }.draw(1);
    let empty: Vec<_> = machine.states.iter().filter_map(|state| state.empty_edge.as_ref()).collect();
    assert!((900..1100).contains(&empty.len()), "{}", empty.len());
    assert!(empty.iter().all(|edge| edge.write.len() == 1 && machine.state(edge.to).empty_edge.is_none()));
    let silent = machine.states.iter().flat_map(|state| &state.edges).filter(|edge| edge.write.is_empty()).count();
    assert!((1850..2150).contains(&silent), "{silent}");
}

#[test]
fn a_seed_of_its_own_fixes_the_machine() {
    let [free, fixed] = ["", ", seed = 7"].map(|seed| automaton(&format!("random = {{ states = 9{seed} }}")).unwrap());
    assert!(free.depends_on_seed() && !fixed.depends_on_seed());
    assert_ne!(free.machine(1), free.machine(2));
    assert_eq!([fixed.machine(1), fixed.machine(2)], [free.machine(7), free.machine(7)]);
    assert_ne!(free.digest(), fixed.digest());
}

/// Stored runs are named by these. A change to either needs a new version of the generator.
#[test]
fn a_seed_means_the_same_machine_in_every_release() {
    let random = automaton("random = { states = 8, extended = true }").unwrap();
    let drawn = Automaton::from((*random.machine(1)).clone());
    assert_eq!(
        [random, drawn].map(|automaton| automaton.digest().to_hex()[..12].to_owned()),
        ["4a5343a9918b", "7acec0c907e5"]
    );
}
