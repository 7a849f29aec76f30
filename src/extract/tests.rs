use std::collections::BTreeSet;
use std::sync::Mutex;

use super::*;
use crate::fst::{Edge, RandomMachine, State, StateId, Transducer, shortest_difference};
use crate::learn::{Facts, Model, Translation};
use crate::random::Random;
use crate::symbol::{Alphabets, Strings, Symbol};

/// A model that is no machine: it follows one, and spoils its output for the inputs that it is told to.
struct Slipping<F> {
    machine: Transducer,
    slips_on: F,
}

impl<F: Fn(&[Symbol]) -> bool + Send + Sync> Model for Slipping<F> {
    fn alphabets(&self) -> &Alphabets {
        &self.machine.alphabets
    }

    fn translate(&self, inputs: &[&[Symbol]], _: &mut Alphabets) -> Vec<Translation> {
        let translate = |input: &&[Symbol]| {
            let mut output = self.machine.translate(input).unwrap();
            if (self.slips_on)(input) {
                output.insert(dice(input).below(output.len() + 1), Symbol(0));
            }
            output.into()
        };
        inputs.iter().map(translate).collect()
    }

    fn save(&self) -> Vec<u8> {
        Vec::new()
    }

    fn facts(&self) -> Facts {
        Vec::new()
    }
}

/// The same for one input every time.
fn dice(input: &[Symbol]) -> Random {
    Random::new(input.iter().fold(1, |code, symbol| code * 131 % 1_000_000_007 + u64::from(symbol.0)), "slips")
}

fn sources(symbols: usize, count: usize) -> Strings {
    let mut random = Random::new(1, "sources");
    let mut sources = Strings::default();
    for length in (4..=12).cycle().take(count) {
        sources.push((0..length).map(|_| Symbol::from_index(random.below(symbols))));
    }
    sources
}

fn machine(states: usize, inputs: usize, seed: u64) -> Transducer {
    RandomMachine { states, inputs, outputs: 3, max_write: 2, ..RandomMachine::default() }.draw(seed)
}

const SMALL: Limits = Limits { states: 10, queries: 8_000, state_price: None, seed: 1 };

fn extracted(model: &dyn Model, typical: Option<&Strings>, limits: Limits) -> Extracted {
    let sources = Sources { typical, ..Sources::default() };
    extract(&mut Subject::Model(model), sources, limits, &mut |_| true).unwrap().unwrap()
}

/// With empty, long, initial and final outputs, and for some seeds missing edges and states that are not final.
fn any_transducer(seed: u64) -> Transducer {
    let mut random = Random::new(seed, "transducer");
    let mut up_to = |most: usize| 1 + random.below(most);
    let (states, inputs, outputs, max_write, max_final) = (up_to(10), up_to(4), 1 + up_to(3), up_to(4), up_to(3) - 1);
    let min_write = usize::from(seed.is_multiple_of(4));
    let [max_write, max_final] = if seed.is_multiple_of(8) { [1, 0] } else { [max_write, max_final] };
    let keys = RandomMachine { states, inputs, outputs, min_write, max_write, max_final, ..RandomMachine::default() };
    let mut machine = keys.draw(seed);
    machine.initial = vec![Symbol(0); usize::from(seed.is_multiple_of(5))];
    for state in machine.states.iter_mut().filter(|_| seed.is_multiple_of(3)) {
        state.edges.retain(|_| random.below(6) > 0);
        state.final_output.take_if(|_| random.below(4) == 0);
    }
    machine
}

#[test]
fn learns_a_thousand_random_transducers_exactly() {
    for seed in 0..1_000 {
        let truth = any_transducer(seed);
        let found = extracted(&truth, None, Limits { queries: 200_000, seed, ..SMALL });
        let states = truth.minimised().states.len();
        assert!(
            matches!(found.ending, Ending::Learned { states: it, .. } if it == states),
            "{seed}: {:?}",
            found.ending
        );
        assert_eq!(shortest_difference(&found.machine, &truth), None, "{seed}");
        assert_eq!(found.evidence, Evidence::Proved);
    }
}

/// Copies its input, but writes `1` for the `0` that follows the last of so many `1`s in a row.
fn lock(length: usize) -> Transducer {
    let mut machine = machine(1, 3, 1);
    let edge = |read, write, to| Edge { read: Symbol(read), write: vec![Symbol(write)], to: StateId::from_index(to) };
    let state = |ones: usize| State {
        edges: vec![edge(0, u32::from(ones == length), 0), edge(1, 1, length.min(ones + 1)), edge(2, 2, 0)],
        final_output: Some(Vec::new()),
        ..State::default()
    };
    machine.states = (0..=length).map(state).collect();
    machine
}

#[test]
fn a_black_box_is_asked_its_whole_budget_and_is_never_called_proved() {
    let model = Slipping { machine: lock(6), slips_on: |_: &[Symbol]| false };
    let found = extracted(&model, None, Limits { state_price: Some(0.0), ..SMALL });
    assert_eq!(shortest_difference(&found.machine, &model.machine), None);
    assert!(matches!(found.evidence, Evidence::Tested(_)) && (7_990..=8_000).contains(&found.queries), "{found:?}");
}

