//! Drawing distinct pairs by a grammar's weights.

use std::ops::Range;

use foldhash::{HashMap, HashSet};

use super::lengths::{LengthChances, Lengths};
use super::rules::{Item, Nonterminal};
use crate::fault::Fault;
use crate::random::Random;
use crate::symbol::{Alphabets, Symbol};
use crate::task::corpus::Corpus;
use crate::task::limits::{MAX_DEPTH, MAX_DERIVATION, MAX_LENGTH};

/// After this many repeats in a row, derivations are remembered so that none comes up twice.
const PATIENCE: usize = 50;
/// The search for a new pair ends after this many rules applied and symbols written.
const MAX_SEARCH: usize = 20_000_000;
/// The same for one of a given length, since each length is searched to its end.
const MAX_SEARCH_OF_LENGTH: usize = 500_000;

/// Draws pairs that it has not drawn before.
pub struct Sampler<'a> {
    symbols: &'a [Nonterminal],
    alphabets: &'a Alphabets,
    random: Random,
    /// Each pair by its [`key`].
    seen: HashSet<Vec<Symbol>>,
    untried: Option<Untried>,
    /// Both sides of every part of the present derivation, and where the unused parts lie.
    written: [Vec<Symbol>; 2],
    parts: Vec<[Range<usize>; 2]>,
    steps: usize,
}

/// A pair as one string: the source's length, the source and the target.
fn key(source: &[Symbol], target: &[Symbol]) -> Vec<Symbol> {
    [&[Symbol::from_index(source.len())], source, target].concat()
}

/// The length that a derivation must write.
#[derive(Clone, Copy)]
struct Goal<'a> {
    chances: &'a LengthChances<'a>,
    length: usize,
}

impl<'a> Sampler<'a> {
    pub fn new(symbols: &'a [Nonterminal], alphabets: &'a Alphabets, seed: u64) -> Self {
        let random = Random::new(seed, "task: sentences");
        Self {
            symbols,
            alphabets,
            random,
            seen: HashSet::default(),
            untried: None,
            written: Default::default(),
            parts: Vec::new(),
            steps: 0,
        }
    }

    /// None of these pairs will be drawn. They may have alphabets of their own.
    pub fn avoid(&mut self, corpus: &Corpus) {
        for pair in corpus.pairs.iter() {
            let source = self.alphabets.source.respell(pair.source, &corpus.alphabets.source);
            let target = self.alphabets.target.respell(pair.target, &corpus.alphabets.target);
            self.seen.extend(source.zip(target).map(|(source, target)| key(&source, &target)));
        }
    }

    /// Fewer than `size` only if no more can be found.
    pub fn draw(&mut self, size: usize, lengths: Option<Lengths>) -> Result<Corpus, Fault> {
        let mut corpus = Corpus::over(self.alphabets.clone());
        self.seen.reserve(size);
        if let Some(lengths) = lengths {
            return self.draw_by_length(corpus, size, lengths);
        }
        while corpus.pairs.len() < size
            && let Some([source, target]) = self.next(None)
        {
            corpus.push(&self.written[0][source], &self.written[1][target])?;
        }
        Ok(corpus)
    }

    /// First a length, as for an automaton, then one of its pairs by the weights.
    fn draw_by_length(&mut self, mut corpus: Corpus, size: usize, lengths: Lengths) -> Result<Corpus, Fault> {
        let chances = LengthChances::new(self.symbols, lengths)?;
        let mut left: Vec<usize> = (lengths.shortest..=lengths.longest).filter(|&it| chances.is_possible(it)).collect();
        let of_any_length = self.untried.take();
        let mut untried: HashMap<usize, Untried> = HashMap::default();
        while corpus.pairs.len() < size && !left.is_empty() {
            let place = self.random.below(left.len());
            let length = left[place];
            self.untried = untried.remove(&length);
            match self.next(Some(Goal { chances: &chances, length })) {
                Some([source, target]) => {
                    corpus.push(&self.written[0][source], &self.written[1][target])?;
                    untried.extend(self.untried.take().map(|tree| (length, tree)));
                }
                None => _ = left.remove(place),
            }
        }
        self.untried = of_any_length;
        Ok(corpus)
    }

    /// How many pairs [`Self::draw`] would give.
    pub fn count(&mut self, size: usize) -> usize {
        (0..size).map_while(|_| self.next(None)).count()
    }

