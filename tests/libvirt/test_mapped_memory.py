"""Resumed nodes map their snapshot's memory. The guest fills 512 KiB with a number that differs at each boot."""

import contextlib
import os
import re
import signal
import tempfile
from pathlib import Path
from typing import Any, Iterator

import pytest

from harness import libvirt
from harness.damage import DAMAGES, damage
from harness.lab import Lab
from harness.libvirt import POOL, virsh
from harness.programs import mounted, run, wait_for
from harness.remote import URIS, remote_hypervisors
from harness.small_mirror import CONSOLE_TEXT, halting_disk
from harness.snapshots import note_as_finished, running_domains

# cld; rdtsc; or al,1; mov bx,0x1000; again: mov es,bx; xor di,di; mov cx,0x8000; rep stosw; inc ax; add bh,0x10; cmp
# bh,0x90; jb again
FILL = bytes.fromhex("fc 0f31 0c01 bb0010 8ec3 31ff b90080 f3ab 40 80c710 80ff90 72ee")
FILLED = slice(0x10000, 0x90000)
MAPPED = {"memory": "mapped", "reason": None}


def boots(domain: str) -> int:
    return (POOL / f"{domain}.console.log").read_text().count(CONSOLE_TEXT)


def bring_up(lab: Lab, memory: str = "1GiB") -> None:
    (lab.folder / "fills.img").write_bytes(halting_disk(first=FILL))
    lab.write_small("image: fills.img", f"memory: {memory}")
    lab.up_to_boot()
    wait_for("the boot", lambda: boots("lab-cp-0"))
    note_as_finished(lab)


def save(lab: Lab) -> None:
    bring_up(lab)
    lab.run("snapshot", "save", "clean")


def clone(lab: Lab, name: str, source: str = "lab/clean") -> Any:
    """Returns how it got its memory."""
    said = lab.fails("up", "--from", source, "--name", name, "--timeout", "0s")
    assert "its agent has not answered" in said and "boots from" not in said, said
    return resumed(lab, name)


def resumed(lab: Lab, name: str) -> Any:
    return lab.json("status", name)["nodes"][0]["resumed"]


@contextlib.contextmanager
def dumped(cluster: str, size: int) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(dir=os.environ["TEST_HOST"]) as folder:
        os.chmod(folder, 0o777)
        virsh("qemu-monitor-command", "--hmp", f"{cluster}-cp-0", f'pmemsave 0 {size} "{folder}/memory"')
        yield Path(folder) / "memory"


def filling(cluster: str) -> bytes:
    with dumped(cluster, FILLED.stop) as file:
        return file.read_bytes()[FILLED]


def pages_file() -> Path:
    (file,) = POOL.glob("k8slab-layer.*.raw")
    return file


def stored() -> set[tuple[str, int]]:
    files = (*POOL.glob("k8slab-snapshot.*"), *POOL.glob("k8slab-layer.*"))
    return {(file.name, file.stat().st_mtime_ns) for file in files}


@contextlib.contextmanager
def copying(lab: Lab) -> Iterator[None]:
    lab.environment["K8SLAB_COPY_MEMORY"] = "1"
    yield
    del lab.environment["K8SLAB_COPY_MEMORY"]


def test_mapped_and_copied_memory_hold_the_same_bytes_as_the_saved_node(lab: Lab) -> None:
    save(lab)
    assert resumed(lab, "lab") is None and len(set(filling("lab"))) > 2
    assert clone(lab, "mapped") == MAPPED
    with copying(lab):
        assert clone(lab, "copied") == {"memory": "copied", "reason": "K8SLAB_COPY_MEMORY is set"}
    with dumped("lab", 1 << 30) as saved:
        for name in ("mapped", "copied"):
            with dumped(name, 1 << 30) as memory:
                differences = run("sh", "-c", f"cmp -l {saved} {memory} | head -n 99").splitlines()
            assert len(differences) <= 16, "only the ID of the machine's generation is new"
    held = {it["name"]: it["memoryBytes"] for it in lab.json("list")}
    assert all(1 << 20 < size < 512 << 20 for size in held.values()), held


def test_clone_that_writes_changes_neither_the_snapshot_nor_another_clone(lab: Lab) -> None:
    save(lab)
    saved, files = filling("lab"), stored()
    assert [clone(lab, name) for name in ("one", "two")] == [MAPPED] * 2
    while filling("one") == saved:
        before = boots("one-cp-0")
        lab.run("fault", "reboot", "cp-0", "--cluster", "one")
        wait_for("the boot", lambda: boots("one-cp-0") > before)
    assert filling("two") == saved and stored() == files
    with pages_file().open("rb") as pages:
        assert pages.read(FILLED.stop) == bytes(FILLED.start) + saved
    assert pages_file().stat().st_blocks * 512 < 16 << 20, "it is sparse"

    lab.run("snapshot", "save", "later", "one")
    with copying(lab):
        lab.run("snapshot", "save", "whole", "one")
    written = filling("one")
    for name in ("lab", "two"):
        lab.run("down", name)
    assert clone(lab, "three", "one/later") == MAPPED and clone(lab, "four", "one/whole")["memory"] == "copied"
    lab.run("snapshot", "save", "again", "four")
    assert clone(lab, "five", "four/again") == MAPPED
    lab.run("snapshot", "export", "whole", "one")
    lab.run("snapshot", "import", "whole.k8slab", "--name", "moved")
    assert clone(lab, "six", "moved/whole") == MAPPED
    assert {filling(name) for name in ("three", "four", "five", "six")} == {written}
    for cluster in lab.json("list"):
        lab.run("down", cluster["name"])
    assert libvirt.leftovers() == set()


