//! A small machine as SVG, its states on a circle.

use std::collections::BTreeMap;
use std::f64::consts::{PI, TAU};

use super::svg::{At, INK, Svg, text_width};
use crate::fst::{StateId, Transducer};
use crate::symbol::Symbol;

/// A larger machine is better left to Graphviz, by way of `translab export`.
pub const MAX_STATES: usize = 8;
const RADIUS: f64 = 19.0;
const LINE_HEIGHT: f64 = 14.0;
const MAX_LINES: usize = 6;

fn towards([x, y]: At, angle: f64, distance: f64) -> At {
    [x + distance * angle.cos(), y + distance * angle.sin()]
}

fn angle(from: At, to: At) -> f64 {
    (to[1] - from[1]).atan2(to[0] - from[0])
}

/// The labels of the edges between each two states. Many edges that copy their symbol are said once.
fn labels(machine: &Transducer, from: StateId) -> BTreeMap<usize, Vec<String>> {
    let source = &machine.alphabets.source;
    let target = &machine.alphabets.target;
    let mut edges: BTreeMap<usize, Vec<(String, String)>> = BTreeMap::new();
    for (read, write, to) in machine.state(from).steps() {
        let read = read.map_or("ε".to_owned(), |symbol| source.shown(symbol));
        edges
            .entry(to.index())
            .or_default()
            .push((read, if write.is_empty() { "ε".into() } else { target.spell(write) }));
    }
    let lines = |mut edges: Vec<(String, String)>| {
        let copies = edges.iter().filter(|(read, write)| read == write).count();
        let summary = (edges.len() > MAX_LINES && copies > 1).then(|| format!("{copies} symbols copied"));
        edges.retain(|(read, write)| summary.is_none() || read != write);
        let mut lines: Vec<_> =
            summary.into_iter().chain(edges.iter().map(|it| format!("{} / {}", it.0, it.1))).collect();
        if lines.len() > MAX_LINES {
            let more = lines.drain(MAX_LINES - 1..).count();
            lines.push(format!("and {more} more"));
        }
        lines
    };
    edges.into_iter().map(|(to, edges)| (to, lines(edges))).collect()
}

#[derive(Default)]
struct Diagram {
    svg: Svg,
    /// Written last, so that no edge runs over them.
    labels: Vec<(At, String)>,
    corners: [At; 2],
}

impl Diagram {
    fn cover(&mut self, [x, y]: At, [across, down]: At) {
        let [[left, top], [right, bottom]] = self.corners;
        self.corners = [[left.min(x - across), top.min(y - down)], [right.max(x + across), bottom.max(y + down)]];
    }

    /// A curve from its first point to its last, with a head.
    fn arrow(&mut self, points: [At; 4]) {
        let [start, a, b, end] = points.map(|[x, y]| format!("{x:.1} {y:.1}"));
        self.svg.path(&format!("M{start}C{a} {b} {end}"), &format!("fill=\"none\" stroke=\"{INK}\""));
        let tip = points[3];
        let back = angle(points[3], points[2]);
        self.svg.polygon(&[tip, towards(tip, back - 0.35, 9.0), towards(tip, back + 0.35, 9.0)], "");
        self.cover(points[0], [4.0, 4.0]);
    }

    /// Sets lines of text just clear of a point, on the side that `side` points to.
    fn label(&mut self, at: At, side: f64, lines: &[String]) {
        let across = lines.iter().map(|line| text_width(line)).fold(0.0, f64::max) / 2.0;
        let down = lines.len() as f64 * LINE_HEIGHT / 2.0;
        let [x, y] = towards(at, side, 2.0 + 0.85 * across * side.cos().abs() + down * side.sin().abs());
        self.cover([x, y], [across, down]);
        let line = |(place, text): (usize, &String)| ([x, y - down + (place as f64 + 0.5) * LINE_HEIGHT], text.clone());
        self.labels.extend(lines.iter().enumerate().map(line));
    }

