//! The SRN as the rest of the program meets it.

mod arithmetic;
mod extensions;
mod reference;

use crate::eval::Metric;
use std::sync::Arc;

use serde_json::{Value, json};

use super::keys::Srn;
use crate::learn::contract::{self, random_pairs, relabelling};
use crate::learn::view::Cell;
use crate::learn::{Event, LearnError, Note, Recipe, Step};
use crate::random::Random;
use crate::task::{TaskSize, TrainingSet};

fn recipe(keys: Value) -> Srn {
    serde_json::from_value::<super::keys::Keys>(keys).unwrap().resolve().unwrap()
}

/// A net that learns [`relabelling`] at once, with more keys.
fn small(more: Value) -> Value {
    let mut keys = json!({ "hidden": 5, "window": [1, 1], "epochs": 12 });
    keys.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    keys
}

/// [`relabelling`], with one development pair many times over.
fn with_dev(source: &str, target: &str, copies: usize) -> Arc<TrainingSet> {
    let mut data = Arc::into_inner(relabelling()).unwrap();
    for _ in 0..copies {
        data.dev.push(data.alphabets.source.intern_words(source), data.alphabets.target.intern_words(target));
    }
    Arc::new(data)
}

#[test]
fn both_trainers_keep_the_contract() {
    contract::check("srn", small(json!({ "rate": 0.1 })), &relabelling());
    contract::check("srn", small(json!({ "trainer": "online" })), &relabelling());
    contract::check("srn", small(json!({ "trainer": "online", "momentum": 0.5 })), &relabelling());
}

#[test]
fn the_contract_holds_in_the_middle_of_an_epoch_and_of_a_development_test() {
    let data = random_pairs(2500, [4, 4], 1..4);
    contract::check("srn", small(json!({ "epochs": 1, "rate": 0.1 })), &data);
    contract::check("srn", small(json!({ "epochs": 1, "trainer": "online", "momentum": 0.5 })), &data);
    contract::check("srn", small(json!({ "rate": 0.1, "patience": 4 })), &with_dev("a b b a b", "x y y x y", 1000));
}

#[test]
fn the_papers_nets_have_their_weights() {
    let weights = |hidden: usize, window: [usize; 2], source, target| {
        recipe(json!({ "hidden": hidden, "window": window })).shape(source, target).blueprint(0.0).count()
    };
    // The paper counts two biases for each hidden unit and none for the outputs.
    assert_eq!(weights(80, [2, 7], 23, 22), 26_800 - 80 + 23);
    assert_eq!(weights(140, [6, 7], 29, 25), 80_360 - 140 + 26);
}

#[test]
fn metrics_count_epochs_and_word_steps() {
    let metrics = contract::train("srn", small(json!({})), &relabelling(), 1).metrics();
    let word_steps: usize = (1..=5).map(|length| (length + 1) << length).sum();
    assert_eq!((metrics[&Metric::Epochs], metrics[&Metric::Steps]), (12.into(), (12 * word_steps).into()));
}

#[test]
fn early_stopping_ends_with_the_best_epochs_weights() {
    let keys = json!({ "epochs": 50, "schedule": "constant", "patience": 3, "rate": 0.1 });
    let data = with_dev("a b b a b", "x y y x y", 1);
    let stopped = contract::train("srn", small(keys), &data, 1);
    let [epochs, best] = [Metric::Epochs, Metric::BestEpoch].map(|name| stopped.metrics()[&name].number() as usize);
    assert!(best > 1 && epochs == best + 3 && epochs < 50, "{best} of {epochs}");
    let plain = contract::train("srn", small(json!({ "epochs": best, "schedule": "constant", "rate": 0.1 })), &data, 1);
    assert!(stopped.model().save() == plain.model().save());
}

#[test]
fn a_diverging_net_names_the_likely_key() {
    for (keys, blamed) in [
        (json!({ "rate": 1e30 }), "rate"),
        (json!({ "rate": 1e30, "trainer": "online" }), "rate"),
        (json!({ "rate": 1e30, "trainer": "online", "epochs": 1 }), "rate"),
        (json!({ "decay": 1e4 }), "decay"),
    ] {
        let mut learner = contract::learner(&recipe(small(keys)), relabelling(), 1, None).unwrap();
        let mut events = Vec::new();
        let end = std::iter::repeat_with(|| learner.step(&mut events)).find(|step| !matches!(step, Ok(Step::More)));
        assert!(matches!(end, Some(Err(LearnError::Diverged { key })) if key == blamed), "{end:?}");
        assert!(events.iter().all(|event| matches!(event, Event::Sample(sample) if sample.cost.is_finite())));
        learner.model().translate(&[relabelling().pairs.get(9).source], &mut relabelling().alphabets.clone());
    }
}

