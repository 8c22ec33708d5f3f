"""`load` beside ssh with ctr, and `cp` beside scp, on one real node."""

import json
import os
from pathlib import Path
from typing import Callable

from harness.lab import IMAGE, Lab
from harness.programs import KUBERNETES, run
from harness.small_mirror import sha256, tar_of
from samples import Samples

CLUSTER = f"""
    name: lab
    image: {IMAGE}
    disposable: true
    kubernetes: {{version: {KUBERNETES}}}
    nodes: [{{role: control-plane, cpus: 2}}]
    """


def write_image(path: Path, megabytes: int) -> None:
    """As `docker save` wrote them until release 25. No node has seen its one layer."""
    layer = tar_of({"data": os.urandom(megabytes << 20)})
    digest = sha256(layer)
    rootfs = {"type": "layers", "diff_ids": [f"sha256:{digest}"]}
    config = json.dumps({"architecture": "amd64", "os": "linux", "config": {}, "rootfs": rootfs}).encode()
    config_name = sha256(config) + ".json"
    manifest = [{"Config": config_name, "RepoTags": [f"bench.test/app:{digest[:12]}"], "Layers": ["layer.tar"]}]
    path.write_bytes(tar_of({"layer.tar": layer, config_name: config, "manifest.json": json.dumps(manifest).encode()}))


def measure_on(lab: Lab, samples: Samples, sizes: list[int]) -> None:
    file = lab.folder / "image.tar"
    folder = lab.folder / "k8slab/state/clusters/lab"
    options = ["-F/dev/null", f"-i{folder}/id_ed25519", f"-oUserKnownHostsFile={folder}/known_hosts"]
    login = lab.ssh("cp-0", "whoami") + "@" + lab.json("status")["nodes"][0]["addresses"][0]

    def import_by_hand() -> None:
        with file.open("rb") as archive:
            run("ssh", *options, login, "sudo ctr --namespace k8s.io images import -", stdin=archive, input=None)

    pairs: list[dict[str, Callable[[], object]]] = [
        {"load": lambda: lab.run("load", file), "ssh and ctr": import_by_hand},
        {
            "cp": lambda: lab.run("cp", file, "cp-0:ours"),
            "scp": lambda: run("scp", *options, file, f"{login}:theirs"),
        },
    ]
    for number, megabytes in enumerate(sizes):
        for pair in pairs:
            for tool in list(pair)[:: 1 if number % 2 else -1]:
                write_image(file, megabytes)
                # What one tool has left unwritten must not be the next one's work.
                lab.ssh("cp-0", "sudo rm -f ours theirs && sync")
                with samples.timing(f"{megabytes} MiB, {tool}"):
                    pair[tool]()
                if tool == "load":
                    with samples.timing(f"{megabytes} MiB, load again"):
                        assert lab.json("load", file)["loaded"] == []


def measure(lab: Lab, samples: Samples, rounds: int) -> None:
    lab.write(CLUSTER)
    lab.run("up")
    measure_on(lab, samples, [1] * 7 + [500] * rounds)
    lab.run("down")