#[test]
fn a_machine_that_lacks_states_is_refuted_and_is_not_given_full_fidelity() {
    let found = extracted(&lock(5), None, Limits { states: 3, ..SMALL });
    assert!(found.ending == Ending::TooLarge && matches!(found.evidence, Evidence::Refuted(..)), "{found:?}");
    assert!(found.is_by_state && found.fidelity().unwrap().percent().unwrap() < 99.0, "{found:?}");
}

#[test]
fn answers_that_were_taken_for_a_mealy_machines_are_not_relied_on() {
    // Only an input that ends in the last state shows that it is none.
    let mut truth = lock(4);
    truth.states[4].final_output = Some(vec![Symbol(2)]);
    let found = extracted(&truth, None, SMALL);
    assert!(matches!(found.ending, Ending::Learned { states: 5, .. }) && found.evidence == Evidence::Proved);
}

#[test]
fn a_black_box_that_is_a_mealy_machine_but_for_the_empty_input_is_found_out() {
    let model = Slipping { machine: lock(2), slips_on: <[Symbol]>::is_empty };
    let found = extracted(&model, None, Limits { state_price: Some(0.0), ..SMALL });
    assert_eq!((found.machine.states.len(), found.machine.translate(&[]).ok()), (4, Some(vec![Symbol(0)])));
}

#[test]
fn a_machine_that_keeps_the_length_but_looks_ahead_is_soon_seen_to_be_no_mealy_machine() {
    // It holds back each `0`, and writes a last one as `1`.
    let mut truth = machine(2, 26, 1);
    truth.alphabets.target = truth.alphabets.source.clone();
    for (held, state) in truth.states.iter_mut().enumerate() {
        for Edge { read, write, to } in &mut state.edges {
            *to = StateId(u32::from(read.0 == 0));
            *write = [vec![Symbol(0); held], vec![*read; 1 - to.index()]].concat();
        }
        state.final_output = Some(vec![Symbol(1); held]);
    }
    for seed in 1..=8 {
        let found = extracted(&truth, None, Limits { seed, ..SMALL });
        assert!(matches!(found.ending, Ending::Learned { states: 2, queries: ..500 }), "{:?}", found.ending);
    }
}

#[test]
fn a_few_typical_inputs_are_not_learned_by_heart() {
    let model = Slipping { machine: machine(2, 12, 1), slips_on: |input: &[Symbol]| dice(input).below(20) == 0 };
    let found = extracted(&model, Some(&sources(12, 60)), SMALL);
    assert_eq!(shortest_difference(&found.machine, &model.machine), None);
    assert!(!found.is_by_state && found.fidelity().unwrap().percent().unwrap() > 85.0, "{:?}", found.sizes);
}

#[test]
fn finds_the_very_machine_behind_a_model_that_is_wrong_on_one_input_in_twenty() {
    for seed in 1..=4 {
        let model = Slipping {
            machine: machine(5, 2, seed),
            slips_on: |input: &[Symbol]| input.len() > 5 && dice(input).below(16) == 0,
        };
        let found = extracted(&model, Some(&sources(2, 1_000)), SMALL);
        assert_eq!(shortest_difference(&found.machine, &model.machine), None, "seed {seed}");
        assert!((88.0..99.0).contains(&found.fidelity().unwrap().percent().unwrap()), "{:?}", found.sizes);
    }
}

#[test]
fn finds_a_machine_over_an_alphabet_too_large_to_probe() {
    let model = Slipping { machine: machine(2, 70, 1), slips_on: |input: &[Symbol]| dice(input).below(200) == 0 };
    let found = extracted(&model, Some(&sources(70, 3_000)), SMALL);
    assert_eq!(found.machine.states.len(), 2);
    assert!(found.fidelity().unwrap().percent().unwrap() > 95.0, "{:?}", found.sizes);
}

#[test]
fn keeps_to_its_limits_repeats_itself_and_claims_no_fidelity_that_it_lacks() {
    let model = Slipping { machine: machine(6, 2, 1), slips_on: |_: &[Symbol]| true };
    let limits = Limits { states: 3, queries: 1_500, ..SMALL };
    let [first, second] = [(); 2].map(|()| extracted(&model, Some(&sources(2, 500)), limits));
    assert!(first.queries <= limits.queries);
    assert!(first.sizes.iter().all(|(states, _)| *states <= 3));
    assert_eq!(first.machine, second.machine);
    assert!(first.fidelity().unwrap().percent().unwrap() < 50.0);
}

