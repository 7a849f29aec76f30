//! From a scenario that has passed the schema to its runs.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use serde_json::{Map, Value};

use super::attachment::{Attachments, Use};
use super::change::Change;
use super::definitions::{Definitions, Model};
use super::document::Document;
use super::experiment::{Experiment, MAX_RUNS, Variant};
use super::naming::Spellings;
use super::plan::{EarlierRecipes, draw_label, labelled, short_id};
use super::section::Section;
use super::tree::Node;
use super::unlike::{Version, telling_keys};
use super::{Diagnostic, Diagnostics, Plan, Reference, Request, ResultKey, Run, Shelf, Source, diagnostic, only};
use crate::fault::Fault;
use crate::input::Files;
use crate::learn::Reads;
use crate::task::{Draw, Task};

/// Runs that differ only in their draw, before their task and model are built.
struct Group<'a> {
    experiment: &'a Experiment<'a>,
    /// The experiment's place in the scenario.
    place: usize,
    task: (&'a str, &'a Variant),
    model: (&'a str, &'a Variant),
    varied: Map<String, Value>,
    /// Each with its run's id.
    draws: Vec<(String, Draw)>,
}

impl<'a> Group<'a> {
    fn as_use(&self) -> Use<'a> {
        let draws = self.draws.iter().map(|&(_, draw)| draw).collect();
        Use { model: self.model.1, task_name: self.task.0, task: self.task.1, draws }
    }
}

/// A group's task and model.
struct Built {
    task: Arc<Task>,
    model: Model,
    earlier_recipes: EarlierRecipes,
    spellings: Spellings,
    /// All that the results depend on, of the one and of the other.
    contents: [String; 2],
}

/// Builds each variant of a task or model once, and only if a chosen run uses it.
struct Planner<'a> {
    definitions: Definitions<'a>,
    /// By the address of the variant.
    tasks: HashMap<*const Variant, Result<Arc<Task>, Diagnostics>>,
    models: HashMap<*const Variant, Result<Model, Diagnostics>>,
    attachments: Attachments<'a>,
    shelf: &'a dyn Shelf,
    runs: Vec<Arc<Run>>,
    /// Each id's run, and the experiment that made it.
    ids: HashMap<String, (Arc<Run>, &'a Node)>,
    /// The ids that some experiment wants a machine extracted from.
    extracting: HashSet<&'a str>,
    hues: HashMap<&'a str, usize>,
    warnings: Vec<Diagnostic>,
}

impl Request {
    /// Reads the scenario and its data. `files` remembers what was read, even if that fails.
    /// A model's prior is looked for on the `shelf`.
    pub fn load(&self, files: &mut Files, shelf: &dyn Shelf) -> Result<Plan, Diagnostics> {
        self.load_for(&[], files, shelf)
    }

    fn load_for(&self, heirs: &[Request], files: &mut Files, shelf: &dyn Shelf) -> Result<Plan, Diagnostics> {
        let (scenario, changes) = self.assemble(Document::read(&self.source, files)?, files)?;
        plan(self, heirs, scenario, &changes, files, shelf)
    }
}

/// The most priors that may stand one behind another.
const MAX_PRIORS: usize = 16;

