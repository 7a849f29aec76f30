//! Job control, unusual terminals, and a lab that stays open while things change under it.

use std::fs;

use rustix::process::Signal;

use crate::support::terminal::Terminal;
use crate::support::{BINARY, Desk, eventually, said};
use crate::{QUICK, desk, signal};

/// A shell with job control, in which a script has started the lab.
fn lab_in_a_script(desk: &Desk) -> Terminal {
    desk.write("script", "sh -c 'echo $$ >pid; exec \"$LAB\" study.toml'\necho \"ended with $?\"\n");
    let mut shell = desk.program("bash");
    shell.args(["--norc", "--noprofile", "-i"]).env("LAB", BINARY).env("PS1", "prompt> ").env("HISTFILE", "");
    let mut terminal = Terminal::open(&shell, 80, 24);
    terminal.keys("sh script\r");
    terminal.shows("3 done");
    terminal.until("no worker", |screen| !screen.contents().contains("thread"));
    terminal
}

#[test]
fn ctrl_z_gives_a_prompt_even_from_a_script() {
    let desk = desk(&[QUICK]);
    let mut terminal = lab_in_a_script(&desk);
    terminal.keys("\x1a");
    terminal.shows("Stopped");
    terminal.keys("fg\r");
    terminal.shows("3 done");
    terminal.keys("qq");
    terminal.shows("ended with 0");
}

#[test]
fn after_a_stop_from_outside_it_redraws_and_reads_keys_again() {
    let desk = desk(&[QUICK]);
    let mut terminal = lab_in_a_script(&desk);
    let pid = rustix::process::Pid::from_raw(desk.read("pid").trim().parse().unwrap());
    rustix::process::kill_process_group(rustix::process::getpgid(pid).unwrap(), Signal::STOP).unwrap();
    terminal.shows("Stopped");
    terminal.keys("printf '\\033[2J'\r");
    terminal.until("nothing", |screen| !screen.contents().contains("3 done"));
    terminal.keys("fg\r");
    terminal.shows("3 done");
    terminal.keys("qq");
    terminal.shows("ended with 0");
}

#[test]
fn a_terminal_of_no_size_gets_the_usual_one() {
    let desk = desk(&[QUICK]);
    let mut shell = desk.program("sh");
    shell.args(["-c", "stty rows 0 cols 0; exec \"$0\" study.toml", BINARY]).env_remove("COLUMNS").env_remove("LINES");
    Terminal::open(&shell, 80, 24).shows("3 done");
}

#[test]
fn a_dumb_terminal_gets_no_escape_sequence() {
    let desk = desk(&[QUICK]);
    let calls =
        [(&["study.toml"][..], "translab run"), (&["check", "none.toml"], "error"), (&["run", "study.toml"], "[3/3]")];
    for (words, shown) in calls {
        let mut terminal = Terminal::open(desk.command(words).env("TERM", "dumb"), 120, 40);
        terminal.wait();
        terminal.shows(shown);
        assert!(!terminal.seen().bytes.contains(&0x1b), "{words:?}");
    }
}

#[test]
fn the_linux_console_gets_characters_that_it_has() {
    let desk = desk(&[QUICK]);
    let mut lab = Terminal::open(desk.command(&["study.toml"]).env("TERM", "linux"), 80, 24);
    lab.shows("3 done");
    signal(lab.pid(), Signal::TERM);
    lab.ends_cleanly();
    assert!(lab.seen().bytes.is_ascii());
}

#[test]
fn tables_are_ascii_in_the_c_locale_and_files_are_not() {
    let desk = Desk::with_study(
        "[tasks.t]\ntrain = { pairs = [['ʃ', 'a']] }\ntest = { pairs = [['ʃ', 'a']] }\n[models.m]\nkind = 'srn'\n\
         epochs = 1\n[[experiments]]\nseeds = 2\n",
    );
    let printed = |words: &str| {
        let mut command = desk.command(&words.split(' ').collect::<Vec<_>>());
        command.env("LC_ALL", "C");
        said(command, "").out
    };
    for words in ["run study.toml", "report study.toml", "report study.toml --per item", "check study.toml"] {
        let text = printed(words);
        assert!(!text.is_empty() && text.is_ascii(), "{text}");
    }
    assert!(printed("report study.toml").contains("+/-"));
    assert!(printed("report study.toml --per item --format csv").contains('ʃ'));
}

