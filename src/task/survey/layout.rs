//! Tries each way that a file may hold its pairs, and finds a `pattern` for lines that are not in even columns.

use regex::{Regex, escape};

use super::values::{MOST, RawPairs, WIDE_SAMPLE, are_phones, are_recordings, is_spaced, sample_of, share};
use super::{cleaning, columns};
use crate::fault::Fault;
use crate::input::File;
use crate::task::corpus::Text;
use crate::task::corpus::infer::{self, is_number, names_recording};
use crate::task::keys::SplitKeys;

/// Fills in the keys that find the pairs of a file, and returns their text.
pub fn guess(file: &File, keys: &mut SplitKeys) -> Result<RawPairs, Fault> {
    let whole = Text::decode(file, "file", keys)?;
    let all: Vec<&str> = whole.lines().map(|(_, line)| line).collect();
    let unmarked: Vec<&str> = all.iter().copied().filter(|line| !line.starts_with(['#', ';'])).collect();
    let has_tabs = share(&unmarked, |line| line.trim().contains('\t')) > 0.5;
    keys.comments = Some(cleaning::comment_marks(&all, has_tabs)).filter(|marks| !marks.is_empty());

    let text = Text::decode(file, "file", keys)?;
    if infer::is_json(&text, keys) {
        return columns::of_json(&text, keys);
    }
    let lines = lines_of(&text);
    if let Some(raw) = abbadingo(&text, &lines, keys) {
        return Ok(raw);
    }
    // Lists of recordings often have a bar between their columns.
    if keys.separator.is_none()
        && share(&lines, |line| line.split_once('|').is_some_and(|it| names_recording(it.0))) > MOST
    {
        keys.separator = Some("|".to_owned());
    }
    let mut raw = if keys.separator.is_some() {
        columns::of_table(&text, keys)?
    } else if has_tabs {
        ragged(&lines, keys).map_or_else(|| columns::of_table(&text, keys), Ok)?
    } else if let Some(raw) = marked(&lines, keys) {
        raw
    } else if share(&lines, |line| line.contains([',', ';'])) > 0.5 {
        columns::of_table(&text, keys)?
    } else {
        lexicon(&lines, keys).map_or_else(|| columns::of_table(&text, keys), Ok)?
    };
    cleaning::choose(&mut raw, keys)?;
    Ok(raw)
}

/// What `"` means in the table that these keys read, if it has any. Titles that are skipped have no say.
pub fn quotes(file: &File, keys: &SplitKeys) -> Result<Option<bool>, Fault> {
    let text = Text::decode(file, "file", keys)?;
    if keys.separator.is_none() || keys.pattern.is_some() || !text.text.contains('"') {
        return Ok(None);
    }
    Ok(Some(infer::table(&text, keys)?.quotes))
}

/// The lines that are not blank, or a wide sample of them.
pub fn lines_of<'a>(text: &'a Text) -> Vec<&'a str> {
    sample_of(&text.lines().map(|(_, line)| line).collect::<Vec<_>>(), WIDE_SAMPLE)
}

const ARROWS: [&str; 6] = ["|||", "=>", "->", "→", ">", "|"];

/// Abbadingo's form: a line of two counts, then a label, a length and that many symbols on each line.
fn abbadingo(text: &Text, lines: &[&str], keys: &mut SplitKeys) -> Option<RawPairs> {
    let (number, first) = text.lines().next()?;
    let counts: Vec<usize> = first.split_whitespace().map(|count| count.parse().ok()).collect::<Option<_>>()?;
    let is_string = |line: &str| {
        let mut words = line.split_whitespace().skip(1);
        words.next().and_then(|length| length.parse().ok()) == Some(words.count())
    };
    let [announced, _] = counts[..] else { return None };
    let strings = &lines[1..];
    if share(strings, is_string) < MOST {
        return None;
    }
    // Beside 0 and 1, the label -1 means that the string has none.
    let has = |label| strings.iter().any(|line| line.split_whitespace().next() == Some(label));
    let label = if has("0") && has("1") && (has("-1") || has("?")) { r"\d+" } else { r"\S+" };
    let pattern = format!(r"^(?<target>{label})\s+\d+(?<source>.*)");
    let mut raw = RawPairs { spaced: true, ..found(&pattern, strings)? };
    if let Some((line, _)) = text.lines().skip(1).find(|(_, line)| !is_string(line)) {
        let warning = Fault::new(format!("line {line} does not have as many symbols as it says"));
        raw.warnings.push(text.at(line, warning.help("it is read with the symbols that it has")));
    }
    let held = text.lines().count() - 1;
    if held != announced {
        let warning = Fault::new(format!("the first line announces {announced} strings, but the file has {held}"));
        raw.warnings.push(text.at(number, warning.help("check that the file is whole")));
    }
    keys.skip = Some(number);
    keys.pattern = Some(pattern);
    Some(raw)
}

