"""The installed module against the program, which TRANSLAB names."""

import csv
import io
import json
import os
import re
import runpy
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import translab

ROOT = Path(__file__).parents[2]
STUDY = r"""
[tasks.words]
train = { file = "lexicon.tsv", comments = [";;;"], remove.source = '\(\d+\)$' }
tokens = { source = "chars", target = "words" }

[models.joint]
kind = "joint"

[models.ostia]
kind = "ostia"
"""
ENDLESS = ["models.ostia={ kind = 'srn', hidden = 8, epochs = 1000000 }"]
LINES = ["cashe", "b2b", "22", "", "Bachuc", "a\tb"]


def command(*arguments, text=""):
    program = [Path(ROOT, os.environ["TRANSLAB"]), *arguments]
    return subprocess.run(program, input=text.encode(), capture_output=True, check=True).stdout


@pytest.fixture
def study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("TRANSLAB_STORE", raising=False)
    shutil.copy(ROOT / "examples/lexicon.tsv", tmp_path)
    Path("study.toml").write_text(STUDY)
    with pytest.warns(translab.Note, match="different outputs"):
        study = translab.Scenario("study.toml")
    study.train()
    return study


def test_it_translates_exactly_as_the_command_does(study):
    Path("g2p.translab").write_bytes(command("export", "study.toml:words/joint/1", "--format", "model"))
    printed = command("translate", "g2p.translab", "--format", "jsonl", "--best", "4", text="\n".join(LINES))
    replies = [json.loads(line) for line in printed.splitlines()]
    for model in [translab.load(Path("g2p.translab")), translab.load("study.toml:words/joint/1")]:
        for line, reply in zip(LINES, replies, strict=True):
            assert model.notes(line) == reply["notes"]
            if reply["answers"]:
                assert model.best(line, 4) == [(answer["output"], answer["cost"]) for answer in reply["answers"]]
                assert model.translate(line) == reply["answers"][0]["output"]
            else:
                with pytest.raises(translab.Rejected, match=re.escape(reply["notes"][0])):
                    model.translate(line)
        outputs = [reply["answers"][0]["output"] if reply["answers"] else None for reply in replies]
        assert model.translate_all(iter(LINES * 200)) == outputs * 200


def test_what_the_command_says_on_standard_error_is_a_warning(study):
    model = study.model("words/joint/1")
    for call in [model.translate, model.best, lambda line: model.translate_all([line])]:
        with pytest.warns(translab.Note, match="never seen in training: `2`"):
            call("b2b")
    with pytest.warns(translab.Note, match="words/ostia/1: .*absent.tsv"):
        translab.Scenario("study.toml", set=["models.ostia={ kind = 'predictions', file = 'absent.tsv' }"]).train()


@pytest.mark.parametrize("per", [None, "run", "task", "comparison"])
def test_rows_are_those_of_the_csv(study, per):
    printed = command("report", "study.toml", "--format", "csv", *(["--per", per] if per else []))
    table = list(csv.DictReader(io.StringIO(printed.decode())))

    def cell(value):
        return "" if value is None else value if isinstance(value, str) else json.dumps(value)

    rows = study.rows(per=per)
    assert [list(row) for row in rows] == [list(row) for row in table] != []
    for row, theirs in zip(rows, table, strict=True):
        for name, value in row.items():
            assert value == float(theirs[name]) if isinstance(value, float) else cell(value) == theirs[name]


def test_mistakes_are_exceptions(study):
    Path("cut.translab").write_bytes(command("export", "study.toml:words/joint/1", "--format", "model")[:-1])
    model = study.model("words/joint/1")
    for call, cause in [
        (lambda: translab.load("cut.translab"), "is damaged"),
        (lambda: translab.load("absent.translab"), "there is no model"),
        (lambda: translab.Scenario("study.toml", set=["model.hiden=3"]), "hiden"),
        (lambda: study.rows(per="runs"), "did you mean `run`"),
        (lambda: model.best("cashe", 0), "not 0"),
    ]:
        with pytest.raises(translab.Error, match=cause):
            call()
    with pytest.raises(TypeError):
        model.translate_all("cashe")


def test_other_threads_go_on_while_it_trains(study):
    endless = translab.Scenario("study.toml", set=ENDLESS)
    with ThreadPoolExecutor() as pool:
        training = pool.submit(endless.train)
        while b"Worker" not in command("status", "study.toml", "--set", *ENDLESS):
            assert not training.done()
        command("stop", "study.toml")
        training.result()


def test_ctrl_c_saves_and_raises(study):
    # A shell starts a background job with SIGINT ignored, and Python then sets no handler.
    script = "import signal, translab; signal.signal(signal.SIGINT, signal.default_int_handler); "
    script += f"translab.Scenario('study.toml', set={ENDLESS!r}).train()"
    child = subprocess.Popen([sys.executable, "-c", script], stderr=subprocess.PIPE, text=True)
    while len(list(Path().glob("translab-runs/runs/*/log.jsonl"))) < 3:
        assert child.poll() is None
        time.sleep(0.05)
    child.send_signal(signal.SIGINT)
    assert child.communicate()[1].splitlines()[-1] == "KeyboardInterrupt"
    assert len(list(Path().glob("translab-runs/runs/*/checkpoint.bin"))) == 1


@pytest.mark.parametrize("page", ["using.md", "lexicons.md"])
def test_the_manuals_python_runs(study, page, capsys):
    Path("g2p.translab").write_bytes(command("export", "study.toml:words/joint/1", "--format", "model"))
    shutil.copy("study.toml", "final.toml")
    (script,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)
    Path("script.py").write_text(script)
    runpy.run_path("script.py")
    first = capsys.readouterr().out.split()[0]
    assert first == ("b2b" if page == "lexicons.md" else study.model("words/joint/1").translate("cashe").split()[0])
