use std::path::Path;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Value, json};

use super::model::DtrnnModel;
use super::network::{Net, Parameters, Shape};
use super::shape::Needs;
use crate::codec;
use crate::eval::{Judge, Metric, MetricValue, Metrics};
use crate::fst::{Transducer, shortest_difference};
use crate::input::Files;
use crate::learn::view::Cell;
use crate::learn::{Event, LearnError, Model, NoMachine, Progress, Recipe, Step, Take, contract};
use crate::random::Random;
use crate::scenario::{Request, Source};
use crate::symbol::Symbol;
use crate::task::{Dataset, Datasets, Draw, TaskSize, TrainingSet};

fn recipe(keys: Value) -> Arc<dyn Recipe> {
    contract::resolve("dtrnn", keys).unwrap()
}

fn dataset(source: Source, task: &str, longest: [usize; 2]) -> Arc<Dataset> {
    let set = [("train", longest[0]), ("test", longest[1])].map(|(split, n)| format!("task.{split}.lengths=[1, {n}]"));
    let task = Request { source, set: set.into(), only: Vec::new() }.task(task, &mut Files::default()).unwrap();
    Datasets::default().get(&task, Draw { seed: 1, fold: None }).unwrap()
}

/// One of the paper's tasks, with inputs up to these lengths for training and for the test.
pub(super) fn paper_task(task: &str, longest: [usize; 2]) -> Arc<Dataset> {
    dataset(Source::BuiltIn("asynchronous".to_owned()), task, longest)
}

pub(super) fn automaton_task(keys: &str) -> Arc<Dataset> {
    let file = tempfile::NamedTempFile::with_suffix(".toml").unwrap();
    let task = "[tasks.t]\nautomaton = 'm'\ntrain.lengths = [1, 2]\ntest.lengths = [1, 2]";
    std::fs::write(&file, format!("[automata.m]\n{keys}\n{task}")).unwrap();
    dataset(Source::File(file.path().to_owned()), "t", [6, 7])
}

pub(super) fn converged(keys: Value, data: &Dataset) -> Box<dyn Model> {
    let learner = contract::train("dtrnn", keys, &data.training, 1);
    assert_eq!(learner.metrics()[&Metric::Converged], MetricValue::Flag(true));
    learner.model()
}

fn assert_equivalent(model: &dyn Model, data: &Dataset) {
    assert_eq!(shortest_difference(&model.machine().unwrap(), data.training.automaton.as_ref().unwrap()), None);
}

fn fact(model: &dyn Model, name: &str) -> String {
    model.facts().into_iter().find(|fact| fact.0 == name).unwrap().1
}

#[test]
fn every_trainer_keeps_the_contract() {
    let data = &paper_task("T2", [5, 5]).training;
    contract::check("dtrnn", json!({ "states": 4 }), data);
    contract::check("dtrnn", json!({ "states": 4, "trainer": "gradient" }), data);
    contract::check("dtrnn", json!({ "trainer": "gradient", "activation": "softmax" }), &contract::relabelling());
    contract::check("dtrnn", json!({ "trainer": "lexicon", "states": 3, "epochs": 100 }), &contract::relabelling());
    contract::check("dtrnn", json!({ "trainer": "gradient", "states": 3, "prune": true }), &contract::relabelling());
    let pruned_lexicon = json!({ "trainer": "lexicon", "states": 4, "epochs": 100, "prune": true });
    contract::check("dtrnn", pruned_lexicon, &contract::relabelling());
}

/// The weights that a short run ends with, on pairs that it cannot all get right.
fn weights_after(preset: &Value, key: &str, value: Value) -> Vec<u8> {
    let mut keys = preset.clone();
    keys[key] = value;
    contract::train("dtrnn", keys, &contract::random_pairs(60, [5, 3], 1..6), 1).model().save()
}

