//! The lab: a screen that reads the store and steers workers.

mod actions;
mod config;
mod cursor;
mod draw;
mod editor;
mod error;
mod histories;
mod ids;
mod job;
mod keys;
mod lab;
mod later;
mod launch;
mod look;
mod panes;
mod picker;
mod prompt;
mod replay;
mod roster;
mod study;
mod terminal;
#[cfg(test)]
mod tests;
mod views;

use std::path::Path;
use std::time::{Duration, Instant};

pub use config::Preferences;
use crossterm::event::{self, Event};
use draw::Canvas;
pub use error::LabError;
use lab::{Effect, Lab};
pub use launch::Launch;
use look::Look;
use terminal::Screen;

use crate::scenario::Source;

/// How often the store and the scenario's files are looked at.
const TICK: Duration = Duration::from_millis(200);
/// How often slow work is asked whether it is done.
const GLANCE: Duration = Duration::from_millis(5);

/// Runs the lab until the user quits. Gives the scenario, if its training goes on.
pub fn open(launch: Launch) -> Result<Option<Source>, LabError> {
    let given = launch.source.clone().map(|source| launch.study(source)).transpose()?;
    let mut screen = Screen::open()?;
    let study = if given.is_some() { given } else { picker::choose(&mut screen, &launch)? };
    let Some(mut lab) = study.map(Lab::new) else { return Ok(None) };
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
        // Keys that have piled up get one frame between them.
        while event::poll(std::mem::take(&mut patience))? {
            is_asked = true;
            key_at = Instant::now();
            let effect = match event::read()? {
                Event::Key(key) => lab.press(&keys::name(key)),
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
    let ended = editor::command(path, line).spawn().and_then(|mut editor| {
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
