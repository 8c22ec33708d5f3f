"""What Ready means, with the Talos stand-in in place of the guests."""

import tarfile
from typing import Iterator

import pytest

from harness import libvirt
from harness.lab import Lab
from harness.programs import KUBERNETES, wait_for
from harness.small_mirror import CONSOLE_TEXT, SPURIOUS_PANIC, SmallMirror
from harness.talos_api import TalosCluster
from harness.talos_stand_in import StandIn, talos_stand_in

CLUSTER = f"""
    name: lab
    distro: talos
    talos: {{version: v1.13.9}}
    kubernetes: {{version: {KUBERNETES}}}
    nodes: [{{role: control-plane, cpus: 1, memory: 1GiB}}]
    """
WAITING_COMMANDS = ("up", "start", "wait")


@pytest.fixture(name="guests")
def running_cluster(lab: Lab, mirror: SmallMirror) -> Iterator[StandIn]:
    mirror.publish_talos("1.13.9")
    mirror.publish_talos_images()
    lab.write(CLUSTER)
    with talos_stand_in(TalosCluster()) as guests:
        lab.run("up")
        yield guests


def test_status_of_an_earlier_boot_is_not_ready_for_any_command(lab: Lab, guests: StandIn) -> None:
    guests.apis["lab-cp-0"].boot_id = "a later boot"
    for command in WAITING_COMMANDS:
        assert "still that of an earlier boot" in " ".join(lab.fails(command, "--timeout", "2s").split())
    guests.nodes["lab-cp-0"]["status"]["nodeInfo"]["bootID"] = "a later boot"
    for command in WAITING_COMMANDS:
        lab.run(command)


def test_node_that_the_api_has_lost_is_named_with_what_to_do(lab: Lab, guests: StandIn) -> None:
    del guests.nodes["lab-cp-0"]
    for command in ("start", "wait"):
        said = " ".join(lab.fails(command, "--timeout", "6s").split())
        assert "the API has no Node for it" in said and "up --rebuild lab-cp-0" in said, said


def test_wait_changes_nothing_and_returns_once_another_command_has_healed_the_node(lab: Lab, guests: StandIn) -> None:
    lab.run("fault", "pause", "cp-0")
    before = libvirt.definitions()
    assert "it is paused" in lab.fails("wait", "--timeout", "0s") and libvirt.definitions() == before
    with lab.start("wait") as waiting:
        next(line for line in waiting.stderr if "it is paused" in line)
        lab.run("fault", "heal")
        waiting.stderr.read()
    assert waiting.returncode == 0 and lab.json("wait")["nodes"][0]["ready"]


@pytest.mark.parametrize("command", ["fault heal", "up", "start"])
def test_whatever_resumes_a_node_sets_its_clock(lab: Lab, guests: StandIn, command: str) -> None:
    lab.run("fault", "pause", "cp-0")
    lab.run(*command.split())
    assert ["set-talos-clock" in it for it in guests.apis["lab-cp-0"].commands] == [True]
    assert lab.plan() == []


def test_clock_that_no_command_has_set_is_in_the_next_plan(lab: Lab, guests: StandIn) -> None:
    lab.run("fault", "pause", "cp-0")
    libvirt.virsh("resume", "lab-cp-0")
    assert [it["detail"] for it in lab.json("up")["changes"]] == ["its clock is behind"]
    assert len(guests.apis["lab-cp-0"].commands) == 1 and lab.plan() == []


def test_panic_is_named_by_every_command_that_looks(lab: Lab, guests: StandIn) -> None:
    line = "[   90.100000] Kernel panic - not syncing: sysrq triggered crash"
    with (libvirt.POOL / "lab-cp-0.console.log").open("a") as console:
        console.write(f"\n{line}\r\n[    0.000000] Linux version 6.12.0\r\n")
    assert lab.json("status")["nodes"][0]["panic"] == line
    for command in ("status", "logs", *WAITING_COMMANDS):
        result = lab.attempt(command)
        assert result.returncode == 0 and "lab-cp-0: its kernel panicked" in result.stdout + result.stderr, command
    with tarfile.open(lab.folder / "lab-logs.tar.gz") as tar:
        assert line.encode() in tar.extractfile("lab/nodes/lab-cp-0/panic.txt").read()


def test_start_boots_a_node_again_after_a_stale_breakpoint_and_wait_does_not(lab: Lab, guests: StandIn) -> None:
    log = libvirt.POOL / "lab-cp-0.console.log"
    wait_for("the first boot", lambda: CONSOLE_TEXT in log.read_text())
    with log.open("a") as console:
        console.write(f"\n{SPURIOUS_PANIC}\n")
    assert "its kernel panicked" in lab.fails("wait", "--timeout", "0s") and log.read_text().count(CONSOLE_TEXT) == 1
    started = lab.attempt("start")
    assert started.returncode == 0 and "lab-cp-0: its kernel met a stale breakpoint" in started.stdout + started.stderr
    wait_for("the second boot", lambda: log.read_text().count(CONSOLE_TEXT) == 2)


def test_restore_is_a_phase_of_up(lab: Lab, guests: StandIn) -> None:
    lab.run("snapshot", "save", "clean")
    result = lab.json("up", "--from", "clean")
    assert [it["action"] for it in result["changes"]] == ["restore"]
    assert {"restore", "clocks", "ready"} < {it["name"] for it in result["phases"]}
