//! The file, automaton or trained model that a model's keys name. Learners do no I/O, so the plan
//! fetches it for them.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::json;

use super::definitions::{Definitions, Model};
use super::experiment::Variant;
use super::{Diagnostic, Diagnostics, Run, RunName, Source};
use crate::eval::Seen;
use crate::fault::{Fault, suggest};
use crate::input::{File, Files};
use crate::learn::{self, Attachment, Keys, Labels, LearnError, Recipe, Settings, Start, Take};
use crate::task::{Datasets, Draw, Task, TrainingSet};

/// Plans a run, given its scenario and its id.
pub type Finder<'a> = &'a dyn Fn(Source, &str, &mut Files) -> Result<Arc<Run>, Diagnostics>;

/// The models that hold what their keys name, made once for each.
pub struct Attachments<'a> {
    shelf: &'a dyn Shelf,
    finder: Finder<'a>,
    models: HashMap<Identity, Model>,
    readers: Readers<'a>,
    /// For each file of translations, the seed of the first split that it has served.
    splits: HashMap<Identity, u64>,
    /// Why some of the files cannot be used.
    pub warnings: Vec<Diagnostic>,
}

/// What an attached model depends on.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Identity {
    model: String,
    path: PathBuf,
    task: blake3::Hash,
    /// Only for a file of outputs alone.
    draw: Option<Draw>,
}

impl<'a> Attachments<'a> {
    pub fn new(shelf: &'a dyn Shelf, finder: Finder<'a>, uses: Vec<Use<'a>>) -> Self {
        Self {
            shelf,
            finder,
            readers: Readers::new(uses),
            models: HashMap::new(),
            splits: HashMap::new(),
            warnings: Vec::new(),
        }
    }

    /// The model for one run, or `None` if it names nothing. A file that cannot be used costs that run alone: it may not be written yet.
    pub fn attach(
        &mut self,
        model: &Model,
        task_name: &str,
        task: &Task,
        draw: Draw,
        definitions: &mut Definitions<'_>,
    ) -> Result<Option<Model>, Diagnostics> {
        let Some(Attachment { key, name, take }) = model.recipe.attachment() else { return Ok(None) };
        let blame = |fault: Fault| model.keys.blame(fault.under(key));
        let meant = meant_draw(name, draw);
        let name = fill_in(name, task_name, draw).map_err(blame)?;
        let folder = model.keys.deepest(&[key]).folder();
        let mut identity =
            Identity { model: model.identity(), path: folder.join(&name), task: task.digest(), draw: None };
        let of_draw = Identity { draw: Some(task.dataset_of(draw)), ..identity.clone() };
        if matches!(take, Take::Listing(_)) && task.holds_out_test() {
            let seed = task.dataset_of(draw).seed;
            if *self.splits.entry(identity.clone()).or_insert(seed) != seed {
                let message = "this one file serves seeds that hold out different pairs, so its model may have been \
                    trained on their test pairs";
                let help = "train it once for each seed, and put `{seed}` in the path";
                let warning = blame(Fault::new(message).help(help)).into_warning();
                self.warnings.extend((!self.warnings.contains(&warning)).then_some(warning));
            }
        }
        if let Some(attached) = self.models.get(&identity).or(self.models.get(&of_draw)) {
            return Ok(Some(attached.clone()));
        }
        let mut seen_by_prior = None;
        let recipe = match take {
            Take::Listing(take) => {
                let read = definitions.files.read(&of_draw.path).and_then(|file| {
                    let listing = task.read_listing(&file, meant)?;
                    if let Some(order) = listing.order {
                        identity = of_draw.clone();
                        if draw != meant && task.read_listing(&file, draw)?.order != Some(order) {
                            return Err(misplaced(&file, "stand for other test inputs"));
                        }
                        if !self.readers.agree_on(&file, key, definitions) {
                            return Err(misplaced(&file, "fit several test sets"));
                        }
                    }
                    Ok(take(&file, listing, task))
                });
                read.unwrap_or_else(|fault| {
                    self.warnings.push(blame(fault.clone()).into_warning());
                    // The lab and its worker reach the file by different paths, and must agree on the run's name.
                    let cause = fault.message.replace(&*identity.path.to_string_lossy(), &name);
                    Arc::new(Unusable { fault, cause })
                })
            }
            Take::Model(take) => {
                let prior = self.trained(folder, &name, definitions.files, &blame)?;
                seen_by_prior = Some(Arc::new(prior.seen.unwrap_or(Seen::UNKNOWN)));
                take(&*prior.model).map_err(blame)?
            }
            Take::Automaton(take) => {
                // A random automaton is another machine for each seed, so this is not kept.
                let machine = definitions.automaton(&name).map_err(blame)?.machine(draw.seed);
                return Ok(Some(Model { recipe: take(&machine).map_err(blame)?, ..model.clone() }));
            }
        };
        Ok(Some(self.models.entry(identity).or_insert(Model { recipe, seen_by_prior, ..model.clone() }).clone()))
    }

