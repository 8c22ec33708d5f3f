"""Clones and exports of guests that only halt. They have no agent, so each clone ends where it waits for one."""

import json
import os
import random
import re
import time
from pathlib import Path

import pytest

from harness import libvirt
from harness.damage import DAMAGES, damage
from harness.lab import Lab
from harness.libvirt import POOL, virsh
from harness.programs import run, wait_for
from harness.small_mirror import CONSOLE_TEXT
from harness.snapshots import (
    as_if_from_a_newer_qemu,
    expect_on_disk,
    note_as_finished,
    repack,
    running_domains,
    write_disk,
)

WORKER = "  - {role: worker, cpus: 1, memory: 512, disks: [1GiB]}\n"
NETWORKS = "networks: [{cidr: 10.17.3.0/24, allow: [{proto: tcp, ports: 30080}]}, {name: store, mode: isolated}]"
AT_THE_AGENT = "its agent has not answered"


def save(lab: Lab, more: str = NETWORKS, node: str = "") -> None:
    lab.write_small(WORKER + more, f"memory: 1GiB, {node}")
    lab.up_to_boot()
    wait_for("the boot", lambda: CONSOLE_TEXT in (POOL / "lab-worker-0.console.log").read_text())
    note_as_finished(lab)
    write_disk(1)
    saved = lab.attempt("snapshot", "save", "clean")
    assert saved.returncode == 0 and "lab-worker-0: its clock is behind" in saved.stderr, saved.stderr


def cloning(name: str, source: str = "lab/clean") -> tuple[str, ...]:
    return ("up", "--from", source, "--name", name, "--timeout", "0s")


def clone(lab: Lab, name: str, source: str = "lab/clean", *flags: str) -> str:
    said = lab.fails(*cloning(name, source), *flags)
    assert AT_THE_AGENT in said, said
    # The first node that gives up ends the wait, perhaps before the other has been resumed.
    lab.run("fault", "heal", "--cluster", name)
    return said


def layers() -> set[str]:
    return {path.name for path in POOL.glob("k8slab-layer.*.qcow2")}


def test_clones_made_at_once_resume_on_disks_and_networks_of_their_own(lab: Lab) -> None:
    save(lab)
    write_disk(2)
    before, names = libvirt.everything(), ["one", "two", "three"]
    said = [command.communicate()[1] for command in [lab.start(*cloning(name)) for name in names]]
    assert [AT_THE_AGENT in text and "boots from" not in text for text in said] == [True] * 3, said
    for byte, name in enumerate(names, 11):
        lab.run("fault", "heal", "--cluster", name)
        expect_on_disk(1, f"{name}-worker-0")
        write_disk(byte, f"{name}-worker-0")
        assert (POOL / f"{name}-worker-0.console.log").read_text() == "", "it has not booted"
    for byte, name in ((2, "lab"), *enumerate(names, 11)):
        expect_on_disk(byte, f"{name}-worker-0")

    definitions = libvirt.definitions()
    for pattern, count in (("<genid>(.*?)<", 8), ("<ip address='(.*?)'", 5), ("<bridge name='(.*?)'", 11)):
        assert len(set(re.findall(pattern, "".join(definitions.values())))) == count, pattern
    assert "<ip " not in definitions["one-main"] + definitions["one-store"]
    assert "<host ip='10.17.3.20'>\n      <hostname>lab-worker-0<" in definitions["one.access"]
    gateway = re.findall("<ip address='(.*?)'", definitions["one.access"])[0]
    assert f"srcipaddr='{gateway}' srcipmask='32' dstportstart='6443'" in virsh("nwfilter-dumpxml", "k8slab.one.main")
    status = lab.json("status", "one")
    assert status["cloneOf"] == "lab/clean"
    assert [node["addresses"] for node in status["nodes"]] == [[gateway + "0"], [gateway[:-1] + "20"]]
    cluster = lab.json("kubeconfig", "one")["clusters"][0]["cluster"]
    assert (cluster["server"], cluster["tls-server-name"]) == (f"https://{gateway}0:6443", "kubernetes")

    for name in names:
        lab.run("down", name)
    assert libvirt.everything() == before


