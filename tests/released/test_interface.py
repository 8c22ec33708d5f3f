"""The commands, flags, keys, JSON fields and exit codes of every release still work. Others may be added."""

import json
import shutil
from typing import Any, Iterator

import pytest
import yaml

from harness import libvirt
from harness.lab import Lab
from harness.programs import run
from harness.talos_api import TalosCluster
from harness.talos_stand_in import talos_stand_in
from released.scenes import SCENES, SSHD, endless_download, fields, interrupt_at, write_new_talos
from released.stored import RELEASES, ReleasedLab, data_of, install_cache

INTERFACES = [json.loads((data_of(release) / "interface.json").read_text()) for release in RELEASES]
# Where two releases agree, once.
USAGES = sorted({(name, json.dumps(usage)) for it in INTERFACES for name, usage in it["commands"].items()})

ARGUMENTS = {
    "FILE": "lab.yaml", "CLUSTER": "lab.yaml", "NODE": "cp-0", "NODES": "cp-0", "NAME": "clean", "PORTS": "0:api",
    "PLAYBOOK": "etcd-backup", "ARCHIVE": "lab.yaml", "BUNDLE": "lab.bundle", "SHELL": "bash",
    "SOURCE": "lab.yaml", "DESTINATION": "cp-0:/srv",
}
VALUES = {
    "--name": "lab", "--var": "key=value", "--cluster": "lab.yaml", "--timeout": "90s", "--from": "clean",
    "--rebuild": "cp-0", "--junit": "report.xml", "--logs": "logs.tgz", "--out": "out", "--output": "output",
    "--server": "https://127.0.0.1:6443", "--address": "127.0.0.1", "--disk": "1MiB", "--network": "1MiB",
    "--arch": "amd64", "--pool": "default",
}


@pytest.fixture
def no_hypervisor(tmp_path_factory: pytest.TempPathFactory) -> str:
    return f"qemu:///system?socket={tmp_path_factory.mktemp('empty')}/none"


def test_every_command_takes_its_arguments_and_each_spelling_of_its_flags(lab: ReleasedLab, no_hypervisor: str) -> None:
    """With no hypervisor a command may fail, but with another code than that for wrong usage."""
    install_cache(lab)
    lab.write(lab.text("k8slab.lock"), "k8slab.lock")
    shutil.copy(lab.data / "lab.bundle", lab.folder)
    values, cluster = VALUES | {"--connect": no_hypervisor}, lab.text("lab.yaml")
    refused = []
    for command, text in USAGES:
        usage = json.loads(text)
        for spelling in (0, -1):
            run("rm", "-rf", "out", "output", "report.xml", "logs.tgz", cwd=lab.folder)
            # `init --force` replaces it.
            lab.write(cluster + "vars: {key: old}\n", "lab.yaml")
            words = [*command.split(), *(ARGUMENTS[name] for name in usage["arguments"] if name in ARGUMENTS)]
            for flag in usage["flags"]:
                names = flag.removesuffix(" VALUE").split(",")
                words += [names[spelling], *([values[names[-1]]] if flag.endswith(" VALUE") else [])]
            result = lab.attempt(*words, *(["--", "true"] if command in ("run", "ssh", "playbook") else []))
            if result.returncode not in (0, 1):
                refused.append((words, result.returncode, result.stderr))
    assert refused == []
    lab.fails("list", "--connect", no_hypervisor, "--no-such-flag", code=2)


def test_help_version_and_completion_answer(lab: Lab) -> None:
    for command in dict(USAGES):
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


def test_every_key_and_listed_value_is_valid(lab: ReleasedLab) -> None:
    lab.write("[]", "local.yaml")
    lab.write(lab.stored("lab/folder/secrets.json")["secrets"]["ca.crt"], "ca.pem")
    (lab.folder / "overlay").mkdir()
    lab.write("resources: []", "overlay/kustomization.yaml")
    files = [data_of(release) / "every-key.yaml" for release in RELEASES]
    documents = [document for file in files for document in yaml.safe_load_all(file.read_text())]
    assert {key for it in INTERFACES for key in it["keys"]} - set(keys_in(documents)) == set()
    for document in documents:
        lab.write(json.dumps(document))
        assert lab.json("validate")["name"] == document["name"]


@pytest.mark.parametrize("scene", SCENES)
def test_json_has_every_field_with_its_type(lab: ReleasedLab, scene: str) -> None:
    if scene == "over_ssh" and not SSHD.exists():
        pytest.skip("OpenSSH's server is not installed")
    today = SCENES[scene](lab)
    for interface in INTERFACES:
        promised = interface["fields"].get(scene, {})
        lost = {command: set(names) - fields(today.get(command)) for command, names in promised.items()}
        assert {command: names for command, names in lost.items() if names} == {}


def test_exit_codes(lab: Lab, no_hypervisor: str) -> None:
    codes = INTERFACES[0]["exitCodes"]
    assert all(it["exitCodes"] == codes for it in INTERFACES)
    assert lab.attempt("validate", "lab.yaml").returncode == codes["done"]
    lab.fails("up", "lab.yaml", "--connect", no_hypervisor, code=codes["failed"])
    lab.fails("no-such-command", code=codes["usage"])
    lab.fails("validate", lab.write("name: lab\nnoSuchKey: 1"), code=codes["usage"])
    with endless_download(lab) as up:
        interrupt_at(up, event="begin", action="download")
    assert up.returncode == codes["interrupted"]


def test_run_passes_on_the_exit_code_of_its_command(lab: Lab) -> None:
    write_new_talos(lab)
    with talos_stand_in(TalosCluster()):
        lab.fails("run", "--", "sh", "-c", 'test -s "$KUBECONFIG" && test "$K8SLAB_CLUSTER" = new && exit 7', code=7)
    assert libvirt.leftovers() == set()
