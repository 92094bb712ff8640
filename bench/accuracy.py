"""Measures how far each tool's shares of self time are from perf's on the unmodified binary."""

from dataclasses import dataclass
from statistics import median

from .lab import Lab, compare, required
from .readers import Shares
from .table import Table
from .tools import PERF, TARE, Tool
from .workloads import SELECT, Workload, output_of

REFERENCE = PERF.variant("reference")
SHORT_REPEATS = 40
# On the short input, one run has too few samples.
REPEATED = REFERENCE.densely().variant(
    "reference", "bash", "-c", f'for _ in {{1..{SHORT_REPEATS}}}; do "$@" || exit; done', "bash")
SHOWCASE = "interchange"


@dataclass(frozen=True)
class Verdict:
    shares: Shares
    truth: Shares

    def error(self, name: str) -> float:
        return abs(self.shares.get(name, 0) - self.truth.get(name, 0))

    @property
    def worst(self) -> str:
        return max(sorted(self.shares | self.truth), key=self.error)


def typical(rounds: list[Shares]) -> Shares:
    return {name: median(each.get(name, 0) for each in rounds) for name in set().union(*rounds)}


def judge(results: dict[Tool, list[Shares] | str], truth: Shares) -> dict[Tool, Verdict | str]:
    return {tool: each if isinstance(each, str) else Verdict(typical(each), truth)
            for tool, each in results.items()}


def judge_workload(lab: Lab, workload: Workload) -> dict[Tool, Verdict | str]:
    def shares(tool: Tool) -> Shares:
        lab.record(tool.densely(), workload,
                   workload.short_scale if tool.is_tracer else workload.scale)
        return lab.shares(tool, workload)

    samplers = [REFERENCE, *(tool for tool in lab.tools if not tool.is_tracer)]
    results = compare(samplers, (lab.rounds + 1) // 2, shares)
    verdicts = judge(results, typical(required(results[REFERENCE])))
    if tracers := [tool for tool in lab.tools if tool.is_tracer]:
        lab.launch(REPEATED, workload, workload.arguments(workload.short_scale, lab.folder))
        truth = lab.shares(REPEATED, workload)
        verdicts |= judge(compare(tracers, 1, shares), truth)
    return verdicts


def error_cell(verdict: Verdict | str) -> str:
    return verdict if isinstance(verdict, str) else f"{verdict.error(verdict.worst):.1f}"


def showcase_cell(verdict: Verdict | str) -> str:
    if isinstance(verdict, str):
        return verdict
    return f"{verdict.shares.get(SHOWCASE, 0):.1f}% (perf: {verdict.truth[SHOWCASE]:.1f}%)"


def worst_row(workload: Workload, verdict: Verdict) -> list[str]:
    name = verdict.worst
    return [workload.name, f"`{output_of('c++filt', '--no-params', name)}`",
            *(f"{shares.get(name, 0):.1f}%" for shares in (verdict.truth, verdict.shares))]


def measure(lab: Lab) -> list[Table]:
    verdicts = {workload: judge_workload(lab, workload) for workload in lab.workloads
                if workload.is_call_dense}
    lab.points["accuracy"] = {
        tool.name: {workload.name: verdict.error(verdict.worst) for workload in verdicts
                    if not isinstance(verdict := verdicts[workload][tool], str)}
        for tool in lab.tools}
    errors = [["Largest error, in points", *(workload.name for workload in verdicts),
               f"Share of `{SHOWCASE}`"]]
    for tool in lab.tools:
        errors.append(["perf against itself" if tool is PERF else tool.name,
                       *(error_cell(each[tool]) for each in verdicts.values()),
                       showcase_cell(verdicts[SELECT][tool] if SELECT in verdicts else "not run")])
    worst = [worst_row(workload, verdict) for workload, each in verdicts.items()
             if not isinstance(verdict := each.get(TARE, "not run"), str)]
    return [errors, [["Moved most by counting", "Function", "perf", "tare"], *worst]]
