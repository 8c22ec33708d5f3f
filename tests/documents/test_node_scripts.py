"""The scripts that run on the nodes, with a stand-in for the program that they drive."""

import os
import subprocess
import time
import tty

import pytest

from harness.lab import Lab
from harness.programs import PROJECT, attempt

ETCD_STEP = "error creating local etcd static pod manifest file"
JOIN_SOME = "join --skip-phases wait-control-plane"


@pytest.mark.parametrize(
    "error, calls",
    [
        ("unable to fetch the kubeadm-config ConfigMap", ["join", "join"]),
        ("cannot get Node", ["join", "join --ignore-preflight-errors=FileAvailable--etc-kubernetes-pki-ca.crt"]),
        ("port 10250 is in use", ["join"]),
        (
            f"{ETCD_STEP}: context deadline exceeded",
            [JOIN_SOME, f"{JOIN_SOME} --skip-phases=preflight,check-etcd,kubelet-start"],
        ),
        (f"{ETCD_STEP}: context deadline exceeded", ["join"]),
        (f"{ETCD_STEP}: no space left on device", [JOIN_SOME]),
    ],
)
def test_kubeadm_is_run_again_only_after_a_late_answer(lab: Lab, error: str, calls: list[str]) -> None:
    lab.write(f'echo "$*" >> calls; [ "$(wc -l < calls)" -gt 1 ] || {{ echo {error} >&2; exit 1; }}', "kubeadm")
    patiently = PROJECT / "bootstrap/kubeadm/node/patiently.sh"
    result = attempt("bash", patiently, "sh", "kubeadm", *calls[0].split(), cwd=lab.folder)
    assert (lab.folder / "calls").read_text().splitlines() == calls
    assert (result.returncode == 0) == (len(calls) == 2) and error in result.stdout


@pytest.mark.parametrize("cut", [1, 9])
def test_agent_loses_nothing_of_a_request_that_outlasts_its_wait(lab: Lab, cut: int) -> None:
    """A pseudo-terminal stands for its port, and a function for `date`."""
    host, port = os.openpty()
    tty.setraw(port)
    script = (PROJECT / "cloudinit/agent/agent.sh").read_text()
    script = script.replace("/dev/virtio-ports/org.k8slab.agent", os.ttyname(port))
    command = ["bash", "-c", 'date() { echo "date $*" >&2; }\n' + script]
    with subprocess.Popen(command) as agent, open(host, "r+b", buffering=0) as channel:
        try:
            assert channel.readline() == b"ready\n"
            request = b"1798712345.5 \n"
            channel.write(request[:cut])
            # As on a node that is short of CPU. A longer sleep changes nothing.
            time.sleep(1)
            channel.write(request[cut:])
            answers = (line for line in channel if line != b"ready\n")
            assert [next(answers), next(answers)] == [b"date --set @1798712345.5\n", b"done\n"]
        finally:
            agent.kill()
            os.close(port)


def test_agent_runs_a_script_whole_and_tells_of_its_failure(lab: Lab) -> None:
    host, port = os.openpty()
    tty.setraw(port)
    script = (PROJECT / "cloudinit/agent/agent.sh").read_text()
    script = script.replace("/dev/virtio-ports/org.k8slab.agent", os.ttyname(port))
    with subprocess.Popen(["bash", "-c", script]) as agent, open(host, "r+b", buffering=0) as channel:
        try:
            answers = (line for line in channel if line != b"ready\n")
            channel.write(rb"""run a='one  two'\necho "$a" '\\n'\nexit 3""" + b"\n")
            assert [next(answers), next(answers)] == [b"one  two \\n\n", b"failed\n"]
            channel.write(b"run true\n")
            assert next(answers) == b"done\n"
        finally:
            agent.kill()
            os.close(port)
