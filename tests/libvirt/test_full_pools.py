"""Pools and disks that are just too small, and what is kept when a snapshot is not whole."""

import contextlib
import json
import os
import random
import shutil
from pathlib import Path
from typing import Iterator

import pytest

from harness import libvirt
from harness.damage import damage, damaged
from harness.lab import Lab
from harness.libvirt import POOL, virsh
from harness.programs import mounted, run
from harness.small_mirror import halting_disk
from harness.snapshots import expect_on_disk, note_as_finished, running_domains, write_disk

KIB, MIB = 1 << 10, 1 << 20
NODE = "memory: 1GiB, disks: [1GiB]"
LOCK_UUID = "1b5f4c0e-3d55-4a0a-9c6e-0a1f7d2e8b11"
# A save waits for it after its check of the room, and before it writes.
LOCK_ON_LAYERS = f"""<secret ephemeral="yes"><uuid>{LOCK_UUID}</uuid>
    <usage type="tls"><name>k8slab lock: the layers in small</name></usage></secret>"""


@contextlib.contextmanager
def own_file_system(folder: Path) -> Iterator[Path]:
    folder.mkdir(parents=True)
    with mounted("-t", "tmpfs", "-o", "size=100g", "tmpfs", folder, lazy=True):
        yield folder


def leave_free(folder: Path, size: int) -> None:
    run("mount", "-o", f"remount,size={shutil.disk_usage(folder).used + size}", folder)


def space_of(path: Path) -> int:
    return path.stat().st_blocks * 512


@pytest.mark.parametrize("short", [4 * KIB, 100 * KIB])
def test_upload_whose_last_write_fails_is_an_error(lab: Lab, short: int) -> None:
    image = halting_disk() + random.Random(1).randbytes(MIB)
    (lab.folder / "disk.img").write_bytes(image)
    lab.write_small("image: disk.img\nlibvirt: {pool: small}", NODE)
    with own_file_system(POOL / "small") as pool:
        lab.up_to_boot()
        lab.run("stop", "--timeout", "0s")
        (base,) = pool.glob("k8slab-base.*")
        needed = space_of(base)
        base.unlink()
        leave_free(pool, needed - short)
        said = lab.fails("up", "--timeout", "0s")
        assert f"upload the volume {base.name}" in said and "Free some space" in said, said
        assert not list(pool.glob("k8slab-base.*")) and running_domains() == []

        leave_free(pool, 100 << 30)
        lab.up_to_boot()
        assert base.read_bytes() == image


def test_save_and_import_without_room_are_refused_before_they_write(lab: Lab) -> None:
    lab.write_small("libvirt: {pool: small}", NODE)
    with own_file_system(POOL / "small") as pool:
        lab.up_to_boot()
        note_as_finished(lab)
        lab.run("snapshot", "save", "clean")
        lab.run("snapshot", "export", "clean")
        size = lab.json("snapshot", "list")[0]["bytes"]
        before = libvirt.everything()
        for free in (0, size - 4 * KIB, size + 4 * KIB):
            leave_free(pool, free)
            for command in (("save", "second"), ("import", "clean.k8slab", "--name", "copy", "--pool", "small")):
                *events, error = map(json.loads, lab.fails("snapshot", *command, "--json").splitlines())
                assert "in the pool small, which has" in error["message"] and "--rebuild" not in error["hint"], error
                assert not [it for it in events if it.get("action", "").startswith(("save", "import"))]
                assert libvirt.everything() == before


def test_pool_that_another_fills_during_a_save_leaves_no_snapshot(lab: Lab) -> None:
    lab.write_small("libvirt: {pool: small}", NODE)
    with own_file_system(POOL / "small") as pool:
        lab.up_to_boot()
        lab.run("snapshot", "save", "first")
        size = lab.json("snapshot", "list")[0]["bytes"]
        before = libvirt.everything()
        for free in (100 * KIB, size // 2, size - 500 * KIB, size - 40 * KIB):
            leave_free(pool, 100 << 30)
            virsh("secret-define", "/dev/stdin", text=LOCK_ON_LAYERS)
            with lab.start("snapshot", "save", "second", "--json") as save:
                next(line for line in save.stderr if json.loads(line).get("action", "").startswith("save"))
                leave_free(pool, free)
                virsh("secret-undefine", LOCK_UUID)
                said = save.stderr.read()
            assert save.returncode == 1 and "Free some space" in said and "--rebuild" not in said, (free, said)
            assert (libvirt.everything(), running_domains()) == (before, ["lab-cp-0"]), free


def test_file_on_a_disk_that_is_just_too_small_is_an_error_and_the_older_one_stays(lab: Lab) -> None:
    lab.write_small(node=NODE)
    lab.up_to_boot()
    note_as_finished(lab)
    lab.run("snapshot", "save", "clean")
    with own_file_system(lab.folder / "out") as folder:
        for command in (("snapshot", "export", "clean"), ("bundle", "save")):
            leave_free(folder, 100 << 30)
            lab.run(*command, "--output", file := folder / "file")
            whole = file.read_bytes()
            leave_free(folder, space_of(file) - 4 * KIB)
            assert "cannot write" in lab.fails(*command, "--output", file)
            assert list(folder.iterdir()) == [file] and file.read_bytes() == whole
            file.unlink()


def test_disks_are_given_up_only_for_a_snapshot_that_is_whole(lab: Lab) -> None:
    lab.write_small("  - {role: worker, cpus: 1, memory: 512, disks: [1GiB]}", "memory: 1GiB")
    lab.up_to_boot()
    write_disk(1)
    lab.run("snapshot", "save", "clean")
    write_disk(2)
    before = libvirt.definitions()
    layer = max(POOL.glob("k8slab-layer.*.qcow2"), key=space_of)
    for path in (layer, *POOL.glob("*.clean.index.json"), *POOL.glob("*.clean.lab-worker-0.*")):
        for kind in ("cut", "garbled"):
            with damaged(path, kind, at_start=path.suffix == ".img" or path == layer):
                said = " ".join(lab.fails("down", "--keep-snapshots").split())
                assert "no snapshot to keep that is whole" in said, (path.name, kind, said)
    assert libvirt.definitions() == before
    expect_on_disk(2)

    lab.run("snapshot", "save", "later")
    damage(next(POOL.glob("*.later.index.json")), "cut")
    result = lab.attempt("down", "--keep-snapshots")
    assert result.returncode == 0 and "later.index.json is damaged" in result.stderr, result.stderr
    lab.run("snapshot", "restore", "clean")
    expect_on_disk(1)


def test_layer_that_was_cut_before_it_was_sealed_is_not_relied_on(lab: Lab) -> None:
    """An index that does not say that its seals were proven may have sealed what a full pool had cut."""
    lab.write_small(node=NODE)
    lab.up_to_boot()
    write_disk(1, "lab-cp-0")
    lab.run("snapshot", "save", "clean")
    layer = max(POOL.glob("k8slab-layer.*.qcow2"), key=space_of)
    os.truncate(layer, layer.stat().st_size - 64 * KIB)
    (path,) = POOL.glob("*.clean.index.json")
    index = json.loads(path.read_text())
    index["seals"][layer.name]["bytes"] = layer.stat().st_size
    del index["provenSeals"], index["checksum"]
    path.write_text(json.dumps(index))
    for command in (("snapshot", "restore", "clean"), ("down", "--keep-snapshots")):
        assert f"{layer.name}, which is damaged" in " ".join(lab.fails(*command).split())
