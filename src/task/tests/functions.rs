//! Pairs from functions, against examples worked by hand and plain reckoning.

use super::*;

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
