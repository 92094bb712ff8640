"""Measures what each collector costs, by recording with all of them and with one turned off.

The collectors are read from tare's own list, so a new one gets its row by itself."""

import json
import re
from dataclasses import dataclass, replace
from statistics import mean

from .lab import Lab, compare, required
from .table import Table
from .tools import PLAIN, TARE, Tool
from .workloads import COSTS, ROOT, SQLITE, Workload

# The options that stop a collector's work inside the program, if skipping it does not.
OFF_OPTIONS = {"calls": ("--no-counts",), "gpu": ("--no-gpu",)}
CASES = {"sqlite": (SQLITE, ["60"]),
         "ping-pong": (COSTS, ["ping-pong", "60000"]),
         "pipe": (COSTS, ["pipe", "300000"])}
AGAIN = replace(TARE, name="tare again")


@dataclass(frozen=True)
class CpuTime:
    program_s: float
    recorder_s: float = 0


def collector_names() -> list[str]:
    header = (ROOT / "src" / "record" / "collect" / "collector.h").read_text()
    return re.findall(r"\bX\((\w+)\)", header)


def without(name: str) -> Tool:
    return replace(TARE, name=name, prefix=("env", f"TARE_SKIP_COLLECTOR={name}", *TARE.prefix,
                                            *OFF_OPTIONS.get(name, ())))


def usual(runs: list[CpuTime]) -> CpuTime:
    """The mean of the faster half, since noise only ever adds time."""
    count = (len(runs) + 1) // 2
    return CpuTime(mean(sorted(run.program_s for run in runs)[:count]),
                   mean(sorted(run.recorder_s for run in runs)[:count]))


def time_case(lab: Lab, tools: list[Tool], workload: Workload,
              arguments: list[str]) -> dict[Tool, CpuTime]:
    def once(tool: Tool) -> CpuTime:
        total_s = lab.launch(tool, workload, arguments).cpu_s
        if tool is PLAIN:
            return CpuTime(total_s)
        run = json.loads(lab.report(tool, workload).output)["run"]
        return CpuTime(run["user"] + run["system"], total_s - run["user"] - run["system"])

    once(TARE)  # Warms the page cache and tare's cache of plans.
    results = compare([TARE, *tools], 2 * lab.rounds, once)
    return {tool: usual(required(runs)) for tool, runs in results.items()}


def measure(lab: Lab) -> list[Table]:
    baselines = {"All of tare": PLAIN, **{f"`{name}`": without(name) for name in collector_names()},
                 "Nothing (the noise)": AGAIN}
    times = [time_case(lab, list(baselines.values()), *case) for case in CASES.values()]
    table = [["CPU time added by",
              *(cell for case in CASES for cell in (f"{case}: program", "recorder"))]]
    for title, tool in baselines.items():
        table.append([title, *(f"{added_s / each[PLAIN].program_s:.1%}" for each in times
                               for added_s in (each[TARE].program_s - each[tool].program_s,
                                               each[TARE].recorder_s - each[tool].recorder_s))])
    return [table]
