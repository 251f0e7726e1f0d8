"""However a process ends, it is unharmed and its trace is readable."""

import signal
import struct

import pytest

from scenarios import KERNELS, assert_all_counted, assert_counted, record, skip_on

LAUNCHES = 20 * len(KERNELS)


@pytest.mark.parametrize("way", ["exit_without_finish", "exit_from_thread"])
def test_pending_launches_are_gathered_at_exit(each_runtime, way):
    assert_all_counted(record(each_runtime, way), LAUNCHES)


def test_exit_does_not_wait_for_a_user_event(each_runtime):
    trace = record(each_runtime, "exit_while_blocked")
    assert trace.info()["launches"] == LAUNCHES + 1
    assert_counted(trace, range(LAUNCHES))


def test_app_may_launch_from_its_own_exit_handler(each_runtime):
    skip_on(each_runtime, oclgrind="corrupts its heap in any call made so late")
    trace = record(each_runtime, "calls_at_exit")
    assert trace.process.stdout == "counted\n"
    assert_all_counted(trace, LAUNCHES + 3)


def test_forked_child_exits_and_parent_goes_on(each_runtime):
    trace = record(each_runtime, "fork_midway")
    assert_all_counted(trace, LAUNCHES + 3)
    if each_runtime.runtime not in ("rusticl", "intel"):  # whose own exit handlers fail in a child
        assert trace.process.stdout == "0\n"


def test_finished_launches_survive_sigkill(each_runtime):
    trace = record(each_runtime, "killed", status=-signal.SIGKILL)
    assert not trace.info()["closed_cleanly"]
    assert_counted(trace, range(LAUNCHES))


def test_launch_that_crashes_is_in_the_trace_with_its_arguments(harness):
    trace = record(harness, "crash_in_kernel", status=-signal.SIGSEGV)
    (launch,) = trace.info()["unfinished"]
    assert launch["kernel"] == "wild"
    assert launch["arguments"][1]["bytes"] == struct.pack("<q", -2**60 + 12345).hex()
    assert_counted(trace, range(LAUNCHES))