#[test]
fn lexicon_is_the_gradient_trainer_with_other_defaults() {
    let lexicon = Value::from(recipe(json!({ "trainer": "lexicon", "states": 3, "epochs": 30 })).settings());
    let mut spelled_out = lexicon.clone();
    for never in ["first_lengths", "check_every", "restart_every"] {
        spelled_out[never] = 1_000.into();
    }
    assert!(
        weights_after(&lexicon, "trainer", "lexicon".into())
            == weights_after(&spelled_out, "trainer", "gradient".into())
    );
}

#[test]
fn every_key_of_the_gradient_trainer_changes_what_lexicon_learns() {
    let mut lexicon = json!({ "trainer": "lexicon", "states": 3, "epochs": 30 });
    let changes = json!({
        "divide_by_length": false, "penalty": 0.1, "rate": 0.05, "weight_decay": 0.1, "beta1": 0.5, "beta2": 0.9,
        "batch": 8, "balance_lengths": true, "penalty_after": 10, "anneal": false, "write_late": false,
        "restart_every": 25, "first_lengths": 4, "lengthen_every": 3,
    });
    // The last weights are the ones that every key has had a part in. Each change is added to those before it.
    lexicon["keep_best"] = false.into();
    let mut before = weights_after(&lexicon, "states", 3.into());
    for (key, value) in changes.as_object().unwrap() {
        let after = weights_after(&lexicon, key, value.clone());
        lexicon[key] = value.clone();
        assert_eq!(recipe(lexicon.clone()).settings()[key], *value);
        assert!(after != before, "{key}");
        before = after;
    }
}

#[test]
fn a_lexicon_of_version_1_goes_on_with_its_best_weights() {
    let data = contract::relabelling();
    let recipe = recipe(json!({ "trainer": "lexicon", "states": 3, "epochs": 200 }));
    let net_of = |model: &dyn Model| DtrnnModel::load(&model.save()).unwrap().net;
    let best = net_of(&*contract::train_by(&*recipe, &data, 1).model());
    let untrained = net_of(&*contract::learner(&*recipe, data.clone(), 1, None).unwrap().model());

    #[derive(serde::Serialize)]
    struct Old<'a> {
        net: &'a Net,
        means: &'a Parameters,
        squares: &'a Parameters,
        random: Random,
        epochs: u64,
        loss: f64,
        strings: usize,
        best: (usize, &'a Net),
    }
    let zeros = &Parameters::zeros(best.parameters.len());
    let random = Random::new(1, "lexicon");
    let old = Old {
        net: &untrained,
        means: zeros,
        squares: zeros,
        random,
        epochs: 200,
        loss: 0.0,
        strings: 0,
        best: (1, &best),
    };
    let saved = codec::encode(&std::collections::BTreeMap::from([("trainer", old)]));
    let mut resumed = contract::learner(&*recipe, data, 1, Some(&saved)).unwrap();
    while resumed.step(&mut Vec::new()).unwrap() == Step::More {}
    assert!(codec::encode(&net_of(&*resumed.model())) == codec::encode(&best));
}

#[test]
fn lexicon_tries_to_converge_only_if_it_is_told_to_check() {
    let unconverged = Metrics::from([(Metric::Converged, MetricValue::Flag(false))]);
    for prune in [false, true] {
        let fails = |trainer| recipe(json!({ "trainer": trainer, "prune": prune })).labels().has_failed(&unconverged);
        assert_eq!(["alopex", "gradient", "lexicon"].map(fails), [true, true, false]);
    }
    let checking = json!({ "trainer": "lexicon", "states": 3, "epochs": 1_000, "check_every": 10 });
    assert!(recipe(checking.clone()).labels().has_failed(&unconverged));
    let metrics = contract::train("dtrnn", checking, &contract::relabelling(), 1).metrics();
    assert_eq!(metrics[&Metric::Converged], MetricValue::Flag(true));
    assert!(metrics[&Metric::Epochs].number() < 1_000.0);
}

