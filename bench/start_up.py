"""Measures tare's start-up on a tiny program and on very large ones, which do next to nothing."""

import json
import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from .lab import Lab, compare, required
from .table import Table, seconds
from .tools import NO_COUNTS, PERF, PLAIN, TARE, Tool
from .workloads import COMPILER, Workload, output_of

TRUE = Workload("true", Path("/bin/true"))
# Debian's node is a small program around libnode; other builds are one file.
NODE = Workload("node", Path(shutil.which("node") or "node"), count_in=("libnode.so",))
PYTHON = Workload("python", Path(shutil.which("python3") or "python3"))
FIRST_TIME = TARE.variant("tare, the first time")
COLUMNS = ["Start to saved file", "Without a tool", FIRST_TIME.name, "tare, with its cache",
           NO_COUNTS.name, PERF.name, "CPU time that tare adds", "Its own estimate"]


@dataclass(frozen=True)
class Trial:
    wall_s: float
    cpu_s: float
    estimate_s: float = 0  # The CPU time that tare says it has added.


def row(lab: Lab, title: str, workload: Workload, arguments: list[str], rounds: int,
        rivals: int = 0) -> list[str]:
    """Measures a command while `rivals` plain copies of it compete for the cores."""
    def trial(tool: Tool) -> Trial:
        if tool is FIRST_TIME:
            shutil.rmtree(lab.folder / "cache", ignore_errors=True)
        others = [subprocess.Popen([workload.program, *arguments]) for _ in range(rivals)]
        done = lab.launch(tool, workload, arguments)
        for other in others:
            other.wait()
        if tool is not TARE:
            return Trial(done.wall_s, done.cpu_s)
        health = json.loads(lab.report(tool, workload).output)["health"]
        return Trial(done.wall_s, done.cpu_s, health["overhead"] + health["recorder_cpu"])

    trial(PLAIN)  # Warms the page cache.
    first = compare([FIRST_TIME], lab.rounds, trial)
    os.sync()  # Otherwise the kernel would write tare's new cache out during the next runs.
    trials = first | compare([PLAIN, TARE, NO_COUNTS, PERF], rounds, trial)
    plain, under_tare = required(trials.pop(PLAIN)), required(trials[TARE])
    added_s = median(each.cpu_s for each in under_tare) - median(each.cpu_s for each in plain)
    return [title, seconds(median(each.wall_s for each in plain)),
            *(runs if isinstance(runs, str) else seconds(median(each.wall_s for each in runs))
              for runs in trials.values()),
            seconds(added_s), seconds(median(each.estimate_s for each in under_tare))]


def skipped(title: str, reason: str) -> list[str]:
    return [title, reason, *[""] * (len(COLUMNS) - 2)]


def rustc_row(lab: Lab) -> list[str]:
    """Measures the compiler itself, and not rustup's proxy."""
    title = "`rustc -O` on one line"
    if not shutil.which("rustc"):
        return skipped(title, "needs Rust")
    rustc = Workload("rustc", Path(output_of("rustc", "--print", "sysroot")) / "bin" / "rustc",
                     count_in=("librustc_driver*", "libLLVM*"))
    source = lab.folder / "line.rs"
    source.write_text('fn main() { println!("hello"); }\n')
    return row(lab, title, rustc, ["-O", str(source)], 3 * lab.rounds)


def torch_row(lab: Lab) -> list[str]:
    title = "`import torch`, with every core busy"
    arguments = ["-E", "-c", "import torch"]  # Our PYTHONHOME is for another Python.
    if subprocess.run([PYTHON.program, *arguments], capture_output=True, check=False).returncode:
        return skipped(title, "needs PyTorch")
    return row(lab, title, PYTHON, arguments, lab.rounds, rivals=len(os.sched_getaffinity(0)))


def measure(lab: Lab) -> list[Table]:
    return [[COLUMNS,
             row(lab, "`true`", TRUE, [], 3 * lab.rounds),
             row(lab, "cc1plus, with no work", COMPILER, COMPILER.arguments(0, lab.folder),
                 3 * lab.rounds),
             row(lab, "`node -e 0`", NODE, ["-e", "0"], lab.rounds),
             rustc_row(lab), torch_row(lab)]]