/// Lines whose sides have labels, as in `IN: jump OUT: JUMP`, or an arrow between them.
fn marked(lines: &[&str], keys: &mut SplitKeys) -> Option<RawPairs> {
    let middle = lines.get(lines.len() / 2)?;
    let labels: Vec<String> = middle.split_whitespace().filter(|word| word.ends_with(':')).map(escape).collect();
    let labelled = match &labels[..] {
        [source, target] => Some(format!("^{source}(?<source>.*) {target}(?<target>.*)")),
        _ => None,
    };
    let arrows = ARROWS.map(|arrow| format!("(?<source>.*?) {} (?<target>.*)", escape(arrow)));
    labelled.into_iter().chain(arrows).find_map(|pattern| adopt(pattern, lines, keys, |_| true))
}

/// Rows of different widths: with numbers before the phones in some, or with a tab after each phone.
fn ragged(lines: &[&str], keys: &mut SplitKeys) -> Option<RawPairs> {
    let rows: Vec<Vec<&str>> = lines.iter().map(|line| line.trim().split('\t').map(str::trim).collect()).collect();
    let rows: Vec<&Vec<&str>> = rows.iter().filter(|row| row.len() > 1).collect();
    let width = rows.first()?.len();
    let uneven = rows.iter().filter(|row| row.len() != width).count();
    let numbers_between =
        |row: &&Vec<&str>| row[1..row.len() - 1].iter().all(|field| field.is_empty() || is_number(field));
    if uneven > 0 && rows.iter().all(numbers_between) {
        adopt(r"^(?<source>[^\t]+)\t(?:.*\t)?(?<target>.*)".to_owned(), lines, keys, |_| true)
    } else if 5 * uneven > rows.len() && !rows.iter().any(|row| row[1..].iter().any(|field| is_spaced(field))) {
        adopt(r"^(?<source>[^\t]+)\t(?<target>.*)".to_owned(), lines, keys, |raw| are_phones(&raw.targets))
    } else {
        None
    }
}

/// Lines of a word and then its phones or another word, or of a path and its transcript. Where two spaces part them,
/// the word may be a phrase.
fn lexicon(lines: &[&str], keys: &mut SplitKeys) -> Option<RawPairs> {
    let has_wide_gap = |line: &str| line.trim().split("  ").filter(|part| !part.is_empty()).count() == 2;
    let pattern = if share(lines, has_wide_gap) == 1.0 {
        r"^(?<source>.+?)\s{2,}(?<target>.*)"
    } else {
        r"^(?<source>\S+)\s+(?<target>.*)"
    };
    let is_one_piece = |target: &str| !is_spaced(target) || target.starts_with('/') && target.ends_with('/');
    adopt(pattern.to_owned(), lines, keys, |raw| {
        are_phones(&raw.targets) || share(&raw.targets, is_one_piece) == 1.0 || are_recordings(&raw.sources)
    })
}

/// Takes the pattern if it matches most lines, and what it finds is `likely`.
fn adopt(
    pattern: String,
    lines: &[&str],
    keys: &mut SplitKeys,
    likely: impl Fn(&RawPairs) -> bool,
) -> Option<RawPairs> {
    let raw = found(&pattern, lines)?;
    if (raw.sources.len() as f64) < MOST * lines.len().max(1) as f64 || !likely(&raw) {
        return None;
    }
    keys.pattern = Some(pattern);
    Some(raw)
}

fn found(pattern: &str, lines: &[&str]) -> Option<RawPairs> {
    let regex = Regex::new(pattern).ok()?;
    let mut raw = RawPairs::default();
    for groups in lines.iter().filter_map(|line| regex.captures(line.trim())) {
        raw.sources.push(groups["source"].trim().to_owned());
        raw.targets.push(groups["target"].trim().to_owned());
    }
    Some(raw)
}
