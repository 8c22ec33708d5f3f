"""Measurements by name, each taken any number of times."""

import contextlib
import statistics
import time
from collections import defaultdict
from typing import Callable, Iterator

from qemu_cpu import qemu_cpu


class Samples:
    def __init__(self) -> None:
        self.values: dict[str, list[float]] = defaultdict(list)
        self.qemu_seconds: dict[str, list[float]] = defaultdict(list)

    def add(self, name: str, value: float) -> None:
        print(f"  {name}: {value:.2f}")
        self.values[name].append(value)

    @contextlib.contextmanager
    def timing(self, name: str) -> Iterator[Callable[[str], None]]:
        """Gives a function that records the time since its last call as a phase."""
        start = last = time.monotonic()

        def step(phase: str) -> None:
            nonlocal last
            before, last = last, time.monotonic()
            self.add(f"{name}/{phase}", last - before)

        with qemu_cpu() as used:
            yield step
            self.add(name, time.monotonic() - start)
            self.qemu_seconds[name].append(used())

    def medians(self) -> dict[str, float]:
        return {name: statistics.median(values) for name, values in self.values.items()}
