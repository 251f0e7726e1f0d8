"""The layer is clean under AddressSanitizer, UBSan and ThreadSanitizer."""

import pytest

import runtimes
from harness import Trace
from test_cutting import LAUNCHES

pytestmark = pytest.mark.slow

SCENARIO, RUNNER, LAYER = (
    "tests/layer/scenario", "tests/exact/run-kernel", "layer/libcltrail-layer.so")
SCENARIOS = [
    "invalid_launches", "invalid_calls", "threads", "reused_handles", "user_event_set_later",
    "user_event_fails", "out_of_order", "aliases", "many 3000", "compile_and_link",
    "build_callback", "build_error", "rebuild", "devices_and_contexts", "sub_device", "all_kernels",
    "clone_kernel", "save_binary saved", "command_buffer", "svm", "stored map", "stored kernel",
    "stored other_queue", "stored overtaking", "stored image_over_it", "exit_without_finish",
    "exit_from_thread", "exit_while_blocked", "calls_at_exit",
]
# PoCL is not built with the sanitizers, and leaks. Its own locks are none of the layer's business.
OPTIONS = {
    "ASAN_OPTIONS": "detect_leaks=0",
    "UBSAN_OPTIONS": "halt_on_error=1:print_stacktrace=1",
    "TSAN_OPTIONS": "ignore_noninstrumented_modules=1",
}


@pytest.fixture(scope="module", params=["address,undefined", "thread"])
def sanitized(request, build, new_harness):
    """A build directory, which is kept for the next run."""
    directory = build / f"sanitize-{request.param.replace(',', '-')}"
    harness = new_harness()
    if not (directory / "build.ninja").exists():
        harness.run("meson", "setup", directory, runtimes.ROOT, f"-Db_sanitize={request.param}",
                    "-Db_lundef=false", "-Doptimization=1")
    harness.run("ninja", "-C", directory, SCENARIO, RUNNER, LAYER, timeout=1200)
    return directory


def run_clean(harness, sanitized, program, *arguments, **variables):
    """ThreadSanitizer cannot cope with every random layout of memory."""
    path = harness.directory / "trace"
    process = harness.run("setarch", "-R", sanitized / program, *arguments, env={
        "OPENCL_LAYERS": str(sanitized / LAYER), "CLTRAIL_OUTPUT": str(path),
        "CLTRAIL_INSTRUMENTER": str(harness.build / "host/instrument/cltrail-instrument"),
        "CLTRAIL_CACHE_DIR": "cache", "POCL_PTHREAD_MIN_THREADS": "2", **OPTIONS, **variables})
    assert "Sanitizer" not in process.stderr
    return Trace(harness, path)


@pytest.mark.parametrize("words", SCENARIOS)
def test_scenario(harness, sanitized, words):
    assert run_clean(harness, sanitized, SCENARIO, *words.split()).info()["api_calls"] > 0


@pytest.mark.parametrize("name", LAUNCHES)
def test_cut_launch(harness, sanitized, name):
    arguments = harness.kernel(LAUNCHES[name], rounds=2)[1:]
    run_clean(harness, sanitized, RUNNER, *arguments, CLTRAIL_BUFFER="64K").assert_complete()
