"""Stores digests of what the installed Pillow's resize gives, for pillow_test.cc.

Run it once with Pillow 12 (12.2 or later) and once with 13. It writes pillow_12.inc or
pillow_13.inc beside itself.
"""

from pathlib import Path

import PIL
from PIL import Image

MASK = 2**64 - 1
# Pillow would multiply RGBA by its alpha first, so CMYK stands in for four plain channels.
MODES = {"kGray": "L", "kRGB": "RGB", "kRGBA": "CMYK"}
FILTERS = ("BILINEAR", "BICUBIC", "NEAREST", "LANCZOS")  # in the order of kFilters

# The source's height and width, then the output's.
SIZES = (
    # The usual recipes.
    (375, 500, 224, 224), (500, 333, 384, 256), (480, 300, 224, 224), (270, 480, 90, 160),
    (96, 128, 224, 224), (720, 1280, 36, 64),
    # One pass only.
    (40, 50, 40, 23), (40, 50, 17, 50), (12, 50, 12, 131), (12, 20, 47, 20),
    # Both sides of Pillow 12's rule: over 100 times as tall as wide, and losing rows.
    (300, 3, 40, 9), (301, 3, 40, 9), (301, 3, 300, 2), (301, 3, 302, 7), (2000, 7, 64, 64),
    (5000, 2, 3, 5), (1201, 12, 224, 5), (900, 1, 31, 4), (30000, 5, 100, 3),
    # Both sides of Pillow 13's: losing rows, and over twice as many as columns.
    (40, 30, 20, 20), (41, 30, 20, 20), (21, 10, 20, 30), (20, 10, 21, 30), (90, 31, 16, 29),
    (1010, 10, 1005, 3),
    # Centres on the edges of pixels, where the sums' roundings decide what nearest takes.
    (1, 128, 1, 160), (128, 2, 160, 3), (6, 64, 9, 224), (14, 30, 21, 45), (2, 1000, 7, 300),
    # Extremes.
    (1, 1, 5, 7), (61, 67, 1, 1), (2, 3, 70, 90), (3, 4000, 2, 9), (1, 30000, 1, 7),
    (2, 2, 1, 3000),
)  # fmt: skip


def random_bytes(seed: int, count: int) -> bytes:
    """As Dice::AnyPicture in harness.cc."""
    words = []
    for _ in range(0, count, 8):
        seed = word = (seed + 0x9E3779B97F4A7C15) & MASK
        word = (word ^ word >> 30) * 0xBF58476D1CE4E5B9 & MASK
        word = (word ^ word >> 27) * 0x94D049BB133111EB & MASK
        words.append((word ^ word >> 31).to_bytes(8, "little"))
    return b"".join(words)[:count]


def digest(data: bytes) -> str:
    """As Digest in digest.h."""
    state = 0xCBF29CE484222325
    for byte in data:
        state = (state ^ byte) * 0x100000001B3 & MASK
        state ^= state >> 29
    return f"{state:016x}"


def main() -> None:
    lines = [f"// Written by pillow_digests.py with Pillow {PIL.__version__}."]
    for seed, (height, width, new_height, new_width) in enumerate(SIZES):
        name, mode = list(MODES.items())[(seed + 1) % len(MODES)]
        pixels = random_bytes(seed, height * width * len(mode))
        image = Image.frombytes(mode, (width, height), pixels)
        outputs = (image.resize((new_width, new_height), Image.Resampling[f]) for f in FILTERS)
        digests = ", ".join(f'"{digest(output.tobytes())}"' for output in outputs)
        sizes = f"{{{height}, {width}}}, {{{new_height}, {new_width}}}"
        lines += [f"{{{seed}, PixelFormat::{name}, {sizes},", f" {{{digests}}}}},"]
    major = PIL.__version__.split(".")[0]
    Path(__file__).with_name(f"pillow_{major}.inc").write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
