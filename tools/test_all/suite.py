"""Runs a build's GoogleTest programs on one CPU and checks that the right targets ran."""

import re
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from .builds import Build
from .cpus import TARGETS, Cpu
from .process import CORES, attempt, describe, install
from .report import ANY_TARGET, Row

# Standard output is all that leaves the Bochs guest, so results are read from it.
RESULT = re.compile(r"\[ +(OK|SKIPPED|FAILED) +\] ([^ ,]+).* \(\d+ ms\)$", re.MULTILINE)
# Longest first, since one name begins with another.
TARGET_IN_NAME = re.compile(rf"[/_]({'|'.join(sorted(TARGETS, key=len, reverse=True))})(?:$|[/_])")

SHORT = {"FUSENORM_TEST_SHORT": "1"}


def record(row: Row, output: str) -> None:
    for outcome, name in RESULT.findall(output):
        found = TARGET_IN_NAME.search(name)
        target = found[1] if found else ANY_TARGET
        if outcome == "OK":
            row.passed[target] += 1
        elif outcome == "SKIPPED":
            row.skipped[target] += 1
        else:
            row.problems.append(f"{name} failed")


def check_targets(row: Row, cpu: Cpu, required: tuple[str, ...]) -> None:
    for target in TARGETS:
        if target in required and not row.passed[target]:
            row.problems.append(f"no test passed on {target}, which {cpu.name} supports")
        if target not in cpu.targets and row.passed[target]:
            row.problems.append(f"tests ran on {target}, which {cpu.name} does not support")


def run_suite(
    build: Build,
    cpu: Cpu,
    *,
    env: Mapping[str, str] = SHORT,
    only: str = "*",
    best_only: bool = False,
) -> Row:
    """`only` is a GoogleTest filter; `best_only` leaves out the targets below the CPU's best."""
    programs = build.test_programs()
    if cpu.packages:
        install(cpu.packages)
    required = cpu.targets[-1:] if best_only else cpu.targets
    left_out = ":".join(f"*/{target}" for target in cpu.targets if target not in required)
    row = Row(build.name, cpu.name)

    def run_shard(job: tuple[Path, int, int]) -> tuple[list[str], int, str]:
        program, shard, shards = job
        command = [*cpu.launcher, str(program), f"--gtest_filter={only}-{left_out}"]
        settings = {
            **env,
            "FUSENORM_TEST_BEST_TARGET": cpu.targets[-1],
            "GTEST_COLOR": "no",
            "GTEST_SHARD_INDEX": str(shard),
            "GTEST_TOTAL_SHARDS": str(shards),
        }
        return command, *attempt(command, settings)

    # Only the main program is shared among the cores, since each run in Bochs must boot Linux.
    main, *others = sorted(programs, key=lambda program: program.stat().st_size, reverse=True)
    jobs = [(main, shard, CORES) for shard in range(CORES)] + [(other, 0, 1) for other in others]
    with ThreadPoolExecutor(CORES) as pool:
        for command, status, output in pool.map(run_shard, jobs):
            known_problems = len(row.problems)
            record(row, output)
            if status == 0:
                continue
            print(describe(command, status, without_good_news(output)))
            if len(row.problems) == known_problems:
                row.problems.append(f"a test program ended with status {status}")
    check_targets(row, cpu, required)
    return row


def without_good_news(output: str) -> str:
    output = re.sub(r"\[ RUN +\].*\n(?:.*Skipped\n.*\n+)?\[ +(?:OK|SKIPPED) \].*\n", "", output)
    return re.sub(r"^(?:\[-+\].*|\[ +SKIPPED \].*|)\n", "", output, flags=re.MULTILINE)
