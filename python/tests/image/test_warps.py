"""Warps, flips, sharpness and blur beside Pillow and torchvision."""

import dataclasses
import math

import numpy as np
import PIL.Image
import PIL.ImageEnhance
import PIL.ImageOps
import pytest
from numpy.testing import assert_array_equal
from torchvision.transforms import functional

import fusenorm as fn

FILL = (124, 116, 104, 9)
COS, SIN = math.cos(0.4), math.sin(0.4)
MATRICES = [
    (1, 0, -13, 0, 1, 0),
    (1, 0, 2.5, 0, 1, -0.37),
    (1, 0.09, 0, 0, 1, 0),
    (1, 0, 0, -0.213, 1, 0),
    (COS, SIN, -2.3, -SIN, COS, 11.7),
    (0.71, 0, 3.3, 0, 1.37, -8.1),
    (-0.5, 0, 20, 0, 0.5, 0),
    (0.9, 4000, -2000, 0.1, 1, 0),  # too large for Pillow's fixed point
]


@pytest.fixture
def images(rng, photo):
    """The noise is half black or white, so that results overshoot."""
    noise = rng.integers(-128, 384, (37, 50, 4)).clip(0, 255).astype(np.uint8)
    colour = photo.resize((133, 101))
    return [colour, colour.convert("L"), PIL.Image.fromarray(noise)]


def applied(image, effect):
    pipeline = fn.Pipeline([fn.RandomInvert()], dtype="uint8", layout="nhwc")
    draw = dataclasses.replace(pipeline.sample(image.height, image.width, 0), effects=(effect,))
    return pipeline(image, draw=draw).reshape(np.shape(image))


@pytest.mark.parametrize("interpolation", ["nearest", "bilinear", "bicubic"])
def test_affine(images, interpolation):
    resample = PIL.Image.Resampling[interpolation.upper()]
    for image in images:
        for matrix in MATRICES:
            ours = applied(image, fn.Effect("affine", matrix, interpolation, FILL))
            # Band by band, since Pillow would premultiply by alpha.
            bands = [
                band.transform(band.size, PIL.Image.AFFINE, matrix, resample, fillcolor=fill)
                for band, fill in zip(image.split(), FILL, strict=False)
            ]
            error = np.abs(ours - np.asarray(PIL.Image.merge(image.mode, bands), int))
            # On Arm, Pillow's builds may fuse multiply-adds.
            assert error.max() <= (interpolation != "nearest"), matrix
            assert error.mean() < 0.01, matrix


def test_flips(images):
    for image in images:
        assert_array_equal(applied(image, fn.Effect("flip")), PIL.ImageOps.mirror(image))
        assert_array_equal(applied(image, fn.Effect("flip_vertical")), PIL.ImageOps.flip(image))


# With factors of few digits, the blend is the same whether or not Pillow fuses it.
@pytest.mark.parametrize("factor", [0, 0.375, 1, 1.90625, 300])
def test_sharpness(images, factor):
    for image in images:
        expected = PIL.ImageEnhance.Sharpness(image).enhance(factor)
        assert_array_equal(applied(image, fn.Effect("sharpness", (factor,))), expected)


@pytest.mark.parametrize(
    ("sigma", "rows", "columns"), [(0.1, 3, 3), (0.3, 9, 9), (1.1, 5, 9), (1.9, 23, 23), (30, 1, 7)]
)
def test_gaussian_blur(images, sigma, rows, columns):
    for image in images:
        ours = applied(image, fn.Effect("gaussian_blur", (sigma, rows, columns)))
        expected = functional.gaussian_blur(image, [columns, rows], sigma)
        error = np.abs(ours - np.asarray(expected, int))
        assert error.max() <= 1
        assert error.mean() < 0.01
