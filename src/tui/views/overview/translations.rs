//! The Translations pane: a few test pairs, as the workers last translated them.

use std::sync::Arc;

use ratatui::layout::{Margin, Rect};

use super::{Overview, TRANSLATIONS};
use crate::scenario::Run;
use crate::store::{Snapshot, Status};
use crate::text::thousands;
use crate::tui::draw::alignment::{Answer, Block};
use crate::tui::draw::{Canvas, Text, gauges};
use crate::tui::look::Ink;
use crate::tui::study::Study;

impl Overview {
    fn snapshot<'a>(&'a self, study: &'a Study, run: &Run) -> Option<&'a Snapshot> {
        let history = self.histories.of(run);
        let live = || study.state(run).live.as_ref().and_then(|live| live.snapshot.as_ref());
        self.replay().map_or_else(|| live().or(history.snapshots.last()), |replay| replay.snapshot(history))
    }

    fn answer(&self, study: &Study, run: &Run, probe: usize) -> Answer {
        let answer = Answer { model: run.model_label(), hue: study.hue(run), ..Answer::default() };
        let Some(said) = self.snapshot(study, run).and_then(|snapshot| snapshot.said.get(probe)) else {
            let note = match study.state(run).status {
                Status::Running | Status::Done => "nothing yet",
                status => status.name(),
            };
            return Answer { note: Some(note.to_owned()), ..answer };
        };
        let output = Some(said.output.clone()).filter(|output| !output.is_empty() || said.note.is_none());
        Answer { output, is_right: Some(said.right), note: said.note.clone(), ..answer }
    }

    pub(super) fn draw_translations(
        &self,
        canvas: &mut Canvas<'_>,
        pane: Rect,
        study: &Study,
        run: &Arc<Run>,
        peers: &[Arc<Run>],
    ) {
        let has_focus = self.panes.focus == TRANSLATIONS;
        let Some(history) = peers.iter().map(|peer| self.histories.of(peer)).find(|it| !it.probes.is_empty()) else {
            let inner = canvas.pane(pane, "Translations", &run.task_label(), has_focus);
            return canvas.placeholder(inner, "Translations appear once a model of this task has started.");
        };
        let count = history.probes.len();
        let first = self.probe % history.probes.len();
        let item = thousands(history.probes[first].item + 1);
        let of = thousands(history.test_pairs);
        let subject = format!("{}, test pair {item} of {of}", run.task_label());
        let inner = canvas.pane(pane, "Translations", &subject, has_focus).inner(Margin::new(1, 0));

        let room = if self.is_replaying() { 1 } else { usize::from(inner.height).saturating_sub(2).max(1) };
        let place = peers.iter().position(|peer| peer.id == run.id).unwrap_or(0);
        let shown = &peers[(place + 1).saturating_sub(room)..];
        let mut lines = Vec::new();
        for probe in (first..first + count).map(|probe| probe % count) {
            let block = Block {
                source: history.probes[probe].source.clone(),
                target: Some(history.probes[probe].target.clone()),
                answers: shown.iter().take(room).map(|peer| self.answer(study, peer, probe)).collect(),
            };
            let block = block.lines(canvas.look, inner.width.into(), true);
            if !lines.is_empty() && lines.len() + block.len() > inner.height.into() {
                break;
            }
            lines.extend(block.into_iter().chain([Text::default()]));
        }
        canvas.lines(inner, &lines);
        if let Some(replay) = self.replay() {
            let bar = gauges::progress(replay.share(), 16, Ink::Accent);
            canvas.footnote(
                pane,
                Text::new("Replay ", Ink::Accent).then(bar).and(format!(" {}", replay.label()), Ink::Plain),
            );
        } else if peers.len() > room {
            canvas.footnote(pane, Text::new(format!("{room} of {} models; 2 compares all", peers.len()), Ink::Dim));
        }
    }
}
