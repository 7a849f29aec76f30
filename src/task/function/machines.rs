//! The symbols that functions read, the machines of the regular functions, and those that accept the inputs of
//! the others.

use std::collections::HashMap;
use std::hash::Hash;

use self::Token::*;
use crate::fault::Fault;
use crate::fst::{Edge, State, StateId, Transducer};
use crate::symbol::{Alphabets, Symbol};
use crate::task::limits::{MAX_FUNCTION_STEPS, at_most};

/// A symbol of a function's input.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Token {
    Digit(usize),
    Push(usize),
    Pop,
    Left,
    Stay,
    Right,
    Plus,
    Minus,
    Times,
    Open,
    Close,
}

impl Token {
    pub fn name(self) -> String {
        match self {
            Self::Digit(digit) => digit.to_string(),
            Self::Push(digit) => format!("push{digit}"),
            Self::Pop => "pop".into(),
            Self::Left => "left".into(),
            Self::Stay => "stay".into(),
            Self::Right => "right".into(),
            Self::Plus => "+".into(),
            Self::Minus => "-".into(),
            Self::Times => "*".into(),
            Self::Open => "(".into(),
            Self::Close => ")".into(),
        }
    }

    pub fn parse(name: &str) -> Option<Self> {
        use Token::*;
        let numbered = match name.strip_prefix("push") {
            Some(digit) => digit.parse().ok().map(Push),
            None => name.parse().ok().map(Digit),
        };
        numbered.or_else(|| {
            [Pop, Left, Stay, Right, Plus, Minus, Times, Open, Close].into_iter().find(|it| it.name() == name)
        })
    }

    /// The digits among some tokens.
    pub fn digits(tokens: &[Self]) -> Vec<usize> {
        tokens.iter().filter_map(|token| if let Self::Digit(digit) = token { Some(*digit) } else { None }).collect()
    }
}

pub fn parity(digits: usize) -> Result<Transducer, Fault> {
    let next = |odd: bool, token| Some(odd != (token == Digit(1)));
    build(&with_digits(digits, &[]), 2, false, next, |odd| Some(vec![odd.into()]))
}

pub fn even_pairs(digits: usize) -> Result<Transducer, Fault> {
    let next = |(last, even): (Option<usize>, bool), token| {
        let Digit(digit) = token else { return None };
        Some((Some(digit), even != last.is_some_and(|last| last != digit)))
    };
    build(&with_digits(digits, &[]), 2, (None, true), next, |(_, even)| Some(vec![even.into()]))
}

pub fn cycle(places: usize) -> Result<Transducer, Fault> {
    let next = |place: usize, token| match token {
        Left => Some((place + places - 1) % places),
        Right => Some((place + 1) % places),
        _ => Some(place),
    };
    build(&[Left, Stay, Right], places, 0, next, |place| Some(vec![place]))
}

pub fn arithmetic(modulus: usize) -> Result<Transducer, Fault> {
    /// The value so far is `sum + term`, so that `*` binds first.
    #[derive(Clone, Copy, PartialEq, Eq, Hash)]
    struct Reckoning {
        sum: usize,
        term: usize,
        wants_digit: bool,
    }
    let value = |so_far: Reckoning| (so_far.sum + so_far.term) % modulus;
    let next = |so_far: Reckoning, token| match (so_far.wants_digit, token) {
        (true, Digit(digit)) => Some(Reckoning { term: so_far.term * digit % modulus, wants_digit: false, ..so_far }),
        (false, Plus) => Some(Reckoning { sum: value(so_far), term: 1, wants_digit: true }),
        (false, Minus) => Some(Reckoning { sum: value(so_far), term: modulus - 1, wants_digit: true }),
        (false, Times) => Some(Reckoning { wants_digit: true, ..so_far }),
        _ => None,
    };
    let start = Reckoning { sum: 0, term: 1, wants_digit: true };
    let end = |so_far: Reckoning| (!so_far.wants_digit).then(|| vec![value(so_far)]);
    build(&with_digits(modulus, &[Plus, Minus, Times]), modulus, start, next, end)
}

