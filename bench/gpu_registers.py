#!/usr/bin/env python3
"""Compiles the corpus's kernels and their shadows for GPUs, and prints the registers that tracing
adds. It needs no GPU, so the figures estimate those of a vendor's driver."""

import argparse
import re
import statistics
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from measure import Table, output_of

ROOT = Path(__file__).resolve().parent.parent
CORPUS = ROOT / "tests/exact/corpus"
CLANG = ["clang-15", "-x", "cl", "-cl-std=CL1.2", "-O3", "-S", "-w"]
NVPTX = ["-target", "nvptx64--nvidiacl", "-march=sm_75", "-Xclang", "-mlink-builtin-bitcode",
         "-Xclang", "/usr/lib/clc/nvptx64--nvidiacl.bc"]
AMDGPU = ["-target", "amdgcn-amd-amdhsa", "-mcpu=gfx1030", "-mcode-object-version=4",
          *(f"--rocm-device-lib-path={path}" for path in Path("/usr/lib").glob("*/amdgcn/bitcode"))]


@dataclass(frozen=True)
class Kernel:
    file: Path
    name: str
    options: tuple[str, ...]

    def shadow(self, build: Path) -> str:
        return output_of([f"{build}/host/instrument/cltrail-instrument", "show", "shadow",
                          self.file.name, self.name, *self.options], CORPUS)


@dataclass
class Usage:
    registers: int
    spilled: int


def portable_kernels() -> list[Kernel]:
    """Those that need no optional feature."""
    kernels: list[Kernel] = []
    for file in sorted(CORPUS.glob("*.cl")):
        text = file.read_text()
        options = " ".join(re.findall(r"//! options (.*)", text)).split()
        names = dict.fromkeys(re.findall(r"//! launch (\w+)", text))
        if "//! needs" not in text:
            kernels += [Kernel(file, name, tuple(options)) for name in names]
    return kernels


def assemble(target: list[str], source: str, options: tuple[str, ...], directory: Path) -> Path:
    (directory / "kernel.cl").write_text(source)
    output_of([*CLANG, *target, *options, f"{directory}/kernel.cl", "-o", f"{directory}/kernel.s"],
              CORPUS)
    return directory / "kernel.s"


def number_after(pattern: str, text: str) -> int:
    found = re.search(pattern, text, re.DOTALL)
    if not found:
        raise SystemExit(f"the compiler printed nothing like {pattern}:\n{text}")
    return int(found[1])


def amd_usage(assembly: Path, kernel: str) -> Usage:
    text = assembly.read_text()
    return Usage(number_after(rf"\.symbol: +{kernel}\.kd.*?\.vgpr_count: +(\d+)", text),
                 number_after(rf"\.symbol: +{kernel}\.kd.*?\.vgpr_spill_count: +(\d+)", text))


def nvidia_usage(assembly: Path, kernel: str, ptxas: str) -> Usage | None:
    """None if the kernel calls another kernel, or a built-in that libclc lacks."""
    process = subprocess.run([ptxas, "-v", "-arch=sm_75", "-e", kernel, assembly, "-o",
                              assembly.with_suffix(".cubin")], capture_output=True, text=True)
    if process.returncode:
        return None
    return Usage(number_after(r"Used (\d+) registers", process.stderr),
                 number_after(r"(\d+) bytes spill stores", process.stderr))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    parser.add_argument("--ptxas", default="ptxas", help="from the CUDA toolkit")
    options = parser.parse_args()

    def usages(source: str, kernel: Kernel, *extra: str) -> list[Usage | None]:
        flags = (*kernel.options, *extra)
        with tempfile.TemporaryDirectory() as folder:
            return [nvidia_usage(assemble(NVPTX, source, flags, Path(folder)), kernel.name,
                                 options.ptxas),
                    amd_usage(assemble(AMDGPU, source, flags, Path(folder)), kernel.name)]

    builds: dict[str, list[str]] = {"usual": [], "checksummed": ["-DCT_CHECKED"]}
    changes: dict[tuple[str, str], list[tuple[int, str, bool]]] = {}
    for kernel in portable_kernels():
        originals = usages(kernel.file.read_text(), kernel)
        shadow = kernel.shadow(options.build.resolve())
        for build, flags in builds.items():
            shadows = usages(shadow, kernel, *flags)
            for gpu, old, new in zip(("sm_75", "gfx1030"), originals, shadows):
                if old and new:
                    added, spills = new.registers - old.registers, new.spilled > old.spilled
                    changes.setdefault((gpu, build), []).append((added, kernel.file.stem, spills))

    table = Table("target", "shadow", "kernels", "added registers, median", "most", "new spills")
    for (gpu, build), rows in sorted(changes.items()):
        most, name, _ = max(rows)
        table.row(gpu, build, len(rows), f"{statistics.median(row[0] for row in rows):g}",
                  f"{most} ({name})", sum(row[2] for row in rows))


if __name__ == "__main__":
    main()
