use super::*;
use crate::eval::Seen;
use crate::fst::{RandomMachine, Transducer, shortest_difference};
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

const SMALL: Limits = Limits { states: 10, queries: 8_000, state_price: None };

/// The fourth machine has a state that shows only in a few short inputs, which the fresh ones can miss.
fn finished(model: &dyn Model, sources: &Strings, limits: Limits) -> Extraction {
    let mut extraction = Extraction::new(model, sources, limits);
    while extraction.step(model).unwrap() == crate::learn::Step::More {}
    extraction
}

#[test]
fn mostly_finds_the_very_machine_behind_a_model_that_is_wrong_on_one_input_in_twenty() {
    let sources = sources(2, 1_000);
    let mut exact = 0;
    for seed in 1..=4 {
        let model = Slipping {
            machine: machine(5, 2, seed),
            slips_on: |input: &[Symbol]| input.len() > 5 && dice(input).below(16) == 0,
        };
        let chosen = finished(&model, &sources, SMALL).chosen();
        let agreed = |source: &&[Symbol]| chosen.machine.translate(source).ok() == model.machine.translate(source).ok();
        assert!(chosen.states() <= 5 && sources.iter().filter(agreed).count() >= 950, "seed {seed}");
        assert!((88.0..99.0).contains(&chosen.fidelity.percent()), "{:?}", chosen.fidelity);
        exact += usize::from(shortest_difference(&chosen.machine, &model.machine).is_none());
    }
    assert!(exact >= 3, "{exact}");
}

#[test]
fn finds_a_machine_over_an_alphabet_too_large_to_probe() {
    let model = Slipping { machine: machine(2, 70, 1), slips_on: |input: &[Symbol]| dice(input).below(200) == 0 };
    let chosen = finished(&model, &sources(70, 3_000), SMALL).chosen();
    assert_eq!(chosen.states(), 2);
    assert!(chosen.fidelity.percent() > 95.0, "{:?}", chosen.fidelity);
}

#[test]
fn keeps_to_its_limits_repeats_itself_and_claims_no_fidelity_that_it_lacks() {
    let model = Slipping { machine: machine(6, 2, 1), slips_on: |_: &[Symbol]| true };
    let limits = Limits { states: 3, queries: 1_500, ..SMALL };
    let [first, second] = [(); 2].map(|()| finished(&model, &sources(2, 500), limits));
    assert!(first.queries() <= limits.queries);
    assert!(first.sizes().iter().all(|candidate| candidate.states() <= 3));
    assert_eq!(first.chosen().machine, second.chosen().machine);
    assert!(first.chosen().fidelity.percent() < 50.0);
}

#[test]
fn the_search_for_a_difference_finds_a_shortest_one_or_says_how_far_it_looked() {
    let truth = machine(3, 2, 1);
    let slips_on = |input: &[Symbol]| input.iter().filter(|symbol| symbol.0 == 1).count() >= 7;
    let model = Slipping { machine: truth.clone(), slips_on };
    let search = |model: &dyn Model, min_length, queries| {
        compare([model, &truth], &Seen::default(), &truth, min_length, queries)
    };
    let Evidence::Refuted(difference, Some(found)) = search(&model, 0, 1_000) else { panic!("it slips") };
    assert_eq!(difference.input, ["1"; 7]);
    assert_eq!([found.complete_below, found.tried, found.random], [7, 127, 0]);

    let beyond = match search(&model, 0, 100) {
        Evidence::Tested(reach) => reach,
        Evidence::Refuted(difference, Some(reach)) if difference.input.len() > 7 => reach,
        other => panic!("{other:?}"),
    };
    assert_eq!([beyond.complete_below, beyond.tried], [6, 63]);
    assert!(beyond.random > 0);

    let Evidence::Tested(right) = search(&truth, 2, 1_000) else { panic!("a search proves nothing") };
    assert_eq!((right.complete_below, right.tried), (9, 508));
}

#[test]
fn an_extraction_that_is_saved_and_resumed_ends_as_an_undisturbed_one() {
    let model = Slipping { machine: machine(3, 2, 1), slips_on: |input: &[Symbol]| dice(input).below(30) == 0 };
    let (sources, limits) = (sources(2, 60), Limits { states: 4, queries: 1_000, state_price: None });
    let mut extraction = Extraction::new(&model, &sources, limits);
    let mut steps = 0;
    while extraction.step(&model).unwrap() == crate::learn::Step::More {
        steps += 1;
        // Tests merge in very thin slices, so it is not resumed at each.
        if steps < 100 || steps % 37 == 0 {
            extraction = Extraction::resume(&extraction.save()).unwrap();
        }
    }
    let mut undisturbed_steps = 0;
    let mut count = |_: &Extraction| {
        undisturbed_steps += 1;
        true
    };
    let undisturbed = extract(&model, &sources, limits, &mut count).unwrap().unwrap();
    assert_eq!(steps, undisturbed_steps);
    assert!(crate::codec::encode(&extraction.result()) == crate::codec::encode(&undisturbed));
}
