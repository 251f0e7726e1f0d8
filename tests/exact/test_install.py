"""An installed cltrail works wherever it is put, with nothing from the checkout."""

import re
import shutil

import pytest

from harness import Trace
from runtimes import ROOT

BUILD_SECONDS = 1200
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


@pytest.mark.slow
@pytest.mark.parametrize("compiler, llvm", [("gcc", 19), ("clang-15", 15)])
def test_clone_builds_and_outlives_its_sources(harness, compiler, llvm):
    prefix = harness.directory / "my prefix"
    harness.run("git", "clone", f"file://{ROOT}", "sources")
    harness.run("meson", "setup", "sources/build", "sources", f"--prefix={prefix}", "-Dwerror=true",
                "-Dtests=false", f"-Dclang=clang-{llvm}", env={"CC": compiler})
    harness.run("meson", "install", "-C", "sources/build", timeout=BUILD_SECONDS)
    shutil.rmtree(harness.directory / "sources")
    assert_traces_saxpy(harness, prefix / "bin/cltrail")


@pytest.mark.slow
def test_debian_package_from_the_source_archive_works(harness):
    harness.run(ROOT / "ci/package", "packages", timeout=BUILD_SECONDS)
    harness.run("dpkg-deb", "--extract", *harness.directory.glob("packages/*.deb"), "system")
    assert_traces_saxpy(harness, harness.directory / "system/usr/bin/cltrail")


@pytest.mark.slow
def test_bundle_is_small_and_passes_its_self_test(harness):
    archive = harness.directory / "bundle.tar.xz"
    harness.run(ROOT / "ci/bundle", archive, timeout=BUILD_SECONDS)
    assert archive.stat().st_size < 60e6
    node = harness.directory / "a node"
    node.mkdir()
    harness.run("tar", "-xf", archive, "-C", node)
    bundle = node / "cltrail-bundle"
    assert_traces_saxpy(harness, bundle / "bin/cltrail")

    needed = harness.run("ldd", bundle / "bin/cltrail", *bundle.glob("lib/cltrail/*trail*")).stdout
    outside = re.findall(r"(\S+) => /(?:usr/)?lib", needed)
    assert set(outside) <= {"libc.so.6", "libm.so.6"}

    env = {"PATH": "/usr/bin:/bin"}
    harness.run(bundle / "selftest", "doctor", env=env)
    tests = harness.run(bundle / "selftest", "tests", "-k", "test_corpus and spmv and system", env=env)
    assert tests.stdout.endswith("1 passed, 0 failed\n")
    bench = harness.run(bundle / "selftest", "bench", "--only", "saxpy", "--size", "small",
                        "--seconds", "0.1", env=env)
    assert "| saxpy" in bench.stdout


@pytest.mark.parametrize("items, status", [(200, 0), (201, 1)])
def test_copyable_workflow_fails_only_for_a_faulty_kernel(harness, items, status):
    workflow = (ROOT / "ci/check-kernels.yml").read_text()
    kernel = harness.kernel(SAXPY.read_text().replace("int:200", f"int:{items}"))
    env = {"PATH": f"{harness.executable.parent}:/usr/bin:/bin", "RUN": " ".join(map(str, kernel))}
    steps = re.findall(r"run: (cltrail .*)", workflow)
    assert [harness.run("sh", "-c", step, env=env, status=None).returncode for step in steps] == [
        0, 0, status]


def test_example_is_traced_as_in_the_demo(harness):
    trace = harness.record(harness.build / "examples/spmv")
    assert "gave the right result" in trace.process.stdout
    trace.assert_complete()
    last = trace.events("--launch", 49, "--item", 1000)[-1]
    assert [last[key] for key in ("kind", "object", "offset", "file", "line")] == [
        "store", "y", 4000, "spmv.cl", 10]
