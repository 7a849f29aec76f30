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

    /// Half are sources. The others begin as one source and end as another.
    pub fn near(sources: &Strings, budget: usize, random: &mut Random) -> Self {
        let distinct = |drawn: &[Vec<Symbol>]| Vec::from_iter(BTreeSet::from_iter(drawn.iter().cloned()));
        let mut drawn = spliced(sources, budget, close_joint, random);
        // A machine that is chosen by the very inputs that it was made from has often just learned those by heart.
        if distinct(&drawn).len() < FEWEST_TO_SPLIT {
            drawn = spliced(sources, budget, loose_joint, random);
        }
        let mut distinct = distinct(&drawn);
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

/// What two strings must share to be spliced at a cut: some symbols before it, and a number that goes by what is after it.
type Joint<'a> = (&'a [Symbol], usize);

/// Keeps the length, and seldom makes an input that the task could not have.
fn close_joint(source: &[Symbol], cut: usize) -> Joint<'_> {
    (&source[cut.saturating_sub(OVERLAP)..cut], source.len() - cut)
}

fn loose_joint(source: &[Symbol], cut: usize) -> Joint<'_> {
    (&source[cut.saturating_sub(1)..cut], 0)
}

/// None is shorter or longer than all the sources.
fn spliced(
    sources: &Strings,
    budget: usize,
    joint: fn(&[Symbol], usize) -> Joint<'_>,
    random: &mut Random,
) -> Vec<Vec<Symbol>> {
    let mut order: Vec<&[Symbol]> = sources.iter().collect();
    random.shuffle(&mut order);
    let mut endings: HashMap<Joint<'_>, Vec<&[Symbol]>> = HashMap::default();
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

    let lengths = sources.iter().map(<[Symbol]>::len).min().unwrap_or(0)..=sources.longest();
    let mut drawn = Vec::new();
    let mut spent = 0;
    for &source in order.iter().cycle() {
        let cut = random.below(source.len());
        let endings = endings.get(&joint(source, cut)).filter(|_| random.below(2) == 0);
        let ending = endings
            .map(|endings| endings[random.below(endings.len())])
            .filter(|it| lengths.contains(&(cut + it.len())));
        let input = [&source[..cut], ending.unwrap_or(&source[cut..])].concat();
        spent += price(&input);
        if spent > budget {
            break;
        }
        drawn.push(input);
    }
    drawn
}
