"""A worker whose disk was deleted is made anew, with a cloud-config that fails and reboots it. The nodes are paused,
rebooted, cut from power, crashed, stopped and enlarged, and after each a command in a pod works at once.
A save that is interrupted leaves both nodes as they were, and one that finds an agent stuck frees it."""

import json
import shlex
import signal
import time

from harness import libvirt
from harness.guests import expect_right_clock
from harness.head_start import bring_up_from_the_cache
from harness.lab import Lab
from harness.programs import wait_for

# Once it is called, it reads with no time limit and says nothing, as a race within bash can leave the agent.
STUCK_AGENT = """
    exec 3<> /dev/virtio-ports/org.k8slab.agent && touch /run/stuck
    until read -rt 0.1 <&3; [ $? -gt 128 ]; do sleep 0.1; done
    read -r <&3
    exec /usr/local/lib/k8slab/agent 3<&-
    """


def fact(lab: Lab, name: str, node: str = "lab-worker-0") -> str:
    return lab.nodes()[node]["status"]["nodeInfo"][name]


def expect_whole(lab: Lab) -> None:
    """With no wait, and no second try."""
    pods = json.loads(lab.kubectl("get", "pods", "-l", "app=hello", "-o", "json"))["items"]
    assert len(pods) == 2
    for pod in pods:
        assert lab.kubectl("exec", pod["metadata"]["name"], "--", "echo", "here") == "here"
    for node in ("lab-cp-0", "lab-worker-0"):
        assert fact(lab, "bootID", node) == lab.ssh(node, "cat /proc/sys/kernel/random/boot_id")


def rebuild(lab: Lab) -> None:
    lab.ssh("worker-0", "touch mine; sync")
    lab.run("fault", "kill", "worker-0")
    libvirt.virsh("vol-delete", "--pool", "default", "lab-worker-0.qcow2")
    lab.edit("cpus: 1", "cpus: 1, cloudInit: {runcmd: [no-such-program], power_state: {mode: reboot}}")
    assert lab.plan() == ["rebuild lab-worker-0", "apply add-on hello.yaml"]
    first, second = lab.fails("up"), lab.fails("up")
    print(first)
    assert "lab-worker-0 has rebooted during its set-up by cloud-init" in first
    assert all("cloud-init has failed" in said and "no-such-program" in said for said in (first, second)), second
    lab.up("--accept-cloud-init-errors")
    assert lab.ssh("worker-0", "ls") == "" and not (lab.folder / ".ssh").exists()
    assert fact(lab, "machineID") != fact(lab, "machineID", "lab-cp-0")


def interrupt_a_save(lab: Lab) -> None:
    with lab.start("snapshot", "save", "cut", "--json") as save:
        next(line for line in save.stderr if json.loads(line).get("action", "").startswith("save lab-"))
        # Draws the pause out, as a large disk would.
        save.send_signal(signal.SIGSTOP)
        time.sleep(10)
        save.send_signal(signal.SIGINT)
        save.send_signal(signal.SIGCONT)
        print(save.stderr.read())
    assert save.returncode != 0 and lab.json("snapshot", "list") == []
    for node in ("cp-0", "worker-0"):
        expect_right_clock(lab, node, margin_seconds=2)


def free_a_stuck_agent(lab: Lab) -> None:
    start = "sudo systemd-run --expand-environment=no bash -c " + shlex.quote(STUCK_AGENT)
    lab.ssh("cp-0", f"sudo systemctl stop k8slab-agent && {start}")
    wait_for("the stuck agent", lambda: "stuck" in lab.ssh("cp-0", "ls /run").split())
    saved = lab.attempt("snapshot", "save", "clean")
    assert saved.returncode == 0 and "warning" not in saved.stderr, saved.stderr
    lab.run("snapshot", "delete", "clean")


def reboot(lab: Lab) -> None:
    boot = fact(lab, "bootID")
    lab.run("playbook", "rolling-reboot", "--", "--limit", "workers", stdout=None)
    assert fact(lab, "bootID") != boot and "unschedulable" not in lab.nodes()["lab-worker-0"]["spec"]


def pause_the_worker(lab: Lab) -> None:
    lab.run("fault", "pause", "worker-0")
    # For this long, its clock stands still.
    time.sleep(10)
    lab.run("fault", "heal")
    expect_right_clock(lab, "worker-0", margin_seconds=2)


def reset_the_worker(lab: Lab) -> None:
    lab.run("fault", "reboot", "worker-0")
    lab.up()
    expect_whole(lab)


def cut_the_control_planes_power(lab: Lab) -> None:
    lab.run("fault", "kill", "cp-0")
    lab.run("fault", "heal")
    lab.run("wait", stderr=None)
    expect_whole(lab)


def crash_the_worker(lab: Lab) -> None:
    lab.ssh("worker-0", "sync; sudo systemd-run --on-active=1 sh -c 'echo c > /proc/sysrq-trigger'")
    wait_for("the panic", lambda: lab.json("status")["nodes"][1]["panic"], 300)
    waited = lab.attempt("wait")
    assert waited.returncode == 0 and "lab-worker-0: its kernel panicked" in waited.stderr, waited.stderr
    expect_whole(lab)
    assert "sysrq triggered crash" in lab.run("status")


def stop_and_bring_up(lab: Lab) -> None:
    lab.run("stop", stderr=None)
    lab.up()
    expect_whole(lab)
    assert [node["ready"] for node in lab.json("start", stderr=None)["nodes"]] == [True, True]


def outgrow_the_baked_image(lab: Lab) -> None:
    lab.edit("cpus: 1", "cpus: 1, memory: 3GiB, disk: 30GiB")
    assert lab.plan() == ["restart lab-worker-0"]
    lab.up()
    assert int(lab.ssh("worker-0", "df --output=size / | tail -1")) > 28 << 20


def test_repairs(lab: Lab) -> None:
    bring_up_from_the_cache(lab)
    for repair in (
        pause_the_worker,
        reset_the_worker,
        crash_the_worker,
        cut_the_control_planes_power,
        rebuild,
        interrupt_a_save,
        free_a_stuck_agent,
        reboot,
        stop_and_bring_up,
        outgrow_the_baked_image,
    ):
        print(repair.__name__)
        repair(lab)
