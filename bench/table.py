"""Tables that read well both on a terminal and as Markdown, and the figures in them."""

import math
import statistics
from collections.abc import Sequence

Table = list[list[str]]  # The first row is the heading.


def format_table(table: Table) -> str:
    """A row that ends early is filled with empty cells."""
    rows = [row + [""] * (len(table[0]) - len(row)) for row in table]
    widths = [max(3, *map(len, column)) for column in zip(*rows)]
    rows.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in rows)


def digits(value: float, count: int = 3) -> str:
    """About this many significant digits, and never an exponent."""
    whole = math.floor(math.log10(abs(value))) + 1 if value else 1
    return f"{value:,.{max(0, count - max(whole, 1))}f}"


def seconds(value: float) -> str:
    for unit, size_s in (("s", 1), ("ms", 1e-3), ("µs", 1e-6)):
        if abs(value) >= size_s:
            return f"{digits(value / size_s)} {unit}"
    return f"{digits(value * 1e9)} ns"


def size(value: float) -> str:
    return f"{digits(value / 1e6)} MB" if abs(value) >= 1e6 else f"{value / 1e3:.0f} kB"


def quartiles(values: Sequence[float]) -> list[float]:
    return statistics.quantiles(values, method="inclusive") if values[1:] else [values[0]] * 3
