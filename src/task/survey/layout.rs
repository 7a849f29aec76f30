//! Tries the known forms on a file, and takes the first whose pairs pass the `judge`.

use std::sync::LazyLock;

use indexmap::IndexMap;
use regex::Regex;
use serde::Deserialize;

use super::values::{MOST, RawPairs, are_phones, are_recordings, is_spaced, sample, share};
use super::{cleaning, columns, judge};
use crate::fault::Fault;
use crate::task::corpus::grid::{self, Cells};
use crate::task::corpus::{Text, infer, is_comment};
use crate::task::keys::{Columns, SplitKeys};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Form {
    /// Nearly all lines must match their `pattern`. Without one they read a table, and most lines must match `lines`.
    keys: SplitKeys,
    lines: String,
    /// What at least one line must have.
    sign: String,
    /// More than this share of the rows must differ from the first in how many tabs they have.
    ragged: Option<f64>,
    /// Whether the targets must be phones, or else single words or the transcripts of recordings.
    lexicon: bool,
}

/// Each with its name, and expressions for its lines and its sign.
static FORMS: LazyLock<Vec<(String, [Regex; 2], Form)>> = LazyLock::new(|| {
    let forms: IndexMap<String, Form> = toml::from_str(include_str!("forms.toml")).expect("the forms are valid");
    let compile = |text: &String| Regex::new(text).expect("the forms are valid");
    let compiled = |it: &Form| [it.keys.pattern.as_ref().unwrap_or(&it.lines), &it.sign].map(compile);
    forms.into_iter().map(|(name, form)| (name, compiled(&form), form)).collect()
});

/// Fills in the keys that find the pairs of a file, and returns their text. Any columns in `keys` are the user's.
pub fn guess(whole: &Text, keys: &mut SplitKeys) -> Result<RawPairs, Fault> {
    keys.comments = cleaning::comment_marks(&whole.some_lines(usize::MAX));
    let (text, is_chosen) = (whole.clone().under(keys), keys.columns.is_some());
    let judged = |cells: Vec<Cells>, form: &str, is_lexicon: bool, keys: &mut SplitKeys| {
        let mut raw = RawPairs { form: form.to_owned(), ..columns::choose(&cells, text.path, keys)? };
        cleaning::choose(&mut raw, keys)?;
        let flaw = judge::flaw(&mut raw, keys).or_else(|| is_lexicon.then(|| judge::flaw_in_phones(&raw.sides[1]))?);
        raw.warnings.extend(flaw.clone());
        let stop = |flaw| Err(columns::undecided(&cells, text.path, &format!("as {form}, {flaw}")));
        flaw.filter(|_| !is_chosen).map_or(Ok(raw), stop)
    };
    if infer::is_json(&text, keys) {
        return judged(grid::of_json(&text)?, "JSON Lines", false, keys);
    }
    let lines = text.some_lines(grid::MAX_ROWS);
    if !is_chosen && let Some(raw) = abbadingo(&text, &lines, keys) {
        return Ok(raw);
    }
    let mut failure = None;
    for (name, [shape, sign], form) in FORMS.iter() {
        let Some(mut tried) = form.keys_under(keys).filter(|it| form.fits([shape, sign], &lines, it)) else { continue };
        let cells = match &tried.pattern {
            Some(_) if matches!(keys.columns, Some([Columns::Number(2), _])) => {
                let fault = Fault::new(format!("`{}` is read as {name}, with its source first", text.path.display()));
                return Err(fault.help("leave out --columns, and say `reverse = true` in the task"));
            }
            Some(_) => Ok(grid::of_pattern(shape, &lines)),
            None => grid::of_table(whole, &mut tried),
        };
        match cells.and_then(|cells| judged(cells, name, form.lexicon, &mut tried)) {
            Ok(raw) if form.lexicon && !is_chosen && !is_lexicon(&raw) => {}
            Ok(raw) => {
                *keys = tried;
                return Ok(raw);
            }
            // No later form may find pairs in what is plainly a table.
            Err(fault) if form.keys.pattern.is_none() => return Err(fault),
            Err(fault) => failure = failure.or(Some(fault)),
        }
    }
    failure.map_or_else(|| judged(grid::of_table(whole, keys)?, "a table", false, keys), Err)
}

