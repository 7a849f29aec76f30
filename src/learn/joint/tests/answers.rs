//! Features, ranked answers and their costs.

use serde_json::json;

use super::*;
use crate::learn::Search;
use crate::symbol::Pair;

/// `c` is `K` three times in four, and else `S`, whatever stands around it.
fn unsure() -> JointModel {
    let mut pairs = examples(800, "abc", |word| (word.to_owned(), word.to_uppercase()));
    let mut random = Random::new(1, "unsure");
    for (_, target) in &mut pairs {
        *target = target.chars().map(|c| if c != 'C' { c } else { ['K', 'K', 'K', 'S'][random.below(4)] }).collect();
    }
    train(json!({ "order": 2, "epochs": 0 }), &pairs)
}

#[test]
fn answers_are_ranked_by_their_probabilities() {
    let model = unsure();
    let mut alphabets = model.alphabets().clone();
    let input = alphabets.source.intern_words("a c b c");
    let answers = model.rank(&input, 4, &mut alphabets).unwrap();
    let spelled: Vec<String> = answers.iter().map(|answer| alphabets.target.spell(&answer.output)).collect();
    assert_eq!([&spelled[0], &spelled[3]], ["A K B K", "A S B S"]);
    for (answer, chance) in answers.iter().zip([9.0, 3.0, 3.0, 1.0f32]) {
        assert!(((-answer.cost).exp() - chance / 16.0).abs() < 0.08, "{answers:?}");
    }
}

#[test]
fn a_target_has_its_cost_however_far_down_it_ranks() {
    let model = unsure();
    let mut alphabets = model.alphabets().clone();
    let source = alphabets.source.intern_words(&"c ".repeat(8));
    let answers = model.rank(&source, 256, &mut alphabets).unwrap();
    let first = model.rank(&source, 1, &mut alphabets).unwrap().remove(0);
    let impossible = alphabets.target.intern_words(&"A ".repeat(8));
    let pairs = [&first.output, &answers[255].output, &impossible].map(|target| Pair { source: &source, target });
    let costs = model.costs(&pairs, &alphabets).unwrap();
    assert_eq!((costs[0], costs[2]), (first.cost, f32::INFINITY));
    assert!((costs[1] - costs[0] - (answers[255].cost - answers[0].cost)).abs() < 1e-2, "{costs:?}");
}

#[test]
fn the_first_answer_is_the_translation() {
    let model = train(json!({ "beam": 1 }), &lexicon(30));
    let mut alphabets = model.alphabets().clone();
    for (source, _) in lexicon(200) {
        let input = alphabets.source.intern_words(&source);
        let answers = model.rank(&input, 5, &mut alphabets).unwrap();
        assert_eq!(alphabets.target.spell(&answers[0].output), translate(&model, &source));
        assert!(answers.is_sorted_by_key(|answer| answer.cost));
    }
}

#[test]
fn another_search_gives_the_model_that_was_trained_with_it() {
    let searched = train(json!({}), &lexicon(30)).with_search(Search { beam: 2, margin: Some(3.0) }).unwrap();
    assert!(searched.save() == train(json!({ "beam": 2, "margin": 3 }), &lexicon(30)).save());
}

#[test]
fn features_choose_the_affixes_and_are_never_written() {
    let mut data = TrainingSet::default();
    for (place, (stem, _)) in examples(60, "Naeklms", |stem| (stem.to_owned(), String::new())).iter().enumerate() {
        let (tag, form) = [("PL", format!("{stem} l e r")), ("NEG", format!("u n {stem}"))][place % 2].clone();
        let features = ["N", tag].map(|name| data.alphabets.source.intern_feature(name));
        let letters = data.alphabets.source.intern_words(stem);
        data.pairs.push(features.into_iter().chain(letters), data.alphabets.target.intern_words(&form));
    }
    let mut learner = JointLearner::new(JointRecipe::default(), Arc::new(data), 1);
    while learner.step(&mut Vec::new()).unwrap() == Step::More {}
    let model = learner.joint_model();
    let mut alphabets = model.alphabets().clone();
    for (tags, form) in [("N;PL", "V a s e l e r"), ("N;NEG", "u n V a s e"), ("N;PRIV;PL", "V a s e l e r")] {
        let mut input: Vec<_> = tags.split(';').map(|name| alphabets.source.intern_feature(name)).collect();
        input.extend(alphabets.source.intern_words("V a s e"));
        let output = model.translate(&[&input], &mut alphabets).remove(0).output;
        assert_eq!(alphabets.target.spell(&output), form);
    }
}
