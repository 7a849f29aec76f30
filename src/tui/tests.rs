//! The screens, drawn from a stored study whose times and results never change.

use std::io::Read;
use std::path::Path;

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use unicode_width::UnicodeWidthStr;

use super::look::{Glyphs, Theme};
use super::study::{Reading, Study};
use super::*;
use crate::scenario::Request;
use crate::sounds::{PCM_16, tone, wav, write_melodies};
use crate::store::Store;

const FIXTURE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/format-1");

thread_local! {
    /// Reading an old run keeps its new scores in its folder, so each test has a copy of the store.
    static COPY: tempfile::TempDir = {
        let folder = tempfile::tempdir().unwrap();
        assert!(Command::new("cp").arg("-R").arg(Path::new(FIXTURE).join("store")).arg(folder.path()).status().unwrap().success());
        folder
    };
}

fn lab() -> Lab {
    let source = Source::File(Path::new(FIXTURE).join("study.toml"));
    let store = Store::open(COPY.with(|folder| folder.path().join("store"))).unwrap();
    let reading = Reading::of(&Request { source, set: Vec::new(), only: Vec::new() }, &store);
    Lab::new(Study::open(reading, store, None, false).unwrap())
}

fn frame(lab: &mut Lab, look: Look, width: u16, height: u16) -> Buffer {
    loop {
        while lab.refresh() || lab.is_busy() {
            std::thread::yield_now();
        }
        let mut buffer = Buffer::empty(Rect::new(0, 0, width, height));
        lab.draw(&mut Canvas::new(&mut buffer, look));
        // A frame may find that it needs logs which it has no time to read.
        if !lab.is_busy() {
            return buffer;
        }
    }
}

fn text(buffer: &Buffer) -> String {
    let line = |row: Rect| {
        let mut line = String::new();
        let mut x = 0;
        while x < row.width {
            line += buffer[(x, row.y)].symbol();
            x += buffer[(x, row.y)].symbol().width().max(1) as u16;
        }
        line.trim_end().to_owned() + "\n"
    };
    buffer.area.rows().map(line).collect()
}

/// The screen at 80×24 after these keys.
fn after(lab: &mut Lab, look: Look, keys: &str) -> String {
    for key in keys.split_whitespace() {
        frame(lab, look, 80, 24);
        assert_eq!(lab.press(&key.replace("space", " ")), None);
    }
    text(&frame(lab, look, 80, 24))
}

const SCREENS: [(&str, &str); 15] = [
    ("overview", ""),
    ("overview_of_words", "G right right"),
    ("overview_zoomed", "tab z"),
    ("overview_filtered", "/ o s t enter"),
    ("compare", "G 2 w t a ʃ a enter"),
    ("results", "3"),
    ("results_by_length", "3 tab tab"),
    ("inside_dtrnn", "4 right"),
    ("inside_srn", "j 4"),
    ("inside_extracted", "j 4 m right"),
    ("inside_transducer", "j j 4 t 1 space 0 enter right"),
    ("scenario", "5"),
    ("task", "6"),
    ("variant", "j v"),
    ("help", "tab ?"),
];

#[test]
fn the_screens_are_as_approved() {
    for (name, keys) in SCREENS {
        insta::assert_snapshot!(name, after(&mut lab(), Look::default(), keys));
    }
}

#[test]
fn every_screen_survives_any_size_and_keeps_to_its_glyphs() {
    let ascii = Look { theme: Theme::None, glyphs: Glyphs::Ascii };
    let blocks = Look { theme: Theme::Light, glyphs: Glyphs::Blocks };
    for keys in SCREENS.map(|(_, keys)| keys).into_iter().chain(["p right", "G 4", "G k 4", "G 6", "4 d", "R", "/ z z"])
    {
        let mut lab = lab();
        after(&mut lab, ascii, keys);
        let sizes =
            [0, 1, 3, 6, 12, 33, 80, 200].map(|width| [0, 1, 2, 4, 7, 13, 24, 70].map(|height| (width, height)));
        for (width, height) in sizes.into_iter().flatten() {
            let plain = frame(&mut lab, ascii, width, height);
            assert!(text(&plain).is_ascii(), "{keys}: {}", text(&plain));
            assert!(plain.content.iter().all(|cell| (cell.fg, cell.bg) == Default::default()));
            let is_unfit = |c: char| ('\u{2800}'..='\u{28ff}').contains(&c) || (c.is_control() && c != '\n');
            assert!(!text(&frame(&mut lab, blocks, width, height)).contains(is_unfit));
        }
    }
}

