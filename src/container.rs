//! Files that hold their data in some other way than in lines of text: what each is called, and how to convert it.

use std::collections::HashMap;
use std::path::Path;

use encoding_rs::Encoding;
use infer::MatcherType;
use serde::de::IgnoredAny;

use crate::fault::Fault;

/// The bytes in which every binary format has a control character.
const HEAD_BYTES: usize = 1024;
/// A lone JSON object with more fields than this is no record of JSON Lines.
const MOST_FIELDS: usize = 20;

const WITH_PYTHON: &str = "load it in Python, and write its pairs as a table, as pandas does with `to_csv`";

/// The formats of data science that `infer` does not know, by their first bytes.
const DATA_FORMATS: [(&[u8], &str, &str); 9] = [
    (b"PAR1", "a Parquet file", "convert it with pandas: `read_parquet(FILE).to_csv(\"pairs.csv\", index=False)`"),
    (b"ARROW1", "an Arrow file", "convert it with pandas: `read_feather(FILE).to_csv(\"pairs.csv\", index=False)`"),
    (b"\xff\xff\xff\xff", "an Arrow stream", WITH_PYTHON),
    (b"\x89HDF", "an HDF5 file", WITH_PYTHON),
    (b"\x93NUMPY", "a NumPy array", WITH_PYTHON),
    (b"\x80", "a Python pickle", WITH_PYTHON),
    (b"X\n\0\0\0", "R's data", "load it in R, and save its pairs with `write.csv`"),
    (b"RDX", "R's data", "load it in R, and save its pairs with `write.csv`"),
    (b"\xd6\xfd\xb2\x7e", "a compiled machine of OpenFst", "turn it into .att text with `fstprint`"),
];

fn refusal(path: &Path, format: &str, help: &str) -> Result<(), Fault> {
    Err(Fault::new(format!("`{}` is {format}, not lines of text", path.display())).help(help))
}

/// Refuses a binary file. Many formats begin with a few letters, so those count only beside control characters.
pub fn refuse_binary(path: &Path, bytes: &[u8]) -> Result<(), Fault> {
    let head = &bytes[..bytes.len().min(HEAD_BYTES)];
    // The last few control characters are separators, and occur in text.
    let has_controls = head.iter().any(|byte| *byte < 0x1a && !byte.is_ascii_whitespace());
    if Encoding::for_bom(head).is_some() || !has_controls && !head.starts_with(b"%PDF-") {
        return Ok(());
    }
    if let Some((_, format, help)) = DATA_FORMATS.into_iter().find(|(start, ..)| head.starts_with(start)) {
        return refusal(path, format, help);
    }
    let Some(known) = infer::get(bytes).filter(|known| known.matcher_type() != MatcherType::Text) else {
        // UTF-16 has zero bytes too, but never three together.
        let is_binary = head.windows(3).any(|bytes| bytes == [0; 3]);
        let help = "export its contents as plain text, with the program that made it";
        return if is_binary { refusal(path, "a binary file of an unknown format", help) } else { Ok(()) };
    };
    let (format, help) = match known.extension() {
        "zip" => ("a zip archive", "unpack it with `unzip`, and name the file inside"),
        "tar" => ("a tar archive", "unpack it with `tar -xf`, and name the file inside"),
        "7z" => ("a 7-Zip archive", "unpack it with `7z x`, and name the file inside"),
        "bz2" => ("compressed with bzip2", "unpack it with `bunzip2 -k`; only gzip is read as it is"),
        "xz" => ("compressed with xz", "unpack it with `unxz -k`; only gzip is read as it is"),
        "zst" => ("compressed with Zstandard", "unpack it with `unzstd`; only gzip is read as it is"),
        "gz" => ("compressed with gzip twice", "unpack it once, with `gunzip`"),
        "sqlite" => ("an SQLite database", "export a table with `sqlite3 -csv -header FILE 'select * from TABLE'`"),
        "xlsx" | "xls" | "ods" => ("a workbook", "save its sheet as CSV"),
        _ if known.matcher_type() == MatcherType::Audio => {
            ("a recording", "name a table that has the path of each recording, and its transcript")
        }
        other => (&*format!("a .{other} file"), "unpack it, or export its contents as plain text"),
    };
    refusal(path, format, help)
}

/// Refuses text that is one document with a structure of its own. A lone JSON object passes if it `is_record`, going
/// by the names of its fields.
pub fn refuse_document(
    path: &Path,
    text: &str,
    is_record: impl Fn(&HashMap<String, IgnoredAny>) -> bool,
) -> Result<(), Fault> {
    let text = text.trim();
    let begins = |start: &str| text.get(..start.len()).is_some_and(|own| own.eq_ignore_ascii_case(start));
    let last_line = text.rsplit('\n').next().unwrap_or_default().trim();
    let is_closing_tag = last_line.starts_with("</") && last_line.find('>') == Some(last_line.len() - 1);
    if begins("<!doctype html") || begins("<html") {
        refusal(path, "an HTML page", "open its table in a spreadsheet, and save that")
    } else if begins("<?xml") || begins("<") && is_closing_tag {
        refusal(path, "an XML document", "convert it to a table with a pair on each line, as with `xmlstarlet sel`")
    } else if begins("{\\rtf") {
        refusal(path, "an RTF document", "save it as plain text")
    } else if begins("[") && serde_json::from_str::<IgnoredAny>(text).is_ok() {
        refusal(path, "one JSON array", "convert it with `jq -c '.[]'` if it holds objects, or `jq -r '.[] | @tsv'`")
    } else if let Ok(fields) = serde_json::from_str::<HashMap<String, IgnoredAny>>(text)
        && (text.contains('\n') || fields.len() > MOST_FIELDS || !is_record(&fields))
    {
        let help = "if it maps sources to targets, convert it with `jq -r 'to_entries[] | [.key, .value] | @tsv'`; \
            JSON Lines has an object for each pair, on a line of its own";
        refusal(path, "one JSON object", help)
    } else {
        Ok(())
    }
}
