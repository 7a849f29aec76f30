//! How large an array the cluster allows.

use super::command::{SlurmError, call, command};

/// Slurm's own default, for when the cluster cannot be asked.
pub const USUAL_MAX_ARRAY_SIZE: usize = 1_001;

/// The most tasks that an array may have; 0 if the cluster allows no arrays.
pub fn max_array_tasks() -> Result<usize, SlurmError> {
    Ok(array_limit(&call(command("scontrol").args(["show", "config"]), "")?.out))
}

/// Indices must be under `MaxArraySize`, and `max_array_tasks` may cap their number further.
fn array_limit(config: &str) -> usize {
    let config = config.to_lowercase();
    let value = |key: &str| {
        let after = config.split_once(key)?.1.trim_start_matches([' ', '=']);
        after.split(|c: char| !c.is_ascii_digit()).next()?.parse::<usize>().ok()
    };
    value("maxarraysize").unwrap_or(USUAL_MAX_ARRAY_SIZE).min(value("max_array_tasks").unwrap_or(usize::MAX))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fuzz_configurations() {
        let seed = "MaxArraySize = 4001\nSchedulerParameters = bf_continue,max_array_tasks=300\n";
        crate::fuzz::fuzz(&[seed.into()], "= , İ", |bytes| array_limit(&String::from_utf8_lossy(bytes)) == 300);
    }

    #[test]
    fn the_lower_of_the_two_limits_holds() {
        assert_eq!(array_limit("MaxArraySize            = 4\nMaxJobCount = 10000\n"), 4);
        assert_eq!(
            array_limit("MaxArraySize = 4001\nSchedulerParameters = bf_continue,max_array_tasks=300,x=1\n"),
            300
        );
        assert_eq!(array_limit("MaxArraySize = 0\n"), 0);
    }
}
