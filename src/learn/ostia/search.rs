//! The orders of merging: deciding what becomes of the next waiting state.

use super::frontier::{Decision, Frontier};
use super::recipe::Ostia;
use super::tree::NodeId;
use crate::fst::StateId;

#[derive(Clone, Copy)]
struct Merge {
    waiting: NodeId,
    kept: StateId,
    score: i64,
}

/// The way to one decision, which can be left off between any two trial merges.
#[derive(Default)]
pub struct Search {
    /// The place in the queue of the state being tried.
    place: usize,
    /// How many kept states it has been tried with.
    tried: usize,
    /// Its best merge so far.
    own_best: Option<Merge>,
    /// The best merge of the states before it.
    best: Option<Merge>,
}

impl Search {
    /// Goes on until the decision is made, or the folds have taken about `work` more steps.
    pub fn advance(&mut self, frontier: &mut Frontier, recipe: &Ostia, work: usize) -> Option<Decision> {
        let limit = frontier.fold.work + work;
        while self.place < recipe.candidates.unwrap_or(1)
            && let Some((parent, waiting)) = frontier.waiting.get(self.place)
        {
            let context = frontier.context(parent, waiting);
            for &kept in &frontier.contexts.states(&context)[self.tried..] {
                if frontier.fold.work >= limit {
                    return None;
                }
                self.tried += 1;
                let Some(score) = frontier.fold.score(&mut frontier.tree, waiting, kept) else { continue };
                let Some(min_score) = recipe.min_score else { return Some(Decision(waiting, Some(kept))) };
                if score >= self.own_best.map_or(min_score, |best| best.score + 1) {
                    self.own_best = Some(Merge { waiting, kept, score });
                }
            }
            let Some(merge) = self.own_best else { return Some(Decision(waiting, None)) };
            let best = self.best.filter(|best| best.score >= merge.score).or(Some(merge));
            *self = Self { place: self.place + 1, best, ..Self::default() };
        }
        self.best.map(|best| Decision(best.waiting, Some(best.kept)))
    }
}
