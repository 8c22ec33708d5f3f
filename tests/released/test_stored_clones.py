"""What 3b8741d was the first to store: layers that clones share, a clone, an export, and a node with mounts."""

import yaml

from harness import libvirt
from harness.libvirt import POOL, virsh
from harness.programs import run
from harness.snapshots import running_domains
from harness.talos_api import TalosCluster
from harness.talos_stand_in import talos_stand_in
from released.expectations import actions, expect_on_disk, expect_same_answer, expect_same_keys, like
from released.stored import DISKS, SNAPSHOT, ReleasedLab, install_cluster, save_memory


def formed_talos() -> TalosCluster:
    return TalosCluster(founders=["talos-cp-0"], release="v1.13.9")


def test_snapshot_gives_a_clone_that_resumes(lab: ReleasedLab) -> None:
    (domain,) = install_cluster(lab, "talos", running=True)
    save_memory(lab, "talos", domain)
    before = libvirt.everything()
    with talos_stand_in(formed_talos()):
        result = lab.attempt("up", "talos.yaml", "--from", f"talos/{SNAPSHOT}", "--name", "copy")
    assert result.returncode == 0 and "boots from" not in result.stderr, result.stderr
    lab.run("down", "copy")
    assert libvirt.everything() == before


def test_clone_is_whole_and_outlives_its_original(lab: ReleasedLab) -> None:
    install_cluster(lab, "talos")
    (domain,) = install_cluster(lab, "try")
    expect_same_answer(lab, "status try")
    released = yaml.safe_load(lab.text("try/folder/kubeconfig"))
    assert like(yaml.safe_load(lab.run("kubeconfig", "try")), released) == released
    assert actions(lab, "talos.yaml", "--name", "try") == {"start"}
    assert lab.json("gc")["removed"] == []

    lab.run("down", "talos")
    lab.run("images", "prune")
    run("qemu-img", "info", "--backing-chain", POOL / f"{domain}.qcow2")
    with talos_stand_in(formed_talos()):
        lab.run("up", "talos.yaml", "--name", "try")
        assert [node["ready"] for node in lab.json("status", "try")["nodes"]] == [True]
    expect_same_keys(lab, "try")
    lab.run("down", "try")
    assert libvirt.leftovers() == set()


def test_export_gives_a_clone_with_its_disks_and_keys(lab: ReleasedLab) -> None:
    """Its memory is blank, so the clone boots, and ends where it waits for an agent."""
    lab.run("snapshot", "import", lab.data / "formed.k8slab")
    assert [(it["name"], it["nodes"], it["state"]) for it in lab.json("snapshot", "list")] == [("formed", 2, "saved")]
    assert "its agent has not answered" in lab.fails("up", "--from", "lab/formed", "--name", "copy", "--timeout", "0s")
    for byte, disk in enumerate(DISKS, 1):
        expect_on_disk(POOL / disk.replace("lab", "copy"), byte)
    assert lab.json("kubeconfig", "copy")["users"][0]["user"] == (
        yaml.safe_load(lab.text("lab/folder/kubeconfig"))["users"][0]["user"]
    )
    for cluster in ("lab", "copy"):
        lab.run("down", cluster)
    assert libvirt.leftovers() == set()


def test_node_with_mounts_starts_with_them(lab: ReleasedLab) -> None:
    install_cluster(lab, "lab")
    (domain,) = install_cluster(lab, "shared")
    # It gets the server that keeps to the user's rights.
    assert actions(lab, "shared.yaml") == {"start", "change"}
    lab.up_to_boot("shared.yaml")
    assert running_domains() == [domain] and virsh("dumpxml", domain).count(f"<source dir='{lab.folder}'/>") == 2
