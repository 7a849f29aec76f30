//! Inputs that come as often as the task's do, made from its training sources.

use std::collections::BTreeSet;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::oracle::price;
use crate::random::Random;
use crate::symbol::{Strings, Symbol};

/// Two sources are spliced only where they agree in so many symbols.
const OVERLAP: usize = 3;
/// The most source symbols that splices are made from.
const MAX_SYMBOLS: usize = 200_000;
/// With fewer distinct inputs than this, none can be spared from fitting.
const FEWEST_TO_SPLIT: usize = 200;
/// One distinct input in so many is held back, and one in so many is kept fresh.
const HELD_ONE_IN: usize = 6;
const FRESH_ONE_IN: usize = 10;

/// The first two are drawn with repeats, so that each input weighs as it does in the task.
#[derive(Default, Serialize, Deserialize)]
pub struct Inputs {
    /// What machines are made from.
    pub fitting: Vec<Vec<Symbol>>,
    /// What they are chosen by. If there are too few inputs to spare any, these are the same.
    pub held_back: Vec<Vec<Symbol>>,
    /// What their fidelity is measured on, when the search is over.
    pub fresh: Vec<Vec<Symbol>>,
}

impl Inputs {
    /// All but the fresh ones.
    pub fn searched(&self) -> Vec<Vec<Symbol>> {
        Vec::from_iter(BTreeSet::from_iter(self.fitting.iter().chain(&self.held_back)).into_iter().cloned())
    }

    /// Half are sources. The others begin as one source and end as another of the same length.
    pub fn near(sources: &Strings, budget: usize, random: &mut Random) -> Self {
        let mut order: Vec<&[Symbol]> = sources.iter().collect();
        random.shuffle(&mut order);
        let mut endings: HashMap<(&[Symbol], usize), Vec<&[Symbol]>> = HashMap::default();
        let mut symbols = 0;
        for source in &order {
            for cut in 1..source.len() {
                endings.entry(joint(source, cut)).or_default().push(&source[cut..]);
            }
            symbols += source.len();
            if symbols > MAX_SYMBOLS {
                break;
            }
        }

        let mut drawn = Vec::new();
        let mut spent = 0;
        for &source in order.iter().cycle() {
            let mut input = source.to_vec();
            let cut = random.below(source.len());
            if let Some(endings) = endings.get(&joint(source, cut)).filter(|_| random.below(2) == 0) {
                input[cut..].copy_from_slice(endings[random.below(endings.len())]);
            }
            spent += price(&input);
            if spent > budget {
                break;
            }
            drawn.push(input);
        }

        let mut distinct = Vec::from_iter(BTreeSet::from_iter(drawn.iter().cloned()));
        if distinct.len() < FEWEST_TO_SPLIT {
            return Self { held_back: drawn.clone(), fitting: drawn, fresh: Vec::new() };
        }
        random.shuffle(&mut distinct);
        let (fresh, rest) = distinct.split_at(distinct.len() / FRESH_ONE_IN);
        let [is_fresh, is_held] = [fresh, &rest[..distinct.len() / HELD_ONE_IN]].map(BTreeSet::from_iter);
        drawn.retain(|input| !is_fresh.contains(input));
        let (held_back, fitting) = drawn.into_iter().partition(|input| is_held.contains(input));
        Self { fitting, held_back, fresh: fresh.to_vec() }
    }
}

/// What two strings must share to be spliced at a cut: the symbols before it, and the length after it.
fn joint(source: &[Symbol], cut: usize) -> (&[Symbol], usize) {
    (&source[cut.saturating_sub(OVERLAP)..cut], source.len() - cut)
}
