//! Learners and the models they make. Nothing here does I/O or knows of a screen.
//!
//! A kind of learner is a folder with a [`Recipe`] (its scenario keys), a [`Learner`] (training in
//! progress) and a [`Model`] (what has been learned), and one line in [`KINDS`].

mod categories;
#[cfg(test)]
mod contract;
mod copy;
mod dtrnn;
mod editor;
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
mod rpni;
mod seq2seq;
mod srn;
mod stack;
mod transformer;
pub mod view;
mod visits;

pub use categories::{Categories, load, write_categories};
pub use labels::{Column, Convergence, Dynamics, Labels, Term};
pub use learner::{Event, LearnError, Learner, Progress, Sample, Step};
pub use model::{Answer, Facts, Model, NoMachine, Note, Translation};
pub use ostia::data_driven_ostia;
pub use recipe::{Attachment, Kind, Method, Recipe, Take};

/// Every kind of model that a scenario can name.
pub static KINDS: &[Kind] = &[
    Kind::of::<dtrnn::Dtrnn>(),
    Kind::of::<srn::Srn>(),
    Kind::of::<ostia::Ostia>(),
    Kind::of::<rpni::Rpni>(),
    Kind::of::<joint::JointRecipe>(),
    Kind::of::<seq2seq::Recipe>(),
    Kind::of::<transformer::Recipe>(),
    Kind::of::<editor::Recipe>(),
    Kind::of::<stack::Recipe>(),
    Kind::of::<raam::Recipe>(),
    Kind::of::<copy::CopyRecipe>(),
    Kind::of::<predictions::PredictionsRecipe>(),
];

pub fn kind(name: &str) -> Option<&'static Kind> {
    KINDS.iter().find(|kind| kind.name == name)
}
