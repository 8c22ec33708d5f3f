"""A cluster of one Talos stand-in with a real API server, for the tests of add-ons."""

import contextlib
from typing import Any, Iterator

import yaml

from harness.control_plane import ControlPlane
from harness.lab import Lab
from harness.programs import run, tool_folder
from harness.talos_api import TalosCluster
from harness.talos_stand_in import talos_stand_in

# Its nodes pull their own images.
TALOS = "name: lab\ndistro: talos\ntalos: {version: 1.12.6}\nnodes: [{role: control-plane, cpus: 1, memory: 1GiB}]\n"


@contextlib.contextmanager
def cluster_without_kubelets(lab: Lab, file: str = TALOS) -> Iterator[None]:
    with talos_stand_in(TalosCluster(), ControlPlane):
        lab.write(file)
        lab.run("up", "--timeout", "2m")
        lab.run("kubeconfig", "--output", "kubeconfig")
        yield


def write_addons(lab: Lab, *addons: Any) -> None:
    lab.write(TALOS + yaml.safe_dump({"addons": list(addons)}))


def helm(*words: object, **options: Any) -> str:
    return run(tool_folder("helm") / "helm", *words, **options)


def definition(kind: str, schema: Any = None, group: str = "shop.test") -> dict[str, Any]:
    """Of a namespaced kind, which keeps any field unless it has a schema."""
    schema = schema or {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
    version = {"name": "v1", "served": True, "storage": True, "schema": {"openAPIV3Schema": schema}}
    names = {"plural": f"{kind.lower()}s", "kind": kind}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{names['plural']}.{group}"},
        "spec": {"group": group, "scope": "Namespaced", "names": names, "versions": [version]},
    }
