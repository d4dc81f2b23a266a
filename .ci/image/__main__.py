"""Check the Dockerfile and both compose files where there is no Docker engine. docs/containers.md says how far."""

import argparse
import json
import os
import secrets
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
from containers import Service, name_loopback, of_image, of_program, own_cgroup
from dockerfile import Image, build, read_image

import patchwood
from patchwood.demo.drawing import KINDS, draw, draw_archive

PROJECT = Path(__file__).resolve().parents[2]
_URL = "http://127.0.0.1:8000"
_CLUSTER = "docker-compose.cluster.yml"
_SECRETS = ("PATCHWOOD_API_KEY", "POSTGRES_PASSWORD", "S3_ACCESS_KEY", "S3_SECRET_KEY")
# What the Postgres image's entrypoint does with its variables.
_POSTGRES = """
set -e
export PGDATA=/var/lib/postgresql/data
if [ ! -d $PGDATA ]; then
    echo "$POSTGRES_PASSWORD" > /tmp/password
    initdb --encoding=UTF8 --auth=scram-sha-256 --username="$POSTGRES_USER" --pwfile=/tmp/password
    echo "CREATE DATABASE $POSTGRES_DB" | postgres --single postgres
fi
exec postgres -c unix_socket_directories=/tmp
"""


def services_of(file: str, **variables: str) -> dict[str, Service]:
    """As the compose client resolves them, which also validates the file."""
    command = ["docker-compose", "--env-file", os.devnull, "--file", file, "config", "--format", "json"]
    done = subprocess.run(command, cwd=PROJECT, env={"PATH": os.environ["PATH"], **variables}, capture_output=True)
    if done.returncode:
        raise ValueError(done.stderr.decode())
    return dict(json.loads(done.stdout)["services"])


def train(key: str) -> None:
    with patchwood.Client(_URL, key) as client:
        client.upload("drawn", draw_archive(range(3)))
        client.wait(client.start_training("drawn").id)
        assert client.version("drawn").features == "dinov2", "the weights are not built in"


def classify(key: str) -> None:
    assert httpx.get(f"{_URL}/v1/models", trust_env=False).status_code == httpx.codes.UNAUTHORIZED
    with patchwood.Client(_URL, key) as client:
        assert [client.classify("drawn", draw(kind, 100)).label for kind in KINDS] == list(KINDS)
        for png in (client.explain("drawn", draw("waves", 100)), client.plot_map_weights("drawn")):
            assert png.startswith(b"\x89PNG")


def check_one_machine(image: Image, scratch: Path) -> None:
    services = services_of("docker-compose.yml", CPUS="1")
    name_loopback(list(services), scratch)
    with own_cgroup() as cgroup:
        server = of_image(services["patchwood"], image, scratch, cgroup)
        assert server.run("id", "-u") != "0"
        assert not server.is_healthy(), "the health check passes without a server"
        threads = server.run("python", "-c", "from patchwood.settings import Settings; print(Settings().threads)")
        assert threads == "1", f"a quota of one core gives {threads} threads"
        with server.running():
            key = server.run("patchwood", "key")
            train(key)
            classify(key)
        with server.running():
            classify(key)


def check_several_machines(image: Image, scratch: Path) -> None:
    chosen = {name: secrets.token_hex() for name in _SECRETS}
    for missing in chosen:
        try:
            services_of(_CLUSTER, **{name: value for name, value in chosen.items() if name != missing})
        except ValueError as error:
            assert missing in str(error)
        else:
            raise AssertionError(f"{missing} is not required")
    services, key = services_of(_CLUSTER, **chosen), chosen["PATCHWOOD_API_KEY"]
    name_loopback(list(services), scratch)
    postgres = of_program(services["postgres"] | {"entrypoint": ["bash", "-c", _POSTGRES]}, "postgres", scratch)
    s3, bucket = (of_program(services[name], "weed", scratch) for name in ("s3", "bucket"))
    # Patchwood's volumes are new each time, so the second server can have the model only from Postgres and the bucket.
    for use, workers in ((train, services["worker"]["scale"]), (classify, 0)):
        with postgres.running(), s3.running(), ExitStack() as stack:
            bucket.run(*bucket.command)
            assert httpx.get("http://127.0.0.1:8333/patchwood", trust_env=False).status_code == httpx.codes.FORBIDDEN
            for name in ("api", *["worker"] * workers):
                stack.enter_context(of_image(services[name], image, scratch).running())
            use(key)


CHECKS = {"one": check_one_machine, "several": check_several_machines}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python", type=Path, help="the folder where the base image's version of Python is installed")
    parser.add_argument("work", type=Path, help="a folder for the roots, which a later run reuses")
    parser.add_argument("--only", nargs="+", choices=["build", *CHECKS], default=["build", *CHECKS])
    parser.add_argument("--isolated", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    work = options.work.resolve()
    work.mkdir(parents=True, exist_ok=True)
    if not options.isolated:
        if "build" in options.only:
            build(PROJECT, work, options.python)
        # With a loopback of their own and no other network, the services can have their real ports.
        os.execvp("bwrap", ["bwrap", "--dev-bind", "/", "/", "--unshare-net", sys.executable, *sys.argv, "--isolated"])
    for name in filter(CHECKS.__contains__, options.only):
        with TemporaryDirectory(dir=work) as scratch:
            CHECKS[name](read_image(PROJECT, work), Path(scratch))
        print(f"Passed: {name}", flush=True)


main()
