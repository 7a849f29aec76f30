//! The SRN as the rest of the program meets it.

mod arithmetic;

use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Value, json};

use super::settings::Srn;
use crate::codec;
use crate::eval::Metric;
use crate::learn::contract::{self, random_pairs, relabelling};
use crate::learn::view::Cell;
use crate::learn::{Event, LearnError, Model, Note, Recipe, Settings, Step, Take};
use crate::random::Random;
use crate::task::{TaskSize, TrainingSet};

fn recipe(keys: Value) -> Srn {
    Srn::resolve(keys.settings()).unwrap()
}

/// A net that learns [`relabelling`] at once, with more keys.
fn small(more: Value) -> Value {
    let mut keys = json!({ "hidden": 5, "window": [1, 1], "epochs": 12 });
    keys.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    keys
}

/// [`relabelling`], with these development pairs.
fn with_dev(pairs: &[(&str, &str)]) -> Arc<TrainingSet> {
    let mut data = Arc::into_inner(relabelling()).unwrap();
    for (source, target) in pairs {
        data.dev.push(data.alphabets.source.intern_words(source), data.alphabets.target.intern_words(target));
    }
    Arc::new(data)
}

/// [`relabelling`] as its own development set, which takes more than one step to evaluate.
fn with_long_dev() -> Arc<TrainingSet> {
    Arc::new(TrainingSet { dev: relabelling().pairs.clone(), ..Arc::into_inner(relabelling()).unwrap() })
}

#[test]
fn the_settings_are_those_of_the_chosen_trainer() {
    let with = |own: Value| {
        let shared =
            json!({ "hidden": 140, "window": [6, 7], "initial_context": 0.5, "epochs": 100, "schedule": "linear" });
        shared.settings().into_iter().chain(own.settings()).collect::<crate::learn::Keys>()
    };
    let mut adam = with(json!({
        "trainer": "adam", "rate": 0.03, "spread": 0.3, "decay": 0.05, "batch": 8, "smoothing": 0.1, "clip": 0.1,
        "beta1": 0.8, "beta2": 0.95, "epsilon": 1e-8, "sparsity": 0.03,
    }));
    assert_eq!(recipe(json!({ "momentum": 0.5, "flat_spot": 0.1, "prune": false })).settings(), adam);
    adam.remove("sparsity");
    adam.insert("code".to_owned(), 8.into());
    assert_eq!(recipe(json!({ "code": 8, "sparsity": 1 })).settings(), adam);
    let online =
        json!({ "trainer": "online", "rate": 0.5, "spread": 0.1, "decay": 2e-6, "momentum": 0.0, "flat_spot": 0.05 });
    assert_eq!(recipe(json!({ "trainer": "online", "batch": 4 })).settings(), with(online));
    assert_eq!(Srn::resolve(json!({ "trainer": "online", "code": 2 }).settings()).unwrap_err().key, ["code"]);
}

#[test]
fn both_trainers_keep_the_contract() {
    contract::check("srn", small(json!({ "rate": 0.1 })), &relabelling());
    contract::check("srn", small(json!({ "trainer": "online" })), &relabelling());
    contract::check("srn", small(json!({ "trainer": "online", "momentum": 0.5 })), &relabelling());
}

#[test]
fn the_contract_holds_in_the_middle_of_an_epoch_and_of_an_evaluation() {
    let data = random_pairs(2500, [4, 4], 1..4);
    contract::check("srn", small(json!({ "epochs": 1, "rate": 0.1 })), &data);
    contract::check("srn", small(json!({ "epochs": 1, "trainer": "online", "momentum": 0.5 })), &data);
    contract::check("srn", small(json!({ "rate": 0.1, "patience": 4 })), &with_long_dev());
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
    let data = with_dev(&[("a b b a b", "x y y x y")]);
    let stopped = contract::train("srn", small(keys), &data, 1);
    let [epochs, best] = [Metric::Epochs, Metric::BestEpoch].map(|name| stopped.metrics()[&name].number() as usize);
    // The dev pair stays right, and the last epoch wins the tie.
    assert!(best > 4 && epochs == best && epochs < 50, "{best} of {epochs}");
    let plain = contract::train("srn", small(json!({ "epochs": best, "schedule": "constant", "rate": 0.1 })), &data, 1);
    assert!(stopped.model().save() == plain.model().save());
}

#[test]
fn early_stopping_counts_each_dev_input_once_against_its_nearest_output() {
    #[derive(Deserialize)]
    struct Checkpoint {
        early_stopping: EarlyStopping,
    }
    #[derive(Deserialize)]
    struct EarlyStopping {
        best: Best,
    }
    #[derive(Deserialize)]
    struct Best {
        dev_errors: u64,
    }
    // A net with no weights writes `x` until it is cut off, which is six times here. That is one error for `a`
    // and three for `b`. Counting every pair would give 19.
    let data = with_dev(&[("a", "y"), ("b", "x x x"), ("a", "x x x x x"), ("a", "y"), ("b", "x x x")]);
    let learner = contract::train("srn", small(json!({ "rate": 0, "spread": 0, "patience": 1 })), &data, 1);
    assert_eq!(codec::decode::<Checkpoint>(&learner.save()).unwrap().early_stopping.best.dev_errors, 4);
}

