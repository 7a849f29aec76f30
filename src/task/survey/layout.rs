//! Tries each way that a file may hold its pairs.

use super::draft::Draft;
use super::values::{WIDE_SAMPLE, sample_of, share};
use super::{cleaning, columns, comments, pattern};
use crate::fault::Fault;
use crate::input::File;
use crate::task::corpus::{Text, infer};
use crate::task::keys::SplitKeys;

/// Fills in the keys that find the pairs of a file, and returns their text.
pub fn guess(file: &File, keys: &mut SplitKeys) -> Result<Draft, Fault> {
    let whole = Text::decode(file, "file", keys)?;
    let all: Vec<&str> = whole.lines().map(|(_, line)| line).collect();
    let unmarked: Vec<&str> = all.iter().copied().filter(|line| !line.starts_with(['#', ';'])).collect();
    let has_tabs = share(&unmarked, |line| line.trim().contains('\t')) > 0.5;
    keys.comments = Some(comments::marks(&all, has_tabs)).filter(|marks| !marks.is_empty());

    let text = Text::decode(file, "file", keys)?;
    if infer::is_json(&text, keys) {
        return columns::of_json(&text, keys);
    }
    let lines = lines_of(&text);
    if let Some(draft) = pattern::abbadingo(&text, &lines, keys) {
        return Ok(draft);
    }
    let mut draft = if keys.separator.is_some() {
        columns::of_table(&text, keys)?
    } else if has_tabs {
        pattern::ragged(&lines, keys).map_or_else(|| columns::of_table(&text, keys), Ok)?
    } else if let Some(draft) = pattern::marked(&lines, keys) {
        draft
    } else if share(&lines, |line| line.contains([',', ';'])) > 0.5 {
        columns::of_table(&text, keys)?
    } else {
        pattern::lexicon(&lines, keys).map_or_else(|| columns::of_table(&text, keys), Ok)?
    };
    cleaning::choose(&mut draft, keys)?;
    Ok(draft)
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
