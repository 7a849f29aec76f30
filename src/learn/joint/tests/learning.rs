use serde_json::json;

use super::*;
use crate::learn::view::Cell;
use crate::learn::{LearnError, Recipe, contract};
use crate::task::TaskSize;

/// Of the pairs whose sources were not trained on, the share that comes out right.
fn accuracy(model: &JointModel, training: &Examples, test: &Examples) -> f64 {
    let unseen: Vec<_> = test.iter().filter(|pair| !training.contains(pair)).collect();
    assert!(unseen.len() >= 50);
    unseen.iter().filter(|(source, target)| translate(model, source) == *target).count() as f64 / unseen.len() as f64
}

/// The first letter is written last, too far for the n-gram to remember.
fn moved_to_the_end(count: usize) -> Examples {
    examples(count, "abcdefgh", |word| {
        let (opening, closing) = if word.len() % 2 == 0 { ("p", "!") } else { ("q", "?") };
        (format!("{opening}{word}xyzxyz"), format!("{word}xyzxyz{closing}"))
    })
}

#[test]
fn keeps_the_contract() {
    contract::check("joint", json!({}), &contract::relabelling());
    contract::check("joint", json!({ "epochs": 0 }), &contract::relabelling());
}

#[test]
fn keeps_the_contract_while_it_chooses_the_weight() {
    let keys = json!({ "held_out": 0.4, "epochs": 4, "bigrams": 0, "hidden": 16 });
    let pairs = lexicon(330);
    assert_ne!(train(keys.clone(), &pairs).stored.ngram_weight, super::super::balance::USUAL_WEIGHT);
    contract::check("joint", keys, &Arc::new(TrainingSet::from_words(&pairs)));
}

#[test]
fn learns_a_spelling() {
    let training = lexicon(600);
    assert!(accuracy(&train(json!({}), &training), &training, &lexicon(200)) > 0.98);
}

#[test]
fn the_networks_carry_what_the_ngram_forgets() {
    let training = moved_to_the_end(500);
    let test = moved_to_the_end(200);
    assert!(accuracy(&train(json!({}), &training), &training, &test) > 0.95);
    assert!(accuracy(&train(json!({ "epochs": 0 }), &training), &training, &test) < 0.7);
}

#[test]
fn inflects_with_long_suffixes_and_copies_new_letters() {
    let inflect = |stem: &str| match stem.len() % 2 {
        0 => (format!("P{stem}"), format!("{stem}lerimizden")),
        _ => (format!("S{stem}"), format!("{stem}de")),
    };
    let training = examples(400, "adeilmnrstuz", inflect);
    let model = train(json!({}), &training);
    assert!(accuracy(&model, &training, &examples(100, "adeilmnrstuz", inflect)) > 0.95);
    assert_eq!(translate(&model, &spaced("Paşal")), spaced("aşallerimizden"));
}

#[test]
fn reads_new_symbols_as_similar_ones_or_skips_them() {
    let model = train(json!({}), &lexicon(300));
    assert_eq!(translate(&model, "S h á 7 t"), "Ʃ A T");
}

#[test]
fn reads_new_hangul_syllables_by_their_letters() {
    let syllables = [("가", "k a"), ("고", "k o"), ("나", "n a"), ("난", "n a N"), ("곡", "k o K"), ("노", "n o")];
    let two = |a: (&str, &str)| syllables.map(|b| (format!("{} {}", a.0, b.0), format!("{} {}", a.1, b.1)));
    let training: Examples = syllables.into_iter().flat_map(two).collect();
    assert_eq!(translate(&train(json!({}), &training), "낙 곤"), "n a K k o N");
    assert_eq!(translate(&train(json!({ "split_syllables": false }), &training), "낙 곤"), "");
}

