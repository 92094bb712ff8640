"""Draws slowdown and error side by side: a row for each tool, and a mark for each workload."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from html import escape

Points = dict[str, dict[str, float]]  # By tool, then workload.

WIDTH, TOP, ROW, PANEL = 920, 84, 36, 300
INK, FAINT = "#1f2328", "#656d76"
# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#d55e00", "#0072b2", "#009e73", "#e69f00", "#cc79a7", "#656d76")


@dataclass(frozen=True)
class Panel:
    part: str
    title: str
    subtitle: str
    left: int
    ticks: tuple[float, ...]
    unit: str
    decimals: int

    def x(self, value: float) -> float:
        """On a log scale. What lies beyond it is drawn just past the end."""
        low, high = self.ticks[0], self.ticks[-1]
        part = math.log(max(value, 1e-9) / low, high / low)
        return self.left + PANEL * min(max(part, -0.02), 1.02)


PANELS = (
    Panel("slowdown", "Slowdown", "Time under the tool, over time without it", 140,
          (1, 2, 5, 10, 20, 50, 100, 200), "x", 2),
    Panel("accuracy", "Error", "Largest in any function's share, in points from perf", 545,
          (0.1, 0.3, 1, 3, 10, 30, 100), "", 1),
)


def text(x: float, y: float, words: str, style: str = "", fill: str = INK) -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" fill="{fill}" {style}>{escape(words)}</text>'


def dot(x: float, y: float, colour: str) -> str:
    return f'<circle cx="{x:.1f}" cy="{y:.1f}" r="4" fill="{colour}" stroke="white"/>'


def draw_panel(panel: Panel, points: Points, colours: dict[str, str]) -> Iterator[str]:
    bottom = TOP + ROW * len(points)
    yield text(panel.left, 28, panel.title, 'font-size="16" font-weight="bold"')
    yield text(panel.left, 47, panel.subtitle, fill=FAINT)
    yield text(panel.left + PANEL + 62, TOP - 8, "worst", 'text-anchor="end"', FAINT)
    for tick in panel.ticks:
        x = panel.x(tick)
        yield f'<path d="M{x:.1f} {TOP}V{bottom}" stroke="#d0d7de"/>'
        yield text(x, TOP - 8, f"{tick:g}{panel.unit}", 'text-anchor="middle"', FAINT)
    for row, values in enumerate(points.values()):
        middle = TOP + ROW * (row + 0.5)
        for lane, (workload, colour) in enumerate(colours.items()):
            if workload in values:
                yield dot(panel.x(values[workload]), middle + 4.4 * (lane - len(colours) / 2 + 0.5),
                          colour)
        if values:
            worst = max(values.values())
            yield text(panel.left + PANEL + 62, middle + 4,
                       f"{worst:.{panel.decimals if worst < 10 else 0}f}{panel.unit}",
                       'text-anchor="end"')


def draw(points: dict[str, Points], workloads: list[str]) -> Iterator[str]:
    tools, colours = list(points[PANELS[0].part]), dict(zip(workloads, COLOURS))
    legend_y = TOP + ROW * len(tools) + 26
    yield (f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {legend_y + 18}" '
           'font-family="sans-serif" font-size="12">')
    yield "<title>Each profiler's slowdown and error on each workload</title>"
    yield '<rect width="100%" height="100%" fill="white"/>'
    for row, tool in enumerate(tools):
        is_ours = tool.startswith("tare")
        yield (f'<rect x="6" y="{TOP + ROW * row + 1}" width="{WIDTH - 12}" height="{ROW - 2}" '
               f'rx="4" fill="{"#e8f1fb" if is_ours else "#f6f8fa"}"/>')
        yield text(14, TOP + ROW * (row + 0.5) + 4, tool, 'font-weight="bold"' if is_ours else "")
    for panel in PANELS:
        yield from draw_panel(panel, points[panel.part], colours)
    for place, (workload, colour) in enumerate(colours.items()):
        x = PANELS[0].left + 90 * place
        yield dot(x, legend_y - 4, colour)
        yield text(x + 10, legend_y, workload)
    yield text(WIDTH - 13, legend_y, "Log scales; left is better", 'text-anchor="end"', FAINT)
    yield "</svg>\n"
