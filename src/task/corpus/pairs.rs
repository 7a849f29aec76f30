//! A list of pairs, wherever it came from: its conflicts, and whether a machine could have given it as traces.

use std::path::PathBuf;

use foldhash::{HashMap, HashMapExt};

use crate::fault::Fault;
use crate::symbol::{Alphabets, Pairs, Strings, Symbol};
use crate::task::limits::{MAX_ALPHABET, MAX_PAIRS, MAX_SYMBOLS, at_most};

/// Pairs with their alphabets, within the limits.
#[derive(Clone, Debug, Default)]
pub struct Corpus {
    pub alphabets: Alphabets,
    pub pairs: Pairs,
    pub origin: Option<Origin>,
}

/// The file that some pairs were read from, and the line of each one's source.
#[derive(Clone, Debug)]
pub struct Origin {
    pub file: PathBuf,
    pub lines: Vec<u32>,
}

impl Origin {
    /// That of some of the pairs.
    pub fn of_rows(&self, rows: &[usize]) -> Self {
        Self { file: self.file.clone(), lines: rows.iter().map(|&row| self.lines[row]).collect() }
    }
}

impl Corpus {
    pub fn over(alphabets: Alphabets) -> Self {
        Self { alphabets, ..Self::default() }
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
        Self { alphabets: Alphabets { source: target, target: source }, pairs: self.pairs.reversed(), ..self }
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

/// How often a pair occurs, and how often the commonest pair with its input does.
#[derive(Clone, Copy)]
pub struct Occurrences {
    pub count: u32,
    pub commonest: u32,
}

/// For each pair.
pub fn occurrences(pairs: &Pairs) -> Vec<Occurrences> {
    let mut counts = HashMap::with_capacity(pairs.len());
    let mut commonest = HashMap::with_capacity(pairs.len());
    for pair in pairs.iter() {
        let count = counts.entry(pair).or_insert(0);
        *count += 1;
        let most = commonest.entry(pair.source).or_insert(0);
        *most = (*count).max(*most);
    }
    pairs.iter().map(|pair| Occurrences { count: counts[&pair], commonest: commonest[pair.source] }).collect()
}

/// For each input with several outputs, its first pair and the first that differs from that.
pub fn conflicts(pairs: &Pairs, first: &[usize]) -> Vec<[usize; 2]> {
    let mut known = vec![false; pairs.len()];
    let differs = |&[first, row]: &[usize; 2]| first != row && pairs.targets().get(first) != pairs.targets().get(row);
    let rows = first.iter().enumerate().map(|(row, &first)| [first, row]);
    rows.filter(differs).filter(|&[first, _]| !std::mem::replace(&mut known[first], true)).collect()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Traces {
    /// An output for each input, which depends only on the inputs up to there.
    Mealy,
    /// One output for the whole string.
    Labelled,
}

/// Why pairs are neither, with the first at fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NoTraces {
    /// Its target has the wrong length for what most pairs are.
    Length { row: usize, most: Traces },
    /// After the same inputs as an earlier pair, it has another output at this position.
    Clash { row: usize, earlier: usize, position: usize },
}

impl Traces {
    /// Looks at these rows, in this order.
    pub fn of(pairs: &Pairs, rows: &[usize]) -> Result<Self, NoTraces> {
        let mut uneven = rows.iter().filter(|&&row| pairs.get(row).source.len() != pairs.get(row).target.len());
        let mut unlabelled = rows.iter().filter(|&&row| pairs.get(row).target.len() != 1);
        if unlabelled.clone().count() < uneven.clone().count() {
            let most = Self::Labelled;
            return unlabelled.next().map_or(Ok(most), |&row| Err(NoTraces::Length { row, most }));
        }
        let first_uneven = uneven.next().copied();

        // For each prefix's number and the next input: the longer prefix's number, and the first row that has it.
        let mut prefixes: HashMap<(usize, Symbol), (usize, usize)> = HashMap::default();
        for &row in rows {
            if Some(row) == first_uneven {
                return Err(NoTraces::Length { row, most: Self::Mealy });
            }
            let pair = pairs.get(row);
            let mut prefix = 0;
            for (position, &input) in pair.source.iter().enumerate() {
                let new = prefixes.len() + 1;
                let (longer, earlier) = *prefixes.entry((prefix, input)).or_insert((new, row));
                if pairs.get(earlier).target[position] != pair.target[position] {
                    return Err(NoTraces::Clash { row, earlier, position });
                }
                prefix = longer;
            }
        }
        Ok(Self::Mealy)
    }
}
