//! A chart set in cells, with dots finer than cells.

use ratatui::layout::Rect;

use super::{Canvas, Text, beyond, row};
use crate::report::Chart;
use crate::report::chart::{Form, Mark, Scale, Series};
use crate::tui::look::{Glyphs, Ink, Look, marker};

/// Room for ticks' labels, so that a live chart does not shift as they change.
const LEAST_GUTTER: usize = 3;
const SHADE: char = '·';

fn glyph(series: &Series) -> char {
    match series.form {
        Form::Line => '━',
        Form::Curve | Form::Means | Form::Scatter => marker(series.hue),
        Form::Seeds => '•',
        Form::Published => '×',
        Form::Events => '▴',
    }
}

/// As many entries as fit whole.
fn legend(look: Look, chart: &Chart, width: usize) -> Text {
    let named = chart.series.iter().filter(|series| !series.name.is_empty() && !series.marks.is_empty());
    let mut entries: Vec<_> = named.map(|series| (glyph(series), Ink::Hue(series.hue), series.name.as_str())).collect();
    for (form, name) in [(Form::Seeds, "one run"), (Form::Published, "published")] {
        let any = chart.series.iter().find(|series| series.form == form);
        entries.extend(any.map(|series| (glyph(series), Ink::Plain, name)));
    }
    entries.extend(chart.x.shaded.map(|(_, name)| (SHADE, Ink::Frame, name)));
    let mut text = Text::default();
    for (place, (glyph, ink, name)) in entries.into_iter().enumerate() {
        let entry = Text::new(format!("{}{glyph} ", if place == 0 { "" } else { " " }), ink).and(name, Ink::Dim);
        if place > 0 && text.width(look) + entry.width(look) > width {
            return text.and(" …", Ink::Dim);
        }
        text = text.then(entry);
    }
    text
}

fn trace(raster: &mut Raster, series: &Series, place: impl Fn(f64, f64) -> Place) {
    let ink = Ink::Hue(series.hue);
    if matches!(series.form, Form::Line | Form::Curve | Form::Means) {
        let spread = series.marks.iter().filter(|mark| series.form == Form::Line || mark.low < mark.high);
        spread.for_each(|mark| raster.line(place(mark.x, mark.low), place(mark.x, mark.high), ink));
    }
    if matches!(series.form, Form::Line | Form::Curve) {
        for pair in series.marks.windows(2) {
            raster.line(place(pair[0].x, pair[0].y), place(pair[1].x, pair[1].y), ink);
        }
    }
}

impl Canvas<'_> {
    /// Draws inside a pane, with the legend on the pane's edge, and rings the `current` mark.
    pub fn chart(&mut self, pane: Rect, area: Rect, chart: &Chart, current: Option<Mark>) {
        let [across, up] = chart.scales();
        let height = area.height.saturating_sub(if area.height >= 10 { 3 } else { 1 });
        let ticks = up.ticks(usize::from(height / 3 + 2).min(6));
        let gutter = ticks.iter().map(|tick| tick.1.len()).max().unwrap_or(0).max(LEAST_GUTTER);
        let has_titles = area.height >= 10;
        let plot = Rect { y: area.y + u16::from(has_titles), height, ..beyond(area, gutter + 1) };
        if plot.width < 2 || plot.height == 0 {
            return;
        }
        let place = |x: f64, y: f64| [across.place(x), up.place(y)];
        let mut raster = Raster::new(plot, self.look.glyphs);
        (plot.y..plot.bottom()).for_each(|y| self.put(plot.x - 1, y, '│', Ink::Frame));
        for (value, label) in &ticks {
            let (_, y) = raster.cell([0.0, up.place(*value)]);
            self.write(Rect::new(area.x, y, gutter as u16, 1), &Text::new(format!("{label:>gutter$}"), Ink::Dim));
            self.put(plot.x - 1, y, '┤', Ink::Frame);
        }
        if has_titles {
            self.write(area, &Text::new(&chart.y.title, Ink::Dim));
            self.put(plot.x - 1, plot.bottom(), '└', Ink::Frame);
            (plot.x..plot.right()).for_each(|x| self.put(x, plot.bottom(), '─', Ink::Frame));
            self.write_right(row(area, usize::from(height) + 1), &Text::new(format!(" {}", chart.x.title), Ink::Dim));
        }
        let mut foot = row(area, usize::from(area.height) - 1);
        if !has_titles && chart.x.ticks.is_empty() && plot.width as usize > 3 * self.look.width(&chart.x.title) {
            let title = Text::new(format!(" {}", chart.x.title), Ink::Dim);
            self.write_right(foot, &title);
            foot.width -= title.width(self.look) as u16;
        }
        self.ticks_across(foot, &across, &raster);

        if let Some((ends, _)) = chart.x.shaded {
            let [left, right] = ends.map(|end| raster.cell([across.place(end), 0.0]).0);
            for y in plot.y..plot.bottom() {
                (left..=right).for_each(|x| self.put(x, y, SHADE, Ink::Frame));
            }
        }
        chart.series.iter().for_each(|series| trace(&mut raster, series, place));
        raster.show(self);
        // The means go over the single runs and the published figures.
        for series in chart.series.iter().rev().filter(|series| series.form != Form::Line) {
            let mut cells: Vec<_> = series.marks.iter().map(|mark| raster.cell(place(mark.x, mark.y))).collect();
            cells.sort_unstable();
            cells.dedup();
            cells.into_iter().for_each(|(x, y)| self.put(x, y, glyph(series), Ink::Hue(series.hue)));
        }
        if let Some((x, y)) = current.map(|mark| raster.cell(place(mark.x, mark.y))) {
            self.put(x, y, '◎', Ink::Strong);
            self.reverse(Rect::new(x, y, 1, 1));
        }
        self.footnote(pane, legend(self.look, chart, usize::from(pane.width).saturating_sub(6)));
    }

    fn ticks_across(&mut self, line: Rect, scale: &Scale, raster: &Raster) {
        let mut free = line.x;
        for (value, label) in scale.ticks(usize::from(line.width / 12 + 2).min(8)) {
            let width = self.look.width(&label).min(line.width.into()) as u16;
            let (middle, _) = raster.cell([scale.place(value), 0.0]);
            let start = middle.saturating_sub(width / 2).clamp(line.x, line.right() - width);
            if start >= free && middle < line.right() {
                self.write(Rect { x: start, width, ..line }, &Text::new(label, Ink::Dim));
                free = start + width + 1;
            }
        }
    }
}

