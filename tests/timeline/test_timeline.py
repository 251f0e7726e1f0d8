"""Calls, commands and clocks, as `report`, `dump --calls` and the Perfetto export show them."""

import collections
import itertools
import signal

import pytest
from pytest import approx

import scenario
from scenario import API, by, export, record, spans, summary

ALL = ()
both_levels = pytest.mark.parametrize("options", [API, ALL], ids=["api", "all"])


def assert_ordered(events):
    """No two spans of a track overlap, and no command runs ahead of its call or its causes."""
    commands = spans(events, "kernel", "transfer", "sync")
    tracks = collections.defaultdict(list)
    for span in commands + spans(events, "api"):
        tracks[span["pid"], span["tid"]].append(span)
    for track in tracks.values():
        assert all(a["end"] <= b["begin"] for a, b in itertools.pairwise(track))
    enqueues = {(call["pid"], call["args"].get("command")): call for call in spans(events, "api")}
    for command in commands:
        times = [round(command["args"][name] * 1000) for name in ("queued", "submitted")
                 if name in command["args"]]
        times = [enqueues[command["pid"], command["args"]["command"]]["begin"], *times,
                 command["begin"]]
        assert times == sorted(times)
    starts = {event["id"]: event["begin"] for event in events if event["ph"] == "s"}
    ends = [event for event in events if event["ph"] == "f"]
    assert len(ends) >= len(commands) > 0
    assert all(starts[event["id"]] <= event["begin"] for event in ends)


def test_calls_have_their_arguments_and_transfers_their_bytes(each_runtime):
    trace = record(each_runtime, "transfers")
    calls = scenario.calls(trace)
    assert len(calls) == trace.info()["api_calls"]
    assert [call["function"].removeprefix("clEnqueue") for call in calls
            if "Enqueue" in call["function"]] == [
        "WriteBuffer", "NDRangeKernel", "CopyBuffer", "FillBuffer", "MapBuffer", "UnmapMemObject",
        "ReadBufferRect"]
    last = {name: call["arguments"] for name, call in by("function", calls).items()}
    assert "arg_index=1, arg_size=4, arg_value=0x00001234" in last["clSetKernelArg"]
    assert "global_work_size=[64], local_work_size=[16]" in last["clEnqueueNDRangeKernel"]
    assert "src_offset=0, dst_offset=8, size=96" in last["clEnqueueCopyBuffer"]

    timeline = summary(trace)
    assert {row["kind"]: row["bytes"] for row in timeline["transfers"]} == {
        "host to device": 200, "copy": 96, "fill": 32, "map": 48, "unmap": 48,
        "device to host": 16 * 5}
    assert [build["options"] for build in timeline["builds"]] == ["-DUNUSED=1"]
    assert timeline["leaks"] == timeline["failed_calls"] == timeline["disturbances"] == []
    assert_ordered(export(trace))

    fake = each_runtime.runtime == "rusticl"
    assert timeline["devices"][0]["fake_clock"] == fake
    assert (timeline["kernels"][0]["total_ns"] is None) == fake
    text = each_runtime.cltrail("report", trace.path).stdout
    assert ("(rusticl) gives fake timestamps" in text) == fake


def test_images_shared_memory_and_extensions_are_logged(harness):
    transfers = summary(record(harness, "image_and_shared_memory"))["transfers"]
    assert {row["kind"]: row["bytes"] for row in transfers} == {"host to device": 60, "copy": 100}
    calls = by("function", summary(record(harness, "extension"))["calls"])
    assert calls["clCreateCommandBufferKHR"]["count"] == 1


@both_levels
def test_failed_calls_fail_as_before_and_are_listed(harness, options):
    trace = record(harness, "failures", options=options)
    assert trace.process.stdout == harness.run(*scenario.command(harness, "failures")).stdout
    failed = {(row["function"], row["status"]): row["count"]
              for row in summary(trace)["failed_calls"]}
    assert failed["clSetKernelArg", "CL_INVALID_ARG_INDEX"] == 3
    assert failed["clCreateKernel", "CL_INVALID_KERNEL_NAME"] == 1
    assert failed["clCreateBuffer", "CL_INVALID_BUFFER_SIZE"] == 1
    assert sum(failed.values()) == 9
    assert sum(call["args"]["status"] != "CL_SUCCESS" for call in spans(export(trace), "api")) == 9
    for words in (["report"], ["dump", "--calls"]):
        assert "\x1b" not in harness.cltrail(*words, trace.path).stdout


def test_leaks_are_what_the_app_still_holds_after_its_own_exit_handlers(harness):
    leaks = summary(record(harness, "leaks"))["leaks"]
    assert {row["kind"]: (row["count"], row["bytes"]) for row in leaks} == {
        "memory": (2, 1024), "event": (1, 0)}


