//! Tasks of frames, from recordings to a table and a translator.

use std::fs;

use crate::support::sounds::{FLOAT_32, PCM_16, melody, npy_of, wav, write_melodies};
use crate::support::{Desk, eventually, said};

const TASK: &str =
    "[tasks.tones]\ntrain.file = 'data/train.tsv'\ntest.file = 'data/test.tsv'\ntokens.source = 'frames'\n";
const CTC: &str = "[models.ctc]\nkind = 'ctc'\nhidden = 16\nepochs = 40\nbatch = 8\nrate = 0.03\n";
const FACTORED: &str =
    "[models.net]\nkind = 'factored-dtrnn'\nhidden = 20\nrank = 18\nepochs = 40\nbatch = 8\nrate = 0.03\n";

pub fn desk(models: &[&str]) -> Desk {
    let desk = Desk::with_study(&format!("{TASK}{}[[experiments]]\nseeds = 1\n", models.concat()));
    write_melodies(&desk.path("data"), "train", 0..90);
    write_melodies(&desk.path("data"), "test", 100..110);
    desk
}

fn columns(table: &str) -> (Vec<&str>, Vec<&str>) {
    table.lines().map(|line| line.split_once('\t').unwrap()).unzip()
}

fn test_paths(desk: &Desk) -> String {
    columns(&desk.read("data/test.tsv")).0.iter().map(|path| format!("data/{path}\n")).collect()
}

#[test]
fn a_run_goes_from_recordings_to_a_table_a_figure_and_a_translator() {
    let desk = desk(&[CTC]);
    assert!(desk.ok(&["check", "study.toml"]).contains("source     sound; 0.1"));
    desk.ok(&["run", "study.toml"]);
    let table = desk.read("data/test.tsv");
    let (paths, targets) = columns(&table);
    let items = desk.rows(&["--per", "item"]);
    assert!(items.iter().map(|row| &row["source"]).eq(&paths) && items.iter().map(|row| &row["output"]).eq(&targets));
    assert!(items.iter().all(|row| row["length"].parse::<usize>().unwrap() > 10), "a length is in frames");
    assert_eq!(desk.ok(&["sample", "study.toml", "tones", "--split", "test"]), table);
    assert!(desk.ok(&["plot", "study.toml"]).contains("timing-tones-ctc-1.svg"));

    // The folder needs neither the scenario nor the training recordings, and takes a rate that it has not met.
    let folder = desk.folder("tones/ctc/1");
    fs::remove_dir_all(desk.path("data")).unwrap();
    let (samples, names) = melody(7, 3, 44_100);
    desk.write("new take.wav", wav(FLOAT_32, 1, 44_100, &samples));
    desk.write("array.npy", npy_of(20, &[0.0; 40]));
    let said = desk.feed(&["translate", folder.to_str().unwrap()], "gone.wav\nnew take.wav\narray.npy\n");
    assert_eq!(said.out, format!("\n{names}\n\n"));
    let complaints: Vec<_> = said.err.lines().collect();
    assert!(complaints.len() == 2 && complaints[0].starts_with("line 1: rejected: the file `gone.wav`"), "{said:?}");
    assert!(complaints[1].ends_with("holds frames of 20 values, but the model reads sound"));
    let best = desk.feed(&["translate", folder.to_str().unwrap(), "--best", "3"], "new take.wav\n").out;
    assert!(best.lines().count() == 3 && best.lines().next().unwrap().ends_with(&names), "{best}");
    assert!(desk.refused(&["extract", folder.to_str().unwrap()]).contains("takes frames"));
}

#[test]
fn a_run_is_named_by_what_its_recordings_hold() {
    let desk = desk(&[CTC]);
    let name = || desk.folder("tones/ctc/1");
    let first = name();
    fs::rename(desk.path("data/train/3.wav"), desk.path("data/moved.wav")).unwrap();
    desk.write("data/train.tsv", desk.read("data/train.tsv").replace("train/3.wav", "moved.wav"));
    assert_eq!(name(), first);

    // The same size and time of modification, and one other sample.
    let path = desk.path("data/train/5.wav");
    let modified = path.metadata().unwrap().modified().unwrap();
    let mut bytes = fs::read(&path).unwrap();
    bytes[200] ^= 1;
    fs::write(&path, bytes).unwrap();
    fs::File::options().write(true).open(&path).unwrap().set_modified(modified).unwrap();
    assert_ne!(name(), first);
}

