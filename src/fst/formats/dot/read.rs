//! What a graph means as a machine. DOT has no word for the kind of machine, so the labels must show it.

use std::sync::LazyLock;

use regex::Regex;

use super::figures;
use super::graph::{Arrow, Graph, Node, Shape};
use super::label::{self, NOT_FINAL};
use crate::fault::Fault;
use crate::fst::draft::{Draft, DraftEdge, PlacedFault};
use crate::fst::formats::att::{self, Arc, REMOVE_FLAGS, Row};
use crate::fst::formats::dialect::{Dialect, Outputs, Parsed};
use crate::fst::{StateId, Transducer};
use crate::text::printable;

static HTML_BREAK: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?i)<br\b[^>]*>").expect("the pattern is valid"));

/// Where the outputs are.
#[derive(Clone, Copy)]
enum Kind {
    /// After this separator on each edge; a state's label may add a final output.
    Transducer(&'static str),
    /// In the label of the state that an edge enters: after its name, or else the whole label.
    Moore { whole_label: bool },
    /// Nowhere: an accepted input is copied.
    Acceptor,
}

pub fn read(text: &str, dialect: Dialect) -> Result<Parsed, PlacedFault> {
    let graph = Graph::parse(text)?;
    let drawn = if graph.nodes.iter().any(marks_start) { None } else { read_fstdraw(&graph) };
    drawn.map_or_else(|| machine(graph, dialect.outputs), |drawn| drawn.map(Parsed::from))
}

fn machine(Graph { nodes, arrows }: Graph, outputs: Outputs) -> Result<Parsed, PlacedFault> {
    let mut draft = Draft::default();
    let states: Vec<Option<StateId>> =
        nodes.iter().map(|node| (!marks_start(node)).then(|| draft.state(&node.id))).collect();
    // Invisible edges only steer the layout.
    let arrows = arrows.iter().filter(|arrow| !arrow.look.invisible || states[arrow.from].is_none());
    let (starts, arrows): (Vec<&Arrow>, Vec<&Arrow>) = arrows.partition(|arrow| states[arrow.from].is_none());
    let state_at = |node: usize, arrow: &Arrow| {
        let fault =
            || Fault::new(format!("`{}` marks the start, so no edge may lead to it", printable(&nodes[node].id)));
        states[node].ok_or_else(|| PlacedFault::at([arrow.line], fault().help("lead the edge to a state")))
    };

    let warnings = Vec::from_iter(figures::check_edges(&arrows)?);
    let kind = Kind::of(&nodes, &arrows);
    let has_outputs = arrows.iter().any(|arrow| halves(&arrow.look.label, arrow, "/").is_some());
    if !has_outputs && !matches!(kind, Kind::Moore { whole_label: false } | Kind::Acceptor) && !arrows.is_empty() {
        figures::check_outputs(nodes.iter())?;
    }
    let start = only_start(&starts, &nodes)?;
    if let Some((_, initial)) = start.look.label.split_once('/').filter(|(input, _)| label::input(input).is_none()) {
        draft.initial = draft.output(label::output(initial, outputs));
    }
    for arrow in arrows {
        let from = state_at(arrow.from, arrow)?;
        let to = state_at(arrow.to, arrow)?;
        for (input, output) in kind.edges(arrow, &nodes).map_err(|fault| PlacedFault::at([arrow.line], fault))? {
            let (input, output) = (label::input(&input), output.as_deref());
            let write =
                output.map_or_else(|| Vec::from_iter(input.clone()), |output| label::output(output, outputs).collect());
            let read = input.map(|name| draft.alphabets.source.intern(&name));
            let write = draft.output(write);
            draft.add_edge(DraftEdge { from, read, write, to, place: arrow.line })?;
        }
    }
    let named = nodes.iter().zip(&states).filter_map(|(node, state)| Some((node, (*state)?)));
    kind.mark_finals(named, outputs, &mut draft);
    Ok(Parsed { machine: draft.finish(state_at(start.to, start)?)?, warnings })
}

fn marks_start(Node { id, look, .. }: &Node) -> bool {
    let blank = look.shape == Shape::Borderless && look.label.trim().is_empty();
    id.starts_with("__start") || look.shape == Shape::Point || look.invisible || blank
}

fn only_start<'a>(starts: &[&'a Arrow], nodes: &[Node]) -> Result<&'a Arrow, PlacedFault> {
    let Some(first) = starts.first() else {
        let example = nodes.iter().find(|node| !marks_start(node)).map_or("s0".into(), |node| printable(&node.id));
        let help = format!("add an edge to it from `__start0`, such as `__start0 -> {example}`");
        return Err(Fault::new("no state is marked as the start").help(help).into());
    };
    let Some(second) = starts.iter().find(|other| other.to != first.to) else { return Ok(first) };
    let [a, b] = [first, second].map(|start| printable(&nodes[start.to].id));
    let fault = Fault::new(format!("the machine is not deterministic: it starts in both state `{a}` and state `{b}`"));
    Err(PlacedFault::at([first.line, second.line], fault.help("keep one of them")))
}

