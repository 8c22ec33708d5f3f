"""Ports that stay open after `up` has ended. The guest only halts, so a server of the test's has its address."""

import contextlib
import os
import random
import shutil
import signal
import socket
from concurrent.futures import ThreadPoolExecutor

from harness import libvirt
from harness.echo import echoing
from harness.guests import accepts, forwarding, port_keeper, standing_in_for
from harness.lab import Lab
from harness.programs import wait_for

NODE = "10.17.3.10"
NETWORK = "networks: [{cidr: 10.17.3.0/24}]\n"


def exchange(port: int, data: bytes, host: str = "127.0.0.1") -> bytes:
    with socket.create_connection((host, port), timeout=60) as client, ThreadPoolExecutor() as pool:
        answer = pool.submit(client.makefile("rb").read)
        client.sendall(data)
        client.shutdown(socket.SHUT_WR)
        return answer.result()


def test_ports_carry_data_and_a_thousand_connections_until_down(lab: Lab) -> None:
    lab.write_small(NETWORK + "ports: ['18080:30080', {port: 30080, local: 0, address: '::1'}, '18081:9']")
    lab.program = ("prlimit", "--nofile=1024:", *lab.program)
    lab.up_to_boot()
    fixed, free, _ = lab.json("status")["ports"]
    assert fixed == {"address": "127.0.0.1", "port": 18080, "target": f"{NODE}:30080", "name": "lab-cp-0:30080"}
    keeper = port_keeper(lab)
    assert keeper
    with standing_in_for(NODE), echoing(NODE, 30080):
        data = random.Random(1).randbytes(20 << 20)
        assert exchange(18080, data) == data + b"bye"
        assert exchange(free["port"], b"six", "::1") == b"sixbye"
        assert exchange(18081, b"") == b"", "a target that refuses"
        with forwarding(lab, "0:cp-0:30080") as (port,):
            assert exchange(port, b"good") == b"goodbye"

        threads, descriptors = len(os.listdir(keeper / "task")), len(os.listdir(keeper / "fd"))
        with contextlib.ExitStack() as stack:
            clients = [stack.enter_context(socket.create_connection(("127.0.0.1", 18080), 60)) for _ in range(1000)]
            lab.up_to_boot()
            for number, client in enumerate(clients):
                client.sendall(b"%04d" % number)
            assert [int(client.recv(4)) for client in clients] == list(range(1000))
            assert len(os.listdir(keeper / "task")) == threads == 4
        wait_for("the connections to end", lambda: len(os.listdir(keeper / "fd")) <= descriptors)
    lab.run("down")
    assert not accepts("127.0.0.1", 18080) and libvirt.leftovers() == set()
    wait_for("the keeper to end", lambda: not port_keeper(lab))


def test_ports_follow_the_file_and_the_clusters_life(lab: Lab) -> None:
    lab.write_small(NETWORK + "registry: true\nports: ['18080:api']")
    with socket.create_server(("127.0.0.1", 5001)):
        assert "cannot listen on 127.0.0.1:5001" in (error := lab.fails("up")) and "registry: {port: N}" in error
    assert libvirt.everything() == set()
    lab.up_to_boot()
    authority = lab.folder / ".config/containers/certs.d/localhost:5001/k8slab-lab.crt"
    assert lab.json("status")["registry"] == "localhost:5001" and "BEGIN CERTIFICATE" in authority.read_text()
    assert "open ports" not in lab.plan()

    os.kill(int(port_keeper(lab).name), signal.SIGKILL)
    wait_for("its lock to go", lambda: lab.json("status")["ports"] == [])
    assert "open ports" in lab.plan()
    lab.edit("18080", "18081")
    lab.up_to_boot()
    assert accepts("127.0.0.1", 18081) and not accepts("127.0.0.1", 18080)
    lab.run("stop", "--timeout", "0s")
    assert not accepts("127.0.0.1", 18081) and not authority.parent.exists()

    lab.up_to_boot()
    shutil.rmtree(lab.folder / "k8slab/state")
    wait_for("the keeper to end with its folder", lambda: not port_keeper(lab))