def test_original_may_return_to_its_snapshot_be_made_anew_and_go_while_a_clone_runs(lab: Lab) -> None:
    save(lab)
    clone(lab, "try")
    # No guest answers.
    result = lab.attempt("snapshot", "restore", "clean", "--timeout", "0s")
    assert AT_THE_AGENT in result.stderr and "boots from" not in result.stderr, result.stderr
    assert running_domains() == ["lab-cp-0", "lab-worker-0", "try-cp-0", "try-worker-0"]

    lab.run("down")
    lab.up_to_boot()
    lab.run("down")
    assert lab.json("images", "prune")["volumes"] == []
    lab.run("stop", "try", "--timeout", "0s")
    lab.run("fault", "heal", "--cluster", "try")
    expect_on_disk(1, "try-worker-0")
    lab.run("down", "try")
    assert libvirt.leftovers() == set()


def test_layer_stays_for_as_long_as_a_disk_or_a_snapshot_needs_it(lab: Lab) -> None:
    save(lab)
    first = layers()
    clone(lab, "try")
    lab.run("snapshot", "delete", "clean")
    assert layers() == first
    write_disk(2)
    lab.run("snapshot", "save", "clean")

    write_disk(3, "try-worker-0", offset=1 << 20)
    lab.run("snapshot", "save", "later", "try")
    assert "boots from" not in clone(lab, "next", "try/later")
    lab.run("down", "try")
    assert not first & layers(), "the save has merged them, as nothing else needed them"
    expect_on_disk(1, "next-worker-0")
    expect_on_disk(3, "next-worker-0", offset=1 << 20)
    assert len(virsh("domiflist", "next-worker-0").splitlines()) == 3
    lab.run("down", "next")
    assert len(layers()) == len(first) and not layers() & first
    lab.run("snapshot", "delete", "clean")
    assert layers() == set()


def test_clone_with_uefi_has_variables_of_its_own(lab: Lab) -> None:
    save(lab, node="vm: {firmware: uefi}")
    assert "boots from" not in clone(lab, "try")
    assert "try-cp-0_VARS" in virsh("dumpxml", "try-cp-0")
    assert "stateless='no'" in virsh("dumpxml", "--inactive", "try-cp-0")
    for name in ("try", "lab"):
        lab.run("down", name)
    assert libvirt.leftovers() == set()


def test_what_cannot_be_cloned_is_refused_with_what_to_do(lab: Lab) -> None:
    def refusal(snapshot: str) -> str:
        lab.run("snapshot", "save", snapshot)
        before = libvirt.everything()
        said = lab.fails(*cloning("try", f"lab/{snapshot}"))
        assert "cannot be cloned" in said and "cannot be cloned" in lab.fails("snapshot", "export", snapshot)
        assert libvirt.everything() == before and not (lab.folder / "k8slab/state/clusters/try").exists()
        return " ".join(said.split())

    lab.write_small()
    lab.up_to_boot()
    assert "Let `k8slab up` finish" in refusal("early")
    note_as_finished(lab)
    stored = virsh("dumpxml", "--inactive", "lab-cp-0")
    virsh("define", "/dev/stdin", text=re.sub('.*fact name="agent".*', "", stored))
    assert "lab-cp-0 lacks k8slab's agent" in refusal("old")
    lab.run("down")

    office = '<network><name>office</name><ip address="10.17.6.1" prefix="24"><dhcp>{}</dhcp></ip></network>'
    virsh("net-create", "/dev/stdin", text=office.format('<range start="10.17.6.200" end="10.17.6.254"/>'))
    lab.write_small("networks: [{name: office, existing: office}]")
    lab.up_to_boot()
    assert "Give that network `mode: nat`" in refusal("shared")


