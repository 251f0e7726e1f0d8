"""`cltrail cache`, on paper and against a naive simulator fed by the din export."""

import pytest

GATHER = """
//! buffer index int 2048 random 0 1500
//! buffer table float 1504 random 0 1
//! buffer out float 2048
//! launch gather global=2048 local=64 out table index
__kernel void gather(__global float *out, __global const float *table, __global const int *index)
{
    out[get_global_id(0)] = length(vload3(0, table + index[get_global_id(0)]));
}
"""


@pytest.fixture(scope="module")
def trace(known):
    return known


def naive_misses(accesses, levels):
    """Misses at each (bytes, ways, line) level, with a list of lines for each set."""
    caches = [[[] for _ in range(size // ways // line)] for size, ways, line in levels]
    misses, first_line = [0] * len(levels), levels[0][2]
    for address, size in accesses:
        for start in range(address - address % first_line, address + size, first_line):
            for level, (_, ways, line) in enumerate(levels):
                lines = caches[level][start // line % len(caches[level])]
                hit = start // line in lines
                lines[:] = [start // line, *(old for old in lines if old != start // line)][:ways]
                if hit:
                    break
                misses[level] += 1
    return misses


def test_the_simulator_and_its_curve_agree_with_a_naive_one(new_harness):
    harness = new_harness("oclgrind")
    trace = harness.record_kernel(GATHER)
    rows = harness.cltrail("export", "--format", "din", "-o", "-", trace.path).stdout.splitlines()
    accesses = [(int(row.split()[1], 16), int(row.split()[2], 16)) for row in rows]
    result = trace.json("cache", "--level", "1536:2:32", "--level", "4K:4:64")
    assert result["accesses"] == len(accesses) == 3 * 2048
    assert [level["misses"] for level in result["levels"]] == naive_misses(
        accesses, [(1536, 2, 32), (4096, 4, 64)])
    for point in result["miss_ratio_curve"][:10]:
        [misses] = naive_misses(accesses, [(point["bytes"], point["bytes"] // 32, 32)])
        assert point["miss_ratio"] == pytest.approx(misses / result["levels"][0]["lookups"], 1e-5)


def test_a_stream_misses_once_a_line_in_each_launch(trace):
    [kernel] = trace.json("cache", "--kernel", "saxpy", "--level", "32K:8:64")["kernels"]
    misses = [(site["object"], site["kind"], site["levels"][0]["misses"])
              for site in kernel["sites"]]
    assert misses == [("x", "load", 3 * 64), ("y", "load", 3 * 64), ("y", "store", 0)]


def test_a_column_walk_thrashes_one_set_when_items_run_in_turn(trace):
    def load(order):
        result = trace.json("cache", "--model", "cpu", "--kernel", "column_walk", "--order", order)
        return result["kernels"][0]["sites"][0]

    assert load("lockstep")["levels"][0]["misses"] == 64 * 4
    walked = load("items")
    assert (walked["levels"][0]["misses"], walked["conflict_misses"]) == (4096, 4096 - 64 * 4)
    assert walked["reuse_distances"] == [{"at_least": 64, "lookups": 4096 - 64 * 4}]


def test_the_text_states_its_order_of_work_groups(trace):
    text = " ".join(trace.harness.cltrail("cache", trace.path).stdout.split())
    assert "work-groups run one after another in linear order" in text
    assert "Miss ratio" in text


@pytest.mark.parametrize("level, cause", [
    ("32K", "SIZE:WAYS:LINE"), ("32K:8:48", "power of two"), ("1000:8:64", "multiple"),
    ("64G:8:64", "at most"), ("32K:0:64", "SIZE:WAYS:LINE"), ("-1:1:64", "SIZE:WAYS:LINE")])
def test_an_impossible_cache_is_refused_with_the_cause(trace, level, cause):
    assert cause in trace.harness.cltrail("cache", f"--level={level}", trace.path, status=2).stderr
