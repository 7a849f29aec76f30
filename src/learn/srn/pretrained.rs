//! Starting from another net's weights: those of a prior, or of the larger net that is being pruned.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize, Serializer};

use super::network::{CONTEXT, HIDDEN_BIAS, INPUT, OUTPUT, OUTPUT_BIAS, SOURCE_CODE, Shape, TARGET_CODE};
use crate::fault::Fault;
use crate::nn::{Matrix, Weights};
use crate::symbol::{Alphabet, Alphabets};

/// A trained net, to start from.
pub struct Pretrained {
    pub alphabets: Alphabets,
    pub shape: Shape,
    pub weights: Weights,
}

#[derive(Clone, Deserialize)]
#[serde(from = "String")]
pub enum Prior {
    /// As the key names it, until the plan has found it.
    Named(String),
    Found {
        fingerprint: blake3::Hash,
        net: Arc<Pretrained>,
    },
}

impl From<String> for Prior {
    fn from(name: String) -> Self {
        Self::Named(name)
    }
}

/// A run's name depends on what its prior holds, and not on where that lies.
impl Serialize for Prior {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&format_args!("{self:?}"))
    }
}

impl fmt::Debug for Prior {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Named(name) => f.write_str(name),
            Self::Found { fingerprint, .. } => write!(f, "blake3:{fingerprint}"),
        }
    }
}

/// For each symbol that both alphabets have, its index in `own` and its index in `theirs`.
fn shared(own: &Alphabet, theirs: &Alphabet) -> Vec<(usize, usize)> {
    own.names().iter().enumerate().filter_map(|(own, name)| Some((own, theirs.get(name)?.index()))).collect()
}

impl Pretrained {
    /// Refuses a task with which it shares no source symbol, or no target symbol.
    pub fn check(&self, alphabets: &Alphabets) -> Result<(), Fault> {
        let sides = [
            ("source", &alphabets.source, &self.alphabets.source),
            ("target", &alphabets.target, &self.alphabets.target),
        ];
        for (side, own, theirs) in sides {
            if let Some(name) = own.names().first().filter(|_| shared(own, theirs).is_empty()) {
                let message = format!(
                    "the prior has another alphabet: it knows none of this task's {side} symbols, such as `{name}`"
                );
                return Err(Fault::new(message).help("weights are matched by the symbols' names").under("prior"));
            }
        }
        Ok(())
    }

    /// The Euclidean norm of each hidden unit's incoming weights, squared.
    pub fn norms(&self) -> Vec<f32> {
        let mut norms = vec![0.0; self.shape.hidden];
        for row in
            [INPUT, CONTEXT, HIDDEN_BIAS].into_iter().flat_map(|part| self.weights[part].view().into_outer_iter())
        {
            norms.iter_mut().zip(row).for_each(|(norm, weight)| *norm += weight * weight);
        }
        norms
    }

    /// Copies the weights of these hidden `units` to a net with that many. Symbols are matched by name and
    /// the window's places by their distance from the current one; what has no match is left as it is.
    pub fn copy_weights(&self, units: &[usize], shape: &Shape, alphabets: &Alphabets, weights: &mut Weights) {
        let same = |count: usize| (0..count).map(|place| (place, place)).collect::<Vec<_>>();
        let units: Vec<_> = units.iter().copied().enumerate().collect();
        let sources = shared(&alphabets.source, &self.alphabets.source);
        let mut outputs = shared(&alphabets.target, &self.alphabets.target);
        outputs.push((shape.end_neuron(), self.shape.end_neuron()));
        let their_place = |place: usize| (place + self.shape.window[0]).checked_sub(shape.window[0]);
        let places = (0..shape.places()).filter_map(|place| Some((place, their_place(place)?)));
        let places: Vec<_> = places.filter(|&(_, theirs)| theirs < self.shape.places()).collect();

        let mut copy = |part, rows: &[(usize, usize)], columns: &[(usize, usize)]| {
            copy(&self.weights[part], &mut weights[part], rows, columns);
        };
        let (inputs, output_rows) = match shape.code {
            Some(code) => {
                copy(SOURCE_CODE, &sources, &same(code));
                copy(TARGET_CODE, &outputs, &same(code));
                (same(code), same(code))
            }
            None => (sources, outputs.clone()),
        };
        let at_places = |(own, theirs): (usize, usize)| {
            places.iter().map(move |place| (own * shape.places() + place.0, theirs * self.shape.places() + place.1))
        };
        copy(INPUT, &inputs.into_iter().flat_map(at_places).collect::<Vec<_>>(), &units);
        copy(CONTEXT, &units, &units);
        copy(HIDDEN_BIAS, &same(1), &units);
        copy(OUTPUT, &output_rows, &units);
        copy(OUTPUT_BIAS, &same(1), &outputs);
    }
}

/// `rows` and `columns` are pairs of an index in `to` and an index in `from`.
fn copy(from: &Matrix, to: &mut Matrix, rows: &[(usize, usize)], columns: &[(usize, usize)]) {
    let from = from.view();
    let mut to = to.view_mut();
    for &(row, their_row) in rows {
        for &(column, their_column) in columns {
            to[[row, column]] = from[[their_row, their_column]];
        }
    }
}
