#!/usr/bin/env python3
"""Learns some Mealy machines by queries, with `extract` and with AALpy's L#, one thread each.

Both find their counterexamples by random tests alone, and use the machine itself only to stop once they are exact.
Each figure is the median over the seeds. Our CPU time is the whole process's, and AALpy's is of learning alone.
"""

import json
import re
import resource
import statistics
import subprocess
import sys
from pathlib import Path

from against_aalpy import PYTHON, install, machine_options, show
from measure import ROOT, TRANSLAB, build, run

PEER = ROOT / "benches" / "peers" / "aalpy_active.py"
COLUMNS = ["machine", "states", "peer q.", "our q.", "peer ms", "our ms"]


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def trial(machine: Path, seed: int) -> list[float]:
    """A figure for each column but the first."""
    peer = json.loads(run(PYTHON, PEER, machine, f"--seed={seed}").printed)
    before = children_cpu()
    command = [str(TRANSLAB), "extract", str(machine), "--states=1000", "--queries=1000000", f"--seed={seed}"]
    said = subprocess.run(command, check=True, capture_output=True, text=True).stderr
    seconds = children_cpu() - before
    learned = re.search(r"The exact learner found ([\d,]+) states? with the first ([\d,]+)", said)
    if not learned or "proved equivalent" not in said or not peer["exact"]:
        sys.exit(f"{machine} was not learned exactly with seed {seed}:\n{said}\n{peer}")
    states, queries = (int(figure.replace(",", "")) for figure in learned.groups())
    return [states, peer["queries"], queries, 1000 * peer["cpu_seconds"], 1000 * seconds]


def main() -> None:
    arguments = machine_options(__doc__).parse_args()
    build()
    install()
    show(COLUMNS)
    for machine in arguments.machines:
        trials = [trial(machine, seed + 1) for seed in range(arguments.seeds)]
        show([machine.stem, *(f"{statistics.median(column):.0f}" for column in zip(*trials, strict=True))])


if __name__ == "__main__":
    main()
