//! The scenario keys of a joint model.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use smart_default::SmartDefault;

use super::network::TILE;
use crate::fault::Fault;
use crate::learn::neural::MAX_WEIGHTS;
use crate::text::thousands;

/// The most n-grams that the training pairs may hold, counting every order and every occurrence.
const MAX_NGRAMS: usize = 200_000_000;
const MAX_ORDER: usize = 16;
const MAX_HIDDEN: usize = 4096;
const MAX_WINDOW: usize = 32;
const MAX_REACH: usize = 1000;
const MAX_BIGRAMS: usize = 1 << 20;
pub const MAX_HISTORY: usize = 8;
const MAX_BEAM: usize = 1000;

/// Aligns the pairs symbol by symbol, and scores labellings with an n-gram and two small networks.
#[derive(Clone, Debug, SmartDefault, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct JointRecipe {
    /// Reads a Hangul syllable as its two or three letters, unless the targets are in Hangul too.
    #[default = true]
    pub split_syllables: bool,
    /// The most target symbols that one source symbol writes. A pair whose target is many times as
    /// long as its source is allowed one more than that ratio.
    #[default = 3]
    #[schemars(range(min = 1, max = 16))]
    pub max_label: usize,
    /// How many target symbols an alignment may stray from the diagonal.
    #[default = 24]
    #[schemars(range(min = 1, max = 100))]
    pub band: usize,
    /// The factor by which alignment discourages a symbol from writing nothing.
    #[default = 0.1]
    #[schemars(range(min = 1e-6, max = 1))]
    pub empty_weight: f64,
    /// How much likelier alignment at first takes a symbol to write its namesake than another.
    #[default = 100.0]
    #[schemars(range(min = 1, max = 1e6))]
    pub copy_weight: f64,
    /// Rounds of alignment that weigh each symbol of a label by itself.
    #[default = 4]
    #[schemars(range(min = 0, max = 100))]
    pub symbol_rounds: usize,
    /// Rounds of alignment, after those, that weigh whole labels.
    #[default = 3]
    #[schemars(range(min = 1, max = 100))]
    pub label_rounds: usize,

    /// The order of the n-gram.
    #[default = 8]
    #[schemars(range(min = 1, max = MAX_ORDER))]
    pub order: usize,
    /// Kneser-Ney discounts for counts of 1, 2 and more; each above 0 and at most its count.
    #[default([0.8, 1.2, 1.5])]
    #[schemars(inner(range(min = 0, max = 3)))]
    pub discounts: [f32; 3],

    /// Hidden units in each of the two networks.
    #[default = 64]
    #[schemars(range(min = 1, max = MAX_HIDDEN))]
    pub hidden: usize,
    /// How many source symbols a network sees behind the current one, and ahead of it.
    #[default([3, 4])]
    #[schemars(inner(range(min = 0, max = MAX_WINDOW)))]
    pub window: [usize; 2],
    /// How many symbols beyond each end of the window it sees as a set, without their order.
    #[default = 32]
    #[schemars(range(min = 0, max = MAX_REACH))]
    pub reach: usize,
    /// How many inputs stand for the current symbol with the one behind it, and as many for it
    /// with the one ahead; if there are more such bigrams, they share.
    #[default = 1024]
    #[schemars(range(min = 0, max = MAX_BIGRAMS))]
    pub bigrams: usize,
    /// How many of the target symbols last written it sees.
    #[default = 3]
    #[schemars(range(min = 0, max = MAX_HISTORY))]
    pub history: usize,
    /// Passes over the pairs; with 0 the n-gram translates alone.
    #[default = 10]
    #[schemars(range(min = 0, max = 10_000))]
    pub epochs: usize,
    /// The first learning rate, which falls linearly to 0.
    #[default = 0.08]
    #[schemars(range(min = 0, max = 1))]
    pub rate: f32,
    /// The first weights are uniform within this distance of 0.
    #[default = 0.1]
    #[schemars(range(min = 0, max = 1))]
    pub spread: f32,
    /// An error in a probability that is smaller than this changes no weight.
    #[default = 0.02]
    #[schemars(range(min = 0, max = 0.5))]
    pub tolerance: f32,
    /// How many epochs a symbol sits out after all its errors were within the tolerance; three
    /// times as many if they were within an eighth of it.
    #[default = 2]
    #[schemars(range(min = 0, max = 50))]
    pub rest: u8,

    /// The weight of the n-gram's log probability, where each network's has 1. Left out, it is
    /// chosen on held-out pairs.
    #[schemars(range(min = 0, max = 1000))]
    pub ngram_weight: Option<f32>,
    /// The share of the training pairs that are held out until the n-gram's weight is chosen. At
    /// most 1,000 are; if it makes fewer than 100, none is, and the weight is 1.5. It has no effect
    /// if `ngram_weight` is given.
    #[default = 0.05]
    #[schemars(range(min = 0, max = 0.5))]
    pub held_out: f64,
    /// The most labellings that the search keeps.
    #[default = 8]
    #[schemars(range(min = 1, max = MAX_BEAM))]
    pub beam: usize,
    /// The search drops a labelling that is this far behind the best, in log probability averaged
    /// over the n-gram and the forward network.
    #[default = 7.0]
    #[schemars(range(min = 0, max = 1000))]
    pub margin: f32,
}

