"""Reaching guests as a user outside the cluster would."""

import contextlib
import json
import socket
import subprocess
import time
import urllib.request
from pathlib import Path
from typing import Iterator

from harness.lab import Lab
from harness.programs import K8SLAB, attempt, run


def fetch(host: str, port: int) -> str:
    """The page at this address; empty if nothing answers."""
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        with direct.open(f"http://{host}:{port}/", timeout=10) as response:
            return str(response.read().decode())
    except OSError:
        return ""


def accepts(host: str, port: int) -> bool:
    try:
        socket.create_connection((host, port), timeout=10).close()
        return True
    except OSError:
        return False


def expect_right_clock(lab: Lab, node: str, margin_seconds: float) -> None:
    earliest = time.time() - margin_seconds
    shown = float(lab.ssh(node, "date +%s.%N"))
    latest = time.time() + margin_seconds
    assert earliest < shown < latest, f"the clock of {node} shows {shown}, and not {earliest} to {latest}"


@contextlib.contextmanager
def standing_in_for(address: str) -> Iterator[None]:
    """Gives this machine the address of a guest that only halts, so that a server here can answer for it."""
    run("ip", "address", "add", f"{address}/32", "dev", "lo")
    try:
        yield
    finally:
        run("ip", "address", "delete", f"{address}/32", "dev", "lo")


def port_keeper(lab: Lab) -> Path | None:
    """Its folder in /proc."""
    found = attempt("pgrep", "--full", f"^k8slab-ports {lab.folder}/").stdout.strip()
    return Path("/proc") / found if found else None


@contextlib.contextmanager
def forwarding(lab: Lab, *ports: str) -> Iterator[list[int]]:
    """Runs `k8slab forward`, and gives the local ports."""
    command = [str(K8SLAB), "forward", "--json", *ports]
    with subprocess.Popen(command, cwd=lab.folder, env=lab.environment, stdout=subprocess.PIPE) as process:
        try:
            assert process.stdout
            yield [entry["port"] for entry in json.loads(process.stdout.readline())]
        finally:
            process.terminate()


def console_shows(lab: Lab, node: str, keys: bytes, expected: bytes) -> bool:
    """Types on the node's console, and leaves with Ctrl-] once it has shown what was expected."""
    command = ["timeout", "120", str(K8SLAB), "console", node]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, cwd=lab.folder, env=lab.environment, stdin=pipe, stdout=pipe, bufsize=0) as process:
        assert process.stdin and process.stdout
        process.stdin.write(keys)
        shown = b""
        while expected not in shown and (chunk := process.stdout.read(1024)):
            shown += chunk
        process.communicate(b"\x1d")
    return expected in shown and process.returncode == 0
