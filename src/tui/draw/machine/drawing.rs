//! A small machine as boxes and arrows. [`Layout`] says what is beside what, and [`Rails`] in which cells.

use std::cmp::Ordering;
use std::collections::HashMap;

use ratatui::layout::Rect;

use super::highlight::Highlight;
use super::rails::{ACROSS, Cell, DOWN, Point, Pull, Rails, corners, lay, lay_label};
use crate::fst::{StateId, Transducer};
use crate::readable::{self, Layout, Measures, Route, Sketch};
use crate::tui::draw::{Canvas, Text, below, beyond, row};
use crate::tui::look::{Ink, Look};

/// Larger machines make a tangle in any terminal.
const MAX_STATES: usize = 16;
const MAX_ARROWS: usize = 40;
/// The side of a state, in the layout's units. It leaves room for several arrows to meet each side.
const SIDE: f64 = 120.0;
/// By the directions in which lines leave a cell: left 1, right 2, up 4 and down 8.
const LINES: [char; 16] = [' ', '─', '─', '─', '│', '╯', '╰', '┴', '│', '╮', '╭', '┬', '│', '┤', '├', '┼'];

/// What does not depend on the terminal. Loops are written inside their states, and so are not laid out.
pub struct Placement {
    states: Vec<StateBox>,
    centres: Vec<Point>,
    arrows: Vec<(Option<StateId>, StateId, String, Route)>,
}

struct StateBox {
    /// Its name, then its loops, then what it writes at the end.
    lines: Vec<String>,
    loops: Option<readable::Arrow>,
    is_final: bool,
}

struct Arrow {
    from: Option<StateId>,
    to: StateId,
    corners: Vec<Cell>,
    /// Where its label starts.
    label: Cell,
}

pub struct Drawing<'a> {
    placement: &'a Placement,
    /// The top left and the bottom right of each state.
    boxes: Vec<[Cell; 2]>,
    arrows: Vec<Arrow>,
    pub size: Cell,
}

impl Placement {
    pub fn of(machine: &Transducer, sketch: &Sketch) -> Option<Self> {
        if sketch.states.len() > MAX_STATES {
            return None;
        }
        let mut states = Vec::new();
        for (id, state) in machine.state_ids().zip(&sketch.states) {
            let mut lines = vec![machine.state_label(id)];
            let loops = sketch.arrows.iter().find(|arrow| arrow.from == id && arrow.to == id).cloned();
            lines.extend(loops.iter().flat_map(|arrow| &arrow.lines).map(|line| format!("↺ {line}")));
            lines.extend(state.ending.as_ref().map(|ending| format!("end/{ending}")));
            states.push(StateBox { lines, loops, is_final: state.is_final });
        }
        let mut sketch = sketch.clone();
        sketch.arrows.retain(|arrow| arrow.from != arrow.to);
        if sketch.arrows.len() > MAX_ARROWS {
            return None;
        }
        let measures = Measures { state: &|_| [SIDE; 2], label: &|_| [SIDE / 4.0; 2], may_turn: false };
        let Layout { states: centres, start, arrows: routes } = Layout::of(&sketch, &measures).ok()?;
        let initial = sketch.initial.map(|initial| format!("start/{initial}")).unwrap_or_default();
        let mut arrows = vec![(None, StateId::START, initial, start)];
        for (arrow, route) in sketch.arrows.iter().zip(routes) {
            arrows.push((Some(arrow.from), arrow.to, arrow.lines.join(", "), route));
        }
        Some(Self { states, centres, arrows })
    }

    /// `None` if an arrow has no level stretch to carry its label.
    pub fn drawing(&self, look: Look) -> Option<Drawing<'_>> {
        let mut rails = Rails::default();
        let mut boxes = Vec::new();
        for (StateBox { lines, .. }, centre) in self.states.iter().zip(&self.centres) {
            let width = lines.iter().map(|line| look.width(line)).max().unwrap_or(0);
            let sides = [ACROSS, DOWN].map(|axis| {
                [(-0.5, Pull::Onward), (0.5, Pull::Back)]
                    .map(|(by, pull)| rails.add(axis, centre[axis] + by * SIDE, pull))
            });
            for (axis, cells) in [(ACROSS, width + 3), (DOWN, lines.len() + 1)] {
                rails.keep_apart(axis, sides[axis], cells);
                sides[axis].into_iter().for_each(|side| rails.reach(axis, side, sides[1 - axis]));
            }
            boxes.push([0, 1].map(|end| sides.map(|sides| sides[end])));
        }
        let mut arrows = Vec::new();
        for (from, to, text, route) in &self.arrows {
            let corners = lay(&mut rails, &corners(route), from.map(|from| boxes[from.index()]), boxes[to.index()])?;
            let label = lay_label(&mut rails, &corners, route.label, look.width(text))?;
            arrows.push(Arrow { from: *from, to: *to, corners, label });
        }

        let [columns, rows] = rails.press();
        let cell = |[x, y]: Cell| [columns[x], rows[y]];
        for arrow in &mut arrows {
            arrow.corners = arrow.corners.iter().copied().map(cell).collect();
            arrow.label = cell(arrow.label);
        }
        let size = [&columns, &rows].map(|places| places.iter().max().map_or(0, |last| last + 1));
        Some(Drawing { placement: self, boxes: boxes.into_iter().map(|ends| ends.map(cell)).collect(), arrows, size })
    }
}

