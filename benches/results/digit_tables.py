#!/usr/bin/env python3
"""Writes the tables of `speech.toml` beside those of the Free Spoken Digit Dataset.

FOLDER has `train.tsv` and `test.tsv`, which list WAV files named DIGIT_SPEAKER_NUMBER.wav, each with a tab and its
phones. Each speaker gets a table with and one without their recordings. Digits are also joined into strings, each of
one speaker and with no gaps: short ones from the training recordings, and long ones from the test recordings.
"""

import argparse
import random
import wave
from collections import defaultdict
from pathlib import Path

Row = tuple[str, str]


def read(table: Path) -> list[Row]:
    lines = table.read_text(encoding="utf-8").splitlines()
    return [(name, phones) for name, phones in (line.split("\t") for line in lines)]


def write(table: Path, rows: list[Row]) -> None:
    table.write_text("".join(f"{name}\t{phones}\n" for name, phones in rows), encoding="utf-8")


def by_speaker(rows: list[Row]) -> dict[str, list[Row]]:
    speakers = defaultdict(list)
    for row in rows:
        speakers[Path(row[0]).name.split("_")[1]].append(row)
    return speakers


def join(parts: list[Path], whole: Path) -> None:
    with wave.open(str(whole), "wb") as out:
        for number, part in enumerate(parts):
            with wave.open(str(part)) as recording:
                if number == 0:
                    out.setparams(recording.getparams())
                out.writeframes(recording.readframes(recording.getnframes()))


def write_strings(out: Path, rows: list[Row], count: int, fewest: int, most: int) -> None:
    chance = random.Random(1)
    speakers = list(by_speaker(rows).values())
    out.mkdir(exist_ok=True)
    strings = []
    for number in range(count):
        digits = chance.sample(chance.choice(speakers), chance.randint(fewest, most))
        join([out.parent / name for name, _ in digits], out / f"{number}.wav")
        strings.append((f"{out.name}/{number}.wav", " ".join(phones for _, phones in digits)))
    write(out.with_suffix(".tsv"), strings)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    folder = parser.parse_args().folder
    training, test = read(folder / "train.tsv"), read(folder / "test.tsv")
    write_strings(folder / "short", training, 2735, 1, 3)
    write_strings(folder / "long", test, 295, 3, 5)
    for speaker, own in by_speaker(training + test).items():
        write(folder / f"only-{speaker}.tsv", own)
        write(folder / f"without-{speaker}.tsv", [row for row in training + test if row not in own])


if __name__ == "__main__":
    main()
