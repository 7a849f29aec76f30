//! Pairs from automata, grammars and functions.

use std::collections::BTreeSet;

use proptest::prelude::*;

use super::*;

/// Swaps `a` and `b`, in the inputs with an even number of `a`s.
const EVEN: &str = r#"finals = { even = "" }
edges = [
  { from = "even", read = "a", write = "b", to = "odd" }, { from = "even", read = "b", write = "a", to = "even" },
  { from = "odd", read = "a", to = "late" }, { from = "late", write = "b", to = "even" },
  { from = "odd", read = "b", write = "a", to = "odd" },
]"#;

/// Twelve pairs.
const SHAPES: &str = r#"
rules.NP = ["un <N> => a <N>", { rule = "un <N.1> y un <N.2> => a <N.1> and a <N.2>", weight = 2 }]
rules.N = ["aro => ring", "aro grande => large ring", "cubo => cube"]"#;

/// What `EVEN` should give for every input of these lengths.
fn even_pairs(lengths: std::ops::RangeInclusive<u32>) -> Vec<String> {
    let spell = |bits: u32, length, names: [&str; 2]| {
        (0..length).rev().map(|place: u32| names[(bits >> place & 1) as usize]).collect::<Vec<_>>().join(" ")
    };
    let strings = lengths.flat_map(|length| (0..1u32 << length).map(move |bits| (bits, length)));
    let even = strings.filter(|(bits, length)| (length - bits.count_ones()).is_multiple_of(2));
    even.map(|(bits, length)| format!("{}\t{}", spell(bits, length, ["a", "b"]), spell(bits, length, ["b", "a"])))
        .collect()
}

#[test]
fn lengths_give_every_accepted_input_shortest_first() {
    let drawn = Bench::automaton(EVEN).lines("train.lengths = [0, 6]\ntest.lengths = [5, 8]", 1);
    assert_eq!((drawn.train, drawn.test), (even_pairs(0..=6), even_pairs(5..=8)));
}

#[test]
fn random_inputs_are_distinct_and_can_use_up_the_language() {
    let bench = Bench::automaton(EVEN);
    let drawn = bench.lines("train = { size = 200, lengths = [1, 8] }\ndev.size = 5\ntest.size = 50", 3);
    let all: BTreeSet<String> = [drawn.train, drawn.dev, drawn.test].concat().into_iter().collect();
    assert_eq!(all, even_pairs(1..=8).into_iter().collect());
    bench.refuses("train = { size = 206, lengths = [1, 8] }\ntest.size = 50", "train.size", "accepts only 255");
}

#[test]
fn random_inputs_have_uniform_lengths_and_symbols_even_when_long() {
    let drawn = Bench::automaton(EVEN).lines("train = { size = 2000, lengths = [99, 100] }\ntest.size = 1", 1);
    let inputs = inputs(&drawn.train);
    for share in
        [|input: &str| input.len() < 199, |input: &str| input.starts_with('a'), |input: &str| input.ends_with('a')]
    {
        assert!((900..1100).contains(&inputs.iter().filter(|input| share(input)).count()));
    }
}

#[test]
fn a_smaller_training_set_is_a_prefix_and_the_test_set_stays() {
    let rows: String = (0..60).map(|row| format!("w{} x\ty{row} z\n", row % 50)).collect();
    let cases = [
        (Bench::automaton("random = { states = 5 }"), "train.lengths = [1, 12]"),
        (Bench::automaton(EVEN), "test = { size = 9, lengths = [1, 30] }\ndev.size = 3"),
        (Bench::grammar(SHAPES), "pool = 11\ntest.size = 2\ndev.share = 0.1"),
        (Bench::grammar(SHAPES), "test.size = 2"),
        (Bench::new().file("a.tsv", rows), "train.file = 'a.tsv'\ntrain.shuffle = true\ndev.share = 0.2"),
    ];
    for (bench, keys) in cases {
        let keys = format!("{keys}\nnoise = {{ train_targets = 0.4, test_inputs = 0.5 }}");
        let [small, large] = [3, 8].map(|size| bench.lines(&format!("{keys}\ntrain.size = {size}"), 2));
        assert_eq!((&small.train[..], large.train.len()), (&large.train[..3], 8), "{keys}");
        assert_eq!((small.dev, small.test), (large.dev, large.test), "{keys}");
        assert_ne!(large.train, bench.lines(&format!("{keys}\ntrain.size = 8"), 3).train, "{keys}");
        assert_eq!(large.train, bench.lines(&format!("{keys}\ntrain.size = 8\nseed = 2"), 3).train, "{keys}");
    }
}