@both_levels
def test_the_app_cannot_tell_that_profiling_is_on(each_runtime, options):
    untraced = each_runtime.run(*scenario.command(each_runtime, "queries")).stdout
    assert "profiling 0" in untraced
    assert record(each_runtime, "queries", options=options).process.stdout == untraced


def test_commands_take_as_long_as_the_runtime_tells_the_app(harness):
    trace = record(harness, "profiled", 20)
    told = [int(line) for line in trace.process.stdout.split()]
    events = export(trace)
    assert [span["end"] - span["begin"] for span in spans(events, "kernel")] == told
    assert summary(trace)["kernels"][0]["total_ns"] == sum(told)


@pytest.mark.parametrize("rate", ["0.99", "1.01"])
def test_a_clock_with_its_own_origin_and_rate_keeps_effects_after_causes(harness, rate):
    env, trace = scenario.disguised(harness, DISGUISE_RATE=rate)
    harness.run(*scenario.command(harness, "profiled", 200), env=env)
    events = export(trace)
    assert_ordered(events)
    waits = [call for call in spans(events, "api") if call["name"] == "clWaitForEvents"]
    for kernel, wait in zip(spans(events, "kernel"), waits, strict=True):
        assert kernel["begin"] < kernel["end"] <= wait["end"]


@both_levels
def test_wait_lists_become_arrows_across_queues(harness, options):
    events = export(record(harness, "chain", 40, options))
    assert_ordered(events)
    kernels = spans(events, "kernel")
    assert [kernel["args"]["launch"] for kernel in kernels] == list(range(40))
    assert len({kernel["tid"] for kernel in kernels}) == 2
    assert sum(event["ph"] == "f" and event["name"] == "wait list" for event in events) == 39
    assert kernels[0]["begin"] >= by("name", spans(events, "api"))["clSetUserEventStatus"]["begin"]


def test_an_out_of_order_queue_gets_lanes(harness):
    events = export(record(harness, "unordered", 200))
    assert len(spans(events, "kernel")) == 200
    assert_ordered(events)


@both_levels
def test_threads_that_share_a_queue_each_get_a_track(harness, options):
    events = export(record(harness, "threads", 200, options))
    assert_ordered(events)
    assert sorted(kernel["args"]["launch"] for kernel in spans(events, "kernel")) == [*range(1600)]
    assert len({kernel["tid"] for kernel in spans(events, "kernel")}) == 1
    assert len({call["tid"] for call in spans(events, "api")}) == 9


def test_a_killed_process_exports_what_it_did_before_its_last_moment(harness):
    trace = record(harness, "killed", 500, status=None)
    assert trace.process.returncode in (-signal.SIGKILL, 128 + signal.SIGKILL)
    events = export(trace)
    assert sum(kernel["name"] == "spin" for kernel in spans(events, "kernel")) == 500
    assert [span["name"] for span in spans(events, "user")] == ["never ended"]
    assert summary(trace)["leaks"] == []


def test_a_command_that_never_ran_is_listed_as_unfinished(harness):
    failed = summary(record(harness, "unfinished"))["failed_commands"]
    assert [(row["name"], row["status"]) for row in failed] == [("spin", "unfinished")]


def test_a_forked_child_has_its_own_calls(harness):
    events = export(record(harness, "forked", 10))
    calls = collections.Counter(call["pid"] for call in spans(events, "api"))
    assert len(calls) == 2 and min(calls.values()) == 5
    assert len(spans(events, "kernel")) == 20


def test_the_app_names_ranges_and_pauses(harness):
    assert harness.run(*scenario.command(harness, "controlled")).stderr == ""
    trace = record(harness, "controlled", options=ALL)
    info, events = trace.info(), export(trace)
    assert (info["launches"], info["launches_traced"]) == (9, 4)
    assert [(row["kernel"], row["launches"]) for row in info["untraced"]] == [("other", 5)]
    assert [kernel["args"]["launch"] for kernel in spans(events, "kernel")] == [0, 1, 2, 8]
    outer, *steps = spans(events, "user")
    assert outer["name"] == "outer" and len(steps) == 3
    assert all(step["name"].startswith('</script>"step"\n') for step in steps)
    assert all(outer["begin"] <= step["begin"] <= step["end"] <= outer["end"] for step in steps)
    assert "paused" in by("name", spans(events, "cltrail"))
    assert summary(trace)["leaks"] == []


def test_a_glob_limits_the_kernels_but_not_the_timeline(harness):
    trace = record(harness, "busy", 0, ("--kernel", "ot*"))
    assert [kernel["name"] for kernel in trace.info()["kernels"]] == ["other"]
    assert {row["name"]: row["launches"] for row in summary(trace)["kernels"]} == {
        "spin": 5, "other": 1}


