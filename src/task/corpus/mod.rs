//! Lists of pairs, and reading them from the user's files.
//!
//! A file's `text` is taken apart into fields by `columns`, `json` or `lines`, and the `collector`
//! turns the fields into `pairs`.

mod collector;
mod columns;
mod json;
mod lines;
mod pairs;
mod reader;
mod table;
mod text;

pub use self::collector::{Reading, expression};
pub use self::columns::{first_full_row, has_usual_names, looks_like_header};
pub use self::json::{Record, is_json};
pub use self::pairs::{Corpus, Origin, conflicts, first_with_input};
pub use self::reader::{Reader, read_file};
pub use self::table::{Row, Table};
pub use self::text::{Text, is_comment};
