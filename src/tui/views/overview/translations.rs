//! The Translations pane: a few test pairs, as the workers last translated them.

use std::sync::Arc;

use ratatui::layout::Margin;

use super::Overview;
use crate::scenario::Run;
use crate::store::{Probe, Snapshot, Status};
use crate::text::thousands;
use crate::tui::draw::alignment::{Answer, Block, MARKS, side_by_side};
use crate::tui::draw::{Canvas, Frame, Text};
use crate::tui::look::Ink;
use crate::tui::run_list::RunList;
use crate::tui::study::Study;
use crate::tui::views::help::Explanation;

pub fn explain() -> Explanation {
    let about = "A few test pairs, as each model of the selected run's task translates them now. They are only \
        shown: nothing is trained on them, or chosen by them.";
    Explanation::new(about, MARKS)
}

impl Overview {
    fn snapshot<'a>(&'a self, study: &'a Study, run_list: &'a RunList, run: &Run) -> Option<&'a Snapshot> {
        let live = study.state(run).live.as_ref().filter(|_| run_list.replay.is_none());
        live.and_then(|live| live.snapshot.as_ref()).or(self.log(run_list, run).snapshots.last())
    }

    fn answer(&self, study: &Study, run_list: &RunList, run: &Run, probe: usize, pair: &Probe) -> Answer {
        let is_selected = run_list.selected().is_some_and(|selected| selected.id == run.id);
        let answer = Answer { model: run.model_label(), hue: run.hue, is_selected, ..Answer::default() };
        let own = self.histories.of(run).probes.get(probe).unwrap_or(pair);
        if !own.is(pair) {
            return Answer { note: Some("its log is of other test pairs".to_owned()), ..answer };
        }
        let snapshot = self.snapshot(study, run_list, run);
        let Some(said) = snapshot.and_then(|snapshot| snapshot.said.get(probe)) else {
            let note = match study.state(run).status {
                Status::Running | Status::Done => "nothing yet",
                status => status.name(),
            };
            return Answer { note: Some(note.to_owned()), ..answer };
        };
        let output = Some(said.whole(own)).filter(|output| !output.is_empty() || said.note.is_none());
        // The marks on its symbols follow today's `ignore`, whatever the log's verdict was.
        let is_right = snapshot.is_some_and(|snapshot| !snapshot.is_outdated(run)).then_some(said.right);
        Answer { output, is_right, note: said.note.clone(), ..answer }
    }

    pub(super) fn draw_translations(
        &self,
        canvas: &mut Canvas<'_>,
        frame: Frame,
        study: &Study,
        run_list: &RunList,
        run: &Arc<Run>,
        peers: &[Arc<Run>],
    ) {
        let Some(history) = peers.iter().map(|peer| self.histories.of(peer)).find(|it| !it.probes.is_empty()) else {
            let inner = canvas.open(frame, &run.task_label());
            let why = match run.task.has_test() {
                true => "Translations appear once a model of this task has started.",
                false => "This task has no test pairs to translate.",
            };
            return canvas.placeholder(inner, why);
        };
        let count = history.probes.len();
        let first = self.probe % history.probes.len();
        let item = thousands(history.probes[first].item + 1);
        let of = thousands(history.test_pairs);
        let subject = format!("{}, seed {}, test pair {item} of {of}", run.task_label(), run.draw.seed);
        let inner = canvas.open(frame, &subject).inner(Margin::new(1, 0));

        let room = if run_list.replay.is_some() { 1 } else { usize::from(inner.height).saturating_sub(2).max(1) };
        let place = peers.iter().position(|peer| peer.id == run.id).unwrap_or(0);
        let shown = &peers[(place + 1).saturating_sub(room)..];
        let block = |probe: usize| Block {
            source: history.probes[probe].source.clone(),
            target: Some(history.probes[probe].target.clone()),
            answers: shown
                .iter()
                .take(room)
                .map(|peer| self.answer(study, run_list, peer, probe, &history.probes[probe]))
                .collect(),
            task: Some(run.task.clone()),
            reading: None,
        };
        let blocks: Vec<_> = (first..first + count).map(|probe| block(probe % count)).collect();
        let mut left = blocks.iter().peekable();
        for column in side_by_side(canvas.look, &blocks, inner) {
            let mut lines = Vec::new();
            while let Some(block) =
                left.next_if(|it| lines.is_empty() || lines.len() + it.rows_if_brief() <= column.height.into())
            {
                lines.extend(block.lines(canvas.look, column.width.into(), true));
                lines.push(Text::default());
            }
            canvas.lines(column, &lines);
        }
        if let Some(replay) = &run_list.replay {
            canvas.footnote(frame.area, replay.gauge());
        } else if peers.len() > room {
            let more = format!("{room} of {} models; 2 compares all", peers.len());
            canvas.footnote(frame.area, Text::new(more, Ink::Dim));
        }
    }
}