    fn trained(
        &self,
        folder: &Path,
        name: &str,
        files: &mut Files,
        blame: &dyn Fn(Fault) -> Diagnostic,
    ) -> Result<TrainedPrior, Diagnostics> {
        let (folders, run, help) = match Named::find(folder, name).map_err(blame)? {
            Some(Named::Path(path)) => (
                vec![path],
                None,
                "a finished run's folder is its `path` in `translab report --format json`".to_owned(),
            ),
            Some(Named::Run(source, id)) => {
                let help = format!("train it first, with `translab run {} --only '{id}'`", source.label());
                let run = (self.finder)(source.clone(), id, files);
                let run = run.map_err(|mut why| {
                    why.0.insert(0, blame(Fault::new(format!("the prior `{name}` cannot be found"))));
                    why
                })?;
                (self.shelf.folders(&source, &run).map_err(blame)?, Some(run), help)
            }
            _ => {
                let help = "name a .translab file, a run's folder, or SCENARIO:RUN, as in `first.toml:hotel/net/1`";
                return Err(blame(Fault::new(format!("there is no trained model `{name}`")).help(help)).into());
            }
        };
        for folder in &folders {
            // So that an open lab notices when the run has finished.
            files.watch(folder);
            if let Some(mut prior) = self.shelf.prior(folder).map_err(blame)? {
                // A model from before such records were kept has seen what its scenario says.
                if let (None, Some(run)) = (&prior.seen, &run) {
                    prior.seen = Some(run.seen(&*Datasets::default().get(&run.task, run.draw).map_err(blame)?));
                }
                return Ok(prior);
            }
        }
        Err(blame(Fault::new(format!("the prior `{name}` has not finished training")).help(help)).into())
    }
}

/// A model on a task, whether or not `--only` has chosen any of its runs.
pub struct Use<'a> {
    pub model: &'a Variant,
    pub task_name: &'a str,
    pub task: &'a Variant,
    pub draws: Vec<Draw>,
}

/// Who reads each file of outputs alone. Those are of one test set, but could be scored against any other of their length.
struct Readers<'a> {
    uses: Vec<Use<'a>>,
    /// By canonical path: the tasks that name a file, each with the draw that the file is meant for.
    by_path: OnceCell<HashMap<PathBuf, Vec<(&'a Variant, Draw)>>>,
    verdicts: HashMap<PathBuf, bool>,
}

impl<'a> Readers<'a> {
    fn new(uses: Vec<Use<'a>>) -> Self {
        Self { uses, by_path: OnceCell::new(), verdicts: HashMap::new() }
    }

    /// Whether all test sets that the file fits are the same, among those of the models whose `key` names it.
    fn agree_on(&mut self, file: &File, key: &str, definitions: &mut Definitions<'_>) -> bool {
        let by_path = self.by_path.get_or_init(|| Self::by_path(&self.uses, key));
        let readers = file.path.canonicalize().ok().and_then(|path| by_path.get(&path));
        let Some(readers) = readers.filter(|readers| readers.len() > 1) else { return true };
        // A task that cannot be built, or that the file does not fit, has no claim to it.
        let order =
            |(task, draw): &(&Variant, Draw)| definitions.task(&task.keys).ok()?.read_listing(file, *draw).ok()?.order;
        let agree = || HashSet::<_>::from_iter(readers.iter().filter_map(order)).len() < 2;
        *self.verdicts.entry(file.path.clone()).or_insert_with(agree)
    }

