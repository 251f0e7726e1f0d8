"""`cltrail export` as read by the tools that it is for, and the example analysis."""

import re

import pytest

SOURCE = """//! buffer data int 64 iota
//! launch pick global=64 local=32 repeat=2 data
int twice(__global int *data, int i)
{
    int doubled = 2 * i;
    return data[doubled % 64];
}

__kernel void pick(__global int *data)
{
    int i = get_global_id(0), sum = twice(data, i);
    if (i < 16)
        sum += twice(data, 0);
    if (i > 1000) {
        if (i > 2000)
            sum = 0;
    }
    switch (i % 4) { case 0: sum++; case 9: sum++; }
}
"""


@pytest.fixture(scope="module")
def trace(new_harness):
    return new_harness("oclgrind").record_kernel(SOURCE)


def export(trace, name):
    path = trace.harness.directory / f"out put.{name}"
    trace.harness.cltrail("export", "--format", name, "-o", path, trace.path)
    return path


def test_callgrind_annotate_shows_costs_beside_the_source(trace):
    process = trace.harness.run("callgrind_annotate", "--show=Loads,Sectors",
                                export(trace, "callgrind"))
    assert process.stderr == ""
    # Each launch makes two requests of 8 sectors, and one of 1.
    assert re.search(r"160 \(100.0%\) +34 \(100.0%\) +return data\[doubled % 64\];", process.stdout)


def test_genhtml_shows_line_and_branch_coverage(trace):
    path = export(trace, "lcov")
    records = path.read_text().splitlines()
    assert {"FNDA:128,pick", "DA:5,160", "DA:6,160", "DA:11,128", "DA:13,32", "DA:15,0", "DA:16,0",
            "DA:18,128", "BRDA:12,0,0,32", "BRDA:12,0,1,96", "BRDA:14,0,0,0", "BRDA:15,0,0,-",
            "BRDA:18,0,0,32", "BRDA:18,0,1,0", "BRDA:18,0,2,96"} <= set(records)
    process = trace.harness.run("genhtml", "--branch-coverage", "-o", "coverage", path)
    assert "5 of 9 branches" in process.stdout and "WARNING" not in process.stderr
    [page] = (trace.harness.directory / "coverage").rglob("*.gcov.html")
    assert "sum += twice(data, 0);" in page.read_text()


def test_din_has_a_row_for_each_access_of_dump(trace):
    rows = [row.split() for row in export(trace, "din").read_text().splitlines()]
    base = min(int(address, 16) for _, address, _ in rows)
    assert sorted((kind, int(address, 16) - base, size) for kind, address, size in rows) == sorted(
        ("r", event["offset"], "4") for event in trace.events() if event["kind"] == "load")


@pytest.mark.parametrize("words, cause", [
    (["-o", "x"], "--format"), (["--format", "din"], "-o FILE"),
    (["--format", "svg", "-o", "x"], "not 'svg'"),
    (["--format", "din", "-o", "missing/x"], "No such file"),
    (["--format", "lcov", "-o", "/dev/full"], "No space")])
def test_a_failure_names_its_cause(trace, words, cause):
    assert cause in trace.harness.cltrail("export", *words, trace.path, status=2).stderr


def test_the_example_analysis_reads_a_trace(trace, build):
    output = trace.harness.run(build / "examples/analysis/site-bytes", trace.path).stdout
    assert output.splitlines() == [f"launch {n} line 6: load of 320 bytes" for n in (0, 1)]
