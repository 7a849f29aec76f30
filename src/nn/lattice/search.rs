//! Prefix beam search (Graves and Jaitly 2014): the likeliest outputs of a lattice, each summed over its alignments.

use indexmap::{IndexMap, IndexSet};

use super::{BLANK, Lattice};
use crate::nn::Token;

/// An output so far: the number of the prefix that it extends, and its last token.
type Prefix = (usize, Token);

const EMPTY: Prefix = (usize::MAX, BLANK);

/// A prefix's probability, by whether the last slot was blank or had its last token.
#[derive(Clone, Copy, Default)]
struct Chances {
    blank: f64,
    token: f64,
}

impl Chances {
    fn total(self) -> f64 {
        self.blank + self.token
    }
}

impl Lattice {
    /// Up to `beam` outputs, the likeliest first as far as the search can tell.
    pub fn likeliest(&self, beam: usize) -> Vec<Vec<Token>> {
        // Only the prefixes that have been in the beam are numbered.
        let mut numbered: IndexSet<Prefix, foldhash::fast::RandomState> = IndexSet::default();
        let mut live = vec![(EMPTY, Chances { blank: 1.0, token: 0.0 })];
        for slot in 0..self.slots() {
            let p = |token: Token| f64::from(self.slot(slot)[token]);
            let mut tokens = Vec::from_iter(BLANK + 1..self.probabilities.columns());
            tokens.sort_by(|&a, &b| p(b).total_cmp(&p(a)));
            tokens.truncate(beam);

            let mut next: IndexMap<Prefix, Chances, foldhash::fast::RandomState> = IndexMap::default();
            for &(prefix, chances) in &live {
                let (number, _) = numbered.insert_full(prefix);
                let merging = if self.rules.merges_repeats { prefix.1 } else { BLANK };
                let same = next.entry(prefix).or_default();
                same.blank += chances.total() * p(BLANK);
                if merging != BLANK {
                    same.token += chances.token * p(merging);
                }
                for &token in &tokens {
                    let before = if token == merging { chances.blank } else { chances.total() };
                    next.entry((number, token)).or_default().token += before * p(token);
                }
            }

            live = next.into_iter().filter(|(_, chances)| chances.total() != 0.0).collect();
            live.sort_by(|a, b| b.1.total().total_cmp(&a.1.total()));
            live.truncate(beam);
            // Only their ratios matter, and unscaled they would underflow.
            let best = live.first().map_or(1.0, |(_, chances)| chances.total());
            for (_, Chances { blank, token }) in &mut live {
                (*blank, *token) = (*blank / best, *token / best);
            }
        }
        let spelled = |(last, _): (Prefix, Chances)| {
            let prefixes = std::iter::successors(Some(last), |&(shorter, _)| numbered.get_index(shorter).copied());
            let mut output: Vec<_> = prefixes.map(|(_, token)| token).filter(|&token| token != BLANK).collect();
            output.reverse();
            output
        };
        live.into_iter().map(spelled).collect()
    }
}
