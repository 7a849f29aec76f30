//! Workers, with learners that misbehave on purpose.

use std::sync::Arc;

use super::*;
use crate::eval::Metrics;
use crate::input::Files;
use crate::learn::{
    Event, Keys, Labels, LearnError, Learner, Model, Progress, Recipe, Settings, Start, Step, Translation,
};
use crate::scenario::{Plan, Request, Source};
use crate::store::{Role, Status, Store, Watch};
use crate::symbol::{Alphabets, Symbol};
use crate::task::{TaskSize, TrainingSet};

const TASK: &str = r#"
[automata.M]
start = "a"
edges = [{ from = "a", read = "0", write = "1", to = "a" }, { from = "a", read = "1", write = "0", to = "a" }]

[tasks.bits]
automaton = "M"
train = { size = 20, lengths = [1, 10] }
test = { size = 20, lengths = [1, 10] }
"#;
const THREE_SEEDS: &str = "[models.m]\nkind = 'ostia'\n[[experiments]]\nseeds = 3\n";

pub fn plan(models: &str) -> Plan {
    let file = tempfile::Builder::new().suffix(".toml").tempfile().unwrap();
    std::fs::write(&file, format!("{TASK}{models}")).unwrap();
    let request = Request { source: Source::File(file.path().to_owned()), set: Vec::new(), only: Vec::new() };
    request.load(&mut Files::default(), &Store::open("no such store").unwrap()).unwrap()
}

#[derive(Clone, Copy, Debug)]
enum Vice {
    PanicsInTraining,
    PanicsInTheTest,
    /// What the last becomes once training is over. Progress may reach 1 a step before that.
    PanicsInTranslating,
    /// Claims so many bytes.
    Greed(u64),
}

/// A method, learner or model that is the real one but for its vice.
#[derive(Debug)]
struct With<T>(T, Vice);

impl Settings for With<Arc<dyn Recipe>> {
    fn settings(&self) -> Keys {
        self.0.settings()
    }
}

impl Recipe for With<Arc<dyn Recipe>> {
    fn labels(&self) -> Labels {
        self.0.labels()
    }

    fn memory(&self, _: &TaskSize) -> u64 {
        if let Vice::Greed(bytes) = self.1 { bytes } else { 0 }
    }

    fn start(&self, data: Arc<TrainingSet>, seed: u64, saved: Option<&[u8]>) -> Result<Start, LearnError> {
        let Start::Training(learner) = self.0.start(data, seed, saved)? else { unreachable!() };
        Ok(Start::training(With(learner, self.1)))
    }
}

impl Learner for With<Box<dyn Learner>> {
    fn step(&mut self, events: &mut Vec<Event>) -> Result<Step, LearnError> {
        assert!(!matches!(self.1, Vice::PanicsInTraining), "a bug in training");
        let step = self.0.step(events)?;
        if step == Step::Finished && matches!(self.1, Vice::PanicsInTheTest) {
            self.1 = Vice::PanicsInTranslating;
        }
        Ok(step)
    }

    fn progress(&self) -> Progress {
        self.0.progress()
    }

    fn model(&self) -> Box<dyn Model> {
        match self.1 {
            Vice::PanicsInTranslating => Box::new(With(self.0.model(), self.1)),
            _ => self.0.model(),
        }
    }

    fn save(&self) -> Vec<u8> {
        self.0.save()
    }

    fn metrics(&self) -> Metrics {
        self.0.metrics()
    }
}

impl Model for With<Box<dyn Model>> {
    fn alphabets(&self) -> &Alphabets {
        self.0.alphabets()
    }

    fn translate(&self, _: &[&[Symbol]], _: &mut Alphabets) -> Vec<Translation> {
        panic!("a bug in translating")
    }

    fn save(&self) -> Vec<u8> {
        self.0.save()
    }

    fn facts(&self) -> Vec<(&'static str, String)> {
        Vec::new()
    }
}

/// Three runs, of which the first has the vice.
fn plan_with(vice: Vice) -> Plan {
    let mut plan = plan(THREE_SEEDS);
    let run = Arc::get_mut(&mut plan.runs[0]).unwrap();
    run.recipe = Arc::new(With(run.recipe.clone(), vice));
    plan
}

fn work(plan: &Plan, store: &Store) -> Result<Exit, RunnerError> {
    let options = Options {
        jobs: Some(1),
        shard: None,
        role: Role::Foreground,
        handles_signals: false,
        stop: Default::default(),
    };
    train(plan, store, &options, &mut |_| {})
}

fn statuses(plan: &Plan, store: &Store) -> Vec<Status> {
    let watch = Watch::of_plan(store.clone(), plan).unwrap();
    plan.runs.iter().map(|run| watch.state(run).status).collect()
}

fn new_store() -> (tempfile::TempDir, Store) {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::open(folder.path()).unwrap();
    (folder, store)
}

#[test]
fn a_panic_ends_its_own_run_and_no_other() {
    let (_folder, store) = new_store();
    let plan = plan_with(Vice::PanicsInTraining);
    assert_eq!(work(&plan, &store).unwrap(), Exit::Finished);
    assert_eq!(statuses(&plan, &store), [Status::Error, Status::Done, Status::Done]);
    let outcome = store.run(&plan.runs[0].name).outcome().unwrap().unwrap();
    assert!(outcome.error.unwrap().contains("a bug in training"));
}

#[test]
fn a_panic_in_the_final_test_keeps_the_trained_model() {
    let [(_calm_folder, calm), (_folder, store)] = [new_store(), new_store()];
    let plan = plan_with(Vice::PanicsInTheTest);
    work(&self::plan(THREE_SEEDS), &calm).unwrap();
    work(&plan, &store).unwrap();
    assert_eq!(statuses(&plan, &store)[0], Status::Error);
    let model = |store: &Store| store.run(&plan.runs[0].name).model().unwrap().unwrap().model.save();
    assert_eq!(model(&store), model(&calm));
}

#[test]
fn a_result_outlives_a_replacement_that_fails() {
    let (_folder, store) = new_store();
    let sound = plan(THREE_SEEDS);
    let name = &sound.runs[0].name;
    work(&sound, &store).unwrap();
    let result = store.run(name).outcome().unwrap();
    let state_after = |plan: &Plan| {
        request_training(&store, &plan.runs, true).unwrap();
        work(plan, &store).unwrap();
        Watch::of_plan(store.clone(), plan).unwrap().state(&plan.runs[0]).clone()
    };
    let failed = state_after(&plan_with(Vice::PanicsInTraining));
    assert_eq!((failed.outcome.as_deref(), failed.has_work_left()), (result.as_ref(), false));
    assert!(failed.setback.unwrap().contains("a bug in training"));
    assert_eq!(state_after(&sound).setback, None);
}

#[test]
#[cfg(target_os = "linux")]
fn a_run_that_cannot_fit_is_left_for_a_larger_machine() {
    let (_folder, store) = new_store();
    let plan = plan_with(Vice::Greed(1 << 60));
    let refusal = work(&plan, &store).unwrap_err().to_string();
    assert!(refusal.contains("bits/m/1 needs about"), "{refusal}");
    assert_eq!(statuses(&plan, &store), [Status::Waiting, Status::Done, Status::Done]);
}
