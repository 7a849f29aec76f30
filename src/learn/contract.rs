//! What every learner promises. Each kind's tests put its recipes through [`check`].

use std::ops::Range;
use std::sync::Arc;

use serde_json::Value;

use super::recipe::Resolved;
use super::{Event, Kind, LearnError, Learner, Model, Recipe, Settings, Start, Step, Translation};
use crate::cores::Cores;
use crate::kernel::Simd;
use crate::random::Random;
use crate::symbol::{Alphabets, Pair, Symbol};
use crate::task::TrainingSet;

pub fn resolve(kind: &str, keys: Value) -> Resolved {
    (super::kind(kind).unwrap().resolve)(keys.settings())
}

/// Starts or resumes a recipe that has something to learn.
pub fn learner(
    recipe: &dyn Recipe,
    data: Arc<TrainingSet>,
    seed: u64,
    saved: Option<&[u8]>,
) -> Result<Box<dyn Learner>, LearnError> {
    let Start::Training(learner) = recipe.start(data, seed, saved)? else { panic!("there is nothing to learn") };
    Ok(learner)
}

/// Trains to the end.
pub fn train(kind: &str, keys: Value, data: &Arc<TrainingSet>, seed: u64) -> Box<dyn Learner> {
    train_by(&*resolve(kind, keys).unwrap(), data, seed)
}

pub fn train_by(recipe: &dyn Recipe, data: &Arc<TrainingSet>, seed: u64) -> Box<dyn Learner> {
    let mut learner = learner(recipe, data.clone(), seed, None).unwrap();
    while learner.step(&mut Vec::new()).unwrap() == Step::More {}
    learner
}

/// Every string over {a, b} of one to five symbols, with each `a` written as `x` and each `b` as `y`.
pub fn relabelling() -> Arc<TrainingSet> {
    let spell = |bits: usize, length: usize, names: [&str; 2]| {
        (0..length).map(|i| names[bits >> i & 1]).collect::<Vec<_>>().join(" ")
    };
    let strings = (1..=5).flat_map(|length| (0..1 << length).map(move |bits| (bits, length)));
    let pairs: Vec<_> =
        strings.map(|(bits, length)| (spell(bits, length, ["a", "b"]), spell(bits, length, ["x", "y"]))).collect();
    Arc::new(TrainingSet::from_words(&pairs))
}

/// Targets that follow from their sources word by word, and are a word shorter for some.
pub fn random_pairs(count: usize, [sources, targets]: [usize; 2], lengths: Range<usize>) -> Arc<TrainingSet> {
    let mut random = Random::new(1, "pairs");
    let pair = |_| {
        let words: Vec<_> = (0..lengths.start + random.below(lengths.len())).map(|_| random.below(1000)).collect();
        let spell = |words: &[usize], symbols: usize| {
            words.iter().map(|word| (word % sources.max(targets) % symbols).to_string()).collect::<Vec<_>>().join(" ")
        };
        let kept = words.len() - usize::from(words.last().is_some_and(|last| last % sources == 0));
        (spell(&words, sources), spell(&words[..kept], targets))
    };
    Arc::new(TrainingSet::from_words(&(0..count).map(pair).collect::<Vec<_>>()))
}

fn translations(model: &dyn Model, inputs: &[&[Symbol]], data: &TrainingSet) -> Vec<Translation> {
    model.translate(inputs, &mut data.alphabets.clone())
}

/// Checks a recipe on pairs that it should learn nearly all of.
pub fn check(kind_name: &str, keys: Value, data: &Arc<TrainingSet>) {
    let kind = super::kind(kind_name).unwrap();
    let recipe = resolve(kind_name, keys).unwrap();
    assert_eq!((kind.resolve)(recipe.settings()).unwrap().settings(), recipe.settings(), "resolved keys read back");
    check_recipe(kind, &*recipe, data);
}

