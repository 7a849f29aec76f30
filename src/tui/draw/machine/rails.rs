//! Pressing a drawing of straight lines into as few cells as keep its lines apart and in order.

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
