//! The most faithful machine of each size.

use serde::{Deserialize, Serialize};

use super::evidence::Fidelity;
use super::oracle::Example;
use crate::fst::Transducer;

/// A minimal machine, with its fidelity on the fresh inputs.
#[derive(Clone, Serialize, Deserialize)]
pub struct Candidate {
    pub machine: Transducer,
    pub fidelity: Fidelity,
}

impl Candidate {
    pub fn judge(machine: &Transducer, fresh: &[Example]) -> Self {
        let mut fidelity = Fidelity::default();
        fresh.iter().for_each(|example| fidelity.add(example.agrees_with(machine)));
        Self { machine: machine.minimised(), fidelity }
    }

    pub fn states(&self) -> usize {
        self.machine.states.len()
    }

    fn is_as_good_as(&self, other: &Self) -> bool {
        self.states() <= other.states() && self.fidelity.agreed >= other.fidelity.agreed
    }
}

/// Smallest first; each is more faithful than all that are smaller.
#[derive(Default, Serialize, Deserialize)]
pub struct Front(pub Vec<Candidate>);

impl Front {
    /// Between two of one size and fidelity, the `fitting` examples decide.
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

    /// The best fidelity, in %, with at most so many states.
    pub fn best_within(&self, states: usize) -> f64 {
        self.0.iter().rfind(|known| known.states() <= states).map_or(0.0, |known| known.fidelity.percent())
    }

    /// The best once each state has cost `price` points of fidelity; the smallest on a tie.
    pub fn choose(&self, price: f64) -> Option<&Candidate> {
        let loss = |known: &Candidate| price * known.states() as f64 - known.fidelity.percent();
        self.0.iter().min_by(|a, b| loss(a).total_cmp(&loss(b)))
    }
}
