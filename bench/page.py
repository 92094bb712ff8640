"""Writes results into the manual, between each part's markers."""

import os
import platform
import re
from pathlib import Path

from .lab import Lab
from .plot import PANELS, draw
from .workloads import ROOT

PAGE = ROOT / "docs" / "benchmarks.md"
PLOT = PAGE.with_suffix(".svg")


def first_match(pattern: str, file: str) -> str:
    found = re.search(pattern, Path(file).read_text())
    return found[1] if found else "unknown"


def describe_machine() -> str:
    cpu = first_match(r"model name\s*: (.*)", "/proc/cpuinfo")
    family, model = (first_match(rf"{key}\s*: (\d+)", "/proc/cpuinfo")
                     for key in ("cpu family", "model"))
    is_virtual = " hypervisor" in first_match(r"flags\s*:(.*)", "/proc/cpuinfo")
    return (f"{os.cpu_count()} {'virtual ' * is_virtual}cores of {cpu} (family {family}, model "
            f"{model}), Linux {platform.release().split('-')[0]}, "
            f"{platform.freedesktop_os_release()['PRETTY_NAME']}")


def write_whole(path: Path, text: str) -> None:
    temporary = path.with_name(f".{path.name}.new")
    temporary.write_text(text)
    temporary.replace(path)


def write_part(name: str, text: str, rounds: int) -> None:
    start, end = f"<!-- bench {name} -->\n", "<!-- end -->"
    before, found, rest = PAGE.read_text().partition(start)
    if not found or end not in rest:
        raise SystemExit(f"{PAGE} lacks the markers {start.strip()} and {end}")
    source = f"<sub>`--part {name} --rounds {rounds}` on {describe_machine()}.</sub>"
    write_whole(PAGE, f"{before}{start}\n{text}\n\n{source}\n\n{rest[rest.index(end):]}")


def write_plot(lab: Lab) -> None:
    """Leaves the plot as it is unless this run has measured all that it shows."""
    if all(panel.part in lab.points for panel in PANELS):
        write_whole(PLOT, "\n".join(draw(lab.points, [each.name for each in lab.workloads])))
