//! The nets that write as they read. `neural/tests.rs` has what they share with the other nets on the tape.

use std::sync::Arc;

use serde_json::{Value, json};

use super::*;
use crate::eval::Metric;
use crate::input::Files;
use crate::learn::contract::{self, relabelling};
use crate::learn::{Search, ctc, factored};
use crate::nn::tests::check_loss;
use crate::nn::{Loss, Matrix, Token};
use crate::random::Random;
use crate::sounds::{npy_of, write_melodies};
use crate::symbol::Pair;
use crate::task::{Context, Dataset, Datasets, Draw, Task, TrainingSet};

fn dataset(folder: &std::path::Path, keys: &str) -> Arc<Dataset> {
    let keys = toml::from_str(&format!("train.file = 'all.tsv'\ntokens.source = 'frames'\n{keys}")).unwrap();
    let context = Context { folder: &|_| folder, files: &mut Files::default(), automaton: None, grammar: None };
    Datasets::default().get(&Task::new(&keys, context).unwrap(), Draw { seed: 1, fold: None }).unwrap()
}

fn melodies(count: u64, keys: &str) -> Arc<Dataset> {
    let folder = tempfile::tempdir().unwrap();
    write_melodies(folder.path(), "all", 0..count);
    dataset(folder.path(), keys)
}

fn small(kind: &str, epochs: usize) -> Value {
    let mut keys = json!({ "hidden": 16, "epochs": epochs, "batch": 8, "rate": 0.03 });
    if kind != "ctc" {
        keys["rank"] = 16.into();
    }
    keys
}

fn wrong_on_test(kind: &str, keys: Value, data: &Dataset) -> usize {
    let inputs: Vec<_> = data.test.sources().iter().collect();
    let outputs =
        contract::train(kind, keys, &data.training, 1).model().translate(&inputs, &mut data.alphabets.clone());
    outputs.iter().zip(data.test.targets().iter()).filter(|(got, target)| got.output != *target).count()
}

#[test]
fn both_nets_keep_the_contract() {
    contract::check("factored-dtrnn", small("factored-dtrnn", 30), &relabelling());
    let data = melodies(40, "dev.share = 0.2");
    for kind in ["factored-dtrnn", "ctc"] {
        let mut keys = small(kind, 120);
        keys["patience"] = 60.into();
        contract::check(kind, keys, &data.training);
    }
}

#[test]
fn every_variant_has_its_gradient() {
    #[track_caller]
    fn check<A: Aligner>(source: InputShape, keys: Value) {
        let architecture: A = serde_json::from_value(keys).unwrap();
        let random = &mut Random::new(1, "frames");
        let inputs = [3, 6, 1].map(|steps| match source {
            InputShape::Symbols { tokens } => {
                Input { tokens: (0..steps).map(|it| 1 + it % (tokens - 1)).collect(), ..Input::default() }
            }
            InputShape::Frames { width, .. } => {
                Input { frames: Matrix::from_fn(steps, width, |_, _| random.within(1.0)), ..Input::default() }
            }
        });
        let targets: [&[Token]; 3] = [&[1, 2], &[2, 2, 1], &[]];
        check_loss(
            |plan| architecture.build(source, 3, plan),
            |net, tape| {
                let slots = net.forward(tape, &inputs.each_ref());
                tape.alignment_loss(&slots, &targets, net.rules(), Loss { smoothing: 0.0, scale: 1.0 }).cost
            },
        );
    }
    let frames = InputShape::Frames { width: 4, symbol_steps: 2 };
    for source in [InputShape::Symbols { tokens: 4 }, frames] {
        check::<factored::Factored>(source, json!({ "hidden": 5, "rank": 17 }));
    }
    for (cell, layers) in [("lstm", 1), ("gru", 2)] {
        check::<ctc::Ctc>(frames, json!({ "cell": cell, "hidden": 6, "layers": layers }));
    }
}

#[test]
fn both_nets_name_the_tones_of_melodies_that_they_have_not_heard() {
    let data = melodies(150, "test.share = 0.2");
    for kind in ["factored-dtrnn", "ctc"] {
        assert!(wrong_on_test(kind, small(kind, 40), &data) <= 1, "{kind}");
    }
}

#[test]
fn brief_events_in_an_array_of_any_scale_are_learned_with_default_strides() {
    let folder = tempfile::tempdir().unwrap();
    let random = &mut Random::new(1, "events");
    let mut row = |number: usize| {
        let events = Vec::from_iter((0..2 + random.below(4)).scan(0, |last, _| {
            *last = (*last + 1 + random.below(2)) % 3;
            Some(*last)
        }));
        let frames: Vec<_> = events.iter().flat_map(|&event| vec![event; 1 + random.below(3)]).collect();
        let values = frames.iter().flat_map(|&event| [0, 1, 2, 3].map(|at| if at == event { 1e-6 } else { 0.0 }));
        std::fs::write(folder.path().join(format!("{number}.npy")), npy_of(4, &Vec::from_iter(values))).unwrap();
        format!("{number}.npy\t{}\n", Vec::from_iter(events.iter().map(|&event| ["a", "b", "c"][event])).join(" "))
    };
    std::fs::write(folder.path().join("all.tsv"), (0..200).map(&mut row).collect::<String>()).unwrap();
    let data = dataset(folder.path(), "");
    for kind in ["factored-dtrnn", "ctc"] {
        assert!(wrong_on_test(kind, small(kind, 60), &data) <= 1, "{kind}");
    }
}

