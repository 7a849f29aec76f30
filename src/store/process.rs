//! What identifies a process, and whether one is still running.

use std::fs;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU32, Ordering};

use rustix::process::{Pid, test_kill_process};
use sysinfo::{Process, ProcessStatus};

use crate::memory::of_process;

/// Seconds since 1970, which is how the store writes times.
pub fn now() -> f64 {
    std::time::UNIX_EPOCH.elapsed().map_or(0.0, |time| time.as_millis() as f64 / 1e3)
}

pub fn host() -> String {
    rustix::system::uname().nodename().to_string_lossy().into_owned()
}

/// This boot and this container, outside which our process ids mean nothing. Only Linux tells them.
pub fn pid_space() -> Option<String> {
    let boot = fs::read_to_string("/proc/sys/kernel/random/boot_id").ok()?;
    let namespace = fs::read_link("/proc/self/ns/pid").ok()?;
    Some(format!("{} {}", boot.trim(), namespace.display()))
}

/// The start of every id that this process makes. It holds the time, because process ids are reused.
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
    /// Of a process on this machine. One that exists, but whose status is hidden from us, counts as running.
    pub fn of(pid: Pid) -> Self {
        if test_kill_process(pid) == Err(rustix::io::Errno::SRCH) {
            return Self::Gone;
        }
        match of_process(pid.as_raw_nonzero().get().unsigned_abs(), Process::status) {
            Some(ProcessStatus::Stop) => Self::Suspended,
            Some(ProcessStatus::Zombie | ProcessStatus::Dead) => Self::Gone,
            _ => Self::Running,
        }
    }
}

#[cfg(test)]
mod tests {
    use rustix::process::{Signal, WaitId, WaitIdOptions, kill_process, waitid};

    use super::*;

    #[test]
    fn a_process_is_seen_to_run_to_be_suspended_and_to_end() {
        let mut child = std::process::Command::new("sleep").arg("60").spawn().unwrap();
        let pid = Pid::from_child(&child);
        let after = |signal, change| {
            kill_process(pid, signal).unwrap();
            waitid(WaitId::Pid(pid), change | WaitIdOptions::NOWAIT).unwrap();
            ProcessState::of(pid)
        };
        let states = [
            ProcessState::of(pid),
            after(Signal::STOP, WaitIdOptions::STOPPED),
            after(Signal::KILL, WaitIdOptions::EXITED),
        ];
        child.wait().unwrap();
        assert_eq!(states, [ProcessState::Running, ProcessState::Suspended, ProcessState::Gone]);
    }
}
