"""The cache of Ready clusters, and snapshots of failures. The guests only halt, and the Talos stand-in answers."""

import json
import shutil
import time
from typing import Any, Iterator

import pytest

from harness import libvirt
from harness.lab import Lab, kill_at
from harness.programs import KUBERNETES
from harness.small_mirror import SmallMirror, halting_disk
from harness.talos_api import TalosCluster
from harness.talos_stand_in import StandIn, talos_stand_in

CLUSTER = f"""
    name: lab
    cache: true
    distro: talos
    image: talos.img
    talos: {{version: v1.13.9}}
    kubernetes: {{version: {KUBERNETES}}}
    networks: [{{cidr: 10.17.3.0/24, allow: [{{proto: tcp, ports: 80}}]}}]
    nodes: [{{role: control-plane, cpus: 1, memory: 1GiB}}]
    addons: [{{manifest: app.yaml}}]
    """


def write_app(lab: Lab, word: str) -> None:
    lab.write(f"{{apiVersion: v1, kind: ConfigMap, metadata: {{name: app}}, data: {{word: {word}}}}}", "app.yaml")


@pytest.fixture
def talos(lab: Lab, mirror: SmallMirror) -> TalosCluster:
    mirror.publish_talos_images()
    (lab.folder / "talos.img").write_bytes(halting_disk())
    lab.write(CLUSTER)
    write_app(lab, "one")
    return TalosCluster(release="v1.13.9")


@pytest.fixture
def guests(talos: TalosCluster) -> Iterator[StandIn]:
    with talos_stand_in(talos) as stand_in:
        yield stand_in


def entries(lab: Lab) -> list[Any]:
    return list(lab.json("images", "list")["clusters"])


def cold_up_and_down(lab: Lab, *words: str) -> str:
    """Returns what `up` has said."""
    with talos_stand_in(TalosCluster(release="v1.13.9")):
        result = lab.attempt("up", "--json", *words)
        assert result.returncode == 0 and not json.loads(result.stdout)["fromCache"], result.stderr
        lab.run("down", json.loads(result.stdout)["name"])
    return result.stderr


def test_the_second_up_resumes_a_whole_cluster_and_applies_the_rest(lab: Lab, guests: StandIn) -> None:
    assert lab.plan()[-2:] == ["save the cache", "apply add-on app.yaml"]
    first = lab.json("up")
    (entry,) = entries(lab)
    assert (first["fromCache"], entry["cluster"], entry["kubernetes"]) == (False, "lab", KUBERNETES)
    made = libvirt.everything()
    lab.run("down")
    assert lab.json("list") == [] and lab.json("gc")["removed"] == []

    write_app(lab, "two")
    assert lab.plan() == ["restore the cache", "apply add-on app.yaml"]
    second = lab.json("up")
    assert second["fromCache"] and second["nodes"] == first["nodes"] and "cloneOf" not in second
    assert guests.nodes["app"]["data"] == {"word": "two"} and len(guests.cluster.founders) == 1
    assert libvirt.everything() == made and lab.plan() == []
    lab.run("snapshot", "save", "own")
    lab.run("snapshot", "restore", "own")
    lab.edit("memory: 1GiB}", "memory: 1GiB}, {role: worker, cpus: 1, memory: 512}")
    assert lab.plan()[0] == "add lab-worker-0"

    assert [it["name"] for it in lab.json("images", "prune")["clusters"]] == [entry["name"]]
    lab.run("snapshot", "restore", "own")
    lab.run("down")
    assert libvirt.leftovers() == set()