#[test]
fn recordings_are_read_once_and_a_damaged_cache_only_costs_time() {
    let desk = desk(&[CTC]);
    let caches = || {
        Vec::from_iter(desk.path("translab-runs/cache").read_dir().into_iter().flatten().map(|it| it.unwrap().path()))
    };
    let written = || Vec::from_iter(caches().iter().map(|path| path.metadata().unwrap().modified().unwrap()));
    let name = desk.folder("tones/ctc/1");
    // A cache is written again whenever a recording had to be read.
    eventually("an edit reads no recording", || {
        let before = written();
        desk.ok(&["check", "study.toml", "--set", "model.hidden=8"]);
        before.len() == 2 && written() == before
    });
    for path in caches() {
        let mut bytes = fs::read(&path).unwrap();
        bytes[100] ^= 1;
        fs::write(path, bytes).unwrap();
    }
    assert_eq!(desk.folder("tones/ctc/1"), name);

    desk.ok(&["run", "study.toml", "--set", "model.epochs=1"]);
    assert!(desk.ok(&["store", "study.toml", "--prune", "--yes"]).contains("It also caches"));
    assert!(caches().is_empty());
}

#[test]
fn the_same_path_in_two_folders_is_two_recordings_and_a_copy_is_overlap() {
    let desk = desk(&[CTC]);
    let overlap = || desk.ok(&["check", "study.toml", "--set", "task.test.file='other/test.tsv'"]);
    desk.write("other/test.tsv", "train/1.wav\tlow\ncopy.wav\tmid\n");
    desk.write("other/train/1.wav", fs::read(desk.path("data/test/100.wav")).unwrap());
    desk.write("other/copy.wav", fs::read(desk.path("data/test/101.wav")).unwrap());
    assert!(overlap().contains("0 test inputs also in training"));
    desk.write("other/copy.wav", fs::read(desk.path("data/train/8.wav")).unwrap());
    assert!(overlap().contains("1 test input also in training"));
}

#[test]
fn a_bad_recording_is_an_error_that_names_its_row() {
    let desk = desk(&[CTC]);
    let path = "data/test/102.wav";
    let whole = fs::read(desk.path(path)).unwrap();
    for (bytes, cause) in [(whole[..900].to_vec(), "is cut off"), (npy_of(3, &[0.0; 6]), "holds frames of 3 values")] {
        desk.write(path, bytes);
        let refusal = desk.refused(&["check", "study.toml"]);
        assert!(refusal.contains(cause) && refusal.contains("data/test.tsv:3"), "{refusal}");
    }
    fs::remove_file(desk.path(path)).unwrap();
    assert!(desk.refused(&["run", "study.toml"]).contains("data/test.tsv:3"));
}

#[test]
fn what_cannot_take_frames_says_so() {
    let desk = desk(&[CTC]);
    let refusal = |set: &str| desk.refused(&["check", "study.toml", "--set", set]);
    assert!(refusal("task.tokens.source='chars'").contains("`ctc` takes frames"));
    assert!(refusal("task.tokens.target='frames'").contains("only the source"));
    assert!(refusal("task.reverse=true").contains("cannot be reversed"));
    assert!(refusal("task.noise.test_inputs=0.1").contains("damages symbols"));
    assert!(refusal("model.categories='auto'").contains("cannot take frames"));
    desk.write("study.toml", desk.read("study.toml") + "extract = true\n");
    assert!(desk.refused(&["check", "study.toml"]).contains("none can be extracted"));
    for kind in ["copy", "joint", "dtrnn", "seq2seq"] {
        desk.write("study.toml", format!("{TASK}[models.m]\nkind = '{kind}'\n"));
        assert!(
            desk.refused(&["check", "study.toml"]).contains(&format!("`{kind}` reads symbols, and cannot take frames"))
        );
    }
}

