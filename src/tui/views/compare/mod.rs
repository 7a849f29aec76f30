//! Compare: every model of a task on every test pair, and what each gets wrong most often.

mod peers;

use std::sync::Arc;

use peers::{FRESH_PAIRS, PairFilter, Peer, PeerResults};
use ratatui::layout::{Constraint, Margin, Rect};

use super::help::Explanation;
use super::{Input, NO_RUN, Page};
use crate::learn::Term;
use crate::report::{Mistake, Tally};
use crate::scenario::{ResultKey, Run};
use crate::store::Status;
use crate::text::{rounded, thousands};
use crate::tui::background::Later;
use crate::tui::cursor::{Cursor, Move};
use crate::tui::draw::alignment::{Block, MARKS, side_by_side};
use crate::tui::draw::{Canvas, Frame, Text, below, flow, row, rows};
use crate::tui::keys::Action;
use crate::tui::look::{Ink, Look};
use crate::tui::panes::Panes;
use crate::tui::run_list::RunList;
use crate::tui::study::Study;

/// The columns of a wide screen are chosen by this many pairs, from all over the test set.
const MEASURED_PAIRS: usize = 9;

/// With the pairs that pass the filter.
type Filtered = Arc<(Arc<PeerResults>, Vec<usize>)>;

#[derive(Clone, Copy, PartialEq)]
enum ComparePane {
    Pairs,
    Mistakes,
}

#[derive(Default)]
pub struct Compare {
    panes: Panes<ComparePane>,
    filter: PairFilter,
    /// Among the pairs that pass the filter.
    cursor: Cursor,
    /// The lines at the top that have been scrolled away, and how many more must be for the first pair's end to show.
    skipped: usize,
    hidden: usize,
    model: Cursor,
    pub typed: Option<String>,
    /// How often one has been typed. A path that is typed again may hold another recording by then.
    pub typings: u64,
    compared: Later<Vec<ResultKey>, Arc<PeerResults>>,
    filtered: Later<(u64, PairFilter), Filtered>,
    translated: Later<(u64, u64), Block>,
}

impl Compare {
    /// The typed sentence, or else the pair at the top.
    pub fn input(&self) -> Option<Input> {
        let pair = || self.filtered.last()?.1.get(self.cursor.at).copied().map(Input::Pair);
        self.typed.clone().map(Input::Typed).or_else(pair)
    }

    fn filters(&self) -> String {
        let PairFilter { only_wrong, only_disputed, text } = &self.filter;
        let parts = [(*only_wrong, ", wrong"), (*only_disputed, ", models disagree")];
        let named: String = parts.iter().filter(|part| part.0).map(|part| part.1).collect();
        if text.is_empty() { named } else { format!("{named}, /{text}") }
    }

    fn draw_mistakes(&mut self, canvas: &mut Canvas<'_>, frame: Frame, compared: &PeerResults, selected: &Run) {
        let inner = canvas.open(frame, "");
        let (headings, lines) = mistake_lines(canvas.look, compared, inner.width.into());
        canvas.write(inner, &headings);
        let selected = compared.peers.iter().position(|peer| peer.run.id == selected.id);
        self.model.at = selected.unwrap_or(0);
        let shown = self.model.window(lines.len(), usize::from(inner.height).saturating_sub(1));
        for (place, at) in shown.clone().enumerate() {
            canvas.item(row(inner, place + 1), lines[at].clone(), Some(at) == selected);
        }
        if shown.len() < lines.len() {
            canvas.footnote(frame.area, Text::new(format!("{} of {} models", shown.len(), lines.len()), Ink::Dim));
        }
    }

