"""Measures how often tare's interval contains the true share, with and without perf events."""

import json
import statistics
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from .lab import Lab
from .process import interleaved, run
from .readers import PROFILE
from .table import Table
from .tools import PERF, TARE
from .workloads import DRIVERS, SELECT, Workload

RHYTHMS = Workload("rhythms", DRIVERS / "rhythms.c", flags=("-pthread",))
FORBID_PERF = Workload("forbid-perf", DRIVERS / "forbid-perf.c")
RUNS_PER_ROUND = 2
REFERENCE_RUNS = 5
LEAST_SHARE = 0.01  # The summary prints no smaller ones.

# Takes the program's output and the run's CPU time, and gives each function's true share.
Truth = Callable[[str, float], dict[str, float]]


@dataclass(frozen=True)
class Case:
    name: str
    workload: Workload
    arguments: str


CASES = (
    Case("select", SELECT, str(SELECT.scale)),
    Case("50 Hz loop, 4 ms of work", RHYTHMS, "loop 20000 4000 100"),
    Case("60 Hz loop, 7 ms of work", RHYTHMS, "loop 16667 7000 100"),
    Case("250 Hz loop, 1 ms of work", RHYTHMS, "loop 4000 1000 500"),
    Case("1 kHz loop, 0.4 ms of work", RHYTHMS, "loop 1000 400 2000"),
    Case("A thread for each frame, at 50 Hz", RHYTHMS, "spawn 20000 5000 100"),
    Case("Three threads, bursts at random", RHYTHMS, "random 5000 1000 300"),
)


@dataclass(frozen=True)
class Judged:
    holds: bool
    width: float
    error: float


def by_own_clocks(output: str, cpu_s: float) -> dict[str, float]:
    return {name: float(seconds) / cpu_s for name, seconds in map(str.split, output.splitlines())}


def by_perf(lab: Lab, case: Case) -> Truth:
    """Takes the true shares from perf on the unmodified binary, at a high sampling rate."""
    rounds = []
    for _ in range(REFERENCE_RUNS):
        lab.launch(PERF.densely(), case.workload, case.arguments.split())
        rounds.append(lab.shares(PERF, case.workload))
    shares = {name: statistics.mean(each.get(name, 0) for each in rounds) / 100
              for name in set().union(*rounds)}
    return lambda output, cpu_s: shares


def judge(rows: list[dict[str, Any]], truth: dict[str, float]) -> list[Judged]:
    """A function with too few samples has no row in the summary, and so no interval."""
    judged = []
    for row in rows:
        if row["name"] in truth and row["share"] >= LEAST_SHARE and row["share_interval"]:
            (low, high), share = row["share_interval"], truth[row["name"]]
            judged.append(Judged(low <= share <= high, high - low, abs(row["share"] - share)))
    return judged


def try_once(lab: Lab, case: Case, wrapper: list[str], truth: Truth) -> list[Judged]:
    command = lab.command(TARE, case.workload, case.arguments.split())
    output = run([*wrapper, *command], lab.empty_run_folder()).output.decode()
    report = run(["tare", "report", "--format", "json", PROFILE], lab.run_folder).output
    rows = json.loads(report)["functions"]
    return judge(rows, truth(output, sum(row["self"] for row in rows)))


def cells(judged: list[Judged]) -> list[str]:
    if not judged:
        return ["none printed", "", ""]
    held = sum(each.holds for each in judged)
    return [f"{100 * held / len(judged):.0f}% of {len(judged)}",
            f"{100 * statistics.median(each.width for each in judged):.0f}",
            f"{100 * statistics.median(each.error for each in judged):.1f}"]


def measure(lab: Lab) -> list[Table]:
    wrappers: dict[str, list[str]] = {
        "allowed": [], "forbidden": [str(FORBID_PERF.binary(lab.folder))]}
    truths = {case: by_perf(lab, case) if case.workload is SELECT else by_own_clocks
              for case in CASES}
    judged: dict[tuple[Case, str], list[Judged]] = {
        (case, perf): [] for case in CASES for perf in wrappers}
    for case, perf in interleaved(judged, RUNS_PER_ROUND * lab.rounds):
        judged[case, perf] += try_once(lab, case, wrappers[perf], truths[case])
    table = [["Intervals that hold", *(heading for perf in wrappers
                                       for heading in (f"perf {perf}", "Width", "Error"))]]
    for case in CASES:
        table.append([case.name,
                      *(cell for perf in wrappers for cell in cells(judged[case, perf]))])
    table.append(["**All**", *(cell for perf in wrappers for cell in cells(
        [each for case in CASES for each in judged[case, perf]]))])
    return [table]
