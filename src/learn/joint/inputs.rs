//! What a network sees when it labels a letter. The backward network sees the same of the reversed
//! strings.

use super::keys::{JointRecipe, MAX_HISTORY};
use crate::symbol::Symbol;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Direction {
    Forward,
    Backward,
}

impl Direction {
    /// The place in a string of the letter that comes after `read` others.
    pub fn place(self, read: usize, length: usize) -> usize {
        if self == Self::Forward { read } else { length - 1 - read }
    }
}

pub const DIRECTIONS: [Direction; 2] = [Direction::Forward, Direction::Backward];

/// Numbers the inputs: the bias; a group of letters for each place in the window; one for the set
/// behind it and one for the set ahead; the bigrams behind and ahead; and a group of target symbols
/// for each place in the history. A group of letters closes with the end mark and padding, and one
/// of symbols with padding.
#[derive(Clone)]
pub struct Inputs {
    window: [usize; 2],
    reach: usize,
    bigrams: u32,
    history: usize,
    letter_padding: u32,
    symbol_padding: u32,
    /// The set in which each letter was last met.
    met_in: Vec<u64>,
    sets: u64,
}

/// The target symbols last written, latest first.
#[derive(Clone, Copy, PartialEq)]
pub struct History([u32; MAX_HISTORY]);

impl Inputs {
    pub fn new(keys: &JointRecipe, letters: usize, symbols: usize) -> Self {
        let JointRecipe { window, reach, history, .. } = *keys;
        let letter_padding = letters as u32 + 1;
        let symbol_padding = symbols as u32;
        let bigrams = keys.bigrams as u32;
        Self { window, reach, bigrams, history, letter_padding, symbol_padding, met_in: vec![0; letters + 1], sets: 0 }
    }

    pub fn len(&self) -> usize {
        self.first_of_history() + self.history * (self.symbol_padding as usize + 1)
    }

    fn first_of_history(&self) -> usize {
        1 + (self.window[0] + self.window[1] + 3) * (self.letter_padding as usize + 1) + 2 * self.bigrams as usize
    }

    /// Appends the active inputs that depend on the source alone. Unknown letters have none.
    pub fn of_source(&mut self, letters: &[Symbol], place: usize, active: &mut Vec<u32>) {
        let [behind, ahead] = self.window;
        let group = self.letter_padding + 1;
        let letter_at = |place: usize| letters.get(place).map_or(self.letter_padding, |letter| letter.0);
        let neighbours = [letter_at(place.wrapping_sub(1)), letter_at(place + 1)];
        active.push(0);
        let mut first = 1;
        for offset in 0..=behind + ahead {
            let letter = letter_at((place + offset).wrapping_sub(behind));
            if letter < group {
                active.push(first + letter);
            }
            first += group;
        }
        let before = place.saturating_sub(behind);
        let after = letters.len().min(place + ahead + 1);
        self.of_set(&letters[before.saturating_sub(self.reach)..before], first, active);
        self.of_set(&letters[after..letters.len().min(after + self.reach)], first + group, active);
        for (side, neighbour) in (0..).zip(neighbours).filter(|&(_, neighbour)| neighbour < group) {
            let bigram = letters[place].0.wrapping_mul(group).wrapping_add(neighbour).checked_rem(self.bigrams);
            active.extend(bigram.map(|bigram| first + 2 * group + side * self.bigrams + bigram));
        }
    }

    fn of_set(&mut self, letters: &[Symbol], first: u32, active: &mut Vec<u32>) {
        self.sets += 1;
        for letter in letters {
            if self.met_in.get_mut(letter.index()).is_some_and(|set| std::mem::replace(set, self.sets) != self.sets) {
                active.push(first + letter.0);
            }
        }
    }

    pub fn no_history(&self) -> History {
        History([self.symbol_padding; MAX_HISTORY])
    }

    /// The history once a label is written too.
    pub fn after(&self, History(mut symbols): History, label: &[Symbol], direction: Direction) -> History {
        let write = |symbol: &Symbol| symbols = std::array::from_fn(|i| if i == 0 { symbol.0 } else { symbols[i - 1] });
        match direction {
            Direction::Forward => label.iter().for_each(write),
            Direction::Backward => label.iter().rev().for_each(write),
        }
        History(symbols)
    }

    /// Whether two histories look the same to the network.
    pub fn look_alike(&self, a: &History, b: &History) -> bool {
        (0..self.history).all(|place| a.0[place] == b.0[place])
    }

    /// Appends the active inputs that depend on what has been written.
    pub fn of_history(&self, history: &History, active: &mut Vec<u32>) {
        let first = self.first_of_history() as u32;
        let group = self.symbol_padding + 1;
        let written = history.0[..self.history].iter().enumerate();
        active.extend(written.map(|(place, symbol)| first + place as u32 * group + symbol));
    }
}
