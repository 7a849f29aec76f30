//! The symbols that functions read.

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
