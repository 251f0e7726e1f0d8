"""An installed cltrail works wherever it is put, with nothing from the checkout."""

import shutil

from harness import Trace
from runtimes import ROOT

SAXPY = ROOT / "tests/exact/corpus/saxpy.cl"


def assert_traces_saxpy(harness, cltrail, **options):
    path = harness.directory / "installed.trace"
    harness.run(cltrail, "record", "-o", path, "--", *harness.kernel(SAXPY), **options)
    trace = Trace(harness, path)
    trace.assert_complete()
    assert [(row["kind"], row["object"]) for row in trace.events("--item", 7)] == [
        ("branch", ""), ("load", "x"), ("load", "y"), ("store", "y")]


def test_installation_works_under_any_prefix(harness):
    staged = harness.directory / "staged"
    harness.run("meson", "install", "-C", harness.build, "--no-rebuild", "--destdir", staged)
    prefix = harness.directory / "my tools ü"
    shutil.move(next(staged.rglob("bin/cltrail")).parent.parent, prefix)
    assert_traces_saxpy(harness, prefix / "bin/cltrail")

    # Only the installed instrumenter did that work.
    (prefix / "lib/cltrail/cltrail-instrument").unlink()
    path = harness.directory / "crippled.trace"
    harness.run(prefix / "bin/cltrail", "record", "-o", path, "--", *harness.kernel(SAXPY),
                env={"XDG_CACHE_HOME": str(harness.directory / "cache")})
    assert Trace(harness, path).info()["launches_traced"] == 0


def test_example_is_traced_as_in_the_demo(harness):
    trace = harness.record(harness.build / "examples/spmv")
    assert "gave the right result" in trace.process.stdout
    trace.assert_complete()
    last = trace.events("--launch", 49, "--item", 1000)[-1]
    assert [last[key] for key in ("kind", "object", "offset", "file", "line")] == [
        "store", "y", 4000, "spmv.cl", 10]
