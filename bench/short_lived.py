"""Measures the slowdown of commands that start many processes or threads, or load libraries."""

import json
import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from .lab import Lab, compare, required
from .table import Table, seconds
from .tools import PERF, PLAIN, TARE, Tool
from .workloads import COSTS, PROGRAMS, ROOT, Workload

SHELL = Workload("sh", Path("/bin/sh"))
MAKE = Workload("make", Path(shutil.which("make") or "make"))
LOADER = Workload("reload", PROGRAMS / "reload.c", flags=("-ldl",))
LOOP = "i=0; while [ $i -lt 1000 ]; do /bin/true; i=$((i + 1)); done"


@dataclass(frozen=True)
class Trial:
    wall_s: float
    cpu_s: float
    estimate_s: float = 0  # The CPU time that tare says it has added.


def make_plugin(lab: Lab) -> str:
    plugin = lab.folder / "plugin.so"
    subprocess.run(["cc", "-O2", "-shared", "-fPIC", "-x", "c", "-o", plugin, "-"], check=True,
                   input=b"int twice(int x) { return 2 * x; }\n")
    return str(plugin)


def make_configure(lab: Lab) -> str:
    script = lab.folder / "configure"
    subprocess.run(["autoconf", "-o", script, PROGRAMS / "configure.ac"], cwd=lab.folder,
                   check=True)
    return str(script)


def row(lab: Lab, title: str, workload: Workload, arguments: list[str]) -> list[str]:
    def trial(tool: Tool) -> Trial:
        done = lab.launch(tool, workload, arguments)
        if tool is not TARE:
            return Trial(done.wall_s, done.cpu_s)
        health = json.loads(lab.report(tool, workload).output)["health"]
        return Trial(done.wall_s, done.cpu_s, health["overhead"] + health["recorder_cpu"])

    trial(TARE)  # Warms the page cache and tare's cache of plans.
    trials = compare([PLAIN, TARE, PERF], lab.rounds, trial)
    plain, under_tare = required(trials[PLAIN]), required(trials[TARE])
    plain_s = median(each.wall_s for each in plain)
    added_s = median(each.cpu_s for each in under_tare) - median(each.cpu_s for each in plain)
    ratios = [runs if isinstance(runs, str)
              else f"{median(each.wall_s for each in runs) / plain_s:.2f}x"
              for runs in (trials[TARE], trials[PERF])]
    return [title, seconds(plain_s), *ratios, seconds(added_s),
            seconds(median(each.estimate_s for each in under_tare))]


def measure(lab: Lab) -> list[Table]:
    build = ["-s", f"-j{os.cpu_count()}", "-f", str(PROGRAMS / "build.mk"), f"ROOT={ROOT}"]
    return [[["Command", "Without a tool", TARE.name, PERF.name, "CPU time that tare adds",
              "Its own estimate"],
             row(lab, "A shell loop of 1,000 `/bin/true`", SHELL, ["-c", LOOP]),
             row(lab, "1,000 forks", COSTS, ["fork", "1000"]),
             row(lab, "10,000 threads, one after another", COSTS, ["thread", "10000"]),
             row(lab, "3,000 × `dlopen` and `dlclose`", LOADER, [make_plugin(lab), "3000"]),
             row(lab, "A `configure` script", SHELL, [make_configure(lab)]),
             row(lab, "A parallel build", MAKE, build)]]
