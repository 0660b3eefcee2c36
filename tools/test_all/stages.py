"""The stages of test-all. Each yields a row of the table for every run that it makes."""

import json
import os
import re
import shutil
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

from . import builds, cpus
from .other_systems import macos, windows
from .process import ROOT, Failure, Unavailable, attempt, check, describe
from .report import ANY_TARGET, Row, passed
from .suite import SHORT, run_suite
from .symbols import avx_vnni_functions, leaking_functions

Stage = Callable[[], Iterator[Row]]

# The choice of a target and a few calls to every kernel, where the whole suite would be too slow or
# would only repeat another run.
SMOKE = "Targets.*:TargetVariable.*:FirstCall.*:*/KnownValues.*:*.EveryKernel/*"
THREADED = f"{SMOKE}:*Thread*:*Pool*:*Executor*:*Batch*:*Parts*:Fork.*:SetTarget.*"
# The resize and the colour effects are compiled for avx512_icl. Other kernels are those of avx512.
RESIZING = "ResizeSweep", "Pillow", "StoredDigest", "Fusion", "Sources", "KnownValues"
BYTE_DOTS = ":".join(["Targets.*", "*/Colour.*", *(f"*/{suite}.*" for suite in RESIZING)])


def without_avx_vnni(build: builds.Build) -> Row:
    if users := avx_vnni_functions(build.library()):
        raise Failure(f"in the {build.name} build, AVX-VNNI is used by {', '.join(users)}")
    return passed(build.name, "no AVX-VNNI")


def native() -> Iterator[Row]:
    """the whole suite on this CPU"""
    yield run_suite(builds.RELEASE, cpus.HOST, env={})


def in_bochs(cpu: cpus.Cpu) -> Row:
    only = BYTE_DOTS if cpu == cpus.ICE_LAKE else "*/avx512:Targets.*"
    return run_suite(builds.STATIC, cpu, only=only, best_only=True)


def avx512() -> Iterator[Row]:
    """both AVX-512 targets in a static program: on this CPU if it can, otherwise in Bochs"""
    if "avx512" in cpus.HOST.targets:
        yield run_suite(builds.STATIC, cpus.HOST, best_only=True)
    for cpu in cpus.SKYLAKE_X, cpus.ICE_LAKE:
        if cpu.targets[-1] not in cpus.HOST.targets:
            yield in_bochs(cpu)


def bochs() -> Iterator[Row]:
    """both AVX-512 targets in Bochs, whatever this CPU has"""
    yield in_bochs(cpus.SKYLAKE_X)
    yield in_bochs(cpus.ICE_LAKE)


def neon() -> Iterator[Row]:
    """the cross build, on the oldest Arm core"""
    yield run_suite(builds.AARCH64, cpus.CORTEX_A53)


def old_cpus() -> Iterator[Row]:
    """the choice of a target and every kernel, on x86 CPUs from Core 2 to Haswell"""
    for cpu in cpus.CORE2, cpus.NEHALEM, cpus.SANDY_BRIDGE, cpus.HASWELL_NO_XSAVE, cpus.HASWELL:
        yield run_suite(builds.RELEASE, cpu, only=SMOKE, best_only=True)


def more_cpus() -> Iterator[Row]:
    """the whole suite on Core 2, Nehalem and a new Arm core, whose code has also run elsewhere"""
    yield run_suite(builds.RELEASE, cpus.CORE2)
    yield run_suite(builds.RELEASE, cpus.NEHALEM, only=f"{SMOKE}:*/sse4", best_only=True)
    yield run_suite(builds.AARCH64, cpus.NEOVERSE_N1, only=f"{SMOKE}:*/neon", best_only=True)


def inspect_code(build: builds.Build) -> Iterator[Row]:
    if leaks := leaking_functions(build.library()):
        raise Failure(f"in the {build.name} build, targets share {', '.join(leaks)}")
    yield passed(build.name, "no shared functions")
    yield without_avx_vnni(build)


def disassembly() -> Iterator[Row]:
    """the release build's code, for instructions that a target's CPUs may lack"""
    yield from inspect_code(builds.RELEASE)


def unoptimized() -> Iterator[Row]:
    """the library at -O0, where inline functions could leak from one target to another"""
    yield run_suite(builds.UNOPTIMIZED, cpus.NEHALEM, only=SMOKE, best_only=True)
    yield from inspect_code(builds.UNOPTIMIZED)


def address() -> Iterator[Row]:
    """Clang, with the address and undefined-behaviour sanitizers"""
    yield run_suite(builds.ADDRESS, cpus.SANITIZER_HOST)


def fuzz() -> Iterator[Row]:
    """each fuzzer from a fixed seed, for a fixed number of inputs or FUSENORM_FUZZ_SECONDS"""
    seconds = os.getenv("FUSENORM_FUZZ_SECONDS")
    options = ["-seed=1", "-max_len=512", "-len_control=0", "-print_funcs=0"]
    fuzzers = builds.ADDRESS.fuzzers()
    if not fuzzers:
        raise Failure("the build has no fuzzer")
    for fuzzer in fuzzers:
        # A count, unlike a time, gives a slow machine and a fast one the same run.
        inputs = 30_000 if fuzzer.name == "fuzz_image" else 6000
        limit = f"-max_total_time={seconds}" if seconds else f"-runs={inputs}"
        command = [*cpus.SANITIZER_HOST.launcher, str(fuzzer), limit, *options]
        status, output = attempt([*command, f"-artifact_prefix={fuzzer}-"])
        runs = re.search(r"^Done (\d+) runs", output, re.MULTILINE)
        if status == 0 and runs:
            yield passed(builds.ADDRESS.name, f"{fuzzer.name}, {runs[1]} inputs")
        else:
            finding = re.sub(r"^#\d+\t.*\n", "", output, flags=re.MULTILINE)
            yield Row(
                builds.ADDRESS.name, fuzzer.name, problems=[describe(command, status, finding)]
            )


