//! Between pairs and the actions that make them.

use serde::{Deserialize, Serialize};

use super::action::{Action, pointer};
use super::distance::Distance;
use crate::learn::neural::{Tokenizer, UNKNOWN, Vocabulary};
use crate::nn::{END, Token};
use crate::symbol::{Alphabets, Pair, Symbol};
use crate::task::TrainingSet;

/// The pairs on which it is judged whether the task mostly copies.
const SURVEYED: usize = 200;

#[derive(Clone, Serialize, Deserialize)]
pub struct Edits {
    vocabulary: Vocabulary,
    distance: Distance,
    /// For each source symbol, the target symbol of the same name.
    namesakes: Vec<Option<Symbol>>,
    /// Nearly every letter can be copied and most are, so one that was never seen is copied too.
    copies: bool,
}

impl Edits {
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
        self.distance.path(letters_of(pair, alphabets), is_copy).into_iter().map(action).collect()
    }
}

fn letters_of<'a>(pair: Pair<'a>, alphabets: &Alphabets) -> Pair<'a> {
    Pair { source: alphabets.source.split_features(pair.source).1, ..pair }
}

impl Tokenizer for Edits {
    fn new(TrainingSet { alphabets, pairs, .. }: &TrainingSet) -> Self {
        let vocabulary = Vocabulary::of(alphabets);
        let namesakes: Vec<_> = alphabets.source.names().iter().map(|name| alphabets.target.get(name)).collect();
        let pairs: Vec<_> = pairs.iter().map(|pair| letters_of(pair, alphabets)).collect();
        let distance = Distance::fit(&pairs, &namesakes, vocabulary.target_symbols);
        let mut edits = Self { vocabulary, distance, namesakes, copies: false };

        let surveyed = pairs.iter().step_by(pairs.len().div_ceil(SURVEYED));
        let letters: Vec<_> = surveyed.clone().flat_map(|pair| pair.source).collect();
        let named = letters.iter().filter(|letter| edits.namesakes[letter.index()].is_some()).count();
        let copied = surveyed.flat_map(|&pair| edits.actions(pair, alphabets)).filter(|&action| action == Action::Copy);
        edits.copies = 2 * copied.count() > letters.len() && 100 * named >= 99 * letters.len();
        edits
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
