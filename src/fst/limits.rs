//! How large a machine may be.

use crate::fault::Fault;
use crate::text;

/// The most there may be of something.
#[derive(Clone, Copy)]
pub struct Limit {
    pub most: usize,
    of: &'static str,
}

pub const STATES: Limit = Limit { most: 2_000_000, of: "states in a machine" };
pub const EDGES: Limit = Limit { most: 5_000_000, of: "edges in a machine" };
/// Folding ε-edges copies a chain of them onto every edge that leads into it, so each copy counts.
pub const WRITTEN: Limit = Limit { most: 50_000_000, of: "symbols on a machine's edges" };
pub const FILE_BYTES: Limit = Limit { most: 250_000_000, of: "bytes in a machine file" };
pub const COVERING_INPUTS: Limit = Limit { most: 2_000_000, of: "inputs in a covering sample" };
pub const COVERING_SYMBOLS: Limit = Limit { most: 30_000_000, of: "input symbols in a covering sample" };

impl Limit {
    pub fn check(self, count: usize) -> Result<(), Fault> {
        if count <= self.most {
            return Ok(());
        }
        Err(Fault::new(format!("too large: the limit is {} {}", text::thousands(self.most), self.of))
            .help("use a smaller machine"))
    }
}
