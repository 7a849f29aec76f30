//! A chart as SVG. The plot's top left corner is the origin, and the page grows around it.

use std::collections::HashSet;

use super::svg::{At, INK, Svg, colour, text_width};
use crate::report::chart::{Chart, Form, Mark, SHAPES, Scale, Series};

const HEIGHT: f64 = 260.0;
/// Keeps marks at the ends of an axis off the frame.
const INSET: f64 = 8.0;
const LINE_HEIGHT: f64 = 18.0;
const MAX_LEGEND: usize = 24;
const MARKER_GAP: f64 = 80.0;

struct Plot {
    svg: Svg,
    scales: [Scale; 2],
    width: f64,
    has_marked_lines: bool,
}

pub fn plot(chart: &Chart) -> String {
    let is_scatter = chart.series.iter().any(|series| series.form == Form::Scatter);
    let width = if is_scatter { HEIGHT } else { 380.0 };
    let mut plot =
        Plot { svg: Svg::default(), scales: chart.scales(), width, has_marked_lines: chart.has_several_lines() };
    if let Some((ends, _)) = chart.x.shaded {
        let [left, right] = ends.map(|end| plot.x(end));
        plot.shade([left, 0.0], [right, HEIGHT]);
    }
    let left = plot.y_axis(&chart.y.title);
    let (overhang, bottom) = plot.x_axis(&chart.x.title);
    chart.series.iter().for_each(|series| plot.series(series));
    let [right, legend_end] = plot.legend(chart);
    plot.svg.turned_text([0.0, -16.0], "start", 0.0, &chart.title, "font-weight=\"bold\"");
    let right = right.max(1.1 * text_width(&chart.title)) + 14.0;
    plot.svg.finish(&chart.title, [left.min(overhang), -32.0], [right, bottom.max(legend_end)])
}

fn stroke(colour: &str, width: f64) -> String {
    format!("stroke=\"{colour}\" stroke-width=\"{width}\"")
}

impl Plot {
    fn x(&self, value: f64) -> f64 {
        INSET + (self.width - 2.0 * INSET) * self.scales[0].place(value)
    }

    fn y(&self, value: f64) -> f64 {
        HEIGHT - INSET - (HEIGHT - 2.0 * INSET) * self.scales[1].place(value)
    }

    fn shade(&mut self, [left, top]: At, [right, bottom]: At) {
        self.svg.polygon(&[[left, top], [right, top], [right, bottom], [left, bottom]], "fill=\"#efefef\"");
    }

    fn frame(&mut self, corners: [At; 4]) {
        self.svg.polygon(&corners, &format!("fill=\"none\" {}", stroke(INK, 0.8)));
    }

    /// Gives how far left it reaches.
    fn y_axis(&mut self, title: &str) -> f64 {
        let mut widest: f64 = 0.0;
        for (value, label) in self.scales[1].ticks(8) {
            let y = self.y(value);
            self.svg.line(&[[0.0, y], [self.width, y]], &stroke("#e4e4e4", 0.7));
            self.svg.line(&[[-4.0, y], [0.0, y]], &stroke(INK, 0.8));
            self.svg.text([-7.0, y], "end", &label);
            widest = widest.max(text_width(&label));
        }
        self.svg.line(&[[0.0, 0.0], [0.0, HEIGHT], [self.width, HEIGHT]], &stroke(INK, 0.8));
        self.svg.turned_text([-widest - 20.0, HEIGHT / 2.0], "middle", -90.0, title, "");
        -widest - 36.0
    }

    /// Gives how far left and down it reaches. Labels that would touch are slanted.
    fn x_axis(&mut self, title: &str) -> (f64, f64) {
        let ticks: Vec<_> = self.scales[0].ticks(7).into_iter().map(|(value, label)| (self.x(value), label)).collect();
        let touch = |two: &[(f64, String)]| two[1].0 - two[0].0 < (text_width(&two[0].1) + text_width(&two[1].1)) / 2.0;
        let is_slanted = ticks.windows(2).any(touch);
        let mut left = 0f64;
        let mut depth = 12f64;
        let mut last = f64::MIN;
        for (x, label) in ticks {
            self.svg.line(&[[x, HEIGHT], [x, HEIGHT + 4.0]], &stroke(INK, 0.8));
            if !is_slanted {
                self.svg.text([x, HEIGHT + 14.0], "middle", &label);
            } else if x - last >= LINE_HEIGHT {
                self.svg.turned_text([x, HEIGHT + 11.0], "end", -40.0, &label, "");
                left = left.min(x - 0.8 * text_width(&label));
                depth = depth.max(0.65 * text_width(&label));
                last = x;
            }
        }
        self.svg.text([self.width / 2.0, HEIGHT + depth + 22.0], "middle", title);
        (left, HEIGHT + depth + 38.0)
    }

    fn points(&self, marks: &[Mark], y: fn(&Mark) -> f64) -> Vec<At> {
        marks.iter().map(|mark| [self.x(mark.x), self.y(y(mark))]).collect()
    }

