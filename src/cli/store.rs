//! `translab store`: what a store holds, and with `--prune` removing what is unused.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::io::{self, IsTerminal, Write};
use std::sync::Arc;

use clap::Args;
use serde_json::Value;

use super::args::Setting;
use super::{CliError, Done, output};
use crate::fault::Fault;
use crate::input::Files;
use crate::report::{Heading, Table};
use crate::scenario::{Request, Run, RunName, Source, value_label};
use crate::store::{self, Ending, Holding, Journal, Manifest, Role, StoreError, Watch, WorkerInfo};
use crate::text::{self, counted, printable};

/// Show what a store holds and check its files; remove the runs that given scenarios no longer use
#[derive(Args, Debug)]
#[command(after_help = "Examples:
  translab store
  translab store study.toml mla
  translab store study.toml mla --prune")]
pub struct Store {
    /// The scenarios whose runs are in use
    #[arg(value_name = "SCENARIO")]
    scenarios: Vec<String>,
    /// Remove every run that none of these scenarios uses, whichever scenario trained it
    #[arg(long, requires = "scenarios")]
    prune: bool,
    /// Do not ask before removing; only a terminal is ever asked
    #[arg(short, long, requires = "prune")]
    yes: bool,
    #[command(flatten)]
    setting: Setting,
}

fn size<'a>(holdings: impl IntoIterator<Item = &'a Holding>) -> String {
    text::bytes(holdings.into_iter().map(|holding| holding.bytes).sum())
}

fn amount(unused: &[&Holding]) -> String {
    format!("{}, {}", counted(unused.len(), "unused run"), size(unused.iter().copied()))
}

impl Store {
    pub fn execute(self) -> Result<Done, CliError> {
        let sources = self.scenarios.iter().map(|name| Source::find(name)).collect::<Result<Vec<_>, _>>()?;
        let store = self.open(&sources)?;
        let place = printable(&store.root().to_string_lossy()).into_owned();
        if store.root().exists() && !store.exists()? {
            if self.prune {
                let fault = Fault::new(format!("`{place}` is no translab store, so nothing is removed from it"));
                return Err(fault
                    .help("a store has a `store.json`, which translab writes when it first trains there")
                    .into());
            }
            output::warn(format_args!("`{place}` has no `store.json`, so it is no translab store"));
        }
        let mut runs = Vec::new();
        for source in sources {
            let plan = Request { source, set: self.setting.set.clone(), only: Vec::new() }
                .load(&mut Files::default(), &store)?;
            runs.extend(plan.runs);
        }
        let started = store.started_runs()?;
        let mut used = HashSet::new();
        for run in &runs {
            let earlier = store.earlier_locations(run, &started)?.into_iter().filter(|it| !it.is_superseded);
            used.extend(earlier.chain([store.locate_among(run, &started)?]).map(|location| location.place.name));
            used.insert(run.name.clone());
        }
        let holdings = store.inventory()?;
        holdings.iter().filter_map(|holding| holding.damage.as_ref()).for_each(output::warn);
        output::print(format_args!("{place} holds {}, {}.\n", counted(holdings.len(), "run"), size(&holdings)))?;
        if !holdings.is_empty() {
            output::print(format_args!("\n{}", output::table(&self.table(&holdings, &used))))?;
        }
        if self.scenarios.is_empty() {
            return Ok(Done::Well);
        }

        let mut unused: Vec<_> = holdings.iter().filter(|holding| !used.contains(&holding.name)).collect();
        spare_wanted(&store, &mut unused)?;
        if unused.is_empty() {
            output::print("\nEvery run is in use.\n")?;
            return Ok(Done::Well);
        }
        output::print(format_args!("\n{}", output::table(&listing(&unused, &runs))))?;
        if !self.prune {
            output::print(format_args!("\n--prune would remove {}.\n", amount(&unused)))?;
        } else if self.yes || is_agreed(&amount(&unused))? {
            output::print(format_args!("\nRemoved {}.\n", amount(&remove(&store, unused)?)))?;
        } else {
            output::print("Nothing is removed.\n")?;
        }
        Ok(Done::Well)
    }

    fn open(&self, sources: &[Source]) -> Result<store::Store, CliError> {
        // A built-in scenario has no place of its own, so it goes along with the files.
        let mut files = sources.iter().filter(|source| matches!(source, Source::File(_)));
        let here = Source::BuiltIn(String::new());
        let first = files.next().unwrap_or(&here);
        let home = |source| std::path::absolute(store::Store::default_path(source)).ok();
        if self.setting.store.is_none() && files.any(|other| home(other) != home(first)) {
            return Err(Fault::new("these scenarios keep their runs in different stores")
                .help("name one with --store")
                .into());
        }
        self.setting.store(first)
    }

