//! The nets on the tape: each one's contract and gradient, and what all get from this folder.

use std::sync::Arc;

use serde_json::{Value, json};

use super::architecture::{Architecture, MAX_LENGTH};
use super::tokenizer::Vocabulary;
use crate::eval::Metric;
use crate::input::File;
use crate::learn::contract::{self, relabelling};
use crate::learn::{
    Categories, Event, KINDS, Kind, LearnError, Reads, RunFacts, Search, Step, editor, raam, seq2seq, stack,
    transformer, versions,
};
use crate::nn::tests::check_network;
use crate::random::Random;
use crate::symbol::{Pair, Symbol};
use crate::task::{TaskSize, TrainingSet};

fn nets() -> impl Iterator<Item = &'static Kind> {
    let is_net = |kind: &&Kind| {
        contract::resolve(kind.name, json!({}))
            .is_ok_and(|recipe| recipe.settings().contains_key("dropout") && recipe.reads() != Reads::Frames)
    };
    assert!(KINDS.iter().any(|kind| is_net(&kind)));
    KINDS.iter().filter(is_net)
}

fn small(more: Value) -> Value {
    let mut keys = json!({ "hidden": 8, "embedding": 8, "rank": 8, "epochs": 2 });
    keys.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    keys
}

#[test]
fn every_net_keeps_the_contract() {
    let strings = ["a", "b", "a b", "b a", "a a", "b b", "a b b", "b a a", "a a b", "b b a"];
    let reversal = TrainingSet::from_words(&strings.map(|it| (it.to_owned(), it.chars().rev().collect()))).into();
    contract::check("stack", json!({ "hidden": 16, "epochs": 200, "rate": 0.03 }), &reversal);
    let transformer = json!({
        "embedding": 16, "hidden": 16, "heads": 2, "layers": 1, "epochs": 50, "batch": 8, "rate": 0.02, "dropout": 0,
    });
    for (kind, keys) in [
        ("seq2seq", json!({ "hidden": 16, "embedding": 4, "epochs": 30, "batch": 8, "rate": 0.03, "dropout": 0.02 })),
        ("transformer", transformer),
        ("editor", json!({ "nets": 2, "hidden": 8, "embedding": 4, "epochs": 8, "batch": 8, "rate": 0.05 })),
        ("raam", json!({ "hidden": 16, "epochs": 100, "rate": 0.02 })),
    ] {
        contract::check(kind, keys, &relabelling());
    }
}

#[test]
fn every_variant_of_every_net_has_its_gradient() {
    #[track_caller]
    fn check<A: Architecture>(vocabulary: Vocabulary, keys: Value) {
        let architecture: A = serde_json::from_value(keys).unwrap();
        check_network(|plan| architecture.build(vocabulary, plan));
    }
    let plain = Vocabulary { source_symbols: 2, target_symbols: 3, has_features: false };
    for (cell, attention, layers) in [("lstm", true, 1), ("gru", false, 2), ("elman", true, 2)] {
        let keys = json!({ "cell": cell, "attention": attention, "hidden": 6, "embedding": 3, "layers": layers });
        check::<seq2seq::Seq2Seq>(plain, keys);
    }
    for positions in ["sinusoidal", "rotary", "none"] {
        let keys = json!({ "embedding": 8, "hidden": 3, "layers": 2, "heads": 2, "positions": positions });
        check::<transformer::Transformer>(plain, keys);
    }
    for (embedding, layers) in [(3, 2), (18, 1)] {
        check::<stack::Stack>(plain, json!({ "hidden": 5, "embedding": embedding, "layers": layers }));
    }
    for (dual, order) in [(false, 1), (false, 2), (true, 1), (true, 2)] {
        check::<raam::Raam>(plain, json!({ "dual": dual, "order": order, "hidden": 5, "agreement": 0.7 }));
    }
    let with_features = Vocabulary { target_symbols: 1, has_features: true, ..plain };
    check::<editor::Editor>(with_features, json!({ "nets": 2, "hidden": 6, "embedding": 3 }));
}

