//! A checked scenario: the runs to train, and what can be asked about them.

use std::collections::HashSet;
use std::sync::Arc;

use indexmap::IndexSet;
use serde_json::{Map, Value};

use super::definitions::Definitions;
use super::section::Section;
use super::tree::Node;
use super::{Diagnostic, Diagnostics, Place, Reference, Request, ResultKey, RunName, Source, only};
use crate::eval::Seen;
use crate::fault::Fault;
use crate::fst::Transducer;
use crate::input::Files;
use crate::learn::{Keys, Kind, Labels, Recipe, Search, Settings};
use crate::task::{Dataset, Datasets, Draw, Task};
use crate::text::{counted, printable};

#[derive(Debug)]
pub struct Plan {
    pub request: Request,
    pub title: Option<String>,
    /// In the scenario's order: by experiment, task, model, varied keys, fold and seed.
    pub runs: Vec<Arc<Run>>,
    /// How many more the scenario asks for, which `--only` leaves out.
    pub hidden: usize,
    pub references: Vec<Reference>,
    pub warnings: Vec<Diagnostic>,
    /// The keys as they were written, with includes and `--set` merged in.
    pub(super) scenario: Node,
}

pub type EarlierRecipes = Arc<[(u32, Arc<dyn Recipe>)]>;

/// One model on one task with one seed.
#[derive(Clone, Debug)]
pub struct Run {
    /// What users call it: `hotel/sst/train.size=500/3`.
    pub id: String,
    /// What workers call its training. Runs with different ids may share it, and are then trained once.
    pub name: RunName,
    pub result_key: ResultKey,
    /// Where a store may have it: under `name` first, and then under its earlier names.
    pub places: Vec<Place>,
    pub task_name: String,
    pub model_name: String,
    /// Its model's colour in every view and figure, as a place in a palette.
    pub hue: usize,
    /// Keys such as `task.train.size`, in the scenario's order.
    pub varied: Map<String, Value>,
    /// The keys of experiments' `set` that tell it from unlike runs with the same names and varied keys.
    pub set: Map<String, Value>,
    /// The place of the first experiment that asks for it.
    pub(super) experiment: usize,
    pub draw: Draw,
    pub task: Arc<Task>,
    pub kind: &'static Kind,
    pub recipe: Arc<dyn Recipe>,
    /// Those of the earlier versions that had other defaults, by their number.
    pub(super) earlier_recipes: EarlierRecipes,
    /// The values of its search keys, unless they are the defaults that `recipe` has.
    pub search: Option<Search>,
    /// Whether a machine is to be extracted from its model.
    pub extracts: bool,
    /// What the model that it starts from has seen.
    pub(super) seen_by_prior: Option<Arc<Seen>>,
}

impl Run {
    /// Today's version of its learner, for these settings.
    pub fn version(&self) -> u32 {
        self.places[0].version
    }

    /// The recipe by which training goes on in this place. A checkpoint fits only the keys that it began with.
    pub fn recipe_in(&self, place: &Place) -> Arc<dyn Recipe> {
        let earlier = self.earlier_recipes.iter().find(|(version, _)| *version == place.version);
        earlier.map_or(&self.recipe, |(_, recipe)| recipe).clone()
    }

    /// The keys that have an effect, with their values.
    pub fn settings(&self) -> Keys {
        self.settings_in(&self.places[0])
    }

    /// The same for a model that is trained in this place.
    pub fn settings_in(&self, place: &Place) -> Keys {
        let mut settings = self.recipe_in(place).settings();
        settings.extend(self.search.iter().flat_map(Settings::settings));
        settings
    }

    /// Every input that goes into its model.
    pub fn seen(&self, data: &Dataset) -> Seen {
        let own = Seen::in_training(data);
        self.seen_by_prior.as_ref().map(|prior| own.and(prior)).unwrap_or(own)
    }

    /// Warns of test inputs that only its prior has seen, since the task's own overlap does not show those.
    fn prior_overlap(&self, data: &Dataset) -> Option<Fault> {
        let seen = [self.seen_by_prior.as_ref().filter(|prior| !prior.is_partial())?, &Seen::in_training(data)];
        let [prior_lacks, task_lacks] = seen.map(|seen| seen.lacks_in(data));
        let inputs: HashSet<_> = data.test.sources().iter().filter(|it| task_lacks(it) && !prior_lacks(it)).collect();
        let fault = Fault::new(format!("this prior has seen {}", counted(inputs.len(), "test input")));
        (!inputs.is_empty()).then(|| fault.help("they count as overlap, so report `unseen_accuracy`").under("prior"))
    }

    /// Equal for runs that are known, without drawing them, to have the same pairs and to score them alike.
    pub fn pairs_key(&self) -> (blake3::Hash, Draw, Option<&str>) {
        (self.task.digest(), self.task.dataset_of(self.draw), self.task.ignored().map(|pattern| pattern.as_str()))
    }

