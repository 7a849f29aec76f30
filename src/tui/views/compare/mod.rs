//! Compare: every model of a task on every test pair.

mod lineup;
mod mistakes;

use std::sync::Arc;

use lineup::{FRESH_PAIRS, Lineup, Sieve};
use ratatui::layout::{Constraint, Margin, Rect};

use super::help::Explanation;
use super::{Input, NO_RUN, Page};
use crate::learn::Term;
use crate::scenario::{Run, RunName};
use crate::store::Status;
use crate::text::thousands;
use crate::tui::cursor::{Cursor, Move};
use crate::tui::draw::alignment::{Block, MARKS, side_by_side};
use crate::tui::draw::{Canvas, Frame, Text, below, row, rows};
use crate::tui::keys::Action;
use crate::tui::later::Later;
use crate::tui::look::Ink;
use crate::tui::panes::Panes;
use crate::tui::roster::Roster;
use crate::tui::study::Study;

/// The columns of a wide screen are chosen by this many pairs, from all over the test set.
const MEASURED_PAIRS: usize = 9;

/// With the pairs that pass the sieve.
type Sifted = Arc<(Arc<Lineup>, Vec<usize>)>;

#[derive(Clone, Copy, PartialEq)]
enum Part {
    Pairs,
    Mistakes,
}

#[derive(Default)]
pub struct Compare {
    panes: Panes<Part>,
    sieve: Sieve,
    /// Among the pairs that pass the sieve.
    cursor: Cursor,
    /// The lines at the top that have been scrolled away, and how many more must be for the first pair's end to show.
    skipped: usize,
    hidden: usize,
    model: Cursor,
    pub typed: Option<String>,
    lineup: Later<Vec<RunName>, Arc<Lineup>>,
    sifted: Later<(u64, Sieve), Sifted>,
    translated: Later<(u64, String), Block>,
}

impl Compare {
    pub fn sought(&self) -> &str {
        &self.sieve.text
    }

