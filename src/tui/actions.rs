//! What keys do to the lab.

use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use super::LabError;
use super::cursor::Cursor;
use super::keys::{self, Action, Scope, View, Whom};
use super::lab::{Awaited, Dialogue, Effect, Lab, Purpose};
use super::prompt::Prompt;
use super::views::{Input, help};
use crate::scenario::{Run, RunName, Source, Variant};
use crate::store::{Ask, RunState, Status};
use crate::text::counted;

const FIGURES: &str = "figures";
/// The cells by which a key scrolls sideways.
const SIDEWAYS: usize = 16;

type Outcome = Result<Option<Effect>, LabError>;

impl Lab {
    /// A key as [`keys::names`] gives it.
    pub fn press(&mut self, key: &str) -> Option<Effect> {
        self.notice = None;
        let outcome = match self.dialogue.take() {
            Some(dialogue) => self.reply(dialogue, key),
            None => keys::action(key, &self.scopes()).map_or(Ok(None), |action| self.act(action)),
        };
        outcome.unwrap_or_else(|error| {
            self.say(Err(error.briefly()));
            None
        })
    }

    pub fn paste(&mut self, text: &str) {
        if let Some(Dialogue::Typing(prompt, _)) = &mut self.dialogue {
            prompt.insert(text);
        }
    }

    fn reply(&mut self, dialogue: Dialogue, key: &str) -> Outcome {
        match (dialogue, key) {
            (Dialogue::Help(mut cursor), _) => {
                if let Some(Action::Go(step)) = keys::action(key, &[Scope::Everywhere]) {
                    // Drawing brings it back within the text.
                    cursor.go(step, u16::MAX.into());
                    self.dialogue = Some(Dialogue::Help(cursor));
                }
            }
            (Dialogue::Typing(_, Purpose::Filter), "esc" | "^c") => self.filter(String::new()),
            (Dialogue::Typing(..), "esc" | "^c") => {}
            (Dialogue::Typing(prompt, Purpose::Variant(run, keys)), "enter") => {
                let added = self.add_variant(&run.id, prompt.text());
                self.dialogue = added.is_err().then_some(Dialogue::Typing(prompt, Purpose::Variant(run, keys)));
                added?;
            }
            (Dialogue::Typing(prompt, Purpose::Filter), "enter") => self.filter(prompt.text()),
            (Dialogue::Typing(prompt, _), "enter") if self.view == View::Compare => {
                self.pages.compare.typed = Some(prompt.text());
                self.pages.compare.typings += 1;
            }
            (Dialogue::Typing(prompt, _), "enter") => self.pages.inside.follow(Input::Typed(prompt.text())),
            (Dialogue::Typing(mut prompt, purpose), _) => {
                match (&purpose, key) {
                    (Purpose::Variant(_, keys), "tab") => prompt.complete(keys.iter().map(|(key, _)| key.as_str())),
                    (Purpose::Variant(..), "up" | "down") => prompt.recall(&self.typed_variants, key == "up"),
                    _ => prompt.key(key),
                }
                if let Purpose::Filter = purpose {
                    self.filter(prompt.text());
                }
                self.dialogue = Some(Dialogue::Typing(prompt, purpose));
            }
            (Dialogue::Restart(runs), "y" | "Y") => self.restart(&runs)?,
            (Dialogue::Restart(_), _) | (Dialogue::Quit, "esc") => {}
            (Dialogue::Quit, "l" | "enter" | "q" | "^c") | (Dialogue::Stopping(_), "q" | "^c") => {
                return Ok(Some(Effect::Quit));
            }
            (Dialogue::Quit, "s") => self.dialogue = Some(Dialogue::Stopping(Instant::now())),
            (waiting @ (Dialogue::Quit | Dialogue::Stopping(_)), _) => self.dialogue = Some(waiting),
        }
        Ok(None)
    }

    fn sought(&mut self) -> &mut String {
        self.pages.of(self.view).sought().unwrap_or(&mut self.run_list.filter)
    }

    fn filter(&mut self, text: String) {
        *self.sought() = text;
        self.run_list.list(&self.study);
    }

    /// A built-in scenario is saved as a file only once the variant is known to be good.
    fn add_variant(&mut self, id: &str, line: String) -> Result<(), LabError> {
        self.typed_variants.retain(|earlier| *earlier != line);
        self.typed_variants.extend((!line.trim().is_empty()).then(|| line.clone()));
        let run = self.study.plan.run(id)?.clone();
        let variant = Variant::draft(&self.study.plan, &run, &line, self.study.watch.store())?;
        self.study.own_file()?;
        variant.write(&self.study.plan)?;
        self.say(Ok(format!("Adding {}…", variant.summary)));
        self.awaited = Some(Awaited { variant, original: run.group() });
        Ok(())
    }

    fn prompt(&mut self, purpose: Purpose, label: &str, text: &str, example: &str) {
        self.dialogue = Some(Dialogue::Typing(Prompt::new(label, text, example), purpose));
    }

