//! OSTIA in slices: building the prefix tree, then deciding on one waiting state after another.

use crate::eval::Metric;
use std::mem;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::frontier::{Decision, Frontier};
use super::keys::Ostia;
use super::model::Learned;
use super::prefix_tree::Builder;
use super::search::Search;
use crate::codec::{self, DecodeError};
use crate::eval::Metrics;
use crate::learn::{Event, LearnError, Learner, Model, Progress, Sample, Step};
use crate::random::Random;
use crate::task::TrainingSet;
use crate::text;

/// The work in one slice, in edges built or folded. The tests use slices so thin that even their
/// small samples are interrupted at every stage.
const SLICE: usize = if cfg!(test) { 60 } else { 60_000 };
/// The part of the progress bar that building the prefix tree takes.
const BUILDING_SHARE: f32 = 0.1;

/// A checkpoint. Nearly all the work goes into merges that fail, so the tree is not stored: it is
/// built again, and only the merges that were chosen are done again.
#[derive(Default, Serialize, Deserialize)]
pub struct History {
    decisions: Vec<Decision>,
    /// The slices of work since the last decision.
    slices: u32,
}

#[derive(Default)]
enum Stage {
    #[default]
    New,
    Building(Builder),
    Merging(Box<Frontier>, Search),
}

pub struct Merger {
    recipe: Ostia,
    data: Arc<TrainingSet>,
    seed: u64,
    stage: Stage,
    history: History,
}

/// The search tries a merge before it chooses it, so only a checkpoint of other pairs leads here.
fn misfit() -> DecodeError {
    DecodeError::invalid("its merges do not fit the training pairs")
}

impl Merger {
    pub fn new(recipe: Ostia, data: Arc<TrainingSet>, seed: u64) -> Self {
        Self { recipe, data, seed, stage: Stage::New, history: History::default() }
    }

    /// Brings a new learner to where a checkpoint was taken.
    pub fn replay(&mut self, history: History) -> Result<(), DecodeError> {
        for &decision in &history.decisions {
            while self.frontier().is_none() {
                self.advance();
            }
            self.decide(decision).ok_or_else(misfit)?;
        }
        while self.history.slices < history.slices && !self.is_finished() && self.advance().is_none() {}
        Ok(())
    }

    fn frontier(&self) -> Option<&Frontier> {
        if let Stage::Merging(frontier, _) = &self.stage { Some(frontier) } else { None }
    }

    fn is_finished(&self) -> bool {
        self.frontier().is_some_and(|frontier| frontier.waiting.len() == 0)
    }

    /// Each input symbol's place in the order of symbols.
    fn ranks(&self) -> Vec<u32> {
        let mut ranks: Vec<u32> = (0..self.data.alphabets.source.len() as u32).collect();
        if self.recipe.shuffle_symbols {
            Random::new(self.seed, "ostia symbol order").shuffle(&mut ranks);
        }
        ranks
    }

    /// Does one slice of work, or less if that leads to a decision.
    fn advance(&mut self) -> Option<Decision> {
        self.history.slices += 1;
        let mut decision = None;
        self.stage = match mem::take(&mut self.stage) {
            Stage::New => Stage::Building(Builder::new(self.data.clone(), self.ranks(), self.recipe.prefer_copies)),
            Stage::Building(mut builder) => match builder.advance(SLICE) {
                true => Stage::Merging(Box::new(Frontier::new(builder.finish(), &self.recipe)), Search::default()),
                false => Stage::Building(builder),
            },
            Stage::Merging(mut frontier, mut search) => {
                decision = search.advance(&mut frontier, self.recipe.merging, SLICE);
                Stage::Merging(frontier, search)
            }
        };
        decision
    }

    fn decide(&mut self, decision: Decision) -> Option<()> {
        let Stage::Merging(frontier, search) = &mut self.stage else { return None };
        *search = Search::default();
        self.history.decisions.push(decision);
        self.history.slices = 0;
        frontier.apply(decision)
    }

    fn sample(&self) -> Option<Event> {
        let frontier = self.frontier()?;
        Some(Event::Sample(Sample {
            step: self.history.decisions.len() as f64,
            cost: frontier.states_left as f32,
            size: frontier.tree.kept().len() as u64,
            right: Some(frontier.settled()),
            grew: false,
        }))
    }

    fn learned(&self) -> Learned {
        Learned::new(&self.data.alphabets, self.frontier().map(|frontier| &frontier.tree), self.recipe.prices())
    }
}

impl Learner for Merger {
    fn step(&mut self, events: &mut Vec<Event>) -> Result<Step, LearnError> {
        match self.frontier().map(|frontier| frontier.fold.work + SLICE) {
            None => {
                self.advance();
                events.extend(self.sample());
            }
            Some(limit) => {
                while !self.is_finished()
                    && self.frontier().is_some_and(|frontier| frontier.fold.work < limit)
                    && let Some(decision) = self.advance()
                {
                    self.decide(decision).ok_or_else(misfit)?;
                    events.extend(self.sample());
                }
            }
        }
        Ok(if self.is_finished() { Step::Finished } else { Step::More })
    }

    fn progress(&self) -> Progress {
        let (fraction, detail) = match &self.stage {
            Stage::New => (0.0, "prefix tree".to_owned()),
            Stage::Building(builder) => (BUILDING_SHARE * builder.fraction(), "prefix tree".to_owned()),
            Stage::Merging(frontier, _) => {
                let undecided = (frontier.states_left - frontier.tree.kept().len()) as f32 / frontier.tree.len() as f32;
                let unit = if frontier.states_left == 1 { "state" } else { "states" };
                let detail = format!("{} {unit}", text::compact(frontier.states_left as f64));
                (1.0 - (1.0 - BUILDING_SHARE) * undecided, detail)
            }
        };
        Progress { fraction, step: self.history.decisions.len() as f64, detail }
    }

    fn model(&self) -> Box<dyn Model> {
        Box::new(self.learned())
    }

    fn save(&self) -> Vec<u8> {
        codec::encode(&self.history)
    }

    fn metrics(&self) -> Metrics {
        let machine = self.learned().machine;
        [(Metric::States, machine.states.len().into()), (Metric::Edges, machine.edge_count().into())].into()
    }
}
