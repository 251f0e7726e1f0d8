"""Every analysing command on traces with nothing in them, and on names that hold markup."""

import json

import pytest

COMMANDS = [["report"], ["report", "--json"], ["report", "--html", "-"], ["check"],
            ["check", "--json"], ["cache"], ["cache", "--json"], ["diff"], ["diff", "--json"],
            *(["export", "-o", "-", "--format", name] for name in ("callgrind", "lcov", "din"))]
FILE_NAME = "../<b id=x>'&\"\x1b[31m.cl"
COMMENT = "</script><img id=x src=y onerror=alert(1)> \x1b[2J <!-- é"
MARKUP = f"""//! buffer data int 2048
//! launch grüße global=64 local=32 data
#line 1 "../<b id=x>'&\\"\\033[31m.cl"
__kernel void grüße(__global int *data)
{{
    data[get_global_id(0) / 2 * 64] = get_global_id(0); // {COMMENT}
}}
"""
PAGE_PROBE = """<script>
addEventListener("load", () => (document.body.textContent = JSON.stringify(
  [document.querySelectorAll("#x").length, document.getElementById("report").textContent])));
</script>"""


@pytest.fixture(scope="module")
def traces(new_harness):
    harness = new_harness("oclgrind")
    return {"empty": harness.record("true"),
            "untraced": harness.record_kernel(MARKUP, "--trace", "api"),
            "markup": harness.record_kernel(MARKUP)}


def run(trace, command, status=0):
    paths = [trace.path] * (2 if command[0] == "diff" else 1)
    process = trace.harness.cltrail(*command, *paths, status=status)
    if "--json" in command and status < 2:
        json.loads(process.stdout)
    return process


@pytest.mark.parametrize("command", COMMANDS, ids=" ".join)
@pytest.mark.parametrize("name", ["empty", "untraced"])
def test_a_trace_without_events_gets_a_plain_message(traces, name, command):
    process = run(traces[name], command)
    assert process.stderr.startswith("cltrail: ")
    assert "--html" in command or "nan" not in process.stdout


@pytest.mark.parametrize("command", COMMANDS, ids=" ".join)
def test_no_control_character_reaches_the_output(traces, command):
    assert "\x1b" not in run(traces["markup"], command, status=int(command[0] == "check")).stdout


def test_json_keeps_the_text_as_it_is(traces):
    [finding] = traces["markup"].json("check", status=1)["findings"]
    assert (finding["kernel"], finding["file"]) == ("grüße", FILE_NAME)
    assert finding["source"].endswith(COMMENT)


def test_markup_stays_text_in_the_page(traces, browse):
    page = traces["markup"].harness.directory / "report.html"
    run(traces["markup"], ["report", "--html", page])
    elements, text = json.loads(browse(page, PAGE_PROBE))
    assert elements == 0 and COMMENT in text and FILE_NAME in text


def test_copies_of_source_stay_beside_the_export(traces):
    folder = traces["markup"].harness.directory / "export"
    folder.mkdir()
    run(traces["markup"], ["export", "--format", "lcov", "-o", folder / "kernels.info"])
    [copy] = (folder / "kernels.info.sources").rglob("*.cl")
    assert f"SF:{copy}\n" in (folder / "kernels.info").read_text()


@pytest.mark.parametrize("words, cause", [
    (["--model", "arm"], "nvidia|amd"), (["--launch", "9"], "no launch 9"),
    (["--kernel", "nothing"], "no launch matches"), (["--threads", "0"], "at least 1"),
    (["--json", "--html", "x"], "not both")])
def test_a_bad_option_names_its_cause(traces, words, cause):
    assert cause in run(traces["markup"], ["report", *words], status=2).stderr
