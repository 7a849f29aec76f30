//! This process: its machine, its name and its clock.

/// Seconds since 1970, which is how the store writes times.
pub fn now() -> f64 {
    std::time::UNIX_EPOCH.elapsed().map_or(0.0, |time| time.as_millis() as f64 / 1e3)
}

pub fn host() -> String {
    rustix::system::uname().nodename().to_string_lossy().into_owned()
}

/// A name that no other process on any machine has.
pub fn unique_id() -> String {
    let host: String = host().chars().filter(char::is_ascii_alphanumeric).collect();
    format!("{:.0}-{host}-{}", now() * 1e3, std::process::id())
}
