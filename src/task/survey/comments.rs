//! Which lines are comments. A lexicon may have entries for `#` and `;` too, so a mark alone does not tell.

use std::collections::HashSet;

use crate::task::corpus::is_comment;

const SIGNS: [char; 6] = ['#', ';', '%', '/', '!', '-'];

/// The marks that begin comments and nothing else.
pub fn marks(lines: &[&str], tabbed: bool) -> Vec<String> {
    let (marked, entries): (Vec<&str>, Vec<&str>) = lines.iter().partition(|line| line.trim_start().starts_with(SIGNS));
    if marked.is_empty() || entries.is_empty() {
        return Vec::new();
    }
    let known: HashSet<&str> = entries.iter().flat_map(|line| line.split_whitespace().skip(1)).collect();
    let is_entry = |line: &str| match line.split_once('\t') {
        Some((first, rest)) if tabbed => !first.starts_with("# ") && !rest.trim().is_empty(),
        _ if tabbed => false,
        _ => {
            let words: Vec<&str> = line.split_whitespace().collect();
            let in_columns = words.first().is_some_and(|first| first.trim_matches(SIGNS).contains([',', ';']));
            in_columns || words.len() > 1 && words[1..].iter().all(|word| known.contains(word))
        }
    };
    let mut marks = Vec::new();
    for mark in ["#", "##", "# ", ";;;", ";;", "; ", "//", "%%", "% ", "! ", "-- "].map(str::to_owned) {
        let new =
            marked.iter().filter(|line| is_comment(line, std::slice::from_ref(&mark)) && !is_comment(line, &marks));
        if new.clone().next().is_some() && !new.clone().any(|line| is_entry(line)) {
            marks.push(mark);
        }
    }
    marks
}
