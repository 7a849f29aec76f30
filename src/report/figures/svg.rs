//! The few shapes that figures are made of.

use unicode_width::UnicodeWidthStr;

use crate::report::chart::SHAPES;
use crate::text::printable;

pub type At = [f64; 2];

pub const INK: &str = "#222222";
/// Six of Okabe and Ito's colours and two of Tol's, which were chosen for colour-blind readers. The lab has the
/// same hues in the same order.
const PALETTE: [&str; 8] = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#999933", "#332288"];
const GREY: &str = "#777777";
const FONT_SIZE: f64 = 12.0;

pub fn colour(hue: Option<usize>) -> &'static str {
    hue.map_or(GREY, |hue| PALETTE[hue % PALETTE.len()])
}

/// A generous guess, since the reader's program chooses the font.
pub fn text_width(text: &str) -> f64 {
    0.62 * FONT_SIZE * printable(text).width() as f64
}

fn escaped(text: &str) -> String {
    // XML has no way to write these two.
    html_escape::encode_text(&printable(text)).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}

#[derive(Default)]
pub struct Svg(String);

impl Svg {
    /// `style` is a list of attributes, here and below, and never holds users' text.
    pub fn path(&mut self, data: &str, style: &str) {
        self.0 += &format!("<path d=\"{data}\" {style}/>\n");
    }

    pub fn line(&mut self, points: &[At], style: &str) {
        self.path(&path_through(points), &format!("fill=\"none\" {style}"));
    }

    pub fn polygon(&mut self, points: &[At], style: &str) {
        self.path(&(path_through(points) + "Z"), style);
    }

    pub fn circle(&mut self, [x, y]: At, radius: f64, style: &str) {
        self.0 += &format!("<circle cx=\"{x:.1}\" cy=\"{y:.1}\" r=\"{radius:.1}\" {style}/>\n");
    }

    pub fn ellipse(&mut self, [x, y]: At, [across, down]: At, style: &str) {
        self.0 += &format!("<ellipse cx=\"{x:.1}\" cy=\"{y:.1}\" rx=\"{across:.1}\" ry=\"{down:.1}\" {style}/>\n");
    }

    pub fn marker(&mut self, [x, y]: At, shape: usize, radius: f64, style: &str) {
        let (corners, turn, size) = match shape % SHAPES {
            0 => return self.circle([x, y], radius, style),
            1 => (3, -90.0, 1.4),
            2 => (4, 45.0, 1.25),
            3 => (4, 0.0, 1.3),
            4 => (3, 90.0, 1.4),
            5 => (5, -90.0, 1.15),
            6 => (3, 0.0, 1.4),
            _ => (3, 180.0, 1.4),
        };
        let corner = |place: i32| {
            let (sin, cos) = f64::to_radians(turn + 360.0 * f64::from(place) / f64::from(corners)).sin_cos();
            [x + size * radius * cos, y + size * radius * sin]
        };
        self.polygon(&(0..corners).map(corner).collect::<Vec<_>>(), style);
    }

    /// Centred on `y`; `anchor` is `start`, `middle` or `end`.
    pub fn text(&mut self, at: At, anchor: &str, text: &str) {
        self.turned_text(at, anchor, 0.0, text, "");
    }

    pub fn turned_text(&mut self, [x, y]: At, anchor: &str, degrees: f64, text: &str, style: &str) {
        let turn =
            if degrees == 0.0 { String::new() } else { format!(" transform=\"rotate({degrees} {x:.1} {y:.1})\"") };
        let y = y + 0.35 * FONT_SIZE;
        let text = escaped(text);
        self.0 += &format!("<text x=\"{x:.1}\" y=\"{y:.1}\" text-anchor=\"{anchor}\"{turn} {style}>{text}</text>\n");
    }

    /// The document that shows what lies between two corners.
    pub fn finish(self, title: &str, [left, top]: At, [right, bottom]: At) -> String {
        let width = (right - left).ceil();
        let height = (bottom - top).ceil();
        format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" \
             viewBox=\"{left:.0} {top:.0} {width} {height}\" font-family=\"Helvetica, Arial, sans-serif\" \
             font-size=\"{FONT_SIZE}\" fill=\"{INK}\" stroke-linejoin=\"round\">\n<title>{}</title>\n\
             <rect x=\"{left:.0}\" y=\"{top:.0}\" width=\"{width}\" height=\"{height}\" fill=\"white\"/>\n{}</svg>\n",
            escaped(title),
            self.0
        )
    }
}

fn path_through(points: &[At]) -> String {
    let step = |(place, [x, y]): (usize, &At)| format!("{}{x:.1} {y:.1}", if place == 0 { 'M' } else { 'L' });
    points.iter().enumerate().map(step).collect()
}