def test_names_and_files_that_do_not_fit_change_nothing(lab: Lab) -> None:
    save(lab)
    lab.write((lab.folder / "cluster.yaml").read_text().replace("10.17.3", "10.17.4"), "other.yaml")
    lab.up_to_boot("other.yaml", "--name", "other")
    clone(lab, "try")
    lab.run("snapshot", "save", "second")
    before = libvirt.definitions()
    assert "Add --name" in lab.fails("up", "--from", "lab/clean", code=2)
    assert "use --from clean" in lab.fails(*cloning("LAB"), code=2)
    assert "It has: clean, second." in lab.fails(*cloning("new", "lab/typo"))
    assert "no cluster named typo" in lab.fails(*cloning("new", "typo/clean"))
    assert "not a clone of yours" in " ".join(lab.fails(*cloning("other")).split())
    assert "`run` would take it down" in lab.fails("run", "--from", "lab/clean", "--name", "try", "--", "true")
    assert "remove try: it is a clone of lab/clean" in lab.fails(*cloning("try", "lab/second"))
    assert "left half made" in lab.fails("up", "--name", "try")
    for old, new, said in (
        ("role: worker,", "role: worker, count: 2,", "add lab-worker-1"),
        ("memory: 512", "memory: 768", "memory 512MiB -> 768MiB"),
        ("disks: [1GiB]", "disks: []", "remove lab-worker-0: /dev/vdb"),
        ("10.17.3.0", "10.17.5.0", "a network is fixed"),
    ):
        lab.edit(old, new)
        error = " ".join(lab.fails(*cloning("new")).split())
        assert said in error and "save a new snapshot, and clone that" in error, error
        lab.edit(new, old)
    assert libvirt.definitions() == before


def test_ttl_and_run_take_a_clone_away_and_leave_the_snapshot(lab: Lab) -> None:
    save(lab)
    before = libvirt.everything()
    assert AT_THE_AGENT in lab.fails("run", "--from", "lab/clean", "--timeout", "0s", "--", "true")
    assert libvirt.everything() == before and len(list(lab.folder.glob("lab-*-logs.tar.gz"))) == 1

    lab.write((lab.folder / "cluster.yaml").read_text() + "\nttl: 1d")
    clone(lab, "try")
    assert lab.json("status", "try")["expires"] and not lab.json("status", "lab")["expires"]
    assert [(it["name"], it["reason"]) for it in lab.json("gc")["removed"]] == [
        ("try", "it is a clone that was left half made")
    ]
    assert libvirt.everything() == before


def export_and_start_afresh(lab: Lab) -> Path:
    lab.run("snapshot", "export", "clean")
    lab.run("down")
    libvirt.clear()
    run("rm", "-r", lab.folder / "cluster.yaml", lab.folder / "k8slab")
    return lab.folder / "clean.k8slab"


def test_export_gives_clones_where_there_is_nothing_else(lab: Lab) -> None:
    save(lab)
    clone(lab, "left-its-name-in-the-header")
    lab.run("down", "left-its-name-in-the-header")
    export = export_and_start_afresh(lab)
    assert export.stat().st_mode & 0o777 == 0o600 and export.read_bytes()[:4] == b"\x28\xb5\x2f\xfd"

    assert lab.json("snapshot", "import", export, "--pool", "elsewhere")["name"] == "lab"
    imported = libvirt.everything()
    assert "is here already" in lab.run("snapshot", "import", export)
    assert [(it["name"], it["state"]) for it in lab.json("list")] == [("lab", "imported")]
    assert [it["state"] for it in lab.json("snapshot", "list")] == ["saved"]
    assert lab.json("gc")["removed"] == [] and lab.json("images", "prune")["volumes"] == []
    for command in (("up",), ("status",), ("snapshot", "restore", "clean")):
        assert "--from lab/SNAPSHOT --name NAME" in " ".join(lab.fails(*command).split())
    assert libvirt.everything() == imported

    assert "boots from" not in clone(lab, "try")
    expect_on_disk(1, "try-worker-0", pool=POOL / "elsewhere")
    assert "not a snapshot of it" in lab.fails("snapshot", "import", export, "--name", "try")
    lab.run("snapshot", "export", "clean", "lab", "--output", "again.k8slab")
    lab.run("snapshot", "delete", "clean", "lab")
    assert [it["name"] for it in lab.json("list")] == ["try"]
    lab.run("snapshot", "import", "again.k8slab", "--name", "base")
    clone(lab, "lab", "base/clean")
    expect_on_disk(1)
    for name in ("base", "try", "lab"):
        lab.run("down", name)
    assert libvirt.leftovers() == {"volume elsewhere"}, "the second pool's folder lies in the first's"


