"""Generated kernels are traced exactly. `random_kernels.py SEED` prints the one that failed."""

import pytest

import oclgrind_oracle
from exactness import assert_exact
from random_kernels import generate


def seeds(usual, slow):
    further = [pytest.param(seed, marks=pytest.mark.slow) for seed in range(usual, slow)]
    return pytest.mark.parametrize("seed", [*range(usual), *further])


def write_kernel(harness, seed, directives=""):
    path = harness.directory / "generated.cl"
    path.write_text(directives + generate(seed))
    return path


@seeds(usual=8, slow=100)
def test_replay_of_a_random_kernel_equals_recording_everything(harness, seed):
    assert_exact(harness, write_kernel(harness, seed))


@seeds(usual=40, slow=500)
def test_trace_of_a_random_kernel_agrees_with_oclgrind(new_harness, seed):
    harness = new_harness("oclgrind")
    # Once they are optimised, Oclgrind 21.10 miscomputes about one in twenty, with no layer loaded.
    kernel = write_kernel(harness, seed, "//! options -cl-opt-disable\n")
    oclgrind_oracle.assert_agrees(harness, kernel, rounds=1)
