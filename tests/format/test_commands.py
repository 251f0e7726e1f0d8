"""`info`, `dump` and `compact` on sample traces, and what all commands share."""

import json
import os
import random
import re
import resource
import shutil
import subprocess
from pathlib import Path

import pytest

from harness import Trace

VERSIONS = Path(__file__).parent / "versions"
GROUP_ITEMS = 16
NASTY = 'a,"b"\x1b[2J\n<é>\udcff'
READERS = [["info"], ["info", "--json"], ["dump"], ["dump", "--format", "csv"], ["dump", "--calls"],
           ["dump", "--programs"], ["report"], ["report", "--json"], ["check"], ["cache"],
           ["phases"], ["export", "--format", "perfetto", "-o", os.devnull],
           ["export", "--format", "lcov", "-o", os.devnull]]


def sample(harness, *arguments):
    path = harness.directory / "a sample é"
    harness.run(harness.build / "tests/format/write-sample", path, *arguments)
    return Trace(harness, path)


def only_file(trace):
    (file,) = trace.path.iterdir()
    return file


def command_names(harness):
    return re.findall(r"^  (\w+)  ", harness.cltrail("--help").stdout, re.MULTILINE)


def test_csv_has_a_row_for_each_event(harness):
    rows = sample(harness, "derived", 3, 2).events()
    assert [(row["launch"], row["item"], row["offset"]) for row in rows] == [
        (launch, item, 4 * (item + launch)) for launch in range(3) for item in range(32)]
    assert rows[0] == {"launch": 0, "kernel": "sample", "item": 0, "site": 0, "kind": "load",
                       "space": "global", "object": "data", "offset": 0, "size": 4,
                       "file": "sample.cl", "line": 2, "value": "", "name": "", "time": ""}


@pytest.mark.parametrize("kind", ["derived", "recorded", "stored"])
def test_a_selection_is_a_part_of_the_whole(harness, kind):
    trace = sample(harness, kind, 3, 5)
    rows = trace.events()
    assert trace.events("--launch", 1) == [row for row in rows if row["launch"] == 1]
    assert trace.events("--item", 37) == [row for row in rows if row["item"] == 37]
    assert trace.events("--launch", 2, "--group", 4) == rows[-GROUP_ITEMS:]
    assert trace.events("--kernel", "s*", "--site", 0) == rows


def test_text_shows_a_launch_with_its_arguments(harness):
    text = harness.cltrail("dump", "--launch", 7, "--item", 3,
                           sample(harness, "derived", 8, 2).path).stdout
    assert "launch 7: sample, global 32, local 16, finished" in text
    assert "argument 1: 7\n" in text
    assert re.search(r"item 3 +sample.cl:2 .* load +global data \+ 40, 4 bytes", text)


@pytest.mark.parametrize("options, message", [
    (["--launch", "2"], "there is no launch 2"),
    (["--launch", "-1"], "--launch takes a whole number"),
    (["--item", "32"], "no launch has any such"),
    (["--launch", "0", "--group", "2"], "that launch has no such"),
    (["--site", "1"], "no launch has any such"),
    (["--calls", "--launch", "0"], "take no selection"),
    (["--blocks", "--format", "csv"], "print only text"),
    (["--format", "xml"], "--format takes text or csv"),
    (["--colour"], "Unknown option --colour"),
    (["another"], "too many operands"),
])
def test_wrong_usage_names_its_cause(harness, options, message):
    trace = sample(harness, "derived", 2, 2)
    assert message in harness.cltrail("dump", *options, trace.path, status=2).stderr


def test_a_missing_trace_or_command_is_named(harness):
    assert "cltrail.trace cannot be read" in harness.cltrail("info", status=2).stderr
    assert '"frob"' in harness.cltrail("frob", status=2).stderr
    assert "Usage" in harness.cltrail(status=2).stderr


def test_output_that_cannot_be_written_is_an_error(harness):
    trace = sample(harness, "derived", 1, 10 ** 10)
    with open("/dev/full", "w") as full:
        process = harness.cltrail("dump", trace.path, status=2, capture_output=False, stdout=full,
                                  stderr=subprocess.PIPE)
    assert "No space left" in process.stderr