/// Any string of digits.
pub fn strings(digits: usize) -> Result<Transducer, Fault> {
    build(&with_digits(digits, &[]), digits, (), |(), _| Some(()), |()| Some(Vec::new()))
}

/// Digits, then pushes and pops.
pub fn stack_programs(digits: usize) -> Result<Transducer, Fault> {
    let actions: Vec<Token> = (0..digits).map(Push).chain([Pop]).collect();
    let next = |acting: bool, token| if let Digit(_) = token { (!acting).then_some(false) } else { Some(true) };
    build(&with_digits(digits, &actions), digits, false, next, |_| Some(Vec::new()))
}

/// Digits, a plus, and digits.
pub fn sums(digits: usize) -> Result<Transducer, Fault> {
    let next = |(after_plus, has_digit): (bool, bool), token| match token {
        Plus => (has_digit && !after_plus).then_some((true, false)),
        _ => Some((after_plus, true)),
    };
    let end = |(after_plus, has_digit): (bool, bool)| (after_plus && has_digit).then(Vec::new);
    build(&with_digits(digits, &[Plus]), digits, (false, false), next, end)
}

/// Expressions with brackets at most `deepest` deep. A minus may also begin one, so every length has some.
pub fn expressions(digits: usize, deepest: usize) -> Result<Transducer, Fault> {
    #[derive(Clone, Copy, PartialEq, Eq, Hash)]
    enum Wanted {
        Expression,
        Operand,
        Operator,
    }
    let next = |(depth, wanted): (usize, Wanted), token| match (wanted, token) {
        (Wanted::Expression, Minus) | (Wanted::Operator, Plus | Minus | Times) => Some((depth, Wanted::Operand)),
        (Wanted::Expression | Wanted::Operand, Digit(_)) => Some((depth, Wanted::Operator)),
        (Wanted::Expression | Wanted::Operand, Open) if depth < deepest => Some((depth + 1, Wanted::Expression)),
        (Wanted::Operator, Close) if depth > 0 => Some((depth - 1, Wanted::Operator)),
        _ => None,
    };
    let end = |state| (state == (0, Wanted::Operator)).then(Vec::new);
    build(&with_digits(digits, &[Plus, Minus, Times, Open, Close]), digits, (0, Wanted::Expression), next, end)
}

fn with_digits(digits: usize, others: &[Token]) -> Vec<Token> {
    (0..digits).map(Digit).chain(others.iter().copied()).collect()
}

/// The machine of the states that `next` reaches from `start`. It writes only at the `end`, digits below `outputs`.
fn build<S: Copy + Eq + Hash>(
    tokens: &[Token],
    outputs: usize,
    start: S,
    next: impl Fn(S, Token) -> Option<S>,
    end: impl Fn(S) -> Option<Vec<usize>>,
) -> Result<Transducer, Fault> {
    let mut reached = vec![start];
    let mut ids = HashMap::from([(start, StateId::START)]);
    let mut states = Vec::new();
    while let Some(&from) = reached.get(states.len()) {
        at_most(
            reached.len() * tokens.len(),
            MAX_FUNCTION_STEPS,
            "for the states of a function's machine times its symbols",
        )
        .map_err(|fault| fault.help("ask for fewer `symbols`").under("symbols"))?;
        let mut edges = Vec::new();
        for (place, &token) in tokens.iter().enumerate() {
            let Some(state) = next(from, token) else { continue };
            let to = *ids.entry(state).or_insert_with(|| {
                reached.push(state);
                StateId::from_index(reached.len() - 1)
            });
            edges.push(Edge { read: Symbol::from_index(place), write: Vec::new(), to });
        }
        let final_output = end(from).map(|digits| digits.into_iter().map(Symbol::from_index).collect());
        states.push(State { edges, final_output, ..State::default() });
    }
    let names = |tokens: &[Token]| tokens.iter().map(|token| token.name()).collect::<Vec<_>>().into();
    let alphabets = Alphabets { source: names(tokens), target: names(&with_digits(outputs, &[])) };
    Ok(Transducer { alphabets, initial: Vec::new(), states })
}
