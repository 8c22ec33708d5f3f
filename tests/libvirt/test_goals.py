"""On every way to Ready, nothing is given up before all checks and questions, and nothing given is ignored."""

import contextlib
import json
import random
import re
import time
from typing import Iterator

from harness import libvirt
from harness.damage import damage
from harness.lab import Lab
from harness.libvirt import POOL, virsh
from harness.programs import KUBERNETES, run, wait_for
from harness.small_mirror import CONSOLE_TEXT
from harness.snapshots import expect_on_disk, note_as_finished, write_disk

WORKER = "  - {role: worker, cpus: 1, memory: 512, disks: [1GiB]}\n"
AT_THE_AGENT = "its agent has not answered"
CLONING = ("up", "--from", "lab/clean", "--name", "try", "--timeout", "0s")
JOB = ("run", "--from", "clean", "--timeout", "0s")


def save(lab: Lab, more: str = "") -> None:
    """Of guests that only halt, so each start from it ends where it waits for their agents."""
    lab.write_small(WORKER + more, "memory: 1GiB")
    lab.up_to_boot()
    wait_for("the boot", lambda: CONSOLE_TEXT in (POOL / "lab-worker-0.console.log").read_text())
    note_as_finished(lab)
    lab.run("snapshot", "save", "clean")


def words(text: str) -> str:
    return " ".join(text.split())


@contextlib.contextmanager
def changing_nothing() -> Iterator[None]:
    before = libvirt.definitions(), libvirt.everything()
    yield
    assert (libvirt.definitions(), libvirt.everything()) == before


def test_plan_shows_a_restore_and_a_clone_and_makes_neither(lab: Lab) -> None:
    save(lab)
    lab.edit("role: worker,", "role: worker, count: 2,")
    lab.up_to_boot()
    with changing_nothing():
        assert lab.plan("--from", "clean") == ["remove lab-worker-1", "restore snapshot clean", "add lab-worker-1"]
        lab.edit(" count: 2,", "")
        assert lab.plan("--from", "lab/clean", "--name", "try")[0] == "clone snapshot lab/clean"
    assert not (lab.folder / "k8slab/state/clusters/try").exists()


def test_clone_gets_the_working_folders_file_and_its_variables_whatever_name_the_file_has(lab: Lab) -> None:
    save(lab)
    lab.edit("name: lab", "name: nightly\nvars: {release: " + KUBERNETES + "}")
    lab.edit(f"version: {KUBERNETES}", 'version: "${release}"')
    lab.write("{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}", "chart.yaml")
    lab.write((lab.folder / "cluster.yaml").read_text() + "addons: [{manifest: chart.yaml}]")
    job = ("run", "--from", "lab/clean", "--var", "release=1.35.0", "--", "true")
    with changing_nothing():
        assert "apply add-on chart.yaml" in lab.plan("--from", "lab/clean", "--name", "try")
        assert f"{KUBERNETES} -> 1.35.0" in lab.fails(*job)
        (lab.folder / "cluster.yaml").unlink()
        assert "this clone has none" in words(lab.fails(*job, code=2))


def test_job_that_cannot_restore_leaves_the_present_state_and_asks_about_a_node_added_since(lab: Lab) -> None:
    save(lab)
    write_disk(9)
    plain = (lab.folder / "cluster.yaml").read_text()
    lab.write(plain + "addons: [{manifest: 'http://127.0.0.1:9/gone.yaml'}]")
    with changing_nothing():
        said = words(lab.fails(*JOB, "--", "true"))
        assert "gone.yaml" in said and "Nothing was changed" in said and "no logs" not in said, said

    lab.write(plain.replace("role: worker,", "role: worker, count: 2,"))
    lab.up_to_boot()
    lab.write(plain)
    with changing_nothing():
        assert "remove lab-worker-1: the snapshot lacks it" in lab.fails(*JOB, "--", "true")
        damage(next(POOL.glob("*.clean.lab-worker-0.data0.qcow2")), "garbled")
        assert "Nothing was changed" in words(lab.fails(*JOB, "--yes", "--", "true"))
    expect_on_disk(9)


def test_earlier_clone_stays_if_the_next_is_refused_or_a_question_is_answered_with_no(lab: Lab) -> None:
    save(lab)
    assert AT_THE_AGENT in lab.fails(*CLONING)
    lab.run("fault", "heal", "--cluster", "try")
    write_disk(9, "try-worker-0")
    memory = next(POOL.glob("*.clean.lab-cp-0.memory.img"))
    journal = lab.folder / "k8slab/state/clusters/try/journal.json"
    journal.write_text(json.dumps({**json.loads(journal.read_text()), "objects": {"add-on old": ["/api/v1/x/y"]}}))
    lab.run("snapshot", "save", "later", "try")
    with changing_nothing():
        said = words(lab.fails("up", "--from", "later", "--name", "try"))
        assert "remove add-on old" in said and "Nothing was changed" in said, said
        memory.write_bytes(b"cut")
        assert "Nothing was changed" in words(lab.fails(*CLONING, "--yes"))
    expect_on_disk(9, "try-worker-0")