    fn next(&mut self, goal: Option<Goal>) -> Option<[Range<usize>; 2]> {
        let most_work = if goal.is_some() { MAX_SEARCH_OF_LENGTH } else { MAX_SEARCH };
        let mut repeats = 0;
        let mut work = 0;
        while work < most_work && self.untried.as_ref().is_none_or(Untried::has_more) {
            self.written.iter_mut().for_each(Vec::clear);
            self.parts.clear();
            self.steps = 0;
            let derived = self.derive(0, 1, goal);
            self.untried.iter_mut().for_each(Untried::strike_out);
            if let Some([source, target]) = derived
                && self.seen.insert(key(&self.written[0][source.clone()], &self.written[1][target.clone()]))
            {
                return Some([source, target]);
            }
            repeats += 1;
            work += 10 * self.steps + self.written[0].len() + self.written[1].len();
            if repeats == PATIENCE {
                self.untried.get_or_insert_default();
            }
        }
        None
    }

    fn pick(&mut self, chances: &[f64]) -> usize {
        match &mut self.untried {
            _ if chances.len() == 1 => 0,
            Some(untried) => untried.choose(chances, &mut self.random),
            None => choose(chances.iter().copied(), self.random.fine_unit()),
        }
    }

    /// Where the symbol's two sides were written, or `None` past a limit.
    fn derive(&mut self, symbol: usize, depth: usize, goal: Option<Goal>) -> Option<[Range<usize>; 2]> {
        self.steps += 1;
        if depth > MAX_DEPTH || self.steps > MAX_DERIVATION {
            return None;
        }
        let symbols = self.symbols;
        let chosen = match goal {
            Some(Goal { chances, length }) => self.pick(&chances.of_rules(symbol, length)),
            None => self.pick(&symbols[symbol].chances),
        };
        let rule = &symbols[symbol].rules[chosen];
        let lengths =
            goal.map(|goal| goal.chances.share_out(symbol, chosen, goal.length, |chances| self.pick(chances)));
        let first = self.parts.len();
        for (place, &child) in rule.children.iter().enumerate() {
            let goal = goal.zip(lengths.as_ref()).map(|(goal, lengths)| Goal { length: lengths[place], ..goal });
            let part = self.derive(child, depth + 1, goal)?;
            self.parts.push(part);
        }
        let mut spans = [0..0, 0..0];
        for (side, written) in self.written.iter_mut().enumerate() {
            let start = written.len();
            for &item in &rule.sides[side] {
                match item {
                    Item::Word(word) => written.push(word),
                    Item::Child(child) => written.extend_from_within(self.parts[first + child][side].clone()),
                }
                if written.len() > (start + MAX_LENGTH).min(MAX_LENGTH * MAX_DEPTH) {
                    return None;
                }
            }
            spans[side] = start..written.len();
        }
        self.parts.truncate(first);
        Some(spans)
    }
}

/// The search for a new pair ends when this many choices are remembered.
const MAX_BRANCHES: usize = 40_000_000;

/// The one whose stretch holds `point` when the weights are laid end to end; never one without weight.
fn choose(weights: impl Iterator<Item = f64>, mut point: f64) -> usize {
    let mut chosen = 0;
    for (place, weight) in weights.enumerate().filter(|(_, weight)| *weight > 0.0) {
        chosen = place;
        point -= weight;
        if point < 0.0 {
            break;
        }
    }
    chosen
}

/// The tree of the choices made so far, with the chance that is left under each. Drawing from it
/// is like dropping repeats, but reaches the hundredth sentence of `S → a S | a` without 2¹⁰⁰ draws.
#[derive(Default)]
struct Untried {
    /// A choice's branches lie side by side; the first choice's come first.
    branches: Vec<Branch>,
    /// The present derivation's choices: their branches, and the one taken.
    path: Vec<(Range<usize>, usize)>,
    exhausted: bool,
}

struct Branch {
    chance: f64,
    /// The share of what follows that has not been drawn.
    left: f64,
    /// Where the next choice's branches start, once it has been met.
    next: Option<u32>,
}

impl Untried {
    fn has_more(&self) -> bool {
        !self.exhausted && self.branches.len() < MAX_BRANCHES
    }

    fn weights(&self, choice: Range<usize>) -> impl Iterator<Item = f64> {
        self.branches[choice].iter().map(|branch| branch.chance * branch.left)
    }

    fn choose(&mut self, chances: &[f64], random: &mut Random) -> usize {
        let end = self.branches.len();
        let start =
            self.path.last().map_or(0, |&(_, taken)| *self.branches[taken].next.get_or_insert(end as u32) as usize);
        if start == end {
            self.branches.extend(chances.iter().map(|&chance| Branch { chance, left: 1.0, next: None }));
        }
        let choice = start..start + chances.len();
        let point = random.fine_unit() * self.weights(choice.clone()).sum::<f64>();
        let rule = choose(self.weights(choice.clone()), point);
        self.path.push((choice, start + rule));
        rule
    }

    /// Takes the derivation just made out of the draw.
    fn strike_out(&mut self) {
        let mut left = 0.0;
        while let Some((choice, taken)) = self.path.pop() {
            self.branches[taken].left = left;
            left = self.weights(choice).sum();
        }
        self.exhausted = left == 0.0;
    }
}
