//! A recording as a picture of any size, for the lab and for figures.

use std::ops::Range;

use crate::recording::{BANDS, Frames, Signal, TOP_HERTZ, mel};

pub struct Spectrogram<'a> {
    frames: &'a Frames,
    lowest: f32,
    highest: f32,
}

impl<'a> Spectrogram<'a> {
    pub fn of(frames: &'a Frames) -> Self {
        let [lowest, highest] = [f32::min, f32::max].map(|pick| frames.values.iter().copied().reduce(pick));
        Self { frames, lowest: lowest.unwrap_or(0.0), highest: highest.unwrap_or(0.0) }
    }

    /// How bright a pixel is, from 0 to 1. It lasts for these frames, and is in this row of so many from the top.
    /// A pixel that covers several values shows the highest, so that no brief sound is lost.
    pub fn level(&self, frames: Range<f32>, row: usize, rows: usize) -> f32 {
        let per_row = self.frames.signal.width() as f32 / rows as f32;
        let values = (rows - row - 1) as f32 * per_row..(rows - row) as f32 * per_row;
        let points = spread(frames).flat_map(|frame| spread(values.clone()).map(move |value| self.at(frame, value)));
        let level = (points.fold(self.lowest, f32::max) - self.lowest) / (self.highest - self.lowest);
        if level.is_finite() { level.clamp(0.0, 1.0) } else { 0.0 }
    }

    /// Interpolates between the four nearest numbers.
    fn at(&self, frame: f32, value: f32) -> f32 {
        let between = |place: f32, count: usize, of: &dyn Fn(usize) -> f32| {
            let place = (place - 0.5).clamp(0.0, (count - 1) as f32);
            of(place as usize) * (1.0 - place.fract()) + of(place.ceil() as usize) * place.fract()
        };
        let width = self.frames.signal.width();
        between(frame, self.frames.len(), &|frame| between(value, width, &|value| self.frames.get(frame)[value]))
    }

    /// Labels for the side, from the top down, each with its distance from the top as a share of the height.
    pub fn ticks(&self) -> Vec<(f32, String)> {
        let Signal::Values(width) = self.frames.signal else {
            // The first band's peak lies one step above 0 Hz, and is drawn half a step above the lower edge.
            let height = |hertz: f64| (mel(hertz) / mel(TOP_HERTZ as f64) * (BANDS + 1) as f64 - 0.5) / BANDS as f64;
            let ticks = [(3000.0, "3 kHz"), (2000.0, "2 kHz"), (1000.0, "1 kHz"), (500.0, "500 Hz"), (200.0, "200 Hz")];
            return ticks.map(|(hertz, label)| (1.0 - height(hertz) as f32, label.to_owned())).into();
        };
        let half = 0.5 / width as f32;
        vec![(half, width.to_string()), (1.0 - half, "1".to_owned())]
    }
}

/// Points that are evenly spread over a stretch, and at most 1 apart.
fn spread(stretch: Range<f32>) -> impl Iterator<Item = f32> + Clone {
    let length = stretch.end - stretch.start;
    let count = length.ceil().max(1.0);
    (0..count as usize).map(move |point| stretch.start + length * (point as f32 + 0.5) / count)
}

/// A round number of frames between the ticks of a time axis: 1, 2 or 5 times a power of ten.
pub fn tick_interval(at_least: f32) -> usize {
    let round = (0..6).flat_map(|power| [1, 2, 5].map(|digit| digit * 10usize.pow(power)));
    round.into_iter().find(|&frames| frames as f32 >= at_least).unwrap_or(usize::MAX)
}
