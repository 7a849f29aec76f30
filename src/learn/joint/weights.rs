//! The two models of a label that alignment estimates, one after the other.

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::corpus::Letters;
use super::keys::JointRecipe;
use super::lattice::Weigh;
use crate::symbol::Symbol;

/// Added to every probability, so that no labelling is impossible.
const FLOOR: f64 = 1e-9;
/// Labels of this many lengths are told apart; longer ones count as the last.
const LENGTHS: usize = 8;
/// Past this many (letter, symbol) combinations, the symbols of a large alphabet share columns.
const MAX_LINKS: usize = 1 << 22;

/// Turns counts into probabilities, and clears them.
fn estimate(counts: &mut [f64], probabilities: &mut [f64]) {
    let total = counts.iter().sum::<f64>().max(FLOOR);
    for (count, probability) in counts.iter_mut().zip(probabilities) {
        *probability = std::mem::take(count) / total + FLOOR;
    }
}

/// A letter chooses its label's length, and then each symbol by itself. With so few parameters,
/// this finds the rough alignment even of rare letters and long labels.
#[derive(Serialize, Deserialize)]
pub struct SymbolWeights {
    /// A power of two.
    columns: usize,
    /// By letter and symbol.
    links: Vec<f64>,
    link_counts: Vec<f64>,
    /// By letter and length.
    lengths: Vec<f64>,
    pub length_counts: Vec<f64>,
}

impl SymbolWeights {
    fn columns(rows: usize, symbols: usize) -> usize {
        symbols.min(MAX_LINKS / rows).next_power_of_two()
    }

    /// About the memory that it takes for so many letters and symbols.
    pub fn bytes(letters: usize, symbols: usize) -> u64 {
        (2 * (letters + 1) * Self::columns(letters + 1, symbols) * size_of::<f64>()) as u64
    }

    pub fn new(keys: &JointRecipe, letters: &Letters, symbols: usize) -> Self {
        let rows = letters.len() + 1;
        let columns = Self::columns(rows, symbols);
        let mut weights = Self {
            columns,
            links: vec![1.0 / symbols.max(1) as f64; rows * columns],
            link_counts: vec![0.0; rows * columns],
            lengths: vec![1.0; rows * LENGTHS],
            length_counts: vec![0.0; rows * LENGTHS],
        };
        for letter in (0..rows).map(Symbol::from_index) {
            if let Some(namesake) = letters.namesake(letter) {
                let link = weights.link(letter, namesake);
                weights.links[link] *= keys.copy_weight;
            }
        }
        weights.penalise(keys);
        weights
    }

    pub fn has_shape_of(&self, other: &Self) -> bool {
        let shape = |w: &Self| [w.columns, w.links.len(), w.link_counts.len(), w.lengths.len(), w.length_counts.len()];
        shape(self) == shape(other)
    }

    fn link(&self, letter: Symbol, symbol: Symbol) -> usize {
        letter.index() * self.columns + (symbol.index() & (self.columns - 1))
    }

    pub fn count_link(&mut self, letter: Symbol, symbol: Symbol, count: f64) {
        let link = self.link(letter, symbol);
        self.link_counts[link] += count;
    }

    pub fn reestimate(&mut self, keys: &JointRecipe) {
        for (counts, links) in self.link_counts.chunks_mut(self.columns).zip(self.links.chunks_mut(self.columns)) {
            estimate(counts, links);
        }
        for (counts, lengths) in self.length_counts.chunks_mut(LENGTHS).zip(self.lengths.chunks_mut(LENGTHS)) {
            estimate(counts, lengths);
        }
        self.penalise(keys);
    }

    /// Discourages empty labels, but for the end mark's.
    fn penalise(&mut self, keys: &JointRecipe) {
        self.lengths.chunks_mut(LENGTHS).rev().skip(1).for_each(|lengths| lengths[0] *= keys.empty_weight);
    }
}

impl Weigh for &SymbolWeights {
    /// The product of its symbols' weights.
    type Label = f64;

    fn empty(&mut self, _letter: Symbol) -> f64 {
        1.0
    }

    fn extend(&mut self, product: f64, letter: Symbol, symbol: Symbol) -> f64 {
        product * self.links[self.link(letter, symbol)]
    }

