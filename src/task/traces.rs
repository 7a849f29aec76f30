//! Whether pairs are the traces of a Mealy machine, or strings with a label each.

use foldhash::HashMap;

use crate::symbol::{Pairs, Symbol};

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
