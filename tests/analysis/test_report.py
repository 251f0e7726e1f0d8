"""`cltrail report`: figures worked out on paper, the verdict, sampling and the page."""

import json
import math
import re
import shlex

import pytest

# Its work-groups differ, so that a sample has an error; the loop's trips average 5,000.
TRILLION_EVENTS = """
//! buffer data float 4096
//! launch spin global=1024 local=256 data int:0
//! launch spin global=134217728 local=256 data int:1
__kernel void spin(__global float *data, int scale)
{
    int trips = scale * (4500 + (int)(get_group_id(0) * 7 % 1001));
    for (int trip = 0; trip < trips; trip++)
        data[(get_local_id(0) + trip) % 4096];
}
"""


@pytest.fixture(scope="module")
def trace(known):
    return known


@pytest.fixture(scope="module")
def report(trace):
    return trace.json("report")


def kernel(report, name):
    return next(each for each in report["kernels"] if each["name"] == name)


def site(report, name, **wanted):
    [found] = [each for each in kernel(report, name)["sites"] if wanted.items() <= each.items()]
    return found


def findings(report, name):
    return [each for each in report["findings"] if each["kernel"] == name]


def has(actual, **expected):
    assert {key: actual[key] for key in expected} == pytest.approx(expected, rel=1e-5)


def test_a_streaming_kernel_is_ideal_and_equal_launches_add_up(report):
    has(site(report, "saxpy", object="x"), count=3072, requests=96, sectors=384, ideal_sectors=384,
        stride=4, bytes=12288, unique_bytes=12288, active_lanes=32, kind="load", space="global")
    # Two thirds of the bytes are y's, and each buffer has 64 lines.
    entropy = 6 - math.log2(1 / 3) / 3 - math.log2(2 / 3) * 2 / 3
    has(kernel(report, "saxpy"), launches=3, coverage=1, error=0, footprint_bytes=8192,
        arithmetic_intensity=2 / 12, address_entropy=entropy, branch_entropy=0)
    assert findings(report, "saxpy") == []


def test_a_transpose_is_blamed_for_its_store(report):
    has(site(report, "transpose", object="out"), requests=2048, sectors=16 * 2048,
        ideal_sectors=4 * 2048, stride=1024)
    [finding] = findings(report, "transpose")
    assert finding["message"] == ("store to `out`: neighbours 1024 bytes apart; 16 sectors a "
                                  "request, ideal 4; 80% of this kernel's traffic")
    assert finding["source"] == "out[x * n + y] = in[y * n + x];"


@pytest.mark.parametrize("model, requests, sectors", [("amd", 1024, 16), ("intel", 4096, 16)])
def test_other_models_have_their_own_lanes_and_lines(trace, model, requests, sectors):
    report = trace.json("report", "--model", model, "--kernel", "trans*")
    assert len(report["kernels"]) == 1
    has(site(report, "transpose", object="out"), requests=requests, sectors=sectors * requests)


def test_bank_conflicts_padding_and_broadcast(report):
    has(site(report, "banks", object="square", kind="store"), requests=32, bank_passes=32 * 32)
    has(site(report, "banks", object="padded", kind="store"), bank_passes=32)
    has(site(report, "banks", object="square", kind="load"), bank_passes=32, stride=0)
    assert [each["kind"] for each in findings(report, "banks")] == ["bank-conflicts"]


def test_skewed_rows_are_blamed_for_idle_lanes_though_they_move_few_sectors(report):
    loop = site(report, "skewed_rows", form="loop")
    has(loop["trips"], loops=1024, min=1, max=512, mean=543 / 32,
        deviation=math.sqrt((512 ** 2 + 31) / 32 - (543 / 32) ** 2))
    has(loop, active_lanes=(543 + 32) / 513, divergent_requests=32)
    has(site(report, "skewed_rows", object="values"), sectors=32 * 543, requests=32 * 512,
        item_imbalance=512 * 32 / 543, group_imbalance=1)
    worst = findings(report, "skewed_rows")[0]
    assert worst["kind"] == "uneven-loop"
    assert "only 1.1 of 32 lanes are busy" in worst["message"]


def test_a_wide_halo_is_coalesced_and_reads_four_times_too_much(report):
    load = site(report, "wide_halo", object="in")
    has(load, sectors=load["ideal_sectors"], bytes=4 * 4 * 65536, unique_bytes=4 * 65536)
    [finding] = [each for each in findings(report, "wide_halo") if each["object"] == "in"]
    assert "each byte is read 4 times" in finding["message"]
    assert f"{1 - 18 ** 2 / 32 ** 2:.0%} of what is stored in `tile` is never" in finding["message"]
    assert "halo" in finding["advice"]


def test_a_power_of_two_stride_crowds_a_cpus_cache_sets(trace, report):
    assert findings(report, "column_walk") == []
    on_cpu = trace.json("report", "--model", "cpu")
    has(site(on_cpu, "column_walk", object="in"), loop_stride=4096, cache_sets=1)
    [finding] = findings(on_cpu, "column_walk")
    assert "4096 bytes apart fall in 1 of the L1 cache's 64 sets" in finding["message"]


