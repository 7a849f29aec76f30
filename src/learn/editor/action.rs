//! What the editor can do at a step, and the actions that turn a source into its target.

use serde::{Deserialize, Serialize};

use super::distance::{Distance, Edit};
use crate::learn::neural::{Tokenizer, UNKNOWN, Vocabulary};
use crate::nn::{END, Token};
use crate::symbol::{Alphabets, Pair, Symbol};
use crate::task::TrainingSet;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Action {
    /// Only once the pointer is past the last letter.
    End,
    /// Writes the letter at the pointer, even one never seen, and moves on.
    Copy,
    /// Moves on.
    Delete,
    /// Writes this symbol, and moves on.
    Substitute(Symbol),
    /// Writes this symbol, and stays.
    Insert(Symbol),
}

impl Action {
    /// How many there are, given the target symbols.
    pub fn count(symbols: usize) -> usize {
        3 + 2 * symbols
    }

    pub fn token(self) -> Token {
        match self {
            Self::End => END,
            Self::Copy => 1,
            Self::Delete => 2,
            Self::Substitute(symbol) => 3 + 2 * symbol.index(),
            Self::Insert(symbol) => 4 + 2 * symbol.index(),
        }
    }

    pub fn of(token: Token) -> Self {
        match token {
            END => Self::End,
            1 => Self::Copy,
            2 => Self::Delete,
            _ if token % 2 == 1 => Self::Substitute(Symbol::from_index((token - 3) / 2)),
            _ => Self::Insert(Symbol::from_index((token - 4) / 2)),
        }
    }

    pub fn moves(self) -> bool {
        !matches!(self, Self::End | Self::Insert(_))
    }
}

/// How many letters these actions have passed.
pub fn moves(written: &[Token]) -> usize {
    written.iter().filter(|&&token| Action::of(token).moves()).count()
}

/// A source is its features, [`END`], its letters and [`END`] again. This is how many features it has.
pub fn features(source: &[Token]) -> usize {
    source.iter().take_while(|&&token| token != END).count()
}

/// The place in the source that the pointer is at after these actions.
pub fn pointer(source: &[Token], written: &[Token]) -> usize {
    (features(source) + 1 + moves(written)).min(source.len() - 1)
}

/// The pairs on which it is judged whether the task mostly copies.
const SURVEYED: usize = 200;

#[derive(Clone, Serialize, Deserialize)]
pub struct EditTokenizer {
    vocabulary: Vocabulary,
    distance: Distance,
    /// For each source symbol, the target symbol of the same name.
    namesakes: Vec<Option<Symbol>>,
    /// Nearly every letter can be copied and most are, so one that was never seen is copied too.
    copies: bool,
    /// It teaches the actions [as affixes](as_affixes). Left out if not, since older models must be saved as they were.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    affixes: bool,
}

/// A stretch of at most so many copies may be no more than a likeness of two endings, as in `-are` and `-erà`.
const CHANCE_COPIES: usize = 2;

/// The actions of a path, with each change as the insertion of what is new and then the deletion of what was there.
/// An ending is then written by the same actions whichever ending it replaces, so one pair is enough to teach it.
fn as_affixes(path: &[Edit], is_copy: impl Fn(&Edit) -> bool) -> Vec<Action> {
    let stretches = || path.chunk_by(|a, b| is_copy(a) == is_copy(b));
    let longest = stretches().filter(|edits| is_copy(&edits[0])).map(<[Edit]>::len).max().unwrap_or(0);
    let mut actions = Vec::with_capacity(path.len());
    let mut deletions = Vec::new();
    for (place, edits) in stretches().enumerate() {
        if is_copy(&edits[0]) && (place == 0 || edits.len() > CHANCE_COPIES || edits.len() == longest) {
            actions.append(&mut deletions);
            actions.extend(edits.iter().map(|_| Action::Copy));
        } else {
            actions.extend(edits.iter().filter_map(|&(_, symbol)| symbol.map(Action::Insert)));
            deletions.extend(edits.iter().filter_map(|&(letter, _)| letter.map(|_| Action::Delete)));
        }
    }
    [actions, deletions].concat()
}

impl EditTokenizer {
    /// With `affixes`, a task that mostly copies may have letters that it never does, as in the ending of every lemma.
    pub fn fit(TrainingSet { alphabets, pairs, .. }: &TrainingSet, affixes: bool) -> Self {
        let vocabulary = Vocabulary::of(alphabets);
        let namesakes: Vec<_> = alphabets.source.names().iter().map(|name| alphabets.target.get(name)).collect();
        let pairs: Vec<_> = pairs.iter().map(|pair| letters_of(pair, alphabets)).collect();
        let distance = Distance::fit(&pairs, &namesakes, vocabulary.target_symbols);
        let edits = Self { vocabulary, distance, namesakes, copies: false, affixes: false };

        let surveyed = pairs.iter().step_by(pairs.len().div_ceil(SURVEYED));
        let letters: Vec<_> = surveyed.clone().flat_map(|pair| pair.source).collect();
        let named = letters.iter().filter(|letter| edits.namesakes[letter.index()].is_some()).count();
        let copied = surveyed.flat_map(|&pair| edits.actions(pair, alphabets)).filter(|&action| action == Action::Copy);
        let copies = 2 * copied.count() > letters.len() && (affixes || 100 * named >= 99 * letters.len());
        Self { copies, affixes, ..edits }
    }

