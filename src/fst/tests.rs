//! The algorithms against brute force, on small untidy machines.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::equivalence::Difference;
use super::*;
use crate::fault::Fault;
use crate::input::Files;
use crate::random::Random;
use crate::symbol::{Alphabet, Alphabets, Symbol};

pub fn automaton(keys: &str) -> Result<Automaton, Fault> {
    toml::from_str::<AutomatonKeys>(keys).unwrap().check(Path::new("."), &mut Files::default())
}

pub fn alphabet(names: &[&str]) -> Alphabet {
    names.iter().map(|&name| name.to_owned()).collect::<Vec<_>>().into()
}

/// Mostly short, and mostly of one symbol, so that outputs often agree by being cut up differently.
fn some_output(random: &mut Random) -> Vec<Symbol> {
    (0..random.below(5).saturating_sub(2)).map(|_| Symbol(u32::from(random.below(5) == 0))).collect()
}

/// A machine over two symbols with ε-edges, missing edges, and states that are not final or of no use.
pub fn untidy(random: &mut Random) -> Transducer {
    let size = 1 + random.below(5);
    let state = |index: usize| {
        if index + 1 < size && random.below(5) == 0 {
            let to = StateId::from_index(index + 1 + random.below(size - index - 1));
            return State { empty_edge: Some(EmptyEdge { write: some_output(random), to }), ..State::default() };
        }
        let edge = |read| {
            let edge =
                Edge { read: Symbol(read), write: some_output(random), to: StateId::from_index(random.below(size)) };
            (random.below(6) > 0).then_some(edge)
        };
        let edges = (0..2).filter_map(edge).collect();
        State { edges, final_output: (random.below(3) > 0).then(|| some_output(random)), ..State::default() }
    };
    let states = (0..size).map(state).collect();
    let alphabets = Alphabets { source: alphabet(&["a", "b"]), target: alphabet(&["x", "y"]) };
    Transducer { alphabets, initial: some_output(random), states }
}

/// The same translation by twice the states, each holding back the last symbol written if it is the first of the
/// alphabet.
pub fn delayed(machine: &Transducer) -> Transducer {
    let hold = |held: bool, write: &[Symbol], to: StateId| {
        let mut write = [&[Symbol(0)][..usize::from(held)], write].concat();
        let holds = write.pop_if(|last| *last == Symbol(0)).is_some();
        (write, StateId(2 * to.0 + u32::from(holds)))
    };
    let twin = |state: &State, held: bool| State {
        name: None,
        edges: (state.edges.iter().map(|edge| (edge.read, hold(held, &edge.write, edge.to))))
            .map(|(read, (write, to))| Edge { read, write, to })
            .collect(),
        empty_edge: (state.empty_edge.as_ref().map(|edge| hold(held, &edge.write, edge.to)))
            .map(|(write, to)| EmptyEdge { write, to }),
        final_output: state.final_output.as_ref().map(|output| [&[Symbol(0)][..usize::from(held)], output].concat()),
    };
    let states = machine.states.iter().flat_map(|state| [twin(state, false), twin(state, true)]).collect();
    Transducer { states, ..machine.clone() }
}

/// Every string over two symbols up to a length, shortest first.
fn all_inputs(longest: usize) -> Vec<Vec<Symbol>> {
    let of_length =
        |length| (0..1u32 << length).map(move |bits| (0..length).map(|bit| Symbol(bits >> bit & 1)).collect());
    (0..=longest).flat_map(of_length).collect()
}

/// The translation of symbols with spaces between them.
pub fn say(machine: &Transducer, input: &str) -> Option<String> {
    let input: Option<Vec<_>> =
        input.split_whitespace().map(|word| machine.alphabets.source.get(&word.replace('␣', " "))).collect();
    Some(machine.alphabets.target.spell(&machine.translate(&input?).ok()?))
}

/// A row of states that reads `a` and writes `x` at each step, and accepts only at its end.
fn chain(length: usize) -> Transducer {
    let step = |to| Edge { read: Symbol(0), write: vec![Symbol(0)], to: StateId::from_index(to) };
    let mut states: Vec<_> = (1..=length).map(|to| State { edges: vec![step(to)], ..State::default() }).collect();
    states.push(State { final_output: Some(Vec::new()), ..State::default() });
    let alphabets = Alphabets { source: alphabet(&["a", "b"]), target: alphabet(&["x", "y"]) };
    Transducer { alphabets, initial: Vec::new(), states }
}