/// The output in AALpy's `name|output`, which may stand in braces.
fn record_output(node: &Node) -> Option<&str> {
    let label = node.look.label.trim();
    let fields = label.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')).unwrap_or(label);
    fields.split_once('|').filter(|(name, _)| !name.contains(" / ")).map(|(_, output)| output)
}

/// Whether a slash in a state's label surely stands before an output, and is no part of a name such as `TCP/IP`.
fn slash_parts(node: &Node) -> bool {
    let label = &node.look.label;
    label.contains(" / ") || label.split_once('/').is_some_and(|(name, _)| node.id.ends_with(name.trim()))
}

/// The output in LearnLib's `name / output`.
fn slash_output(node: &Node) -> Option<&str> {
    let label = Some(&node.look.label).filter(|_| !node.look.html)?;
    label.split_once(" / ").or_else(|| label.split_once('/')).map(|(_, output)| output.trim())
}

/// An edge's input and output. In an HTML label, a line break parts them.
fn halves<'a>(label: &'a str, arrow: &Arrow, separator: &str) -> Option<(&'a str, &'a str)> {
    let line_break = arrow.look.html.then(|| HTML_BREAK.find(label)).flatten();
    line_break.map(|it| (&label[..it.start()], &label[it.end()..])).or_else(|| label.split_once(separator))
}

/// As in `a/x<br/>b/y`, or with a third line.
fn has_html_edges(input: &str, output: &str) -> bool {
    let has_slash = |text: &str| text.replace("</", "").replace("/>", "").contains('/');
    has_slash(input) && has_slash(output) || HTML_BREAK.split(output).filter(|it| !it.trim().is_empty()).count() > 1
}

/// A line for each edge that a label stands for. If there is just one slash, a long label has only been wrapped.
fn transducer_lines(label: &str) -> Option<Vec<String>> {
    let lines = label::lines(label);
    let is_wrapped = lines.iter().filter(|line| line.contains('/')).count() == 1
        && (lines[0].contains('/') || lines[1].trim_start().starts_with('/'));
    let may_be_either = lines.iter().rev().skip(1).any(|line| line.trim_end().ends_with('/'));
    if is_wrapped {
        Some(vec![lines.join(" ")])
    } else {
        (!may_be_either).then(|| lines.into_iter().map(String::from).collect())
    }
}

/// `\N` is Graphviz's word for a node's own name.
fn is_labelled_apart(node: &Node) -> bool {
    !node.id.ends_with(&*node.look.label) && &*node.look.label != r"\N"
}

impl Kind {
    fn of(nodes: &[Node], arrows: &[&Arrow]) -> Self {
        let all_have = |separator| arrows.iter().all(|arrow| halves(&arrow.look.label, arrow, separator).is_some());
        let states = || nodes.iter().filter(|node| !marks_start(node));
        if all_have(" / ") {
            // An input may then hold a slash.
            Self::Transducer(" / ")
        } else if all_have("/") {
            Self::Transducer("/")
        } else if states().any(|node| record_output(node).is_some()) {
            Self::Moore { whole_label: false }
        } else if arrows.iter().any(|arrow| halves(&arrow.look.label, arrow, "/").is_some()) {
            Self::Transducer("/")
        } else if states().all(|node| slash_output(node).is_some()) || states().any(slash_parts) {
            Self::Moore { whole_label: false }
        } else if states().any(|node| node.look.shape == Shape::DoubleCircle) {
            Self::Acceptor
        } else if states().all(|node| !node.look.label.is_empty()) && states().any(is_labelled_apart) {
            Self::Moore { whole_label: true }
        } else {
            Self::Transducer("/")
        }
    }

    /// The edges that an arrow stands for, as [`Self::split`] gives them: one for each line of its label, or in
    /// HTML for each input between bars.
    fn edges(self, arrow: &Arrow, nodes: &[Node]) -> Result<Vec<(String, Option<String>)>, Fault> {
        let refuse = |what: String, help| {
            Err(Fault::new(format!("an edge of state `{}` {what}", printable(&nodes[arrow.from].id))).help(help))
        };
        let label = &*arrow.look.label;
        if let Some(flag) = label::flag(label) {
            return refuse(format!("has the flag diacritic `{}`", printable(flag)), REMOVE_FLAGS);
        }
        let several = || {
            let help = "draw each edge apart; write a slash that is in a symbol as `&#47;`, and no output as `ε`";
            refuse("has a label that seems to hold several edges".to_owned(), help)
        };
        let lines = match self {
            _ if arrow.look.html || label::lines(label).is_empty() => Some(vec![label.to_owned()]),
            Self::Transducer(_) => transducer_lines(label),
            _ => Some(label::lines(label).into_iter().map(String::from).collect()),
        };
        let (Some(lines), mut edges) = (lines, Vec::new()) else { return several() };
        for line in &lines {
            let (inputs, output) = self.split(line, arrow, nodes)?;
            if let (Self::Transducer(slash), Some(output)) = (self, output)
                && if arrow.look.html {
                    has_html_edges(inputs, output)
                } else {
                    label::holds_another_edge(output, slash)
                }
            {
                return several();
            }
            let inputs = inputs.split(|c| arrow.look.html && c == '|');
            edges.extend(inputs.map(|input| (input.to_owned(), output.map(str::to_owned))));
        }
        Ok(edges)
    }

