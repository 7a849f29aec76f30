//! The outputs of the functions that no finite machine computes. Their inputs are well formed.

use super::token::Token;

pub fn odds_first(digits: &[usize]) -> Vec<usize> {
    digits.iter().step_by(2).chain(digits.iter().skip(1).step_by(2)).copied().collect()
}

pub fn sorted(mut digits: Vec<usize>) -> Vec<usize> {
    digits.sort_unstable();
    digits
}

/// From the top down. Popping an empty stack does nothing.
pub fn stack(program: &[Token]) -> Vec<usize> {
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

pub fn value(expression: &[Token], modulus: usize) -> usize {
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
pub fn sum(input: &[Token], base: usize) -> Vec<usize> {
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
