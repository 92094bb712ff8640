"""What else each tool costs: start-up, memory, disk, and the wait for its report."""

import time
from pathlib import Path

from .lab import Lab, compare
from .process import process_tree_bytes
from .table import Table, seconds, size
from .tools import PLAIN, Tool
from .workloads import COMPILER, SELECT, Workload

POLL_S = 0.005


def disk_bytes(path: Path) -> int:
    return sum(map(disk_bytes, path.iterdir())) if path.is_dir() else path.stat().st_size


def peak_bytes(lab: Lab, tool: Tool, workload: Workload, scale: int) -> int:
    readings = [0]

    def poll(pid: int) -> None:
        readings.append(process_tree_bytes(pid))
        time.sleep(POLL_S)

    lab.record(tool, workload, scale, poll)
    return max(readings)


def footprint(lab: Lab, workload: Workload) -> Table:
    samplers = [PLAIN, *(tool for tool in lab.tools if not tool.is_tracer)]
    start_up_s = (lab.start_up_s(samplers, workload, lab.rounds)
                  | lab.start_up_s((tool for tool in lab.tools if tool.is_tracer), workload, 1))
    plain_bytes = {scale: peak_bytes(lab, PLAIN, workload, scale)
                   for scale in (workload.scale, workload.short_scale)}

    def cells(tool: Tool) -> list[str]:
        scale = workload.short_scale if tool.is_tracer else workload.scale
        added_bytes = peak_bytes(lab, tool, workload, scale) - plain_bytes[scale]
        return [seconds(start_up_s[tool] - start_up_s[PLAIN]) if tool in start_up_s else "fails",
                size(added_bytes), size(disk_bytes(lab.run_folder / tool.file)),
                seconds(lab.report(tool, workload).wall_s)]

    return [[f"On {workload.name}", "Start-up added", "Memory added", "File", "Time to the report"],
            *([tool.name, *([each] if isinstance(each, str) else each[0])]
              for tool, each in compare(lab.tools, 1, cells).items())]


def measure(lab: Lab) -> list[Table]:
    return [footprint(lab, workload) for workload in (SELECT, COMPILER)
            if workload in lab.workloads]
