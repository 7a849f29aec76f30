//! A timeline as SVG: what a model read, and under that when it wrote each symbol.

use std::fmt::Write;

use super::svg::{INK, Svg, colour, text_width};
use crate::learn::view::Timeline;
use crate::recording::Frames;
use crate::report::{Spectrogram, tick_interval};

/// The picture of the input begins at 0, and the other parts stand under it.
const PICTURE: f64 = 160.0;
const UNDER_READS: f64 = 30.0;
const GATE: [f64; 2] = [PICTURE + 14.0, PICTURE + 58.0];
const WRITES: f64 = GATE[1] + 18.0;
const USUAL_WIDTH: f64 = 620.0;
/// A long recording makes a wide figure, and so is drawn more coarsely.
const MAX_COLUMNS: f64 = 2_400.0;
const PIXEL: f64 = 2.0;

/// From silence on white paper to the loudest, each darker than the one before, so that it prints in grey too.
const HEAT: [[f64; 3]; 6] =
    [[255., 253., 240.], [254., 214., 140.], [247., 133., 85.], [200., 62., 115.], [114., 31., 129.], [20., 14., 54.]];
const LEVELS: usize = 24;

fn heat(level: usize) -> String {
    let place = (level * (HEAT.len() - 1)) as f64 / LEVELS as f64;
    let [from, to] = [HEAT[place as usize], HEAT[place.ceil() as usize]];
    let [r, g, b] = [0, 1, 2].map(|part| (from[part] + (to[part] - from[part]) * place.fract()) as u8);
    format!("#{r:02x}{g:02x}{b:02x}")
}

fn rectangle(svg: &mut Svg, [left, right]: [f64; 2], [top, bottom]: [f64; 2], style: &str) {
    svg.polygon(&[[left, top], [right, top], [right, bottom], [left, bottom]], style);
}

/// `hue` is the model's.
pub fn timeline(title: &str, timeline: &Timeline, hue: usize) -> String {
    let moments = &timeline.moments;
    let colour = colour(Some(hue));
    let read = moments.iter().map(|moment| moment.reads.as_str()).filter(|_| timeline.recording.is_none());
    let widest = read.chain(moments.iter().filter_map(|moment| moment.written.as_deref())).map(text_width);
    let step = (USUAL_WIDTH / moments.len() as f64).clamp(widest.fold(6.0, f64::max).min(86.0) + 6.0, 92.0);
    let width = step * moments.len() as f64;

    let mut svg = Svg::default();
    let bottom = match &timeline.recording {
        Some(recording) => spectrogram(&mut svg, &recording.frames, moments[0].read, step, moments.len()),
        None => lags(&mut svg, timeline, step, colour),
    };
    for (level, label) in [(0.0, "0"), (0.5, "½"), (1.0, "1")] {
        let y = GATE[1] - level * (GATE[1] - GATE[0]);
        svg.line(&[[0.0, y], [width, y]], "stroke=\"#d0d0d0\" stroke-width=\"0.7\"");
        svg.text([width + 6.0, y], "start", label);
    }
    svg.text([-8.0, (GATE[0] + GATE[1]) / 2.0], "end", timeline.gate);
    let picture_top = if timeline.recording.is_some() { 0.0 } else { UNDER_READS };
    svg.text([-8.0, WRITES], "end", "writes");
    for (place, moment) in moments.iter().enumerate() {
        let middle = step * (place as f64 + 0.5);
        let top = GATE[1] - f64::from(moment.level) * (GATE[1] - GATE[0]);
        let fill = if moment.written.is_some() { colour } else { "#b8b8b8" };
        rectangle(&mut svg, [middle - 0.4 * step, middle + 0.4 * step], [top, GATE[1]], &format!("fill=\"{fill}\""));
        if let Some(written) = &moment.written {
            svg.line(&[[middle, picture_top], [middle, top]], &format!("stroke=\"{colour}\" stroke-dasharray=\"2 3\""));
            svg.turned_text([middle, WRITES], "middle", 0.0, written, "font-weight=\"bold\"");
        }
    }
    svg.turned_text([0.0, -34.0], "start", 0.0, title, "font-weight=\"bold\"");
    svg.turned_text([0.0, -16.0], "start", 0.0, &timeline.summary(), "fill=\"#666666\"");
    svg.finish(title, [-76.0, -50.0], [(width + 26.0).max(1.1 * text_width(title)), bottom])
}