    fn act(&mut self, action: Action) -> Outcome {
        if matches!(action, Action::Show(_) | Action::Open | Action::Pane(_) | Action::Zoom) {
            self.sideways = 0;
        }
        match (action, self.view) {
            (Action::Sideways(step), _) if step.is_back() => self.sideways = self.sideways.saturating_sub(SIDEWAYS),
            (Action::Sideways(_), _) => self.sideways = (self.sideways + SIDEWAYS).min(self.overflow),
            (Action::Show(view), _) => self.view = view,
            (Action::Run(step), _) => self.run_list.step(step),
            (Action::Replay, _) => self.run_list.toggle_replay(&self.study),
            (Action::Play | Action::Wind(_) | Action::Faster | Action::Slower, _) => {
                self.run_list.replay.iter_mut().for_each(|replay| replay.act(action));
            }
            (Action::Help, _) => self.dialogue = Some(Dialogue::Help(Cursor::default())),
            (Action::Quit, _) if self.is_training() => self.dialogue = Some(Dialogue::Quit),
            (Action::Quit, _) => return Ok(Some(Effect::Quit)),
            (Action::Suspend, _) => return Ok(Some(Effect::Suspend)),
            (Action::Redraw, _) => return Ok(Some(Effect::Redraw)),
            (Action::Edit, _) => return self.edit(),
            (Action::Save, _) => self.save_figure()?,
            (Action::Pause(whom), _) => self.pause_or_resume(whom)?,
            (Action::Next(whom), _) => {
                self.ask(Ask::Next, &self.names(whom, RunState::has_work_left), "Putting first")?
            }
            (Action::Restart(whom), _) => self.dialogue = Some(Dialogue::Restart(self.runs(whom).to_vec())),
            (Action::Filter, view) => {
                let example = match view {
                    View::Overview | View::Results => "parts of a run's id, a kind or a status",
                    View::Compare => "text in a source, a target or a translation",
                    _ => "some text",
                };
                let sought = self.sought().clone();
                self.prompt(Purpose::Filter, "find", &sought, example);
            }
            (Action::Back, _) if !self.pages.of(self.view).offers(action) => self.filter(String::new()),
            (Action::Type, View::Compare) => {
                let typed = self.pages.compare.typed.clone().unwrap_or_default();
                self.prompt(Purpose::Sentence, "translate", &typed, "a source, as the task's files would have it");
            }
            (Action::Type, _) => {
                let typed = self.pages.inside.typed().to_owned();
                self.prompt(Purpose::Sentence, "trace", &typed, "a source, as the task's files would have it");
            }
            (Action::Open, _) => {
                self.pages.compare.input().into_iter().for_each(|input| self.pages.inside.follow(input));
                self.view = View::Inside;
            }
            (Action::Variant, _) => {
                if let Some(run) = self.run_list.selected().cloned() {
                    let keys = help::variant_keys(&self.study.plan, &run);
                    let example = "as in hidden=[8,16] rate=0.01; enter adds it, esc leaves";
                    self.prompt(Purpose::Variant(run, keys), "variant", "", example);
                }
            }
            _ => self.pages.of(self.view).act(action, &self.study, &mut self.run_list),
        }
        Ok(None)
    }

    fn runs(&self, whom: Whom) -> &[Arc<Run>] {
        match whom {
            Whom::Selected => self.run_list.selected_runs(),
            Whom::Listed => &self.run_list.listed,
        }
    }

    fn names(&self, whom: Whom, is_meant: impl Fn(&RunState) -> bool) -> Vec<RunName> {
        self.runs(whom).iter().filter(|run| is_meant(self.study.state(run))).map(|run| run.name.clone()).collect()
    }

    fn restart(&mut self, runs: &[Arc<Run>]) -> Result<(), LabError> {
        self.run_list.hold();
        let (store, names) = (self.study.watch.store(), Vec::from_iter(runs.iter().map(|run| run.name.clone())));
        store.ask_restart(&Vec::from_iter(runs.iter().map(Arc::as_ref)))?;
        self.study.steering.resume(store, &names)?;
        self.report("Restarting", &names);
        Ok(())
    }

    fn ask(&mut self, ask: Ask, runs: &[RunName], doing: &str) -> Result<(), LabError> {
        self.run_list.hold();
        self.study.steering.ask(self.study.watch.store(), ask, runs)?;
        self.report(doing, runs);
        Ok(())
    }

    fn report(&mut self, doing: &str, runs: &[RunName]) {
        self.say(Ok(match runs.len() {
            0 => "Already finished; r restarts.".to_owned(),
            count => format!("{doing} {}.", counted(count, "run")),
        }));
    }

    fn pause_or_resume(&mut self, whom: Whom) -> Result<(), LabError> {
        let going = self.names(whom, |state| matches!(state.status, Status::Running | Status::Waiting));
        if self.is_training() && !going.is_empty() {
            return self.ask(Ask::Pause, &going, "Pausing");
        }
        let held = self.names(whom, RunState::has_work_left);
        self.study.steering.resume(self.study.watch.store(), &held)?;
        self.report("Resuming", &held);
        Ok(())
    }

    fn edit(&mut self) -> Outcome {
        if self.study.own_file()? {
            self.say(Ok(format!("The scenario is now your own file, {}.", self.study.plan.request.source.label())));
        }
        let plan = &self.study.plan;
        let mistake = self.study.mistakes.iter().find_map(|mistake| mistake.place.clone());
        let model = self.run_list.selected().and_then(|run| plan.model_place(&run.model_name));
        let mut places = mistake.into_iter().chain(model).chain([(plan.request.source.clone(), 1)]);
        Ok(places.find_map(
            |(source, line)| if let Source::File(path) = source { Some(Effect::Edit(path, line)) } else { None },
        ))
    }

    fn save_figure(&mut self) -> Result<(), LabError> {
        let news = match self.pages.of(self.view).figure(&self.study, &self.run_list) {
            Some(figure) => Ok(format!("Saved {}.", figure.save(Path::new(FIGURES))?.display())),
            None => Err("There is no chart or small machine here to save.".to_owned()),
        };
        self.say(news);
        Ok(())
    }
}
