"""Records the programs of scenarios.c, and reads their timelines."""

import csv
import io
import json
import shutil

from harness import Trace

API = ("--trace", "api")


def command(harness, name, count=1):
    return [harness.build / "tests/timeline/scenarios", name, count]


def record(harness, name, count=1, options=API, **run_options):
    return harness.record(*command(harness, name, count), options=options, **run_options)


def disguised(harness, **variables):
    """The environment of a recording with disguise.c beneath the layer, and its Trace."""
    path = harness.directory / "disguised.trace"
    shutil.rmtree(path, ignore_errors=True)
    layers = f"{harness.build}/tests/timeline/libdisguise.so:{harness.layer}"
    return ({"OPENCL_LAYERS": layers, "CLTRAIL_OUTPUT": str(path), "CLTRAIL_TRACE": "api",
             **variables}, Trace(harness, path))


def invented(harness, lines):
    """A Trace from the lines that bench/timeline/write_run.c describes."""
    _, trace = disguised(harness)
    harness.run(harness.build / "bench/timeline/write-run", trace.path, input=lines)
    return trace


def summary(trace):
    return trace.json("report")["timeline"]


def by(key, rows):
    return {row[key]: row for row in rows}


def calls(trace):
    return list(csv.DictReader(io.StringIO(trace.csv("--calls"))))


def refuse(constant):
    raise ValueError(f"{constant} is not JSON")


def export(trace):
    """The Perfetto export's events, parsed strictly, with `begin` and `end` in nanoseconds."""
    path = trace.path.with_suffix(".json")
    trace.harness.cltrail("export", "--format", "perfetto", "-o", path, trace.path)
    events = json.loads(path.read_bytes().decode(), parse_constant=refuse)["traceEvents"]
    for event in events:
        event["begin"] = round(event["ts"] * 1000)
        event["end"] = event["begin"] + round(event.get("dur", 0) * 1000)
    return events


def spans(events, *categories):
    return sorted((event for event in events if event["ph"] == "X" and event["cat"] in categories),
                  key=lambda event: event["begin"])
