use super::dialect::is_unprintable;
use super::*;
use crate::fst::tests::{alphabet, say, untidy};
use crate::fst::transducer::{IDENTITY, UNKNOWN};
use crate::fst::{RandomMachine, shortest_difference};
use crate::random::Random;

type Writer = fn(&Transducer) -> String;

const FORMATS: [(&str, Writer); 3] = [("dot", write_dot), ("att", write_att), ("toml", write_toml)];

/// Whatever means something in one of the formats.
#[rustfmt::skip]
const AWKWARD: &[&str] = &[
    "0", "1", "7", "0.5", ":0.5", "#3", "(2)", ",", "@E.a.b@", "&eacute;", "a", " ", "\t", "\n", "\r", "\0", "\u{1b}[2J", "\u{a0}", "\u{85}", "\u{202e}", "\u{feff}", "␣", "語", "\"",
    "'", "\\", "\\n", "\\N", "\\u{41}", "/", " / ", "|", "{", "}", "<", ">", "->", "#", "//", "/*", "&", ";", "&amp;", "&#47;",
    "ε", "&epsilon;", "<eps>", "@0@", "@", "_SPACE_@", "@_U+0041_@", "@P.a.b@", "null", "Infinity", "--", "__start0", "node",
];

fn load(extension: &str, text: impl Into<Vec<u8>>) -> Result<Transducer, Fault> {
    Ok(load_as(extension, text, Dialect::default())?.0)
}

fn load_as(extension: &str, text: impl Into<Vec<u8>>, dialect: Dialect) -> Result<(Transducer, Vec<Fault>), Fault> {
    let bytes = text.into();
    read(&File { path: format!("machine.{extension}").into(), digest: blake3::hash(&bytes), bytes }, dialect)
}

/// The warnings about a file of AT&T text, end to end.
fn warnings(text: &str) -> String {
    load_as("att", text, Dialect::default()).unwrap().1.into_iter().map(|warning| warning.message).collect()
}

fn awkward_name(random: &mut Random) -> String {
    (0..1 + random.below(3) / 2).map(|_| AWKWARD[random.below(AWKWARD.len())]).collect()
}

/// Untidy or Mealy, with awkward names for its symbols and states.
fn awkward_machine(random: &mut Random) -> Transducer {
    let mealy = RandomMachine { min_write: 1, ..RandomMachine::default() };
    let mut machine = if random.below(3) == 0 { mealy.draw(random.word().into()) } else { untidy(random) };
    for side in [&mut machine.alphabets.source, &mut machine.alphabets.target] {
        *side = alphabet(&[]);
        while side.len() < 2 {
            side.intern(&awkward_name(random));
        }
    }
    machine.states.iter_mut().for_each(|state| state.name = Some(awkward_name(random)));
    machine
}

#[track_caller]
fn assert_survives(machine: &Transducer, extension: &str, text: &str) {
    let back = load(extension, text).unwrap_or_else(|fault| panic!("{text}\n{fault:?}"));
    assert_eq!(shortest_difference(machine, &back), None, "{text}");
}

/// Each case is an input, and its translation or `!` for a rejection.
#[track_caller]
fn assert_reads(extension: &str, text: &str, cases: &[(&str, &str)]) {
    let machine = load(extension, text).unwrap();
    for (input, output) in cases {
        assert_eq!(say(&machine, input).as_deref().unwrap_or("!"), *output, "{input}");
    }
}

#[test]
fn any_machine_survives_every_format_and_is_safe_to_print() {
    let mut random = Random::new(1, "test");
    for machine in (0..2000).map(|_| awkward_machine(&mut random)) {
        for (extension, write) in FORMATS {
            let text = write(&machine);
            assert_survives(&machine, extension, &text);
            assert!(!text.replace(['\n', '\t'], "").contains(is_unprintable), "{text:?}");
        }
    }
}

#[test]
fn digits_are_not_taken_for_openfsts_numbers() {
    let mut random = Random::new(2, "test");
    for (source, target) in [(["0", "1"], ["0", "1"]), (["1", "2"], ["0", "1"]), (["1", "0"], ["1", "2"])] {
        for seed in 0..200 {
            let mealy = RandomMachine { min_write: 1, ..RandomMachine::default() }.draw(seed);
            for mut machine in [mealy, untidy(&mut random)] {
                machine.alphabets.source = alphabet(&source);
                machine.alphabets.target = alphabet(&target);
                assert_survives(&machine, "att", &write_att(&machine));
            }
        }
    }
}

