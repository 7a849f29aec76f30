//! How symbols are spelled on arcs.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::fst::formats::dialect::is_unprintable;

pub const EPSILON: &str = "<eps>";

pub fn is_epsilon(label: &str) -> bool {
    matches!(label, "" | EPSILON | "<epsilon>" | "@0@" | "@_EPSILON_SYMBOL_@" | "ε")
}

pub const REMOVE_FLAGS: &str = "remove the flags first, with foma's `eliminate flags`";

/// A flag diacritic of foma or HFST, such as `@U.case.nom@`: a condition on the path, not a symbol.
pub fn is_flag(label: &str) -> bool {
    matches!(label.as_bytes(), [b'@', b'P' | b'N' | b'R' | b'D' | b'C' | b'U' | b'E', b'.', _, .., b'@'])
}

/// The name of the symbol that a label stands for. The named escapes are HFST's; `@_U+001B_@` is our own.
pub fn decode(label: &str) -> Cow<'_, str> {
    static ESCAPE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"@_(SPACE|TAB|COLON|U\+([0-9A-F]{4}))_@").expect("the pattern is valid"));
    ESCAPE.replace_all(label, |escape: &Captures| {
        let character = match &escape[1] {
            "SPACE" => Some(' '),
            "TAB" => Some('\t'),
            "COLON" => Some(':'),
            _ => u32::from_str_radix(&escape[2], 16).ok().and_then(char::from_u32),
        };
        character.map_or_else(|| escape[0].to_owned(), String::from)
    })
}

pub fn encode(name: &str) -> String {
    // An escape at the end would give it a flag's closing `@`.
    let reserved = is_epsilon(name) || is_flag(&format!("{name}@"));
    let begins_escape =
        |rest: &str| ["@_SPACE_", "@_TAB_", "@_COLON_", "@_U+"].iter().any(|start| rest.starts_with(start));
    let spelled = |(place, c): (usize, char)| match c {
        ' ' => "@_SPACE_@".to_owned(),
        '\t' => "@_TAB_@".to_owned(),
        _ if is_unprintable(c) || (reserved && place == 0) || begins_escape(&name[place..]) => {
            format!("@_U+{:04X}_@", u32::from(c))
        }
        _ => c.to_string(),
    };
    name.char_indices().map(spelled).collect()
}
