//! Parsing the DOT language into nodes and edges, with the few attributes that say something about a machine.

use std::borrow::Cow;
use std::collections::HashMap;
use std::rc::Rc;

use crate::fault::Fault;
use crate::fst::draft::PlacedFault;
use crate::fst::limits;
use crate::text::printable;

/// How deep subgraphs may lie in one another.
const MAX_DEPTH: usize = 100;

#[derive(Default)]
pub struct Graph {
    pub nodes: Vec<Node>,
    pub arrows: Vec<Arrow>,
}

pub struct Node {
    pub id: Rc<str>,
    pub look: Look,
    pub line: usize,
}

/// An edge, between two places in [`Graph::nodes`].
pub struct Arrow {
    pub from: usize,
    pub to: usize,
    pub look: Look,
    pub line: usize,
}

/// The looks that a graph or subgraph gives to what is new in it.
#[derive(Clone, Default)]
struct Defaults {
    node: Look,
    arrow: Look,
}

struct Parser<'a> {
    tokens: Tokens<'a>,
    graph: Graph,
    places: HashMap<Rc<str>, usize>,
    defaults: Defaults,
    /// The nodes named inside the open subgraphs, and how many of those there are.
    named: Vec<usize>,
    depth: usize,
}

impl Graph {
    pub fn parse(text: &str) -> Result<Self, PlacedFault> {
        let tokens = Tokens::new(text)?;
        let mut parser = Parser {
            tokens,
            graph: Self::default(),
            places: HashMap::new(),
            defaults: Defaults::default(),
            named: Vec::new(),
            depth: 0,
        };
        parser.digraph()?;
        // One label can be the default for any number of nodes and edges, and is read again for each.
        let Self { nodes, arrows } = &parser.graph;
        let looks = nodes
            .iter()
            .map(|node| &node.look)
            .chain(arrows.iter().flat_map(|arrow| [&arrow.look, &nodes[arrow.to].look]));
        limits::FILE_BYTES.check(looks.map(|look| look.label.len()).sum())?;
        Ok(parser.graph)
    }
}

