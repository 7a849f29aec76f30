//! Weights that lie end to end, for a network whose trainers treat them all alike.

use std::ops::{Deref, DerefMut};

use ndarray::{ArrayView, ArrayViewMut, IntoDimension};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Vector(Vec<f32>);

const LONG_ENOUGH: &str = "a network's shape is checked against its weights when it is made or read";

impl Vector {
    pub fn zeros(length: usize) -> Self {
        Self(vec![0.0; length])
    }

    /// Its first numbers, as an array of this shape.
    pub fn array<S: IntoDimension>(&self, shape: S) -> ArrayView<'_, f32, S::Dim> {
        ArrayView::from_shape(shape.into_dimension(), &self.0).expect(LONG_ENOUGH)
    }

    pub fn array_mut<S: IntoDimension>(&mut self, shape: S) -> ArrayViewMut<'_, f32, S::Dim> {
        ArrayViewMut::from_shape(shape.into_dimension(), &mut self.0).expect(LONG_ENOUGH)
    }
}

impl FromIterator<f32> for Vector {
    fn from_iter<I: IntoIterator<Item = f32>>(values: I) -> Self {
        Self(values.into_iter().collect())
    }
}

impl Deref for Vector {
    type Target = [f32];

    #[inline]
    fn deref(&self) -> &[f32] {
        &self.0
    }
}

impl DerefMut for Vector {
    #[inline]
    fn deref_mut(&mut self) -> &mut [f32] {
        &mut self.0
    }
}
