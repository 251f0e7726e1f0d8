"""Compares a trace with what the Oclgrind plugin saw of the same program, run untraced.

Both are reduced to one list of steps per work-item: its branches, barriers, calls and accesses in
order. The reduction only hides how clang's code differs from the source. A kernel names the lines
where that is more than a matter of form, in comments:

    // oracle: no branches         clang folds the condition
    // oracle: whole vectors       clang moves a whole vector to reach some components
    // oracle: three components    Oclgrind leaves out the padding of a three-component vector
"""

import collections
import re
import struct

GROUP = -1  # in place of a work-item, for async copies

# What a jump to each of clang's blocks says about the condition before it. A left operand that
# ends its && or || early makes no jump of its own.
JUMP_OUTCOMES = {
    1: ("if.then", "for.body", "while.body", "do.body", "cond.true", "land.lhs.true", "land.rhs"),
    0: ("if.else", "if.end", "for.end", "for.cond.cleanup", "while.end", "while.exit", "do.end",
        "cond.false", "lor.lhs.false", "lor.rhs"),
    None: ("land.end", "lor.end"),
}
OUTCOME_OF_BLOCK = {block: outcome for outcome, blocks in JUMP_OUTCOMES.items() for block in blocks}
EARLY_ENDS = {("&&", "0"), ("||", "1")}


def coordinates(numbers):
    return tuple(struct.pack("f", float(number)) for number in numbers)


class Steps:
    """The steps of each (launch, item), as tuples that start with a line and a kind."""

    def __init__(self, notes):
        self.notes = notes
        self.of_item = collections.defaultdict(list)
        self.loose_bytes = collections.defaultdict(collections.Counter)

    def add(self, who, line, kind, *details):
        if kind == "branch" and self.notes.get(line) == "no branches":
            return
        # Unoptimised code returns at the function's closing brace.
        self.of_item[who].append((0 if kind == "return" else line, kind, *details))

    def access(self, who, line, kind, name, offset, size):
        note = self.notes.get(line)
        if who[1] == GROUP or note in ("whole vectors", "three components"):
            line = 0 if who[1] == GROUP else line
            self.loose_bytes[who, line].update(
                (kind, name, byte) for byte in range(offset, offset + size))
        else:
            self.add(who, line, kind, name, offset, size)


def read_log(path, notes):
    """The plugin's steps, and for each (launch, name) the first name of the same buffer."""
    steps, aliases = Steps(notes), {}
    for entry in path.read_text().splitlines():
        launch, item, line, kind, subject, *numbers = entry.split()
        who, line = (int(launch), int(item)), int(line)
        if kind == "jump":
            outcome = OUTCOME_OF_BLOCK[subject.rstrip("0123456789")]
            if outcome is not None:
                steps.add(who, line, "branch", outcome)
        elif kind == "image":
            steps.add(who, line, subject, coordinates(numbers))
        elif kind not in ("load", "store", "atomic"):
            steps.add(who, line, kind, *map(int, numbers))
        # Clang keeps initialisers, of private arrays and of constant scalars, in its own objects.
        elif not re.search(r"^__const\.|\.const$", subject):
            names = sorted(name.split(".")[-1] for name in subject.split("|"))
            aliases.update(((who[0], name), names[0]) for name in names)
            steps.access(who, line, kind, names[0], *map(int, numbers))
    return steps, aliases


def read_trace(trace, notes, aliases):
    harness = trace.harness
    listing = harness.run(harness.build / "tests/exact/list-forms", trace.path).stdout
    forms = {(int(launch), int(site)): form
             for launch, site, form in (line.split(" ", 2) for line in listing.splitlines())}
    steps = Steps(notes)
    for row in trace.events():
        launch, line, kind = row["launch"], row["line"], row["kind"]
        form = forms.get((launch, row["site"]))
        who = (launch, GROUP if form == "async copy" else row["item"])
        if kind == "branch":
            if (form, row["value"]) not in EARLY_ENDS:
                steps.add(who, line, kind, int(row["value"]))
        elif row["space"] == "image":
            steps.add(who, line, kind, coordinates(re.findall(r"[-+.e\d]+", row["value"])))
        elif kind in ("load", "store", "atomic"):
            name = aliases.get((launch, row["object"]), row["object"])
            steps.access(who, line, kind, name, row["offset"], row["size"])
        else:
            steps.add(who, line, kind)
    return steps


def assert_loose_bytes_agree(ours, theirs, notes):
    assert ours.keys() == theirs.keys()
    for (who, line), touched in ours.items():
        seen = theirs[who, line]
        if notes.get(line) == "whole vectors":
            assert touched.keys() <= seen.keys(), (who, line)
        elif notes.get(line) == "three components":
            assert seen.keys() <= touched.keys(), (who, line)
        else:
            assert touched == seen, (who, line)


def assert_agrees(harness, kernel, rounds, **options):
    """Traces a kernel file on Oclgrind's ICD, and compares that with the plugin's log."""
    notes = {number: match[1] for number, text in enumerate(kernel.read_text().splitlines(), 1)
             if (match := re.search(r"// oracle: (.*)", text))}
    command = harness.kernel(kernel, rounds)
    log = harness.directory / "oracle.log"
    simulated = harness.run(*command, **options, env={
        "OCLGRIND_PLUGINS": str(harness.build / "tests/exact/liboclgrind-oracle.so"),
        "OCLGRIND_BUILD_OPTIONS": "-cl-opt-disable -w",
        "OCLGRIND_DATA_RACES": "1",
        "ORACLE_LOG": str(log)})
    assert simulated.stderr == "", "Oclgrind finds fault with the kernel itself"

    theirs, aliases = read_log(log, notes)
    ours = read_trace(harness.record(*command, **options), notes, aliases)
    assert ours.of_item.keys() == theirs.of_item.keys()
    for who, steps in ours.of_item.items():
        assert steps == theirs.of_item[who], f"(launch, item) {who}"
    assert_loose_bytes_agree(ours.loose_bytes, theirs.loose_bytes, notes)
    assert ours.of_item
