//! A grammar's symbols and rules, by number, and what can be known of them without drawing a sentence.

use serde::Serialize;

use crate::fault::Fault;
use crate::symbol::Symbol;
use crate::task::limits::{MAX_DEPTH, MAX_DERIVATION, MAX_LENGTH, at_most};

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

/// Derivations past the depth limit are dropped. If there were many, the rest would not follow the weights.
const LEAST_CHANCE_OF_ENDING: f64 = 0.9;

/// Works out a value for each symbol from its children's, for derivations one rule deeper each
/// round. Says too whether the values settled within the depth limit.
fn deepen<T: Clone + PartialEq>(
    symbols: &[Nonterminal],
    none: T,
    deeper: impl Fn(&Nonterminal, &[T]) -> T,
) -> (Vec<T>, bool) {
    let mut values = vec![none; symbols.len()];
    for _ in 0..MAX_DEPTH {
        let next: Vec<T> = symbols.iter().map(|symbol| deeper(symbol, &values)).collect();
        if next == values {
            return (values, true);
        }
        values = next;
    }
    (values, false)
}

/// For each symbol, the least that `cost` gives for any derivation within the depth limit.
fn cheapest(symbols: &[Nonterminal], cost: impl Fn(&Rule, &[f64]) -> f64) -> Vec<f64> {
    let least = |symbol: &Nonterminal, costs: &[f64]| {
        symbol.rules.iter().map(|rule| cost(rule, costs)).fold(f64::INFINITY, f64::min)
    };
    deepen(symbols, f64::INFINITY, least).0
}

pub fn check_ending(symbols: &[Nonterminal], names: &[String]) -> Result<(), Fault> {
    let at = |symbol: usize, fault: Fault| fault.under(&names[symbol]).under("rules");
    let steps = cheapest(symbols, |rule, steps| rule.children.iter().fold(1.0, |sum, &child| sum + steps[child]));
    // The last one is the farthest from the start, and so the nearest to the cause.
    if let Some(endless) = steps.iter().rposition(|steps| steps.is_infinite()) {
        let name = &names[endless];
        let fault =
            Fault::new(format!("`{name}` never ends: it has no derivation within the depth limit of {MAX_DEPTH}"));
        return Err(at(endless, fault.help(format!("give it a rule that does not lead back to `{name}`"))));
    }
    at_most(steps[0] as usize, MAX_DERIVATION, "rules in a derivation").map_err(|fault| at(0, fault))?;
    for side in 0..2 {
        let lengths = cheapest(symbols, |rule, lengths| {
            let length = |item: &Item| if let Item::Child(child) = *item { lengths[rule.children[child]] } else { 1.0 };
            rule.sides[side].iter().map(length).sum()
        });
        at_most(lengths[0] as usize, MAX_LENGTH, "symbols in a sentence").map_err(|fault| at(0, fault))?;
    }
    let (ending, _) = deepen(symbols, 0.0, |symbol, ending: &[f64]| {
        let ends = |rule: &Rule| rule.children.iter().map(|&child| ending[child]).product::<f64>();
        symbol.rules.iter().zip(&symbol.chances).map(|(rule, chance)| chance * ends(rule)).sum()
    });
    if ending[0] < LEAST_CHANCE_OF_ENDING {
        let worst = ending.iter().rposition(|&chance| chance < LEAST_CHANCE_OF_ENDING).unwrap_or(0);
        let name = &names[worst];
        let share = 100.0 * (1.0 - ending[worst]);
        let fault =
            format!("`{name}` never ends in {share:.0} % of its derivations, within the depth limit of {MAX_DEPTH}");
        return Err(at(worst, Fault::new(fault).help("give its recursive rules less weight, or the others more")));
    }
    Ok(())
}

/// How many derivations the start has, if the grammar is not recursive.
pub fn derivations(symbols: &[Nonterminal]) -> Option<usize> {
    let (_, finite) = deepen(symbols, 0, |symbol, heights: &[usize]| {
        1 + symbol.rules.iter().flat_map(|rule| &rule.children).map(|&child| heights[child]).max().unwrap_or(0)
    });
    let count = |symbol: &Nonterminal, counts: &[usize]| {
        let ways = |rule: &Rule| rule.children.iter().map(|&child| counts[child]).fold(1, usize::saturating_mul);
        symbol.rules.iter().map(ways).fold(0, usize::saturating_add)
    };
    finite.then(|| deepen(symbols, 0, count).0[0])
}
