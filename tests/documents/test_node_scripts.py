"""The scripts that run on the nodes, with a stand-in for the program that they drive."""

import pytest

from harness.lab import Lab
from harness.programs import PROJECT, attempt


@pytest.mark.parametrize(
    "error, calls",
    [
        ("unable to fetch the kubeadm-config ConfigMap", ["join", "join"]),
        ("cannot get Node", ["join", "join --ignore-preflight-errors=FileAvailable--etc-kubernetes-pki-ca.crt"]),
        ("port 10250 is in use", ["join"]),
    ],
)
def test_kubeadm_is_run_again_only_where_it_had_started_nothing(lab: Lab, error: str, calls: list[str]) -> None:
    lab.write(f'echo "$*" >> calls; [ "$(wc -l < calls)" -gt 1 ] || {{ echo {error} >&2; exit 1; }}', "kubeadm")
    result = attempt("bash", PROJECT / "bootstrap/kubeadm/node/patiently.sh", "sh", "kubeadm", "join", cwd=lab.folder)
    assert (lab.folder / "calls").read_text().splitlines() == calls
    assert (result.returncode == 0) == (len(calls) == 2) and error in result.stdout