impl Parser<'_> {
    fn digraph(&mut self) -> Result<(), PlacedFault> {
        self.tokens.take_if("strict")?;
        self.expect("digraph")?;
        self.body()?;
        self.tokens.take_if(";")?;
        if self.tokens.next == Token::End { Ok(()) } else { Err(self.unexpected("the end of the file")) }
    }

    /// A graph's name, if it has one, and its statements between braces.
    fn body(&mut self) -> Result<(), PlacedFault> {
        if self.tokens.next != Token::Mark("{") {
            self.id("`{`")?;
        }
        self.expect("{")?;
        while !self.tokens.take_if("}")? {
            if !self.tokens.take_if(";")? && !self.tokens.take_if(",")? {
                self.statement()?;
            }
        }
        Ok(())
    }

    /// The nodes of the subgraph that comes next, if one does.
    fn subgraph(&mut self) -> Result<Option<Vec<usize>>, PlacedFault> {
        if !self.tokens.take_if("subgraph")? && self.tokens.next != Token::Mark("{") {
            return Ok(None);
        }
        if self.depth == MAX_DEPTH {
            let fault = Fault::new(format!("subgraphs are nested past the limit of {MAX_DEPTH}"));
            return Err(PlacedFault::at([self.tokens.line], fault.help("take the states out of their subgraphs")));
        }
        let outer = self.defaults.clone();
        let first = self.named.len();
        self.depth += 1;
        self.body()?;
        self.depth -= 1;
        self.defaults = outer;
        let mut nodes = self.named.split_off(first);
        nodes.sort_unstable();
        nodes.dedup();
        if self.depth > 0 {
            self.named.extend(&nodes);
        }
        Ok(Some(nodes))
    }

    fn statement(&mut self) -> Result<(), PlacedFault> {
        if self.tokens.take_if("node")? {
            let attributes = self.attributes()?;
            self.defaults.node.apply(&attributes);
        } else if self.tokens.take_if("edge")? {
            let attributes = self.attributes()?;
            self.defaults.arrow.apply(&attributes);
        } else if self.tokens.take_if("graph")? {
            self.attributes()?;
        } else {
            self.nodes_or_arrows()?;
        }
        Ok(())
    }

    /// Or a graph's own attribute, which begins like a node.
    fn nodes_or_arrows(&mut self) -> Result<(), PlacedFault> {
        let line = self.tokens.line;
        let subgraph = self.subgraph()?;
        let takes_attributes = subgraph.is_none();
        let mut tails = match subgraph {
            Some(nodes) => nodes,
            None => {
                let id = self.id("a state or `}`")?;
                if self.tokens.take_if("=")? {
                    return self.id("a value").map(drop);
                }
                self.node_list(id)?
            }
        };
        if self.tokens.next != Token::Mark("->") {
            let attributes = self.attributes()?;
            for node in tails.into_iter().filter(|_| takes_attributes) {
                self.graph.nodes[node].look.apply(&attributes);
            }
            return Ok(());
        }
        let mut ends = Vec::new();
        while self.tokens.take_if("->")? {
            let heads = match self.subgraph()? {
                Some(nodes) => nodes,
                None => self.id("a state").and_then(|id| self.node_list(id))?,
            };
            limits::EDGES.check(self.graph.arrows.len() + ends.len() + tails.len() * heads.len())?;
            ends.extend(tails.iter().flat_map(|&from| heads.iter().map(move |&to| (from, to))));
            tails = heads;
        }
        let mut look = self.defaults.arrow.clone();
        look.apply(&self.attributes()?);
        self.graph.arrows.extend(ends.into_iter().map(|(from, to)| Arrow { from, to, look: look.clone(), line }));
        Ok(())
    }

    /// Nodes with commas between them.
    fn node_list(&mut self, first: Rc<str>) -> Result<Vec<usize>, PlacedFault> {
        let mut nodes = vec![self.node(first)?];
        while self.tokens.take_if(",")? && !matches!(self.tokens.next, Token::Mark(_)) {
            let id = self.id("a state")?;
            nodes.push(self.node(id)?);
        }
        Ok(nodes)
    }

    /// The node's place, once its port is passed over.
    fn node(&mut self, id: Rc<str>) -> Result<usize, PlacedFault> {
        while self.tokens.take_if(":")? {
            self.id("a port")?;
        }
        let nodes = &mut self.graph.nodes;
        let place = *self.places.entry(id.clone()).or_insert_with(|| {
            nodes.push(Node { id, look: self.defaults.node.clone(), line: self.tokens.line });
            nodes.len() - 1
        });
        // One node marks the start, and is no state.
        limits::STATES.check(nodes.len() - 1)?;
        if self.depth > 0 {
            self.named.push(place);
        }
        Ok(place)
    }

    fn attributes(&mut self) -> Result<Attributes, PlacedFault> {
        let mut attributes = Attributes::default();
        while self.tokens.take_if("[")? {
            while !self.tokens.take_if("]")? {
                let key = self.id("an attribute or `]`")?;
                self.expect("=")?;
                let html = matches!(self.tokens.next, Token::Html(_));
                attributes.set(&key, self.id("a value")?, html);
                while self.tokens.take_if(",")? || self.tokens.take_if(";")? {}
            }
        }
        Ok(attributes)
    }

    /// A name or a value; quoted ones can be joined with `+`.
    fn id(&mut self, wanted: &str) -> Result<Rc<str>, PlacedFault> {
        let mut id = String::new();
        loop {
            match &self.tokens.next {
                Token::Word(text) | Token::Html(text) => id += text,
                Token::Quoted(text) => id += text,
                Token::Mark(_) | Token::End => return Err(self.unexpected(wanted)),
            }
            if !matches!(self.tokens.take()?, Token::Quoted(_)) || !self.tokens.take_if("+")? {
                return Ok(id.into());
            }
        }
    }

    fn expect(&mut self, wanted: &str) -> Result<(), PlacedFault> {
        if self.tokens.take_if(wanted)? { Ok(()) } else { Err(self.unexpected(&format!("`{wanted}`"))) }
    }

    fn unexpected(&self, wanted: &str) -> PlacedFault {
        let found = match self.tokens.next {
            Token::Word(text) | Token::Mark(text) => format!("`{}`", printable(text)),
            Token::Quoted(_) | Token::Html(_) => "a label".to_owned(),
            Token::End => "the end of the file".to_owned(),
        };
        let fault = Fault::new(format!("expected {wanted}, found {found}"))
            .help("a machine is one `digraph { … }` with edges such as `s0 -> s1 [label=\"input/output\"]`");
        PlacedFault::at([self.tokens.line], fault)
    }
}

