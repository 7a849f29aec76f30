//! Compare: every model of a task on every test pair.

mod lineup;

use std::sync::Arc;

use lineup::{FRESH_PAIRS, Lineup, Sieve};
use ratatui::layout::{Margin, Rect};

use super::{Input, NO_RUN, Page};
use crate::scenario::RunName;
use crate::store::Status;
use crate::text::{self, thousands};
use crate::tui::cursor::Cursor;
use crate::tui::draw::alignment::Block;
use crate::tui::draw::{Canvas, Text, below};
use crate::tui::keys::Action;
use crate::tui::later::Later;
use crate::tui::look::{Ink, Look};
use crate::tui::roster::Roster;
use crate::tui::study::Study;

#[derive(Default)]
pub struct Compare {
    sieve: Sieve,
    /// Among the pairs that pass the sieve.
    cursor: Cursor,
    pub typed: Option<String>,
    lineup: Later<Vec<RunName>, Arc<Lineup>>,
    sifted: Later<(u64, Sieve), (Arc<Lineup>, Vec<usize>)>,
    translated: Later<(u64, String), Block>,
}

/// Each model's sentence accuracy, in as many lines as that takes.
fn scores(look: Look, lineup: &Lineup, width: usize, selected: &str) -> Vec<Text> {
    let mut lines = vec![Text::default()];
    for entrant in &lineup.entrants {
        let score = entrant.marks.as_ref().map_or(entrant.status.name().to_owned(), |marks| {
            let sign = if entrant.status == Status::Done { "" } else { "~" };
            format!("{sign}{}%", text::rounded(marks.score().sentence_accuracy().unwrap_or(0.0), 1))
        });
        let pointer = Text::new(if entrant.run.id == selected { "▸" } else { " " }, Ink::Accent);
        let entry = pointer.and(entrant.run.model_label(), Ink::Hue(entrant.hue)).and(format!(" {score} "), Ink::Plain);
        match lines.last_mut() {
            Some(line) if line.width(look) + entry.width(look) <= width => *line = std::mem::take(line).then(entry),
            _ => lines.push(entry),
        }
    }
    lines
}

impl Compare {
    pub fn sought(&self) -> &str {
        &self.sieve.text
    }

    pub fn seek(&mut self, text: String) {
        self.sieve.text = text;
        self.cursor.at = 0;
    }

    /// The typed sentence, or else the pair at the top.
    pub fn input(&self) -> Option<Input> {
        let pair = || self.sifted.last()?.1.get(self.cursor.at).copied().map(Input::Pair);
        self.typed.clone().map(Input::Typed).or_else(pair)
    }

    fn filters(&self) -> String {
        let Sieve { only_wrong, only_disputed, text } = &self.sieve;
        let parts = [(*only_wrong, ", wrong"), (*only_disputed, ", models disagree")];
        let named: String = parts.iter().filter(|part| part.0).map(|part| part.1).collect();
        if text.is_empty() { named } else { format!("{named}, /{text}") }
    }
}

impl Page for Compare {
    fn refresh(&mut self, study: &Study, roster: &Roster) -> bool {
        let Some(peers) = roster.selected().map(|run| study.peers(run)) else { return false };
        let names = peers.iter().map(|run| run.name.clone()).collect();
        let version = study.version(&peers);
        self.lineup.want(names, version, |last| {
            let lineup = Lineup::new(study, peers, last.map(Arc::as_ref));
            move || Arc::new(lineup.mark())
        });
        let (Some(lineup), count) = (self.lineup.last(), self.lineup.count()) else { return false };
        let mut has_news = self.sifted.want((count, self.sieve.clone()), 0, |_| {
            let lineup = lineup.clone();
            let sieve = self.sieve.clone();
            move || (lineup.clone(), lineup.sift(&sieve))
        });
        if let Some(line) = &self.typed {
            has_news |= self.translated.want((count, line.clone()), 0, |_| {
                let lineup = lineup.clone();
                let line = line.clone();
                move || lineup.translate(&line)
            });
        }
        has_news
    }

    fn is_busy(&self) -> bool {
        self.lineup.is_busy() || self.sifted.is_busy() || (self.typed.is_some() && self.translated.is_busy())
    }

    fn act(&mut self, action: Action, _: &Study, _: &mut Roster) {
        match action {
            Action::Go(step) => return self.cursor.go(step, self.sifted.last().map_or(0, |sifted| sifted.1.len())),
            Action::Wrong => self.sieve.only_wrong ^= true,
            Action::Disagree => self.sieve.only_disputed ^= true,
            Action::Back if self.typed.is_some() => return self.typed = None,
            Action::Back => self.sieve = Sieve::default(),
            _ => return,
        }
        self.cursor.at = 0;
    }

    fn draw(&mut self, canvas: &mut Canvas<'_>, pane: Rect, _: &Study, roster: &mut Roster) {
        let (Some(run), Some((lineup, items))) = (roster.selected(), self.sifted.last()) else {
            let inner = canvas.pane(pane, "Compare", "", true);
            return canvas.placeholder(inner, roster.selected().map_or(NO_RUN, |_| "Reading…"));
        };
        let first = &lineup.entrants[0].run;
        let look = canvas.look;
        let subject = format!("{}, seed {}{}", first.task_label(), first.draw.seed, self.filters());
        let inner = canvas.pane(pane, "Compare", &subject, true);
        let scores = scores(look, lineup, inner.width.into(), &run.id);
        canvas.lines(inner, &scores);
        let body = below(inner, scores.len()).inner(Margin::new(1, 0));
        let rule = |title: String, ink| {
            let rest = usize::from(body.width).saturating_sub(title.len() + 3);
            Text::new("─ ", Ink::Frame).and(title, ink).and(format!(" {}", "─".repeat(rest)), Ink::Frame)
        };

        let mut lines = Vec::new();
        if let Some(block) = self.translated.last().filter(|_| self.typed.is_some()) {
            lines.push(rule("typed; esc drops it".to_owned(), Ink::Accent));
            lines.extend(block.lines(look, body.width.into(), false));
        }
        self.cursor.at = self.cursor.at.min(items.len().saturating_sub(1));
        let mut whole = 0;
        for &item in &items[self.cursor.at..] {
            lines.push(rule(
                format!("pair {}", thousands(item + 1)),
                if lines.is_empty() { Ink::Accent } else { Ink::Dim },
            ));
            lines.extend(lineup.block(item).lines(look, body.width.into(), false));
            if lines.len() > body.height.into() {
                break;
            }
            whole += 1;
        }
        self.cursor.set_page(whole);
        canvas.lines(body, &lines);
        if items.is_empty() {
            let why = if lineup.pairs() == 0 { "No model has started yet." } else { "No pair passes. esc shows all." };
            return canvas.placeholder(below(body, lines.len()), why);
        }
        let is_fresh = lineup.entrants.iter().any(|it| it.status != Status::Done && it.marks.is_ok());
        let caveat =
            if is_fresh { format!("~ still training, on up to {FRESH_PAIRS} pairs · ") } else { String::new() };
        let place = format!("{caveat}{} of {}", thousands(self.cursor.at + 1), thousands(items.len()));
        canvas.footnote(pane, Text::new(place, Ink::Dim));
    }
}