#[test]
fn pruning_counts_each_dev_input_once() {
    #[derive(Deserialize)]
    struct Checkpoint {
        kept: Kept,
    }
    #[derive(Deserialize)]
    struct Kept {
        allowed: u64,
    }
    // The whole net gets only `b` wrong. Counting every pair would allow three errors, and two more as 0.2 %.
    let data = with_dev(&[[("a", "x"), ("a", "y y")].repeat(500), [("b", "x")].repeat(3)].concat());
    let learner = contract::train("srn", small(json!({ "rate": 0.1, "prune": true })), &data, 1);
    assert_eq!(codec::decode::<Checkpoint>(&learner.save()).unwrap().kept.allowed, 1);
}

#[test]
fn a_checkpoint_without_counts_of_distinct_inputs_has_them_made_again() {
    let data = with_long_dev();
    let recipe = recipe(small(json!({ "rate": 0.1, "epochs": 8, "patience": 2, "prune": true })));
    let wanted = contract::train_by(&recipe, &data, 1);
    let mut learner = contract::learner(&recipe, data.clone(), 1, None).unwrap();
    while learner.step(&mut Vec::new()).unwrap() == Step::More {
        // A field with an unknown name is skipped, as the fields with the old counts are.
        let mut saved = learner.save();
        for name in ["evaluation", "dev_errors"].map(str::as_bytes) {
            while let Some(place) = saved.windows(name.len()).position(|bytes| bytes == name) {
                saved[place] = b'_';
            }
        }
        let mut resumed = contract::learner(&recipe, data.clone(), 1, Some(&saved)).unwrap();
        while resumed.step(&mut Vec::new()).unwrap() == Step::More {}
        assert!(resumed.model().save() == wanted.model().save());
        assert_eq!(resumed.metrics(), wanted.metrics());
    }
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
    let size = |source_symbols, mean_length| TaskSize {
        pairs: 5000,
        mean_length,
        source_symbols,
        target_symbols: 30,
        ..TaskSize::default()
    };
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
fn a_window_too_short_for_the_pairs_draws_a_warning_that_says_what_would_do() {
    let reversed = TrainingSet::from_words(&[("a a a b", "b a a a"), ("a a a c", "c a a a"), ("b", "b")]);
    let warnings = recipe(json!({ "window": [1, 2] })).warnings(&reversed);
    assert!(warnings[0].message.contains("`a a a b` and `a a a c`"), "{warnings:?}");
    assert!(warnings[0].help.as_ref().unwrap().contains("[1, 3]"));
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

#[test]
fn codes_and_pruning_keep_the_contract() {
    contract::check("srn", small(json!({ "rate": 0.1, "code": 2 })), &relabelling());
    contract::check("srn", small(json!({ "rate": 0.1, "code": 2, "prune": true })), &relabelling());
    contract::check("srn", small(json!({ "trainer": "online", "prune": true })), &relabelling());
}

#[test]
fn pruning_ends_with_a_smaller_net_that_is_still_right() {
    let data = relabelling();
    let learner = contract::train("srn", small(json!({ "hidden": 24, "rate": 0.1, "prune": true })), &data, 1);
    let units = learner.metrics()[&Metric::Units].number() as usize;
    assert!(units <= 6, "{units}");
    assert_eq!(learner.metrics()[&Metric::Weights], (units * (2 * 3 + units + 1 + 3) + 3).into());
    assert_eq!(right(&*learner.model(), &data), data.pairs.len());
}

fn right(model: &dyn Model, data: &TrainingSet) -> usize {
    let inputs: Vec<_> = data.pairs.sources().iter().collect();
    let outputs = model.translate(&inputs, &mut data.alphabets.clone());
    outputs.iter().zip(data.pairs.iter()).filter(|(got, pair)| got.output == pair.target).count()
}

#[test]
fn a_prior_is_copied_by_the_names_of_symbols_and_the_places_of_the_window() {
    let prior = contract::train("srn", small(json!({ "rate": 0.1 })), &relabelling(), 1).model();
    let with_prior = |keys| {
        let recipe = recipe(small(keys));
        let Take::Model(take) = Recipe::attachment(&recipe).unwrap().take else { unreachable!() };
        take(&*prior)
    };
    // With no rate and no weights of its own, all that it gets right is the prior's doing.
    let recipe = with_prior(json!({ "prior": "it", "window": [3, 2], "rate": 0, "spread": 0, "epochs": 1 })).unwrap();
    let mut pairs = vec![("A", "X")];
    pairs.extend([("a b b", "x y y"), ("b a", "y x"), ("b b a a", "y y x x")]);
    let data = Arc::new(TrainingSet::from_words(&pairs));
    let mut learner = contract::learner(&*recipe, data.clone(), 1, None).unwrap();
    while learner.step(&mut Vec::new()).unwrap() == Step::More {}
    assert_eq!(right(&*learner.model(), &data), 3);

    let strangers = Arc::new(TrainingSet::from_words(&[("p", "x")]));
    assert!(
        matches!(contract::learner(&*recipe, strangers, 1, None), Err(LearnError::Unfit(fault)) if fault.key == ["prior"])
    );
    assert!(with_prior(json!({ "prior": "it", "hidden": 9 })).unwrap_err().help.unwrap().contains("hidden = 5"));
}
