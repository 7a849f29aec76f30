#!/usr/bin/env python3
"""Measures what users wait for: more threads, more pairs, and lines through `translate`."""

import tempfile
from pathlib import Path

from measure import TRANSLAB, build, run, train

MODELS = {
    "ostia": 'kind = "ostia"',
    "ostia-frequency": 'kind = "ostia"\norder = "frequency"',
    "ostia-data-driven": 'kind = "ostia"\norder = "data-driven"',
    "ostia-dr": 'kind = "ostia"\ndomain = 4\nrange = 4\nerror_model = true',
    "joint": 'kind = "joint"',
    "srn-adam": 'kind = "srn"\nepochs = 2',
    "srn-online": 'kind = "srn"\ntrainer = "online"\nepochs = 2',
}
NETS = {"alopex": 'kind = "dtrnn"\nstates = 5', "gradient": 'kind = "dtrnn"\nstates = 5\ntrainer = "gradient"'}
SENTENCES = 'grammar = "extended"\ntrain = { size = 20000 }\ntest = { size = 2000 }'
STRINGS = 'automaton = "M3"\ntrain = { size = 20000, lengths = [1, 19] }\ntest = { size = 2000, lengths = [20, 24] }'


def threads() -> None:
    one, two = (min(train("noise", f"--jobs={jobs}")[0].wall for _ in range(2)) for jobs in (1, 2))
    print(f"the sweep `noise`: {one:.1f} s on one thread, {two:.1f} s on two: {one / two:.2f}x", flush=True)


def learner(folder: Path, name: str, task: str, model: str) -> None:
    scenario, pairs, lines = folder / "study.toml", folder / "pairs.tsv", folder / "lines.txt"
    scenario.write_text(
        f'include = ["tour"]\n[tasks.t]\n{task}\n[models.m]\n{model}\n'
        '[[experiments]]\ntasks = ["t"]\nmodels = ["m"]\nseeds = 1\n'
    )
    more = "--set=tasks.t.train.size=200000"
    small, large = (
        min((train(scenario, "--jobs=1", *options)[0] for _ in range(2)), key=lambda cost: cost.wall)
        for options in ([], [more])
    )
    run(TRANSLAB, "sample", scenario, "t", more, into=pairs)
    run("cut", "-f1", pairs, into=lines)
    run(TRANSLAB, "run", scenario)
    speed = 200_000 / run(TRANSLAB, "translate", f"{scenario}:t/m/1", feed=lines, into=pairs).wall
    print(
        f"{name:18} {small.wall:5.2f} to {large.wall:5.2f} s ({large.wall / small.wall:4.1f}x)"
        f"  {small.megabytes:3.0f} to {large.megabytes:3.0f} MB ({large.megabytes / small.megabytes:4.1f}x)"
        f"  translates {speed:9,.0f} lines/s",
        flush=True,
    )


def main() -> None:
    build()
    print("from 20,000 to 200,000 pairs:")
    with tempfile.TemporaryDirectory() as folder:
        for task, models in ((SENTENCES, MODELS), (STRINGS, NETS)):
            for name, model in models.items():
                learner(Path(folder), name, task, model)
    threads()


if __name__ == "__main__":
    main()
