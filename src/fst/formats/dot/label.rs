//! How symbols are spelled in labels. A label is split at its slash and its spaces first and decoded after, and a
//! character that would split it is written as an entity, which Graphviz draws as the character itself.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::fst::formats::att::is_flag;
use crate::fst::formats::dialect::{Outputs, is_unprintable};

pub const EPSILON: &str = "ε";
/// LearnLib's final output for a state that has none.
pub const NOT_FINAL: &str = "null";

fn is_epsilon(word: &str) -> bool {
    matches!(word, "" | EPSILON | "&epsilon;" | "<eps>")
}

/// The one symbol that an edge reads, which may hold spaces.
pub fn input(text: &str) -> Option<Cow<'_, str>> {
    Some(text.trim()).filter(|word| !is_epsilon(word)).map(decode)
}

pub fn output(text: &str, outputs: Outputs) -> impl Iterator<Item = Cow<'_, str>> {
    text.split(move |c: char| outputs == Outputs::Words && c.is_whitespace()).filter_map(input)
}

/// The lines of a label that are not blank. Graphviz ends one at `\n`, `\l` and `\r` too.
pub fn lines(label: &str) -> Vec<&str> {
    static BREAK: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\\[\\nlr]|\n").expect("the pattern is valid"));
    let breaks = BREAK.find_iter(label).filter(|found| found.as_str() != r"\\").map(|found| found.range());
    let mut start = 0;
    let line = |end: Range<usize>| &label[std::mem::replace(&mut start, end.end)..end.start];
    breaks.chain(std::iter::once(label.len()..label.len())).map(line).filter(|line| !line.trim().is_empty()).collect()
}

/// Whether what follows the first `slash` goes on with another edge, as `x, b/y` does in `a/x, b/y`.
pub fn holds_another_edge(output: &str, slash: &str) -> bool {
    let is_input = |text: &str| !text.is_empty() && !text.contains([' ', ')', ']']);
    let before_each_slash = output.rsplit(slash).skip(1);
    before_each_slash
        .filter_map(|before| before.rsplit_once([',', ';']).or(before.rsplit_once(" | ")))
        .any(|(_, word)| is_input(word.trim()))
}

/// A flag diacritic of foma or HFST, anywhere in a label.
pub fn flag(label: &str) -> Option<&str> {
    let marks = Vec::from_iter(label.match_indices('@').map(|(place, _)| place));
    marks.windows(2).map(|two| &label[two[0]..=two[1]]).find(|word| is_flag(word) && !word.contains([' ', '/']))
}

pub fn decode(word: &str) -> Cow<'_, str> {
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"␣|\\["\\|{}<>]|(&[a-zA-Z][a-zA-Z0-9]*;)|&#([0-9]+);|&#[xX]([0-9a-fA-F]+);|\\u\{([0-9a-f]+)\}"#)
            .expect("the pattern is valid")
    });
    ESCAPE.replace_all(word, |escape: &Captures| {
        let numbered = |group, radix| char::from_u32(u32::from_str_radix(escape.get(group)?.as_str(), radix).ok()?);
        let character = match &escape[0] {
            "␣" => Some(' '),
            entity if escape.get(1).is_some() => return html_escape::decode_html_entities(entity).into_owned(),
            pair if pair.len() == 2 => pair.chars().last(),
            _ => numbered(2, 10).or_else(|| numbered(3, 16)).or_else(|| numbered(4, 16)),
        };
        character.map_or_else(|| escape[0].to_owned(), String::from)
    })
}

/// A name as it stands between quotes, where the characters in `splitting` have a meaning.
pub fn encode(name: &str, splitting: &[char]) -> String {
    let reserved = is_epsilon(name) || name == NOT_FINAL;
    let has_flag = flag(name).is_some();
    let may_hold_entity = name.contains(';');
    let spelled = |(place, c): (usize, char)| match c {
        ' ' => "␣".to_owned(),
        '\\' => r"\\".to_owned(),
        // AALpy takes any quote mark for the end of the label, even after a backslash.
        '"' => "&quot;".to_owned(),
        '@' if has_flag => "&#64;".to_owned(),
        '&' if may_hold_entity => "&amp;".to_owned(),
        // Graphviz would copy the character of an entity into its drawing; this it draws as `u{1b}`.
        _ if is_unprintable(c) => c.escape_unicode().to_string(),
        _ if c == '␣' || c.is_whitespace() || splitting.contains(&c) || (reserved && place == 0) => {
            format!("&#{};", u32::from(c))
        }
        _ => c.to_string(),
    };
    name.char_indices().map(spelled).collect()
}