#[test]
fn chains_fold_back_into_the_states_that_were_written() {
    let machine = RandomMachine { states: 30, max_write: 3, max_final: 2, ..RandomMachine::default() }.draw(1);
    let back = load("att", write_att(&machine)).unwrap();
    assert_eq!((back.states.len(), back.edge_count()), (30, 60));
}

#[test]
fn line_ends_marks_comments_and_blank_lines_make_no_difference() {
    let machine = untidy(&mut Random::new(3, "test"));
    for (extension, write) in FORMATS {
        let text = write(&machine);
        let dressed = format!("\u{feff}# a -> b \"\r\n\r\n{}", text.replace('\n', "\r\n  \r\n# 0 1 a\r\n"));
        let utf16: Vec<u8> = dressed.encode_utf16().flat_map(u16::to_le_bytes).collect();
        assert_eq!([load(extension, dressed), load(extension, utf16)], [0, 1].map(|_| load(extension, &*text)));
    }
}

#[test]
fn a_damaged_file_is_read_or_refused_with_its_place() {
    let mut random = Random::new(4, "test");
    for (extension, write) in FORMATS.into_iter().cycle().take(9000) {
        let mut bytes = write(&awkward_machine(&mut random)).into_bytes();
        for _ in 0..1 + random.below(3) {
            let start = random.below(bytes.len() + 1);
            let other = random.below(bytes.len() + 1);
            let put = match random.below(4) {
                0 => Vec::new(),
                1 => vec![random.word() as u8],
                2 => bytes[other..].iter().take(random.below(40)).copied().collect(),
                _ => awkward_name(&mut random).into_bytes(),
            };
            bytes.splice(start..bytes.len().min(start + random.below(6)), put);
        }
        match load(extension, bytes) {
            Ok(machine) => assert_survives(&machine, extension, &write(&machine)),
            Err(fault) => assert!(!fault.lines.is_empty() || fault.message.contains("machine."), "{fault:?}"),
        }
    }
}

#[test]
fn mealy_machines_are_read_however_the_graph_is_laid_out() {
    let text = r#"strict DiGraph "a/b.dot" { rankdir=LR; /* q -> p [label="z/z"] */
        __start0 [label="" shape="none"]; node [shape=circle]
        p [label=p]; p -> q[label="SYN(V,0)/ACK"]; p -> q[label="SYN(V,0)/ACK"] // twice
        subgraph cluster { edge [label="say \"hi\"/ x" + " y/z"]; "q":n -> r -> p }
        r -> r [label=<a | b<br />1 &amp; 2>, color=red]; p -> r [style=invis]
        __start0 -> p [label=""] }"#;
    let long = "SYN(V,0) say␣\"hi\" b a say␣\"hi\"";
    assert_reads("dot", text, &[("", ""), ("z", "!"), (long, "ACK x y/z 1 & 2 1 & 2 x y/z")]);
    assert_reads("dot", r#"digraph { i [shape=point]; i -> 0; 0 -> 0 [label="GET /a / 200"] }"#, &[("GET␣/a", "200")]);
}

#[test]
fn a_moore_machine_writes_the_output_of_each_state_that_it_enters() {
    for [off, on] in [["off|dark", "on|lit"], ["{ off | dark }", "{ on | lit }"], ["0 / dark", "1 / lit"]] {
        let text = format!(
            r#"digraph {{ __start0 -> a; a [label="{off}"]; b [label="{on}" shape=doublecircle]
            a -> b [label=push]; b -> a [label=push] }}"#
        );
        assert_reads("dot", &text, &[("", ""), ("push push", "lit dark")]);
    }
}

#[test]
fn final_states_are_read_from_labels_and_double_circles() {
    let subsequential = r#"digraph g { s0 [label="null / ε"]; s1 [label="[0] / 1 1"]; s2 [label="2 / null"]
        s0 -> s1 [label="0 / ε"]; s1 -> s2 [label="1 / 0 1"]; s2 -> s0 [label="1 / "]; __start0 -> s0 }"#;
    assert_reads("dot", subsequential, &[("", ""), ("0", "1 1"), ("0 1", "!"), ("0 1 1", "0 1")]);
    let acceptor = "digraph { __start0 -> p; q [shape=doublecircle]; p -> q [label=a]; q -> p [label=b] }";
    assert_reads("dot", acceptor, &[("a b a", "a b a"), ("a b", "!")]);
}

