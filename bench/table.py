"""Lays out slowdowns: a row for each tool and a column for each workload."""

import statistics

from .tools import PLAIN, Tool

Results = dict[str, dict[Tool, list[float]]]  # By workload, then tool: the seconds of each round.


def slowdown_row(tool: Tool, results: Results) -> list[str]:
    cells, medians = [tool.name], []
    for seconds in results.values():
        if tool not in seconds:
            cells.append("-")
            continue
        ratios = [under / plain for under, plain in zip(seconds[tool], seconds[PLAIN])]
        low, median, high = statistics.quantiles(ratios, method="inclusive")
        cells.append(f"{median:.2f}x ({low:.2f}-{high:.2f})")
        medians.append(median)
    complete = len(medians) == len(results)
    return [*cells, f"{statistics.geometric_mean(medians):.2f}x" if complete else "-"]


def format_table(tools: list[Tool], results: Results) -> str:
    plain = [f"{statistics.median(seconds[PLAIN]):.2f} s" for seconds in results.values()]
    rows = [["", *results, "geometric mean"], [PLAIN.name, *plain, ""]]
    rows += [slowdown_row(tool, results) for tool in tools]
    widths = [max(map(len, column)) for column in zip(*rows)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    legend = "Whole command over the same round's plain run: median (lower-upper quartile)."
    return "\n".join([*lines, "", legend])
