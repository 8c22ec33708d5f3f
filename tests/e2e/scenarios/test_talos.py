"""Real Talos: upstream's, or the disk image in K8SLAB_TALOS_IMAGE, which is of the release in K8SLAB_TALOS_VERSION.

An upgrade needs the Image Factory's own names, so it takes the older image and the newer installer from the extras.
"""

import os
import time

import pytest

from harness import libvirt
from harness.extras import needs
from harness.guests import fetch
from harness.lab import BUSYBOX, UPSTREAM, Lab
from harness.programs import EXAMPLES, KUBERNETES, OLDER_KUBERNETES, run, talosctl, wait_for

IMAGE = os.environ.get("K8SLAB_TALOS_IMAGE")
RELEASE = os.environ.get("K8SLAB_TALOS_VERSION", "1.13")
NODE = "talos-cp-0"
HELLO = f"addons: [{{manifest: {EXAMPLES}/files/hello.yaml}}]"
SERVICE = "hello.default.svc.cluster.local"
OLDER_RELEASE = "1.12.6"

needs_an_image = pytest.mark.skipif(
    not (IMAGE or UPSTREAM), reason="needs a Talos image: set K8SLAB_TALOS_IMAGE, or K8SLAB_UPSTREAM=1"
)


def ask_talos(lab: Lab, *words: object) -> str:
    return run(talosctl(), "--talosconfig", lab.folder / "talosconfig", *words)


def bring_up(lab: Lab, more: str, release: str = RELEASE, kubernetes: str = KUBERNETES) -> None:
    lab.write(
        f"""
        name: talos
        distro: talos
        talos: {{version: "{release}", patches: []}}
        kubernetes: {{version: {kubernetes}}}
        networks: [{{name: main, mode: route, cidr: 10.17.3.0/24}}]
        {f"image: {IMAGE}" if IMAGE and release == RELEASE else ""}
        {more}
        """
    )
    lab.up()
    lab.run("kubeconfig", "--output", "kubeconfig")
    lab.run("talosconfig", "--output", "talosconfig")


def change_the_configuration(lab: Lab) -> None:
    lab.edit("patches: []", "patches: [{machine: {sysclts: {vm.swappiness: '7'}}}]")
    assert "refuses its new configuration" in lab.fails("plan")
    lab.edit("sysclts", "sysctls")
    assert lab.plan() == [f"change {NODE}"]
    lab.up()
    assert ask_talos(lab, "read", "/proc/sys/vm/swappiness").strip() == "7"

    boot = lab.nodes()[NODE]["status"]["nodeInfo"]["bootID"]
    file = "{path: /var/greeting, content: hello, op: create, permissions: 420}"
    lab.edit("role: control-plane", f"role: control-plane, talos: {{patches: [{{machine: {{files: [{file}]}}}}]}}")
    reboots = lab.plan() == [f"restart {NODE}"]
    lab.up()
    assert (lab.nodes()[NODE]["status"]["nodeInfo"]["bootID"] != boot) == reboots
    if reboots:
        assert ask_talos(lab, "read", "/var/greeting") == "hello"


def upgrade_kubernetes(lab: Lab) -> None:
    lab.edit(OLDER_KUBERNETES, KUBERNETES)
    lab.up()
    assert lab.nodes()[NODE]["status"]["nodeInfo"]["kubeletVersion"] == f"v{KUBERNETES}"
    images = lab.kubectl("get", "pods", "-n", "kube-system", "-o", "jsonpath={..image}")
    assert f"kube-proxy:v{KUBERNETES}" in images and OLDER_KUBERNETES not in images
    assert lab.plan() == []


def load_an_image(lab: Lab) -> None:
    archive = lab.folder / "mine.tar"
    run("skopeo", "copy", "--quiet", "--src-tls-verify=false", BUSYBOX, f"docker-archive:{archive}:a.test/mine:1")
    assert lab.json("load", archive)["loaded"] == [NODE]
    assert lab.json("load", archive)["skipped"] == [NODE]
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
    lab.expect_hello(NODE, SERVICE, NODE)


def clone_the_snapshot(lab: Lab) -> None:
    lab.up("--from", "talos/clean", "--name", "try")
    for config in ("kubeconfig", "talosconfig"):
        lab.run(config, "try", "--output", config)
    assert lab.ready_nodes() == [NODE]
    expect_right_time(lab)
    assert "talos-cp-0" in ask_talos(lab, "etcd", "members")
    lab.expect_hello(NODE, SERVICE, NODE)
    address = lab.json("status", "try")["nodes"][0]["addresses"][0]
    access_gateway = address.rsplit(".", 1)[0] + ".1"
    assert ask_talos(lab, "get", "resolvers", "--output", "jsonpath={.spec.dnsServers[*]}").split() == [access_gateway]
    wait_for("the NodePort", lambda: "hello from" in fetch(address, 30080), 300)
    lab.run("down", "try", "--yes")


