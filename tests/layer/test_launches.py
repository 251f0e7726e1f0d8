"""Queues, events, threads and bad arguments."""

import re

import pytest

from scenarios import (ITEMS, KERNELS, assert_all_counted, assert_counted, reasons, record,
                       record_unchanged, skip_on, stores)


def test_invalid_launches_get_the_usual_errors(each_runtime):
    assert_all_counted(record_unchanged(each_runtime, "invalid_launches"), 3)


def test_invalid_calls_get_the_usual_errors(each_runtime):
    assert record_unchanged(each_runtime, "invalid_calls").info()["closed_cleanly"]


def test_threads_enqueue_retain_and_release_at_once(each_runtime):
    skip_on(each_runtime, oclgrind="is not thread-safe")
    trace = record(each_runtime, "threads", options=["--verify"])
    trace.assert_complete()
    assert trace.info()["launches"] == 4 * 25 * 6


def test_handles_are_reused_after_release(each_runtime):
    trace = record(each_runtime, "reused_handles")
    assert_all_counted(trace, 12)
    assert [row["kernel"] for row in trace.events("--item", 0)
            if row["kind"] == "store"] == KERNELS * 4


def test_launches_wait_for_a_user_event(each_runtime):
    trace = record(each_runtime, "user_event_set_later")
    if each_runtime.runtime == "oclgrind":
        assert "behind a user event" in reasons(trace)["streamed"]
        assert_counted(trace, [0, 1, 3, 4])
    else:
        assert_all_counted(trace, 6)


def test_launches_behind_a_failed_user_event_never_run(each_runtime):
    trace = record_unchanged(each_runtime, "user_event_fails")
    assert trace.info()["launches_failed"] == 3
    assert_counted(trace, range(3))


def test_out_of_order_queue_is_not_held_up(each_runtime):
    skip_on(each_runtime, oclgrind="runs every queue in order")
    assert_all_counted(record_unchanged(each_runtime, "out_of_order"), 7)


def test_event_of_a_cut_launch_describes_all_of_it(each_runtime):
    skip_on(each_runtime, oclgrind="is too slow", rusticl="has no clock")
    record_unchanged(each_runtime, "event_describes_launch").assert_complete()


def test_aliased_and_null_arguments(each_runtime):
    trace = record(each_runtime, "aliases", options=["--verify"])
    trace.assert_complete()
    assert stores(trace, "--item", 5) == [
        (launch, 5, offset) for launch in (0, 1) for offset in (4 * 5, 4 * (ITEMS - 1 - 5))]


def test_app_sees_no_child_and_no_lasting_reference(harness):
    record(harness, "unnoticed")  # PoCL starts a linker for each kernel that it has not cached
    assert_all_counted(record_unchanged(harness, "unnoticed", env={
        "CLTRAIL_CACHE_DIR": str(harness.directory / "cold")}), 3)


@pytest.mark.parametrize("rounds", [5000, pytest.param(200000, marks=pytest.mark.slow)])
def test_memory_is_bounded_however_far_the_app_runs_ahead(harness, rounds):
    def peak_mebibytes(trace):
        return int(re.search(r"VmHWM:\s*(\d+)", trace.process.stderr)[1]) / 1024

    short, long = record(harness, "many", 1), record(harness, "many", rounds)
    assert reasons(long) == {}
    assert long.info()["launches_traced"] == 3 * rounds
    assert peak_mebibytes(long) - peak_mebibytes(short) < 256
