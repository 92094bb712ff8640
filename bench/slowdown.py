"""How much longer a whole command takes under each tool, and how well tare knows its own cost."""

import json
from dataclasses import dataclass
from statistics import geometric_mean, median

from .lab import Lab, compare, needed
from .table import Table, digits, quartiles, ratio_with_spread, seconds
from .tools import ARCS, NO_COUNTS, PLAIN, TARE, Tool
from .workloads import Workload

SELF_AWARE = (TARE, NO_COUNTS, ARCS)


@dataclass(frozen=True)
class Trial:
    wall_s: float
    program_cpu_s: float
    estimate_s: float = 0
    calls: float = 0


Trials = dict[Tool, list[Trial] | str]
Ratios = dict[Tool, list[float] | str]


def try_whole(lab: Lab, workload: Workload) -> Trials:
    def trial(tool: Tool) -> Trial:
        done = lab.record(tool, workload, workload.scale)
        if tool not in SELF_AWARE:
            return Trial(done.wall_s, done.cpu_s)
        report = json.loads(lab.report(tool, workload).output)
        return Trial(done.wall_s, report["run"]["user"] + report["run"]["system"],
                     report["health"]["overhead"],
                     sum(row["calls"] or 0 for row in report["functions"]))

    tools = [PLAIN, *(tool for tool in lab.tools if not tool.is_tracer)]
    lab.start_up_s(tools, workload, 1)  # Warms the page cache and tare's cache of plans.
    return compare(tools, lab.rounds, trial)


def whole_ratios(trials: Trials) -> Ratios:
    plain = needed(trials[PLAIN])
    return {tool: each if isinstance(each, str)
            else [under.wall_s / alone.wall_s for under, alone in zip(each, plain)]
            for tool, each in trials.items()}


def tracer_ratios(lab: Lab, workload: Workload) -> Ratios:
    """On the short input, where start-up would swamp the ratio if it were not taken off."""
    def work_s(tool: Tool) -> float:
        return (lab.record(tool, workload, workload.short_scale).wall_s
                - lab.record(tool, workload, 0).wall_s)

    plain_s = median(lab.record(PLAIN, workload, workload.short_scale).wall_s
                     - lab.record(PLAIN, workload, 0).wall_s for _ in range(lab.rounds))
    return compare((tool for tool in lab.tools if tool.is_tracer), 1,
                   lambda tool: work_s(tool) / plain_s)


def slowdown_row(tool: Tool, ratios: dict[Workload, Ratios]) -> list[str]:
    results = {workload: each[tool] for workload, each in ratios.items()}
    cells = [each if isinstance(each, str) else ratio_with_spread(each)
             for each in results.values()]
    dense = [each for workload, each in results.items() if workload.is_call_dense]
    medians = [median(each) for each in dense if not isinstance(each, str)]
    is_complete = medians and len(medians) == len(dense)
    return [tool.name, f"**{digits(geometric_mean(medians))}x**" if is_complete else "", *cells]


def estimate_row(workload: Workload, trials: Trials) -> list[str]:
    plain = needed(trials[PLAIN])
    plain_s = median(each.program_cpu_s for each in plain)
    cells = [workload.name]
    for tool in SELF_AWARE:
        if isinstance(under := trials.get(tool, "not run"), str):
            cells += [under] * (4 if tool is TARE else 2)
            continue
        low, added, high = quartiles([each.program_cpu_s / alone.program_cpu_s - 1
                                      for each, alone in zip(under, plain)])
        if tool is TARE:
            calls = under[0].calls
            cells += [f"{digits(calls / 1e6)} M", seconds(added * plain_s / calls) if calls else ""]
        estimate = median(each.estimate_s for each in under) / plain_s
        cells += [f"{estimate:.1%}", f"{added:.1%} ({low:.0%} to {high:.0%})"]
    return cells


def measure(lab: Lab) -> list[Table]:
    trials = {workload: try_whole(lab, workload) for workload in lab.workloads}
    ratios = {workload: whole_ratios(each) | tracer_ratios(lab, workload)
              for workload, each in trials.items()}
    lab.points["slowdown"] = {
        tool.name: {workload.name: median(each) for workload in ratios
                    if not isinstance(each := ratios[workload][tool], str)}
        for tool in lab.tools}
    plain = [seconds(median(trial.wall_s for trial in needed(each[PLAIN])))
             for each in trials.values()]
    return [
        [["Slowdown", "Call-dense mean", *(workload.name for workload in trials)],
         ["without a tool", "", *plain],
         *(slowdown_row(tool, ratios) for tool in lab.tools)],
        [["CPU time added", "Calls", "For each call",
          *(cell for tool in SELF_AWARE for cell in (f"{tool.name}: estimate", "measured"))],
         *(estimate_row(workload, each) for workload, each in trials.items())],
    ]
