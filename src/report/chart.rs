//! A chart, apart from how it is drawn: the lab sets it in cells, and `figures` in SVG.

use crate::text;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Chart {
    pub title: String,
    pub x: Axis,
    pub y: Axis,
    pub series: Vec<Series>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Axis {
    pub title: String,
    /// Heeded only if some value is above zero.
    pub is_log: bool,
    /// Values that it must reach to, whatever the data.
    pub spans: Vec<f64>,
    /// The most that it may show.
    pub ceiling: Option<f64>,
    /// It is at least this long, so that a small difference looks small.
    pub least_length: f64,
    /// Its very ends, in place of round numbers around the data.
    pub ends: Option<[f64; 2]>,
    /// Its own ticks, in place of round numbers.
    pub ticks: Vec<(f64, String)>,
    /// A stretch of the horizontal axis to shade, and its name in the legend.
    pub shaded: Option<([f64; 2], &'static str)>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Series {
    /// With an empty one it stays out of the legend.
    pub name: String,
    /// Its place in a palette, or `None` for grey. One model has one hue everywhere.
    pub hue: Option<usize>,
    /// Which marker it has. This tells series apart where colour does not.
    pub shape: usize,
    pub form: Form,
    pub marks: Vec<Mark>,
}

impl Series {
    pub fn new(name: impl Into<String>, hue: usize, form: Form, marks: Vec<Mark>) -> Self {
        Self { name: name.into(), hue: Some(hue), shape: hue, form, marks }
    }

    /// The corners of each of its [boxes](Form::Boxes), in order round it.
    pub fn boxes(&self) -> impl Iterator<Item = [[f64; 2]; 4]> {
        let corners = self.marks.as_chunks().0.iter().filter(|_| self.form == Form::Boxes);
        corners.map(|[a, b]| [[a.x, a.y], [b.x, a.y], [b.x, b.y], [a.x, b.y]])
    }

    pub fn is_line(&self) -> bool {
        matches!(self.form, Form::Line | Form::Median)
    }
}

/// How many different markers there are.
pub const SHAPES: usize = 8;

/// The hue's own shape, or the next that none of the `others` has.
pub fn free_shape(hue: usize, others: &[Series]) -> usize {
    let is_free = |shape: &usize| others.iter().all(|other| other.shape % SHAPES != shape % SHAPES);
    (hue..hue + SHAPES).find(is_free).unwrap_or(hue)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// Through every mark's `low` and `high`, so that no spike is lost.
    Line,
    /// Medians joined by a line, in a band from each mark's `low` to its `high`.
    Median,
    /// Means joined by a line, with their spread.
    Curve,
    /// Means with their spread.
    Means,
    Scatter,
    /// The single runs behind some means.
    Seeds,
    /// Others' figures.
    Published,
    /// Moments on a line.
    Events,
    /// The boxes of a proof. Each two marks are opposite corners of one.
    Boxes,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Mark {
    pub x: f64,
    pub y: f64,
    pub low: f64,
    pub high: f64,
}

impl Mark {
    pub fn at(x: f64, y: f64) -> Self {
        Self { x, y, low: y, high: y }
    }
}

/// An axis, fitted to its data.
#[derive(Clone, Debug, PartialEq)]
pub struct Scale {
    low: f64,
    high: f64,
    is_log: bool,
    ticks: Vec<(f64, String)>,
}

impl Axis {
    /// Evenly at both ends, but neither past the ceiling nor from above zero to below it.
    fn lengthened(&self, low: f64, high: f64) -> [f64; 2] {
        if high - low >= self.least_length {
            return [low, high];
        }
        let top = ((low + high + self.least_length) / 2.0).min(self.ceiling.unwrap_or(f64::MAX));
        let bottom = (top - self.least_length).max(low.min(0.0));
        [bottom, bottom + self.least_length]
    }
}

impl Chart {
    pub fn is_empty(&self) -> bool {
        self.series.iter().all(|series| series.marks.is_empty())
    }

    /// Several lines carry markers, so that they can be told apart without colour.
    pub fn has_several_lines(&self) -> bool {
        self.series.iter().filter(|series| series.is_line()).count() > 1
    }

    /// What each kind of mark stands for, beside the series' own names.
    pub fn keys(&self) -> Vec<(Form, &'static str)> {
        let has = |form| self.series.iter().any(|series| series.form == form);
        let keys = [
            (Form::Median, "middle half"),
            (Form::Seeds, "one run"),
            (Form::Published, "published"),
            (Form::Boxes, "proved"),
        ];
        keys.into_iter().filter(|&(form, _)| has(form)).collect()
    }

    pub fn scales(&self) -> [Scale; 2] {
        let marks = || self.series.iter().flat_map(|series| &series.marks);
        let ys = marks().flat_map(|mark| [mark.low, mark.high]);
        [Scale::new(&self.x, marks().map(|mark| mark.x)), Scale::new(&self.y, ys)]
    }
}

/// The least of 1, 2, 5, 10, 20 and so on that is at least `size`.
fn round_step(size: f64) -> f64 {
    let power = 10f64.powf(size.log10().floor());
    [1.0, 2.0, 5.0, 10.0].map(|times| times * power).into_iter().find(|&step| step >= size * 0.999).unwrap_or(size)
}

fn tick_label(value: f64) -> String {
    match value.abs() {
        0.0 => "0".to_owned(),
        ..0.000_95 => format!("{value:.0e}"),
        ..10_000.0 => ((value * 1e6).round() / 1e6).to_string(),
        _ => text::compact(value).replace(".0", ""),
    }
}

impl Scale {
    /// Its ends are round numbers, so that a live chart seldom shifts.
    fn new(axis: &Axis, values: impl Iterator<Item = f64>) -> Self {
        let values = values.chain(axis.spans.iter().copied()).chain(axis.ticks.iter().map(|tick| tick.0));
        let mut values: Vec<f64> = values.filter(|value| value.is_finite()).collect();
        let is_log = axis.is_log && values.iter().any(|&value| value > 0.0);
        values.retain(|&value| !is_log || value > 0.0);
        let low = values.iter().copied().reduce(f64::min).unwrap_or(0.0);
        let high = values.iter().copied().reduce(f64::max).unwrap_or(1.0);
        let [low, high] = if is_log { [low, high] } else { axis.lengthened(low, high) };
        let [low, high] = match (is_log, axis.ticks.is_empty()) {
            _ if let Some(ends) = axis.ends => ends,
            (true, true) if low == 1.0 && high > low => [low, round_step(high)],
            (true, true) => [10f64.powf((low * 0.999_999).log10().floor()), round_step(high)],
            (true, false) => [low / 1.1, high * 1.1],
            (false, true) => {
                let step = round_step(if high > low { (high - low) / 5.0 } else { 1.0 });
                let top = (high / step - 1e-9).ceil() * step;
                [((low / step + 1e-9).floor() * step).min(top - step), top]
            }
            (false, false) => {
                let margin = if high > low { (high - low) / (2 * axis.ticks.len()) as f64 } else { 1.0 };
                [low - margin, high + margin]
            }
        };
        Self { low, high: high.min(axis.ceiling.unwrap_or(high)), is_log, ticks: axis.ticks.clone() }
    }

    /// From 0 at the low end to 1 at the high one. What lies beyond is put at the end.
    pub fn place(&self, value: f64) -> f64 {
        let warp = |value: f64| if self.is_log { value.max(self.low).ln() } else { value };
        let place = (warp(value) - warp(self.low)) / (warp(self.high) - warp(self.low));
        if place.is_nan() { 0.0 } else { place.clamp(0.0, 1.0) }
    }

    /// About `most` values with their labels, rising. Whoever draws them drops those that collide.
    pub fn ticks(&self, most: usize) -> Vec<(f64, String)> {
        if !self.ticks.is_empty() {
            return self.ticks.clone();
        }
        let gaps = most.max(2) as f64 - 1.0;
        let values: Vec<f64> = if self.is_log {
            let first = self.low.log10().round() as i32;
            let last = self.high.log10().ceil() as i32;
            let decades = self.high.log10() - f64::from(first);
            let times: &[f64] = if 3.0 * decades <= gaps { &[1.0, 2.0, 5.0] } else { &[1.0] };
            let powers = (first..=last).step_by(((decades.floor() / gaps).ceil() as usize).max(1));
            powers.flat_map(|power| times.iter().map(move |times| times * 10f64.powi(power))).collect()
        } else {
            let step = round_step((self.high - self.low) / gaps);
            let first = (self.low / step - 1e-9).ceil();
            (0..=most).map(|place| (first + place as f64) * step).collect()
        };
        let mut values: Vec<f64> = values.into_iter().filter(|&it| it <= self.high + self.high.abs() * 1e-9).collect();
        if values.len() < 2 {
            values = vec![self.low, self.high];
        }
        let mut ticks: Vec<_> = values.into_iter().map(|value| (value, tick_label(value))).collect();
        // On a short stretch of a long axis, a short label would not be the tick's own value.
        if !self.is_log && self.high >= 10_000.0 && self.high - self.low < self.high / 20.0 {
            ticks.iter_mut().for_each(|(value, label)| *label = format!("{value:.0}"));
        }
        ticks
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(is_log: bool, values: &[f64], most: usize) -> Vec<String> {
        let scale = Scale::new(&Axis { is_log, ..Axis::default() }, values.iter().copied());
        scale.ticks(most).into_iter().map(|tick| tick.1).collect()
    }

    #[test]
    fn ticks_are_round_numbers_around_the_data() {
        assert_eq!(labels(false, &[3.0, 97.0], 6), ["0", "20", "40", "60", "80", "100"]);
        assert_eq!(labels(false, &[0.1, 0.3], 3), ["0.1", "0.2", "0.3"]);
        assert_eq!(labels(true, &[0.0, 0.0004, 0.7], 5), ["1e-4", "0.001", "0.01", "0.1", "1"]);
        assert_eq!(labels(false, &[100.0, 100.0], 2), ["99", "100"]);
    }

    #[test]
    fn a_small_difference_takes_a_small_part_of_its_axis() {
        let axis = Axis { least_length: 20.0, ceiling: Some(100.0), ..Axis::default() };
        let ends = |values: [f64; 2]| {
            let scale = Scale::new(&axis, values.into_iter());
            [scale.low, scale.high]
        };
        assert_eq!([[99.0, 100.0], [0.2, 0.3], [49.0, 51.0]].map(ends), [[80.0, 100.0], [0.0, 20.0], [40.0, 60.0]]);
    }
}
