"""Runs workloads under tools, in a scratch folder."""

import shutil
import statistics
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from .process import LIMITS, Failed, Run, in_turn, run
from .readers import Shares, Symbols
from .tools import PLAIN, RUNS, Tool
from .workloads import Workload

T = TypeVar("T")


class Unable(Exception):
    """A tool has no figure for a workload. The message fits a table's cell."""


@dataclass
class Lab:
    folder: Path
    rounds: int
    tools: list[Tool]
    workloads: list[Workload]
    # For the plot: by part, tool and workload.
    points: dict[str, dict[str, dict[str, float]]] = field(default_factory=dict)
    outputs: dict[tuple[Workload, int], bytes] = field(default_factory=dict)
    symbols: dict[Path, Symbols] = field(default_factory=dict)

    def command(self, tool: Tool, workload: Workload, arguments: list[str]) -> list[str]:
        if tool.build_flags and not workload.has_source:
            raise Unable("needs a rebuild")
        if tool.needs_symbols and not workload.has_symbols:
            raise Unable("needs symbols")
        count_in = [f"--count-in={glob}" for glob in workload.count_in if tool.takes_count_in]
        binary = workload.binary(self.folder, tool.build_flags)
        return [*tool.prefix, *count_in, str(binary), *arguments]

    def empty_desk(self) -> Path:
        """The folder for the next run, without the profile of the last."""
        shutil.rmtree(self.desk, ignore_errors=True)
        self.desk.mkdir()
        return self.desk

    @property
    def desk(self) -> Path:
        return self.folder / "desk"

    def launch(self, tool: Tool, workload: Workload, arguments: list[str],
               watch: Callable[[int], None] | None = None) -> Run:
        limits = LIMITS if tool.is_tracer else ()
        return run([*limits, *self.command(tool, workload, arguments)], self.empty_desk(), watch)

    def record(self, tool: Tool, workload: Workload, scale: int,
               watch: Callable[[int], None] | None = None) -> Run:
        """Runs a workload, and checks that the tool has not changed what it prints."""
        arguments = workload.arguments(scale, self.folder)
        if (workload, scale) not in self.outputs:
            self.outputs[workload, scale] = self.launch(PLAIN, workload, arguments).output
        done = self.launch(tool, workload, arguments, watch)
        if done.output != self.outputs[workload, scale] * (2 if tool.name == RUNS.name else 1):
            raise Unable("changes the output")
        return done

    def report(self, tool: Tool, workload: Workload) -> Run:
        """Runs the tool's report on what it has just recorded."""
        binary = workload.binary(self.folder, tool.build_flags)
        return run([word.format(binary=binary) for word in tool.report], self.desk)

    def shares(self, tool: Tool, workload: Workload) -> Shares:
        """What the tool says of the run that it has just recorded."""
        assert tool.read
        binary = workload.binary(self.folder, tool.build_flags)
        if binary not in self.symbols:
            self.symbols[binary] = Symbols(binary)
        report = self.report(tool, workload).output.decode(errors="replace")
        if not (shares := self.symbols[binary].shares(tool.read(report, self.desk))):
            raise Unable("names nothing")
        return shares

    def start_up_s(self, tools: Iterable[Tool], workload: Workload,
                   rounds: int) -> dict[Tool, float]:
        """The median time of a run that has no work to do, for each tool that manages it."""
        walls = compare(tools, rounds, lambda tool: self.record(tool, workload, 0).wall_s)
        return {tool: statistics.median(each) for tool, each in walls.items()
                if not isinstance(each, str)}


def compare(tools: Iterable[Tool], rounds: int,
            measure: Callable[[Tool], T]) -> dict[Tool, list[T] | str]:
    """Measures the tools in turn. Each gets a result for every round, or the reason for none."""
    results: dict[Tool, list[T] | str] = {tool: [] for tool in tools}
    for tool in in_turn(results, rounds):
        if isinstance(so_far := results[tool], str):
            continue
        try:
            so_far.append(measure(tool))
        except Unable as reason:
            results[tool] = str(reason)
        except Failed as failure:
            print(failure, file=sys.stderr)
            results[tool] = "fails"
    return results


def needed(result: list[T] | str) -> list[T]:
    """A result that the others are measured against."""
    if isinstance(result, str):
        raise Failed(f"the run to compare with {result}")
    return result
