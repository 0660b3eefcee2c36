"""Prints "N passed, N failed, N skipped" for a JUnit report. Fails unless some test passed."""

import sys
from collections import Counter
from xml.etree import ElementTree


def outcome(case: ElementTree.Element) -> str:
    tags = {child.tag for child in case}
    if tags & {"failure", "error"}:
        return "failed"
    return "skipped" if "skipped" in tags else "passed"


def summary(counts: Counter[str]) -> str:
    return ", ".join(f"{counts[name]} {name}" for name in ("passed", "failed", "skipped"))


if __name__ == "__main__":
    counts = Counter(map(outcome, ElementTree.parse(sys.argv[1]).iter("testcase")))
    print(summary(counts))
    sys.exit(0 if counts["passed"] else 1)
