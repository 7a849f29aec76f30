//! Choosing by weight, without making the same choices twice.

use std::ops::Range;

use crate::random::Random;

/// The search for a new pair ends when this many choices are remembered.
const MAX_BRANCHES: usize = 40_000_000;

/// The one whose stretch holds `point` when the weights are laid end to end; never one without weight.
pub fn choose(weights: impl Iterator<Item = f64>, mut point: f64) -> usize {
    let mut chosen = 0;
    for (place, weight) in weights.enumerate().filter(|(_, weight)| *weight > 0.0) {
        chosen = place;
        point -= weight;
        if point < 0.0 {
            break;
        }
    }
    chosen
}

/// The tree of the choices made so far, with the chance that is left under each. Drawing from it
/// is like dropping repeats, but reaches the hundredth sentence of `S → a S | a` without 2¹⁰⁰ draws.
#[derive(Default)]
pub struct Untried {
    /// A choice's branches lie side by side; the first choice's come first.
    branches: Vec<Branch>,
    /// The present derivation's choices: their branches, and the one taken.
    path: Vec<(Range<usize>, usize)>,
    exhausted: bool,
}

struct Branch {
    chance: f64,
    /// The share of what follows that has not been drawn.
    left: f64,
    /// Where the next choice's branches start, once it has been met.
    next: Option<u32>,
}

impl Untried {
    pub fn has_more(&self) -> bool {
        !self.exhausted && self.branches.len() < MAX_BRANCHES
    }

    fn weights(&self, choice: Range<usize>) -> impl Iterator<Item = f64> {
        self.branches[choice].iter().map(|branch| branch.chance * branch.left)
    }

    pub fn choose(&mut self, chances: &[f64], random: &mut Random) -> usize {
        let end = self.branches.len();
        let start =
            self.path.last().map_or(0, |&(_, taken)| *self.branches[taken].next.get_or_insert(end as u32) as usize);
        if start == end {
            self.branches.extend(chances.iter().map(|&chance| Branch { chance, left: 1.0, next: None }));
        }
        let choice = start..start + chances.len();
        let point = random.fine_unit() * self.weights(choice.clone()).sum::<f64>();
        let rule = choose(self.weights(choice.clone()), point);
        self.path.push((choice, start + rule));
        rule
    }

    /// Takes the derivation just made out of the draw.
    pub fn strike_out(&mut self) {
        let mut left = 0.0;
        while let Some((choice, taken)) = self.path.pop() {
            self.branches[taken].left = left;
            left = self.weights(choice).sum();
        }
        self.exhausted = left == 0.0;
    }
}
