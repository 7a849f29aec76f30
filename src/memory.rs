//! How much memory this process may take.

use std::fs;
use std::path::Path;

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

/// The files that limit a control group. Past `memory.high` a process is not killed, but slowed to a crawl.
const GROUP_LIMITS: [&str; 3] = ["memory.max", "memory.high", "memory.limit_in_bytes"];

/// The lowest limit on a process's control group and on those above it, given its folder in `/proc`. `sysinfo` knows
/// no `memory.high`, and gives up at a group without a memory controller of its own.
fn of_control_groups(process: &Path) -> Option<u64> {
    let read = |path: &Path| fs::read(path).ok().map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    let (groups, mounts) = (read(&process.join("cgroup"))?, read(&process.join("mountinfo"))?);
    // Version 2 has one hierarchy, which names no controller.
    let group_of = |controller: &str| {
        groups.lines().find_map(|line| {
            let (controllers, group) = line.split_once(':')?.1.split_once(':')?;
            controllers.split(',').any(|name| name == controller).then_some(Path::new(group))
        })
    };
    let lowest_in = |mount: &str| {
        let fields: Vec<_> = mount.split(' ').collect();
        let [_, _, _, root, folder, .., "-", kind, _, options] = fields[..] else { return None };
        let group = match kind {
            "cgroup2" => group_of("")?,
            "cgroup" if options.split(',').any(|option| option == "memory") => group_of("memory")?,
            _ => return None,
        };
        // A container may have mounted only its own part of the hierarchy.
        let [root, folder] = [root, folder].map(|path| path.replace(r"\040", " ").replace(r"\134", r"\"));
        let enclosing = group.strip_prefix(root).ok()?.ancestors().map(|group| Path::new(&folder).join(group));
        let files = enclosing.flat_map(|group| GROUP_LIMITS.map(|name| group.join(name)));
        files.filter_map(|file| read(&file)?.trim().parse().ok()).min()
    };
    mounts.lines().filter_map(lowest_in).min()
}

/// Some clusters watch a job's memory without a control group. Slurm counts in MiB, and 0 means all.
fn of_slurm_job() -> Option<u64> {
    let number = |name| std::env::var(name).ok()?.parse::<u64>().ok().filter(|&number| number > 0);
    let by_core = || Some(number("SLURM_MEM_PER_CPU")?.saturating_mul(number("SLURM_CPUS_ON_NODE")?));
    // Slurm sets only one. If there are two, either may be left from the job in which this one was submitted,
    // and the larger refuses no run that fits.
    number("SLURM_MEM_PER_NODE").max(by_core()).map(|mebibytes| mebibytes.saturating_mul(1 << 20))
}

pub fn tightest() -> Option<Limit> {
    let of_addresses = |resource| getrlimit(resource).current.map(|bytes| (bytes as f64 * OF_ADDRESSES) as u64);
    let limits = [
        (machine().map(|machine| machine.total_memory()), "this machine"),
        (of_control_groups(Path::new("/proc/self")), "this job's or container's limit"),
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

    /// The limit of a process in these groups, where `root` of the hierarchy is mounted and holds these files.
    fn limit(groups: &str, root: &str, kind: &str, files: &[(&str, &str)]) -> Option<u64> {
        let folder = tempfile::tempdir().unwrap();
        let mount = folder.path().join("control groups");
        for (name, text) in files {
            fs::create_dir_all(mount.join(name).parent().unwrap()).unwrap();
            fs::write(mount.join(name), format!("{text}\n")).unwrap();
        }
        let mount = mount.display().to_string().replace(' ', r"\040");
        let mounts = format!("22 1 8:1 / / rw - ext4 /dev/sda1 rw\n30 22 0:26 {root} {mount} rw shared:4 - {kind}\n");
        fs::write(folder.path().join("mountinfo"), mounts).unwrap();
        fs::write(folder.path().join("cgroup"), groups).unwrap();
        of_control_groups(folder.path())
    }

    #[test]
    fn the_lowest_limit_of_all_enclosing_control_groups_holds() {
        let of_step = |files: &[_]| limit("0::/user/job/step\n", "/", "cgroup2 cgroup2 rw", files);
        assert_eq!(of_step(&[("user/job/step/memory.max", "900"), ("user/job/step/memory.high", "700")]), Some(700));
        assert_eq!(of_step(&[("user/job/step/memory.max", "900"), ("user/memory.high", "500")]), Some(500));
        // The step has no memory controller.
        assert_eq!(of_step(&[("user/job/memory.max", "300"), ("user/job/memory.high", "max")]), Some(300));
        assert_eq!(of_step(&[("user/job/step/memory.max", "max"), ("user/other/memory.max", "1")]), None);

        let in_container = [("memory.limit_in_bytes", "800"), ("job/memory.limit_in_bytes", "600")];
        let groups = "5:cpu:/elsewhere\n4:blkio,memory:/docker/1/job\n0::/\n";
        assert_eq!(limit(groups, "/docker/1", "cgroup cgroup rw,blkio,memory", &in_container), Some(600));
    }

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
