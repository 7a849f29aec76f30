//! `--only`: choosing runs by globs on their ids.

use globset::{Glob, GlobSet, GlobSetBuilder};

use super::{Diagnostics, diagnostic};
use crate::fault::{Fault, nearest};

/// For each id, whether a glob matches it. A glob that matches none is tried on the `short` ids.
/// With no globs, all are chosen.
pub fn choose(globs: &[String], ids: &[&str], short: impl Fn() -> Vec<String>) -> Result<Vec<bool>, Diagnostics> {
    let mut chosen = vec![globs.is_empty(); ids.len()];
    diagnostic::all(globs.iter().map(|glob| {
        let matcher = matcher(glob).map_err(|error| Fault::new(format!("`--only {glob}`: {}", error.kind())))?;
        let mut places: Vec<usize> = (0..ids.len()).filter(|&place| matcher.is_match(ids[place])).collect();
        if places.is_empty() {
            let short = short();
            places.extend((0..ids.len()).filter(|&at| matcher.is_match(&short[at]) || is_shown_as(&short[at], glob)));
            let named: Vec<_> = places.iter().filter(|&&at| is_shown_as(&short[at], glob)).map(|&at| ids[at]).collect();
            if let Some(other) = named.iter().find(|&id| *id != named[0]) {
                return Err(ambiguous(glob, [named[0], other]));
            }
        }
        if places.is_empty() {
            return Err(Fault::new(format!("`--only {glob}` matches no run")).help(advice(glob, ids)));
        }
        places.into_iter().for_each(|place| chosen[place] = true);
        Ok(())
    }))?;
    Ok(chosen)
}

/// Whether the lab may show a short id as `shown`.
pub fn is_shown_as(short_id: &str, shown: &str) -> bool {
    match shown.split_once('…') {
        Some((start, end)) => short_id.strip_prefix(start).is_some_and(|rest| rest.ends_with(end)),
        None => short_id == shown,
    }
}

pub fn ambiguous(shown: &str, [first, second]: [&str; 2]) -> Fault {
    Fault::new(format!("`{shown}` could be `{first}` or `{second}`")).help("give the whole id")
}

/// Ids hold brackets, as in `window=[2,7]`, so a glob also matches with only `*` and `?` as wildcards.
fn matcher(glob: &str) -> Result<GlobSet, globset::Error> {
    let plain: String = glob.chars().map(|c| if "[]{}\\".contains(c) { format!("\\{c}") } else { c.into() }).collect();
    let mut set = GlobSetBuilder::new();
    for reading in [glob, &plain].into_iter().flat_map(Glob::new) {
        set.add(reading);
    }
    set.build()
}

fn advice(glob: &str, ids: &[&str]) -> String {
    let mut steps: Vec<&str> = ids.iter().flat_map(|id| id.split('/')).collect();
    steps.sort_unstable();
    steps.dedup();
    let mend =
        |step| if str::contains(step, '*') { step } else { nearest(step, steps.iter().copied()).unwrap_or(step) };
    let mended = glob.split('/').map(mend).collect::<Vec<_>>().join("/");
    let guesses = [glob, &mended].map(|g| [g.to_owned(), format!("{g}/*"), format!("*/{g}/*"), format!("*/{g}")]);
    let matches = |guess: &&String| matcher(guess).is_ok_and(|matcher| ids.iter().any(|id| matcher.is_match(id)));
    match (guesses.as_flattened().iter().find(matches), ids.first()) {
        (Some(guess), _) => format!("did you mean `--only '{guess}'`?"),
        (None, Some(id)) => format!("a glob must match a whole id, such as `{id}`; `translab check` lists them"),
        (None, None) => "the scenario has no runs".to_owned(),
    }
}
