"""Describes how to run a workload under each profiler. To add one, add a Tool to TOOLS."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from . import readers
from .readers import PROFILE

DENSE_HZ = 10_000


@dataclass(frozen=True)
class Tool:
    name: str
    prefix: tuple[str, ...] = ()  # Goes before the workload's command.
    report: tuple[str, ...] = ()  # Prints the flat profile. {binary} stands for the program.
    read: Callable[[str, Path], readers.Amounts] | None = None
    dense: tuple[str, ...] = ()  # Added to the prefix to take as many samples as is sensible.
    file: str = PROFILE
    build_flags: tuple[str, ...] = ()
    takes_count_in: bool = False
    needs_symbols: bool = False
    is_tracer: bool = False  # Too slow, or writes too much, for the whole input.

    def variant(self, name: str, *options: str) -> "Tool":
        return replace(self, name=name, prefix=(*self.prefix, *options))

    def densely(self) -> "Tool":
        return self.variant(self.name, *self.dense)


PLAIN = Tool("plain")
TARE = Tool("tare", ("tare", "run", "-q", "-o", PROFILE),
            ("tare", "report", "--format", "json", PROFILE), readers.read_tare,
            dense=("--rate", str(DENSE_HZ)), takes_count_in=True)
NO_COUNTS = replace(TARE.variant("tare --no-counts", "--no-counts"), takes_count_in=False)
ARCS = TARE.variant("tare --arcs", "--arcs")
RUNS = TARE.variant("tare --runs 1", "--runs", "1")
# Without --no-bpf-event, perf waits up to a second for a thread of its own as it ends.
PERF = Tool("perf", ("perf", "record", "-q", "--no-buildid", "--no-bpf-event", "-o", PROFILE,
                     "-e", "cpu-clock:u", "-F", "250"),
            ("perf", "report", "-i", PROFILE, "--stdio", "-q", "--no-demangle", "-F", "sample,sym"),
            readers.read_perf, dense=("-F", str(DENSE_HZ)))
GPERFTOOLS = Tool("gperftools", ("env", "LD_PRELOAD=libprofiler.so.0", f"CPUPROFILE={PROFILE}",
                                 "CPUPROFILE_FREQUENCY=250"),
                  ("google-pprof", "--text", "{binary}", PROFILE), readers.read_gperftools,
                  dense=("CPUPROFILE_REALTIME=1", "CPUPROFILE_FREQUENCY=4000"))
GPROF = Tool("gprof", (), ("gprof", "--brief", "--flat-profile", "{binary}"), readers.read_gprof,
             file="gmon.out", build_flags=("-pg",))
UFTRACE = Tool("uftrace", ("uftrace", "record", "--patch", ".", "-d", PROFILE),
               ("uftrace", "report", "-d", PROFILE, "--demangle=no", "-f", "self"),
               readers.read_uftrace, needs_symbols=True, is_tracer=True)
CALLGRIND = Tool("callgrind", ("valgrind", "-q", "--tool=callgrind", "--demangle=no",
                               "--separate-recs=1", f"--callgrind-out-file={PROFILE}"),
                 ("callgrind_annotate", "--auto=no", "--threshold=100", PROFILE),
                 readers.read_callgrind, is_tracer=True)

TOOLS = (TARE, NO_COUNTS, ARCS, RUNS, PERF, GPERFTOOLS, GPROF, UFTRACE, CALLGRIND)
