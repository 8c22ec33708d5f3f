"""The whole of `up` for Talos on the real libvirtd, with a stand-in answering in place of the guests."""

import json

import pytest
import yaml

from harness import libvirt
from harness.lab import Lab
from harness.programs import attempt, run, talosctl, wait_for
from harness.small_mirror import SmallMirror, halting_disk
from harness.talos_api import TalosCluster
from harness.talos_stand_in import talos_stand_in

CLUSTER = """
    name: lab
    distro: talos
    talos: {version: 1.12.6}
    networks: [{name: main, mode: route, cidr: 10.17.3.0/24}]
    nodes:
      - {role: control-plane, count: 1, cpus: 1, memory: 1GiB}
    """


@pytest.fixture(autouse=True)
def factory_image(lab: Lab, mirror: SmallMirror) -> None:
    mirror.publish_talos()
    lab.write(CLUSTER)


def test_up_through_a_slow_api_and_a_refused_bootstrap(lab: Lab) -> None:
    lab.write(
        CLUSTER.replace("count: 1", "count: 3")
        + "  - {role: worker, cpus: 1, memory: 512, disks: [1GiB], labels: {a: b}}"
    )
    talos = TalosCluster(unavailable_answers=4, answer_seconds=0.5, bootstrap_refusals=2)
    with talos_stand_in(talos) as guests:
        first = lab.attempt("up")
        assert first.returncode == 0, first.stderr
        assert "may not let them reach ghcr.io, registry.k8s.io" in first.stderr
        assert "from now on it is pinned to sha256" in first.stderr
        assert (talos.bootstrap_calls, talos.founders) == (["lab-cp-0"] * 3, ["lab-cp-0"])
        assert guests.addresses == {
            "lab-cp-0": "10.17.3.10",
            "lab-cp-1": "10.17.3.11",
            "lab-cp-2": "10.17.3.12",
            "lab-worker-0": "10.17.3.20",
        }
        assert guests.nodes["lab-worker-0"]["metadata"]["labels"] == {"a": "b"}
        assert [node["ready"] for node in lab.json("status")["nodes"]] == [True] * 4

        overlay = json.loads(run("qemu-img", "info", "--force-share", "--output=json", libvirt.POOL / "lab-cp-0.qcow2"))
        base = next(libvirt.POOL.glob("k8slab-base.*.raw"))
        assert (overlay["backing-filename"], overlay["backing-filename-format"]) == (str(base), "raw")
        assert base.read_bytes() == halting_disk(32 << 20) and base.stat().st_blocks * 512 < 1 << 20

        before = libvirt.definitions()
        assert lab.json("up")["changes"] == []
        assert libvirt.definitions() == before

        lab.edit("count: 3", "count: 2")
        lab.run("up", "--yes")
        assert sorted(talos.members.values()) == ["lab-cp-0", "lab-cp-1"]
        assert "lab-cp-2" not in str(libvirt.everything()) + libvirt.virsh("net-dumpxml", "--inactive", "lab-main")
        assert "lab-cp-2" not in guests.nodes
        assert "10.17.3.12" not in libvirt.virsh("net-dumpxml", "lab-main")
        assert len(talos.bootstrap_calls) == 3
    lab.run("down")
    assert libvirt.everything() == set()


def test_failed_service_shows_its_log_and_a_repeated_bootstrap_is_harmless(lab: Lab) -> None:
    talos = TalosCluster(etcd_starts=False)
    with talos_stand_in(talos):
        # The short timeout is for etcd, but may also end an earlier step; each run carries on.
        error = next(
            error for error in (lab.fails("up", "--timeout", "2s") for _ in range(50)) if "it to be healthy" in error
        )
        assert "lab-cp-0: wait for etcd" in error and "Preparing: Running pre state" in error
        assert "system/etcd line 80" in error and "line 79" not in error
        assert "--rebuild lab-cp-0" in error

        talos.founders.clear()  # As after a reboot, before etcd had any data.
        lab.fails("up", "--timeout", "2s")
        talos.etcd_starts = True
        lab.run("up")
        assert len(talos.bootstrap_calls) >= 2 and talos.founders == ["lab-cp-0"]


def test_a_service_that_has_failed_for_good_ends_the_wait(lab: Lab) -> None:
    failure = 'Failed to run pre stage: extra arg "name" is not allowed'
    with talos_stand_in(TalosCluster(etcd_starts=False, etcd_failure=failure)):
        assert f"lab-cp-0: wait for etcd: {failure}" in lab.fails("up")


def test_a_service_that_keeps_crashing_ends_the_wait_until_it_is_healthy(lab: Lab) -> None:
    with talos_stand_in(talos := TalosCluster(etcd_starts=False, etcd_crashes=20)):
        assert "lab-cp-0: wait for etcd: etcd has crashed 20 times in a row" in lab.fails("up")
        talos.etcd_starts = True
        lab.run("up")


def test_the_wait_for_kubernetes_watches_the_kubelet_and_shows_its_log(lab: Lab) -> None:
    with talos_stand_in(talos := TalosCluster(kubernetes_starts=False)):
        with lab.start("up") as up:
            assert any("wait for the Kubernetes API" in line for line in up.stderr)
            talos.kubelet_crashes = 20
            error = up.stderr.read()
        assert "kubelet has crashed 20 times in a row" in error and "system/kubelet line 80" in error
        talos.kubelet_crashes = 0
        error = lab.fails("up", "--timeout", "2s")
        assert "gave up waiting for /readyz" in error and "system/kubelet line 80" in error


