//! The inputs that no added or made-up training pair may have.

use std::hash::BuildHasher;

use foldhash::quality::FixedState;

use crate::symbol::{Alphabet, Symbol};

/// The dev and test inputs as models read them. They are hashes, so that a learner can ask about one but list none.
#[derive(Debug, Default)]
pub struct HeldOutInputs(Vec<u64>);

impl HeldOutInputs {
    /// The inputs are over `extended`, which extends the alphabet that training has.
    pub fn new<'a>(inputs: impl Iterator<Item = &'a [Symbol]>, training: &Alphabet, extended: &Alphabet) -> Self {
        let as_read = |input| hash(&training.with_stand_ins(input, extended, |_| false), extended);
        let mut hashes: Vec<u64> = inputs.map(as_read).collect();
        hashes.sort_unstable();
        Self(hashes)
    }

    /// For an input over the alphabet that training has.
    pub fn contains(&self, input: &[Symbol], training: &Alphabet) -> bool {
        self.0.binary_search(&hash(input, training)).is_ok()
    }
}

/// The order of the features makes no difference, as it makes none to the `editor`.
fn hash(input: &[Symbol], alphabet: &Alphabet) -> u64 {
    let (features, letters) = alphabet.split_features(input);
    let state = FixedState::default();
    features.iter().fold(state.hash_one(letters), |sum, feature| sum.wrapping_add(state.hash_one(feature)))
}
