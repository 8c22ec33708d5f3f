"""What k8slab itself costs, with no guest to wait for."""

import functools
import random
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from harness import libvirt
from harness.lab import Lab, kill_at
from harness.programs import KUBERNETES, run
from harness.small_mirror import halting_disk
from samples import Samples


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_arguments: Any) -> None:
        pass


def measure_scaling(lab: Lab, samples: Samples, rounds: int) -> None:
    """Everything that `up` does until it starts the machines, and then `down`. One node shows the fixed cost."""
    # Small machines, so that any host has the memory; and a disk that claims to have been baked.
    (lab.folder / "halts.img").write_bytes(halting_disk(text="k8slab-bake: done"))
    for count in (1,) + (1, 5, 50) * rounds:
        nodes = f"[{{role: control-plane}}, {{role: machine, count: {count - 1}, cpus: 1, memory: 64}}]"
        lab.write(f"name: many\nimage: halts.img\nkubernetes: {{version: {KUBERNETES}}}\nnodes: {nodes}")
        events = kill_at(lab.start("up", "--json"), "start")
        seconds = sum(event["seconds"] for event in events if event["event"] == "phase")
        seconds += lab.seconds("down")
        assert libvirt.everything() == set()
        samples.add(f"{count} nodes", seconds)
    libvirt.clear()


def measure_unpacking(lab: Lab, samples: Samples, rounds: int) -> None:
    """A raw disk like Talos's: mostly zeros, around data that packs to about half."""
    with (lab.folder / "disk.raw").open("wb") as disk:
        disk.write(halting_disk())
        disk.write(random.Random(1).randbytes(64 << 20).hex().encode())
        disk.truncate(1 << 30)
    run("xz", "-0", "--force", lab.folder / "disk.raw")
    with ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(QuietHandler, directory=str(lab.folder))) as server:
        threading.Thread(target=server.serve_forever).start()
        url = f"http://127.0.0.1:{server.server_port}/disk.raw.xz"
        lab.write(f"name: lab\ndistro: talos\nimage: {url}")
        try:
            for _ in range(rounds):
                with samples.timing("curl | xz -d"):
                    run("sh", "-c", f"curl --silent --fail {url} | xz -d > unpacked", cwd=lab.folder)
                (lab.folder / "unpacked").unlink()
                lab.run("images", "prune", "--all")
                samples.add("images pull", lab.seconds("images", "pull"))
        finally:
            server.shutdown()