#[test]
fn a_covering_sample_is_whole_whatever_is_tested() {
    let bench = Bench::automaton("random = { states = 6, seed = 1 }");
    let machine = bench.automaton.as_ref().unwrap().machine(1);
    let drawn = bench.lines("train.covering = true", 1);
    assert_eq!((drawn.train.len(), drawn.test.len()), (machine.covering_inputs().unwrap().len(), 1000));
}

#[test]
fn a_reversed_automaton_hides_its_machine_and_may_have_conflicts() {
    let bench = Bench::automaton(
        r#"edges = [{ from = "q", read = "a", write = "x", to = "q" }, { from = "q", read = "b", to = "q" }]"#,
    );
    let keys = "reverse = true\ntrain.lengths = [1, 2]\ntest.lengths = [1, 1]";
    let get = |keys: &str| Datasets::default().get(&bench.task(keys).unwrap(), Draw { seed: 1, fold: None });
    assert_eq!(bench.lines(keys, 1).test, ["x\ta", "\tb"]);
    assert!(get(keys).unwrap().training.automaton.is_none());
    assert_eq!(get(&format!("{keys}\nconflicts = 'error'")).unwrap_err().key, ["conflicts"]);
}

#[test]
fn what_an_automaton_cannot_give_is_refused() {
    let bench = Bench::automaton(EVEN);
    bench.refuses("train.lengths = [1, 60]", "train.lengths", "limit of 10,000,000 enumerated strings");
    bench.refuses("train.lengths = [5, 2]", "train.lengths", "no length");
    bench.refuses("train.size = 5\ntest.share = 0.2", "test.share", "drawn one by one");
    bench.refuses("train = { covering = true, lengths = [1, 2] }", "train.lengths", "does not go with `covering`");
    bench.refuses("train = { size = 10000000, lengths = [900, 1000] }", "train", "symbols on one side");
    bench.refuses("pool = 5", "pool", "`grammar`");
}

#[test]
fn a_pool_can_hold_all_of_a_grammars_sentences_and_no_more() {
    let bench = Bench::grammar(SHAPES);
    let drawn = bench.lines("pool = 12\ntest.size = 2", 1);
    let nouns = [("aro", "ring"), ("aro grande", "large ring"), ("cubo", "cube")];
    let one = nouns.map(|(es, en)| format!("un {es}\ta {en}"));
    let two = nouns.iter().flat_map(|(a, x)| nouns.map(|(b, y)| format!("un {a} y un {b}\ta {x} and a {y}")));
    assert_eq!(drawn.test.len(), 2);
    assert_eq!(BTreeSet::from_iter([drawn.train, drawn.test].concat()), two.chain(one).collect());
    bench.refuses("pool = 13", "pool", "too few sentences: only 12");
    bench.refuses("train.size = 11\ntest.size = 2", "train.size", "too few sentences: only 12");
}

#[test]
fn rules_are_chosen_by_their_weights() {
    let digits: Vec<String> = (0..10).map(|digit| format!("{digit} => {digit}")).collect();
    let bench = Bench::grammar(&format!(
        "rules.S = ['a <N> => <N>', {{ rule = 'b <N> => <N>', weight = 3 }}, {{ rule = 'c => c', weight = 0 }}]
         rules.N = ['<D.1> <D.2> <D.3> <D.4> <D.5> => <D.5> <D.4> <D.3> <D.2> <D.1>']
         rules.D = {digits:?}"
    ));
    let drawn = bench.lines("train.size = 2000\ntest.size = 1", 1).train;
    let [a, b] = ['a', 'b'].map(|first| drawn.iter().filter(|line| line.starts_with(first)).count());
    assert!((440..560).contains(&a) && a + b == 2000, "{a} and {b}");
}

