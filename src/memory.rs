//! How much memory this process may take.

use rustix::process::{Resource, getrlimit};
use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessesToUpdate, System};

/// Growing lists reserve addresses that they never fill, so only this share of a limit on addresses can be used.
const OF_ADDRESSES: f64 = 0.75;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Limit {
    pub bytes: u64,
    /// As in "this machine".
    pub setter: &'static str,
}

/// Asks the system about one process, and looks at no other. `None` if the system does not tell.
pub fn of_process<T>(pid: u32, ask: impl FnOnce(&Process) -> T) -> Option<T> {
    let pid = Pid::from_u32(pid);
    let mut system = System::new().ok()?;
    let wanted = ProcessRefreshKind::nothing().without_tasks().with_memory();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, wanted);
    system.process(pid).map(ask)
}

/// `None` if the system does not tell its memory.
fn machine() -> Option<System> {
    let mut system = System::new().ok()?;
    system.refresh_memory();
    Some(system).filter(|system| system.total_memory() > 0)
}

/// The lowest limit on the process's control group and those above it. A group without memory accounting of its
/// own shows none, but a container's limit still stands at the root.
fn of_control_groups() -> Option<u64> {
    let own = of_process(std::process::id(), Process::cgroup_limits).flatten();
    own.or_else(|| machine()?.cgroup_limits()).map(|limits| limits.total_memory)
}

/// Some clusters watch a job's memory without a control group. Slurm counts in MiB, and 0 means all.
fn of_slurm_job() -> Option<u64> {
    let number = |name| std::env::var(name).ok()?.parse::<u64>().ok().filter(|&number| number > 0);
    let by_core = || Some(number("SLURM_MEM_PER_CPU")?.saturating_mul(number("SLURM_CPUS_ON_NODE")?));
    number("SLURM_MEM_PER_NODE").or_else(by_core).map(|mebibytes| mebibytes.saturating_mul(1 << 20))
}

pub fn tightest() -> Option<Limit> {
    let of_addresses = |resource| getrlimit(resource).current.map(|bytes| (bytes as f64 * OF_ADDRESSES) as u64);
    let limits = [
        (machine().map(|machine| machine.total_memory()), "this machine"),
        (of_control_groups(), "this job's or container's limit"),
        (of_slurm_job(), "this Slurm job's limit"),
        (of_addresses(Resource::As), "`ulimit -v`"),
        (of_addresses(Resource::Data), "`ulimit -d`"),
    ];
    limits
        .into_iter()
        .filter_map(|(bytes, setter)| Some(Limit { bytes: bytes?, setter }))
        .min_by_key(|limit| limit.bytes)
}

/// What the process holds already.
pub fn held() -> u64 {
    of_process(std::process::id(), Process::memory).unwrap_or(0)
}

/// What other programs leave free just now.
pub fn available() -> Option<u64> {
    machine().map(|machine| machine.available_memory())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[cfg(target_os = "linux")]
    fn the_figures_are_in_bytes_and_no_limit_is_above_the_machines() {
        let info = std::fs::read_to_string("/proc/meminfo").unwrap();
        let total = 1_024 * info.split_whitespace().nth(1).unwrap().parse::<u64>().unwrap();
        assert_eq!(machine().unwrap().total_memory(), total);
        for bytes in [held(), available().unwrap(), tightest().unwrap().bytes] {
            assert!((1_000_000..=total).contains(&bytes), "{bytes} of {total}");
        }
    }
}
