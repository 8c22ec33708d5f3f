"""Installed from the package and from a clone, with the checkout gone, k8slab serves a user of the libvirt group."""

import contextlib
import json
import os
from pathlib import Path

from harness import libvirt
from harness.lab import IMAGE, Lab
from harness.programs import KUBERNETES, PROJECT, mounted, run

CLUSTER = f"name: lab\nimage: {IMAGE}\nkubernetes: {{version: {KUBERNETES}}}\nnodes: [{{role: control-plane}}]\n"


def install_from_a_clone(folder: Path) -> Path:
    """Returns the package, which the same build makes."""
    clone = folder / "clone"
    run("git", "clone", "--quiet", f"file://{PROJECT}", clone)
    run("make", "package", cwd=clone)
    run("cmake", "--install", clone / "build/package")
    (package,) = (clone / "build/package").glob("*.deb")
    package = package.rename(folder / package.name)
    run("rm", "-r", clone)
    return package


def as_user(home: Path, *command: object) -> str:
    user = ["setpriv", "--reuid=nobody", "--regid=nogroup", "--groups=libvirt"]
    variables = {"HOME": str(home), "PATH": "/usr/bin", "K8SLAB_MIRRORS": os.environ.get("K8SLAB_MIRRORS", "")}
    return run(*user, *command, cwd=home, env=variables, stderr=None)


def test_installed(lab: Lab) -> None:
    home = Path(os.environ["TEST_HOST"]) / "user"
    run("install", "-d", "-o", "nobody", home)
    (home / "cluster.yaml").write_text(CLUSTER)
    with contextlib.ExitStack() as stack:
        # What is installed goes into overlays that only the test host sees.
        for path in ("/usr", "/var/lib/dpkg"):
            upper, work = (lab.folder / f"{Path(path).name}-{kind}" for kind in ("upper", "work"))
            run("mkdir", upper, work)
            stack.enter_context(
                mounted(
                    "-t",
                    "overlay",
                    "-o",
                    f"lowerdir={path},upperdir={upper},workdir={work}",
                    "overlay",
                    path,
                    lazy=True,
                )
            )
        run("dpkg", "--no-triggers", "--log=/dev/null", "--install", install_from_a_clone(lab.folder))
        stack.enter_context(mounted("-t", "tmpfs", "tmpfs", PROJECT, lazy=True))

        for prefix in (Path("/usr"), Path("/usr/local")):
            for file in ("man/man1/k8slab.1.gz", "bash-completion/completions/k8slab", "zsh/site-functions/_k8slab"):
                assert (prefix / "share" / file).stat().st_size > 0
            k8slab = prefix / "bin/k8slab"
            print(as_user(home, k8slab, "doctor"), as_user(home, k8slab, "up"))
            assert [node["ready"] for node in json.loads(as_user(home, k8slab, "status", "--json"))["nodes"]] == [True]
            as_user(home, k8slab, "down")
            assert libvirt.leftovers() == set()
