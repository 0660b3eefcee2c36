"""The command line of tools/run test-all."""

import argparse
import os
import platform
import sys
import time
from collections import Counter

from tally import summary

from .process import Failure, Unavailable
from .report import ANY_TARGET, Row, counts, table
from .stages import DEFAULT, SLOW, Stage

STAGES = DEFAULT | SLOW


def chosen_stages() -> list[str]:
    def listing(stages: dict[str, Stage]) -> str:
        return "\n".join(f"  {name:21}{stage.__doc__}" for name, stage in stages.items())

    parser = argparse.ArgumentParser(
        prog="tools/run test-all",
        epilog=f"default stages:\n{listing(DEFAULT)}\n\nslow stages:\n{listing(SLOW)}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("stages", nargs="*", metavar="STAGE", help="run only these stages")
    parser.add_argument("--full", action="store_true", help="add the slow stages")
    arguments = parser.parse_args()
    for name in arguments.stages:
        if name not in STAGES:
            parser.error(f"no stage is named '{name}'; choose from {', '.join(STAGES)}")
    if platform.machine() != "x86_64":
        parser.error("needs an x86-64 host; use tools/run test on this machine")
    return list(STAGES if arguments.full else arguments.stages or DEFAULT)


def cpu_seconds() -> float:
    times = os.times()
    return times.children_user + times.children_system


def run_stage(name: str) -> list[Row]:
    print(f"{name}: {STAGES[name].__doc__}", flush=True)
    start, cpu_start = time.monotonic(), cpu_seconds()
    rows = []
    try:
        for row in STAGES[name]():
            rows.append(row)
    except Failure as failure:
        rows.append(Row(name, "-", problems=[str(failure)]))
    except Unavailable as reason:
        print(f"  skipped: {reason}")
        rows.append(Row(name, "-", skipped=Counter([ANY_TARGET])))
    for row in rows:
        for problem in row.problems:
            print(f"  {row.build} on {row.cpu}: {problem}")
    cost = f"{time.monotonic() - start:.0f} s ({cpu_seconds() - cpu_start:.0f} s of CPU)"
    print(f"  {summary(counts(rows))} in {cost}", flush=True)
    return rows


def main() -> int:
    rows = [row for name in chosen_stages() for row in run_stage(name)]
    total = counts(rows)
    print(f"\nTests passed, by target:\n{table(rows)}\n\n{summary(total)}")
    return 1 if total["failed"] else 0


if __name__ == "__main__":
    sys.exit(main())
