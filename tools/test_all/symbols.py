"""Finds instructions in the library that a CPU could be asked to run, and lack."""

import re
from collections.abc import Iterator
from pathlib import Path

from .process import Failure, check

TARGET_NAMESPACE = re.compile(r"N_(SSE4|AVX2|AVX3)")  # AVX3_DL too
# Anything with a VEX or EVEX prefix, BMI, and the SSSE3 and SSE4 instructions that compilers use.
BEYOND_BASELINE = re.compile(
    r"\t(v[a-z]|andn |s[ah][lr]x |mulx |popcnt |pshufb |pmov[sz]x|p?blend|round[sp][sd] |pmulld )"
)
# An instruction's first byte after any segment or address-size prefix: 62 is EVEX, and c4 is VEX.
VNNI = re.compile(r":\t(?:(?:2e|3e|64|65|67) )*(\w\w) [^\t]*\t.*\bvpdp(?:bus|wss)ds? ")


def functions(archive: Path) -> Iterator[tuple[str, str]]:
    """Each one's name, and its disassembly with the instructions' bytes."""
    listing = check(["objdump", "--disassemble", "--wide", archive])
    _, *parts = re.split(r"^[0-9a-f]+ <(\S+)>:$", listing, flags=re.MULTILINE)
    return zip(parts[::2], parts[1::2], strict=True)


def leaking_functions(archive: Path) -> list[str]:
    """The linker keeps one copy of a weak function. If that copy was compiled for AVX2 and its name
    does not say so, the baseline code calls it too, and dies on an old CPU."""
    weak = set(re.findall(r" W (\S+)", check(["nm", archive])))
    return sorted(
        name
        for name, code in functions(archive)
        if name in weak and not TARGET_NAMESPACE.search(name) and BEYOND_BASELINE.search(code)
    )


def avx_vnni_functions(archive: Path) -> list[str]:
    """Highway 1.0.3 lets the compiler use AVX-VNNI in avx512_icl. That is VNNI with a VEX prefix,
    which Ice Lake and Zen 4 lack, and which later CPUs run without complaint."""
    found = [(name, prefix) for name, code in functions(archive) for prefix in VNNI.findall(code)]
    if not found:
        raise Failure(f"found no VNNI instruction in {archive}, though avx512_icl is built on them")
    return sorted({name for name, prefix in found if prefix != "62"})
