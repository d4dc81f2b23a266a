"""Carry out a Dockerfile's steps without Docker. It knows only what ours uses, and refuses the rest."""

import json
import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from string import Template

# What the official image adds to Debian for Python's own modules.
_PACKAGES = "ca-certificates,netbase,tzdata,libbz2-1.0,libexpat1,libffi8,liblzma5,libreadline8,libsqlite3-0,libssl3"
# How this machine reaches the package index and the model hub. Only the build gets it.
_NETWORK_FILES = ("/etc/resolv.conf", "/etc/ssl/certs")
_NETWORK_VARIABLES = re.compile(r"(?i)(pip|hf_hub|ssl_cert)_.*|hf_endpoint|.*_(proxy|ca_bundle)")


@dataclass
class Image:
    root: Path
    environment: dict[str, str] = field(default_factory=lambda: {"PATH": "/usr/local/bin:/usr/sbin:/usr/bin"})
    user: str = "0:0"
    entrypoint: list[str] = field(default_factory=list)
    command: list[str] = field(default_factory=list)
    health_check: list[str] = field(default_factory=list)


def read_image(project: Path, work: Path) -> Image:
    """The last stage's settings, and where `build` leaves its files."""
    for word, rest in _instructions(project):
        match word:
            case "FROM":
                image = Image(_stage_root(work, rest))
            case "ENV":
                pairs = (pair.split("=", 1) for pair in shlex.split(rest))
                image.environment |= {name: Template(value).substitute(image.environment) for name, value in pairs}
            case "USER":
                image.user = rest
            case "ENTRYPOINT":
                image.entrypoint = json.loads(rest)
            case "CMD":
                image.command = json.loads(rest)
            case "HEALTHCHECK":
                image.health_check = ["sh", "-c", rest.partition(" CMD ")[2]]
    return image


def build(project: Path, work: Path, python: Path) -> None:
    context = _context(project, work / "context")
    is_configured = False
    for word, rest in _instructions(project):
        print(word, rest[:100], flush=True)
        match word, rest.split():
            case "FROM", [tag, *_]:
                root, is_configured = _stage_root(work, rest), False
                shutil.rmtree(root, ignore_errors=True)
                _stand_in_for(tag, root, work, python)
            case "RUN", _ if not is_configured:
                _run(root, rest)
            case "COPY", [option, source, target] if option.startswith("--from="):
                _copy(work / "stages" / option.removeprefix("--from=") / source[1:], root, target)
            case "COPY", [*sources, target]:
                for source in sources:
                    _copy(context / source, root, target)
            case "ENV" | "USER" | "ENTRYPOINT" | "CMD" | "HEALTHCHECK" | "VOLUME" | "EXPOSE", _:
                is_configured = True
            case _:
                raise NotImplementedError(f"{word} {rest}")


def _instructions(project: Path) -> Iterator[tuple[str, str]]:
    for line in (project / "Dockerfile").read_text().replace("\\\n", "").splitlines():
        if line and not line.startswith("#"):
            word, _, rest = line.partition(" ")
            yield word, rest


def _stage_root(work: Path, origin: str) -> Path:
    return work / "stages" / (origin.partition(" AS ")[2] or "last")


def _context(project: Path, folder: Path) -> Path:
    """Only what .dockerignore lets through. It leaves out everything, and then names exceptions."""
    everything, *rules = (project / ".dockerignore").read_text().split()
    assert everything == "*"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    for rule in rules:
        if rule.startswith("!"):
            _copy(project / rule[1:], folder, rule[1:])
        else:
            for ignored in list(folder.glob(rule)):
                shutil.rmtree(ignored)
    return folder


def _stand_in_for(tag: str, root: Path, work: Path, python: Path) -> None:
    """Like the official image, it is a minimal Debian with a Python in /usr/local."""
    ((version, suite),) = re.findall(r"^python:([\d.]+)-slim-(\w+)$", tag)
    if not (python / "bin" / f"python{version}").exists():
        raise SystemExit(f"{tag} needs an installation of Python {version}, which {python} is not")
    if not (debian := work / suite).exists():
        partial = debian.with_suffix(".part")
        subprocess.run(["debootstrap", "--variant=minbase", f"--include={_PACKAGES}", suite, partial], check=True)
        partial.rename(debian)
    _copy(debian, root, "/")
    _copy(python, root, "/usr/local")
    _run(root, f"ldconfig && ln -sf python{version} /usr/local/bin/python")


def _copy(source: Path, root: Path, target: str) -> None:
    """As COPY does: a folder's content, or a file, which keeps its name if the target ends in a slash."""
    path = root / target.lstrip("/")
    (path if target.endswith("/") else path.parent).mkdir(parents=True, exist_ok=True)
    subprocess.run(["cp", "-a", f"{source}/." if source.is_dir() else source, path], check=True)


def _run(root: Path, command: str) -> None:
    variables = {name: value for name, value in os.environ.items() if _NETWORK_VARIABLES.fullmatch(name)}
    mounts = [word for path in _NETWORK_FILES for word in ("--ro-bind", path, path)]
    sandbox = [shutil.which("bwrap") or "bwrap", "--bind", str(root), "/", "--dev", "/dev", "--proc", "/proc", *mounts]
    environment = variables | Image(root).environment | {"HOME": "/root"}
    subprocess.run([*sandbox, "--unshare-pid", "--chdir", "/", "sh", "-c", command], env=environment, check=True)
