//! `--only`: choosing runs by globs on their ids.

use globset::{Glob, GlobSet, GlobSetBuilder};

use super::{Diagnostic, Diagnostics, diagnostic};
use crate::fault::nearest;

/// For each id, whether a glob matches it. With no globs, all are chosen.
pub fn choose(globs: &[String], ids: &[&str]) -> Result<Vec<bool>, Diagnostics> {
    let mut chosen = vec![globs.is_empty(); ids.len()];
    diagnostic::all(globs.iter().map(|glob| {
        let matcher = matcher(glob).map_err(|error| Diagnostic::error(format!("`--only {glob}`: {}", error.kind())))?;
        let matches = ids.iter().zip(&mut chosen).filter(|(id, _)| matcher.is_match(id));
        match matches.map(|(_, chosen)| *chosen = true).count() {
            0 => Err(Diagnostic::error(format!("`--only {glob}` matches no run")).help(advice(glob, ids))),
            _ => Ok(()),
        }
    }))?;
    Ok(chosen)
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
