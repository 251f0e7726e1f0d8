"""`cltrail check` against planted errors and Oclgrind.

The faulty kernels are recorded on Oclgrind's runtime, where their errors harm nothing.
"""

import re
import shlex
import signal
from pathlib import Path

import pytest

KERNELS = Path(__file__).parent / "kernels"
CORPUS = Path(__file__).parent.parent / "exact/corpus"
OCLGRIND_KINDS = {r"Invalid (read|write)": "out-of-bounds", r"\S+ data race": "race",
                  r"Work-group divergence": "barrier-divergence"}


def planted(path):
    """The marked lines of a kernel file, as (kernel, kind, line)."""
    marks, kernel = set(), None
    for number, line in enumerate(path.read_text().splitlines(), 1):
        if match := re.match(r"__kernel void (\w+)", line):
            kernel = match[1]
        elif match := re.search(r"\S +// ([a-z-]+)(?: in (\w+))?$", line):
            marks.add((match[2] or kernel, match[1], number))
    return marks


def found(findings):
    return {(finding["kernel"], finding["kind"], place["line"]) for finding in findings
            for place in (finding, finding["kind"] == "race" and finding["other"]) if place}


def oclgrind_finds(harness, path):
    log = harness.run("oclgrind", "--data-races", "--max-errors", "100000", "--build-options",
                      "-cl-opt-disable", *harness.kernel(path)).stderr
    return {(re.search(r"Kernel: +(\w+)", report)[1], kind, int(line))
            for report in re.split(r"\n(?=\S)", log) for pattern, kind in OCLGRIND_KINDS.items()
            if re.match(pattern, report) for line in re.findall(r"At line (\d+)", report)}


@pytest.fixture
def oclgrind(new_harness):
    return new_harness("oclgrind")


@pytest.mark.parametrize("name, kernels", [("out_of_bounds", 12), ("races", 16)])
def test_planted_errors_are_found_as_oclgrind_finds_them(oclgrind, name, kernels):
    path = KERNELS / f"{name}.cl"
    ours = found(oclgrind.record_kernel(path).json("check", status=1)["findings"])
    theirs = oclgrind_finds(oclgrind, path)
    assert ours == planted(path)
    assert theirs <= ours
    assert len({kernel for kernel, _, _ in theirs}) == kernels


def test_undefined_behaviour_that_reaches_an_address_or_branch(oclgrind):
    path = KERNELS / "undefined.cl"
    findings = oclgrind.record_kernel(path).json("check", status=1)["findings"]
    assert found(findings) == planted(path)
    assert [(finding["fault"], finding["item"]) for finding in findings] == [
        ("signed overflow", 8), ("division by zero", 5),
        ("mul24 or mad24 operand out of range", 0), ("unset variable", 0)]


def test_dump_says_where_its_events_become_a_guess(harness):
    trace = harness.record_kernel("""//! buffer out int 64
        //! launch wrap global=64 local=32 out int:2147483600
        __kernel void wrap(__global int *out, int start)
        {
            int sum = start + (int)get_global_id(0);
            out[sum & 63] = 1;
        }""")
    warnings = [harness.cltrail("dump", "--item", item, trace.path).stderr for item in (47, 48)]
    assert warnings[0] == ""
    assert "a guess, from line 6 on" in warnings[1] and "signed overflow of line 5" in warnings[1]


def test_a_finding_gives_an_example_that_dump_shows(oclgrind):
    trace = oclgrind.record_kernel(KERNELS / "out_of_bounds.cl")
    [finding] = trace.json("check", "--kernel", "swapped_sides", status=1)["findings"]
    assert (finding["global_id"], finding["offset"], finding["occurrences"]) == ([4, 0], 256, 48)
    assert "256" in oclgrind.cltrail(*shlex.split(finding["command"])[1:]).stdout
    text = oclgrind.cltrail("check", trace.path, status=1).stdout
    assert "work-item (4, 0) stores to bytes 256 to 259 of `out`, which has 256" in text


def test_near_misses_raise_no_alarm(oclgrind):
    trace = oclgrind.record_kernel(KERNELS / "near_misses.cl")
    assert "No findings in 6 launches" in oclgrind.cltrail("check", trace.path).stdout
    [finding] = trace.json("check", "--same-value", status=1)["findings"]
    assert finding["kernel"] == "flag"


def test_a_copy_that_is_not_waited_for_races(oclgrind):
    source = (KERNELS / "near_misses.cl").read_text().replace(
        "wait_group_events(1, &copied);", "barrier(CLK_LOCAL_MEM_FENCE);")
    [finding] = oclgrind.record_kernel(source).json("check", status=1)["findings"]
    assert "wait_group_events" in finding["message"]


def test_one_error_in_the_middle_of_a_large_launch_is_missed_only_on_request(harness):
    trace = harness.record_kernel("""
    //! buffer out char 4194304
    //! launch rare global=4194304 local=256 out
    __kernel void rare(__global char *out)
    {
        size_t i = get_global_id(0);
        out[i == 2000000 ? 77 : i] = i;
    }
    """)
    [finding] = trace.json("check", status=1)["findings"]
    assert (finding["item"], finding["other"]["item"]) == (2000000, 77)
    assert "16,284 of 16,384" in harness.cltrail("check", "--groups", 100, trace.path).stdout


@pytest.mark.parametrize("after", ["", "if (out[1] > 0.5f) out[2] = 0;"])
def test_the_launch_that_crashed_the_app_is_checked(harness, after):
    source = """
    //! buffer out float 64
    //! launch crash global=64 local=64 out long:1099511627776
    __kernel void crash(__global float *out, long step)
    {
        out[get_global_id(0) * step] = 1;
        %s
    }
    """ % after
    trace = harness.record(*harness.kernel(source), status=None)
    assert trace.process.returncode in (-signal.SIGSEGV, 128 + signal.SIGSEGV)
    finding = trace.json("check", status=1)["findings"][0]
    assert (finding["kind"], finding["line"], finding["item"]) == ("out-of-bounds", 6, 1)


def test_a_crash_is_not_laid_on_the_launch_before(harness):
    source = """
    //! buffer out float 64 random 0 1
    //! launch sound global=64 local=64 out
    //! launch crash global=64 local=64 out long:0
    //! launch sound global=64 local=64 out
    //! launch crash global=64 local=64 out long:1099511627776
    __kernel void sound(__global float *out) { out[get_global_id(0)] /= 2; }
    __kernel void crash(__global float *out, long step)
    {
        for (int i = 0; i < 9; i++)
            if (out[i] < 2) out[get_global_id(0) * (1 + step)] /= 2;
    }
    """
    trace = harness.record(*harness.kernel(source), status=None)
    assert [row["kernel"] for row in trace.info()["unfinished"]] == ["crash"]


@pytest.mark.parametrize("path", sorted(CORPUS.glob("*.cl")), ids=lambda path: path.stem)
def test_the_corpus_raises_no_alarm(oclgrind, path):
    trace = oclgrind.record(*oclgrind.kernel(path), cwd=CORPUS)
    assert trace.json("check")["findings"] == []
