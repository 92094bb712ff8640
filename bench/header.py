"""Measures what tare.h costs, both without tare and while tare records."""

import json
import re
from pathlib import Path
from statistics import median

from .lab import Lab
from .process import Failed, process_tree_bytes, interleaved, run
from .table import Table, seconds, size
from .tools import TARE
from .workloads import PROGRAMS, ROOT, Workload, output_of

FLAGS = (f"-I{ROOT / 'include'}", "-pthread")
# A loop that straddles a cache line can take twice as long, which would hide the check's cost.
IDLE = Workload("idle", PROGRAMS / "idle.c", flags=(*FLAGS, "-falign-loops=64", "-falign-jumps=64"))
LIVE = Workload("live", PROGRAMS / "live.c", flags=FLAGS)
STEPS, EVENTS = 10**9, 5 * 10**6
BUILDS = {"none": (), "pinned": ("-DPINNED",), "out": ("-DPROBE", "-DTARE_DISABLE"),
          "probe": ("-DPROBE",), "zone": ("-DZONE",)}

COUNTS = {"zones": "calls", "values": "n", "probes": "hits"}
LISTENER = TARE.variant("tare", "--probe", "bench:*")
TIMELINE = LISTENER.variant("tare --timeline", "--timeline-limit", "1G")
CASES = {"Two `rdtsc`": (LISTENER, "rdtsc", 1),
         "Zone": (LISTENER, "zone", 1),
         "Zone, on two threads": (LISTENER, "zone", 2),
         "Zone, named at run time": (LISTENER, "named", 1),
         "Zone, with `--timeline`": (TIMELINE, "zone", 1),
         "Value": (LISTENER, "value", 1),
         "Probe with two arguments": (LISTENER, "probe", 1),
         "The same from `<sys/sdt.h>`": (LISTENER, "foreign", 1)}


def fate_of_loop(binary: Path) -> str:
    code = output_of("objdump", "--disassemble=loop", "--no-show-raw-insn", str(binary))
    jumps = re.findall(r"^ *(\w+):\s+j\w+\s+(\w+) <loop", code, re.MULTILINE)
    if not any(int(target, 16) <= int(addr, 16) for addr, target in jumps):
        return "deleted"
    return "vectorised" if re.search(r"%[xyz]mm", code) else "kept"


def idle_row(lab: Lab, level: str) -> list[str]:
    binaries = {name: IDLE.binary(lab.folder, (level, *flags)) for name, flags in BUILDS.items()}
    steps_ns: dict[str, list[float]] = {name: [] for name in BUILDS}
    cycles_ns = []
    for name in interleaved(BUILDS, lab.rounds):
        printed = run([str(binaries[name]), str(STEPS)], lab.empty_run_folder()).output.split()
        steps_ns[name].append(float(printed[0]))
        cycles_ns.append(float(printed[1]))
    ns = {name: median(each) for name, each in steps_ns.items()}
    fate = fate_of_loop(binaries["none"])
    base_ns = ns["none" if fate == "kept" else "pinned"]
    return [level, f"{ns['none']:.2f}" + ("" if fate == "kept" else f" ({fate}; {base_ns:.2f})"),
            f"{ns['out']:.2f}", f"{ns['probe']:.2f}",
            *(f"{ns[name] - base_ns:.2f} ns, {(ns[name] - base_ns) / median(cycles_ns):.1f} cycles"
              for name in ("probe", "zone"))]


def live_table(lab: Lab) -> Table:
    each_s: dict[str, list[float]] = {title: [] for title in CASES}
    for title in interleaved(CASES, lab.rounds):
        tool, operation, threads = CASES[title]
        printed = lab.launch(tool, LIVE, [operation, str(EVENTS), str(threads)]).output
        each_s[title].append(float(printed) / 1e9)
        report = json.loads(lab.report(tool, LIVE).output)
        recorded = sum(row[key] or 0 for table, key in COUNTS.items() for row in report[table])
        if operation != "rdtsc" and recorded != EVENTS * threads:
            raise Failed(f"{title}: tare recorded {recorded} of {EVENTS * threads}")
    clocks_s = median(each_s["Two `rdtsc`"])
    return [["While tare listens", "Each", "In pairs of `rdtsc`"],
            *([title, seconds(median(each)), f"{median(each) / clocks_s:.2f}"]
              for title, each in each_s.items())]


def memory_row(lab: Lab, zones: int) -> list[str]:
    seen = [0]
    lab.launch(TARE, LIVE, ["zone", str(zones), "1"],
               lambda pid: seen.append(max(seen.pop(), process_tree_bytes(pid))))
    return [f"{zones:,}", size(seen[0]), size((lab.run_folder / TARE.file).stat().st_size)]


def measure_idle(lab: Lab) -> list[Table]:
    return [[["Level", "No probe, ns", "Compiled out, ns", "Compiled in, ns", "An idle probe",
              "An idle zone"], *(idle_row(lab, f"-O{level}") for level in range(4))]]


def measure_live(lab: Lab) -> list[Table]:
    return [live_table(lab),
            [["Zones", "Peak memory", "File"], *(memory_row(lab, n) for n in (10**7, 10**9))]]
