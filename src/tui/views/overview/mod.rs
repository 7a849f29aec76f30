//! The Overview: the runs, how the selected one is going, and some translations. The larger the screen, the
//! more panes there are.

mod curves;
mod finding;
mod page;
mod runs;
mod translations;

use ratatui::layout::{Constraint, Layout, Rect};

use self::finding::Breakdown;
use crate::learn::Dynamics;
use crate::scenario::{ResultKey, Run};
use crate::tui::background::Later;
use crate::tui::draw::{columns, rows};
use crate::tui::logs::{Histories, Log};
use crate::tui::panes::{PaneArea, Panes};
use crate::tui::run_list::RunList;
use crate::tui::study::Study;

#[derive(Default)]
pub struct Overview {
    panes: Panes<OverviewPane>,
    histories: Histories,
    is_linear: bool,
    /// The first of the log's test pairs to show.
    probe: usize,
    breakdown: Later<ResultKey, (ResultKey, Result<Breakdown, String>)>,
}

impl Overview {
    pub fn is_zoomed(&self) -> bool {
        self.panes.is_zoomed
    }

    /// A run's log, as far as a replay of it has come.
    fn log<'a>(&'a self, run_list: &'a RunList, run: &Run) -> Log<'a> {
        match &run_list.replay {
            Some(replay) if replay.run == run.result_key => replay.log(),
            _ => self.histories.of(run).into(),
        }
    }
}

/// The least that a chart needs to have another beside it, and under it.
const CHART: [u16; 2] = [48, 13];
/// The least height that a chart shares with the sparklines, and the least that those need.
const SHARED: u16 = 12;
const CURVES: u16 = 4;

#[derive(Clone, Copy, PartialEq)]
enum OverviewPane {
    Runs,
    Training,
    Cost,
    Curves,
    Translations,
}

struct PaneLayout {
    areas: Vec<PaneArea<OverviewPane>>,
    /// For the note and the finding.
    words: Rect,
    /// For the charts of other runs.
    spare: Vec<Rect>,
}

fn training_title(dynamics: Dynamics) -> &'static str {
    match dynamics {
        Dynamics::Fitting => "Accuracy",
        Dynamics::WorkingSet | Dynamics::Lengthening => "Working set",
        Dynamics::Shrinking => "Pruning",
        Dynamics::Merging => "States",
        Dynamics::None => "Training",
    }
}

impl PaneLayout {
    /// Only the panes' titles depend on the selected run, so that nothing jumps as the selection moves.
    fn new(area: Rect, study: &Study, dynamics: Dynamics, word_rows: usize) -> Self {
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
        let bands = Layout::vertical(vec![Constraint::Fill(1); down.into()]).split(charts);
        let cells = Layout::horizontal(vec![Constraint::Fill(1); across.into()]);
        let mut spare: Vec<Rect> = bands.iter().flat_map(|&band| cells.split(band).to_vec()).collect();

        let mut areas = vec![
            (OverviewPane::Runs, "Runs", runs),
            (OverviewPane::Training, training_title(dynamics), spare.remove(0)),
        ];
        if !matches!(dynamics, Dynamics::Merging | Dynamics::None) {
            areas.push((OverviewPane::Cost, "Cost", if spare.is_empty() { charts } else { spare.remove(0) }));
        }
        areas.extend([
            (OverviewPane::Curves, "Curves", curves),
            (OverviewPane::Translations, "Translations", translations),
        ]);
        Self { areas, words, spare }
    }
}