#[test]
fn another_search_gives_the_model_that_training_with_that_beam_would() {
    for kind in nets() {
        let train = |beam: u8| contract::train(kind.name, small(json!({ "beam": beam })), &relabelling(), 1).model();
        let [narrow, wide] = [1, 3].map(train);
        let widened = narrow.with_search(Search { beam: 3, margin: None }).unwrap();
        assert!(widened.save() == wide.save() && narrow.save() != wide.save(), "{}", kind.name);
    }
}

#[test]
fn a_net_is_found_under_each_version_that_it_has_had() {
    for kind in nets().filter(|kind| kind.name != "factored-dtrnn") {
        let numbers = |keys| {
            let settings = contract::resolve(kind.name, keys).unwrap().settings();
            Vec::from_iter(
                versions(kind.name, RunFacts { settings, ..RunFacts::default() }, &|_| false)
                    .iter()
                    .map(|version| version.number),
            )
        };
        let latest = if kind.name == "editor" { 6 } else { 5 };
        assert_eq!(numbers(json!({ "batch": 32 })), [latest, 4, 1], "{}", kind.name);
        assert_eq!(numbers(json!({ "batch": 32, "patience": 2 })), [latest, 4, 2, 1], "{}", kind.name);
        assert_eq!(numbers(json!({ "batch": 31 }))[0], if kind.name == "editor" { 6 } else { 4 });
    }
}

#[test]
fn agreement_draws_a_warning_unless_the_memory_is_dual() {
    let warnings = |keys| contract::resolve("raam", keys).unwrap().warnings(&relabelling());
    assert_eq!(warnings(json!({ "agreement": 2 }))[0].key, ["agreement"]);
    assert_eq!(warnings(json!({ "agreement": 2, "dual": true })), []);
}

#[test]
fn a_weak_net_gives_one_cost_for_one_answer_and_withholds_no_cheaper_one() {
    let data = relabelling();
    let mut cheaper = 0;
    for kind in nets() {
        let model = contract::train(kind.name, small(json!({ "epochs": 3, "batch": 8 })), &data, 1).model();
        let mut alphabets = data.alphabets.clone();
        for source in data.pairs.sources().iter().step_by(12) {
            contract::check_answers(&*model, source, &mut alphabets);
            let answers = model.rank(source, 10, &mut alphabets).unwrap();
            assert!(answers.len() > 1, "{}", kind.name);
            assert!(answers.iter().map(|answer| (-answer.cost).exp()).sum::<f32>() <= 1.0, "{}", kind.name);
            cheaper += usize::from(answers[1].cost < answers[0].cost);
        }
        let unwritable = Pair { source: data.pairs.get(8).source, target: &[alphabets.target.intern("new")] };
        assert_eq!(model.costs(&[unwritable], &alphabets).unwrap(), [f32::INFINITY]);
    }
    assert!(cheaper > 0);
}

#[test]
fn every_kind_that_ranks_rejects_an_input_that_it_cannot_read_and_has_one_cost_inside_categories() {
    let data = relabelling();
    let text = "A\ta\tx\nA\tb b\ty y\n";
    let file = File { path: "classes.tsv".into(), bytes: text.into(), digest: blake3::hash(text.as_bytes()) };
    let categories = Categories::read(&file).unwrap();
    for (kind, keys) in nets().map(|kind| (kind.name, small(json!({})))).chain([("joint", json!({}))]) {
        let recipe = contract::resolve(kind, keys).unwrap();
        let plain = contract::train_by(&*recipe, &data, 1).model();
        let labelled = contract::train_by(&*categories.around(recipe), &data, 1).model();
        let mut alphabets = data.alphabets.clone();
        let source = &alphabets.source.intern_words("7 8");
        assert!(plain.translate(&[source], &mut alphabets)[0].is_rejected(), "{kind}");
        assert_eq!(plain.costs(&[Pair { source, target: &[] }], &alphabets).unwrap(), [f32::INFINITY]);
        for input in ["a", "b a a", "a 7", "7 8"] {
            contract::check_answers(&*labelled, &alphabets.source.intern_words(input), &mut alphabets);
        }
    }
}

