"""A trace's totals for the whole run, to compare a sampled or extracted trace with a whole one."""

from collections.abc import Callable
from typing import Any

# Runs a subcommand with --json on one trace.
Reader = Callable[..., Any]

# Small enough that the misses of a small kernel depend on the order of its accesses.
CACHE = ("--level", "2K:4:64")


def totals(read: Reader) -> dict[str, float]:
    report = read("report", "--exact")
    return {"accesses": sum(kernel["accesses"] for kernel in report["kernels"]),
            "sectors": sum(kernel["sectors"] for kernel in report["kernels"]),
            "misses": read("cache", *CACHE)["levels"][0]["misses"],
            "kernel time": report["timeline"]["kernel_ns"]}
