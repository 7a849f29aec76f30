//! A machine in a pane: drawn if there is room, and otherwise as a table.

mod drawing;
mod rails;
mod routes;
mod table;
#[cfg(test)]
mod tests;
mod wording;

use drawing::Plan;
use ratatui::layout::{Margin, Rect};
use table::Table;
pub use wording::Light;

use super::{Canvas, Text, below};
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
pub struct Portrait {
    pub machine: Transducer,
    sketch: Sketch,
    plan: Option<Plan>,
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
}

impl Portrait {
    pub fn new(machine: Transducer) -> Self {
        let sketch = Sketch::of(&machine);
        Self { plan: Plan::of(&machine, &sketch), sketch, machine }
    }

    pub fn can_be_drawn(&self) -> bool {
        self.plan.is_some()
    }

    /// "3 states, 6 edges".
    pub fn size(&self) -> String {
        format!("{}, {}", counted(self.machine.states.len(), "state"), counted(self.machine.edge_count(), "edge"))
    }

    /// The width and height of its drawing, with the legend.
    pub fn extent(&self, look: Look) -> Option<[u16; 2]> {
        let [width, height] = self.plan.as_ref()?.drawing(look)?.size;
        Some([width, height + self.sketch.legend.len()].map(|cells| cells.min(10_000) as u16))
    }

    /// The lines of the legend for the sets that are named in `lines`, and for those that these name.
    fn legend(&self, lines: &[Text]) -> Vec<&str> {
        let mut said: String = lines.iter().flat_map(|line| &line.0).map(|part| format!("{} ", part.0)).collect();
        let mut legend = Vec::new();
        for line in self.sketch.legend.iter().rev() {
            if said.split([' ', '/']).any(|word| line.split(' ').next() == Some(word)) {
                said += &format!("{line} ");
                legend.insert(0, line.as_str());
            }
        }
        legend
    }

    /// Puts the legend at the foot of the area, and gives the rest.
    fn draw_legend(canvas: &mut Canvas<'_>, area: Rect, legend: &[&str], most: u16) -> Rect {
        let lines = canvas.wrapped(&legend.join("\n"), area.width.saturating_sub(2), Ink::Dim);
        let height = area.height - lines.len().min(most.min(area.height).into()) as u16;
        canvas.lines(below(area, height.into()).inner(Margin::new(1, 0)), &lines);
        Rect { height, ..area }
    }

    pub fn draw(&self, canvas: &mut Canvas<'_>, area: Rect, light: Option<&Light>, viewport: &mut Viewport) {
        let look = canvas.look;
        let anchor = &mut viewport.anchor;
        anchor.at = anchor.at.min(self.machine.states.len() - 1);
        let followed = light.filter(|_| !viewport.is_loose);
        let fits = self.extent(look).is_some_and(|[width, height]| width <= area.width && height <= area.height);
        if let Some(drawing) =
            self.plan.as_ref().filter(|_| fits != viewport.is_swapped).and_then(|it| it.drawing(look))
        {
            let legend: Vec<_> = self.sketch.legend.iter().map(String::as_str).collect();
            let most = area.height.saturating_sub(drawing.size[1] as u16).max(area.height / 4);
            let area = Self::draw_legend(canvas, area, &legend, most);
            return drawing.draw(canvas, area, light, followed.map_or(anchor.at, |light| light.state.index()));
        }

        let table = Table::new(look, &self.machine, &self.sketch, area.width.into());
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
        let (mut lines, whole) = page(anchor.at);
        anchor.set_page(whole);
        lines.truncate(area.height.into());
        let area = Self::draw_legend(canvas, area, &self.legend(&lines), area.height / 3);
        canvas.lines(area, &lines);
    }
}
