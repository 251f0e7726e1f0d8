"""`cltrail phases`, on runs whose structure is known, and the traces that it extracts."""

import dataclasses
import itertools
import random
import re

import pytest
from pytest import approx

import scenario
from harness import Trace
from real_programs import DEBIAN_PYTHON, PROGRAMS, SOURCES, ffmpeg
from scenario import API
from timeline import planted
from timeline.totals import totals

SEEDS = range(81)  # each shape in each style, three times


def phases_of(trace):
    return trace.json("phases")["phases"]


def loops_of(trace):
    return [(phase["period_launches"], phase["iterations"]) for phase in phases_of(trace)
            if phase["period_launches"]]


def extract(trace):
    small = Trace(trace.harness, trace.path.with_suffix(".small"))
    return small, trace.json("phases", "--extract", small.path)["extracted"]


def test_planted_loops_are_found_and_noise_has_no_period(harness):
    found = []
    for seed in SEEDS:
        run = planted.invent(seed)
        phases = phases_of(scenario.invented(harness, run.text()))
        assert [phase["first_launch"] for phase in phases] + [run.count] == [0] + [
            phase["last_launch"] + 1 for phase in phases]
        assert run.loops or all(phase["period_launches"] is None for phase in phases), seed
        found += [planted.is_found(loop, phases) for loop in run.loops]
    assert len(found) >= 60 and sum(found) >= 0.95 * len(found)


@pytest.mark.parametrize("style", planted.STYLES)
def test_a_nested_loop_is_found_inside_an_iteration(harness, style):
    run = planted.Run(3, style, noise=0.05)
    head, first, second = run.kernels(3)
    run.loop([[head, *[first, second] * 9]] * 40)
    (phase,) = phases_of(scenario.invented(harness, run.text()))
    assert (phase["period_launches"], phase["iterations"]) == (19, 40)
    assert [(loop["period_launches"], loop["iterations"]) for loop in phase["nested"]] == [(2, 9)]


def test_durations_alone_show_iterations_of_varying_length_after_a_dense_set_up(harness):
    run = planted.Run(5, "time", noise=0.05)
    head, *body = (planted.Launch("k", 1024, ns) for ns in (20, 10, 3))
    for launch in (head, head, body[1], head):
        run.launch(launch)
    run.loop([[head, *body * run.random.randint(8, 16)] for _ in range(100)])
    phase = phases_of(scenario.invented(harness, run.text()))[-1]
    assert planted.is_found(run.loops[0], [phase])
    assert (phase["period_launches_min"], phase["period_launches_max"]) == (17, 33)


def test_a_slow_launch_now_and_then_among_like_ones_is_no_iteration(harness):
    draw = random.Random(1)
    times = [ns for _ in range(60) for ns in [5000] + [1000] * draw.randint(30, 50)]
    lines = [f"k k 8 1 {ns} {step}\n" for step, ns in enumerate(times)]
    assert loops_of(scenario.invented(harness, "".join(lines))) == [(1, len(times))]


@pytest.mark.parametrize("unit", [10, 10**10])
def test_the_period_in_time_leaves_out_our_own_disturbances(harness, unit):
    step = f"k a 8 {unit} {2 * unit}\nk b 8 {unit} {6 * unit}\n"
    trace = scenario.invented(harness, (step * 2 + f"d {500 * unit}\n") * 10 + step * 60)
    (phase,) = phases_of(trace)
    assert (phase["period_ns"], phase["iterations"]) == (approx(10 * unit, rel=1e-6), 80)
    assert phase["confidence"] > 0.9
    assert "80 iterations of 2 launches" in scenario.by("name", scenario.export(trace))
    assert trace.json("report")["phases"] == [phase]


def test_the_machines_time_slices_do_not_multiply_a_period(harness):
    spikes = {39 * row + 3 * (row in (2, 5)) for row in range(8)}
    lines = [f"k k 8 1 {4000 if i in spikes else (9, 270, 17)[i % 3]}000 {i}\n" for i in range(312)]
    assert loops_of(scenario.invented(harness, "".join(lines))) == [(3, 104)]


def test_a_few_other_launches_of_the_same_kernel_are_no_iteration(harness):
    sizes = [90, 70, 50] + [2, 4, 8] * 40 + [38, 34, 56, 10, 50, 58]
    lines = [f"k k {size} 1 {1000 * size}\n" for size in sizes]
    assert loops_of(scenario.invented(harness, "".join(lines))) == [(3, 40)]


@pytest.mark.parametrize("step", [
    lambda draw: "abc" + "x" * (draw.random() < 0.3),
    lambda draw: draw.choice(["abc", "bac"]),
    lambda draw: "a" + "bc" * draw.randint(1, 4) + "d"], ids=["optional", "swapped", "varying"])
def test_iterations_need_not_be_equal(harness, step):
    draw = random.Random(1)
    lines = [f"k {name} 8 1 1000\n" for _ in range(300) for name in step(draw)]
    assert [count for _, count in loops_of(scenario.invented(harness, "".join(lines)))] == [300]


def test_iterations_that_seldom_differ_are_one_loop_with_bounds_within_two(harness):
    draw = random.Random(1)
    names = "".join("a" + "b" * (6 + (draw.random() < 0.1)) for _ in range(300))
    lines = [f"k {name} 8 1 1000\n" for name in names]
    assert loops_of(scenario.invented(harness, "".join(lines))) == [(7, pytest.approx(300, abs=2))]


