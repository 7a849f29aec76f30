//! How much memory this process may take.

use std::fs;
use std::path::Path;

use rustix::process::{Resource, getrlimit};

/// Growing lists reserve addresses that they never fill, so only this much of such a limit can be used.
const OF_ADDRESSES: f64 = 0.75;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Limit {
    pub bytes: u64,
    /// As in "this machine".
    pub setter: &'static str,
}

/// A limit that cannot be read, as on a system without `/proc`, is not known.
fn text(path: impl AsRef<Path>) -> String {
    fs::read_to_string(path).unwrap_or_default()
}

/// From a line such as "MemTotal:  8000 kB".
fn field(file: &str, name: &str) -> Option<u64> {
    let line = file.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(':'))?;
    line.trim().trim_end_matches(" kB").parse::<u64>().ok().map(|kilobytes| kilobytes * 1_024)
}

/// The lowest limit on the process's control groups and those above them, in either version of cgroups.
fn of_control_groups(memberships: &str, mount: &Path) -> Option<u64> {
    let mut limits = Vec::new();
    for line in memberships.lines() {
        let (hierarchy, file, group) = match line.splitn(3, ':').collect::<Vec<_>>()[..] {
            [_, "", group] => ("", "memory.max", group),
            [_, "memory", group] => ("memory", "memory.limit_in_bytes", group),
            _ => continue,
        };
        for group in Path::new(group.trim_start_matches('/')).ancestors() {
            limits.extend(text(mount.join(hierarchy).join(group).join(file)).trim().parse::<u64>());
        }
    }
    limits.into_iter().min()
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
        (field(&text("/proc/meminfo"), "MemTotal"), "this machine"),
        (of_control_groups(&text("/proc/self/cgroup"), Path::new("/sys/fs/cgroup")), "this job's or container's limit"),
        (of_slurm_job(), "this Slurm job's limit"),
        (of_addresses(Resource::As), "`ulimit -v`"),
        (of_addresses(Resource::Data), "`ulimit -d`"),
    ];
    limits.into_iter().filter_map(|(bytes, setter)| Some(Limit { bytes: bytes?, setter })).min()
}

/// What the process holds already.
pub fn held() -> u64 {
    field(&text("/proc/self/status"), "VmRSS").unwrap_or(0)
}

/// What other programs leave free just now.
pub fn available() -> Option<u64> {
    field(&text("/proc/meminfo"), "MemAvailable")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_group_is_bound_by_the_groups_above_it() {
        let mount = tempfile::tempdir().unwrap();
        let files = [
            ("job/memory.max", "4000\n"),
            ("job/step/memory.max", "max\n"),
            ("memory/memory.limit_in_bytes", "9223372036854771712\n"),
            ("memory/old/memory.limit_in_bytes", "300\n"),
        ];
        for (name, limit) in files {
            let path = mount.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, limit).unwrap();
        }
        assert_eq!(of_control_groups("0::/job/step\n", mount.path()), Some(4_000));
        assert_eq!(of_control_groups("4:memory:/old\n1:cpu:/job\n0::/\n", mount.path()), Some(300));
        assert_eq!(of_control_groups("0::/\n", mount.path()), None);
    }
}
