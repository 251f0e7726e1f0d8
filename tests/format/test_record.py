"""`record` and `doctor`: the program's surroundings, its directory, its ranks and its loader."""

import os
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import runtimes
from harness import Trace

KERNEL = """//! buffer out int 64
//! launch fill global=64 local=16 out
__kernel void fill(__global int *out) { out[get_global_id(0)] = 1; }
"""

# A loader that is asked for no layer, as the CUDA toolkit's.
LAYERLESS_LOADER = """int clGetPlatformIDs(void) { return -1001; }
const char *strings[] = {".icd", "/etc/OpenCL/vendors/"};"""


def writer(harness, launches):
    """A shell command that writes a trace as a process under the layer would."""
    tool = shlex.quote(str(harness.build / "tests/format/write-sample"))
    return f'{tool} "$CLTRAIL_OUTPUT" derived {launches} 1'


def record(harness, *words, **options):
    return harness.cltrail("record", "-o", "out", *words, **options)


def info(harness, name):
    return Trace(harness, harness.directory / name).info()


def test_streams_arguments_and_status_are_the_programs(harness):
    process = record(harness, "sh", "-c", 'cat; printf "%s|" "$@"; exit 7', "sh", "--", "-o", "é b",
                     "", input="in ", status=7)
    assert process.stdout == "in --|-o|é b||"
    assert "made no OpenCL call" in process.stderr
    assert info(harness, "out")["launches"] == 0
    assert "no kernel was launched" in harness.cltrail("dump", "out").stderr


def test_a_program_that_a_signal_ends_ends_record_the_same_way(harness):
    record(harness, "--", "sh", "-c", "kill -SEGV $$", status=-signal.SIGSEGV)


