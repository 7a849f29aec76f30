//! Lists of pairs, and reading them from the user's files.

mod collector;
mod columns;
mod lines;
mod table;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use encoding_rs::{Encoding, UTF_8};
use foldhash::{HashMap, HashMapExt};
use serde::{Serialize, Serializer};

use self::collector::Collector;
pub use self::columns::{first_full_row, has_usual_names, looks_like_header};
pub use self::table::{Row, Table};
use super::keys::SplitKeys;
use super::limits::{MAX_ALPHABET, MAX_LINE_BYTES, MAX_PAIRS, MAX_SYMBOLS, at_most};
use super::tokens::Tokens;
use crate::fault::Fault;
use crate::input::{File, Files};
use crate::symbol::{Alphabets, Pairs, Strings, Symbol};

/// Pairs with their alphabets, within the limits.
#[derive(Debug, Default)]
pub struct Corpus {
    pub alphabets: Alphabets,
    pub pairs: Pairs,
}

impl Corpus {
    pub fn over(alphabets: Alphabets) -> Self {
        Self { alphabets, pairs: Pairs::default() }
    }

    pub fn push(&mut self, source: &[Symbol], target: &[Symbol]) -> Result<(), Fault> {
        let held = |side: &Strings| side.symbols().len();
        let symbols = (held(self.pairs.sources()) + source.len()).max(held(self.pairs.targets()) + target.len());
        at_most(self.pairs.len() + 1, MAX_PAIRS, "pairs")?;
        at_most(symbols, MAX_SYMBOLS, "symbols on one side of all the pairs")?;
        at_most(self.alphabets.source.len().max(self.alphabets.target.len()), MAX_ALPHABET, "symbols in an alphabet")
            .map_err(|fault| fault.help("split the text into smaller symbols with `tokens`, such as \"chars\""))?;
        self.pairs.push(source.iter().copied(), target.iter().copied());
        Ok(())
    }

    pub fn reversed(self) -> Self {
        let Alphabets { source, target } = self.alphabets;
        Self { alphabets: Alphabets { source: target, target: source }, pairs: self.pairs.reversed() }
    }

    /// Of sources and targets together.
    pub fn mean_length(&self) -> f64 {
        self.pairs.symbol_count() as f64 / (2 * self.pairs.len().max(1)) as f64
    }
}

/// For each pair, the first one that has its input.
pub fn first_with_input(pairs: &Pairs) -> Vec<usize> {
    let mut first = HashMap::with_capacity(pairs.len());
    pairs.sources().iter().enumerate().map(|(row, source)| *first.entry(source).or_insert(row)).collect()
}

/// For each input with several outputs, its first pair and the first that differs from that.
pub fn conflicts(pairs: &Pairs, first: &[usize]) -> Vec<[usize; 2]> {
    let mut known = vec![false; pairs.len()];
    let differs = |&[first, row]: &[usize; 2]| first != row && pairs.targets().get(first) != pairs.targets().get(row);
    let rows = first.iter().enumerate().map(|(row, &first)| [first, row]);
    rows.filter(differs).filter(|&[first, _]| !std::mem::replace(&mut known[first], true)).collect()
}

/// A corpus that the user wrote, and what was noticed while reading it.
#[derive(Debug)]
pub struct Reading {
    pub corpus: Arc<Corpus>,
    /// How many distinct inputs it has.
    pub inputs: usize,
    /// The first few inputs with several outputs.
    pub conflicts: Vec<Fault>,
    pub warnings: Vec<Fault>,
    /// Each file's path, and the hash of its bytes.
    pub files: Vec<(PathBuf, blake3::Hash)>,
    /// Of the pairs alone, so that saving a file another way retrains nothing.
    digest: blake3::Hash,
}

impl Serialize for Reading {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.digest.to_hex())
    }
}

/// How a task reads its written pairs.
pub struct Reader<'a> {
    pub files: &'a mut Files,
    /// As the files have the sides, whether or not they are then reversed.
    pub tokens: &'a Tokens,
    pub reverse: bool,
}

