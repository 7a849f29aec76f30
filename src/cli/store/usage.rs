//! Which of a store's runs `--prune` may remove.
//!
//! A run goes only if it was trained for a scenario that is named or gone, and nothing else may need it.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use crate::cli::CliError;
use crate::fault::Fault;
use crate::input::Files;
use crate::scenario::{BUILT_IN, Diagnostic, MAX_SCENARIO_BYTES, Request, Run, RunName, Source};
use crate::store::{Holding, Store, StoreError};

/// Why a run stays.
#[derive(Clone, PartialEq, Eq)]
pub enum Need {
    Used,
    /// No scenario is known to use it now, but for this reason one may.
    Spared(String),
}

pub struct Usage<'a> {
    store: &'a Store,
    holdings: &'a [Holding],
    started: HashSet<RunName>,
    /// The runs of the named scenarios.
    pub runs: Vec<Arc<Run>>,
    pub needs: HashMap<RunName, Need>,
    /// The names of the scenarios that are no longer where they were.
    pub gone: HashSet<String>,
    pub warnings: Vec<Diagnostic>,
}

/// The files in a folder that could have runs. One that cannot be read as TOML may be a scenario with a typo.
fn scenarios_in(folder: &Path) -> Vec<Source> {
    let paths = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    let small = paths.filter(|path| path.metadata().is_ok_and(|it| it.is_file() && it.len() <= MAX_SCENARIO_BYTES));
    let could_have_runs = |source: &Source| {
        let keys = source.text().ok().and_then(|text| text.parse::<toml::Table>().ok());
        keys.is_none_or(|keys| keys.contains_key("models") || keys.contains_key("include"))
    };
    let is_toml = |source: &Source| source.label().ends_with(".toml") && !source.label().starts_with('.');
    small.map(Source::File).filter(is_toml).filter(could_have_runs).collect()
}

fn trained_for(holding: &Holding) -> Option<&String> {
    holding.manifest.as_ref().map(|manifest| &manifest.scenario)
}

fn shown(source: &Source) -> String {
    let Source::File(path) = source else { return source.label() };
    path.strip_prefix(std::env::current_dir().unwrap_or_default()).unwrap_or(path).display().to_string()
}

impl<'a> Usage<'a> {
    /// `set` applies to the `named` scenarios. Those with a `forgotten` name use nothing, unless they can be loaded.
    pub fn of(
        store: &'a Store,
        holdings: &'a [Holding],
        named: &[Source],
        set: &[String],
        forgotten: &[String],
    ) -> Result<Self, CliError> {
        let started = store.started_runs()?;
        let (runs, needs, gone, warnings) = Default::default();
        let mut usage = Self { store, holdings, started, runs, needs, gone, warnings };
        for source in named {
            let runs = usage.add(source, set)?;
            usage.runs.extend(runs);
        }
        let named: Vec<_> = named.iter().map(Source::absolute).collect();
        let mut warn = |damage: StoreError| usage.warnings.push(Diagnostic::error(damage).into_warning());
        let users = store.users()?.into_iter().filter_map(|user| user.map_err(&mut warn).ok());
        let (gone, users): (Vec<_>, Vec<_>) = users.partition(|user| user.is_gone());
        let gone: Vec<_> = gone.into_iter().map(|user| user.source).collect();
        let known: Vec<_> = users.iter().map(|user| user.source.clone()).collect();

        // A run's own record has only the name of its scenario's file.
        let mut prunable: HashSet<_> = gone.iter().map(Source::label).collect();
        prunable.extend(forgotten.iter().cloned());
        usage.gone = prunable.iter().filter(|&label| named.iter().all(|it| it.label() != *label)).cloned().collect();
        prunable.extend(named.iter().map(Source::label));
        let mut unloadable = Vec::new();
        for source in usage.scenarios(&named, &known, &gone) {
            let label = source.label();
            let records = || users.iter().filter(|user| user.source == source);
            let loaded =
                if named.contains(&source) && set.is_empty() { Ok(Vec::new()) } else { usage.add(&source, &[]) };
            let name = shown(&source);
            let reason = match loaded {
                Ok(_) if named.contains(&source) => continue,
                Ok(_) => format!("`{name}` has used them, and is not named"),
                Err(CliError::Scenario(_)) if forgotten.contains(&label) => continue,
                Err(CliError::Scenario(mistakes)) => {
                    let reason = format!("`{name}` cannot be loaded, and may use them");
                    let fault =
                        Fault::new(format!("`{name}` cannot be loaded, so the runs that it may use are spared"));
                    let fault = fault.help(format!("mend it; or, if it needs none of them, add `--forget {label}`"));
                    let said = [fault.into()].into_iter().chain(mistakes.0.into_iter().take(1));
                    unloadable.push((Need::Spared(reason.clone()), Vec::from_iter(said.map(Diagnostic::into_warning))));
                    let is_known = records().any(|user| user.is_complete);
                    usage.spare(&reason, |holding| !is_known || trained_for(holding) == Some(&label));
                    reason
                }
                Err(error) => return Err(error),
            };
            usage.spare(&reason, |holding| records().any(|user| user.runs.contains(&holding.name)));
            if named.iter().all(|named| named.label() != label) {
                usage.spare(&reason, |holding| trained_for(holding) == Some(&label));
            }
        }
        for label in HashSet::<_>::from_iter(holdings.iter().filter_map(trained_for)) {
            if !prunable.contains(label) {
                let reason = format!("`{label}` may be elsewhere; if it is gone, add `--forget {label}`");
                usage.spare(&reason, |holding| trained_for(holding) == Some(label));
            }
        }
        // A store that lies elsewhere may be shared with a namesake, and 0.1.0 kept no record of whose a run is.
        let is_recorded = |holding: &Holding| users.iter().any(|user| user.runs.contains(&holding.name));
        let is_far =
            |source: &&Source| matches!(source, Source::File(path) if path.parent() != Some(&store.surroundings()));
        for label in named.iter().filter(is_far).map(Source::label).filter(|label| !forgotten.contains(label)) {
            let reason = format!("another `{label}` may use them; if none does, add `--forget {label}`");
            usage.spare(&reason, |holding| trained_for(holding) == Some(&label) && !is_recorded(holding));
        }
        usage.spare_priors();
        unloadable.retain(|(need, _)| usage.needs.values().any(|it| it == need));
        usage.warnings.extend(unloadable.into_iter().flat_map(|(_, warnings)| warnings));
        Ok(usage)
    }

