#!/usr/bin/env python3
"""Writes the tables of `speech.toml` for the Free Spoken Digit Dataset.

FOLDER has its `recordings`, named DIGIT_SPEAKER_NUMBER.wav. `train.tsv` and `test.tsv` are its official split. Each
speaker gets a table with and one without their recordings. Digits are also joined into strings, each of one speaker
and with no gaps: short ones from the training recordings, and long ones from the test recordings.
"""

import argparse
import random
import wave
from collections import defaultdict
from itertools import product
from pathlib import Path

Row = tuple[str, str]

PHONES = ["Z IH R OW", "W AH N", "T UW", "TH R IY", "F AO R", "F AY V", "S IH K S", "S EH V AH N", "EY T", "N AY N"]
SPEAKERS = ["george", "jackson", "lucas", "nicolas", "theo", "yweweler"]
TEST_NUMBERS, TRAINING_NUMBERS = range(5), range(5, 50)


def recordings(numbers: range) -> list[Row]:
    every = product(SPEAKERS, enumerate(PHONES), numbers)
    return [(f"recordings/{digit}_{speaker}_{number}.wav", phones) for speaker, (digit, phones), number in every]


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
    training, test = recordings(TRAINING_NUMBERS), recordings(TEST_NUMBERS)
    write(folder / "train.tsv", training)
    write(folder / "test.tsv", test)
    write_strings(folder / "short", training, 2735, 1, 3)
    write_strings(folder / "long", test, 295, 3, 5)
    for speaker, own in by_speaker(training + test).items():
        write(folder / f"only-{speaker}.tsv", own)
        write(folder / f"without-{speaker}.tsv", [row for row in training + test if row not in own])


if __name__ == "__main__":
    main()
