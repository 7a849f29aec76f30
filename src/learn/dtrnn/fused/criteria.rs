//! The paper's two criteria, *loose* and *tight*. They ask more than a right output: every signal must be clear.

use super::Columns;
use super::batch::if_equal;
use super::run::{LaneCycle, Watcher, mask};
use crate::kernel::{Block, LANES, Lanes};

/// Which strings meet each criterion, with a bit for each lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Met {
    /// Right when every signal is rounded to 0 or 1.
    pub loose: u16,
    /// Loosely right, with every signal that matters within twice the margin of 0 or 1.
    pub tight: u16,
    /// Made to go on without having asked for input, which counts as wrong.
    pub forced: u16,
}

/// Applies both criteria while the strings are being written.
pub struct Criteria<'a> {
    targets: &'a Columns,
    margin: f32,
    written: Block,
    /// The farthest that a signal has been from 0 or 1.
    blur: Block,
    wrong: u16,
    forced: u16,
}

impl<'a> Criteria<'a> {
    pub fn new(targets: &'a Columns, margin: f32) -> Self {
        Self { targets, margin, written: Block::ZERO, blur: Block::ZERO, wrong: 0, forced: 0 }
    }

    pub fn met(&self) -> Met {
        let mut complete = 0;
        let mut sharp = 0;
        for lane in 0..LANES {
            complete |= u16::from(self.written.0[lane] == self.targets.lengths.0[lane]) << lane;
            sharp |= u16::from(self.blur.0[lane] <= 2.0 * self.margin) << lane;
        }
        let loose = self.targets.lanes & complete & !self.wrong & !self.forced;
        Met { loose, tight: loose & sharp, forced: self.forced }
    }
}

impl Watcher for Criteria<'_> {
    #[inline(always)]
    fn see<V: Lanes>(&mut self, cycle: &LaneCycle<'_>) {
        let one = V::splat(1.0);
        let half = V::splat(0.5);
        let written = V::load(&self.written);
        let expected = self.targets.gather(written);
        let mut hit = V::zero();
        let mut rival = V::zero();
        for (symbol, unit) in cycle.vector.iter().enumerate() {
            let own = if_equal(expected, symbol as u32, V::load(unit), V::zero());
            hit = hit + own;
            rival = rival.max(V::load(unit) - own);
        }
        let writes = cycle.writes::<V>();
        self.wrong |= mask(writes) & (hit.less_mask(half) | !rival.less_mask(half));
        self.forced |= mask(V::load(&cycle.forced));
        self.written = (written + writes).block();

        let advance = V::load(cycle.advance);
        let out_len = V::load(cycle.out_len);
        let controls = advance.min(one - advance).max(out_len.min(one - out_len)) * V::load(&cycle.active);
        self.blur = V::load(&self.blur).max(controls).max((one - hit).max(rival) * writes).block();
    }
}
