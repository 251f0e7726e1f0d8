#!/usr/bin/env python3
"""Times `cltrail record` plus `cltrail check` beside `oclgrind --data-races`, as whole processes
with warm caches, on the same workloads. Prints a Markdown table."""

import argparse
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from measure import Bench, Table

DEFAULTS = ["stencil", "convolution", "gemm", "transpose", "reduction", "spmv", "histogram",
            "search"]


def cltrail_seconds(bench: Bench, name: str, size: int, steps: int) -> float:
    start = time.monotonic()
    bench.workload(name, size, steps, bench.record())
    subprocess.run(bench.command("check"), stdout=subprocess.DEVNULL, check=True)
    return time.monotonic() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path(__file__).parent.parent / "build")
    parser.add_argument("--size", type=int, default=1 << 18, help="work-items of a launch")
    parser.add_argument("--steps", type=int, default=2, help="after the warm-up")
    parser.add_argument("names", nargs="*", default=DEFAULTS)
    options = parser.parse_args()

    table = Table("workload", "cltrail, s", "Oclgrind, s", "faster by")
    ratios = []
    with tempfile.TemporaryDirectory() as directory:
        bench = Bench(options.build.resolve(), Path(directory))
        for name in options.names:
            cltrail_seconds(bench, name, options.size, options.steps)
            ours = cltrail_seconds(bench, name, options.size, options.steps)
            start = time.monotonic()
            bench.workload(name, options.size, options.steps, ["oclgrind", "--data-races"])
            theirs = time.monotonic() - start
            ratios.append(theirs / ours)
            table.row(name, f"{ours:.2f}", f"{theirs:.1f}", f"{ratios[-1]:.0f}x")
    table.row("geometric mean", "", "", f"{statistics.geometric_mean(ratios):.0f}x")


if __name__ == "__main__":
    main()
