"""A worker whose disk was deleted is made anew, rebooted by the shipped playbook, stopped, started and enlarged.
A save that is interrupted leaves both nodes as they were, and one that finds an agent stuck frees it."""

import json
import shlex
import signal
import time

from harness import libvirt
from harness.guests import expect_right_clock
from harness.lab import IMAGE, Lab
from harness.programs import KUBERNETES, wait_for

# Once it is called, it reads with no time limit and says nothing, as a race within bash can leave the agent.
STUCK_AGENT = """
    exec 3<> /dev/virtio-ports/org.k8slab.agent && touch /run/stuck
    until read -rt 0.1 <&3; [ $? -gt 128 ]; do sleep 0.1; done
    read -r <&3
    exec /usr/local/lib/k8slab/agent 3<&-
    """


def fact(lab: Lab, name: str, node: str = "lab-worker-0") -> str:
    return lab.nodes()[node]["status"]["nodeInfo"][name]


def rebuild(lab: Lab) -> None:
    lab.ssh("worker-0", "touch mine; sync")
    lab.run("fault", "kill", "worker-0")
    libvirt.virsh("vol-delete", "--pool", "default", "lab-worker-0.qcow2")
    assert lab.plan() == ["rebuild lab-worker-0"]
    lab.up()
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


def stop_and_start(lab: Lab) -> None:
    lab.run("stop", stderr=None)
    assert [node["ready"] for node in lab.json("start", stderr=None)["nodes"]] == [True, True]


def outgrow_the_baked_image(lab: Lab) -> None:
    lab.edit("cpus: 1", "cpus: 1, disk: 30GiB")
    assert lab.plan() == ["restart lab-worker-0"]
    lab.up()
    assert int(lab.ssh("worker-0", "df --output=size / | tail -1")) > 28 << 20


def test_repairs(lab: Lab) -> None:
    nodes = "[{role: control-plane, cpus: 2}, {role: worker, cpus: 1}]"
    lab.write(f"name: lab\nimage: {IMAGE}\nkubernetes: {{version: {KUBERNETES}}}\nnodes: {nodes}")
    lab.up()
    lab.run("kubeconfig", "--output", "kubeconfig")
    for repair in (rebuild, interrupt_a_save, free_a_stuck_agent, reboot, stop_and_start, outgrow_the_baked_image):
        repair(lab)
