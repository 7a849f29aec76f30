//! The manual is true: its scenarios load, its commands run, and its links lead somewhere.

use std::path::{Path, PathBuf};

use crate::support::{BINARY, Desk, said};
use crate::{QUICK, desk};

fn pages() -> Vec<(PathBuf, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let docs = root.join("docs").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let paths = docs.chain([root.join("README.md")]).filter(|path| path.extension().is_some_and(|it| it == "md"));
    paths.map(|path| (path.clone(), std::fs::read_to_string(path).unwrap())).collect()
}

/// The fenced blocks of a page, each with the word after its fence.
fn blocks(page: &str) -> impl Iterator<Item = (&str, &str)> {
    page.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n'))
}

/// A page's `sh` blocks run in order in one folder. A `toml` block is a scenario, saved first as the
/// file that its first line names, or as `study.toml`. Blocks marked `console` or `toml,excerpt`
/// need a terminal, a cluster, minutes or other files.
#[test]
fn scenarios_load_and_commands_run() {
    let path = format!("{}:{}", Path::new(BINARY).parent().unwrap().display(), std::env::var("PATH").unwrap());
    let mut checked = 0;
    for (page, text) in pages() {
        let desk = Desk::new();
        std::os::unix::fs::symlink(Path::new(env!("CARGO_MANIFEST_DIR")).join("examples"), desk.path("examples"))
            .unwrap();
        for (kind, block) in blocks(&text) {
            let named =
                block.lines().next().and_then(|line| line.strip_prefix("# ")).filter(|it| it.ends_with(".toml"));
            let script = match kind {
                "toml" => {
                    desk.write(named.unwrap_or("study.toml"), block);
                    &format!("translab check {}", named.unwrap_or("study.toml"))
                }
                "toml,excerpt" => {
                    block.parse::<toml::Table>().unwrap_or_else(|error| panic!("{}: {error}", page.display()));
                    continue;
                }
                "sh" => block,
                _ => continue,
            };
            let mut shell = desk.program("sh");
            shell.args(["-ec", script]).env("PATH", &path);
            let said = said(shell, "");
            assert_eq!(said.code, 0, "{}:\n{block}\n{}", page.display(), said.err);
            checked += 1;
        }
    }
    assert!(checked >= 10);
}

#[test]
#[ignore = "needs Python with numpy and safetensors"]
fn numpy_translates_with_exported_weights() {
    let desk = desk(&[&QUICK.replace("epochs = 3", "epochs = 30")]);
    desk.ok(&["run", "study.toml", "--only", "*/net/*"]);
    let export =
        || desk.command(&["export", "study.toml:bits/net/1", "--format", "safetensors"]).output().unwrap().stdout;
    assert_eq!(export(), export());
    desk.write("srn.safetensors", export());
    let (_, script) = blocks(include_str!("../../docs/srn.md")).find(|(kind, _)| *kind == "python").unwrap();
    desk.write("net.py", format!("{script}\nfor line in open(0):\n    print(*translate(line.split()))\n"));
    let pairs = desk.ok(&["sample", "study.toml", "bits", "--split", "test"]);
    let inputs: String = pairs.lines().map(|pair| format!("{}\n", pair.split('\t').next().unwrap())).collect();
    let mut python = desk.program("python3");
    python.arg("net.py");
    let theirs = said(python, &inputs);
    assert_eq!(theirs.out.lines().count(), 256, "{}", theirs.err);
    assert_eq!(theirs.out, desk.feed(&["translate", "study.toml:bits/net/1"], &inputs).out);
}

/// What a link calls each of a page's headings.
fn anchors(page: &str) -> Vec<String> {
    let prose = page.split("```").step_by(2).flat_map(str::lines);
    let headings = prose.filter_map(|line| line.strip_prefix('#')).map(|line| line.trim_start_matches(['#', ' ']));
    let is_kept = |c: &char| c.is_alphanumeric() || *c == '-';
    headings.map(|heading| heading.to_lowercase().replace(' ', "-").chars().filter(is_kept).collect()).collect()
}

#[test]
fn links_lead_to_files_and_headings() {
    for (page, text) in pages() {
        let links = text.split("](").skip(1).filter_map(|rest| rest.split(')').next());
        for link in links.filter(|link| !link.contains("://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.parent().unwrap().join(file) };
            assert!(target.exists(), "{}: {link}", page.display());
            let has_heading = || anchors(&std::fs::read_to_string(&target).unwrap()).iter().any(|it| it == anchor);
            assert!(anchor.is_empty() || has_heading(), "{}: {link}", page.display());
        }
    }
}

#[test]
fn every_command_and_flag_is_in_the_reference() {
    let desk = Desk::new();
    let reference = include_str!("../../docs/commands.md");
    let help = desk.ok(&["--help"]);
    let listed = help.split("Commands:\n").nth(1).unwrap().lines().take_while(|line| !line.is_empty());
    let commands =
        listed.filter_map(|line| line.strip_prefix("  ")?.split(' ').next()).filter(|it| !["", "help"].contains(it));
    let mut helps = vec![help.clone()];
    for command in commands {
        assert!(reference.contains(&format!("`translab {command}")), "{command}");
        helps.push(desk.ok(&[command, "--help"]));
    }
    let flags = helps.iter().flat_map(|help| help.split_whitespace()).filter(|word| word.starts_with("--"));
    for flag in flags.map(|word| word.split(|c: char| !c.is_ascii_lowercase() && c != '-').next().unwrap()) {
        assert!(reference.contains(flag), "{flag}");
    }
}
