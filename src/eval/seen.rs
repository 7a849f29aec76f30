//! The record of the inputs that went into a model, by which a figure is called unseen.

use serde::{Deserialize, Serialize};

use crate::random::short_hash;
use crate::symbol::{Alphabet, Symbol};
use crate::task::Dataset;

/// A set of inputs, each as a hash of its symbols' names, so that it holds in any task's alphabet.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Seen {
    /// Sorted, and without repeats.
    hashes: Vec<u64>,
    /// Something went into the model of which there is no record, so no input is known to be unseen.
    is_partial: bool,
}

/// Hashes the strings over one alphabet. Stores keep these hashes, so the function must never change.
pub(super) fn hasher(alphabet: &Alphabet) -> impl Fn(&[Symbol]) -> u64 + use<> {
    let of_symbol: Vec<u64> = alphabet.names().iter().map(|name| short_hash(name.as_bytes())).collect();
    move |input| {
        input.iter().fold(0, |hash, symbol| {
            let mixed = (hash ^ of_symbol[symbol.index()]).wrapping_mul(0x9e37_79b9_7f4a_7c15);
            mixed ^ (mixed >> 32)
        })
    }
}

impl Seen {
    pub const UNKNOWN: Self = Self { hashes: Vec::new(), is_partial: true };

    pub fn of<'a>(inputs: impl IntoIterator<Item = &'a [Symbol]>, alphabet: &Alphabet) -> Self {
        Self::sorted(inputs.into_iter().map(hasher(alphabet)).collect(), false)
    }

    /// What training on these pairs shows a model. The dev pairs count, since they choose epochs and keys.
    pub fn in_training(data: &Dataset) -> Self {
        let [pairs, dev] = [&data.training.pairs, &data.training.dev].map(|pairs| pairs.sources());
        let dev_as_read = Vec::from_iter(dev.iter().map(|input| data.with_stand_ins(input)));
        let inputs = pairs.iter().chain(dev.iter()).chain(dev_as_read.iter().map(|input| &**input));
        Self::of(inputs, &data.alphabets.source)
    }

    pub fn and(&self, other: &Self) -> Self {
        Self::sorted([&self.hashes[..], &other.hashes].concat(), self.is_partial || other.is_partial)
    }

    fn sorted(mut hashes: Vec<u64>, is_partial: bool) -> Self {
        hashes.sort_unstable();
        hashes.dedup();
        Self { hashes, is_partial }
    }

    /// Tells whether an input over this alphabet is known to be unseen.
    pub fn lacks(&self, alphabet: &Alphabet) -> impl Fn(&[Symbol]) -> bool + use<'_> {
        let hash = hasher(alphabet);
        move |input| !self.is_partial && self.hashes.binary_search(&hash(input)).is_err()
    }

    /// The same for a test or dev input, which must also be unseen with its [stand-ins](Dataset::with_stand_ins).
    pub fn lacks_in<'a>(&'a self, data: &'a Dataset) -> impl Fn(&[Symbol]) -> bool + use<'a> {
        let lacks = self.lacks(&data.alphabets.source);
        move |input| {
            let read = data.with_stand_ins(input);
            lacks(input) && (*read == *input || lacks(&read))
        }
    }

    pub fn is_partial(&self) -> bool {
        self.is_partial
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_input_is_known_by_its_names_in_any_alphabet() {
        let mut ours = Alphabet::default();
        let inputs = ["a b", "", "b b a"].map(|words| ours.intern_words(words));
        let seen = Seen::of(inputs.iter().map(Vec::as_slice), &ours);
        let mut theirs = Alphabet::default();
        let asked = ["c", "b a", "a b", "", "ab", "b b a", "b b"].map(|words| theirs.intern_words(words));
        let unseen = |seen: &Seen| asked.each_ref().map(|input| seen.lacks(&theirs)(input));
        assert_eq!(unseen(&seen), [true, true, false, false, true, false, true]);
        assert_eq!(unseen(&seen.and(&Seen::UNKNOWN)), [false; 7]);
    }
}