def thread() -> Iterator[Row]:
    """the thread sanitizer"""
    yield run_suite(builds.THREAD, cpus.SANITIZER_HOST, only=THREADED, best_only=True)


def newest_highway() -> Iterator[Row]:
    """the newest Highway"""
    yield run_suite(builds.NEWEST_HIGHWAY, cpus.HOST)
    builds.NEWEST_HIGHWAY.installed_libraries()
    check([ROOT / "tests/consumers/installed.sh", builds.NEWEST_HIGHWAY.directory, "own-highway"])
    yield passed(builds.NEWEST_HIGHWAY.name, "beside another Highway")


def subproject() -> Iterator[Row]:
    """a Meson parent with hostile flags, which fetches the library from a git URL"""
    check([ROOT / "tests/consumers/subproject.sh", "--quick"])
    yield passed("subproject", cpus.HOST.name)


def optimized_subproject() -> Iterator[Row]:
    """the same parent, with the library left at -O3"""
    check([ROOT / "tests/consumers/subproject.sh"])
    yield passed("optimized subproject", cpus.HOST.name)


def clang() -> Iterator[Row]:
    """Clang's release build"""
    yield run_suite(builds.CLANG, cpus.HOST, env={})
    yield without_avx_vnni(builds.CLANG)


def tuned() -> Iterator[Row]:
    """-march=native with -flto, and -mcpu=cortex-a72"""
    yield run_suite(builds.MARCH_NATIVE, cpus.HOST)
    yield run_suite(builds.CORTEX_A72, cpus.CORTEX_A72, best_only=True)


def neon_newest_highway() -> Iterator[Row]:
    """the cross build with the newest Highway"""
    yield run_suite(builds.AARCH64_NEWEST_HIGHWAY, cpus.CORTEX_A53, best_only=True)


def no_simd() -> Iterator[Row]:
    """an architecture with no SIMD target"""
    yield run_suite(builds.PPC64EL, cpus.POWER9)


def huge() -> Iterator[Row]:
    """tensors of more than 2^31 elements"""
    env = {**SHORT, "FUSENORM_TEST_HUGE": "1"}
    yield run_suite(builds.RELEASE, cpus.HOST, env=env, only="*Huge*")


def build_wheels(architecture: str) -> dict[str, Any]:
    """Gives what each Python computed with its wheel, by the name of the file that holds it."""
    if not shutil.which("micromamba"):
        raise Unavailable("needs micromamba, to fetch a compiler and Pythons from conda-forge")
    check([ROOT / "tools/run", "wheel", architecture])
    files = (builds.WORK / "wheel" / architecture).glob("results-*.json")
    return {file.name: json.loads(file.read_text()) for file in files}


def wheel() -> Iterator[Row]:
    """the wheels, each installed into a clean environment; skipped without micromamba"""
    build_wheels("x86_64")
    yield passed("wheel", cpus.HOST.name)


def arm_wheel() -> Iterator[Row]:
    """Arm's wheels in QEMU, beside this CPU's; skipped without micromamba"""
    compare_wheels(build_wheels("aarch64"), build_wheels("x86_64"))
    yield passed("Arm wheel", cpus.CORTEX_A53.name)


def compare_wheels(arm: dict[str, Any], host: dict[str, Any]) -> None:
    if not arm:
        raise Failure("no Arm wheel was tried")
    for name, results in arm.items():
        if results["tensor"] != host[name]["tensor"]:
            raise Failure(f"in {name}, a JPEG's tensor differs between Arm and this CPU")
        # GroupNorm has the same bits only on one target.
        pairs = zip(results["group_norm"], host[name]["group_norm"], strict=True)
        if not all(abs(on_arm - on_host) <= 2e-6 for on_arm, on_host in pairs):
            raise Failure(f"in {name}, a GroupNorm differs between Arm and this CPU")


def oldest_torch() -> Iterator[Row]:
    """the Python package's tests, on the oldest PyTorch that it allows"""
    output = check([ROOT / "tools/run", "oldest-torch", "--quiet", "--tb=line"])
    passes, _, skips = map(int, re.findall(r"\d+", output.splitlines()[-1]))
    yield Row(
        "oldest PyTorch",
        cpus.HOST.name,
        Counter({ANY_TARGET: passes}),
        Counter({ANY_TARGET: skips}),
    )


def by_name(*stages: Stage) -> dict[str, Stage]:
    return {stage.__name__.replace("_", "-"): stage for stage in stages}


DEFAULT = by_name(avx512, neon, old_cpus, disassembly, address, fuzz, thread)
SLOW = by_name(
    native,
    unoptimized,
    more_cpus,
    bochs,
    clang,
    tuned,
    newest_highway,
    neon_newest_highway,
    no_simd,
    subproject,
    optimized_subproject,
    huge,
    windows,
    macos,
    wheel,
    arm_wheel,
    oldest_torch,
)