#[test]
fn the_best_weights_are_those_that_get_most_distinct_inputs_right() {
    let mut data = Arc::into_inner(contract::relabelling()).unwrap();
    // `a` has three outputs, of which the net's is not the first. `b` is wrong, and the net cannot read `c`.
    for (source, target) in [("a", "y"), ("a", "x"), ("a", "x x"), ("a b", "x y"), ("b", "x x x"), ("c", "x")] {
        let source = source.split(' ').map(|name| data.alphabets.source.get(name).unwrap_or(Symbol(2)));
        data.dev.push(source.collect::<Vec<_>>(), data.alphabets.target.intern_words(target));
    }
    let data = Arc::new(data);
    let keys = json!({ "trainer": "lexicon", "states": 3, "epochs": 200 });
    let mut learner = contract::learner(&*recipe(keys), data.clone(), 1, None).unwrap();
    let mut events = Vec::new();
    while learner.step(&mut events).unwrap() == Step::More {}
    let share = |event| if let Event::Sample(sample) = event { sample.right } else { None };
    let shares: Vec<f32> = events.into_iter().filter_map(share).collect();
    assert_eq!((shares.len(), shares[39]), (40, 0.5));
    let (judge, mut alphabets) = (Judge::of_dev(&data), data.alphabets.clone());
    let is_right = |&&item: &&usize| {
        let translation = learner.model().translate(&[data.dev.get(item).source], &mut alphabets).remove(0);
        judge.verdict(item, translation.accepted(), &alphabets.target).right
    };
    assert_eq!(judge.inputs().iter().filter(is_right).count() as f32 / 4.0, shares.into_iter().fold(0.0, f32::max));
}

#[test]
fn stored_checkpoints_go_on_from_their_epochs_and_alopex_ends_in_the_stored_bits() {
    // The length of the seal that a store's files start with.
    const SEAL: usize = 44;
    #[derive(Deserialize)]
    struct Header {
        live: Live,
    }
    #[derive(Deserialize)]
    struct Live {
        progress: Progress,
    }
    let fixture = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/every-kind");
    let request = Request { source: Source::File(fixture.join("study.toml")), set: Vec::new(), only: Vec::new() };
    for (task, name, keys) in [
        ("longer", "56ec145d349cd7282966556fb15a4d85", json!({ "states": 4, "epochs": 20_000 })),
        ("longer", "89aa97d5160022738ec8cd27a9c021ac", json!({ "trainer": "gradient", "states": 5, "epochs": 3_000 })),
        ("words", "4e912480d6445f4439429a18123afa97", json!({ "trainer": "lexicon", "states": 5, "epochs": 400 })),
        (
            "bits",
            "a120a99eadbba7a30d62810377c0f90f",
            json!({ "trainer": "gradient", "states": 4, "epochs": 200, "prune": true }),
        ),
    ] {
        let read = |store: &str, file: &str| std::fs::read(fixture.join(store).join("runs").join(name).join(file));
        let task = request.task(task, &mut Files::default()).unwrap();
        let data = Datasets::default().get(&task, Draw { seed: 1, fold: None }).unwrap();
        let checkpoint = read("unfinished", "checkpoint.bin").unwrap();
        let (header, saved): (Header, _) = codec::decode_front(&checkpoint[SEAL..]).unwrap();
        let mut learner = contract::learner(&*recipe(keys.clone()), data.training.clone(), 1, Some(saved)).unwrap();
        assert_eq!(learner.progress().step, header.live.progress.step, "{keys}");
        let weights = codec::encode(&DtrnnModel::load(&learner.model().save()).unwrap().net);
        assert!(saved.windows(weights.len()).any(|stored| stored == weights), "{keys} has its stored weights");
        while learner.step(&mut Vec::new()).unwrap() == Step::More {}
        if keys.get("trainer").is_none() {
            let stored = read("finished", "model.bin").unwrap();
            assert!(stored.ends_with(&learner.model().save()));
            assert!(stored.ends_with(&contract::train("dtrnn", keys, &data.training, 1).model().save()));
        }
    }
}

fn with_prior(mut keys: Value, machine: &Transducer) -> Arc<dyn Recipe> {
    keys["prior"] = "it".into();
    let named = recipe(keys);
    let Take::Automaton(take) = named.attachment().unwrap().take else { unreachable!() };
    take(machine).unwrap()
}