    /// The first of some runs, to name them all by. A key on which they differ gets each value: "8 or 16".
    pub fn heading(runs: &[Arc<Self>]) -> Arc<Self> {
        if runs.iter().all(|run| run.keys().eq(runs[0].keys())) {
            return runs[0].clone();
        }
        let merged = |keys: fn(&Self) -> &Map<String, Value>| {
            let mut merged = Map::new();
            for (key, value) in runs.iter().flat_map(|run| keys(run)) {
                let label = |run: &Arc<Self>| run.key(key).map_or("default".to_owned(), value_label);
                let labels = Vec::from_iter(runs.iter().map(label).collect::<IndexSet<_>>());
                merged.insert(key.clone(), if labels.len() > 1 { labels.join(" or ").into() } else { value.clone() });
            }
            merged
        };
        Arc::new(Self { varied: merged(|run| &run.varied), set: merged(|run| &run.set), ..Self::clone(&runs[0]) })
    }

    /// What its figures are called.
    pub fn labels(&self) -> Labels {
        self.recipe.labels()
    }

    /// The varied keys and those of [`Self::set`]: what a report says of it beside its task and model.
    pub fn keys(&self) -> impl Iterator<Item = (&String, &Value)> {
        self.varied.iter().chain(&self.set)
    }

    pub fn key(&self, key: &str) -> Option<&Value> {
        self.varied.get(key).or(self.set.get(key))
    }

    /// The id without the names of its varied keys: `hotel/sst/500/3`.
    pub fn short_id(&self) -> String {
        short_id(&self.task_name, &self.model_name, &self.varied, self.draw)
    }

    /// The task with its own varied keys, such as `hotel/train.size=500`: runs that share it and
    /// their draw meet the same pairs.
    pub fn task_label(&self) -> String {
        labelled(&self.task_name, self.task_keys())
    }

    pub fn task_keys(&self) -> impl Iterator<Item = (&String, &Value)> {
        self.keys().filter(|(key, _)| key.starts_with("task."))
    }

    /// The model with its own varied keys, such as `net/hidden=80`.
    pub fn model_label(&self) -> String {
        labelled(&self.model_name, self.keys().filter(|(key, _)| key.starts_with("model.")))
    }

    /// The model with all varied keys, such as `net/train.size=500/hidden=80`.
    pub fn label_in_task(&self) -> String {
        labelled(&self.model_name, self.keys())
    }

    /// The runs that share it differ only in seed and fold, and are summarised together.
    pub fn group(&self) -> String {
        labelled(&format!("{}/{}", self.task_name, self.model_name), self.keys())
    }
}

/// A name with `/key=value` for each key.
pub fn labelled<'a>(name: &str, keys: impl IntoIterator<Item = (&'a String, &'a Value)>) -> String {
    let mut label = name.to_owned();
    for (key, value) in keys {
        label += &format!("/{}={}", short_key(key), value_label(value));
    }
    printable(&label).into_owned()
}

/// A key without its `task.` or `model.`, as a run's id has it.
pub fn short_key(key: &str) -> &str {
    key.split_once('.').map_or(key, |(_, rest)| rest)
}

/// The end of an id: `/3`, or `/fold=2/3`.
pub fn draw_label(Draw { seed, fold }: Draw) -> String {
    fold.map_or(format!("/{seed}"), |fold| format!("/fold={fold}/{seed}"))
}

pub(super) fn short_id(task: &str, model: &str, varied: &Map<String, Value>, draw: Draw) -> String {
    let values: String = varied.values().map(|value| format!("/{}", value_label(value))).collect();
    printable(&format!("{task}/{model}{values}{}", draw_label(draw))).into_owned()
}

/// A value without quotes or spacing: `adam`, `[2,7]`, `{size=5}`.
pub fn value_label(value: &Value) -> String {
    let joined = |parts: Vec<String>| parts.join(",");
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) => format!("[{}]", joined(items.iter().map(value_label).collect())),
        Value::Object(table) => {
            format!(
                "{{{}}}",
                joined(table.iter().map(|(key, value)| format!("{key}={}", value_label(value))).collect())
            )
        }
        other => other.to_string(),
    }
}

impl Plan {
    /// By its id, or by its short id which may have lost its middle to a `…`.
    pub fn run(&self, id: &str) -> Result<&Arc<Run>, Fault> {
        if let Some(run) = self.runs.iter().find(|run| run.id == id) {
            return Ok(run);
        }
        let meant: Vec<_> = self.runs.iter().filter(|run| only::is_shown_as(&run.short_id(), id)).collect();
        match meant[..] {
            [run] => Ok(run),
            [] => {
                let advice = crate::fault::suggest(id, self.runs.iter().map(|run| run.id.as_str()));
                Err(Fault::new(format!("the scenario has no run `{id}`")).help(advice))
            }
            [first, second, ..] => Err(only::ambiguous(id, [&first.id, &second.id])),
        }
    }

