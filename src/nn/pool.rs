//! Matrices that are lent out and taken back, so that a batch reuses the memory of the one before.

use std::cell::RefCell;

use super::matrix::Matrix;
use crate::kernel::LANES;

/// The spare matrices, by the power of two that their blocks fit in.
#[derive(Default)]
pub struct Pool(RefCell<Vec<Vec<Matrix>>>);

fn class(rows: usize, columns: usize) -> usize {
    (rows * columns.div_ceil(LANES)).next_power_of_two().trailing_zeros() as usize
}

impl Pool {
    /// A matrix that is to be written over, padding and all.
    pub fn blank(&self, rows: usize, columns: usize) -> Matrix {
        let spare = self.0.borrow_mut().get_mut(class(rows, columns)).and_then(Vec::pop);
        let mut matrix = spare.unwrap_or_default();
        matrix.reshape(rows, columns);
        matrix
    }

    pub fn zeros(&self, rows: usize, columns: usize) -> Matrix {
        let mut matrix = self.blank(rows, columns);
        matrix.reset(rows, columns);
        matrix
    }

    pub fn copy(&self, original: &Matrix) -> Matrix {
        let mut matrix = self.blank(original.rows(), original.columns());
        matrix.all_mut().copy_from_slice(original.all());
        matrix
    }

    pub fn give_back(&self, matrix: Matrix) {
        if matrix.rows() > 0 {
            let class = class(matrix.rows(), matrix.columns());
            let mut spare = self.0.borrow_mut();
            if spare.len() <= class {
                spare.resize_with(class + 1, Vec::new);
            }
            spare[class].push(matrix);
        }
    }
}
