#!/usr/bin/env python3
"""Runs `rpni` beside AALpy's RPNI on the same random traces of some Mealy machines, one thread each.

AALpy is installed from PyPI into target/aalpy. CPU seconds are of learning alone, on both sides.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from measure import ROOT, TRANSLAB, build, run, train

ENVIRONMENT = ROOT / "target" / "aalpy"
PYTHON = ENVIRONMENT / "bin" / "python"
PEER = ROOT / "benches" / "peers" / "aalpy_rpni.py"
FIGURES = ("cpu_seconds", "sentence_accuracy", "states")
COLUMNS = ["machine", "peer ms", "our ms", "ratio", "peer %", "our %", "peer st.", "our st."]


def install() -> None:
    if not PYTHON.exists():
        subprocess.run([sys.executable, "-m", "venv", ENVIRONMENT], check=True)
    subprocess.run([PYTHON, "-m", "pip", "install", "--quiet", "aalpy==2.0.0"], check=True)


def show(cells: list[str]) -> None:
    print(f"{cells[0]:36}" + "".join(f"{cell:>9}" for cell in cells[1:]), flush=True)


def trial(machine: Path, traces: int, longest: int, seed: int) -> list[dict[str, float]]:
    """The peer's figures, and ours."""
    with tempfile.TemporaryDirectory() as folder:
        scenario = Path(folder) / "study.toml"
        scenario.write_text(
            f"[automata.m]\nfile = {json.dumps(str(machine.resolve()), ensure_ascii=False)}\n"
            f'[tasks.t]\nautomaton = "m"\ntrain = {{ size = {traces}, lengths = [1, {longest}] }}\n'
            f"test = {{ size = 2000, lengths = [1, {longest}] }}\n"
            f'[models.m]\nkind = "rpni"\n[[experiments]]\nseeds = [{seed}]\n'
        )
        files = [Path(folder) / f"{split}.tsv" for split in ("train", "test")]
        for path in files:
            run(TRANSLAB, "sample", scenario, "t", f"--split={path.stem}", f"--seed={seed}", into=path)
        return [json.loads(run(PYTHON, PEER, *files).printed), train(scenario, "--jobs=1")[1]]


def machine_options(description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("machines", nargs="+", type=Path, help="Mealy machines, as DOT")
    parser.add_argument("--seeds", type=int, default=5)
    return parser


def main() -> None:
    parser = machine_options(__doc__)
    parser.add_argument("--traces", type=int, default=3000, help="how many to learn from")
    parser.add_argument("--longest", type=int, default=20, help="the most inputs in one")
    arguments = parser.parse_args()
    build()
    install()
    show(COLUMNS)
    for machine in arguments.machines:
        trials = [trial(machine, arguments.traces, arguments.longest, seed + 1) for seed in range(arguments.seeds)]
        seconds, right, states = (
            [statistics.mean(both[side][figure] for both in trials) for side in (0, 1)] for figure in FIGURES
        )
        times = [f"{1000 * seconds[0]:.0f}", f"{1000 * seconds[1]:.1f}", f"{seconds[0] / seconds[1]:.0f}x"]
        show([machine.stem, *times, *(f"{mean:.1f}" for mean in right + states)])


if __name__ == "__main__":
    main()
