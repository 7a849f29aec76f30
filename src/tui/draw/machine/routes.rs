//! Setting an arrow's route, and its label, on rails.

use super::rails::{ACROSS, DOWN, Pull, Rails};
use crate::readable::Route;

pub type Point = [f64; 2];
/// A column and a row, or the rails that have them.
pub type Cell = [usize; 2];

/// A route's stretches joined through its label, as a line that turns at each of its points.
pub fn corners(route: &Route) -> Vec<Point> {
    let mut points: Vec<Point> = Vec::new();
    for stretch in &route.stretches {
        if let Some((last, next)) = points.last().copied().zip(stretch.first()) {
            points.extend([[route.label[0], last[1]], [route.label[0], next[1]]]);
        }
        points.extend(stretch);
    }
    let is_level = |a: Point, b: Point, axis: usize| (a[axis] - b[axis]).abs() < 0.5;
    let mut corners: Vec<Point> = Vec::new();
    for point in points {
        while let [.., a, b] = corners[..]
            && [ACROSS, DOWN].into_iter().any(|axis| is_level(a, b, axis) && is_level(b, point, axis))
        {
            corners.pop();
        }
        corners.push(point);
    }
    corners
}

/// Gives each piece of a line a rail, and the line's corners as pairs of rails.
pub fn lay(rails: &mut Rails, points: &[Point], from: Option<[Cell; 2]>, to: [Cell; 2]) -> Option<Vec<Cell>> {
    let last = points.len().checked_sub(2)?;
    // The axis that a piece runs along, and whether it runs onward.
    let heading = |piece: usize| {
        let [dx, dy] = [ACROSS, DOWN].map(|axis| points[piece + 1][axis] - points[piece][axis]);
        if dx.abs() >= dy.abs() { (ACROSS, dx > 0.0) } else { (DOWN, dy > 0.0) }
    };
    if (0..last).any(|piece| heading(piece).0 == heading(piece + 1).0) {
        return None;
    }
    let (first_axis, leaves_onward) = heading(0);
    let (last_axis, arrives_onward) = heading(last);
    let mut chain = vec![match from {
        Some(sides) => sides[usize::from(leaves_onward)][first_axis],
        None => rails.add(first_axis, points[0][first_axis], if leaves_onward { Pull::Onward } else { Pull::Back }),
    }];
    for (piece, point) in points[..=last].iter().enumerate() {
        let axis = 1 - heading(piece).0;
        chain.push(rails.add(axis, point[axis], Pull::None));
    }
    chain.push(to[usize::from(!arrives_onward)][last_axis]);
    for piece in 0..=last {
        rails.reach(1 - heading(piece).0, chain[piece + 1], [chain[piece], chain[piece + 2]]);
    }
    if from.is_none() {
        rails.reach(first_axis, chain[0], [chain[1]; 2]);
    }
    // The head takes a cell of its own.
    rails.keep_apart(last_axis, [chain[last], chain[last + 2]], 2);
    let corner = |(place, two): (usize, &[usize])| {
        if (first_axis + place) % 2 == ACROSS { [two[0], two[1]] } else { [two[1], two[0]] }
    };
    Some(chain.windows(2).enumerate().map(corner).collect())
}

/// Makes room for a label on the level piece that is nearest to where the layout has it.
pub fn lay_label(rails: &mut Rails, corners: &[Cell], [x, y]: Point, width: usize) -> Option<Cell> {
    if width == 0 {
        return corners.first().copied();
    }
    let spot = |piece: &[Cell]| {
        let [a, b] = [0, 1].map(|end| rails.place(ACROSS, piece[end][ACROSS]));
        if (a.min(b) + 1.0..a.max(b) - 1.0).contains(&x) { x } else { (a + b) / 2.0 }
    };
    let distance = |piece: &&[Cell]| ((spot(piece) - x).abs() + (rails.place(DOWN, piece[0][DOWN]) - y).abs()) as u64;
    let piece = corners.windows(2).filter(|piece| piece[0][DOWN] == piece[1][DOWN]).min_by_key(distance)?;
    let place = spot(piece);
    let row = piece[0][DOWN];
    let ends = [Pull::Onward, Pull::Back].map(|pull| rails.add(ACROSS, place, pull));
    ends.into_iter().for_each(|end| rails.reach(ACROSS, end, [row; 2]));
    rails.keep_apart(ACROSS, ends, width - 1);
    if corners.last() == piece.last() {
        let head = piece[1][ACROSS];
        rails.keep_apart(ACROSS, [ends[usize::from(rails.place(ACROSS, head) > place)], head], 3);
    }
    Some([ends[0], row])
}
