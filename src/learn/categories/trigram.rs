//! A Witten-Bell trigram model of the rewritten training sources.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::tokens::Token;

/// A token, or with `None` the start or the end of the string.
pub type Item = Option<Token>;

pub type Counts = BTreeMap<[Item; 3], u32>;

pub fn count(string: &[Token], counts: &mut Counts) {
    let mut history = [None; 2];
    for next in string.iter().copied().map(Some).chain([None]) {
        *counts.entry([history[0], history[1], next]).or_default() += 1;
        history = [history[1], next];
    }
}

#[derive(Debug, Default)]
struct Followers {
    counts: HashMap<Item, u32>,
    total: u32,
}

/// What follows each history of none, one or two items.
#[derive(Debug)]
pub struct Trigram(HashMap<Vec<Item>, Followers>);

impl Trigram {
    pub fn new(counts: &Counts) -> Self {
        let mut histories: HashMap<_, Followers> = HashMap::default();
        for (items, &count) in counts {
            for start in 0..=2 {
                let followers = histories.entry(items[start..2].to_vec()).or_default();
                *followers.counts.entry(items[2]).or_default() += count;
                followers.total += count;
            }
        }
        Self(histories)
    }

    pub fn has_seen(&self, token: Token) -> bool {
        self.0.get(&[][..]).is_some_and(|all| all.counts.contains_key(&Some(token)))
    }

    /// −ln P(next | history).
    pub fn cost(&self, history: [Item; 2], next: Item) -> f64 {
        let vocabulary = self.0.get(&[][..]).map_or(0, |all| all.counts.len());
        let mut probability = 1.0 / (vocabulary + 1) as f64;
        for followers in (0..=2).rev().map_while(|start| self.0.get(&history[start..])) {
            let count = f64::from(followers.counts.get(&next).copied().unwrap_or(0));
            let kinds = followers.counts.len() as f64;
            probability = (count + kinds * probability) / (f64::from(followers.total) + kinds);
        }
        -libm::log(probability)
    }
}
