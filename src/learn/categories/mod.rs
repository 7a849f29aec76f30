//! Word categories (after Vilar, Marzal and Vidal, 1995), as a wrapper round any learner.
//!
//! A class is a list of phrases with their translations. In each training pair such phrases give
//! way to their class's label, and the learner inside sees only that:
//!
//! ```text
//! un círculo grande => a large circle        un ⟨OBJ⟩ ⟨SIZE⟩ => a ⟨SIZE⟩ ⟨OBJ⟩
//! ```
//!
//! The [`classes`] come from a [`file`] or from a [`search`]. The pairs go through a [`rewriting`]. To
//! translate, the [`model`] has the [`labeller`] choose the phrases of the input, lets the model
//! inside translate, and puts the phrases' translations back in place of the labels.

mod classes;
mod file;
mod labeller;
mod learner;
mod model;
mod recipe;
mod rewriting;
mod search;
#[cfg(test)]
mod tests;
mod tokens;
mod trigram;

pub use file::write_categories;
pub use model::load;
pub use recipe::Categories;
