//! The orders of merging: deciding what becomes of the next waiting state.

use super::frontier::{Decision, Frontier};
use super::keys::Merging;
use super::sieve::Shortlist;
use super::tree::NodeId;
use crate::fst::StateId;

#[derive(Clone, Copy)]
struct Merge {
    waiting: NodeId,
    kept: StateId,
    score: i64,
}

/// A waiting state that is being tried with the kept states of its class.
struct Candidate {
    waiting: NodeId,
    class: usize,
    untried: Shortlist,
    has_merge: bool,
}

/// The way to one decision, which can be left off between any two trial merges.
#[derive(Default)]
pub struct Search {
    /// How many waiting states, from the front of the queue, have been taken up.
    taken: usize,
    candidate: Option<Candidate>,
    /// The best merge so far of any of them, the earliest on a tie.
    best: Option<Merge>,
}

impl Search {
    /// Goes on until the decision is made, or about `work` more has been done.
    pub fn advance(&mut self, frontier: &mut Frontier, merging: Merging, work: usize) -> Option<Decision> {
        let Frontier { tree, fold, contexts, waiting: queue, .. } = frontier;
        let limit = fold.work + work;
        while fold.work < limit {
            let Some(candidate) = &mut self.candidate else {
                let next = (self.taken < merging.candidates()).then(|| queue.get(self.taken)).flatten();
                let Some((parent, waiting)) = next else {
                    return self.best.map(|best| Decision(best.waiting, Some(best.kept)));
                };
                let Some(class) = contexts.find(&contexts.after(tree, Some(parent), waiting)) else {
                    return Some(Decision(waiting, None));
                };
                let untried = contexts.class(class).shortlist(tree, waiting, merging.min_score().is_some());
                fold.work += untried.work;
                self.candidate = Some(Candidate { waiting, class, untried, has_merge: false });
                self.taken += 1;
                continue;
            };
            // Once a state is known to have a merge, only one that beats every other is of interest.
            let to_beat = self.best.map_or(i64::MIN, |best| best.score);
            let needed = if candidate.has_merge { to_beat + 1 } else { merging.min_score().unwrap_or(i64::MIN) };
            let waiting = candidate.waiting;
            let Some(place) = candidate.untried.next(needed) else {
                if !candidate.has_merge {
                    return Some(Decision(waiting, None));
                }
                self.candidate = None;
                continue;
            };
            let kept = contexts.class(candidate.class).states[place];
            let Some(score) = fold.score(tree, waiting, kept).filter(|&score| score >= needed) else { continue };
            if merging.min_score().is_none() {
                return Some(Decision(waiting, Some(kept)));
            }
            candidate.has_merge = true;
            if score > to_beat {
                self.best = Some(Merge { waiting, kept, score });
            }
        }
        None
    }
}
