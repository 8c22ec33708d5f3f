"""Manifests beside kubectl, and a chart beside Helm, on a real API server that runs on this machine."""

import json
import os
import random
import shutil
from typing import Any

import yaml

from clusters import time_command
from harness.addons import TALOS, cluster_without_kubelets, definition, helm
from harness.lab import Lab
from harness.programs import EXAMPLES
from harness.small_mirror import halting_disk
from samples import Samples

WORDS = "the a pod node of which must may be set if when field value name this that volume container".split()


def large_definition(kind: str, group: str, dice: random.Random) -> Any:
    """About 200 kB, mostly of descriptions, as those of operators are."""

    def part(depth: int) -> dict[str, Any]:
        description = " ".join(dice.choices(WORDS, k=42))
        if depth == 0:
            return {"type": "string", "description": description}
        fields = {f"field{number}": part(depth - 1) for number in range(8)}
        return {"type": "object", "description": description, "properties": fields}

    return definition(kind, {"type": "object", "properties": {"spec": part(3)}}, group)


def manifest(space: str, count: int, definitions: int) -> str:
    dice, group = random.Random(count), f"{space}.test"
    objects = [{"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": space}}]
    objects += [large_definition(f"Thing{number}x", group, dice) for number in range(definitions)]
    rule = {"apiGroups": [""], "resources": ["pods"], "verbs": ["get"]}
    shapes: list[Any] = [
        {"apiVersion": "v1", "kind": "ConfigMap", "data": {"text": " ".join(WORDS * 5)}},
        {"apiVersion": "v1", "kind": "Secret", "stringData": {"word": "secret"}},
        {"apiVersion": "v1", "kind": "Service", "spec": {"ports": [{"port": 80}], "selector": {"app": "a"}}},
        {"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "Role", "rules": [rule]},
    ]
    for number in range(count - len(objects)):
        objects.append(dice.choice(shapes) | {"metadata": {"name": f"object-{number}", "namespace": space}})
    return str(yaml.dump_all(json.loads(json.dumps(objects)), Dumper=yaml.CSafeDumper))


def measure(lab: Lab, samples: Samples, rounds: int) -> None:
    (lab.folder / "halts.raw").write_bytes(halting_disk(32 << 20))
    cluster = TALOS + "image: halts.raw\n"
    chart = shutil.copytree(EXAMPLES / "files/shop", lab.folder / "shop")
    # Two releases cannot have one port.
    lab.edit("30081", "0", "shop/values.yaml")
    for number in range(rounds):
        # Each CRD makes the API server slower, so every round has a new one, and the two take turns at going first.
        with cluster_without_kubelets(lab, cluster):
            addons: list[Any] = []

            def with_k8slab(name: str, addon: Any) -> None:
                addons.append(addon)
                lab.write(cluster + yaml.safe_dump({"addons": addons}))
                lab.run("images", "pull")
                os.sync()
                time_command(lab, samples, f"{name}, k8slab", "up")
                time_command(lab, samples, f"{name}, unchanged", "up")

            values = {"migration": "", "replicas": 0}
            order = 1 if number % 2 else -1
            for tool in ("k8slab", "helm")[::order]:
                if tool == "k8slab":
                    with_k8slab("chart", {"chart": str(chart), "namespace": "ours", "values": values})
                    continue
                given = "--set=migration=,replicas=0", "-n", "theirs", "--create-namespace", "--kubeconfig=kubeconfig"
                with samples.timing("chart, helm"):
                    helm("upgrade", "--install", "shop", chart, "--wait", *given, cwd=lab.folder, env=lab.environment)

            for count, definitions in ((10, 0), (1000, 20)):
                for tool in ("k8slab", "kubectl")[::order]:
                    file = lab.write(manifest(f"{tool}-{count}", count, definitions), f"{tool}-{count}.yaml")
                    if tool == "k8slab":
                        with_k8slab(f"{count} objects", {"manifest": file.name})
                        continue
                    for name in ("kubectl", "kubectl again"):
                        with samples.timing(f"{count} objects, {name}"):
                            lab.kubectl("apply", "--server-side", "-f", file)
        lab.run("down")
