"""Baked volumes, the cache and bundles. The guest here bakes nothing: its boot sector only says that it has."""

import io
import json
import tarfile

import pytest

from harness import libvirt
from harness.lab import Lab, kill_at
from harness.programs import run
from harness.small_mirror import SPURIOUS_PANIC, SmallMirror, halting_disk
from harness.talos_api import TalosCluster
from harness.talos_stand_in import talos_stand_in


def write_baking_cluster(lab: Lab, verdict: str = "done", node: str = "") -> None:
    (lab.folder / "disk.img").write_bytes(halting_disk(text=f"k8slab-bake: {verdict}"))
    lab.write_small("image: disk.img", node)


def boot(lab: Lab, *names: str) -> list[dict]:
    commands = [lab.start("up", "--json", "--name", name) for name in names]
    return [event for command in commands for event in kill_at(command, "wait for its lease")]


def bakes_in(events: list[dict]) -> int:
    return sum(event["event"] == "end" and event["action"].startswith("bake") for event in events)


def backing_of(volume: str) -> str:
    info = json.loads(run("qemu-img", "info", "--force-share", "--output=json", libvirt.POOL / volume))
    return info["backing-filename"].rsplit("/", 1)[1]


def pruned(lab: Lab, *flags: str) -> list[str]:
    return [volume["name"].split(".")[0] for volume in lab.json("images", "prune", *flags)["volumes"]]


@pytest.mark.parametrize("firmware", ["bios", "uefi"])
def test_baker_of_a_killed_run_goes_with_it(lab: Lab, firmware: str) -> None:
    lab.write_small(node=f"vm: {{firmware: {firmware}}}")
    with lab.start("up") as up:
        libvirt.wait_for_domain("k8slab-baked")
        up.kill()
    libvirt.wait_for_no_domain()
    assert [item["kind"] for item in lab.json("gc", "--dry-run")["removed"]] == ["volume"]
    lab.run("down")
    assert libvirt.leftovers() == set()


def test_two_runs_bake_once_and_another_input_bakes_again(lab: Lab) -> None:
    write_baking_cluster(lab)
    assert bakes_in(boot(lab, "one", "two")) == 1
    baked = backing_of("one-cp-0.qcow2")
    assert baked == backing_of("two-cp-0.qcow2") and backing_of(baked).startswith("k8slab-base.")
    assert "user-data" in run("bsdtar", "-tf", libvirt.POOL / "one-cp-0.seed.iso")

    write_baking_cluster(lab, node="disk: 10GiB")
    assert bakes_in(boot(lab, "three")) == 1
    assert backing_of("three-cp-0.qcow2") != baked


def test_failed_bake_leaves_the_nodes_to_install_for_themselves(lab: Lab) -> None:
    write_baking_cluster(lab, "failed")
    assert any("its script failed" in event.get("message", "") for event in boot(lab, "lab"))
    assert backing_of("lab-cp-0.qcow2").startswith("k8slab-base.")
    assert not list(libvirt.POOL.glob("k8slab-baked.*"))


def test_kernel_panic_ends_the_bake_and_the_boot_without_a_deadline(lab: Lab) -> None:
    (lab.folder / "disk.img").write_bytes(halting_disk(text="---[ end Kernel panic - not syncing: no init ]---"))
    lab.write_small("image: disk.img")
    for words in ([], ["--rebuild", "lab-cp-0", "--yes"]):
        error = lab.fails("up", *words)
        assert "slower: node image: bake, once for all clusters: its kernel panicked" in error
        assert "wait for its lease: its kernel panicked" in error and "not syncing: no init" in error
        assert "k8slab up --rebuild lab-cp-0" in error


def test_stale_breakpoint_gets_the_baker_and_the_node_two_more_boots(lab: Lab) -> None:
    (lab.folder / "disk.img").write_bytes(halting_disk(text=SPURIOUS_PANIC))
    lab.write_small("image: disk.img")
    error = lab.fails("up")
    for subject in ("node image", "lab-cp-0"):
        assert error.count(f"{subject}: its kernel met a stale breakpoint") == 2, error
    assert "wait for its lease: its kernel panicked" in error


def test_panic_that_only_the_panic_device_tells_of_ends_any_wait(lab: Lab) -> None:
    (lab.folder / "talos.img").write_bytes(halting_disk())
    lab.write("name: lab\ndistro: talos\nimage: talos.img\nnodes: [{role: control-plane, memory: 1GiB}]")
    with talos_stand_in(TalosCluster(etcd_starts=False)), lab.start("up") as up:
        next(line for line in up.stderr if "wait for etcd" in line)
        # What the kernel's driver does.
        libvirt.virsh("qemu-monitor-command", "--hmp", "lab-cp-0", "o /b 0x505 1")
        assert "wait for etcd: its kernel panicked" in up.stderr.read()