    fn by_path(uses: &[Use<'a>], key: &str) -> HashMap<PathBuf, Vec<(&'a Variant, Draw)>> {
        let mut by_path: HashMap<_, Vec<_>> = HashMap::new();
        for Use { model, task_name, task, draws } in uses {
            let Some(template) = model.keys.text_of(key) else { continue };
            let folder = model.keys.deepest(&[key]).folder();
            for draw in HashSet::<_>::from_iter(draws.iter().map(|&draw| meant_draw(template, draw))) {
                if let Ok(name) = fill_in(template, task_name, draw)
                    && let Ok(path) = folder.join(name).canonicalize()
                {
                    by_path.entry(path).or_default().push((*task, draw));
                }
            }
        }
        by_path
    }
}

/// A path without `{seed}` or `{fold}` is for the first, which `sample` prints by default.
fn meant_draw(template: &str, draw: Draw) -> Draw {
    Draw {
        seed: if template.contains("{seed}") { draw.seed } else { 1 },
        fold: draw.fold.map(|fold| if template.contains("{fold}") { fold } else { 1 }),
    }
}

fn misplaced(file: &File, cause: &str) -> Fault {
    Fault::new(format!("`{}` has outputs alone, and they {cause}", file.path.display())).help(
        "give each test set a file, as with `{task}`, `{seed}` or `{fold}` in the path, or write each input before its output",
    )
}

/// Replaces `{task}`, `{seed}` and `{fold}`. A task without folds is its own first fold.
fn fill_in(mut template: &str, task: &str, draw: Draw) -> Result<String, Fault> {
    let fields =
        [("task", task.to_owned()), ("seed", draw.seed.to_string()), ("fold", draw.fold.unwrap_or(1).to_string())];
    let mut path = String::new();
    while let Some((before, (name, after))) = template.split_once('{').and_then(|(a, b)| Some((a, b.split_once('}')?)))
    {
        let Some((_, value)) = fields.iter().find(|(known, _)| *known == name) else {
            let help = suggest(name, fields.iter().map(|(known, _)| *known));
            return Err(Fault::new(format!("`{{{name}}}` stands for nothing in a path")).help(help));
        };
        path.extend([before, value]);
        template = after;
    }
    Ok(path + template)
}

/// Stands in for a recipe whose file cannot be used, and fails its run with the reason.
#[derive(Debug)]
struct Unusable {
    fault: Fault,
    cause: String,
}

impl Settings for Unusable {
    fn settings(&self) -> Keys {
        json!({ "unusable": self.cause }).settings()
    }
}

impl Recipe for Unusable {
    fn labels(&self) -> Labels {
        Labels::untrained("This model's file cannot be used.")
    }

    fn start(&self, _data: Arc<TrainingSet>, _seed: u64, _saved: Option<&[u8]>) -> Result<Start, LearnError> {
        Err(self.fault.clone().into())
    }
}

/// Where finished runs lie. A plan knows nothing else of stores.
pub trait Shelf {
    /// The folders in which a run of that scenario may be, the likeliest first.
    fn folders(&self, scenario: &Source, run: &Run) -> Result<Vec<PathBuf>, Fault>;

    /// Whether a run of this name has been begun.
    fn has(&self, name: &RunName) -> bool;

    /// A folder for what a plan works out from its files, if there is one.
    fn cache(&self) -> Option<PathBuf> {
        None
    }

    /// The model in a file or a run's folder; `None` until the run has finished.
    fn prior(&self, path: &Path) -> Result<Option<TrainedPrior>, Fault>;
}

/// A trained model that another starts from.
pub struct TrainedPrior {
    pub model: Box<dyn learn::Model>,
    /// `None` if its file has no such record.
    pub seen: Option<Seen>,
}

/// What a command or a key names as a model.
pub enum Named<'a> {
    Path(PathBuf),
    Run(Source, &'a str),
}

impl<'a> Named<'a> {
    /// Paths are relative to `folder`. `None` if it is neither a path that exists nor `SCENARIO:RUN`.
    pub fn find(folder: &Path, name: &'a str) -> Result<Option<Self>, Fault> {
        if folder.join(name).exists() {
            return Ok(Some(Self::Path(folder.join(name))));
        }
        // A path or an id may have a colon of its own.
        let splits =
            name.match_indices(':').map(|(colon, _)| (Source::find_in(folder, &name[..colon]), &name[colon + 1..]));
        splits.min_by_key(|(source, _)| source.is_err()).map(|(source, id)| Ok(Self::Run(source?, id))).transpose()
    }
}
