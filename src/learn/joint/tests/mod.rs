//! The whole learner on small languages.

mod references;

use std::sync::Arc;

use serde_json::{Value, json};

use super::keys::JointRecipe;
use super::learner::JointLearner;
use super::trained::{JointModel, StoredModel};
use super::tuning::DEFAULT_WEIGHT;
use crate::fst::WeightedTransducer;
use crate::learn::view::Cell;
use crate::learn::{LearnError, Learner, Model, Recipe, Search, Step, contract};
use crate::random::Random;
use crate::symbol::{Pair, Symbol};
use crate::task::{TaskSize, TrainingSet};

type Examples = Vec<(String, String)>;

fn learner(keys: Value, pairs: &[(String, String)]) -> JointLearner {
    let keys: JointRecipe = serde_json::from_value(keys).unwrap();
    JointLearner::new(keys, Arc::new(TrainingSet::from_words(pairs)), 1)
}

fn train(keys: Value, pairs: &[(String, String)]) -> JointModel {
    let mut learner = learner(keys, pairs);
    while learner.step(&mut Vec::new()).unwrap() == Step::More {}
    learner.joint_model()
}

fn translate(model: &dyn Model, source: &str) -> String {
    let mut alphabets = model.alphabets().clone();
    let input = alphabets.source.intern_words(source);
    let output = model.translate(&[&input], &mut alphabets).remove(0).output;
    alphabets.target.spell(&output)
}

fn spaced(word: &str) -> String {
    word.chars().map(String::from).collect::<Vec<_>>().join(" ")
}

/// Random words of 2 to 7 of these letters, as a rule turns them into pairs.
fn examples(count: usize, letters: &str, rule: impl Fn(&str) -> (String, String)) -> Examples {
    let mut random = Random::new(count as u64, letters);
    let letters = letters.chars().collect::<Vec<_>>();
    let mut example = || {
        let word: String = (0..2 + random.below(6)).map(|_| letters[random.below(letters.len())]).collect();
        let (source, target) = rule(&word);
        (spaced(&source), spaced(&target))
    };
    (0..count).map(|_| example()).collect()
}

/// A spelling with a digraph, a letter of two sounds, a soft `c` and a silent final `e`.
fn lexicon(count: usize) -> Examples {
    examples(count, "acehstx", |word| {
        let sounds = word.replace("sh", "ʃ").replace("ce", "se").replace('c', "k").replace('x', "ks");
        (word.to_owned(), sounds.strip_suffix('e').unwrap_or(&sounds).to_uppercase())
    })
}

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
    assert_ne!(train(keys.clone(), &pairs).stored.ngram_weight, DEFAULT_WEIGHT);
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
    let size = TaskSize {
        pairs: 200_000,
        mean_length: 20.0,
        source_symbols: 5000,
        target_symbols: 5000,
        ..TaskSize::default()
    };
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

/// `c` is `K` three times in four, and else `S`, whatever stands around it. `a c b c` is new to it, so no counts decide.
fn unsure() -> JointModel {
    let mut pairs = examples(800, "abc", |word| (word.to_owned(), word.to_uppercase()));
    let mut random = Random::new(1, "unsure");
    for (_, target) in &mut pairs {
        *target = target.chars().map(|c| if c != 'C' { c } else { ['K', 'K', 'K', 'S'][random.below(4)] }).collect();
    }
    pairs.retain(|(source, _)| source != "a c b c");
    train(json!({ "order": 2, "epochs": 0 }), &pairs)
}