    fn actions(&self, pair: Pair<'_>, alphabets: &Alphabets) -> Vec<Action> {
        let is_copy = |letter: Symbol, symbol: Symbol| match self.namesakes.get(letter.index()) {
            Some(&Some(namesake)) => namesake == symbol,
            _ => self.copies && alphabets.source.name(letter) == alphabets.target.name(symbol),
        };
        let action = |edit| match edit {
            (Some(letter), Some(symbol)) if is_copy(letter, symbol) => Action::Copy,
            (Some(_), Some(symbol)) => Action::Substitute(symbol),
            (None, Some(symbol)) => Action::Insert(symbol),
            (_, None) => Action::Delete,
        };
        let path = self.distance.path(letters_of(pair, alphabets), is_copy);
        if self.affixes {
            return as_affixes(&path, |&edit| action(edit) == Action::Copy);
        }
        path.into_iter().map(action).collect()
    }
}

fn letters_of<'a>(pair: Pair<'a>, alphabets: &Alphabets) -> Pair<'a> {
    Pair { source: alphabets.source.split_features(pair.source).1, ..pair }
}

impl Tokenizer for EditTokenizer {
    const HAS_SEVERAL_WAYS: bool = true;

    fn new(data: &TrainingSet) -> Self {
        Self::fit(data, false)
    }

    fn copies_unknown(&self) -> bool {
        self.copies
    }

    fn bytes(vocabulary: Vocabulary) -> u64 {
        // The chances, the counts and the costs.
        18 * (vocabulary.source_symbols as u64 + 1) * (vocabulary.target_symbols as u64 + 1)
    }

    fn fits(&self, vocabulary: Vocabulary) -> bool {
        self.vocabulary == vocabulary
            && self.namesakes.len() == vocabulary.source_symbols
            && self.distance.fits(vocabulary.source_symbols, vocabulary.target_symbols)
    }

    /// A feature that was never seen is left out.
    fn source(&self, input: &[Symbol], alphabets: &Alphabets) -> Vec<Token> {
        let (features, letters) = alphabets.source.split_features(input);
        let token = |&symbol: &Symbol| self.vocabulary.source_token(symbol);
        let features = features.iter().map(token).filter(|&token| token != UNKNOWN);
        features.chain([END]).chain(letters.iter().map(token)).chain([END]).collect()
    }

    fn target(&self, pair: Pair<'_>, alphabets: &Alphabets) -> Option<Vec<Token>> {
        let tokens = self.actions(pair, alphabets).into_iter().chain([Action::End]).map(Action::token);
        tokens.map(|token| (token < Action::count(self.vocabulary.target_symbols)).then_some(token)).collect()
    }

    fn output(&self, written: &[Token], input: &[Symbol], alphabets: &mut Alphabets) -> Vec<Symbol> {
        let mut letters = alphabets.source.split_features(input).1.iter();
        let mut output = Vec::with_capacity(written.len());
        for action in written.iter().map(|&token| Action::of(token)) {
            let letter = if action.moves() { letters.next() } else { None };
            match action {
                Action::Copy => {
                    output.extend(letter.map(|&letter| alphabets.target.intern(alphabets.source.name(letter))))
                }
                Action::Substitute(symbol) | Action::Insert(symbol) => output.push(symbol),
                Action::Delete | Action::End => {}
            }
        }
        output
    }

    fn forbid(&self, source: &[Token], written: &[Token], scores: &mut [f32]) {
        let letter = source[pointer(source, written)];
        let has_namesake = letter.checked_sub(2).is_some_and(|letter| self.namesakes[letter].is_some());
        for (token, score) in scores.iter_mut().enumerate() {
            let is_allowed = match Action::of(token) {
                Action::Insert(_) => true,
                Action::End => letter == END,
                Action::Copy => letter != END && (has_namesake || self.copies),
                Action::Delete | Action::Substitute(_) => letter != END && !(letter == UNKNOWN && self.copies),
            };
            if !is_allowed {
                *score = f32::NEG_INFINITY;
            }
        }
    }

    fn name(&self, token: Token, alphabets: &Alphabets) -> String {
        match Action::of(token) {
            Action::End => "<end>".to_owned(),
            Action::Copy => "copy".to_owned(),
            Action::Delete => "delete".to_owned(),
            Action::Substitute(symbol) => format!("write {}", alphabets.target.shown(symbol)),
            Action::Insert(symbol) => format!("insert {}", alphabets.target.shown(symbol)),
        }
    }
}
