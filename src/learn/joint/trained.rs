//! What the joint learner has learned.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::corpus::Corpus;
use super::inputs::Inputs;
use super::keys::JointRecipe;
use super::letters::{Letters, UNKNOWN};
use super::network::Network;
use super::ngram::Ngram;
use super::scorers::Scorers;
use crate::codec::{self, DecodeError};
use crate::symbol::{Alphabets, Symbol};

/// All that is stored. The n-gram is counted again on loading: the labellings are a twentieth of
/// its size, and counting takes about as long as reading it would.
#[derive(Clone, Serialize, Deserialize)]
pub struct Stored {
    pub keys: JointRecipe,
    pub alphabets: Alphabets,
    pub corpus: Arc<Corpus>,
    /// Forward, then backward; none until they have had some training.
    pub networks: Option<[Network; 2]>,
    /// As given or as chosen.
    pub ngram_weight: f32,
}

#[derive(Clone)]
pub struct JointModel {
    pub stored: Stored,
    pub letters: Arc<Letters>,
    inputs: Inputs,
    pub ngram: Arc<Ngram>,
    /// An unknown symbol is written as it is.
    pub copies: bool,
}

/// An input as letters, closed by the end mark.
#[derive(Default)]
pub struct Reading {
    pub letters: Vec<Symbol>,
    /// The place in the input that each letter comes from.
    pub places: Vec<usize>,
}

impl JointModel {
    pub fn new(stored: Stored, letters: Arc<Letters>, ngram: Arc<Ngram>) -> Self {
        let inputs = Inputs::new(&stored.keys, letters.len(), stored.alphabets.target.len());
        Self { copies: stored.corpus.mostly_copies(&letters), stored, letters, inputs, ngram }
    }

    pub fn load(saved: &[u8]) -> Result<Self, DecodeError> {
        let mut stored: Stored = codec::decode(saved)?;
        let Stored { keys, alphabets, corpus, networks, .. } = &mut stored;
        let letters = Letters::new(alphabets, keys.split_syllables);
        let inputs = Inputs::new(keys, letters.len(), alphabets.target.len());
        let is_sound = keys.is_in_range()
            && Arc::get_mut(corpus).is_some_and(|corpus| corpus.restore(&letters, alphabets.target.len()))
            && networks.iter().flatten().all(|net| net.has_shape(inputs.len(), keys.hidden, corpus.tokens.len()));
        if !is_sound {
            return Err(DecodeError::invalid("its parts do not fit together"));
        }
        let ngram = Arc::new(Ngram::new(keys, corpus));
        Ok(Self::new(stored, Arc::new(letters), ngram))
    }

    pub fn weights(&self) -> usize {
        let Stored { keys, corpus, networks, .. } = &self.stored;
        networks.iter().flatten().count() * keys.hidden * (self.inputs.len() + corpus.tokens.len())
    }

    pub fn scorers(&self) -> Scorers<'_> {
        let Stored { ref keys, ref corpus, ref networks, ngram_weight, .. } = self.stored;
        Scorers { keys, corpus, ngram: &self.ngram, ngram_weight, networks: networks.as_ref(), inputs: &self.inputs }
    }

    pub fn read(&self, input: &[Symbol], alphabets: &Alphabets, reading: &mut Reading) {
        let Reading { letters, places } = reading;
        letters.clear();
        places.clear();
        for place in Letters::order(input, &alphabets.source) {
            let symbol = input[place];
            match self.letters.of(symbol) {
                Some(known) => letters.extend(known),
                None if alphabets.source.is_feature(symbol) => continue,
                None if self.copies => {}
                None => letters.extend(self.letters.resembling(alphabets.source.name(symbol))),
            }
            if letters.len() == places.len() {
                letters.push(UNKNOWN);
            }
            places.resize(letters.len(), place);
        }
        letters.push(self.letters.end());
        places.push(input.len());
    }

    /// What a labelling writes.
    pub fn write(
        &self,
        tokens: &[Option<u32>],
        input: &[Symbol],
        reading: &Reading,
        to: &mut Alphabets,
    ) -> Vec<Symbol> {
        let mut output = Vec::with_capacity(tokens.len());
        for (token, &place) in tokens.iter().zip(&reading.places) {
            match (token, input.get(place)) {
                (&Some(token), _) => output.extend(&self.stored.corpus.token(token).label),
                (None, Some(&unknown)) if self.copies => output.push(to.target.intern(to.source.name(unknown))),
                (None, _) => {}
            }
        }
        output
    }
}
