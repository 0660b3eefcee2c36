"""The CPUs that tests run on, with the targets that each must support."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

from .process import ROOT, attempt

X86_TARGETS = ("scalar", "sse4", "avx2", "avx512", "avx512_icl")
TARGETS = (*X86_TARGETS, "neon")


@dataclass(frozen=True)
class Cpu:
    name: str
    targets: tuple[str, ...]  # Worst first.
    launcher: tuple[str, ...] = ()
    packages: str = ""  # A group of tools/install.


def host() -> Cpu:
    """Takes the kernel's word for the features, so that the library is not its own judge."""
    found = re.search(r"^flags\s*:(.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    flags = set(found[1].split() if found else ())
    levels = (
        {"ssse3", "sse4_1", "sse4_2"},
        {"avx2", "fma", "f16c", "bmi1", "bmi2"},
        {"avx512f", "avx512vl", "avx512dq", "avx512bw", "avx512cd"},
        {"avx512_vnni", "avx512vbmi", "avx512_vbmi2", "avx512_bitalg", "avx512_vpopcntdq",
         "vaes", "vpclmulqdq", "gfni"},
    )  # fmt: skip
    count = next((i for i, needed in enumerate(levels) if not needed <= flags), len(levels))
    return Cpu("this machine", X86_TARGETS[: count + 1])


def with_fixed_addresses(cpu: Cpu) -> Cpu:
    """Older sanitizers crash under newer kernels' address randomization. A sandbox may insist."""
    launcher = ("setarch", "--addr-no-randomize")
    status, _ = attempt([*launcher, "true"])
    return replace(cpu, launcher=launcher) if status == 0 else cpu


def qemu(name: str, architecture: str, model: str, targets: tuple[str, ...]) -> Cpu:
    return Cpu(f"{name} (QEMU)", targets, (f"qemu-{architecture}", "-cpu", model), "qemu")


def bochs(name: str, model: str, targets: tuple[str, ...]) -> Cpu:
    return Cpu(f"{name} (Bochs)", targets, (str(ROOT / "tools/bochs/run"), "--cpu", model), "bochs")


HOST = host()
SANITIZER_HOST = with_fixed_addresses(HOST)
CORE2 = qemu("Core 2", "x86_64", "core2duo", X86_TARGETS[:1])
NEHALEM = qemu("Nehalem", "x86_64", "Nehalem", X86_TARGETS[:2])
SANDY_BRIDGE = qemu("Sandy Bridge", "x86_64", "SandyBridge,check=off", X86_TARGETS[:2])
HASWELL_NO_XSAVE = qemu("Haswell, no XSAVE", "x86_64", "Haswell,check=off,-xsave", X86_TARGETS[:2])
HASWELL = qemu("Haswell", "x86_64", "Haswell,check=off", X86_TARGETS[:3])
SKYLAKE_X = bochs("Skylake-X", "skylake-x", X86_TARGETS[:4])
ICE_LAKE = bochs("Ice Lake", "ice-lake", X86_TARGETS)
CORTEX_A53 = qemu("Cortex-A53", "aarch64", "cortex-a53", ("scalar", "neon"))
CORTEX_A72 = qemu("Cortex-A72", "aarch64", "cortex-a72", ("scalar", "neon"))
NEOVERSE_N1 = qemu("Neoverse N1", "aarch64", "neoverse-n1", ("scalar", "neon"))
# QEMU 7.2's POWER8 traps on an instruction in glibc's fesetenv.
POWER9 = qemu("POWER9", "ppc64le", "power9", ("scalar",))
