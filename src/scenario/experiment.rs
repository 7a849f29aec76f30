//! An experiment: its tasks and models in every variation, and its seeds.

use std::sync::Arc;

use serde_json::{Map, Value};

use super::change::{self, Change};
use super::keys::Seeds;
use super::section::Section;
use super::tree::{Content, Node};
use super::{Diagnostic, Diagnostics, diagnostic, schema};
use crate::text;

/// The most runs in one plan, counted before `--only`.
pub const MAX_RUNS: u64 = 100_000;

pub struct Experiment<'a> {
    pub keys: &'a Node,
    pub tasks: Vec<Subject<'a>>,
    pub models: Vec<Subject<'a>>,
    pub seeds: Vec<u64>,
    pub set: Vec<Change>,
    /// The keys of `vary`, in the scenario's order.
    varied_keys: Vec<String>,
}

/// A task or model of an experiment.
pub struct Subject<'a> {
    pub name: &'a str,
    /// After the experiment's `set`.
    keys: Node,
    /// The varied keys that it has.
    axes: Vec<Axis>,
    /// One for each combination of the axes' values.
    pub variants: Vec<Variant>,
}

struct Axis {
    /// The key's place in `vary`.
    place: usize,
    path: Vec<String>,
    values: Vec<Node>,
}

/// A task or model with one value for each varied key that it has. Its keys have passed the schema.
#[derive(Clone)]
pub struct Variant {
    pub keys: Node,
    choices: Vec<Choice>,
}

#[derive(Clone)]
struct Choice {
    /// The key's place in `vary`, and the value's in its list.
    places: (usize, usize),
    value: Value,
}

/// A variant of a task with a variant of a model.
pub struct Pairing {
    pub task: usize,
    pub model: usize,
    pub varied: Map<String, Value>,
}

/// A scenario without experiments has one with every default, which `--set` can then change.
pub fn supply_default(scenario: &mut Node) {
    let origin = scenario.origin.clone();
    let default = Node::new(Content::Array(Arc::new(vec![Node::empty_table(&origin)])), &origin);
    if scenario.get("experiments").is_none_or(|given| given.json() == Value::Array(Vec::new())) {
        scenario.table_mut().map(|table| table.insert("experiments".to_owned(), default));
    }
}

impl<'a> Experiment<'a> {
    /// `room` is how many more runs the plan may hold; the experiment's own are taken from it.
    pub fn read(scenario: &'a Node, keys: &'a Node, given: &[Change], room: &mut u64) -> Result<Self, Diagnostics> {
        let set = Change::entries(keys.get("set"))?;
        let vary = Change::entries(keys.get("vary"))?;
        diagnostic::all(vary.iter().map(|axis| check_axis(axis, &set)))?;
        let [tasks, models] = [Section::Tasks, Section::Models].map(|section| {
            let chosen = chosen(scenario, keys, section)?;
            let changes = set.iter().chain(&vary).filter(|change| change.section() == Some(section));
            diagnostic::all(changes.map(|change| change.require_owner(section, &chosen)))?;
            let aimed = |change: Change| change.aimed_at(chosen.iter().copied());
            let set: Vec<_> = set.iter().cloned().map(aimed).collect();
            let vary: Vec<Vec<_>> = vary.iter().map(|axis| each_value(axis).map(aimed).collect()).collect();
            diagnostic::all(chosen.iter().map(|&chosen| Subject::new(section, chosen, &set, given, &vary)))
        });
        let (mut tasks, mut models) = diagnostic::both(tasks, models)?;
        let seeds = keys.get("seeds").map(Node::read).transpose()?.unwrap_or(Seeds::Count(1));
        let seed_count = match &seeds {
            Seeds::Count(count) => *count,
            Seeds::List(seeds) => seeds.len() as u64,
        };

        // Folds can be varied too, so they are counted once the rest is known to be few enough.
        let per_task = total(models.iter().map(Subject::combinations)).max(1).saturating_mul(seed_count);
        let task_count = total(tasks.iter().map(Subject::combinations));
        within_limit(keys, per_task.saturating_mul(task_count.max(1)), *room)?;
        diagnostic::both(vary_all(&mut tasks, Section::Tasks), vary_all(&mut models, Section::Models))?;
        let folds = total(tasks.iter().flat_map(|task| &task.variants).map(|variant| variant.folds().unwrap_or(1)));
        *room -= within_limit(keys, per_task.saturating_mul(folds), *room)?;

        let seeds = match seeds {
            Seeds::Count(count) => (1..=count).collect(),
            Seeds::List(seeds) => seeds,
        };
        Ok(Self { keys, tasks, models, seeds, set, varied_keys: vary.iter().map(Change::key).collect() })
    }

    /// Every variant of the task with every variant of the model; the last key of `vary` changes fastest.
    pub fn pairings(&self, task: &Subject<'_>, model: &Subject<'_>) -> Vec<Pairing> {
        let mut pairings = Vec::new();
        for (t, task) in task.variants.iter().enumerate() {
            for (m, model) in model.variants.iter().enumerate() {
                let mut choices: Vec<&Choice> = task.choices.iter().chain(&model.choices).collect();
                choices.sort_by_key(|choice| choice.places);
                let varied = choices.iter().map(|c| (self.varied_keys[c.places.0].clone(), c.value.clone())).collect();
                let order: Vec<_> = choices.iter().map(|choice| choice.places).collect();
                pairings.push((order, Pairing { task: t, model: m, varied }));
            }
        }
        pairings.sort_by(|a, b| a.0.cmp(&b.0));
        pairings.into_iter().map(|(_, pairing)| pairing).collect()
    }
}

