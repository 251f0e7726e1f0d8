"""Programs from Debian that use OpenCL, as the tests and the benchmark run them."""

import hashlib
import re
import shutil
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

SOURCES = Path(__file__).resolve().parent / "real"
ROUNDS = "ROUNDS"
DEBIAN_PYTHON = "/usr/bin/python3"  # the one that sees Debian's modules
DEVELOPED = "developed.pfm"
DARKTABLE = ["darktable-cli", "picture.png", DEVELOPED, "--width", "400", "--core",
             "--configdir", "settings", "--cachedir", "binaries", "--conf", "opencl=TRUE"]

Runner = Callable[..., object]  # runs its arguments as a command, in the program's directory


def prepare_nothing(directory: Path, run: Runner) -> None:
    pass


def compile_driver(name: str, *libraries: str) -> Callable[[Path, Runner], None]:
    def prepare(directory: Path, run: Runner) -> None:
        run("c++", "-std=c++23", "-w", f"{SOURCES}/{name}.cpp", "-o", name, *libraries, "-lOpenCL")
    return prepare


def prepare_darktable(directory: Path, run: Runner) -> None:
    """Darktable lists a CPU device in its settings on a first run, disabled."""
    run("ffmpeg", "-v", "error", "-f", "lavfi", "-i", "testsrc2=size=640x480", "-frames:v", "1",
        "-pix_fmt", "rgb24", "picture.png")
    run(*DARKTABLE)
    (directory / DEVELOPED).unlink()
    settings = directory / "settings/darktablerc"
    settings.write_text(re.sub(r"^(cldevice_v4_[a-z0-9]+)=((?:\S+ ){7})1(.*)",
                               r"\1=\g<2>0\3\n\1_building=-I/usr/share/darktable/kernels",
                               settings.read_text(), flags=re.MULTILINE))


@dataclass(frozen=True)
class Program:
    words: list[str]  # run in a directory that `prepare` has filled
    timed_rounds: int = 0  # the value of ROUNDS that makes a warm run last over a second
    env: dict[str, str] = field(default_factory=dict)
    prepare: Callable[[Path, Runner], None] = prepare_nothing
    result_file: str = ""  # if its result is not on standard output

    def command(self, rounds: int) -> list[str]:
        return [str(rounds) if word == ROUNDS else word for word in self.words]

    def result(self, output: str, directory: Path) -> str:
        """What must not change under cltrail. Also clears up for the next run."""
        shutil.rmtree(directory / "binaries", ignore_errors=True)
        if self.result_file:
            path = directory / self.result_file
            digest = hashlib.sha256(path.read_bytes()).hexdigest()
            path.unlink()
            return digest
        return output


def ffmpeg(filters: str, frames: int) -> Program:
    return Program(["ffmpeg", "-nostdin", "-v", "error", "-init_hw_device", "opencl=device:0.0",
                    "-filter_hw_device", "device", "-f", "lavfi", "-i", "testsrc2=size=320x240",
                    "-vf", f"format=yuv420p,hwupload,{filters},hwdownload,format=yuv420p",
                    "-frames:v", ROUNDS, "-f", "md5", "-"], frames)


PROGRAMS = {
    "clblast-xaxpy": Program(["clblast_test_xaxpy"]),
    "clblast-xdot": Program(["clblast_test_xdot"]),
    "clblast-xomatcopy": Program(["clblast_test_xomatcopy"]),
    "pyopencl": Program([DEBIAN_PYTHON, f"{SOURCES}/pyopencl_scan_sort.py", "100000", ROUNDS],
                        200),
    "ffmpeg": ffmpeg("avgblur_opencl=2,unsharp_opencl,sobel_opencl,transpose_opencl", 120),
    "clfft": Program(["./clfft_transforms", ROUNDS], 800,
                     prepare=compile_driver("clfft_transforms", "-lclFFT")),
    "opencv": Program([DEBIAN_PYTHON, f"{SOURCES}/opencv_filters.py", ROUNDS], 50,
                      env={"OPENCV_OPENCL_DEVICE": ":CPU:0"}),
    "viennacl": Program(["./viennacl_solver"], prepare=compile_driver("viennacl_solver")),
    "boost-compute": Program(["./boost_compute_algorithms"],
                             prepare=compile_driver("boost_compute_algorithms")),
    "darktable": Program(DARKTABLE, prepare=prepare_darktable, result_file=DEVELOPED),
}
