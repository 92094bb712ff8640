"""Prints how much tare slows each workload down. Run it on an otherwise idle machine."""

import argparse
import sys
import tempfile
from pathlib import Path

from .measure import measure
from .table import Results, format_table
from .tools import profilers
from .workloads import WORKLOADS


def main() -> None:
    parser = argparse.ArgumentParser(prog="python3 -m bench", description=__doc__)
    parser.add_argument("--tare", type=Path, default=Path("build/tare"), help="the profiler")
    parser.add_argument("--rounds", type=int, default=9, help="timed runs of each command")
    parser.add_argument("--only", action="append", choices=[each.name for each in WORKLOADS],
                        help="run this workload; may be repeated")
    options = parser.parse_args()
    if options.rounds < 2:
        parser.error("a spread takes at least 2 rounds")

    tools = profilers(options.tare.resolve())
    results: Results = {}
    with tempfile.TemporaryDirectory(prefix="tare-bench-") as folder:
        for workload in WORKLOADS:
            if not options.only or workload.name in options.only:
                print(f"Measuring {workload.name}", file=sys.stderr)
                results[workload.name] = measure(workload, tools, options.rounds, Path(folder))
    print(format_table(tools, results))


main()
