//! Telling attention where a symbol stands. Both ways give the k-th pair of d columns, at step t,
//! the angle t / 10000^(2k/d).

use std::rc::Rc;

use crate::nn::{Layout, Matrix, Tape, Var};

/// The cosine and sine of each pair's angle, for each row of a batch.
pub struct Angles {
    /// A row for each step.
    waves: Matrix,
    steps: Vec<usize>,
}

impl Angles {
    /// For sequences that have `done` steps behind them.
    pub fn new(layout: &Layout, done: usize, columns: usize) -> Rc<Self> {
        let mut waves = Matrix::zeros(layout.steps(), columns);
        for pair in 0..columns / 2 {
            let frequency = libm::powf(10_000.0, -((2 * pair) as f32) / columns as f32);
            for step in 0..layout.steps() {
                let (sin, cos) = libm::sincosf((done + step) as f32 * frequency);
                waves.values_mut(step)[2 * pair..][..2].copy_from_slice(&[cos, sin]);
            }
        }
        Rc::new(Self { waves, steps: layout.tabulate(|_, step| step) })
    }

    /// Sinusoidal positions.
    pub fn add(&self, tape: &mut Tape<'_>, x: Var) -> Var {
        let waves = tape.constant(tape.pool().copy(&self.waves));
        let waves = tape.pick(waves, self.steps.clone());
        tape.add(x, waves)
    }

    /// Rotary positions (Su and others 2021): turns each head's pairs by their angles.
    pub fn rotate(self: &Rc<Self>, tape: &mut Tape<'_>, x: Var) -> Var {
        let mut turned = tape.pool().copy(&tape[x]);
        self.turn(&mut turned, 1.0);
        let angles = self.clone();
        tape.record(turned, move |_, gradient, gradients, _| {
            angles.turn(gradient, -1.0);
            gradients.pass(x, gradient);
        })
    }

    fn turn(&self, x: &mut Matrix, sense: f32) {
        for (row, &step) in self.steps.iter().enumerate() {
            let (waves, _) = self.waves.values(step).as_chunks();
            for head in x.values_mut(row).as_chunks_mut().0.chunks_exact_mut(waves.len()) {
                for (pair, &[cos, sin]) in head.iter_mut().zip(waves) {
                    let [a, b] = *pair;
                    *pair = [a * cos - b * sense * sin, a * sense * sin + b * cos];
                }
            }
        }
    }
}
