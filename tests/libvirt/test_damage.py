"""Each file and volume that k8slab stores, damaged in each way, against each command that reads it."""

import os
import tarfile
from pathlib import Path
from typing import Iterator

import pytest

from harness import libvirt
from harness.damage import DAMAGES, damage, damaged, expect_clear
from harness.lab import Lab, kill_at
from harness.libvirt import POOL, virsh
from harness.programs import mounted, run
from harness.small_mirror import BAKED_TEXT, SmallMirror, halting_disk, sha256

CLIENT_FILES = ("kubeconfig", "id_ed25519", "known_hosts")
UP = ("up", "--timeout", "0s")


@pytest.fixture
def folder(lab: Lab) -> Iterator[Path]:
    """That of a running cluster with a baked image, an extra disk, a snapshot and a merged context."""
    (lab.folder / "disk.raw").write_bytes(halting_disk(text=BAKED_TEXT))
    run("qemu-img", "convert", "-O", "qcow2", lab.folder / "disk.raw", lab.folder / "disk.img")
    lab.write_small("image: disk.img\nnetworks: [{cidr: 10.17.3.0/24}]", "memory: 1GiB, disks: [1GiB]")
    kill_at(lab.start("up", "--json"), "wait for its lease")
    lab.run("snapshot", "save", "clean")
    lab.run("kubeconfig", "--merge")
    # No guest answers, and this says so at once.
    run("ip", "route", "add", "prohibit", "10.17.3.10")
    yield lab.folder / "k8slab/state/clusters/lab"
    run("ip", "route", "delete", "prohibit", "10.17.3.10")


def volume(pattern: str) -> Path:
    (found,) = POOL.glob(pattern)
    return found


def test_folder(lab: Lab, folder: Path) -> None:
    good = {name: (folder / name).read_bytes() for name in (*CLIENT_FILES, "secrets.json")}
    definitions = libvirt.definitions()
    readers = [["plan"], ["status"], ["kubeconfig"], ["inventory"], ["ssh", "cp-0", "--", "-V"], ["start"]]
    readers += [["render", "--out", "rendered"], ["logs", "--timeout", "0s"]]
    for name in ("cluster.json", "secrets.json", "journal.json", *CLIENT_FILES):
        for kind in (*DAMAGES, "hollow"):
            with damaged(folder / name, kind, at_start=name not in ("cluster.json", "secrets.json")):
                for command in ("list", "gc"):
                    lab.run(command)
                assert lab.json("snapshot", "list")[0]["state"] == "saved"
                for result in (lab.attempt(*command) for command in readers):
                    # OpenSSH has its own code for a guest that does not answer.
                    if result.returncode != 255:
                        expect_clear(result)
                error = lab.fails(*UP)
                if name == "secrets.json":
                    assert "none were made" in error and "none were made" in lab.fails("plan"), kind
                elif name != "journal.json" or kind in ("missing", "hollow"):
                    assert "has not asked for a lease" in error, (name, kind, error)
                else:
                    assert "journal.json is damaged" in error and "Delete it" in error
                for other, content in good.items():
                    assert name == other == "secrets.json" or (folder / other).read_bytes() == content, (name, kind)
    assert libvirt.definitions() == definitions


@pytest.mark.parametrize("kind", (*DAMAGES, "hollow"))
def test_down_with_everything_damaged_at_once(lab: Lab, folder: Path, kind: str) -> None:
    for path in (*folder.iterdir(), *POOL.iterdir()):
        damage(path, kind, at_start=True)
    assert [cluster["name"] for cluster in lab.json("list")] == ["lab"]
    lab.run("gc")
    lab.run("down")
    assert libvirt.leftovers() == set() and not folder.exists()
    assert "k8slab-lab" not in (lab.folder / ".kube/config").read_text()
    assert len(lab.json("images", "prune")["volumes"]) == (0 if kind == "missing" else 2)


