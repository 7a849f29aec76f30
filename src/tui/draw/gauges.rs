//! Figures that fit in one row.

use super::Text;
use crate::store::Point;
use crate::tui::look::Ink;

const LEVELS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];

/// A bar as high as `share`, from 0 to 1.
pub fn level(share: f32) -> char {
    LEVELS[((share * 8.0) as usize).min(7)]
}

pub fn progress(share: f32, width: usize, ink: Ink) -> Text {
    let halves = (share.clamp(0.0, 1.0) * (2 * width) as f32) as usize;
    let done = "━".repeat(halves / 2) + &"╸".repeat(halves % 2);
    Text::new(done, ink).and("─".repeat(width - halves.div_ceil(2)), Ink::Frame)
}

/// The cost over a run. Each column has the highest of its points, so that no spike is lost.
pub fn sparkline(points: &[Point], width: usize, is_log: bool) -> String {
    let columns = width.min(points.len());
    let highest = |column: usize| {
        let own = &points[column * points.len() / columns..(column + 1) * points.len() / columns];
        own.iter().map(|point| point.high).fold(f32::MIN, f32::max)
    };
    let highs: Vec<f32> = (0..columns).map(highest).collect();
    let top = highs.iter().copied().fold(f32::MIN, f32::max);
    // Five decades leave the rest of the curve a shape when the cost reaches zero.
    let warp = |cost: f32| if is_log && top > 0.0 { cost.max(top * 1e-5).ln() } else { cost };
    let bottom = warp(highs.iter().copied().fold(f32::MAX, f32::min));
    highs.iter().map(|&high| level((warp(high) - bottom) / (warp(top) - bottom))).collect()
}

/// A cost in at most six cells.
pub fn cost(value: f32) -> String {
    match value.abs() {
        0.0 => "0".to_owned(),
        ..0.000_95 => format!("{value:.0e}"),
        ..0.9995 => format!("{value:.3}"),
        ..99.5 if value.fract() != 0.0 => format!("{value:.2}"),
        _ => crate::text::compact(value.into()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_spike_in_a_thousand_points_is_drawn() {
        let point = |high| Point { step: 0.0, cpu: 0.0, cost: 0.1, low: 0.1, high, size: 1, right: None, grew: false };
        let points: Vec<_> = (0..1_000).map(|place| point(if place == 617 { 9.0 } else { 0.1 })).collect();
        assert_eq!(sparkline(&points, 10, true), "▁▁▁▁▁▁█▁▁▁");
    }
}
