//! `extract` and `equiv` on other programs.

use std::collections::HashSet;

use crate::support::{Desk, eventually};

const SED: &str = "sed -e 's/ab/c/g' -e 's/c$/d/'";
const LETTERS: [&str; 6] = ["--tokens", "chars", "--alphabet", "a b c", "--queries", "3000"];

fn with<'a>(command: &'a str, program: &'a str, options: &[&'a str]) -> Vec<&'a str> {
    [&[command, "--command", program], options].concat()
}

#[test]
fn a_sed_script_is_learned_and_a_changed_one_is_told_from_it() {
    let desk = Desk::new();
    let said = desk.call(&with("extract", SED, &LETTERS));
    assert!(said.code == 0 && said.err.contains("That is no proof") && !said.err.contains("proved"), "{said:?}");
    desk.write("sed.dot", said.out);
    assert_eq!(desk.feed(&["translate", "sed.dot"], "a a b a c b a b\n\nc c\n").out, "a c a c b d\n\nc d\n");

    let options = ["sed.dot", "--tokens", "chars", "--queries", "3000"];
    assert!(desk.ok(&with("equiv", SED, &options)).starts_with("no difference found"));
    let changed = desk.call(&with("equiv", &format!("{SED} -e 's/a\\{{30\\}}/b/'"), &options));
    assert!(changed.code == 1 && changed.out.ends_with("second: b\n"), "{changed:?}");
}

#[test]
fn every_given_input_is_tried_or_else_is_said_to_be_left_out() {
    let desk = Desk::new();
    let words = (0..1_500).map(|number| format!("{:07}\n", number * 6_007));
    desk.write("words.txt", words.collect::<String>());
    desk.write("copy.att", (0..10).map(|digit| format!("0\t0\t{digit}\t{digit}\n")).collect::<String>() + "0\n");
    let options = |queries| ["--tokens", "chars", "--inputs", "words.txt", "--queries", queries];

    let ample = desk.call(&with("extract", "cat", &[&options("5000")[..], &["--answers", "kept"]].concat()));
    let kept = desk.read("kept");
    let sent: HashSet<_> = kept.lines().filter_map(|line| line.split('\t').next()).collect();
    assert!(desk.read("words.txt").lines().all(|word| sent.contains(word)) && !ample.err.contains("no room"));
    assert!(desk.call(&with("extract", "cat", &options("1000"))).err.contains("left no room for"));

    let said = desk.ok(&with("equiv", "cat", &[&["copy.att"], &options("711")[..]].concat()));
    assert!(said.contains("400 given") && said.contains("no room for 1,100 more given inputs"), "{said}");
}

#[test]
fn a_symbol_that_would_break_up_its_line_is_refused() {
    let desk = Desk::new();
    desk.write("m.att", "0\t0\t@_TAB_@\ta\n0\n");
    let said = desk.refused(&with("equiv", "cat", &["m.att", "--tokens", "chars"]));
    assert!(said.contains("would break up its line"), "{said}");
}

#[test]
fn a_program_may_reject_buffer_and_end_its_lines_as_windows_does() {
    let desk = Desk::new();
    // It accepts `open read* close`, and answers nothing until its input has ended.
    let program = "sed -E '/^open( read)* close$/{s/[a-z]+/ok/g;b};s/.*/NO/' | sed 's/$/\\r/' | tac | tac";
    desk.write("inputs.txt", "open close\r\n\r\nopen read read close\r\nread\r\n");
    let options = ["--reject", "NO", "--inputs", "inputs.txt", "--queries", "2000"];
    desk.write("found.dot", desk.ok(&with("extract", program, &options)));
    let edges = "0 1 open ok\n1 1 read ok\n1 2 close ok\n2\n".replace(' ', "\t");
    desk.write("truth.att", edges);
    assert_eq!(desk.ok(&["equiv", "found.dot", "truth.att"]), "equivalent\n");

    let laxer = program.replace("close$", "close( close)?$");
    let said = desk.call(&with("equiv", &laxer, &["truth.att", "--reject", "NO"]));
    assert!(said.out.contains("input:  open close close\nfirst:  (rejected)"), "{said:?}");
    assert_eq!(desk.call(&with("equiv", "sed -E 's/[a-z]+/ok/g'", &["truth.att"])).code, 1, "it rejects nothing");
}