def test_volumes_of_a_stopped_node(lab: Lab, folder: Path) -> None:
    for pattern in ("lab-cp-0.seed.iso", "lab.payload.iso", "k8slab-base.*", "k8slab-baked.*", "lab-cp-0*.qcow2"):
        for path in list(POOL.glob(pattern)):
            for kind in DAMAGES:
                lab.run("stop", "--timeout", "0s")
                with damaged(path, kind, at_start=True):
                    changes = [(it["action"], it["subject"], it["destroysData"]) for it in lab.json("plan")["changes"]]
                    result = lab.attempt(*UP)
                    expect_clear(result)
                    if "baked" in path.name:
                        assert changes == [("rebuild", "lab-cp-0", True)] and "Pass --yes" in result.stderr, kind
                    elif not pattern.endswith("qcow2"):
                        assert changes == [("add", f"volume {path.name}", False), ("start", "lab-cp-0", False)], kind
                        assert "has not asked for a lease" in result.stderr
                    elif kind in ("empty", "garbled"):
                        assert "--rebuild lab-cp-0" in result.stderr
                    lab.run("stop", "--timeout", "0s")


def test_base_with_a_whole_start_and_damaged_tables_is_uploaded_again(lab: Lab, folder: Path) -> None:
    lab.run("stop", "--timeout", "0s")
    base = volume("k8slab-base.*")
    whole = base.read_bytes()
    first_table = int.from_bytes(whole[40:48], "big")
    base.write_bytes(whole[:first_table] + (1 << 40).to_bytes(8, "big") + whole[first_table + 8:])
    assert f"add volume {base.name}" in lab.plan()
    lab.fails(*UP)
    assert base.read_bytes() == whole


def test_damaged_shared_volume_backs_no_new_disk(lab: Lab, folder: Path) -> None:
    base, baked = volume("k8slab-base.*"), volume("k8slab-baked.*")
    damage(base, "cut")
    damage(baked, "cut")
    events = kill_at(lab.start("up", "--json", "--name", "next", lab.write(
        (lab.folder / "cluster.yaml").read_text().replace("10.17.3", "10.17.4"), "next.yaml")), "wait for its lease")
    assert base.read_bytes() == (lab.folder / "disk.img").read_bytes()
    assert any("other disks are still backed by it" in event.get("message", "") for event in events)
    assert base.name in run("qemu-img", "info", "--force-share", POOL / "next-cp-0.qcow2")


def test_snapshot(lab: Lab, folder: Path) -> None:
    lab.run("snapshot", "save", "other")
    definitions = libvirt.definitions()
    for path in (*POOL.glob("k8slab-snapshot.*.clean.*"), volume("k8slab-base.*"), volume("k8slab-baked.*")):
        is_copied = path.name.startswith("k8slab-snapshot") and path.suffix != ".json"
        for kind in DAMAGES:
            # Only what passes through k8slab has a digest.
            with damaged(path, kind, at_start=not is_copied):
                for command in (("snapshot", "restore", "clean"), (*UP, "--from", "clean")):
                    error = lab.fails(*command)
                    assert "Nothing was changed" in error, (path.name, kind, error)
                assert [it["name"] for it in lab.json("snapshot", "list")] == ["clean", "other"]
            assert libvirt.definitions() == definitions, (path.name, kind)

    damage(volume("*.clean.index.json"), "cut")
    assert [it["state"] for it in lab.json("snapshot", "list")] == ["unreadable", "saved"]
    lab.run("snapshot", "delete", "clean")
    volume("*.other.index.json").unlink()
    assert [it["state"] for it in lab.json("snapshot", "list")] == ["unfinished"]
    assert [it["name"] for it in lab.json("gc")["removed"]] == ["lab/other"]
    assert not list(POOL.glob("k8slab-snapshot.*"))


def test_memory_that_qemu_refuses_leaves_the_node_to_boot_from_the_snapshot(lab: Lab, folder: Path) -> None:
    lab.environment["K8SLAB_COPY_MEMORY"] = "1"
    lab.run("snapshot", "save", "whole")
    with volume("*.whole.*.memory.img").open("r+b") as memory:
        memory.seek(memory.read(1 << 20).index(b"QEVM"))
        memory.write(b"####")
    result = lab.attempt("snapshot", "restore", "whole")
    assert result.returncode == 0 and "boots from the snapshot's disks" in result.stderr
    assert virsh("list", "--name", "--state-running") == "lab-cp-0"


