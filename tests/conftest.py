"""Options and fixtures for all end-to-end tests; docs/testing.md describes them."""

from pathlib import Path

import pytest

import runtimes

pytest.register_assert_rewrite("harness", "exactness", "oclgrind_oracle")
from harness import Harness  # noqa: E402


def pytest_addoption(parser):
    parser.addoption("--build", type=Path, default=runtimes.ROOT / "build",
                     help="meson's build directory")
    parser.addoption("--runtime", action="append", choices=[*runtimes.RUNTIMES, runtimes.SYSTEM],
                     help="the only runtimes to test on; may be repeated")
    parser.addoption("--shard", default="1/1", metavar="K/N",
                     help="run every Nth test from the Kth, where pytest-xdist is missing")


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    shard, shards = map(int, config.getoption("shard").split("/"))
    items[:] = items[shard - 1::shards]


def pytest_generate_tests(metafunc):
    if "each_runtime" in metafunc.fixturenames:
        usual = [*runtimes.DEBIAN_RUNTIMES,
                 *(pytest.param(name, marks=pytest.mark.slow) for name in runtimes.CONDA_RUNTIMES)]
        metafunc.parametrize("each_runtime", metafunc.config.getoption("runtime") or usual,
                             indirect=True)


@pytest.fixture(scope="session")
def build(pytestconfig):
    return pytestconfig.getoption("build").resolve()


@pytest.fixture(scope="session")
def new_harness(pytestconfig, build, tmp_path_factory):
    """Makes a Harness in a new directory, for fixtures that outlive one test."""
    usual = (pytestconfig.getoption("runtime") or ["pocl"])[0]
    return lambda runtime=usual: Harness(build, tmp_path_factory.mktemp(runtime), runtime)


@pytest.fixture
def harness(new_harness):
    """A Harness on PoCL, or on the first --runtime."""
    return new_harness()


@pytest.fixture
def each_runtime(request, new_harness):
    """A Harness on each runtime in turn."""
    return new_harness(request.param)
