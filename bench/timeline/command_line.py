"""What this folder's benchmarks share. Importing it first makes bench/measure.py importable."""

import argparse
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "bench"))
from measure import Bench, output_of  # noqa: E402

Part = Callable[[Bench, argparse.Namespace], None]


def run_parts(description: str, parts: dict[str, Part]) -> None:
    parser = argparse.ArgumentParser(description=description,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("part", nargs="?", choices=parts)
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    parser.add_argument("--rounds", type=int, default=5)
    if "cost" in parts:
        parser.add_argument("--only", action="append", metavar="NAME", help="a program")
    if "calls" in parts:
        parser.add_argument("--intercept", type=Path, help="the Intercept Layer's libOpenCL.so")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for name in [options.part] if options.part else parts:
            parts[name](Bench(options.build.resolve(), Path(folder)), options)


def wall_seconds(command: list[str]) -> float:
    start = time.monotonic()
    output_of(command)
    return time.monotonic() - start


def compare_times(bench: Bench, command: list[str], flags: list[str], rounds: int) -> list[str]:
    """The medians of a whole process, alone and recorded, and of their ratio. Caches are warm."""
    output_of(bench.record(*flags) + command)
    pairs = [(wall_seconds(command), wall_seconds(bench.record(*flags) + command))
             for _ in range(rounds)]
    untraced, traced = (statistics.median(times) for times in zip(*pairs))
    ratio = statistics.median(recorded / alone for alone, recorded in pairs)
    return [f"{untraced:.3f} s", f"{traced:.3f} s", f"{ratio:.2f}x"]
