//! A machine in a pane: drawn if there is room, and otherwise as a table.

mod drawing;
mod highlight;
mod rails;
mod table;

use drawing::Placement;
pub use highlight::Highlight;
use ratatui::layout::{Margin, Rect};
use table::TransitionTable;

use super::{Canvas, below};
use crate::fst::{StateId, Transducer};
use crate::learn::Term;
use crate::readable::Sketch;
use crate::text::counted;
use crate::tui::cursor::{Cursor, Move};
use crate::tui::look::{Ink, Look};

pub const MARKS: &[Term] = &[
    Term("a/b c", "An edge: it reads a and writes b c. ε is nothing."),
    Term("─▶", "The arrow that comes from nowhere leads to the start. In a table, the start is the first row."),
    Term("╔═╗", "A final state: the input may end there. end/x is written if it does."),
    Term("↺", "An edge that leads back to its own state."),
    Term("{a b}", "Any of these symbols. A larger set has a name, such as S1, which is spelled out below."),
    Term("copied", "The edge writes the symbol that it reads."),
    Term("b → B", "In a table: the edge writes b, and leads to B."),
];

/// A machine, ready to be shown. It is slow to make.
pub struct MachinePicture {
    pub machine: Transducer,
    sketch: Sketch,
    placement: Option<Placement>,
}

/// How a pane looks at its machine.
#[derive(Default)]
pub struct Viewport {
    /// The state at the top of a table, or in the middle of a drawing that does not fit.
    anchor: Cursor,
    /// It has been scrolled since the trace last moved.
    pub is_loose: bool,
    /// Whether it has the other form than suits its pane.
    pub is_swapped: bool,
}

impl Viewport {
    pub fn go(&mut self, step: Move, states: usize) {
        self.anchor.go(step, states);
        self.is_loose = true;
    }

    pub fn show(&mut self, state: usize) {
        (self.anchor.at, self.is_loose) = (state, true);
    }
}

impl MachinePicture {
    pub fn new(machine: Transducer) -> Self {
        let sketch = Sketch::compact(&machine);
        Self { placement: Placement::of(&machine, &sketch), sketch, machine }
    }

    /// In any letter case.
    pub fn state_called(&self, name: &str) -> Option<usize> {
        (0..self.machine.states.len())
            .find(|&it| self.machine.state_label(StateId(it as u32)).eq_ignore_ascii_case(name))
    }

    pub fn can_be_drawn(&self) -> bool {
        self.placement.is_some()
    }

    /// "3 states, 6 edges".
    pub fn size(&self) -> String {
        format!("{}, {}", counted(self.machine.states.len(), "state"), counted(self.machine.edge_count(), "edge"))
    }

    /// The width and height of its drawing, with the legend.
    pub fn extent(&self, look: Look) -> Option<[u16; 2]> {
        let [width, height] = self.placement.as_ref()?.drawing(look)?.size;
        Some([width, height + self.sketch.legend.len()].map(|cells| cells.min(10_000) as u16))
    }

    /// Puts the legend at the foot of the area, and gives the rest.
    fn draw_legend(canvas: &mut Canvas<'_>, area: Rect, legend: &[&str], most: u16) -> Rect {
        let lines = canvas.wrapped(&legend.join("\n"), area.width.saturating_sub(2), Ink::Dim);
        let height = area.height - lines.len().min(most.min(area.height).into()) as u16;
        canvas.lines(below(area, height.into()).inner(Margin::new(1, 0)), &lines);
        Rect { height, ..area }
    }

    pub fn draw(&self, canvas: &mut Canvas<'_>, area: Rect, light: Option<&Highlight>, viewport: &mut Viewport) {
        let look = canvas.look;
        let anchor = &mut viewport.anchor;
        anchor.at = anchor.at.min(self.machine.states.len() - 1);
        let followed = light.filter(|_| !viewport.is_loose);
        let fits = self.extent(look).is_some_and(|[width, height]| width <= area.width && height <= area.height);
        if let Some(drawing) =
            self.placement.as_ref().filter(|_| fits != viewport.is_swapped).and_then(|it| it.drawing(look))
        {
            let legend: Vec<_> = self.sketch.legend.iter().map(String::as_str).collect();
            let most = area.height.saturating_sub(drawing.size[1] as u16).max(area.height / 4);
            let area = Self::draw_legend(canvas, area, &legend, most);
            return drawing.draw(canvas, area, light, followed.map_or(anchor.at, |light| light.state.index()));
        }

        let table = TransitionTable::new(look, &self.machine, &self.sketch, area.width.into());
        let head = table.head();
        canvas.lines(area, &head);
        let area = below(area, head.len());
        // The lines from a state on, and how many states have all theirs in the area.
        let page = |first: usize| {
            let mut lines = Vec::new();
            let mut whole = 0;
            for id in (first..self.machine.states.len()).map(StateId::from_index) {
                lines.extend(table.lines(id, light));
                if lines.len() > area.height.into() {
                    break;
                }
                whole += 1;
            }
            (lines, whole)
        };
        // It is the edge taken that must be seen, and that is listed with the state which it leaves.
        let wanted = followed.map(|light| light.edges.first().and_then(|edge| edge.0).unwrap_or(light.state).index());
        let shown = anchor.at..anchor.at + page(anchor.at).1 * 2 / 3 + 1;
        anchor.at = wanted.filter(|state| !shown.contains(state)).unwrap_or(anchor.at);
        if page(0).1 == self.machine.states.len() {
            anchor.at = 0;
        }
        let (lines, whole) = page(anchor.at);
        anchor.set_page(whole);
        let area = Self::draw_legend(canvas, area, &table.legend(anchor.at..anchor.at + whole + 1), area.height / 3);
        canvas.lines(area, &lines);
    }
}

