//! The files that machines are kept in.

mod att;
mod dot;
#[cfg(test)]
mod tests;
mod toml;

use std::collections::HashSet;

pub use att::{write_att, write_symbols};
pub use dot::write_dot;
pub use toml::write_toml;

use super::draft::Flaw;
use super::{Transducer, limits};
use crate::fault::Fault;
use crate::input::File;
use crate::text::printable;

/// The machine in a `.dot`, `.att` or `.toml` file.
pub fn read(file: &File) -> Result<Transducer, Fault> {
    let extension = file.path.extension().unwrap_or_default().to_ascii_lowercase();
    let reader = match extension.to_str() {
        Some("dot" | "gv") => dot::read,
        Some("att") => att::read,
        Some("toml") => toml::read,
        _ => {
            return Err(Fault::new(format!("`{}` is not named like a machine file", file.path.display()))
                .help("its name must end in .dot, .att or .toml; `fstprint` turns a compiled machine into .att text"));
        }
    };
    limits::FILE_BYTES.check(file.bytes.len()).map_err(|fault| placed(fault.into(), file, ""))?;
    let text = file.text(encoding_rs::UTF_8)?;
    reader(&text).map_err(|flaw| placed(flaw, file, &text))
}

/// The places of a reader's flaw are lines, counted from 1.
fn placed(Flaw { fault, mut places }: Flaw, file: &File, text: &str) -> Fault {
    let mut fault = Fault { key: Vec::new(), ..*fault };
    if places.is_empty() {
        fault.message = format!("`{}`: {}", file.path.display(), fault.message);
    }
    places.dedup();
    let line = |number: usize| text.lines().nth(number - 1).unwrap_or_default();
    places.into_iter().fold(fault, |fault, number| fault.at_line(&file.path, number, line(number)))
}

/// The line on which a byte of `text` lies.
fn line_at(text: &str, offset: usize) -> usize {
    1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count()
}

/// A name for each state: its own, if all have one that is `fit` and no two are the same.
fn state_names(machine: &Transducer, fit: impl Fn(&str) -> bool) -> Vec<String> {
    let mut seen = HashSet::new();
    let own =
        machine.states.iter().map(|state| state.name.as_ref().filter(|name| fit(name) && seen.insert(*name)).cloned());
    own.collect::<Option<_>>().unwrap_or_else(|| machine.state_ids().map(|state| format!("s{}", state.0)).collect())
}

/// Whether a character could break a line, or steer the terminal that an exported machine is printed on.
fn is_unprintable(c: char) -> bool {
    let mut bytes = [0; 4];
    let text = &*c.encode_utf8(&mut bytes);
    printable(text) != text || matches!(c, '\u{fffe}' | '\u{ffff}')
}
