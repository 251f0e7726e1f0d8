#!/usr/bin/env python3
"""Measures what tracing costs on the first OpenCL device, and prints Markdown tables.

workloads  wall time from the end of warm-up to exit: untraced, under cltrail, under cltrail
           --record-all, and simulated by Oclgrind (scaled from the smallest size)
real       whole processes of real programs, with warm and with empty compiler caches
reading    CPU time of the reader library, `report --exact` and `dump`
"""

import argparse
import shutil
import statistics
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from measure import WARM_UP_STEPS, Bench, Run, Table, cpu_seconds, output_of
from real_programs import PROGRAMS

SIZES = {"small": 1 << 16, "large": 1 << 20, "gpu": 1 << 24}
SMALLEST_SIZE = 1 << 10
FIXED_STEPS = {"spmv": 200}
RECORD_ALL_SHARE = 8  # it runs for this fraction of the steps
REPLAYED_GROUPS = 2000  # about as many are replayed to estimate a trace's events
REAL_DEFAULTS = ["pyopencl", "ffmpeg", "clfft", "opencv"]
READING_DEFAULTS = ["stencil", "gemm", "spmv", "search", "mandelbrot", "gather"]


@dataclass
class Cost:
    kind: str
    slowdown: float
    bytes_per_access: float


def choose_steps(bench: Bench, name: str, size: int, seconds: float) -> int:
    """Enough steps for an untraced run of about that length."""
    steps = 2
    bench.workload(name, size, steps)  # some runtimes still compile after the warm-up
    while name not in FIXED_STEPS:
        taken = bench.workload(name, size, steps).seconds
        if taken > seconds / 5:
            return max(2, round(steps * seconds / taken))
        steps *= min(32, max(2, round(seconds / 2 / taken)))
    return FIXED_STEPS[name]


def median_seconds(runs: list[Run]) -> float:
    return statistics.median(run.seconds for run in runs)


