"""The ways to run a workload. Another profiler is another row."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Tool:
    name: str
    prefix: tuple[str, ...]  # Goes before the workload's command, in a scratch folder.
    build_flags: tuple[str, ...] = ()  # For a tool that needs a rebuild, such as gprof's -pg.


PLAIN = Tool("plain", ())


def profilers(tare: Path) -> list[Tool]:
    run = (str(tare), "run", "-q", "-o", "bench.tare")
    return [
        # The pattern adds CPython's extension modules, which lie in the system's folders.
        Tool("tare", (*run, "--count-in", "*python*", "--")),
        Tool("tare --no-counts", (*run, "--no-counts", "--")),
    ]
