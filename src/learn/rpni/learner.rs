//! RPNI in slices: building the prefix tree, then deciding on one blue state after another.

use crate::eval::Metric;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::keys::Rpni;
use super::order::{Decision, decide};
use super::tree::Tree;
use crate::codec::{self, DecodeError};
use crate::eval::Metrics;
use crate::fault::Fault;
use crate::learn::{Event, LearnError, Learner, Model, Progress, Sample, Step};
use crate::task::{NoTraces, Traces, TrainingSet};
use crate::text::{self, counted};

/// The work in one slice, in edges built or folded. The tests use slices so thin that even their
/// small samples are interrupted at every stage.
const SLICE: usize = if cfg!(test) { 60 } else { 60_000 };

/// What the pairs are, and those to learn from: of an input's several outputs, the most frequent.
pub fn traces(data: &TrainingSet) -> Result<(Traces, Vec<usize>), Fault> {
    let mut rows = data.functional();
    rows.sort_by_key(|&row| data.line(row));
    let message = match Traces::of(&data.pairs, &rows) {
        Ok(traces) => return Ok((traces, rows)),
        Err(NoTraces::Length { row, most }) => {
            let outputs = counted(data.pairs.get(row).target.len(), "output");
            let inputs = counted(data.pairs.get(row).source.len(), "input");
            match most {
                Traces::Mealy => format!("{} is no trace: it has {outputs} for {inputs}", data.place(row)),
                Traces::Labelled => format!("{} has {outputs}, where most have one label", data.place(row)),
            }
        }
        Err(NoTraces::Clash { row, earlier, position }) => {
            let inputs = data.alphabets.source.spell(&data.pairs.get(row).source[..=position]);
            let [output, other] =
                [row, earlier].map(|row| data.alphabets.target.shown(data.pairs.get(row).target[position]));
            let [place, earlier] = [row, earlier].map(|row| data.place(row));
            format!(
                "{place} is no trace of one machine with {earlier}: after `{inputs}` they write `{output}` and `{other}`"
            )
        }
    };
    let help =
        "`rpni` needs an output for each input, or one label for each string; for other pairs use `kind = \"ostia\"`";
    Err(Fault::new(message).help(help).under("kind"))
}

/// A checkpoint. Nearly all the work goes into merges that are only tried, so the tree is built again.
#[derive(Default, Serialize, Deserialize)]
pub struct History {
    /// How many pairs are in the tree.
    added: usize,
    decisions: Vec<Decision>,
}

pub struct Merger {
    order: Rpni,
    data: Arc<TrainingSet>,
    rows: Vec<usize>,
    tree: Tree,
    history: History,
}

/// A merge is tried before it is chosen, so only a checkpoint of other pairs leads here.
fn misfit() -> DecodeError {
    DecodeError::invalid("its merges do not fit the training pairs")
}

impl Merger {
    pub fn new(order: Rpni, data: Arc<TrainingSet>) -> Result<Self, Fault> {
        let (traces, rows) = traces(&data)?;
        Ok(Self { order, data, rows, tree: Tree::new(traces), history: History::default() })
    }

    /// Brings a new learner to where a checkpoint was taken.
    pub fn replay(&mut self, history: History) -> Result<(), DecodeError> {
        while self.history.added < history.added.min(self.rows.len()) {
            self.add_pair();
        }
        for decision in history.decisions {
            let is_blue = self.tree.blue_states().any(|blue| blue.id == decision.0);
            if !is_blue || decision.1.is_some_and(|red| red.index() >= self.tree.red_states()) {
                return Err(misfit());
            }
            self.apply(decision)?;
        }
        Ok(())
    }

    fn add_pair(&mut self) {
        let pair = self.data.pairs.get(self.rows[self.history.added]);
        self.tree.add(pair);
        self.tree.work += 1 + pair.source.len();
        self.history.added += 1;
    }

    fn apply(&mut self, decision: Decision) -> Result<(), DecodeError> {
        match decision {
            Decision(blue, Some(red)) => self.tree.merge(blue, red).ok_or_else(misfit)?,
            Decision(blue, None) => self.tree.make_red(blue),
        }
        self.history.decisions.push(decision);
        Ok(())
    }

    fn sample(&self) -> Event {
        let step = self.history.decisions.len() as f64;
        let size = self.tree.red_states() as u64;
        Event::Sample(Sample { step, cost: self.tree.states_left as f32, size, right: None, grew: false })
    }
}

impl Learner for Merger {
    fn step(&mut self, events: &mut Vec<Event>) -> Result<Step, LearnError> {
        let limit = self.tree.work + SLICE;
        while self.tree.work < limit {
            if self.history.added < self.rows.len() {
                self.add_pair();
                continue;
            }
            events.push(self.sample());
            let Some(decision) = decide(&mut self.tree, self.order) else { return Ok(Step::Finished) };
            self.apply(decision)?;
        }
        Ok(Step::More)
    }

    fn progress(&self) -> Progress {
        let step = self.history.decisions.len() as f64;
        if self.history.added < self.rows.len() {
            return Progress { fraction: 0.0, step, detail: "prefix tree".to_owned() };
        }
        let left = self.tree.states_left;
        let fraction = 1.0 - (left - self.tree.red_states()) as f32 / self.tree.size() as f32;
        let unit = if left == 1 { "state" } else { "states" };
        Progress { fraction, step, detail: format!("{} {unit}", text::compact(left as f64)) }
    }

    fn model(&self) -> Box<dyn Model> {
        Box::new(self.tree.machine(&self.data.alphabets))
    }

    fn save(&self) -> Vec<u8> {
        codec::encode(&self.history)
    }

    fn metrics(&self) -> Metrics {
        let machine = self.tree.machine(&self.data.alphabets);
        [(Metric::States, machine.states.len().into()), (Metric::Edges, machine.edge_count().into())].into()
    }
}
