from pathlib import Path

import numpy as np
import PIL.Image
import pytest
import torch

import fusenorm as fn

# On a busy machine, threads that wait for each other make small operators very slow.
torch.set_num_threads(1)


@pytest.fixture(scope="session")
def root():
    return Path(__file__).parents[2]


@pytest.fixture
def photo(root):
    return PIL.Image.open(root / "examples" / "cat.jpg")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def image(rng):
    return rng.integers(0, 256, (37, 50, 3), np.uint8)


@pytest.fixture
def train():
    steps = [fn.RandomResizedCrop(24), fn.RandomHorizontalFlip(), fn.RandomErasing(0.5)]
    return fn.Pipeline(steps, normalization="imagenet", seed=42)


@pytest.fixture(autouse=True)
def restore_target():
    before = fn.active_target()
    yield
    fn.set_target(before)


@pytest.fixture(params=fn.targets())
def target(request):
    fn.set_target(request.param)
    return request.param


@pytest.fixture
def pillow_12(monkeypatch):
    """Makes Pillow 13 resize as 12 does: the horizontal pass first, but for very tall images."""
    resize = PIL.Image.Image.resize

    def in_two_passes(image, size, resample):
        is_tall = image.height > 100 * image.width and size[1] < image.height
        halfway = (image.width, size[1]) if is_tall else (size[0], image.height)
        return resize(resize(image, halfway, resample), size, resample)

    if int(PIL.__version__.split(".")[0]) >= 13:
        monkeypatch.setattr(PIL.Image.Image, "resize", in_two_passes)
