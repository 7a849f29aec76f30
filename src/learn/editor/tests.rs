use std::sync::Arc;

use super::*;
use crate::learn::{RunFacts, contract, versions};
use crate::random::Random;
use crate::symbol::Symbol;
use crate::task::HeldOutInputs;

fn spaced(word: &str) -> String {
    word.chars().map(String::from).collect::<Vec<_>>().join(" ")
}

fn words(count: usize, letters: &str) -> Vec<String> {
    let mut random = Random::new(1, "words");
    let letters: Vec<char> = letters.chars().collect();
    (0..count).map(|_| (0..2 + random.below(4)).map(|_| letters[random.below(letters.len())]).collect()).collect()
}

#[test]
fn the_actions_of_a_pair_follow_its_spelling_rules_and_write_its_target() {
    let sounds = |word: &str| word.replace('x', "KS").replace('h', "").replace('c', "K");
    let pairs: Vec<_> = words(300, "abchx").iter().map(|word| (spaced(word), spaced(&sounds(word)))).collect();
    let data = TrainingSet::from_words(&pairs);
    let edits = EditTokenizer::new(&data);
    let mut alphabets = data.alphabets.clone();
    for pair in data.pairs.iter() {
        assert_eq!(edits.output(&edits.target(pair, &alphabets).unwrap(), pair.source, &mut alphabets), pair.target);
    }
    let source = &alphabets.source.intern_words("c h a");
    let target = &alphabets.target.intern_words("K a");
    let actions = edits.target(crate::symbol::Pair { source, target }, &alphabets).unwrap();
    assert_eq!(actions, [Action::Substitute(target[0]), Action::Delete, Action::Copy, Action::End].map(Action::token));
}

#[test]
fn it_inflects_by_features_copies_a_new_letter_and_never_writes_a_tag() {
    let mut data = TrainingSet::default();
    for (number, word) in words(200, "abcde").iter().enumerate() {
        let (tag, form) = if number % 2 == 0 { ("PL", format!("{word}en")) } else { ("PAST", format!("de{word}")) };
        let feature = data.alphabets.source.intern_feature(tag);
        let source = [vec![feature], data.alphabets.source.intern_words(&spaced(word))].concat();
        data.pairs.push(source, data.alphabets.target.intern_words(&spaced(&form)));
    }
    let keys = json!({ "nets": 1, "hidden": 16, "embedding": 8, "epochs": 12, "batch": 8, "rate": 0.03 });
    let model = contract::train("editor", keys, &Arc::new(data), 1).model();
    let mut alphabets = model.alphabets().clone();
    for (tags, form) in [(["PL", "PL"], "abßdcen"), (["NEW", "PAST"], "deabßdc")] {
        let mut input: Vec<Symbol> = tags.iter().map(|tag| alphabets.source.intern_feature(tag)).collect();
        input.dedup();
        input.extend(alphabets.source.intern_words("a b ß d c"));
        let output = model.translate(&[&input], &mut alphabets).remove(0).output;
        assert_eq!(alphabets.target.spell(&output), spaced(form));
    }
}

#[test]
fn with_affixes_an_ending_is_written_alike_whichever_ending_it_replaces() {
    let pairs = [("cantare", "canterà"), ("temere", "temerà"), ("dormo", "dormerà"), ("cant", "gecant")];
    let data = TrainingSet::from_words(&pairs.map(|(lemma, form)| (spaced(lemma), spaced(form))));
    let edits = EditTokenizer::fit(&data, true);
    let shown = |token| match Action::of(token) {
        Action::Insert(symbol) => data.alphabets.target.name(symbol),
        Action::Copy => "=",
        Action::Delete => "-",
        Action::End => "",
        Action::Substitute(_) => "?",
    };
    let actions = data.pairs.iter().map(|pair| edits.target(pair, &data.alphabets).unwrap());
    let actions = Vec::from_iter(actions.map(|tokens| tokens.into_iter().map(shown).collect::<String>()));
    assert_eq!(actions, ["====erà---", "=====à-", "====erà-", "ge===="]);
}