/// `given` are the changes from `--set`, which `scenario` already shows. `heirs` are the runs, each
/// the prior of the one before, for whose sake this plan is made.
pub fn plan(
    request: &Request,
    heirs: &[Request],
    scenario: Node,
    given: &[Change],
    files: &mut Files,
    shelf: &dyn Shelf,
) -> Result<Plan, Diagnostics> {
    files.cache = shelf.cache();
    let mut room = MAX_RUNS;
    let experiments = scenario.items_of("experiments").iter();
    let experiments = diagnostic::all(experiments.map(|keys| Experiment::read(&scenario, keys, given, &mut room)));
    let references =
        diagnostic::all(scenario.items_of("references").iter().map(|keys| Reference::read(&scenario, keys)));
    let (definitions, (experiments, references)) =
        diagnostic::both(Definitions::new(&scenario, files), diagnostic::both(experiments, references))?;

    let mut groups: Vec<Group<'_>> = experiments.iter().enumerate().flat_map(groups).collect();
    // `--set` may well leave a reference without its runs, and that is no mistake.
    let warnings = if given.is_empty() { idle_parts(&scenario, &references, &groups) } else { Vec::new() };
    let uses = groups.iter().map(Group::as_use).collect();
    let hidden = keep_only(&request.only, &mut groups)?;

    let find_prior = |source: Source, id: &str, files: &mut Files| {
        // What `--set` changes here, it changes in a prior of this same scenario.
        let set = if source == request.source { request.set.clone() } else { Vec::new() };
        let prior = Request { source, set, only: vec![id.to_owned()] };
        if heirs.contains(&prior) || heirs.len() == MAX_PRIORS {
            return Err(
                Diagnostic::error(format!("`{id}` is its own prior, or has more than {MAX_PRIORS} behind it")).into()
            );
        }
        let plan = prior.load_for(&[heirs, std::slice::from_ref(&prior)].concat(), files, shelf)?;
        Ok(plan.run(id).map_err(Diagnostic::from)?.clone())
    };
    let attachments = Attachments::new(shelf, &find_prior, uses);
    let (tasks, models, ids) = Default::default();
    let extracts = |group: &&Group<'_>| group.experiment.keys.get("extract").is_some_and(|it| it.json() == true);
    let extracting = groups.iter().filter(extracts).flat_map(|group| &group.draws).map(|(id, _)| id.as_str()).collect();
    let used: HashSet<&str> = experiments.iter().flat_map(|e| &e.models).map(|model| model.name).collect();
    // In the order of their definitions, so that neither `--only` nor a new model changes another's colour.
    let hues = Section::Models.definitions(&scenario).map(|(name, _)| name).filter(|name| used.contains(name));
    let hues = hues.zip(0..).collect();
    let mut planner =
        Planner { definitions, tasks, models, attachments, shelf, runs: Vec::new(), ids, extracting, hues, warnings };
    let unused = Section::Models.definitions(&scenario).filter(|(name, _)| !used.contains(name));
    let unused = diagnostic::all(unused.map(|(_, keys)| planner.definitions.model(keys)));
    let (built, _) = diagnostic::both(diagnostic::all(groups.iter().map(|group| planner.build(group))), unused)?;
    let sets = set_keys(&groups, &built);
    diagnostic::all(groups.iter().zip(&built).zip(sets).map(|((group, built), set)| planner.add(group, built, set)))?;

    let runs = planner.runs;
    let warnings = diagnostic::distinct([planner.warnings, planner.attachments.warnings].concat());
    let title = scenario.text_of("title").map(str::to_owned);
    Ok(Plan { request: request.clone(), title, runs, hidden, references: references.concat(), warnings, scenario })
}

fn groups<'a>((place, experiment): (usize, &'a Experiment<'a>)) -> Vec<Group<'a>> {
    let mut groups = Vec::new();
    for (task, model) in experiment.tasks.iter().flat_map(|task| experiment.models.iter().map(move |m| (task, m))) {
        for pairing in experiment.pairings(task, model) {
            let task = (task.name, &task.variants[pairing.task]);
            let model = (model.name, &model.variants[pairing.model]);
            let id = labelled(&format!("{}/{}", task.0, model.0), &pairing.varied);
            let folds = task.1.folds().map_or(vec![None], |count| (1..=count as usize).map(Some).collect());
            let draws = folds.iter().flat_map(|&fold| experiment.seeds.iter().map(move |&seed| Draw { seed, fold }));
            let draws = draws.map(|draw| (id.clone() + &draw_label(draw), draw)).collect();
            groups.push(Group { experiment, place, task, model, varied: pairing.varied, draws });
        }
    }
    groups
}

/// Gives how many runs it has left out.
fn keep_only(globs: &[String], groups: &mut Vec<Group<'_>>) -> Result<usize, Diagnostics> {
    let ids: Vec<&str> = groups.iter().flat_map(|group| &group.draws).map(|(id, _)| id.as_str()).collect();
    let short = || {
        let runs = groups.iter().flat_map(|group| group.draws.iter().map(move |&(_, draw)| (group, draw)));
        runs.map(|(group, draw)| short_id(group.task.0, group.model.0, &group.varied, draw)).collect()
    };
    let chosen = only::choose(globs, &ids, short)?;
    let left_out = chosen.iter().filter(|&&is_chosen| !is_chosen).count();
    let mut chosen = chosen.into_iter();
    groups.retain_mut(|group| {
        group.draws.retain(|_| chosen.next() == Some(true));
        !group.draws.is_empty()
    });
    Ok(left_out)
}

