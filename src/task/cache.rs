//! Keeps the latest datasets and pools, since many runs meet the same pairs.

use std::collections::VecDeque;
use std::sync::{Arc, LazyLock, Mutex, OnceLock};

use super::pool::Pool;
use super::{Conflicts, Dataset, Draw, Task};
use crate::cores::locked;
use crate::fault::Fault;
use crate::memory::{self, Limit};
use crate::text;

/// What each of the two caches may hold besides its latest entry.
const KEPT_BYTES: usize = 64_000_000;
const KEPT_ENTRIES: usize = 64;

/// Draws datasets, and keeps the latest few, since many runs meet the same pairs.
#[derive(Default)]
pub struct Datasets {
    pools: Cache<(blake3::Hash, Draw), Pool>,
    datasets: Cache<(blake3::Hash, Draw, Conflicts), Dataset>,
}

impl Datasets {
    pub fn get(&self, task: &Task, draw: Draw) -> Result<Arc<Dataset>, Fault> {
        refuse_if_too_large(task)?;
        let definition = &task.definition;
        let draw = task.dataset_of(draw);
        self.datasets.get((task.digest, draw, task.keys.conflicts), Dataset::bytes, || {
            let pool =
                self.pools.get((definition.pool_digest(), draw), Pool::bytes, || Pool::draw(definition, draw))?;
            Dataset::cut(&pool, definition, draw.seed, task.keys.conflicts)
        })
    }
}

/// Running out of memory would abort the program without a word.
fn refuse_if_too_large(task: &Task) -> Result<(), Fault> {
    static LIMIT: LazyLock<Option<Limit>> = LazyLock::new(memory::tightest);
    let Some(limit) = LIMIT.filter(|limit| task.memory() > limit.bytes) else { return Ok(()) };
    let need = text::bytes(task.memory());
    let room = text::bytes(limit.bytes);
    let message = format!("drawing the task's pairs needs about {need} of memory, and {} leaves {room}", limit.setter);
    Err(Fault::new(message).help("ask for fewer or shorter pairs, or use a machine with more memory"))
}

/// A value with its size. Whoever asks while another thread is making it waits for that one.
type Slot<T> = OnceLock<(Result<Arc<T>, Fault>, usize)>;

/// The entries, the most recently used first. The latest is kept however large it is, since a large dataset costs
/// most to draw again. Caches from libraries may refuse or evict it at once.
struct Cache<K, T>(Mutex<VecDeque<(K, Arc<Slot<T>>)>>);

impl<K, T> Default for Cache<K, T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: PartialEq, T> Cache<K, T> {
    fn get(&self, key: K, bytes: fn(&T) -> usize, make: impl FnOnce() -> Result<T, Fault>) -> Result<Arc<T>, Fault> {
        let slot = self.slot(key);
        let (value, _) = slot.get_or_init(|| {
            let value = make();
            let size = value.as_ref().map_or(0, bytes);
            (value.map(Arc::new), size)
        });
        value.clone()
    }

    fn slot(&self, key: K) -> Arc<Slot<T>> {
        let mut entries = locked(&self.0);
        let known = entries.iter().position(|(known, _)| *known == key).and_then(|place| entries.remove(place));
        let slot = known.map(|(_, slot)| slot).unwrap_or_default();
        let mut room = KEPT_BYTES;
        entries.truncate(KEPT_ENTRIES);
        entries.retain(|(_, slot)| {
            room.checked_sub(slot.get().map_or(0, |made| made.1)).map(|left| room = left).is_some()
        });
        entries.push_front((key, slot.clone()));
        slot
    }
}
