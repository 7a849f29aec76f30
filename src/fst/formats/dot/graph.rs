//! A DOT graph's nodes and edges.

use std::collections::HashMap;
use std::rc::Rc;

use super::look::{Attributes, Look};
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
    pub fn parse(text: &str) -> Result<Self, Flaw> {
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
    fn digraph(&mut self) -> Result<(), Flaw> {
        self.tokens.take_if("strict")?;
        self.expect("digraph")?;
        self.body()?;
        self.tokens.take_if(";")?;
        if self.tokens.next == Token::End { Ok(()) } else { Err(self.unexpected("the end of the file")) }
    }

    /// A graph's name, if it has one, and its statements between braces.
    fn body(&mut self) -> Result<(), Flaw> {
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
    fn subgraph(&mut self) -> Result<Option<Vec<usize>>, Flaw> {
        if !self.tokens.take_if("subgraph")? && self.tokens.next != Token::Mark("{") {
            return Ok(None);
        }
        if self.depth == MAX_DEPTH {
            let fault = Fault::new(format!("subgraphs are nested past the limit of {MAX_DEPTH}"));
            return Err(Flaw::at([self.tokens.line], fault.help("take the states out of their subgraphs")));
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

    fn statement(&mut self) -> Result<(), Flaw> {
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
    fn nodes_or_arrows(&mut self) -> Result<(), Flaw> {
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
    fn node_list(&mut self, first: Rc<str>) -> Result<Vec<usize>, Flaw> {
        let mut nodes = vec![self.node(first)?];
        while self.tokens.take_if(",")? && !matches!(self.tokens.next, Token::Mark(_)) {
            let id = self.id("a state")?;
            nodes.push(self.node(id)?);
        }
        Ok(nodes)
    }

    /// The node's place, once its port is passed over.
    fn node(&mut self, id: Rc<str>) -> Result<usize, Flaw> {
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

    fn attributes(&mut self) -> Result<Attributes, Flaw> {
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
