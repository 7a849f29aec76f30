//! Dots finer than cells.

use ratatui::layout::Rect;

use super::Canvas;
use crate::tui::look::{Glyphs, Ink};

/// Places run from 0 to 1, rightwards and upwards.
pub type Place = [f64; 2];

pub struct Raster {
    area: Rect,
    glyphs: Glyphs,
    /// Each cell's dots as bits, row by row from the top, and the ink last used in it.
    cells: Vec<(u8, Ink)>,
}

/// Unicode numbers Braille's dots down the columns, and the lowest two last.
const BRAILLE: [u32; 8] = [0x01, 0x08, 0x02, 0x10, 0x04, 0x20, 0x40, 0x80];

impl Raster {
    /// The area must not be empty.
    pub fn new(area: Rect, glyphs: Glyphs) -> Self {
        Self { area, glyphs, cells: vec![(0, Ink::Plain); area.area() as usize] }
    }

    fn dots_per_cell(&self) -> [usize; 2] {
        if self.glyphs == Glyphs::Braille { [2, 4] } else { [1, 2] }
    }

    fn dot(&self, [x, y]: Place) -> [usize; 2] {
        let [across, down] = self.dots_per_cell();
        let along = |share: f64, dots: usize| (share * (dots - 1) as f64).round() as usize;
        [along(x, across * usize::from(self.area.width)), along(1.0 - y, down * usize::from(self.area.height))]
    }

    /// The cell that a place falls in.
    pub fn cell(&self, place: Place) -> (u16, u16) {
        let [x, y] = self.dot(place);
        let [across, down] = self.dots_per_cell();
        (self.area.x + (x / across) as u16, self.area.y + (y / down) as u16)
    }

    pub fn line(&mut self, from: Place, to: Place, ink: Ink) {
        let from = self.dot(from);
        let to = self.dot(to);
        let [across, down] = self.dots_per_cell();
        let steps = from[0].abs_diff(to[0]).max(from[1].abs_diff(to[1])).max(1);
        for step in 0..=steps {
            let [x, y] = [0, 1].map(|axis| (from[axis] * (steps - step) + to[axis] * step + steps / 2) / steps);
            let cell = &mut self.cells[y / down * usize::from(self.area.width) + x / across];
            *cell = (cell.0 | 1 << (y % down * across + x % across), ink);
        }
    }

    fn glyph(&self, dots: u8) -> char {
        match self.glyphs {
            Glyphs::Braille => {
                let raised = BRAILLE.iter().enumerate().filter(|(bit, _)| dots >> bit & 1 == 1);
                char::from_u32(0x2800 + raised.map(|(_, dot)| dot).sum::<u32>()).unwrap_or(' ')
            }
            Glyphs::Blocks => [' ', '▀', '▄', '█'][usize::from(dots)],
            Glyphs::Ascii => [' ', '\'', '.', ':'][usize::from(dots)],
        }
    }

    pub fn show(&self, canvas: &mut Canvas<'_>) {
        for (at, &(dots, ink)) in self.area.positions().zip(&self.cells).filter(|(_, cell)| cell.0 != 0) {
            canvas.put(at.x, at.y, self.glyph(dots), ink);
        }
    }
}
