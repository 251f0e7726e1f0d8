"""Runs the programs of scenarios/, and checks what their counting kernels leave in a trace."""

import pytest

from harness import Trace

ITEMS = 256
KERNELS = ["regular", "bounded", "streamed"]


def skip_on(harness, **why):
    if harness.runtime in why:
        pytest.skip(f"{harness.runtime} {why[harness.runtime]}")


def command(harness, name, *arguments):
    return [harness.build / "tests/layer/scenario", name, *arguments]


def record(harness, name, *arguments, **options):
    return harness.record(*command(harness, name, *arguments), **options)


def record_unchanged(harness, name, *arguments, options=(), **run_options):
    """Records a scenario, which must print what it does without the layer."""
    usual = harness.run(*command(harness, name, *arguments), **run_options)
    trace = record(harness, name, *arguments, options=options, **run_options)
    assert trace.process.stdout == usual.stdout
    return trace


def record_over_faulty_driver(harness, fault, *words, **variables):
    """The layer that is listed last is nearest the app."""
    path = harness.directory / f"{fault}.trace"
    layers = f"{harness.build}/tests/layer/libfaulty-driver.so:{harness.layer}"
    return Trace(harness, path, harness.run(*words, env={
        "FAULT": fault, "OPENCL_LAYERS": layers, "CLTRAIL_OUTPUT": str(path), **variables}))


def stores(trace, *options):
    return [(row["launch"], row["item"], row["offset"])
            for row in trace.events(*options) if row["kind"] == "store"]


def assert_counted(trace, launches):
    """In each of these launches, and in no other, each work-item stored to its own element."""
    assert sorted(stores(trace)) == [
        (launch, item, 4 * item) for launch in launches for item in range(ITEMS)]


def assert_all_counted(trace, launches):
    trace.assert_complete()
    assert_counted(trace, range(launches))


def reasons(trace, kind="untraced"):
    return {gap["kernel"]: gap["reason"] for gap in trace.info()[kind]}
