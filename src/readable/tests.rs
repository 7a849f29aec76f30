use super::*;
use crate::extract::arbitrary_inputs;
use crate::fst::{Edge, RandomMachine, State, StateId, Transducer};
use crate::symbol::{Alphabet, Alphabets, Symbol};

const LETTERS: &str = "a b d e i k m n o p t u";

/// Its edges are given by a function from a state and a letter to an output and a state.
fn machine(endings: &[&str], edge: impl Fn(usize, &str) -> (String, usize)) -> Transducer {
    let mut letters = Alphabet::default();
    let reads = letters.intern_words(LETTERS);
    let mut target = letters.clone();
    let mut states = Vec::new();
    for (from, ending) in endings.iter().enumerate() {
        let edge = |&read: &Symbol| {
            let (write, to) = edge(from, letters.name(read));
            Edge { read, write: target.intern_words(&write), to: StateId::from_index(to) }
        };
        let edges = reads.iter().map(edge).collect();
        states.push(State { edges, final_output: Some(target.intern_words(ending)), ..State::default() });
    }
    Transducer { alphabets: Alphabets { source: letters, target }, initial: Vec::new(), states }
}

/// `b` and `d` become `p` and `t` at the end of a word.
fn devoicing() -> Transducer {
    let held = ["", "b", "d"];
    machine(&["", "p", "t"], |from, letter| match held.iter().position(|it| *it == letter) {
        Some(to) => (held[from].to_owned(), to),
        None => (format!("{} {letter}", held[from]), 0),
    })
}

fn rules(machine: &Transducer) -> Rules {
    Rules::of(machine, &arbitrary_inputs(machine))
}

#[test]
fn edges_that_do_the_same_are_one_line_with_a_named_set() {
    let sketch = Sketch::of(&devoicing());
    let lines = |from, to| {
        let arrow = sketch.arrows.iter().find(|arrow| [arrow.from.0, arrow.to.0] == [from, to]);
        arrow.unwrap().lines.join("; ")
    };
    assert_eq!([lines(0, 0), lines(0, 1), lines(2, 0), lines(2, 2)], ["S1 copied", "b / ε", "x ∈ S1 / d x", "d / d"]);
    assert_eq!(sketch.legend, ["S1 = {a e i k m n o p t u}"]);
    assert_eq!(sketch.states[2].label(), "2 / t");
}

#[test]
fn rules_name_the_context_on_either_side() {
    assert_eq!(rules(&devoicing()).if_telling(), ["b d → p t / _ #"]);
    let after_nasals = machine(&["", ""], |from, letter| {
        let write = match (from, letter) {
            (1, "p") => "b",
            (1, "k") => "",
            _ => letter,
        };
        (write.to_owned(), usize::from("mn".contains(letter)))
    });
    assert_eq!(rules(&after_nasals).if_telling(), ["k p → ε b / {m n} _"]);
}

#[test]
fn a_letter_that_becomes_two_and_two_that_become_one_each_get_their_own_rule() {
    // `u` becomes `o i`, and `p k` becomes `b`.
    let machine = machine(&["", "p"], |from, letter| match (["", "p"][from], letter) {
        ("p", "k") => ("b".to_owned(), 0),
        (held, "p") => (held.to_owned(), 1),
        (held, "u") => (format!("{held} o i"), 0),
        (held, _) => (format!("{held} {letter}"), 0),
    });
    let mut lines = rules(&machine).if_telling();
    lines.sort();
    assert_eq!(lines, ["k → b / p _", "p → ε / _ k", "u → o i"]);
}

#[test]
fn a_rule_is_found_where_it_changes_most_letters() {
    let machine = machine(&[""], |_, letter| (if letter == "a" { "a".to_owned() } else { format!("a {letter}") }, 0));
    let rules = rules(&machine);
    assert!(rules.reproduced == rules.inputs && rules.lines.len() == 11 && rules.lines.contains(&"b → a b".to_owned()));
}

#[test]
fn rules_own_up_to_what_a_context_cannot_say() {
    let harmony = machine(&["", ""], |from, letter| {
        (if (from, letter) == (1, "e") { "o" } else { letter }.to_owned(), from.max(usize::from(letter == "u")))
    });
    let rules = rules(&harmony);
    assert!(rules.reproduced < rules.inputs && rules.if_telling().is_empty());
}

#[test]
fn no_state_or_label_lies_over_another() {
    let state = |_: &str| [40.0, 40.0];
    let label = |lines: &[String]| [60.0, 14.0 * lines.len() as f64];
    for states in [1, 3, 12] {
        let sketch = Sketch::of(&RandomMachine { states, inputs: 3, ..RandomMachine::default() }.draw(1));
        let layout = Layout::of(&sketch, &Measures { state: &state, label: &label, may_turn: true }).unwrap();
        let mut boxes: Vec<_> = layout.states.iter().map(|&at| (at, state(""))).collect();
        boxes.extend(layout.arrows.iter().zip(&sketch.arrows).map(|(route, arrow)| (route.label, label(&arrow.lines))));
        for (place, (at, size)) in boxes.iter().enumerate() {
            for (other, its_size) in &boxes[..place] {
                assert!((0..2).any(|axis| 2.0 * (at[axis] - other[axis]).abs() >= size[axis] + its_size[axis]));
            }
        }
    }
}
