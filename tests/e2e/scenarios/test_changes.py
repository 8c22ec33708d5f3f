"""A dual-stack cluster on two remote hypervisors grows, is upgraded, gets new hardware, is restarted and shrinks."""

import json

from harness import libvirt
from harness.guests import forwarding
from harness.lab import IMAGE, Lab
from harness.programs import EXAMPLES, KUBERNETES, OLDER_KUBERNETES
from harness.remote import URIS, remote_hypervisors, restart_hypervisor

CLUSTER = f"""
    name: lab
    image: {IMAGE}
    hosts: [{{name: near, uri: "{URIS[0]}"}}, {{name: far, uri: "{URIS[1]}"}}]
    kubernetes: {{version: {OLDER_KUBERNETES}, podSubnet: [10.244.0.0/16, "fd00:244::/56"]}}
    networks: [{{name: lan, mode: bridge, bridge: br0, cidr: [10.18.0.0/24, "fd00:18::/64"]}}]
    nodes:
      - {{role: control-plane, host: near, cpus: 2, interfaces: [{{address: 10.18.0.10}}]}}
      - role: worker
        count: 0
        host: far
        cpus: 1
        memory: 1GiB
        disk: 5GiB
        disks: [{{size: 1GiB, mount: /scratch}}, {{size: 1GiB, mount: /data}}]
        interfaces: [{{address: 10.18.0.20}}]
    addons: [{{manifest: {EXAMPLES}/files/hello.yaml}}]
    """


def expect_traffic_in_both_families(lab: Lab) -> None:
    v4, v6 = (entry["ip"] for entry in lab.hello_pod("lab-worker-0")["status"]["podIPs"])
    lab.expect_hello("lab-cp-0", f"{v4}:8080", "lab-worker-0")
    lab.expect_hello("lab-cp-0", f"[{v6}]:8080", "lab-worker-0")


def grow(lab: Lab) -> None:
    lab.edit("count: 0", "count: 1")
    assert lab.plan() == ["add lab-worker-0", "change taints of lab-cp-0", "apply add-on hello.yaml"]
    lab.up()
    assert lab.ready_nodes() == ["lab-cp-0", "lab-worker-0"]
    assert [libvirt.virsh("list", "--name", uri=uri) for uri in URIS] == ["lab-cp-0", "lab-worker-0"]
    expect_traffic_in_both_families(lab)


def upgrade_and_enlarge(lab: Lab) -> None:
    lab.ssh("worker-0", "echo kept | sudo tee /data/file")
    for old, new in {
        OLDER_KUBERNETES: KUBERNETES,
        "memory: 1GiB": "memory: 1536",
        "5GiB": "8GiB",
        "{size: 1GiB, mount: /scratch}, ": "",
        "size: 1GiB": "size: 2GiB",
    }.items():
        lab.edit(old, new)
    upgrades = ["upgrade lab-cp-0", "upgrade lab-worker-0"]
    assert lab.plan() == [*upgrades, "remove lab-worker-0: /dev/vdb", "restart lab-worker-0"]
    lab.up("--yes")
    assert lab.plan() == []
    assert json.loads(lab.kubectl("get", "--raw", "/version"))["gitVersion"].startswith(f"v{KUBERNETES}")
    for node in lab.nodes().values():
        assert node["status"]["nodeInfo"]["kubeletVersion"].startswith(f"v{KUBERNETES}")
        assert "unschedulable" not in node["spec"]
    memory, root, data, text = lab.ssh(
        "worker-0", "awk '/MemTotal/ { print $2 }' /proc/meminfo; df --output=size / /data | tail -2; cat /data/file"
    ).split()
    assert (int(memory) >> 20, int(root) >> 20, int(data) >> 20, text) == (1, 7, 1, "kept")


def power_cycle(lab: Lab) -> None:
    lab.run("stop", stderr=None)
    assert lab.json("list")[0]["state"] == "stopped"
    for name in ("near", "far"):
        restart_hypervisor(name)
    assert [node["ready"] for node in lab.json("start", stderr=None)["nodes"]] == [True, True]
    lab.expect_hello("lab-cp-0", "hello.default.svc.cluster.local", "lab-worker-0")


def shrink(lab: Lab) -> None:
    lab.edit("count: 1", "count: 0")
    assert "remove lab-worker-0" in lab.fails("up")
    lab.up("--yes")
    assert lab.ready_nodes() == ["lab-cp-0"]
    assert libvirt.everything(URIS[1]) == {"network lab-lan"}


def test_changes(lab: Lab) -> None:
    with remote_hypervisors(lab.folder):
        lab.write(CLUSTER)
        lab.up()
        with forwarding(lab, "0:api") as (port,):
            lab.run("kubeconfig", "--server", f"https://127.0.0.1:{port}", "--output", "kubeconfig")
            for change in (grow, upgrade_and_enlarge, power_cycle, shrink):
                change(lab)
        lab.run("down")
        assert [libvirt.everything(uri) for uri in URIS] == [set(), set()]
