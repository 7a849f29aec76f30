//! One column of one pair, as a reader finds it.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::task::tokens::trim;

#[derive(Clone)]
pub enum Field<'t> {
    /// The task's `tokens` split it.
    Text(Cow<'t, str>),
    /// Each item is one symbol.
    List(Vec<String>),
}

impl<'t> From<&'t str> for Field<'t> {
    fn from(text: &'t str) -> Self {
        Self::Text(text.into())
    }
}

impl Field<'_> {
    /// A list has spaces between its items.
    pub fn text(&self) -> Cow<'_, str> {
        match self {
            Self::Text(text) => Cow::Borrowed(text),
            Self::List(items) => items.join(" ").into(),
        }
    }

    pub fn is_empty(&self) -> bool {
        match self {
            Self::Text(text) => trim(text).is_empty(),
            Self::List(items) => items.iter().all(String::is_empty),
        }
    }
}

/// The items of a list as Python, NumPy or JSON prints one, such as `['b', "a'", 1]`; `None` if the text is no list.
pub fn list_items(text: &str) -> Option<Vec<String>> {
    static ITEM: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"^\s*(?:'((?:[^'\\]|\\.)*)'|"((?:[^"\\]|\\.)*)"|(-?[\d.]+))\s*,?"#).expect("the pattern is valid")
    });
    let mut rest = trim(text).strip_prefix('[')?.strip_suffix(']')?.trim();
    let mut items = Vec::new();
    while !rest.is_empty() {
        let found = ITEM.captures(rest)?;
        items.push(unescaped(found.iter().skip(1).flatten().next()?.as_str())?);
        rest = &rest[found[0].len()..];
    }
    Some(items)
}

/// By way of JSON, whose escapes are Python's but for two.
fn unescaped(item: &str) -> Option<String> {
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#"\\.|""#).expect("the pattern is valid"));
    let as_json = |escape: &Captures| match &escape[0] {
        r"\'" => "'".to_owned(),
        r"\x" => r"\u00".to_owned(),
        "\"" => r#"\""#.to_owned(),
        other => other.to_owned(),
    };
    serde_json::from_str(&format!("\"{}\"", ESCAPE.replace_all(item, as_json))).ok()
}
