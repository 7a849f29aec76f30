//! This process and its neighbours: their machine, their names and their clock.

use std::fs;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU32, Ordering};

use rustix::process::{Pid, test_kill_process};

/// Seconds since 1970, which is how the store writes times.
pub fn now() -> f64 {
    std::time::UNIX_EPOCH.elapsed().map_or(0.0, |time| time.as_millis() as f64 / 1e3)
}

pub fn host() -> String {
    rustix::system::uname().nodename().to_string_lossy().into_owned()
}

/// Where a process id means what it does here: this boot, and this container. Only Linux tells.
pub fn pid_space() -> Option<String> {
    let boot = fs::read_to_string("/proc/sys/kernel/random/boot_id").ok()?;
    let namespace = fs::read_link("/proc/self/ns/pid").ok()?;
    Some(format!("{} {}", boot.trim(), namespace.display()))
}

/// How the ids that this process gives begin. A process id alone comes round again.
static PREFIX: LazyLock<String> = LazyLock::new(|| {
    let host: String = host().chars().filter(char::is_ascii_alphanumeric).collect();
    format!("{:.0}-{host}-{}-", now() * 1e3, std::process::id())
});

/// A name that has never been given, on any machine.
pub fn unique_id() -> String {
    static GIVEN: AtomicU32 = AtomicU32::new(0);
    format!("{}{}", *PREFIX, GIVEN.fetch_add(1, Ordering::Relaxed))
}

pub fn is_own(id: &str) -> bool {
    id.starts_with(&*PREFIX)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ProcessState {
    Running,
    /// By Ctrl-Z or SIGSTOP.
    Suspended,
    Gone,
}

impl ProcessState {
    /// Of a process on this machine. Without `/proc`, any that exists is running.
    pub fn of(pid: Pid) -> Self {
        if test_kill_process(pid) == Err(rustix::io::Errno::SRCH) {
            return Self::Gone;
        }
        let stat = fs::read_to_string(format!("/proc/{}/stat", pid.as_raw_nonzero())).unwrap_or_default();
        match stat.rsplit_once(") ").and_then(|(_, fields)| fields.chars().next()) {
            Some('T') => Self::Suspended,
            Some('Z' | 'X') => Self::Gone,
            _ => Self::Running,
        }
    }
}
