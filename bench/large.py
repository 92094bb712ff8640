"""How long a report takes on a profile with millions of distinct stacks."""

import sqlite3
from contextlib import closing
from pathlib import Path
from statistics import median

from .lab import Lab
from .process import run
from .readers import PROFILE
from .table import Table, seconds, size
from .tools import NO_COUNTS
from .workloads import COSTS

STACKS = (1_000_000, 10_000_000)
FUNCTIONS = 20_000
VIEWS = ("flat", "tree", "callers", "graph")

# A node's parent is some way before it, which gives stacks about 30 to 40 frames. Functions are
# scattered over the nodes, so that nearly every pair of caller and callee is a new one, and
# siblings never share one, so that every stack is distinct.
FILL = """
    DELETE FROM costs; DELETE FROM counts; DELETE FROM nodes; DELETE FROM functions;
    WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n LIMIT {functions})
        INSERT INTO functions (id, name, module, kind, counted)
        SELECT i, 'function_' || i, 0, 'real', 0 FROM n;
    WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n LIMIT {stacks})
        INSERT INTO nodes (id, parent, function)
        SELECT i, iif(i, i * 2 / 3, NULL),
            (i + i * 2 / 3 * (i * 2 / 3) % 1000003) * 7919 % {functions} FROM n;
    INSERT INTO costs (id, thread, node, measure, value, samples)
        SELECT id, 0, id, 0, 0.004, 1 FROM nodes;
    UPDATE threads SET cpu_s = {stacks} * 0.004, wall_s = {stacks} * 0.004, runnable_s = 0,
        blocked_s = 0;
"""


def generate(lab: Lab, stacks: int) -> Path:
    """Fills a profile that tare wrote, so that its tables are those of this version."""
    lab.launch(NO_COUNTS, COSTS, ["call", "1"])
    with closing(sqlite3.connect(lab.run_folder / PROFILE)) as db:
        db.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;"
                         + FILL.format(functions=FUNCTIONS, stacks=stacks))
    return lab.run_folder / PROFILE


def time_and_memory(lab: Lab, arguments: list[str], rounds: int) -> str:
    # A child of this process would inherit its peak memory, so a small parent measures it.
    command = ["time", "-f", "%M", "-o", "peak", "tare", *arguments]
    wall_s = median(run(command, lab.run_folder).wall_s for _ in range(rounds))
    return f"{seconds(wall_s)}, {size(int((lab.run_folder / 'peak').read_text()) * 1024)}"


def measure(lab: Lab) -> list[Table]:
    table = [["Distinct stacks", "File", *(f"`--view {view}`" for view in VIEWS)]]
    for stacks in STACKS:
        file_bytes = generate(lab, stacks).stat().st_size
        rounds = min(lab.rounds, 3) if stacks == STACKS[0] else 1
        table.append([f"{stacks:,}", size(file_bytes),
                      *(time_and_memory(lab, ["report", "--view", view, PROFILE], rounds)
                        for view in VIEWS)])
    return [table]
