//! How large a network may be.

use crate::fault::Fault;
use crate::text::{bytes, thousands};

/// The most weights that a network may have.
pub const MAX_WEIGHTS: usize = 100_000_000;
/// The most symbols of a string that a net on the tape takes. Attention costs their square.
pub const MAX_LENGTH: usize = 1_000;
/// The most memory that training one may hold, in bytes.
const MAX_MEMORY: u64 = 2_000_000_000;

fn refusal(message: String, key: &str) -> Fault {
    Fault::new(message).help(format!("make `{key}` smaller")).under(key)
}

/// Refuses too many weights, at the key that is most to blame.
pub fn within_weights(weights: usize, key: &str) -> Result<(), Fault> {
    if weights <= MAX_WEIGHTS {
        return Ok(());
    }
    let [weights, limit] = [weights, MAX_WEIGHTS].map(thousands);
    Err(refusal(format!("this net would have {weights} weights, and the limit is {limit}"), key))
}

pub fn within_memory(needed: u64, key: &str) -> Result<(), Fault> {
    if needed <= MAX_MEMORY {
        return Ok(());
    }
    let [needed, limit] = [needed, MAX_MEMORY].map(bytes);
    Err(refusal(format!("training this net would take {needed} of memory, and the limit is {limit}"), key))
}
