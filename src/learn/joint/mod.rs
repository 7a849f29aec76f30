//! The joint learner: an n-gram and two small networks over aligned symbols.
//!
//! A source string is read as *letters*, closed by an end mark. Alignment gives each letter a
//! *label*, a possibly empty target string; a letter with its label is a *token*, and a letter's
//! tokens are its *candidates*. To translate is to choose a candidate for each letter.
//!
//! Training has four stages: [`pairs`] gathers, [`align`] labels, [`ngram`] counts and [`trainer`]
//! fits the networks, pausing once for [`balance`]. [`decode`] searches with what they made, and
//! [`ranking`] searches more widely for other answers.

mod align;
mod balance;
mod corpus;
mod decode;
mod inputs;
mod keys;
mod lattice;
mod learner;
mod letters;
mod model;
mod network;
mod ngram;
mod pairs;
mod ranking;
mod reader;
mod recipe;
mod scorers;
#[cfg(test)]
mod tests;
mod trace;
mod trained;
mod trainer;
mod transducer;
mod weights;

pub use recipe::KIND;
