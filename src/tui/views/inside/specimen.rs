//! A run's model, opened for looking at. All of it is slow, and done off the screen's thread.

use std::sync::Arc;

use crate::extract::Fidelity;
use crate::fst::{Transducer, shortest_difference};
use crate::learn::view::{Category, StateSpace, Trace};
use crate::learn::{Model, NoMachine};
use crate::report::Projection;
use crate::runner::latest_model;
use crate::scenario::Run;
use crate::store::Store;
use crate::task::{Dataset, Datasets};
use crate::text::thousands;
use crate::translator::notice;
use crate::tui::draw::alignment::{Answer, Block};

#[derive(Clone, Debug, PartialEq)]
pub enum Input {
    /// A place in the test set.
    Pair(usize),
    Typed(String),
}

pub struct Specimen {
    pub run: Arc<Run>,
    pub data: Arc<Dataset>,
    pub facts: String,
    pub machine: Result<Transducer, NoMachine>,
    /// Empty for a model without them.
    pub categories: Vec<Category>,
    /// Unless the model is its machine.
    pub fidelity: Option<Fidelity>,
    /// Whether the machine is the task's, and that in words.
    pub verdict: Option<(bool, String)>,
    /// With its principal components.
    pub space: Option<(StateSpace, Projection)>,
    model: Box<dyn Model>,
}

/// One input's way through a model.
pub struct Passage {
    pub title: String,
    pub block: Block,
    pub trace: Trace,
}

fn verdict(machine: &Transducer, truth: &Transducer) -> (bool, String) {
    match shortest_difference(machine, truth).map(|difference| difference.input.join(" ")) {
        None => (true, "✓ equivalent to the task's".to_owned()),
        Some(input) if input.is_empty() => (false, "✗ differs on the empty input".to_owned()),
        Some(input) => (false, format!("✗ differs on {input}")),
    }
}

impl Specimen {
    pub fn open(store: &Store, datasets: &Datasets, run: Arc<Run>, is_longer: bool) -> Result<Self, String> {
        let data = datasets.get(&run.task, run.draw).map_err(|fault| fault.message)?;
        let model = latest_model(store, &run, &data).map_err(|error| error.to_string())?;
        let model = model.ok_or_else(|| format!("{} has no model yet. n trains it next.", run.id))?;
        let facts: Vec<_> = model.facts().into_iter().map(|(name, value)| format!("{name} {value}")).collect();
        let categories = model.categories().map(|(categories, _)| categories).unwrap_or_default();
        let machine = model.machine();
        let fidelity =
            machine.as_ref().ok().filter(|_| !model.is_machine()).map(|it| Fidelity::on_test(it, &*model, &data));
        let verdict =
            machine.as_ref().ok().zip(data.training.automaton.as_ref()).map(|(own, true_)| verdict(own, true_));
        let space = model.state_space(&data, is_longer).filter(|space| !space.points.is_empty()).map(|space| {
            let components = Projection::components(&space);
            (space, components)
        });
        Ok(Self { facts: facts.join(" · "), run, data, machine, categories, fidelity, verdict, space, model })
    }

    pub fn trace(&self, input: &Input, hue: usize) -> Passage {
        let mut alphabets = self.data.alphabets.clone();
        let test = &self.data.test;
        let mut typed_notice = None;
        let (title, source, target) = match input {
            Input::Pair(_) if test.is_empty() => ("no test pairs; t types an input".to_owned(), Vec::new(), None),
            Input::Pair(item) => {
                let item = item % test.len();
                let pair = test.get(item);
                let title = format!("test pair {} of {}", thousands(item + 1), thousands(test.len()));
                (title, pair.source.to_vec(), Some(pair.target.to_vec()))
            }
            Input::Typed(line) => {
                let source = self.run.task.tokens().split_source(line, &mut alphabets.source);
                typed_notice = notice(line, &source, self.run.task.tokens(), &*self.model, &alphabets.source);
                let target = self.data.target_of(&source, &mut alphabets);
                ("typed".to_owned(), source, target)
            }
        };
        let translation = self.model.translate(&[&source], &mut alphabets).pop().unwrap_or_default();
        let is_right = |output| test.iter().any(|pair| pair.source == source && pair.target == output);
        let is_right =
            target.as_ref().map(|target| translation.accepted().is_some_and(|it| it == target || is_right(it)));
        let blank = Answer { model: "output".to_owned(), hue, is_right, ..Answer::default() };
        let answer = blank.saying(&translation, &source, [&alphabets.source, &alphabets.target]).noting(typed_notice);
        let trace = self.model.trace(&source, target.as_deref(), &alphabets).unwrap_or_default();
        let source = alphabets.source.spell(&source);
        let target = target.map(|target| alphabets.target.spell(&target));
        Passage { title, block: Block { source, target, answers: vec![answer] }, trace }
    }
}