impl Form {
    /// Its keys under the user's; `None` if the two conflict. A pattern finds the columns 1 and 2.
    fn keys_under(&self, own: &SplitKeys) -> Option<SplitKeys> {
        let SplitKeys { columns, separator, header, quotes, pattern, comments, remove, .. } = self.keys.clone();
        let (columns, separator) = (own.columns.clone().or(columns), own.separator.clone().or(separator));
        let comments = comments.or(own.comments.clone());
        let keys = SplitKeys { columns, separator, header, quotes, pattern, comments, remove, ..own.clone() };
        let has_two = matches!(own.columns, None | Some([Columns::Number(1 | 2), Columns::Number(1 | 2)]));
        match keys.pattern {
            Some(_) if !has_two || own.separator.is_some() || own.features.is_some() => None,
            Some(_) => Some(SplitKeys { columns: None, ..keys }),
            None => Some(keys),
        }
    }

    fn fits(&self, [shape, sign]: [&Regex; 2], lines: &[&str], keys: &SplitKeys) -> bool {
        let lines = lines.iter().map(|line| line.trim());
        let lines = Vec::from_iter(lines.filter(|line| !is_comment(line, keys.comments.as_deref().unwrap_or(&[]))));
        let tabs = lines.iter().map(|line| line.matches('\t').count()).filter(|&tabs| tabs > 0);
        let (first, rows) = (tabs.clone().next(), tabs.clone().count() as f64);
        share(&sample(&lines), |line| shape.is_match(line)) >= if keys.pattern.is_some() { MOST } else { 0.51 }
            && lines.iter().any(|line| sign.is_match(line))
            && self.ragged.is_none_or(|least| tabs.filter(|&tabs| Some(tabs) != first).count() as f64 > least * rows)
    }
}

fn is_lexicon(RawPairs { sides: [sources, targets], transcribed, .. }: &RawPairs) -> bool {
    *transcribed || are_phones(targets) || share(targets, is_spaced) == 0.0 || are_recordings(sources)
}

/// A line of two counts, then a label, a length and that many symbols on each line. No pattern can check the counts.
fn abbadingo(text: &Text, lines: &[&str], keys: &mut SplitKeys) -> Option<RawPairs> {
    let (number, first) = text.lines().next()?;
    let counts: Vec<usize> = first.split_whitespace().map(|count| count.parse().ok()).collect::<Option<_>>()?;
    let is_string = |line: &str| {
        let mut words = line.split_whitespace().skip(1);
        words.next().and_then(|length| length.parse().ok()) == Some(words.count())
    };
    let (&[announced @ (1..), _], true) = (&counts[..], share(&lines[1..], is_string) >= MOST) else { return None };
    // Beside 0 and 1, the label -1 means that the string has none.
    let has = |label| lines[1..].iter().any(|line| line.split_whitespace().next() == Some(label));
    let label = if has("0") && has("1") && (has("-1") || has("?")) { r"\d+" } else { r"\S+" };
    let mut raw = RawPairs { form: "Abbadingo's labelled strings".into(), spaced: [true; 2], ..RawPairs::default() };
    if let Some((line, _)) = text.lines().skip(1).find(|(_, line)| !is_string(line)) {
        let warning = Fault::new(format!("line {line} does not have as many symbols as it says"));
        raw.warnings.push(text.at(line, warning.help("it is read with the symbols that it has")));
    }
    if let Some(held) = Some(text.lines().count() - 1).filter(|&held| held != announced) {
        let warning = Fault::new(format!("the first line announces {announced} strings, but the file has {held}"));
        raw.warnings.push(text.at(number, warning.help("check that the file is whole")));
    }
    (keys.skip, keys.empty) = (Some(number), None);
    keys.pattern = Some(format!(r"^(?<target>{label})\s+\d+(?<source>.*)"));
    Some(raw)
}
