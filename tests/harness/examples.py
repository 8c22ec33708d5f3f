"""The examples, with the image and the release that the test host has."""

from typing import Any

import yaml

from harness.lab import IMAGE, Lab
from harness.programs import EXAMPLES, KUBERNETES


def example(name: str) -> Any:
    cluster = yaml.safe_load((EXAMPLES / f"{name}.yaml").read_text().replace("files/", f"{EXAMPLES}/files/"))
    cluster |= {"name": "lab", "image": IMAGE, "disposable": True}
    cluster.setdefault("kubernetes", {})["version"] = KUBERNETES
    return cluster


def bring_up(lab: Lab, cluster: Any) -> Any:
    lab.write(yaml.safe_dump(cluster))
    result = lab.up()
    lab.run("kubeconfig", "--output", "kubeconfig")
    return result
