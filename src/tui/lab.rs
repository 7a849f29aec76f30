//! The lab as a whole: its views, what lies over them, and how time moves it on.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use ratatui::layout::{Constraint, Layout};

use super::cursor::Cursor;
use super::draw::{Canvas, Text, beyond, row};
use super::keys::{self, Action, Binding, Scope, View};
use super::look::Ink;
use super::prompt::Prompt;
use super::run_list::RunList;
use super::study::Study;
use super::views::{Compare, Inside, Overview, Page, Results, ScenarioText, TaskView, frame, help};
use crate::learn::Dynamics;
use crate::scenario::{Run, Variant};
use crate::text::counted;

const NOTICE: Duration = Duration::from_secs(6);
/// How long quitting waits for the workers to save.
const PATIENCE: Duration = Duration::from_secs(20);

/// What the lab needs done with the terminal.
#[derive(Debug, PartialEq)]
pub enum Effect {
    Quit,
    Edit(PathBuf, usize),
    Suspend,
    Redraw,
}

/// What a line is being typed for.
pub enum Purpose {
    Filter,
    Sentence,
    /// Of this run, which has these keys and values.
    Variant(Arc<Run>, Vec<(String, String)>),
}

/// What takes the keys before the view does.
pub enum Dialogue {
    Help(Cursor),
    Typing(Prompt, Purpose),
    Restart(Vec<Arc<Run>>),
    Quit,
    Stopping(Instant),
}

/// A variant that has been written, and that the next reading of the file will bring.
pub struct Awaited {
    pub variant: Variant,
    /// The name of the row that it is a variant of.
    pub original: String,
}

#[derive(Default)]
pub struct Pages {
    pub overview: Overview,
    pub compare: Compare,
    pub results: Results,
    pub inside: Inside,
    pub scenario: ScenarioText,
    pub task: TaskView,
}

impl Pages {
    pub fn of(&mut self, view: View) -> &mut dyn Page {
        match view {
            View::Overview => &mut self.overview,
            View::Compare => &mut self.compare,
            View::Results => &mut self.results,
            View::Inside => &mut self.inside,
            View::Scenario => &mut self.scenario,
            View::Task => &mut self.task,
        }
    }
}

pub struct Lab {
    pub study: Study,
    pub run_list: RunList,
    pub view: View,
    pub pages: Pages,
    pub dialogue: Option<Dialogue>,
    /// Good news goes by itself; bad news waits for a key.
    pub notice: Option<(Result<String, String>, Instant)>,
    pub awaited: Option<Awaited>,
    /// The lines that have been typed for variants, the latest last.
    pub typed_variants: Vec<String>,
    /// How far the lines of the pane in focus are scrolled sideways, and how far they could be when last drawn.
    pub sideways: usize,
    pub overflow: usize,
}

impl Lab {
    pub fn new(study: Study) -> Self {
        Self {
            run_list: RunList::new(&study),
            study,
            view: View::Overview,
            pages: Pages::default(),
            dialogue: None,
            notice: None,
            awaited: None,
            typed_variants: Vec::new(),
            sideways: 0,
            overflow: 0,
        }
    }

    pub fn say(&mut self, news: Result<String, String>) {
        self.notice = Some((news, Instant::now()));
    }

    /// Catches up with the files and the store. True if there is something new to draw.
    pub fn tick(&mut self) -> bool {
        let readings = self.study.readings;
        let news = self.study.tick();
        let has_lapsed = self.notice.take_if(|(news, since)| news.is_ok() && since.elapsed() > NOTICE).is_some();
        let has_read = self.study.readings != readings;
        if has_read && !self.study.mistakes.is_empty() {
            self.notice.take_if(|(news, _)| news.is_ok());
        }
        let welcome = self.awaited.take_if(|_| has_read && self.study.mistakes.is_empty()).map(|it| self.welcome(it));
        news.said.into_iter().for_each(|said| self.say(said.map(|said| welcome.clone().unwrap_or(said))));
        if let Some(Dialogue::Stopping(_)) = self.dialogue
            && let Err(error) = self.study.stop()
        {
            self.dialogue = None;
            self.say(Err(error.to_string()));
        }
        news.has_changed || has_lapsed
    }

    /// Selects a new variant, and pins its original and its siblings to the charts. Gives what to say of it.
    fn welcome(&mut self, Awaited { variant, original }: Awaited) -> String {
        let plan = &self.study.plan;
        let added = format!("Added {} to {}", variant.summary, plan.request.source.label());
        let new: Vec<_> = variant.nearest.iter().filter_map(|id| plan.runs.iter().find(|run| run.id == *id)).collect();
        let Some(first) = new.first() else {
            return added + ", but the filter --only hides the new runs. Open the lab without it to train them.";
        };
        self.run_list.pins = std::iter::once(original).chain(new.iter().map(|run| run.group())).collect();
        self.run_list.reveal(&self.study, first);
        added + if self.run_list.pins.len() > 1 { ". The original is pinned to the charts; M unpins." } else { "." }
    }