fn trained(recipe: &dyn Recipe, data: &Dataset) -> Box<dyn crate::learn::Learner> {
    let mut learner = contract::learner(recipe, data.training.clone(), 1, None).unwrap();
    while learner.step(&mut Vec::new()).unwrap() == Step::More {}
    learner
}

#[test]
fn with_a_whole_machine_as_its_prior_a_net_is_right_on_long_strings_before_any_training() {
    let verbose = automaton_task(
        "initial = 'hi there'
         finals = { even = '', odd = 'odd !' }
         edges = [
           { from = 'even', read = 'a', write = 'x y z', to = 'odd' }, { from = 'odd', read = 'a', write = 'z', to = 'even' },
           { from = 'even', read = 'b', write = '', to = 'even' }, { from = 'odd', read = 'b', write = 'y', to = 'odd' },
         ]",
    );
    let mut random = Random::new(1, "long strings");
    for data in ["T1", "T2", "T3", "T4"].map(|task| paper_task(task, [5, 5])).into_iter().chain([verbose]) {
        let machine = data.training.automaton.as_ref().unwrap();
        for (trainer, states) in [("alopex", 1), ("gradient", 12), ("lexicon", 2)] {
            let keys = json!({ "trainer": trainer, "states": states, "epochs": 0 });
            let learner = trained(&*with_prior(keys, machine), &data);
            assert_eq!(learner.metrics()[&Metric::Converged], MetricValue::Flag(true), "{trainer}");
            let mut alphabets = data.alphabets.clone();
            for _ in 0..20 {
                let input: Vec<_> = (0..40).map(|_| Symbol::from_index(random.below(2))).collect();
                let output = learner.model().translate(&[&input], &mut alphabets).remove(0).output;
                assert_eq!(Some(output), data.target_of(&input, &mut alphabets), "{trainer}");
            }
        }
    }
}

#[test]
fn what_a_partial_prior_leaves_open_is_learned_and_a_strange_one_is_refused() {
    let data = paper_task("T3", [8, 8]);
    let mut machine = Transducer::clone(data.training.automaton.as_ref().unwrap());
    machine.states[0].edges.pop();
    let recipe = with_prior(json!({ "trainer": "gradient" }), &machine);
    let learner = trained(&*recipe, &data);
    assert!(learner.metrics()[&Metric::Epochs].number() > 0.0);
    assert_equivalent(&*learner.model(), &data);
    assert_eq!(recipe.warnings(&contract::relabelling())[0].key, ["prior"]);
}

#[test]
fn a_lexicon_with_digraphs_is_learned_in_spite_of_its_exceptions() {
    let mut random = Random::new(1, "lexicon");
    let spaced = |word: &str| word.chars().map(String::from).collect::<Vec<_>>().join(" ");
    let mut word = |_| {
        let word: String = (0..2 + random.below(4)).map(|_| ["a", "i", "s", "sh", "c", "t"][random.below(6)]).collect();
        (spaced(&word), spaced(&word.replace("sh", "ʃ").replace("ci", "si").replace('c', "k")))
    };
    let regular: Vec<_> = (0..600).map(&mut word).collect();
    let mut pairs = regular[..500].to_vec();
    pairs.iter_mut().step_by(25).for_each(|(_, sounds)| sounds.push_str(" a"));
    let keys = json!({ "trainer": "lexicon", "states": 8, "epochs": 600 });
    let learner = contract::train("dtrnn", keys, &Arc::new(TrainingSet::from_words(&pairs)), 1);
    assert_eq!(learner.metrics()[&Metric::Converged], MetricValue::Flag(false));
    let model = learner.model();
    let mut alphabets = model.alphabets().clone();
    let is_right = |(word, sounds): &&(String, String)| {
        let input = alphabets.source.intern_words(word);
        let output = model.translate(&[&input], &mut alphabets).remove(0).output;
        alphabets.target.spell(&output) == *sounds
    };
    assert!(regular[500..].iter().filter(is_right).count() >= 95);
}

