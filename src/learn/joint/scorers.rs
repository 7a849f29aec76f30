//! A labelling, and what scores it.

use super::corpus::Corpus;
use super::inputs::Inputs;
use super::keys::JointRecipe;
use super::network::Network;
use super::ngram::Ngram;

/// A token for each letter; none for an unknown one.
pub struct Labelling {
    pub tokens: Vec<Option<u32>>,
    pub score: f32,
    /// The n-gram's log probability, before it is weighed.
    pub ngram: f32,
}

/// All that a labelling's score depends on.
#[derive(Clone, Copy)]
pub struct Scorers<'a> {
    pub keys: &'a JointRecipe,
    pub corpus: &'a Corpus,
    pub ngram: &'a Ngram,
    pub ngram_weight: f32,
    /// Forward, then backward.
    pub networks: Option<&'a [Network; 2]>,
    pub inputs: &'a Inputs,
}
