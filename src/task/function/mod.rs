//! Tasks by `function`: small algorithms from each level of the Chomsky hierarchy, after Delétang and
//! others, "Neural Networks and the Chomsky Hierarchy" (2023).
//!
//! A machine accepts each function's inputs, so they are counted and drawn like an automaton's. A regular
//! function's machine writes the outputs too; the others' are computed.

mod machines;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::machines::Token;
use super::corpus::Corpus;
use crate::fault::Fault;
use crate::fst::Transducer;
use crate::symbol::{Alphabets, Symbol};

/// What turns an input into its output.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum FunctionName {
    /// 1 if the input has an odd number of 1s, else 0.
    Parity,
    /// 1 if an even number of neighbouring symbols differ, else 0.
    EvenPairs,
    /// Where `left`, `stay` and `right` lead from 0, on a cycle of `symbols` places.
    CycleNavigation,
    /// The value of an expression with `+`, `-` and `*`, modulo `symbols`.
    ModularArithmetic,
    /// The input backwards.
    Reverse,
    /// A stack from the top down, given its symbols from the bottom up and then pushes and pops.
    StackManipulation,
    /// The value of an expression with brackets, modulo `symbols`.
    BracketArithmetic,
    /// The input twice.
    Duplicate,
    /// The first, third, fifth … symbol, then the others.
    OddsFirst,
    /// The input in rising order.
    Sort,
    /// The sum of two numbers in base `symbols`, with the lowest digit first.
    BinaryAddition,
}

/// A function over the digits `0` to `symbols − 1`.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Function {
    name: FunctionName,
    symbols: usize,
}

impl Function {
    pub fn new(name: FunctionName, symbols: Option<usize>) -> Self {
        use FunctionName::*;
        let usual = if matches!(name, CycleNavigation | ModularArithmetic | BracketArithmetic | Sort) { 5 } else { 2 };
        Self { name, symbols: symbols.unwrap_or(usual) }
    }

    /// Whether [`Self::machine`] writes the outputs.
    pub fn is_regular(self) -> bool {
        use FunctionName::*;
        matches!(self.name, Parity | EvenPairs | CycleNavigation | ModularArithmetic)
    }

    /// The machine that accepts its inputs, as far as they have at most `longest` symbols.
    pub fn machine(self, longest: usize) -> Result<Transducer, Fault> {
        let digits = self.symbols;
        match self.name {
            FunctionName::Parity => machines::parity(digits),
            FunctionName::EvenPairs => machines::even_pairs(digits),
            FunctionName::CycleNavigation => machines::cycle(digits),
            FunctionName::ModularArithmetic => machines::arithmetic(digits),
            FunctionName::StackManipulation => machines::stack_programs(digits),
            FunctionName::BracketArithmetic => machines::expressions(digits, longest / 2),
            FunctionName::BinaryAddition => machines::sums(digits),
            FunctionName::Reverse | FunctionName::Duplicate | FunctionName::OddsFirst | FunctionName::Sort => {
                machines::strings(digits)
            }
        }
    }

    /// The output for an input that the machine accepts, and on which it writes `written`.
    fn output(self, input: &[Token], written: &[Symbol]) -> Vec<usize> {
        let digits = Token::digits(input);
        match self.name {
            FunctionName::Reverse => digits.into_iter().rev().collect(),
            FunctionName::Duplicate => digits.repeat(2),
            FunctionName::OddsFirst => odds_first(&digits),
            FunctionName::Sort => sorted(digits),
            FunctionName::StackManipulation => stack(input),
            FunctionName::BracketArithmetic => vec![value(input, self.symbols)],
            FunctionName::BinaryAddition => sum(input, self.symbols),
            FunctionName::Parity
            | FunctionName::EvenPairs
            | FunctionName::CycleNavigation
            | FunctionName::ModularArithmetic => written.iter().map(|digit| digit.index()).collect(),
        }
    }

    /// The pairs drawn from its machine, with the function's outputs.
    pub(super) fn applied_to(self, drawn: &Corpus) -> Result<Corpus, Fault> {
        let tokens: Vec<Option<Token>> = drawn.alphabets.source.names().iter().map(|name| Token::parse(name)).collect();
        let mut corpus = Corpus::over(drawn.alphabets.clone());
        for pair in drawn.pairs.iter() {
            let input: Vec<Token> = pair.source.iter().filter_map(|symbol| tokens[symbol.index()]).collect();
            let output: Vec<Symbol> = self.output(&input, pair.target).into_iter().map(Symbol::from_index).collect();
            corpus.push(pair.source, &output)?;
        }
        Ok(corpus)
    }

    /// The output for any input, or `None` if that is not one of the function's.
    pub(super) fn translate(self, input: &[Symbol], alphabets: &mut Alphabets) -> Option<Vec<Symbol>> {
        let machine = self.machine(input.len()).ok()?;
        let names = input.iter().map(|&symbol| alphabets.source.name(symbol));
        let own: Vec<Symbol> = names.clone().map(|name| machine.alphabets.source.get(name)).collect::<Option<_>>()?;
        let tokens: Vec<Token> = names.filter_map(Token::parse).collect();
        let output = self.output(&tokens, &machine.translate(&own).ok()?);
        Some(output.into_iter().map(|digit| alphabets.target.intern(&digit.to_string())).collect())
    }
}

// The functions below take inputs that their machines have accepted, and which are thus well formed.

fn odds_first(digits: &[usize]) -> Vec<usize> {
    digits.iter().step_by(2).chain(digits.iter().skip(1).step_by(2)).copied().collect()
}

fn sorted(mut digits: Vec<usize>) -> Vec<usize> {
    digits.sort_unstable();
    digits
}

/// From the top down. Popping an empty stack does nothing.
fn stack(program: &[Token]) -> Vec<usize> {
    let mut stack = Vec::new();
    for &token in program {
        match token {
            Token::Digit(digit) | Token::Push(digit) => stack.push(digit),
            _ => _ = stack.pop(),
        }
    }
    stack.reverse();
    stack
}

fn value(expression: &[Token], modulus: usize) -> usize {
    // Inside the present brackets, the value so far is `sum + term`, so that `*` binds first.
    let mut sum = 0;
    let mut term = 1;
    let mut outer = Vec::new();
    let mut at_start = true;
    for &token in expression {
        match token {
            Token::Digit(digit) => term = term * digit % modulus,
            Token::Minus if at_start => term = modulus - 1,
            Token::Plus | Token::Minus => {
                sum = (sum + term) % modulus;
                term = if token == Token::Plus { 1 } else { modulus - 1 };
            }
            Token::Open => {
                outer.push((sum, term));
                sum = 0;
                term = 1;
            }
            Token::Close => {
                let inner = sum + term;
                (sum, term) = outer.pop().unwrap_or_default();
                term = term * inner % modulus;
            }
            _ => {}
        }
        at_start = token == Token::Open;
    }
    (sum + term) % modulus
}

/// With the lowest digit first, and no needless zero at the end.
fn sum(input: &[Token], base: usize) -> Vec<usize> {
    let mut digits = vec![0; input.len()];
    for number in input.split(|&token| token == Token::Plus) {
        for (total, digit) in digits.iter_mut().zip(Token::digits(number)) {
            *total += digit;
        }
    }
    let mut carry = 0;
    for digit in &mut digits {
        let total = *digit + carry;
        *digit = total % base;
        carry = total / base;
    }
    while digits.len() > 1 && digits.pop_if(|digit| *digit == 0).is_some() {}
    digits
}