#[test]
fn answers_are_ranked_by_their_probabilities() {
    let model = unsure();
    let mut alphabets = model.alphabets().clone();
    let input = alphabets.source.intern_words("a c b c");
    let answers = <dyn Model>::rank(&model, &input, 4, &mut alphabets).unwrap();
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
    let answers = <dyn Model>::rank(&model, &source, 256, &mut alphabets).unwrap();
    let first = <dyn Model>::rank(&model, &source, 1, &mut alphabets).unwrap().remove(0);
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
        let answers = <dyn Model>::rank(&model, &input, 5, &mut alphabets).unwrap();
        assert_eq!(alphabets.target.spell(&answers[0].output), translate(&model, &source));
        assert!(answers[1..].is_sorted_by_key(|answer| answer.cost));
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

/// A lexicon as running text: its first words are frequent, and each of those has a slip once.
fn running_text(lexicon: &Examples) -> Examples {
    let mut text = lexicon.clone();
    for (source, target) in &lexicon[..40] {
        text.extend(vec![(source.clone(), target.clone()); 5]);
        text.push((source.clone(), format!("T {target}")));
    }
    text
}

#[test]
fn repeats_and_rare_slips_change_nothing_for_new_words() {
    let words = lexicon(200);
    let [plain, running] = [&words, &running_text(&words)].map(|pairs| train(json!({}), pairs).stored);
    let without_repeats = |stored| crate::codec::encode(&StoredModel { repeats: Arc::default(), ..stored });
    assert!(without_repeats(plain) == without_repeats(running));
}

#[test]
fn keeps_the_contract_on_running_text() {
    let data = Arc::new(TrainingSet::from_words(&running_text(&lexicon(300))));
    contract::check("joint", json!({ "epochs": 2, "bigrams": 0, "hidden": 16 }), &data);
}

fn og() -> JointModel {
    let pairs = [vec![("og", "óg"), ("ok", "ók"), ("or", "ór")], vec![("og", "og"); 99]].concat();
    train(json!({}), &Vec::from_iter(pairs.into_iter().map(|(source, target)| (spaced(source), spaced(target)))))
}

#[test]
fn a_repeated_input_is_ranked_costed_and_traced_by_its_counts() {
    let model = og();
    let mut alphabets = model.alphabets().clone();
    let source = &alphabets.source.intern_words("o g");
    let answers = <dyn Model>::rank(&model, source, 5, &mut alphabets).unwrap();
    assert_eq!(Vec::from_iter(answers.iter().map(|it| alphabets.target.spell(&it.output))), ["o g", "ó g"]);
    for (answer, chance) in answers.iter().zip([0.99, 0.01]) {
        assert!(((-answer.cost).exp() - chance).abs() < 1e-4, "{answers:?}");
        assert_eq!(model.costs(&[Pair { source, target: &answer.output }], &alphabets).unwrap(), [answer.cost]);
    }
    let trace = model.trace(source, Some(&answers[0].output), &alphabets).unwrap();
    assert!(trace.steps.iter().all(|step| !step.marked));
}

#[test]
fn the_cheapest_path_of_the_transducer_writes_the_commonest_output() {
    fn cheapest(machine: &WeightedTransducer, state: u32, input: &[Symbol]) -> Option<(f32, Vec<Symbol>)> {
        if state == machine.end {
            return input.is_empty().then(Default::default);
        }
        let paths = machine.arcs.iter().filter(|arc| arc.from == state).filter_map(|arc| {
            let link = arc.link.map(|link| &machine.links[link as usize]);
            let rest = input.strip_prefix(link.and_then(|link| link.read).as_slice())?;
            let (cost, output) = cheapest(machine, arc.to, rest)?;
            Some((arc.cost + cost, [link.map_or(Vec::new(), |link| link.write.clone()), output].concat()))
        });
        paths.min_by(|a, b| a.0.total_cmp(&b.0))
    }
    let machine = og().weighted_transducer().unwrap();
    let translate = |word: &str| {
        let input = machine.alphabets.source.clone().intern_words(word);
        cheapest(&machine, 0, &input).map(|(cost, output)| (machine.alphabets.target.spell(&output), cost)).unwrap()
    };
    let (output, cost) = translate("o g");
    assert!(output == "o g" && ((-cost).exp() - 99.0 / 101.0).abs() < 1e-4);
    assert_eq!(translate("o k").0, "ó k");
}

#[test]
fn no_input_is_both_held_out_and_trained_on() {
    let variants = |(source, target): (String, String)| [(source.clone(), format!("{target} T")), (source, target)];
    let model = train(json!({ "epochs": 0 }), &Vec::from_iter(lexicon(400).into_iter().flat_map(variants)));
    let corpus = &model.stored.corpus;
    let (kept, held_out) = super::tuning::hold_out(&JointRecipe { held_out: 0.2, ..JointRecipe::default() }, corpus);
    let letters =
        |&start: &u32| Vec::from_iter(corpus.labelling(start as usize).iter().map(|&it| corpus.token(it).letter));
    let kept: Vec<_> = kept.iter().map(letters).collect();
    assert!(held_out.len() >= 100 && held_out.iter().all(|start| !kept.contains(&letters(start))));
}
