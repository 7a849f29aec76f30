//! Fuzz targets for the parsers that we wrote. Each must read or refuse any bytes, and never panic.
//!
//! `cargo test` makes a short pass. For a longer one, or another, set `FUZZ_CASES` and `FUZZ_SEED`:
//! `FUZZ_CASES=100000 FUZZ_SEED=7 cargo test --lib fuzz`. The targets of private parsers stand beside them.

mod engine;
mod targets;

pub use engine::fuzz;
