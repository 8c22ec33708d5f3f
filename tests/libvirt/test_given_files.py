"""What the cluster file names: a repository with a password, and large `files`."""

import os
import sys

from harness.lab import Lab
from harness.programs import K8SLAB, run
from harness.small_mirror import SmallMirror


def test_password_with_a_slash_is_explained_and_not_printed(lab: Lab, mirror: SmallMirror) -> None:
    mirror.publish_host_programs()
    for scheme, advice in (("http", "%2F"), ("oci", "logins")):
        repository = f"{scheme}://me:can/ary@127.0.0.1:1/stable"
        lab.write_small(f"addons: [{{chart: shop, repository: '{repository}', version: 1.0.0}}]")
        result = lab.attempt("up", "--verbose", "--junit", "report.xml")
        said = result.stderr + (lab.folder / "report.xml").read_text()
        assert result.returncode != 0 and advice in said and "can/" not in said and "ary@" not in said, said


def test_files_are_held_once_for_all_nodes(lab: Lab) -> None:
    (lab.folder / "large").write_bytes(os.urandom(15_000_000))
    group = "  - {role: worker, count: 2, cpus: 1, memory: 512, files: [{source: large, path: /large}]}\n"
    lab.write_small(group * 12)
    # By way of a small process, since a child's peak starts at its parent's size.
    measure = "import os, resource, sys; assert os.system(sys.argv[1]) == 0; print(resource.getrusage(-1).ru_maxrss)"
    said = run(sys.executable, "-c", measure, f"{K8SLAB} validate", cwd=lab.folder, env=lab.environment)
    assert int(said.split()[-1]) < 150_000
