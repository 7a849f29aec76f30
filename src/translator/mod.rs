//! A trained model or a machine file, ready to translate text.

mod lexicon;
mod notice;
mod origin;

use std::path::{Path, PathBuf};

pub use notice::notice;

use self::lexicon::Lexicon;
use self::origin::Origin;
use crate::eval::Seen;
use crate::fault::Fault;
use crate::fst::{Transducer, formats};
use crate::input::{File, Files};
use crate::learn::{Answer, Model, Note, Translation};
use crate::scenario::{Diagnostic, Diagnostics, Named, Plan, Request};
use crate::store::{RunFolder, Store, StoreError};
use crate::symbol::{Alphabets, Symbol};
use crate::task::Tokens;

/// Unknown symbols are forgotten once there are this many, so that an endless input needs no more memory.
const MAX_UNKNOWN: usize = 100_000;

#[derive(Debug, thiserror::Error)]
pub enum OpenError {
    #[error(transparent)]
    Input(#[from] Diagnostics),
    #[error(transparent)]
    Store(#[from] StoreError),
}

impl From<Fault> for OpenError {
    fn from(fault: Fault) -> Self {
        Self::Input(Diagnostic::from(fault).into())
    }
}

enum Engine {
    Machine(Box<Transducer>),
    Trained(Box<dyn Model>),
}

pub struct Translator {
    pub origin: Origin,
    engine: Engine,
    tokens: Tokens,
    /// The engine's own, extended by the symbols met since.
    alphabets: Alphabets,
    lexicon: Lexicon,
    /// The record in its model file.
    seen: Option<Seen>,
    /// About its machine file.
    pub warnings: Vec<Fault>,
}

/// What came of one line.
pub struct Reply {
    /// Outputs with their costs, the translation first, or why there is none.
    pub answers: Result<Vec<(f32, String)>, String>,
    /// What to know before trusting the answers.
    pub notice: Option<String>,
}

impl Reply {
    fn unreadable(why: Fault) -> Self {
        Self { answers: Err(format!("rejected: {why}")), notice: None }
    }

    /// The best output, or why there is none.
    pub fn output(self) -> Result<String, String> {
        Ok(self.answers?.into_iter().next().map(|(_, output)| output).unwrap_or_default())
    }
}

impl Translator {
    /// Opens a machine file, a run's folder, `SCENARIO:RUN`, or a scenario's task or automaton as
    /// `SCENARIO:NAME` or `SCENARIO:NAME/SEED`. `store` and `set` apply to a scenario.
    pub fn open(name: &str, store: Option<&Path>, set: &[String]) -> Result<Self, OpenError> {
        let (source, id) = match Named::find(Path::new(""), name)? {
            Some(Named::Path(path)) => return Self::open_path(&path),
            Some(Named::Run(source, id)) => (source, id),
            None => {
                let help =
                    "name a .dot, .att or .toml machine, a run's folder, or SCENARIO:RUN, as in `tour:T3/alopex/1`";
                return Err(Fault::new(format!("there is no model `{name}`")).help(help).into());
            }
        };
        let store = Store::open(store.map_or_else(|| Store::default_path(&source), PathBuf::from))?;
        let plan = Request { source, set: set.to_vec(), only: Vec::new() }.load(&mut Files::default(), &store)?;
        let seeded = id.rsplit_once('/').and_then(|(name, seed)| Some((name, seed.parse().ok()?)));
        let (name, seed) = seeded.unwrap_or((id, 1));
        if plan.run(id).is_err()
            && let Some(machine) = plan.automaton(name, seed)?
        {
            return Ok(Self::of_machine(machine, if seeded.is_some() { Origin::Machine } else { Origin::Unseeded }));
        }
        Self::of_run(&plan, &store, id)
    }

    pub fn of_run(plan: &Plan, store: &Store, id: &str) -> Result<Self, OpenError> {
        let run = plan.run(id)?;
        let untrained = || {
            Fault::new(format!("`{id}` has not finished training in `{}`", store.root().display()))
                .help("train it with `translab run`, or give the --store and --set that it was trained with")
        };
        let location = store.locate(run)?;
        let mut translator = Self::open_run(&location.home)?.ok_or_else(untrained)?;
        // A search needs no training, so it can be used before it has been evaluated.
        if let (Some(search), Engine::Trained(model)) = (location.place.inner_search, &mut translator.engine)
            && let Some(searching) = model.with_search(search)
        {
            *model = searching;
        }
        Ok(Self { origin: Origin::Run(run.clone(), location.folder()), ..translator })
    }

    /// Opens a machine file or a run's folder.
    pub fn open_path(path: &Path) -> Result<Self, OpenError> {
        if path.is_dir() {
            let empty = || {
                Fault::new(format!("the folder `{}` holds no trained model", path.display()))
                    .help("a finished run's folder is its `path` in `translab report --format json`")
            };
            return Self::open_run(&RunFolder::at(path.to_owned()))?.ok_or_else(|| empty().into());
        }
        let (machine, warnings) = formats::read(&File::read(path)?, formats::Dialect::default())?;
        Ok(Self { warnings, ..Self::of_machine(machine, Origin::Machine) })
    }

    fn of_machine(machine: Transducer, origin: Origin) -> Self {
        Self {
            origin,
            alphabets: machine.alphabets.clone(),
            engine: Engine::Machine(machine.into()),
            tokens: Tokens::default(),
            seen: Some(Seen::default()),
            lexicon: Lexicon::default(),
            warnings: Vec::new(),
        }
    }

    fn open_run(folder: &RunFolder) -> Result<Option<Self>, OpenError> {
        let Some(stored) = folder.model()? else {
            let error = folder.outcome()?.and_then(|outcome| outcome.error);
            return error.map_or(Ok(None), |why| Err(Fault::new(format!("the run ended in an error: {why}")).into()));
        };
        let alphabets = stored.model.alphabets().clone();
        Ok(Some(Self {
            origin: Origin::Folder(folder.clone()),
            engine: Engine::Trained(stored.model),
            tokens: stored.tokens,
            seen: stored.seen,
            lexicon: Lexicon::default(),
            alphabets,
            warnings: Vec::new(),
        }))
    }

    /// The model, unless this is a machine file.
    pub fn model(&self) -> Option<&dyn Model> {
        match &self.engine {
            Engine::Machine(_) => None,
            Engine::Trained(model) => Some(&**model),
        }
    }

    pub fn as_model(&self) -> &dyn Model {
        match &self.engine {
            Engine::Machine(machine) => &**machine,
            Engine::Trained(model) => &**model,
        }
    }

    /// The inputs that went into it: by its own record, or else as its scenario has them.
    pub fn seen(&self) -> Result<Seen, Fault> {
        if let Some(seen) = &self.seen {
            return Ok(seen.clone());
        }
        Ok(self.origin.run()?.zip(self.origin.data()?).map_or(Seen::UNKNOWN, |(run, data)| run.seen(&data)))
    }

    pub fn reads_features(&self) -> bool {
        self.tokens.has_features()
    }

    pub fn reads_frames(&self) -> bool {
        self.tokens.has_frames()
    }

    /// Refuses a model of frames for something that takes strings of symbols.
    pub fn expect_symbols(&self, purpose: &str) -> Result<(), Fault> {
        let fault = Fault::new(format!("this model takes frames, and {purpose} is for models of symbols"));
        if self.reads_frames() { Err(fault) } else { Ok(()) }
    }

    /// From now on, what this file lists comes before any guess. Returns what looked wrong in it.
    pub fn consult(&mut self, path: &Path) -> Result<Vec<Fault>, Fault> {
        self.expect_symbols("a lexicon")?;
        let task = self.origin.task_keys()?;
        let known = self.as_model().alphabets();
        let warnings;
        (self.lexicon, warnings) = Lexicon::read(&File::read(path)?, task.as_ref(), &self.tokens, known)?;
        Ok(warnings)
    }

    /// A warning, if a lexicon is consulted and has had none of the inputs so far.
    pub fn unused_lexicon(&self) -> &[Fault] {
        self.lexicon.unused.as_slice()
    }

    /// Whether [`Self::rank`] gives more than one guess.
    pub fn can_rank(&self) -> bool {
        matches!(&self.engine, Engine::Trained(model) if model.costs(&[], &self.alphabets).is_some())
    }

    /// One answer for each line, at no cost.
    pub fn translate<S: AsRef<str>>(&mut self, lines: &[S]) -> Vec<Reply> {
        let strings = self.read(lines);
        let inputs: Vec<&[Symbol]> = strings.iter().flatten().map(Vec::as_slice).collect();
        let translations: Vec<Translation> = match &self.engine {
            Engine::Machine(machine) => {
                inputs.iter().map(|input| machine.translate_any(input, &mut self.alphabets).into()).collect()
            }
            Engine::Trained(model) => model.translate(&inputs, &mut self.alphabets),
        };
        let mut translations = translations.into_iter();
        let reply = |(line, input): (&S, Result<Vec<Symbol>, Fault>)| {
            input.map_or_else(Reply::unreadable, |input| {
                let Translation { output, note } = translations.next().unwrap_or_default();
                self.reply(line.as_ref(), &input, vec![Answer { output, cost: 0.0 }], note, 1)
            })
        };
        lines.iter().zip(strings).map(reply).collect()
    }

    /// Up to `count` answers for each line. A model that cannot rank gives one guess, at no cost.
    pub fn rank<S: AsRef<str>>(&mut self, lines: &[S], count: usize) -> Vec<Reply> {
        let strings = self.read(lines);
        let reply = |(line, input): (&S, Result<Vec<Symbol>, Fault>)| {
            input.map_or_else(Reply::unreadable, |input| {
                let (ranked, translation) = match &self.engine {
                    Engine::Machine(machine) => (None, machine.translate_any(&input, &mut self.alphabets).into()),
                    Engine::Trained(model) => (
                        model.rank(&input, count, &mut self.alphabets),
                        model.translate(&[&input], &mut self.alphabets).pop().unwrap_or_default(),
                    ),
                };
                let guesses = ranked.unwrap_or(vec![Answer { output: translation.output, cost: 0.0 }]);
                self.reply(line.as_ref(), &input, guesses, translation.note, count)
            })
        };
        lines.iter().zip(strings).map(reply).collect()
    }

    fn read(&mut self, lines: &[impl AsRef<str>]) -> Vec<Result<Vec<Symbol>, Fault>> {
        let own = match &self.engine {
            Engine::Machine(machine) => &machine.alphabets,
            Engine::Trained(model) => model.alphabets(),
        };
        // Recordings are large, and the same path may hold another by now.
        if self.alphabets.source.has_recordings() || self.alphabets.source.len() > own.source.len() + MAX_UNKNOWN {
            self.alphabets = own.clone();
        }
        lines.iter().map(|line| self.tokens.read_source(line.as_ref(), &mut self.alphabets.source)).collect()
    }

    /// What the lexicon lists, and then the guesses, unless `note` rejects them.
    fn reply(&mut self, line: &str, input: &[Symbol], guesses: Vec<Answer>, note: Option<Note>, count: usize) -> Reply {
        let source = &self.alphabets.source;
        if let Some(misfit) = self.tokens.misfit(line).filter(|misfit| !misfit.may_be_meant) {
            return Reply { answers: Err(format!("rejected: {}", misfit.reason)), notice: None };
        }
        let listed = self.lexicon.outputs(input, source).iter().take(count);
        let mut answers: Vec<(f32, String)> = listed.map(|output| (0.0, output.clone())).collect();
        let rejection = match note {
            _ if self.model().is_some_and(|model| !model.covers(input, &self.alphabets)) => {
                Some("rejected: the predictions have no line for it".to_owned())
            }
            Some(note @ Note::Rejected(_)) => Some(note.explain(input, source)),
            _ => None,
        };
        if rejection.is_some() || answers.len() == count {
            return Reply { answers: rejection.filter(|_| answers.is_empty()).map_or(Ok(answers), Err), notice: None };
        }
        for Answer { output, cost } in guesses {
            let output = self.tokens.join_target(&output, &self.alphabets.target);
            if answers.len() < count && answers.iter().all(|(_, known)| *known != output) {
                answers.push((cost, output));
            }
        }
        let of_input = self.model().and_then(|model| notice(line, input, &self.tokens, model, source));
        let notices: Vec<String> = of_input.into_iter().chain(note.map(|note| note.explain(input, source))).collect();
        Reply { answers: Ok(answers), notice: (!notices.is_empty()).then(|| notices.join("; ")) }
    }
}
