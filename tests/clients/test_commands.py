import csv
import io
import json
import os
import pty
import re
import signal
import socket
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest

from patchwood.cli.exits import Exit
from tests.helpers import QUICK, SLOW, draw, eventually, zipped
from tests.terminal import README, class_folders, write_files


def forest(params):
    return ["--method=forest", *(f"--param={name}={value}" for name, value in params.items())]


def labels_in(api, dataset):
    return {picture.file: picture.label for picture in api.pictures(dataset)}


def test_the_loop(run, api, name):
    files = class_folders(range(5)) | {"waves/odd.jpg": draw("bricks", 9), "waves/empty.jpg": b""}
    write_files(Path(name), files | {".env": b"secret"})

    first = run("train", name, "--method=forest")
    assert (first.code, first.out.splitlines()[0]) == (0, f"Trained version 1 of '{name}', which is active.")
    assert "Skipped waves/empty.jpg: the file is empty" in first.err
    assert re.search(r"mislabelled first:\nfile.*\nwaves/odd.jpg +waves +bricks", run("report", name).out)

    Path(name, "waves/odd.jpg").rename(Path(name, "bricks/odd.jpg"))
    second = json.loads(run("train", name, "--replace", "--no-activate", "--json", *forest(QUICK)).out)
    assert (second["version"], second["pictures"], second["upload"]["ignored"]) == (2, [6, 5], 0)
    assert run("promote", name, 2).code == run("export", name).code == 0
    assert f"`patchwood promote {name} 3`" in run("import", f"{name}.patchwood").out
    rows = [line.split()[:3] for line in run("models", name).out.splitlines()[1:]]
    assert sorted(rows) == [[name, "1", "-"], [name, "2", "active"], [name, "3", "-"]]
    assert json.loads(run("report", name, "--version=1", "--json").out)["mistakes"][0]["file"] == "bricks/odd.jpg"


def test_train_never_chooses_between_the_folders_labels_and_the_datasets(run, api, name):
    folder = write_files(Path(name), class_folders(range(3)))
    api.upload(name, folder)
    before = labels_in(api, name)
    (folder / "bricks/0.jpg").rename(folder / "waves/moved.jpg")
    (folder / "waves/0.jpg").unlink()
    write_files(folder, {"bricks/new.jpg": draw("bricks", 9)})

    refused = run("train", name)
    assert (refused.code, labels_in(api, name)) == (Exit.CONFLICT, before)
    assert "waves/0.jpg is only in the dataset; waves/moved.jpg is 'waves' here, but 'bricks' in" in refused.err
    assert (run("train", name, "--replace", "--method=forrest").code, labels_in(api, name)) == (Exit.BAD_INPUT, before)

    added = run("train", name, "--add", *forest(QUICK))
    assert (added.code, labels_in(api, name)) == (0, before | {"bricks/new.jpg": "bricks"})
    assert "Conflict: waves/moved.jpg" in added.err

    write_files(Path("junk"), {"bricks/a.jpg": b"not a picture"})
    assert run("train", "junk", "--model", name, "--replace").code == Exit.BAD_INPUT
    assert len(labels_in(api, name)) == 7


def test_an_archive_names_its_model_and_the_notice_is_shown(run, name):
    Path(f"{name}.zip").write_bytes(zipped(class_folders(range(1))))
    trained = run("train", f"{name}.zip", "--param", "resolution=64")
    assert f"of '{name}'" in trained.out
    assert re.search("Notice: .*`patchwood weights`", trained.err)


def test_a_terminal_shows_progress_and_ctrl_c_cancels_the_job(api, name):
    write_files(Path(name), class_folders(range(4)))
    screen, terminal = pty.openpty()
    command = [sys.executable, "-m", "patchwood", "train", name, *forest(SLOW)]
    # A shell starts a background job, such as this test run may be, with Ctrl-C ignored.
    heed_ctrl_c = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=terminal, env=os.environ | {"TERM": "xterm"}, preexec_fn=heed_ctrl_c
    ) as train:
        os.close(terminal)
        eventually(lambda: b"Training: " in os.read(screen, 2**16))
        train.send_signal(signal.SIGINT)
        eventually(lambda: b"the job was cancelled" in os.read(screen, 2**16))
        assert (train.stdout.read(), train.wait()) == (b"", Exit.INTERRUPTED)
    os.close(screen)
    assert [job.status for job in api.jobs() if job.model == name] == ["cancelled"]


