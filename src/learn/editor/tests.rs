use std::sync::Arc;

use super::*;
use crate::learn::contract;
use crate::random::Random;
use crate::symbol::Symbol;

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
