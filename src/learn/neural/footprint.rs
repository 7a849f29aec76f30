//! How much memory a net on the tape takes, and what is to blame if that is too much.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::architecture::{Architecture, MAX_LENGTH, blame, excess_of_memory, excess_of_weights};
use super::tokenizer::{Tokenizer, Vocabulary};
use crate::fault::Fault;
use crate::learn::{Settings, from_keys};
use crate::nn::descent::{PART_WORK, further_copies};
use crate::nn::{Blueprint, Network, matrix_bytes};
use crate::text::thousands;

/// The size of a search's batch: its sources' tokens, times the beam.
pub const BATCH_TOKENS: usize = 1024;
/// The tape's pool keeps buffers of every size that it has met, so it holds up to this many times what is in use.
const POOLED: u64 = 2;
/// A key is named in advice only if halving it leaves at most this share.
const WORTH_HALVING: f64 = 0.8;

/// Roughly the multiply-adds of one pair's forward pass, given the net's weights and the pair's tokens.
pub fn work(weights: usize, tokens: usize) -> usize {
    const OVERHEAD: usize = 20_000;
    const FOR_EACH_OTHER_TOKEN: usize = 200;
    tokens.saturating_mul(weights / 2 + OVERHEAD + FOR_EACH_OTHER_TOKEN * tokens)
}

/// An architecture with each of its whole-number keys halved in turn.
pub fn halved_keys<A: Serialize + DeserializeOwned>(architecture: &A) -> Vec<(String, A)> {
    let keys = architecture.settings();
    let halved = |(key, value): (&String, &serde_json::Value)| {
        let mut keys = keys.clone();
        keys.insert(key.clone(), value.as_u64()?.div_ceil(2).into());
        Some((key.clone(), from_keys(keys).ok()?))
    };
    keys.iter().filter_map(halved).collect()
}

/// All that the memory depends on.
#[derive(Clone)]
pub struct Footprint<A> {
    pub architecture: A,
    pub vocabulary: Vocabulary,
    /// The pairs in a batch.
    pub batch: usize,
    /// The symbols on each side of a pair.
    pub length: usize,
    /// Whether the best weights so far are kept.
    pub keeps_best: bool,
}

impl<A: Architecture> Footprint<A> {
    pub fn blueprint(&self) -> Blueprint {
        let mut blueprint = Blueprint::default();
        self.architecture.build(self.vocabulary, &mut blueprint);
        blueprint
    }

    /// The tokens on each side of a pair.
    fn tokens(&self) -> usize {
        self.length.min(MAX_LENGTH) + 1
    }

    /// Each matrix of weights makes about one row for each token on its own side.
    fn row_bytes(&self) -> u64 {
        self.blueprint().parts.iter().map(|part| matrix_bytes(1, part.columns)).sum()
    }

    /// The values and gradients of one part of a batch, for all members.
    fn tape(&self) -> u64 {
        let tokens = self.tokens();
        let pairs = self.batch.min(1 + PART_WORK / work(self.blueprint().count(), 2 * tokens));
        let rows = 3 * tokens as u64 * self.row_bytes() / 2;
        (pairs as u64).saturating_mul(rows + self.architecture.pair_bytes(self.vocabulary, tokens, tokens))
    }

    /// The weights, their two moments, their gradient, their transposes, perhaps the best so far, and the tokenizer.
    fn tables(&self) -> u64 {
        let weights = self.blueprint().bytes().saturating_mul(5 + u64::from(self.keeps_best));
        weights.saturating_add(A::Tokenizer::bytes(self.vocabulary))
    }

    /// What counts against the limit on a net's size. The gradients of a batch's further parts do not.
    fn in_use(&self) -> u64 {
        self.tables().saturating_add(self.tape())
    }

    /// What the learner holds.
    pub fn learner(&self) -> u64 {
        self.tables().saturating_add(self.blueprint().bytes().saturating_mul(further_copies(self.batch)))
    }

