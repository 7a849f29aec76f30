//! The red-blue loop of state merging (Lang, Pearlmutter and Price, 1998), which `ostia` and `rpni` share.
//!
//! The pairs make a prefix tree. Its root is *red*, and the other children of red states are *blue*. Until no state
//! is blue, one *decision* follows another. The first few blue states are the *candidates*, and each is tried with the
//! red states. The first that has no merge is promoted to red. If all have one, the merge of most merit is made.
//!
//! A kind supplies its [`RedBlueTree`], which ranks the blue states, and tries, scores and makes merges.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::machine::rejecting_all;
use super::{Dynamics, Event, Labels, LearnError, Learner, Model, Progress, Sample, Start, Step, Term};
use crate::codec::{self, DecodeError};
use crate::eval::{Metric, Metrics};
use crate::fst::StateId;
use crate::symbol::Alphabets;
use crate::text;

/// The work in one slice, in edges built or folded. The tests use slices so thin that even their
/// small samples are interrupted at every stage.
const SLICE: usize = if cfg!(test) { 60 } else { 60_000 };
/// The part of the progress bar that building the prefix tree takes.
const BUILDING_SHARE: f32 = 0.1;

/// All but `about`.
pub const LABELS: Labels = Labels {
    about: "",
    terms: &[Term("decision", "One state is merged into another, or else kept.")],
    dynamics: Dynamics::Merging,
    right: "settled",
    step: "decision",
    size: "kept states",
    cost: "states left",
    bulk: Some(Metric::States),
    columns: &[Metric::States],
    convergence: None,
};

/// A machine while it is learned: the red states, with what is left of the prefix tree hanging from them.
pub trait RedBlueTree: Send + 'static {
    /// The number of a state in the prefix tree.
    type Id: Copy + Send + Serialize + DeserializeOwned;
    /// A blue state, and how far its merges have been tried.
    type Candidate: Send;

    /// The candidate of this rank, if there are so many. For each decision the ranks are asked for in order, from 0.
    fn candidate(&mut self, rank: usize) -> Option<Self::Candidate>;

    /// Goes on trying a candidate's merges, and leaves the tree as it was. It may stop with `None` once
    /// [`Self::work`] reaches `limit`. The merge that it proposes must be the best only if that is above `to_beat`.
    fn propose(&mut self, candidate: &mut Self::Candidate, to_beat: f64, limit: usize) -> Option<Proposal<Self::Id>>;

    fn is_blue(&self, state: Self::Id) -> bool;

    fn promote(&mut self, blue: Self::Id);

    /// Merges for good. If that fails, the tree is of no more use.
    fn merge(&mut self, blue: Self::Id, red: StateId) -> Option<()>;

    /// The edges that have been looked at so far. Every decision adds some.
    fn work(&self) -> usize;

    fn counts(&self) -> StateCounts;

    /// The share of the training pairs that the red states translate alone, if the tree keeps track of that.
    fn settled(&self) -> Option<f32> {
        None
    }

    /// The red states and the edges between them.
    fn model(&self) -> Box<dyn Model>;
}

/// What should become of a blue state.
#[derive(Clone, Copy)]
pub struct Proposal<Id> {
    pub blue: Id,
    /// The state that it merges into; with none, it is promoted.
    pub red: Option<StateId>,
    /// The earlier candidate wins a tie. A proposal of infinite merit is taken at once.
    pub merit: f64,
}

impl<Id> Proposal<Id> {
    pub fn certain(blue: Id, red: Option<StateId>) -> Self {
        Self { blue, red, merit: f64::INFINITY }
    }
}

pub struct StateCounts {
    pub in_prefix_tree: usize,
    /// Those that have not been merged away, red or not.
    pub left: usize,
    pub red: usize,
}

/// How far a prefix tree is built.
pub enum Built<T> {
    Share(f32),
    Whole(T),
}

/// A checkpoint. Nearly all the work goes into merges that are only tried, so the tree is not stored: it is
/// built again, and only the merges that were chosen are made again.
#[derive(Serialize, Deserialize)]
struct History<Id> {
    /// Each blue state, and the red one that it was merged into, if any.
    decisions: Vec<(Id, Option<StateId>)>,
    /// The slices of work since the last decision.
    #[serde(default)]
    slices: u32,
}

/// The way to one decision, which can be left off wherever [`RedBlueTree::propose`] can.
struct Choice<T: RedBlueTree> {
    /// How many candidates have made their proposals.
    rank: usize,
    candidate: Option<T::Candidate>,
    best: Option<Proposal<T::Id>>,
}

impl<T: RedBlueTree> Choice<T> {
    const NEW: Self = Self { rank: 0, candidate: None, best: None };

    /// Does up to a slice of work. True once `best` is the decision, or is `None` because no state is blue.
    fn advance(&mut self, tree: &mut T) -> bool {
        let limit = tree.work() + SLICE;
        while tree.work() < limit {
            self.candidate = self.candidate.take().or_else(|| tree.candidate(self.rank));
            let Some(candidate) = &mut self.candidate else { return true };
            let to_beat = self.best.map_or(f64::NEG_INFINITY, |best| best.merit);
            let Some(proposal) = tree.propose(candidate, to_beat, limit) else { break };
            self.candidate = None;
            self.rank += 1;
            if proposal.merit > to_beat {
                self.best = Some(proposal);
            }
            if proposal.merit == f64::INFINITY {
                return true;
            }
        }
        false
    }
}