/// `q1 0 x q2`, for an edge's from, read, write and to; `-` is nothing.
fn edges(rows: &[&str]) -> String {
    let edge = |row: &&str| {
        let [from, read, write, to] = row.split(' ').map(|field| field.trim_matches('-')).collect::<Vec<_>>()[..]
        else {
            panic!("{row}")
        };
        format!("{{ from = '{from}', read = '{read}', write = '{write}', to = '{to}' }}")
    };
    format!("edges = [{}]\n", rows.iter().map(edge).collect::<Vec<_>>().join(", "))
}

/// M3 of Ñeco and Forcada (1997).
const M3: [&str; 9] =
    ["1 0 - 3", "1 1 1 2", "2 - 0 1", "3 0 1 4", "3 1 0 5", "4 - 1 1", "5 0 - 5", "5 1 0 6", "6 - 0 3"];

#[test]
fn an_extended_mealy_machine_runs_on_after_its_last_symbol() {
    let machine = automaton(&edges(&M3)).unwrap().machine(1);
    assert_eq!(say(&machine, "1 0 0").unwrap(), "1 0 1 1");
    assert_eq!(say(&machine, "0 1 0 1").unwrap(), "0 0 0");
    assert_eq!(machine.minimised().states.len(), 3);
}

#[test]
fn start_initial_and_finals_are_obeyed() {
    let keys = edges(&["p a x q", "q a y p"]) + "start = 'q'\ninitial = 'i j'\nfinals = { p = ['z z'] }";
    let machine = automaton(&keys).unwrap().machine(1);
    assert_eq!(["", "a", "a a"].map(|input| say(&machine, input)), [None, Some("i j y z␣z".into()), None]);
    assert_eq!(machine.state_name(StateId::START), "q");
}

#[test]
fn the_digest_follows_the_machine_and_not_its_names() {
    let digest = |rows: &[&str]| automaton(&edges(rows)).unwrap().digest();
    assert_eq!(digest(&["p a x q", "p b y p"]), digest(&["s b y s", "s a x t"]));
    assert_ne!(digest(&["p a x q", "p b y p"]), digest(&["p a x q", "p b y q"]));
    assert_ne!(digest(&["p a x p"]), digest(&["p a y p"]));
}

#[test]
fn a_fault_points_at_its_key() {
    let one = || edges(&["q1 a x q2"]);
    let cases = [
        (edges(&["p a x p", "q a x p", "p a y p"]), "edges.2", "state `p` has two edges that read `a`"),
        (edges(&["p a x q", "p - y q"]), "edges.1", "state `p` has both an ε-edge and an edge that reads"),
        (edges(&["p - x q", "p - y q"]), "edges.1", "two ε-edges"),
        (edges(&["p a x q", "q - y r", "r - - q"]), "edges.2", "ε-cycle through state `q`"),
        (edges(&["p - x p"]), "edges.0", "ε-cycle through state `p`"),
        (edges(&["p - x q"]) + "finals = { p = '' }", "edges.0", "is final too"),
        (one() + "start = 'q3'", "start", "the start state `q3` is on no edge"),
        (one() + "finals = { Q2 = '' }", "finals.Q2", "the final state `Q2` is on no edge"),
        ("edges = [{ from = 'p', read = 'a b', to = 'p' }]".into(), "edges.0.read", "reads 2"),
        (one() + "file = 'm.dot'", "edges", "does not go with `file`"),
        ("start = 'p'".into(), "", "no edges"),
        ("file = 'missing.dot'".into(), "file", "does not exist"),
        ("random = { inputs = 0 }".into(), "random.inputs", "at least 1"),
        ("random = { states = 2_000_000, inputs = 100 }".into(), "random.states", "5,000,000 edges"),
        ("random = { min_write = 2 }".into(), "random.min_write", "more than `max_write`"),
        ("random = { max_write = 2, extended = true }".into(), "random.extended", "one symbol or none"),
        ("random = { outputs = 1, min_write = 1 }".into(), "random", "no two states could differ"),
    ];
    for (keys, key, message) in cases {
        let fault = automaton(&keys).unwrap_err();
        assert!(fault.key.join(".") == key && fault.message.contains(message), "{keys}: {fault:?}");
    }
}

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

// That OSTIA identifies a machine from its covering sample is tested beside OSTIA. These test what that rests on.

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