def test_info_counts_launches_and_probes(harness):
    sample(harness, "recorded", 3, 4, "gather")
    trace = sample(harness, "derived", 2, 1, "copy")
    trace.assert_complete()
    assert [(kernel["name"], kernel["launches"], kernel["work_items"], kernel["sites"],
             kernel["probed_sites"]) for kernel in trace.info()["kernels"]] == [
        ("gather", 3, 192, 1, 1), ("copy", 2, 32, 1, 0)]
    first = trace.info()["processes"][0]["file"]
    assert json.loads(harness.cltrail("info", "--json", first).stdout)["launches"] == 3


def test_runs_that_share_a_directory_are_pointed_out(harness):
    trace = sample(harness, "derived", 1, 1)
    harness.run(harness.build / "tests/format/write-sample", trace.path, "derived", 1, 1,
                start_new_session=True)
    assert "more than one run" in harness.cltrail("info", trace.path).stderr


def test_names_from_a_trace_stay_text(harness):
    trace = sample(harness, "derived", 1, 1, NASTY, NASTY)
    for command in READERS:
        process = harness.cltrail(*command, trace.path, errors="strict")
        assert "\x1b" not in process.stdout + process.stderr, command
    assert trace.info()["kernels"][0]["name"] == NASTY.replace("\udcff", "\ufffd")
    assert trace.events()[0]["file"] == r'a,"b"\x1b[2J\x0a<é>\xff'


def test_damage_gives_what_is_intact_with_a_warning(harness):
    trace = sample(harness, "recorded", 3, 500)
    whole = trace.csv().splitlines()
    data = bytearray(only_file(trace).read_bytes())
    data[len(data) // 2] ^= 1
    only_file(trace).write_bytes(data)

    process = harness.cltrail("dump", "--format", "csv", trace.path)
    assert process.stdout.splitlines() == [row for row in whole if not row.startswith("1,")]
    assert "damaged" in process.stderr
    assert trace.info()["damaged_parts"] == 1
    assert "hide the damage" in harness.cltrail("compact", trace.path, status=2).stderr
    assert only_file(trace).read_bytes() == data


@pytest.mark.parametrize("kind", ["derived", "recorded"])
def test_compact_keeps_the_events_in_less_space(harness, kind):
    trace = sample(harness, kind, 3000 if kind == "derived" else 2, 1 if kind == "derived" else 900)
    events, size = trace.csv(), trace.size()
    harness.cltrail("compact", trace.path)
    assert trace.csv() == events
    assert trace.size() < size
    assert " xz " in harness.cltrail("dump", "--blocks", trace.path).stdout
    assert only_file(trace).stat().st_mode & 0o777 == 0o600
    trace.assert_complete()


def test_compact_leaves_alone_what_xz_cannot_shrink(harness):
    trace = sample(harness, "stored", 1, 8192)
    events = trace.csv()
    harness.cltrail("compact", trace.path)
    assert trace.csv() == events
    blocks = harness.cltrail("dump", "--blocks", trace.path).stdout
    assert re.findall(r"data +(\w+) +262144", blocks) == ["zstd", "zstd"]


def test_compact_that_runs_out_of_space_changes_nothing(harness):
    trace = sample(harness, "recorded", 2, 500)
    data = only_file(trace).read_bytes()
    process = harness.cltrail(
        "compact", trace.path, status=2,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000)))
    assert "left as it was" in process.stderr
    assert only_file(trace).read_bytes() == data


@pytest.mark.parametrize("folder", sorted(VERSIONS.glob("*/")), ids=lambda folder: folder.name)
def test_each_version_of_the_format_still_reads_the_same(harness, folder):
    trace = Trace(harness, folder / "trace")
    assert trace.csv() == (folder / "events.csv").read_text()
    assert trace.csv("--calls") == (folder / "calls.csv").read_text()
    assert trace.info()["groups_verified"] > 0
    trace.assert_complete()


def test_a_trace_of_the_current_version_is_kept(harness):
    header = only_file(sample(harness, "derived", 1, 1)).read_bytes()
    version = int.from_bytes(header[8:12], "little")
    assert (VERSIONS / str(version)).is_dir()