    /// What an edge with this label reads and, unless it copies that, what it writes.
    fn split<'a>(self, label: &'a str, arrow: &Arrow, nodes: &'a [Node]) -> Result<(&'a str, Option<&'a str>), Fault> {
        const HELP: &str = "label it `input/output`, with `ε` for nothing";
        let [from, to] = [&nodes[arrow.from], &nodes[arrow.to]];
        let lacks = |part| Fault::new(format!("an edge of state `{}` has no {part}", printable(&from.id))).help(HELP);
        match self {
            _ if label.trim().is_empty() => Err(lacks("label")),
            Self::Transducer(separator) => halves(label, arrow, separator)
                .map(|(input, output)| (input, Some(output)))
                .ok_or_else(|| lacks("output")),
            Self::Moore { whole_label: true } => Ok((label, Some(&to.look.label))),
            Self::Moore { .. } => match record_output(to).or_else(|| slash_output(to)) {
                Some(output) => Ok((label, Some(output))),
                None => Err(Fault::new(format!("state `{}` of this Moore machine has no output", printable(&to.id)))
                    .help("label the state `name|output`")),
            },
            Self::Acceptor => Ok((label, None)),
        }
    }

    /// A Mealy or Moore machine says nothing of final states, since it accepts in all of them.
    fn mark_finals<'a>(
        self,
        states: impl Iterator<Item = (&'a Node, StateId)> + Clone,
        outputs: Outputs,
        draft: &mut Draft,
    ) {
        let all_have_one = states.clone().count() > 1 && states.clone().all(|(node, _)| slash_output(node).is_some());
        let mut any_marked = false;
        for (node, state) in states.filter(|_| !matches!(self, Self::Moore { .. })) {
            let likely = (all_have_one || node.look.shape == Shape::DoubleCircle) && node.look.label != node.id;
            let output =
                slash_output(node).filter(|_| !matches!(self, Self::Acceptor) && (likely || slash_parts(node)));
            let output = output.or((node.look.shape == Shape::DoubleCircle).then_some(""));
            any_marked |= output.is_some();
            let output = output.filter(|&output| output != NOT_FINAL);
            draft.final_outputs[state.index()] = output.map(|output| draft.output(label::output(output, outputs)));
        }
        if !any_marked {
            draft.make_reading_states_final();
        }
    }
}

/// A graph of OpenFst's `fstdraw`, which is AT&T text drawn with a bold start and labels `input:output/weight`.
/// `None` unless the states are numbers and just one is bold.
fn read_fstdraw(Graph { nodes, arrows }: &Graph) -> Option<Result<Transducer, PlacedFault>> {
    let numbers: Vec<u64> = nodes.iter().map(|node| node.id.parse().ok()).collect::<Option<_>>()?;
    let bold: Vec<usize> = (0..nodes.len()).filter(|&node| nodes[node].look.bold).collect();
    let [start] = bold[..] else { return None };

    let mut rows = Vec::new();
    for node in [start].into_iter().chain(0..nodes.len()) {
        let is_final = nodes[node].look.shape == Shape::DoubleCircle;
        rows.push(Row { line: nodes[node].line, state: numbers[node], arc: None, possible: is_final });
    }
    let labels: Vec<_> = arrows.iter().map(|arrow| label::decode(&arrow.look.label)).collect();
    let is_acceptor = labels.iter().any(|label| input_and_output(label).is_none());
    for (arrow, label) in arrows.iter().zip(&labels) {
        let weighted = label.rsplit_once('/').and_then(|(rest, weight)| Some((rest, weight.parse::<f64>().ok()?)));
        let (label, weight) = weighted.unwrap_or((label, 0.0));
        let labels = input_and_output(label).filter(|_| !is_acceptor).unwrap_or([label; 2]);
        let arc = Some(Arc { to: numbers[arrow.to], labels });
        rows.push(Row { line: arrow.line, state: numbers[arrow.from], arc, possible: weight != f64::INFINITY });
    }
    Some(att::read_openfst(&rows))
}

/// The input may itself be a colon.
fn input_and_output(label: &str) -> Option<[&str; 2]> {
    let (colon, _) = label.match_indices(':').find(|&(place, _)| place > 0)?;
    Some([&label[..colon], &label[colon + 1..]])
}