    fn series(&mut self, series: &Series) {
        let Series { form, marks, .. } = series;
        let ink = colour(series.hue);
        if *form == Form::Boxes {
            return series.boxes().for_each(|corners| self.frame(corners.map(|[x, y]| [self.x(x), self.y(y)])));
        }
        let points = self.points(marks, |mark| mark.y);
        let lows = self.points(marks, |mark| mark.low);
        let highs = self.points(marks, |mark| mark.high);
        if (series.is_line() || *form == Form::Curve) && !marks.is_empty() {
            if lows != highs {
                let band: Vec<At> = lows.iter().chain(highs.iter().rev()).copied().collect();
                self.svg.polygon(&band, &format!("fill=\"{ink}\" fill-opacity=\"0.2\""));
            }
            self.svg.line(&points, &stroke(ink, if *form == Form::Line { 1.1 } else { 1.6 }));
        }
        if *form == Form::Means {
            for (&[x, low], &[_, high]) in lows.iter().zip(&highs) {
                let bar = [[x - 4.0, low], [x + 4.0, low], [x, low], [x, high], [x - 4.0, high], [x + 4.0, high]];
                self.svg.line(&bar, &stroke(ink, 1.2));
            }
        }
        if series.is_line() && points.len() > 1 {
            // Each line's markers start at a place of their own, so that lines which coincide all show.
            let mut next = points[0][0] + MARKER_GAP * (series.shape % SHAPES + 1) as f64 / SHAPES as f64;
            let last = points.len() - 1;
            for (place, at) in points.into_iter().enumerate() {
                if self.has_marked_lines && (at[0] >= next || place == last) {
                    next = at[0] + MARKER_GAP;
                    self.symbol(at, series);
                }
            }
        } else {
            // A trained net's states fall on one another, and need be drawn only once.
            let mut drawn = HashSet::new();
            for at in points.into_iter().filter(|at| drawn.insert(at.map(|value| value.round() as i64))) {
                self.symbol(at, series);
            }
        }
    }

    fn symbol(&mut self, at: At, &Series { hue, shape, form, .. }: &Series) {
        let ink = colour(hue);
        match form {
            Form::Published => self.svg.marker(at, shape, 5.0, &format!("fill=\"none\" {}", stroke(ink, 1.3))),
            Form::Seeds => self.svg.circle(at, 1.6, &format!("fill=\"{ink}\" fill-opacity=\"0.55\"")),
            Form::Scatter => self.svg.marker(at, shape, 2.6, &format!("fill=\"{ink}\" fill-opacity=\"0.75\"")),
            _ => self.svg.marker(at, shape, 3.2, &format!("fill=\"{ink}\"")),
        }
    }

    /// Beside the plot, where it hides nothing. Gives its bottom right corner.
    fn legend(&mut self, chart: &Chart) -> At {
        let named: Vec<_> = chart.series.iter().filter(|series| !series.name.is_empty()).collect();
        let x = self.width + 24.0;
        let mut y = INSET;
        let mut right = self.width;
        let mut entry = |plot: &mut Self, name: &str| {
            plot.svg.text([x + 16.0, y], "start", name);
            y += LINE_HEIGHT;
            right = right.max(x + 16.0 + text_width(name));
            [x, y - LINE_HEIGHT]
        };
        for series in named.iter().take(MAX_LEGEND) {
            let [x, y] = entry(self, &series.name);
            if series.is_line() || series.form == Form::Curve {
                self.svg.line(&[[x - 10.0, y], [x + 10.0, y]], &stroke(colour(series.hue), 1.6));
            }
            if !series.is_line() || self.has_marked_lines {
                self.symbol([x, y], series);
            }
        }
        if named.len() > MAX_LEGEND {
            entry(self, &format!("and {} more", named.len() - MAX_LEGEND));
        }
        for (form, name) in chart.keys() {
            let [x, y] = entry(self, name);
            match form {
                Form::Published => self.svg.circle([x, y], 5.0, &format!("fill=\"none\" {}", stroke(INK, 1.3))),
                Form::Seeds => self.svg.circle([x, y], 1.6, &format!("fill=\"{INK}\"")),
                Form::Boxes => {
                    self.frame([[x - 5.0, y - 5.0], [x + 5.0, y - 5.0], [x + 5.0, y + 5.0], [x - 5.0, y + 5.0]])
                }
                _ => self.shade([x - 10.0, y - 6.0], [x + 10.0, y + 6.0]),
            }
        }
        if let Some((_, name)) = chart.x.shaded {
            let [x, y] = entry(self, name);
            self.shade([x - 10.0, y - 6.0], [x + 10.0, y + 6.0]);
        }
        let has_spread = |series: &Series| series.marks.iter().any(|mark| mark.low < mark.high);
        if chart.series.iter().any(|series| matches!(series.form, Form::Curve | Form::Means) && has_spread(series)) {
            entry(self, "mean ± s.d.");
        }
        [right, y]
    }
}