    /// Every scenario that may use the store. Those that it has no record of are looked for beside the store, beside
    /// the named ones, and where one has gone, since it may have been renamed.
    fn scenarios(&self, named: &[Source], known: &[Source], gone: &[Source]) -> Vec<Source> {
        let labels: HashSet<_> = self.holdings.iter().filter_map(trained_for).collect();
        let mut folders = HashSet::from([self.store.surroundings()]);
        for source in named.iter().chain(gone) {
            if let Source::File(path) = source {
                folders.extend(path.parent().map(Path::to_owned));
            }
        }
        let mut sources: HashSet<_> = named.iter().chain(known).cloned().collect();
        for folder in folders {
            sources.extend(scenarios_in(&folder));
            let trainers = labels.iter().map(|label| folder.join(label)).filter(|path| path.is_file());
            sources.extend(trainers.map(Source::File));
        }
        let built_in = BUILT_IN.iter().map(|scenario| scenario.name.to_owned());
        sources.extend(built_in.filter(|name| labels.contains(name)).map(Source::BuiltIn));
        let mut sources = Vec::from_iter(sources);
        sources.sort_by_key(shown);
        sources
    }

    /// Notes what a scenario uses, and gives its runs.
    fn add(&mut self, source: &Source, set: &[String]) -> Result<Vec<Arc<Run>>, CliError> {
        let request = Request { source: source.clone(), set: set.to_vec(), only: Vec::new() };
        let (plan, priors) = self.store.load_with_priors(&request, &mut Files::default())?;
        let mut used = self.store.names_of(&priors);
        for run in &plan.runs {
            used.extend(self.folders_of(run)?);
            if run.recipe.settings().contains_key("unusable") {
                let reason = format!("a model's file in `{}` cannot be read", shown(source));
                self.spare(&reason, |holding| holding.manifest.as_ref().is_some_and(|it| it.kind == run.kind.name));
            }
        }
        self.needs.extend(used.into_iter().map(|name| (name, Need::Used)));
        Ok(plan.runs)
    }

    /// Today's, and those of earlier versions that still stand or whose replacement is unfinished or damaged.
    fn folders_of(&self, run: &Run) -> Result<Vec<RunName>, StoreError> {
        let standing = self.store.locate_among(run, &self.started)?;
        let mut locations = self.store.earlier_locations(run, &self.started)?;
        let is_whole = || matches!(standing.verified_outcome(run), Ok(Some(outcome)) if outcome.is_good());
        let is_replaced = locations.iter().any(|earlier| earlier.is_superseded) && !standing.is_superseded;
        // A request that no worker has met may yet be withdrawn.
        if is_replaced && !self.store.is_restarted(run)? && is_whole() {
            locations.retain(|earlier| !earlier.is_superseded);
        }
        Ok(locations.iter().chain([&standing]).map(|it| it.place.name.clone()).chain([run.name.clone()]).collect())
    }

    fn spare(&mut self, reason: &str, is_meant: impl Fn(&Holding) -> bool) {
        for holding in self.holdings.iter().filter(|holding| is_meant(holding)) {
            self.needs.entry(holding.name.clone()).or_insert_with(|| Need::Spared(reason.to_owned()));
        }
    }

    /// A run that stays keeps the model that it started from, which its record names by fingerprint; and so on back.
    fn spare_priors(&mut self) {
        let mut heirs: Vec<_> = self.holdings.iter().filter(|holding| self.needs.contains_key(&holding.name)).collect();
        while let Some(heir) = heirs.pop() {
            let prior = heir.manifest.as_ref().and_then(|it| it.settings["prior"].as_str()?.strip_prefix("blake3:"));
            let Some(prior) = prior else { continue };
            for holding in self.holdings.iter().filter(|holding| holding.fingerprint.as_deref() == Some(prior)) {
                if !self.needs.contains_key(&holding.name) {
                    self.needs.insert(holding.name.clone(), self.needs[&heir.name].clone());
                    heirs.push(holding);
                }
            }
        }
    }
}
