"""Killed commands, crowds, and a host that fails under k8slab. KILLS sets how many kills are tried."""

import os
import random
import re
import signal
import threading
import time
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from harness import libvirt
from harness.lab import Lab
from harness.libvirt import virsh
from harness.programs import attempt, mounted, run
from harness.small_mirror import SmallMirror, halting_disk, sha256

OFFICE = """<network><name>office</name><bridge name="office" stp="off"/><ip address="10.17.6.1" prefix="24">
    <dhcp><range start="10.17.6.2" end="10.17.6.254"/><host mac="52:54:00:00:00:01" name="printer" ip="10.17.6.9"/>
    </dhcp></ip></network>"""
EVERY_KIND = """  - {role: worker, cpus: 1, memory: 512, disks: [1GiB]}
networks: [{name: main, allow: []}, {name: office, existing: office}]"""


def state(lab: Lab) -> tuple:
    """Of libvirt, of the borrowed network, and of this machine's files, the cache apart."""
    entries = [sorted(re.findall("<host .*", virsh("net-dumpxml", "office", *flags))) for flags in ([], ["--inactive"])]
    files = {str(path) for path in (lab.folder / "k8slab/state").rglob("*") if path.is_file()}
    files |= {str(path) for path in (lab.folder / "tmp").iterdir()}
    return (
        {name for name in libvirt.leftovers() if "dnsmasq/office." not in name},
        sorted(virsh("list", "--name").split()),
        entries,
        files,
    )


def test_killed_at_any_moment_up_converges_and_down_leaves_nothing(lab: Lab) -> None:
    virsh("net-define", "/dev/stdin", text=OFFICE)
    virsh("net-start", "office")
    (lab.folder / "tmp").mkdir()
    lab.environment["TMPDIR"] = str(lab.folder / "tmp")
    lab.write_small(EVERY_KIND)
    nothing, start = state(lab), time.monotonic()
    lab.up_to_boot()
    lengths = {"up": time.monotonic() - start}
    whole = state(lab)
    lengths["down"] = lab.seconds("down")

    chance, counts = random.Random(7), Counter()
    while counts.total() < int(os.environ.get("KILLS", 8)):
        victim, follower = [(a, b) for a in ("up", "down") for b in ("up", "down")][counts.total() % 4]
        if victim == "down":
            lab.up_to_boot("--yes")
        else:
            lab.run("down")
            if chance.random() < 0.3:
                lab.run("images", "prune", "--all")
        moment = chance.uniform(0, lengths[victim])
        with lab.start(victim, *(["--timeout", "0s"] if victim == "up" else [])) as command:
            time.sleep(moment)
            command.kill()
        counts[f"{victim}, then {follower}"] += command.returncode == -signal.SIGKILL
        if follower == "down":
            lab.run("down")
            assert state(lab) == nothing, (victim, moment)
        else:
            lab.up_to_boot("--yes")
            # What a killed `down` had in hand to remove libvirt's logs stays until any cluster's next `down`.
            attempt("virsh", "pool-destroy", "k8slab-domain-logs")
            for line in virsh("secret-list").splitlines():
                if line.endswith("the logs of domains"):
                    virsh("secret-undefine", line.split()[0])
            assert state(lab)[:3] == whole[:3], (victim, moment)
            assert lab.plan() == ["finish the last `up`"]
    print(dict(counts))


