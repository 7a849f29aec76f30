//! `translab store --prune`: showing what would go, asking, and removing it.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::io::{self, IsTerminal, Write};
use std::sync::Arc;

use serde_json::Value;

use crate::report::{Heading, Table};
use crate::scenario::{Run, RunName, value_label};
use crate::store::{Ending, Holding, Journal, Manifest, Role, Store, StoreError, Watch, WorkerInfo};
use crate::text;

/// Takes out the runs that a living worker wants.
pub fn spare_wanted(store: &Store, unused: &mut Vec<&Holding>) -> Result<(), StoreError> {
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
pub fn remove<'a>(store: &Store, mut unused: Vec<&'a Holding>) -> Result<Vec<&'a Holding>, StoreError> {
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
