"""Measures the recorder's own CPU time and memory, with idle threads and over a long run."""

import subprocess
import time

from .lab import Lab
from .process import cpu_s, proc_bytes
from .table import Table, size
from .tools import TARE
from .workloads import COSTS, SQLITE

IDLE_THREADS = (1, 1000)
WINDOW_S = 5  # As long as the wait between snapshots, so that it holds one.
LONG_MARKS_S = (15, 60, 120, 300, 600)


def idle_row(lab: Lab, threads: int) -> list[str]:
    command = lab.command(TARE, COSTS, ["idle", str(threads)])
    with subprocess.Popen(command, cwd=lab.empty_run_folder(),
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as tare:
        assert tare.stdout and tare.stdout.readline() == b"ready\n"
        time.sleep(1)  # Lets the recorder take each thread's first stack.
        before_s = cpu_s(tare.pid)
        time.sleep(WINDOW_S)
        share = (cpu_s(tare.pid) - before_s) / WINDOW_S
        memory = proc_bytes(tare.pid, "status", "VmRSS")
        tare.communicate()
    return [f"{threads:,}", f"{share:.1%}", size(memory)]


def measure_idle(lab: Lab) -> list[Table]:
    return [[["Idle threads", "Recorder's share of a core", "Recorder's memory"],
             *(idle_row(lab, threads) for threads in IDLE_THREADS)]]


def measure_long(lab: Lab) -> list[Table]:
    table = [["SQLite, after", "Recorder's memory", "Snapshot", "Recorder's share of a core"]]
    endless = lab.command(TARE, SQLITE, [str(10**9)])
    with subprocess.Popen(endless, cwd=lab.empty_run_folder(), stdout=subprocess.DEVNULL) as tare:
        start_s = time.monotonic()
        try:
            for mark_s in LONG_MARKS_S:
                time.sleep(start_s + mark_s - time.monotonic())
                [snapshot] = (lab.folder / "cache/tare/snapshots").rglob("*.tare")
                table.append([f"{mark_s} s", size(proc_bytes(tare.pid, "status", "VmRSS")),
                              size(snapshot.stat().st_size), f"{cpu_s(tare.pid) / mark_s:.1%}"])
        finally:
            tare.terminate()
    return [table]