impl<'a> Subject<'a> {
    /// What is `given` on the command line wins over `set`, and narrows a varied key to its one value.
    fn new(
        section: Section,
        (name, defined): (&'a str, &Node),
        set: &[Change],
        given: &[Change],
        vary: &[Vec<Change>],
    ) -> Result<Self, Diagnostic> {
        let mut keys = defined.clone();
        for change in set.iter().chain(given) {
            if let Some(path) = change.within(section, name, &keys) {
                change::put(&mut keys, path, &change.value)?;
            }
        }
        let axes = vary.iter().enumerate().filter_map(|(place, axis)| {
            let path = axis.iter().find_map(|change| change.within(section, name, &keys))?;
            let own = axis.iter().filter(|change| change.within(section, name, &keys).is_some());
            let values = match given.iter().rfind(|change| change.within(section, name, &keys) == Some(path)) {
                Some(change) => vec![change.value.clone()],
                None => own.map(|change| change.value.clone()).collect(),
            };
            Some(Axis { place, path: path.to_vec(), values })
        });
        Ok(Self { name, axes: axes.collect(), keys, variants: Vec::new() })
    }

    fn combinations(&self) -> u64 {
        self.axes.iter().fold(1, |count, axis| count.saturating_mul(axis.values.len() as u64))
    }

    fn vary(&mut self, section: Section) -> Result<(), Diagnostics> {
        self.variants = vec![Variant { keys: self.keys.clone(), choices: Vec::new() }];
        for axis in &self.axes {
            let longer = self.variants.iter().flat_map(|variant| (0..axis.values.len()).map(|i| variant.with(axis, i)));
            self.variants = diagnostic::all(longer)?;
        }
        diagnostic::all(self.variants.iter().map(|variant| schema::check(&variant.keys, section.schema()))).map(drop)
    }
}

impl Variant {
    fn with(&self, axis: &Axis, index: usize) -> Result<Self, Diagnostic> {
        let mut variant = self.clone();
        change::put(&mut variant.keys, &axis.path, &axis.values[index])?;
        variant.choices.push(Choice { places: (axis.place, index), value: axis.values[index].json() });
        Ok(variant)
    }

    /// Known without reading the task's files, since `--only` decides by run id which are read.
    pub fn folds(&self) -> Option<u64> {
        self.keys.get("test")?.get("folds")?.scalar()?.as_u64()
    }
}

fn chosen<'a>(scenario: &'a Node, keys: &'a Node, section: Section) -> Result<Vec<(&'a str, &'a Node)>, Diagnostics> {
    let Some(names) = keys.get(section.key()) else { return Ok(section.definitions(scenario).collect()) };
    // A pattern's name stands for all of its tasks.
    let meant = |name: &'a Node| {
        let is_made = |(_, keys): &(_, &Node)| name.text().is_some_and(|pattern| keys.is_made_by(pattern));
        let made = Vec::from_iter(section.definitions(scenario).filter(is_made));
        if made.is_empty() { section.named(scenario, name).map(|one| vec![one]) } else { Ok(made) }
    };
    Ok(diagnostic::all(names.items().iter().map(meant))?.concat())
}

/// A change for each value of a varied key.
fn each_value(axis: &Change) -> impl Iterator<Item = Change> {
    let values = axis.value.items().iter();
    values.map(|value| Change::new(axis.path.clone(), Node { key: axis.value.key.clone(), ..value.clone() }))
}

fn check_axis(axis: &Change, set: &[Change]) -> Result<(), Diagnostic> {
    if axis.value.items().is_empty() {
        let error = axis.value.error(format!("`{}` needs a list of values to vary over", axis.key()));
        return Err(error.help("write them in brackets, such as [10, 20]; one fixed value goes under `set`"));
    }
    let Some(fixed) = set.iter().find(|fixed| fixed.path == axis.path) else { return Ok(()) };
    let error = Diagnostic::error(format!("`{}` is both varied and set", axis.key())).help("remove one of the two");
    Err(error.at(&axis.value.key).also(&fixed.value.key, "set here"))
}

fn vary_all(subjects: &mut [Subject<'_>], section: Section) -> Result<(), Diagnostics> {
    diagnostic::all(subjects.iter_mut().map(|subject| subject.vary(section))).map(drop)
}

fn total(counts: impl Iterator<Item = u64>) -> u64 {
    counts.fold(0, u64::saturating_add)
}

fn within_limit(experiment: &Node, runs: u64, room: u64) -> Result<u64, Diagnostic> {
    if runs <= room {
        return Ok(runs);
    }
    let runs = text::thousands(runs.saturating_add(MAX_RUNS - room));
    let limit = text::thousands(MAX_RUNS);
    let error = experiment.error(format!("this makes {runs} runs or more, past the limit of {limit} for a scenario"));
    Err(error.help("use fewer seeds or values, or split the sweep over several scenarios"))
}