#[test]
fn pruning_ends_with_a_smaller_net_of_the_same_machine() {
    let data = paper_task("T2", [7, 7]);
    let learner = trained(&*recipe(json!({ "trainer": "gradient", "states": 8, "prune": true })), &data);
    let units = learner.metrics()[&Metric::Units].number() as u64;
    assert!(units <= 4, "{units}");
    assert_eq!(learner.metrics()[&Metric::Weights], MetricValue::Count(units * 3 * (units + 4)));
    assert_equivalent(&*learner.model(), &data);
}

#[test]
fn the_papers_machines_are_learned_and_extracted() {
    for (task, states, minimal) in [("T1", 2, 2), ("T2", 4, 2), ("T3", 5, 3), ("T4", 5, 3)] {
        let data = paper_task(task, [8, 10]);
        for trainer in ["alopex", "gradient"] {
            let learner = contract::train("dtrnn", json!({ "states": states, "trainer": trainer }), &data.training, 1);
            let metrics = learner.metrics();
            let model = learner.model();
            assert_eq!(metrics[&Metric::Converged], MetricValue::Flag(true), "{task} {trainer}");
            assert_eq!(metrics[&Metric::ExtractedStates], MetricValue::Count(minimal));
            assert_eq!(metrics[&Metric::Weights], MetricValue::Count(states * 3 * (states + 4)));
            assert_equivalent(&*model, &data);
            let test: Vec<_> = data.test.iter().collect();
            let counts = model.examine(&test, &mut data.alphabets.clone()).1;
            assert!(counts.iter().all(|(_, count)| count * 100 >= test.len() * 98), "{task} {trainer}: {counts:?}");
        }
    }
}

#[test]
fn the_working_set_grows_when_it_is_time_and_a_run_fails_when_its_epochs_are_spent() {
    let keys = json!({ "states": 1, "epochs": 350, "working_set": 20, "grow_by": 7, "grow_every": 100 });
    let mut learner = contract::learner(&*recipe(keys), paper_task("T3", [7, 7]).training.clone(), 1, None).unwrap();
    let mut events = Vec::new();
    while learner.step(&mut events).unwrap() == Step::More {}
    let growth = events.iter().filter_map(|event| match event {
        Event::Sample(sample) if sample.grew => Some((sample.step, sample.size)),
        _ => None,
    });
    assert_eq!(growth.collect::<Vec<_>>(), [(100.0, 27), (200.0, 34), (300.0, 41)]);
    let figures = [Metric::Converged, Metric::Epochs, Metric::WorkingSet].map(|name| learner.metrics()[&name]);
    assert_eq!(figures, [MetricValue::Flag(false), MetricValue::Count(350), MetricValue::Count(41)]);
}

#[test]
fn final_outputs_long_outputs_and_other_alphabets_follow_from_the_task() {
    let data = automaton_task(
        "finals = { even = '', odd = 'odd !' }
         edges = [
           { from = 'even', read = 'a', write = 'x y z', to = 'odd' }, { from = 'odd', read = 'a', write = 'z', to = 'even' },
           { from = 'even', read = 'b', write = '', to = 'even' }, { from = 'odd', read = 'b', write = 'y', to = 'odd' },
         ]",
    );
    let model = converged(json!({ "trainer": "gradient", "activation": "softmax" }), &data);
    assert_eq!([fact(&*model, "ε-cycles in a row"), fact(&*model, "end marker")], ["2", "yes"]);
    assert_equivalent(&*model, &data);
}

#[test]
fn with_its_initial_advance_learned_a_net_writes_before_it_reads() {
    let pairs = [("", "x"), ("a", "x y"), ("a a", "x y y"), ("a a a", "x y y y")];
    let data = Arc::new(TrainingSet::from_words(&pairs));
    for trainer in ["alopex", "gradient"] {
        let keys = json!({ "states": 3, "trainer": trainer, "learn_initial_advance": true });
        let model = contract::train("dtrnn", keys, &data, 1).model();
        assert_eq!(fact(&*model, "end marker"), "no");
        let output = model.translate(&[&[]], &mut data.alphabets.clone()).remove(0).output;
        assert_eq!(data.alphabets.target.spell(&output), "x", "{trainer}");
        assert_eq!(model.machine().unwrap().translate(&[]).unwrap(), output);
    }
}

