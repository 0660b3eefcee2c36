"""With `pillow=`, a pipeline gives every bit that torchvision does on the installed Pillow."""

import numpy as np
import PIL.Image
import pytest
from numpy.testing import assert_array_equal
from torchvision import transforms
from torchvision.transforms import InterpolationMode, functional

import fusenorm as fn

MEAN, STD = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]
TO_TENSOR = transforms.Compose([transforms.ToTensor(), transforms.Normalize(MEAN, STD)])
FILTERS = [InterpolationMode(name) for name in ("nearest", "bilinear", "bicubic", "lanczos")]
VERSION = tuple(map(int, PIL.__version__.split(".")[:2]))


def noise(rng, height, width, mode="RGB"):
    """Half of it black or white, so that bicubic overshoots."""
    levels = rng.integers(-128, 384, (height, width, 3)).clip(0, 255)
    return PIL.Image.fromarray(levels.astype(np.uint8)).convert(mode)


@pytest.fixture
def images(rng, photo):
    sizes = [(375, 500), (500, 333), (224, 224), (40, 37), (720, 1280), (900, 120)]
    return [photo, *(noise(rng, *size) for size in sizes)]


@pytest.fixture
def pipeline_of(pillow):
    return lambda *steps: fn.Pipeline(steps, mean=MEAN, std=STD, pillow=pillow)


def check_resize(image, size, filter, pillow):
    ours = fn.Pipeline([fn.Resize(size, filter)], dtype="uint8", layout="nhwc", pillow=pillow)
    expected = np.atleast_3d(transforms.Resize(size, filter)(image))
    assert_array_equal(ours(image), expected, f"from {image.height, image.width} to {size}")


@pytest.mark.parametrize("mode", ["RGB", "L"])
@pytest.mark.parametrize("filter", FILTERS)
def test_many_sizes(target, pillow, rng, filter, mode):
    near_vectors = rng.choice([1, 2, 3, 7, 15, 16, 17, 31, 33, 64, 65, 97, 100], (150, 4))
    for height, width, *size in [*near_vectors.tolist(), *rng.integers(1, 300, (50, 4)).tolist()]:
        check_resize(noise(rng, height, width, mode), size, filter, pillow)


@pytest.mark.skipif(VERSION < (12, 2), reason="it has no rule for tall images")
@pytest.mark.parametrize("filter", FILTERS)
def test_tall_thin_images(target, pillow, rng, filter):
    at_the_rule = [(500, 5, 30, 40), (501, 5, 30, 40), (501, 5, 502, 3), (501, 5, 500, 3)]
    for height, width, *size in (
        at_the_rule + rng.integers(1, (3000, 12, 900, 40), (50, 4)).tolist()
    ):
        check_resize(noise(rng, height, width), size, filter, pillow)


def test_the_versions_differ_and_the_default_is_as_12(rng):
    image, steps = noise(rng, 300, 100), [fn.Resize((50, 90), "bicubic")]
    default, twelve, thirteen = (fn.Pipeline(steps, pillow=v)(image) for v in (None, 12, 13))
    assert_array_equal(default, twelve)
    assert (twelve != thirteen).any()


@pytest.mark.parametrize("filter", FILTERS)
@pytest.mark.parametrize(("side", "crop"), [(256, 224), (224, 224), (342, 299)])
def test_validation(target, pipeline_of, images, filter, side, crop):
    ours = pipeline_of(fn.Resize(side, filter), fn.CenterCrop(crop))
    steps = [transforms.Resize(side, filter), transforms.CenterCrop(crop), TO_TENSOR]
    for image in images:
        assert_array_equal(ours(image), transforms.Compose(steps)(image))


@pytest.mark.parametrize("filter", FILTERS)
def test_training(target, pipeline_of, images, filter):
    crop = fn.RandomResizedCrop(224, interpolation=filter)
    ours = pipeline_of(crop, fn.RandomHorizontalFlip(), fn.RandomErasing())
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


def test_letterbox(target, pillow, images):
    ours = fn.Pipeline([fn.Letterbox(320)], pillow=pillow)
    for image in images:
        width, height = (round(side * (320 / max(image.size))) for side in image.size)
        expected = PIL.Image.new("RGB", (320, 320), (114,) * 3)
        resized = transforms.Resize((height, width))(image)
        expected.paste(resized, ((320 - width) // 2, (320 - height) // 2))
        assert_array_equal(ours(image), functional.to_tensor(expected))
