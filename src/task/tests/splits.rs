//! Shares, folds, conflicts, noise, and what is said about a dataset.

use super::*;

/// A hundred inputs, the first twenty of them twice.
fn hundred() -> Bench {
    let rows: String = (0..120).map(|row| format!("{0} {1}\t{1} {0} .\n", row / 10 % 10, row % 10)).collect();
    Bench::new().file("a.tsv", rows)
}

#[test]
fn shares_split_by_distinct_input() {
    let drawn = hundred().lines("train.file = 'a.tsv'\ndev.share = 0.2", 1);
    assert_eq!([&drawn.train, &drawn.dev, &drawn.test].map(|lines| inputs(lines).len()), [70, 20, 10]);
    assert_eq!(drawn.test, hundred().lines("train.file = 'a.tsv'", 1).test);
    let all = [drawn.train, drawn.dev, drawn.test].concat();
    assert_eq!((all.len(), inputs(&all).len()), (120, 100));
}

#[test]
fn reversed_pairs_are_split_by_their_new_input() {
    let rows: String = (0..40).map(|row| format!("s{row}\tt{}\n", row % 10)).collect();
    let drawn = Bench::new().file("a.tsv", rows).lines("train.file = 'a.tsv'\ntest.size = 3\nreverse = true", 1);
    assert_eq!((inputs(&drawn.train).len(), inputs(&drawn.test).len(), drawn.test.len()), (7, 3, 12));
}

#[test]
fn folds_test_each_pair_once() {
    let task = hundred().task("train.file = 'a.tsv'\ntest.folds = 7\ndev.share = 0.1").unwrap();
    let mut tested = Vec::new();
    for fold in 1..=task.folds().unwrap() {
        let drawn = lines(&task, Draw { seed: 4, fold: Some(fold) });
        assert!((14..=15).contains(&inputs(&drawn.test).len()));
        assert!(inputs(&drawn.test).is_disjoint(&inputs(&[drawn.train, drawn.dev].concat())));
        tested.extend(drawn.test);
    }
    assert_eq!((tested.len(), inputs(&tested).len()), (120, 100));
}

#[test]
fn impossible_splits_are_refused() {
    let bench = hundred();
    bench.refuses("", "train", "where its pairs come from");
    bench.refuses("train.file = 'b.tsv'", "train.file", "does not exist");
    bench.refuses("train.source = 'a.tsv'", "train.source", "needs a `target`");
    bench.refuses("train = { file = 'a.tsv', size = 111 }", "train.size", "only 110");
    bench.refuses("train.file = 'a.tsv'\ntest.folds = 101", "test", "only 100 distinct inputs");
    bench.refuses("train.file = 'a.tsv'\ntest.share = 0.6\ndev.share = 0.4", "dev", "too few");
    bench.refuses("train.file = 'a.tsv'\ntest.share = 1.0", "test.share", "no pairs on one side");
    bench.refuses("train.file = 'a.tsv'\ntest.lengths = [1, 2]", "test.lengths", "`automaton`");
    bench.refuses("train.pairs = [['a', 'b']]", "test", "too few");
}

#[test]
fn a_conflict_names_both_lines() {
    let bench = Bench::new().file("a.tsv", "a\tx\n\nb\ty\na\tx\na\tz\n");
    let keys = "train.file = 'a.tsv'\ntest.file = 'a.tsv'";
    let task = bench.task(keys).unwrap();
    assert_eq!(task.warnings().iter().map(line_numbers).collect::<Vec<_>>(), [[1, 5]]);
    bench.refuses(&format!("{keys}\nconflicts = 'error'"), "train.file", "lines 1 and 5 give the input `a`");
    assert!(bench.task(&format!("{keys}\nreverse = true")).unwrap().warnings().is_empty());
}

#[test]
fn noise_damages_its_share_of_one_side_by_one_edit() {
    let keys = "train.file = 'a.tsv'\ntest.file = 'a.tsv'\ndev.file = 'a.tsv'";
    let clean = hundred().lines(keys, 1);
    let noisy = hundred().lines(&format!("{keys}\nnoise = {{ train_targets = 0.05, test_inputs = 0.75 }}"), 1);
    let distances = |clean: &[String], noisy: &[String], side: usize| {
        let words = |line: &String| line.split('\t').nth(side).unwrap().replace(' ', "");
        let distances = clean.iter().zip(noisy).map(|(a, b)| strsim::levenshtein(&words(a), &words(b)));
        distances.filter(|&distance| distance > 0).collect::<Vec<_>>()
    };
    assert_eq!([0, 1].map(|side| distances(&clean.train, &noisy.train, side)), [vec![], vec![1; 6]]);
    assert_eq!([0, 1].map(|side| distances(&clean.test, &noisy.test, side)), [vec![1; 90], vec![]]);
    assert_eq!(clean.dev, noisy.dev);
}

