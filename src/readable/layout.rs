//! Where a sketch's states, arrows and labels go. The library `graphlay` decides, in layers.

use graphlay::{Direction, Edge, EdgeId, Graph, GraphBuilder, LayoutOptions, Node, NodeId, Shape, Size};

use super::sketch::{Arrow, Sketch};

/// Larger machines make a tangle, however they are laid out.
pub const MAX_STATES: usize = 40;
const MAX_ARROWS: usize = 300;
/// About the width of a page.
const WIDE: f64 = 1_000.0;

/// Across and down, in units in which a line of text is about 14 high.
pub type Point = [f64; 2];

/// How much room things take where they are to be drawn.
pub struct Measures<'a> {
    pub state: &'a dyn Fn(&str) -> Point,
    pub label: &'a dyn Fn(&[String]) -> Point,
    /// Whether a layout that would be very wide may run from top to bottom.
    pub may_turn: bool,
}

#[derive(Clone, Debug)]
pub struct Route {
    /// Its corners, from the border of one state to its label, and from there to the border of the
    /// other. They run only across and down. The arrow into the start begins at its label.
    pub stretches: Vec<Vec<Point>>,
    /// The middle of its label.
    pub label: Point,
}

#[derive(Clone, Debug)]
pub struct Layout {
    /// The middle of each state.
    pub states: Vec<Point>,
    /// The arrow into the start state, whose label is the initial output.
    pub start: Route,
    /// One for each of the sketch's.
    pub arrows: Vec<Route>,
}

#[derive(Debug, thiserror::Error)]
pub enum LayoutError {
    #[error(
        "a machine of {states} states and {arrows} arrows is past the limit for a drawing, {MAX_STATES} and {MAX_ARROWS}"
    )]
    TooLarge { states: usize, arrows: usize },
    #[error("the machine cannot be laid out: {0}")]
    Library(#[from] graphlay::LayoutError),
}

impl Layout {
    pub fn of(sketch: &Sketch, measures: &Measures<'_>) -> Result<Self, LayoutError> {
        if sketch.states.len() > MAX_STATES || sketch.arrows.len() > MAX_ARROWS {
            return Err(LayoutError::TooLarge { states: sketch.states.len(), arrows: sketch.arrows.len() });
        }
        let size = |[width, height]: Point| Size::new(width, height);
        let mut graph = GraphBuilder::new();
        let mut nodes = Vec::new();
        for state in &sketch.states {
            let size = size((measures.state)(&state.label()));
            nodes.push(graph.add_node(Node { size, shape: Shape::Ellipse, ..Node::default() }));
        }
        // Each label is a node in the middle of its arrow, as in Graphviz, so that nothing runs over it.
        let order = flow_order(sketch);
        let edge =
            |from, to, is_backward| Edge { thickness: 1.0, reverse_for_ranking: is_backward, ..Edge::new(from, to) };
        let mut arrows = Vec::new();
        for Arrow { from, to, lines, .. } in &sketch.arrows {
            let label = graph.add_box(size((measures.label)(lines)));
            let leaving = graph.add_edge(edge(nodes[from.index()], label, order[to.index()] < order[from.index()]));
            let arriving = graph.add_edge(edge(label, nodes[to.index()], order[to.index()] <= order[from.index()]));
            arrows.push((label, [leaving, arriving]));
        }
        let initial = sketch.initial.as_ref().map_or([2.0; 2], |_| (measures.label)(sketch.initial.as_slice()));
        let outside = graph.add_box(size(initial));
        let start = graph.add_edge(Edge { weight: 8.0, ..edge(outside, nodes[0], false) });

        let placed = compact_layout(&graph.build(), measures.may_turn)?;
        let point = |point: &graphlay::Point| [point.x, point.y];
        let centre = |node: NodeId| point(&placed.nodes[node.index()].center);
        let route = |label: NodeId, edges: &[EdgeId]| Route {
            stretches: edges.iter().map(|edge| placed.edges[edge.index()].points.iter().map(point).collect()).collect(),
            label: centre(label),
        };
        Ok(Self {
            states: nodes.into_iter().map(centre).collect(),
            start: route(outside, &[start]),
            arrows: arrows.iter().map(|(label, edges)| route(*label, edges)).collect(),
        })
    }
}

/// From left to right, unless long labels make that far longer than from top to bottom.
fn compact_layout(graph: &Graph, may_turn: bool) -> Result<graphlay::Layout, graphlay::LayoutError> {
    let mut options = LayoutOptions::layered_default();
    options.spacing.layer_gap = 30.0;
    options.spacing.node_gap = 18.0;
    options.spacing.dummy_gap = 14.0;
    let across = graphlay::layout(graph, &options)?;
    if !may_turn {
        return Ok(across);
    }
    options.direction = Direction::TopBottom;
    let down = graphlay::layout(graph, &options)?;
    let extent = |layout: &graphlay::Layout| layout.bounds.width().max(layout.bounds.height());
    Ok(if extent(&across) > WIDE && extent(&down) < extent(&across) { down } else { across })
}

/// Each state's place along the flow: the reverse of the order in which a depth-first search
/// leaves them, so that only an arrow which closes a cycle runs backward.
fn flow_order(sketch: &Sketch) -> Vec<usize> {
    fn visit(state: usize, sketch: &Sketch, is_seen: &mut [bool], left: &mut Vec<usize>) {
        if !std::mem::replace(&mut is_seen[state], true) {
            for arrow in sketch.arrows.iter().filter(|arrow| arrow.from.index() == state) {
                visit(arrow.to.index(), sketch, is_seen, left);
            }
            left.push(state);
        }
    }
    let count = sketch.states.len();
    let mut is_seen = vec![false; count];
    let mut left = Vec::new();
    (0..count).for_each(|state| visit(state, sketch, &mut is_seen, &mut left));
    let mut order = vec![0; count];
    left.into_iter().rev().enumerate().for_each(|(place, state)| order[state] = place);
    order
}
