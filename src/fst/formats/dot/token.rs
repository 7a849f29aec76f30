//! The words and marks of the DOT language.

use std::borrow::Cow;

use crate::fault::Fault;
use crate::fst::draft::Flaw;

#[derive(Clone, Debug, PartialEq)]
pub enum Token<'a> {
    /// A name, a keyword or a number.
    Word(&'a str),
    /// What stands between quotes, with its backslashes.
    Quoted(Cow<'a, str>),
    /// What stands between angle brackets.
    Html(&'a str),
    Mark(&'a str),
    End,
}

pub struct Tokens<'a> {
    pub next: Token<'a>,
    /// The line on which `next` begins.
    pub line: usize,
    rest: &'a str,
    rest_line: usize,
}

pub fn is_keyword(word: &str) -> bool {
    ["digraph", "edge", "graph", "node", "strict", "subgraph"].iter().any(|keyword| word.eq_ignore_ascii_case(keyword))
}

impl<'a> Tokens<'a> {
    pub fn new(text: &'a str) -> Result<Self, Flaw> {
        let mut tokens = Self { next: Token::End, line: 1, rest: text, rest_line: 1 };
        tokens.take()?;
        Ok(tokens)
    }

    pub fn take(&mut self) -> Result<Token<'a>, Flaw> {
        self.skip_comments()?;
        if !self.rest.is_empty() {
            self.line = self.rest_line;
        }
        let following = self.scan()?;
        Ok(std::mem::replace(&mut self.next, following))
    }

    /// Takes the next token if it is this mark or keyword.
    pub fn take_if(&mut self, wanted: &str) -> Result<bool, Flaw> {
        let found = matches!(self.next, Token::Word(text) | Token::Mark(text) if text.eq_ignore_ascii_case(wanted));
        if found {
            self.take()?;
        }
        Ok(found)
    }

    fn advance(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(length);
        self.rest_line += taken.bytes().filter(|&byte| byte == b'\n').count();
        self.rest = rest;
        taken
    }

    fn unclosed(&self, opening: &str, closing: &str) -> Flaw {
        let fault = Fault::new(format!("this `{opening}` is never closed")).help(format!("add the `{closing}`"));
        Flaw::at([self.rest_line], fault)
    }

    fn skip_comments(&mut self) -> Result<(), Flaw> {
        loop {
            self.advance(self.rest.len() - self.rest.trim_start().len());
            let length = match self.rest.as_bytes() {
                [b'#', ..] | [b'/', b'/', ..] => self.rest.find('\n').unwrap_or(self.rest.len()),
                [b'/', b'*', ..] => self.rest[2..].find("*/").ok_or_else(|| self.unclosed("/*", "*/"))? + 4,
                _ => return Ok(()),
            };
            self.advance(length);
        }
    }

    fn scan(&mut self) -> Result<Token<'a>, Flaw> {
        let in_word = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | 0x80..);
        Ok(match self.rest.as_bytes() {
            [] => Token::End,
            [b'"', ..] => Token::Quoted(self.quoted()?),
            [b'<', ..] => Token::Html(self.html()?),
            [b'-', b'>' | b'-', ..] => Token::Mark(self.advance(2)),
            [first, rest @ ..] if in_word(first) || *first == b'-' => {
                Token::Word(self.advance(1 + rest.iter().take_while(|byte| in_word(byte)).count()))
            }
            _ => Token::Mark(self.advance(1)),
        })
    }

    /// A backslash at the end of a line joins it to the next.
    fn quoted(&mut self) -> Result<Cow<'a, str>, Flaw> {
        let mut joined = String::new();
        let mut start = 1;
        let mut bytes = self.rest.bytes().enumerate().skip(1);
        while let Some((place, byte)) = bytes.next() {
            if byte == b'"' {
                let last = &self.advance(place + 1)[start..place];
                return Ok(if joined.is_empty() { last.into() } else { (joined + last).into() });
            }
            if byte == b'\\' && bytes.next() == Some((place + 1, b'\n')) {
                joined += &self.rest[start..place];
                start = place + 2;
            }
        }
        Err(self.unclosed("\"", "\""))
    }

    fn html(&mut self) -> Result<&'a str, Flaw> {
        let mut depth = 0;
        let closes = |byte: u8| {
            depth += i32::from(byte == b'<') - i32::from(byte == b'>');
            depth == 0
        };
        let end = self.rest.bytes().position(closes).ok_or_else(|| self.unclosed("<", ">"))?;
        Ok(&self.advance(end + 1)[1..end])
    }
}
