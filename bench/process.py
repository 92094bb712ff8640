"""Runs commands, and measures them from the outside."""

import os
import random
import resource
import subprocess
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")

# A tracer writes hundreds of megabytes a second, so no run may go on or grow without bound.
LIMITS = ("prlimit", f"--fsize={2 << 30}", "--cpu=120", "--core=0")


class Failed(Exception):
    """A command ended badly. The message has the end of its standard error."""


@dataclass(frozen=True)
class Run:
    wall_s: float
    cpu_s: float
    output: bytes


def children_cpu_s() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run(command: list[str], folder: Path, poll: Callable[[int], None] | None = None) -> Run:
    """Runs a command in a folder, and calls poll repeatedly with its pid until it ends."""
    output, errors = folder / "stdout", folder / "stderr"
    with output.open("wb") as stdout, errors.open("wb") as stderr:
        start_s, start_cpu_s = time.perf_counter(), children_cpu_s()
        with subprocess.Popen(command, cwd=folder, stdin=subprocess.DEVNULL, stdout=stdout,
                              stderr=stderr) as process:
            while poll and process.poll() is None:
                poll(process.pid)
        wall_s = time.perf_counter() - start_s
    if process.returncode:
        said = errors.read_bytes()[-400:].decode(errors="replace").strip()
        raise Failed(f"{' '.join(command)} ended with status {process.returncode}: {said}")
    return Run(wall_s, children_cpu_s() - start_cpu_s, output.read_bytes())


def interleaved(items: Iterable[T], rounds: int) -> Iterator[T]:
    """Yields each item once a round, shuffled, so that drift in speed affects all equally."""
    order, shuffler = list(items), random.Random(0)
    for _ in range(rounds):
        yield from shuffler.sample(order, len(order))


def proc_bytes(pid: int, file: str, key: str) -> int:
    """An amount of memory from /proc. A process that has ended has none."""
    with suppress(OSError):
        for line in Path(f"/proc/{pid}/{file}").read_text().splitlines():
            if line.startswith(f"{key}:"):
                return int(line.split()[1]) * 1024
    return 0


def process_tree_bytes(pid: int) -> int:
    """The memory of a process and its descendants, with each shared page counted once."""
    total = proc_bytes(pid, "smaps_rollup", "Pss")
    with suppress(OSError):
        for children in Path(f"/proc/{pid}/task").glob("*/children"):
            total += sum(process_tree_bytes(int(child)) for child in children.read_text().split())
    return total


def cpu_s(pid: int) -> float:
    """The CPU time of a running process's own threads."""
    tasks = Path(f"/proc/{pid}/task")
    return sum(int((tasks / tid / "schedstat").read_text().split()[0])
               for tid in os.listdir(tasks)) / 1e9
