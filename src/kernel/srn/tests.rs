//! Each kernel against a plain loop, on every instruction set.