    fn draw_pairs(&mut self, canvas: &mut Canvas<'_>, frame: Frame, compared: &PeerResults, items: &[usize]) {
        let look = canvas.look;
        let first = &compared.peers[0].run;
        let subject = format!("{}, seed {}{}", first.task_label(), first.draw.seed, self.filters());
        let body = canvas.open(frame, &subject).inner(Margin::new(1, 0));
        self.cursor.at = self.cursor.at.min(items.len().saturating_sub(1));
        let typed = self.translated.last().filter(|_| self.typed.is_some());
        let typed = typed.map(|block| ("typed; esc drops it".to_owned(), block.clone()));
        let pair = |&item: &usize| (format!("pair {}", thousands(item + 1)), compared.block(item));
        let mut blocks = typed.into_iter().chain(items[self.cursor.at..].iter().map(pair)).enumerate().peekable();

        let stride = compared.pairs().div_ceil(MEASURED_PAIRS).max(1);
        let measured: Vec<_> = (0..compared.pairs()).step_by(stride).map(|item| compared.block(item)).collect();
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
            let why = match compared.pairs() {
                0 if first.task.has_test() => "No model has translated a test pair yet.",
                0 => "This task has no test pairs to compare. t types an input.",
                _ => "No pair passes. esc shows all.",
            };
            return canvas.placeholder(below(body, used), why);
        }
        let is_fresh = compared.peers.iter().any(|it| it.status != Status::Done && it.tested.is_ok());
        let caveat =
            if is_fresh { format!("~ still training, on up to {FRESH_PAIRS} pairs · ") } else { String::new() };
        let place = format!("{caveat}{} of {}", thousands(self.cursor.at + 1), thousands(items.len()));
        canvas.footnote(frame.area, Text::new(place, Ink::Dim));
    }
}

impl Page for Compare {
    fn refresh(&mut self, study: &Study, run_list: &RunList) -> bool {
        let Some(peers) = run_list.selected().map(|run| study.peers(run)) else { return false };
        let names = peers.iter().map(|run| run.result_key.clone()).collect();
        let version = study.version(&peers);
        self.compared.want(names, version, |last| {
            let compared = PeerResults::new(study, peers, last.map(Arc::as_ref));
            move || Arc::new(compared.test())
        });
        let (Some(compared), count) = (self.compared.last(), self.compared.count()) else { return false };
        let mut has_news = self.filtered.want((count, self.filter.clone()), 0, |_| {
            let compared = compared.clone();
            let filter = self.filter.clone();
            move || Arc::new((compared.clone(), compared.passing(&filter)))
        });
        if let Some(line) = &self.typed {
            has_news |= self.translated.want((count, self.typings), 0, |_| {
                let compared = compared.clone();
                let line = line.clone();
                move || compared.translate(&line)
            });
        }
        has_news
    }

    fn is_busy(&self) -> bool {
        self.compared.is_busy() || self.filtered.is_busy() || (self.typed.is_some() && self.translated.is_busy())
    }

    fn act(&mut self, action: Action, study: &Study, run_list: &mut RunList) {
        match action {
            Action::Go(step) if self.panes.focus() == Some(ComparePane::Mistakes) => {
                let peers = run_list.selected().map(|run| study.peers(run)).unwrap_or_default();
                self.model.go(step, peers.len());
                return run_list.select(|run| peers.get(self.model.at).is_some_and(|peer| peer.id == run.id));
            }
            // A pair that is taller than its pane scrolls by lines.
            Action::Go(Move::Down) if self.hidden > 0 => return self.skipped += 1,
            Action::Go(Move::Up) if self.skipped > 0 => return self.skipped -= 1,
            Action::Go(step) => {
                self.skipped = 0;
                return self.cursor.go(step, self.filtered.last().map_or(0, |filtered| filtered.1.len()));
            }
            Action::Wrong => self.filter.only_wrong ^= true,
            Action::Disagree => self.filter.only_disputed ^= true,
            Action::Back if self.panes.is_zoomed => return self.panes.act(action),
            Action::Back if self.typed.is_some() => return self.typed = None,
            Action::Back => self.filter = PairFilter::default(),
            _ => return self.panes.act(action),
        }
        self.cursor.at = 0;
        self.skipped = 0;
    }

    fn offers(&self, action: Action) -> bool {
        match action {
            Action::Disagree => self.compared.last().is_some_and(|compared| compared.peers.len() > 1),
            Action::Wrong | Action::Type | Action::Back => true,
            Action::Open => self.input().is_some(),
            _ => self.panes.offers(action),
        }
    }

    fn sought(&mut self) -> Option<&mut String> {
        (self.cursor.at, self.skipped) = (0, 0);
        Some(&mut self.filter.text)
    }