#[test]
fn fidelity_is_measured_on_inputs_that_were_asked_once_and_last() {
    for typical in [sources(2, 12), sources(2, 2_000)] {
        let log = Mutex::new(Vec::new());
        let slips_on = |input: &[Symbol]| {
            log.lock().unwrap().push(input.to_vec());
            dice(input).below(10) == 0
        };
        let model = Slipping { machine: machine(3, 2, 1), slips_on };
        let found = extracted(&model, Some(&typical), SMALL);
        let asked = std::mem::take(&mut *log.lock().unwrap());
        assert_eq!(BTreeSet::from_iter(&asked).len(), asked.len());

        let fidelity = found.fidelity().unwrap();
        let (searched, fresh) = asked.split_at(asked.len() - fidelity.inputs);
        let is_fresh = found.asked.lacks(&model.machine.alphabets.source);
        assert!(fresh.len() >= 20 && fresh.iter().all(|it| is_fresh(it)) && !searched.iter().any(|it| is_fresh(it)));
        let fresh: Vec<_> = fresh.iter().map(Vec::as_slice).collect();
        assert_eq!(Fidelity::measure(&found.machine, &found.asked, &model, &fresh, model.alphabets()), fidelity);
    }
}

fn compared(model: &dyn Model, truth: &Transducer, min_length: usize, queries: usize) -> Evidence {
    let scope = Scope { min_length, queries, ..Scope::default() };
    compare([Subject::Model(model), Subject::Model(truth)], scope, &mut |_| {}).unwrap()
}

#[test]
fn the_search_for_a_difference_finds_a_shortest_one_or_says_how_far_it_looked() {
    let truth = machine(3, 2, 1);
    let slips_on = |input: &[Symbol]| input.iter().filter(|symbol| symbol.0 == 1).count() >= 7;
    let model = Slipping { machine: truth.clone(), slips_on };
    let Evidence::Refuted(difference, Some(found)) = compared(&model, &truth, 0, 1_000) else { panic!("it slips") };
    assert_eq!(difference.input, ["1"; 7]);
    assert_eq!([found.complete_below, found.tried, found.random], [7, 127, 0]);

    let Evidence::Refuted(_, Some(beyond)) = compared(&model, &truth, 0, 100) else { panic!("it slips") };
    assert_eq!([beyond.complete_below, beyond.tried], [6, 63]);
    assert!(beyond.random > 0);

    let right = Slipping { machine: truth.clone(), slips_on: |_: &[Symbol]| false };
    let Evidence::Tested(right) = compared(&right, &truth, 2, 1_000) else { panic!("a search proves nothing") };
    assert_eq!((right.complete_below, right.tried, right.proof), (9, 508, ProofAttempt::NotTried));
    assert!((900..=1_000).contains(&right.inputs()), "{right:?}");
}

#[test]
fn a_model_that_fails_only_on_a_long_loop_is_refuted_by_it() {
    let truth = machine(3, 2, 1);
    let looped: Vec<_> = [0, 1, 1].repeat(30).into_iter().map(Symbol).collect();
    let model =
        Slipping { machine: truth.clone(), slips_on: |input: &[Symbol]| input.windows(90).any(|it| it == looped) };
    let Evidence::Refuted(difference, _) = compared(&model, &truth, 0, 10_000) else { panic!("it slips") };
    assert_eq!(difference.input, ["0", "1", "1"].repeat(30));
}

#[test]
fn any_number_of_queries_tries_something() {
    let truth = machine(3, 30, 1);
    let model = Slipping { machine: truth.clone(), slips_on: |_: &[Symbol]| true };
    for (min_length, queries) in [(1, 1), (1, 19), (0, 1), (200, 2), (5, 1_000)] {
        let Evidence::Refuted(difference, _) = compared(&model, &truth, min_length, queries) else {
            panic!("{queries}")
        };
        assert!(difference.input.len() >= min_length);
    }
}

#[test]
fn an_extraction_that_is_saved_and_resumed_ends_as_an_undisturbed_one() {
    let model = Slipping { machine: machine(3, 2, 1), slips_on: |input: &[Symbol]| dice(input).below(30) == 0 };
    let (typical, limits) = (sources(2, 60), Limits { states: 4, queries: 1_000, ..SMALL });
    let sources = || Sources { typical: Some(&typical), ..Sources::default() };
    let subject = &mut Subject::Model(&model);
    let mut extraction = Extraction::new(subject, sources(), limits);
    let mut steps = 0;
    let resumed = loop {
        if let Some(extracted) = extraction.step(subject).unwrap() {
            break extracted;
        }
        steps += 1;
        // Tests merge in very thin slices, so it is not resumed at each.
        if steps < 200 || steps % 37 == 0 {
            extraction = Extraction::resume(&extraction.save()).unwrap();
        }
    };
    let mut undisturbed_steps = 0;
    let mut count = |_: &Extraction| {
        undisturbed_steps += 1;
        true
    };
    let undisturbed = extract(subject, sources(), limits, &mut count).unwrap().unwrap();
    assert_eq!(steps, undisturbed_steps);
    assert!(crate::codec::encode(&resumed) == crate::codec::encode(&undisturbed));
}
