"""Stores digests of what the installed PyTorch's resize of uint8 gives, for pytorch_test.cc."""

from pathlib import Path

import torch
from pillow_digests import MODES as FORMATS
from pillow_digests import SIZES, digest, random_bytes

MODES = (
    ("bilinear", True), ("bicubic", True), ("lanczos", True), ("bilinear", False),
    ("bicubic", False), ("nearest-exact", False), ("nearest", False),
)  # fmt: skip
MORE_SIZES = (
    # The last output's taps decide the precision of the cubic without antialiasing.
    (3, 400, 2, 399),
    # Each of the two kernels for "nearest-exact", where they round differently.
    (2, 2, 41, 47), (2, 2, 41, 141),
)  # fmt: skip


def main() -> None:
    lines = [f"// Written by pytorch_digests.py with PyTorch {torch.__version__}."]
    for seed, (height, width, *size) in enumerate(SIZES + MORE_SIZES):
        name, channels = list(FORMATS.items())[seed % len(FORMATS)]
        pixels = bytearray(random_bytes(seed, height * width * len(channels)))
        image = torch.frombuffer(pixels, dtype=torch.uint8).view(1, height, width, -1)
        planes = image.permute(3, 0, 1, 2)  # a batch of grey images
        outputs = b"".join(
            torch.nn.functional.interpolate(planes.contiguous(), size, mode=mode, antialias=widens)
            .permute(1, 2, 3, 0)
            .numpy()
            .tobytes()
            for mode, widens in MODES
        )
        sizes = f"{{{height}, {width}}}, {{{size[0]}, {size[1]}}}"
        lines.append(f'{{PixelFormat::{name}, {sizes}, "{digest(outputs)}"}},')
    Path(__file__).with_name("pytorch.inc").write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