def test_prune_spares_what_backs_a_disk_or_a_snapshot(lab: Lab) -> None:
    write_baking_cluster(lab)
    boot(lab, "lab")
    baked = backing_of("lab-cp-0.qcow2")
    assert [volume["users"] for volume in lab.json("images", "list")["volumes"]] == [["lab-cp-0.qcow2"], [baked]]
    assert pruned(lab) == []
    lab.run("snapshot", "save", "kept")
    lab.run("down", "--keep-snapshots")
    assert pruned(lab) == []

    lab.run("down")
    run("qemu-img", "create", "-f", "qcow2", "-F", "qcow2", "-b", baked, mine := libvirt.POOL / "mine.qcow2")
    assert pruned(lab) == []
    mine.unlink()
    assert pruned(lab, "--dry-run") == pruned(lab) == ["k8slab-baked", "k8slab-base"]
    assert list(libvirt.POOL.iterdir()) == []


def test_prune_tells_namesakes_in_two_pools_apart(lab: Lab) -> None:
    write_baking_cluster(lab)
    lab.edit("image:", "vars: {pool: a}\nlibvirt: {pool: '${pool}'}\nimage:")
    for unused, used in ("ab", "ba"):
        for pool in (unused, used):
            kill_at(lab.start("up", "--json", "--name", pool, "--var", f"pool={pool}"), "wait for its lease")
        lab.run("down", unused)
        assert {volume["pool"] for volume in lab.json("images", "prune")["volumes"]} == {unused}


def test_newer_image_under_the_same_url_leaves_the_older_base_alone(lab: Lab, mirror: SmallMirror) -> None:
    lab.write_small("image: https://github.com/moving.img")
    for name in ("older", "newer"):
        mirror.publish("https://github.com/moving.img", halting_disk(text=name))
        lab.run("images", "prune", "--all")
        lab.up_to_boot("--name", name)
    for name in ("older", "newer"):
        assert (libvirt.POOL / backing_of(f"{name}-cp-0.qcow2")).read_bytes() == halting_disk(text=name)


def test_pull_fetches_all_that_up_needs_and_prune_all_drops_it(lab: Lab, mirror: SmallMirror) -> None:
    lab.write_small()
    lab.run("images", "pull")
    assert "registry.k8s.io/kube-proxy:v1.34.3" in lab.run("images", "list")
    lab.run("images", "prune")
    before = mirror.request_count()
    lab.up_to_boot()
    assert mirror.request_count() == before
    lab.run("images", "prune", "--all")
    assert lab.json("images", "list")["cacheBytes"] == 0


def test_bundle_fills_the_cache_of_a_machine_with_no_network(lab: Lab) -> None:
    lab.write_small()
    lab.run("bundle", "save")
    lab.environment["K8SLAB_HOME"] = str(lab.folder / "offline")
    del lab.environment["K8SLAB_MIRRORS"]
    assert len(lab.json("bundle", "load", "lab.bundle")["downloads"]) == 1 + 7 + 7
    lab.up_to_boot()


@pytest.mark.parametrize(
    "damage, said",
    [("bytes", "does not have its checksum"), ("name", "is not a bundle"), ("version", "Upgrade"), ("cut", "lacks")],
)
def test_damaged_bundle_pins_nothing_and_writes_nothing_outside(lab: Lab, damage: str, said: str) -> None:
    digest = "../../../../evil" if damage == "name" else "a" * 64
    downloads = [{"name": "https://example.test/a", "sha256": digest, "blobs": [digest]}]
    index = {"version": 2 if damage == "version" else 1, "arch": "amd64", "downloads": downloads}
    members = {"bundle.json": json.dumps(index), "../evil": "x", str(lab.folder / "evil"): "x"}
    with tarfile.open(lab.folder / "bad", "w") as tar:
        for name, text in (members | ({} if damage == "cut" else {f"blobs/{digest}": "x"})).items():
            entry = tarfile.TarInfo(name)
            entry.size = len(text)
            tar.addfile(entry, io.BytesIO(text.encode()))
    assert said in lab.fails("bundle", "load", "bad")
    assert {path.name for path in lab.folder.rglob("*") if path.is_file()} == {"bad"}
    assert not (lab.folder.parent / "evil").exists()