#[test]
fn tab_brings_forward_the_pane_that_the_frame_names() {
    for start in ["", "3", "4", "6"] {
        let mut lab = lab();
        let mut screen = after(&mut lab, Look::default(), start);
        for _ in 0..6 {
            let frames = screen.lines().filter(|line| line.contains('╮'));
            let named = frames.filter_map(|line| line.split_once(" tab ")?.1.split_once(" ─")).next();
            let named = named.map(|(title, _)| format!("╭ {title} "));
            screen = after(&mut lab, Look::default(), "tab");
            assert!(named.is_none_or(|title| screen.contains(&title)), "{screen}");
        }
    }
}

#[test]
fn a_large_screen_hides_no_pane() {
    for (keys, titles) in [("", ["Working set", "Accuracy", "Cost"]), ("3", ["Results", "Chart", "By length"])] {
        let mut lab = lab();
        after(&mut lab, Look::default(), keys);
        for (width, height) in [(120, 36), (200, 24), (200, 50)] {
            let screen = text(&frame(&mut lab, Look::default(), width, height));
            assert!(titles.iter().all(|title| screen.contains(&format!("╭ {title} "))), "{screen}");
        }
    }
}

#[test]
fn pinned_rows_share_a_chart_and_ascii_gives_each_line_its_mark() {
    let ascii = Look { theme: Theme::None, glyphs: Glyphs::Ascii };
    let screen = after(&mut lab(), ascii, "j m j j tab tab z");
    assert!(screen.contains("^ net/1 0.599") && screen.contains(" slow/1 "), "{screen}");
    assert!(screen.contains("^^") && screen.contains("OO"), "{screen}");
}

#[test]
fn the_cursor_reads_what_the_log_holds() {
    let mut lab = lab();
    let log = lab.study.watch.folder(&lab.study.plan.runs[1]).log_path();
    let screen = after(&mut lab, Look::default(), "j tab tab z right right right + right");
    let number = |after: &str| screen.rsplit_once(after).unwrap().1.split(' ').next().unwrap().parse::<f64>().unwrap();
    let lines = std::fs::read_to_string(log).unwrap();
    let mut points = lines.lines().map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap()["point"].take());
    let point = points.find(|point| point["step"].as_f64().is_some_and(|it| (it - number("┊ epoch ")).abs() < 0.01));
    let cost = point.unwrap()["cost"].as_f64().unwrap();
    assert!(number("┊ epoch ") > 1.0 && (cost - number("cost per word ")).abs() < 0.005, "{cost}\n{screen}");
}

#[test]
fn every_list_can_be_searched_paged_and_scrolled_sideways() {
    let after = |keys| after(&mut lab(), Look::default(), keys);
    for (keys, kept, gone) in [
        ("3 / o s t enter z", "published", "alopex"),
        ("5 / s e e d enter", "seeds = 1", "title"),
        ("G 6 / 語 enter", "g o a", "s h a\n"),
        ("5 ^d", "[tasks.bits]", "title"),
        ("5 ^f ^f ^b", "[models.alopex]", "[tasks.bits]"),
        ("5 right right right", "and is never", "[automata.M]"),
    ] {
        let screen = after(keys);
        assert!(screen.contains(kept) && !screen.contains(gone), "{keys}\n{screen}");
    }
}

#[test]
fn a_replay_steps_through_the_log() {
    let mut lab = lab();
    after(&mut lab, Look::default(), "");
    lab.press("p");
    lab.press("left");
    let first = after(&mut lab, Look::default(), "");
    let later = after(&mut lab, Look::default(), "right right + +");
    assert!(first.contains("paused ×1  point 1 of") && later.contains("paused ×4  point 3 of"), "{first}{later}");
    assert!(!after(&mut lab, Look::default(), "esc").contains("Replay"));
}

#[test]
fn a_replay_shows_inside_the_model_as_it_was() {
    let mut lab = lab();
    let trained = after(&mut lab, Look::default(), "4");
    lab.press("p");
    lab.press("left");
    let untrained = after(&mut lab, Look::default(), "");
    assert!(untrained.contains("as it was at 0 ep") && untrained.contains("output ✗"), "{untrained}");
    assert_eq!(after(&mut lab, Look::default(), "esc"), trained);
}

#[test]
fn every_hinted_key_changes_the_screen() {
    for start in ["", "j j", "G", "G 2", "3", "4", "j 4", "G 4", "G k 4", "5", "6", "G 6"] {
        let mut lab = lab();
        let before = after(&mut lab, Look::default(), start);
        let hints = before.lines().last().unwrap().split("  ").map(|hint| hint.split_whitespace().collect::<Vec<_>>());
        // These would leave the lab, write files, start training, or have nothing to leave out.
        for hint in hints.filter(|hint| !["q", "e", "space", "s", "[", "w", "d"].contains(&hint[0])) {
            let mut lab = self::lab();
            after(&mut lab, Look::default(), start);
            let before = frame(&mut lab, Look::default(), 80, 24);
            lab.press(hint[0].replace('←', "right").as_str());
            lab.run_list.replay.iter_mut().for_each(|replay| replay.act(keys::Action::Play));
            assert_ne!(frame(&mut lab, Look::default(), 80, 24), before, "{hint:?} after {start:?}");
        }
    }
}

