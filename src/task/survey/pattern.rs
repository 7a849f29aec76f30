//! A `pattern` for lines that are not in columns.

use std::collections::HashSet;

use regex::{Regex, escape};

use super::{share, splitting};
use crate::task::corpus::Text;
use crate::task::keys::SplitKeys;
use crate::task::tokens::SideKeys;

const ARROWS: [&str; 6] = ["|||", "=>", "->", "→", ">", "|"];
/// The share of lines that a pattern has to match.
const MOST: f64 = 0.9;
/// A lexicon's transcriptions have no more different symbols than this, nor longer ones on average.
const MAX_PHONES: usize = 300;
const MAX_PHONE_LENGTH: usize = 3;

/// Lines whose sides have labels, as in `IN: jump OUT: JUMP`, or an arrow between them.
pub fn marked(lines: &[&str], train: &mut SplitKeys) -> Option<[SideKeys; 2]> {
    let middle = lines.get(lines.len() / 2)?;
    let labels: Vec<String> = middle.split_whitespace().filter(|word| word.ends_with(':')).map(escape).collect();
    let labelled = match &labels[..] {
        [source, target] => Some(format!("^{source}(?<source>.*) {target}(?<target>.*)")),
        _ => None,
    };
    let arrows = ARROWS.map(|arrow| format!("(?<source>.*?) {} (?<target>.*)", escape(arrow)));
    let (pattern, sides) = labelled.into_iter().chain(arrows).find_map(|pattern| {
        let sides = sides(&pattern, lines)?;
        Some((pattern, sides))
    })?;
    train.pattern = Some(pattern);
    Some(sides.map(|values| splitting(&values)))
}

/// Lines of a word and then its phones or another word, perhaps with numbered variants and comments.
pub fn lexicon(text: &Text, lines: &[&str], train: &mut SplitKeys) -> Option<[SideKeys; 2]> {
    let variants = if text.text.contains("(2) ") || text.text.contains("(1) ") { r"(?:\(\d+\))?" } else { "" };
    let comments = text.text.contains(" # ") && share(lines, |line| line.contains('#')) < 1.0 - MOST;
    let pattern = format!(r"^(?<source>\S+?){variants}\s+(?<target>{})", if comments { "[^#]*" } else { ".*" });
    let sides = sides(&pattern, lines)?;
    let symbols: Vec<&str> = sides[1].iter().flat_map(|value| value.split_whitespace()).collect();
    let letters: usize = symbols.iter().map(|symbol| symbol.chars().count()).sum();
    let phones =
        symbols.iter().collect::<HashSet<_>>().len() <= MAX_PHONES && letters <= MAX_PHONE_LENGTH * symbols.len();
    if !phones && symbols.len() != sides[1].len() {
        return None;
    }
    let preamble = text.lines().take_while(|(_, line)| line.starts_with(";;;") || line.starts_with("# "));
    train.skip = preamble.last().map(|(number, _)| number);
    train.pattern = Some(pattern);
    Some(sides.map(|values| splitting(&values)))
}

/// The sources and the targets, if the pattern finds them in most lines.
fn sides<'a>(pattern: &str, lines: &[&'a str]) -> Option<[Vec<&'a str>; 2]> {
    let regex = Regex::new(pattern).ok()?;
    let found: Vec<_> = lines.iter().filter_map(|line| regex.captures(line.trim())).collect();
    let side = |name| found.iter().filter_map(|groups| Some(groups.name(name)?.as_str().trim())).collect();
    (found.len() as f64 >= MOST * lines.len().max(1) as f64).then(|| ["source", "target"].map(side))
}
