"""A compose file's services as bubblewrap sandboxes, which all share the caller's network."""

import os
import shutil
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

import psutil
from dockerfile import Image

Service = dict[str, Any]

_PATIENCE_SECONDS = 600
_NOBODY = "65534:65534"
_PERIOD = 100_000
_CGROUPS = Path("/sys/fs/cgroup")


@dataclass
class Container:
    """Each command gets a sandbox of its own, on the same volumes."""

    service: Service
    prefix: list[str]
    command: list[str]
    health_check: list[str]

    def run(self, *command: str) -> str:
        return subprocess.run([*self.prefix, *command], check=True, stdout=subprocess.PIPE, text=True).stdout.strip()

    def is_healthy(self) -> bool:
        return subprocess.run([*self.prefix, *self.health_check], capture_output=True).returncode == 0

    @contextmanager
    def running(self) -> Iterator[None]:
        """Wait until it is healthy. In the end, SIGTERM must stop it within its grace period."""
        with subprocess.Popen([*self.prefix, *self.command]) as sandbox:
            try:
                deadline = time.monotonic() + _PATIENCE_SECONDS
                while self.health_check and not self.is_healthy():
                    assert sandbox.poll() is None and time.monotonic() < deadline, f"{self.command} is not healthy"
                    time.sleep(2)
                yield
                (init,) = psutil.Process(sandbox.pid).children()
                init.children()[0].terminate()
                sandbox.wait(_seconds(self.service.get("stop_grace_period", "10s")))
            finally:
                sandbox.kill()


def of_image(service: Service, image: Image, scratch: Path, cgroup: Path | None = None) -> Container:
    assert service["read_only"] and service["cap_drop"] == ["ALL"], "the service is not confined"
    mounts = ["--ro-bind", str(image.root), "/"]
    for path in service["tmpfs"]:
        mounts += ["--perms", "1777", "--tmpfs", path]
    for volume in service["volumes"]:
        # Docker fills a new volume from the image, with its owner.
        folder = mkdtemp(dir=scratch)
        subprocess.run(["cp", "-a", f"{image.root}{volume['target']}/.", folder], check=True)
        mounts += ["--bind", folder, volume["target"]]
    joining: list[str] = []
    if cgroup:
        joining, shown = _limit(cgroup, service["cpus"], scratch)
        mounts += ["--tmpfs", "/sys", *shown]
    home = subprocess.check_output(["chroot", image.root, "getent", "passwd", image.user.split(":")[0]], text=True)
    variables = image.environment | {"HOME": home.split(":")[5]}
    prefix = joining + _sandbox(service, mounts, variables, image.user, scratch)
    command = image.entrypoint + (service.get("command") or image.command)
    return Container(service, prefix, command, [] if service.get("healthcheck") else image.health_check)


def of_program(service: Service, program: str, scratch: Path) -> Container:
    """This machine's copy of a program stands in for the image that would run it."""
    installation = Path(shutil.which(program) or program).resolve().parents[1]
    mounts = ["--perms", "1777", "--tmpfs", "/tmp"]
    for path in ("/usr", "/bin", "/lib", "/lib64", "/etc", str(installation)):
        mounts += ["--dir", path, "--ro-bind-try", path, path]
    for volume in service.get("volumes", []):
        shutil.chown(folder := mkdtemp(dir=scratch), *map(int, _NOBODY.split(":")))
        mounts += ["--dir", volume["target"], "--bind", folder, volume["target"]]
    prefix = _sandbox(service, mounts, {"PATH": f"{installation}/bin:/usr/bin", "HOME": "/tmp"}, _NOBODY, scratch)
    command = (service.get("entrypoint") or [program]) + (service.get("command") or [])
    return Container(service, prefix, command, service.get("healthcheck", {}).get("test", [])[1:])


@contextmanager
def own_cgroup() -> Iterator[Path]:
    """Where a cgroup for a CPU quota is to be made. It is removed in the end."""
    cgroup = _CGROUPS / "cpu" / f"patchwood-image-{os.getpid()}"
    try:
        yield cgroup
    finally:
        if cgroup.exists():
            time.sleep(1)  # Its last processes may still be ending.
            cgroup.rmdir()


def _limit(cgroup: Path, cpus: float, scratch: Path) -> tuple[list[str], list[str]]:
    """Return the command that joins the cgroup, and the mount that shows it as Docker does."""
    quota = round(cpus * _PERIOD)
    try:
        cgroup.mkdir()
    except OSError:
        print("There is no writable cgroup v1, so the quota is only shown in cpu.max, and not enforced.")
        (scratch / "cpu.max").write_text(f"{quota} {_PERIOD}")
        return [], ["--dir", str(_CGROUPS), "--ro-bind", str(scratch / "cpu.max"), str(_CGROUPS / "cpu.max")]
    (cgroup / "cpu.cfs_period_us").write_text(str(_PERIOD))
    (cgroup / "cpu.cfs_quota_us").write_text(str(quota))
    joining = ["sh", "-c", 'echo $$ > "$0" && exec "$@"', str(cgroup / "cgroup.procs")]
    return joining, ["--dir", str(_CGROUPS), "--ro-bind", str(cgroup), str(_CGROUPS / "cpu")]


def _sandbox(service: Service, mounts: list[str], variables: dict[str, str], user: str, scratch: Path) -> list[str]:
    given = {name: value for name, value in service.get("environment", {}).items() if value is not None}
    settings = [word for pair in (variables | given).items() for word in ("--setenv", *pair)]
    uid, gid = user.split(":")
    return [
        *("bwrap", *mounts, "--dev", "/dev", "--perms", "1777", "--tmpfs", "/dev/shm", "--proc", "/proc"),
        *("--ro-bind", str(scratch / "hosts"), "/etc/hosts", "--chdir", "/", "--unshare-pid", "--die-with-parent"),
        *("--clearenv", *settings),
        *("setpriv", f"--reuid={uid}", f"--regid={gid}", "--clear-groups", "--bounding-set=-all", "--inh-caps=-all"),
    ]


def name_loopback(names: Sequence[str], scratch: Path) -> None:
    """The services find each other by name, as on a compose network."""
    (scratch / "hosts").write_text(f"127.0.0.1 localhost {' '.join(names)}\n")


def _seconds(duration: str) -> int:
    """Of one such as 20s or 1m0s."""
    minutes, _, seconds = duration.removesuffix("s").rpartition("m")
    return 60 * int(minutes or 0) + int(seconds)
