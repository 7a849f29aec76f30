//! Setting a net's states on a plane.

use super::chart::{Axis, Mark};
use crate::learn::view::{StateBox, StateSpace};

const ITERATIONS: usize = 60;

#[derive(Clone, Debug, PartialEq)]
pub enum Projection {
    /// Two units, counted from 0.
    Units([usize; 2]),
    /// The first two principal components, with the share of the variance that each holds.
    Components { mean: Vec<f64>, directions: [Vec<f64>; 2], shares: [f64; 2] },
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// The direction of most variance, by power iteration, and that variance.
fn strongest(rows: &[Vec<f64>], units: usize) -> (Vec<f64>, f64) {
    // Unequal, lest it start at right angles to the answer in a symmetric net.
    let mut direction: Vec<f64> = (1..=units).map(|unit| 1.0 / unit as f64).collect();
    let mut variance = 0.0;
    for _ in 0..ITERATIONS {
        let mut next = vec![0.0; units];
        for row in rows {
            let along = dot(row, &direction);
            next.iter_mut().zip(row).for_each(|(sum, value)| *sum += along * value);
        }
        variance = dot(&next, &next).sqrt();
        direction = next.into_iter().map(|value| value / variance.max(f64::MIN_POSITIVE)).collect();
    }
    (direction, variance)
}

impl Projection {
    /// The units themselves if there are no more than two, or else the principal components.
    pub fn fitting(space: &StateSpace) -> Self {
        match space.units() {
            units @ ..=2 => Self::Units([0, units.saturating_sub(1)]),
            _ => Self::components(space),
        }
    }

    pub fn components(space: &StateSpace) -> Self {
        let units = space.units();
        let count = space.points.len() as f64;
        let column = |unit: usize| space.points.iter().map(move |point| f64::from(point.units[unit]));
        let mean: Vec<f64> = (0..units).map(|unit| column(unit).sum::<f64>() / count).collect();
        let mut rows: Vec<_> = space.points.iter().map(|point| centred(&point.units, &mean)).collect();
        let total: f64 = rows.iter().map(|row| dot(row, row)).sum();
        let [first, second] = [(); 2].map(|()| {
            let (direction, variance) = strongest(&rows, units);
            for row in &mut rows {
                let along = dot(row, &direction);
                row.iter_mut().zip(&direction).for_each(|(value, part)| *value -= along * part);
            }
            (direction, variance / total.max(f64::MIN_POSITIVE))
        });
        Self::Components { mean, directions: [first.0, second.0], shares: [first.1, second.1] }
    }

    pub fn mark(&self, units: &[f32]) -> Mark {
        let [x, y] = match self {
            Self::Units(chosen) => chosen.map(|unit| units.get(unit).copied().unwrap_or(0.0).into()),
            Self::Components { mean, directions, .. } => {
                directions.each_ref().map(|direction| dot(&centred(units, mean), direction))
            }
        };
        Mark::at(x, y)
    }

    /// The lowest and the highest corner of the least rectangle that holds a box's shadow.
    pub fn corners(&self, bounds: &StateBox) -> [Mark; 2] {
        let middle: Vec<f32> = bounds.iter().map(|[low, high]| ((low + high) / 2.0) as f32).collect();
        let radii: Vec<f64> = bounds.iter().map(|[low, high]| (high - low) / 2.0).collect();
        let [across, up] = match self {
            Self::Units(chosen) => chosen.map(|unit| radii.get(unit).copied().unwrap_or(0.0)),
            Self::Components { directions, .. } => {
                directions.each_ref().map(|it| it.iter().zip(&radii).map(|(part, radius)| part.abs() * radius).sum())
            }
        };
        let Mark { x, y, .. } = self.mark(&middle);
        [Mark::at(x - across, y - up), Mark::at(x + across, y + up)]
    }

    pub fn axes(&self) -> [Axis; 2] {
        [0, 1].map(|side| match self {
            Self::Units(chosen) => {
                Axis { title: format!("unit {}", chosen[side] + 1), spans: vec![0.0, 1.0], ..Axis::default() }
            }
            Self::Components { shares, .. } => {
                Axis { title: format!("component {} ({:.0} %)", side + 1, 100.0 * shares[side]), ..Axis::default() }
            }
        })
    }
}

fn centred(units: &[f32], mean: &[f64]) -> Vec<f64> {
    units.iter().zip(mean).map(|(&value, mean)| f64::from(value) - mean).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::learn::view::Point;

    #[test]
    fn the_components_of_a_tilted_rectangle_are_its_sides() {
        let corner = |long: f32, short: f32| Point { units: vec![0.6 * long, short, 0.8 * long], class: 0 };
        let points = vec![corner(2.0, 1.0), corner(2.0, -1.0), corner(-2.0, 1.0), corner(-2.0, -1.0)];
        let projection = Projection::components(&StateSpace { points: points.clone(), ..StateSpace::default() });
        let mark = projection.mark(&points[0].units);
        assert!((mark.x.abs() - 2.0).abs() < 1e-6 && (mark.y.abs() - 1.0).abs() < 1e-6, "{mark:?}");
        assert_eq!(projection.axes().map(|axis| axis.title), ["component 1 (80 %)", "component 2 (20 %)"]);
    }
}
