"""The CPU time that the test host's QEMUs use. It wanders less than the wall time."""

import contextlib
import os
import threading
from pathlib import Path
from typing import Callable, Iterator


def cpu_seconds_by_process() -> dict[str, float]:
    found = {}
    for path in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            name, rest = path.read_text().rsplit(")", 1)
            if "(qemu-system" in name:
                found[path.parent.name] = sum(map(int, rest.split()[11:13])) / os.sysconf("SC_CLK_TCK")
    return found


@contextlib.contextmanager
def qemu_cpu() -> Iterator[Callable[[], float]]:
    """Gives a function that tells the seconds used so far. A QEMU that has ended counts as it was last seen."""
    before = cpu_seconds_by_process()
    seen = dict(before)
    ended = threading.Event()

    def used() -> float:
        seen.update(cpu_seconds_by_process())
        return sum(seen.values()) - sum(before.values())

    def watch() -> None:
        while not ended.wait(0.5):
            seen.update(cpu_seconds_by_process())

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield used
    finally:
        ended.set()
