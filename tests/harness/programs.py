"""Running k8slab, virsh and the other real programs."""

import contextlib
import functools
import os
import subprocess
import time
from pathlib import Path
from typing import Any, Callable, Iterator, Sequence, TypeVar

PROJECT = Path(__file__).resolve().parents[2]
EXAMPLES = PROJECT / "configs/examples"
K8SLAB = PROJECT / "build/k8slab"
KUBERNETES = "1.34.3"
OLDER_KUBERNETES = "1.33.4"
OLDEST_KUBERNETES = "1.30.3"
OLDER_CONTAINERD = "1.7.24"

Result = subprocess.CompletedProcess[str]
T = TypeVar("T")


def attempt(*command: object, **options: Any) -> Result:
    """Runs a command to its end, whatever its exit code."""
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "input": "", **options}
    return subprocess.run([str(word) for word in command], text=True, check=False, **options)


def run(*command: object, **options: Any) -> str:
    """Returns the output of a command that must succeed."""
    result = attempt(*command, **options)
    assert result.returncode == 0, f"{command} exited with {result.returncode}:\n{result.stdout}\n{result.stderr}"
    return result.stdout


@contextlib.contextmanager
def serving(command: Sequence[object], log: Path, **options: Any) -> Iterator[None]:
    """Keeps a server running, and kills it afterwards."""
    with log.open("w") as output:
        with subprocess.Popen([str(word) for word in command], stdout=output, stderr=output, **options) as server:
            try:
                yield
            finally:
                server.kill()


@functools.cache
def tool_folder(*tool: str) -> Path:
    return Path(run(PROJECT / "scripts/install-tools", *tool).strip())


def kubernetes_program(name: str) -> Path:
    return tool_folder("kubernetes", KUBERNETES) / name


def rebuild(name: str, folder: Path, note: str) -> Path:
    """Puts the real program there, with the note after its end, so that it works as before and has another digest."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / name).write_bytes(kubernetes_program(name).read_bytes() + note.encode())
    return folder / name


def debian_kernel(suite: str, flavour: str) -> Path:
    return tool_folder("debian-kernel", suite, flavour) / "kernel.deb"


def talosctl() -> Path:
    return tool_folder("talosctl") / "talosctl"


def wait_for(what: str, probe: Callable[[], T], seconds: float = 120) -> T:
    """Returns the probe's first true value."""
    deadline = time.monotonic() + seconds
    pause = 0.05
    while not (value := probe()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(pause)
        pause = min(pause * 2, 2)
    return value


def with_environment(**variables: object) -> dict[str, str]:
    return {**os.environ, **{name: str(value) for name, value in variables.items()}}


@contextlib.contextmanager
def mounted(*arguments: object, lazy: bool = False) -> Iterator[None]:
    """The last argument is the mount point. With `lazy`, it may still be in use at the end."""
    run("mount", *arguments)
    try:
        yield
    finally:
        run("umount", *(["--lazy"] if lazy else []), arguments[-1])
