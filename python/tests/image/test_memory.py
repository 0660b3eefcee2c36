"""Large photos are read where they are, or converted one at a time and only in part."""

import ctypes
import re
from pathlib import Path

import numpy as np
import PIL.Image
import pytest
import torch

import fusenorm as fn

CLEAR_REFS = Path("/proc/self/clear_refs")
pytestmark = pytest.mark.skipif(not CLEAR_REFS.exists(), reason="it reads Linux's count of memory")

HEIGHT, WIDTH = 4000, 6000  # a byte for each pixel is 24 MB, which is two of Pillow's blocks
WHOLE, PART = [fn.Resize((32, 32), "nearest")], [fn.CenterCrop(32)]


def peak_megabytes(call):
    """The most that the call adds to the process."""

    def read(key):
        return int(re.search(key + r":\s*(\d+)", Path("/proc/self/status").read_text())[1])

    getattr(ctypes.CDLL(None), "malloc_trim", int)(0)  # or a copy could hide in freed memory
    CLEAR_REFS.write_text("5")
    before = read("VmRSS")
    call()
    return (read("VmHWM") - before) / 1000


def ones(*shape, dtype=np.uint8):
    return np.ones(shape, dtype)


def pil(mode):
    return PIL.Image.new(mode, (WIDTH, HEIGHT), 1)


IN_PLACE = {
    "slice": lambda: ones(HEIGHT, WIDTH, 3)[1:, 1:],
    "reversed": lambda: ones(HEIGHT, WIDTH, 3)[::-1, ::-1, ::-1],
    "planes": lambda: torch.from_numpy(ones(3, HEIGHT, WIDTH)),
    "grey with alpha": lambda: ones(HEIGHT, WIDTH, 2),
    "RGB": lambda: pil("RGB"),
    "RGBA": lambda: pil("RGBA"),
    "L": lambda: pil("L"),
    "fromarray": lambda: PIL.Image.fromarray(ones(HEIGHT, WIDTH, 4)),
}


@pytest.mark.parametrize("make", IN_PLACE.values(), ids=IN_PLACE)
@pytest.mark.parametrize("dtype", ["float32", "uint8"])
def test_read_in_place(make, dtype):
    image, pipeline = make(), fn.Pipeline(WHOLE, dtype=dtype)
    assert peak_megabytes(lambda: pipeline(image)) < 10
    assert peak_megabytes(lambda: pipeline.batch([image] * 8, threads=2)) < 10
    assert peak_megabytes(lambda: pipeline.batch(iter([image] * 8))) < 10


def test_the_grey_of_mode_la_is_read_in_place():
    image = pil("LA")
    assert peak_megabytes(lambda: fn.Pipeline(WHOLE)(image)) < 10


CONVERTED = {
    "bool": (lambda: ones(HEIGHT, WIDTH, dtype=bool), 24),
    "1": (lambda: pil("1"), 24),
    "P": (lambda: pil("P"), 96),
    "CMYK": (lambda: pil("CMYK"), 96),
}


@pytest.mark.parametrize(("make", "megabytes"), CONVERTED.values(), ids=CONVERTED)
def test_converted_one_at_a_time_and_in_part(make, megabytes):
    images = [make()] * 4
    assert (
        megabytes / 2 < peak_megabytes(lambda: fn.Pipeline(WHOLE).batch(images)) < megabytes * 1.5
    )
    assert peak_megabytes(lambda: fn.Pipeline(PART).batch(images)) < 10


def test_an_unknown_pillow_copies_only_the_crop(monkeypatch):
    monkeypatch.setattr(PIL, "__version__", "99.0.0")
    images = [pil("RGB")] * 4
    assert peak_megabytes(lambda: fn.Pipeline(PART).batch(images)) < 10
