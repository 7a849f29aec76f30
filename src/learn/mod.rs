//! Learners and the models they make. Nothing here does I/O or knows of a screen.
//!
//! A kind of learner is a folder with a [`Recipe`] (its settings), a [`Learner`] (training in
//! progress) and a [`Model`] (what has been learned), and one line in [`KINDS`].

mod aligning;
mod categories;
#[cfg(test)]
mod contract;
mod copy;
#[cfg(test)]
mod counts;
mod ctc;
mod dtrnn;
mod earlier;
mod editor;
mod factored;
mod joint;
mod labels;
mod learner;
mod machine;
mod model;
mod neural;
mod ostia;
mod predictions;
mod raam;
mod recipe;
mod red_blue;
mod rpni;
mod seq2seq;
mod srn;
mod stack;
mod stand_ins;
mod trace;
mod transformer;
pub mod view;
mod visits;

pub use categories::{Categories, write_categories};
pub use earlier::{LearnerVersion, RunFacts, version_with_own_search, versions};
pub use labels::{Column, Convergence, Dynamics, Labels, Term};
pub use learner::{Event, LearnError, Learner, Progress, Sample, Step};
pub use model::{Answer, Facts, Model, NoMachine, Note, Provable, Search, Translation};
pub use ostia::data_driven_ostia;
pub use recipe::{Attachment, Keys, Kind, Reads, Recipe, Settings, Start, Take, from_keys, over_preset};
pub use stand_ins::{as_read, with_stand_ins};

use crate::codec::DecodeError;

/// Every kind of model that a scenario can name.
pub static KINDS: &[Kind] = &[
    dtrnn::KIND,
    factored::KIND,
    srn::KIND,
    ostia::KIND,
    rpni::KIND,
    joint::KIND,
    seq2seq::KIND,
    transformer::KIND,
    editor::KIND,
    stack::KIND,
    raam::KIND,
    ctc::KIND,
    copy::KIND,
    predictions::KIND,
];

/// Reads what [`Model::save`] gave for a model of this kind.
pub fn load(kind: &Kind, saved: &[u8]) -> Result<Box<dyn Model>, DecodeError> {
    categories::load(kind, saved).map(with_stand_ins)
}

pub fn kind(name: &str) -> Option<&'static Kind> {
    KINDS.iter().find(|kind| kind.name == name)
}
