"""The example with a chart and a kustomization, on a node that can reach no registry."""

import json

from harness import libvirt
from harness.guests import fetch
from harness.lab import IMAGE, Lab
from harness.programs import EXAMPLES, KUBERNETES, run, tool_folder, wait_for

SETTINGS = f"""
image: {IMAGE}
disposable: true
kubernetes: {{version: {KUBERNETES}}}
networks: [{{name: main, mode: route, cidr: 10.17.3.0/24}}]
nodes: [{{role: control-plane}}]
"""


def releases(lab: Lab) -> list[tuple[str, str, str]]:
    listing = run(tool_folder("helm") / "helm", "list", "-A", "-ojson", "--kubeconfig", lab.folder / "kubeconfig")
    return [(it["name"], it["revision"], it["status"]) for it in json.loads(listing)]


def expect_greeting(lab: Lab, greeting: str) -> None:
    wait_for("the shop", lambda: fetch("10.17.3.10", 30081).strip() == greeting)
    wait_for("its visitor", lambda: greeting in lab.try_kubectl("logs", "deployment/visitor").stdout, 300)


def test_own_software(lab: Lab) -> None:
    (lab.folder / "files").symlink_to(EXAMPLES / "files")
    example = (EXAMPLES / "own-software.yaml").read_text() + SETTINGS
    lab.write(example)
    lab.up()
    lab.run("kubeconfig", "--output", "kubeconfig")
    assert releases(lab) == [("shop", "1", "deployed")]
    assert lab.kubectl("logs", "-n", "shop", "job/shop-migrate") == "migrated"
    expect_greeting(lab, "hello")
    assert "Pulling" not in lab.kubectl("get", "events", "-A", "-o", "jsonpath={.items[*].reason}")

    lab.edit("values: {", "values: {migration: 'echo no such table; exit 3', ")
    error = lab.fails("up")
    print(error)
    assert "the hook Job shop-migrate did not succeed" in error and "exited with code 3" in error
    assert "BackoffLimitExceeded" in error and "| no such table" in error

    lab.write(example)
    assert lab.plan("--var", "greeting=ahoy") == ["apply chart shop/shop"]
    lab.up("--var", "greeting=ahoy")
    assert releases(lab) == [("shop", "3", "deployed")]
    expect_greeting(lab, "ahoy")

    lab.write(example.split("addons:")[0] + SETTINGS)
    lab.up("--yes")
    assert releases(lab) == []
    assert "shop" not in lab.kubectl("get", "namespaces,all", "-A", "-o", "name")
    wait_for("the visitor to go", lambda: "visitor" not in lab.kubectl("get", "all,configmaps", "-o", "name"))
    lab.run("down")
    assert libvirt.leftovers() == set()