def test_every_other_command_that_changes_something_can_be_killed_and_repeated(lab: Lab) -> None:
    lab.write_small("  - {role: worker, cpus: 1, memory: 512, disks: [1GiB]}\nnetworks: [{allow: []}]", "memory: 1GiB")
    lab.up_to_boot()
    lab.run("snapshot", "save", "clean")
    lab.run("bundle", "save")
    whole, chance = libvirt.everything(), random.Random(11)
    # What comes before each, and what comes after it.
    commands = {
        "snapshot save second": ("", "snapshot delete second"),
        "snapshot delete second": ("snapshot save second", ""),
        "snapshot restore clean": ("", ""),
        "down --keep-snapshots": ("", "snapshot restore clean"),
        "stop --timeout 0s": ("", "snapshot restore clean"),
        "fault partition worker-0": ("", "fault heal"),
        "fault heal": ("fault kill worker-0", "snapshot restore clean"),
        "kubeconfig --merge": ("", ""),
        "images prune --all": ("", "bundle load lab.bundle"),
        "bundle load lab.bundle": ("images prune --all", ""),
        "gc": ("", ""),
    }

    def run_each(*lines: str) -> None:
        for line in filter(None, lines):
            lab.run(*line.split())

    for command, (before, after) in commands.items():
        run_each(before)
        length = lab.seconds(*command.split())
        run_each(after)
        for _ in range(int(os.environ.get("KILLS", 8)) // 8):
            run_each(before)
            with lab.start(*command.split()) as victim:
                time.sleep(moment := chance.uniform(0, length))
                victim.kill()
            again = lab.attempt(*command.split())
            assert again.returncode == 0 or "snapshot named second" in again.stderr, (command, moment, again.stderr)
            run_each(after)
            assert libvirt.everything() == whole, (command, moment)
            assert len(virsh("list", "--name", "--state-running").split()) == 2, (command, moment)
    lab.run("down")
    assert libvirt.leftovers() == set() and "k8slab-lab" not in (lab.folder / ".kube/config").read_text()


def test_ten_clusters_at_once_share_downloads_but_no_addresses(lab: Lab, mirror: SmallMirror) -> None:
    lab.write_small(node="memory: 1GiB")
    before = len(mirror.requests)
    names = [f"job{number}" for number in range(10)]
    said = [up.communicate()[1] for up in [lab.start("up", "--timeout", "0s", "--name", name) for name in names]]
    assert ["has not asked for a lease" in text for text in said] == [True] * 10, said
    requested = mirror.requests[before:]
    assert len(requested) == len(set(requested))
    assert len(re.findall(r"k8slab-base\S+: upload: done", "".join(said))) == 1
    definitions = "".join(libvirt.definitions().values())
    for pattern in ("<ip address='(.*?)'", "<bridge name='(.*?)'", "<host mac='(.*?)'"):
        assert len(set(re.findall(pattern, definitions))) == 10

    (lab.folder / "cluster.yaml").unlink()
    assert "several clusters: job0, job1" in lab.fails("down", code=2)
    assert [down.communicate()[1] for down in [lab.start("down", name) for name in names]] == [""] * 10
    assert libvirt.leftovers() == set()


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_libvirtd_restarting_mid_run_is_a_clear_error_and_up_carries_on(lab: Lab, ending: int) -> None:
    (lab.folder / "disk.img").write_bytes(halting_disk(text="k8slab-bake: done"))
    lab.write_small("image: disk.img")
    with lab.start("up") as up:
        next(line for line in up.stderr if "wait for its lease" in line)
        libvirt.restart_daemon(ending)
        assert "as when libvirtd restarts" in up.stderr.read()
    lab.up_to_boot()
    lab.run("down")
    assert libvirt.leftovers() == set()


def write_with_large_image(lab: Lab, mirror: SmallMirror, more: str = "") -> None:
    mirror.publish("https://github.com/large.img", halting_disk() + random.Random(1).randbytes(8 << 20))
    lab.write_small(f"image: https://github.com/large.img\n{more}")


def test_full_disk_is_a_clear_error_and_leaves_nothing_partial_in_the_cache(lab: Lab, mirror: SmallMirror) -> None:
    write_with_large_image(lab, mirror)
    (cache := lab.folder / "k8slab/cache").mkdir(parents=True)
    with mounted("-t", "tmpfs", "-o", "size=4m", "tmpfs", cache):
        error = lab.fails("up")
        assert "No space left on device" in error and "K8SLAB_HOME" in error
        for blob in (cache / "v1/blobs").glob("*"):
            assert run("sha256sum", blob).split()[0] == blob.name
        run("mount", "-o", "remount,size=64m", cache)
        lab.up_to_boot()


def test_pool_that_fills_up_is_a_clear_error_and_the_next_up_carries_on(lab: Lab, mirror: SmallMirror) -> None:
    write_with_large_image(lab, mirror, "libvirt: {pool: small}")
    (pool := libvirt.POOL / "small").mkdir(parents=True)
    # Out of inodes, it passes the check of its free space, as a pool does that somebody else fills meanwhile.
    with mounted("-t", "tmpfs", "-o", "size=100g,nr_inodes=4", "tmpfs", pool, lazy=True):
        error = lab.fails("up")
        assert "No space left on device" in error and "k8slab images prune" in error
        run("mount", "-o", "remount,nr_inodes=1k", pool)
        lab.up_to_boot()
        lab.run("down")
        assert libvirt.leftovers() == set()


def test_server_that_stalls_is_asked_again_for_the_rest(lab: Lab) -> None:
    disk, asked = halting_disk(), []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            asked.append(self.headers["Range"])
            self.send_response(206 if asked[-1] else 200)
            self.send_header("Content-Length", str(len(disk) - (10 if asked[-1] else 0)))
            self.end_headers()
            self.wfile.write(disk[10:] if asked[-1] else disk[:10])
            self.rfile.read()

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        lab.write(f"name: lab\ndistro: talos\nimage: http://127.0.0.1:{server.server_port}/disk.img")
        assert lab.json("images", "pull")["downloads"][0]["sha256"] == sha256(disk)
        server.shutdown()
    assert asked == [None, "bytes=10-"]
