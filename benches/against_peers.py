#!/usr/bin/env python3
"""Runs translab beside PyTorch and Phonetisaurus on the same pairs, one thread each.

The peers are installed from PyPI into target/peers. The SRN's pairs come from a built-in grammar.
The other learners are run on the corpora that are named, as `source<TAB>target` lines.
"""

import argparse
import json
import platform
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from measure import ROOT, TRANSLAB, build, run, train

ENVIRONMENT = ROOT / "target" / "peers"
PYTHON = ENVIRONMENT / "bin" / "python"
PEERS = ROOT / "benches" / "peers"
EPOCHS = {"adam": 20, "online": 10}
COLUMNS = ["work", "peer s", "our s", "ratio", "peer %", "our %", "peer MB", "our MB"]


def install() -> None:
    if not PYTHON.exists():
        subprocess.run([sys.executable, "-m", "venv", ENVIRONMENT], check=True)
    subprocess.run([PYTHON, "-m", "pip", "install", "--quiet", "torch", "numpy", "phonetisaurus==0.3.0"], check=True)


def show(cells: list[str]) -> None:
    print(f"{cells[0]:28}" + "".join(f"{cell:>9}" for cell in cells[1:]), flush=True)


def write_scenario(scenario: Path, files: list[Path], tokens: str, model: str, seed: int) -> None:
    training, test = (json.dumps(str(path.resolve()), ensure_ascii=False) for path in files)
    scenario.write_text(
        f"[tasks.t]\ntrain = {{ file = {training} }}\ntest = {{ file = {test} }}\n"
        f'tokens = {{ source = "{tokens}" }}\n[models.m]\n{model}\n[[experiments]]\nseeds = [{seed}]\n'
    )


def compare(work: str, files: list[Path], tokens: str, model: str, peer: list[str | Path], seeds: int) -> None:
    """CPU seconds are of training alone, on both sides; memory is the whole process's."""
    figures: list[list[float]] = []
    with tempfile.TemporaryDirectory() as folder:
        scenario = Path(folder) / "study.toml"
        for seed in range(1, seeds + 1):
            write_scenario(scenario, files, tokens, model, seed)
            ours, our = train(scenario, "--jobs=1")
            theirs = run(PYTHON, *peer, *([f"--seed={seed}"] if seeds > 1 else []))
            their = json.loads(theirs.printed)
            pairs = [(their[key], our[key]) for key in ("cpu_seconds", "sentence_accuracy")]
            figures.append([*pairs[0], *pairs[1], theirs.megabytes, ours.megabytes])
    show_means(work, [sum(column) / seeds for column in zip(*figures, strict=True)])


def show_means(work: str, means: list[float]) -> None:
    times = [f"{means[0]:.2f}", f"{means[1]:.3f}", f"{means[0] / means[1]:.1f}x"]
    show([work, *times, *(f"{mean:.1f}" for mean in means[2:4]), *(f"{mean:.0f}" for mean in means[4:])])


def processor() -> str:
    listing = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.*)", listing.read_text()) if listing.exists() else None
    return named[1] if named else platform.machine()


def encoders_and_decoders(files: list[Path]) -> None:
    for kind in ("seq2seq", "transformer"):
        peer: list[str | Path] = [PEERS / "pytorch_seq2seq.py", kind, *files, "--epochs=10"]
        compare(f"{kind}, 10 epochs", files, "words", f'kind = "{kind}"\nepochs = 10', peer, 1)


def recognisers(files: list[Path]) -> None:
    """The peer's seconds include its front end and its test, so the whole of our process is set beside them."""
    with tempfile.TemporaryDirectory() as folder:
        scenario = Path(folder) / "study.toml"
        write_scenario(scenario, files, "frames", 'kind = "ctc"', 1)
        ours, our = train(scenario, "--jobs=1")
    theirs = run(PYTHON, PEERS / "pytorch_ctc.py", *files)
    their = json.loads(theirs.printed)
    accuracies = [their["sentence_accuracy"], our["sentence_accuracy"]]
    show_means(f"ctc, {files[0].stem}", [their["cpu_seconds"], ours.cpu, *accuracies, theirs.megabytes, ours.megabytes])


def peak_shares() -> None:
    command = "cargo test --quiet --release --lib benchmark_peak_share -- --ignored --nocapture"
    subprocess.run(command.split(), cwd=ROOT, check=True)


def elman_nets() -> None:
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder) / f"{split}.tsv" for split in ("train", "test")]
        for path in files:
            run(TRANSLAB, "sample", "mla", "ext-es-en", "--split", path.stem, into=path)
        for trainer, epochs in EPOCHS.items():
            model = f'kind = "srn"\nhidden = 140\nwindow = [6, 7]\ntrainer = "{trainer}"\nepochs = {epochs}'
            options = f"--window 6 7 --hidden 140 --trainer {trainer} --epochs {epochs}".split()
            peer: list[str | Path] = [PEERS / "pytorch_srn.py", *files, *options]
            compare(f"SRN {trainer}, {epochs} epochs", files, "words", model, peer, 2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for flag, sources in (
        ("--lexicon", "read as characters"),
        ("--sentences", "split on spaces"),
        ("--speech", "are WAVs"),
    ):
        parser.add_argument(
            flag, nargs=2, type=Path, action="append", default=[], metavar=("TRAIN", "TEST"), help=f"sources {sources}"
        )
    arguments = parser.parse_args()
    build()
    install()
    print(processor())
    show(COLUMNS)
    for tokens, corpora in (("chars", arguments.lexicon), ("words", arguments.sentences)):
        for files in corpora:
            peer: list[str | Path] = [PEERS / "phonetisaurus_peer.py", *files, f"--source-tokens={tokens}"]
            compare(f"joint, {files[0].stem}", files, tokens, 'kind = "joint"', peer, 1)
    for files in arguments.sentences:
        encoders_and_decoders(files)
    for files in arguments.speech:
        recognisers(files)
    elman_nets()
    peak_shares()


if __name__ == "__main__":
    main()