def test_restore_into_a_pool_without_room_changes_nothing(lab: Lab) -> None:
    (pool := POOL / "small").mkdir(parents=True)
    with mounted("-t", "tmpfs", "-o", "size=9g", "tmpfs", pool, lazy=True):
        lab.write_small("libvirt: {pool: small}", "memory: 1GiB")
        lab.up_to_boot()
        lab.run("snapshot", "save", "clean")
        used = sum(path.stat().st_blocks * 512 for path in pool.iterdir())
        run("mount", "-o", f"remount,size={used + (1 << 20)}", pool)
        definitions = libvirt.definitions()
        assert "more than the pool small has free" in lab.fails("snapshot", "restore", "clean")
        assert libvirt.definitions() == definitions
        with pytest.raises(OSError):
            (pool / "filler").write_bytes(bytes(2 << 20))
        lab.run("snapshot", "delete", "clean")
        lab.run("down")
        assert libvirt.leftovers() == {"volume filler"}


def test_down_gc_and_list_on_a_full_disk(lab: Lab) -> None:
    (state := lab.folder / "k8slab/state").mkdir(parents=True)
    with mounted("-t", "tmpfs", "-o", "size=1m,nr_inodes=100", "tmpfs", state):
        lab.write_small()
        lab.up_to_boot()
        with pytest.raises(OSError):
            (state / "filler").write_bytes(bytes(1 << 20))
        with pytest.raises(OSError):
            for number in range(100):
                (state / str(number)).touch()
        for command in ("list", "gc", "down"):
            lab.run(command)
        assert libvirt.leftovers() == set() and not (state / "clusters/lab").exists()


def test_mark_from_a_newer_release_stops_only_its_own_cluster(lab: Lab) -> None:
    lab.write_small()
    lab.up_to_boot("--name", "newer")
    virsh("destroy", "newer-cp-0")
    virsh("define", "/dev/stdin", text=virsh("dumpxml", "newer-cp-0").replace('version="1"', 'version="2"'))
    others = libvirt.everything()
    lab.up_to_boot()
    assert [cluster["state"] for cluster in lab.json("list")] == ["running", "unreachable"]
    assert "Upgrade k8slab" in lab.fails("down", "newer")
    lab.run("down")
    assert libvirt.everything() == others


def test_cache(lab: Lab, mirror: SmallMirror) -> None:
    image = halting_disk(text="packed")
    mirror.publish("https://github.com/plain.img", image)
    lab.write_small(f"image: {{url: 'https://github.com/plain.img', sha256: {sha256(image)}}}")
    payload = Path(lab.json("images", "pull")["payload"])
    members = run("bsdtar", "-xOf", payload, "bin")
    for part in ("blobs", "derived", "names", "downloads", "seals"):
        for kind in DAMAGES:
            for path in (lab.folder / "k8slab/cache/v1" / part).iterdir():
                damage(path, kind)
            lab.json("images", "list")
            pulled = lab.json("images", "pull")
            assert Path(pulled["image"]).read_bytes() == image and run("bsdtar", "-xOf", payload, "bin") == members
            lab.run("bundle", "save")
            with tarfile.open(lab.folder / "lab.bundle") as tar:
                assert all(sha256(tar.extractfile(it).read()) == it.name[6:] for it in tar.getmembers()[1:])

    # Damage that leaves a file's size and time alone shows when it is about to be passed on.
    for path, command in ((pulled["image"], ("bundle", "save")), (pulled["image"], UP), (payload, UP)):
        lab.run("down")
        lab.run("images", "prune")
        lab.run("images", "pull")
        before = os.stat(path)
        damage(Path(path), "garbled")
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
        assert "has been removed from the cache" in lab.fails(*command)
        lab.up_to_boot()
        assert volume("k8slab-base.*").read_bytes() == image
        assert run("bsdtar", "-xOf", POOL / "lab.payload.iso", "bin") == members


@pytest.mark.parametrize("kind", DAMAGES[1:])
def test_lock_file_and_bundle(lab: Lab, kind: str) -> None:
    lab.write_small()
    lab.up_to_boot("--lock")
    lab.run("bundle", "save")
    damage(lab.folder / "k8slab.lock", kind, at_start=True)
    result = lab.attempt("plan")
    assert result.returncode != 0 and "k8slab.lock" in result.stderr
    damage(lab.folder / "lab.bundle", kind, at_start=True)
    lab.run("down")
    lab.environment["K8SLAB_HOME"] = str(lab.folder / "elsewhere")
    assert "lab.bundle" in lab.fails("bundle", "load", "lab.bundle")
    assert lab.json("images", "list")["downloads"] == []
