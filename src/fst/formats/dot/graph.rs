//! A DOT graph's nodes and edges, with the few attributes that say something about a machine.

use std::collections::HashMap;
use std::rc::Rc;

use super::token::{Token, Tokens};
use crate::fault::Fault;
use crate::fst::draft::Flaw;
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
}

/// An edge, between two places in [`Graph::nodes`].
pub struct Arrow {
    pub from: usize,
    pub to: usize,
    pub look: Look,
    pub line: usize,
}

#[derive(Clone, Default)]
pub struct Look {
    pub label: Rc<str>,
    /// Whether the label stood in angle brackets.
    pub html: bool,
    pub shape: Shape,
    pub invisible: bool,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Shape {
    #[default]
    Plain,
    DoubleCircle,
    Point,
    Borderless,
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
}

impl Graph {
    pub fn parse(text: &str) -> Result<Self, Flaw> {
        let tokens = Tokens::new(text)?;
        let mut parser =
            Parser { tokens, graph: Self::default(), places: HashMap::new(), defaults: Defaults::default() };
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
    fn digraph(&mut self) -> Result<(), Flaw> {
        self.tokens.take_if("strict")?;
        self.expect("digraph")?;
        self.opening()?;
        let mut outer = Vec::new();
        loop {
            if self.tokens.take_if("}")? {
                let Some(defaults) = outer.pop() else { break };
                self.defaults = defaults;
            } else if self.tokens.take_if("subgraph")? || self.tokens.next == Token::Mark("{") {
                if outer.len() == MAX_DEPTH {
                    let fault = Fault::new(format!("subgraphs are nested past the limit of {MAX_DEPTH}"));
                    return Err(Flaw::at([self.tokens.line], fault.help("take the states out of their subgraphs")));
                }
                self.opening()?;
                outer.push(self.defaults.clone());
            } else if !self.tokens.take_if(";")? && !self.tokens.take_if(",")? {
                self.statement()?;
            }
        }
        self.tokens.take_if(";")?;
        if self.tokens.next == Token::End { Ok(()) } else { Err(self.unexpected("the end of the file")) }
    }

    /// A graph's name, if it has one, and its brace.
    fn opening(&mut self) -> Result<(), Flaw> {
        if self.tokens.next != Token::Mark("{") {
            self.id("`{`")?;
        }
        self.expect("{")
    }

    fn statement(&mut self) -> Result<(), Flaw> {
        if self.tokens.take_if("node")? {
            self.defaults.node = self.attributes(self.defaults.node.clone())?;
        } else if self.tokens.take_if("edge")? {
            self.defaults.arrow = self.attributes(self.defaults.arrow.clone())?;
        } else if self.tokens.take_if("graph")? {
            self.attributes(Look::default())?;
        } else {
            let line = self.tokens.line;
            let id = self.id("a state or `}`")?;
            if self.tokens.take_if("=")? {
                self.id("a value")?;
            } else {
                self.node_or_arrows(id, line)?;
            }
        }
        Ok(())
    }

    fn node_or_arrows(&mut self, id: Rc<str>, line: usize) -> Result<(), Flaw> {
        let mut path = vec![self.node(id)?];
        while self.tokens.take_if("->")? {
            let id = self.id("a state")?;
            path.push(self.node(id)?);
            limits::EDGES.check(self.graph.arrows.len() + path.len() - 1)?;
        }
        if let [node] = path[..] {
            self.graph.nodes[node].look = self.attributes(self.graph.nodes[node].look.clone())?;
        } else {
            let look = self.attributes(self.defaults.arrow.clone())?;
            self.graph.arrows.extend(path.array_windows().map(|&[from, to]| Arrow {
                from,
                to,
                look: look.clone(),
                line,
            }));
        }
        Ok(())
    }

    /// The node's place, once its port is passed over.
    fn node(&mut self, id: Rc<str>) -> Result<usize, Flaw> {
        while self.tokens.take_if(":")? {
            self.id("a port")?;
        }
        let nodes = &mut self.graph.nodes;
        let place = *self.places.entry(id.clone()).or_insert_with(|| {
            nodes.push(Node { id, look: self.defaults.node.clone() });
            nodes.len() - 1
        });
        // One node marks the start, and is no state.
        limits::STATES.check(nodes.len() - 1)?;
        Ok(place)
    }

    fn attributes(&mut self, mut look: Look) -> Result<Look, Flaw> {
        while self.tokens.take_if("[")? {
            while !self.tokens.take_if("]")? {
                let key = self.id("an attribute or `]`")?;
                self.expect("=")?;
                let html = matches!(self.tokens.next, Token::Html(_));
                let value = self.id("a value")?;
                match (&*key, &*value) {
                    ("label", _) => (look.label, look.html) = (value, html),
                    ("style", style) => look.invisible = style.contains("invis"),
                    ("shape", "doublecircle") => look.shape = Shape::DoubleCircle,
                    ("shape", "point") => look.shape = Shape::Point,
                    ("shape", "none" | "plain" | "plaintext") => look.shape = Shape::Borderless,
                    ("shape", _) => look.shape = Shape::Plain,
                    _ => {}
                }
                while self.tokens.take_if(",")? || self.tokens.take_if(";")? {}
            }
        }
        Ok(look)
    }

    /// A name or a value; quoted ones can be joined with `+`.
    fn id(&mut self, wanted: &str) -> Result<Rc<str>, Flaw> {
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

    fn expect(&mut self, wanted: &str) -> Result<(), Flaw> {
        if self.tokens.take_if(wanted)? { Ok(()) } else { Err(self.unexpected(&format!("`{wanted}`"))) }
    }

    fn unexpected(&self, wanted: &str) -> Flaw {
        let found = match self.tokens.next {
            Token::Word(text) | Token::Mark(text) => format!("`{}`", printable(text)),
            Token::Quoted(_) | Token::Html(_) => "a label".to_owned(),
            Token::End => "the end of the file".to_owned(),
        };
        let fault = Fault::new(format!("expected {wanted}, found {found}"))
            .help("a machine is one `digraph { … }` with edges such as `s0 -> s1 [label=\"input/output\"]`");
        Flaw::at([self.tokens.line], fault)
    }
}
