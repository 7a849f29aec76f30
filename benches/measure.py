"""Running a program, and noting what it cost."""

import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TRANSLAB = ROOT / "target" / "release" / "translab"


@dataclass
class Cost:
    printed: str
    wall: float
    cpu: float
    megabytes: float


def build() -> None:
    subprocess.run(["cargo", "build", "--release", "--quiet", "--target-dir", ROOT / "target"], cwd=ROOT, check=True)


def run(*command: str | Path, feed: Path = Path(os.devnull), into: Path | None = None) -> Cost:
    """The whole process, with those that it starts. A failure ends the benchmark.

    A child's peak memory starts from this script's, so send long output `into` a file.
    """
    with (
        feed.open() as stdin,
        into.open("w+") if into else tempfile.TemporaryFile("w+") as out,
        tempfile.TemporaryFile("w+") as err,
    ):
        start = time.perf_counter()
        child = subprocess.Popen(command, stdin=stdin, stdout=out, stderr=err)
        _, status, usage = os.wait4(child.pid, 0)
        wall = time.perf_counter() - start
        out.seek(0)
        err.seek(0)
        if status != 0:
            sys.exit(f"{command} failed:\n{err.read()[-2000:]}")
        return Cost("" if into else out.read(), wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1000)


def train(scenario: str | Path, *options: str) -> tuple[Cost, dict[str, float]]:
    """Trains in an empty store, and gives the first run's metrics too."""
    with tempfile.TemporaryDirectory() as store:
        cost = run(TRANSLAB, "run", scenario, "--store", store, *options)
        chosen = [option for option in options if not option.startswith("--jobs")]
        report = run(TRANSLAB, "report", scenario, "--store", store, "--format=json", *chosen)
    return cost, json.loads(report.printed)["runs"][0]["metrics"]