pub fn check_recipe(kind: &Kind, recipe: &dyn Recipe, data: &Arc<TrainingSet>) {
    const SEED: u64 = 3;
    let keys = Value::from(recipe.settings());
    let mut undisturbed = learner(recipe, data.clone(), SEED, None).unwrap();
    let mut events = Vec::new();
    while undisturbed.step(&mut events).unwrap() == Step::More {}
    let model = undisturbed.model();
    let steps =
        events.iter().filter_map(|event| if let Event::Sample(sample) = event { Some(sample.step) } else { None });
    assert!(steps.clone().count() > 0 && steps.is_sorted(), "samples come, in order");

    let inputs: Vec<&[Symbol]> = data.pairs.sources().iter().collect();
    let outputs = translations(&*model, &inputs, data);
    let right = outputs.iter().zip(data.pairs.iter()).filter(|(got, pair)| got.output == pair.target).count();
    assert!(right * 10 >= inputs.len() * 9, "it learns: {right} of {} right with {keys}: {outputs:?}", inputs.len());

    let mut disturbed = learner(recipe, data.clone(), SEED, None).unwrap();
    let mut disturbed_events = Vec::new();
    let cores = Cores::new(3);
    loop {
        translations(&*disturbed.model(), &inputs[..1], data);
        assert!((0.0..=1.0).contains(&disturbed.progress().fraction));
        disturbed = learner(recipe, data.clone(), SEED, Some(&disturbed.save())).unwrap();
        if cores.offer(|| disturbed.step(&mut disturbed_events)).unwrap() == Step::Finished {
            break;
        }
    }
    assert!(disturbed.model().save() == model.save(), "resuming at every step, on three threads, changes nothing");
    assert_eq!(disturbed.metrics(), undisturbed.metrics());
    assert!(disturbed_events == events, "resuming repeats and loses no event");

    for simd in Simd::available() {
        let other = simd.scope(|| train_by(recipe, data, SEED).model());
        assert!(other.save() == model.save(), "{simd} trains the same bits");
        assert_eq!(simd.scope(|| translations(&*other, &inputs, data)), outputs, "{simd}");
    }

    check_model(kind, &*model, data);
}

/// Checks that a model can be saved and loaded, and takes any input.
pub fn check_model(kind: &Kind, model: &dyn Model, data: &TrainingSet) {
    let inputs: Vec<&[Symbol]> = data.pairs.sources().iter().collect();
    let outputs = translations(model, &inputs, data);
    let loaded = super::load(kind, &model.save()).unwrap();
    assert!(loaded.save() == model.save());
    let one_by_one: Vec<_> = inputs.iter().flat_map(|input| translations(&*loaded, &[input], data)).collect();
    assert_eq!(one_by_one, outputs, "a loaded model translates alike, in batches of any size");

    let mut alphabets = data.alphabets.clone();
    let odd = [vec![], vec![alphabets.source.intern("never seen")], inputs[inputs.len() - 1].repeat(100)];
    for input in [inputs[0], inputs[inputs.len() - 1], &odd[0], &odd[1]] {
        check_answers(&*loaded, input, &mut alphabets);
    }
    for input in &odd {
        assert_eq!(loaded.translate(&[input], &mut alphabets).len(), 1);
        if let Some(trace) = loaded.trace(input, None, &alphabets) {
            assert!(trace.steps.iter().all(|step| step.cells.len() == trace.columns.len()));
        }
    }
}

/// Checks that a model that ranks gives its translation first, and one cost for one answer however it is asked.
pub fn check_answers(model: &dyn Model, input: &[Symbol], alphabets: &mut Alphabets) {
    let Some(answers) = model.rank(input, 14, alphabets) else { return };
    let translation = model.translate(&[input], alphabets).remove(0);
    assert_eq!(answers.first().map(|answer| &answer.output[..]), translation.accepted());
    assert!(answers.iter().skip(1).is_sorted_by_key(|answer| answer.cost), "{answers:?}");
    assert!(answers.iter().map(|answer| (-answer.cost).exp()).sum::<f32>() < 1.01, "{answers:?}");
    let first = model.rank(input, 1, alphabets).unwrap();
    for answer in first.iter().chain(answers.iter().step_by(4)) {
        let alone = model.costs(&[Pair { source: input, target: &answer.output }], alphabets).unwrap();
        assert_eq!(alone, [answer.cost]);
    }
}