/// The part of a drawing that is on screen.
struct Window<'a, 'b> {
    canvas: &'a mut Canvas<'b>,
    area: Rect,
    origin: Cell,
}

impl Window<'_, '_> {
    fn write(&mut self, [x, y]: Cell, text: impl Into<String>, ink: Ink) {
        if let Some((x, y)) = x.checked_sub(self.origin[0]).zip(y.checked_sub(self.origin[1])) {
            let line = row(self.area, y);
            self.canvas.write(beyond(line, x), &Text::new(text, ink));
        }
    }
}

/// The cell next to `from` on the way to `to`, and the direction of that in [`LINES`].
fn towards([x, y]: Cell, to: Cell) -> (Cell, usize) {
    match (to[0].cmp(&x), to[1].cmp(&y)) {
        (Ordering::Less, _) => ([x - 1, y], 1),
        (Ordering::Greater, _) => ([x + 1, y], 2),
        (_, Ordering::Less) => ([x, y - 1], 4),
        _ => ([x, y + 1], 8),
    }
}

impl Drawing<'_> {
    /// In the middle of the area or, if it does not fit, around the state `anchor`.
    pub fn draw(&self, canvas: &mut Canvas<'_>, area: Rect, light: Option<&Highlight>, anchor: usize) {
        let room = [area.width, area.height].map(usize::from);
        let [left, top] = [ACROSS, DOWN].map(|axis| room[axis].saturating_sub(self.size[axis]) / 2);
        let origin = [ACROSS, DOWN].map(|axis| {
            let middle = self.boxes.get(anchor).map_or(0, |[low, high]| (low[axis] + high[axis]) / 2);
            middle.saturating_sub(room[axis] / 2).min(self.size[axis].saturating_sub(room[axis]))
        });
        let area = below(beyond(area, left), top);
        let mut window = Window { canvas, area, origin };
        let is_lit = |from: Option<StateId>, to| light.is_some_and(|light| light.is_on(from, to));

        let mut lines: HashMap<Cell, (usize, bool)> = HashMap::new();
        for arrow in &self.arrows {
            for piece in arrow.corners.windows(2) {
                let mut at = piece[0];
                while at != piece[1] {
                    let (next, _) = towards(at, piece[1]);
                    for (cell, other) in [(at, next), (next, at)] {
                        let (directions, lit) = lines.entry(cell).or_default();
                        *directions |= towards(cell, other).1;
                        *lit |= is_lit(arrow.from, arrow.to);
                    }
                    at = next;
                }
            }
        }
        for (cell, (directions, lit)) in lines {
            window.write(cell, LINES[directions], if lit { Ink::Warn } else { Ink::Dim });
        }
        for (id, state) in self.placement.states.iter().enumerate() {
            draw_state(&mut window, StateId::from_index(id), self.boxes[id], state, light);
        }
        for (arrow, (.., text, _)) in self.arrows.iter().zip(&self.placement.arrows) {
            let lit = is_lit(arrow.from, arrow.to);
            window.write(arrow.label, text, if lit { Ink::Lit } else { Ink::Plain });
            if let [.., before, end] = arrow.corners[..] {
                let (head, back) = towards(end, before);
                window.write(
                    head,
                    ['▶', '◀', '▼', '▲'][back.ilog2() as usize],
                    if lit { Ink::Warn } else { Ink::Plain },
                );
            }
        }
    }
}

fn draw_state(
    window: &mut Window<'_, '_>,
    id: StateId,
    [[left, top], [right, bottom]]: [Cell; 2],
    StateBox { lines, loops, is_final }: &StateBox,
    light: Option<&Highlight>,
) {
    let is_current = light.is_some_and(|light| light.state == id);
    let ink = if is_current { Ink::Warn } else { Ink::Accent };
    let [level, upright, corners @ ..] =
        if *is_final { ['═', '║', '╔', '╗', '╚', '╝'] } else { ['─', '│', '╭', '╮', '╰', '╯'] };
    (left..right).flat_map(|x| [[x, top], [x, bottom]]).for_each(|cell| window.write(cell, level, ink));
    (top..bottom).flat_map(|y| [[left, y], [right, y]]).for_each(|cell| window.write(cell, upright, ink));
    for (cell, corner) in [[left, top], [right, top], [left, bottom], [right, bottom]].into_iter().zip(corners) {
        window.write(cell, corner, ink);
    }
    let first = (top + bottom + 1 - lines.len()) / 2;
    for (place, line) in lines.iter().enumerate() {
        let is_taken = |(light, loops): (&Highlight, &readable::Arrow)| {
            place <= loops.lines.len() && light.is_on_line(loops, place - 1)
        };
        let (text, ink) = match place {
            0 => (format!(" {line} "), if is_current { Ink::Lit } else { Ink::Strong }),
            _ if light.zip(loops.as_ref()).is_some_and(is_taken) => (line.clone(), Ink::Lit),
            _ => (line.clone(), Ink::Plain),
        };
        let x = (left + right + 1 - window.canvas.look.width(&text)) / 2;
        window.write([x, first + place], text, ink);
    }
}
