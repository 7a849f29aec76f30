//! The `translab` program.

fn main() {}
