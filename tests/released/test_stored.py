"""What users stored with each release opens, whole, with today's binary."""

import json
import shutil
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import pytest
import yaml

from harness import libvirt
from harness.libvirt import POOL, virsh
from harness.programs import run
from harness.talos_api import TalosCluster
from harness.talos_stand_in import talos_stand_in
from released.expectations import actions, expect_on_disk, expect_same_answer, expect_same_keys, like
from released.stored import (
    DISKS, RELEASES, SNAPSHOT, ReleasedLab, cluster_folder, install_cache, install_cluster, save_memory,
    snapshot_volume,
)

VIP_HOLDERS = {"3882d7e": "keepalived", "3b8741d": "kube-vip"}

pytestmark = pytest.mark.parametrize("release", RELEASES)


def write_disk(path: Path, byte: int) -> None:
    run("qemu-io", "-c", f"write -P {byte} 1M 64k", path)


def identities() -> dict[str, Any]:
    """The UUID and the MACs of every domain and network."""
    trees = {name: ElementTree.fromstring(xml) for name, xml in libvirt.definitions().items()}
    return {name: (it.findtext("uuid"), [mac.get("address") for mac in it.iter("mac")]) for name, it in trees.items()}


def restore(lab: ReleasedLab, cluster: str) -> None:
    result = lab.attempt("snapshot", "restore", SNAPSHOT, cluster)
    assert result.returncode == 0 and "boots from" not in result.stderr, result.stderr


def locked_version(lab: ReleasedLab, file: str, name: str) -> str:
    return lab.stored("k8slab.lock")["files"][file]["versions"][name]


def leave_out_the_talos_version(lab: ReleasedLab) -> None:
    lab.edit(f"  version: v{locked_version(lab, 'talos.yaml', 'talos')}\n", "", "talos.yaml")


def test_clusters_need_only_starting_and_show_what_the_release_showed(lab: ReleasedLab) -> None:
    for cluster in ("lab", "talos"):
        install_cluster(lab, cluster)
    assert actions(lab, "lab.yaml") == actions(lab, "talos.yaml") == {"start"}
    for command in ("list", "status lab", "status talos"):
        expect_same_answer(lab, command)
    for cluster, config in (("lab", "kubeconfig"), ("talos", "kubeconfig"), ("talos", "talosconfig")):
        released = yaml.safe_load((lab.data / cluster / "folder" / config).read_text())
        assert like(yaml.safe_load(lab.run(config, cluster)), released) == released
    assert lab.json("gc", "--dry-run")["removed"] == []

    # The marks are read, and not merely tolerated.
    lab.edit("memory: 512", "memory: 768", "lab.yaml")
    assert "change lab-worker-0" in lab.plan("lab.yaml")
    lab.edit("2GiB, mount", "1GiB, mount", "lab.yaml")
    assert "/dev/vdc" in lab.fails("plan", "lab.yaml")
    # Without a version in the file, the cluster keeps its Talos, whatever the catalogue has now.
    leave_out_the_talos_version(lab)
    lab.edit("tier: old", "tier: new", "talos.yaml")
    assert actions(lab, "talos.yaml") == {"start", "change"}


def test_up_starts_a_stopped_cluster_with_its_keys_and_disks(lab: ReleasedLab) -> None:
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
        assert (cluster_folder(lab, "lab") / name).read_text() == (lab.data / "lab/folder" / name).read_text()

    # A seed made anew has the keys, the etcd and the VIP's holder that the release gave the cluster.
    secrets, text = lab.stored("lab/folder/secrets.json")["secrets"], run("bsdtar", "-xOf", seed, "user-data")
    etcd = locked_version(lab, "lab.yaml", "etcd")
    for wanted in (secrets["token"], secrets["ca.crt"].splitlines()[1], etcd, VIP_HOLDERS[lab.release] + ":"):
        assert wanted in text


def test_talos_cluster_takes_its_stored_keys_and_returns_to_its_snapshot(lab: ReleasedLab) -> None:
    (domain,) = install_cluster(lab, "talos", running=True)
    talos = TalosCluster(founders=[domain], release="v" + locked_version(lab, "talos.yaml", "talos"))
    with talos_stand_in(talos):
        before = libvirt.definitions()
        assert lab.json("up", "talos.yaml")["changes"] == []
        assert libvirt.definitions() == before
        assert [node["ready"] for node in lab.json("status", "talos")["nodes"]] == [True]

        save_memory(lab, "talos", domain)
        journal = cluster_folder(lab, "talos") / "journal.json"
        journal.unlink()
        restore(lab, "talos")
        assert lab.json("up", "talos.yaml")["changes"] == [], "the index gave the journal back"
    assert talos.bootstrap_calls == []
    expect_same_keys(lab, "talos")


