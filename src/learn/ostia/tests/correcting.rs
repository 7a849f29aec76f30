//! The error model, and the traces that show it at work.

use std::collections::HashMap;

use super::super::error_model::{MAX_LATTICE, Move};
use super::super::model::OstiaModel;
use super::*;
use crate::learn::Note;
use crate::learn::view::{Cell, Trace};

/// An edge, or with `None` ending in the state.
type Choice = (StateId, Option<Symbol>);

fn choices(machine: &Transducer, input: &[Symbol]) -> Vec<Choice> {
    let mut state = StateId::START;
    let choose = |symbol: Option<Symbol>| {
        let choice = (state, symbol);
        state = symbol.map_or(state, |symbol| machine.state(state).edge(symbol).unwrap().to);
        choice
    };
    input.iter().copied().map(Some).chain([None]).map(choose).collect()
}

/// Counts the choices by running the training inputs through the machine.
fn surprises(machine: &Transducer, data: &TrainingSet) -> HashMap<Choice, f64> {
    let mut counts = HashMap::new();
    let mut visits = vec![0.0; machine.states.len()];
    for choice in data.pairs.sources().iter().flat_map(|input| choices(machine, input)) {
        *counts.entry(choice).or_insert(0.0) += 1.0;
        visits[choice.0.index()] += 1.0;
    }
    counts.into_iter().map(|(choice, count)| (choice, f64::ln(visits[choice.0.index()] / count))).collect()
}

fn edit_cost(input: &[Symbol], corrected: &[Symbol], [substitute, insert, skip]: [f64; 3]) -> f64 {
    let mut row: Vec<f64> = (0..=corrected.len()).map(|length| length as f64 * insert).collect();
    for symbol in input {
        let above = row.clone();
        row[0] += skip;
        for (place, other) in corrected.iter().enumerate() {
            let along = above[place] + if symbol == other { 0.0 } else { substitute };
            row[place + 1] = along.min(above[place + 1] + skip).min(row[place] + insert);
        }
    }
    row[corrected.len()]
}

#[test]
fn no_accepted_input_is_a_cheaper_correction() {
    const LONGEST: usize = 9;
    let spell = |length, bits: usize| (0..length).map(|place| Symbol::from_index(bits >> place & 1)).collect();
    let strings: Vec<Vec<_>> = (0..=LONGEST).flat_map(|n| (0..1 << n).map(move |bits| spell(n, bits))).collect();
    let mut kinds = [0; 3];
    for seed in 0..30 {
        let truth = RandomMachine { states: 12, max_write: 2, ..RandomMachine::default() }.draw(seed);
        let data = random_sample(&truth, 14, seed);
        let prices = [[8.0, 8.0, 8.0], [1.0, 2.5, 4.0], [6.0, 1.5, 0.0]][seed as usize % 3];
        let keys = json!({
            "domain": 1 + seed % 5, "error_model": true,
            "substitute_price": prices[0], "insert_price": prices[1], "skip_price": prices[2],
        });
        let model = OstiaModel::load(&learn(keys, &data, seed).save()).unwrap();
        let machine = &model.machine;
        let surprises = surprises(&model.machine, &data);
        let surprise = |input: &[Symbol]| choices(machine, input).iter().map(|choice| surprises[choice]).sum::<f64>();
        let accepted = strings.iter().filter(|string| machine.translate(string).is_ok());
        let accepted: Vec<_> = accepted.map(|string| (string, surprise(string))).collect();

        let mut random = Random::new(seed, "damaged");
        let mut corrector = model.corrector().unwrap();
        for _ in 0..12 {
            // The third symbol is unknown.
            let input = random_string(&mut random, 3, 5);
            let path = corrector.correct(&input).unwrap();
            let costs = accepted.iter().map(|(string, surprise)| surprise + edit_cost(&input, string, prices));
            let cheapest = costs.fold(f64::INFINITY, f64::min);
            let own = surprise(&path.input()) + edit_cost(&input, &path.input(), prices);
            assert!((path.nats - own).abs() < 1e-3 && own < cheapest + 1e-3, "seed {seed}: {own}, {cheapest}");

            let translation = model.translate(&[&input], &mut data.alphabets.clone()).remove(0);
            let expected = machine.translate(&input).or_else(|_| machine.translate(&path.input())).unwrap();
            let note = machine.translate(&input).err().map(|_| Note::Corrected { edits: path.edits() });
            assert_eq!((translation.output, translation.note), (expected, note));
            for step in path.moves {
                kinds[0] += usize::from(matches!(step, Move::Substitute(_)));
                kinds[1] += usize::from(matches!(step, Move::Insert(_)));
                kinds[2] += usize::from(step == Move::Skip);
            }
        }
    }
    assert!(kinds.iter().all(|&count| count > 20), "{kinds:?}");
}

