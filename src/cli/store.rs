//! `translab store`.

use std::collections::{BTreeMap, HashSet};

use clap::Args;

use super::args::Setting;
use super::{CliError, Done, output, prune};
use crate::fault::Fault;
use crate::input::Files;
use crate::report::{Heading, Table};
use crate::scenario::{Request, RunName, Source};
use crate::store::{self, Holding};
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
        // A run uses the folders of the version that stands for it, and of any later one that is being trained.
        let mut used = HashSet::new();
        for run in &runs {
            let standing = store.locate(run)?.place.version;
            used.extend(run.places.iter().filter(|place| place.version >= standing).map(|place| place.name.clone()));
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
        prune::spare_wanted(&store, &mut unused)?;
        if unused.is_empty() {
            output::print("\nEvery run is in use.\n")?;
            return Ok(Done::Well);
        }
        output::print(format_args!("\n{}", output::table(&prune::listing(&unused, &runs))))?;
        if !self.prune {
            output::print(format_args!("\n--prune would remove {}.\n", amount(&unused)))?;
        } else if self.yes || prune::is_agreed(&amount(&unused))? {
            output::print(format_args!("\nRemoved {}.\n", amount(&prune::remove(&store, unused)?)))?;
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
