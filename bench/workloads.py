"""The programs that are measured, and how to build them."""

import subprocess
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PROGRAMS = ROOT / "tests" / "programs"


@dataclass(frozen=True)
class Workload:
    name: str
    arguments: tuple[str, ...]
    program: Path  # A C file to build, or an installed program.
    flags: tuple[str, ...] = ()

    def prepare(self, folder: Path, extra_flags: tuple[str, ...]) -> list[str] | None:
        """The command to run, or None if it would take a rebuild of an installed program."""
        if self.program.suffix != ".c":
            return None if extra_flags else [str(self.program), *self.arguments]
        binary = folder / "".join((self.name, *extra_flags))
        if not binary.exists():
            build = ["cc", "-O2", "-g", "-o", str(binary), str(self.program)]
            subprocess.run([*build, *extra_flags, *self.flags], check=True)
        return [str(binary), *self.arguments]


WORKLOADS = (
    Workload("select", ("8",), ROOT / "examples" / "select" / "select.c"),
    Workload("lua", ("400",), PROGRAMS / "lua-driver.c",
             ("-no-pie", "-I/usr/include/lua5.4", "-l:liblua5.4.a", "-lm")),
    Workload("sqlite", ("150",), PROGRAMS / "sqlite-driver.c", ("-l:libsqlite3.a", "-lm")),
    Workload("cpython", (str(PROGRAMS / "python_driver.py"), "500"), Path("/usr/bin/python3")),
)