/// Each letter is written as the one after it calls for, and `x` is two phones.
fn spellings() -> Arc<TrainingSet> {
    let random = &mut Random::new(1, "words");
    let pair = |_| {
        let word: Vec<_> = (0..2 + random.below(4)).map(|_| ["c", "e", "a", "x"][random.below(4)]).collect();
        let sound = |(place, &letter)| match (letter, word.get(place + 1)) {
            ("c", Some(&"e")) => "s",
            ("c", _) => "k",
            ("x", _) => "k s",
            _ => letter,
        };
        (word.join(" "), Vec::from_iter(word.iter().enumerate().map(sound)).join(" "))
    };
    Arc::new(TrainingSet::from_words(&Vec::from_iter((0..400).map(pair))))
}

#[test]
fn on_symbols_it_waits_for_what_comes_next_and_its_trace_shows_that() {
    let data = spellings();
    let model =
        contract::train("factored-dtrnn", json!({ "hidden": 32, "rank": 32, "batch": 16, "epochs": 40 }), &data, 1)
            .model();
    let mut alphabets = data.alphabets.clone();
    let input = alphabets.source.intern_words("c e x c a");
    let output = model.translate(&[&input], &mut alphabets).remove(0).output;
    assert_eq!(alphabets.target.spell(&output), "s e k s k a");

    let trace = model.trace(&input, Some(&output), &alphabets).unwrap();
    let timeline = trace.timeline.unwrap();
    let written: Vec<_> = timeline.moments.iter().filter_map(|moment| moment.written.as_deref()).collect();
    assert_eq!(written.join(" "), "s e k s k a");
    assert!(timeline.moments.len() == trace.steps.len() && trace.steps.iter().all(|step| !step.marked));
    assert_eq!(timeline.lags()[..2], [1.0, 2.0]);
    assert!(timeline.lags().last() == Some(&0.0) && timeline.summary().contains("behind"));
}

#[test]
fn costs_are_probabilities_whatever_the_smoothing() {
    let random = &mut Random::new(1, "pairs");
    let pair = |number: usize| match number % 2 {
        0 => ("a b", "x y"),
        _ => ("a c", if random.below(4) == 0 { "x s" } else { "x k" }),
    };
    let data = Arc::new(TrainingSet::from_words(&Vec::from_iter((0..600).map(pair))));
    for smoothing in [0.0, 0.2] {
        let keys = json!({ "hidden": 16, "rank": 16, "epochs": 20, "batch": 16, "smoothing": smoothing });
        let model = contract::train("factored-dtrnn", keys, &data, 1).model();
        let mut alphabets = data.alphabets.clone();
        let [sure, unsure] = ["a b", "a c"].map(|input| {
            let input = alphabets.source.intern_words(input);
            (-model.rank(&input, 1, &mut alphabets).unwrap()[0].cost).exp()
        });
        assert!(sure > 0.85 && (0.5..0.9).contains(&unsure), "with {smoothing}: {sure} and {unsure}");
    }
}

#[test]
fn a_search_finds_outputs_that_are_likelier_than_the_steps_own_choices() {
    let data = melodies(30, "");
    let narrow = contract::train("ctc", small("ctc", 2), &data.training, 1).model();
    let wide = narrow.with_search(Search { beam: 16, margin: None }).unwrap();
    let inputs: Vec<_> = data.training.pairs.sources().iter().collect();
    let [narrow, wide] = [narrow, wide].map(|model| {
        let outputs = model.translate(&inputs, &mut data.alphabets.clone());
        let pairs = inputs.iter().zip(&outputs).map(|(source, got)| Pair { source, target: &got.output });
        model.costs(&Vec::from_iter(pairs), &data.alphabets).unwrap().iter().sum::<f32>()
    });
    assert!(wide < narrow, "{wide} against {narrow}");
}

#[test]
fn a_target_that_there_is_no_time_to_write_is_named_and_a_task_of_such_is_refused() {
    let recipe = contract::resolve("factored-dtrnn", json!({})).unwrap();
    let (fitting, cramped) = (("a", "x x x x x x"), ("b", "x x x x x x x"));
    let warnings = recipe.warnings(&TrainingSet::from_words(&[fitting, cramped]));
    assert!(warnings[0].message.contains("1 of 2 training pairs") && warnings[0].message.ends_with("training pair 2"));
    assert_eq!(recipe.warnings(&TrainingSet::from_words(&[fitting])), []);
    assert!(recipe.start(Arc::new(TrainingSet::from_words(&[cramped])), 1, None).is_err());

    let warnings = contract::resolve("ctc", json!({ "stride": 16 })).unwrap().warnings(&melodies(60, "").training);
    assert_eq!(warnings[0].key, ["stride"]);
}

#[test]
fn distortion_leaves_no_pair_without_room_for_its_target() {
    let folder = tempfile::tempdir().unwrap();
    let row = |number: usize| {
        std::fs::write(folder.path().join(format!("{number}.npy")), npy_of(1, &[number as f32; 7])).unwrap();
        format!("{number}.npy\ta b c\n")
    };
    std::fs::write(folder.path().join("all.tsv"), (0..10).map(row).collect::<String>()).unwrap();
    let keys = json!({ "hidden": 2, "stride": 3, "epochs": 5 });
    let learner = contract::train("ctc", keys, &dataset(folder.path(), "").training, 1);
    assert_eq!(learner.metrics()[&Metric::Steps].number(), 5.0 * 9.0 * 4.0);
}
