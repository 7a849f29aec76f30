//! What a learner has learned.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::view::{Category, StateBox, StateSpace, Trace};
use super::visits;
use crate::eval::Metric;
use crate::fst::{Alignments, Rejection, StateId, Transducer, WeightedTransducer};
use crate::nn::Export;
use crate::symbol::{Alphabet, Alphabets, Pair, Symbol};
use crate::task::{Dataset, TrainingSet};

/// Names with their values.
pub type Facts = Vec<(&'static str, String)>;

/// Translates, and describes itself in views that belong to no one kind.
pub trait Model: Send + Sync {
    /// The alphabets it was trained on. An input may also hold higher symbols, unknown to it.
    fn alphabets(&self) -> &Alphabets;

    /// One translation for each input, whatever else is in the batch. `alphabets` extends the
    /// model's own; a model that writes symbols it was not trained on adds them there.
    fn translate(&self, inputs: &[&[Symbol]], alphabets: &mut Alphabets) -> Vec<Translation>;

    /// Outputs among which the `count` cheapest other than the translation should be, in any order and perhaps
    /// with repeats; `None` if this kind cannot rank. The input is not one that the model rejects.
    fn rivals(&self, _input: &[Symbol], _count: usize, _alphabets: &mut Alphabets) -> Option<Vec<Vec<Symbol>>> {
        None
    }

    /// For each pair, −ln p(target | source), or infinity if the model cannot write it; `None` if this kind has
    /// no costs. Every cost that is shown comes from here, and depends on its pair alone.
    fn costs(&self, _pairs: &[Pair<'_>], _alphabets: &Alphabets) -> Option<Vec<f32>> {
        None
    }

    /// The same model with its costs fitted to the pairs that it was trained on, with this label smoothing;
    /// `None` if this kind needs no such fit.
    fn calibrated(&self, _smoothing: f32, _data: &Arc<TrainingSet>) -> Option<Box<dyn Model>> {
        None
    }

    /// The same model with another search; `None` if its kind has no [search keys](super::Kind::search_keys).
    fn with_search(&self, _search: Search) -> Option<Box<dyn Model>> {
        None
    }

    /// False only for a model that is a list of someone else's translations, and lacks this input.
    fn covers(&self, _input: &[Symbol], _alphabets: &Alphabets) -> bool {
        true
    }

    /// Whether it has a better way with this symbol, which training never had, than to read a
    /// [stand-in](super::as_read). A model that copies such symbols has.
    fn has_own_reading(&self, _name: &str) -> bool {
        false
    }

    /// The model and nothing else: the run's fingerprint is the hash of these bytes.
    fn save(&self) -> Vec<u8>;

    /// Its shape, as a few names and values: ("hidden units", "140").
    fn facts(&self) -> Facts;

    /// The translations of test pairs, and how many of the pairs meet each criterion of the model's
    /// own; those are reported as percentages.
    fn examine(&self, pairs: &[Pair<'_>], alphabets: &mut Alphabets) -> (Vec<Translation>, Vec<(Metric, usize)>) {
        let inputs: Vec<_> = pairs.iter().map(|pair| pair.source).collect();
        (self.translate(&inputs, alphabets), Vec::new())
    }

    /// The machine that it is, or that can be read off its states.
    fn machine(&self) -> Result<Transducer, NoMachine> {
        Err(NoMachine::NotFiniteState)
    }

    /// The weighted transducer that it is, or that is a part of it.
    fn weighted_transducer(&self) -> Option<WeightedTransducer> {
        None
    }

    /// How it aligned its training pairs.
    fn alignments(&self) -> Option<Alignments> {
        None
    }

    /// Whether it is its [`machine`](Self::machine). If not, the two may translate differently.
    fn is_machine(&self) -> bool {
        false
    }

    /// Itself, if it is a net of a kind that has proofs.
    fn provable(&self) -> Option<&dyn Provable> {
        None
    }

    /// Its word categories, and the model inside them, which reads and writes their labels.
    fn categories(&self) -> Option<(Vec<Category>, &dyn Model)> {
        None
    }

    /// Its work on one input, step by step, beside the target if that is known.
    fn trace(&self, _input: &[Symbol], _target: Option<&[Symbol]>, _alphabets: &Alphabets) -> Option<Trace> {
        None
    }

    /// The states it visits on training strings or, if `longer`, on longer ones.
    fn state_space(&self, data: &Dataset, longer: bool) -> Option<StateSpace> {
        visits::state_space(data, longer, &|input| self.trace(input, None, &data.alphabets))
    }

    /// A network's weights, and the settings that are needed to run them.
    fn export(&self) -> Option<Export> {
        None
    }
}

/// A net that can be proved to be a machine.
pub trait Provable: Model {
    /// Tries to prove that it writes what the machine writes, for every input that the machine accepts. The proof is
    /// boxes that its state never leaves; to find none shows nothing. The machine is minimal, and its alphabets extend
    /// the net's.
    fn prove(&self, machine: &Transducer) -> Option<Vec<StateBox>>;
}

impl dyn Model + '_ {
    /// Its states on strings of the training lengths and then, if there are any, on longer ones.
    pub fn state_spaces(&self, data: &Dataset) -> Vec<StateSpace> {
        let space = |longer| self.state_space(data, longer).filter(|space| !space.points.is_empty());
        [false, true].into_iter().map_while(space).collect()
    }

    /// Up to `count` distinct answers for one input: its translation, and then the others, cheapest first. A
    /// rejected input has none. `None` if this kind cannot rank.
    pub fn rank(&self, input: &[Symbol], count: usize, alphabets: &mut Alphabets) -> Option<Vec<Answer>> {
        self.costs(&[], alphabets)?;
        let translation = self.translate(&[input], alphabets).pop()?;
        if translation.is_rejected() {
            return Some(Vec::new());
        }
        self.rank_after(input, translation.output, count, alphabets)
    }

    /// The same for an input whose translation is known.
    pub fn rank_after(
        &self,
        input: &[Symbol],
        translation: Vec<Symbol>,
        count: usize,
        alphabets: &mut Alphabets,
    ) -> Option<Vec<Answer>> {
        let mut outputs = vec![translation];
        for rival in self.rivals(input, count.saturating_sub(1), alphabets)? {
            if !outputs.contains(&rival) {
                outputs.push(rival);
            }
        }
        let pairs: Vec<_> = outputs.iter().map(|target| Pair { source: input, target }).collect();
        let costs = self.costs(&pairs, alphabets)?;
        let mut answers = outputs.into_iter().zip(costs).map(|(output, cost)| Answer { output, cost });
        let own = answers.next();
        let mut others: Vec<_> = answers.filter(|answer| answer.cost.is_finite()).collect();
        others.sort_by(|a, b| a.cost.total_cmp(&b.cost));
        Some(own.into_iter().chain(others).take(count).collect())
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Translation {
    /// Empty if the input was rejected.
    pub output: Vec<Symbol>,
    pub note: Option<Note>,
}

/// The values of a kind's [search keys](super::Kind::search_keys).
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Search {
    pub beam: usize,
    /// For a kind that also drops the outputs that cost this much more than the best.
    pub margin: Option<f32>,
}

/// One of the ranked translations of an input.
#[derive(Clone, Debug, PartialEq)]
pub struct Answer {
    pub output: Vec<Symbol>,
    /// As [`Model::costs`] gives it.
    pub cost: f32,
}

/// The cost of an output that can be written in ways of these costs: −ln Σ e^−cost.
pub fn cost_of_any(ways: &[f32]) -> f32 {
    let least = ways.iter().copied().fold(f32::INFINITY, f32::min);
    if least.is_infinite() {
        return least;
    }
    let cost = least - libm::logf(ways.iter().map(|cost| libm::expf(least - cost)).sum());
    if cost <= 0.0 { 0.0 } else { cost }
}

/// What was unusual about a translation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Note {
    /// There is no translation. It counts as wrong, and as empty for word accuracy.
    Rejected(Rejection),
    /// The input was rejected, and translated after this many edits to it.
    Corrected { edits: usize },
    /// The net had not ended its output when it reached the cap on its length.
    Capped,
    /// The net did not ask for input within its allowance of ε-cycles, and was made to go on.
    Forced,
}

impl Translation {
    pub fn is_rejected(&self) -> bool {
        matches!(self.note, Some(Note::Rejected(_)))
    }

    /// The output, unless the input was rejected.
    pub fn accepted(&self) -> Option<&[Symbol]> {
        (!self.is_rejected()).then_some(&self.output)
    }
}

impl From<Vec<Symbol>> for Translation {
    fn from(output: Vec<Symbol>) -> Self {
        Self { output, note: None }
    }
}

impl From<Result<Vec<Symbol>, Rejection>> for Translation {
    fn from(result: Result<Vec<Symbol>, Rejection>) -> Self {
        result.map_or_else(|why| Self { output: Vec::new(), note: Some(Note::Rejected(why)) }, Self::from)
    }
}

impl Note {
    pub fn explain(self, input: &[Symbol], source: &Alphabet) -> String {
        self.explain_naming(input, source, |state| state.0.to_string())
    }

    /// With the states called what a picture of this machine calls them.
    pub fn explain_in(self, machine: &Transducer, input: &[Symbol], source: &Alphabet) -> String {
        self.explain_naming(input, source, |state| machine.state_label(state))
    }

    fn explain_naming(self, input: &[Symbol], source: &Alphabet, name: impl Fn(StateId) -> String) -> String {
        match self {
            Self::Rejected(rejection) => format!("rejected: {}", rejection.explain(input, source, name)),
            Self::Corrected { edits } => format!("after {} to the input", crate::text::counted(edits, "correction")),
            Self::Capped => "cut off: the net never ended its output".to_owned(),
            Self::Forced => "forced on: AdvIn stayed low too long".to_owned(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum NoMachine {
    #[error("this kind of model is not a finite-state machine")]
    NotFiniteState,
    #[error(
        "a model with categories is not one machine: the whole input decides which phrases become labels, and their \
         translations wait in queues"
    )]
    Categories,
    #[error("extraction did not close within {limit} states")]
    DidNotClose { limit: usize },
}
