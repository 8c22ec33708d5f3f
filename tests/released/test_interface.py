"""The commands, flags, keys, JSON fields and exit codes of release 0.1.0 still work. Others may be added."""

import json
from typing import Any, Iterator

import pytest
import yaml

from harness import libvirt
from harness.lab import Lab
from harness.talos_api import TalosCluster
from harness.talos_stand_in import talos_stand_in
from released.scenes import SCENES, SSHD, endless_download, fields, interrupt_at, write_new_talos
from released.stored import DATA, install_cache, stored

RELEASED = stored("interface.json")
CODES = RELEASED["exitCodes"]

ARGUMENTS = {
    "FILE": "lab.yaml", "CLUSTER": "lab.yaml", "NODE": "cp-0", "NODES": "cp-0", "NAME": "clean", "PORTS": "0:api",
    "PLAYBOOK": "etcd-backup", "ARCHIVE": "lab.yaml", "BUNDLE": DATA / "lab.bundle", "SHELL": "bash",
}
VALUES = {
    "--name": "lab", "--var": "key=value", "--cluster": "lab.yaml", "--timeout": "90s", "--from": "clean",
    "--rebuild": "cp-0", "--junit": "report.xml", "--logs": "logs.tgz", "--out": "out", "--output": "output",
    "--server": "https://127.0.0.1:6443", "--address": "127.0.0.1", "--disk": "1MiB", "--network": "1MiB",
    "--arch": "amd64",
}


@pytest.fixture
def no_hypervisor(tmp_path_factory: pytest.TempPathFactory) -> str:
    return f"qemu:///system?socket={tmp_path_factory.mktemp('empty')}/none"


def test_every_command_takes_its_arguments_and_every_spelling_of_its_flags(lab: Lab, no_hypervisor: str) -> None:
    """With no hypervisor a command may fail, but with another code than that for wrong usage."""
    install_cache(lab)
    lab.write((DATA / "k8slab.lock").read_text(), "k8slab.lock")
    values, cluster = VALUES | {"--connect": no_hypervisor}, (DATA / "lab.yaml").read_text()
    refused = []
    for command, usage in RELEASED["commands"].items():
        for spelling in (0, -1):
            # `init --force` replaces it.
            lab.write(cluster + "vars: {key: old}\n", "lab.yaml")
            words = [*command.split(), *(ARGUMENTS[name] for name in usage["arguments"] if name in ARGUMENTS)]
            for flag in usage["flags"]:
                names = flag.removesuffix(" VALUE").split(",")
                words += [names[spelling], *([values[names[-1]]] if flag.endswith(" VALUE") else [])]
            result = lab.attempt(*words, *(["--", "true"] if command in ("run", "ssh", "playbook") else []))
            if result.returncode not in (CODES["done"], CODES["failed"]):
                refused.append((words, result.returncode, result.stderr))
    assert refused == []
    lab.fails("list", "--connect", no_hypervisor, "--no-such-flag", code=CODES["usage"])


def test_help_version_and_completion_answer(lab: Lab) -> None:
    for command in RELEASED["commands"]:
        assert "--json" in lab.run(*command.split(), "--help")
    assert lab.run("-h") == lab.run("--help")
    assert lab.json("version")["version"] in lab.run("--version")
    for shell in ("bash", "zsh", "fish"):
        assert "k8slab" in lab.run("completion", shell)


def keys_in(value: Any, path: str = "") -> Iterator[str]:
    """As in `nodes.role` and `nodes.role=worker`."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield (below := f"{path}.{key}".lstrip("."))
            yield from keys_in(item, below)
    elif isinstance(value, list):
        for item in value:
            yield from keys_in(item, path)
    else:
        yield f"{path}={value}"


def test_every_key_and_listed_value_is_valid(lab: Lab) -> None:
    lab.write("[]", "local.yaml")
    documents = list(yaml.safe_load_all((DATA / "every-key.yaml").read_text()))
    assert set(RELEASED["keys"]) - set(keys_in(documents)) == set()
    for document in documents:
        lab.write(json.dumps(document))
        assert lab.json("validate")["name"] == document["name"]


@pytest.mark.parametrize("scene", RELEASED["fields"])
def test_json_has_every_field_with_its_type(lab: Lab, scene: str) -> None:
    if scene == "over_ssh" and not SSHD.exists():
        pytest.skip("OpenSSH's server is not installed")
    today = SCENES[scene](lab)
    lost = {command: set(names) - fields(today.get(command)) for command, names in RELEASED["fields"][scene].items()}
    assert {command: names for command, names in lost.items() if names} == {}


def test_exit_codes(lab: Lab, no_hypervisor: str) -> None:
    assert lab.attempt("validate", "lab.yaml").returncode == CODES["done"]
    lab.fails("up", "lab.yaml", "--connect", no_hypervisor, code=CODES["failed"])
    lab.fails("no-such-command", code=CODES["usage"])
    lab.fails("validate", lab.write("name: lab\nnoSuchKey: 1"), code=CODES["usage"])
    with endless_download(lab) as up:
        interrupt_at(up, event="begin", action="download")
    assert up.returncode == CODES["interrupted"]


def test_run_passes_on_the_exit_code_of_its_command(lab: Lab) -> None:
    write_new_talos(lab)
    with talos_stand_in(TalosCluster()):
        lab.fails("run", "--", "sh", "-c", 'test -s "$KUBECONFIG" && test "$K8SLAB_CLUSTER" = new && exit 7', code=7)
    assert libvirt.leftovers() == set()
