"""Whatever fails around the layer, the app gets its results and the user is told what is missing.

The scenarios check their own results."""

import os
import shlex
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import Trace
from scenarios import (KERNELS, assert_all_counted, command, reasons, record,
                       record_over_faulty_driver)
from test_cutting import LAUNCHES

MEBIBYTE = 1 << 20


@pytest.fixture
def cache(harness):
    path = harness.directory / "cache"
    harness.env["CLTRAIL_CACHE_DIR"] = str(path)
    return path


def assert_untraced(trace, reason, kernels=KERNELS):
    found = reasons(trace)
    assert list(found) == kernels
    assert all(reason in text for text in found.values()), found


@pytest.mark.parametrize("script, reason", [
    (None, "No such file"),
    ("kill -SEGV $$", "crashed"),
    ("exec sleep 1000", "timed out"),
    ("exit 3", "status 3"),
    ("echo nonsense", "makes no sense"),
], ids=["missing", "crashes", "hangs", "fails", "babbles"])
def test_broken_instrumenter(harness, cache, script, reason):
    path = harness.directory / "instrumenter"
    if script:
        path.write_text(f"#!/bin/sh\n{script}\n")
        path.chmod(0o755)
    env = {"CLTRAIL_INSTRUMENTER": str(path)}
    if reason == "timed out":
        env["CLTRAIL_INSTRUMENTER_TIMEOUT"] = "1"
    trace = record(harness, "plain", env=env)
    assert_untraced(trace, reason)
    assert reason in trace.process.stderr


@pytest.mark.parametrize("fault, reason", [
    ("build", "its shadow does not build"), ("launch", "would not launch its shadow"),
    ("allocation", "no memory for its records")])
def test_driver_refuses_the_shadow(harness, cache, fault, reason):
    trace = record_over_faulty_driver(harness, fault, *command(harness, "plain"),
                                      CLTRAIL_BUFFER="64M")
    if fault == "allocation":  # small launches fit in what is left
        assert_untraced(trace, reason, ["streamed"])
    else:
        assert_untraced(trace, reason)
    assert trace.process.stderr == ""


def test_records_cannot_be_read(harness):
    trace = record_over_faulty_driver(harness, "read", *command(harness, "plain"))
    assert reasons(trace, "truncated") == dict.fromkeys(
        KERNELS, "its records could not be read from the device")


def test_every_work_group_of_a_cut_launch_runs_once_though_reads_fail(harness):
    words = harness.kernel(LAUNCHES["uneven"])
    trace = record_over_faulty_driver(harness, "read", *words, CLTRAIL_BUFFER="64K")
    assert trace.process.stdout == harness.run(*words).stdout
    assert trace.info()["launches_truncated"] == 1


def test_cache_is_private_and_corruption_is_a_miss(harness, cache):
    record(harness, "plain")
    entries = list(cache.iterdir())
    assert len(entries) > len(KERNELS)
    assert not any(path.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO)
                   for path in [cache, *entries])
    for number, entry in enumerate(entries):
        text = entry.read_bytes()
        damaged = [text[:len(text) // 2], text.replace(b"counts", b"c0unts"), b""]
        entry.write_bytes(damaged[number % len(damaged)])
    assert_all_counted(record(harness, "plain"), 3)


def test_a_second_run_compiles_no_shadow(each_runtime):
    each_runtime.env["CLTRAIL_CACHE_DIR"] = str(each_runtime.directory / "cache")
    each_runtime.record(*command(each_runtime, "plain"))
    assert_all_counted(
        record_over_faulty_driver(each_runtime, "build", *command(each_runtime, "plain")), 3)


def test_cache_that_cannot_be_written(harness, cache):
    cache.write_text("a file, where a directory should be")
    assert_all_counted(record(harness, "plain"), 3)


def test_processes_fill_one_cache_at_once(harness, cache):
    with ThreadPoolExecutor() as pool:
        for trace in pool.map(lambda _: record(harness, "plain"), range(3)):
            assert_all_counted(trace, 3)
    assert {entry.suffix for entry in cache.iterdir()} == {".entry"}


def test_cache_drops_its_oldest_entries_and_nothing_else(harness, cache):
    cache.mkdir()
    old = [cache / f"{number:032x}.entry" for number in range(4)]
    for age, path in enumerate([*old, cache / "not ours"]):
        with path.open("wb") as file:
            file.truncate(100 * MEBIBYTE)
        os.utime(path, (0, 10**9 - age))
    record(harness, "plain")
    assert [path.exists() for path in old] == [True, True, False, False]
    assert (cache / "not ours").exists()


@pytest.mark.parametrize("kibibytes", [8, 400])
def test_full_disk(harness, kibibytes):
    """The trace and the cache are on a small file system, which only this command sees."""
    if harness.run("unshare", "-rm", "true", status=None).returncode:
        pytest.skip("user namespaces are not allowed")
    words = harness.kernel(LAUNCHES["even"], rounds=2)
    recording = shlex.join(map(str, [harness.executable, "record", "-o", "disk/t", "--", *words]))
    process = harness.run("unshare", "-rm", "sh", "-ec", f"""
        mkdir disk; mount -t tmpfs -o size={kibibytes}k small disk
        CLTRAIL_CACHE_DIR=disk/cache {recording}; cp -r disk/t kept""")
    assert process.stdout == harness.run(*words).stdout
    assert "No space left" in process.stderr
    info = Trace(harness, harness.directory / "kept").json("info")
    assert "No space left" in info["processes"][0]["write_error"]


def test_layer_alone_with_nowhere_to_write(harness):
    process = harness.run(*command(harness, "plain"), env={
        "OPENCL_LAYERS": str(harness.layer), "CLTRAIL_OUTPUT": "/dev/null/trace"})
    assert "nothing is traced: cannot write to /dev/null/trace" in process.stderr