enum MergerStage<T> {
    Building { build: Box<dyn FnMut(usize) -> Built<T> + Send>, share: f32 },
    Merging(T),
}

/// The learner of a kind that merges states.
pub struct Merger<T: RedBlueTree> {
    alphabets: Alphabets,
    stage: MergerStage<T>,
    choice: Choice<T>,
    history: History<T::Id>,
}

/// A merge is tried before it is chosen, so only a checkpoint of other pairs leads here.
fn misfit() -> DecodeError {
    DecodeError::invalid("its merges do not fit the training pairs")
}

impl<T: RedBlueTree> Merger<T> {
    /// Each call of `build` adds about so many edges to the prefix tree, until that is whole.
    pub fn new(alphabets: Alphabets, build: impl FnMut(usize) -> Built<T> + Send + 'static) -> Self {
        let stage = MergerStage::Building { build: Box::new(build), share: 0.0 };
        Self { alphabets, stage, choice: Choice::NEW, history: History { decisions: Vec::new(), slices: 0 } }
    }

    /// Starts, or goes on from a checkpoint.
    pub fn start(mut self, saved: Option<&[u8]>) -> Result<Start, LearnError> {
        let Some(saved) = saved else { return Ok(Start::training(self)) };
        let History { decisions, slices } = codec::decode(saved)?;
        for &(blue, red) in &decisions {
            while self.tree().is_none() {
                self.step(&mut Vec::new())?;
            }
            let fits = |tree: &T| tree.is_blue(blue) && red.is_none_or(|red| red.index() < tree.counts().red);
            if !self.tree().is_some_and(fits) {
                return Err(misfit().into());
            }
            self.decide(blue, red)?;
        }
        while self.history.slices < slices
            && self.history.decisions.len() == decisions.len()
            && self.step(&mut Vec::new())? == Step::More
        {}
        Ok(Start::training(self))
    }

    fn tree(&self) -> Option<&T> {
        if let MergerStage::Merging(tree) = &self.stage { Some(tree) } else { None }
    }

    fn decide(&mut self, blue: T::Id, red: Option<StateId>) -> Result<(), DecodeError> {
        let MergerStage::Merging(tree) = &mut self.stage else { return Err(misfit()) };
        match red {
            Some(red) => tree.merge(blue, red).ok_or_else(misfit)?,
            None => tree.promote(blue),
        }
        self.choice = Choice::NEW;
        self.history.decisions.push((blue, red));
        self.history.slices = 0;
        Ok(())
    }

    fn sample(&self) -> Option<Event> {
        let tree = self.tree()?;
        let StateCounts { left, red, .. } = tree.counts();
        let step = self.history.decisions.len() as f64;
        Some(Event::Sample(Sample { step, cost: left as f32, size: red as u64, right: tree.settled(), grew: false }))
    }
}

impl<T: RedBlueTree> Learner for Merger<T> {
    fn step(&mut self, events: &mut Vec<Event>) -> Result<Step, LearnError> {
        if let MergerStage::Building { build, share } = &mut self.stage {
            match build(SLICE) {
                Built::Share(built) => *share = built,
                Built::Whole(tree) => self.stage = MergerStage::Merging(tree),
            }
            self.history.slices += 1;
            events.extend(self.sample());
            return Ok(Step::More);
        }
        let limit = self.tree().map_or(0, T::work) + SLICE;
        while let MergerStage::Merging(tree) = &mut self.stage
            && tree.work() < limit
        {
            if !self.choice.advance(tree) {
                self.history.slices += 1;
                break;
            }
            let Some(Proposal { blue, red, .. }) = self.choice.best else { return Ok(Step::Finished) };
            self.decide(blue, red)?;
            events.extend(self.sample());
        }
        Ok(Step::More)
    }

    fn progress(&self) -> Progress {
        let (fraction, detail) = match &self.stage {
            MergerStage::Building { share, .. } => (BUILDING_SHARE * share, "prefix tree".to_owned()),
            MergerStage::Merging(tree) => {
                let StateCounts { in_prefix_tree, left, red } = tree.counts();
                let undecided = (left - red) as f32 / in_prefix_tree as f32;
                let unit = if left == 1 { "state" } else { "states" };
                (1.0 - (1.0 - BUILDING_SHARE) * undecided, format!("{} {unit}", text::compact(left as f64)))
            }
        };
        Progress { fraction, step: self.history.decisions.len() as f64, detail }
    }

    fn model(&self) -> Box<dyn Model> {
        self.tree().map_or_else(|| rejecting_all(&self.alphabets), T::model)
    }

    fn save(&self) -> Vec<u8> {
        codec::encode(&self.history)
    }

    fn metrics(&self) -> Metrics {
        let Ok(machine) = self.model().machine() else { return Metrics::new() };
        [(Metric::States, machine.states.len().into()), (Metric::Edges, machine.edge_count().into())].into()
    }
}
