//! `translab store`: what a store holds, and with `--prune` removing what is unused.

mod usage;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::io::{self, IsTerminal, Write};

use clap::Args;
use serde_json::Value;

use self::usage::{Need, Usage};
use super::args::Setting;
use super::{CliError, Done, output};
use crate::fault::Fault;
use crate::report::{Heading, Table};
use crate::scenario::{Run, RunName, Source, value_label};
use crate::store::{self, Holding, Manifest, StoreError, Watch};
use crate::text::{self, counted, printable};

/// Show what a store holds and check its files; remove the runs that given scenarios no longer use
#[derive(Args, Debug)]
#[command(after_help = "Examples:
  translab store
  translab store study.toml mla
  translab store study.toml mla --prune")]
pub struct Store {
    /// The scenarios whose old runs are to be listed
    #[arg(value_name = "SCENARIO")]
    scenarios: Vec<String>,
    /// Remove the old runs of these scenarios, and of deleted ones, unless another scenario uses them
    #[arg(long, requires = "scenarios")]
    prune: bool,
    /// Do not ask before removing; without a terminal, nothing is removed unless this is given
    #[arg(short, long, requires = "prune")]
    yes: bool,
    /// Spare nothing for the scenario with this file name, which cannot be found or loaded; may be repeated
    #[arg(long, value_name = "NAME", requires = "scenarios")]
    forget: Vec<String>,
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
        let holdings = store.inventory()?;
        holdings.iter().filter_map(|holding| holding.damage.as_ref()).for_each(output::warn);
        let usage = (!sources.is_empty())
            .then(|| Usage::of(&store, &holdings, &sources, &self.setting.set, &self.forget))
            .transpose()?;
        let is_unused = |holding: &&Holding| usage.as_ref().is_some_and(|it| !it.needs.contains_key(&holding.name));
        let mut unused: Vec<_> = holdings.iter().filter(is_unused).collect();
        spare_wanted(&store, &mut unused)?;
        output::print(format_args!("{place} holds {}, {}.\n", counted(holdings.len(), "run"), size(&holdings)))?;
        if let cached @ 1.. = store.cache_bytes()? {
            output::print(format_args!("It also caches {} of frames, until runs are pruned.\n", text::bytes(cached)))?;
        }
        if !holdings.is_empty() {
            output::print(format_args!("\n{}", output::table(&self.table(&holdings, &unused))))?;
        }
        let Some(usage) = usage else { return Ok(Done::Well) };

        output::show(&usage.warnings);
        let spared = spared(&holdings, &usage);
        if !spared.rows.is_empty() {
            output::print(format_args!("\n{}", output::table(&spared)))?;
        }
        if unused.is_empty() {
            output::print(if spared.rows.is_empty() {
                "\nEvery run is in use.\n"
            } else {
                "\nThe others are in use.\n"
            })?;
            return Ok(Done::Well);
        }
        output::print(format_args!("\n{}", output::table(&listing(&unused, &usage))))?;
        if !self.prune {
            output::print(format_args!("\n--prune would remove {}.\n", amount(&unused)))?;
        } else if self.yes || is_agreed(&amount(&unused))? {
            // A scenario may have been edited while the question stood.
            if !self.yes {
                let now = Usage::of(&store, &holdings, &sources, &self.setting.set, &self.forget)?;
                unused.retain(|holding| !now.needs.contains_key(&holding.name));
            }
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

    fn table(&self, holdings: &[Holding], unused: &[&Holding]) -> Table {
        let unused: HashSet<_> = unused.iter().map(|holding| &holding.name).collect();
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
            texts.extend((!self.scenarios.is_empty()).then(|| count(&|it| unused.contains(&it.name))));
            table.rows.push(texts.into());
        }
        table
    }
}

/// Takes out the runs that a living worker wants.
fn spare_wanted(store: &store::Store, unused: &mut Vec<&Holding>) -> Result<(), StoreError> {
    let watch = Watch::new(store.clone())?;
    unused.retain(|holding| !watch.workers().any(|worker| worker.wants.contains(&holding.name)));
    Ok(())
}

/// The runs that stay though no scenario is known to use them, with a row for each reason.
fn spared(holdings: &[Holding], usage: &Usage<'_>) -> Table {
    let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for holding in holdings {
        if let Some(Need::Spared(reason)) = usage.needs.get(&holding.name) {
            groups.entry(reason).or_default().push(holding);
        }
    }
    let mut table = Table::default();
    table.headings.extend(["spared", "size"].map(|title| Heading::figure(title, u8::MAX)));
    table.headings.push(Heading::label("why"));
    for (reason, group) in groups {
        table.rows.push(vec![text::thousands(group.len()), size(group), reason.clone()].into());
    }
    table
}

/// How a stored run differs from the one that has its id now.
fn difference(name: &RunName, stored: &Manifest, now: Option<&Run>) -> String {
    if now.is_some_and(|now| now.places.iter().any(|place| place.name == *name)) {
        return format!("version {} of the learner, since trained again", stored.learner_version);
    }
    if !stored.set.is_empty() {
        return stored.set.iter().map(|set| format!("--set {set}")).collect::<Vec<_>>().join(" ");
    }
    let Some(now) = now else { return "no run has its id".to_owned() };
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
fn listing(unused: &[&Holding], usage: &Usage<'_>) -> Table {
    let by_id: HashMap<_, _> = usage.runs.iter().map(|run| (run.id.as_str(), &**run)).collect();
    let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for holding in unused {
        let key = match &holding.manifest {
            Some(stored) => {
                let group = stored.id.rsplit_once('/').map_or(stored.id.as_str(), |(group, _seed)| group);
                let why = if usage.gone.contains(&stored.scenario) {
                    "its scenario has been moved or deleted".to_owned()
                } else {
                    difference(&holding.name, stored, by_id.get(stored.id.as_str()).copied())
                };
                (stored.scenario.as_str(), group, why)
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

fn is_agreed(amount: &str) -> Result<bool, CliError> {
    if !(io::stdin().is_terminal() && io::stderr().is_terminal()) {
        let fault = Fault::new("nothing is removed, since there is no terminal on which to ask");
        return Err(fault.help(format!("add --yes to remove {amount}")).into());
    }
    write!(io::stderr(), "\nRemove {amount}, for good? [y/N] ")?;
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    Ok(["y", "yes"].contains(&answer.trim().to_lowercase().as_str()))
}

/// Gives those that were removed: a worker may have come for the others meanwhile.
fn remove<'a>(store: &store::Store, mut unused: Vec<&'a Holding>) -> Result<Vec<&'a Holding>, StoreError> {
    spare_wanted(store, &mut unused)?;
    store.clear_cache()?;
    let mut removed = Vec::new();
    for holding in unused {
        if store.remove(&holding.name)? {
            removed.push(holding);
        }
    }
    Ok(removed)
}