def test_divergence_and_branch_entropy(report):
    has(site(report, "parity", form="if"), taken=512, divergent_requests=32, entropy=1)
    has(site(report, "parity", form="switch"), divergent_requests=32, entropy=1.5)
    has(kernel(report, "parity"), branch_entropy=1.25)


def test_a_branch_is_blamed_for_arithmetic_that_half_the_lanes_sit_out(report):
    # A warp takes 4 + 4 sectors, a branch, and two ways of 8 operations; one way is waste.
    has(kernel(report, "two_formulas"), cost=32 * 13, arithmetic_cost=32 * 4, float_operations=8192)
    [finding] = findings(report, "two_formulas")
    has(finding, kind="divergence", waste=32 * 2)


def test_atomic_contention(report):
    has(site(report, "one_counter", kind="atomic"), atomic_passes=1024, sectors=32, unique_bytes=4)
    assert findings(report, "one_counter")[0]["kind"] == "atomic-contention"


def test_waiting_at_a_barrier(report):
    # Of four warps, one takes three steps and the others one.
    has(site(report, "one_warp_works", kind="barrier"), count=1024, requests=32, waiting=6 / 12)


def test_imbalance_between_work_groups_and_groups_too_small(report):
    has(site(report, "one_group_works", kind="store"), group_imbalance=32, item_imbalance=1)
    assert findings(report, "one_group_works")[0]["kind"] == "uneven-groups"
    assert "fill 25%" in findings(report, "tiny_groups")[0]["message"]


def test_the_first_screen_gives_the_verdict(trace, report):
    screen = "\n".join(trace.harness.cltrail("report", trace.path).stdout.splitlines()[:24])
    worst = report["findings"][0]
    assert [each["waste"] for each in report["findings"]] == sorted(
        (each["waste"] for each in report["findings"]), reverse=True)
    for expected in ("14 launches of 12 kernels", "Every event is counted", "Time:", "nvidia",
                     worst["source"], "Try:", worst["command"]):
        assert expected in " ".join(screen.split())
    assert "\x1b" not in screen


def test_each_findings_command_runs(trace):
    for model in ("nvidia", "cpu"):
        for finding in trace.json("report", "--model", model)["findings"]:
            process = trace.harness.cltrail(*shlex.split(finding["command"])[1:])
            assert process.stdout or "--html" in finding["command"]


def test_counts_agree_with_dump_on_any_number_of_threads(trace):
    events = trace.events("--kernel", "skewed_rows")
    reports = [trace.json("report", "--exact", "--threads", threads) for threads in (1, 5)]
    assert reports[0]["kernels"] == reports[1]["kernels"]
    for each in kernel(reports[0], "skewed_rows")["sites"]:
        assert each["count"] == sum(event["site"] == each["site"] for event in events)


def test_a_trillion_events_are_sampled_with_an_honest_error(harness):
    trace = harness.record_kernel(TRILLION_EVENTS)
    report = trace.json("report")
    load = site(report, "spin", kind="load")
    truth = sum(4500 + group * 7 % 1001 for group in range(134217728 // 256)) * 256
    assert 2 * truth > 1e12
    assert 0 < kernel(report, "spin")["coverage"] < 0.01
    assert 0 < load["error"] < 0.03
    assert load["count"] == pytest.approx(truth, rel=load["error"])
    assert re.search(r"coverage \S+%, error \S+% at 95%", report["summary"])


PAGE_PROBE = """<script>
addEventListener("load", () => {
  const link = [...document.querySelectorAll("a")].find((a) => a.textContent === "wide_halo");
  link.click();
  const sites = [...document.querySelectorAll("#report table")].pop();
  const column = (index) => [...sites.tBodies[0].rows].map((row) => row.cells[index].textContent);
  const byCost = column(0);
  sites.querySelectorAll("th button")[1].click();
  const painted = [...document.querySelectorAll("#report canvas")].map((canvas) =>
    canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data.some(Boolean));
  document.body.textContent = JSON.stringify({ byCost, byPlace: column(1), painted,
    flagged: [...document.querySelectorAll(".flagged .text")].map((cell) => cell.textContent) });
});
</script>"""


def test_the_page_works_offline_in_chromium(trace, browse):
    page = trace.harness.directory / "report.html"
    trace.harness.cltrail("report", "--html", page, trace.path)
    assert not re.search(r"(src|href)=[\"']?\w*:?//|@import|url\((?!data:)", page.read_text())
    seen = json.loads(browse(page, PAGE_PROBE))
    shares = [float(text.rstrip("%")) for text in seen["byCost"]]
    assert shares == sorted(shares, reverse=True)
    lines = [int(text) for text in seen["byPlace"]]
    assert lines == sorted(lines) and len(set(lines)) > 3
    assert seen["painted"] == [True] * 6  # the heat map, two of each buffer, one of the tile
    assert any("tile[j][i] = in[" in line for line in seen["flagged"])
