//! The chance that each symbol writes each length: the inside probabilities, by which a sentence of a
//! given length is drawn directly. Waiting for one would not do: `S → a S | a` writes 40 words once in 2⁴⁰.

use super::rules::{Item, Nonterminal, Rule};
use crate::fault::Fault;
use crate::task::limits::{MAX_DEPTH, MAX_LENGTH_WORK, at_most};

/// The logarithm of no chance.
const NEVER: f64 = f64::NEG_INFINITY;
/// Logarithms of chances have settled when none moves further than this.
const SETTLED: f64 = 1e-6;

/// The lengths asked of one side of a grammar.
#[derive(Clone, Copy)]
pub struct Lengths {
    side: usize,
    pub shortest: usize,
    pub longest: usize,
}

impl Lengths {
    pub fn of_inputs([shortest, longest]: [usize; 2], reverse: bool) -> Self {
        Self { side: reverse.into(), shortest, longest }
    }
}

/// All chances are logarithms, since those of long sentences would underflow.
pub struct LengthChances<'a> {
    symbols: &'a [Nonterminal],
    /// For each symbol and length.
    inside: Vec<Vec<f64>>,
    /// For each symbol and rule.
    rules: Vec<Vec<RuleChances>>,
}

struct RuleChances {
    /// The words that the rule writes itself.
    words: usize,
    /// How often it writes each child.
    copies: Vec<usize>,
    /// For each child and length, the chance that this child and those after it write that length.
    rest: Vec<Vec<f64>>,
}

impl RuleChances {
    fn new(rule: &Rule, lengths: Lengths) -> Self {
        let items = &rule.sides[lengths.side];
        let count = |child| items.iter().filter(|&&item| item == Item::Child(child)).count();
        let copies: Vec<usize> = (0..rule.children.len()).map(count).collect();
        Self {
            words: items.len() - copies.iter().sum::<usize>(),
            rest: vec![vec![NEVER; lengths.longest + 1]; copies.len()],
            copies,
        }
    }

    fn rest(&self, first_child: usize, length: usize) -> f64 {
        match self.rest.get(first_child) {
            Some(chances) => chances[length],
            None if length == 0 => 0.0,
            None => NEVER,
        }
    }

    /// For each length that a child may have, the chance that it and those after it write `length`.
    fn splits(&self, child: usize, inside: &[f64], length: usize) -> Vec<f64> {
        let copies = self.copies[child];
        (0..=length / copies).map(|own| inside[own] + self.rest(child + 1, length - copies * own)).collect()
    }
}

impl<'a> LengthChances<'a> {
    pub fn new(symbols: &'a [Nonterminal], lengths: Lengths) -> Result<Self, Fault> {
        let slots: usize = symbols.iter().flat_map(|symbol| &symbol.rules).map(|rule| rule.children.len()).sum();
        let work = slots.saturating_mul(lengths.longest.saturating_mul(lengths.longest));
        at_most(work, MAX_LENGTH_WORK, "for the slots in a grammar's rules times the square of its longest input")
            .map_err(|fault| fault.help("ask for shorter ones").under("lengths"))?;
        let of_rules = |symbol: &Nonterminal| symbol.rules.iter().map(|rule| RuleChances::new(rule, lengths)).collect();
        let rules = symbols.iter().map(of_rules).collect();
        let mut chances = Self { symbols, inside: vec![vec![NEVER; lengths.longest + 1]; symbols.len()], rules };
        for length in 0..=lengths.longest {
            // A child may write all of its parent's length, so each length depends on itself.
            for _ in 0..MAX_DEPTH {
                if !chances.improve(length) {
                    break;
                }
            }
        }
        Ok(chances)
    }

    /// Works out one length's chances from what is known so far, and says whether they moved.
    fn improve(&mut self, length: usize) -> bool {
        let mut moved = false;
        for symbol in (0..self.symbols.len()).rev() {
            for (rule, chances) in self.symbols[symbol].rules.iter().zip(&mut self.rules[symbol]) {
                for (place, &child) in rule.children.iter().enumerate().rev() {
                    chances.rest[place][length] = log_sum(&chances.splits(place, &self.inside[child], length));
                }
            }
            let chance = log_sum(&self.through_rules(symbol, length));
            moved |= chance > self.inside[symbol][length] + SETTLED;
            self.inside[symbol][length] = chance;
        }
        moved
    }

    fn through_rules(&self, symbol: usize, length: usize) -> Vec<f64> {
        let through = |(rule, &chance): (&RuleChances, &f64)| {
            length.checked_sub(rule.words).map_or(NEVER, |rest| libm::log(chance) + rule.rest(0, rest))
        };
        self.rules[symbol].iter().zip(&self.symbols[symbol].chances).map(through).collect()
    }

    /// Whether the grammar has a sentence of this length.
    pub fn is_possible(&self, length: usize) -> bool {
        self.inside[0][length] > NEVER
    }

    /// The chance of each of a symbol's rules, given that it writes this length.
    pub fn of_rules(&self, symbol: usize, length: usize) -> Vec<f64> {
        normalised(self.through_rules(symbol, length))
    }

    /// A length for each child of a rule that is to write `length`; `pick` chooses by chances.
    pub fn share_out(
        &self,
        symbol: usize,
        rule: usize,
        length: usize,
        mut pick: impl FnMut(&[f64]) -> usize,
    ) -> Vec<usize> {
        let chances = &self.rules[symbol][rule];
        let children = &self.symbols[symbol].rules[rule].children;
        let mut left = length - chances.words;
        let mut lengths = Vec::with_capacity(children.len());
        for (place, &child) in children.iter().enumerate() {
            let own = match place + 1 == children.len() {
                true => left / chances.copies[place],
                false => pick(&normalised(chances.splits(place, &self.inside[child], left))),
            };
            left -= chances.copies[place] * own;
            lengths.push(own);
        }
        lengths
    }
}

/// ln Σ eˣ, with `libm` so that every machine draws the same sentences.
fn log_sum(logs: &[f64]) -> f64 {
    let largest = logs.iter().copied().fold(NEVER, f64::max);
    let total: f64 = logs.iter().filter(|&&log| log > NEVER).map(|log| libm::exp(log - largest)).sum();
    largest + libm::log(total)
}

fn normalised(logs: Vec<f64>) -> Vec<f64> {
    let total = log_sum(&logs);
    logs.into_iter().map(|log| libm::exp(log - total)).collect()
}
