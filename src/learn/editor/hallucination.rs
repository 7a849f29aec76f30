//! Made-up training pairs, after Silfverberg and others (2017) and Anastasopoulos and Neubig (2019).
//!
//! From a hundred pairs a net learns its stems by heart. A made-up pair is a real one with other letters in its stem,
//! which leaves it only the affixes to learn. A stem is a stretch of copies, so the pair's actions stay as they are.
//!
//! Only consonants are replaced, since many languages choose their affixes by the vowels of the stem.

use std::collections::{BTreeMap, BTreeSet};

use super::action::Action;
use crate::nn::Token;
use crate::random::Random;
use crate::symbol::Symbol;

/// The fewest copies in a row that are taken for a stem.
const STEM: usize = 3;
/// The share of a stem's consonants that are replaced. It was chosen on dev files.
const REPLACED: f32 = 0.8;

pub struct Hallucinator {
    vowels: BTreeSet<Symbol>,
    /// Those in the stems of real pairs, each as often as it occurs there.
    consonants: Vec<Symbol>,
}

impl Hallucinator {
    /// From real pairs, each as its source's letters and the actions that write its target.
    pub fn new(pairs: &[(&[Symbol], Vec<Token>)]) -> Self {
        let vowels = vowels(pairs.iter().map(|(letters, _)| *letters));
        let in_stems =
            pairs.iter().flat_map(|(letters, actions)| stem_places(actions).into_iter().map(|at| letters[at]));
        Self { consonants: in_stems.filter(|letter| !vowels.contains(letter)).collect(), vowels }
    }

    pub fn has_stems(&self) -> bool {
        !self.consonants.is_empty()
    }

    /// Replaces some of a source's letters by others that the same actions suit. It must have stems.
    pub fn vary(&self, letters: &mut [Symbol], actions: &[Token], random: &mut Random) {
        for place in stem_places(actions) {
            if !self.vowels.contains(&letters[place]) && random.unit() < REPLACED {
                letters[place] = self.consonants[random.below(self.consonants.len())];
            }
        }
    }
}

/// Where the letters of the stems stand in the source, but for each stem's last, on which a suffix often depends.
fn stem_places(actions: &[Token]) -> Vec<usize> {
    let mut places = Vec::new();
    let mut pointer = 0;
    let is_copy = |token: &Token| Action::of(*token) == Action::Copy;
    for run in actions.chunk_by(|a, b| is_copy(a) && is_copy(b)) {
        if run.len() >= STEM {
            places.extend(pointer..pointer + run.len() - 1);
        }
        pointer += super::action::moves(run);
    }
    places
}

/// Sukhotin's algorithm: vowels stand beside consonants more often than beside one another. The letter that
/// most prefers the company of consonants becomes a vowel, until none prefers it. In a script without vowels it finds
/// some common letters, and it is those that stay.
fn vowels<'a>(words: impl Iterator<Item = &'a [Symbol]>) -> BTreeSet<Symbol> {
    let mut neighbours: BTreeMap<Symbol, Vec<Symbol>> = BTreeMap::new();
    for two in words.flat_map(|word| word.windows(2)).filter(|two| two[0] != two[1]) {
        neighbours.entry(two[0]).or_default().push(two[1]);
        neighbours.entry(two[1]).or_default().push(two[0]);
    }
    // For each consonant, its neighbours that are consonants less those that are vowels.
    let mut preferences: BTreeMap<_, _> = neighbours.iter().map(|(&letter, all)| (letter, all.len() as i64)).collect();
    let mut vowels = BTreeSet::new();
    while let Some((&vowel, 1..)) = preferences.iter().max_by_key(|(_, preference)| **preference) {
        preferences.remove(&vowel);
        vowels.insert(vowel);
        for &neighbour in &neighbours[&vowel] {
            preferences.entry(neighbour).and_modify(|preference| *preference -= 2);
        }
    }
    vowels
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::symbol::Alphabet;

    /// `a` has the most neighbours. Once it is a vowel, `s`, `g` and `t` have no preference left, and `i` has.
    #[test]
    fn the_vowels_of_sagitta_are_a_and_i() {
        let mut alphabet = Alphabet::default();
        let word = alphabet.intern_words("s a g i t t a");
        assert_eq!(alphabet.spell(&Vec::from_iter(vowels([&word[..]].into_iter()))), "a i");
    }

    #[test]
    fn only_the_consonants_of_a_long_stem_are_replaced_and_never_its_last_letter() {
        let mut alphabet = Alphabet::default();
        let word = alphabet.intern_words("z a b a l a k a r o m");
        let [copy, delete] = [Action::Copy, Action::Delete];
        let actions = [Action::Insert(word[0]), delete, copy, copy, copy, copy, copy, copy, delete, copy, copy, delete];
        let actions = Vec::from(actions.map(Action::token));
        let hallucinator = Hallucinator::new(&[(&word, actions.clone())]);
        let mut random = Random::new(1, "stems");
        let mut made_up = BTreeSet::new();
        for _ in 0..100 {
            let mut letters = word.clone();
            hallucinator.vary(&mut letters, &actions, &mut random);
            made_up.insert(alphabet.spell(&letters).replace(' ', ""));
        }
        assert_eq!(Vec::from_iter(made_up), ["zababakarom", "zabalakarom", "zalabakarom", "zalalakarom"]);
    }
}
