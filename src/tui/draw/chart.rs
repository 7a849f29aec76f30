//! A chart set in cells, with dots finer than cells.

use ratatui::layout::{Margin, Rect};
use ratatui::symbols::Marker;
use ratatui::widgets::Widget;
use ratatui::widgets::canvas::{self, Context, Line, Rectangle};

use super::{Canvas, Text, below, beyond, flow, row};
use crate::report::Chart;
use crate::report::chart::{Form, Mark, Scale, Series};
use crate::tui::look::{Glyphs, Ink, Look, marker};

/// Room for ticks' labels, so that a live chart does not shift as they change.
const LEAST_GUTTER: usize = 3;
const SHADE: char = '·';
const BAND: char = '░';
const RULER: char = '┊';
/// More bands than this would hide the lines.
const MOST_BANDS: usize = 3;
/// The cells between the markers that tell lines apart.
const MARKER_GAP: usize = 24;

/// What a chart points at.
pub enum Pointer {
    None,
    Mark(Mark),
    /// A place along the horizontal axis, with its name, which stands among the ticks.
    Ruler(f64, String),
}

fn ink(series: &Series) -> Ink {
    series.hue.map_or(Ink::Dim, Ink::Hue)
}

/// Lines that have a chart to themselves need no markers, unless they are drawn with them.
fn has_marked_lines(look: Look, chart: &Chart) -> bool {
    look.glyphs == Glyphs::Ascii || chart.has_several_lines()
}

fn glyph(form: Form, shape: usize) -> char {
    match form {
        Form::Seeds => '•',
        Form::Published => '×',
        Form::Events => '▴',
        Form::Boxes => '▭',
        _ => marker(shape),
    }
}

/// In at most so many lines. If some entries must go, those stay that explain the most marks.
fn legend(look: Look, chart: &Chart, width: usize, most: usize) -> Vec<Text> {
    let mut entries = Vec::new();
    for series in chart.series.iter().filter(|series| !series.name.is_empty() && !series.marks.is_empty()) {
        let is_plain = series.is_line() && !has_marked_lines(look, chart);
        let glyph = if is_plain { '━' } else { glyph(series.form, series.shape) };
        entries.push((
            glyph,
            ink(series),
            series.name.as_str(),
            if series.is_line() { usize::MAX } else { series.marks.len() },
        ));
    }
    for (form, name) in chart.keys() {
        let marks = chart.series.iter().filter(|series| series.form == form).map(|series| series.marks.len());
        entries.push((if form == Form::Median { BAND } else { glyph(form, 0) }, Ink::Plain, name, marks.sum()));
    }
    entries.extend(chart.x.shaded.map(|(_, name)| (SHADE, Ink::Frame, name, usize::MAX)));
    let mut dropped = 0;
    loop {
        // A long name may break after a comma.
        let parts = entries.iter().flat_map(|&(glyph, ink, name, _)| {
            let start = move |place| Text::new(if place == 0 { format!("{glyph} ") } else { String::new() }, ink);
            name.split_inclusive(", ").enumerate().map(move |(place, part)| start(place).and(part.trim_end(), Ink::Dim))
        });
        let more = (dropped > 0).then(|| Text::new(format!("+{dropped}"), Ink::Dim));
        let lines = flow(look, parts.chain(more), " ", width);
        let rarest = (0..entries.len()).rev().min_by_key(|&place| entries[place].3);
        let Some(rarest) = rarest.filter(|_| lines.len() > most && entries.len() > 1) else { return lines };
        entries.remove(rarest);
        dropped += 1;
    }
}

/// The cells inside a chart's axes.
struct Plot {
    area: Rect,
    scales: [Scale; 2],
    /// The dots in a cell, across and down.
    dots: [u16; 2],
}

impl Plot {
    /// As ratatui's canvas has it.
    fn cell(&self, x: f64, y: f64) -> (u16, u16) {
        let along = |share: f64, cells: u16, dots: u16| (share * f64::from(cells * dots - 1)).round() as u16 / dots;
        let across = along(self.scales[0].place(x), self.area.width, self.dots[0]);
        let down = along(1.0 - self.scales[1].place(y), self.area.height, self.dots[1]);
        (self.area.x + across, self.area.y + down)
    }

