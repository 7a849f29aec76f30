use super::*;
use crate::extract::inputs_for_rules;
use crate::fst::{Edge, RandomMachine, State, StateId, Transducer};
use crate::symbol::{Alphabet, Alphabets, Strings, Symbol};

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
    Rules::of(machine, Grounds::Random(&inputs_for_rules(machine)))
}

fn telling(machine: &Transducer) -> Vec<String> {
    Rules::telling(machine, Grounds::Random(&inputs_for_rules(machine)))
}

#[test]
fn a_change_that_only_long_inputs_meet_is_not_taken_for_copying() {
    let keep_twelve =
        |kept, letter: &str| if kept < 12 { (letter.to_owned(), kept + 1) } else { (String::new(), kept) };
    let rules = rules(&machine(&[""; 13], keep_twelve));
    assert!(rules.reproduced < rules.inputs, "{}", rules.verdict());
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
    assert_eq!(telling(&devoicing()), ["b d → p t / _ #"]);
    let after_nasals = machine(&["", ""], |from, letter| {
        let write = match (from, letter) {
            (1, "p") => "b",
            (1, "k") => "",
            _ => letter,
        };
        (write.to_owned(), usize::from("mn".contains(letter)))
    });
    assert_eq!(telling(&after_nasals), ["k p → ε b / {m n} _"]);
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
    let mut lines = telling(&machine);
    lines.sort();
    assert_eq!(lines, ["k → b / p _", "p → ε / _ k", "u → o i"]);
}

#[test]
fn what_is_written_at_an_edge_of_the_word_is_one_rule_and_not_one_for_each_letter() {
    // A prefix, and a suffix that has a vowel after `d` or `t`.
    let mut affixing = machine(&["n", "e n"], |_, letter| (letter.to_owned(), usize::from("dt".contains(letter))));
    affixing.initial = affixing.alphabets.target.intern_words("b e");
    let mut lines = telling(&affixing);
    lines.sort();
    assert_eq!(lines, ["ε → b e / # _", "ε → e n / {d t} _ #", "ε → n / ¬{d t} _ #"]);
}

#[test]
fn a_letter_that_is_held_back_is_changed_where_it_stands() {
    let assimilation = machine(&["", "n"], |from, letter| {
        let held = if from == 0 {
            ""
        } else if "bp".contains(letter) {
            "m"
        } else {
            "n"
        };
        if letter == "n" { (held.to_owned(), 1) } else { (format!("{held} {letter}"), 0) }
    });
    assert_eq!(telling(&assimilation), ["n → m / _ {b p}"]);
}

#[test]
fn a_context_has_the_letters_that_no_input_at_hand_has_there() {
    // The second `m` of a run is lost, and no later one.
    let shortening = machine(&["", "", ""], |from, letter| match (from, letter) {
        (1, "m") => (String::new(), 2),
        (_, "m") => ("m".to_owned(), from.max(1)),
        _ => (letter.to_owned(), 0),
    });
    let mut inputs = Strings::default();
    for input in ["a m m a", "m m m", "a m m m m", "a m a", "m"] {
        inputs.push(shortening.alphabets.source.clone().intern_words(input));
    }
    assert_eq!(Rules::telling(&shortening, Grounds::Typical(&inputs)), ["m → ε / {# a} m _"]);
    assert_eq!(Rules::telling(&shortening, Grounds::Random(&inputs)), ["m → ε / ¬{m} m _"]);
}

#[test]
fn a_rule_is_found_where_it_changes_most_letters() {
    let machine = machine(&[""], |_, letter| (if letter == "a" { "a".to_owned() } else { format!("a {letter}") }, 0));
    let rules = rules(&machine);
    assert!(rules.reproduced == rules.inputs && rules.lines.len() == 11 && rules.lines.contains(&"b → a b".to_owned()));
}

/// Takes this ending off the words that have it.
fn stemmer(ending: &str) -> Transducer {
    let ending: Vec<_> = ending.split(' ').collect();
    let mut endings: Vec<_> = (0..ending.len()).map(|held| ending[..held].join(" ")).collect();
    endings.push(String::new());
    machine(&endings.iter().map(String::as_str).collect::<Vec<_>>(), |held, letter| match letter {
        _ if ending.get(held) == Some(&letter) => (String::new(), held + 1),
        _ if letter == ending[0] => (ending[..held].join(" "), 1),
        _ => (format!("{} {letter}", ending[..held].join(" ")), 0),
    })
}

#[test]
fn an_ending_of_four_letters_has_its_rules_and_a_longer_one_gets_no_false_rule() {
    let mut lines = telling(&stemmer("m e n t"));
    lines.sort();
    assert_eq!(lines, ["e → ε / m _ n t #", "m → ε / _ e n t #", "n → ε / m e _ t #", "t → ε / m e n _ #"]);
    let beyond = rules(&stemmer("a m e n t"));
    assert!(beyond.lines.is_empty() && beyond.reproduced < beyond.inputs, "{:?}", beyond.lines);
}

#[test]
fn a_change_that_goes_by_counting_gets_no_rule_that_says_otherwise() {
    // An `a` in the sixth place becomes `e`.
    let sixth = machine(&[""; 7], |read, letter| {
        (if (read, letter) == (5, "a") { "e" } else { letter }.to_owned(), 6.min(read + 1))
    });
    assert_eq!(rules(&sixth).lines, [""; 0]);
}

#[test]
fn a_letter_that_is_lost_without_a_rule_does_not_count_as_copied() {
    let mut erasing = RandomMachine { states: 1, inputs: 70, ..RandomMachine::default() }.draw(1);
    erasing.states[0].edges.iter_mut().for_each(|edge| edge.write.clear());
    let rules = rules(&erasing);
    assert!(rules.reproduced < rules.inputs * 3 / 4, "{} of {}", rules.reproduced, rules.inputs);
}

#[test]
fn rules_own_up_to_what_a_context_cannot_say() {
    let harmony = machine(&["", ""], |from, letter| {
        (if (from, letter) == (1, "e") { "o" } else { letter }.to_owned(), from.max(usize::from(letter == "u")))
    });
    let rules = rules(&harmony);
    assert!(rules.reproduced < rules.inputs && telling(&harmony).is_empty());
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
