"""Runs and times the benchmark's processes."""

import json
import os
import resource
import shutil
import subprocess
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from real_programs import Program

KERNELS = Path(__file__).resolve().parent / "workloads"
WARM_UP_STEPS = 2  # as in workloads/main.c


@dataclass
class Run:
    seconds: float
    result: str


class Table:
    """Prints each row as soon as it is measured."""

    def __init__(self, *headings: str) -> None:
        self.widths = [max(len(heading), 11) for heading in headings]
        print()
        self.row(*headings)
        self.row(*("-" * width for width in self.widths))

    def row(self, *cells: object) -> None:
        padded = (str(cell).ljust(width) for cell, width in zip(cells, self.widths, strict=True))
        print("|", " | ".join(padded), "|", flush=True)


def output_of(command: Sequence[str], directory: Path | None = None,
              env: dict[str, str] | None = None) -> str:
    process = subprocess.run(command, cwd=directory, env={**os.environ, **(env or {})},
                             capture_output=True, text=True, errors="replace")
    if process.returncode:
        raise SystemExit(f"{' '.join(command)} exited with {process.returncode}:\n{process.stderr}")
    return process.stdout


def cpu_seconds(command: Sequence[str]) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


class Bench:
    """Holds one trace at a time, the latest, under `directory`."""

    def __init__(self, build: Path, directory: Path) -> None:
        self.build, self.directory = build, directory
        self.cltrail = f"{build}/host/cli/cltrail"
        self.trace = directory / "trace"
        listing = output_of([f"{build}/bench/workload"]).splitlines()
        self.kinds = {name: kind for name, kind in map(str.split, listing)}

    def record(self, *options: str) -> list[str]:
        """What to put before a command to trace it."""
        shutil.rmtree(self.trace, ignore_errors=True)
        return [self.cltrail, "record", "-o", str(self.trace), *options, "--"]

    def command(self, *words: str) -> list[str]:
        return [self.cltrail, *words, str(self.trace)]

    def workload(self, name: str, size: int, steps: int, prefix: Sequence[str] = ()) -> Run:
        output = output_of([*prefix, f"{self.build}/bench/workload", name, str(size), str(steps)],
                           KERNELS)
        end = time.monotonic()
        fields = {key: value for key, value in map(str.split, output.splitlines())}
        return Run(end - float(fields["warm"]), fields["result"])

    def program(self, program: Program, cache: str, prefix: Sequence[str] = ()) -> Run:
        folder = self.directory / cache
        caches = {"XDG_CACHE_HOME": str(folder), "POCL_CACHE_DIR": f"{folder}/pocl",
                  "CUDA_CACHE_PATH": f"{folder}/cuda"}
        start = time.monotonic()
        output = output_of([*prefix, *program.command(program.timed_rounds)], self.directory,
                           {**program.env, **caches})
        return Run(time.monotonic() - start, program.result(output, self.directory))

    def complete_launches(self) -> int:
        """The trace's launches. A figure for an incomplete trace would mislead, so it is fatal."""
        info = json.loads(output_of(self.command("info", "--json")))
        if (info["launches_traced"] != info["launches"] or info["launches_truncated"]
                or info["verify_mismatches"]):
            raise SystemExit("the trace is incomplete:\n" + output_of(self.command("info")))
        return int(info["launches"])

    def trace_bytes(self) -> int:
        return sum(file.stat().st_size for file in self.trace.iterdir())

    def count_events(self, stride: int) -> list[float]:
        """Events, accesses, and the CPU seconds of their replay."""
        output = output_of([f"{self.build}/bench/count-events", str(self.trace), str(stride)])
        return [float(word) for word in output.split()]

    @staticmethod
    def count_lines(command: Sequence[str]) -> int:
        with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
            return int(subprocess.check_output(["wc", "-l"], stdin=process.stdout))
