//! Pressing a drawing of straight lines into as few cells as keep its lines apart and in order.

use crate::readable::Route;

pub const ACROSS: usize = 0;
pub const DOWN: usize = 1;
/// The cells from one line to the next beside it, and to the next under it.
const GAPS: [usize; 2] = [2, 1];

/// Which way a rail is pulled once everything has room: the sides of a box, towards each other.
#[derive(Clone, Copy, PartialEq)]
pub enum Pull {
    None,
    Onward,
    Back,
}

/// A line that has one place on its axis, and reaches between two rails of the other axis.
struct Rail {
    place: f64,
    ends: [usize; 2],
    pull: Pull,
}

#[derive(Default)]
pub struct Rails {
    rails: [Vec<Rail>; 2],
    /// Two rails of an axis, and the least distance between them.
    distances: [Vec<(usize, usize, usize)>; 2],
}

impl Rails {
    pub fn add(&mut self, axis: usize, place: f64, pull: Pull) -> usize {
        self.rails[axis].push(Rail { place, ends: [0; 2], pull });
        self.rails[axis].len() - 1
    }

    pub fn place(&self, axis: usize, rail: usize) -> f64 {
        self.rails[axis][rail].place
    }

    pub fn reach(&mut self, axis: usize, rail: usize, ends: [usize; 2]) {
        self.rails[axis][rail].ends = ends;
    }

    pub fn keep_apart(&mut self, axis: usize, [a, b]: [usize; 2], cells: usize) {
        self.distances[axis].push((a, b, cells));
    }

    /// Each rail's column, and each one's row.
    pub fn press(&self) -> [Vec<usize>; 2] {
        let rows = self.press_axis(DOWN, &self.rails[ACROSS].iter().map(|rail| rail.place).collect::<Vec<_>>());
        let columns = self.press_axis(ACROSS, &rows.iter().map(|&row| row as f64).collect::<Vec<_>>());
        [columns, rows]
    }

    /// Only rails that face each other need be kept apart. `others` are the places on the other axis.
    fn press_axis(&self, axis: usize, others: &[f64]) -> Vec<usize> {
        let rails = &self.rails[axis];
        let span = |rail: usize| {
            let [a, b] = rails[rail].ends.map(|end| others[end]);
            [a.min(b), a.max(b)]
        };
        let mut order: Vec<usize> = (0..rails.len()).collect();
        order.sort_by(|&a, &b| rails[a].place.total_cmp(&rails[b].place));
        let rank = |rail: usize| order.iter().position(|&other| other == rail);
        let ordered = |&(a, b, cells)| if rank(a) < rank(b) { (a, b, cells) } else { (b, a, cells) };
        let mut bounds: Vec<_> = self.distances[axis].iter().map(ordered).collect();
        for (count, &after) in order.iter().enumerate() {
            let faces = |before: &&usize| span(**before)[0] <= span(after)[1] && span(after)[0] <= span(**before)[1];
            bounds.extend(order[..count].iter().filter(faces).map(|&before| (before, after, GAPS[axis])));
        }
        let least = |rail: usize, at: &[usize]| {
            bounds.iter().filter(|bound| bound.1 == rail).map(|&(before, _, cells)| at[before] + cells).max()
        };
        let most = |rail: usize, at: &[usize]| {
            bounds.iter().filter(|bound| bound.0 == rail).map(|&(_, after, cells)| at[after] - cells).min()
        };

        let mut earliest = vec![0; rails.len()];
        for &rail in &order {
            earliest[rail] = least(rail, &earliest).unwrap_or(0);
        }
        let end = earliest.iter().copied().max().unwrap_or(0);
        let mut latest = vec![end; rails.len()];
        for &rail in order.iter().rev() {
            latest[rail] = most(rail, &latest).unwrap_or(end);
        }
        // Half way between two placings that keep every distance is a third, with the slack shared out.
        let mut at: Vec<usize> = earliest.iter().zip(latest).map(|(early, late)| (early + late) / 2).collect();
        for &rail in order.iter().rev().filter(|&&rail| rails[rail].pull == Pull::Onward) {
            at[rail] = most(rail, &at).unwrap_or(at[rail]);
        }
        for &rail in order.iter().filter(|&&rail| rails[rail].pull == Pull::Back) {
            at[rail] = least(rail, &at).unwrap_or(at[rail]);
        }
        at
    }
}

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
