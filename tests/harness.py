"""Runs programs and cltrail as a user would, for the end-to-end tests."""

import csv
import io
import itertools
import json
import os
import subprocess

import pytest

import runtimes

TIMEOUT_SECONDS = 300
UNSUPPORTED = 77  # a test program's exit status when the device lacks what it needs
NUMBER_COLUMNS = ("launch", "item", "site", "offset", "size", "line")


class Trace:
    """A recording: `path`, and `process`, the finished `cltrail record`."""

    def __init__(self, harness, path, process=None):
        self.harness, self.path, self.process = harness, path, process

    def json(self, command, *options, status=0):
        """What `cltrail COMMAND --json` prints."""
        return json.loads(
            self.harness.cltrail(command, "--json", *options, self.path, status=status).stdout)

    def info(self):
        return self.json("info")

    def csv(self, *options):
        return self.harness.cltrail("dump", "--format", "csv", *options, self.path).stdout

    def events(self, *options):
        """The rows of `dump` as dictionaries, with integers in NUMBER_COLUMNS."""
        rows = list(csv.DictReader(io.StringIO(self.csv(*options))))
        for row in rows:
            row.update((name, int(row[name])) for name in NUMBER_COLUMNS if row[name])
        return rows

    def size(self):
        return sum(file.stat().st_size for file in self.path.iterdir())

    def assert_complete(self):
        """Every launch is traced whole, and agrees with the device's checksums."""
        info = self.info()
        assert info["untraced"] == []
        assert info["launches_traced"] == info["launches"] > 0
        assert info["launches_truncated"] == 0
        assert info["verify_mismatches"] == 0
        assert info["closed_cleanly"]


class Harness:
    """Runs commands in `directory`, with `env` selecting one runtime."""

    def __init__(self, build, directory, runtime):
        self.build, self.directory, self.runtime = build, directory, runtime
        self.executable = build / "host/cli/cltrail"
        self.layer = build / "layer/libcltrail-layer.so"
        self.runner = build / "tests/exact/run-kernel"
        self.env = {name: value for name, value in os.environ.items()
                    if not name.startswith("CLTRAIL_") and name != "OPENCL_LAYERS"}
        self.env.update(runtimes.environment(runtime, directory))
        self._numbers = itertools.count()

    def on(self, runtime):
        """A harness for another runtime, in a directory of its own."""
        directory = self.directory / f"{runtime}-{next(self._numbers)}"
        directory.mkdir()
        return Harness(self.build, directory, runtime)

    def run(self, *command, status=0, env=None, **options):
        """Runs a command to its end, and checks its exit status unless `status` is None."""
        options = {"cwd": self.directory, "timeout": TIMEOUT_SECONDS, "capture_output": True,
                   "encoding": "utf-8", "errors": "replace", **options}
        process = subprocess.run([str(word) for word in command],
                                 env={**self.env, **(env or {})}, **options)
        if process.returncode == UNSUPPORTED and status == 0:
            pytest.skip(process.stderr.strip())
        assert status in (None, process.returncode), (
            f"{process.args} exited with {process.returncode}:\n"
            f"{(process.stdout or '')[-2000:]}{process.stderr}")
        return process

    def cltrail(self, *arguments, **options):
        return self.run(self.executable, *arguments, **options)

    def record(self, *command, options=(), **run_options):
        """Runs a command under `cltrail record OPTIONS`, and returns its Trace."""
        path = self.directory / f"{next(self._numbers)}.trace"
        process = self.cltrail("record", "-o", path, *options, "--", *command, **run_options)
        return Trace(self, path, process)

    def kernel(self, source, rounds=1):
        """The command that runs a kernel file, given as a path or as text."""
        if isinstance(source, str):
            path = self.directory / f"kernel-{next(self._numbers)}.cl"
            path.write_text(source, encoding="utf-8")
            source = path
        return [self.runner, "--rounds", rounds, source]

    def record_kernel(self, source, *options, rounds=1):
        return self.record(*self.kernel(source, rounds), options=options)
