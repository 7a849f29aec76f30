use super::*;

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