@pytest.mark.parametrize("from_file", [False, True])
def test_each_file_gets_its_row_and_names_stay_text(run, surfaces, model_file, from_file):
    odd = {"=1+1.jpg": draw("waves", 9), "in/[red]\x1b[2J\n.jpg": draw("bricks", 100), "in/sub/empty.jpg": b""}
    write_files(Path(), odd | {"in/.DS_Store": b"x"})
    arguments = ("classify", model_file if from_file else surfaces, "=1+1.jpg", "in", "gone.jpg")
    names = ["=1+1.jpg", r"in/[red]\x1b[2J\n.jpg", "in/sub/empty.jpg", "gone.jpg"]

    table, as_json, as_csv = run(*arguments), run(*arguments, "--json"), run(*arguments, "--csv")

    assert {table.code, as_json.code, as_csv.code} == {Exit.SOME_REFUSED}
    assert table.err == "patchwood: 2 of 4 files could not be classified\n"
    cells = [tuple(line.split()[:2]) for line in table.out.splitlines()[1:]]
    assert cells == list(zip(names, ["waves", "bricks", "-", "-"], strict=True))
    results, rows = json.loads(as_json.out)["results"], list(csv.DictReader(io.StringIO(as_csv.out)))
    assert [result["file"] for result in results] == names
    assert [row["file"] for row in rows] == ["'=1+1.jpg", *names[1:]]
    assert float(rows[0]["confidence"]) == results[0]["probabilities"]["waves"]
    assert rows[2]["error"] == results[2]["error"] == "the file is empty"


def test_a_picture_comes_from_a_pipe(run, surfaces):
    reading, writing = os.pipe()
    with os.fdopen(writing, "wb") as pipe:
        pipe.write(draw("waves", 9))
    assert ",waves," in run("classify", surfaces, f"/dev/fd/{reading}", "--csv").out
    os.close(reading)


def test_a_reader_may_leave_the_pipe_early(surfaces, model_file):
    command = [sys.executable, "-m", "patchwood", "export", surfaces, "-o", "-"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as export:
        assert export.stdout.read(1000) == model_file.read_bytes()[:1000]
        export.stdout.close()
        assert export.stderr.read() == b""


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        ("classify nothing a.jpg", Exit.NOT_FOUND, "no model 'nothing'"),
        ("classify surfaces a.jpg --version 9", Exit.NOT_FOUND, "no version '9'"),
        ("classify surfaces empty", Exit.BAD_INPUT, "no files in empty"),
        ("classify gone.patchwood a.jpg", Exit.BAD_INPUT, "gone.patchwood: the file cannot be read"),
        ("classify a.jpg a.jpg", Exit.BAD_INPUT, "a.jpg: the model file cannot be used"),
        ("train gone", Exit.BAD_INPUT, "gone: the file cannot be read"),
        ("train empty", Exit.BAD_INPUT, "holds no files"),
        ("train .", Exit.BAD_INPUT, "has no label"),
        ("train _parts", Exit.BAD_INPUT, "--model"),
        ("train empty --param trees", Exit.BAD_INPUT, "NAME=VALUE"),
        ("import a.jpg", Exit.BAD_INPUT, "cannot be used"),
        ("export surfaces", Exit.CONFLICT, "surfaces.patchwood exists"),
        ("export surfaces -o empty", Exit.BAD_INPUT, "a plain file"),
    ],
)
def test_a_failure_has_its_cause_and_its_code(run, surfaces, arguments, code, words):
    write_files(Path(), {"a.jpg": draw("waves", 9), "surfaces.patchwood": b"older"})
    Path("empty").mkdir()
    failed = run(*arguments.split())
    assert (failed.code, failed.out) == (code, "")
    assert words in failed.err


def test_without_a_server_it_says_how_to_start_one(run, monkeypatch):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        monkeypatch.setenv("PATCHWOOD_URL", f"http://me:secret@127.0.0.1:{unheard.getsockname()[1]}")
        failed = run("models")
    assert failed.code == Exit.UNAVAILABLE
    assert "`patchwood serve`" in failed.err
    assert "secret" not in failed.err


def test_the_docs_list_exactly_the_exit_codes():
    text = (README.parent / "docs/clients.md").read_text()
    assert list(map(int, re.findall(r"(?m)^\| (\d+) \|", text))) == [0, *Exit]