def test_our_own_work_is_drawn_and_kept_out_of_a_kernels_time(harness):
    trace = record(harness, "launches", 10, ALL, env={"XDG_CACHE_HOME": str(harness.directory)})
    events = export(trace)
    assert {"instrumenting", "shadow build"} <= by("name", spans(events, "cltrail")).keys()
    first, *others = spans(events, "kernel")
    assert first["args"]["time"] == "disturbed"
    kernel = summary(trace)["kernels"][0]
    assert (kernel["launches_undisturbed"], kernel["disturbed"]) == (9, False)
    assert kernel["mean_ns"] == approx(sum(s["end"] - s["begin"] for s in others) / 9, abs=1)

    trace = record(harness, "launches", 10, ["--verify"])
    assert summary(trace)["kernels"][0]["disturbed"]
    assert "(disturbed)" in harness.cltrail("report", trace.path).stdout


def test_idle_gaps_are_measured_between_commands(harness):
    timeline = summary(scenario.invented(
        harness, "k a 1 0 100\nk b 1 7000 100\nt 4000 30 2000\nd 900\nk a 1 5 100\n"))
    gaps = [(gap["duration_ns"], gap["before"], gap["cause"]) for gap in timeline["idle_gaps"]]
    assert gaps[:2] == [(7000, "b", "the host had not enqueued it"),
                        (905, "a", "cltrail's own work")]
    assert (timeline["devices"][0]["busy_ns"], timeline["devices"][0]["idle_ns"]) == (2300, 7935)
    assert timeline["transfers"][0]["bytes_per_second"] == 2e9


def test_the_live_view_counts_every_launch_and_transfer(harness):
    lines = [line.split(" | ") for line in record(
        harness, "transfers", options=(*API, "--live")).process.stderr.splitlines() if "|" in line]
    assert sum(int(line[1].split()[0]) for line in lines) == 1
    assert sum(int(line[2].split()[0]) for line in lines) == 6
    assert any("(spin x1)" in line[1] for line in lines)


def test_a_call_with_its_arguments_takes_under_eight_bytes(harness):
    trace = record(harness, "calls", 100_000)
    assert trace.size() < 8 * 100_000
    assert by("function", summary(trace)["calls"])["clSetKernelArg"]["count"] == 100_004


TAIL = """
#ifndef CLTRAIL_MARK
#define CLTRAIL_MARK(name, value)
#endif
//! buffer out uint 64
//! launch tail global=64 local=8 out
kernel void tail(global uint *out) {
    uint x = get_global_id(0), rounds = get_group_id(0) == 5 ? 3000000 : 10;
    for (uint i = 0; i < rounds; i += 16)
        x = x * x / (i | 1) + 1664525u;
    CLTRAIL_MARK("looped", get_global_id(0) * 3);
    out[get_global_id(0)] = x;
}
"""


def test_the_device_clock_times_work_groups_and_marks(harness):
    trace = harness.record_kernel(TAIL, "--device-clock")
    marks = [row for row in trace.events("--group", "1") if row["kind"] == "mark"]
    assert {str(3 * item) for item in range(8, 16)} <= {row["value"] for row in marks}
    timeline, events = summary(trace), export(trace)
    assert timeline["work_groups"][0]["groups"] == 8
    assert [(row["mark"], row["count"]) for row in timeline["marks"]] == [("looped", 8)]
    (kernel,), groups = spans(events, "kernel"), spans(events, "work-group")
    assert all(kernel["begin"] <= span["begin"] <= span["end"] <= kernel["end"] for span in groups)
    ticks = {span["args"]["group"]: span["args"]["ticks"] for span in groups}
    assert ticks[5] > 100 * timeline["work_groups"][0]["median_ticks"]


def test_a_device_with_no_safe_clock_is_traced_without_one(harness):
    trace = harness.on("rusticl").record_kernel(TAIL.replace("3000000", "20"), "--device-clock")
    trace.assert_complete()
    assert summary(trace)["work_groups"] == []
    assert "no clock that is safe" in trace.process.stderr


@pytest.mark.parametrize("language", ["c", "c++"])
def test_the_header_can_compile_to_nothing(harness, pytestconfig, language):
    source = ('#include <cltrail/control.h>\nvoid f(void) { cltrail_range_begin("a"); '
              "cltrail_pause(); cltrail_resume(); cltrail_range_end(); }\n")
    command = ["gcc", "-x", language, "-Wall", "-Wextra", "-Wpedantic", "-Werror", "-S", "-o", "-",
               "-DCL_TARGET_OPENCL_VERSION=300", "-I", pytestconfig.rootpath / "include", "-"]
    assert "cltrailPause" in harness.run(*command, input=source).stdout
    assert "cltrail" not in harness.run(*command, "-DCLTRAIL_DISABLE", input=source).stdout
