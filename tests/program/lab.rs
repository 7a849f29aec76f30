//! The lab in a pseudo-terminal.

use std::process::Stdio;

use rustix::process::Signal;

use crate::support::terminal::Terminal;
use crate::support::{Desk, eventually};
use crate::{ENDLESS, QUICK, desk, signal, workers};

fn lab(desk: &Desk) -> Terminal {
    Terminal::open(&desk.command(&["study.toml", "--jobs", "1"]), 80, 24)
}

/// As editors save: by renaming.
fn edit(desk: &Desk, from: &str, to: &str) {
    desk.write("draft", desk.read("study.toml").replace(from, to));
    std::fs::rename(desk.path("draft"), desk.path("study.toml")).unwrap();
}

#[test]
fn it_trains_shows_four_panes_resizes_and_gives_the_terminal_back() {
    let desk = desk(&[QUICK]);
    let mut lab = lab(&desk);
    for text in ["3 runs: 3 done", "Runs", "progress", "Curves", "Translations", "ostia  ✓"] {
        lab.shows(text);
    }
    lab.keys("2t1 1 0\r");
    lab.shows("source   1 1 0 ");
    lab.resize(3, 2);
    lab.resize(150, 40);
    lab.until("a wider frame", |screen| screen.cell(2, 149).is_some_and(|cell| cell.contents() == "╮"));
    lab.until("no worker", |screen| !screen.contents().contains("thread"));
    lab.keys("qq");
    assert_eq!(lab.ends_cleanly(), 0);
}

#[test]
fn every_view_judges_as_the_report_does() {
    let desk = Desk::with_study(
        r#"
        [tasks.t]
        ignore = "[0-9]"
        train.pairs = [["u", "w"], ["u", "u1"]]
        test.pairs = [["v", "w"], ["v", "v"], ["a1 b", "a2 b"], ["a1 c 7", "a2 b"]]
        [models.copy]
        kind = "copy""#,
    );
    desk.ok(&["run", "study.toml"]);
    let mut lab = lab(&desk);
    for (keys, shown) in [
        ("4", "output ✓ a1 b"),
        (".", "output ✗ a1 ~c 7"),
        (".", "output ✓ v"),
        ("tu\r", "output ✓ u"),
        ("2", "copy   ✓ a1 b"),
        ("tu\r", "copy   ✓ u"),
    ] {
        lab.keys(keys);
        lab.shows(shown);
    }
}

#[test]
fn a_rejection_names_its_state_as_the_picture_does() {
    let pairs = r#"train.pairs = [["0", "0"], ["1", "1"], ["0 0", "1"]]"#;
    let model = "[models.ostia]\nkind = \"ostia\"\ndomain = 2";
    let desk = Desk::with_study(&format!("[tasks.t]\n{pairs}\ntest.pairs = [[\"0 1\", \"1\"]]\n{model}"));
    desk.ok(&["run", "study.toml"]);
    let mut lab = lab(&desk);
    lab.resize(150, 50);
    lab.keys("4");
    lab.until("the note and the remark", |screen| screen.contents().matches("state B has no edge").count() == 2);
}

#[test]
fn without_a_terminal_it_points_to_run() {
    assert!(desk(&[QUICK]).refused(&["study.toml"]).contains("translab run study.toml"));
}

#[test]
fn the_picker_offers_the_folder_and_the_built_in_scenarios() {
    let desk = desk(&[QUICK]);
    desk.write("Cargo.toml", "[package]\n");
    let mut lab = Terminal::open(&desk.command(&[]), 80, 24);
    lab.shows("asynchronous");
    assert!(!lab.text().contains("Cargo.toml"));
    lab.keys("\r");
    lab.shows("3 done");
}

#[test]
fn signals_give_the_terminal_back_and_leave_training_running() {
    let desk = desk(&[ENDLESS]);
    for sent in [Signal::TERM, Signal::INT, Signal::HUP] {
        let mut lab = lab(&desk);
        lab.shows("1 running");
        signal(lab.pid(), sent);
        assert_eq!(lab.ends_cleanly(), 128 + sent.as_raw() as u32);
        assert_eq!((desk.count("running"), workers(&desk).len()), (1, 1));
    }
}

#[test]
fn a_terminal_that_vanishes_without_a_signal_leaves_no_viewer() {
    let desk = desk(&[ENDLESS]);
    let pty = portable_pty::native_pty_system().openpty(portable_pty::PtySize::default()).unwrap();
    // It is not the lab's controlling terminal, so closing it sends no SIGHUP.
    let tty =
        || Stdio::from(std::fs::File::options().read(true).write(true).open(pty.master.tty_name().unwrap()).unwrap());
    let mut command = desk.program("setsid");
    command.args(["sh", "-c", "\"$0\" study.toml --jobs 1; echo $? >code", crate::support::BINARY]);
    let mut viewer = command.stdin(tty()).stdout(tty()).stderr(tty()).spawn().unwrap();
    eventually("it trains", || desk.count("running") == 1);
    drop((command, pty));
    eventually("the viewer leaves", || desk.path("code").exists());
    viewer.wait().unwrap();
    assert_eq!(desk.count("running"), 1);
}

#[test]
fn quitting_asks_and_viewers_share_one_worker() {
    let desk = desk(&[ENDLESS]);
    let mut first = lab(&desk);
    let mut second = lab(&desk);
    [&first, &second].into_iter().for_each(|lab| lab.shows("1 running"));
    eventually("one worker is left", || workers(&desk).len() == 1);
    first.keys("q");
    first.shows("leave them running");
    first.keys("l");
    assert_eq!((first.ends_cleanly(), desk.count("running")), (0, 1));
    first.shows("Training goes on");
    second.keys("qs");
    assert_eq!((second.ends_cleanly(), workers(&desk)), (0, vec![]));
}

