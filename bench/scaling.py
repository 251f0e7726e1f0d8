#!/usr/bin/env python3
"""Measures the writer and each command on synthetic traces, at one size and at ten times that.

Needs a build with the tests, and no OpenCL. Prints CPU seconds and peak memory as Markdown tables.
The memory of a child counts from before its exec, so no figure is below this script's own.
"""

import argparse
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from measure import Table

# The arguments of write-sample: a kind, launches and work-groups of 16 accesses.
SHAPES = {
    "100,000 tiny launches": [("derived", 100_000, 1), ("derived", 1_000_000, 1)],
    "3.2 million recorded indices": [("recorded", 10, 20_000), ("recorded", 10, 200_000)],
    "a stored buffer of 13 MB": [("stored", 1, 200_000), ("stored", 1, 2_000_000)],
}
# In this order, so the last reads xz.
COMMANDS = ["info", "dump --launch 0 --item 9", "dump --format csv", "report --exact", "check",
            "cache", "compact", "dump --launch 0 --item 10"]


def cost(command: list[str]) -> str:
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in (0, 1):
        raise SystemExit(f"{' '.join(command)} exited with {process.returncode}")
    return f"{usage.ru_utime + usage.ru_stime:.3f} s, {usage.ru_maxrss >> 10} MiB"


def measure(build: Path, trace: Path, shape: tuple[object, ...], commands: list[str]) -> list[str]:
    cells = [cost([f"{build}/tests/format/write-sample", str(trace), *map(str, shape)])]
    cells.append(f"{sum(file.stat().st_size for file in trace.iterdir()):,} B")
    cells += [cost([f"{build}/host/cli/cltrail", *command.split(), str(trace)])
              for command in commands]
    shutil.rmtree(trace)
    return cells


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path(__file__).resolve().parents[1] / "build")
    parser.add_argument("commands", nargs="*", default=COMMANDS, help="each with its options")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory:
        for title, shapes in SHAPES.items():
            usual, tenfold = (measure(options.build, Path(directory) / "trace", shape,
                                      options.commands) for shape in shapes)
            table = Table(title.ljust(28), "at that size".ljust(18), "at ten times".ljust(18))
            for row in zip(["writing", "size", *options.commands], usual, tenfold):
                table.row(*row)


if __name__ == "__main__":
    main()