def test_snapshot_brings_back_every_disk_and_definition_and_goes_with_its_cluster(lab: ReleasedLab) -> None:
    domains = install_cluster(lab, "lab", running=True)
    for domain in domains:
        save_memory(lab, "lab", domain)
    for byte, disk in enumerate(DISKS, 1):
        write_disk(POOL / disk, 99)
        # Later releases' layers were kept, and hold these bytes.
        if lab.release == "3882d7e":
            write_disk(snapshot_volume(lab, "lab", disk), byte)
    virsh("setmaxmem", "lab-worker-0", "768M", "--config")
    expect_same_answer(lab, "snapshot list lab")

    restore(lab, "lab")
    assert sorted(virsh("list", "--name", "--state-running").split()) == domains
    for byte, disk in enumerate(DISKS, 1):
        expect_on_disk(POOL / disk, byte)
    assert ElementTree.fromstring(virsh("dumpxml", "--inactive", "lab-worker-0")).findtext("memory") == str(512 << 10)
    # No guest of this cluster ever booted, so its last `up` is still to be finished.
    assert actions(lab, "lab.yaml") == {"finish"}

    lab.run("down", "lab")
    assert libvirt.leftovers() == set()


def test_down_leaves_nothing_and_undoes_the_merge(lab: ReleasedLab) -> None:
    install_cluster(lab, "lab")
    theirs = Path(shutil.copy(lab.data / "merged-kubeconfig", lab.folder))
    lab.run("down", "lab")
    assert libvirt.leftovers() == set() and not cluster_folder(lab, "lab").exists()
    config = yaml.safe_load(theirs.read_text())
    assert config["current-context"] == "home" and "k8slab-lab" not in str(config)


def test_marks_alone_are_enough_for_down_and_shared_volumes_go_with_their_last_user(lab: ReleasedLab) -> None:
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


def locked_digests(lab: ReleasedLab, file: str) -> dict[str, str]:
    return lab.stored("k8slab.lock")["files"][file]["digests"]


def ask_for_the_released_versions(lab: ReleasedLab) -> None:
    """Defaults move on. No digest is pinned here, so each must be found by its name."""
    lock = lab.stored("k8slab.lock")
    for entry in lock["files"].values():
        entry["digests"] = {}
    lab.write(json.dumps(lock), "k8slab.lock")
    lab.edit("  vip:", f"  vipHolder: {VIP_HOLDERS[lab.release]}\n  vip:", "lab.yaml")


def test_cache_is_listed_and_spares_every_download(lab: ReleasedLab) -> None:
    install_cache(lab)
    listed = digests(lab.json("images", "list"))
    assert listed == locked_digests(lab, "lab.yaml") | locked_digests(lab, "talos.yaml")
    ask_for_the_released_versions(lab)
    for file in ("lab.yaml", "talos.yaml"):
        assert digests(lab.json("images", "pull", file, "--arch", "amd64")) == locked_digests(lab, file)


@pytest.mark.parametrize("loaded_by", ["the release", "today's binary"])
def test_bundle_spares_every_download_on_a_machine_with_no_mirror(lab: ReleasedLab, loaded_by: str) -> None:
    del lab.environment["K8SLAB_MIRRORS"]
    if loaded_by == "the release":
        install_cache(lab, "cache-from-bundle.tar.gz")
    else:
        assert digests(lab.json("bundle", "load", lab.data / "lab.bundle")) == locked_digests(lab, "lab.yaml")
    ask_for_the_released_versions(lab)
    assert digests(lab.json("images", "pull", "lab.yaml", "--arch", "amd64")) == locked_digests(lab, "lab.yaml")


def test_lock_file_pins_its_versions_and_digests(lab: ReleasedLab) -> None:
    shutil.copy(lab.data / "k8slab.lock", lab.folder)
    # Without the names, only a pinned digest leads to a file of the cache.
    shutil.rmtree(install_cache(lab) / "names")
    lab.edit("1.34.3", "'1.34'", "lab.yaml")
    leave_out_the_talos_version(lab)
    for file, entry in lab.stored("k8slab.lock")["files"].items():
        assert lab.json("validate", file)["kubernetes"]["version"] == entry["versions"]["kubernetes"]
        assert digests(lab.json("images", "pull", file, "--arch", "amd64")) == entry["digests"]
    lab.edit("'1.34'", "'1.35'", "lab.yaml")
    assert "1.34.3" in lab.fails("validate", "lab.yaml", code=2)
