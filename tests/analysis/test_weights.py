"""Sampled and extracted traces are scaled to the whole run, and say so."""

import pytest

LAUNCHES = 100
# Trips differ between work-groups and between launches.
SOURCE = """
//! buffer trips int 32 random 0 40
//! buffer out float 2048
//! launch walk global=2048 local=64 out trips
__kernel void walk(__global float *out, __global const int *trips)
{
    for (int left = trips[get_group_id(0)]; left > 0; left--)
        out[get_global_id(0)] += 1;
}
"""


@pytest.fixture(scope="module")
def record(new_harness):
    harness = new_harness()
    return lambda *options: harness.record_kernel(SOURCE, *options, rounds=LAUNCHES)


@pytest.fixture(scope="module")
def whole(record):
    return record()


def only_kernel(trace, command):
    [kernel] = trace.json(command)["kernels"]
    return kernel


@pytest.mark.parametrize("sample", ["every=9", "groups=25%"])
def test_a_sampled_recording_is_right_within_its_error(record, whole, sample):
    trace = record("--sample", sample)
    truth, kernel = only_kernel(whole, "report"), only_kernel(trace, "report")
    assert (truth["coverage"], truth["error"]) == (1, 0)
    assert kernel["launches"] == LAUNCHES and 0.1 < kernel["coverage"] < 0.4
    assert 0 < kernel["error"] < 0.1
    for figure in ("count", "sectors"):
        assert kernel[figure] == pytest.approx(truth[figure], rel=kernel["error"])
    assert "scaled up from" in trace.harness.cltrail("cache", trace.path).stdout
    assert "Not checked" in trace.harness.cltrail("check", trace.path).stdout


def test_cache_gives_an_error_only_for_whole_launches(record, whole):
    kernel = only_kernel(record("--sample", "every=9"), "cache")
    assert kernel["levels"][0]["misses"] == pytest.approx(
        only_kernel(whole, "cache")["levels"][0]["misses"], rel=kernel["error"])
    assert whole.json("cache", "--groups", 3)["kernels"][0]["error"] is None


def test_an_extracted_trace_counts_for_the_whole_run(whole):
    harness = whole.harness
    extract = type(whole)(harness, harness.directory / "extract")
    harness.cltrail("phases", "--extract", extract.path, whole.path)
    kept = extract.json("check")["launches"]
    assert 0 < kept < LAUNCHES / 10
    assert extract.json("check")["launches_cut_out"] == LAUNCHES - kept
    for command in ("report", "cache"):
        kernel = only_kernel(extract, command)
        assert kernel["launches"] == LAUNCHES
        assert kernel["coverage"] == pytest.approx(kept / LAUNCHES)
        assert kernel["accesses"] == pytest.approx(only_kernel(whole, command)["accesses"], rel=0.4)
