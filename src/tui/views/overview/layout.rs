//! Where the Overview's panes go.

use ratatui::layout::{Constraint, Layout, Rect};

use crate::report::curves::Curve;
use crate::tui::draw::{columns, rows};
use crate::tui::panes::PaneArea;

/// The least width and height of a chart's pane.
const CHART: [u16; 2] = [28, 8];
/// A chart that is alone shrinks to this width for long names.
const NARROWEST: u16 = 23;
/// The lines of a pair with three translations, in their frame.
const THREE_MODELS: u16 = 7;

#[derive(Clone, Copy, PartialEq)]
pub enum OverviewPane {
    Runs,
    Error,
    Chart(Curve),
    Translations,
}

/// The room that the study asks for. It does not depend on the selection, so that little jumps as that moves.
pub struct Needs {
    /// The least width of the Runs pane, and the width at which it has every column.
    pub runs: [u16; 2],
    pub rows: usize,
    pub peers: usize,
    /// The lines of the note and the finding.
    pub words: usize,
}

/// Areas for as many charts as fit, up to `count`, in the grid that makes them largest.
fn grid(area: Rect, count: usize) -> Vec<Rect> {
    let size = |count: u16, across: u16| [area.width / across, area.height / count.div_ceil(across)];
    let grids =
        (1..=count as u16).flat_map(|count| (1..=count).map(move |across| (count, across, size(count, across))));
    let grids = grids.filter(|(.., [width, height])| *width >= CHART[0] && *height >= CHART[1]);
    // A cell is about twice as high as wide, and a chart is best twice as wide as high.
    let best = grids.max_by_key(|&(count, _, [width, height])| (count, width.min(4 * height)));
    let (count, across) = best.map_or((1, 1), |(count, across, _)| (count, across));
    let equal = |parts: u16| vec![Constraint::Fill(1); parts.into()];
    let bands = Layout::vertical(equal(count.div_ceil(across))).split(area);
    // The first chart matters most, so it gets any room that is left over.
    let in_band = |place: u16| if place == 0 { (count - 1) % across + 1 } else { across };
    (0..)
        .zip(bands.iter())
        .flat_map(|(place, &band)| Layout::horizontal(equal(in_band(place))).split(band).to_vec())
        .collect()
}

/// Gives the panes, and the area for words. `beside` are those that stand beside Runs, the most telling first.
pub fn arrange(
    area: Rect,
    needs: &Needs,
    beside: &[(OverviewPane, &'static str)],
) -> (Vec<PaneArea<OverviewPane>>, Rect) {
    let block = needs.peers as u16 + 3;
    let left = area.height.saturating_sub(needs.words as u16);
    let wanted = (left * 3 / 10 / block).max(1) * block + 1;
    let translations = wanted.max(6).min((left * 2 / 5).max(THREE_MODELS)).min(left / 2);
    let [top, words, translations] =
        rows(area, [Constraint::Fill(1), Constraint::Length(needs.words as u16), Constraint::Length(translations)]);

    let [least, whole] = needs.runs;
    let width = (area.width / 2).min(whole).max(least).min(area.width.saturating_sub(NARROWEST).max(area.width / 2));
    let [mut runs, right] = columns(top, [Constraint::Length(width), Constraint::Fill(1)]);
    let listed = needs.rows.clamp(2, 1_000) as u16 + 3;
    let mut under = None;
    if beside.len() > 1 && top.height >= listed + CHART[1] {
        let [list, chart] = rows(runs, [Constraint::Length(listed), Constraint::Fill(1)]);
        (runs, under) = (list, Some(chart));
    }
    let mut places = grid(right, beside.len() - usize::from(under.is_some()));
    places.extend(under);

    let mut areas = vec![(OverviewPane::Runs, "Runs", runs)];
    areas.extend(beside.iter().enumerate().map(|(at, &(pane, title))| (pane, title, places[at.min(places.len() - 1)])));
    areas.push((OverviewPane::Translations, "Translations", translations));
    (areas, words)
}
