//! Seeded damage to a share of the pairs.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::random::Random;
use crate::symbol::{Alphabet, Symbol};

/// Damages a share of the pairs, by inserting, deleting or replacing symbols at random.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Noise {
    /// The share of training pairs whose target is damaged.
    #[schemars(range(min = 0.0, max = 1.0))]
    pub train_targets: f64,
    /// The share of test pairs whose input is damaged; the right translation stays as it was.
    #[schemars(range(min = 0.0, max = 1.0))]
    pub test_inputs: f64,
    /// How many edits a damaged string gets.
    #[schemars(range(min = 1, max = 100))]
    pub edits: usize,
}

impl Default for Noise {
    fn default() -> Self {
        Self { train_targets: 0.0, test_inputs: 0.0, edits: 1 }
    }
}

/// Damages one string in every stretch of `1 / share`. So each prefix of a list has its share of
/// damage, give or take one string, and the same damage whatever follows it.
pub struct Damage {
    share: f64,
    edits: usize,
    /// What new symbols are drawn from, in order.
    letters: Vec<Symbol>,
    random: Random,
    seen: usize,
    stretches: usize,
    stretch_end: usize,
    victim: usize,
}

impl Damage {
    pub fn new(share: f64, edits: usize, alphabet: &Alphabet, random: Random) -> Self {
        let letters = (0..alphabet.len()).map(Symbol::from_index).filter(|&it| !alphabet.is_feature(it)).collect();
        Self { share, edits, letters, random, seen: 0, stretches: 0, stretch_end: 0, victim: 0 }
    }

    /// Takes the letters of the list's next string.
    pub fn apply(&mut self, string: &mut Vec<Symbol>) {
        if self.share <= 0.0 || self.letters.is_empty() {
            return;
        }
        if self.seen == self.stretch_end {
            self.stretches += 1;
            self.stretch_end = ((self.stretches as f64 / self.share).round() as usize).max(self.seen + 1);
            self.victim = self.seen + self.random.below(self.stretch_end - self.seen);
        }
        if self.seen == self.victim {
            let clean = string.clone();
            (0..self.edits).for_each(|_| self.edit(string));
            if *string == clean {
                self.edit(string);
            }
        }
        self.seen += 1;
    }

    /// Always changes the string.
    fn edit(&mut self, string: &mut Vec<Symbol>) {
        let letters = &self.letters;
        let possible = if string.is_empty() { 1 } else { 2 + usize::from(letters.len() > 1) };
        let kind = self.random.below(possible);
        let place = self.random.below(string.len() + usize::from(kind == 0));
        match kind {
            0 => string.insert(place, letters[self.random.below(letters.len())]),
            1 => _ = string.remove(place),
            _ => {
                let other =
                    letters.partition_point(|&letter| letter <= string[place]) + self.random.below(letters.len() - 1);
                string[place] = letters[other % letters.len()];
            }
        }
    }
}