@pytest.mark.parametrize("kernels", [3, 4, 12])
def test_noise_that_never_launches_a_kernel_twice_in_a_row_has_no_period(harness, kernels):
    draw = random.Random(kernels)
    walk = itertools.accumulate(draw.randrange(1, kernels) for _ in range(3000))
    lines = [f"k k{place % kernels} 8 1 1000\n" for place in walk]
    assert loops_of(scenario.invented(harness, "".join(lines))) == []


@pytest.mark.parametrize("pause, loop", [(8, (1, 1280)), (200, (64, 20))])
def test_a_wait_among_identical_launches_is_a_period_only_if_it_is_long(harness, pause, loop):
    batch = f"k k 8 {pause}000 1000\n" + "k k 8 10 1000\n" * 63
    assert loops_of(scenario.invented(harness, batch * 20)) == [loop]


def test_five_iterations_are_enough(harness):
    lines = [f"k {name} 8 1 1000\n" for name in "s" + "abc" * 5 + "e"]
    assert loops_of(scenario.invented(harness, "".join(lines))) == [(3, 5)]


def test_a_loop_is_followed_across_windows(harness):
    trace = scenario.invented(harness, "k a 8 1 20\nk b 8 1 50\nk c 8 1 9\n" * 100_000)
    assert loops_of(trace) == [(3, 100_000)]


def test_a_short_trace_gets_a_plain_message(harness):
    trace = scenario.invented(harness, "k a 1 1 1\n" * 3)
    assert "too short to have phases" in harness.cltrail("phases", trace.path).stdout
    assert phases_of(trace) == []


def test_each_frame_of_ffmpeg_is_an_iteration(harness):
    """The blur has two passes over each of a frame's three planes, and the Sobel filter one."""
    trace = harness.record(*ffmpeg("avgblur_opencl=2,sobel_opencl", 0).command(30), options=API)
    assert loops_of(trace) == [(9, 30)]


@pytest.mark.slow
def test_each_round_of_pyopencls_sort_is_an_iteration(harness):
    trace = harness.record(DEBIAN_PYTHON, SOURCES / "pyopencl_scan_sort.py", 5000, 25, options=API)
    assert loops_of(trace) == [(trace.info()["launches"] // 25, 25)]


@pytest.mark.slow
def test_viennacls_solver_has_the_iterations_that_it_reports(harness):
    program = PROGRAMS["viennacl"]
    program.prepare(harness.directory, harness.run)
    trace = harness.record(*program.command(0))
    iterations = int(re.match(r"\d+", trace.process.stdout)[0])
    assert max(loops_of(trace), key=lambda loop: loop[1]) == (2, iterations)


@pytest.mark.parametrize("course", [
    "jump", *(pytest.param(name, marks=pytest.mark.slow) for name in ("drift", "passes", "chaos"))])
def test_an_extracted_trace_predicts_the_whole_run(harness, course):
    whole = harness.record(harness.build / "bench/timeline/simulation", course, 1000)
    small, extraction = extract(whole)
    info = small.info()
    assert info["launches"] == extraction["launches_kept"] <= 0.02 * 2000
    assert info["launches_represented"] == approx(2000)
    small.assert_complete()
    expected, predicted = totals(whole.json), totals(small.json)
    for figure in ("accesses", "sectors", "misses"):
        assert predicted[figure] == approx(expected[figure], rel=0.02)
    assert loops_of(small) == loops_of(whole)
    assert small.json("check")["findings"] == []
    assert small.events("--launch", "1", "--item", "0")
    assert len(scenario.spans(scenario.export(small), "kernel")) == info["launches"]
    calls = scenario.by("function", scenario.summary(small)["calls"])
    assert calls["clEnqueueNDRangeKernel"]["count"] == 2000


@pytest.mark.parametrize("shape", ["drift", "spikes", "checkpoints", "shuffled", "disturbed",
                                   "interrupted"])
def test_an_extracted_trace_is_small_and_predicts_kernel_time(harness, shape):
    run = planted.Run(5, noise=0.2)
    checkpoint, *body = run.kernels(4)
    slow = [dataclasses.replace(body[0], ns=body[0].ns * 300), *body[1:]]
    run.irregular(6)
    if shape == "shuffled":
        run.irregular(3000, body)
    elif shape == "disturbed":  # one kernel always, and another at first
        marked = [dataclasses.replace(launch, ns=9 * launch.ns, disturbed=True) for launch in body]
        run.loop([[*marked[:2], body[2]]] * 300 + [[marked[0], *body[1:]]] * 700)
    elif shape == "interrupted":
        for _ in range(2):
            run.loop([body] * 500)
            run.irregular(150, body)
    elif shape == "checkpoints":
        run.loop([body * 100 + [checkpoint]] * 10)
    else:
        run.loop([slow if shape == "spikes" and step in (17, 400, 731) else body
                  for step in range(1000)], slowing=3)
    whole = scenario.invented(harness, run.text())
    small, extraction = extract(whole)
    assert extraction["launches_kept"] <= 0.02 * run.count
    assert scenario.summary(small)["kernel_ns"] == approx(scenario.summary(whole)["kernel_ns"],
                                                          rel=0.05)


def test_a_sampled_trace_can_be_extracted(harness):
    whole = harness.record(harness.build / "bench/timeline/simulation", "steady", 400, 256,
                           options=("--sample", "auto"))
    assert totals(extract(whole)[0].json)["accesses"] == approx(totals(whole.json)["accesses"])


def test_extraction_overwrites_nothing(harness):
    trace = scenario.invented(harness, "k a 1 1 1\n" * 100)
    small, _ = extract(trace)
    for source, target, cause in [(trace, small.path, "not empty"), (small, "new", "already")]:
        assert cause in harness.cltrail("phases", "--extract", target, source.path, status=2).stderr