    /// What the scenario says that the run is there to show.
    pub fn note(&self, run: &Run) -> Option<&str> {
        self.scenario.items_of("experiments").get(run.experiment)?.text_of("note")
    }

    /// What the scenario calls the run's experiment, such as "Table 1".
    pub fn experiment_title(&self, run: &Run) -> Option<&str> {
        self.scenario.items_of("experiments").get(run.experiment)?.text_of("title")
    }

    /// The rules of the run's grammar as they were written, each symbol with its own.
    pub fn grammar(&self, run: &Run) -> Option<Vec<(String, Vec<String>)>> {
        let grammar = Section::Grammars.find(&self.scenario, run.task.record()["keys"]["grammar"].as_str()?).ok()?;
        let rule = |rule: &Node| match (rule.text_of("rule"), rule.get("weight")) {
            (Some(text), Some(weight)) => format!("{text}  (weight {})", weight.json()),
            (text, _) => text.or(rule.text()).unwrap_or_default().to_owned(),
        };
        let symbols = grammar.get("rules")?.entries();
        Some(symbols.map(|(symbol, rules)| (symbol.to_owned(), rules.items().iter().map(rule).collect())).collect())
    }

    /// The scenario file, and the line from 1, where a model is defined.
    pub fn model_place(&self, model: &str) -> Option<(Source, usize)> {
        Section::Models.find(&self.scenario, model).ok()?.key.place()
    }
}

impl Plan {
    /// The machine behind the task of this name, or else the automaton of this name, as runs of this
    /// seed have it; `None` if the name is neither's.
    pub fn automaton(&self, name: &str, seed: u64) -> Result<Option<Transducer>, Diagnostics> {
        let files = &mut Files::default();
        let mut definitions = Definitions::new(&self.scenario, files)?;
        let named = definitions.automaton(name).ok().map(|automaton| Transducer::clone(&automaton.machine(seed)));
        let Ok(keys) = Section::Tasks.find(&self.scenario, name) else { return Ok(named) };
        // An experiment may have changed the task's keys.
        let task = match self.runs.iter().find(|run| run.task_name == name) {
            Some(run) => run.task.clone(),
            None => definitions.task(keys)?,
        };
        let data = Datasets::default().get(&task, Draw { seed, fold: None }).map_err(|fault| keys.blame(fault))?;
        let machine = data.training.automaton.as_deref().cloned().or(named);
        let none = || Diagnostic::from(Fault::new(format!("the pairs of the task `{name}` come from no automaton")));
        Ok(Some(machine.ok_or_else(none)?))
    }
}

impl Plan {
    /// A run's pairs, if any model can be trained on them.
    pub fn checked_pairs(&self, run: &Run, datasets: &Datasets) -> Result<Arc<Dataset>, Diagnostics> {
        let checked = datasets.get(&run.task, run.draw).and_then(|data| data.check_dev().map(|()| data));
        Ok(checked.map_err(|fault| self.scenario.deepest(&[Section::Tasks.key(), &run.task_name]).blame(fault))?)
    }

    /// What tasks and models warn of in the pairs of each group's first run.
    pub fn data_warnings(&self, datasets: &Datasets) -> Vec<Diagnostic> {
        let mut groups = HashSet::new();
        let mut undrawn = HashSet::new();
        let mut warnings = Vec::new();
        for run in self.runs.iter().filter(|run| groups.insert(run.group())) {
            let task = self.scenario.deepest(&[Section::Tasks.key(), &run.task_name]);
            let model = self.scenario.deepest(&[Section::Models.key(), &run.model_name]);
            let data = match datasets.get(&run.task, run.draw) {
                Ok(data) => data,
                Err(fault) => {
                    warnings.extend(undrawn.insert(run.task.digest()).then(|| task.blame(fault)));
                    continue;
                }
            };
            let of_task = [run.task.starved_lengths(run.draw, &data), data.check_dev().err()];
            let of_task = of_task.into_iter().flatten().map(|fault| task.blame(fault));
            let mut faults = run.recipe.warnings(&data.training);
            faults.extend(run.recipe.length_warning(&data.training, data.test.sources().longest()));
            faults.extend(run.prior_overlap(&data));
            let of_model = faults.into_iter().map(|fault| model.blame(fault).also(&task.key, "on this task"));
            for warning in of_task.chain(of_model) {
                if !warnings.contains(&warning) {
                    warnings.push(warning);
                }
            }
        }
        warnings.into_iter().map(Diagnostic::into_warning).collect()
    }
}
