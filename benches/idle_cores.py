#!/usr/bin/env python3
"""Times single runs on one thread and on two: training with its final test, and then `translate`.

Each figure is the least of several tries, which alternate, so that a busy moment of the machine does not count.
"""

import argparse
import tempfile
from pathlib import Path

from measure import TRANSLAB, Cost, build, run

LINES = 40_000


def show(work: str, tries: list[list[Cost]]) -> None:
    one, two = (min(costs, key=lambda cost: cost.wall) for costs in zip(*tries, strict=True))
    print(f"{work:36} {one.wall:6.2f} s, {two.wall:6.2f} s: {one.wall / two.wall:.2f}x, CPU {two.cpu / one.cpu:.2f}x")


def measure(scenario: str, name: str, inputs: Path, tries: int, folder: Path) -> None:
    store, jobs = f"--store={folder / 'store'}", ["--jobs=1", "--jobs=2"]
    training = ["run", scenario, store, f"--only={name}", "--fresh"]
    show(f"run {name}", [[run(TRANSLAB, *training, threads) for threads in jobs] for _ in range(tries)])

    model, lines, outputs = folder / "model.translab", folder / "lines.txt", folder / "outputs.txt"
    run(TRANSLAB, "export", f"{scenario}:{name}", store, "--format=model", into=model)
    sources = run("cut", "-f1", inputs).printed.splitlines(keepends=True)
    lines.write_text("".join(sources[number % len(sources)] for number in range(LINES)))
    costs = [
        [run(TRANSLAB, "translate", model, threads, feed=lines, into=outputs) for threads in jobs] for _ in range(tries)
    ]
    show(f"translate {name}", costs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenario")
    parser.add_argument("inputs", type=Path, help="a file whose first column is to be translated")
    parser.add_argument("runs", nargs="+", metavar="RUN")
    parser.add_argument("--tries", type=int, default=3)
    arguments = parser.parse_args()
    build()
    for name in arguments.runs:
        with tempfile.TemporaryDirectory() as folder:
            measure(arguments.scenario, name, arguments.inputs, arguments.tries, Path(folder))


if __name__ == "__main__":
    main()
