//! Choosing what to open, when the command line names nothing.

use std::path::PathBuf;

use crossterm::event::{self, Event};
use ratatui::layout::Constraint;

use super::cursor::Cursor;
use super::draw::{Canvas, Text, row, rows};
use super::keys::{self, Action, Scope};
use super::lab::Lab;
use super::look::Ink;
use super::prompt::Prompt;
use super::terminal::Screen;
use super::views::frame;
use super::{LabError, Launch};
use crate::scenario::{self, BUILT_IN, PairsFile, Source};

struct Choice {
    source: Source,
    title: String,
    pairs: Option<PairsFile>,
}

struct Picker {
    choices: Vec<Choice>,
    /// Among those that hold the filter's text.
    cursor: Cursor,
    filter: Prompt,
    is_typing: bool,
    /// The start of the chosen file, or why it did not open.
    preview: Result<String, String>,
}

impl Picker {
    /// The folder's scenarios, its files of pairs, and the built-in scenarios.
    fn new() -> Self {
        let entries = std::fs::read_dir(".").into_iter().flatten().flatten();
        let mut files: Vec<PathBuf> = entries.map(|entry| entry.file_name().into()).collect();
        files.retain(|path| path.is_file());
        files.sort();
        let scenario = |source| Some(Choice { title: scenario::title(&source)?, source, pairs: None });
        let data = |pairs: PairsFile| Choice {
            source: Source::File(pairs.0.clone()),
            title: "data: opens its scenario, or writes one".to_owned(),
            pairs: Some(pairs),
        };
        let tomls = files.iter().filter(|path| path.extension().is_some_and(|it| it.eq_ignore_ascii_case("toml")));
        let mut choices: Vec<_> = tomls.cloned().map(Source::File).filter_map(scenario).collect();
        choices.extend(files.into_iter().map(PairsFile).filter(PairsFile::has_usual_name).map(data));
        choices.extend(BUILT_IN.iter().map(|it| Source::BuiltIn(it.name.to_owned())).filter_map(scenario));
        let (cursor, preview) = (Cursor::default(), Ok(String::new()));
        let mut picker = Self { choices, cursor, filter: Self::no_filter(), is_typing: false, preview };
        picker.look_at();
        picker
    }

    fn no_filter() -> Prompt {
        Prompt::new("find", "", "part of a name or a title")
    }

    fn listed(&self) -> Vec<&Choice> {
        let sought = self.filter.text().to_lowercase();
        let holds = |it: &&Choice| format!("{} {}", it.source.label(), it.title).to_lowercase().contains(&sought);
        self.choices.iter().filter(holds).collect()
    }

    fn chosen(&self) -> Option<&Choice> {
        self.listed().get(self.cursor.at).copied()
    }

    fn look_at(&mut self) {
        self.preview = match self.chosen() {
            None => Ok(String::new()),
            Some(Choice { pairs: Some(pairs), .. }) => pairs.head().map_err(|error| error.to_string()),
            Some(choice) => choice.source.text().map_err(|fault| fault.message),
        };
    }

    fn type_in_filter(&mut self, key: &str) {
        match key {
            "esc" | "^c" => (self.filter, self.is_typing) = (Self::no_filter(), false),
            "enter" => return self.is_typing = false,
            _ => self.filter.key(key),
        }
        self.cursor.at = 0;
        self.look_at();
    }

    fn draw(&mut self, canvas: &mut Canvas<'_>) {
        let area = canvas.area();
        let look = canvas.look;
        let height = (self.choices.len() + 2).min(usize::from(area.height) / 2) as u16;
        let parts = [Constraint::Length(1), Constraint::Length(height), Constraint::Fill(1), Constraint::Length(1)];
        let [header, list, preview, foot] = rows(area, parts);
        canvas.write(header, &Text::new(" translab", Ink::Accent).and("  For your own pairs: translab FILE", Ink::Dim));

        let inner = canvas.pane(list, "Scenarios", &self.filter.text(), true);
        let shown = self.cursor.window(self.listed().len(), inner.height.into());
        let listed = self.listed();
        let width = listed.iter().map(|choice| look.width(&choice.source.label())).max().unwrap_or(0).min(30);
        for (place, at) in shown.enumerate() {
            let Choice { source, title, .. } = listed[at];
            let line = Text::new(look.fit(&source.label(), width + 2), Ink::Strong).and(title, Ink::Plain);
            canvas.item(row(inner, place), line, at == self.cursor.at);
        }

        let is_built_in = self.chosen().is_some_and(|choice| matches!(choice.source, Source::BuiltIn(_)));
        let inner = canvas.pane(preview, "Text", if is_built_in { "built in" } else { "in this folder" }, false);
        let line = |line: &str| {
            let ink = if line.starts_with('#') { Ink::Dim } else { Ink::Plain };
            Text::new(format!(" {}", line.replace('\t', "    ")), ink)
        };
        let lines = match &self.preview {
            Ok(text) => text.lines().take(inner.height.into()).map(line).collect(),
            Err(why) => canvas.wrapped(why, inner.width, Ink::Bad),
        };
        canvas.lines(inner, &lines);
        match self.is_typing {
            true => self.filter.draw(canvas, foot),
            false => frame::hints(canvas, foot, &["↑ ↓ choose", "enter: open and train", "/ find", "q quit"]),
        }
    }
}

/// `None` if the user would rather quit.
pub fn choose(screen: &mut Screen, launch: &Launch) -> Result<Option<Lab>, LabError> {
    let mut picker = Picker::new();
    loop {
        screen.draw(|buffer| picker.draw(&mut Canvas::new(buffer, launch.look)))?;
        let Event::Key(key) = event::read()? else { continue };
        for key in keys::names(key) {
            match keys::action(&key, &[Scope::Everywhere]) {
                _ if picker.is_typing => picker.type_in_filter(&key),
                Some(Action::Back) if !picker.filter.text().is_empty() => picker.type_in_filter(&key),
                Some(Action::Quit | Action::Back) => return Ok(None),
                Some(Action::Suspend) => screen.suspend()?,
                Some(Action::Filter) => picker.is_typing = true,
                Some(Action::Go(step)) => {
                    picker.cursor.go(step, picker.listed().len());
                    picker.look_at();
                }
                _ if key == "enter" => match picker.chosen().map(|choice| launch.lab(choice.source.clone())) {
                    Some(Ok(lab)) => return Ok(Some(lab)),
                    Some(Err(error @ LabError::Fault(_))) => picker.preview = Err(error.briefly()),
                    Some(Err(error)) => picker.preview = Err(error.to_string()),
                    None => {}
                },
                _ => {}
            }
        }
    }
}
