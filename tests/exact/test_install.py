"""An installed cltrail works wherever it is put, with nothing from the checkout."""

import os
import re
import shutil
import sys
import tempfile
from pathlib import Path

import pytest

import runtimes
from harness import Harness, Trace
from runtimes import ROOT

BUILD_SECONDS = 1200
SAXPY = ROOT / "tests/exact/corpus/saxpy.cl"


def assert_traces_saxpy(harness, cltrail, **options):
    path = harness.directory / "installed.trace"
    harness.run(cltrail, "record", "-o", path, "--", *harness.kernel(SAXPY.read_text()),
                **options)
    trace = Trace(harness, path)
    trace.assert_complete()
    assert [(row["kind"], row["object"]) for row in trace.events("--item", 7)] == [
        ("branch", ""), ("load", "x"), ("load", "y"), ("store", "y")]


@pytest.fixture(scope="module")
def prefix(new_harness):
    """An installation that has been moved."""
    harness = new_harness()
    staged = harness.directory / "staged"
    harness.run("meson", "install", "-C", harness.build, "--no-rebuild", "--destdir", staged)
    return Path(shutil.move(next(staged.rglob("bin/cltrail")).parents[1],
                            harness.directory / "my tools ü"))


def test_the_command_works_under_any_prefix(harness, prefix):
    assert_traces_saxpy(harness, prefix / "bin/cltrail")
    assert str(prefix / "lib/cltrail") in harness.run(prefix / "bin/cltrail", "doctor").stdout
    assert (prefix / "share/man/man1/cltrail.1").exists()
    assert (prefix / "share/bash-completion/completions/cltrail.bash").exists()


def test_only_the_installed_instrumenter_does_the_work(harness, prefix):
    copy = shutil.copytree(prefix, harness.directory / "a:copy", symlinks=True)
    assert_traces_saxpy(harness, copy / "bin/cltrail")
    (copy / "lib/cltrail/cltrail-instrument").unlink()
    harness.run(copy / "bin/cltrail", "record", "-o", "out", "--", *harness.kernel(SAXPY),
                env={"XDG_CACHE_HOME": str(harness.directory / "cache")})
    assert Trace(harness, "out").info()["launches_traced"] == 0


def test_the_library_exports_its_headers_and_has_a_pkg_config_file(harness, prefix):
    exported = harness.run("nm", "-D", "--defined-only", prefix / "lib/libcltrail.so.0").stdout
    headers = "".join((prefix / "include/cltrail" / name).read_text()
                      for name in ("reader.h", "events.h"))
    assert set(re.findall(r" T (\w+)@@CLTRAIL_0", exported)) == set(
        re.findall(r"^(?!typedef)\w.*\b(cltrail_\w+)\(", headers, re.MULTILINE))

    (harness.directory / "count.cpp").write_text("""#include <cltrail/reader.h>
        int main(int, char **argv) { return cltrail_launch_count(cltrail_open(argv[1], 0, 0)); }""")
    harness.run("bash", "-c",
                'eval "c++ count.cpp $(pkg-config --define-prefix --cflags --libs cltrail)"',
                env={"PKG_CONFIG_PATH": str(prefix / "lib/pkgconfig")})
    harness.run(harness.build / "tests/format/write-sample", "five", "derived", 5, 1)
    harness.run("./a.out", "five", status=5, env={"LD_LIBRARY_PATH": str(prefix / "lib")})


@pytest.fixture
def user(build):
    """A harness for an ordinary user, who has a home and can read nothing of the checkout."""
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        harness = Harness(build, home, "pocl")
        harness.env = {"HOME": folder, "PATH": "/usr/bin:/bin",
                       **runtimes.environment("pocl", home)}
        harness.runner = shutil.copy(harness.runner, home)
        yield harness


def install_and_trace(user, sources, *options, compiler):
    """Builds without optimisation, which is quicker and installs the same files."""
    account = {}
    if os.geteuid() == 0:
        user.run("chown", "-R", "nobody:", ".")
        account = {"user": "nobody", "group": "nogroup", "extra_groups": []}
    prefix = user.directory / "my prefix"
    user.run("meson", "setup", sources / "build", sources, f"--prefix={prefix}", "-Dwerror=true",
             "-Dtests=false", "--buildtype=plain", *options, env={"CC": compiler}, **account)
    user.run("meson", "install", "-C", sources / "build", timeout=BUILD_SECONDS, **account)
    shutil.rmtree(sources)
    assert_traces_saxpy(user, prefix / "bin/cltrail", **account)
    assert "traced exactly" in user.run(prefix / "bin/cltrail", "doctor", **account).stdout
    return user.run("ldd", prefix / "lib/cltrail/cltrail-instrument").stdout


@pytest.mark.slow
@pytest.mark.parametrize("version", [19, 22])
def test_a_clone_installs_with_gcc_and_a_later_libclang(user, version):
    user.run("git", "clone", f"file://{ROOT}", "my sources")
    assert f"libclang-{version}" in install_and_trace(
        user, user.directory / "my sources", f"-Dclang=clang-{version}",
        compiler=shutil.which("gcc"))


@pytest.fixture(scope="module")
def packages(new_harness):
    harness = new_harness()
    harness.run(ROOT / "ci/package", "packages", timeout=BUILD_SECONDS,
                env={"DEB_BUILD_OPTIONS": "noopt"})
    return harness.directory / "packages"


@pytest.mark.slow
def test_the_source_archive_installs_with_clang_and_libclang_15(user, packages):
    user.run("tar", "-xf", *packages.glob("*.tar.xz"))
    (sources,) = user.directory.glob("cltrail-*")
    assert "libclang-15" in install_and_trace(user, sources, compiler="clang-22")


@pytest.mark.slow
def test_the_debian_package_works(harness, packages):
    (package,) = packages.glob("*.deb")
    harness.run("dpkg-deb", "--extract", package, "system")
    root = harness.directory / "system/usr"
    assert_traces_saxpy(harness, root / "bin/cltrail")
    assert (root / "share/man/man1/cltrail.1.gz").exists()
    assert (root / "share/doc/cltrail/changelog.gz").exists()
    assert (root / "share/doc/cltrail/docs/commands.md.gz").exists()
    version = harness.run("dpkg-deb", "--field", package, "Version").stdout
    assert harness.cltrail("--version").stdout == f"cltrail {version}"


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
    assert set(outside) <= {"libc.so.6", "libm.so.6", "libdl.so.2"}  # glibc's

    # A Python with nothing but its standard library.
    harness.run(sys.executable, "-m", "venv", "--without-pip", "bare")
    env = {"PATH": f"{harness.directory}/bare/bin:/usr/bin:/bin"}
    harness.run(bundle / "selftest", "doctor", env=env)
    tests = harness.run(bundle / "selftest", "tests", "-k",
                        "system and (test_corpus and spmv or sigkill or cannot_tell)", env=env)
    assert tests.stdout.endswith("4 passed, 0 failed\n")
    assert "temperature" in harness.run(bundle / "selftest", "sensors", 2, env=env).stdout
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
