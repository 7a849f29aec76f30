//! One cycle of the net on a whole set of state vectors, with room for the rounding of every operation.
//!
//! The set is a *zonotope*: a centre plus each of some generators times any number from −1 to 1. Weights map a
//! zonotope exactly, so it remembers that units move together, which a box forgets. What comes out of a cycle holds
//! every vector that the net's own 32-bit arithmetic can give.

use crate::learn::dtrnn::network::{Net, Shape};
use crate::learn::view::StateBox;
use crate::symbol::Symbol;

/// The most by which one rounding to 32 bits changes a number, relative to its size.
const ROUNDING: f64 = f32::EPSILON as f64 / 2.0;
/// The kernels' logistic function is within a fifth of this of the true one. The rest covers the rounding here.
pub const LOGISTIC_ERROR: f64 = 1e-6;

#[derive(Clone)]
pub struct Zonotope {
    centre: Vec<f64>,
    generators: Vec<Vec<f64>>,
}

/// What a cycle does for every vector of a set.
pub struct SureCycle {
    pub state: Zonotope,
    pub written: Option<Symbol>,
    pub advances: bool,
}

impl Zonotope {
    /// Holds the vectors in the box that a net of this shape can have.
    pub fn of_box(bounds: &StateBox, shape: &Shape) -> Self {
        let centre = bounds.iter().map(|[low, high]| (low + high) / 2.0).collect();
        let mut set =
            Self { centre, generators: Vec::new() }.widened(bounds.iter().map(|[low, high]| (high - low) / 2.0));
        // The units of a softmax add up to 1, so the least certain one is better known from the others.
        let loosest = (0..bounds.len()).max_by(|&a, &b| set.generators[a][a].total_cmp(&set.generators[b][b]));
        if let Some(loosest) = loosest.filter(|_| shape.softmax) {
            set.centre[loosest] += 1.0 - set.centre.iter().sum::<f64>();
            for (unit, generator) in set.generators.iter_mut().enumerate() {
                generator[loosest] = if unit == loosest { softmax_error(shape) } else { -generator[unit] };
            }
        }
        set
    }

    /// With one more generator along each unit.
    fn widened(mut self, radii: impl IntoIterator<Item = f64>) -> Self {
        for (unit, radius) in radii.into_iter().enumerate() {
            let mut generator = vec![0.0; self.centre.len()];
            generator[unit] = radius;
            self.generators.push(generator);
        }
        self
    }

    fn radius(&self, unit: usize) -> f64 {
        self.generators.iter().map(|generator| generator[unit].abs()).sum()
    }

    /// The least box around it, within the 0 to 1 that no unit leaves.
    pub fn bounds(&self) -> StateBox {
        let of_unit = |(unit, centre): (usize, &f64)| around(*centre, self.radius(unit)).map(|end| end.clamp(0.0, 1.0));
        self.centre.iter().enumerate().map(of_unit).collect()
    }

    /// The multiplications that a cycle takes, roughly.
    pub fn work(&self, net: &Net) -> usize {
        (self.generators.len() + 8) * net.shape.states * net.shape.outputs()
    }

    /// The cycle that reads this input; `None` if the vectors may differ in what they write, or in whether they read on.
    pub fn cycle(&self, net: &Net, input: usize) -> Option<SureCycle> {
        let shape = &net.shape;
        let sums = Sums::of(self, net, input);
        // Past this, a weight is not a number, or so large that a sum may overflow.
        sums.errors.iter().all(|&error| error < 1.0).then_some(())?;
        let is_high = |unit: usize| match sums.activation(unit) {
            [low, _] if low > 0.5 => Some(true),
            [_, high] if high < 0.5 => Some(false),
            _ => None,
        };
        let advances = is_high(shape.advance_unit())?;
        let mut written = None;
        if is_high(shape.out_len_unit())? {
            // Activations are compared, and not sums, because two large sums can round to one activation.
            let levels: Vec<_> = shape.vector_units().map(|unit| sums.activation(unit)).collect();
            let beats = |unit: usize, other: usize| unit == other || levels[unit][0] > levels[other][1];
            let strongest = (0..levels.len()).find(|&unit| (0..levels.len()).all(|other| beats(unit, other)))?;
            written = Some(Symbol::from_index(strongest));
        }
        let state = if shape.softmax { sums.softmax(shape) } else { sums.logistic(shape.states) };
        Some(SureCycle { state, written, advances })
    }
}

