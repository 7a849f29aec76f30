//! The files that machines are kept in.

use super::Transducer;
use crate::fault::Fault;
use crate::input::File;

/// The machine in a `.dot`, `.att` or `.toml` file.
pub fn read(_file: &File) -> Result<Transducer, Fault> {
    todo!()
}

pub fn write_dot(_machine: &Transducer) -> String {
    todo!()
}

pub fn write_att(_machine: &Transducer) -> String {
    todo!()
}

/// One table for both sides of [`write_att`]'s text.
pub fn write_symbols(_machine: &Transducer) -> String {
    todo!()
}

pub fn write_toml(_machine: &Transducer) -> String {
    todo!()
}