#[test]
fn a_net_past_a_limit_is_refused_at_the_key_to_change() {
    let size = |source_symbols, mean_length| TaskSize { pairs: 5000, mean_length, source_symbols, target_symbols: 30 };
    for (keys, size, key, words) in [
        (json!({ "hidden": 1_000_000 }), size(30, 10.0), "hidden", "100,000,000"),
        (json!({ "window": [1000, 1000] }), size(5000, 10.0), "window", "weights"),
        (json!({ "hidden": 1, "window": [500, 500] }), size(50_000, 10.0), "window", "memory"),
        (json!({ "batch": 4096 }), size(30, 5000.0), "batch", "memory"),
    ] {
        let fault = recipe(keys).fits(&size).unwrap_err();
        assert!(fault.key == [key] && fault.message.contains(words), "{fault:?}");
    }
    assert_eq!(recipe(json!({ "hidden": 1000 })).fits(&size(5000, 30.0)), Ok(()));
    assert!(matches!(
        contract::learner(&recipe(json!({ "hidden": 20_000 })), relabelling(), 1, None),
        Err(LearnError::Unfit(_))
    ));
}

#[test]
fn a_window_too_short_for_the_pairs_draws_a_doubt_that_says_what_would_do() {
    let reversed = TrainingSet::from_words(&[("a a a b", "b a a a"), ("a a a c", "c a a a"), ("b", "b")]);
    let doubts = recipe(json!({ "window": [1, 2] })).warnings(&reversed);
    assert!(doubts[0].message.contains("`a a a b` and `a a a c`"), "{doubts:?}");
    assert!(doubts[0].help.as_ref().unwrap().contains("[1, 3]"));
    assert_eq!(recipe(json!({ "window": [1, 3] })).warnings(&reversed), []);
    assert_eq!(recipe(json!({ "patience": 2 })).warnings(&reversed)[0].key, ["patience"]);
}

#[test]
fn a_trace_shows_the_window_and_marks_the_step_that_went_wrong() {
    let model = contract::train("srn", small(json!({ "rate": 0.1 })), &relabelling(), 1).model();
    let mut alphabets = model.alphabets().clone();
    let input = alphabets.source.intern_words("a b");
    let target = alphabets.target.intern_words("x new");
    let trace = model.trace(&input, Some(&target), &alphabets).unwrap();
    assert_eq!(trace.steps.iter().map(|step| step.marked).collect::<Vec<_>>(), [false, true, false]);
    let [Cell::Window { symbols, current: 1 }, Cell::Text(wanted), Cell::Levels(levels)] = &trace.steps[1].cells[..]
    else {
        panic!("{trace:?}")
    };
    assert_eq!((symbols.join(" "), wanted.as_str(), levels[0].0.as_str()), ("a b _".to_owned(), "new", "y"));
    assert!((levels.iter().map(|(_, level)| level).sum::<f32>() - 1.0).abs() < 1e-5);
}

#[test]
fn a_net_that_never_ends_is_cut_off() {
    // With no weights all outputs tie, and the first wins.
    let model = contract::learner(&recipe(small(json!({}))), relabelling(), 1, None).unwrap().model();
    let mut alphabets = model.alphabets().clone();
    let translation = model.translate(&[&alphabets.source.intern_words("a b")], &mut alphabets).remove(0);
    assert_eq!((translation.output.len(), translation.note), (2 + 5, Some(Note::Capped)));
}

#[test]
fn empty_strings_and_alphabets_are_learned() {
    for (trainer, pair) in ["adam", "online"].into_iter().flat_map(|t| [("", "x"), ("a", ""), ("", "")].map(|p| (t, p)))
    {
        let data = Arc::new(TrainingSet::from_words(&[pair]));
        contract::check("srn", small(json!({ "trainer": trainer, "epochs": 2000, "hidden": 8 })), &data);
    }
}

#[test]
fn damaged_bytes_are_refused_or_harmless() {
    let data = relabelling();
    let random = &mut Random::new(1, "damage");
    for keys in [json!({ "hidden": 1 }), json!({ "hidden": 1, "trainer": "online", "momentum": 0.5 })] {
        let recipe = recipe(small(keys));
        let mut learner = contract::learner(&recipe, data.clone(), 1, None).unwrap();
        (0..3).for_each(|_| assert_eq!(learner.step(&mut Vec::new()).unwrap(), Step::More));
        let mut refused = 0;
        for _ in 0..1000 {
            let [state, model] = [learner.save(), learner.model().save()].map(|mut bytes| {
                let place = random.below(bytes.len());
                bytes[place] = random.word() as u8;
                bytes
            });
            let resumed = contract::learner(&recipe, data.clone(), 1, Some(&state))
                .and_then(|mut learner| learner.step(&mut Vec::new()));
            let loaded =
                (super::KIND.load)(&model).map(|model| model.trace(data.pairs.get(9).source, None, &data.alphabets));
            refused += usize::from(resumed.is_err()) + usize::from(loaded.is_err());
        }
        assert!(refused > 500);
    }
}