#[test]
fn the_defaults_follow_the_size_of_a_task_of_inflection_and_leave_others_alone() {
    let defaults = |pairs, tagged, is_inflection| {
        let keys = Editor::defaults_for(&TaskSize { pairs, tagged, is_inflection, ..TaskSize::default() });
        json!([keys.get("hallucinate"), keys.get("dropout"), keys.get("hidden")])
    };
    let by_size = [10, 100, 1_000, 10_000, 500_000].map(|pairs| defaults(pairs, 0, true));
    assert_eq!(
        json!(by_size),
        json!([[90, 0.5, 64], [900, 0.5, 64], [1000, 0.3, null], [0, 0.1, null], [0, 0.1, null]])
    );
    assert_eq!((defaults(600, 500, true), defaults(100, 0, false)), (json!([900, 0.5, 64]), json!([null, null, null])));
}

#[test]
fn each_earlier_version_has_the_defaults_that_it_had() {
    let history = |is_inflection| {
        let of_task = Editor::defaults_for(&TaskSize { pairs: 100, is_inflection, ..TaskSize::default() });
        let settings = contract::resolve("editor", of_task.into()).unwrap().settings();
        let run = RunFacts { settings, has_task_defaults: is_inflection, ..RunFacts::default() };
        let shown = ["nets", "hidden", "embedding", "rate", "readout", "hallucinate"];
        let versions = versions("editor", run, &|_| false).into_iter();
        json!(Vec::from_iter(versions.map(|it| json!([it.number, shown.map(|key| it.settings.get(key))]))))
    };
    let first = json!([3, 128, 48, 0.02, null, null]);
    assert_eq!(history(false), json!([[6, [2, 128, 32, 0.012, true, null]], [4, first], [1, first]]));
    let on_inflection = |readout: Option<bool>| json!([3, 64, 48, 0.02, readout, 900]);
    assert_eq!(
        history(true),
        json!([[6, on_inflection(Some(false))], [5, on_inflection(None)], [4, first], [1, first]])
    );
}

#[test]
fn made_up_pairs_never_have_a_held_out_input() {
    let keys =
        json!({ "nets": 1, "hidden": 8, "embedding": 4, "epochs": 3, "batch": 4, "hallucinate": 30, "dropout": 0 });
    let trained = |held_out: &[String]| {
        let mut data = TrainingSet::from_words(&[("d a b a b a", "d a b a b a s")]);
        let inputs = Vec::from_iter(held_out.iter().map(|stem| data.alphabets.source.intern_words(stem)));
        let source = &data.alphabets.source;
        data.held_out = HeldOutInputs::new(inputs.iter().map(Vec::as_slice), source, source);
        contract::train("editor", keys.clone(), &Arc::new(data), 1).save()
    };
    let all = Vec::from_iter(
        (0..8).map(|bits: usize| Vec::from_iter((0..3).map(|at| ["b a", "d a"][bits >> at & 1])).join(" ")),
    );
    // These are all the stems that can be made up, and the second is the real one. If it alone is left, nothing new
    // is trained on.
    let but = |free: &[usize]| Vec::from_iter((0..8).filter(|it| !free.contains(it)).map(|it| all[it].clone()));
    assert!(trained(&but(&[1])) == trained(&all));
    assert!(trained(&but(&[1, 4])) != trained(&all));
}

#[test]
fn with_made_up_pairs_it_keeps_the_promises_of_a_learner() {
    let pairs = Vec::from_iter(words(24, "abcde").iter().map(|word| (spaced(word), spaced(&format!("{word}s")))));
    let keys = json!({
        "nets": 1, "hidden": 8, "embedding": 4, "epochs": 8, "batch": 8, "rate": 0.05, "hallucinate": 30, "affixes": true
    });
    contract::check("editor", keys, &Arc::new(TrainingSet::from_words(&pairs)));
}