#[test]
fn another_recognisers_outputs_are_scored_by_path() {
    let desk = desk(&["[models.other]\nkind = 'predictions'\nfile = 'other.tsv'\n"]);
    // This one is known by the path that it has in training.
    desk.write("data/test.tsv", desk.read("data/test.tsv").replace("test/109.wav", "a copy.wav"));
    desk.write("data/a copy.wav", fs::read(desk.path("data/train/8.wav")).unwrap());
    let table = desk.read("data/test.tsv");
    let rows = table.lines().enumerate().map(|(row, line)| format!("{line}{}\n", if row < 3 { " low" } else { "" }));
    desk.write("other.tsv", rows.collect::<String>());
    desk.ok(&["run", "study.toml"]);
    assert_eq!(desk.rows(&[])[0]["sentence_accuracy"].parse(), Ok(70.0));
    desk.write("other.tsv", "elsewhere/100.wav\tlow\n");
    assert!(desk.call(&["check", "study.toml"]).err.contains("names none of the task's recordings"));
}

#[test]
fn a_prediction_is_never_taken_for_that_of_another_recording_with_its_path() {
    let desk = desk(&["[models.other]\nkind = 'predictions'\nfile = 'other.tsv'\n"]);
    write_melodies(&desk.path("apart"), "train", 0..3);
    (0..3).for_each(|it| {
        desk.write(&format!("apart/train/{it}.wav"), fs::read(desk.path(&format!("data/test/10{it}.wav"))).unwrap())
    });
    desk.write("study.toml", desk.read("study.toml").replace("data/test.tsv", "apart/train.tsv"));
    desk.write("other.tsv", desk.read("data/train.tsv") + &desk.read("apart/train.tsv"));
    assert!(desk.call(&["check", "study.toml"]).err.contains("may be either of two recordings"));
    desk.write("other.tsv", desk.read("apart/train.tsv"));
    desk.ok(&["run", "study.toml"]);
    assert_eq!(desk.rows(&[])[0]["sentence_accuracy"].parse(), Ok(100.0));
}

#[test]
fn silence_and_paths_that_are_read_as_text_draw_warnings() {
    let desk = desk(&[FACTORED]);
    let as_text = desk.call(&["check", "study.toml", "--set", "task.tokens.source='chars'"]);
    assert!(as_text.err.contains("look like paths of recordings"));
    desk.write("data/train/4.wav", wav(PCM_16, 2, 8_000, &[0.5, -0.5].repeat(900)));
    let warning = desk.call(&["check", "study.toml"]).err;
    assert!(warning.contains("no sound in 1 recording") && warning.contains("train.tsv:5"), "{warning}");
}

#[test]
fn a_lexicon_that_names_recordings_which_it_lacks_is_still_a_lexicon() {
    let desk = Desk::new();
    desk.write("words.tsv", "word\tipa\taudio\ncat\tk æ t\tcat.ogg\ndog\td ɒ g\tdog.ogg\nant\tæ n t\tant.ogg\n");
    assert!(desk.ok(&["new", "study.toml", "--train", "words.tsv"]).contains("c a t  ->  k æ t"));
}

#[test]
fn new_recognises_a_table_of_recordings_however_it_is_laid_out() {
    let desk = desk(&[]);
    let table = desk.read("data/train.tsv");
    let each = |line: fn(&str, &str) -> String| {
        table
            .lines()
            .map(|row| row.split_once('\t').unwrap())
            .map(|(path, names)| line(path, names))
            .collect::<String>()
    };
    let tables = [
        table.clone(),
        "audio,notes\r\n".to_owned() + &each(|path, names| format!("{path},{names}\r\n")),
        each(|path, names| format!("{path} {names}\n")),
        each(|path, names| format!("{path}|{names}\n")),
        "id\ttext\tfile\n".to_owned() + &each(|path, names| format!("u{}\t{names}\t{path}\n", path.len())),
        each(|path, names| format!("{{\"audio_filepath\": \"{path}\", \"duration\": 0.5, \"text\": \"{names}\"}}\n")),
    ];
    for (number, table_as_saved) in tables.iter().enumerate() {
        desk.write("data/all.txt", table_as_saved);
        let scenario = format!("{number}.toml");
        desk.ok(&["new", &scenario, "--train", "data/all.txt"]);
        assert!(desk.ok(&["check", &scenario]).contains("all/ctc/1\n  all/factored-dtrnn/1\n\n"), "{number}");
        let pairs = ["train", "test"].map(|split| desk.ok(&["sample", &scenario, "all", "--split", split])).concat();
        assert!(
            pairs.lines().count() == 90 && pairs.lines().all(|pair| table.contains(&format!("{pair}\n"))),
            "{number}"
        );
    }
}