def export_and_import(lab: Lab) -> None:
    lab.run("snapshot", "export", "clean")
    lab.run("down", "--yes")
    assert libvirt.leftovers() == set()
    lab.run("snapshot", "import", "clean.k8slab")


def install_own_software(lab: Lab) -> None:
    (lab.folder / "files").symlink_to(EXAMPLES / "files")
    example = (EXAMPLES / "own-software.yaml").read_text().split("name: own\n")[1]
    lab.write((lab.folder / "cluster.yaml").read_text() + example)
    assert "docker push localhost:5001/shop:dev" in (error := lab.fails("up")), error
    run("skopeo", "copy", "--src-tls-verify=false", BUSYBOX, "docker://localhost:5001/shop:dev", env=lab.environment)
    lab.up()
    assert lab.kubectl("logs", "-n", "shop", "job/shop-migrate") == "migrated"
    wait_for("the shop", lambda: fetch("localhost", 8081).strip() == "hello")


@needs_an_image
def test_one_node_from_the_cache_a_snapshot_and_an_export(lab: Lab) -> None:
    bring_up(lab, f"cache: true\n        nodes: [{{role: control-plane}}]\n        {HELLO}")
    lab.run("down")
    assert lab.up()["fromCache"]
    expect_right_time(lab)
    lab.expect_hello(NODE, SERVICE, NODE)
    lab.run("images", "prune")
    for part in return_to_a_snapshot, export_and_import, clone_the_snapshot:
        print(part.__name__)
        part(lab)
    lab.run("down", "--yes")
    assert libvirt.everything() == set()


@needs_an_image
def test_one_node_is_changed_on_a_network_with_no_way_out(lab: Lab) -> None:
    bring_up(lab, f"nodes: [{{role: control-plane}}]\n        {HELLO}", kubernetes=OLDER_KUBERNETES)
    assert NODE in ask_talos(lab, "etcd", "members")
    lab.expect_hello(NODE, SERVICE, NODE)
    assert lab.up()["changes"] == []
    for part in load_an_image, change_the_configuration, upgrade_kubernetes:
        print(part.__name__)
        part(lab)
    lab.run("logs", "--output", "logs.tar.gz")
    assert "talos-cp-0/services/etcd.log" in run("tar", "-tf", lab.folder / "logs.tar.gz")
    lab.run("down", "--yes")
    assert libvirt.leftovers() == set()


@needs_an_image
def test_two_nodes_reach_each_others_pods(lab: Lab) -> None:
    bring_up(lab, f"nodes: [{{role: control-plane, cpus: 2}}, {{role: worker, cpus: 1}}]\n        {HELLO}")
    lab.expect_hello("talos-worker-0", lab.hello_pod(NODE)["status"]["podIP"] + ":8080", NODE)
    lab.run("down", "--yes")
    assert libvirt.leftovers() == set()


@needs_an_image
def test_a_control_plane_leaves_and_the_other_runs_a_chart(lab: Lab) -> None:
    bring_up(lab, "nodes: [{role: control-plane, count: 2, cpus: 1}]")
    assert lab.ready_nodes() == ["talos-cp-0", "talos-cp-1"]
    assert "talos-cp-1" in ask_talos(lab, "etcd", "members")
    lab.edit("count: 2", "count: 1")
    lab.up("--yes")
    assert list(lab.nodes()) == ["talos-cp-0"]
    assert "talos-cp-1" not in ask_talos(lab, "etcd", "members")
    install_own_software(lab)
    lab.run("down", "--yes")
    assert libvirt.leftovers() == set()


def test_upgrades(lab: Lab) -> None:
    needs(f"files/factory.talos.dev/image/*/v{OLDER_RELEASE}/*", "images/factory.talos.dev/nocloud-installer/*")
    # The older release pulls its own images, and the installer.
    registries = [] if UPSTREAM else ["factory.talos.dev", "ghcr.io", "registry.k8s.io"]
    mirrors = ", ".join(f"{name}: 'http://10.17.3.1:5000'" for name in registries)
    bring_up(lab, f"nodes: [{{role: control-plane}}]\n        mirrors: {{{mirrors}}}", OLDER_RELEASE, OLDER_KUBERNETES)
    lab.kubectl("create", "configmap", "kept")

    lab.edit(OLDER_RELEASE, RELEASE)
    upgrade_kubernetes(lab)
    assert f"v{RELEASE}" in lab.nodes()[NODE]["status"]["nodeInfo"]["osImage"]
    assert lab.kubectl("get", "configmap", "kept", "-o", "name") == "configmap/kept"
    lab.run("down", "--yes")
    assert libvirt.leftovers() == set()
