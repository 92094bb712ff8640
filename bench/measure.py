"""Times whole commands in turn, so that a machine's drift falls on all of them alike."""

import os
import random
import subprocess
import time
from pathlib import Path

from .tools import PLAIN, Tool
from .workloads import Workload


def timed_run(command: list[str], folder: Path) -> tuple[float, bytes]:
    """Wall seconds and standard output."""
    env = {**os.environ, "PYTHONHASHSEED": "0", "XDG_CACHE_HOME": str(folder)}
    start = time.perf_counter()
    done = subprocess.run(command, cwd=folder, env=env, stdout=subprocess.PIPE, check=True)
    return time.perf_counter() - start, done.stdout


def measure(workload: Workload, tools: list[Tool], rounds: int,
            folder: Path) -> dict[Tool, list[float]]:
    """Seconds for each round, plain and under each tool that can run the workload."""
    commands = {tool: [*tool.prefix, *command] for tool in (PLAIN, *tools)
                if (command := workload.prepare(folder, tool.build_flags))}
    # This first round also warms the caches, and is not counted.
    outputs = {tool: timed_run(command, folder)[1] for tool, command in commands.items()}
    for tool, output in outputs.items():
        if output != outputs[PLAIN]:
            raise SystemExit(f"{workload.name} prints something else under {tool.name}")

    seconds: dict[Tool, list[float]] = {tool: [] for tool in commands}
    shuffler = random.Random(0)
    for _ in range(rounds):
        for tool in shuffler.sample(list(commands), len(commands)):
            seconds[tool].append(timed_run(commands[tool], folder)[0])
    return seconds