    fn weigh(&self, product: f64, letter: Symbol, length: usize) -> (f64, u32) {
        let slot = letter.index() * LENGTHS + length.min(LENGTHS - 1);
        (product * self.lengths[slot], slot as u32)
    }
}

/// A letter chooses its label as a whole. The tokens met so far form a trie: the first are the
/// letters with empty labels, and each later one is an earlier one and a symbol more.
#[derive(Serialize, Deserialize)]
pub struct LabelWeights {
    /// How many letters there are, with the end mark.
    roots: usize,
    /// For each token after the roots, the one that it extends and by which symbol.
    parents: Vec<(u32, Symbol)>,
    #[serde(skip)]
    children: HashMap<(u32, Symbol), u32>,
    /// Of the tokens that the last round met.
    weights: Vec<f64>,
    pub counts: Vec<f64>,
}

impl LabelWeights {
    pub fn new(letters: &Letters) -> Self {
        let roots = letters.len() + 1;
        Self { roots, parents: Vec::new(), children: HashMap::default(), weights: Vec::new(), counts: vec![0.0; roots] }
    }

    pub fn len(&self) -> usize {
        self.counts.len()
    }

    /// Rebuilds what is not stored, and says whether what was stored is a trie over these letters.
    pub fn restore(&mut self, letters: &Letters) -> bool {
        let numbered = self.parents.iter().copied().zip(letters.len() as u32 + 1..);
        self.children = numbered.clone().collect();
        self.roots == letters.len() + 1
            && self.len() == self.roots + self.parents.len()
            && numbered.into_iter().all(|((parent, _), token)| parent < token)
    }

    /// A token's letter and label.
    pub fn spell(&self, mut token: u32) -> (Symbol, Vec<Symbol>) {
        let mut label = Vec::new();
        while let Some(place) = (token as usize).checked_sub(self.roots) {
            label.push(self.parents[place].1);
            token = self.parents[place].0;
        }
        label.reverse();
        (Symbol(token), label)
    }

    pub fn reestimate(&mut self, keys: &JointRecipe) {
        let mut letters: Vec<usize> = (0..self.roots).collect();
        for &(parent, _) in &self.parents {
            letters.push(letters[parent as usize]);
        }
        let mut totals = vec![FLOOR; self.roots];
        for (&letter, count) in letters.iter().zip(&self.counts) {
            totals[letter] += count;
        }
        let counted = letters.iter().zip(&mut self.counts);
        self.weights = counted.map(|(&letter, count)| std::mem::take(count) / totals[letter] + FLOOR).collect();
        self.weights[..self.roots - 1].iter_mut().for_each(|empty| *empty *= keys.empty_weight);
    }
}

impl Weigh for LabelWeights {
    /// Its token.
    type Label = u32;

    fn empty(&mut self, letter: Symbol) -> u32 {
        letter.0
    }

    fn extend(&mut self, parent: u32, _letter: Symbol, symbol: Symbol) -> u32 {
        *self.children.entry((parent, symbol)).or_insert_with(|| {
            self.parents.push((parent, symbol));
            self.counts.push(0.0);
            self.counts.len() as u32 - 1
        })
    }

    fn weigh(&self, token: u32, _letter: Symbol, _length: usize) -> (f64, u32) {
        (self.weights.get(token as usize).copied().unwrap_or(FLOOR), token)
    }
}

/// Between the two models: labels are weighed by their symbols, and counted whole.
pub struct Handover<'a>(pub &'a SymbolWeights, pub &'a mut LabelWeights);

impl Weigh for Handover<'_> {
    type Label = (f64, u32);

    fn empty(&mut self, letter: Symbol) -> (f64, u32) {
        (self.0.empty(letter), self.1.empty(letter))
    }

    fn extend(&mut self, (product, token): (f64, u32), letter: Symbol, symbol: Symbol) -> (f64, u32) {
        (self.0.extend(product, letter, symbol), self.1.extend(token, letter, symbol))
    }

    fn weigh(&self, (product, token): (f64, u32), letter: Symbol, length: usize) -> (f64, u32) {
        (self.0.weigh(product, letter, length).0, token)
    }
}
