//! The lab: a screen that reads the store and steers workers.

mod actions;
mod background;
mod cursor;
mod draw;
mod forecast;
mod keys;
mod lab;
mod launch;
mod logs;
mod look;
mod panes;
mod picker;
mod prompt;
mod run_list;
mod study;
mod summary;
mod terminal;
#[cfg(test)]
mod tests;
mod views;

use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use crossterm::event::{self, Event};
use draw::Canvas;
use keys::{Action, Scope};
use lab::{Effect, Lab};
pub use launch::{Launch, Preferences};
use look::Look;
use terminal::Screen;

use crate::fault::Fault;
use crate::runner::RunnerError;
use crate::scenario::{Diagnostics, Source};
use crate::slurm::SlurmError;
use crate::store::StoreError;

#[derive(Debug, thiserror::Error)]
pub enum LabError {
    #[error(transparent)]
    Scenario(#[from] Diagnostics),
    #[error(transparent)]
    Fault(#[from] Fault),
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    Runner(#[from] RunnerError),
    #[error("{0}. Slurm may still have these runs, so the lab starts no worker here")]
    Slurm(#[from] SlurmError),
    #[error("the terminal failed: {0}")]
    Terminal(#[from] std::io::Error),
}

impl LabError {
    /// For the foot of the screen.
    fn briefly(&self) -> String {
        let (message, help) = match self {
            Self::Scenario(Diagnostics(all)) if !all.is_empty() => (all[0].message.clone(), all[0].help.as_ref()),
            Self::Fault(fault) => (fault.message.clone(), fault.help.as_ref()),
            other => (other.to_string(), None),
        };
        help.map_or(message.clone(), |help| format!("{message}; {help}"))
    }
}

/// How often the store and the scenario's files are looked at.
const TICK: Duration = Duration::from_millis(200);
/// How often slow work is asked whether it is done.
const GLANCE: Duration = Duration::from_millis(5);

/// Runs the lab until the user quits. Gives the scenario, if its training goes on.
pub fn open(launch: Launch) -> Result<Option<Source>, LabError> {
    let given = launch.source.clone().map(|source| launch.lab(source)).transpose()?;
    let mut screen = Screen::open()?;
    let lab = if given.is_some() { given } else { picker::choose(&mut screen, &launch)? };
    let Some(mut lab) = lab else { return Ok(None) };
    attend(&mut lab, &mut screen, launch.look)?;
    Ok(lab.is_training().then(|| lab.study.plan.request.source.clone()))
}

/// A key or a save is answered at once. What the store brings is drawn when the link has room for it.
fn attend(lab: &mut Lab, screen: &mut Screen, look: Look) -> Result<(), LabError> {
    let mut tick_at = Instant::now();
    let mut is_stale = false;
    let mut is_asked = true;
    let mut key_at = Instant::now();
    while !lab.has_stopped() {
        if Instant::now() >= tick_at || lab.study.has_read() {
            let readings = lab.study.readings;
            is_stale |= lab.tick();
            is_asked |= lab.study.readings != readings;
            tick_at = Instant::now() + TICK;
        }
        let has_news = lab.refresh();
        is_stale |= has_news;
        // Slow work that a key set going is part of its answer.
        is_asked |= has_news && key_at.elapsed() < TICK;
        if is_asked || (is_stale && screen.is_rested()) {
            screen.draw(|buffer| lab.draw(&mut Canvas::new(buffer, look)))?;
            is_stale = false;
            is_asked = false;
        }
        let mut patience = if lab.is_busy() { GLANCE } else { tick_at.saturating_duration_since(Instant::now()) };
        // Moves and typing that have piled up get one frame between them. Any other key may change the panes, which
        // must be laid out before they take the next.
        let mut may_pile = true;
        while may_pile && event::poll(std::mem::take(&mut patience))? {
            is_asked = true;
            key_at = Instant::now();
            let effect = match event::read()? {
                Event::Key(key) => {
                    let names = keys::names(key);
                    let effect = names.iter().filter_map(|key| lab.press(key)).last();
                    let is_move = |key: &String| matches!(keys::action(key, &[Scope::Everywhere]), Some(Action::Go(_)));
                    may_pile = lab.dialogue.is_some() || names.iter().all(is_move);
                    effect
                }
                Event::Paste(text) => {
                    lab.paste(&text);
                    None
                }
                _ => Some(Effect::Redraw),
            };
            match effect {
                Some(Effect::Quit) => return Ok(()),
                Some(Effect::Edit(path, line)) => screen.lend(|| edit(lab, &path, line))?,
                Some(Effect::Suspend) => screen.suspend()?,
                Some(Effect::Redraw) => screen.forget(),
                None => {}
            }
        }
    }
    Ok(())
}

/// Each save in the editor is acted on while the editor is still open.
fn edit(lab: &mut Lab, path: &Path, line: usize) {
    let ended = editor_command(path, line).spawn().and_then(|mut editor| {
        loop {
            if let Some(status) = editor.try_wait()? {
                return Ok(status);
            }
            std::thread::sleep(TICK / 2);
            lab.tick();
        }
    });
    match ended {
        Ok(status) if status.success() => {}
        Ok(status) => lab.say(Err(format!("The editor failed ({status}). Set VISUAL or EDITOR to one you have."))),
        Err(error) => lab.say(Err(format!("The editor did not start: {error}."))),
    }
}

/// Opens `path` at `line` in `$VISUAL` or `$EDITOR`, which may hold arguments of their own.
fn editor_command(path: &Path, line: usize) -> Command {
    let chosen = ["VISUAL", "EDITOR"].into_iter().filter_map(|name| std::env::var(name).ok());
    let editor = chosen.into_iter().find(|editor| !editor.trim().is_empty()).unwrap_or_else(|| "vi".to_owned());
    let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let mut with_line = path.clone().into_os_string();
    with_line.push(format!(":{line}"));
    let mut command = Command::new("sh");
    command.arg("-c").arg(format!("{editor} \"$@\"")).arg("sh");
    match editor.split_whitespace().next().and_then(|program| program.rsplit('/').next()) {
        Some("code" | "codium") => command.arg("--goto").arg(with_line),
        Some("subl" | "zed") => command.arg(with_line),
        _ => command.arg(format!("+{line}")).arg(path),
    };
    command
}
