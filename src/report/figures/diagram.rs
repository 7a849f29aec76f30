//! A machine as SVG.

use super::svg::{At, INK, Svg, text_width};
use crate::readable::{Layout, LayoutError, Measures, Route, Sketch};

const RADIUS: f64 = 20.0;
const RING: f64 = 3.5;
const LINE_HEIGHT: f64 = 14.0;
/// How far before and after a bend a line begins to curve.
const ROUNDING: f64 = 10.0;
const PADDING: f64 = 3.0;
const MARGIN: f64 = 14.0;
/// The characters in a line under the drawing.
const NOTE_WIDTH: usize = 100;

/// The point so far from `from` on the way to `to`, but no farther than half way.
fn towards(from: At, to: At, distance: f64) -> At {
    let share = (distance / (to[0] - from[0]).hypot(to[1] - from[1])).min(0.5);
    [0, 1].map(|axis| from[axis] + share * (to[axis] - from[axis]))
}

fn state_size(label: &str) -> At {
    [(1.2 * text_width(label) + 4.0 * RING).max(2.0 * RADIUS), 2.0 * RADIUS]
}

fn label_size(lines: &[String]) -> At {
    let width = lines.iter().map(|line| text_width(line)).fold(0.0, f64::max);
    [width, LINE_HEIGHT * lines.len() as f64].map(|extent| extent + 2.0 * PADDING)
}

struct Diagram {
    svg: Svg,
    corners: [At; 2],
}

impl Diagram {
    fn cover(&mut self, [x, y]: At, [width, height]: At) {
        let [[left, top], [right, bottom]] = self.corners;
        self.corners[0] = [left.min(x - width / 2.0), top.min(y - height / 2.0)];
        self.corners[1] = [right.max(x + width / 2.0), bottom.max(y + height / 2.0)];
    }

    fn line(&mut self, points: &[At]) {
        let &[_, .., tip] = points else { return };
        let spelled = |[x, y]: At| format!("{x:.1} {y:.1}");
        let mut path = format!("M{}", spelled(points[0]));
        for bend in points.windows(3) {
            let [entry, exit] = [bend[0], bend[2]].map(|end| spelled(towards(bend[1], end, ROUNDING)));
            path += &format!("L{entry}Q{} {exit}", spelled(bend[1]));
        }
        self.svg.path(&format!("{path}L{}", spelled(tip)), &format!("fill=\"none\" stroke=\"{INK}\""));
        points.iter().for_each(|&point| self.cover(point, [2.0; 2]));
    }

    fn arrow(&mut self, route: &Route) {
        route.stretches.iter().for_each(|points| self.line(points));
        let Some(&[.., before, tip]) = route.stretches.last().map(Vec::as_slice) else { return };
        let back = (before[1] - tip[1]).atan2(before[0] - tip[0]);
        let barb = |angle: f64| [tip[0] + 9.0 * angle.cos(), tip[1] + 9.0 * angle.sin()];
        self.svg.polygon(&[tip, barb(back - 0.35), barb(back + 0.35)], "");
    }

    fn label(&mut self, route: &Route, lines: &[String]) {
        if lines.is_empty() {
            return;
        }
        let [x, y] = route.label;
        let [width, height] = label_size(lines);
        self.cover([x, y], [width, height]);
        let corner = |[across, down]: At| [x + across * width / 2.0, y + down * height / 2.0];
        self.svg.polygon(&[[-1.0, -1.0], [1.0, -1.0], [1.0, 1.0], [-1.0, 1.0]].map(corner), "fill=\"#f1f1f1\"");
        for (place, line) in lines.iter().enumerate() {
            self.svg.text([x, y - height / 2.0 + PADDING + (place as f64 + 0.5) * LINE_HEIGHT], "middle", line);
        }
    }

    fn state(&mut self, at: At, label: &str, is_final: bool) {
        let size = state_size(label);
        self.svg.ellipse(at, size.map(|it| it / 2.0), &format!("fill=\"#e8f2f9\" stroke=\"{INK}\""));
        if is_final {
            self.svg.ellipse(at, size.map(|it| it / 2.0 - RING), &format!("fill=\"none\" stroke=\"{INK}\""));
        }
        self.svg.text(at, "middle", label);
        self.cover(at, size);
    }
}

/// `notes` go under the drawing, after the legend.
pub fn diagram(title: &str, sketch: &Sketch, notes: &[String]) -> Result<String, LayoutError> {
    let layout = Layout::of(sketch, &Measures { state: &state_size, label: &label_size, may_turn: true })?;
    let mut diagram = Diagram { svg: Svg::default(), corners: [layout.states[0]; 2] };
    for route in layout.arrows.iter().chain([&layout.start]) {
        diagram.arrow(route);
    }
    diagram.label(&layout.start, sketch.initial.as_slice());
    for (route, arrow) in layout.arrows.iter().zip(&sketch.arrows) {
        diagram.label(route, &arrow.lines);
    }
    for (&at, state) in layout.states.iter().zip(&sketch.states) {
        diagram.state(at, &state.label(), state.is_final);
    }

    let Diagram { mut svg, corners: [[left, top], [mut right, mut bottom]] } = diagram;
    svg.turned_text([left, top - 20.0], "start", 0.0, title, "font-weight=\"bold\"");
    right = right.max(left + 1.1 * text_width(title));
    bottom += LINE_HEIGHT / 2.0;
    for line in sketch.legend.iter().chain(notes).flat_map(|note| textwrap::wrap(note, NOTE_WIDTH)) {
        bottom += 1.2 * LINE_HEIGHT;
        svg.text([left, bottom], "start", &line);
        right = right.max(left + text_width(&line));
    }
    Ok(svg.finish(title, [left - MARGIN, top - 24.0 - MARGIN], [right + MARGIN, bottom + MARGIN]))
}
