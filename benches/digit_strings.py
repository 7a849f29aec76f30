#!/usr/bin/env python3
"""Join recordings of single digits into strings, each of one speaker, and write their table.

TABLE lists WAV files named DIGIT_SPEAKER_NUMBER.wav, as the Free Spoken Digit Dataset has them, each with a tab and
its phones. The strings go into the folder OUT, with no gap between digits, and their table is OUT.tsv.
"""

import argparse
import random
import wave
from collections import defaultdict
from pathlib import Path


def join(parts: list[Path], whole: Path) -> None:
    """Write the recordings one after another."""
    with wave.open(str(whole), "wb") as out:
        for number, part in enumerate(parts):
            with wave.open(str(part)) as recording:
                if number == 0:
                    out.setparams(recording.getparams())
                out.writeframes(recording.readframes(recording.getnframes()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path, metavar="TABLE")
    parser.add_argument("out", type=Path, metavar="OUT")
    parser.add_argument("--strings", type=int, required=True)
    parser.add_argument("--digits", type=int, nargs=2, required=True, metavar=("FEWEST", "MOST"))
    arguments = parser.parse_args()

    speakers: dict[str, list[tuple[Path, str]]] = defaultdict(list)
    for line in arguments.table.read_text(encoding="utf-8").splitlines():
        name, phones = line.split("\t")
        speakers[Path(name).name.split("_")[1]].append((arguments.table.parent / name, phones))

    chance = random.Random(1)
    arguments.out.mkdir(parents=True)
    rows = []
    for number in range(arguments.strings):
        digits = chance.sample(chance.choice(list(speakers.values())), chance.randint(*arguments.digits))
        join([path for path, _ in digits], arguments.out / f"{number}.wav")
        rows.append(f"{arguments.out.name}/{number}.wav\t{' '.join(phones for _, phones in digits)}\n")
    arguments.out.with_suffix(".tsv").write_text("".join(rows), encoding="utf-8")


if __name__ == "__main__":
    main()