def test_a_node_that_misses_its_seed_boots_again(lab: Lab) -> None:
    stuck = '[talos] downloading config {"platform": "nocloud"}'
    (lab.folder / "stuck.img").write_bytes(halting_disk(text=stuck))
    lab.write(CLUSTER + "image: stuck.img")
    with lab.start("up") as up:
        try:
            assert any("lab-cp-0: Talos has missed its configuration" in line for line in up.stderr)
            (console,) = libvirt.POOL.glob("lab-cp-0.console*")
            wait_for("the second boot", lambda: console.read_text(errors="replace").count(stuck) >= 2)
        finally:
            up.kill()


def test_removing_an_add_on_spares_the_objects_that_it_only_changed(lab: Lab) -> None:
    maps = [{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}} for name in ("found", "made", "old")]
    lab.write(yaml.safe_dump_all(maps), "maps.yaml")
    lab.write(CLUSTER + "addons: [{manifest: maps.yaml}]")
    with talos_stand_in(TalosCluster()) as guests:
        guests.nodes["found"] = maps[0]
        lab.run("up")
        # The released format 1 listed such an object as the add-on's.
        guests.nodes["old"]["metadata"]["managedFields"] = [{"manager": "kubeadm"}]
        lab.write(CLUSTER)
        lab.run("up", "--yes")
        assert {name for name, it in guests.nodes.items() if it["kind"] == "ConfigMap"} == {"found", "old"}


def test_a_port_that_an_unfinished_request_holds_is_waited_for(lab: Lab) -> None:
    lab.write("{apiVersion: v1, kind: ConfigMap, metadata: {name: mine}}", "mine.yaml")
    lab.write(f"{CLUSTER}addons: [{{manifest: mine.yaml}}]")
    taken = (422, "provided port is already allocated")
    with talos_stand_in(TalosCluster()) as guests:
        guests.nodes["mine"] = {"kind": "ConfigMap", "refusals": [taken, (504, "request did not complete"), taken]}
        assert taken[1] in lab.fails("up")
        lab.run("up")
        assert guests.nodes["mine"]["metadata"]["name"] == "mine"

        two = [f"{{apiVersion: v1, kind: ConfigMap, metadata: {{name: {name}}}}}" for name in "ab"]
        lab.write("\n---\n".join(two), "mine.yaml")
        guests.nodes["b"] = {"kind": "ConfigMap", "refusals": [(504, "request did not complete"), taken, taken]}
        lab.run("up")
        assert guests.nodes["b"]["metadata"]["name"] == "b"


def test_real_talosctl_talks_to_the_same_server_with_our_talosconfig(lab: Lab) -> None:
    talos = TalosCluster()
    with talos_stand_in(talos):
        lab.run("up")
        lab.run("talosconfig", "--output", "talosconfig")
        command = [talosctl(), "--talosconfig", lab.folder / "talosconfig"]
        assert "stand-in" in run(*command, "version").split("Server:")[1]
        assert "AlreadyExists" in attempt(*command, "bootstrap").stderr
        assert run(*command, "services").splitlines()[1].split()[1:4] == ["etcd", "Running", "OK"]
        assert run(*command, "etcd", "members").splitlines()[1].split()[1:3] == ["fedcba987654320a", "lab-cp-0"]
        assert run(*command, "logs", "etcd", "--tail", 1).strip().endswith("system/etcd line 99")
        run(*command, "etcd", "remove-member", "fedcba987654320a")
        assert talos.members == {}

        lab.run("render", "--out", "out")
        apply = [*command, "apply-config", "--file", lab.folder / "out/lab-cp-0/user-data"]
        for options in (["--dry-run"], ["--mode=staged"], ["--mode=no-reboot"]):
            run(*apply, *options)
        run(*command, "upgrade", "--image", "a.test/installer:v1.12.7", "--preserve", "--wait=false")
        assert talos.changes == ["lab-cp-0 staged", "lab-cp-0 applied", "lab-cp-0 installed a.test/installer:v1.12.7"]

        lab.run("render", "--name", "other", "--out", "other")
        stranger = attempt(talosctl(), "--talosconfig", lab.folder / "other/talosconfig", "version")
        assert stranger.returncode != 0 and "certificate" in stranger.stderr


def test_talosconfig_merges_and_ssh_points_to_talosctl(lab: Lab) -> None:
    theirs = {"context": "home", "contexts": {"home": {"endpoints": ["192.0.2.1"]}}}
    config = lab.write(yaml.safe_dump(theirs), "talosconfig")
    lab.environment["TALOSCONFIG"] = str(config)
    lab.up_to_boot()
    assert "talosctl --nodes 10.17.3.10" in lab.fails("ssh", "cp-0")
    lab.run("talosconfig", "--merge")
    assert json.loads(run(talosctl(), "--talosconfig", config, "config", "info", "-o", "json"))["roles"] == ["os:admin"]
    assert set(yaml.safe_load(config.read_text())["contexts"]) == {"home", "k8slab-lab"}
    lab.run("down")
    assert yaml.safe_load(config.read_text()) == theirs
