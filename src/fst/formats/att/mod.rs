//! AT&T text, as OpenFst, foma and HFST use it: a line for each arc and for each final state.
//!
//! An arc writes one symbol at most, and a final state none. Longer outputs, the initial output and final outputs are
//! chains of ε-arcs.

mod label;
mod read;
mod rows;
mod write;

pub use label::{IDENTITY, UNKNOWN};
pub use read::{read, read_openfst};
pub use rows::{Arc, Row};
pub use write::{write_att, write_symbols, write_wfst};
