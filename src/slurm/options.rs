//! Reading options for sbatch as it does, however they are spelled.

use crate::fault::Fault;

/// The options of sbatch that would undo what translab relies on: long name, letter, and why.
const REFUSED: [(&str, Option<char>, &str); 9] = [
    ("job-name", Some('J'), "translab finds its jobs by their name; label them with --sbatch=--comment=TEXT"),
    (
        "array",
        Some('a'),
        "each task has its share of the runs; give their number with --array N, and how many may run at once with --throttle N",
    ),
    ("wrap", None, "it would replace the batch script"),
    ("quiet", Some('Q'), "sbatch would not name the job"),
    ("test-only", None, NO_JOB),
    ("help", Some('h'), NO_JOB),
    ("usage", Some('u'), NO_JOB),
    ("version", Some('V'), NO_JOB),
    ("", None, "sbatch would take it for the batch script; write each option as --name=value"),
];
const NO_JOB: &str = "no job would be submitted; to see the script, use --dry-run";
/// sbatch's letters that take no value, and so may have others behind them, as in `-HJname`.
const SWITCHES: &str = "HOQVWhsuv";

pub const CORES: &str = "cpus-per-task";
pub const CORES_PER_GPU: &str = "cpus-per-gpu";
pub const CLUSTERS: &str = "clusters";

/// The options that translab reads, or has a key for: long name, letter, and what it sets. sbatch refuses two
/// different options that set the same thing.
const KNOWN: [(&str, Option<char>, &str); 9] = [
    ("partition", Some('p'), "partition"),
    ("account", Some('A'), "account"),
    ("time", Some('t'), "time"),
    ("mem", None, "memory"),
    ("mem-per-cpu", None, "memory"),
    ("mem-per-gpu", None, "memory"),
    (CORES, Some('c'), "cores"),
    (CORES_PER_GPU, None, "cores"),
    (CLUSTERS, Some('M'), "clusters"),
];

/// Options for sbatch. Of the known ones that set the same thing, only the last is kept.
#[derive(Debug, Default)]
pub struct SbatchOptions {
    /// Long names and values.
    known: Vec<(&'static str, String)>,
    others: Vec<String>,
}

impl SbatchOptions {
    pub fn set(&mut self, name: &'static str, value: String) {
        let subject = |name| KNOWN.iter().find(|known| known.0 == name).map(|known| known.2);
        self.known.retain(|&(other, _)| subject(other) != subject(name));
        self.known.push((name, value));
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.known.iter().find(|known| known.0 == name).map(|known| known.1.as_str())
    }

    /// Takes in the words of a command line.
    pub fn read(&mut self, words: &[String]) -> Result<(), Fault> {
        check(words)?;
        let mut words = words.iter();
        while let Some(word) = words.next() {
            let Some((switches, name, value)) = known(word) else {
                self.others.push(word.clone());
                continue;
            };
            self.others.extend((!switches.is_empty()).then(|| format!("-{switches}")));
            let value = value.or_else(|| words.next().map(String::as_str));
            let lacks =
                || Fault::new(format!("`{word}` for sbatch has no value")).help(format!("write --{name}=VALUE"));
            self.set(name, value.ok_or_else(lacks)?.trim().to_owned());
        }
        Ok(())
    }

    pub fn words(&self) -> impl Iterator<Item = String> {
        self.known.iter().map(|(name, value)| format!("--{name}={value}")).chain(self.others.iter().cloned())
    }
}

/// If a word gives a known option: the switches before it, its long name, and its value unless that is the next word.
fn known(word: &str) -> Option<(&str, &'static str, Option<&str>)> {
    if let Some(long) = word.strip_prefix("--") {
        let (given, value) = long.split_once(['=', ' ']).map_or((long, None), |(given, value)| (given, Some(value)));
        let names: Vec<_> = KNOWN.iter().map(|known| known.0).filter(|name| name.starts_with(given)).collect();
        return names.iter().find(|&&name| name == given || names.len() == 1).map(|&name| ("", name, value));
    }
    let letters = word.strip_prefix('-')?;
    let (switches, rest) = letters.split_at(letters.find(|letter| !SWITCHES.contains(letter))?);
    let with_value = |&(name, letter, _): &(_, Option<char>, _)| Some((name, rest.strip_prefix(letter?)?));
    let (name, value) = KNOWN.iter().find_map(with_value)?;
    Some((switches, name, Some(value).filter(|value| !value.is_empty())))
}

/// Refuses what must not be passed on. sbatch takes any beginning of a long name for the whole.
fn check(options: &[String]) -> Result<(), Fault> {
    let mut may_be_value = false;
    for option in options {
        let refusal = if let Some(long) = option.strip_prefix("--").filter(|long| !long.is_empty()) {
            let name = long.split(['=', ' ']).next().unwrap_or(long);
            REFUSED.iter().find(|(refused, ..)| refused.starts_with(name))
        } else if let Some(letters) = option.strip_prefix('-').filter(|letters| !["", "-"].contains(letters)) {
            let switches = letters.chars().take_while(|&letter| SWITCHES.contains(letter)).count();
            let is_given = |letter| letters.chars().take(switches + 1).any(|given| given == letter);
            REFUSED.iter().find(|(_, letter, _)| letter.is_some_and(is_given))
        } else {
            REFUSED.last().filter(|_| !may_be_value || option == "--")
        };
        if let Some((.., why)) = refusal {
            return Err(Fault::new(format!("`{option}` cannot be passed on to sbatch")).help(why));
        }
        may_be_value = option.starts_with('-') && !option.contains('=');
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn options_that_would_lose_the_job_are_refused_however_they_are_spelled() {
        let is_taken = |words: &str| check(&words.split(' ').map(str::to_owned).collect::<Vec<_>>()).is_ok();
        for words in
            ["--job-name=x", "--job=x", "-Jx", "-HJ x", "--arr=1-9%2", "-a1", "--test-only", "-Q", "job.sh", "--"]
        {
            assert!(!is_taken(words), "{words}");
        }
        for words in ["--qos=long", "--qos long", "--account=a", "-Aa", "-pJ", "--hold", "-H", "--wait", "--time=5"] {
            assert!(is_taken(words), "{words}");
        }
    }

    #[test]
    fn the_last_option_that_sets_a_thing_is_kept_however_it_is_spelled() {
        let read = |words: &str| {
            let mut options = SbatchOptions::default();
            options.read(&words.split('|').map(str::to_owned).collect::<Vec<_>>()).unwrap();
            options.words().collect::<Vec<_>>().join(" ")
        };
        for cores in ["-c8", "-c|8", "-c 8", "--cpus-per-task|8", "--cpus-per-t=8", "--cpus-per-gpu=2|-c8"] {
            assert_eq!(read(&format!("-c1|{cores}")), "--cpus-per-task=8");
        }
        assert_eq!(read("-HMgpu|--qos|long"), "--clusters=gpu -H --qos long");
        assert_eq!(read("--mem=1G|--mem-per-g=2G|--mem-bind=local"), "--mem-per-gpu=2G --mem-bind=local");
        assert_eq!(read("--time-min=5|--cluster-constraint=a|-Cc8"), "--time-min=5 --cluster-constraint=a -Cc8");
    }
}
