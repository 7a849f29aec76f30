//! Where the Overview's panes go. The larger the screen, the more of them there are.

use ratatui::layout::{Constraint, Rect};

use crate::learn::Dynamics;
use crate::tui::draw::{columns, rows};
use crate::tui::panes::Plot;
use crate::tui::study::Study;

/// The least that a chart needs to have another beside it, and under it.
const CHART: [u16; 2] = [48, 13];
/// The least height that a chart shares with the sparklines, and the least that those need.
const SHARED: u16 = 12;
const CURVES: u16 = 4;

#[derive(Clone, Copy, PartialEq)]
pub enum Part {
    Runs,
    Course,
    Cost,
    Curves,
    Translations,
}

pub struct Layout {
    pub plots: Vec<Plot<Part>>,
    /// For the note and the finding.
    pub words: Rect,
    /// For the charts of other runs.
    pub spare: Vec<Rect>,
}

pub fn title(dynamics: Dynamics) -> &'static str {
    match dynamics {
        Dynamics::Fitting => "Accuracy",
        Dynamics::WorkingSet | Dynamics::Lengthening => "Working set",
        Dynamics::Shrinking => "Pruning",
        Dynamics::Merging => "States",
        Dynamics::None => "Training",
    }
}

impl Layout {
    /// Only the panes' titles depend on the selected run, so that nothing jumps as the selection moves.
    pub fn new(area: Rect, study: &Study, dynamics: Dynamics, word_rows: usize) -> Self {
        let block = study.most_peers as u16 + 3;
        let left = area.height.saturating_sub(word_rows as u16);
        let wanted = if area.height < 30 { block + 1 } else { (left * 3 / 10 / block).max(1) * block + 1 };
        let heights = [word_rows as u16, wanted.max(6).min(left * 2 / 5)].map(Constraint::Length);
        let [top, words, translations] = rows(area, [Constraint::Fill(1), heights[0], heights[1]]);

        let ids = study.ids.brief.min(60) as u16;
        let width = if area.width < 110 { (ids + 30).clamp(42, 48) } else { (ids + 62).min(area.width / 2) };
        let [mut runs, mut charts] = columns(top, [Constraint::Length(width), Constraint::Fill(1)]);
        let listed = study.plan.runs.len().clamp(2, 1_000) as u16 + 3;
        let mut curves = charts;
        if top.height >= listed + CURVES {
            [runs, curves] = rows(runs, [Constraint::Length(listed), Constraint::Fill(1)]);
        } else if top.height >= SHARED {
            [charts, curves] = rows(charts, [Constraint::Fill(1), Constraint::Length(top.height / 3)]);
        }

        let across = (charts.width / CHART[0]).clamp(1, 3);
        let down = (charts.height / CHART[1]).clamp(1, 3);
        let bands = ratatui::layout::Layout::vertical(vec![Constraint::Fill(1); down.into()]).split(charts);
        let cells = ratatui::layout::Layout::horizontal(vec![Constraint::Fill(1); across.into()]);
        let mut spare: Vec<Rect> = bands.iter().flat_map(|&band| cells.split(band).to_vec()).collect();

        let mut plots = vec![(Part::Runs, "Runs", runs), (Part::Course, title(dynamics), spare.remove(0))];
        if !matches!(dynamics, Dynamics::Merging | Dynamics::None) {
            plots.push((Part::Cost, "Cost", if spare.is_empty() { charts } else { spare.remove(0) }));
        }
        plots.extend([(Part::Curves, "Curves", curves), (Part::Translations, "Translations", translations)]);
        Self { plots, words, spare }
    }
}
