//! The orders of merging: deciding what becomes of the next blue state.

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};

use super::keys::Rpni;
use super::tree::{Blue, NodeId, Tree};
use crate::fst::StateId;
use crate::task::Traces;

/// The evidence that a nat of precedent is worth.
const PRECEDENT: f64 = 2.0;

/// A blue state, and the red state that it merges into; with none, it becomes red.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Decision(pub NodeId, pub Option<StateId>);

/// `None` once no state is blue.
pub fn decide(tree: &mut Tree, order: Rpni) -> Option<Decision> {
    let mut blues: Vec<Blue> = tree.blue_states().collect();
    tree.work += blues.len();
    let nearness = |blue: &Blue| (blue.depth, blue.parent, blue.read);
    let Rpni::DataDriven { candidates } = order else {
        let blue = blues.into_iter().min_by_key(nearness)?;
        let mut reds = (0..tree.red_states()).map(StateId::from_index);
        return Some(Decision(blue.id, reds.find(|&red| tree.evidence(blue.id, red).is_some())));
    };
    let rank = |blue: &Blue| (Reverse(blue.count), nearness(blue));
    if blues.len() > candidates {
        blues.select_nth_unstable_by_key(candidates, rank);
        blues.truncate(candidates);
    }
    blues.sort_unstable_by_key(rank);

    let mut surest: Option<(f64, Decision)> = None;
    for blue in blues {
        let merges = scored_merges(tree, blue);
        let Some(&(score, red)) = merges.first() else { return Some(Decision(blue.id, None)) };
        let sureness = match tree.traces {
            Traces::Labelled => score,
            // Every edge of a trace is evidence, so a large subtree has much of it for any state that
            // accepts it. What tells is the lead over the next best.
            Traces::Mealy => merges.get(1).map_or(f64::INFINITY, |(next, _)| score - next),
        };
        if surest.is_none_or(|(most, _)| sureness > most) {
            surest = Some((sureness, Decision(blue.id, Some(red))));
        }
        if sureness == f64::INFINITY {
            break;
        }
    }
    surest.map(|(_, decision)| decision)
}

/// The red states that accept a blue one: the best first, and the oldest on a tie.
fn scored_merges(tree: &mut Tree, blue: Blue) -> Vec<(f64, StateId)> {
    let reds = (0..tree.red_states()).map(StateId::from_index);
    let mut merges: Vec<_> = reds.filter_map(|red| Some((tree.evidence(blue.id, red)? as f64, red))).collect();
    if merges.len() > 1 && tree.traces == Traces::Mealy {
        let precedents = tree.precedents(blue);
        for (score, red) in &mut merges {
            *score += PRECEDENT * libm::log(precedents[red.index()]);
        }
    }
    merges.sort_by(|a, b| b.0.total_cmp(&a.0));
    merges
}
