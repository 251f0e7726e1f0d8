"""The check that every kernel file must pass on every runtime."""

import itertools

ROUNDS = 2  # a kernel's first launch is checksummed, and later ones take a faster path


def rows_by_item(trace):
    """The rows of `dump`, each work-item's in program order."""
    header, *rows = trace.csv().splitlines()
    launch, item = (header.split(",").index(name) for name in ("launch", "item"))

    def owner(row):
        fields = row.split(",", max(launch, item) + 1)
        return int(fields[launch]), int(fields[item])

    return sorted(rows, key=owner)


def assert_exact(harness, kernel, **options):
    """Tracing changes no output, and the replay gives the events that the device can record."""
    command = harness.kernel(kernel, ROUNDS)
    usual_output = harness.run(*command, **options).stdout
    recorded = None
    for flags in (["--record-all", "--verify"], ["--verify"], []):
        trace = harness.record(*command, options=flags, **options)
        assert trace.process.stdout == usual_output, flags
        trace.assert_complete()
        rows = rows_by_item(trace)
        recorded = recorded or rows
        for replayed_row, recorded_row in itertools.zip_longest(rows, recorded):
            assert replayed_row == recorded_row, flags
    assert recorded
