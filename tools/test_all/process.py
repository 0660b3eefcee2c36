"""Child processes, whose output is shown only when they fail."""

import os
import shlex
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CORES = len(os.sched_getaffinity(0))
TIMEOUT_SECONDS = 3600

Command = Sequence[str | Path]


class Failure(Exception):
    """A stage cannot pass. The text says why."""


class Unavailable(Exception):
    """This machine cannot run a stage, and nothing that can be installed would change that."""


def attempt(command: Command, env: Mapping[str, str] | None = None) -> tuple[int, str]:
    """Returns the exit status, and stdout and stderr together."""
    try:
        done = subprocess.run(
            command,
            env={**os.environ, **(env or {})},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
            timeout=TIMEOUT_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise Failure(str(error)) from error
    return done.returncode, done.stdout


def describe(command: Command, status: int, output: str) -> str:
    last_lines = "\n".join(output.splitlines()[-80:])
    return f"{last_lines}\n{shlex.join(map(str, command))} ended with status {status}"


def check(command: Command, env: Mapping[str, str] | None = None) -> str:
    status, output = attempt(command, env)
    if status != 0:
        raise Failure(describe(command, status, output))
    return output


def install(*groups: str) -> None:
    check([ROOT / "tools/install", *groups])
