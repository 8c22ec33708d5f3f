"""What the mirror cannot make of distribution packages, and has only if the tester supplies it in K8SLAB_EXTRAS."""

import os
from pathlib import Path

import pytest

from harness.lab import UPSTREAM

CRIO = "files/storage.googleapis.com/cri-o/artifacts/cri-o.*.tar.gz"
CRICTL = "files/github.com/kubernetes-sigs/cri-tools/releases/download/*/crictl-*.tar.gz"


def can_get(pattern: str) -> bool:
    """The pattern is a glob within the folder of extras."""
    folder = os.environ.get("K8SLAB_EXTRAS", "")
    return UPSTREAM or (folder != "" and any(Path(folder).glob(pattern)))


def needs(*patterns: str) -> None:
    if lacking := [pattern for pattern in patterns if not can_get(pattern)]:
        pytest.skip(f"needs K8SLAB_UPSTREAM=1, or a folder in K8SLAB_EXTRAS with {', '.join(lacking)}")