def test_another_name_gets_a_clone_and_another_home_nothing(lab: Lab, talos: TalosCluster) -> None:
    with talos_stand_in(talos):
        lab.run("run", "--", "true")
    with talos_stand_in(talos):
        assert "job is Ready: Kubernetes" in (said := lab.run("up", "--name", "job")) and "a clone of the cache" in said
        lab.edit("cpus: 1", "cpus: 2")
        assert "`k8slab down job`" in lab.fails("up", "--name", "job")
        lab.run("down", "job")
    assert lab.plan()[-2] == "save the cache"
    lab.edit("cpus: 2", "cpus: 1")
    assert "restore the cache" not in lab.plan("--no-cache") and "save the cache" not in lab.plan("--no-cache")
    key = lab.run("cache-key")
    lab.environment["K8SLAB_HOME"] = str(lab.folder / "other")
    assert "save the cache" in lab.plan() and lab.run("cache-key", "--name", "any") == key
    (lab.folder / "talos.img").write_bytes(halting_disk() + bytes(512))
    assert lab.run("cache-key") != key


def test_a_leading_download_is_in_the_entry_and_counts_by_its_content(
    lab: Lab, talos: TalosCluster, mirror: SmallMirror
) -> None:
    url = "https://github.com/team/base.yaml"
    mirror.publish(url, b"{apiVersion: v1, kind: ConfigMap, metadata: {name: base}}")
    lab.edit("addons: [", f"addons: [{{manifest: '{url}'}}, ")
    assert lab.plan()[-3:] == ["apply add-on base.yaml", "save the cache", "apply add-on app.yaml"]
    with talos_stand_in(talos):
        lab.run("up")
        lab.run("down")
        assert lab.plan() == ["restore the cache", "apply add-on app.yaml"]
        assert lab.json("up")["fromCache"] and lab.plan() == []
        lab.run("down")
    mirror.publish(url, b"{apiVersion: v1, kind: ConfigMap, metadata: {name: other}}")
    lab.run("images", "prune", "--all")
    assert "save the cache" in lab.plan()


def test_the_files_own_name_is_not_given_a_clone(lab: Lab, talos: TalosCluster) -> None:
    cold_up_and_down(lab, "--name", "job")
    assert "would give only a clone" in cold_up_and_down(lab)
    assert [it["cluster"] for it in entries(lab)] == ["lab"]


def test_jobs_that_miss_together_build_it_once(lab: Lab, talos: TalosCluster) -> None:
    with lab.start("up", "--json", "--timeout", "2m") as first:
        libvirt.wait_for_domain("lab")
        others = [lab.start("up", "--json", "--name", f"job-{number}") for number in range(9)]
        for other in others:
            assert other.stderr and next(line for line in other.stderr if "putting this cluster into the cache" in line)
        with talos_stand_in(talos, only="lab"):
            first.communicate()
    for other in others:
        actions = {event.get("action") for event in kill_at(other, "set its clock")}
        assert "restore its memory" in actions and "save its memory" not in actions
    assert first.returncode == 0 and len(entries(lab)) == 1


