"""A cancelled `run` leaves neither its cluster nor a process, and its command has the terminal."""

import os
import pty
import signal
import subprocess
from pathlib import Path
from typing import Iterator

import pytest

from harness import libvirt
from harness.lab import Lab
from harness.programs import K8SLAB
from harness.small_mirror import halting_disk
from harness.talos_api import TalosCluster
from harness.talos_stand_in import talos_stand_in

# A child, an orphan, and one with no environment. Once it is told to end, it waits for a line.
FAMILY = """
    sleep 600 & echo $! >&2
    (sleep 600 & echo $! >&2)
    env -i sleep 600 & echo $! >&2
    trap 'echo ending >&2; read -r line; exit' TERM
    echo started >&2
    wait
    """


@pytest.fixture(autouse=True)
def talos(lab: Lab) -> Iterator[None]:
    (lab.folder / "talos.img").write_bytes(halting_disk())
    lab.write("name: lab\ndistro: talos\nimage: talos.img\nnodes: [{role: control-plane, memory: 1GiB}]")
    with talos_stand_in(TalosCluster()):
        yield


def is_running(process: str) -> bool:
    try:
        return Path(f"/proc/{process}/stat").read_text().split()[2] != "Z"
    except OSError:
        return False


def test_repeated_signals_leave_no_cluster_and_no_children(lab: Lab) -> None:
    command = [K8SLAB, "run", "--", "sh", lab.write(FAMILY, "family.sh")]
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=lab.folder, env=lab.environment, **pipes) as job:
        children = [line.strip() for line in iter(job.stderr.readline, "started\n") if line.strip().isdigit()]
        assert [is_running(child) for child in children] == [True] * 3
        job.terminate()
        next(line for line in job.stderr if line == "ending\n")
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGINT):
            job.send_signal(number)
        job.communicate("\n")
    assert (job.returncode, libvirt.leftovers()) == (130, set())
    assert [child for child in children if is_running(child)] == []


def test_command_reads_the_terminal_and_a_second_ctrl_c_ends_k8slab_at_once(lab: Lab) -> None:
    script = "trap '' INT; trap 'echo ending' TERM; read -r line < /dev/tty; echo got $line; read -r line; read -r line"
    ours, theirs = pty.openpty()
    command = ["setsid", "--ctty", K8SLAB, "run", "--", "sh", "-c", script]
    with subprocess.Popen(command, cwd=lab.folder, env=lab.environment, stdin=theirs, stdout=subprocess.PIPE) as job:
        os.write(ours, b"typed\n")
        assert job.stdout.readline() == b"got typed\n"
        os.write(ours, b"\x03")
        assert job.stdout.readline() == b"ending\n"
        os.write(ours, b"\x03")
    os.close(ours)
    os.close(theirs)
    assert job.returncode == -signal.SIGINT
