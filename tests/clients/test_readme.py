"""The README's commands, as they stand, with the tests' server in the place of localhost:8000."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

from tests.helpers import draw, zipped
from tests.terminal import README, class_folders, write_files

# The demo has a test of its own, the fixture runs `serve`, this is pytest, and Docker may be absent.
NOT_RUN = re.compile(r"(?m)^(uv run (patchwood demo|patchwood serve|pytest)\b|.*\bdocker compose ).*")
UV_RUN = 'uv() { test "$1" = run; shift; "$@"; }\n'


def test_the_readme_works(client, capsys):
    pictures = class_folders(range(3))
    write_files(Path("parts"), pictures)
    curl = f"connect-to = localhost:8000:{client.base_url.netloc.decode()}\nfail\nnoproxy = *\nwrite-out = \\n\n"
    write_files(Path(), {"parts.zip": zipped(pictures), "new.jpg": draw("bricks", 100), ".curlrc": curl.encode()})
    variables = os.environ | {"CURL_HOME": ".", "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}

    shown, left_out = {"sh": "", "python": "", "json": ""}, 0
    for language, code in re.findall(r"(?ms)^```(\w+)\n(.*?)^```", README.read_text()):
        if language == "sh":
            script, count = NOT_RUN.subn("", code)
            left_out += count
            shown["sh"] += subprocess.check_output(["sh", "-ec", UV_RUN + script], env=variables, text=True)
        elif language == "python":
            exec(code, {})
            shown["python"] += capsys.readouterr().out
        else:
            shown[language] += code

    assert left_out == 5
    assert re.search(r"(?m)^new.jpg +bricks ", shown["sh"])
    assert shown["python"].split() == ["bricks", "bricks"]
    reply, example = json.loads(shown["sh"].splitlines()[2]), json.loads(shown["json"])
    assert (reply["version"], reply["results"][0]["label"]) == (1, "bricks")
    assert (list(reply), list(reply["results"][0])) == (list(example), list(example["results"][0]))