@pytest.mark.parametrize("part", ["index.json", "memory.img", "seed.iso"])
def test_a_damaged_entry_is_built_again(lab: Lab, talos: TalosCluster, part: str) -> None:
    cold_up_and_down(lab)
    (volume,) = libvirt.POOL.glob(f"k8slab-snapshot.*.{part}")
    with volume.open("r+b") as file:
        file.seek(volume.stat().st_size // 2)
        file.write(b"garbled" * 20000)
    with talos_stand_in(TalosCluster(release="v1.13.9")):
        assert not lab.json("up")["fromCache"]
        lab.run("down")
        assert lab.json("up")["fromCache"]


def test_an_old_entry_is_built_again(lab: Lab, talos: TalosCluster) -> None:
    cold_up_and_down(lab)
    (index,) = libvirt.POOL.glob("k8slab-snapshot.*.index.json")
    stored = json.loads(index.read_text())
    del stored["checksum"]
    for days, step in ((80, "restore the cache"), (100, "save the cache")):
        stored["saved"] = time.strftime("%FT%TZ", time.gmtime(time.time() - days * 86400))
        index.write_text(json.dumps(stored))
        assert step in lab.plan()
    assert "more than 90 days old" in cold_up_and_down(lab)


def test_only_a_kubelet_that_the_save_has_heard_is_not_asked_again(lab: Lab, guests: StandIn) -> None:
    def asks_kubelet(*words: str) -> bool:
        result = lab.attempt(*words, "--verbose")
        assert result.returncode == 0, result.stderr
        return "runningpods" in result.stderr

    lab.run("up", "--no-cache")
    lab.run("snapshot", "save", "ready")
    status = guests.nodes["lab-cp-0"]["status"]
    guests.nodes["lab-cp-0"]["status"] = {"nodeInfo": status["nodeInfo"]}
    lab.run("snapshot", "save", "unready")
    guests.nodes["lab-cp-0"]["status"] = status
    assert not asks_kubelet("snapshot", "restore", "ready")
    assert asks_kubelet("wait") and asks_kubelet("snapshot", "restore", "unready")


def test_a_killed_save_or_resume_leaves_nothing_in_the_way(lab: Lab, talos: TalosCluster) -> None:
    with talos_stand_in(talos):
        kill_at(lab.start("up", "--json"), "save its memory")
        lab.run("up")
        lab.run("down")
    lab.run("gc")
    assert libvirt.leftovers() == set()
    with talos_stand_in(TalosCluster(release="v1.13.9")):
        lab.run("run", "--", "true")
        kill_at(lab.start("up", "--json"), "restore lab-cp-0")
        assert lab.json("up")["fromCache"]


def test_a_folder_carries_the_entry_to_an_empty_hypervisor(lab: Lab, guests: StandIn) -> None:
    lab.edit("cache: true", "")
    lab.run("lock")
    lab.run("run", "--cache-dir", "kept", "--", "true")
    (file,) = (lab.folder / "kept").iterdir()
    assert file.name == f"cluster-{lab.run('cache-key').strip()}.k8slab" and file.stat().st_mode & 0o077 == 0
    libvirt.clear()
    shutil.rmtree(lab.folder / "k8slab")
    assert lab.json("up", "--cache-dir", "kept", "--locked", "--timeout", "20s")["fromCache"]
    assert lab.json("images", "list")["downloads"] == []
    lab.run("down")
    lab.run("images", "prune")
    file.write_bytes(file.read_bytes()[:-5000])
    assert "passed over" in lab.fails("up", "--cache-dir", "kept", "--timeout", "0s") and not file.exists()


def test_the_oldest_entries_make_way(lab: Lab, talos: TalosCluster) -> None:
    cold_up_and_down(lab)
    (old,) = entries(lab)
    lab.environment["K8SLAB_CACHE_SIZE"] = f"{old['bytes'] * 3 // 2048}KiB"
    lab.edit("cpus: 1", "cpus: 2")
    cold_up_and_down(lab)
    (new,) = entries(lab)
    assert new["name"] != old["name"]


def test_what_cannot_be_cached_comes_up_cold_and_says_why(lab: Lab, talos: TalosCluster) -> None:
    lab.edit("v1.13.9", "v1.12.6")
    assert "the cache is not used: before Talos 1.13" in lab.up_to_boot()
    assert "before Talos 1.13" in lab.fails("cache-key")
    assert "does not go with --from" in lab.fails("up", "--cache", "--from", "clean", code=2)
    assert "does not go with --no-cache" in lab.fails("up", "--cache-dir", "kept", "--no-cache", code=2)


def test_a_failure_is_exported_and_resumed_elsewhere(lab: Lab, talos: TalosCluster) -> None:
    words = "run", "--no-cache", "--snapshot-on-failure", "out/failed.k8slab", "--"
    with talos_stand_in(talos):
        assert "k8slab up --from out/failed.k8slab" in lab.fails(*words, "sh", "-c", "exit 7", code=7)
    libvirt.clear()
    with talos_stand_in(talos):
        assert "failed is up: Kubernetes" in lab.run("up", "--from", "out/failed.k8slab")
        assert [it["name"] for it in lab.json("list")] == ["failed"] and entries(lab) == []
        lab.run("down", "failed")
    assert libvirt.leftovers() == set()
