//! Strings of words and labels, and the names under which the learner inside meets them.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::classes::Classes;
use crate::symbol::{Alphabet, Symbol};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Token {
    Word(Symbol),
    /// In a target, `rank` says how many earlier phrases of the class in the source are still
    /// unwritten. So it is 0 unless the order changes, and always in a source.
    Label {
        class: Symbol,
        rank: u32,
    },
}

impl Token {
    pub fn label(class: Symbol) -> Self {
        Self::Label { class, rank: 0 }
    }
}

/// Spells labels as `⟨OBJ⟩`, or with a rank as `⟨OBJ⟩1`. A label of rank 0 has one name on both
/// sides, so that a learner which copies symbols by name copies labels too.
#[derive(Debug)]
pub struct Spelling {
    /// As many brackets as no word begins with.
    opening: String,
    classes: Alphabet,
}

impl Spelling {
    pub fn new(classes: &Classes) -> Self {
        let words = classes.words.source.names().iter().chain(classes.words.target.names());
        let brackets = words.map(|word| word.chars().take_while(|&c| c == '⟨').count()).max().unwrap_or(0);
        Self { opening: "⟨".repeat(brackets + 1), classes: classes.names.clone() }
    }

    pub fn name<'a>(&self, token: Token, words: &'a Alphabet) -> Cow<'a, str> {
        match token {
            // Only a word that training never saw can look like a label.
            Token::Word(word) if words.name(word).starts_with(&self.opening) => {
                format!("\\{}", words.name(word)).into()
            }
            Token::Word(word) => words.name(word).into(),
            Token::Label { class, rank: 0 } => format!("{}{}⟩", self.opening, self.classes.name(class)).into(),
            Token::Label { class, rank } => format!("{}{}⟩{rank}", self.opening, self.classes.name(class)).into(),
        }
    }

    /// `words` gains the name, if that is a word which it lacks.
    pub fn token(&self, name: &str, words: &mut Alphabet) -> Token {
        self.label(name).unwrap_or_else(|| Token::Word(words.intern(name)))
    }

    fn label(&self, name: &str) -> Option<Token> {
        let (class, rank) = name.strip_prefix(&self.opening)?.rsplit_once('⟩')?;
        let rank = if rank.is_empty() { 0 } else { rank.parse().ok()? };
        Some(Token::Label { class: self.classes.get(class)?, rank })
    }
}