/// For each group, its [`Run::set`]. A task is told apart wherever it is used, and a model on one task.
fn set_keys(groups: &[Group<'_>], built: &[Built]) -> Vec<Map<String, Value>> {
    let mut tasks = Vec::new();
    let mut models = Vec::new();
    for (group, Built { contents: [task, model], .. }) in groups.iter().zip(built) {
        let set = &group.experiment.set;
        let label = labelled(group.task.0, group.varied.iter().filter(|(key, _)| key.starts_with("task.")));
        tasks.push(Version { label, content: task, keys: &group.task.1.keys, set });
        let label = labelled(&format!("{task}/{}/{}", group.task.0, group.model.0), &group.varied);
        models.push(Version { label, content: model, keys: &group.model.1.keys, set });
    }
    let both = telling_keys(Section::Tasks, &tasks).into_iter().zip(telling_keys(Section::Models, &models));
    both.map(|(task, model)| task.into_iter().chain(model).collect()).collect()
}

impl<'a> Planner<'a> {
    fn build(&mut self, group: &Group<'a>) -> Result<Built, Diagnostics> {
        let (task, usual) = diagnostic::both(self.task(group.task.1), self.model(group.model.1))?;
        let unfit = |fault| usual.keys.blame(fault).also(&group.task.1.keys.key, "on this task");
        let model = usual.on(&task).map_err(unfit)?;
        let versions = model.versions(&task);
        let earlier_recipes = model.earlier_recipes(&versions).map_err(unfit)?;
        let spellings = model.spellings(versions);
        check_source(&model, &task).map_err(unfit)?;
        if let Some(key) = group.experiment.keys.get("extract").filter(|it| it.json() == true) {
            if task.tokens().has_frames() {
                let error = key.error("a machine reads symbols, so none can be extracted from a model of frames");
                return Err(error.also(&group.task.1.keys.key, "on this task").into());
            }
            if !model.recipe.can_be_asked() {
                let message =
                    format!("`{}` is a list of translations, so no machine is extracted from it", group.model.0);
                self.warnings.push(key.error(message).into_warning());
            }
        }
        // An earlier release may have estimated less, and what it trained must still open.
        let is_begun = || {
            let mut places = group.draws.iter().flat_map(|(_, draw)| spellings.places(task.digest(), *draw));
            places.any(|place| self.shelf.has(&place.name))
        };
        model.recipe.fits(&task.size()).or_else(|fault| if is_begun() { Ok(()) } else { Err(unfit(fault)) })?;
        let contents = [format!("{} {:?}", task.digest(), task.ignored()), model.identity()];
        Ok(Built { task, model, earlier_recipes, spellings, contents })
    }

    fn add(&mut self, group: &Group<'a>, built: &Built, set: Map<String, Value>) -> Result<(), Diagnostics> {
        let Built { task, model, .. } = built;
        let shared = model.within_categories();
        for (id, draw) in &group.draws {
            let attached = self.attachments.attach(model, group.task.0, task, *draw, &mut self.definitions)?;
            let own = attached.as_ref().map(|model| (model.within_categories(), model.spellings(model.versions(task))));
            let (recipe, spellings) = own.as_ref().map_or((&shared, &built.spellings), |own| (&own.0, &own.1));
            let places = spellings.places(task.digest(), *draw);
            let extracts = self.extracting.contains(id.as_str()) && model.recipe.can_be_asked();
            let run = Run {
                id: id.clone(),
                name: places[0].name.clone(),
                result_key: ResultKey::new(&places, extracts),
                places,
                extracts,
                search: model.search,
                seen_by_prior: attached.and_then(|model| model.seen_by_prior),
                task_name: group.task.0.to_owned(),
                model_name: group.model.0.to_owned(),
                hue: self.hues[group.model.0],
                varied: group.varied.clone(),
                set: set.clone(),
                experiment: group.place,
                draw: *draw,
                task: task.clone(),
                kind: model.kind,
                recipe: recipe.clone(),
                earlier_recipes: built.earlier_recipes.clone(),
            };
            self.push(run, group.experiment.keys)?;
        }
        Ok(())
    }

    /// A run that several experiments ask for is listed once.
    fn push(&mut self, run: Run, experiment: &'a Node) -> Result<(), Diagnostic> {
        let run = Arc::new(run);
        match self.ids.insert(run.id.clone(), (run.clone(), experiment)) {
            None => self.runs.push(run),
            Some((twin, _)) if twin.name == run.name && twin.search == run.search && twin.set == run.set => {}
            Some((_, earlier)) => {
                let error = experiment.error(format!("two different runs have the id `{}`", run.id));
                let help = "what `set` changes is no part of an id: move it to `vary`, or define another task or model";
                return Err(error.also(earlier.underline(), "the other is from here").help(help));
            }
        }
        Ok(())
    }

    fn task(&mut self, variant: &Variant) -> Result<Arc<Task>, Diagnostics> {
        let build = || {
            let task = self.definitions.task(&variant.keys)?;
            self.warnings.extend(task.warnings().iter().map(|fault| variant.keys.blame(fault.clone()).into_warning()));
            Ok(task)
        };
        self.tasks.entry(variant).or_insert_with(build).clone()
    }

    fn model(&mut self, variant: &Variant) -> Result<Model, Diagnostics> {
        let build = || {
            let model = self.definitions.model(&variant.keys)?;
            self.warnings.extend(model.idle_keys(&variant.keys));
            Ok(model)
        };
        self.models.entry(variant).or_insert_with(build).clone()
    }
}

/// Refuses a model that cannot read the task's kind of source.
fn check_source(model: &Model, task: &Task) -> Result<(), Fault> {
    let kind = model.kind.name;
    let (key, message, help) = match (task.tokens().has_frames(), model.recipe.reads()) {
        (true, Reads::Symbols) => (
            "kind",
            format!("the kind `{kind}` reads symbols, and cannot take frames"),
            "take `factored-dtrnn`, `ctc` or `predictions`, or leave this task to other `[[experiments]]`",
        ),
        (false, Reads::Frames) => (
            "kind",
            format!("the kind `{kind}` takes frames, and cannot read symbols"),
            "if the sources are paths of recordings, say `tokens.source = \"frames\"` in the task",
        ),
        (true, _) if model.categories.is_some() => {
            ("categories", "categories are classes of symbols, and cannot take frames".to_owned(), "remove the key")
        }
        _ => return Ok(()),
    };
    Err(Fault::new(message).help(help).under(key))
}

/// Warns of a scenario without runs, and of published figures that would not be shown.
fn idle_parts(scenario: &Node, references: &[Vec<Reference>], groups: &[Group<'_>]) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    if groups.is_empty() {
        let help = "a run needs a task and a model: add `[tasks.NAME]` and `[models.NAME]`";
        warnings.push(Diagnostic::error("this scenario has no runs").help(help));
    }
    let has_runs = |it: &Reference| groups.iter().any(|group| it.describes(group.task.0, group.model.0, &group.varied));
    for (keys, references) in scenario.items_of("references").iter().zip(references) {
        warnings.extend(Reference::warnings(keys, references, has_runs));
    }
    warnings.into_iter().map(Diagnostic::into_warning).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scenario::{RunName, TrainedPrior};

    /// A store that has every run, or none.
    struct Has(bool);

    impl Shelf for Has {
        fn folders(&self, _: &Source, _: &Run) -> Result<Vec<std::path::PathBuf>, Fault> {
            Ok(Vec::new())
        }

        fn has(&self, _: &RunName) -> bool {
            self.0
        }

        fn prior(&self, _: &std::path::Path) -> Result<Option<TrainedPrior>, crate::fault::Fault> {
            Ok(None)
        }
    }

    #[test]
    fn a_net_past_the_limit_on_memory_is_planned_only_if_it_was_begun() {
        let file = tempfile::Builder::new().suffix(".toml").tempfile().unwrap();
        let scenario = "[tasks.t]\nfunction = 'reverse'\ntrain = { size = 8, lengths = [1000, 1000] }\n\
            test = { size = 2, lengths = [4, 4] }\n[models.m]\nkind = 'stack'\nembedding = 32\nlayers = 8\n\
            [[experiments]]\nseeds = 1\n";
        std::fs::write(&file, scenario).unwrap();
        let request = Request { source: Source::File(file.path().to_owned()), set: Vec::new(), only: Vec::new() };
        assert_eq!([false, true].map(|has| request.load(&mut Files::default(), &Has(has)).is_ok()), [false, true]);
    }
}
