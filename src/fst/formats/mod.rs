//! The files that machines are kept in.

mod att;
mod dialect;
mod dot;
#[cfg(test)]
mod tests;
mod toml;

use std::path::Path;

pub use super::weighted::{reserved_in_alignments, write_alignments};
pub use att::{write_att, write_symbols, write_wfst};
pub use dialect::{Dialect, Outputs, Zero};
pub use dot::write_dot;
pub use toml::write_toml;

use self::dialect::Parsed;
use super::draft::PlacedFault;
use super::{Transducer, limits};
use crate::fault::Fault;
use crate::input::File;

/// The first line of a drawing in DOT, whose labels would be misread as symbols.
pub const DRAWING_MARK: &str =
    "// A drawing by translab, with edges grouped. For the machine itself, use --format dot.";

/// The machine in a `.dot`, `.att` or `.toml` file, and warnings about what the file left open.
pub fn read(file: &File, dialect: Dialect) -> Result<(Transducer, Vec<Fault>), Fault> {
    let reader: fn(&str, Dialect) -> Result<Parsed, PlacedFault> = match extension(&file.path).as_str() {
        "dot" | "gv" => dot::read,
        "att" => att::read,
        "toml" => |text, _| toml::read(text).map(Parsed::from),
        _ => {
            return Err(Fault::new(format!("`{}` is not named like a machine file", file.path.display()))
                .help("its name must end in .dot, .att or .toml; `fstprint` turns a compiled machine into .att text"));
        }
    };
    limits::FILE_BYTES.check(file.bytes.len()).map_err(|fault| placed(fault.into(), file, ""))?;
    let text = file.text(encoding_rs::UTF_8)?;
    if text.starts_with(DRAWING_MARK) {
        let fault = Fault::new(format!("`{}` is a drawing, and holds no machine", file.path.display()));
        return Err(fault.help("export the machine with `--format dot`"));
    }
    let Parsed { machine, warnings } = reader(&text, dialect).map_err(|fault| placed(fault, file, &text))?;
    Ok((machine, warnings.into_iter().map(|warning| placed(warning, file, &text)).collect()))
}

/// The extension that gives the format, before any `.gz`.
pub fn extension(path: &Path) -> String {
    let name = path.to_string_lossy().to_lowercase();
    Path::new(name.trim_end_matches(".gz")).extension().unwrap_or_default().to_string_lossy().into_owned()
}

/// The places of a reader's fault are lines, counted from 1.
fn placed(PlacedFault { fault, mut places }: PlacedFault, file: &File, text: &str) -> Fault {
    let mut fault = Fault { key: Vec::new(), ..*fault };
    if places.is_empty() {
        fault.message = format!("`{}`: {}", file.path.display(), fault.message);
    }
    places.dedup();
    let line = |number: usize| text.lines().nth(number - 1).unwrap_or_default();
    places.into_iter().fold(fault, |fault, number| fault.at_line(&file.path, number, line(number)))
}