/// There are so many `steps`, each `step` wide and of `stride` frames. Returns the bottom of the time axis.
fn spectrogram(svg: &mut Svg, frames: &Frames, stride: usize, step: f64, steps: usize) -> f64 {
    let scale = step / stride as f64;
    let picture = Spectrogram::of(frames);
    let end = scale * frames.len() as f64;
    let columns = (end / PIXEL).clamp(1.0, MAX_COLUMNS) as usize;
    let rows = (PICTURE / PIXEL) as usize;
    let time = |column: usize| (column * frames.len()) as f32 / columns as f32;
    let row = |row| Vec::from_iter((0..columns).map(|at| picture.level(time(at)..time(at + 1), row, rows)));
    let pixels: Vec<_> = (0..rows).map(row).collect();
    // Each shade covers all that is at least so loud, so no seam shows between two.
    rectangle(svg, [0.0, end], [0.0, PICTURE], &format!("fill=\"{}\"", heat(0)));
    for level in 1..=LEVELS {
        let reaches = |pixel: &f32| (pixel * LEVELS as f32).round() as usize >= level;
        let mut path = String::new();
        for (y, row) in pixels.iter().enumerate() {
            let mut x = 0;
            for run in row.chunk_by(|a, b| reaches(a) == reaches(b)) {
                if reaches(&run[0]) {
                    let _ = write!(path, "M{x} {y}h{0}v1h-{0}z", run.len());
                }
                x += run.len();
            }
        }
        let stretch = end / columns as f64;
        svg.path(&path, &format!("fill=\"{}\" transform=\"scale({stretch:.5} {PIXEL})\"", heat(level)));
    }
    let stroke = format!("stroke=\"{INK}\" stroke-width=\"0.8\"");
    rectangle(svg, [0.0, end], [0.0, PICTURE], &format!("fill=\"none\" {stroke}"));
    if steps > frames.len().div_ceil(stride) {
        svg.turned_text([step * steps as f64, -10.0], "end", 0.0, "end marks", "fill=\"#666666\"");
    }
    for (share, label) in picture.ticks() {
        let y = f64::from(share) * PICTURE;
        svg.line(&[[-4.0, y], [0.0, y]], &stroke);
        svg.text([-8.0, y], "end", &label);
    }

    let axis = WRITES + 16.0;
    svg.line(&[[0.0, axis], [end, axis]], &stroke);
    for frame in (0..=frames.len()).step_by(tick_interval((80.0 / scale) as f32)) {
        let x = scale * frame as f64;
        svg.line(&[[x, axis], [x, axis + 4.0]], &stroke);
        svg.text([x, axis + 14.0], "middle", &frames.signal.duration(frame));
    }
    axis + 30.0
}

/// What each cycle reads, over a bar for how far the net is behind. Returns the bottom of the figure.
fn lags(svg: &mut Svg, timeline: &Timeline, step: f64, colour: &str) -> f64 {
    let lags = timeline.lags();
    let most = lags.iter().copied().fold(1.0, f32::max).ceil();
    let y = |lag: f32| PICTURE - f64::from(lag.max(0.0) / most) * (PICTURE - UNDER_READS);
    let width = step * lags.len() as f64;
    for lag in (0..=most as usize).step_by(tick_interval(most / 5.0)) {
        svg.line(&[[0.0, y(lag as f32)], [width, y(lag as f32)]], "stroke=\"#e4e4e4\" stroke-width=\"0.7\"");
        svg.text([width + 6.0, y(lag as f32)], "start", &lag.to_string());
    }
    svg.text([-8.0, 12.0], "end", "reads");
    svg.text([-8.0, (UNDER_READS + PICTURE) / 2.0], "end", "behind");
    for (place, (moment, lag)) in timeline.moments.iter().zip(lags).enumerate() {
        let left = step * place as f64;
        svg.text([left + step / 2.0, 12.0], "middle", &moment.reads);
        rectangle(svg, [left, left + step], [y(lag), PICTURE], &format!("fill=\"{colour}\" fill-opacity=\"0.25\""));
    }
    WRITES + 20.0
}
