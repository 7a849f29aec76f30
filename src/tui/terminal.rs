//! Taking the terminal, drawing on it, and giving it back on every way out.

use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use crossterm::terminal::{self, Clear, ClearType, EnterAlternateScreen, LeaveAlternateScreen};
use crossterm::{cursor, event, execute, queue};
use ratatui::backend::{Backend, CrosstermBackend};
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::process::{Signal, kill_current_process_group};
use signal_hook::consts::{SIGCONT, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGWINCH};

/// What frames that no key asked for may send, so that a slow link keeps up.
const BYTES_PER_SECOND: f64 = 8_000.0;
/// A larger window is used only this far.
const MAX_SIDE: u16 = 1_000;
const LOOK_FOR_HANG_UP_EVERY: Duration = Duration::from_millis(100);

static IS_TAKEN: AtomicBool = AtomicBool::new(false);
/// Something else has written on the screen since the last frame.
static IS_SPOILED: AtomicBool = AtomicBool::new(false);

fn take() -> io::Result<()> {
    let _alone = io::stdout().lock();
    IS_TAKEN.store(true, Ordering::SeqCst);
    terminal::enable_raw_mode()?;
    execute!(io::stdout(), EnterAlternateScreen, cursor::Hide, event::EnableBracketedPaste)
}

/// The terminal may be gone, so failures are of no use to anyone.
fn give_back() {
    let _alone = io::stdout().lock();
    if IS_TAKEN.swap(false, Ordering::SeqCst) {
        let _ = terminal::disable_raw_mode();
        let _ = execute!(io::stdout(), event::DisableBracketedPaste, LeaveAlternateScreen, cursor::Show);
    }
}

/// After a stop from outside, the shell has set the terminal's modes to its own liking.
fn take_again() -> io::Result<()> {
    let _alone = io::stdout().lock();
    if IS_TAKEN.load(Ordering::SeqCst) {
        // crossterm sets no mode that it believes to be set.
        terminal::disable_raw_mode()?;
        take()?;
        IS_SPOILED.store(true, Ordering::SeqCst);
        // Wakes the reader of keys, so that a frame is drawn.
        signal_hook::low_level::raise(SIGWINCH)?;
    }
    Ok(())
}

/// macOS reports a hang-up only to one who asks for input, so this cannot wait for it: a key would end the wait.
fn has_hung_up() -> bool {
    let stdin = io::stdin();
    let mut watched = [PollFd::new(&stdin, PollFlags::IN)];
    rustix::event::poll(&mut watched, Some(&Timespec::default())).is_ok()
        && watched[0].revents().contains(PollFlags::HUP)
}

/// A serial line, or a container's terminal at its start, says that it is 0 by 0.
fn size() -> io::Result<(u16, u16)> {
    let (width, height) = terminal::size()?;
    let side = |cells: u16, variable: &str, usual: u16| {
        let told = std::env::var(variable).ok().and_then(|text| text.parse().ok());
        [Some(cells), told].into_iter().flatten().find(|&cells| cells > 0).unwrap_or(usual).min(MAX_SIDE)
    };
    Ok((side(width, "COLUMNS", 80), side(height, "LINES", 24)))
}

/// The lab holds nothing that is not in the store, so it can leave from any thread at any time.
fn leave_on(signal: i32) -> ! {
    let _no_more_frames = io::stdout().lock();
    give_back();
    std::process::exit(128 + signal)
}

fn guard_the_exits() -> io::Result<()> {
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        give_back();
        report(panic);
    }));
    let mut signals = signal_hook::iterator::Signals::new([SIGHUP, SIGTERM, SIGINT, SIGQUIT, SIGCONT])?;
    std::thread::spawn(move || {
        for signal in signals.forever() {
            match signal {
                SIGCONT => take_again().unwrap_or_else(|_| leave_on(SIGHUP)),
                // While an editor has the terminal, its keys' signals are meant for it.
                SIGINT | SIGQUIT if !IS_TAKEN.load(Ordering::SeqCst) => {}
                _ => leave_on(signal),
            }
        }
    });
    // Not every hang-up brings a signal, and the reader of keys would spin on a dead terminal.
    std::thread::spawn(|| {
        while !has_hung_up() {
            std::thread::sleep(LOOK_FOR_HANG_UP_EVERY);
        }
        leave_on(SIGHUP)
    });
    Ok(())
}

pub struct Screen {
    shown: Buffer,
    rested_at: Instant,
}

impl Screen {
    pub fn open() -> io::Result<Self> {
        // Under NO_COLOR crossterm would reset bold and reverse too; the theme sees to colours.
        crossterm::style::force_color_output(true);
        guard_the_exits()?;
        let screen = Self { shown: Buffer::default(), rested_at: Instant::now() };
        take().map(|()| screen)
    }

    /// Sends the cells that differ from the last frame, and so nothing if none does.
    pub fn draw(&mut self, paint: impl FnOnce(&mut Buffer)) -> io::Result<()> {
        if IS_SPOILED.swap(false, Ordering::SeqCst) {
            self.forget();
        }
        let (width, height) = size()?;
        let mut next = Buffer::empty(Rect::new(0, 0, width, height));
        paint(&mut next);
        let mut bytes = Vec::new();
        if next.area != self.shown.area {
            queue!(bytes, Clear(ClearType::All))?;
            self.shown = Buffer::empty(next.area);
        }
        if next != self.shown {
            CrosstermBackend::new(&mut bytes).draw(self.shown.diff(&next).into_iter())?;
        }
        self.shown = next;
        self.rested_at = Instant::now() + Duration::from_secs_f64(bytes.len() as f64 / BYTES_PER_SECOND);
        let mut out = io::stdout().lock();
        out.write_all(&bytes)?;
        out.flush()
    }

    /// Whether the link has had time for the last frame.
    pub fn is_rested(&self) -> bool {
        Instant::now() >= self.rested_at
    }

    /// Has the next frame drawn whole.
    pub fn forget(&mut self) {
        self.shown = Buffer::default();
    }

    /// Lets another program have the terminal for a while.
    pub fn lend<T>(&mut self, guest: impl FnOnce() -> T) -> io::Result<T> {
        give_back();
        let result = guest();
        self.forget();
        take().map(|()| result)
    }

    /// Stops the whole job, as the terminal would. The shell waits for a script that started the lab, too.
    pub fn suspend(&mut self) -> io::Result<()> {
        Ok(self.lend(|| kill_current_process_group(Signal::TSTP))??)
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        give_back();
    }
}
