"""What users stored with release 0.1.0 opens, whole, with today's binary."""

import json
import shutil
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import pytest
import yaml

from harness import libvirt
from harness.lab import Lab
from harness.libvirt import POOL, virsh
from harness.programs import run
from harness.talos_api import TalosCluster
from harness.talos_stand_in import talos_stand_in
from released.stored import (
    DATA, SNAPSHOT, cluster_folder, install_cache, install_cluster, save_memory, snapshot_volume, stored,
)

DISKS = ["lab-cp-0.qcow2", "lab-worker-0.qcow2", "lab-worker-0.data0.qcow2", "lab-worker-0.data1.qcow2"]


def like(today: Any, released: Any) -> Any:
    """Today's answer without the fields that have been added since."""
    if isinstance(today, dict) and isinstance(released, dict):
        return {key: like(value, released[key]) for key, value in today.items() if key in released}
    if isinstance(today, list) and isinstance(released, list) and len(today) == len(released):
        return [like(*pair) for pair in zip(today, released)]
    return today


def expect_same_answer(lab: Lab, command: str) -> None:
    released = stored("answers.json")[command]
    assert like(lab.json(*command.split()), released) == released


def actions(lab: Lab, file: str) -> set[str]:
    return {change["action"] for change in lab.json("plan", file)["changes"]}


def expect_same_keys(lab: Lab, cluster: str) -> None:
    released = stored(f"{cluster}/folder/secrets.json")
    assert like(json.loads((cluster_folder(lab, cluster) / "secrets.json").read_text()), released) == released


def write_disk(path: Path, byte: int) -> None:
    run("qemu-io", "-c", f"write -P {byte} 1M 64k", path)


def expect_on_disk(path: Path, byte: int) -> None:
    run("qemu-io", "-U", "-r", "-c", f"read -P {byte} 1M 64k", path)


def identities() -> dict[str, Any]:
    """The UUID and the MACs of every domain and network."""
    trees = {name: ElementTree.fromstring(xml) for name, xml in libvirt.definitions().items()}
    return {name: (it.findtext("uuid"), [mac.get("address") for mac in it.iter("mac")]) for name, it in trees.items()}


def test_clusters_need_only_starting_and_show_what_the_release_showed(lab: Lab) -> None:
    for cluster in ("lab", "talos"):
        install_cluster(lab, cluster)
    assert actions(lab, "lab.yaml") == actions(lab, "talos.yaml") == {"start"}
    for command in ("list", "status lab", "status talos"):
        expect_same_answer(lab, command)
    for cluster, config in (("lab", "kubeconfig"), ("talos", "kubeconfig"), ("talos", "talosconfig")):
        released = yaml.safe_load((DATA / cluster / "folder" / config).read_text())
        assert like(yaml.safe_load(lab.run(config, cluster)), released) == released
    assert lab.json("gc", "--dry-run")["removed"] == []

    # The marks are read, and not merely tolerated.
    lab.edit("memory: 512", "memory: 768", "lab.yaml")
    assert "change lab-worker-0" in lab.plan("lab.yaml")
    lab.edit("2GiB, mount", "1GiB, mount", "lab.yaml")
    assert "/dev/vdc" in lab.fails("plan", "lab.yaml")
    # Without a version in the file, the cluster keeps its Talos, whatever the catalogue has now.
    lab.edit("  version: v1.12.6\n", "", "talos.yaml")
    lab.edit("tier: old", "tier: new", "talos.yaml")
    assert actions(lab, "talos.yaml") == {"start", "change"}


def test_up_starts_a_stopped_cluster_with_its_keys_and_disks(lab: Lab) -> None:
    domains = install_cluster(lab, "lab")
    for byte, disk in enumerate(DISKS, 1):
        write_disk(POOL / disk, byte)
    before = libvirt.everything(), identities()
    (seed := POOL / "lab-cp-0.seed.iso").unlink()
    lab.up_to_boot("lab.yaml")
    assert sorted(virsh("list", "--name").split()) == domains
    assert (libvirt.everything(), identities()) == before
    for byte, disk in enumerate(DISKS, 1):
        expect_on_disk(POOL / disk, byte)
    expect_same_keys(lab, "lab")
    for name in ("id_ed25519", "known_hosts"):
        assert (cluster_folder(lab, "lab") / name).read_text() == (DATA / "lab/folder" / name).read_text()

    # A seed made anew has the keys, the etcd and the VIP's holder that the release gave the cluster.
    secrets, text = stored("lab/folder/secrets.json")["secrets"], run("bsdtar", "-xOf", seed, "user-data")
    for wanted in (secrets["token"], secrets["ca.crt"].splitlines()[1], "3.6.5-0", "keepalived:"):
        assert wanted in text


def test_talos_cluster_takes_its_stored_keys_and_returns_to_its_snapshot(lab: Lab) -> None:
    (domain,) = install_cluster(lab, "talos", running=True)
    talos = TalosCluster(founders=[domain])
    with talos_stand_in(talos):
        before = libvirt.definitions()
        assert lab.json("up", "talos.yaml")["changes"] == []
        assert libvirt.definitions() == before
        assert [node["ready"] for node in lab.json("status", "talos")["nodes"]] == [True]

        save_memory("talos", domain)
        journal = cluster_folder(lab, "talos") / "journal.json"
        journal.unlink()
        lab.run("snapshot", "restore", SNAPSHOT, "talos")
        assert lab.json("up", "talos.yaml")["changes"] == [], "the index gave the journal back"
    assert talos.bootstrap_calls == []
    expect_same_keys(lab, "talos")


