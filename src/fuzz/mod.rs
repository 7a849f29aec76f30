//! Fuzz targets for the parsers that we wrote. Each must read or refuse any bytes, and never panic.
//!
//! `cargo test` makes a short pass. For a longer one, or another, set `FUZZ_CASES` and `FUZZ_SEED`:
//! `FUZZ_CASES=100000 FUZZ_SEED=7 cargo test --lib fuzz`. The targets of private parsers stand beside them.

mod targets;

use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::random::Random;

const USUAL_CASES: u64 = 300;
/// Mutants that were read go back into the corpus, so that mutations add up, until it has this many.
const MAX_CORPUS: usize = 200;
const MAX_BYTES: usize = 4_000;
/// What troubles any parser.
const AWKWARD: [&str; 16] = [
    "\n",
    "\r",
    "\t",
    " ",
    "\"",
    "\\",
    "\0",
    "\u{feff}",
    "\u{301}",
    "語",
    "\u{a0}",
    "0",
    "-1",
    "1e999",
    "18446744073709551616",
    "0.5",
];

fn setting(name: &str, usual: u64) -> u64 {
    std::env::var(name).map_or(usual, |value| value.parse().unwrap())
}

/// A seeded fuzzer that mutates sound files. It needs no coverage, and so runs on stable Rust.
///
/// Feeds `target` mutants of the seeds, which may gain the format's `words`. It returns whether it read one.
pub fn fuzz(seeds: &[Vec<u8>], words: &str, mut target: impl FnMut(&[u8]) -> bool) {
    let words: Vec<&str> = words.split(' ').chain(AWKWARD).collect();
    let mut random = Random::new(setting("FUZZ_SEED", 1), "fuzz");
    let mut corpus = seeds.to_vec();
    let mut any_read = false;
    for case in 0..setting("FUZZ_CASES", USUAL_CASES) {
        let mut bytes = corpus[random.below(corpus.len())].clone();
        for _ in 0..1 + random.below(3) {
            mutate(&mut bytes, &corpus, &words, &mut random);
        }
        let Ok(was_read) = catch_unwind(AssertUnwindSafe(|| target(&bytes))) else {
            panic!("case {case} failed: b\"{}\"", bytes.escape_ascii());
        };
        any_read |= was_read;
        if was_read && bytes.len() < MAX_BYTES {
            if corpus.len() == MAX_CORPUS {
                corpus.swap_remove(seeds.len() + random.below(MAX_CORPUS - seeds.len()));
            }
            corpus.push(bytes);
        }
    }
    assert!(any_read, "every mutant was refused, so the seeds test nothing");
}

/// Replaces a few bytes, or the rest of the file, by nothing, a word, a piece of another file or any byte.
fn mutate(bytes: &mut Vec<u8>, corpus: &[Vec<u8>], words: &[&str], random: &mut Random) {
    let start = random.below(bytes.len() + 1);
    let cut = [0, 0, 0, 1, 1, 2, 4, 12, 40, bytes.len()][random.below(10)];
    let put = match random.below(8) {
        0 => Vec::new(),
        1 => vec![random.word() as u8],
        2 | 3 => {
            let other = &corpus[random.below(corpus.len())];
            other[random.below(other.len() + 1)..].iter().take(random.below(60)).copied().collect()
        }
        _ => words[random.below(words.len())].into(),
    };
    bytes.splice(start..bytes.len().min(start + cut), put);
}
