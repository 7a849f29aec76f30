//! The labellings of one pair, as paths through cells (letters read, target symbols written).

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::symbol::{Pair, Symbol};

/// Weights are kept within this factor of 1, so that no row of cells sums to zero or infinity.
const EXTREME: f64 = 1e100;
/// A cell through which less than this share of the weight passes is left out of later rounds.
const NEGLIGIBLE: f64 = 1e-4;
/// Labellings whose weights are within this factor of each other are tied.
const TIE: f64 = 1.0 + 1e-9;

/// The fewest and most target symbols that may have been written once a letter is read. A pair's
/// bounds, one for each letter, are its *corridor*: neither bound ever falls, and the last two are
/// both the target's length.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Bounds(pub u32, pub u32);

impl Bounds {
    fn cells(self) -> Range<usize> {
        self.0 as usize..self.1 as usize + 1
    }
}

/// The longest label in a pair's lattice, apart from that of its end mark.
pub fn longest_label(pair: Pair<'_>, max_label: usize) -> usize {
    let ratio = pair.target.len().div_ceil((pair.source.len() - 1).max(1));
    max_label.max(ratio + usize::from(ratio > 1))
}

/// The corridor that alignment starts from: the cells within `band` of the diagonal.
pub fn diagonal(pair: Pair<'_>, longest: usize, band: usize) -> impl Iterator<Item = Bounds> {
    let letters = pair.source.len() - 1;
    let length = pair.target.len();
    let bounds = (1..=letters).map(move |read| {
        let middle = read * length / letters;
        Bounds(middle.saturating_sub(band) as u32, (middle + band).min(read * longest).min(length) as u32)
    });
    bounds.chain([Bounds(length as u32, length as u32)])
}

/// Weighs labels by growing them a symbol at a time.
pub trait Weigh {
    type Label: Copy;

    fn empty(&mut self, letter: Symbol) -> Self::Label;
    fn extend(&mut self, label: Self::Label, letter: Symbol, symbol: Symbol) -> Self::Label;
    /// The label's weight, and the place where its expected count is gathered.
    fn weigh(&self, label: Self::Label, letter: Symbol, length: usize) -> (f64, u32);
}

#[derive(Clone, Copy)]
struct Arc {
    from: u32,
    to: u32,
    slot: u32,
    weight: f64,
}

/// The cells that a letter leads to, and the arcs into them.
struct Row {
    cells: Range<usize>,
    arcs: Range<usize>,
    /// How much has been written in the first of the cells.
    written: usize,
}

#[derive(Default)]
pub struct Lattice {
    rows: Vec<Row>,
    arcs: Vec<Arc>,
    /// The weight of the paths into each cell, scaled to sum to 1 in each row.
    forward: Vec<f64>,
    /// What each row was scaled by.
    scales: Vec<f64>,
    /// The share of all paths' weight that passes through each cell.
    shares: Vec<f64>,
}

impl Lattice {
    /// Lays out a pair's arcs, and returns how many there are. Every cell gets an arc onward, if
    /// need be with a label longer than `longest`; that is how the end mark writes a long suffix.
    pub fn lay_out(&mut self, pair: Pair<'_>, corridor: &[Bounds], longest: usize, weights: &mut impl Weigh) -> usize {
        self.rows.clear();
        self.arcs.clear();
        let mut before = 0..1;
        let mut first_before = 0;
        for (&letter, bounds) in pair.source.iter().zip(corridor) {
            let after = bounds.cells();
            let first_after = first_before + before.len();
            let first_arc = self.arcs.len();
            for (from, start) in (first_before as u32..).zip(before) {
                let nearest = start.max(after.start);
                let mut label = weights.empty(letter);
                for &symbol in &pair.target[start..nearest] {
                    label = weights.extend(label, letter, symbol);
                }
                for end in nearest..after.end.min(nearest.max(start + longest) + 1) {
                    if end > nearest {
                        label = weights.extend(label, letter, pair.target[end - 1]);
                    }
                    let (weight, slot) = weights.weigh(label, letter, end - start);
                    let to = (first_after + end - after.start) as u32;
                    self.arcs.push(Arc { from, to, slot, weight: weight.clamp(1.0 / EXTREME, EXTREME) });
                }
            }
            let cells = first_after..first_after + after.len();
            self.rows.push(Row { cells, arcs: first_arc..self.arcs.len(), written: after.start });
            before = after;
            first_before = first_after;
        }
        self.arcs.len()
    }