def baseline_slowdowns(bench: Bench, name: str, size: int, steps: int, seconds: float) -> list[str]:
    """Recording everything and Oclgrind, both scaled from shorter runs."""
    fewer = max(1, steps // RECORD_ALL_SHARE)
    everything = bench.workload(name, size, fewer, bench.record("--record-all")).seconds
    cells = [f"{everything / fewer * steps / seconds:.1f}x", "-"]
    if shutil.which("oclgrind"):
        simulated = bench.workload(name, SMALLEST_SIZE, 2, ["oclgrind"]).seconds
        cells[1] = f"{simulated / 2 * steps * size / SMALLEST_SIZE / seconds:,.0f}x"
    return cells


def measure_workload(bench: Bench, options: argparse.Namespace, table: Table, name: str,
                     size: int) -> Cost:
    steps = choose_steps(bench, name, size, options.seconds)
    plain, traced = [], []
    for _ in range(options.repeats):
        plain.append(bench.workload(name, size, steps))
        traced.append(bench.workload(name, size, steps, bench.record()))
    if {run.result for run in plain + traced} != {plain[0].result}:
        raise SystemExit(f"{name} gave another result under cltrail")
    stride = bench.complete_launches() * size // 256 // REPLAYED_GROUPS | 1
    events, accesses, _ = bench.count_events(stride)
    written = bench.trace_bytes()

    seconds = median_seconds(plain)
    cost = Cost(bench.kinds[name], median_seconds(traced) / seconds, written / accesses)
    baselines = ["-", "-"]
    if not options.no_baselines:
        baselines = baseline_slowdowns(bench, name, size, steps, seconds)
    table.row(name, f"{size:,}", steps, f"{seconds:.2f} s", f"{cost.slowdown:.2f}x", *baselines,
              f"{written / 1024:,.0f} KiB", f"{written / events:.2g}",
              f"{cost.bytes_per_access:.2g}")
    return cost


def workloads(bench: Bench, options: argparse.Namespace) -> None:
    table = Table("workload", "size", "steps", "untraced", "cltrail", "record-all", "Oclgrind",
                  "trace", "bytes/event", "bytes/access")
    costs = [measure_workload(bench, options, table, name, SIZES.get(size) or int(size))
             for size in options.size or ["small", "large"]
             for name in options.only or bench.kinds]
    table = Table("workloads", "geometric mean", "worst", "bytes/access, geometric mean")
    for kind in [*dict.fromkeys(cost.kind for cost in costs), "all"]:
        chosen = [cost for cost in costs if kind in (cost.kind, "all")]
        table.row(kind, f"{statistics.geometric_mean(cost.slowdown for cost in chosen):.2f}x",
                  f"{max(cost.slowdown for cost in chosen):.2f}x",
                  f"{statistics.geometric_mean(cost.bytes_per_access for cost in chosen):.2g}")


def real(bench: Bench, options: argparse.Namespace) -> None:
    table = Table("real program", "cold, untraced", "cold, cltrail", "warm, untraced",
                  "warm, cltrail", "launches", "trace")
    for name in options.only or REAL_DEFAULTS:
        program = PROGRAMS[name]
        program.prepare(bench.directory, lambda *words: output_of(words, bench.directory))
        plain, traced = [], []
        for _ in range(1 + options.repeats):  # the first run of each fills a cache of its own
            plain.append(bench.program(program, cache=f"{name}-plain"))
            traced.append(bench.program(program, cache=f"{name}-traced", prefix=bench.record()))
        if {run.result for run in plain + traced} != {plain[0].result}:
            raise SystemExit(f"{name} gave another result under cltrail")
        cold, warm = plain[0].seconds, median_seconds(plain[1:])
        table.row(name, f"{cold:.1f} s", f"{traced[0].seconds / cold:.2f}x", f"{warm:.2f} s",
                  f"{median_seconds(traced[1:]) / warm:.2f}x", f"{bench.complete_launches():,}",
                  f"{bench.trace_bytes() / 1024:,.0f} KiB")


def reading(bench: Bench, options: argparse.Namespace) -> None:
    table = Table("trace", "size", "events", "library, events/s", "report, accesses/s",
                  "dump, rows/s", "one work-item")
    for size in [SIZES.get(size) or int(size) for size in options.size or ["small"]]:
        for name in options.only or READING_DEFAULTS:
            bench.workload(name, size, 8 - WARM_UP_STEPS, bench.record())
            last = bench.complete_launches() - 1
            events, accesses, replay_seconds = bench.count_events(1)
            report_seconds = cpu_seconds(bench.command("report", "--exact", "--json"))
            dump = ["dump", "--format", "csv", "--launch", str(last)]
            rows = bench.count_lines(bench.command(*dump))
            dump_seconds = cpu_seconds(bench.command(*dump))
            start = time.monotonic()
            cpu_seconds(bench.command(*dump, "--item", str(size // 5)))
            table.row(name, f"{size:,}", f"{events / 1e6:,.0f} M",
                      f"{events / replay_seconds / 1e6:,.0f} M",
                      f"{accesses / report_seconds / 1e6:,.0f} M",
                      f"{rows / dump_seconds / 1e6:.1f} M", f"{time.monotonic() - start:.3f} s")


def main() -> None:
    parts = {part.__name__: part for part in (workloads, real, reading)}
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("part", nargs="?", choices=parts, default="workloads")
    parser.add_argument("--build", type=Path, default=Path(__file__).parent.parent / "build",
                        help="meson's build directory")
    parser.add_argument("--only", action="append", metavar="NAME", help="a workload or program")
    parser.add_argument("--size", action="append", help=f"{', '.join(SIZES)}, or a power of four")
    parser.add_argument("--seconds", type=float, default=1, help="length of an untraced run")
    parser.add_argument("--repeats", type=int, default=3, help="runs to take the median of")
    parser.add_argument("--no-baselines", action="store_true", help="skip record-all and Oclgrind")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="cltrail-bench-") as directory:
        parts[options.part](Bench(options.build.resolve(), Path(directory)), options)


if __name__ == "__main__":
    main()
