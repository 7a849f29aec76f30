//! Which panes Inside has, where they go, and what they mean.

use ratatui::layout::{Constraint, Layout, Rect};

use crate::learn::Term;
use crate::tui::draw::{columns, machine, rows};
use crate::tui::panes::PaneArea;
use crate::tui::views::help::Explanation;

/// From this size on, every picture is on screen beside the trace.
const LARGE: [u16; 2] = [140, 30];
/// The least height of the trace, and the least width of a picture that can shrink.
const TRACE: u16 = 8;
const NARROWEST: u16 = 22;
/// No picture need take turns with another where each could have this width.
const ROOMY: u16 = 28;

#[derive(Clone, Copy, PartialEq)]
pub enum InsidePane {
    Trace,
    Timing,
    Attention,
    Pointer,
    Stack,
    Categories,
    Machine,
    /// The task's own machine.
    Truth,
    Space,
    /// The same on longer strings.
    Longer,
}

/// With the size that it needs inside its frame, unless any will do.
pub type Picture = (InsidePane, Option<[u16; 2]>);

impl InsidePane {
    fn at(self, area: Rect) -> PaneArea<Self> {
        let title = match self {
            Self::Trace => "Trace",
            Self::Timing => "Timing",
            Self::Attention => "Attention",
            Self::Pointer => "Pointer",
            Self::Stack => "Stack",
            Self::Categories => "Categories",
            Self::Machine => "Machine",
            Self::Truth => "Task's machine",
            Self::Space => "States",
            Self::Longer => "Longer",
        };
        (self, title, area)
    }

    pub fn explain(self) -> Explanation {
        const END: Term = Term("$", "The end of the string.");
        let (about, terms): (_, &[Term]) = match self {
            Self::Trace => (
                "The trace is the model's work on one input, a row for each step. ← and → move one cursor through \
                it and through every other pane.",
                &[Term("▆0.73", "A signal or a probability, from 0 to 1."), Term("!", "A step that went wrong.")],
            ),
            Self::Timing => (
                "Time runs to the right, a step at a time. Above is what the net reads, and below is when it writes. \
                A recording is a spectrogram: low tones are at the bottom, and louder ones are denser or further \
                along from purple to yellow, or to black on a light theme.",
                &[
                    Term("▁▄█", "How ready the net is to write at that step. The bar is lit where it writes."),
                    Term("behind", "The symbols read and not yet written, if each output stands for an equal share."),
                    Term("$", "An end mark. These follow the input, so that the net can finish writing."),
                    Term("ε", "A cycle that reads nothing."),
                    Term("▴", "The step at the cursor of the trace."),
                ],
            ),
            Self::Attention => (
                "Each row is a step, named by what the net writes, and each column is a symbol of the source. The \
                shading shows where the net looks. A diagonal means that it translates in order.",
                &[Term("░▒▓█", "From a twelfth of its attention, to three quarters or more."), END],
            ),
            Self::Pointer => (
                "Each row is a step, named by the action that the net takes, and each column is a symbol of the \
                source. The block is where its pointer stands.",
                &[END],
            ),
            Self::Stack => (
                "Each column is the stack after one step, with its top uppermost. A cell holds numbers, and is shown \
                by the symbol that was being read when it was pushed. A faint cell is only partly filled.",
                &[Term("·", "Pushed while the net was writing."), END],
            ),
            Self::Categories => (
                "A category is a class of phrases that behave alike. Each phrase is replaced by its class's name \
                before the learner sees it, and its translation is put back afterwards. So one sentence teaches all \
                that differ from it only within classes.",
                &[Term("a/b", "The source phrase a, and its translation b.")],
            ),
            Self::Machine => (
                "A machine reads one symbol at a time, and follows the edge for it from state to state. This one is \
                the model itself, or is read off the net's states, or was extracted by asking the model.",
                &[
                    Term("agrees", "The share of some test inputs on which it writes what the model writes."),
                    Term("equivalent", "It translates every input, of any length, as the task's machine does."),
                    Term("proved", "The net itself writes what this machine writes, on every input of any length."),
                ],
            ),
            Self::Truth => ("This is the machine that made the task's pairs. No learner sees it.", &[]),
            Self::Space | Self::Longer => (
                "Each mark is the net's hidden state at one step of some input. Tight clusters of one shape mean that \
                the net has found something like a machine's states.",
                &[
                    Term("● ▲ ■", "The state of the task's machine at that step or, failing that, the symbol."),
                    Term("◎", "The state at the cursor of the trace."),
                    Term("▭", "The boxes of a proof, drawn just outside their edges. No input leads out of them."),
                    Term(
                        "component",
                        "A direction in which the states differ most, with its share of all the variance.",
                    ),
                    Term("lengths", "Those of the inputs that were run."),
                    Term("Longer", "After l, the same on inputs longer than any in training, on the same axes."),
                ],
            ),
        };
        let marks = if matches!(self, Self::Machine | Self::Truth) { machine::MARKS } else { &[] };
        Explanation::new(about, terms).and("", marks)
    }
}