    fn start_forward(&mut self) -> usize {
        let cells = self.rows.last().map_or(1, |row| row.cells.end);
        self.forward.clear();
        self.forward.resize(cells, 0.0);
        self.forward[0] = 1.0;
        cells
    }

    /// Forward-backward: adds each arc's expected count to its slot, and returns the logarithm of
    /// the weight of all labellings.
    pub fn expect(&mut self, counts: &mut [f64]) -> f64 {
        let cells = self.start_forward();
        self.scales.clear();
        let mut total = 1.0;
        let mut log_total = 0.0;
        for row in &self.rows {
            for arc in &self.arcs[row.arcs.clone()] {
                self.forward[arc.to as usize] += self.forward[arc.from as usize] * arc.weight;
            }
            total *= normalise(&mut self.forward[row.cells.clone()], &mut self.scales);
            if !(1.0 / EXTREME..EXTREME).contains(&total) {
                log_total += libm::log(std::mem::replace(&mut total, 1.0));
            }
        }

        // Going back, a cell's share is divided among its arcs; unlike a weight, it cannot overflow.
        self.shares.clear();
        self.shares.resize(cells, 0.0);
        self.shares[cells - 1] = 1.0;
        for (row, scale) in self.rows.iter().zip(&self.scales).rev() {
            for cell in row.cells.clone() {
                let forward = self.forward[cell];
                self.forward[cell] = if forward > 1.0 / EXTREME { self.shares[cell] * scale / forward } else { 0.0 };
            }
            for arc in &self.arcs[row.arcs.clone()] {
                let share = self.forward[arc.from as usize] * arc.weight * self.forward[arc.to as usize];
                self.shares[arc.from as usize] += share;
                counts[arc.slot as usize] += share;
            }
        }
        log_total + libm::log(total)
    }

    /// After [`Self::expect`]: tells, for a letter's place and a target symbol's, the chance that
    /// the one writes the other. That is the chance that the symbol is written after the letter is
    /// read, less the chance that it was before.
    pub fn links(&self, mut link: impl FnMut(usize, usize, f64)) {
        let mut before = &self.shares[..1];
        let mut written_before = 0;
        for (place, row) in self.rows.iter().enumerate() {
            let after = &self.shares[row.cells.clone()];
            let mut chance = 0.0;
            for written in written_before..row.written + after.len() - 1 {
                chance += before.get(written - written_before).unwrap_or(&0.0);
                chance -= written.checked_sub(row.written).map_or(0.0, |cell| after[cell]);
                link(place, written, chance.max(0.0));
            }
            before = after;
            written_before = row.written;
        }
    }

    /// After [`Self::expect`]: shrinks the corridor to the cells that matter.
    pub fn narrow(&self, corridor: &mut [Bounds]) {
        let mut before = Bounds(0, 0);
        for (row, bounds) in self.rows.iter().zip(corridor) {
            let shares = &self.shares[row.cells.clone()];
            let first = shares.iter().position(|&share| share > NEGLIGIBLE).unwrap_or(0);
            let last = shares.iter().rposition(|&share| share > NEGLIGIBLE).unwrap_or(0);
            *bounds = Bounds(before.0.max((row.written + first) as u32), before.1.max((row.written + last) as u32));
            before = *bounds;
        }
    }

    /// The slots of the heaviest labelling's arcs. On a tie, the later letter takes the shorter label.
    pub fn heaviest(&mut self) -> Vec<u32> {
        let cells = self.start_forward();
        self.scales.clear();
        let mut best = vec![(0, 0); cells];
        for row in &self.rows {
            for arc in &self.arcs[row.arcs.clone()] {
                let weight = self.forward[arc.from as usize] * arc.weight;
                if weight * TIE >= self.forward[arc.to as usize] {
                    self.forward[arc.to as usize] = weight;
                    best[arc.to as usize] = (arc.from as usize, arc.slot);
                }
            }
            normalise(&mut self.forward[row.cells.clone()], &mut self.scales);
        }
        let mut slots = vec![0; self.rows.len()];
        let mut cell = cells - 1;
        for slot in slots.iter_mut().rev() {
            (cell, *slot) = best[cell];
        }
        slots
    }
}

/// Scales a row to sum to 1, notes the factor, and returns what the sum was.
fn normalise(row: &mut [f64], scales: &mut Vec<f64>) -> f64 {
    let sum: f64 = row.iter().sum();
    let scale = 1.0 / sum;
    row.iter_mut().for_each(|weight| *weight *= scale);
    scales.push(scale);
    sum
}