#[test]
fn a_recursive_grammar_gives_its_rare_sentences_too() {
    let drawn = Bench::grammar("rules.S = ['a <S> => <S> b', '=>']").lines("pool = 120\ntest.size = 1", 1);
    let all = [drawn.train, drawn.test].concat();
    assert_eq!(inputs(&all).len(), 120);
    assert!(all.iter().all(|line| line.matches('a').count() == line.matches('b').count()));
}

#[test]
fn derivations_that_write_the_same_pair_count_once() {
    Bench::grammar("rules.S = ['<S> => <S>', 'a => b', 'c => d']").refuses("pool = 3", "pool", "only 2");
    Bench::grammar("rules.S = ['<A.1> <A.2> => <A.1> <A.2>']\nrules.A = ['a => b', '=>']")
        .refuses("pool = 4", "pool", "only 3");
}

#[test]
fn a_slot_can_be_copied_and_no_word_is_reserved() {
    let bench = Bench::grammar(
        r"rules.S = ['<W> \=> => <W> \<W> <W>']
                                 rules.W = ['a => x', 'b => y']",
    );
    let drawn = bench.lines("pool = 2", 1);
    assert_eq!(
        BTreeSet::from_iter([drawn.train, drawn.test].concat()),
        ["a =>\tx <W> x", "b =>\ty <W> y"].map(String::from).into()
    );
}

#[test]
fn mistakes_in_a_grammar_point_at_their_rule() {
    let doubling: String = (0..30).map(|n| format!("rules.A{n} = ['<A{0}> <A{0}> => <A{0}>']\n", n + 1)).collect();
    for (keys, key, reason) in [
        ("rules.S = ['a => b', '<T> => <T>']\nrules.T = ['a <T> => <T>']", "rules.T", "never ends"),
        ("rules.S = [{ rule = '<S.1> <S.2> => <S.1> <S.2>', weight = 3 }, 'a => b']", "rules.S", "never ends in 67 %"),
        ("rules.S = ['a => b', '<T> => <T>']", "rules.S.1", "no rules for `T`"),
        ("rules.S = ['a -> b']", "rules.S.0", "exactly one `=>`"),
        ("rules.S = ['<A.1> => <A.2>']\nrules.A = ['a => b']", "rules.S.0", "only one side"),
        ("rules.S = ['a => b']\nrules.unused = []", "rules.unused", "no rule"),
        ("start = 'X'\nrules.S = ['a => b']", "start", "no rules for `X`"),
        ("rules.A = ['a => b']\nrules.B = ['a => b']", "", "starts from"),
        (&format!("{doubling}rules.A30 = ['a => b']"), "rules.A0", "symbols in a sentence"),
    ] {
        let fault = grammar(keys).unwrap_err();
        assert!(fault.key.join(".") == key && fault.message.contains(reason), "{fault:?}");
    }
}

