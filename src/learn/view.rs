//! The forms in which a model shows its workings. Screens and figures draw these, and so need not
//! know one kind of model from another.

use super::labels::Term;
use crate::fst::StateId;
use crate::recording::Recording;

/// A model's work on one input: a table with a row for each step.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Trace {
    pub columns: Vec<Term>,
    pub steps: Vec<TraceStep>,
    /// Sentences about the whole: its cost, why it was rejected.
    pub remarks: Vec<String>,
    pub timeline: Option<Timeline>,
}

/// When a model that writes as it reads wrote each symbol.
#[derive(Clone, Debug, PartialEq)]
pub struct Timeline {
    /// The input, unless that is symbols.
    pub recording: Option<Recording>,
    /// The input's symbols or frames.
    pub length: usize,
    /// What [`Moment::level`] is called.
    pub gate: &'static str,
    /// One for each step of the trace, and at least one.
    pub moments: Vec<Moment>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Moment {
    pub reads: String,
    /// The symbols or frames that have been read when it is over. End marks take this past the input's length.
    pub read: usize,
    /// How ready the model is to write, from 0 to 1.
    pub level: f32,
    pub written: Option<String>,
}

impl Timeline {
    /// After each moment, how much of the input has been read and is not yet written. Nothing says which part of the
    /// input an output symbol stands for, so each is taken to stand for an equal share.
    pub fn lags(&self) -> Vec<f32> {
        let outputs = self.moments.iter().filter(|moment| moment.written.is_some()).count();
        let mut written = 0;
        let lag = |moment: &Moment| {
            written += usize::from(moment.written.is_some());
            moment.read.min(self.length) as f32 - (written * self.length) as f32 / outputs.max(1) as f32
        };
        self.moments.iter().map(lag).collect()
    }

    /// Says in a few words what the picture is of.
    pub fn summary(&self) -> String {
        if let Some(recording) = &self.recording {
            return recording.frames.signal.duration(self.length);
        }
        let at_writing = self.lags().into_iter().zip(&self.moments).filter(|(_, moment)| moment.written.is_some());
        let lags: Vec<f32> = at_writing.map(|(lag, _)| lag).collect();
        match lags.iter().sum::<f32>() / lags.len() as f32 {
            _ if lags.is_empty() => "writes nothing".to_owned(),
            mean @ ..0.0 => format!("writes {:.1} symbols ahead of what it reads", -mean),
            mean => format!("writes {mean:.1} symbols behind what it reads"),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct TraceStep {
    /// One for each column.
    pub cells: Vec<Cell>,
    /// The place in the input that this step reads.
    pub position: Option<usize>,
    /// It is an ε-step: it reads nothing, and goes on from the step before it or from the start.
    pub is_epsilon: bool,
    /// What a net chose at this step, where it chooses one thing.
    pub written: Option<String>,
    /// Where the step leads in [`Model::machine`](super::Model::machine).
    pub state: Option<StateId>,
    /// Where the step leads in the [`StateSpace`].
    pub point: Option<Vec<f32>>,
    /// How much the step looks at each place of the input, and last at its end; empty if it cannot choose.
    pub attention: Vec<f32>,
    /// The stack that it leaves, top first: the symbol at which each cell was pushed, and how surely it is filled.
    pub stack: Vec<(String, f32)>,
    /// What the step adds to the output, where that is a noisy string.
    pub noisy: Option<NoisySymbol>,
    /// The step went wrong, or is a correction.
    pub marked: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Cell {
    Text(String),
    /// A state of the model's machine.
    State(StateId),
    /// An activation or probability, from 0 to 1.
    Level(f32),
    /// Names with their levels, in the order to show them; the last are dropped if room is short.
    Levels(Vec<(String, f32)>),
    /// A stretch of the input, and which of its places is the current one.
    Window {
        symbols: Vec<String>,
        current: usize,
    },
}

/// An element of a noisy string: the symbol it most resembles, and its length from 0 to 1.
#[derive(Clone, Debug, PartialEq)]
pub struct NoisySymbol {
    pub name: String,
    pub length: f32,
}

/// The states that a network visits.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct StateSpace {
    /// The shortest and longest input that was run.
    pub lengths: [usize; 2],
    /// What the points are marked by: the true states, where the task has an automaton.
    pub classes: Vec<String>,
    pub points: Vec<Point>,
    /// Where the net is proved to be its machine: boxes that no input, however long, leads out of.
    pub boxes: Vec<StateBox>,
}

/// The least and the greatest value of each unit.
pub type StateBox = Vec<[f64; 2]>;

impl StateSpace {
    pub fn units(&self) -> usize {
        self.points.first().map_or(0, |point| point.units.len())
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Point {
    /// Each unit's activation, from 0 to 1.
    pub units: Vec<f32>,
    /// Its place in [`StateSpace::classes`].
    pub class: usize,
}

/// A class of phrases that a model translates alike.
#[derive(Clone, Debug, PartialEq)]
pub struct Category {
    pub name: String,
    pub entries: Vec<CategoryEntry>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct CategoryEntry {
    /// With spaces between its symbols, as is the target.
    pub source: String,
    pub target: String,
    /// How often the training pairs had it.
    pub uses: u32,
}
