#!/usr/bin/env python3
"""Times the analysing commands on workloads at two sizes, and prints a Markdown table.

Rates are accesses of the whole run for a CPU second on one thread; equal launches are analysed
once, so regular workloads gain from their repeats. Memory is the peak of `report --exact`.
"""

import argparse
import json
import os
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from measure import Bench, Table, output_of

DEFAULTS = ["stencil", "gemm", "spmv", "search", "histogram", "gather", "bfs"]


@dataclass
class Usage:
    wall: float
    cpu: float
    mebibytes: int


def usage_of(command: list[str]) -> Usage:
    start = time.monotonic()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in (0, 1):
        raise SystemExit(f"{' '.join(command)} exited with {process.returncode}")
    return Usage(time.monotonic() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss >> 10)


def measure(bench: Bench) -> list[str]:
    report = json.loads(output_of(bench.command("report", "--exact", "--json")))
    millions = sum(kernel["accesses"] for kernel in report["kernels"]) / 1e6
    one, two = (usage_of(bench.command("report", "--exact", "--threads", n)) for n in "12")
    others = [usage_of(bench.command(name, "--threads", "1")) for name in ("check", "cache")]
    return [f"{millions:,.0f} M", f"{millions / one.cpu:,.0f} M/s", f"{one.wall / two.wall:.2f}x",
            f"{two.mebibytes} MiB", f"{usage_of(bench.command('report')).wall:.2f} s",
            *(f"{millions / usage.cpu:,.0f} M/s" for usage in others)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path(__file__).resolve().parents[1] / "build")
    parser.add_argument("--size", type=int, action="append", help="a power of four")
    parser.add_argument("--steps", type=int, default=4, help="after the warm-up")
    parser.add_argument("names", nargs="*", default=DEFAULTS)
    options = parser.parse_args()
    table = Table("workload", "size", "accesses", "report --exact", "on two cores", "memory",
                  "report", "check", "cache")
    with tempfile.TemporaryDirectory() as directory:
        bench = Bench(options.build.resolve(), Path(directory))
        for name in options.names:
            for size in options.size or [1 << 18, 1 << 22]:
                bench.workload(name, size, options.steps, bench.record())
                table.row(name, f"{size:,}", *measure(bench))


if __name__ == "__main__":
    main()
