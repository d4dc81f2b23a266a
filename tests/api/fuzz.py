"""Run Schemathesis over the whole API of a server of its own: `python -m tests.api.fuzz [OPTIONS]`."""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from patchwood.demo.drawing import draw_archive
from patchwood.demo.local_server import local_server
from tests.helpers import QUICK, run_job

CONFIG = """
seed = 0
generation.max-examples = 50
generation.database = "none"
parameters.wait = 0  # No worker runs the jobs.
"""
CHECKS = "not_a_server_error,content_type_conformance,response_schema_conformance,ignored_auth"


def fuzz(folder, options):
    # The API's examples name "parts", so requests for it get past the 404.
    with local_server(folder) as (client, _):
        client.post("/v1/datasets/parts/images", content=draw_archive(range(3))).raise_for_status()
        run_job(client, dataset="parts", method="forest", params=QUICK)

    (folder / "schemathesis.toml").write_text(CONFIG)
    with local_server(folder, workers=0, api_key="fuzz") as (client, _):
        command = [sys.executable, "-m", "schemathesis.cli", "run", str(client.base_url.join("/openapi.json"))]
        command += ["--checks", CHECKS, "--header", "Authorization: Bearer fuzz", "--warnings", "off", *options]
        # Deleting comes last, so that the other routes have something to work on.
        for methods in ("--exclude-method", "--include-method"):
            subprocess.run([*command, methods, "DELETE"], cwd=folder, check=True)


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        fuzz(Path(scratch), sys.argv[1:])