#[test]
fn runs_pause_resume_and_restart() {
    let desk = desk(&[ENDLESS, QUICK]);
    let mut lab = lab(&desk);
    lab.shows("1 running, 3 done");
    lab.keys("/endless\r ");
    lab.shows("3 done, 1 paused");
    lab.keys("a");
    lab.shows("1 running, 3 done");
    let result = desk.folder("bits/ostia/1").join("result.json");
    let before = std::fs::read(&result).unwrap();
    lab.keys("/\x15ostia\rRy");
    eventually("it is trained again", || std::fs::read(&result).is_ok_and(|now| now != before));
}

#[test]
fn an_edit_trains_what_changed_and_undoing_it_trains_nothing() {
    let desk = desk(&[QUICK, ENDLESS]);
    let mut lab = lab(&desk);
    lab.shows("1 running, 3 done");
    let first = desk.field("fingerprint", &[]);
    edit(&desk, "epochs = 3\n", "epochs = 4\n");
    lab.shows("1 run to train, 1 run no longer wanted, 3 runs unchanged");
    lab.keys("3");
    lab.shows("before edit");
    lab.shows("1 running, 3 done");
    assert_ne!(desk.field("fingerprint", &[])["bits/net/1"], first["bits/net/1"]);

    edit(&desk, "states = 2", "stats = 2");
    lab.shows("study.toml:28: ");
    lab.keys("5");
    lab.shows("did you mean `states`");
    assert!(lab.text().contains("1 running"));

    edit(&desk, "stats = 2", "states = 2");
    edit(&desk, "epochs = 4\n", "epochs = 3\n");
    lab.shows("1 run back from the store");
    edit(&desk, ENDLESS, "");
    eventually("the run that is no longer wanted stops", || workers(&desk).is_empty());
}

#[test]
fn a_variant_keeps_the_comments_and_is_trained() {
    let desk = desk(&[QUICK]);
    let mut lab = lab(&desk);
    lab.shows("3 done");
    lab.keys("/net\rvhidden=0\r");
    lab.shows("`hidden`");
    lab.keys("vhidden=5\r");
    lab.shows("4 runs: 4 done");
    assert!(desk.read("study.toml").contains("# the one to vary"));
    assert_eq!(desk.field("status", &[])["bits/net-hidden-5/1"], "done");
}

#[test]
fn a_variant_of_a_built_in_scenario_writes_a_file_only_if_it_is_good() {
    let desk = Desk::new();
    let mut lab = Terminal::open(&desk.command(&["asynchronous", "--watch"]), 80, 24);
    lab.shows("T1/alopex/1");
    lab.keys("vstates=2\r");
    lab.shows("would add nothing");
    assert!(!desk.path("asynchronous.toml").exists());
    lab.keys("vstates=3\r");
    lab.shows("380 runs");
    assert!(desk.read("asynchronous.toml").contains("\"model.states\" = [3]"));
}

#[test]
fn each_net_shows_what_it_has_inside() {
    let task =
        "tasks.t = { function = 'reverse', train = { size = 20, lengths = [2, 5] }, test = { lengths = [6, 6] } }";
    let nets = ["seq2seq", "transformer", "editor", "stack", "raam"];
    let models = nets.map(|kind| format!("models.{kind} = {{ kind = '{kind}', hidden = 8, epochs = 1 }}\n"));
    let desk = Desk::with_study(&format!("{task}\n{}", models.concat()));
    let mut lab = lab(&desk);
    lab.keys("g");
    lab.shows("5 runs: 5 done");
    lab.keys("4");
    for (kind, picture) in nets.into_iter().zip(["╭ Attention", "╭ Attention", "╭ Pointer", "╭ Stack", "╭ States"])
    {
        let texts = [&format!(" t/{kind}/1 "), picture, "States"];
        lab.until(picture, |screen| texts.iter().all(|text| screen.contents().contains(text)));
        lab.keys("]");
    }
}

#[test]
fn editing_a_built_in_scenario_saves_it_and_opens_it_at_the_model() {
    let desk = Desk::new();
    desk.write(
        "my editor",
        "sed -n \"${1#+}p\" \"$2\" >opened; sed -i 's/^order = \"level\"/order = \"frequency\"/' \"$2\"",
    );
    let mut command = desk.command(&["tour", "--only", "T3/ostia/1"]);
    let mut lab = Terminal::open(command.env("EDITOR", "sh 'my editor'"), 80, 24);
    lab.shows("1 done");
    lab.keys("e");
    lab.shows("was 100.0");
    lab.shows("tour.toml  1 run: 1 done");
    assert_eq!(desk.read("opened"), "[models.ostia]\n");
}

#[test]
fn the_locale_and_no_color_choose_plain_drawing() {
    let desk = desk(&[QUICK]);
    let mut command = desk.command(&["study.toml"]);
    let lab = Terminal::open(command.env("LC_ALL", "C").env("NO_COLOR", "1"), 80, 24);
    lab.shows("3 done");
    let sent = String::from_utf8_lossy(&lab.seen().bytes).into_owned();
    assert!(sent.is_ascii() && !sent.contains("8;5;") && sent.contains("\x1b[7m"));

    desk.write("translab/lab.toml", "theme = \"dark\"\nglyphs = \"dots\"\n");
    let mut refused = Terminal::open(&desk.command(&["study.toml"]), 120, 24);
    assert_eq!(refused.wait(), 2);
    refused.shows("lab.toml:2");
}
