#!/usr/bin/env python3
"""Usage: qwen2_vl_example.py [PROGRAM]

Compares examples/qwen2_vl.c with transformers' Qwen2VLImageProcessor, by stored digests of that
one's outputs. Without a program it asks the installed transformers, and prints the digests.
"""

import hashlib
import subprocess
import sys
import tempfile
from pathlib import Path

# From transformers 5.27, by height and width: the grid, and the digest of pixel_values.
STORED = {
    (480, 640): "1 34 46 2c3d784fa57d4a5b",
    (1080, 1920): "1 52 94 bc219651ab07def1",
    (29, 37): "1 4 6 427fa462a53fcc98",
    (56, 84): "1 4 6 b7b3192d66ea4862",
}


def pixels_of(height, width):
    return hashlib.shake_128(b"pixels").digest(3 * height * width)


def summary(grid, values):
    return f"{' '.join(grid)} {hashlib.sha256(values).hexdigest()[:16]}"


def by_transformers(height, width):
    from PIL import Image
    from transformers import Qwen2VLImageProcessor

    image = Image.frombytes("RGB", (width, height), pixels_of(height, width))
    inputs = Qwen2VLImageProcessor()(image, return_tensors="np")
    return summary(map(str, inputs.image_grid_thw[0]), inputs.pixel_values.tobytes())


def by_example(height, width):
    with tempfile.TemporaryDirectory() as folder:
        image, values = Path(folder, "image.ppm"), Path(folder, "values")
        image.write_bytes(b"P6 %d %d 255\n" % (width, height) + pixels_of(height, width))
        printed = subprocess.check_output([Path(sys.argv[1]).resolve(), image, values], text=True)
        return summary(printed.split()[1:], values.read_bytes())


for size, expected in STORED.items():
    if len(sys.argv) == 1:
        print(f'    {size}: "{by_transformers(*size)}",')
    elif (got := by_example(*size)) != expected:
        sys.exit(f"{size}: the example gives {got}, and transformers {expected}")