#[test]
fn the_digest_follows_the_pairs_and_not_their_spelling() {
    let bench = Bench::new().file("a.tsv", "a\tb\nc\td\n").file("b.csv", "a,b\r\nc,d").file("c.tsv", "a\tb\nc\te\n");
    let digest = |keys| bench.task(keys).unwrap().digest();
    let plain = digest("train.file = 'a.tsv'");
    assert_eq!(plain, digest("train.file = 'b.csv'\ntest.share = 0.1\nnoise = {}\ntokens.source = 'words'"));
    for other in
        ["train.file = 'c.tsv'", "train.file = 'a.tsv'\nseed = 1", "train.file = 'a.tsv'\ntokens.target = 'chars'"]
    {
        assert_ne!(plain, digest(other));
    }
}

#[test]
fn runs_that_meet_the_same_pairs_share_them() {
    let bench = hundred();
    let datasets = Datasets::default();
    let get = |keys, seed| datasets.get(&bench.task(keys).unwrap(), Draw { seed, fold: None }).unwrap();
    let fixed = "train.file = 'a.tsv'\ntest.file = 'a.tsv'";
    let split = "train.file = 'a.tsv'";
    assert!(Arc::ptr_eq(&get(fixed, 1), &get(fixed, 2)));
    let first = Arc::downgrade(&get(split, 1));
    assert!(Arc::ptr_eq(&first.upgrade().unwrap(), &get(split, 1)));
    (2..80).for_each(|seed| drop(get(split, seed)));
    assert!(first.upgrade().is_none());
}

