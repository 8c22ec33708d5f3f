"""The process behind `ports`, beside socat. A server of the benchmark's has the address of a guest that only halts."""

import contextlib
import os
import socket

from harness.echo import echoing
from harness.guests import accepts, port_keeper, standing_in_for
from harness.lab import Lab
from harness.programs import run, serving, wait_for
from harness.small_mirror import halting_disk
from samples import Samples

NODE = "10.17.3.10"
RELAYS = {"k8slab": (18080, 18081), "socat": (18082, 18083)}


def send_two_gib(port: int) -> None:
    """The sink ends the connection once it has read everything."""
    with socket.create_connection(("127.0.0.1", port)) as client:
        block = bytes(1 << 20)
        for _ in range(2048):
            client.sendall(block)
        client.shutdown(socket.SHUT_WR)
        client.recv(1)


def talk_on_a_thousand(port: int, stack: contextlib.ExitStack) -> None:
    clients = [stack.enter_context(socket.create_connection(("127.0.0.1", port))) for _ in range(1000)]
    for client in clients:
        client.sendall(b"x")
    assert all(client.recv(1) == b"x" for client in clients)


def measure_forwarding(lab: Lab, samples: Samples, rounds: int) -> None:
    (lab.folder / "halts.img").write_bytes(halting_disk(text="k8slab-bake: done"))
    lab.write_small("image: halts.img\nnetworks: [{cidr: 10.17.3.0/24}]\nports: ['18080:9', '18081:7']")
    lab.up_to_boot()
    keeper = port_keeper(lab)
    assert keeper
    socat, listening = ("socat", "-b131072"), "fork,reuseaddr,backlog=2048"
    with contextlib.ExitStack() as servers:
        servers.enter_context(standing_in_for(NODE))
        servers.enter_context(echoing(NODE, 7))
        log = lab.folder / "socat.log"
        servers.enter_context(serving([*socat, "-u", f"TCP-LISTEN:9,bind={NODE},{listening}", "/dev/null"], log))
        for local, port in zip(RELAYS["socat"], (9, 7)):
            relay = [*socat, "-t60", f"TCP-LISTEN:{local},bind=127.0.0.1,{listening}", f"TCP:{NODE}:{port}"]
            servers.enter_context(serving(relay, log))
            wait_for("socat", lambda: accepts(NODE, port) and accepts("127.0.0.1", local))
        for _ in range(rounds):
            for name, (sink, echo) in RELAYS.items():
                with samples.timing(f"2 GiB, {name}"):
                    send_two_gib(sink)
                with contextlib.ExitStack() as clients:
                    with samples.timing(f"1,000 connections, {name}"):
                        talk_on_a_thousand(echo, clients)
                    if name == "k8slab":
                        print(f"  threads: {len(os.listdir(keeper / 'task'))}")
                wait_for("socat's children to end", lambda: int(run("pgrep", "--count", "-x", "socat")) <= 3)
    lab.run("down")
