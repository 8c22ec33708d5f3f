"""What the server of a mount may do on the host. The scenario `storage_operator` tries it from a node."""

import json
import os
import shutil
import stat
import tempfile
from pathlib import Path
from typing import Iterator

import pytest

from harness import libvirt
from harness.lab import Lab
from harness.programs import K8SLAB, attempt, mounted, run
from harness.small_mirror import SmallMirror

# Those of nobody, since libvirt wants to find its clients by name.
USER = GROUP = 65534
# Makes the calls by which virtiofsd carries out a node's requests, and notes how each ended.
PROBE = """#!/usr/bin/python3
import errno, json, os, stat, sys
if "--print-capabilities" in sys.argv:
    sys.exit(print('{{"type": "fs"}}'))
os.chdir({folder!r})
calls = {{
    "create": lambda: (os.setresuid(-1, 77, -1), os.open("new", os.O_CREAT, 0o644)),
    "chown": lambda: os.chown("old", 77, 77, dir_fd=os.open(".", os.O_PATH)),
    "chmod": lambda: os.chmod("old", 0o600),
    "setuid": lambda: os.chmod("old", 0o4755),
    "setgid": lambda: os.fchmod(os.open("old", os.O_RDONLY), 0o2755),
    "create setuid": lambda: os.open("program", os.O_CREAT, 0o4755),
    "device": lambda: os.mknod("disk", stat.S_IFBLK, os.makedev(7, 0)),
    "whiteout": lambda: os.mknod("hole", stat.S_IFCHR),
}}
ends = {{}}
for name, call in calls.items():
    try:
        call()
        ends[name] = "done"
    except OSError as error:
        ends[name] = errno.errorcode[error.errno]
print(json.dumps(ends), file=sys.stderr)
"""


@pytest.fixture(params=[USER, 0])
def lab(request: pytest.FixtureRequest, mirror: SmallMirror) -> Iterator[Lab]:
    user = request.param
    with tempfile.TemporaryDirectory(dir=os.environ["TEST_HOST"]) as folder:
        lab = Lab(Path(folder))
        lab.environment["K8SLAB_MIRRORS"] = shutil.copy(mirror.folder / "mirrors.yaml", folder)
        lab.environment["TMPDIR"] = folder
        program = shutil.copy(K8SLAB, lab.folder / "program")
        lab.program = ("setpriv", "--reuid", user, "--regid", GROUP, "--groups", "libvirt", program)
        (lab.folder / "shared").mkdir()
        lab.write("text", "shared/old")
        run("chown", "-R", f"{user}:{GROUP}", folder)
        yield lab
        libvirt.clear()


def servers() -> list[Path]:
    return [Path("/proc", it) for it in attempt("pgrep", "--exact", "virtiofsd").stdout.split()]


def test_real_servers_run_as_the_user_and_one_cannot_write(lab: Lab) -> None:
    lab.write_small(node="mounts: [{source: ., path: /src, readOnly: true}, {source: ., path: /results}]")
    lab.up_to_boot()
    # As when the host boots, with no k8slab at hand.
    libvirt.virsh("destroy", "lab-cp-0")
    libvirt.virsh("start", "lab-cp-0")
    sandboxed = [it for it in servers() if (it / "root/cluster.yaml").exists()]
    ways = {bool(os.statvfs(it / "root").f_flag & os.ST_RDONLY) for it in sandboxed}
    assert ways == {True, False}
    users = {int((it / "status").read_text().split("Uid:")[1].split()[1]) for it in sandboxed}
    assert users == {lab.folder.stat().st_uid}


@pytest.mark.parametrize("is_read_only", [False, True])
def test_server_can_make_only_plain_files_of_the_users(lab: Lab, is_read_only: bool) -> None:
    folder, log = lab.folder / "shared", Path("/var/log/libvirt/qemu")
    (probe := lab.write(PROBE.format(folder=str(folder)), "probe")).chmod(0o755)
    (description,) = Path("/usr/share/qemu/vhost-user").glob("*virtiofsd*")
    lab.write_small(node=f"mounts: [{{source: shared, path: /src, readOnly: {is_read_only}}}]")
    run("find", log.parent, "-name", "*-virtiofsd.log", "-delete")
    with mounted("--bind", probe, json.loads(description.read_text())["binary"]):
        lab.fails("up", "--timeout", "0s")
    (said,) = log.glob("*-virtiofsd.log")
    plain = "EROFS" if is_read_only else "done"
    assert json.loads(said.read_text().splitlines()[-1]) == {
        **dict.fromkeys(("setuid", "setgid", "create setuid", "device", "whiteout"), "EPERM"),
        **{"create": plain, "chmod": plain, "chown": "done"},
    }
    files = {it.name: (it.stat().st_uid, it.stat().st_gid, stat.S_IFMT(it.stat().st_mode)) for it in folder.iterdir()}
    names = ["old"] if is_read_only else ["old", "new"]
    assert files == dict.fromkeys(names, (folder.stat().st_uid, GROUP, stat.S_IFREG))