#[test]
fn each_tools_att_text_is_read() {
    let foma = "0\t1\ta\t@0@\n1\t2\t \tx\n2\t0\t0\t0\n0\n";
    let hfst = "0\t1\ta\t@_EPSILON_SYMBOL_@\t0.000000\n0\t0.500000\n1\t2\t@_SPACE_@\tx\t1.5\n2\t0\t0\t0\t0.000000\n";
    let openfst = "5 1  a <eps>\n5\n1\t2 ␣ x\n1 Infinity\n2 5 0 0 3\n".replace('␣', "@_SPACE_@");
    for text in [foma, hfst, &openfst] {
        assert_reads("att", text, &[("a ␣ 0", "x 0"), ("a", "!")]);
    }
    let numbered = "0\t1\t1\t0\n0\t2\t0\t5\n1\t3\t2\t4\n3\t0\t0\t4\n2\n";
    assert_reads("att", numbered, &[("", "5"), ("1 2", "4 4 5"), ("0", "!")]);
    assert_reads("att", "0 0 0 1\n0 0 1 0\n0\n", &[("0 1", "1 0")]);
    assert_reads("att", "0 1 a\n1 0 b 0.25\n1\n", &[("a b a", "a b a"), ("a b", "!")]);
}

#[test]
fn dot_is_read_as_graphviz_reads_it() {
    let lists = "digraph { __start0 -> a; a, b [shape=doublecircle]; a, b -> c [label=x]; c -> b [label=y] }";
    assert_reads("dot", lists, &[("", ""), ("x", "!"), ("x y x y", "x y x y")]);
    let groups = r#"digraph { __start0 -> a; a -> {b} [label="x/1"]; subgraph s { a { b } } -> c [label="y/2"] }"#;
    assert_reads("dot", groups, &[("y", "2"), ("x y", "1 2")]);
    let fork = load("dot", r#"digraph { __start0 -> a; a -> {b c} [label="x/1"] }"#).unwrap_err();
    assert!(fork.message.contains("two edges that read `x`"));
    let entities = r#"digraph { __start0 -> a; a -> a [label="&eacute;/&#x41;&#66; &nosuch;"] }"#;
    assert_reads("dot", entities, &[("é", "AB &nosuch;")]);
}

#[test]
fn a_slash_in_a_states_name_is_no_output() {
    let mealy = r#"digraph { __start0 -> s0; s0 [label="TCP/IP"]; s0 -> s1 [label="a/x"]; s1 -> s0 [label="b/y"] }"#;
    assert_reads("dot", mealy, &[("a", "x"), ("a b", "x y")]);
    assert_reads("dot", &mealy.replace("TCP/IP", "s0/z"), &[("a", "!"), ("a b", "x y z")]);
    let acceptor = r#"digraph { __start0 -> p; p [label="TCP/IP"]; q [shape=doublecircle]; p -> q [label=a] }"#;
    assert_reads("dot", acceptor, &[("a", "a"), ("", "!")]);
}

#[test]
fn an_output_label_can_be_one_symbol() {
    let text = r#"digraph { __start0 -> s; s -> s [label="hello / ServerHello Certificate"] }"#;
    let (machine, _) = load_as("dot", text, Dialect { outputs: Outputs::Whole, zero: None }).unwrap();
    assert_eq!(machine.alphabets.target.names(), ["ServerHello Certificate"]);
}

#[test]
fn the_drawings_of_aalpy_and_openfst_are_read() {
    let moore = "digraph { d [label=off]; l [label=on]; d -> l [label=p]; l -> d [label=p]; __start0 -> d }";
    assert_reads("dot", moore, &[("p p p", "on off on")]);
    let drawn = r#"digraph FST { 2 [label="2", style=bold]; 2 -> 0 [label="::x/0.5"]; 0 -> 1 [label="<eps>:y"]
        1 [label="1/1.5", shape=doublecircle, style=solid] }"#;
    assert_reads("dot", drawn, &[(":", "x y"), ("", "!")]);
    assert_reads("dot", &drawn.replace(":x", "").replace("<eps>:", ""), &[(": y", ": y")]);
}

