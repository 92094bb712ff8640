"""How large pages are, and how soon a browser shows and redraws a crowded one."""

import sqlite3
import time
from contextlib import closing
from pathlib import Path
from statistics import median

from tests.web.browser import Browser

from .lab import Lab
from .process import Failed, run
from .readers import PROFILE
from .table import Table, seconds, size
from .tools import TARE
from .workloads import PROGRAMS, Workload

NODES, EVENTS, FUNCTIONS = 200_000, 1_000_000, 20_000
TIMELINE = TARE.variant("tare --timeline", "--timeline")
CROWDED = Workload("crowded", PROGRAMS / "crowded.c", flags=("-pthread",))

# Adds a tree like that of large.py beside the recorded one, and deals its costs to the threads. A
# few functions are common, so that the bottom-up graph has frames wide enough to draw.
GROW = """
    CREATE TEMP TABLE had AS SELECT (SELECT count(*) FROM functions) AS functions,
        (SELECT count(*) FROM nodes) AS nodes, (SELECT count(*) FROM costs) AS costs,
        (SELECT count(*) FROM threads) AS threads;
    CREATE TEMP TABLE n AS WITH RECURSIVE n(i) AS
        (SELECT 0 UNION ALL SELECT i + 1 FROM n LIMIT {nodes}) SELECT i FROM n;
    INSERT INTO functions (id, name, module, kind, counted)
        SELECT functions + i, 'app::Part<' || i || '>::step(int)', 0, 'real', 0 FROM n, had
        WHERE i < {functions};
    INSERT INTO nodes (id, parent, function)
        SELECT nodes + i, iif(i, nodes + i * 2 / 3, NULL),
            functions + f * f * f / {functions} / {functions} FROM had,
            (SELECT i, (i + i * 2 / 3 * (i * 2 / 3) % 1000003) * 7919 % {functions} AS f FROM n);
    INSERT INTO costs (id, thread, node, measure, value, samples)
        SELECT costs + i, i % threads, nodes + i, 0, 0.004 + i * 7919 % 10007 * 1e-8, 1 FROM n, had;
"""

# Milliseconds from each key to the end of the frame that shows its effect. Reading a pixel back
# makes the browser finish its drawing.
TIME_KEYS = """(async () => {
    const times = [];
    for (const key of %r) {
        await new Promise(requestAnimationFrame);
        const canvas = document.querySelector('canvas[tabindex]'), start = performance.now();
        canvas.dispatchEvent(new KeyboardEvent('keydown', { key }));
        await new Promise(done => requestAnimationFrame(() => setTimeout(done)));
        const copy = new OffscreenCanvas(1, 1).getContext('2d');
        copy.drawImage(canvas, 0, 0);
        copy.getImageData(0, 0, 1, 1);
        times.push([key, performance.now() - start]);
    }
    return times;
})()"""

MOVES = (
    ("Zoom the flame graph to a frame", "view=flame", ["ArrowDown"] * 3 + ["Enter"], {"Enter"}),
    ("The same, bottom-up", "view=flame&direction=up", ["ArrowDown", "Enter", "Backspace"],
     {"Enter", "Backspace"}),
    ("Zoom or pan the timeline", "view=timeline", [*"wwwwdwwwwass"], {*"wasd"}),
    ("Select a range", "view=timeline", ["w", "Enter"], {"Enter"}),
)


def write_page(lab: Lab) -> tuple[Path, float]:
    wall_s = run(["tare", "html", PROFILE, "-o", "page.html"], lab.run_folder).wall_s
    return lab.run_folder / "page.html", wall_s


def size_table(lab: Lab) -> Table:
    table = [["Workload", "Page", "With `--timeline`"]]
    for workload in lab.workloads:
        table.append([workload.name])
        for tool in (TARE, TIMELINE):
            lab.launch(tool, workload, workload.arguments(workload.scale, lab.folder))
            table[-1].append(size(write_page(lab)[0].stat().st_size))
    return table


def record_crowded(lab: Lab) -> str:
    lab.launch(TIMELINE, CROWDED, [str(EVENTS)])
    with closing(sqlite3.connect(lab.run_folder / PROFILE)) as db:
        db.executescript(GROW.format(nodes=NODES, functions=FUNCTIONS))
        nodes, events = db.execute(
            "SELECT (SELECT count(*) FROM nodes), sum(n) FROM chunks").fetchone()
    return f"{nodes:,} nodes, {events:,} events"


def opening_s(browser: Browser, page: Path, view: str) -> float:
    start_s = time.perf_counter()
    browser.open(page, f"view={view}")
    return time.perf_counter() - start_s


def row(title: str, times_s: list[float]) -> list[str]:
    return [title, seconds(median(times_s)), seconds(max(times_s))]


def speed_table(lab: Lab) -> Table:
    table = [[record_crowded(lab), "Median", "Slowest"]]
    written = [write_page(lab) for _ in range(lab.rounds)]
    page = written[0][0]
    table.append(row(f"`tare html` writes {size(page.stat().st_size)}",
                     [wall_s for _, wall_s in written]))
    with closing(Browser()) as browser:
        for view in ("overview", "flame", "functions", "timeline"):
            table.append(row(f"Open at `#view={view}`",
                             [opening_s(browser, page, view) for _ in range(lab.rounds)]))
        for title, fragment, keys, timed in MOVES:
            browser.open(page, fragment)
            times = browser.evaluate(TIME_KEYS % (keys * lab.rounds))
            table.append(row(title, [ms / 1000 for key, ms in times if key in timed]))
        if browser.complaints:
            raise Failed(f"the page complained: {browser.complaints[0]}")
    return table


def measure(lab: Lab) -> list[Table]:
    return [size_table(lab), speed_table(lab)]