/// Words in which `a` and `b` are always `x` and `y`. Every other one ends in `c`, which is `k` three times in four.
fn uncertain_pairs(count: usize, random: &mut Random) -> Vec<(String, String)> {
    let pair = |number: usize| {
        let mut symbols: Vec<_> = (0..2 + random.below(4)).map(|_| [("a", "x"), ("b", "y")][random.below(2)]).collect();
        symbols.extend(number.is_multiple_of(2).then(|| ("c", if random.below(4) == 0 { "s" } else { "k" })));
        let (source, target): (Vec<_>, Vec<_>) = symbols.into_iter().unzip();
        (source.join(" "), target.join(" "))
    };
    (0..count).map(pair).collect()
}

#[test]
fn costs_are_probabilities_whatever_the_smoothing() {
    let data = Arc::new(TrainingSet::from_words(&uncertain_pairs(600, &mut Random::new(1, "pairs"))));
    for smoothing in [0.0, 0.1, 0.3] {
        let keys =
            json!({ "nets": 1, "hidden": 16, "embedding": 4, "epochs": 8, "rate": 0.03, "smoothing": smoothing });
        let model = contract::train("editor", keys, &data, 1).model();
        let mut alphabets = data.alphabets.clone();
        let [sure, unsure] = ["a b b a", "a b c"].map(|input| {
            let input = alphabets.source.intern_words(input);
            (-model.rank(&input, 1, &mut alphabets).unwrap()[0].cost).exp()
        });
        assert!(sure > 0.94 && (0.55..0.9).contains(&unsure), "with {smoothing}: {sure} and {unsure}");
    }
}

#[test]
fn the_dev_pairs_set_how_sure_a_net_is_and_change_no_translation() {
    let pairs = uncertain_pairs(600, &mut Random::new(1, "pairs"));
    let answer = |sound_of_c: &str| {
        let mut data = TrainingSet::from_words(&pairs);
        for (source, target) in &pairs {
            let target = data.alphabets.target.intern_words(&target.replace(['k', 's'], sound_of_c));
            data.dev.push(data.alphabets.source.intern_words(source), target);
        }
        let keys = json!({ "nets": 1, "hidden": 16, "embedding": 4, "epochs": 6, "rate": 0.03 });
        let model = contract::train("editor", keys, &Arc::new(data), 1).model();
        let mut alphabets = model.alphabets().clone();
        model.rank(&alphabets.source.intern_words("a b c"), 1, &mut alphabets).unwrap().remove(0)
    };
    let [borne_out, belied] = ["k", "s"].map(answer);
    assert!(borne_out.output == belied.output && borne_out.cost + 0.15 < belied.cost, "{borne_out:?} {belied:?}");
}

#[test]
fn what_is_past_a_limit_is_refused() {
    let size = TaskSize {
        pairs: 1000,
        mean_length: 10.0,
        source_symbols: 50_000,
        target_symbols: 2_000_000,
        ..TaskSize::default()
    };
    let long = "a ".repeat(MAX_LENGTH + 1);
    for kind in nets() {
        let recipe = |keys| contract::resolve(kind.name, keys).unwrap();
        assert!(recipe(json!({ "hidden": 512 })).fits(&size).unwrap_err().message.contains("100,000,000"));
        let data = Arc::new(TrainingSet::from_words(&[(&long[..], "x")]));
        assert!(matches!(recipe(small(json!({}))).start(data, 1, None), Err(LearnError::Unfit(_))));
        let model = contract::train(kind.name, small(json!({})), &relabelling(), 1).model();
        assert!(model.translate(&[&[Symbol(0); MAX_LENGTH + 1]], &mut model.alphabets().clone())[0].is_rejected());
    }
}

