//! Starting the lab: what the command line asks, the look, and choosing a scenario if none is named.

use std::path::{Path, PathBuf};

use clap::Args;
use crossterm::event::{self, Event};
use ratatui::layout::{Constraint, Layout};
use serde::Deserialize;

use super::LabError;
use super::cursor::Cursor;
use super::draw::{Canvas, Text, row};
use super::keys::{self, Action, Scope};
use super::look::{Glyphs, Ink, Look, Theme};
use super::study::{Reading, Study};
use super::terminal::Screen;
use super::views::frame;
use crate::fault::Fault;
use crate::input::settings;
use crate::scenario::{self, BUILT_IN, Request, Source};
use crate::store::Store;
use crate::{locale, runner};

#[derive(Debug)]
pub struct Launch {
    /// With none, the lab offers a choice.
    pub source: Option<Source>,
    pub set: Vec<String>,
    pub only: Vec<String>,
    pub store: Option<PathBuf>,
    pub jobs: Option<usize>,
    pub fresh: bool,
    /// Start no training unless a key asks for it.
    pub only_watches: bool,
    pub look: Look,
}

impl Launch {
    pub(super) fn study(&self, source: Source) -> Result<Study, LabError> {
        let store = Store::open(self.store.clone().unwrap_or_else(|| Store::default_path(&source)))?;
        let reading = Reading::of(&Request { source, set: self.set.clone(), only: self.only.clone() }, &store);
        if let (Ok(plan), true) = (&reading.plan, self.fresh) {
            runner::request_training(&store, &plan.runs, true)?;
        }
        Study::open(reading, store, self.jobs, !self.only_watches)
    }
}

#[derive(Args, Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Preferences {
    /// The lab's colours [default: dark, or none if NO_COLOR is set]
    #[arg(long)]
    theme: Option<Theme>,
    /// What charts are drawn with [default: braille, or ascii on the Linux console or if the locale is not UTF-8]
    #[arg(long)]
    glyphs: Option<Glyphs>,
}

impl Preferences {
    /// `file` takes the place of the user's own `lab.toml`.
    pub fn look(self, file: Option<&Path>) -> Result<Look, Fault> {
        let kept: Self = settings(file, "lab.toml")?;
        let theme = if locale::refuses_colour() { Theme::None } else { Theme::Dark };
        let has_braille = locale::is_utf8() == Some(true) && !locale::is_linux_console();
        let glyphs = if has_braille { Glyphs::Braille } else { Glyphs::Ascii };
        Ok(Look {
            theme: self.theme.or(kept.theme).unwrap_or(theme),
            glyphs: self.glyphs.or(kept.glyphs).unwrap_or(glyphs),
        })
    }
}

struct Picker {
    /// Each with its title.
    choices: Vec<(Source, String)>,
    cursor: Cursor,
    /// The chosen scenario's text, or why it did not open.
    preview: Result<String, String>,
}

impl Picker {
    fn new() -> Self {
        let entries = std::fs::read_dir(".").into_iter().flatten().flatten();
        let mut files: Vec<std::path::PathBuf> = entries.map(|entry| entry.file_name().into()).collect();
        files.retain(|path| path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml")));
        files.sort();
        let built_in = BUILT_IN.iter().map(|scenario| Source::BuiltIn(scenario.name.to_owned()));
        let sources = files.into_iter().map(Source::File).chain(built_in);
        let choices = sources.filter_map(|source| scenario::title(&source).map(|title| (source, title))).collect();
        let mut picker = Self { choices, cursor: Cursor::default(), preview: Ok(String::new()) };
        picker.look_at();
        picker
    }

    fn source(&self) -> &Source {
        &self.choices[self.cursor.at].0
    }

    fn look_at(&mut self) {
        self.preview = self.source().text().map_err(|fault| fault.message);
    }

    fn draw(&mut self, canvas: &mut Canvas<'_>) {
        let area = canvas.area();
        let look = canvas.look;
        let rows = (self.choices.len() + 2).min(usize::from(area.height) / 2) as u16;
        let parts = [Constraint::Length(1), Constraint::Length(rows), Constraint::Fill(1), Constraint::Length(1)];
        let [header, list, preview, foot] = Layout::vertical(parts).areas(area);
        let advice = "  For your own data: translab new study.toml --train FILE";
        canvas.write(header, &Text::new(" translab", Ink::Accent).and(advice, Ink::Dim));

        let inner = canvas.pane(list, "Scenarios", "", true);
        let width = self.choices.iter().map(|(source, _)| look.width(&source.label())).max().unwrap_or(0).min(30);
        for (place, at) in self.cursor.window(self.choices.len(), inner.height.into()).enumerate() {
            let (source, title) = &self.choices[at];
            let line = Text::new(look.fit(&source.label(), width + 2), Ink::Strong).and(title, Ink::Plain);
            canvas.item(row(inner, place), line, at == self.cursor.at);
        }

        let origin = if let Source::File(_) = self.source() { "in this folder" } else { "built in" };
        let inner = canvas.pane(preview, "Text", origin, false);
        let line =
            |line: &str| Text::new(format!(" {line}"), if line.starts_with('#') { Ink::Dim } else { Ink::Plain });
        let lines = match &self.preview {
            Ok(text) => text.lines().take(inner.height.into()).map(line).collect(),
            Err(why) => canvas.wrapped(why, inner.width, Ink::Bad),
        };
        canvas.lines(inner, &lines);
        frame::hints(canvas, foot, &[("↑ ↓", "choose"), ("enter", "open and train"), ("q", "quit")]);
    }
}

/// `None` if the user would rather quit.
pub fn choose(screen: &mut Screen, launch: &Launch) -> Result<Option<Study>, LabError> {
    let mut picker = Picker::new();
    loop {
        screen.draw(|buffer| picker.draw(&mut Canvas::new(buffer, launch.look)))?;
        let Event::Key(key) = event::read()? else { continue };
        let key = keys::name(key);
        match keys::action(&key, &[Scope::Everywhere]) {
            Some(Action::Quit | Action::Back) => return Ok(None),
            Some(Action::Suspend) => screen.suspend()?,
            Some(Action::Go(step)) => {
                picker.cursor.go(step, picker.choices.len());
                picker.look_at();
            }
            _ if key == "enter" => match launch.study(picker.source().clone()) {
                Ok(study) => return Ok(Some(study)),
                Err(error) => picker.preview = Err(error.to_string()),
            },
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_sample_sets_every_key_and_flags_win_over_it() {
        let sample = Path::new(env!("CARGO_MANIFEST_DIR")).join("configs/lab.toml");
        let flags = Preferences { theme: Some(Theme::Light), glyphs: None };
        assert_eq!(settings::<Preferences>(Some(&sample), "lab.toml").unwrap().theme, Some(Theme::Dark));
        assert_eq!(flags.look(Some(&sample)).unwrap(), Look { theme: Theme::Light, glyphs: Glyphs::Braille });
    }
}