/// Stored runs are found by the digest, and are repeatable only while a seed draws what it drew.
#[test]
fn digests_and_draws_are_pinned() {
    let inline = Bench::new().task("train.pairs = [['a', 'b'], ['c', 'd']]").unwrap();
    let shapes = Bench::grammar(SHAPES);
    let keys = "pool = 6\ntrain.size = 2\ntest.size = 1";
    let even = Bench::automaton(EVEN).lines("train = { size = 2, lengths = [3, 6] }\ntest.size = 1", 1);
    let pinned =
        format!("{}\n{}\n{:?}\n{even:?}", inline.digest(), shapes.task(keys).unwrap().digest(), shapes.lines(keys, 1));
    insta::assert_snapshot!(pinned, @r#"
    94fd8f1f26bf2f31b0720d6c79c2eba88e798a60ba0d4b492c9e921ef870bd05
    2e25ab0c23ef76ebfb25ecf9af7cd7bbe327fda118a527a09cc7311c9e16286d
    Lines { train: ["un aro grande y un aro\ta large ring and a ring", "un aro grande y un cubo\ta large ring and a cube"], dev: [], test: ["un cubo y un aro\ta cube and a ring"] }
    Lines { train: ["a a a a\tb b b b", "a a b b\tb b a a"], dev: [], test: ["a a b a a\tb b a b b"] }
    "#);
    let renamed = Bench::grammar(&SHAPES.replace("NP", "A").replace('N', "Z"));
    assert_eq!(renamed.task(keys).unwrap().digest(), shapes.task(keys).unwrap().digest());
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn any_grammar_is_refused_or_fills_the_pool_that_it_accepts(
        rules in prop::array::uniform2(prop::collection::vec("((a|b|<S>|<T>|<T[.]1>) ){0,3}", 1..4)),
    ) {
        let [s, t] = rules.map(|rules| rules.iter().map(|side| format!("{side} => {side}")).collect::<Vec<_>>());
        let keys = format!("rules.S = {s:?}\nrules.T = {t:?}");
        if grammar(&keys).is_ok() && let Ok(task) = Bench::grammar(&keys).task("pool = 2") {
            let drawn = lines(&task, Draw { seed: 1, fold: None });
            prop_assert_ne!(drawn.train, drawn.test);
        }
    }
}

#[test]
fn a_grammar_trains_short_and_tests_long() {
    let bench = Bench::grammar("rules.S = ['a <S> => <S> x', 'b <S> => <S> y y', { rule = '=>', weight = 50 }]");
    let keys = "train = { size = 62, lengths = [1, 5] }\ntest = { size = 100, lengths = [399, 400] }";
    let drawn = bench.lines(keys, 1);
    let lengths =
        |lines: &[String]| inputs(lines).iter().map(|input| input.split(' ').count()).collect::<BTreeSet<_>>();
    assert_eq!((inputs(&drawn.train).len(), lengths(&drawn.train)), (62, (1..=5).collect()));
    assert_eq!(lengths(&drawn.test), [399, 400].into());
    let smaller = bench.lines(&keys.replace("62", "20"), 1);
    assert_eq!((&smaller.train[..], &smaller.test), (&drawn.train[..20], &drawn.test));
    bench.refuses(&keys.replace("62", "63"), "train.size", "of lengths [1, 5]: only 62");

    let reversed = bench.lines("reverse = true\npool = 8\ntrain.lengths = [5, 5]\ntest.size = 2", 1);
    assert_eq!(lengths(&[reversed.train, reversed.test].concat()), [5].into());
    Bench::grammar(SHAPES).refuses("train.size = 1\ntest.lengths = [9, 20]", "test.lengths", "no input of lengths");
}

#[test]
fn sentences_of_one_length_are_chosen_by_their_weights() {
    // Of four words, `<A> <A>` copied has the chance ½ · ¼, and `<A.1> <A.2> c` has ½ · 2 · ½ · ¼.
    let bench = Bench::grammar(
        "rules.S = ['<A> <A> => twice <A>', '<A.1> <A.2> c => apart <A.1> <A.2>']\nrules.A = ['a =>', 'a <A> => <A> x']",
    );
    let task = bench.task("train = { size = 1, lengths = [4, 4] }\ntest = { size = 1, lengths = [2, 2] }").unwrap();
    let twice = (0..1000).filter(|&seed| lines(&task, Draw { seed, fold: None }).train[0].contains("twice")).count();
    assert!((450..550).contains(&twice), "{twice}");
}

fn dataset(keys: &str) -> Arc<Dataset> {
    Datasets::default().get(&Bench::new().task(keys).unwrap(), Draw { seed: 1, fold: None }).unwrap()
}

#[test]
fn each_function_gives_what_its_name_says() {
    for (function, input, output) in [
        ("parity", "1 0 2 1 1", "1"),
        ("parity", "2 0", "0"),
        ("even-pairs", "0 0 1 1 0", "1"),
        ("even-pairs", "0 1 2 0", "0"),
        ("cycle-navigation", "left stay left right left", "1"),
        ("modular-arithmetic", "1 - 2 * 2", "0"),
        ("reverse", "0 1 2 2", "2 2 1 0"),
        ("stack-manipulation", "0 1 pop push2 push1", "1 2 0"),
        ("stack-manipulation", "0 pop pop push2", "2"),
        ("bracket-arithmetic", "- ( 1 + 1 )", "1"),
        ("duplicate", "0 2", "0 2 0 2"),
        ("odds-first", "0 1 2 1 0", "0 2 0 1 1"),
        ("sort", "2 0 1 0", "0 0 1 2"),
        ("binary-addition", "2 2 + 1 0", "0 0 1"),
        ("binary-addition", "0 0 + 0", "0"),
    ] {
        let keys = format!("function = '{function}'\nsymbols = 3\ntrain.lengths = [1, 6]\ntest.lengths = [3, 3]");
        assert!(Bench::new().lines(&keys, 1).train.contains(&format!("{input}\t{output}")), "{function}: {input}");
        let data = dataset(&keys);
        let mut alphabets = data.alphabets.clone();
        let typed = alphabets.source.intern_words(input);
        let target = data.target_of(&typed, &mut alphabets).unwrap();
        assert_eq!(alphabets.target.spell(&target), output);
        let regular = ["parity", "even-pairs", "cycle-navigation", "modular-arithmetic"].contains(&function);
        assert_eq!(data.training.automaton.is_some(), regular);
    }
}

/// By recursive descent, over the integers. The words are in reverse.
fn expression(words: &mut Vec<&str>) -> i128 {
    fn term(words: &mut Vec<&str>) -> i128 {
        let factor = match words.pop().unwrap() {
            "(" => (expression(words), assert_eq!(words.pop(), Some(")"))).0,
            digit => digit.parse().unwrap(),
        };
        if words.pop_if(|word| *word == "*").is_some() { factor * term(words) } else { factor }
    }
    let mut sum = if words.last() == Some(&"-") { 0 } else { term(words) };
    while let Some(sign) = words.pop_if(|word| matches!(*word, "+" | "-")) {
        sum += if sign == "+" { term(words) } else { -term(words) };
    }
    sum
}

#[test]
fn long_expressions_and_sums_are_reckoned_rightly() {
    let drawn = |function| {
        let keys = format!("function = '{function}'\nsymbols = 7\ntrain = {{ size = 500, lengths = [1, 40] }}");
        Bench::new().lines(&keys, 2).train
    };
    for line in [drawn("modular-arithmetic"), drawn("bracket-arithmetic")].concat() {
        let (input, output) = line.split_once('\t').unwrap();
        let mut words = input.split(' ').rev().collect();
        assert_eq!((expression(&mut words).rem_euclid(7).to_string().as_str(), words.len()), (output, 0), "{line}");
    }
    let number = |digits: &str| i128::from_str_radix(&digits.split(' ').rev().collect::<String>(), 7).unwrap();
    for line in drawn("binary-addition") {
        let numbers: Vec<i128> = line.split(['+', '\t']).map(number).collect();
        assert_eq!(numbers[0] + numbers[1], numbers[2], "{line}");
    }
}

#[test]
fn the_test_set_does_not_depend_on_the_training_lengths() {
    let test = |longest| {
        let keys = format!("function = 'bracket-arithmetic'\ntrain = {{ size = 9, lengths = [1, {longest}] }}");
        Bench::new().lines(&format!("{keys}\ntest = {{ size = 50, lengths = [11, 30] }}"), 1).test
    };
    assert_eq!(test(10), test(60));
}

#[test]
fn what_a_function_cannot_give_is_refused() {
    let bench = Bench::new();
    bench.refuses("function = 'reverse'\ntrain.covering = true", "train.covering", "no finite machine");
    bench.refuses("function = 'binary-addition'\ntrain.lengths = [1, 2]", "train.lengths", "accepts no input");
    bench.refuses("function = 'modular-arithmetic'\nsymbols = 5000", "symbols", "past the limit");
    bench.refuses("symbols = 3\ntrain.pairs = [['a', 'b']]", "symbols", "with a `function`");
}