def test_every_command_says_that_a_trace_is_from_a_newer_version(harness):
    file = only_file(sample(harness, "derived", 1, 1))
    data = bytearray(file.read_bytes())
    data[8] += 1
    file.write_bytes(data)
    for command in [*READERS, ["compact"], ["diff", file]]:
        assert "from a newer cltrail" in harness.cltrail(*command, file, status=2).stderr


def test_a_replay_that_never_ends_is_given_up_once(harness):
    trace = sample(harness, "endless", 2, 10 ** 12)
    process = harness.cltrail("dump", trace.path, env={"CLTRAIL_REPLAY_STEPS": "1K"})
    assert "past its limit of steps, which CLTRAIL_REPLAY_STEPS sets" in process.stderr
    assert 0 < process.stdout.count("load") <= 1024 * GROUP_ITEMS
    assert "takes a number above 0" in harness.cltrail(
        "info", trace.path, env={"CLTRAIL_REPLAY_STEPS": "many"}, status=2).stderr


def test_a_vast_launch_without_events_is_dumped_at_once(harness):
    assert sample(harness, "idle", 1, 10 ** 14).events() == []


def test_info_has_one_row_for_the_variants_of_a_kernel(harness):
    sample(harness, "stored", 2, 1)
    (kernel,) = sample(harness, "recorded", 3, 1).info()["kernels"]
    assert (kernel["launches"], kernel["probed_sites"]) == (5, 1)


def test_no_command_crashes_on_a_mutated_trace(harness):
    tool = harness.build / "tests/format/fuzz/fuzz-tool"
    seed, mutant = harness.directory / "seed", harness.directory / "mutant"
    harness.run(tool, "unpack", next(VERSIONS.glob("1/trace/*.cltrail")), seed)
    generator = random.Random(1)
    for _ in range(int(os.environ.get("MUTANTS", 25))):
        data = bytearray(seed.read_bytes())
        for _ in range(generator.randint(1, 4)):
            data[generator.randrange(len(data))] = generator.choice([0, 1, 2, 27, 127, 255])
        mutant.write_bytes(data)
        harness.run(tool, "reseal", mutant, mutant)
        for command in READERS:
            process = harness.cltrail(*command, mutant, status=None, errors="strict",
                                      env={"CLTRAIL_REPLAY_STEPS": "10K"})
            assert process.returncode in (0, 1, 2), (command, process.stderr)
            assert "\x1b" not in process.stdout + process.stderr, command


def test_a_short_seeded_run_of_libfuzzer_finds_nothing(harness):
    for part, runs in [("options", 20000), ("file", 1000), ("program", 1000), ("record", 500),
                       ("timeline", 100), ("analysis", 100)]:
        shutil.rmtree(harness.build / "fuzz" / part, ignore_errors=True)
        process = harness.run(Path(__file__).parent / "fuzz/run", harness.build / "fuzz", part,
                              "-seed=1", f"-runs={runs}", env={"OPTIMIZATION": "0"}, timeout=1200)
        assert f"Done {runs} runs" in process.stderr


def test_every_command_has_help_a_manual_section_and_completion(harness):
    names = command_names(harness)
    assert {"record", "info", "dump", "compact", "doctor"} <= set(names)
    manual = harness.run("man", "--warnings", "-l", harness.build / "host/cli/cltrail.1",
                         env={"MANWIDTH": "100", "LC_ALL": "C"})
    assert manual.stderr == ""
    assert "CLTRAIL_SAMPLE" in manual.stdout
    for name in names:
        assert f"cltrail {name}" in harness.cltrail(name, "--help").stdout.split("Example:")[1]
        assert f"   cltrail {name}" in manual.stdout
    assert re.fullmatch(r"cltrail \d+\.\d+\.\d+\n", harness.cltrail("--version").stdout)

    def complete(*words):
        script = ('source "$0"; COMP_WORDS=(cltrail "$@"); COMP_CWORD=$#; _cltrail; '
                  'echo "${COMPREPLY[@]}"')
        return harness.run("bash", "-c", script, harness.build / "host/cli/cltrail.bash",
                           *words).stdout.split()

    assert complete("do") == ["doctor"]
    assert complete("record", "--ver") == ["--verify"]
    assert complete("dump", "--format", "") == ["text", "csv"]
    assert complete("record", "--", "--ver") == []