    fn table(&self, holdings: &[Holding], used: &HashSet<RunName>) -> Table {
        let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for holding in holdings {
            let origin = holding.manifest.as_ref().map_or(("?", "?"), |it| (it.scenario.as_str(), it.kind.as_str()));
            groups.entry(origin).or_default().push(holding);
        }
        let figures = ["runs", "finished", "damaged", "size", "unused"];
        let figures = &figures[..figures.len() - usize::from(self.scenarios.is_empty())];
        let mut table = Table::default();
        table.headings.extend(["trained for", "kind"].map(Heading::label));
        table.headings.extend(figures.iter().map(|title| Heading::figure(title, u8::MAX)));
        for ((scenario, kind), group) in groups {
            let count =
                |counts: &dyn Fn(&Holding) -> bool| text::thousands(group.iter().filter(|it| counts(it)).count());
            let mut texts = vec![scenario.to_owned(), kind.to_owned(), count(&|_| true), count(&|it| it.is_finished)];
            texts.extend([count(&|it| it.damage.is_some()), size(group.iter().copied())]);
            texts.extend((!self.scenarios.is_empty()).then(|| count(&|it| !used.contains(&it.name))));
            table.rows.push(texts.into());
        }
        table
    }
}

/// Takes out the runs that a living worker wants.
pub fn spare_wanted(store: &store::Store, unused: &mut Vec<&Holding>) -> Result<(), StoreError> {
    let watch = Watch::new(store.clone())?;
    unused.retain(|holding| !watch.workers().any(|worker| worker.wants.contains(&holding.name)));
    Ok(())
}

/// How a stored run differs from the one that has its id now.
fn difference(name: &RunName, stored: &Manifest, now: Option<&Run>) -> String {
    if !stored.set.is_empty() {
        return stored.set.iter().map(|set| format!("--set {set}")).collect::<Vec<_>>().join(" ");
    }
    let Some(now) = now else { return "no run has its id".to_owned() };
    if now.places.iter().any(|place| place.name == *name) {
        return format!("version {} of the learner, since trained again", stored.learner_version);
    }
    let settings = Value::from(now.recipe.settings());
    let keys: BTreeSet<_> =
        [&stored.settings, &settings].into_iter().filter_map(Value::as_object).flat_map(|it| it.keys()).collect();
    let shown = |value: Option<&Value>| value.map_or("unset".to_owned(), value_label);
    let changed = keys.into_iter().filter(|&key| stored.settings.get(key) != settings.get(key));
    let changed: Vec<_> = changed.map(|key| format!("{key}={}", shown(stored.settings.get(key)))).collect();
    let what = match changed.as_slice() {
        _ if stored.kind != now.kind.name => format!("kind={}", stored.kind),
        [] if stored.learner_version != now.version() => return "another version of the learner".to_owned(),
        [one] if one.starts_with("prior=") => return "its prior has changed".to_owned(),
        [] => "other pairs".to_owned(),
        changed => changed.join(" "),
    };
    format!("{what}, by an edit or --set")
}

/// The unused runs, with those that differ only by seed in one row.
pub fn listing(unused: &[&Holding], runs: &[Arc<Run>]) -> Table {
    let by_id: HashMap<_, _> = runs.iter().map(|run| (run.id.as_str(), &**run)).collect();
    let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for holding in unused {
        let key = match &holding.manifest {
            Some(stored) => {
                let group = stored.id.rsplit_once('/').map_or(stored.id.as_str(), |(group, _seed)| group);
                (
                    stored.scenario.as_str(),
                    group,
                    difference(&holding.name, stored, by_id.get(stored.id.as_str()).copied()),
                )
            }
            None => ("?", "?", "its run.json cannot be read".to_owned()),
        };
        groups.entry(key).or_default().push((holding.manifest.as_ref().map(|stored| &stored.id), holding.bytes));
    }
    let mut table = Table::default();
    table.headings.extend(["unused", "trained for"].map(Heading::label));
    table.headings.extend(["runs", "size"].map(|title| Heading::figure(title, u8::MAX)));
    table.headings.push(Heading::label("what sets it apart"));
    for ((scenario, group, difference), members) in groups {
        let ids = if let [(Some(id), _)] = members[..] { id.clone() } else { format!("{group}/*") };
        let size = text::bytes(members.iter().map(|(_, bytes)| bytes).sum());
        table.rows.push(vec![ids, scenario.to_owned(), text::thousands(members.len()), size, difference].into());
    }
    table
}

/// A script is not asked, since it has said `--prune`.
pub fn is_agreed(amount: &str) -> io::Result<bool> {
    if !(io::stdin().is_terminal() && io::stderr().is_terminal()) {
        return Ok(true);
    }
    write!(io::stderr(), "\nRemove {amount}, for good? [y/N] ")?;
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    Ok(["y", "yes"].contains(&answer.trim().to_lowercase().as_str()))
}

/// Gives those that were removed: a worker may have come for the others meanwhile.
pub fn remove<'a>(store: &store::Store, mut unused: Vec<&'a Holding>) -> Result<Vec<&'a Holding>, StoreError> {
    spare_wanted(store, &mut unused)?;
    let info = WorkerInfo::new("store --prune".to_owned(), Role::Foreground, 1);
    let mut journal = Journal::create(store, &info, Vec::new())?;
    let mut removed = Vec::new();
    for holding in unused {
        if store.remove(&holding.name, &mut journal)? {
            removed.push(holding);
        }
    }
    journal.end(Ending::Finished)?;
    Ok(removed)
}
