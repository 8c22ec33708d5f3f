"""A worker whose disk was deleted is made anew, rebooted by the shipped playbook, stopped, started and enlarged."""

from harness import libvirt
from harness.lab import IMAGE, Lab
from harness.programs import KUBERNETES


def test_repairs(lab: Lab) -> None:
    nodes = "[{role: control-plane, cpus: 2}, {role: worker, cpus: 1}]"
    lab.write(f"name: lab\nimage: {IMAGE}\nkubernetes: {{version: {KUBERNETES}}}\nnodes: {nodes}")
    lab.up()
    lab.run("kubeconfig", "--output", "kubeconfig")

    def worker(field: str) -> str:
        return lab.nodes()["lab-worker-0"]["status"]["nodeInfo"][field]

    machine = worker("machineID")
    lab.run("fault", "kill", "worker-0")
    libvirt.virsh("vol-delete", "--pool", "default", "lab-worker-0.qcow2")
    assert lab.plan() == ["rebuild lab-worker-0"]
    lab.up()
    assert worker("machineID") != machine
    assert lab.ssh("worker-0", "ls") == "" and not (lab.folder / ".ssh").exists()

    boot = worker("bootID")
    lab.run("playbook", "rolling-reboot", "--", "--limit", "workers", stdout=None)
    assert worker("bootID") != boot and "unschedulable" not in lab.nodes()["lab-worker-0"]["spec"]

    lab.run("stop", stderr=None)
    assert [node["ready"] for node in lab.json("start", stderr=None)["nodes"]] == [True, True]

    # The file system must outgrow the baked image.
    lab.edit("cpus: 1", "cpus: 1, disk: 30GiB")
    assert lab.plan() == ["restart lab-worker-0"]
    lab.up()
    assert int(lab.ssh("worker-0", "df --output=size / | tail -1")) > 28 << 20