#[test]
fn zero_is_read_as_the_file_suggests_and_never_in_silence() {
    let foma = "0\t0\t1\t0\n0\t0\t2\t1\n0\n";
    assert_reads("att", foma, &[("1 2", "0 1")]);
    assert!(warnings(foma).contains("read as the digit"));
    let openfst = "0\t1\t1\t0\n0\n1\t0\t2\t1\n";
    assert_reads("att", openfst, &[("1 2", "1")]);
    assert!(warnings(openfst).contains("read as ε"));
    let (machine, warnings) =
        load_as("att", foma, Dialect { zero: Some(Zero::Epsilon), ..Dialect::default() }).unwrap();
    assert_eq!((say(&machine, "1 2").unwrap().as_str(), warnings), ("1", vec![]));
}

#[test]
fn other_dialects_of_att_are_read_or_warned_of() {
    for pyfoma in ["0\t1\ta\tx\t0.0\n1\t2\tb\t\t0.0\n2\t0.0\n", "0\t1\ta\t\n1\t2\t\tx\n2\t3\tb\t\n3\n"] {
        assert_reads("att", pyfoma, &[("a b", "x")]);
    }
    assert_reads("att", "0\t1\ta\t\tx\n1\t2\t\tb\ty\t\n2\t\t\t\n", &[("a b", "x y")]);
    let weighted = "0\t1\ta\t0.5\n1\t2\tb\t1\n2\n";
    assert_reads("att", weighted, &[("a b", "a b")]);
    assert!(warnings(weighted).contains("weighted acceptor"));
    assert!(warnings("1\t2\tb\ty\n0\t1\ta\tx\n2\n").contains("state 0 cannot be reached"));
    assert_eq!(warnings("1\t0\tb\ty\n0\t2\ta\tx\n2\n"), "");
}

#[test]
fn a_wildcard_takes_any_symbol_that_the_machine_does_not_name() {
    let text = format!("0\t1\ta\tb\n0\t0\t{IDENTITY}\t{IDENTITY}\n1\t0\t{UNKNOWN}\tx\n0\n");
    let machine = load("att", text).unwrap();
    let mut alphabets = machine.alphabets.clone();
    let mut say = |text| {
        let input = alphabets.source.intern_words(text);
        machine.translate_any(&input, &mut alphabets).ok().map(|output| alphabets.target.spell(&output))
    };
    assert_eq!([say("c a d e"), say("b")], [Some("c b x e".to_owned()), None]);
}

