"""Measures tare's start-up on a tiny program and on very large ones, which do next to nothing."""

import shutil
from pathlib import Path
from statistics import median

from .lab import Lab, compare, required
from .table import Table, seconds
from .tools import NO_COUNTS, PERF, PLAIN, TARE, Tool
from .workloads import COMPILER, Workload, output_of

TRUE = Workload("true", Path("/bin/true"))
# Debian's node is a small program around libnode; other builds are one file.
NODE = Workload("node", Path(shutil.which("node") or "node"), count_in=("libnode.so",))
FIRST_TIME = TARE.variant("tare, the first time")


def row(lab: Lab, title: str, workload: Workload, arguments: list[str], rounds: int) -> list[str]:
    def wall_s(tool: Tool) -> float:
        if tool is FIRST_TIME:
            shutil.rmtree(lab.folder / "cache", ignore_errors=True)
        return lab.launch(tool, workload, arguments).wall_s

    first = compare([FIRST_TIME], lab.rounds, wall_s)
    walls = compare([PLAIN, TARE, NO_COUNTS, PERF], rounds, wall_s)
    return [title, seconds(median(required(walls.pop(PLAIN)))),
            *(each if isinstance(each, str) else seconds(median(each))
              for each in (first | walls).values())]


def rustc_rows(lab: Lab) -> list[list[str]]:
    """Measures the compiler itself, and not rustup's proxy. There is no row without Rust."""
    if not shutil.which("rustc"):
        return []
    rustc = Workload("rustc", Path(output_of("rustc", "--print", "sysroot")) / "bin" / "rustc",
                     count_in=("librustc_driver*", "libLLVM*"))
    source = lab.folder / "line.rs"
    source.write_text('fn main() { println!("hello"); }\n')
    return [row(lab, "`rustc -O` on one line", rustc, ["-O", str(source)], lab.rounds)]


def measure(lab: Lab) -> list[Table]:
    return [[["Start to saved file", "Without a tool", FIRST_TIME.name, "tare, plans cached",
              NO_COUNTS.name, PERF.name],
             row(lab, "`true`", TRUE, [], 3 * lab.rounds),
             row(lab, "cc1plus, with no work", COMPILER, COMPILER.arguments(0, lab.folder),
                 lab.rounds),
             row(lab, "`node -e 0`", NODE, ["-e", "0"], lab.rounds), *rustc_rows(lab)]]