impl Reader<'_> {
    /// Reads `pairs`, `file`, or `source` and `target`; `folder` gives the folder of each of these keys.
    pub fn read<'p>(&mut self, keys: &SplitKeys, folder: impl Fn(&str) -> &'p Path) -> Result<Arc<Reading>, Fault> {
        let collector = Collector::new(self.tokens, self.reverse);
        if let Some(pairs) = &keys.pairs {
            return lines::inline(pairs, collector).map(Arc::new);
        }
        let mut files = Vec::new();
        for (key, path) in [("file", &keys.file), ("source", &keys.source), ("target", &keys.target)] {
            if let Some(path) = path {
                files.push((key, self.files.read(&folder(key).join(path)).map_err(|fault| fault.under(key))?));
            }
        }
        let paths: Vec<_> = files.iter().map(|(_, file)| file.path.as_os_str()).collect();
        let layout = SplitKeys { size: None, shuffle: None, ..keys.clone() };
        self.files.derive(super::digest(&(paths, layout, self.tokens, self.reverse)), || {
            let texts = files.iter().map(|(key, file)| Text::decode(file, key, keys));
            let mut reading = match (&texts.collect::<Result<Vec<_>, _>>()?[..], &keys.pattern) {
                ([text], Some(pattern)) => lines::matching(text, pattern, collector),
                ([text], None) => columns::read(text, keys, collector),
                ([sources, targets], _) => lines::parallel(sources, targets, collector),
                _ => Err(Fault::new("name a `file`, or both a `source` and a `target`")),
            }?;
            reading.files = files.iter().map(|(_, file)| (file.path.clone(), file.digest)).collect();
            Ok(reading)
        })
    }
}

/// A file's text, with `\n` for line ends and nothing on the lines that are skipped.
pub struct Text<'a> {
    pub path: &'a Path,
    /// The key that names the file.
    key: &'a str,
    pub text: String,
}

impl<'a> Text<'a> {
    pub fn decode(file: &'a File, key: &'a str, keys: &SplitKeys) -> Result<Self, Fault> {
        let encoding = keys.encoding.as_ref().map_or(Ok(UTF_8), |label| {
            Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| {
                let help = "use a name such as \"utf-8\", \"utf-16le\", \"latin1\", \"windows-1250\" or \"shift_jis\"";
                Fault::new(format!("`{label}` is not a known encoding")).help(help).under("encoding")
            })
        })?;
        let advice = "name its encoding with the key `encoding`, as in `encoding = \"latin1\"`, or save it as UTF-8";
        let mut text = file.text(encoding).map_err(|fault| fault.help(advice).under(key))?;
        let skipped = text.split_inclusive('\n').take(keys.skip.unwrap_or(0));
        let (lines, bytes) = skipped.fold((0, 0), |(lines, bytes), line| (lines + 1, bytes + line.len()));
        text.replace_range(..bytes, &"\n".repeat(lines));
        let text = Self { path: &file.path, key, text };
        text.check_lines().map(|()| text)
    }

    fn check_lines(&self) -> Result<(), Fault> {
        if let Some(place) = self.text.find('\0') {
            let help = "save it as plain text; if it is UTF-16, say so with `encoding = \"utf-16le\"`";
            let fault = Fault::new(format!("`{}` is not text: it holds a zero byte", self.path.display())).help(help);
            return Err(self.at(self.line_at(place), fault));
        }
        for (number, line) in (1..).zip(self.text.lines()) {
            let within =
                at_most(line.len(), MAX_LINE_BYTES, "bytes in a line").and(at_most(number, MAX_PAIRS, "lines"));
            within.map_err(|fault| self.at(number, fault))?;
        }
        Ok(())
    }

    /// The number of the line that holds this byte.
    fn line_at(&self, place: usize) -> usize {
        self.text[..place].split('\n').count()
    }

    /// Shows a line under the fault.
    fn show(&self, number: usize, fault: Fault) -> Fault {
        const SHOWN_CHARS: usize = 200;
        let line = self.text.lines().nth(number - 1).unwrap_or_default();
        fault.at_line(self.path, number, &line.chars().take(SHOWN_CHARS).collect::<String>())
    }

    /// Points the fault at a line, and at the key that names the file.
    fn at(&self, number: usize, fault: Fault) -> Fault {
        self.show(number, fault).under(self.key)
    }

    pub fn no_pairs(&self) -> Fault {
        Fault::new(format!("`{}` holds no pairs", self.path.display())).under(self.key)
    }

    /// The lines that are not blank, with their numbers.
    pub fn lines(&self) -> impl Iterator<Item = (usize, &str)> {
        (1..).zip(self.text.lines()).filter(|(_, line)| !super::tokens::trim(line).is_empty())
    }
}
