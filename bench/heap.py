"""What recording the heap costs, and how its figures compare with heaptrack's."""

import json
import os
import time
from collections import Counter
from dataclasses import replace
from pathlib import Path
from statistics import median
from typing import Any

from .lab import Lab, compare, required
from .process import proc_bytes, run
from .readers import PROFILE
from .table import Table, size
from .tools import PLAIN, TARE, Tool
from .workloads import PROGRAMS, Workload

HEAP = Workload("heap", PROGRAMS / "heap.c")
NO_MEMORY = TARE.variant("tare --no-memory", "--no-memory")
HEAPTRACK = Tool("heaptrack", ("heaptrack", "-o", "heaptrack"))
STEADY_ALLOCATIONS = 10_000_000


def clang_arguments(scale: int, folder: Path) -> list[str]:
    return ["-c", "-O2", f"-DSCALE={scale}", str(PROGRAMS / "templates.cpp"), "-o", "out.o"]


# GCC keeps most of its heap in mappings of its own, which heaptrack does not see.
CLANG = Workload("clang++", Path("/usr/bin/clang++"), short_scale=2, arguments=clang_arguments)


def under_tare(lab: Lab, workload: Workload, arguments: list[str]) -> Any:
    lab.launch(TARE, workload, arguments)
    return json.loads(run([*TARE.report, "--view", "memory"], lab.run_folder).output)


def under_heaptrack(lab: Lab, workload: Workload,
                    arguments: list[str]) -> tuple[Counter[int], Counter[str]]:
    """Returns the number of blocks of each size, and each stack's bytes at the peak."""
    lab.launch(HEAPTRACK, workload, arguments)
    run(["heaptrack_print", *map(str, lab.run_folder.glob("heaptrack.*")), "-H", "sizes",
         "-F", "stacks", "--flamegraph-cost-type", "peak"], lab.run_folder)
    sizes: Counter[int] = Counter()
    stacks: Counter[str] = Counter()
    for line in (lab.run_folder / "sizes").read_text().splitlines():
        sizes[int(line.split()[0])] += int(line.split()[1])
    for line in (lab.run_folder / "stacks").read_text().splitlines():
        stack, _, peak_bytes = line.rpartition(" ")
        stacks[stack] += int(peak_bytes)
    return sizes, stacks


def cost_table(lab: Lab) -> Table:
    results = compare([PLAIN, TARE, NO_MEMORY, HEAPTRACK], lab.rounds, lambda tool: lab.launch(
        tool, HEAP, ["steady", str(STEADY_ALLOCATIONS)]).wall_s)
    walls = {tool: median(required(each)) for tool, each in results.items()}
    return [[f"At {STEADY_ALLOCATIONS / walls[PLAIN] / 1e6:.1f} million allocations a second",
             "Wall time"],
            *([tool.name, f"{wall_s / walls[PLAIN]:.2f}x"]
              for tool, wall_s in walls.items() if tool is not PLAIN)]


def totals_table(lab: Lab) -> Table:
    table = [["Program", "Allocations", "heaptrack", "Allocated", "heaptrack", "Peak", "heaptrack"]]
    # Lua's driver otherwise has an arena of its own.
    chosen = [replace(each, name=f"{each.name} with malloc", flags=(*each.flags, "-DUSE_MALLOC"))
              if each.name == "lua" else each
              for each in lab.workloads if each.name in ("lua", "sqlite", "cpython")]
    for workload in (*chosen, CLANG):
        arguments = workload.arguments(workload.short_scale, lab.folder)
        ours = under_tare(lab, workload, arguments)["run"]
        sizes, stacks = under_heaptrack(lab, workload, arguments)
        table.append([workload.name, f"{ours['allocations']:,}", f"{sizes.total():,}",
                      size(ours["allocated_bytes"]), size(sum(a * b for a, b in sizes.items())),
                      size(ours["heap_peak_bytes"]), size(stacks.total())])
    return table


def stacks_table(lab: Lab) -> Table:
    arguments = ["mixed", "2000000"]
    rows = under_tare(lab, HEAP, arguments)["memory"]
    _, stacks = under_heaptrack(lab, HEAP, arguments)
    table = [["Function", "Peak", "Interval", "heaptrack", "Error"]]
    for row in (row for row in rows if row["where"].startswith("add_")):
        theirs = sum(peak for stack, peak in stacks.items() if row["where"] in stack)
        table.append([f"`{row['where']}`", size(row["peak"]),
                      " to ".join(map(size, row["peak_interval"])), size(theirs),
                      f"{row['peak'] / theirs - 1:+.1%}"])
    return table


def measure(lab: Lab) -> list[Table]:
    # Python then calls malloc for every object, in place of mapping arenas for them.
    os.environ["PYTHONMALLOC"] = "malloc"
    try:
        return [cost_table(lab), totals_table(lab), stacks_table(lab)]
    finally:
        del os.environ["PYTHONMALLOC"]


def measure_flood(lab: Lab) -> list[Table]:
    table = [["Allocations, with ten million blocks live", "Recorder's peak memory", "Profile"]]
    for count in (100_000_000, 1_000_000_000):
        peaks = [0]

        def poll(pid: int) -> None:
            peaks.append(proc_bytes(pid, "status", "VmHWM"))
            time.sleep(0.005)

        lab.launch(TARE, HEAP, ["flood", str(count)], poll)
        table.append([f"{count:,}", size(max(peaks)),
                      size((lab.run_folder / PROFILE).stat().st_size)])
    return [table]