    /// The last of a line's marks in each column, or else in the column before.
    fn by_column(&self, series: &Series) -> Vec<(u16, Mark)> {
        let mut columns: Vec<(u16, Mark)> = Vec::new();
        for &mark in &series.marks {
            let (x, _) = self.cell(mark.x, mark.y);
            columns.pop_if(|last| last.0 == x);
            if let Some(&(last, before)) = columns.last() {
                columns.extend((last + 1..x).map(|x| (x, before)));
            }
            columns.push((x, mark));
        }
        columns
    }

    fn trace(&self, context: &mut Context<'_>, look: Look, series: &Series) {
        if look.glyphs == Glyphs::Ascii {
            let own = look.text(&marker(series.shape).to_string()).chars().next().filter(|_| series.is_line());
            context.marker(Marker::Custom(own.unwrap_or('.')));
        }
        let [across, up] = &self.scales;
        let color = look.style(ink(series)).fg.unwrap_or_default();
        // A box may be smaller than the marks in it, so it is drawn a cell further out.
        let cell = [self.area.width, self.area.height].map(|cells| 1.0 / f64::from(cells));
        for [low, _, high, _] in series.boxes() {
            let [x, y] = [0, 1].map(|side| (self.scales[side].place(low[side]) - cell[side]).max(0.0));
            let [right, top] = [0, 1].map(|side| (self.scales[side].place(high[side]) + cell[side]).min(1.0));
            context.draw(&Rectangle::new(x, y, right - x, top - y, color));
        }
        let mut line = |[x1, y1]: [f64; 2], [x2, y2]: [f64; 2]| {
            context.draw(&Line::new(across.place(x1), up.place(y1), across.place(x2), up.place(y2), color));
        };
        if matches!(series.form, Form::Line | Form::Curve | Form::Means) {
            series.marks.iter().for_each(|mark| line([mark.x, mark.low], [mark.x, mark.high]));
        }
        if series.is_line() || series.form == Form::Curve {
            let befores = series.marks.first().into_iter().chain(&series.marks);
            befores.zip(&series.marks).for_each(|(from, to)| line([from.x, from.y], [to.x, to.y]));
        }
    }
}

