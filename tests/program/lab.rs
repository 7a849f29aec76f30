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
    lab.shows("Runs");
    lab.keys("G");
    for text in ["3 runs: 3 done", "Runs", "progress", "cost", "Working set", "Translations", "ostia  ✓"] {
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
    assert!(lab.text().contains("1 running") && !lab.text().contains("Saved:"));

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
    // The refused line is still there to be mended.
    lab.keys("\x7f5\r");
    lab.shows("4 runs: 4 done");
    assert!(desk.read("study.toml").contains("# the one to vary"));
    assert_eq!(desk.field("status", &[])["bits/net-hidden-5/1"], "done");
}

#[test]
fn variants_are_completed_recalled_selected_and_drawn_over_their_original() {
    let desk = desk(&[QUICK]);
    let mut lab = lab(&desk);
    lab.shows("3 done");
    lab.keys("/net\rvhid\t[5,6] epo\t2\r");
    for text in ["5 runs: 5 done", "▸  net-hidden-5-epochs-2*"] {
        lab.shows(text);
    }
    lab.resize(160, 40);
    for line in [" net-hidden-5-epochs-2/1 ", " net-hidden-6-epochs-2/1 ", " net/1 "] {
        lab.until(line, |screen| screen.contents().lines().any(|it| it.contains(line) && it.contains('%')));
    }
    lab.keys("v\x1b[A");
    lab.shows("variant: hidden=[5,6] epochs=2");
}

#[test]
fn a_variant_that_only_hides_is_said_to_be_hidden() {
    let desk = Desk::new();
    let mut lab = Terminal::open(&desk.command(&["asynchronous", "--watch", "--only", "T1/alopex/[1-4]"]), 120, 24);
    lab.shows("4 runs");
    lab.keys("vstates=3\r");
    lab.shows("Added 40 runs to asynchronous.toml, but the filter --only hides");
}

#[test]
fn a_file_of_pairs_gets_a_scenario_once_and_is_offered_by_the_picker() {
    let desk = Desk::new();
    let words = ["cat", "dog", "tree", "house", "bird", "stone", "lamp", "door", "hand", "book"];
    desk.write("words.tsv", words.map(|word| format!("{word}\t{word}s\n")).concat());
    desk.write("words.toml", "title = \"of something else\"\n");
    desk.ok(&["new", "expected", "--train", "words.tsv"]);
    assert!(desk.refused(&["run", "words.tsv"]).contains("translab new study.toml --train words.tsv"));

    let mut first = Terminal::open(&desk.command(&["--watch"]), 80, 24);
    first.shows("words.tsv");
    first.keys("/words\r");
    first.shows("cat    cats");
    first.keys("\r");
    first.shows("Wrote words-2.toml, for 10 pairs");
    assert_eq!(desk.read("words-2.toml"), desk.read("expected"));

    desk.write("words-2.toml", desk.read("words-2.toml").replace("seeds = 1", "seeds = 2"));
    let second = Terminal::open(&desk.command(&["words.tsv", "--watch"]), 80, 24);
    second.shows("This is words-2.toml");
    assert!(desk.read("words-2.toml").contains("seeds = 2") && !desk.path("words-3.toml").exists());
    // A scenario is one whatever its name.
    Terminal::open(&desk.command(&["expected", "--watch"]), 80, 24).shows(" expected ");
}

#[test]
fn the_lab_saves_the_pictures_that_plot_does() {
    let desk = desk(&[QUICK, "[[experiments]]\nseeds = 4"]);
    desk.ok(&["run", "study.toml"]);
    desk.ok(&["plot", "study.toml", "--out", "plotted"]);
    let mut lab = lab(&desk);
    lab.keys("G");
    lab.shows("strings");
    for (keys, name) in [
        ("s", "working-set-bits-dtrnn"),
        ("\t\t\ts", "cost-bits-dtrnn"),
        ("3s", "sentence_accuracy-bits"),
        ("4", ""),
        ("ls", "state-space-longer-bits-dtrnn-1"),
    ] {
        lab.keys(keys);
        lab.shows(if name.is_empty() { "step 1 of" } else { name });
        // The last line says who wrote the file.
        let picture = |folder| desk.read(&format!("{folder}/{name}.svg")).split("</svg>").next().unwrap().to_owned();
        assert!(name.is_empty() || picture("figures") == picture("plotted"), "{name}");
    }
}

#[test]
fn what_trains_stays_in_view_and_keeps_its_bar_when_it_stops() {
    let copies: String = (1..=30).map(|place| format!("[models.copy{place:02}]\nkind = 'copy'\n")).collect();
    let desk = desk(&[&copies, ENDLESS]);
    let mut lab = lab(&desk);
    lab.shows("30 done");
    lab.keys("g");
    let has_bar = |screen: &vt100::Screen, word: &str| {
        screen.contents().lines().any(|line| line.contains("  endless") && line.contains(word) && line.contains("──"))
    };
    lab.until("the first row and the last", |screen| screen.contents().contains("copy01") && has_bar(screen, ""));
    lab.keys("G ");
    lab.until("a paused bar", |screen| has_bar(screen, "paused"));
}

#[test]
fn a_run_whose_file_is_missing_ends_in_an_error_that_can_be_read_whole() {
    let desk = desk(&["[models.theirs]\nkind = 'predictions'\nfile = 'out.tsv'"]);
    let lab = lab(&desk);
    for text in ["1 run: 1 error", "╭ Error", "names it"] {
        lab.shows(text);
    }
}

#[test]
fn the_sample_has_no_training_input_and_says_when_it_was_judged_otherwise() {
    let pairs = r#"["a", "x"], ["b", "y"], ["a b", "x y"]"#;
    let task = format!("[tasks.t]\ntrain.pairs = [{pairs}]\ntest.pairs = [{pairs}, ['b a', 'y x'], ['b b', 'z']]\n");
    let desk = Desk::with_study(&format!("{task}[models.ostia]\nkind = 'ostia'"));
    desk.ok(&["run", "study.toml"]);
    let mut lab = lab(&desk);
    lab.shows("80.0 %");
    lab.keys("\t\tz");
    lab.shows("test sample 50 %");
    edit(&desk, "[tasks.t]", "[tasks.t]\nignore = '[yz]'");
    lab.shows("sample under an old ignore 50 %");
}

#[test]
fn esc_and_a_key_that_arrive_together_both_count() {
    let desk = desk(&[QUICK]);
    let mut lab = lab(&desk);
    lab.shows("3 done");
    lab.keys("vhid\x1b5");
    lab.shows("╭ Scenario");
    lab.keys("\x1bry6");
    lab.shows("╭ Task");
    assert!(lab.text().contains("3 done") && !lab.text().contains("Restarting"));
}

#[test]
fn a_variant_of_a_built_in_scenario_writes_a_file_only_if_it_is_good() {
    let desk = Desk::new();
    let mut lab = Terminal::open(&desk.command(&["asynchronous", "--watch"]), 80, 24);
    lab.shows("T1/alopex/1 ");
    lab.keys("vstates=2\r");
    lab.shows("would add nothing");
    assert!(!desk.path("asynchronous.toml").exists());
    lab.keys("\x7f3\r");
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