#[test]
#[ignore = "run in a pseudo-terminal by the test below"]
fn panicking_with_the_screen_open() {
    let _screen = Screen::open().unwrap();
    panic!("on purpose");
}

#[test]
fn a_panic_gives_the_terminal_back_before_it_speaks() {
    let pty = portable_pty::native_pty_system().openpty(portable_pty::PtySize::default()).unwrap();
    let mut command = portable_pty::CommandBuilder::new(std::env::current_exe().unwrap());
    command.args(["--ignored", "--nocapture", "panicking_with_the_screen_open"]);
    let settings = pty.master.get_termios();
    let mut child = pty.slave.spawn_command(command).unwrap();
    drop(pty.slave);
    let mut said = Vec::new();
    let _ = pty.master.try_clone_reader().unwrap().read_to_end(&mut said);
    assert!(!child.wait().unwrap().success());
    let mut terminal = vt100::Parser::default();
    terminal.process(&said);
    let screen = terminal.screen();
    assert!(screen.contents().contains("on purpose") && !screen.alternate_screen() && !screen.hide_cursor());
    assert_eq!(pty.master.get_termios(), settings);
}

/// A lab on a small net that has been trained on tones, and on a few words.
fn lab_that_listens(folder: &Path) -> Lab {
    write_melodies(folder, "tones", 0..60);
    let scenario = "[tasks.tones]\ntrain.file = 'tones.tsv'\ntokens.source = 'frames'\n\
        [tasks.words]\ntrain.pairs = [['taxe', 't a k s'], ['axe', 'a k s']]\ntest.pairs = [['taxe', 't a k s']]\n\
        tokens.source = 'chars'\n\
        [models]\nnet = { kind = 'factored-dtrnn', hidden = 16, rank = 16, epochs = 80, batch = 8, rate = 0.03 }\n\
        [[experiments]]\nseeds = 1\n";
    let (file, store) = (folder.join("study.toml"), folder.join("store"));
    std::fs::write(&file, scenario).unwrap();
    crate::Scenario::open(file.to_str().unwrap(), &store, &[]).unwrap().train().unwrap();
    let store = Store::open(store).unwrap();
    let reading = Reading::of(&Request { source: Source::File(file), set: Vec::new(), only: Vec::new() }, &store);
    Lab::new(Study::open(reading, store, None, false).unwrap())
}

#[test]
fn a_timeline_is_drawn_in_each_set_of_glyphs_at_any_size() {
    let folder = tempfile::tempdir().unwrap();
    let mut lab = lab_that_listens(folder.path());
    let ascii = Look { theme: Theme::None, glyphs: Glyphs::Ascii };
    let looks = [Look::default(), Look { theme: Theme::Light, glyphs: Glyphs::Blocks }, ascii];
    for (name, keys) in [("timing_of_frames", "4 right"), ("timing_of_symbols", "1 G 4")] {
        after(&mut lab, ascii, keys);
        let [fine, blocks, plain] = looks.map(|look| after(&mut lab, look, ""));
        assert!(plain.is_ascii() && !blocks.contains('▀'), "{plain}{blocks}");
        // The first line has the time that training took.
        let screens = [fine, blocks, plain].map(|screen| screen.split_once('\n').unwrap().1.to_owned());
        insta::assert_snapshot!(name, screens.concat());
        for (width, height) in
            [0, 3, 12, 14, 33, 200].into_iter().flat_map(|it| [0, 2, 5, 13, 70].map(|height| (it, height)))
        {
            let plain = frame(&mut lab, ascii, width, height);
            assert!(
                text(&plain).is_ascii() && plain.content.iter().all(|cell| (cell.fg, cell.bg) == Default::default())
            );
        }
    }
    assert!(after(&mut lab, ascii, "1 g j 4 t x enter").contains("the file `x` does not exist"));

    let take = folder.path().join("take.wav");
    let keys = String::from_iter(take.to_str().unwrap().chars().flat_map(|key| [key, ' ']));
    for (seconds, keys) in [(1.0, format!("t ^u {keys} enter")), (2.0, "t enter".to_owned())] {
        std::fs::write(&take, wav(PCM_16, 1, 8_000, &Vec::from_iter(tone(300.0, seconds + 0.02, 8_000)))).unwrap();
        assert!(after(&mut lab, ascii, &keys).contains(&format!("Timing  {seconds:.2} s")));
    }
}