#[test]
fn aligns_pairs_of_any_proportions() {
    let long = "x y z ".repeat(400);
    let pairs = [("", "x y"), ("a a a a", ""), ("b", &long), (&"c d e ".repeat(400), &long)];
    let pairs: Examples = pairs.map(|(source, target)| (source.trim().to_owned(), target.trim().to_owned())).into();
    let model = train(json!({}), &pairs);
    let corpus = &model.stored.corpus;
    for (start, (_, target)) in corpus.starts().into_iter().zip(&pairs) {
        let labels = corpus.labelling(start as usize).iter().flat_map(|&token| corpus.token(token).label.clone());
        assert!(model.alphabets().target.spell(&labels.collect::<Vec<_>>()) == *target);
    }
    assert!(translate(&model, &pairs[3].0) == pairs[3].1);
    assert_eq!(translate(&train(json!({}), &[Default::default()]), "a"), "");
}

#[test]
fn a_trace_shows_what_each_letter_wrote_and_where_it_went_wrong() {
    let model = train(json!({}), &lexicon(300));
    let mut alphabets = model.alphabets().clone();
    let input = alphabets.source.intern_words("t a x e");
    let target = alphabets.target.intern_words("T A S");
    let trace = model.trace(&input, Some(&target), &alphabets).unwrap();
    let text = |cell: &Cell| if let Cell::Text(text) = cell { text.clone() } else { String::new() };
    let rows: Vec<_> =
        trace.steps.iter().map(|step| format!("{}:{}", text(&step.cells[0]), text(&step.cells[1]))).collect();
    assert_eq!(rows, ["t:T", "a:A", "x:K S", "e:ε", "(end):ε"]);
    assert_eq!(trace.steps.iter().position(|step| step.marked), Some(2));
}

#[test]
fn too_high_a_rate_is_an_error_that_names_it() {
    let mut learner = learner(json!({ "rate": 1e30 }), &lexicon(300));
    let mut steps = std::iter::repeat_with(|| learner.step(&mut Vec::new()));
    let end = steps.find(|step| !matches!(step, Ok(Step::More)));
    assert!(matches!(end, Some(Err(LearnError::Diverged { key: "rate" }))));
}

#[test]
fn refuses_what_is_too_large_or_makes_no_sense() {
    let keys = |keys| serde_json::from_value::<JointRecipe>(keys).unwrap();
    let size = TaskSize { pairs: 200_000, mean_length: 20.0, source_symbols: 5000, target_symbols: 5000 };
    assert!(keys(json!({})).fits(&size).is_ok());
    assert_eq!(keys(json!({ "hidden": 4096 })).fits(&size).unwrap_err().key, ["hidden"]);
    assert_eq!(keys(json!({})).fits(&TaskSize { pairs: 10_000_000, ..size }).unwrap_err().key, ["order"]);
    assert_eq!(
        JointRecipe::resolve(keys(json!({ "discounts": [1.5, 1.5, 1.5] }))).unwrap_err().key,
        ["discounts", "0"]
    );
}

#[test]
fn damaged_bytes_never_panic() {
    let keys = json!({ "bigrams": 0, "window": [0, 0], "history": 1, "epochs": 1 });
    let pairs = lexicon(12);
    let mut random = Random::new(1, "damage");
    // The weights, which are most of the bytes, are spared.
    let mut damage = |mut bytes: Vec<u8>| {
        let is_in_weight = |place: usize| bytes[place.saturating_sub(4)..=place].contains(&0xca);
        let place = std::iter::repeat_with(|| random.below(bytes.len())).find(|&place| !is_in_weight(place)).unwrap();
        bytes[place] = random.below(40) as u8;
        bytes
    };
    let mut sound = learner(keys.clone(), &pairs);
    let mut refused = 0;
    while sound.step(&mut Vec::new()).unwrap() == Step::More {
        let checkpoint = sound.save();
        let model = sound.model().save();
        for _ in 0..40 {
            let mut damaged = learner(keys.clone(), &pairs);
            match damaged.restore(&damage(checkpoint.clone())) {
                Ok(()) => while matches!(damaged.step(&mut Vec::new()), Ok(Step::More)) {},
                Err(_) => refused += 1,
            }
            if let Ok(model) = (crate::learn::joint::KIND.load)(&damage(model.clone())) {
                translate(&*model, "s h a x e");
            }
        }
    }
    assert!(refused > 0);
}
