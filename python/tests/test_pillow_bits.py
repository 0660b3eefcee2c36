"""A pipeline gives every bit that torchvision gives on a PIL image with Pillow 12.

Pillow 13 has the same two passes, but runs the vertical one first for some sizes. Where it is
installed, these tests resize one axis at a time in Pillow 12's order, and are just as strict.
"""

import numpy as np
import PIL.Image
import pytest
from numpy.testing import assert_array_equal
from torchvision import transforms
from torchvision.transforms import InterpolationMode, functional

import fusenorm as fn

pytestmark = pytest.mark.usefixtures("pillow_12")

MEAN, STD = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]
TO_TENSOR = transforms.Compose([transforms.ToTensor(), transforms.Normalize(MEAN, STD)])
FILTERS = [InterpolationMode.BILINEAR, InterpolationMode.BICUBIC]


def noise(rng, height, width, mode="RGB"):
    """Half of it black or white, so that bicubic overshoots."""
    levels = rng.integers(-128, 384, (height, width, 3)).clip(0, 255)
    return PIL.Image.fromarray(levels.astype(np.uint8)).convert(mode)


@pytest.fixture
def images(rng, photo):
    sizes = [(375, 500), (500, 333), (224, 224), (40, 37), (720, 1280), (900, 120)]
    return [photo, *(noise(rng, *size) for size in sizes)]


@pytest.mark.parametrize("mode", ["RGB", "L"])
@pytest.mark.parametrize("filter", FILTERS)
def test_many_sizes(target, rng, filter, mode):
    sides = [1, 2, 3, 7, 15, 16, 17, 31, 33, 64, 65, 97, 100]
    for height, width, *size in rng.choice(sides, (200, 4)).tolist():
        image = noise(rng, height, width, mode)
        resized = fn.Pipeline([fn.Resize(size, filter)], dtype="uint8", layout="nhwc")(image)
        expected = np.atleast_3d(transforms.Resize(size, filter)(image))
        assert_array_equal(resized, expected, f"from {height, width} to {size}")


@pytest.mark.parametrize("filter", FILTERS)
@pytest.mark.parametrize(("side", "crop"), [(256, 224), (224, 224), (342, 299)])
def test_validation(target, images, filter, side, crop):
    ours = fn.Pipeline([fn.Resize(side, filter), fn.CenterCrop(crop)], mean=MEAN, std=STD)
    steps = [transforms.Resize(side, filter), transforms.CenterCrop(crop), TO_TENSOR]
    for image in images:
        assert_array_equal(ours(image), transforms.Compose(steps)(image))


@pytest.mark.parametrize("filter", FILTERS)
def test_training(target, images, filter):
    crop = fn.RandomResizedCrop(224, interpolation=filter)
    ours = fn.Pipeline([crop, fn.RandomHorizontalFlip(), fn.RandomErasing()], mean=MEAN, std=STD)
    for index, image in enumerate(images * 3):
        draw = ours.sample(image.height, image.width, index)
        cropped = functional.resized_crop(image, *draw.crop, [224, 224], filter)
        expected = TO_TENSOR(functional.hflip(cropped) if draw.flip else cropped)
        assert_array_equal(ours(image, index), functional.erase(expected, *draw.erase, 0))


def test_cifar(target, rng):
    ours = fn.Pipeline([fn.RandomCrop(32, 4), fn.RandomHorizontalFlip()], mean=MEAN, std=STD)
    for index in range(20):
        image, draw = noise(rng, 32, 32), ours.sample(32, 32, index)
        top, left = draw.crop.top + draw.window.top, draw.crop.left + draw.window.left
        cropped = functional.crop(functional.pad(image, 4), top + 4, left + 4, 32, 32)
        expected = TO_TENSOR(functional.hflip(cropped) if draw.flip else cropped)
        assert_array_equal(ours(image, index), expected)


def test_letterbox(target, images):
    for image in images:
        width, height = (round(side * (320 / max(image.size))) for side in image.size)
        expected = PIL.Image.new("RGB", (320, 320), (114,) * 3)
        resized = transforms.Resize((height, width))(image)
        expected.paste(resized, ((320 - width) // 2, (320 - height) // 2))
        assert_array_equal(fn.Pipeline([fn.Letterbox(320)])(image), functional.to_tensor(expected))
