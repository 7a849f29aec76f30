//! A grammar's symbols and rules, by number.

use serde::Serialize;

use crate::symbol::Symbol;

#[derive(Debug, Default, Serialize)]
pub struct Nonterminal {
    pub rules: Vec<Rule>,
    /// One for each rule; they add up to 1.
    pub chances: Vec<f64>,
}

#[derive(Debug, Serialize)]
pub struct Rule {
    /// The symbols to derive, once each.
    pub children: Vec<usize>,
    pub sides: [Vec<Item>; 2],
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub enum Item {
    Word(Symbol),
    /// A place in [`Rule::children`].
    Child(usize),
}