#[derive(Clone, Default)]
pub struct Look {
    pub label: Rc<str>,
    /// Whether the label stood in angle brackets.
    pub html: bool,
    pub shape: Shape,
    pub invisible: bool,
    pub bold: bool,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Shape {
    #[default]
    Plain,
    DoubleCircle,
    Point,
    Borderless,
}

/// What one statement says of a look.
#[derive(Default)]
struct Attributes {
    /// With whether it stood in angle brackets.
    label: Option<(Rc<str>, bool)>,
    shape: Option<Shape>,
    /// Whether it is invisible, and whether bold.
    style: Option<(bool, bool)>,
}

impl Attributes {
    fn set(&mut self, key: &str, value: Rc<str>, html: bool) {
        match (key, &*value) {
            ("label", _) => self.label = Some((value, html)),
            ("style", style) => self.style = Some((style.contains("invis"), style.contains("bold"))),
            ("shape", "doublecircle") => self.shape = Some(Shape::DoubleCircle),
            ("shape", "point") => self.shape = Some(Shape::Point),
            ("shape", "none" | "plain" | "plaintext") => self.shape = Some(Shape::Borderless),
            ("shape", _) => self.shape = Some(Shape::Plain),
            _ => {}
        }
    }
}

impl Look {
    fn apply(&mut self, attributes: &Attributes) {
        if let Some(label) = &attributes.label {
            (self.label, self.html) = label.clone();
        }
        if let Some(style) = attributes.style {
            (self.invisible, self.bold) = style;
        }
        self.shape = attributes.shape.unwrap_or(self.shape);
    }
}

#[derive(Clone, Debug, PartialEq)]
enum Token<'a> {
    /// A name, a keyword or a number.
    Word(&'a str),
    /// What stands between quotes, with its backslashes.
    Quoted(Cow<'a, str>),
    /// What stands between angle brackets.
    Html(&'a str),
    Mark(&'a str),
    End,
}

struct Tokens<'a> {
    next: Token<'a>,
    /// The line on which `next` begins.
    line: usize,
    rest: &'a str,
    rest_line: usize,
}

pub fn is_keyword(word: &str) -> bool {
    ["digraph", "edge", "graph", "node", "strict", "subgraph"].iter().any(|keyword| word.eq_ignore_ascii_case(keyword))
}

impl<'a> Tokens<'a> {
    fn new(text: &'a str) -> Result<Self, PlacedFault> {
        let mut tokens = Self { next: Token::End, line: 1, rest: text, rest_line: 1 };
        tokens.take()?;
        Ok(tokens)
    }

    fn take(&mut self) -> Result<Token<'a>, PlacedFault> {
        self.skip_comments()?;
        if !self.rest.is_empty() {
            self.line = self.rest_line;
        }
        let following = self.scan()?;
        Ok(std::mem::replace(&mut self.next, following))
    }

    /// Takes the next token if it is this mark or keyword.
    fn take_if(&mut self, wanted: &str) -> Result<bool, PlacedFault> {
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

    fn unclosed(&self, opening: &str, closing: &str) -> PlacedFault {
        let fault = Fault::new(format!("this `{opening}` is never closed")).help(format!("add the `{closing}`"));
        PlacedFault::at([self.rest_line], fault)
    }

    fn skip_comments(&mut self) -> Result<(), PlacedFault> {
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

    fn scan(&mut self) -> Result<Token<'a>, PlacedFault> {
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
    fn quoted(&mut self) -> Result<Cow<'a, str>, PlacedFault> {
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

    fn html(&mut self) -> Result<&'a str, PlacedFault> {
        let mut depth = 0;
        let closes = |byte: u8| {
            depth += i32::from(byte == b'<') - i32::from(byte == b'>');
            depth == 0
        };
        let end = self.rest.bytes().position(closes).ok_or_else(|| self.unclosed("<", ">"))?;
        Ok(&self.advance(end + 1)[1..end])
    }
}
