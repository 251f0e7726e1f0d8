#!/usr/bin/env python3
"""Measures phases, extraction and automatic sampling, and prints Markdown tables.

planted   how many loops are found in generated runs, and how many are invented in noise
million   the time of `phases`, and of `report --html`, on a million launches
extract   what `phases --extract` keeps of 1,000 steps of simulation.c and of each data-dependent
          workload, and its errors
accuracy  what `--sample auto` traces of the same, and its errors
cost      the same runs, made to last two seconds, as whole processes under `--sample auto`
"""

import itertools
import json
import os
import random
import shutil
import subprocess
from argparse import Namespace
from pathlib import Path
from typing import Any

import planted
from command_line import compare_times, run_parts, wall_seconds
from measure import KERNELS, Bench, Table, output_of
from totals import Reader, totals

STEPS = "1000"
SMALL = 4096  # work-items, where a whole trace is analysed for comparison
LEAST_SECONDS = 2
AUTO = ["--sample", "auto"]
COURSES = ["steady", "drift", "jump", "burst", "passes", "upload", "square", "chaos"]
ERRORS = ["accesses", "sectors", "misses"]


def reader(bench: Bench, trace: Path) -> Reader:
    def read(*words: str) -> Any:
        return json.loads(output_of([bench.cltrail, *words, "--json", str(trace)]))
    return read


def write_run(bench: Bench, run: planted.Run) -> None:
    shutil.rmtree(bench.trace, ignore_errors=True)
    subprocess.run([f"{bench.build}/bench/timeline/write-run", bench.trace], input=run.text(),
                   text=True, check=True)


def measure_planted(bench: Bench, _: Namespace) -> None:
    table = Table("shape", "runs", "loops", "found", "other periods")
    seeds = random.Random(1).sample(range(10**6), 480)
    for index, shape in enumerate(planted.SHAPES):
        runs = [planted.invent(seed) for seed in seeds if seed % len(planted.SHAPES) == index]
        found = periodic = 0
        for run in runs:
            write_run(bench, run)
            phases = reader(bench, bench.trace)("phases")["phases"]
            found += sum(planted.is_found(loop, phases) for loop in run.loops)
            periodic += sum(phase["period_launches"] is not None for phase in phases)
        table.row(shape.__name__, len(runs), sum(len(run.loops) for run in runs), found,
                  periodic - found)


def measure_million(bench: Bench, _: Namespace) -> None:
    table = Table("a million launches     ", "phases", "report --html")
    for has_loop, style in itertools.product([True, False], planted.STYLES):
        run = planted.Run(1, style, 0.2)
        if has_loop:
            run.loop([run.kernels(5)] * 200_000)
        else:
            run.irregular(10**6, run.kernels(5))
        write_run(bench, run)
        seconds = [f"{wall_seconds(bench.command(*words)):.2f} s"
                   for words in (["phases"], ["report", "--html", os.devnull])]
        table.row(f"{'a loop' if has_loop else 'noise'}, told by {style}", *seconds)


def programs(bench: Bench, options: Namespace) -> list[str]:
    workloads = [name for name, kind in bench.kinds.items() if kind == "data-dependent"]
    return list(options.only or COURSES + workloads)


def program(bench: Bench, name: str, size: int) -> list[str]:
    if name in COURSES:
        return [f"{bench.build}/bench/timeline/simulation", name, STEPS, str(size)]
    return ["env", "-C", str(KERNELS), f"{bench.build}/bench/workload", name, str(size), STEPS]


def errors(part: dict[str, float], whole: dict[str, float], names: list[str]) -> list[str]:
    return [f"{part[name] / whole[name] - 1:+.2%}" for name in names]


def measure_extraction(bench: Bench, options: Namespace) -> None:
    names = [*ERRORS, "kernel time"]
    table = Table("program", "launches kept", *names)
    small = bench.directory / "small"
    for name in programs(bench, options):
        output_of(bench.record() + program(bench, name, SMALL))
        shutil.rmtree(small, ignore_errors=True)
        read = reader(bench, bench.trace)
        kept = read("phases", "--extract", str(small))["extracted"]
        table.row(name, f"{kept['launches_kept'] / kept['launches']:.1%}",
                  *errors(totals(reader(bench, small)), totals(read), names))


def traced_share(bench: Bench) -> str:
    """Of the kernels that have something to record; the others are always traced."""
    info = reader(bench, bench.trace)("info")
    traced = sum(kernel["launches"] for kernel in info["kernels"] if kernel["probes"])
    return f"{traced} of {traced + info['launches'] - info['launches_traced']}"


def measure_accuracy(bench: Bench, options: Namespace) -> None:
    table = Table("program", "traced", *ERRORS, "stated error")
    read = reader(bench, bench.trace)
    for name in programs(bench, options):
        output_of(bench.record() + program(bench, name, SMALL))
        whole = totals(read)
        output_of(bench.record(*AUTO) + program(bench, name, SMALL))
        kernel = max(read("report")["kernels"], key=lambda kernel: int(kernel["accesses"]))
        table.row(name, traced_share(bench), *errors(totals(read), whole, ERRORS),
                  f"{kernel['error']:.1%}")


def measure_cost(bench: Bench, options: Namespace) -> None:
    table = Table("program", "size", "untraced", "sampled", "ratio", "traced")
    for name in programs(bench, options):
        size = SMALL
        while wall_seconds(program(bench, name, size)) < LEAST_SECONDS:
            size *= 4
        table.row(name, size, *compare_times(bench, program(bench, name, size), AUTO,
                                             options.rounds), traced_share(bench))


if __name__ == "__main__":
    run_parts(__doc__, {"planted": measure_planted, "million": measure_million,
                        "extract": measure_extraction, "accuracy": measure_accuracy,
                        "cost": measure_cost})
