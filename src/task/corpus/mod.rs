//! Lists of pairs, and reading them from the user's files.
//!
//! A file's `text` is taken apart into fields by `columns`, `json` or `lines`, and the `collector`
//! turns the fields into `pairs`. What the keys leave open is settled in `infer`, and nowhere else.

mod collector;
mod columns;
pub mod infer;
mod json;
mod lines;
mod pairs;
mod reader;
mod table;
mod text;

pub use self::collector::{Reading, expression};
pub use self::json::Record;
pub use self::pairs::{Corpus, Origin, conflicts, first_with_input};
pub use self::reader::{Reader, read_file};
pub use self::table::Row;
pub use self::text::{Text, is_comment};
