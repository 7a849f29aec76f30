//! A program in a real pseudo-terminal, and what a user would see of it.

use std::io::{Read, Write};
use std::process::Command;
use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::time::Duration;

use portable_pty::{Child, CommandBuilder, MasterPty, PtySize};

pub struct Seen {
    pub parser: vt100::Parser,
    pub bytes: Vec<u8>,
}

pub struct Terminal {
    master: Box<dyn MasterPty + Send>,
    keyboard: Box<dyn Write + Send>,
    child: Box<dyn Child + Send + Sync>,
    seen: Arc<(Mutex<Seen>, Condvar)>,
    /// The terminal's modes before the program started.
    modes: String,
}

fn side(cells: u16) -> std::num::NonZeroU16 {
    cells.try_into().unwrap()
}

fn size(cols: u16, rows: u16) -> PtySize {
    PtySize { rows, cols, ..PtySize::default() }
}

impl Terminal {
    pub fn open(command: &Command, columns: u16, rows: u16) -> Self {
        let mut builder = CommandBuilder::new(command.get_program());
        builder.args(command.get_args());
        builder.cwd(command.get_current_dir().unwrap());
        builder.env("LC_ALL", "C.UTF-8");
        builder.env("TERM", "xterm");
        ["NO_COLOR", "VISUAL"].into_iter().for_each(|name| builder.env_remove(name));
        for (name, value) in command.get_envs() {
            match value {
                Some(value) => builder.env(name, value),
                None => builder.env_remove(name),
            }
        }
        let pty = portable_pty::native_pty_system().openpty(size(columns, rows)).unwrap();
        let modes = format!("{:?}", pty.master.get_termios());
        let child = pty.slave.spawn_command(builder).unwrap();
        let seen = Seen { parser: vt100::Parser::new(side(rows), side(columns), 0), bytes: Vec::new() };
        let seen = Arc::new((Mutex::new(seen), Condvar::new()));
        let mut reader = pty.master.try_clone_reader().unwrap();
        let shared = seen.clone();
        std::thread::spawn(move || {
            let mut chunk = vec![0; 1 << 16];
            while let Ok(count @ 1..) = reader.read(&mut chunk) {
                let mut seen = shared.0.lock().unwrap();
                seen.parser.process(&chunk[..count]);
                seen.bytes.extend(&chunk[..count]);
                shared.1.notify_all();
            }
        });
        Self { keyboard: pty.master.take_writer().unwrap(), master: pty.master, child, seen, modes }
    }

    pub fn seen(&self) -> MutexGuard<'_, Seen> {
        self.seen.0.lock().unwrap()
    }

    pub fn text(&self) -> String {
        self.seen().parser.screen().contents()
    }

    pub fn pid(&self) -> u32 {
        self.child.process_id().unwrap()
    }

    pub fn keys(&mut self, keys: &str) {
        self.keyboard.write_all(keys.as_bytes()).unwrap();
    }

    pub fn resize(&self, columns: u16, rows: u16) {
        self.seen().parser.screen_mut().set_size(side(rows), side(columns));
        self.master.resize(size(columns, rows)).unwrap();
    }

    /// The limit only keeps a failure from hanging.
    #[track_caller]
    pub fn until(&self, what: &str, holds: impl Fn(&vt100::Screen) -> bool) {
        let lacks = |seen: &mut Seen| !holds(seen.parser.screen());
        let (seen, waited) = self.seen.1.wait_timeout_while(self.seen(), Duration::from_secs(120), lacks).unwrap();
        let screen = seen.parser.screen().contents();
        drop(seen);
        assert!(!waited.timed_out(), "the screen never showed {what}:\n{screen}");
    }

    #[track_caller]
    pub fn shows(&self, text: &str) {
        self.until(text, |screen| screen.contents().contains(text));
    }

    pub fn wait(&mut self) -> u32 {
        super::eventually("the program ends", || self.child.try_wait().unwrap().is_some());
        self.child.wait().unwrap().exit_code()
    }

    /// Waits for the program's end, checks that the terminal is as it was found, and gives the exit code.
    #[track_caller]
    pub fn ends_cleanly(&mut self) -> u32 {
        let code = self.wait();
        self.until("the first screen again", |screen| !screen.alternate_screen() && !screen.hide_cursor());
        assert_eq!(format!("{:?}", self.master.get_termios()), self.modes);
        code
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        if let Ok(None) = self.child.try_wait() {
            let _ = self.child.kill();
            let _ = self.child.wait();
        }
    }
}