#[test]
fn a_minute_of_sound_is_trained_on_and_has_a_cost() {
    let desk = desk(&[CTC, FACTORED]);
    let (samples, names) = melody(1, 280, 8_000);
    assert!(samples.len() > 59 * 8_000);
    desk.write("data/long.wav", wav(PCM_16, 1, 8_000, &samples));
    desk.write("data/train.tsv", desk.read("data/train.tsv") + &format!("long.wav\t{names}\n"));
    desk.ok(&["run", "study.toml", "--set", "model.epochs=2"]);
    for model in ["study.toml:tones/ctc/1", "study.toml:tones/net/1"] {
        let best = desk.feed(&["translate", model, "--set", "model.epochs=2", "--best", "2"], "data/long.wav\n").out;
        let costs: Vec<f64> = best.lines().map(|line| line.split('\t').nth(1).unwrap().parse().unwrap()).collect();
        assert!(costs.len() == 2 && costs.iter().all(|cost| cost.is_finite()), "{best}");
    }
}

#[test]
#[ignore = "needs Python with torch and safetensors"]
fn pytorch_gives_the_same_outputs_and_costs_with_exported_weights() {
    let check = |desk: &Desk, id: &str, inputs: &str| {
        let model = format!("study.toml:{id}");
        desk.write(
            "net.safetensors",
            desk.command(&["export", &model, "--format", "safetensors"]).output().unwrap().stdout,
        );
        let mut python = desk.program("python3");
        python.args([concat!(env!("CARGO_MANIFEST_DIR"), "/benches/peers/pytorch_aligning.py"), "net.safetensors"]);
        let (theirs, ours) = (said(python, inputs), desk.feed(&["translate", &model, "--best", "1"], inputs).out);
        assert_eq!([theirs.out.lines().count(), ours.lines().count()], [inputs.lines().count(); 2], "{}", theirs.err);
        for (theirs, ours) in theirs.out.lines().zip(ours.lines()) {
            let [theirs, ours] = [theirs, ours].map(|line| line.rsplit('\t').collect::<Vec<_>>());
            let [their_cost, our_cost] = [theirs[1], ours[1]].map(|cost| cost.parse::<f64>().unwrap());
            // The net's own cost lacks the 10 that each unknown letter adds, and only `7` is unknown.
            let their_cost = their_cost + 10.0 * ours[2].split(' ').filter(|&letter| letter == "7").count() as f64;
            assert!(theirs[0] == ours[0] && (their_cost - our_cost).abs() < 2e-3, "{id}: {theirs:?}, {ours:?}");
        }
    };
    let half_trained = |model: &str| model.replace("epochs = 40", "epochs = 12");
    let gru = half_trained(CTC).replace("models.ctc", "models.gru") + "cell = 'gru'\nlayers = 2\nsmoothing = 0.1\n";
    let of_sound = desk(&[&half_trained(CTC), &gru, &half_trained(FACTORED)]);
    of_sound.ok(&["run", "study.toml"]);
    for id in ["tones/ctc/1", "tones/gru/1", "tones/net/1"] {
        check(&of_sound, id, &test_paths(&of_sound));
    }
    let of_symbols = crate::desk(&[&half_trained(FACTORED)]);
    of_symbols.ok(&["run", "study.toml"]);
    check(&of_symbols, "bits/net/1", "1 1 1 1 1 1 1 1 1\n0\n1 0 7 1\n0 0 1 1 0 1\n");
}