#[test]
fn an_open_lab_sees_runs_pruned_and_its_store_deleted() {
    let desk = desk(&[QUICK]);
    desk.ok(&["run", "study.toml", "--set", "models.net.epochs=2"]);
    let lab = Terminal::open(&desk.command(&["study.toml", "--watch", "--set", "models.net.epochs=2"]), 80, 24);
    lab.shows("3 done");
    desk.ok(&["store", "study.toml", "--prune", "--yes"]);
    lab.shows("2 done, 1 waiting");
    fs::remove_file(desk.folder("bits/ostia/1").join("result.json")).unwrap();
    lab.shows("1 done, 2 waiting");
    fs::remove_dir_all(desk.path("translab-runs")).unwrap();
    lab.shows("3 runs: 3 waiting");
}

#[test]
fn an_open_lab_starts_workers_after_its_program_is_replaced() {
    let desk = desk(&[QUICK]);
    let install = || {
        let installed = desk.program("sh").args(["-c", "cp \"$0\" new && mv new translab", BINARY]).status();
        assert!(installed.unwrap().success());
    };
    install();
    let lab = Terminal::open(desk.program(desk.path("translab").to_str().unwrap()).arg("study.toml"), 80, 24);
    lab.shows("3 done");
    lab.until("no worker", |screen| !screen.contents().contains("thread"));
    install();
    desk.write("study.toml", desk.read("study.toml").replace("epochs = 3", "epochs = 2"));
    eventually("the edit is trained", || desk.count("done") == 3);
}

#[test]
fn no_command_passes_control_characters_to_a_terminal_and_pipes_get_the_data() {
    const STEERING: [char; 4] = ['\u{9b}', '\u{7f}', '\u{202e}', '\u{2066}'];
    let odd = String::from_iter(STEERING);
    let desk = Desk::with_study(
        "title = \"a\\u009b\\u202e\"\n[tasks.t]\ntrain = { file = \"a\\u009b.tsv\" }\ntest = { file = \"test.tsv\" }\n\
         [models.ostia]\nkind = 'ostia'\n[models.joint]\nkind = 'joint'\n[[experiments]]\nseeds = 1\n",
    );
    desk.write("a\u{9b}.tsv", format!("a{odd}a\tx{odd}x\nb\ty\n"));
    desk.write("test.tsv", format!("a{odd}a b\tz{odd}z\n"));
    let formats = ["table", "json", "csv", "markdown", "latex"];
    let calls = ["run", "check", "status", "store"].map(|command| format!("{command} study.toml")).into_iter();
    let calls = calls
        .chain(formats.map(|format| format!("report study.toml --format {format}")))
        .chain(formats.map(|format| format!("report study.toml --per item --format {format}")))
        .chain(["dot", "att", "toml"].map(|format| format!("export study.toml:t/ostia/1 --format {format}")))
        .chain(["export study.toml:t/joint/1 --format alignments", "sample study.toml t"].map(String::from));
    let wrong = [format!("check {odd}.toml"), format!("check study.toml --set {odd}=1"), format!("check --{odd}")];
    for (call, code) in calls.map(|call| (call, 0)).chain(wrong.map(|call| (call, 2))) {
        let mut shell = desk.program("sh");
        shell.args(["-c", "\"$@\"; echo \"ended with $?\"", "sh", BINARY]).args(call.split(' '));
        let terminal = Terminal::open(&shell, 200, 50);
        terminal.shows("ended with");
        let shown = String::from_utf8_lossy(&terminal.seen().bytes).into_owned();
        assert!(!shown.contains(STEERING) && shown.contains(&format!("ended with {code}")), "{call:?}: {shown:?}");
    }
    for format in ["json", "csv"] {
        assert!(desk.ok(&["report", "study.toml", "--per", "item", "--format", format]).contains(&odd));
    }
}