    pub fn seek(&mut self, text: String) {
        self.sieve.text = text;
        self.cursor.at = 0;
        self.skipped = 0;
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

    fn draw_mistakes(&mut self, canvas: &mut Canvas<'_>, frame: Frame, lineup: &Lineup, selected: &Run) {
        let inner = canvas.open(frame, "");
        let (headings, lines) = mistakes::lines(canvas.look, lineup, inner.width.into());
        canvas.write(inner, &headings);
        let selected = lineup.entrants.iter().position(|entrant| entrant.run.id == selected.id);
        self.model.at = selected.unwrap_or(0);
        let shown = self.model.window(lines.len(), usize::from(inner.height).saturating_sub(1));
        for (place, at) in shown.clone().enumerate() {
            canvas.item(row(inner, place + 1), lines[at].clone(), Some(at) == selected);
        }
        if shown.len() < lines.len() {
            canvas.footnote(frame.area, Text::new(format!("{} of {} models", shown.len(), lines.len()), Ink::Dim));
        }
    }

    fn draw_pairs(&mut self, canvas: &mut Canvas<'_>, frame: Frame, lineup: &Lineup, items: &[usize]) {
        let look = canvas.look;
        let first = &lineup.entrants[0].run;
        let subject = format!("{}, seed {}{}", first.task_label(), first.draw.seed, self.filters());
        let body = canvas.open(frame, &subject).inner(Margin::new(1, 0));
        self.cursor.at = self.cursor.at.min(items.len().saturating_sub(1));
        let typed = self.translated.last().filter(|_| self.typed.is_some());
        let typed = typed.map(|block| ("typed; esc drops it".to_owned(), block.clone()));
        let pair = |&item: &usize| (format!("pair {}", thousands(item + 1)), lineup.block(item));
        let mut blocks = typed.into_iter().chain(items[self.cursor.at..].iter().map(pair)).enumerate().peekable();

        let stride = lineup.pairs().div_ceil(MEASURED_PAIRS).max(1);
        let measured: Vec<_> = (0..lineup.pairs()).step_by(stride).map(|item| lineup.block(item)).collect();
        let columns = side_by_side(look, &measured, body);
        let height = usize::from(body.height);
        let mut whole = 0;
        let mut used = 0;
        for (place, &column) in columns.iter().enumerate() {
            let mut lines = Vec::new();
            while let Some((number, (title, block))) = blocks.peek().filter(|_| lines.len() < height) {
                let rest = "─".repeat(usize::from(column.width).saturating_sub(title.len() + 3));
                let rule = Text::new("─ ", Ink::Frame).and(title, if *number == 0 { Ink::Accent } else { Ink::Dim });
                let mut own = vec![rule.and(format!(" {rest}"), Ink::Frame)];
                own.extend(block.lines(look, column.width.into(), false));
                if *number == 0 {
                    self.skipped = self.skipped.min(own.len().saturating_sub(height));
                    own.drain(..self.skipped);
                    self.hidden = own.len().saturating_sub(height);
                }
                let fits = lines.len() + own.len() <= height;
                if !fits && !lines.is_empty() && place + 1 < columns.len() {
                    break;
                }
                whole += usize::from(fits);
                lines.extend(own);
                blocks.next();
            }
            canvas.lines(column, &lines);
            used = used.max(lines.len());
        }
        self.cursor.set_page(whole);
        if items.is_empty() {
            let why = if lineup.pairs() == 0 { "No model has started yet." } else { "No pair passes. esc shows all." };
            return canvas.placeholder(below(body, used), why);
        }
        let is_fresh = lineup.entrants.iter().any(|it| it.status != Status::Done && it.marked.is_ok());
        let caveat =
            if is_fresh { format!("~ still training, on up to {FRESH_PAIRS} pairs · ") } else { String::new() };
        let place = format!("{caveat}{} of {}", thousands(self.cursor.at + 1), thousands(items.len()));
        canvas.footnote(frame.area, Text::new(place, Ink::Dim));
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
            move || Arc::new((lineup.clone(), lineup.sift(&sieve)))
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

    fn act(&mut self, action: Action, study: &Study, roster: &mut Roster) {
        match action {
            Action::Go(step) if self.panes.focus() == Some(Part::Mistakes) => {
                let peers = roster.selected().map(|run| study.peers(run)).unwrap_or_default();
                self.model.go(step, peers.len());
                return roster.select(|run| peers.get(self.model.at).is_some_and(|peer| peer.id == run.id));
            }
            // A pair that is taller than its pane scrolls by lines.
            Action::Go(Move::Down) if self.hidden > 0 => return self.skipped += 1,
            Action::Go(Move::Up) if self.skipped > 0 => return self.skipped -= 1,
            Action::Go(step) => {
                self.skipped = 0;
                return self.cursor.go(step, self.sifted.last().map_or(0, |sifted| sifted.1.len()));
            }
            Action::Wrong => self.sieve.only_wrong ^= true,
            Action::Disagree => self.sieve.only_disputed ^= true,
            Action::Back if self.panes.is_zoomed => return self.panes.act(action),
            Action::Back if self.typed.is_some() => return self.typed = None,
            Action::Back => self.sieve = Sieve::default(),
            _ => return self.panes.act(action),
        }
        self.cursor.at = 0;
        self.skipped = 0;
    }

    fn offers(&self, action: Action) -> bool {
        match action {
            Action::Disagree => self.lineup.last().is_some_and(|lineup| lineup.entrants.len() > 1),
            Action::Wrong | Action::Filter | Action::Type | Action::Back => true,
            Action::Open => self.input().is_some(),
            _ => self.panes.offers(action),
        }
    }

    fn explain(&self, _: Option<&Run>) -> Explanation {
        if self.panes.focus() == Some(Part::Mistakes) {
            return mistakes::explain().titled("Mistakes");
        }
        let about = "Every test pair, with the translation of each model that met the same pairs as the selected run.";
        let ranked = [
            Term("or", "For a typed input, the model's next best answer."),
            Term("cost", "How unlikely the model finds that answer. Lower is better."),
        ];
        Explanation::new(about, MARKS).and("", &ranked).titled("Compare")
    }

    fn draw(&mut self, canvas: &mut Canvas<'_>, area: Rect, _: &Study, roster: &mut Roster) {
        let (Some(run), Some(sifted)) = (roster.selected(), self.sifted.last().cloned()) else {
            let inner = canvas.pane(area, "Compare", "", true);
            return canvas.placeholder(inner, roster.selected().map_or(NO_RUN, |_| "Reading…"));
        };
        let (lineup, items) = &*sifted;
        let height = (lineup.entrants.len() as u16 + 3).min(area.height * 2 / 5);
        let [mistakes, pairs] = rows(area, [Constraint::Length(height), Constraint::Fill(1)]);
        let plots = vec![(Part::Pairs, "Compare", pairs), (Part::Mistakes, "Mistakes", mistakes)];
        for (part, frame) in self.panes.arrange(area, plots) {
            match part {
                Part::Mistakes => self.draw_mistakes(canvas, frame, lineup, run),
                Part::Pairs => self.draw_pairs(canvas, frame, lineup, items),
            }
        }
    }
}