    fn explain(&self, _: Option<&Run>) -> Explanation {
        if self.panes.focus() == Some(ComparePane::Mistakes) {
            return explain_mistakes().titled("Mistakes");
        }
        let about = "Every test pair, with the translation of each model that met the same pairs as the selected run.";
        let ranked = [
            Term("or", "For a typed input, the model's next best answer."),
            Term("cost", "How unlikely the model finds that answer. Lower is better."),
        ];
        Explanation::new(about, MARKS).and("", &ranked).titled("Compare")
    }

    fn draw(&mut self, canvas: &mut Canvas<'_>, area: Rect, _: &Study, run_list: &mut RunList) {
        let (Some(run), Some(filtered)) = (run_list.selected(), self.filtered.last().cloned()) else {
            let inner = canvas.pane(area, "Compare", "", true);
            return canvas.placeholder(inner, run_list.selected().map_or(NO_RUN, |_| "Reading…"));
        };
        let (compared, items) = &*filtered;
        let height = (compared.peers.len() as u16 + 3).min(area.height * 2 / 5);
        let [mistakes, pairs] = rows(area, [Constraint::Length(height), Constraint::Fill(1)]);
        let areas = vec![(ComparePane::Pairs, "Compare", pairs), (ComparePane::Mistakes, "Mistakes", mistakes)];
        for (part, frame) in self.panes.arrange(area, areas) {
            match part {
                ComparePane::Mistakes => self.draw_mistakes(canvas, frame, compared, run),
                ComparePane::Pairs => self.draw_pairs(canvas, frame, compared, items),
            }
        }
    }
}

const SCORE: usize = 8;

fn explain_mistakes() -> Explanation {
    Explanation::new(
        "Each model of the selected run's task has a row, with the mistakes that it makes most often on the test set.",
        &[
            Term("right", "The share of the test inputs whose whole output is right; ~ while it still trains."),
            Term("a for b", "It writes a where the target has b."),
            Term("adds a", "It writes an a too many."),
            Term("drops a", "It leaves an a out."),
            Term("rejects", "It has no translation for an input."),
            Term("×12", "How many times."),
        ],
    )
}

fn mistake((mistake, tally): &(Mistake, Tally)) -> Text {
    let words = match (&mistake.output, &mistake.target) {
        (Some(output), Some(target)) => Text::new(output, Ink::Bad).and(" for ", Ink::Dim).and(target, Ink::Plain),
        (Some(output), None) => Text::new("adds ", Ink::Dim).and(output, Ink::Bad),
        (None, Some(target)) => Text::new("drops ", Ink::Dim).and(target, Ink::Warn),
        (None, None) => Text::new("rejects", Ink::Warn),
    };
    words.and(format!(" ×{}", thousands(tally.count)), Ink::Dim)
}

/// The headings, and a row for each model.
fn mistake_lines(look: Look, compared: &PeerResults, width: usize) -> (Text, Vec<Text>) {
    let names = compared.peers.iter().map(|peer| look.width(&peer.run.model_label()));
    let label = names.max().unwrap_or(0).clamp("model".len(), 28);
    let has_overlap = compared.peers.iter().any(|peer| peer.unseen.is_some());
    let unseen = |text: &str| if has_overlap { format!("{text:>SCORE$}  ") } else { String::new() };
    let row = |peer: &Peer| {
        let name = Text::new(look.fit(&look.abbreviate(&peer.run.model_label(), label), label), Ink::Hue(peer.run.hue));
        let tested = match &peer.tested {
            Ok(tested) => tested,
            Err(why) => return name.and(format!("{:SCORE$}  {why}", ""), Ink::Dim),
        };
        let sign = if peer.status == Status::Done { "" } else { "~" };
        let score = tested.accuracy.map(|share| format!("{sign}{} %", rounded(share, 1))).unwrap_or_default();
        let room = width.saturating_sub(label + SCORE + 3 + unseen("").len());
        let mistakes = flow(look, tested.mistakes.iter().map(mistake), " · ", room).into_iter().next();
        name.and(format!("{score:>SCORE$}  "), Ink::Strong)
            .and(unseen(peer.unseen.as_deref().unwrap_or_default()), Ink::Warn)
            .then(mistakes.unwrap_or(Text::new("nothing", Ink::Good)))
    };
    let headings = format!(" {:label$}{:>SCORE$}  {}most often wrong", "model", "right", unseen("unseen"));
    (Text::new(headings, Ink::Dim), compared.peers.iter().map(row).collect())
}