/// A drawing is read back from its cells, as a reader would, and must be the machine that was drawn.
#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use ratatui::buffer::Buffer;

    use super::*;
    use crate::fst::{Edge, State};
    use crate::random::Random;
    use crate::symbol::{Alphabets, Symbol};

    /// Each edge writes a word of its own, so that its label can be found.
    fn machine(seed: u64) -> Transducer {
        let mut random = Random::new(seed, "machine");
        let count = 2 + random.below(5);
        let source = vec!["0".to_owned(), "1".to_owned()].into();
        let target =
            (0..2 * count).map(|edge| format!("w{}", char::from(b'a' + edge as u8))).collect::<Vec<_>>().into();
        let mut state = |from: usize| {
            let edge = |(read, to)| Edge {
                read: Symbol::from_index(read),
                write: vec![Symbol::from_index(2 * from + read)],
                to: StateId::from_index(to),
            };
            State {
                edges: [(from + 1) % count, random.below(count)].into_iter().enumerate().map(edge).collect(),
                ..State::default()
            }
        };
        Transducer {
            states: (0..count).map(&mut state).collect(),
            alphabets: Alphabets { source, target },
            initial: Vec::new(),
        }
    }

    struct Picture(Vec<Vec<char>>);

    impl Picture {
        fn at(&self, [x, y]: [isize; 2]) -> char {
            self.0[y as usize][x as usize]
        }

        /// The name in the box whose side is at this cell, entered in this direction.
        fn name(&self, [x, y]: [isize; 2], [dx, dy]: [isize; 2]) -> char {
            let mut seen = BTreeSet::new();
            let mut inside = vec![[x + dx, y + dy]];
            while let Some(cell @ [x, y]) = inside.pop() {
                match self.at(cell) {
                    name @ 'A'..='Z' => return name,
                    '═' | '║' => {}
                    _ if seen.insert(cell) => inside.extend([[x + 1, y], [x - 1, y], [x, y + 1], [x, y - 1]]),
                    _ => {}
                }
            }
            panic!("a box has no name");
        }

        /// Follows a line to a box. Gives its name, and whether the line ends in a head.
        fn follow(&self, [mut x, mut y]: [isize; 2], [mut dx, mut dy]: [isize; 2]) -> (char, bool) {
            loop {
                let has_head = "▶◀▲▼".contains(self.at([x, y]));
                [x, y] = [x + dx, y + dy];
                match self.at([x, y]) {
                    '═' | '║' => return (self.name([x, y], [dx, dy]), has_head),
                    '╮' | '╰' => [dx, dy] = [dy, dx],
                    '╭' | '╯' => [dx, dy] = [-dy, -dx],
                    other => assert!(!"├┤┬┴╔╗╚╝".contains(other), "lines run together"),
                }
            }
        }
    }

    #[test]
    fn each_arrow_can_be_followed_from_its_label_to_its_two_states() {
        for seed in 0..25 {
            let mut machine = machine(seed);
            machine.states.iter_mut().for_each(|state| state.final_output = Some(Vec::new()));
            let picture = MachinePicture::new(machine.clone());
            let [width, height] = picture.extent(Look::default()).unwrap();
            let mut buffer = Buffer::empty(Rect::new(0, 0, width, height));
            let area = buffer.area;
            picture.draw(&mut Canvas::new(&mut buffer, Look::default()), area, None, &mut Viewport::default());
            let line = |row: Rect| row.positions().flat_map(|at| buffer[at].symbol().chars()).collect();
            let picture = Picture(area.rows().map(line).collect());

            for from in machine.state_ids() {
                for edge in machine.state(from).edges.iter().filter(|edge| edge.to != from) {
                    let word: Vec<char> = machine.alphabets.target.spell(&edge.write).chars().collect();
                    let find = |(y, row): (usize, &Vec<char>)| Some([row.windows(2).position(|it| it == word)?, y]);
                    let label = picture.0.iter().enumerate().find_map(find).unwrap().map(|at| at as isize);
                    let mut ends = [-1, 1].map(|dx| picture.follow(label, [dx, 0]));
                    ends.sort_by_key(|end| end.1);
                    let name = |id| machine.state_label(id).chars().next().unwrap();
                    assert_eq!(ends, [(name(from), false), (name(edge.to), true)], "seed {seed}");
                }
            }
        }
    }
}