def test_memory_that_this_qemu_cannot_resume_leaves_the_clone_to_boot(lab: Lab) -> None:
    save(lab)
    repack(export_and_start_afresh(lab), newer := lab.folder / "newer", as_if_from_a_newer_qemu, with_new_digests=True)
    lab.run("snapshot", "import", newer)
    assert "which this QEMU lacks" in " ".join(clone(lab, "try").split())
    expect_on_disk(1, "try-worker-0")
    wait_for("the boot", lambda: CONSOLE_TEXT in (POOL / "try-worker-0.console.log").read_text())


def test_export_that_is_cut_or_altered_is_refused_and_leaves_nothing(lab: Lab) -> None:
    save(lab, "")
    export, bad = export_and_start_afresh(lab), lab.folder / "bad"

    def expect_refusal() -> None:
        said = " ".join(lab.fails("snapshot", "import", bad).split())
        assert re.search("bad is (damaged.*Copy it again|not an exported snapshot)", said), said
        assert libvirt.leftovers() == set()

    whole, chance = export.read_bytes(), random.Random(3)
    before_the_summary = whole.rindex(b"\x50\x2a\x4d\x18")
    for length in (0, 3, before_the_summary - 1, *(chance.randrange(before_the_summary) for _ in range(4))):
        bad.write_bytes(whole[:length])
        expect_refusal()
    for place in (before_the_summary + 60, *(chance.randrange(before_the_summary) for _ in range(4))):
        bad.write_bytes(whole[:place] + b"00000000" + whole[place + 8 :])
        expect_refusal()
    members = run("bsdtar", "-tf", export).split()
    for member, kind in zip(members, ["garbled", *DAMAGES * len(members)]):
        repack(export, bad, lambda folder: damage(folder / member, kind))
        expect_refusal()

    def lead_out_of_the_pool(folder: Path) -> None:
        contents = folder / "export.json"
        contents.write_text(contents.read_text().replace("lab-cp-0.seed.iso", "lab-cp-0./../seed.iso"))

    repack(export, bad, lead_out_of_the_pool, with_new_digests=True)
    expect_refusal()
    repack(export, bad, lambda folder: (folder / "export.json").write_text(json.dumps({"version": 3})))
    assert "Upgrade k8slab" in lab.fails("snapshot", "import", bad)


@pytest.mark.parametrize("follower", ["the same", "gc"])
def test_killed_at_any_moment_the_snapshot_stays_whole_and_nothing_is_left(lab: Lab, follower: str) -> None:
    save(lab)
    lab.run("down", "--keep-snapshots")
    lab.run("snapshot", "export", "clean")
    whole, files, chance = libvirt.leftovers(), set(lab.folder.iterdir()), random.Random(follower)
    importing = "snapshot import clean.k8slab --name copy"
    # What comes before each, and what takes its result away.
    commands = {
        " ".join(cloning("try")): ("", "down try"),
        "down try": (" ".join(cloning("try")), "down try"),
        "snapshot export clean": ("", ""),
        importing: ("", "down copy"),
        "snapshot delete clean copy": (importing, "down copy"),
    }
    for command, (before, after) in commands.items():
        length = 0.0
        # The first round only takes the time.
        for _ in range(1 + int(os.environ.get("KILLS", 8)) // 8):
            if before:
                lab.attempt(*before.split())
            start, moment = time.monotonic(), chance.uniform(0, length)
            with lab.start(*command.split()) as victim:
                if length:
                    time.sleep(moment)
                    victim.kill()
                victim.stderr.read()
            length = length or time.monotonic() - start
            if follower == "gc":
                lab.run("gc")
                left = lab.attempt("snapshot", "list", "copy", "--json").stdout
                assert not left or [it["state"] for it in json.loads(left)] == ["saved"], (command, moment)
                assert "try" not in lab.run("list"), (command, moment)
            else:
                again = lab.attempt(*command.split())
                expected = f"{AT_THE_AGENT}|no cluster named copy|no snapshot named"
                assert again.returncode == 0 or re.search(expected, again.stderr), (command, moment, again.stderr)
            lab.run(*(after or "gc").split())
            assert (libvirt.leftovers(), set(lab.folder.iterdir())) == (whole, files), (command, moment)
    assert "boots from" not in clone(lab, "last")
    expect_on_disk(1, "last-worker-0")