#[test]
fn figures_in_labels_are_no_symbols_and_each_line_of_a_label_is_an_edge() {
    let graph = |labels: &[&str]| {
        let edges = labels.iter().map(|label| format!("s -> s [label={label}]\n"));
        format!("digraph {{ __start0 -> s; s [shape=doublecircle]\n{} }}", String::from_iter(edges))
    };
    for (labels, cause) in [
        (&[r#""a:0.3""#, r#""b:1""#][..], "probabilistic"),
        (&[r#""a/x:0.25""#, r#""a/y:0.75""#], "probabilistic"),
        (&[r#""0.5""#, r#""1.0""#], "probabilistic"),
        (&[r#""a\n(0.3)""#, r#""b, p=70%""#], "probabilistic"),
        (&[r#""a #12 ""#, r#""b [3:4]""#, r#""c\n7""#], "counts"),
        (&[r#""a/x, b/y""#], "several edges"),
        (&[r#""a:1""#, r#""b:1""#], "probabilistic"),
        (&[r#""a/x;b/y""#], "several edges"),
        (&[r#""a /\nx/y""#], "several edges"),
        (&["<a/x<BR>b/y>"], "several edges"),
        (&[r#""a:0.3""#, r#""a:0.7""#, "b"], "probabilistic"),
        (&[r#""a/@E.x.y@""#], "flag diacritic"),
        (&[r#""a\nb/x""#], "no output"),
        (&[r#""@E.case.nom@""#], "flag diacritic"),
    ] {
        let fault = load("dot", graph(labels)).unwrap_err();
        assert!(fault.message.contains(cause) && !fault.lines.is_empty(), "{labels:?}: {fault:?}");
    }
    assert!(load("att", "0\t0\t@E.x.y@\t@E.x.y@\n0\n").unwrap_err().message.contains("flag diacritic"));
    for label in [r#""a/x\nb/y z""#, "\"a / x\nb / y z\"", r#""a/x\lb/y z\l""#] {
        assert_reads("dot", &graph(&[label]), &[("a b", "x y z")]);
    }
    assert_reads("dot", &graph(&[r#""a\nb""#]), &[("b a", "b a")]);
    assert_reads("dot", &graph(&[r#""a /\nx\ny""#, r#""b / x\\n""#]), &[("a b", r"x y x\n")]);
    assert_reads("dot", &graph(&[r#""mode:0""#, r#""mode:1""#]), &[("mode:1", "mode:1")]);

    assert_reads("dot", &graph(&[r#""get / 200, text/html""#, r#""0 / \n1""#]), &[("get 0", "200, text/html 1")]);

    let rewards = load_as("dot", graph(&[r#""a/0.5""#]), Dialect::default()).unwrap();
    assert!(rewards.1[0].message.contains("from 0 to 1"));
    let kept = load("dot", graph(&[r#""a/x:0.&#53;""#, r#""b/y:0.2""#])).unwrap();
    assert_survives(&kept, "dot", &write_dot(&kept));
}

#[test]
fn a_refusal_names_its_cause_and_lines() {
    let dot = |body: &str| format!("digraph {{\n__start0 -> p\n{body}\n}}");
    let cases: [(&str, String, &[usize], &str); _] = [
        (
            "dot",
            dot("p -> p [label=\"a/x\"]\np -> q [label=\"a/x\"]"),
            &[3, 4],
            "state `p` has two edges that read `a`",
        ),
        ("dot", dot("__start1 -> q"), &[2, 3], "starts in both state `p` and state `q`"),
        ("dot", dot("p -> p [label=\"ε/x\"]"), &[3], "ε-cycle through state `p`"),
        ("dot", dot("p -> q [label=\"a/x\"]\nq -> p [label=b]"), &[4], "state `q` has no output"),
        ("dot", dot("p -> q"), &[3], "state `p` has no label"),
        ("dot", dot("p [label=\"p|x\"]\np -> q [label=a]"), &[4], "state `q` of this Moore machine"),
        ("dot", dot("p -> q [label=\"a/x]"), &[3], "never closed"),
        ("dot", dot("p -- q"), &[3], "found `--`"),
        ("dot", dot(&"{".repeat(1000)), &[3], "limit of 100"),
        ("dot", "digraph { p }".into(), &[], "`machine.dot`: no state is marked as the start"),
        ("att", "0 1 a x\n\n0 1 a y\n1".into(), &[1, 3], "state `0` has two edges that read `a`"),
        ("att", "0 1 a x\n1 0 a x\n1 0 <eps> y\n0".into(), &[2, 3], "state `1` has both an ε-edge"),
        ("att", "0 0 a x\n0 1 <eps> y\n0\n1".into(), &[1, 2], "state `0` has both an ε-edge"),
        ("att", "0 0 a 1\n0 0 b\n0".into(), &[2], "one label"),
        ("att", "0 q a x".into(), &[1], "`q` is not a state's number"),
        ("att", "0 0 a x y".into(), &[1], "`y` is not a weight"),
        ("att", "0 0 @U.a.b@ @U.a.b@".into(), &[1], "flag diacritic"),
        ("att", "0\n--\n0".into(), &[2], "more than one machine"),
        ("att", String::new(), &[], "no machine"),
        (
            "toml",
            "edges = [\n{ from = 'p', to = 'q' },\n{ from = 'p', to = 'r' }]".into(),
            &[3],
            "state `p` has two ε-edges",
        ),
        ("toml", "edges = []\nstrat = 'p'".into(), &[2], "`strat`"),
        ("toml", "\nrandom = { states = 3 }".into(), &[2], "another for each seed"),
        ("toml", "file = 'machine.toml'".into(), &[1], "cannot name another file"),
        ("fst", String::new(), &[], "not named like a machine file"),
    ];
    for (extension, text, lines, message) in cases {
        let fault = load(extension, &*text).unwrap_err();
        let numbers: Vec<usize> = fault.lines.iter().map(|line| line.number).collect();
        assert!(numbers == lines && fault.message.contains(message) && fault.help.is_some(), "{text}\n{fault:?}");
    }
}
