"""`record --sample`, against whole traces of the same runs."""

import csv
import io

import pytest
from pytest import approx

import scenario
from measure import KERNELS
from timeline.totals import totals

AUTO = ("--sample", "auto")
FIGURES = ("accesses", "sectors", "misses")


def simulate(harness, course, steps=1000, cells=1024, options=()):
    return harness.record(harness.build / "bench/timeline/simulation", course, steps, cells,
                          options=options)


def traced_weights(trace, kernel="walk"):
    return {int(row["launch"]): float(row["weight"])
            for row in csv.DictReader(io.StringIO(trace.csv("--launches")))
            if row["kernel"] == kernel and row["traced"] == "1"}


def walk_of(trace):
    return scenario.by("name", trace.json("report")["kernels"])["walk"]


def test_a_range_leaves_the_other_launches_out_of_the_totals(harness):
    trace = simulate(harness, "steady", 20, options=("--sample", "launches=10-15"))
    assert traced_weights(trace) == {11: 1, 13: 1, 15: 1}
    assert (walk_of(trace)["coverage"], walk_of(trace)["launches_left_out"]) == (approx(0.15), 17)


def test_every_nth_launch_stands_for_those_after_it(harness):
    trace = simulate(harness, "steady", 20, options=("--sample", "launches=1-,every=10"))
    assert traced_weights(trace) == {1: 5, 11: 5, 21: 5, 31: 5}
    assert walk_of(trace)["accesses"] == walk_of(simulate(harness, "steady", 20))["accesses"]


def test_a_share_of_groups_is_scaled_up_within_its_stated_error(harness):
    whole = walk_of(simulate(harness, "steady", 1, 1 << 16))
    part = walk_of(simulate(harness, "steady", 1, 1 << 16, ("--sample", "groups=10%")))
    assert part["estimated"] and part["coverage"] == approx(0.1, abs=0.01)
    assert 0 < part["error"] < 0.05
    assert part["accesses"] == approx(whole["accesses"], rel=part["error"])
    assert not whole["estimated"] and whole["coverage"] == 1


@pytest.mark.parametrize("course", ["jump", "burst"])
def test_the_stated_error_allows_for_where_a_jump_lay_between_two_traced_launches(harness, course):
    whole = walk_of(simulate(harness, course))
    part = walk_of(simulate(harness, course, options=("--sample", "launches=1-,every=66")))
    assert part["accesses"] != approx(whole["accesses"], rel=0.002)
    assert part["accesses"] == approx(whole["accesses"], rel=part["error"])
    assert part["error"] < 0.15


def test_waiting_for_the_apps_own_kernels_is_not_counted_as_our_time(harness):
    timeline = simulate(harness, "steady", options=AUTO).json("report")["timeline"]
    pacing = scenario.by("what", timeline["disturbances"])["pacing"]
    assert timeline["wait_ns"] >= pacing["total_ns"] > 0


# These courses show in arguments, writes or vectors. Those that only durations can place are in
# test_schedule.c, where durations do not depend on the machine's load.
@pytest.mark.parametrize("course, most", [
    ("passes", 150), ("upload", 150), pytest.param("drift", 150, marks=pytest.mark.slow),
    pytest.param("chaos", 1000, marks=pytest.mark.slow)])
def test_auto_traces_few_launches_and_predicts_the_rest(harness, course, most):
    whole, part = simulate(harness, course), simulate(harness, course, options=AUTO)
    assert part.process.stdout == whole.process.stdout
    weights = traced_weights(part)
    assert len(weights) <= most and sum(weights.values()) == 1000
    assert len(traced_weights(part, "steer")) == 1000
    assert part.info()["verify_mismatches"] == 0
    expected, predicted = totals(whole.json), totals(part.json)
    for figure in FIGURES:
        assert predicted[figure] == approx(expected[figure], rel=0.02)
    text = " ".join(harness.cltrail("report", part.path).stdout.split())
    assert "coverage" in text and "at 95% confidence" in text


def test_auto_samples_only_where_stored_buffers_do_not_last(harness):
    lasting, changing = (
        harness.record(harness.build / "bench/workload", name, 1 << 16, 198, options=AUTO,
                       cwd=KERNELS) for name in ("spmv", "gather"))
    lasting.assert_complete()
    weights = traced_weights(changing, "gather")
    assert len(weights) < 100 and sum(weights.values()) == 200


def test_auto_works_on_every_runtime(each_runtime):
    trace = simulate(each_runtime, "steady", 60, 128, AUTO)
    weights = traced_weights(trace)
    assert len(weights) < 40 and sum(weights.values()) == 60


@pytest.mark.parametrize("name, launches", [("chain", 100), ("threads", 800)])
def test_auto_counts_each_launch_once_behind_user_events_and_among_threads(harness, name, launches):
    options = (*AUTO, "--record-all")
    weights = traced_weights(scenario.record(harness, name, 100, options), "spin")
    assert len(weights) < launches / 2 and sum(weights.values()) == launches


def test_a_killed_run_counts_what_has_no_stand_in_as_left_out(harness):
    trace = scenario.record(harness, "killed", 300, (*AUTO, "--record-all"), status=None)
    spin = scenario.by("name", trace.json("report")["kernels"])["spin"]
    assert spin["launches"] == 300 > spin["launches_left_out"]
    assert "spin" not in [row["kernel"] for row in trace.info()["unfinished"]]
