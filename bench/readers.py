"""Reads each tool's self times, under names that can be compared."""

import bisect
import json
import re
import sqlite3
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path

from .workloads import output_of

Amounts = Iterator[tuple[str | int, float]]  # A symbol or an address, and its cost in any unit.
Shares = dict[str, float]  # Percent of all self time, for the program's own named functions.

PROFILE = "profile"  # What every tool but gprof is told to write.


class Symbols:
    """A program's functions. Aliases and cold parts go by one name."""

    def __init__(self, binary: Path) -> None:
        listing = ("nm", "--defined-only", "--print-size", "--numeric-sort", "--quiet", str(binary))
        symbols = output_of(*listing) or output_of(*listing, "-D")
        rows = [line.split() for line in symbols.splitlines()]
        first_at: dict[str, str] = {}
        self.names: dict[str, str] = {}
        self.spans: list[tuple[int, int, str]] = []
        for addr, size, kind, symbol in (row for row in rows if len(row) == 4):
            if kind in "tTwW":
                name = self.names[symbol] = first_at.setdefault(addr, symbol.split(".cold")[0])
                self.spans.append((int(addr, 16), int(addr, 16) + int(size, 16), name))

    def name(self, where: str | int) -> str | None:
        if isinstance(where, str):
            return self.names.get(where)
        start, end, name = self.spans[bisect.bisect(self.spans, (where + 1,)) - 1]
        return name if start <= where < end else None

    def shares(self, amounts: Iterable[tuple[str | int, float]]) -> Shares:
        sums: dict[str | None, float] = defaultdict(float)
        for where, amount in amounts:
            sums[self.name(where)] += amount
        total = sum(sums.values())
        return {name: 100 * amount / total for name, amount in sums.items() if name and amount}


def read_tare(report: str, folder: Path) -> Amounts:
    with closing(sqlite3.connect(folder / PROFILE)) as db:
        symbols = dict(db.execute("SELECT name, coalesce(symbol, name) FROM functions"))
    for row in json.loads(report)["functions"]:
        yield symbols[row["name"]], row["self"] or 0


def read_perf(report: str, folder: Path) -> Amounts:
    for samples, symbol in re.findall(r"^ *(\d+) +\[\.\] (\S+)", report, re.M):
        yield symbol, int(samples)


def read_gprof(report: str, folder: Path) -> Amounts:
    for seconds, symbol in re.findall(r"^ *[\d.]+ +[\d.]+ +([\d.]+) .* (\S+)$", report, re.M):
        yield symbol, float(seconds)


def read_uftrace(report: str, folder: Path) -> Amounts:
    units = {"us": 1e-6, "ms": 1e-3, "s": 1}
    for amount, unit, symbol in re.findall(r"^ *([\d.]+) +(us|ms|s) +(\S+)", report, re.M):
        if not symbol.startswith("linux:"):  # Time off the CPU.
            yield symbol, float(amount) * units[unit]


def read_callgrind(report: str, folder: Path) -> Amounts:
    for instructions, symbol in re.findall(r"^ *([\d,]+) \(.*?\) +\S*:(\S+)", report, re.M):
        yield symbol, int(instructions.replace(",", ""))


def read_gperftools(report: str, folder: Path) -> Amounts:
    """From the file, since the report shortens names and splits off inlined code."""
    data = (folder / PROFILE).read_bytes()
    words = array("Q", data[:len(data) // 8 * 8])
    at = 5  # Past the header. A record is samples, depth and addresses; the last has no samples.
    while words[at]:
        yield words[at + 2], words[at]
        at += 2 + words[at + 1]
