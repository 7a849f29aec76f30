//! The most faithful machine of each size.

use serde::{Deserialize, Serialize};

use super::oracle::Example;
use crate::fst::Transducer;

/// A minimal machine, with how it does on the inputs that machines are chosen by.
#[derive(Clone, Serialize, Deserialize)]
pub struct Candidate {
    pub machine: Transducer,
    /// The percentage that it gets right. Since it is chosen by this, it is no fair measure of its fidelity.
    pub score: f64,
}

impl Candidate {
    pub fn judge(machine: &Transducer, held_back: &[Example]) -> Self {
        let agreed = held_back.iter().filter(|example| example.agrees_with(machine)).count();
        Self { machine: machine.minimised(), score: 100.0 * agreed as f64 / held_back.len().max(1) as f64 }
    }

    pub fn states(&self) -> usize {
        self.machine.states.len()
    }

    fn is_as_good_as(&self, other: &Self) -> bool {
        self.states() <= other.states() && self.score >= other.score
    }
}

/// Smallest first; each is more faithful than all that are smaller.
#[derive(Default, Serialize, Deserialize)]
pub struct Front(pub Vec<Candidate>);

impl Front {
    /// Between two of one size and score, the `fitting` examples decide.
    pub fn offer(&mut self, candidate: &Candidate, fitting: &[Example]) {
        let fit = |it: &Candidate| fitting.iter().filter(|example| example.agrees_with(&it.machine)).count();
        let is_rival = |known: &Candidate| candidate.is_as_good_as(known) && known.machine != candidate.machine;
        let stands =
            |known: &Candidate| known.is_as_good_as(candidate) && !(is_rival(known) && fit(candidate) > fit(known));
        if !self.0.iter().any(stands) {
            self.0.retain(|known| !candidate.is_as_good_as(known));
            self.0.push(candidate.clone());
            self.0.sort_by_key(Candidate::states);
        }
    }

    /// The best score with at most so many states.
    pub fn best_within(&self, states: usize) -> f64 {
        self.0.iter().rfind(|known| known.states() <= states).map_or(0.0, |known| known.score)
    }

    /// The place of the best once each state has cost `price` points; the smallest on a tie.
    pub fn choose(&self, price: f64) -> usize {
        let loss = |place: &usize| price * self.0[*place].states() as f64 - self.0[*place].score;
        (0..self.0.len()).min_by(|a, b| loss(a).total_cmp(&loss(b))).unwrap_or(0)
    }
}