def test_earlier_clone_stays_if_the_pool_is_short(lab: Lab) -> None:
    virsh("pool-define-as", "small", "dir", "--target", small := POOL / "small")
    small.mkdir()
    run("mount", "-t", "tmpfs", "-o", "size=4g", "tmpfs", small)
    try:
        lab.write_small("libvirt: {pool: small}", "memory: 1GiB, disk: 1GiB")
        lab.up_to_boot()
        note_as_finished(lab)
        lab.run("snapshot", "save", "clean")
        assert AT_THE_AGENT in lab.fails(*CLONING)
        used = int(run("df", "--output=used", small).split()[-1])
        run("mount", "-o", f"remount,size={used + 8192}k", small)
        with changing_nothing():
            said = words(lab.fails(*CLONING))
            assert "than the pool small has free Nothing was changed" in said, said
    finally:
        run("umount", "--lazy", small)


def test_clone_whose_snapshot_goes_meanwhile_says_so_and_leaves_nothing(lab: Lab) -> None:
    save(lab)
    start = time.monotonic()
    assert AT_THE_AGENT in lab.fails(*CLONING)
    length, chance = time.monotonic() - start, random.Random(5)
    lab.run("down", "try")
    for _ in range(5):
        with lab.start(*CLONING) as cloning:
            time.sleep(chance.uniform(0, length))
            lab.run("snapshot", "delete", "clean")
            lab.run("snapshot", "save", "clean")
            said = words(cloning.stderr.read())
        assert re.search(f"{AT_THE_AGENT}|deleted or saved anew meanwhile|no snapshot named", said), said
        assert ("try" in lab.run("list")) == (AT_THE_AGENT in said), said
        lab.run("down", "try")


def test_memory_that_another_command_is_about_to_take_is_not_counted_twice(lab: Lab) -> None:
    available = int(re.findall(r"MemAvailable: +(\d+)", run("cat", "/proc/meminfo"))[0]) >> 10
    # Its bake never ends, so it holds its claim and has not started a node.
    lab.write_small(node=f"memory: {available * 2 // 3}MiB")
    with lab.start("up", "--json") as first:
        try:
            wait_for("the claim", lambda: "bytes of memory for lab" in virsh("secret-list"))
            assert "the nodes need" in lab.fails("plan", "--name", "second")
        finally:
            first.kill()
    assert lab.plan("--name", "second")


def test_claim_of_a_killed_command_goes_with_the_next(lab: Lab) -> None:
    lab.write_small()
    with lab.start("up") as first:
        wait_for("the claim", lambda: "bytes of memory for lab" in virsh("secret-list"))
        first.kill()
    lab.write_small(node="memory: 1GiB")
    lab.up_to_boot("--yes")
    assert "bytes of memory" not in virsh("secret-list")


def test_kept_clone_that_failed_early_is_spared_by_gc(lab: Lab) -> None:
    save(lab)
    assert "try is kept" in lab.fails("run", *CLONING[1:], "--keep-on-failure", "--", "true")
    assert lab.json("gc")["removed"] == []


def test_save_and_restore_renew_the_ttl(lab: Lab) -> None:
    save(lab, "ttl: 1h\n")
    for command in (("snapshot", "save", "second"), ("snapshot", "restore", "clean", "--timeout", "0s")):
        before = lab.json("status")["expires"]
        wait_for("the next second", lambda: time.strftime("%FT%TZ", time.gmtime(time.time() + 3599)) > before)
        lab.attempt(*command)
        assert lab.json("status")["expires"] > before


def test_cluster_without_disks_is_not_called_stopped(lab: Lab) -> None:
    save(lab)
    lab.run("down", "--keep-snapshots")
    assert [it["state"] for it in lab.json("list")] == ["only snapshots"]
    for said in (lab.fails("ssh", "cp-0"), lab.fails("console", "cp-0"), lab.run("status"), lab.fails("start")):
        assert "up --from SNAPSHOT" in words(said) and "k8slab start" not in words(said), said
    lab.run("snapshot", "delete", "clean")
    assert [it["state"] for it in lab.json("list")] == ["unfinished"]
