#!/usr/bin/env python3
"""Prints the totals of JUnit reports as `N passed, N failed`, and exits 1 unless all is well."""

import argparse
import sys
from pathlib import Path
from xml.etree import ElementTree


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--broken", default="", help="the steps that exited with an error")
    parser.add_argument("reports", nargs="+", type=Path)
    options = parser.parse_args()

    passed = failed = 0
    for report in filter(Path.exists, options.reports):
        for case in ElementTree.parse(report).iter("testcase"):
            outcomes = {child.tag for child in case}
            if outcomes & {"failure", "error"}:
                failed += 1
            elif "skipped" not in outcomes:
                passed += 1
    broken = options.broken.split()
    if broken:
        print("failed steps:", *broken)
    failed = max(failed, len(broken))
    print(f"{passed} passed, {failed} failed")
    return int(failed > 0 or passed == 0)


if __name__ == "__main__":
    sys.exit(main())