    /// Lets the view catch up. True if it has something new to draw.
    pub fn refresh(&mut self) -> bool {
        if self.view != View::Overview || self.dialogue.is_some() {
            self.run_list.hold();
        }
        self.run_list.refresh(&self.study) | self.pages.of(self.view).refresh(&self.study, &self.run_list)
    }

    pub fn is_busy(&mut self) -> bool {
        self.study.is_reading() || self.pages.of(self.view).is_busy()
    }

    pub fn is_training(&self) -> bool {
        self.study.is_training()
    }

    /// Whether the user asked to stop and quit, and there is nothing more to wait for.
    pub fn has_stopped(&self) -> bool {
        matches!(self.dialogue, Some(Dialogue::Stopping(since)) if !self.is_training() || since.elapsed() > PATIENCE)
    }

    pub fn scopes(&self) -> Vec<Scope> {
        let is_replaying = matches!(self.view, View::Overview | View::Inside) && self.run_list.replay.is_some();
        let is_on_chart = self.view == View::Overview && self.pages.overview.is_on_chart();
        let special = [is_replaying.then_some(Scope::Replay), is_on_chart.then_some(Scope::Chart)];
        special.into_iter().flatten().chain([Scope::In(self.view), Scope::Everywhere]).collect()
    }

    /// The keys that would do something now, less those whose place another has taken.
    fn offered(&mut self) -> Vec<&'static Binding> {
        let scopes = self.scopes();
        let run = self.run_list.selected();
        let page = self.pages.of(self.view);
        let works = |action| match action {
            Action::Show(_) | Action::Go(_) | Action::Edit | Action::Help | Action::Quit | Action::Suspend => true,
            Action::Play | Action::Wind(_) | Action::Faster | Action::Filter | Action::Back => true,
            Action::Sideways(_) => self.overflow > 0,
            Action::Run(_) => self.run_list.listed.len() > 1,
            Action::Variant | Action::Restart(_) => run.is_some(),
            Action::Pause(_) | Action::Next(_) => self.study.counts.unfinished() > 0,
            Action::Replay => run.is_some_and(|run| {
                let state = self.study.state(run);
                run.labels().dynamics != Dynamics::None && (state.outcome.is_some() || state.live.is_some())
            }),
            _ => page.offers(action),
        };
        keys::within(&scopes).filter(|binding| binding.is_reached(&scopes) && works(binding.action())).collect()
    }

    pub fn draw(&mut self, canvas: &mut Canvas<'_>) {
        let area = canvas.area();
        let mut said = match &self.notice {
            Some((Ok(news), _)) => canvas.wrapped(news, area.width.saturating_sub(2), Ink::Good),
            Some((Err(news), _)) => canvas.wrapped(news, area.width.saturating_sub(2), Ink::Bad),
            None => Vec::new(),
        };
        said = said.into_iter().take(4).map(|line| Text::new(" ", Ink::Plain).then(line)).collect();
        let mistake = frame::mistake(&self.study).filter(|_| self.view != View::Scenario);
        // Why a line was refused stands above it.
        let rows = said.len() + usize::from(said.is_empty() || matches!(self.dialogue, Some(Dialogue::Typing(..))));
        let [above, banner, foot] = [2, u16::from(mistake.is_some()), rows as u16].map(Constraint::Length);
        let [header, body, banner, foot] = Layout::vertical([above, Constraint::Fill(1), banner, foot]).areas(area);

        frame::header(canvas, header, &self.study, self.view);
        canvas.sideways = self.sideways;
        self.pages.of(self.view).draw(canvas, body, &self.study, &mut self.run_list);
        (self.overflow, canvas.sideways) = (canvas.overflow, 0);
        canvas.lines(banner, &mistake);
        let offered = self.offered();
        let mut question = |words: String, answers: &[&str]| {
            canvas.write(foot, &Text::new(&words, Ink::Warn));
            frame::hints(canvas, beyond(foot, words.len()), answers);
        };
        match &mut self.dialogue {
            Some(Dialogue::Typing(prompt, purpose)) => {
                if let Purpose::Variant(run, keys) = purpose {
                    help::draw_variant_keys(canvas, body, run, keys, prompt.word());
                }
                canvas.lines(foot, &said);
                prompt.draw(canvas, row(foot, said.len()));
            }
            Some(Dialogue::Restart(runs)) => {
                question(format!(" Train {} again from the start? ", counted(runs.len(), "run")), &["y yes", "n no"]);
            }
            Some(Dialogue::Quit) => {
                let answers = ["l: leave them running", "s: stop and save", "esc stay"];
                question(" Runs are under way. ".to_owned(), &answers);
            }
            Some(Dialogue::Stopping(_)) => question(" Saving and stopping. ".to_owned(), &["q: do not wait"]),
            Some(Dialogue::Help(cursor)) => {
                let explanation = self.pages.of(self.view).explain(self.run_list.selected().map(Arc::as_ref));
                help::draw(canvas, area, &explanation, &offered, cursor);
            }
            None if said.is_empty() => frame::key_hints(canvas, foot, &offered, self.view),
            None => canvas.lines(foot, &said),
        }
    }
}
