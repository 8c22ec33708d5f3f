"""A cluster that may not be the one meant is changed only after a question."""

import shutil
from pathlib import Path

from harness import libvirt
from harness.lab import Lab
from harness.programs import K8SLAB, attempt, run
from harness.snapshots import note_as_finished

CHANGES = (
    "down", "down --keep-snapshots", "stop", "start", "snapshot save new", "snapshot restore clean",
    "snapshot delete clean", "fault kill cp-0", "fault heal", "cp cluster.yaml cp-0:", "load cluster.yaml",
    "playbook etcd-backup", "down cluster.yaml",
)


def up_with_a_snapshot(lab: Lab) -> None:
    lab.write_small(node="memory: 1800")
    lab.up_to_boot()
    note_as_finished(lab)
    lab.run("snapshot", "save", "clean")


def project(lab: Lab, name: str) -> Lab:
    """Another folder of the same user."""
    other = Lab(lab.folder / name)
    other.folder.mkdir(parents=True, exist_ok=True)
    other.environment = lab.environment
    return other


def at_a_terminal(lab: Lab, words: str, answer: str) -> str:
    options = {"cwd": lab.folder, "env": lab.environment, "input": answer + "\n"}
    return attempt("script", "-qc", f"{K8SLAB} {words}", "/dev/null", **options).stdout


def test_cluster_of_another_home_or_project_is_changed_only_when_named_or_agreed(lab: Lab) -> None:
    up_with_a_snapshot(lab)
    before = libvirt.definitions(), libvirt.leftovers()
    second = project(lab, "second")
    shutil.copy(lab.folder / "cluster.yaml", second.folder)
    for line in (*CHANGES, "up", "up --from clean", "run --from clean -- true"):
        assert f"made from {lab.folder}/cluster.yaml" in second.fails(*line.split()), line
    assert "--yes" in project(lab, "no file").fails("up")
    stranger = Lab(second.folder)
    for line in CHANGES:
        assert "made from another K8SLAB_HOME" in stranger.fails(*line.split()), line
    assert "not confirmed" in at_a_terminal(second, "stop", "n")
    assert (libvirt.definitions(), libvirt.leftovers()) == before

    second.run("status")
    second.run("fault", "pause", "lab-cp-0")
    second.run("fault", "heal", "--yes")
    stranger.run("down", "lab")
    assert libvirt.leftovers() == set()


def checkout(lab: Lab, name: str, origin: str) -> Lab:
    run("git", "init", "-q", lab.folder / name)
    run("git", "-C", lab.folder / name, "remote", "add", "origin", origin)
    return project(lab, f"{name}/e2e")


def test_moved_project_and_fresh_checkout_are_not_asked(lab: Lab) -> None:
    first = checkout(lab, "first", "https://job:one@git.example/shop.git")
    first.write_small()
    first.up_to_boot()
    fresh = checkout(lab, "fresh", "https://job:two@git.example/shop.git")
    fresh.write_small("ttl: 1d")
    fresh.run("fault", "heal")
    other = checkout(lab, "other", "https://git.example/blog.git")
    other.write_small()
    assert "--yes" in other.fails("fault", "heal")

    first.write("name: lab", "beside.yaml")
    first.run("fault", "heal", "-c", "beside.yaml")
    moved = project(lab, Path(shutil.move(first.folder, lab.folder / "moved")).name)
    moved.run("fault", "heal")
    other.up_to_boot("--yes")
    other.run("down")
    assert libvirt.leftovers() == set()


def test_down_asks_about_snapshots_only_at_a_terminal(lab: Lab) -> None:
    up_with_a_snapshot(lab)
    shown = at_a_terminal(lab, "down lab", "n")
    assert "remove the snapshot lab/clean" in shown and "not confirmed" in shown
    assert [snapshot["name"] for snapshot in lab.json("snapshot", "list")] == ["clean"]
    assert "removed lab" in at_a_terminal(lab, "down", "y")
    up_with_a_snapshot(lab)
    lab.run("down")
    assert libvirt.leftovers() == set()
