//! Figures that fit in one row.

use super::Text;
use crate::report::quantile;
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

/// The cost over some runs, each from its start to its end: the median over the runs of the highest cost in each
/// column, so that no spike of a single run is lost. The last column has the latest cost.
pub fn profile<'a>(runs: impl Iterator<Item = &'a [Point]> + Clone, width: usize) -> Vec<f64> {
    let column = |column: usize| {
        let highest = |points: &[Point]| {
            if column + 1 == width {
                return points.last().map(|point| point.cost.into());
            }
            let first = column * points.len() / (width - 1);
            let own = points.get(first..((column + 1) * points.len() / (width - 1)).max(first + 1))?;
            own.iter().map(|point| f64::from(point.high)).reduce(f64::max)
        };
        let mut highs: Vec<_> = runs.clone().filter_map(highest).collect();
        (!highs.is_empty()).then(|| quantile(&mut highs, 0.5))
    };
    (0..width).map_while(column).collect()
}

/// A profile on a scale that holds all the `shared` costs. It reaches far below the highest, so that a cost which
/// hardly falls is drawn so.
pub fn sparkline(profile: &[f64], shared: &[f64], is_log: bool) -> String {
    let top = shared.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
    // Five decades leave the rest of the curve a shape when the cost reaches zero.
    let bottom = shared.iter().copied().fold(top / 10.0, f64::min).max(top * 1e-5);
    let share = |cost: f64| if is_log { (cost.max(bottom) / bottom).ln() / (top / bottom).ln() } else { cost / top };
    profile.iter().map(|&cost| level(share(cost) as f32)).collect()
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
        let costs = profile([&points[..]].into_iter(), 11);
        assert_eq!(sparkline(&costs, &costs, true), "▁▁▁▁▁▁█▁▁▁▁");
    }

    #[test]
    fn a_cost_that_hardly_falls_stays_high_alone_and_beside_one_that_does() {
        let [stalled, learning] = [[8.0, 7.0, 6.9, 6.8], [8.0, 1.0, 0.1, 0.02]];
        let both = [stalled, learning].concat();
        assert_eq!([&stalled[..], &both].map(|shared| sparkline(&stalled, shared, true)), ["████"; 2]);
        assert_eq!(sparkline(&learning, &both, true), "█▆▃▁");
    }
}