    /// The peak of one thread's pool, which serves one member at a time.
    pub fn pool(&self) -> u64 {
        let members = self.architecture.build(self.vocabulary, &mut Blueprint::default()).members();
        self.tape().saturating_mul(POOLED) / members as u64
    }

    /// The peak of translating, which begins with a greedy search.
    pub fn translating(&self, beam: usize) -> u64 {
        self.search(1).max(self.search(beam))
    }

    /// The peak of a search whose outputs go on until they are cut off.
    fn search(&self, beam: usize) -> u64 {
        // A step reads the state and makes the next, and both are reordered.
        const STATES: u64 = 4;
        const CUT_OFF_AT: usize = 4;
        let tokens = self.tokens();
        let sources = (BATCH_TOKENS / beam / tokens).max(1) as u64;
        let row = self.row_bytes();
        let encoded = tokens as u64 * row / 2 + self.architecture.pair_bytes(self.vocabulary, tokens, 0);
        let hypothesis = row + POOLED * STATES * self.architecture.state_bytes(tokens, CUT_OFF_AT * tokens);
        sources.saturating_mul(encoded + beam as u64 * hypothesis)
    }

    /// The peak of working out costs, which puts a whole batch on the tape.
    pub fn costs(&self) -> u64 {
        let tokens = self.tokens();
        let pair = tokens as u64 * self.row_bytes() + self.architecture.pair_bytes(self.vocabulary, tokens, tokens);
        pair.saturating_mul((BATCH_TOKENS / tokens).max(1) as u64)
    }

    pub fn within_limits(&self) -> Result<(), Fault> {
        let weights = |it: &Self| it.blueprint().count() as u64;
        let of_weights = excess_of_weights(self.blueprint().count()).map(|fault| self.advise(fault, weights));
        let of_memory = || excess_of_memory(self.in_use()).map(|fault| self.advise(fault, Self::in_use));
        of_weights.or_else(of_memory).map_or(Ok(()), Err)
    }

    /// Itself with each of its whole-number keys halved.
    fn halved_keys(&self) -> Vec<(String, Self)> {
        let own = halved_keys(&self.architecture).into_iter();
        let batch = ("batch".to_owned(), Self { batch: self.batch.div_ceil(2), ..self.clone() });
        own.map(|(key, architecture)| (key, Self { architecture, ..self.clone() })).chain([batch]).collect()
    }

    /// Names what lowers the `amount` most when it is halved: a key, the alphabets, or the pairs' length.
    fn advise(&self, fault: Fault, amount: impl Fn(&Self) -> u64) -> Fault {
        let Vocabulary { source_symbols, target_symbols, .. } = self.vocabulary;
        let vocabulary =
            Vocabulary { source_symbols: source_symbols / 2, target_symbols: target_symbols / 2, ..self.vocabulary };
        let fewer = amount(&Self { vocabulary, ..self.clone() });
        // Shorter pairs are differentiated more at a time, which hides what their length costs.
        let single = Self { batch: 1, ..self.clone() };
        let of_single = amount(&Self { length: self.length / 2, ..single.clone() }) as f64 / amount(&single) as f64;
        let shorter = (of_single * amount(self) as f64) as u64;
        let of_data = if shorter < fewer {
            format!("split the long pairs, of {} symbols", thousands(self.length))
        } else {
            let [source, target] = [source_symbols, target_symbols].map(thousands);
            format!("split the text into fewer different symbols than these {source} and {target}")
        };
        let keys = self.halved_keys().into_iter().map(|(key, halved)| (amount(&halved), key));
        match keys.min().filter(|(left, _)| *left as f64 <= WORTH_HALVING * amount(self) as f64) {
            Some((left, key)) if left < fewer.min(shorter) => blame(fault, &key),
            Some((_, key)) => fault.help(format!("{of_data}, or make `{key}` smaller")).under(key),
            None => fault.help(of_data).under("kind"),
        }
    }
}