def test_file_stays_for_as_long_as_a_node_maps_it(lab: Lab) -> None:
    save(lab)
    saved, file = filling("lab"), pages_file()
    assert [clone(lab, name) for name in ("one", "two")] == [MAPPED] * 2
    virsh("managedsave", "two-cp-0")
    for command in ("snapshot delete clean", "down lab", "down one", "images prune"):
        lab.run(*command.split())
        assert file.exists(), command
    virsh("start", "two-cp-0")
    libvirt.restart_daemon(signal.SIGTERM)
    assert filling("two") == saved and resumed(lab, "two") == MAPPED
    lab.run("stop", "two", "--timeout", "0s")
    assert not file.exists()
    virsh("start", "two-cp-0")
    wait_for("the boot", lambda: boots("two-cp-0"))
    assert resumed(lab, "two") is None


def test_memory_is_copied_if_qemu_cannot_open_the_file(lab: Lab) -> None:
    save(lab)
    with mounted("--bind", "-o", "ro", pages_file(), pages_file()):
        how = clone(lab, "try")
    assert how["memory"] == "copied" and "mapping it failed" in how["reason"]
    assert filling("try") == filling("lab") and not list(POOL.glob("k8slab-resumed.*"))


@pytest.fixture
def compressing_libvirt() -> Iterator[None]:
    settings = Path("/etc/libvirt/qemu.conf")
    plain = settings.read_text()
    settings.write_text(plain + 'snapshot_image_format = "gzip"\n')
    libvirt.restart_daemon(signal.SIGTERM)
    yield
    settings.write_text(plain)
    libvirt.restart_daemon(signal.SIGTERM)


@pytest.mark.usefixtures("compressing_libvirt")
def test_stream_that_is_not_understood_is_kept_whole_also_through_an_export(lab: Lab) -> None:
    save(lab)
    lab.run("snapshot", "export", "clean")
    lab.run("snapshot", "import", "clean.k8slab", "--name", "moved")
    for name, source in (("one", "lab/clean"), ("two", "moved/clean")):
        assert "a way that k8slab does not know" in clone(lab, name, source)["reason"]
        assert filling(name) == filling("lab")
    assert not list(POOL.glob("*.memory.qcow2"))


@pytest.mark.parametrize("kind", DAMAGES)
def test_damaged_pages_are_refused_before_anything_is_changed(lab: Lab, kind: str) -> None:
    save(lab)
    damage(pages_file(), kind, at_start=True)
    assert "Nothing was changed" in lab.fails("snapshot", "restore", "clean")
    assert "snapshot delete" in lab.fails("snapshot", "export", "clean")
    assert running_domains() == ["lab-cp-0"]


def test_clone_is_charged_its_size_unless_overcommitted_and_a_job_waits_for_room(lab: Lab) -> None:
    available = int(re.findall(r"MemAvailable: +(\d+)", Path("/proc/meminfo").read_text())[0]) >> 10
    bring_up(lab, f"{available * 2 // 3}MiB")
    lab.run("snapshot", "save", "clean")
    lab.run("down", "--keep-snapshots")
    assert clone(lab, "one") == MAPPED
    cloning = ("--from", "lab/clean", "--name", "two", "--timeout", "0s")
    assert "raise libvirt.overcommit" in lab.fails("up", *cloning)
    assert "the nodes need" in lab.fails("run", *cloning, "--deadline", "1s", "--", "true")
    with lab.start("run", *cloning, "--", "true") as job:
        assert job.stderr and next(line for line in job.stderr if "for other clusters to free" in line)
        lab.run("down", "one")
        assert "its agent has not answered" in job.stderr.read()

    lab.edit("image:", "libvirt: {overcommit: 10}\nimage:")
    assert [clone(lab, name) for name in ("one", "two", "three")] == [MAPPED] * 3


def test_memory_is_mapped_on_a_remote_hypervisor(lab: Lab) -> None:
    with remote_hypervisors(lab.folder):
        lab.environment["LIBVIRT_DEFAULT_URI"] = URIS[0]
        lab.write_small(node="memory: 1GiB")
        lab.up_to_boot()
        note_as_finished(lab)
        lab.run("snapshot", "save", "clean")
        assert clone(lab, "try") == MAPPED
        assert all(it["memoryBytes"] > 0 for it in lab.json("list"))
        for name in ("lab", "try"):
            lab.run("down", name)
        assert libvirt.everything(URIS[0]) == set()
