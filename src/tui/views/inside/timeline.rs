//! What a model read, and under that when it wrote each symbol. A recording is drawn as a spectrogram.

use std::ops::Range;

use ratatui::layout::Rect;

use crate::learn::view::{Moment, Timeline, TraceStep};
use crate::recording::Frames;
use crate::report::{Spectrogram, tick_interval};
use crate::tui::draw::{Canvas, Text, below, beyond, gauges, row};
use crate::tui::look::{Ink, Look};

/// The cells for the labels at the left.
const GUTTER: usize = " no blank ".len();
/// A step takes at least two cells, and at most this many.
const WIDEST_STEP: usize = 9;

/// The size that suits it, inside its frame.
pub fn extent(look: Look, timeline: &Timeline, area: Rect) -> [u16; 2] {
    /// Room for the pane's title.
    const NARROWEST: usize = 50;
    let widest = area.width.saturating_sub(2);
    let height = area.height.saturating_sub(10);
    if timeline.recording.is_some() {
        return [widest, height.min(26)];
    }
    let width = GUTTER + 1 + least_step(look, timeline) * timeline.moments.len();
    [width.max(NARROWEST).min(widest.into()) as u16, height.min(9)]
}

/// The symbols that are written take turns on two rows where need be. Those that are read have one.
fn least_step(look: Look, timeline: &Timeline) -> usize {
    let cells = |moment: &Moment| {
        let read = if timeline.recording.is_none() { look.width(&moment.reads) + 1 } else { 0 };
        read.max(moment.written.as_ref().map_or(0, |written| (look.width(written) + 1).div_ceil(2)))
    };
    timeline.moments.iter().map(cells).max().unwrap_or(0).clamp(2, WIDEST_STEP)
}

/// Where the steps stand across a pane. If they do not all fit, those around the cursor do.
struct Columns {
    shown: Range<usize>,
    /// The cells of a step.
    step: f32,
}

impl Columns {
    fn new(look: Look, timeline: &Timeline, room: usize, current: usize) -> Self {
        let count = timeline.moments.len();
        let fitting = (room / least_step(look, timeline)).clamp(1, count.max(1));
        let step = (room as f32 / fitting as f32).min(WIDEST_STEP as f32);
        // A recording fills the pane. Symbols look better evenly spaced.
        let step = if timeline.recording.is_some() { step } else { step.floor() };
        Self { shown: super::pictures::around(current, count, fitting), step }
    }

    fn cells(&self, step: usize) -> Range<usize> {
        let edge = |step: usize| ((step - self.shown.start) as f32 * self.step).round() as usize;
        edge(step)..edge(step + 1)
    }

    /// The first cell of a text that stands in the middle of a step's bar.
    fn centred(&self, step: usize, width: usize) -> usize {
        let cells = self.cells(step);
        (cells.start + cells.end).saturating_sub(width + 1) / 2
    }
}

/// Returns the steps that it had room for.
pub fn draw(
    canvas: &mut Canvas<'_>,
    area: Rect,
    timeline: &Timeline,
    steps: &[TraceStep],
    current: usize,
) -> Range<usize> {
    let look = canvas.look;
    let room = usize::from(area.width).saturating_sub(GUTTER + 1);
    let columns = Columns::new(look, timeline, room, current);
    let words = placed(look, timeline, &columns, room);
    let word_rows = 1 + words.iter().map(|word| word.row).max().unwrap_or(0);
    let gate_rows = if area.height >= 18 { 3 } else { 1 + usize::from(area.height >= 13) };
    let axis_rows = usize::from(timeline.recording.is_some());
    let picture_rows = usize::from(area.height).saturating_sub(gate_rows + word_rows + axis_rows);
    let picture = Rect { height: picture_rows as u16, ..area };
    let gate = Rect { height: gate_rows as u16, ..below(area, picture_rows) }.intersection(area);
    let writes = below(area, picture_rows + gate_rows);

    match &timeline.recording {
        Some(recording) => {
            let axis = row(writes, word_rows);
            spectrogram(canvas, picture, axis, &recording.frames, timeline.moments[0].read, &columns);
        }
        None => lags(canvas, picture, timeline, &columns, current),
    }
    label(canvas, row(gate, gate_rows - 1), timeline.gate);
    let ink = |step: usize| match timeline.moments[step].written {
        _ if step == current => Ink::Warn,
        Some(_) => Ink::Accent,
        None => Ink::Frame,
    };
    let gap = usize::from(timeline.recording.is_none() || columns.step >= 4.0);
    bars(canvas, gate, &columns, gap, |step| (timeline.moments[step].level, ink(step)));
    label(canvas, writes, "writes");
    if columns.shown.contains(&current) {
        canvas.write(beyond(writes, GUTTER + columns.centred(current, 1)), &Text::new("▴", Ink::Warn));
    }
    for Word { step, row: line, start } in words {
        let ink = if step == current {
            Ink::Lit
        } else if steps[step].marked {
            Ink::Bad
        } else {
            Ink::Strong
        };
        let written = timeline.moments[step].written.clone().unwrap_or_default();
        canvas.write(beyond(row(writes, line), GUTTER + start), &Text::new(written, ink));
    }
    columns.shown
}