    /// It bends to its left, so that the edges each way lie apart.
    fn edge(&mut self, from: At, to: At, lines: &[String]) {
        let ahead = angle(from, to);
        let length = (to[0] - from[0]).hypot(to[1] - from[1]);
        let leave = ahead - 0.3;
        let arrive = ahead + PI + 0.3;
        let points = [
            towards(from, leave, RADIUS),
            towards(from, leave, length / 3.0),
            towards(to, arrive, length / 3.0),
            towards(to, arrive, RADIUS),
        ];
        self.arrow(points);
        // Short of the middle, where the diagonals cross.
        let weights = [0.216, 0.432, 0.288, 0.064];
        let on_curve = [0, 1].map(|side| points.iter().zip(weights).map(|(at, weight)| at[side] * weight).sum());
        self.label(on_curve, ahead - PI / 2.0, lines);
    }

    fn self_loop(&mut self, at: At, outward: f64, lines: &[String]) {
        let ends = [(-0.45, RADIUS), (-0.5, 4.0 * RADIUS), (0.5, 4.0 * RADIUS), (0.45, RADIUS)];
        self.arrow(ends.map(|(turn, distance)| towards(at, outward + turn, distance)));
        self.label(towards(at, outward, 3.0 * RADIUS), outward, lines);
        self.cover(towards(at, outward, 2.0 * RADIUS), [1.3 * RADIUS; 2]);
    }

    /// A short arrow into the start state, or out of a state that writes at the end.
    fn stub(&mut self, state: At, side: f64, is_inward: bool, written: Option<String>) {
        let [inner, outer] = [RADIUS, 2.6 * RADIUS].map(|distance| towards(state, side, distance));
        self.arrow(if is_inward { [outer, outer, outer, inner] } else { [inner, inner, inner, outer] });
        self.label(outer, side, written.as_slice());
    }
}

pub fn diagram(title: &str, machine: &Transducer) -> String {
    let count = machine.states.len();
    let labels: Vec<_> = machine.state_ids().map(|state| labels(machine, state)).collect();
    let between = labels.iter().enumerate().flat_map(|(from, all)| all.iter().filter(move |(to, _)| **to != from));
    let room = |(_, lines): (_, &Vec<String>)| {
        lines.iter().map(|line| text_width(line)).fold(lines.len() as f64 * LINE_HEIGHT, f64::max)
    };
    let side = 130.0 + 2.0 * between.map(room).fold(0.0, f64::max);
    let reach = if count > 1 { side / (2.0 * (PI / count as f64).sin()) } else { 0.0 };
    let outward = |state: usize| PI + TAU * state as f64 / count as f64;
    let centre = |state: usize| towards([0.0, 0.0], outward(state), reach);
    let written = |string: &[Symbol]| (!string.is_empty()).then(|| machine.alphabets.target.spell(string));

    let mut diagram = Diagram::default();
    for (from, state) in machine.states.iter().enumerate() {
        let at = centre(from);
        for (&to, lines) in &labels[from] {
            if to == from { diagram.self_loop(at, outward(from), lines) } else { diagram.edge(at, centre(to), lines) }
        }
        if from == 0 {
            diagram.stub(at, outward(from) + 1.25, true, written(&machine.initial));
        }
        if let Some(text) = state.final_output.as_deref().and_then(written) {
            diagram.stub(at, outward(from) - 1.25, false, Some(text));
        }
        diagram.svg.circle(at, RADIUS, &format!("fill=\"#e8f2f9\" stroke=\"{INK}\""));
        if state.final_output.is_some() {
            diagram.svg.circle(at, RADIUS - 3.5, &format!("fill=\"none\" stroke=\"{INK}\""));
        }
        diagram.svg.text(at, "middle", &machine.state_name(StateId::from_index(from)));
        diagram.cover(at, [RADIUS; 2]);
    }
    let Diagram { mut svg, labels, corners: [[left, top], [right, bottom]] } = diagram;
    for (at, text) in labels {
        svg.turned_text(at, "middle", 0.0, &text, "stroke=\"white\" stroke-width=\"3\" paint-order=\"stroke\"");
    }
    svg.turned_text([left, top - 20.0], "start", 0.0, title, "font-weight=\"bold\"");
    svg.finish(title, [left - 14.0, top - 38.0], [right.max(left + 1.1 * text_width(title)) + 14.0, bottom + 14.0])
}