#[test]
fn the_pairs_alone_show_what_a_net_needs() {
    let needs = |pairs: &[(&str, &str)], end_marker, opens| {
        let needs = Needs::of(&TrainingSet::from_words(pairs), end_marker, opens);
        (needs.empty_cycles, needs.final_output.is_some())
    };
    // Nothing can be written before the last symbol tells the two apart.
    let late = [("a a a", "x x x"), ("a a b", "y y y")];
    assert_eq!([needs(&late, false, false), needs(&late, true, false)], [(2, false), (1, false)]);
    assert_eq!(needs(&[("a", "x"), ("a b", "y")], false, false), (0, true));
    let shared = [("a", "x x x y"), ("b", "x x x z")];
    assert_eq!([needs(&shared, false, false), needs(&shared, false, true)], [(3, false), (2, false)]);
}

#[test]
fn a_net_that_cannot_do_its_task_draws_a_warning_at_the_key_to_change() {
    let warned = |keys: Value, data: &TrainingSet| -> Vec<String> {
        recipe(keys).warnings(data).into_iter().flat_map(|fault| fault.key).collect()
    };
    let t3 = &paper_task("T3", [4, 4]).training;
    assert_eq!(warned(json!({ "states": 5 }), t3), [""; 0]);
    assert_eq!(warned(json!({ "states": 1, "max_empty": 0 }), t3), ["max_empty", "states"]);
    let plural = TrainingSet::from_words(&[("a", "x ."), ("a a", "x x .")]);
    assert_eq!(warned(json!({}), &plural), [""; 0]);
    assert_eq!(warned(json!({ "end_marker": false }), &plural), ["end_marker"]);
    let long = "a ".repeat(5_000);
    assert_eq!(warned(json!({ "trainer": "gradient" }), &TrainingSet::from_words(&[(&long, &long)])), ["trainer"]);

    let size = TaskSize { source_symbols: 5_000, target_symbols: 5_000, ..TaskSize::default() };
    assert!(recipe(json!({ "states": 8 })).fits(&size).unwrap_err().message.contains("100,000,000"));
}

#[test]
fn numbers_that_overflow_end_the_run_and_name_the_key() {
    let gradient = json!({ "trainer": "gradient", "rate": 1e6 });
    for (keys, blamed) in [(gradient, "rate"), (json!({ "step_size": 3e38, "weight_limit": 0 }), "step_size")] {
        let mut learner = contract::learner(&*recipe(keys), contract::relabelling(), 1, None).unwrap();
        assert!(matches!(learner.step(&mut Vec::new()), Err(LearnError::Diverged { key }) if key == blamed));
    }
}

#[test]
fn tasks_with_nothing_to_read_or_write_and_damaged_files_cause_no_panic() {
    let mut random = Random::new(1, "damage");
    for pairs in [&[("", "")][..], &[("", "x")], &[("a", "")], &[("a", "x"), ("a", "y"), ("a b", "x y")]] {
        let data = Arc::new(TrainingSet::from_words(pairs));
        for trainer in ["alopex", "gradient", "lexicon"] {
            let keys = json!({ "trainer": trainer, "states": 2, "epochs": 20 });
            let recipe = recipe(keys.clone());
            let input = data.pairs.get(0).source;
            let model = contract::train("dtrnn", keys, &data, 1).model();
            let start = contract::learner(&*recipe, data.clone(), 1, None);
            let stored = [model.save(), start.unwrap().save()];
            assert!(DtrnnModel::load(&stored[0]).is_ok());
            for _ in 0..100 {
                let [model, learner] = stored.clone().map(|mut bytes| {
                    let place = random.below(bytes.len());
                    bytes[place] ^= 1 << random.below(8);
                    bytes
                });
                if let Ok(model) = DtrnnModel::load(&model) {
                    assert!(model.trace(input, None, &data.alphabets).is_some());
                }
                if let Ok(mut learner) = contract::learner(&*recipe, data.clone(), 1, Some(&learner)) {
                    learner.step(&mut Vec::new()).ok();
                }
            }
        }
    }
}

