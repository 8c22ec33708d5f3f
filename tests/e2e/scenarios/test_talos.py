"""Real Talos: upstream's, or the disk image in K8SLAB_TALOS_IMAGE, which is of the release in K8SLAB_TALOS_VERSION."""

import os
import time

import pytest

from harness import libvirt
from harness.lab import BUSYBOX, UPSTREAM, Lab
from harness.programs import EXAMPLES, KUBERNETES, attempt, run, talosctl, wait_for

IMAGE = os.environ.get("K8SLAB_TALOS_IMAGE")
RELEASE = os.environ.get("K8SLAB_TALOS_VERSION", "1.13")
NODES = ["talos-cp-0", "talos-worker-0"]

pytestmark = pytest.mark.skipif(
    not (IMAGE or UPSTREAM), reason="needs a Talos image: set K8SLAB_TALOS_IMAGE, or K8SLAB_UPSTREAM=1"
)


def ask_talos(lab: Lab, *words: object) -> str:
    return run(talosctl(), "--talosconfig", lab.folder / "talosconfig", *words)


def change_the_configuration(lab: Lab) -> None:
    lab.edit("patches: []", "patches: [{machine: {sysclts: {vm.swappiness: '7'}}}]")
    assert "refuses its new configuration" in lab.fails("plan")
    lab.edit("sysclts", "sysctls")
    assert lab.plan() == [f"change {node}" for node in NODES]
    lab.up()
    assert ask_talos(lab, "read", "/proc/sys/vm/swappiness").strip() == "7"

    boot = lab.nodes()["talos-worker-0"]["status"]["nodeInfo"]["bootID"]
    file = "{path: /var/greeting, content: hello, op: create, permissions: 420}"
    lab.edit("role: worker", f"role: worker, talos: {{patches: [{{machine: {{files: [{file}]}}}}]}}")
    reboots = lab.plan() == ["restart talos-worker-0"]
    lab.up()
    assert (lab.nodes()["talos-worker-0"]["status"]["nodeInfo"]["bootID"] != boot) == reboots
    if reboots:
        assert ask_talos(lab, "--nodes", "10.17.3.20", "read", "/var/greeting") == "hello"


def load_an_image(lab: Lab) -> None:
    archive = lab.folder / "mine.tar"
    run("skopeo", "copy", "--quiet", "--src-tls-verify=false", BUSYBOX, f"docker-archive:{archive}:a.test/mine:1")
    assert lab.json("load", archive)["loaded"] == NODES
    assert lab.json("load", archive)["skipped"] == NODES
    lab.kubectl("run", "mine", "--image=a.test/mine:1", "--restart=Never", "--command", "--", "true")
    lab.kubectl("wait", "pod/mine", "--for=jsonpath={.status.phase}=Succeeded", "--timeout=300s")


def expect_right_time(lab: Lab) -> None:
    booted = int(ask_talos(lab, "read", "/proc/stat").split("btime ")[1].split()[0])
    before = time.time()
    uptime = float(ask_talos(lab, "read", "/proc/uptime").split()[0])
    assert before - 5 < booted + uptime < time.time() + 5


def return_to_a_snapshot(lab: Lab) -> None:
    lab.run("snapshot", "save", "clean")
    lab.kubectl("create", "configmap", "later")
    lab.run("snapshot", "restore", "clean", "--yes")
    expect_right_time(lab)
    assert lab.kubectl("get", "configmap", "later", "--ignore-not-found") == ""
    lab.expect_hello("talos-worker-0", "hello.default.svc.cluster.local", "talos-cp-0")


def clone_the_snapshot(lab: Lab) -> None:
    lab.run("down", "--keep-snapshots", "--yes")
    lab.up("--from", "talos/clean", "--name", "try")
    for config in ("kubeconfig", "talosconfig"):
        lab.run(config, "try", "--output", config)
    assert lab.ready_nodes() == NODES
    expect_right_time(lab)
    assert "talos-cp-0" in ask_talos(lab, "etcd", "members")
    lab.expect_hello("talos-worker-0", "hello.default.svc.cluster.local", "talos-cp-0")
    access_gateway = lab.json("status", "try")["nodes"][0]["address"].rsplit(".", 1)[0] + ".1"
    assert ask_talos(lab, "get", "resolvers", "--output", "jsonpath={.spec.dnsServers[*]}").split() == [access_gateway]
    url = f"http://{lab.json('status', 'try')['nodes'][1]['address']}:30080/"
    wait_for("the NodePort", lambda: "hello from" in attempt("curl", "--noproxy", "*", "-m", 10, url).stdout, 300)
    lab.run("down", "try", "--yes")


def bring_up(lab: Lab) -> None:
    lab.write(
        f"""
        name: talos
        distro: talos
        {f"image: {IMAGE}" if IMAGE else ""}
        talos: {{version: "{RELEASE}", patches: []}}
        kubernetes: {{version: {KUBERNETES}}}
        networks: [{{name: main, mode: route, cidr: 10.17.3.0/24}}]
        nodes: [{{role: control-plane, cpus: 2}}, {{role: worker, cpus: 1}}]
        addons: [{{manifest: {EXAMPLES}/files/hello.yaml}}]
        """
    )
    lab.up()
    lab.run("kubeconfig", "--output", "kubeconfig")
    lab.run("talosconfig", "--output", "talosconfig")
    assert lab.ready_nodes() == NODES
    assert "talos-cp-0" in ask_talos(lab, "etcd", "members")
    lab.expect_hello("talos-worker-0", "hello.default.svc.cluster.local", "talos-cp-0")
    assert lab.up()["changes"] == []


def test_talos_on_a_network_with_no_way_out(lab: Lab) -> None:
    bring_up(lab)
    load_an_image(lab)
    change_the_configuration(lab)
    return_to_a_snapshot(lab)
    lab.run("logs", "--output", "logs.tar.gz")
    assert "talos-cp-0/services/etcd.log" in run("tar", "-tf", lab.folder / "logs.tar.gz")
    clone_the_snapshot(lab)
    lab.run("down", "--yes")
    assert libvirt.everything() == set()