impl Canvas<'_> {
    /// Draws inside a pane, with the legend on the pane's lower edge and, if it is long, above that.
    pub fn chart(&mut self, pane: Rect, area: Rect, chart: &Chart, pointer: &Pointer) {
        let most = 1 + usize::from(area.height) / 3;
        let mut legend = legend(self.look, chart, usize::from(pane.width).saturating_sub(6), most);
        legend.truncate(most);
        self.footnote(pane, legend.pop().unwrap_or_default());
        let area = Rect { height: area.height - legend.len() as u16, ..area };
        let under = below(Rect { height: area.height + legend.len() as u16, ..area }, area.height.into());
        for (place, line) in legend.iter().enumerate() {
            self.write_right(row(under, place).inner(Margin::new(2, 0)), line);
        }
        let Some(plot) = self.axes(area, chart, pointer) else { return };
        let (top, bottom) = (plot.area.y, plot.area.bottom() - 1);
        if let Some((ends, _)) = chart.x.shaded {
            let [left, right] = ends.map(|end| plot.cell(end, 0.0).0);
            (left..=right).for_each(|x| self.column(x, top..=bottom, SHADE, Ink::Frame));
        }
        let banded: Vec<_> = chart.series.iter().filter(|it| it.form == Form::Median).take(MOST_BANDS).collect();
        for series in banded.into_iter().rev() {
            for (x, mark) in plot.by_column(series) {
                self.column(x, plot.cell(0.0, mark.high).1..=plot.cell(0.0, mark.low).1, BAND, ink(series));
            }
        }
        if let Pointer::Ruler(x, _) = *pointer {
            self.column(plot.cell(x, 0.0).0, top..=bottom, RULER, Ink::Accent);
        }
        self.series(&plot, chart);
        if let Pointer::Mark(mark) = pointer {
            let (x, y) = plot.cell(mark.x, mark.y);
            self.put(x, y, '◎', Ink::Strong);
            self.reverse(Rect::new(x, y, 1, 1));
        }
    }

    fn column(&mut self, x: u16, rows: std::ops::RangeInclusive<u16>, glyph: char, ink: Ink) {
        rows.for_each(|y| self.put(x, y, glyph, ink));
    }

    /// The first series goes over the others, and so the means over the single runs and the published figures.
    fn series(&mut self, plot: &Plot, chart: &Chart) {
        let look = self.look;
        canvas::Canvas::default()
            .marker(if look.glyphs == Glyphs::Braille { Marker::Braille } else { Marker::Quadrant })
            .x_bounds([0.0, 1.0])
            .y_bounds([0.0, 1.0])
            .paint(|context| chart.series.iter().rev().for_each(|series| plot.trace(context, look, series)))
            .render(plot.area, self.buffer);
        let has_marked_lines = has_marked_lines(look, chart);
        let is_marked = |series: &Series| series.form != Form::Boxes && (has_marked_lines || !series.is_line());
        for (place, series) in chart.series.iter().enumerate().rev().filter(|(_, series)| is_marked(series)) {
            let mut cells: Vec<_> = series.marks.iter().map(|mark| plot.cell(mark.x, mark.y)).collect();
            cells.dedup();
            if series.is_line() {
                // Each line's markers are in columns of their own, so that lines which coincide all show.
                cells.dedup_by_key(|cell| cell.0);
                let mut next = cells.last().map_or(0, |last| last.0.saturating_sub(2 * place as u16).max(cells[0].0));
                cells.reverse();
                cells.retain(|&(x, _)| {
                    let is_due = x <= next;
                    next = if is_due { x.saturating_sub(MARKER_GAP as u16) } else { next };
                    is_due
                });
            }
            cells.into_iter().for_each(|(x, y)| self.put(x, y, glyph(series.form, series.shape), ink(series)));
        }
    }

    /// Gives the room inside them, if there is any.
    fn axes(&mut self, area: Rect, chart: &Chart, pointer: &Pointer) -> Option<Plot> {
        let scales = chart.scales();
        let has_titles = area.height >= 10;
        let height = area.height.saturating_sub(if has_titles { 3 } else { 1 });
        let ticks = scales[1].ticks(usize::from(height / 3 + 2).min(6));
        let gutter = ticks.iter().map(|tick| tick.1.len()).max().unwrap_or(0).max(LEAST_GUTTER);
        let plot = Rect { y: area.y + u16::from(has_titles), height, ..beyond(area, gutter + 1) };
        if plot.width < 2 || plot.height == 0 {
            return None;
        }
        let dots = match self.look.glyphs {
            Glyphs::Braille => [2, 4],
            Glyphs::Blocks => [2, 2],
            Glyphs::Ascii => [1, 1],
        };
        let inside = Plot { area: plot, scales, dots };
        self.column(plot.x - 1, plot.y..=plot.bottom() - 1, '│', Ink::Frame);
        for (value, label) in &ticks {
            let (_, y) = inside.cell(0.0, *value);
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
        let mut taken = Rect::ZERO;
        if let Pointer::Ruler(x, name) = pointer {
            let name = Text::new(format!("{RULER} {name}"), Ink::Accent);
            let width = foot.width.min(name.width(self.look) as u16);
            taken = Rect { x: inside.cell(*x, 0.0).0.min(foot.right() - width), width, ..foot };
            self.write(taken, &name);
        } else if !has_titles && chart.x.ticks.is_empty() && plot.width as usize > 3 * self.look.width(&chart.x.title) {
            let title = Text::new(format!(" {}", chart.x.title), Ink::Dim);
            self.write_right(foot, &title);
            foot.width -= title.width(self.look) as u16;
        }
        self.ticks_across(foot, &inside, taken);
        Some(inside)
    }

    fn ticks_across(&mut self, line: Rect, plot: &Plot, taken: Rect) {
        let mut free = line.x;
        for (value, label) in plot.scales[0].ticks(usize::from(line.width / 12 + 2).min(8)) {
            let width = self.look.width(&label).min(line.width.into()) as u16;
            let (middle, _) = plot.cell(value, 0.0);
            let start = middle.saturating_sub(width / 2).clamp(line.x, line.right() - width);
            let is_clear = start > taken.right() || start + width < taken.x || taken.is_empty();
            if start >= free && middle < line.right() && is_clear {
                self.write(Rect { x: start, width, ..line }, &Text::new(label, Ink::Dim));
                free = start + width + 1;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_legend_that_is_cut_keeps_the_commonest_marks() {
        let class =
            |(hue, count)| Series::new(format!("class{hue}"), hue, Form::Scatter, vec![Mark::at(0.0, 0.0); count]);
        let chart = Chart { series: [3, 1, 2, 90].into_iter().enumerate().map(class).collect(), ..Chart::default() };
        let lines = legend(Look::default(), &chart, 22, 1);
        assert!(lines.len() == 1 && lines[0].contains("● class0 ◆ class3 +2"), "{lines:?}");
    }
}
