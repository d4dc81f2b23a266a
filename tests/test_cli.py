import os
import re
import subprocess
import sys

import pytest
import safetensors.numpy

from tests.pretrained import checkpoint
from tests.terminal import README


def patchwood(folder, *arguments, **variables):
    command = [sys.executable, "-m", "patchwood", *arguments]
    return subprocess.run(command, cwd=folder, env=os.environ | variables, capture_output=True, text=True, timeout=200)


def test_the_demo_learns_and_suggests_the_commands_of_the_readme(tmp_path):
    demo = patchwood(tmp_path, "demo")
    assert demo.returncode == 0, demo.stderr
    assert int(re.search(r"(\d+) of 40 new pictures right", demo.stdout)[1]) >= 36
    assert not list(tmp_path.iterdir())
    commands = [line for line in demo.stdout.splitlines() if line.startswith(("curl ", "patchwood "))]
    assert len(commands) == 5
    assert [command for command in commands if command not in README.read_text()] == []


@pytest.mark.parametrize(
    ("arguments", "variables", "cause"),
    [
        ([], {"PATCHWOOD_THREADS": "many"}, "PATCHWOOD_THREADS"),
        ([], {"PATCHWOOD_API_KEY": "same", "PATCHWOOD_PREDICT_KEY": "same"}, "PATCHWOOD_PREDICT_KEY: it must differ"),
        (["--store", "."], {}, "catalogue.sqlite is damaged"),
    ],
)
def test_a_bad_setting_is_named_without_a_traceback(tmp_path, arguments, variables, cause):
    (tmp_path / "catalogue.sqlite").write_text("not a database")
    result = patchwood(tmp_path, "serve", *arguments, **variables)
    assert result.returncode == (2 if variables else 1)
    assert cause in result.stderr
    assert "Traceback" not in result.stderr


def test_weights_go_from_a_folder_into_the_store(tmp_path):
    safetensors.numpy.save_file(checkpoint(), tmp_path / "model.safetensors")
    assert patchwood(tmp_path, "weights", ".").returncode == 0
    assert len(list(tmp_path.glob("model_store/blobs/*/*"))) == 1