#[test]
fn a_program_that_misbehaves_is_an_error_and_none_of_its_lines_is_kept() {
    let desk = Desk::new();
    for (program, cause) in [
        ("echo oops; echo why >&2; exit 3", "exit status: 3"),
        ("echo why >&2; exit 3", "it said: why"),
        ("head -1", "too few lines"),
        ("yes", "too many lines"),
        ("sleep 600 | cat", "hangs"),
        ("cat; exec sleep 600 >&-", "hangs"),
        ("printf '\\377\\n'", "not UTF-8"),
        ("cat /dev/zero", "past the limit"),
    ] {
        let timeout = if cause == "hangs" { "0.5" } else { "60" };
        let said =
            desk.refused(&with("extract", program, &["--alphabet", "a b", "--timeout", timeout, "--answers", "kept"]));
        assert!(said.contains(cause), "{program}: {said}");
        assert_eq!(desk.read("kept"), "", "{program}");
    }
    for program in ["cat -n", "tac"] {
        for queries in ["60", "50000"] {
            let said = desk.refused(&with("extract", program, &["--alphabet", "a b", "--queries", queries]));
            assert!(said.contains("contradicts itself"), "{program}: {said}");
        }
    }
    let counting = with("extract", "cat -n", &["--alphabet", "a b", "--answers", "kept"]);
    assert!(desk.refused(&counting).contains("contradicts itself"));
    assert!(desk.refused(&counting).contains("contradicts an earlier answer"));

    desk.write("copy.att", "0\t0\ta\ta\n0\t0\tb\tb\n0\n");
    assert!(desk.refused(&with("equiv", "sed '3s/.*/x/'", &["copy.att"])).contains("contradicts itself"));
}

#[test]
fn answers_outlive_a_kill_and_none_is_asked_twice() {
    let desk = Desk::new();
    let options = [&LETTERS[..], &["--answers", "kept.tsv"]].concat();
    let undisturbed = desk.ok(&with("extract", SED, &LETTERS));

    // It stalls in the middle of its first large batch.
    let stalling = format!(
        "{SED} -u | {{ sed -u 100q >part; cat part; [ $(wc -l <part) -lt 100 ] || {{ touch stalled; sleep 3; }}; }}"
    );
    let mut first = desk.start(&with("extract", &stalling, &options));
    eventually("the stall", || desk.path("stalled").exists());
    let last = desk.read("part").lines().last().unwrap().to_owned();
    eventually("its answers to be kept", || desk.read("kept.tsv").ends_with(&format!("\t{last}\n")));
    first.kill().unwrap();
    first.wait().unwrap();

    let kept = desk.read("kept.tsv");
    let kept: HashSet<_> = kept.lines().filter_map(|line| Some(line.split_once('\t')?.0)).collect();
    assert_eq!(desk.ok(&with("extract", &format!("tee -a asked | {SED}"), &options)), undisturbed);
    // The first two check that the answers of the broken batch are to their own lines.
    assert!(kept.len() > 100 && desk.read("asked").lines().skip(2).all(|line| !kept.contains(line)));
    let third = desk.call(&with("extract", "false", &options));
    assert!(third.out == undisturbed && third.err.contains("those of another command"), "{third:?}");
}

#[test]
fn answers_that_a_banner_has_shifted_do_not_outlive_a_kill() {
    let desk = Desk::new();
    let options = ["--alphabet", "a b", "--queries", "200", "--answers", "kept.tsv"];
    let mut first = desk.start(&with("extract", "echo loading; sleep 3", &options));
    eventually("the banner", || desk.path("kept.tsv").exists() && desk.read("kept.tsv").ends_with("loading\n"));
    first.kill().unwrap();
    first.wait().unwrap();
    let said = desk.call(&with("extract", "cat", &options));
    assert!(said.err.contains("found 1 state ") && !desk.read("kept.tsv").contains("loading"), "{said:?}");
}

#[test]
fn a_price_on_states_is_heeded_for_a_program() {
    let options = ["--tokens", "chars", "--alphabet", "ab", "--queries", "2000", "--state-price", "100"];
    let said = Desk::new().call(&with("extract", "sed s/aaab/x/", &options)).err;
    assert!(
        said.contains("found 5 states")
            && said.lines().any(|line| line.starts_with("      1") && line.ends_with("chosen")),
        "{said}"
    );
}

#[test]
fn files_that_are_not_what_they_should_be_are_refused_and_left_alone() {
    let desk = Desk::new();
    let refused = |options: &[&str]| desk.refused(&with("extract", "cat", options));
    desk.write("lexicon.tsv", "ab\tcd\nba\tdc");
    assert!(refused(&["--alphabet", "a", "--answers", "lexicon.tsv"]).contains("left alone"));
    assert_eq!(desk.read("lexicon.tsv"), "ab\tcd\nba\tdc");
    assert!(refused(&["--inputs", "lexicon.tsv"]).contains("line 1 of `lexicon.tsv` has more than one column"));
    desk.write("words.txt", "ab\nbc\n");
    assert!(refused(&["--inputs", "words.txt"]).contains("--tokens chars"));
    assert!(refused(&["--inputs", "words.txt", "--tokens", "chars", "--alphabet", "ab"]).contains("line 2"));
    assert!(refused(&[]).contains("--alphabet"));
    assert!(refused(&["--alphabet", "abc"]).contains("--tokens chars"));
}
