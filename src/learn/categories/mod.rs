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
mod rewriting;
mod search;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use self::classes::Classes;
use self::file::read_classes;
pub use self::file::write_categories;
use self::learner::CategoryLearner;
pub use self::model::load;
use self::rewriting::Rewriting;
use crate::codec;
use crate::fault::Fault;
use crate::input::File;
use crate::learn::{Keys, Labels, LearnError, Recipe, Settings, Start};
use crate::task::{TaskSize, TrainingSet};
use crate::text::counted;

/// The CPU seconds that the search takes for each source word with each target word of a pair.
const SEARCH_EFFORT: f64 = 4e-7;

/// Where a model's classes come from: a file, or with `None` a search of the training pairs.
#[derive(Clone, Debug)]
pub struct Categories(Option<Arc<Classes>>);

impl Categories {
    pub const AUTO: Self = Self(None);

    pub fn read(file: &File) -> Result<Self, Fault> {
        Ok(Self(Some(read_classes(file)?.into())))
    }

    pub fn around(&self, inner: Arc<dyn Recipe>) -> Arc<dyn Recipe> {
        Arc::new(WithCategories { given: self.0.clone(), inner })
    }
}

#[derive(Debug)]
struct WithCategories {
    given: Option<Arc<Classes>>,
    inner: Arc<dyn Recipe>,
}

impl Settings for WithCategories {
    /// Given classes count by what they hold, so that neither a comment nor the file's name retrains a run.
    fn settings(&self) -> Keys {
        let hash = |classes: &Arc<Classes>| format!("blake3:{}", blake3::hash(&codec::encode(classes)));
        let mut settings = self.inner.settings();
        settings.insert("categories".to_owned(), self.given.as_ref().map_or("auto".to_owned(), hash).into());
        settings
    }
}

impl Recipe for WithCategories {
    fn labels(&self) -> Labels {
        self.inner.labels()
    }

    fn chooses_on_dev(&self) -> bool {
        self.inner.chooses_on_dev()
    }

    fn fits(&self, size: &TaskSize) -> Result<(), Fault> {
        self.inner.fits(size)
    }

    fn memory(&self, size: &TaskSize) -> u64 {
        const BYTES_PER_SYMBOL: f64 = 32.0;
        // For each source word and target word that meet, in both directions and in a checkpoint.
        const BYTES_PER_ESTIMATE: f64 = 200.0;
        let symbols = size.pairs as f64 * size.mean_length;
        let meetings = (symbols * size.mean_length).min(size.source_symbols as f64 * size.target_symbols as f64);
        let search = if self.given.is_none() { BYTES_PER_ESTIMATE * meetings } else { 0.0 };
        self.inner.memory(size).saturating_add((BYTES_PER_SYMBOL * symbols + search) as u64)
    }

    fn working_memory(&self, size: &TaskSize, longest: [usize; 2], search: Option<super::Search>) -> u64 {
        self.inner.working_memory(size, longest, search)
    }

    /// Those of the learner inside are about pairs that it will not see.
    fn warnings(&self, data: &TrainingSet) -> Vec<Fault> {
        let Some(given) = &self.given else { return Vec::new() };
        let mut rewriting = Rewriting::new(given.over(data.alphabets.clone()));
        while !rewriting.step(&data.pairs) {}
        let mut is_used = vec![false; given.names.len()];
        for &entry in rewriting.pairs.iter().flat_map(|pair| &pair.read) {
            is_used[given.entries[entry].class.index()] = true;
        }
        let mut idle = given.names.names().iter().zip(is_used).filter(|(_, is_used)| !is_used);
        let Some((first, _)) = idle.next() else { return Vec::new() };
        let others = match idle.count() {
            0 => String::new(),
            count => format!(", nor of {}", counted(count, "other")),
        };
        let fault = Fault::new(format!("no training pair has a phrase of the class `{first}` on both sides{others}"));
        let help = "such a class has no effect; spell its phrases as `translab sample` prints the pairs";
        vec![fault.help(help).under("categories")]
    }

    fn length_warning(&self, data: &TrainingSet, longest: usize) -> Option<Fault> {
        self.inner.length_warning(data, longest)
    }

    fn uses_seed(&self) -> bool {
        self.inner.uses_seed()
    }

    fn effort(&self, size: &TaskSize) -> f64 {
        let search = SEARCH_EFFORT * size.pairs as f64 * size.mean_length * size.mean_length;
        self.inner.effort(size) + if self.given.is_none() { search } else { 0.0 }
    }

    fn start(&self, data: Arc<TrainingSet>, seed: u64, saved: Option<&[u8]>) -> Result<Start, LearnError> {
        let mut learner = CategoryLearner::new(self.inner.clone(), self.given.as_deref(), data, seed);
        if let Some(saved) = saved {
            learner.resume(saved)?;
        }
        Ok(Start::training(learner))
    }
}
