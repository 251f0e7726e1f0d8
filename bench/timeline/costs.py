#!/usr/bin/env python3
"""Measures what the timeline costs on the first OpenCL device, and prints Markdown tables.

calls    CPU time added on the calling thread by `--trace api`, and bytes written per call; beside
         Intel's OpenCL Intercept Layer (call logging and device timing) if given its library
latency  `clpeak --kernel-latency` as a whole process, under full tracing
memory   the peak memory of recording and exporting a million calls, and ten million
"""

import os
import shutil
import statistics
import subprocess
from argparse import Namespace
from pathlib import Path

from command_line import compare_times, run_parts
from measure import Bench, Table, output_of

COUNTS = {"arguments": 500_000, "launches": 50_000, "mixed": 50_000}


def intercept_environment(library: Path, folder: Path) -> dict[str, str]:
    real = output_of(["pkg-config", "--variable=libdir", "OpenCL"]).strip()
    shutil.rmtree(folder, ignore_errors=True)
    return {"LD_PRELOAD": str(library), "CLI_OpenCLFileName": f"{real}/libOpenCL.so.1",
            "CLI_CallLogging": "1", "CLI_DevicePerformanceTiming": "1", "CLI_LogToFile": "1",
            "CLI_DumpDir": str(folder)}


def measure_calls(bench: Bench, options: Namespace) -> None:
    table = Table("what is called", "tracer                 ", "ns each", "ns added",
                  "added / own cost", "bytes a call")
    logs = bench.directory / "intercept"
    for kind, count in COUNTS.items():
        command = [f"{bench.build}/bench/timeline/call-cost", kind, str(count)]
        times: dict[str, list[float]] = {}
        sizes = {}
        for _ in range(options.rounds):
            outputs = {"none": output_of(command),
                       "cltrail --trace api": output_of(bench.record("--trace", "api") + command)}
            sizes["cltrail --trace api"] = bench.trace_bytes()
            if options.intercept:
                outputs["Intercept Layer"] = output_of(
                    command, env=intercept_environment(options.intercept, logs))
                sizes["Intercept Layer"] = sum(file.stat().st_size for file in logs.iterdir())
            for tracer, output in outputs.items():
                times.setdefault(tracer, []).append(float(output.split()[0]))
        calls, own = int(outputs["none"].split()[1]), statistics.median(times["none"])
        for tracer, samples in times.items():
            added = statistics.median(samples) - own
            table.row(kind, tracer, f"{own + added:.0f}", f"{added:.0f}", f"{added / own:.2f}",
                      f"{sizes.get(tracer, 0) / calls:.1f}")


def measure_latency(bench: Bench, options: Namespace) -> None:
    times = compare_times(bench, ["clpeak", "-p", "0", "--kernel-latency"], [], options.rounds)
    Table("program", "launches", "untraced", "cltrail", "ratio").row(
        "clpeak", bench.complete_launches(), *times)


def peak_mebibytes(command: list[str]) -> str:
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{' '.join(command)} failed")
    return f"{usage.ru_maxrss / 1024:.0f} MiB, {usage.ru_utime + usage.ru_stime:.1f} s"


def measure_memory(bench: Bench, _: Namespace) -> None:
    table = Table("calls", "app alone      ", "recorded       ", "exported       ")
    for calls in (10**6, 10**7):
        command = [f"{bench.build}/bench/timeline/call-cost", "mixed", str(calls // 3)]
        table.row(f"{calls:,}", peak_mebibytes(command),
                  peak_mebibytes(bench.record("--trace", "api") + command),
                  peak_mebibytes(bench.command("export", "--format", "perfetto", "-o", os.devnull)))


if __name__ == "__main__":
    run_parts(__doc__, {"calls": measure_calls, "latency": measure_latency,
                        "memory": measure_memory})
