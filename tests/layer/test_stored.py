"""A stored copy of an index buffer is reused only while the buffer is provably unchanged."""

import pytest

from scenarios import record, skip_on

CHANGED, ONCE_MORE, UNCHANGED = [3, 3, 7, 7], [3, 3, 3, 7], [3, 3, 3, 3]
WAYS = {
    "nothing": UNCHANGED, "lasting_map": ONCE_MORE, "early_write": ONCE_MORE,
    **dict.fromkeys([
        "write", "write_rect", "copy", "copy_rect", "fill", "copy_from_image", "image_over_it",
        "map", "host_pointer", "kernel", "native_kernel", "sub_buffer", "parent", "other_queue",
        "late_write", "svm"], CHANGED),
}


def indices_used(trace):
    return [row["offset"] // 4 for row in trace.events("--item", 10000) if row["object"] == "table"]


def assert_replays_the_indices_used(harness, way):
    trace = record(harness, "stored", way)
    used = [int(word) for word in trace.process.stdout.split()]
    trace.assert_complete()
    assert indices_used(trace) == used
    return trace, used


@pytest.mark.parametrize("way", WAYS)
def test_change_is_seen(harness, way):
    assert assert_replays_the_indices_used(harness, way)[1] == WAYS[way]


def test_copy_that_is_still_to_be_taken_serves_no_other_queue(harness):
    skip_on(harness, oclgrind="runs one queue at a time", intel="may have only one thread")
    harness.env["POCL_PTHREAD_MIN_THREADS"] = "2"
    assert assert_replays_the_indices_used(harness, "overtaking")[1] == [3, 3, 7, 3]


def test_buffer_that_the_launch_writes_under_another_name(harness):
    trace = harness.record_kernel("""
        //! buffer indices int 16384 3
        //! buffer table int 8 iota
        //! launch look_up global=16384 local=32 repeat=3 indices indices table
        __kernel void look_up(__global const int *indices, __global int *out, __global int *table)
        {
            out[get_global_id(0)] += 1;
            out[get_global_id(0)] = table[indices[get_global_id(0)]];
        }""")
    assert indices_used(trace) == [4, 5, 6]


@pytest.mark.slow
@pytest.mark.parametrize("way", WAYS)
def test_change_is_seen_on_each_runtime(each_runtime, way):
    assert_replays_the_indices_used(each_runtime, way)


def test_unchanged_buffer_is_not_recorded(each_runtime):
    trace, _ = assert_replays_the_indices_used(each_runtime, "nothing")
    (kernel,) = trace.info()["kernels"]
    assert kernel["probes"] == 0