#[test]
fn a_description_counts_what_could_mislead() {
    let keys = "train.pairs = [['b a', 'x'], ['b a', 'y x'], ['c', '']]\ntest.pairs = [['c', 'x'], ['d c e', 'x']]";
    let data = Datasets::default().get(&Bench::new().task(keys).unwrap(), Draw { seed: 1, fold: None }).unwrap();
    assert_eq!(data.training.alphabets.source.names(), ["a", "b", "c"]);
    insta::assert_snapshot!(data.describe(), @r"
    pairs      3 train, 2 test
    source     length 1 to 2, mean 1.7; 3 symbols: a b c
    target     length 0 to 2, mean 1.0; 2 symbols: x y
    conflicts  1 training input with several outputs
    overlap    1 test input also in training
    unseen     2 test source symbols never seen in training: d e
    ");
}

#[test]
fn a_stable_split_keeps_each_input_on_its_side() {
    let bench = |rows: &mut dyn Iterator<Item = usize>| {
        Bench::new().file("a.tsv", String::from_iter(rows.map(|row| format!("w{row}\tx\n"))))
    };
    let [small, large] = [bench(&mut (0..1000)), bench(&mut (0..2000).rev())];
    let keys = "train.file = 'a.tsv'\ntest = { share = 0.1, stable = true }\ndev = { share = 0.2, stable = true }";
    let [before, after] = [&small, &large].map(|bench| bench.lines(keys, 1));
    for (before, after, expected) in [(&before.test, &after.test, 200), (&before.dev, &after.dev, 400)] {
        assert!(inputs(before).is_subset(&inputs(after)) && after.len().abs_diff(expected) < 50, "{}", after.len());
    }
    assert!(inputs(&before.train).is_subset(&inputs(&after.train)));
    assert_ne!(small.lines(keys, 2).test, before.test);
    let by_letters = small.lines(&format!("{keys}\ntokens.source = 'chars'"), 1).test;
    assert_eq!(by_letters.concat().replace(' ', ""), before.test.concat());

    let sample = "train.file = 'a.tsv'\ntest = { share = 0.2, stable = true, size = 50, shuffle = true }";
    let [before, mut after] = [&small, &large].map(|bench| bench.lines(sample, 1).test);
    after.retain(|line| line.len() < "w1000\tx".len());
    assert!(after.len() > 10 && before.starts_with(&after), "{after:?}");

    let folds = "train.file = 'a.tsv'\ntest = { folds = 3, stable = true }";
    let tested = |bench: &Bench| {
        [1, 2, 3].map(|fold| lines(&bench.task(folds).unwrap(), Draw { seed: 1, fold: Some(fold) }).test)
    };
    let [before, after] = [&small, &large].map(tested);
    assert!(before.iter().zip(&after).all(|(before, after)| inputs(before).is_subset(&inputs(after))));
    assert_eq!((after.concat().len(), inputs(&after.concat()).len()), (2000, 2000));

    for seed in 1..20 {
        let drawn = bench(&mut (0..2)).lines("train.file = 'a.tsv'\ntest = { share = 0.5, stable = true }", seed);
        assert_eq!([drawn.train.len(), drawn.test.len()], [1, 1]);
    }
    small.refuses("train.file = 'a.tsv'\ntest.stable = true", "test.stable", "needs a `share`");
}

#[test]
fn the_top_of_a_sorted_file_is_taken_only_on_request() {
    let mut random = crate::random::Random::new(1, "words");
    let mut word = |letters: &[char]| String::from_iter((0..2 + random.below(7)).map(|_| letters[random.below(6)]));
    let words: Vec<_> =
        (0..300).map(|row| [word(&['a', 'B', 'c', 'd', 'É', 'f']), format!("{}", row * 7 % 3)]).collect();
    let bench = |key: fn(&[String; 2]) -> String| {
        let mut words = words.clone();
        words.sort_by_key(key);
        words
    };
    let by_input = bench(|[input, _]| input.to_lowercase());
    let halves = [0, 1].map(|half| by_input.iter().skip(half).step_by(2).cloned().collect::<Vec<_>>()).concat();
    let file = |rows: &[[String; 2]]| {
        Bench::new().file("a.tsv", String::from_iter(rows.iter().map(|it| it.join("\t") + "\n")))
    };
    let keys = "tokens.source = 'chars'\ntrain.file = 'a.tsv'";
    for (rows, order) in [
        (by_input.iter().rev().cloned().collect(), "its inputs"),
        (bench(|[input, _]| input.clone()), "its inputs"),
        (halves, "its inputs"),
        (bench(|[_, label]| label.clone()), "its outputs"),
        (bench(|[input, _]| input.chars().count().to_string()), "the length"),
    ] {
        let sorted = file(&rows);
        sorted.refuses(&format!("{keys}\ntrain.size = 50"), "train.size", &format!("is sorted by {order}"));
        sorted.refuses(&format!("{keys}\ntest = {{ file = 'a.tsv', size = 50 }}"), "test.size", "is sorted");
        sorted.refuses(&format!("{keys}\ntest = {{ share = 0.5, size = 50 }}"), "test.size", "is sorted");
        for said in
            ["size = 50\ntrain.shuffle = false", "size = 50\ntrain.shuffle = true", "size = 300\ntest.file = 'a.tsv'"]
        {
            sorted.task(&format!("{keys}\ntrain.{said}")).unwrap();
        }
    }
    for rows in [&words[..], &by_input[..6]] {
        file(rows).task(&format!("{keys}\ntrain.size = 2")).unwrap();
    }
}

#[test]
fn drawn_pairs_avoid_any_list_of_training_pairs() {
    let drawn = "test = { size = 6, lengths = [1, 3] }\ndev = { size = 2, lengths = [1, 3] }";
    let listed = "train.pairs = [['0', '0'], ['1', '1'], ['0 0', '0'], ['0 1 1', '1'], ['2', '0']]";
    for (train, drawn) in [
        ("train.lengths = [1, 2]", drawn),
        (listed, drawn),
        ("train.covering = true", "test = { size = 20, lengths = [1, 5] }"),
    ] {
        let lines = Bench::new().lines(&format!("function = 'parity'\n{train}\n{drawn}"), 1);
        assert!(inputs(&lines.train).is_disjoint(&inputs(&[lines.dev, lines.test].concat())), "{train}");
    }
    let every = "function = 'parity'\ntrain.lengths = [1, 3]";
    Bench::new().refuses(
        &format!("{every}\ntest = {{ size = 17, lengths = [1, 4] }}"),
        "test.size",
        "other sets take 14",
    );
    let held_out = Bench::new().lines(&format!("{every}\ntest.size = 4"), 1);
    assert_eq!((held_out.test.len(), inputs(&[held_out.train, held_out.test.clone()].concat()).len()), (4, 14));

    let grammar = Bench::grammar("rules.S = ['a => x', 'b => y', 'c => z']");
    assert_eq!(grammar.lines("train.pairs = [['a', 'x'], ['c', 'z']]\ntest.size = 1", 1).test, ["b\ty"]);
}
