//! A run's model as it stands, for a viewer.

use std::sync::Arc;

use crate::learn::{self, Model};
use crate::scenario::Run;
use crate::store::{Store, StoreError};
use crate::task::Dataset;

/// The trained model, or else the one in the last checkpoint; `None` before there is either.
pub fn latest_model(store: &Store, run: &Run, data: &Dataset) -> Result<Option<Arc<dyn Model>>, StoreError> {
    let folder = store.run(&run.name);
    let folder = if folder.contents()?.is_marked { folder.workplace()? } else { folder };
    // A run that ends writes its model before it removes its checkpoint, so in this order one is found.
    let Some((checkpoint, body)) = folder.checkpoint()? else {
        return Ok(folder.model()?.map(|stored| stored.model.into()));
    };
    let (saved, _) = checkpoint.parts(&body);
    let model = match checkpoint.live.tested {
        None => run.recipe.start(data.training.clone(), run.draw.seed, Some(saved)).map(|start| start.model()),
        Some(_) => learn::load(run.kind, saved).map(Arc::from).map_err(Into::into),
    };
    model.map(Some).map_err(|error| folder.damaged_checkpoint(error))
}