impl JointRecipe {
    pub fn resolve(keys: Self) -> Result<Self, Fault> {
        for (place, &discount) in keys.discounts.iter().enumerate() {
            let count = place + 1;
            if discount <= 0.0 || discount > count as f32 {
                let message = format!("the discount for a count of {count} must be above 0 and at most {count}");
                return Err(Fault::new(message).help("the default is [0.8, 1.2, 1.5]").under(place).under("discounts"));
            }
        }
        if keys.epochs == 0 && keys.ngram_weight == Some(0.0) {
            let fault = Fault::new("with no epochs and no weight on the n-gram, nothing would be learned");
            return Err(fault.help("raise `epochs` or `ngram_weight`").under("ngram_weight"));
        }
        // `held_out` then has no effect, but runs' names and stored models hold it as 0.
        Ok(if keys.ngram_weight.is_some() { Self { held_out: 0.0, ..keys } } else { keys })
    }

    /// Whether the keys that size a model are in range: stored ones have passed no schema.
    pub(super) fn is_in_range(&self) -> bool {
        (1..=MAX_ORDER).contains(&self.order)
            && (1..=MAX_HIDDEN).contains(&self.hidden)
            && (1..=MAX_BEAM).contains(&self.beam)
            && self.window.iter().all(|&side| side <= MAX_WINDOW)
            && self.reach <= MAX_REACH
            && self.bigrams <= MAX_BIGRAMS
            && self.history <= MAX_HISTORY
    }

    /// Refuses networks that are too large, given the rows of weights in each.
    pub(super) fn check_weights(&self, rows: usize) -> Result<(), Fault> {
        let weights = rows.saturating_mul(2 * self.hidden.next_multiple_of(TILE));
        if weights <= MAX_WEIGHTS {
            return Ok(());
        }
        let weights = thousands(weights);
        let limit = thousands(MAX_WEIGHTS);
        let fault = Fault::new(format!("the networks would have {weights} weights, and the limit is {limit}"));
        Err(fault.help("lower `hidden` or `window`, or split the text into fewer kinds of symbol").under("hidden"))
    }

    /// Refuses an n-gram that is too large, given the tokens that it is counted from.
    pub(super) fn check_ngrams(&self, tokens: usize) -> Result<(), Fault> {
        let ngrams = tokens.saturating_mul(self.order);
        if ngrams <= MAX_NGRAMS {
            return Ok(());
        }
        let ngrams = thousands(ngrams);
        let limit = thousands(MAX_NGRAMS);
        let fault = Fault::new(format!("the pairs hold {ngrams} n-grams, and the limit is {limit}"));
        Err(fault.help("lower `order`, or train on fewer pairs").under("order"))
    }
}