#[test]
fn extraction_from_a_chaotic_net_says_that_it_did_not_close() {
    let shape = Shape { states: 40, source_symbols: 2, target_symbols: 2, ..Shape::default() };
    let mut random = Random::new(1, "chaos");
    let net = Net { shape, parameters: Vec::from_iter((0..shape.parameters()).map(|_| random.within(5.0))).into() };
    let model = DtrnnModel::new(contract::relabelling().alphabets.clone(), net, 0.08, 0.25);
    assert_eq!(model.machine(), Err(NoMachine::DidNotClose { limit: 1_000 }));
}

#[test]
fn the_trace_and_the_state_space_show_what_the_net_does() {
    let data = paper_task("T2", [6, 8]);
    let model = converged(json!({ "states": 4, "trainer": "gradient" }), &data);
    let [input, right, wrong] =
        [[1, 1].as_slice(), &[0, 1, 0], &[0, 1, 1]].map(|s| s.iter().map(|&i| Symbol(i)).collect::<Vec<_>>());
    let trace = model.trace(&input, Some(&right), &data.alphabets).unwrap();
    let written =
        trace.steps.iter().map(|step| if let Cell::Text(text) = &step.cells[4] { text.as_str() } else { "?" });
    assert_eq!((written.collect::<String>().as_str(), trace.remarks[0].as_str()), ("010", "tightly right"));
    assert_eq!(trace.steps.iter().filter_map(|step| step.position).collect::<Vec<_>>(), [0, 1]);
    let marks =
        |target| model.trace(&input, Some(target), &data.alphabets).unwrap().steps.iter().filter(|s| s.marked).count();
    assert_eq!([marks(&right), marks(&wrong)], [0, 1]);

    let space = model.state_space(&data, false).unwrap();
    let longer = model.state_space(&data, true).unwrap();
    assert_eq!((space.lengths[1], longer.lengths), (6, [7, 8]));
    let points =
        |name: &str| space.points.iter().filter(|point| space.classes[point.class] == name).collect::<Vec<_>>();
    let apart = |a: &[f32], b: &[f32]| a.iter().zip(b).any(|(a, b)| (a - b).abs() > 0.25);
    assert!(["q1", "q2", "q3"].iter().all(|name| !points(name).is_empty()));
    let first = points("q1");
    let second = points("q2");
    assert!(first.iter().all(|a| second.iter().all(|b| apart(&a.units, &b.units))), "true states form clusters");
}

/// `cargo test --release --lib benchmark_alopex_epoch -- --ignored --nocapture`
#[test]
#[ignore = "a measurement, for a release build"]
fn benchmark_alopex_epoch() {
    const EPOCHS: u64 = 5_000;
    let cpu_seconds = || {
        let time = rustix::time::clock_gettime(rustix::time::ClockId::ThreadCPUTime);
        time.tv_sec as f64 + 1e-9 * time.tv_nsec as f64
    };
    let data = paper_task("T3", [11, 11]);
    for size in [30, 60, 120] {
        let keys = json!({ "states": 5, "epochs": EPOCHS, "working_set": size, "grow_every": 2 * EPOCHS });
        let mut learner = contract::learner(&*recipe(keys), data.training.clone(), 1, None).unwrap();
        let start = cpu_seconds();
        while learner.progress().fraction < 1.0 {
            learner.step(&mut Vec::new()).unwrap();
        }
        let micros = 1e6 * (cpu_seconds() - start) / learner.progress().step;
        println!("T3, {size} strings: an epoch takes {micros:.1} µs on {}", crate::kernel::Simd::active());
    }
}