@pytest.mark.parametrize("number, status", [(signal.SIGTERM, 3), (signal.SIGKILL, -9)])
def test_a_signal_to_record_reaches_the_program(harness, number, status):
    script = "trap 'exit 3' TERM; echo ready; while :; do sleep 0.05; done"
    with subprocess.Popen([harness.executable, "record", "sh", "-c", script], cwd=harness.directory,
                          env=harness.env, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        process.send_signal(number)
        assert process.communicate(timeout=60)[0] == b""  # so the program has closed it too
    assert process.returncode == status


def test_options_become_variables_and_binary_caches_are_off(harness):
    process = record(harness, "--kernel", "a*", "--sample=every=3", "--buffer", "1M", "--verify",
                     "--record-all", "--live", "--device-clock", "--", "env",
                     env={"OPENCL_LAYERS": "/other.so", "OPENCV_OPENCL_CACHE_ENABLE": "1"})
    assert {f"CLTRAIL_OUTPUT={harness.directory / 'out'}", "CLTRAIL_KERNEL=a*",
            "CLTRAIL_SAMPLE=every=3", "CLTRAIL_BUFFER=1M", "CLTRAIL_VERIFY=1",
            "CLTRAIL_RECORD_ALL=1", "CLTRAIL_LIVE=1", "CLTRAIL_DEVICE_CLOCK=1",
            f"OPENCL_LAYERS={harness.layer}:/other.so", "PYOPENCL_NO_CACHE=1",
            "OPENCV_OPENCL_CACHE_ENABLE=0"} <= set(process.stdout.splitlines())
    assert "PYOPENCL_NO_CACHE" not in record(harness, "--trace", "api", "env").stdout


@pytest.mark.parametrize("options, message", [
    (["--buffer", "lots"], "--buffer (CLTRAIL_BUFFER) takes a size"),
    (["--sample", "some"], "--sample (CLTRAIL_SAMPLE) takes launches="),
    (["--trace", "none"], "takes all or api"),
    (["-o", ""], "-o needs a value"),
    (["-o", "/proc/trace"], "cannot write to /proc/trace"),
    (["-o", "/proc"], "cannot write to /proc"),
    (["-o", os.devnull], "Not a directory"),
])
def test_bad_options_are_refused_before_the_program_starts(harness, options, message):
    assert message in harness.cltrail("record", *options, "touch", "ran", status=2).stderr
    assert not (harness.directory / "ran").exists()


def test_the_summary_gives_the_verdict_of_verify(harness):
    assert "verified" not in harness.record_kernel(KERNEL).process.stderr
    summary = harness.record_kernel(KERNEL, "--verify", rounds=2).process.stderr
    assert "verified 8 of 8 work-groups with checksums; 0 mismatches" in summary


def test_the_summary_explains_a_filter_that_left_nothing(harness):
    assert "--kernel" not in harness.record_kernel(KERNEL, "--kernel", "f*").process.stderr
    assert "fill (1 launch): it does not match --kernel" in harness.record_kernel(
        KERNEL, "--kernel", "typo").process.stderr


def test_the_summary_names_an_untraced_kernel_and_the_reason(harness):
    env = {"CLTRAIL_INSTRUMENTER": "/bin/false", "XDG_CACHE_HOME": str(harness.directory)}
    trace = harness.record(*harness.kernel(KERNEL), env=env)
    (gap,) = trace.info()["untraced"]
    assert "instrumenter" in gap["reason"]
    assert f"untraced: fill (1 launch): {gap['reason']}" in trace.process.stderr


def test_an_earlier_trace_is_kept_apart(harness):
    for launches in 1, 2, 3:
        process = record(harness, "sh", "-c", writer(harness, launches))
    assert "is now in" in process.stderr and "3 launches, all traced" in process.stderr
    assert "not found" in record(harness, "no-such-program", status=127).stderr
    assert [info(harness, name)["launches"] for name in ("out.1", "out.2", "out")] == [1, 2, 3]
    assert (harness.directory / "out").stat().st_mode & 0o777 == 0o700


def test_two_recordings_cannot_share_a_directory(harness):
    process = record(harness, harness.executable, "record", "-o", "out", "true", status=2)
    assert "another recording is writing" in process.stderr


def test_children_write_a_file_each_wherever_they_go(harness):
    command = shlex.join(map(str, harness.kernel(KERNEL)))
    trace = harness.record("sh", "-c", f"{command} & cd / && {command}; wait")
    trace.assert_complete()
    assert len(trace.info()["processes"]) == 2
    assert [row["launch"] for row in trace.events("--item", 0)] == [0, 1]


def test_open_mpi_ranks_share_a_directory_but_jobs_do_not(harness):
    for rounds in 1, 2:
        process = harness.run("mpirun", "--allow-run-as-root", "--oversubscribe", "-n", 4,
                              harness.executable, "record", "-o", "out", "--",
                              *harness.kernel(KERNEL, rounds))
    assert "rank 3: 2 launches, all traced" in process.stderr
    for name, launches in ("out.1", 4), ("out", 8):
        assert [process["rank"] for process in info(harness, name)["processes"]] == [0, 1, 2, 3]
        assert info(harness, name)["launches_traced"] == launches


def test_a_slurm_step_that_records_twice_makes_two_traces(harness):
    for launches in 1, 5:
        for rank in "01":
            record(harness, "sh", "-c", writer(harness, launches),
                   env={"SLURM_JOB_ID": "9", "SLURM_STEP_ID": "0", "SLURM_PROCID": rank})
    assert [info(harness, name)["launches"] for name in ("out.1", "out")] == [2, 10]


@pytest.fixture
def layerless(harness):
    """The directory of a loader that ignores layers."""
    folder = harness.directory / "toolkit"
    folder.mkdir()
    harness.run("cc", "-shared", "-fPIC", "-Wl,-soname,libOpenCL.so.1", "-o",
                folder / "libOpenCL.so.1", "-x", "c", "-", input=LAYERLESS_LOADER)
    return folder


def test_a_loader_that_ignores_layers_is_replaced(harness, layerless):
    env = {"LD_LIBRARY_PATH": str(layerless)}
    harness.record(*harness.kernel(KERNEL), env=env).assert_complete()
    assert "ignores layers, so `record` puts" in harness.cltrail("doctor", env=env).stdout


@pytest.mark.slow
def test_so_is_the_cuda_toolkits_own(harness):
    loaders = list(Path(runtimes.CONDA).glob("cuda/targets/*/lib/libOpenCL.so.1"))
    if not loaders:
        pytest.skip("conda-forge's cuda-opencl is not installed")
    harness.record(*harness.kernel(KERNEL),
                   env={"LD_LIBRARY_PATH": str(loaders[0].parent)}).assert_complete()


def test_so_is_one_in_the_run_path_of_a_program_that_a_script_starts(harness, layerless):
    harness.run("cc", "-o", "app", "-x", "c", "-", "-x", "none", layerless / "libOpenCL.so.1",
                "-Wl,--disable-new-dtags,-rpath,$ORIGIN/toolkit",
                input="int clGetPlatformIDs(int, void *, int *); int main() { int n; "
                      "return clGetPlatformIDs(0, (void *)0, &n) != 0; }")
    harness.run("./app", status=1)
    assert harness.record("sh", "-c", "./app").info()["api_calls"] == 1


def count_platforms(loader):
    return [sys.executable, "-c", "import ctypes, sys; n = ctypes.c_int(); "
            "print(ctypes.CDLL(sys.argv[1]).clGetPlatformIDs(0, None, ctypes.byref(n)))", loader]


def test_so_is_one_that_is_opened_by_its_path(harness, layerless):
    trace = harness.record(*count_platforms(layerless / "libOpenCL.so.1"))
    assert (trace.process.stdout, trace.info()["api_calls"]) == ("0\n", 1)


def test_a_loader_with_drivers_of_its_own_is_left_alone(harness, layerless):
    loader = layerless / "libOpenCL.so.1"
    loader.write_bytes(loader.read_bytes().replace(b"/etc/OpenCL", b"/own/OpenCL"))
    assert harness.record(*count_platforms(loader)).process.stdout == "-1001\n"


def test_the_substitute_must_load_layers(harness, layerless):
    process = record(harness, "true", env={"CLTRAIL_LOADER": "toolkit/libOpenCL.so.1"}, status=2)
    assert "is not an ICD loader that loads layers" in process.stderr


def test_doctor_finds_each_runtime_exact(each_runtime):
    assert "accesses traced exactly" in each_runtime.cltrail("doctor").stdout


def test_doctor_gives_the_fix_for_what_is_missing(harness):
    text = harness.cltrail("doctor", status=1, env={"CLTRAIL_INSTRUMENTER": "/gone"}).stdout
    assert "/gone is missing" in text and "the launch is untraced" in text and "fix:" in text
    text = harness.cltrail("doctor", status=1,
                           env={"OCL_ICD_VENDORS": f"{harness.directory}/"}).stdout
    assert "there is no OpenCL device" in text and "pocl-opencl-icd" in text
