"""One cluster file, and the commands that a user would run on it."""

import json
import os
import subprocess
import textwrap
import time
from pathlib import Path
from typing import Any

from harness.programs import K8SLAB, KUBERNETES, Result, attempt, kubernetes_program, run, wait_for, with_environment

# The mirror stands in for Debian's image; against upstream, the scenarios use the default one.
UPSTREAM = os.environ.get("K8SLAB_UPSTREAM") == "1"
IMAGE = "ubuntu-24.04" if UPSTREAM else "debian-13"
BUSYBOX = "docker://busybox:1.37" if UPSTREAM else "docker://127.0.0.1:5000/library/busybox:1.37"


def kill_at(command: "subprocess.Popen[str]", action: str, delay: float = 0) -> list[Any]:
    """Kills a command that has --json once it begins this action, and returns its events."""
    events = []
    with command:
        assert command.stderr
        for line in command.stderr:
            events.append(json.loads(line))
            if events[-1].get("action", "").startswith(action):
                time.sleep(delay)
                command.kill()
                return events
    raise AssertionError(events)


class Lab:
    """Works in a folder of its own, which is also its home and holds its cache."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.program: tuple[object, ...] = (K8SLAB,)
        self.environment = with_environment(HOME=folder, K8SLAB_HOME=folder / "k8slab")

    def write(self, text: str, name: str = "cluster.yaml") -> Path:
        path = self.folder / name
        path.write_text(textwrap.dedent(text).lstrip())
        return path

    def edit(self, old: str, new: str, name: str = "cluster.yaml") -> None:
        text = (self.folder / name).read_text()
        assert old in text
        self.write(text.replace(old, new), name)

    def attempt(self, *words: object, **options: Any) -> Result:
        return attempt(*self.program, *words, cwd=self.folder, env=self.environment, **options)

    def run(self, *words: object, **options: Any) -> str:
        return run(*self.program, *words, cwd=self.folder, env=self.environment, **options)

    def start(self, *words: object) -> "subprocess.Popen[str]":
        """Leaves the command running, with its stderr on a pipe."""
        command = [str(word) for word in (*self.program, *words)]
        return subprocess.Popen(
            command, cwd=self.folder, env=self.environment, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
        )

    def seconds(self, *words: object) -> float:
        start = time.monotonic()
        self.run(*words)
        return time.monotonic() - start

    def secrets(self, cluster: str = "lab") -> list[bytes]:
        """A telling piece of each private key and token of the cluster."""
        stored = json.loads((self.folder / f"k8slab/state/clusters/{cluster}/secrets.json").read_text())["secrets"]
        private = [value for name, value in stored.items() if not name.endswith((".crt", ".pub"))]
        return [max(value.splitlines()[-3:], key=len).split(".")[-1].encode() for value in private]

    def json(self, *words: object, **options: Any) -> Any:
        return json.loads(self.run(*words, "--json", **options))

    def fails(self, *words: object, code: int = 1) -> str:
        """Returns the error of a command that must fail."""
        result = self.attempt(*words)
        assert result.returncode == code, result.stdout + result.stderr
        return result.stderr

    def up(self, *words: object) -> Any:
        """Shows the progress as it comes, and the time of each phase."""
        result = self.json("up", *words, stderr=None)
        print(", ".join(f"{phase['name']} {phase['seconds']:.1f}s" for phase in result["phases"]))
        print(f"up took {result['seconds']:.1f}s")
        return result

    def up_to_boot(self, *words: object) -> str:
        """For guests that only halt: everything is made and started, and then no lease comes."""
        error = self.fails("up", "--timeout", "0s", *words)
        assert "has not asked for a lease" in error, error
        return error

    def bake(self) -> None:
        """Leaves the baked image, which is there by the time that a node boots, and no cluster."""
        with self.start("up") as baking:
            assert baking.stderr and any("wait for its lease" in line for line in baking.stderr)
            baking.terminate()
        self.run("down")

    def write_small(self, more: str = "", node: str = "") -> None:
        """A cluster of one node, with more keys for the file and for the node."""
        nodes = f"nodes:\n  - {{role: control-plane, cpus: 1, {node}}}"
        self.write(f"name: lab\nkubernetes: {{version: {KUBERNETES}}}\n{nodes}\n{more}")

    def maps_its_memory(self, *cluster: str) -> bool:
        return all(node["resumed"]["memory"] == "mapped" for node in self.json("status", *cluster)["nodes"])

    def plan(self, *words: object) -> list[str]:
        return [f"{change['action']} {change['subject']}" for change in self.json("plan", *words)["changes"]]

    def ssh(self, node: str, command: str) -> str:
        return self.run("ssh", node, "--", command).strip()

    def try_kubectl(self, *words: object) -> Result:
        """Uses the file that `k8slab kubeconfig --output kubeconfig` wrote."""
        command = [
            kubernetes_program("kubectl"),
            "--kubeconfig",
            self.folder / "kubeconfig",
            "--request-timeout",
            "90s",
        ]
        return attempt(*command, *words, env=self.environment)

    def kubectl(self, *words: object) -> str:
        result = self.try_kubectl(*words)
        assert result.returncode == 0, result.stderr
        return result.stdout.strip()

    def nodes(self) -> dict[str, Any]:
        return {
            node["metadata"]["name"]: node for node in json.loads(self.kubectl("get", "nodes", "-o", "json"))["items"]
        }

    def ready_nodes(self) -> list[str]:
        return [
            name
            for name, node in self.nodes().items()
            if any(it["type"] == "Ready" and it["status"] == "True" for it in node["status"]["conditions"])
        ]

    def hello_pod(self, node: str) -> Any:
        """The pod of configs/examples/files/hello.yaml on this node."""
        listing = self.kubectl(
            "get", "pods", "-l", "app=hello", "--field-selector", f"spec.nodeName={node}", "-o", "json"
        )
        return json.loads(listing)["items"][0]

    def expect_hello(self, client: str, host: str, server: str) -> None:
        """Waits until the hello pod on the node `client` gets an answer from that on `server`, by way of `host`."""
        pod = self.hello_pod(client)["metadata"]["name"]
        command = ["exec", pod, "--", "wget", "-qO-", "-T", "10", f"http://{host}/"]
        wait_for(
            f"{server} to answer at {host}", lambda: f"hello from {server}" in self.try_kubectl(*command).stdout, 300
        )
