//! Finding a trained model by its name: a run's folder, or `SCENARIO:RUN`.

use std::path::{Path, PathBuf};

use super::{Run, Source};
use crate::eval::Seen;
use crate::fault::Fault;
use crate::learn::Model;

/// Where finished runs lie. A plan knows nothing else of stores.
pub trait Shelf {
    /// The folders in which a run of that scenario may be, the likeliest first.
    fn folders(&self, scenario: &Source, run: &Run) -> Result<Vec<PathBuf>, Fault>;

    /// The model in a run's folder; `None` until the run has finished.
    fn prior(&self, folder: &Path) -> Result<Option<Prior>, Fault>;
}

/// A trained model that another starts from.
pub struct Prior {
    pub model: Box<dyn Model>,
    /// `None` if its file has no such record.
    pub seen: Option<Seen>,
}

/// What a command or a key names as a model.
pub enum Named<'a> {
    Path(PathBuf),
    Run(Source, &'a str),
}

impl<'a> Named<'a> {
    /// Paths are relative to `folder`. `None` if it is neither a path that exists nor `SCENARIO:RUN`.
    pub fn find(folder: &Path, name: &'a str) -> Result<Option<Self>, Fault> {
        if folder.join(name).exists() {
            return Ok(Some(Self::Path(folder.join(name))));
        }
        // A path or an id may have a colon of its own.
        let splits =
            name.match_indices(':').map(|(colon, _)| (Source::find_in(folder, &name[..colon]), &name[colon + 1..]));
        splits.min_by_key(|(source, _)| source.is_err()).map(|(source, id)| Ok(Self::Run(source?, id))).transpose()
    }
}