#[test]
fn a_diverging_net_names_its_rate_and_can_still_be_shown() {
    for kind in nets() {
        let recipe = contract::resolve(kind.name, small(json!({ "rate": 1e6, "epochs": 20, "decay": 100 }))).unwrap();
        let mut learner = contract::learner(&*recipe, relabelling(), 1, None).unwrap();
        let end = std::iter::repeat_with(|| learner.step(&mut Vec::new())).find(|step| !matches!(step, Ok(Step::More)));
        assert!(matches!(end, Some(Err(LearnError::Diverged { key: "rate" }))), "{}: {end:?}", kind.name);
        learner.model().trace(relabelling().pairs.get(9).source, None, &relabelling().alphabets);
    }
}

#[test]
fn patience_ends_training_early() {
    let mut data = Arc::into_inner(relabelling()).unwrap();
    data.dev.push(data.alphabets.source.intern_words("a"), data.alphabets.target.intern_words("x"));
    let data = Arc::new(data);
    for kind in nets() {
        let recipe = contract::resolve(kind.name, small(json!({ "epochs": 200, "patience": 2 }))).unwrap();
        let mut learner = contract::learner(&*recipe, data.clone(), 1, None).unwrap();
        let mut events = Vec::new();
        while learner.step(&mut events).unwrap() == Step::More {}
        let [epochs, best] = [Metric::Epochs, Metric::BestEpoch].map(|name| learner.metrics()[&name].number());
        assert!(
            best <= epochs && epochs < if ["stack", "raam"].contains(&kind.name) { 120.0 } else { 40.0 },
            "{}: {best} of {epochs}",
            kind.name
        );
        assert_eq!(events.last(), Some(&Event::Milestone(format!("stopped early, kept epoch {best}"))));
    }
}

#[test]
fn a_dev_set_that_is_soon_right_does_not_end_training_before_the_net_has_learned() {
    let mut data = Arc::into_inner(relabelling()).unwrap();
    data.dev.push(data.alphabets.source.intern_words("a"), data.alphabets.target.intern_words("x"));
    let data = Arc::new(data);
    let inputs: Vec<_> = data.pairs.sources().iter().collect();
    let seq2seq = json!({ "hidden": 16, "embedding": 4, "epochs": 60, "batch": 4, "rate": 0.03, "patience": 5 });
    let raam = json!({ "hidden": 16, "epochs": 100, "batch": 2, "rate": 0.02, "patience": 5 });
    let srn = json!({ "hidden": 16, "window": [1, 1], "rate": 0.1, "patience": 5 });
    for (kind, keys) in [("seq2seq", seq2seq), ("raam", raam), ("srn", srn)] {
        let outputs = contract::train(kind, keys, &data, 1).model().translate(&inputs, &mut data.alphabets.clone());
        let right = outputs.iter().zip(data.pairs.iter()).filter(|(got, pair)| got.output == pair.target).count();
        assert!(right >= 60, "{kind}: {right} of 62");
    }
}

#[test]
fn empty_strings_and_damaged_bytes_cause_no_panic() {
    let random = &mut Random::new(1, "damage");
    for (kind, pair) in nets().flat_map(|kind| [("", "x"), ("a", ""), ("", "")].map(|pair| (kind, pair))) {
        let data = Arc::new(TrainingSet::from_words(&[pair]));
        let saved = contract::train(kind.name, small(json!({ "hidden": 2, "layers": 1 })), &data, 1).model().save();
        for _ in 0..40 {
            let mut damaged = saved.clone();
            damaged[random.below(300)] ^= 1 << random.below(8);
            if let Ok(model) = (kind.load)(&damaged) {
                model.trace(data.pairs.get(0).source, Some(data.pairs.get(0).target), &data.alphabets);
            }
        }
    }
}