#[test]
fn a_long_input_is_corrected_unless_the_search_would_pass_its_limit() {
    let data = sparse_sample(300, 1);
    let model = learn(json!({ "domain": 5, "error_model": true }), &data, 1);
    let note = |length| model.translate(&[&vec![Symbol(7); length]], &mut data.alphabets.clone())[0].note;
    assert_eq!(note(200), Some(Note::Corrected { edits: 200 }));
    assert!(matches!(note(MAX_LATTICE / model.machine().unwrap().states.len()), Some(Note::Rejected(_))));
}

/// A line for each step, with `!` before those that are marked, and then the remarks.
fn traced(keys: Value, input: &str, target: Option<&str>) -> Vec<String> {
    let data = Arc::new(TrainingSet::from_words(&[("a b c d e", "v w"), ("e", "w")]));
    let mut alphabets = data.alphabets.clone();
    let input = alphabets.source.intern_words(input);
    let target = target.map(|text| alphabets.target.intern_words(text));
    let Trace { steps, remarks, .. } = learn(keys, &data, 1).trace(&input, target.as_deref(), &alphabets).unwrap();
    let text = |cell: &Cell| match cell {
        Cell::Text(text) => text.clone(),
        Cell::State(state) => state.0.to_string(),
        _ => unreachable!(),
    };
    let lines = steps.iter().map(|step| {
        let cells: Vec<_> = step.cells.iter().map(text).collect();
        format!("{}{}", if step.marked { "!" } else { "" }, cells.join("|"))
    });
    lines.chain(remarks).collect()
}

#[test]
fn a_trace_marks_the_corrections() {
    let keys = json!({ "domain": 3, "error_model": true, "shuffle_symbols": false, "substitute_price": 9 });
    let expected = [
        "(start)||0|",
        "!z||0|skipped",
        "a|v w|1|",
        "b||3|",
        "!||4|inserted c",
        "d||5|",
        "e||6|",
        "(end)||6|",
        "rejected: `z` (symbol 1) is not in the model's alphabet",
        "read as `a b c d e`: 2 corrections, 16.7 nats in all",
    ];
    assert_eq!(traced(keys.clone(), "z a b d e", None), expected);
    assert_eq!(traced(keys, "a b a d e", None)[3], "!a||4|read as c");
}

#[test]
fn a_trace_shows_where_an_input_goes_wrong() {
    let traced = |input, target| traced(json!({ "domain": 3, "shuffle_symbols": false }), input, target);
    assert_eq!(traced("a c d", None)[2..], ["!c||1|no edge", "rejected: state 1 has no edge on `c` (symbol 2)"]);
    assert_eq!(traced("a", None)[2], "!(end)||1|not final");
    assert_eq!(traced("e", Some("w")), ["(start)||0|", "e|w|2|", "(end)||2|"]);
    assert_eq!(traced("e", Some("v")), ["(start)||0|", "!e|w|2|leaves the target", "(end)||2|"]);
    assert_eq!(traced("e", Some("w v"))[2], "!(end)||2|ends too soon");
}
