"""`kubeconfig` and `talosconfig` lose nothing of the files that they write to."""

import os
from pathlib import Path

import pytest
import yaml

from harness.lab import Lab
from harness.programs import kubernetes_program, run
from harness.small_mirror import halting_disk

KUBECONFIG = """\
# Ask the platform team before you change this.
apiVersion: v1
clusters:
- cluster: {server: 'https://work.example'}  # behind the VPN
  name: work
contexts:
- context: {cluster: work, user: work}
  name: work
current-context: work # the usual one

kind: Config
users:
# It expires in May.
- name: work
  user: {token: "0123"}
"""
TALOSCONFIG = """\
context: home # the usual one
contexts:
    # In the cellar.
    home:
        endpoints: [192.0.2.1]
"""


def attributes(file: Path) -> tuple[int, int, int]:
    return file.stat().st_uid, file.stat().st_gid, file.stat().st_mode & 0o777


@pytest.mark.parametrize("command, text", [("kubeconfig", KUBECONFIG), ("talosconfig", TALOSCONFIG)], ids=["k", "t"])
def test_users_file_is_merged_into_or_left_alone(lab: Lab, command: str, text: str) -> None:
    (lab.folder / "talos.img").write_bytes(halting_disk())
    lab.write("name: lab\ndistro: talos\nimage: talos.img\nnodes: [{role: control-plane, memory: 1GiB}]")
    lab.up_to_boot()
    lab.environment[command.upper()] = str(config := lab.write(text, "config"))
    os.chown(config, 1234, 4321)
    config.chmod(0o640)
    for words in ([config], ["cluster.yaml"], ["cluster.yaml", "--merge"]):
        assert "exists, and is not" in lab.fails(command, "--output", *words)
    assert "exists, and is not" in lab.fails("logs", "--output", config)
    assert config.read_text() == text

    lab.run(command, "--output", "config", "--merge")
    assert "k8slab-lab # the usual one" in config.read_text() and attributes(config) == (1234, 4321, 0o640)
    os.link(config, lab.folder / "other name")
    lab.run("down")
    assert (lab.folder / "other name").read_text() == text and attributes(config) == (1234, 4321, 0o640)


def test_output_replaces_an_earlier_output_but_not_a_merged_context(lab: Lab) -> None:
    lab.write_small(node="memory: 1800")
    for name in ("lab", "try"):
        lab.up_to_boot("--name", name)
        lab.run("kubeconfig", name, "--output", output := lab.folder / "output")
        assert yaml.safe_load(output.read_text())["current-context"] == f"k8slab-{name}"
        assert attributes(output)[2] == 0o600

    lab.run("kubeconfig", "--merge")
    kubectl = [kubernetes_program("kubectl"), "--kubeconfig", config := lab.folder / ".kube/config", "config"]
    assert "exists, and is not" in lab.fails("kubeconfig", "try", "--output", config)
    run(*kubectl, "set-context", "--current", "--namespace", "shop")
    for name in ("try", "lab"):
        lab.run("kubeconfig", name, "--merge")
    assert run(*kubectl, "view", "--minify", "-o", "jsonpath={..namespace}") == "shop"
    assert run(*kubectl, "get-contexts", "-o", "name").split() == ["k8slab-lab", "k8slab-try"]