/// Places run from 0 to 1, rightwards and upwards.
type Place = [f64; 2];

struct Raster {
    area: Rect,
    glyphs: Glyphs,
    /// Each cell's dots as bits, row by row from the top, and the ink last used in it.
    cells: Vec<(u8, Ink)>,
}

/// Unicode numbers Braille's dots down the columns, and the lowest two last.
const BRAILLE: [u32; 8] = [0x01, 0x08, 0x02, 0x10, 0x04, 0x20, 0x40, 0x80];

impl Raster {
    /// The area must not be empty.
    fn new(area: Rect, glyphs: Glyphs) -> Self {
        Self { area, glyphs, cells: vec![(0, Ink::Plain); area.area() as usize] }
    }

    fn dots_per_cell(&self) -> [usize; 2] {
        if self.glyphs == Glyphs::Braille { [2, 4] } else { [1, 2] }
    }

    fn dot(&self, [x, y]: Place) -> [usize; 2] {
        let [across, down] = self.dots_per_cell();
        let along = |share: f64, dots: usize| (share * (dots - 1) as f64).round() as usize;
        [along(x, across * usize::from(self.area.width)), along(1.0 - y, down * usize::from(self.area.height))]
    }

    /// The cell that a place falls in.
    fn cell(&self, place: Place) -> (u16, u16) {
        let [x, y] = self.dot(place);
        let [across, down] = self.dots_per_cell();
        (self.area.x + (x / across) as u16, self.area.y + (y / down) as u16)
    }

    fn line(&mut self, from: Place, to: Place, ink: Ink) {
        let from = self.dot(from);
        let to = self.dot(to);
        let [across, down] = self.dots_per_cell();
        let steps = from[0].abs_diff(to[0]).max(from[1].abs_diff(to[1])).max(1);
        for step in 0..=steps {
            let [x, y] = [0, 1].map(|axis| (from[axis] * (steps - step) + to[axis] * step + steps / 2) / steps);
            let cell = &mut self.cells[y / down * usize::from(self.area.width) + x / across];
            *cell = (cell.0 | 1 << (y % down * across + x % across), ink);
        }
    }

    fn glyph(&self, dots: u8) -> char {
        match self.glyphs {
            Glyphs::Braille => {
                let raised = BRAILLE.iter().enumerate().filter(|(bit, _)| dots >> bit & 1 == 1);
                char::from_u32(0x2800 + raised.map(|(_, dot)| dot).sum::<u32>()).unwrap_or(' ')
            }
            Glyphs::Blocks => [' ', '▀', '▄', '█'][usize::from(dots)],
            Glyphs::Ascii => [' ', '\'', '.', ':'][usize::from(dots)],
        }
    }

    fn show(&self, canvas: &mut Canvas<'_>) {
        for (at, &(dots, ink)) in self.area.positions().zip(&self.cells).filter(|(_, cell)| cell.0 != 0) {
            canvas.put(at.x, at.y, self.glyph(dots), ink);
        }
    }
}