fn label(canvas: &mut Canvas<'_>, line: Rect, text: &str) {
    canvas.write_right(Rect { width: line.width.min(GUTTER as u16 - 1), ..line }, &Text::new(text, Ink::Dim));
}

/// Where a written symbol stands.
struct Word {
    step: usize,
    row: usize,
    start: usize,
}

/// Each stands under its step, on the first of two rows that is free there, or else as soon after as there is room.
fn placed(look: Look, timeline: &Timeline, columns: &Columns, room: usize) -> Vec<Word> {
    let mut free = [0, 0];
    let place = |step: usize| {
        let width = look.width(timeline.moments[step].written.as_ref()?);
        let wanted = columns.centred(step, width).min((room + 1).saturating_sub(width));
        let row = usize::from(free[0] > wanted && free[1] < free[0]);
        let start = wanted.max(free[row]);
        free[row] = start + width + 1;
        Some(Word { step, row, start })
    };
    columns.shown.clone().filter_map(place).collect()
}

/// A bar for each step, as high as its share of the area, with `gap` cells after it.
fn bars(canvas: &mut Canvas<'_>, area: Rect, columns: &Columns, gap: usize, bar: impl Fn(usize) -> (f32, Ink)) {
    for step in columns.shown.clone() {
        let (share, ink) = bar(step);
        let cells = columns.cells(step);
        for above in 0..area.height {
            let filled = share * f32::from(area.height) - f32::from(above);
            if filled > 0.05 || above == 0 {
                let bar = gauges::level(filled).to_string().repeat(cells.len().saturating_sub(gap).max(1));
                let line = row(area, (area.height - 1 - above).into());
                canvas.write(beyond(line, GUTTER + cells.start), &Text::new(bar, ink));
            }
        }
    }
}

/// A step has `stride` frames. The end marks come after the last frame.
fn spectrogram(canvas: &mut Canvas<'_>, area: Rect, axis: Rect, frames: &Frames, stride: usize, columns: &Columns) {
    let picture = Spectrogram::of(frames);
    let rows = usize::from(area.height);
    let per_cell = stride as f32 / columns.step;
    let first = columns.shown.start * stride;
    let time = |cell: usize| first as f32 + cell as f32 * per_cell;
    let cells = columns.cells(columns.shown.end - 1).end;
    let heard = (0..cells).take_while(|&cell| time(cell) < frames.len() as f32).count();
    for (line, cell) in (0..rows).flat_map(|line| (0..heard).map(move |cell| (line, cell))) {
        let halves = [0, 1].map(|half| picture.level(time(cell)..time(cell + 1), 2 * line + half, 2 * rows));
        canvas.heat(beyond(row(area, line), GUTTER + cell), halves);
    }
    canvas.placeholder(
        beyond(Rect { width: area.width.min((GUTTER + cells) as u16), ..area }, GUTTER + heard),
        if cells - heard >= 6 && columns.shown.end > frames.len().div_ceil(stride) { "end marks" } else { "" },
    );

    let mut labelled = None;
    for (share, text) in picture.ticks() {
        let line = (share * rows as f32) as usize;
        if labelled.is_none_or(|above| line > above + 1) {
            label(canvas, row(area, line), &text);
            labelled = Some(line);
        }
    }
    let interval = tick_interval(13.0 * per_cell);
    for frame in (first.next_multiple_of(interval)..frames.len()).step_by(interval) {
        let cell = ((frame - first) as f32 / per_cell).round() as usize;
        let text = Text::new("└", Ink::Frame).and(frames.signal.duration(frame), Ink::Dim);
        if cell + text.width(canvas.look) <= cells {
            canvas.write(beyond(axis, GUTTER + cell), &text);
        }
    }
}

/// What each cycle reads, over a bar for how far the net is behind.
fn lags(canvas: &mut Canvas<'_>, area: Rect, timeline: &Timeline, columns: &Columns, current: usize) {
    label(canvas, area, "reads");
    for step in columns.shown.clone() {
        let reads = canvas.look.cut(&timeline.moments[step].reads, columns.cells(step).len().saturating_sub(1));
        let start = GUTTER + columns.centred(step, canvas.look.width(&reads));
        canvas.write(beyond(area, start), &Text::new(reads, if step == current { Ink::Lit } else { Ink::Plain }));
    }
    let lags = timeline.lags();
    let most = lags.iter().copied().fold(1.0, f32::max).ceil();
    let chart = below(area, 1);
    label(canvas, chart, &format!("{most} behind"));
    bars(canvas, chart, columns, 0, |step| (lags[step] / most, if step == current { Ink::Warn } else { Ink::Frame }));
}
