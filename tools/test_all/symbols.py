"""Finds functions through which one target's instructions could reach another target.

The linker keeps one copy of a weak function. If that copy was compiled for AVX2 and its name does
not say so, the baseline code calls it too, and dies on an old CPU.
"""

import re
from pathlib import Path

from .process import check

TARGET_NAMESPACE = re.compile(r"N_(SSE4|AVX2|AVX3)")
# Anything with a VEX or EVEX prefix, BMI, and the SSSE3 and SSE4 instructions that compilers use.
BEYOND_BASELINE = re.compile(
    r":\t(v[a-z]|andn |s[ah][lr]x |mulx |popcnt |pshufb |pmov[sz]x|p?blend|round[sp][sd] |pmulld )"
)


def leaking_functions(archive: Path) -> list[str]:
    weak = set(re.findall(r" W (\S+)", check(["nm", archive])))
    listing = check(["objdump", "--disassemble", "--no-show-raw-insn", archive])
    _, *parts = re.split(r"^[0-9a-f]+ <(\S+)>:$", listing, flags=re.MULTILINE)
    return sorted(
        name
        for name, code in zip(parts[::2], parts[1::2], strict=True)
        if name in weak and not TARGET_NAMESPACE.search(name) and BEYOND_BASELINE.search(code)
    )