/// The weighted sums of all the net's outputs.
struct Sums {
    exact: Zonotope,
    /// How far from the exact sum the net's own can be.
    errors: Vec<f64>,
}

impl Sums {
    fn of(state: &Zonotope, net: &Net, input: usize) -> Self {
        let outputs = net.shape.outputs();
        let weighted = |vector: &[f64], weight: fn(f64) -> f64| {
            let mut sums = vec![0.0; outputs];
            for (unit, row) in vector.iter().zip(net.matrix(input).chunks_exact(outputs)) {
                sums.iter_mut().zip(row).for_each(|(sum, &own)| *sum += unit * weight(own.into()));
            }
            sums
        };
        let exact = Zonotope {
            centre: weighted(&state.centre, |weight| weight),
            generators: state.generators.iter().map(|generator| weighted(generator, |weight| weight)).collect(),
        };
        // A sum of N terms is rounded N times, and no term is larger than its weight. This allows four times that.
        let per_weight = 4.0 * (net.shape.states + 1) as f64 * ROUNDING;
        Self { exact, errors: weighted(&vec![per_weight; net.shape.states], f64::abs) }
    }

    fn range(&self, unit: usize) -> [f64; 2] {
        around(self.exact.centre[unit], self.exact.radius(unit) + self.errors[unit])
    }

    fn activation(&self, unit: usize) -> [f64; 2] {
        let [low, high] = self.range(unit).map(logistic);
        [low - LOGISTIC_ERROR, high + LOGISTIC_ERROR]
    }

    /// Over a unit's range, the function is a line with its least slope there, and a rest that only rises. The line
    /// scales the generators, and the rest becomes a new one.
    fn logistic(&self, states: usize) -> Zonotope {
        let (mut centre, mut slopes, mut rests) = (Vec::new(), Vec::new(), Vec::new());
        for unit in 0..states {
            let [low, high] = self.range(unit).map(logistic);
            let slope = (low * (1.0 - low)).min(high * (1.0 - high));
            centre.push((low + high) / 2.0);
            rests.push((high - low) / 2.0 - slope * self.exact.radius(unit) + LOGISTIC_ERROR);
            slopes.push(slope);
        }
        let scaled = |generator: &Vec<f64>| generator.iter().zip(&slopes).map(|(part, slope)| part * slope).collect();
        Zonotope { centre, generators: self.exact.generators.iter().map(scaled).collect() }.widened(rests)
    }

    /// A unit is 1 / Σ exp(another's sum − its own), so it is bounded by how far each other sum can be above its own.
    fn softmax(&self, shape: &Shape) -> Zonotope {
        let (states, error) = (shape.states, softmax_error(shape));
        let of_unit = |unit: usize| {
            let mut totals = [1.0; 2];
            for other in (0..states).filter(|&other| other != unit) {
                let apart: f64 = self.exact.generators.iter().map(|it| (it[other] - it[unit]).abs()).sum();
                let lead = self.exact.centre[other] - self.exact.centre[unit];
                let leads = around(lead, apart + self.errors[other] + self.errors[unit]);
                totals = [0, 1].map(|end| totals[end] + libm::exp(leads[end]));
            }
            [1.0 / totals[1] - error, 1.0 / totals[0] + error]
        };
        Zonotope::of_box(&(0..states).map(of_unit).collect(), shape)
    }
}

/// The most by which a unit of the kernels' softmax, or the sum of all, is off. Their total is rounded once for each
/// unit. The other operations, with the floor under the powers, stay well within a hundred roundings.
fn softmax_error(shape: &Shape) -> f64 {
    (shape.states + 100) as f64 * ROUNDING
}

fn around(centre: f64, radius: f64) -> [f64; 2] {
    [centre - radius, centre + radius]
}

pub fn logistic(sum: f64) -> f64 {
    1.0 / (1.0 + libm::exp(-sum))
}
