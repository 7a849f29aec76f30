//! Synchronous grammars: each derivation writes a source and a target together.

mod keys;
mod lengths;
mod rules;
mod sampler;

use std::sync::Mutex;

pub use keys::GrammarKeys;
pub(super) use lengths::Lengths;
pub(super) use sampler::Sampler;

use self::rules::Nonterminal;
use crate::cores::locked;
use crate::fault::Fault;
use crate::symbol::Alphabets;

/// With this many derivations for each pair wanted, only extreme ambiguity could leave too few.
const SPARE_DERIVATIONS: usize = 20;
/// The pairs drawn on trial where derivations are to spare, and where they are not.
const SHORT_TRIAL: usize = 500;
const LONG_TRIAL: usize = 50_000;
/// Those drawn on trial for given lengths, which costs more.
const LENGTHS_TRIAL: usize = 2_000;

/// A checked grammar.
#[derive(Debug)]
pub struct Grammar {
    /// Those that the start, which is the first, can reach.
    symbols: Vec<Nonterminal>,
    alphabets: Alphabets,
    digest: blake3::Hash,
    /// No fewer than its distinct pairs; `None` if it is recursive.
    derivations: Option<usize>,
    trial: Mutex<Trial>,
}

/// The largest draw made so far to see what the grammar gives, kept for the next task that asks.
#[derive(Clone, Copy, Debug, Default)]
struct Trial {
    wanted: usize,
    found: usize,
}

impl Grammar {
    fn new(symbols: Vec<Nonterminal>, names: &[String], alphabets: Alphabets) -> Result<Self, Fault> {
        rules::check_ending(&symbols, names)?;
        let digest = super::digest(&(&symbols, &alphabets));
        Ok(Self { derivations: rules::derivations(&symbols), symbols, alphabets, digest, trial: Mutex::default() })
    }

    pub(super) fn digest(&self) -> blake3::Hash {
        self.digest
    }

    pub(super) fn alphabets(&self) -> &Alphabets {
        &self.alphabets
    }

    pub(super) fn sampler(&self, seed: u64) -> Sampler<'_> {
        Sampler::new(&self.symbols, &self.alphabets, seed)
    }

    /// How many of `wanted` distinct pairs it has with inputs of these lengths, as far as a trial shows.
    pub(super) fn supply_of(&self, wanted: usize, lengths: Lengths) -> Result<usize, Fault> {
        let tried = wanted.min(LENGTHS_TRIAL);
        let found = self.sampler(0).draw(tried, Some(lengths))?.pairs.len();
        Ok(if found < tried { found } else { wanted })
    }

    /// The mean length of a side, from a few sentences.
    pub(super) fn mean_length(&self) -> f64 {
        self.sampler(0).draw(50, None).map_or(0.0, |corpus| corpus.mean_length())
    }

    /// How many of `wanted` distinct pairs it has. Two derivations may write the same pair, which
    /// only drawing can tell.
    pub(super) fn supply(&self, wanted: usize) -> usize {
        let most = wanted.min(self.derivations.unwrap_or(wanted));
        let to_spare = self.derivations.is_some_and(|count| count / SPARE_DERIVATIONS >= wanted);
        let tried = most.min(if to_spare { SHORT_TRIAL } else { LONG_TRIAL });
        let mut trial = locked(&self.trial);
        if trial.found == trial.wanted && trial.wanted < tried {
            *trial = Trial { wanted: tried, found: self.sampler(0).count(tried) };
        }
        if trial.found < trial.wanted { trial.found.min(most) } else { most }
    }
}
