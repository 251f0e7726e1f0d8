"""`cltrail diff` and its thresholds."""

import json

import pytest

BEFORE = """
//! buffer in float 8192
//! buffer out float 1024
//! launch pick global=1024 local=64 out in
//! launch clear global=1024 local=64 out
__kernel void pick(__global float *out, __global const float *in)
{
    out[get_global_id(0)] = in[get_global_id(0)];
}
__kernel void clear(__global float *out)
{
    out[get_global_id(0)] = 0;
}
"""
AFTER = "// Every line moves.\n" + BEFORE.replace("= in[get", "= in[2 * get")


@pytest.fixture(scope="module")
def diff(new_harness):
    harness = new_harness("oclgrind")
    paths = {"before": harness.record_kernel(BEFORE).path,
             "after": harness.record_kernel(AFTER).path,
             "filtered": harness.record_kernel(BEFORE, "--kernel", "clear").path}
    return lambda *words, status=0: harness.cltrail(
        "diff", *(paths.get(word, word) for word in words), status=status)


def test_sites_are_paired_though_lines_move_and_text_changes(diff):
    pick, clear = json.loads(diff("--json", "before", "after").stdout)["kernels"]
    assert (pick["old"]["sectors"], pick["new"]["sectors"], clear["changed"]) == (256, 384, False)
    assert [(site["object"], site["old"]["line"], site["new"]["line"], site["old"]["sectors"],
             site["new"]["sectors"]) for site in pick["sites"]] == [
        ("in", 8, 9, 128, 256), ("out", 8, 9, 128, 128)]


@pytest.mark.parametrize("threshold, status", [
    ("49", 1), ("50", 0), ("sectors=10%", 1), ("accesses=0", 0), ("speed=1", 2), ("x", 2)])
def test_a_threshold_fails_on_growth_past_it(diff, threshold, status):
    process = diff("--threshold", threshold, "before", "after", status=status)
    assert ("sectors of pick went from 256 to 384 (+50%)" in process.stdout) == (status == 1)


def test_an_improvement_or_no_change_passes(diff):
    assert "-33%" in diff("--threshold", "0", "after", "before").stdout
    assert "0 of 2 changed" in diff("--threshold", "0", "before", "before").stdout


def test_a_kernel_that_lost_its_events_fails_a_threshold(diff):
    assert "pick has no events" in diff("--threshold", "5", "before", "filtered", status=1).stdout


def test_launches_without_events_hide_no_regression(new_harness):
    harness = new_harness("oclgrind")
    before = harness.record_kernel(BEFORE, rounds=4)
    after = harness.record_kernel(AFTER, "--sample", "launches=0-1", rounds=4)
    text = harness.cltrail("diff", "--threshold", 5, before.path, after.path, status=1).stdout
    assert "sectors of pick went from 1,024 to 1,536" in text
