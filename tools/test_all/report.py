"""What ran where, and the closing table."""

from collections import Counter
from dataclasses import dataclass, field

from .cpus import TARGETS

ANY_TARGET = "other"


@dataclass
class Row:
    build: str
    cpu: str
    passed: Counter[str] = field(default_factory=Counter)  # By target, or ANY_TARGET.
    skipped: Counter[str] = field(default_factory=Counter)
    problems: list[str] = field(default_factory=list)

    def cell(self, target: str) -> str:
        if self.passed[target]:
            return str(self.passed[target])
        return "skipped" if self.skipped[target] else "-"

    def verdict(self) -> str:
        if self.problems:
            return "FAILED"
        return "ok" if self.passed.total() else "skipped"


def table(rows: list[Row]) -> str:
    columns = (*TARGETS, ANY_TARGET)
    lines = [["build", "CPU", *columns, "result"]]
    lines += [[row.build, row.cpu, *map(row.cell, columns), row.verdict()] for row in rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join(
        "  ".join(
            text.ljust(width) if index < 2 else text.rjust(width)
            for index, (text, width) in enumerate(zip(line, widths, strict=True))
        )
        for line in lines
    )


def passed(build: str, what: str) -> Row:
    return Row(build, what, passed=Counter([ANY_TARGET]))


def counts(rows: list[Row]) -> Counter[str]:
    return Counter(
        passed=sum(row.passed.total() for row in rows),
        failed=sum(len(row.problems) for row in rows),
        skipped=sum(row.skipped.total() for row in rows),
    )