pub fn is_large(area: Rect) -> bool {
    area.width >= LARGE[0] && area.height >= LARGE[1]
}

/// The pictures come most telling first.
pub fn areas(area: Rect, pictures: &[Picture]) -> Vec<PaneArea<InsidePane>> {
    let framed = |(_, extent): &Picture| extent.map(|extent| extent.map(|cells| cells + 2));
    match pictures {
        [] => return vec![InsidePane::Trace.at(area)],
        [(InsidePane::Space, _), (InsidePane::Longer, _), rest @ ..] => {
            let [upper, trace] = rows(area, [Constraint::Fill(1), Constraint::Length(TRACE.max(area.height / 3))]);
            let others = [&[(InsidePane::Trace, None)], rest].concat();
            return [side_by_side(upper, &pictures[..2], 1), side_by_side(trace, &others, 2 * ROOMY)].concat();
        }
        // A recording takes the whole width.
        [first @ (InsidePane::Timing, _), rest @ ..]
            if is_large(area)
                && let Some([_, height]) = framed(first).filter(|[width, _]| *width >= area.width) =>
        {
            let [upper, lower] = rows(area, [Constraint::Length(height.min(area.height / 2)), Constraint::Fill(1)]);
            let others = [&[(InsidePane::Trace, None)], rest].concat();
            return [side_by_side(lower, &others, 2 * ROOMY), vec![first.0.at(upper)]].concat();
        }
        _ if is_large(area) => return large(area, pictures),
        // Two drawings that cannot stand side by side take the trace's room.
        [first, second @ (InsidePane::Truth, _), rest @ ..]
            if let Some((upper, lower)) = framed(first).zip(framed(second))
                && upper[0] + lower[0] > area.width
                && upper[0].max(lower[0]) <= area.width
                && upper[1] + lower[1] <= area.height =>
        {
            let spare = area.height - upper[1] - lower[1];
            let left = if spare >= TRACE { spare } else { 0 };
            let [upper, lower, trace] = rows(area, [upper[1], lower[1], left].map(Constraint::Fill));
            let mut areas = vec![first.0.at(upper), second.0.at(lower)];
            areas.push(InsidePane::Trace.at(if left > 0 { trace } else { lower }));
            areas.extend(rest.iter().map(|picture| picture.0.at(upper)));
            return areas;
        }
        _ => {}
    }
    let most = area.height.saturating_sub(TRACE);
    let usual = area.height * 11 / 20;
    let wanted = framed(&pictures[0]).filter(|[width, _]| *width <= area.width);
    let height = wanted.map_or(usual, |[_, height]| if height <= most { height.max(usual) } else { usual });
    let [upper, trace] = rows(area, [Constraint::Length(height), Constraint::Fill(1)]);
    let width = framed(&pictures[0]).map_or(0, |[width, _]| width).max(area.width / 2);
    let is_shared = pictures.len() > 1 && (width + NARROWEST <= area.width || pictures[1].0 == InsidePane::Truth);
    let width = if width + NARROWEST <= area.width { width } else { area.width / 2 };
    let [left, right] =
        if is_shared { columns(upper, [Constraint::Length(width), Constraint::Fill(1)]) } else { [upper; 2] };
    let mut areas = vec![InsidePane::Trace.at(trace), pictures[0].0.at(left)];
    areas.extend(side_by_side(right, &pictures[1..], if is_shared { ROOMY } else { u16::MAX }));
    areas
}

/// As many as can have this width stand side by side, and the rest take turns with the last of those.
fn side_by_side(area: Rect, pictures: &[Picture], width: u16) -> Vec<PaneArea<InsidePane>> {
    let count = usize::from(area.width / width).min(pictures.len()).max(1);
    let places = Layout::horizontal(vec![Constraint::Fill(1); count]).split(area);
    pictures.iter().enumerate().map(|(place, picture)| picture.0.at(places[place.min(count - 1)])).collect()
}

/// The trace on the left, over the last picture if there are several, and the others on the right.
fn large(area: Rect, pictures: &[Picture]) -> Vec<PaneArea<InsidePane>> {
    let widest = pictures.iter().filter_map(|picture| picture.1).map(|[width, _]| width + 4).max().unwrap_or(0);
    let width = widest.clamp(area.width / 2, area.width * 3 / 5);
    let [left, right] = columns(area, [Constraint::Fill(1), Constraint::Length(width)]);
    let (beside, under) = pictures.split_at(if pictures.len() > 2 { pictures.len() - 1 } else { pictures.len() });
    let [trace, lower] = rows(left, [Constraint::Fill(1), Constraint::Fill(under.len() as u16)]);
    let weight = |picture: &Picture| Constraint::Fill(picture.1.map_or(20, |[_, height]| (height + 4).clamp(10, 40)));
    let bands = Layout::vertical(beside.iter().map(weight)).split(right);
    let mut areas = vec![InsidePane::Trace.at(trace)];
    areas.extend(beside.iter().zip(bands.iter()).map(|(picture, &area)| picture.0.at(area)));
    areas.extend(under.iter().map(|picture| picture.0.at(lower)));
    areas
}
