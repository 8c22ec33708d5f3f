"""The fixture `k8slab_cluster`, which gives a test a Ready cluster of its own."""

import json
import secrets
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Iterator

import pytest


def k8slab(*words: object) -> Any:
    """Runs a command, and returns its result. Its progress goes to stderr, which pytest shows after a failure."""
    done = subprocess.run(["k8slab", "--json", *map(str, words)], stdout=subprocess.PIPE, check=True)
    return json.loads(done.stdout)


@dataclass(frozen=True)
class Cluster:
    name: str
    kubeconfig: Path
    # All that `k8slab up --json` prints.
    details: dict[str, Any]


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addini("k8slab_file", "The cluster file, relative to the root folder", default="cluster.yaml")
    parser.addini("k8slab_flags", "More arguments for `k8slab up`", type="args", default=["--cache"])


@pytest.fixture
def k8slab_cluster(request: pytest.FixtureRequest, monkeypatch: pytest.MonkeyPatch) -> Iterator[Cluster]:
    """Sets KUBECONFIG and K8SLAB_CLUSTER. After a failure, the logs are in NAME-logs.tar.gz in the root folder."""
    config, name = request.config, f"test-{secrets.token_hex(4)}"
    failures, has_passed = request.session.testsfailed, False
    try:
        file = config.rootpath / config.getini("k8slab_file")
        details = k8slab("up", file, "--name", name, *config.getini("k8slab_flags"))
        monkeypatch.setenv("KUBECONFIG", details["kubeconfig"])
        monkeypatch.setenv("K8SLAB_CLUSTER", name)
        yield Cluster(name, Path(details["kubeconfig"]), details)
        has_passed = request.session.testsfailed == failures
    finally:
        if not has_passed:
            subprocess.run(["k8slab", "logs", name], cwd=config.rootpath, check=False)
        k8slab("down", name, "--yes")
