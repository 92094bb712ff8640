"""What a tool adds to one call, thread, fork or exec."""

from collections.abc import Iterable
from statistics import median

from .lab import Lab, compare, required
from .table import Table, seconds
from .tools import NO_COUNTS, PERF, PLAIN, RUNS, TARE, Tool
from .workloads import COSTS

TIMED = TARE.variant("tare --time", "--time", "callee")
CALLS, SLOW_CALLS = 30_000_000, 1_000_000
PROCESS_EVENTS = (("thread", "Start and join a thread", 1000), ("fork", "Fork and wait", 200),
                  ("exec", "Spawn `true` and wait", 100))
WAIT_EVENTS = (("ping-pong", "One turn of a ping-pong of condition variables", 400_000),
               ("lock", "Lock and unlock a free mutex", 20_000_000),
               ("pipe", "Write a byte to a pipe, and read it", 500_000))
SYSTEM_CALLS = (("write", "Write 7 bytes to a file", 500_000),
                ("print", "Print a line to a line-buffered file", 500_000),
                ("write-null", "Write 7 bytes to `/dev/null`", 2_000_000))
STRACE = Tool("strace -c", ("strace", "-c", "-o", "/dev/null"))


def each_s(lab: Lab, tools: Iterable[Tool], operation: str,
           count: int) -> dict[Tool, list[float] | str]:
    def once(tool: Tool) -> float:
        repeats = min(count, SLOW_CALLS) if tool.is_tracer or tool is TIMED else count
        return float(lab.launch(tool, COSTS, [operation, str(repeats)]).output) / 1e9

    return compare([PLAIN, *tools], lab.rounds, once)


def added_s(results: dict[Tool, list[float] | str]) -> dict[Tool, float | str]:
    plain_s = median(required(results[PLAIN]))
    return {tool: each if isinstance(each, str) else median(each) - plain_s
            for tool, each in results.items() if tool is not PLAIN}


def cell(added: float | str) -> str:
    return added if isinstance(added, str) else seconds(added)


def call_table(lab: Lab) -> Table:
    counters = [tool for tool in lab.tools if tool.takes_count_in and tool is not RUNS
                or tool.build_flags or tool.is_tracer]
    added = added_s(each_s(lab, [*counters, TIMED], "call", CALLS))
    clocks_s = median(required(each_s(lab, [], "rdtsc", SLOW_CALLS)[PLAIN]))
    return [["One call", "Added", f"In pairs of `rdtsc` ({seconds(clocks_s)})"],
            *([tool.name, cell(each), "" if isinstance(each, str) else f"{each / clocks_s:.2f}"]
              for tool, each in added.items())]


def process_table(lab: Lab) -> Table:
    tools = [tool for tool in (TARE, NO_COUNTS, PERF) if tool in lab.tools]
    table = [["One event", "Without a tool", *(f"{tool.name} adds" for tool in tools)]]
    for operation, title, count in PROCESS_EVENTS:
        results = each_s(lab, tools, operation, count)
        table.append([title, seconds(median(required(results[PLAIN]))),
                      *map(cell, added_s(results).values())])
    return table


def measure_waits(lab: Lab) -> list[Table]:
    """What it costs to follow waits and wakeups, for the critical path."""
    table = [["One event", "Without a tool", "Under tare", "Ratio"]]
    for operation, title, count in WAIT_EVENTS:
        results = each_s(lab, [TARE], operation, count)
        plain_s, under_s = (median(required(results[tool])) for tool in (PLAIN, TARE))
        table.append([title, seconds(plain_s), seconds(under_s), f"{under_s / plain_s:.2f}x"])
    return [table]


def measure_system_calls(lab: Lab) -> list[Table]:
    """What it costs to count system calls. strace gets a shorter loop, since it is so slow."""
    table = [["One system call", "Without a tool", TARE.name, STRACE.name]]
    for operation, title, count in SYSTEM_CALLS:
        results = each_s(lab, [TARE], operation, count)
        results[STRACE] = each_s(lab, [STRACE], operation, count // 50)[STRACE]
        plain_s = median(required(results[PLAIN]))
        table.append([title, seconds(plain_s),
                      *(each if isinstance(each, str) else f"{median(each) / plain_s:.2f}x"
                        for each in (results[TARE], results[STRACE]))])
    return [table]


def measure(lab: Lab) -> list[Table]:
    return [call_table(lab), process_table(lab)]
