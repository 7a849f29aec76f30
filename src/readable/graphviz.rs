//! A sketch as DOT, for Graphviz to draw. It is a picture: no program can read the machine back from it.

use super::sketch::Sketch;
use crate::fst::formats::DRAWING_MARK;
use crate::text::printable;

fn escaped(text: &str) -> String {
    html_escape::encode_double_quoted_attribute(&printable(text)).replace('\\', r"\\")
}

/// `notes` go under the drawing, after the legend.
pub fn write_graphviz(sketch: &Sketch, notes: &[String]) -> String {
    let caption: String = sketch.legend.iter().chain(notes).map(|line| escaped(line) + r"\l").collect();
    let mut text =
        format!("{DRAWING_MARK}\ndigraph drawing {{\n  rankdir=LR;\n  labeljust=l;\n  label=\"{caption}\";\n");
    for (number, state) in sketch.states.iter().enumerate() {
        let shape = if state.ending.is_some() { "ellipse" } else { "circle" };
        let rings = 1 + usize::from(state.is_final);
        text += &format!("  s{number} [shape={shape} peripheries={rings} label=\"{}\"];\n", escaped(&state.label()));
    }
    let initial = escaped(sketch.initial.as_deref().unwrap_or_default());
    text += &format!("  start [shape=none label=\"\"];\n  start -> s0 [label=\"{initial}\"];\n");
    for arrow in &sketch.arrows {
        let lines: Vec<_> = arrow.lines.iter().map(|line| escaped(line)).collect();
        text += &format!("  s{} -> s{} [label=\"{}\"];\n", arrow.from.0, arrow.to.0, lines.join(r"\n"));
    }
    text + "}\n"
}