def test_snapshot_brings_back_every_disk_and_definition_and_goes_with_its_cluster(lab: Lab) -> None:
    domains = install_cluster(lab, "lab", running=True)
    for domain in domains:
        save_memory("lab", domain)
    for byte, disk in enumerate(DISKS, 1):
        write_disk(snapshot_volume("lab", disk), byte)
    virsh("setmaxmem", "lab-worker-0", "768M", "--config")
    expect_same_answer(lab, "snapshot list lab")

    lab.run("snapshot", "restore", SNAPSHOT, "lab")
    assert sorted(virsh("list", "--name", "--state-running").split()) == domains
    for byte, disk in enumerate(DISKS, 1):
        expect_on_disk(POOL / disk, byte)
    assert ElementTree.fromstring(virsh("dumpxml", "--inactive", "lab-worker-0")).findtext("memory") == str(512 << 10)
    # No guest of this cluster ever booted, so its last `up` is still to be finished.
    assert actions(lab, "lab.yaml") == {"finish"}

    lab.run("down", "lab")
    assert libvirt.leftovers() == set()


def test_down_leaves_nothing_and_undoes_the_merge(lab: Lab) -> None:
    install_cluster(lab, "lab")
    theirs = Path(shutil.copy(DATA / "merged-kubeconfig", lab.folder))
    lab.run("down", "lab")
    assert libvirt.leftovers() == set() and not cluster_folder(lab, "lab").exists()
    config = yaml.safe_load(theirs.read_text())
    assert config["current-context"] == "home" and "k8slab-lab" not in str(config)


def test_marks_alone_are_enough_for_down_and_shared_volumes_go_with_their_last_user(lab: Lab) -> None:
    for cluster in ("lab", "talos"):
        install_cluster(lab, cluster)
    shutil.rmtree(lab.folder / "k8slab/state")
    assert lab.json("images", "prune")["volumes"] == []
    for cluster in ("lab", "talos"):
        lab.run("down", cluster)
    assert libvirt.leftovers() == set()
    shared = {path.name for path in POOL.iterdir()}
    assert len(shared) == 3 and {volume["name"] for volume in lab.json("images", "prune")["volumes"]} == shared


def digests(answer: Any) -> dict[str, str]:
    return {download["name"]: download["sha256"] for download in answer["downloads"]}


def locked_digests(file: str) -> dict[str, str]:
    return stored("k8slab.lock")["files"][file]["digests"]


def ask_for_the_released_versions(lab: Lab) -> None:
    """Defaults move on. No digest is pinned here, so each must be found by its name."""
    lock = stored("k8slab.lock")
    for entry in lock["files"].values():
        entry["digests"] = {}
    lab.write(json.dumps(lock), "k8slab.lock")
    lab.edit("  vip:", "  vipHolder: keepalived\n  vip:", "lab.yaml")


def test_cache_is_listed_and_spares_every_download(lab: Lab) -> None:
    install_cache(lab)
    assert digests(lab.json("images", "list")) == locked_digests("lab.yaml") | locked_digests("talos.yaml")
    ask_for_the_released_versions(lab)
    for file in ("lab.yaml", "talos.yaml"):
        assert digests(lab.json("images", "pull", file, "--arch", "amd64")) == locked_digests(file)


@pytest.mark.parametrize("loaded_by", ["the release", "today's binary"])
def test_bundle_spares_every_download_on_a_machine_with_no_mirror(lab: Lab, loaded_by: str) -> None:
    del lab.environment["K8SLAB_MIRRORS"]
    if loaded_by == "the release":
        install_cache(lab, "cache-from-bundle.tar.gz")
    else:
        assert digests(lab.json("bundle", "load", DATA / "lab.bundle")) == locked_digests("lab.yaml")
    ask_for_the_released_versions(lab)
    assert digests(lab.json("images", "pull", "lab.yaml", "--arch", "amd64")) == locked_digests("lab.yaml")


def test_lock_file_pins_its_versions_and_digests(lab: Lab) -> None:
    shutil.copy(DATA / "k8slab.lock", lab.folder)
    # Without the names, only a pinned digest leads to a file of the cache.
    shutil.rmtree(install_cache(lab) / "names")
    lab.edit("1.34.3", "'1.34'", "lab.yaml")
    lab.edit("  version: v1.12.6\n", "", "talos.yaml")
    for file, entry in stored("k8slab.lock")["files"].items():
        assert lab.json("validate", file)["kubernetes"]["version"] == entry["versions"]["kubernetes"]
        assert digests(lab.json("images", "pull", file, "--arch", "amd64")) == entry["digests"]
    lab.edit("'1.34'", "'1.35'", "lab.yaml")
    assert "1.34.3" in lab.fails("validate", "lab.yaml", code=2)
