"""The benchmark's workloads are traced whole, in the space that the manual promises."""

import pytest

from measure import KERNELS, WARM_UP_STEPS

NAMES = sorted(path.stem for path in KERNELS.glob("*.cl"))


def command(harness, name, size, launches):
    return [harness.build / "bench/workload", name, size, launches - WARM_UP_STEPS]


def record(harness, *workload, options=()):
    trace = harness.record(*command(harness, *workload), options=options, cwd=KERNELS)
    trace.assert_complete()
    return trace


def result(process):
    return process.stdout.splitlines()[-1]


@pytest.mark.parametrize("size", [1 << 14, pytest.param(1 << 24, marks=pytest.mark.slow)])
@pytest.mark.parametrize("name", NAMES)
def test_workload_is_verified_and_keeps_its_result(harness, name, size):
    usual = harness.run(*command(harness, name, size, 3), cwd=KERNELS)
    trace = record(harness, name, size, 3, options=["--verify"])
    assert result(trace.process) == result(usual)


def test_100_convolutions_of_a_megapixel_fit_in_64_kib(harness):
    trace = record(harness, "convolution", 1024 * 1024, 100)
    assert trace.info()["launches"] == 100
    assert trace.size() <= 64 * 1024
    # A 5x5 filter: two loads a tap and a store, and the tests of the outer and five inner loops.
    assert len(trace.events("--launch", 99, "--item", 777777)) == 2 * 25 + 1 + 6 + 5 * 6


def test_200_sweeps_over_a_matrix_take_the_space_of_one(harness):
    few = record(harness, "spmv", 1 << 18, WARM_UP_STEPS)
    many = record(harness, "spmv", 1 << 18, 200)
    assert many.size() <= 1.1 * few.size()
