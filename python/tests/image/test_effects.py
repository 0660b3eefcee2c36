"""Each effect has the bits of Pillow, torchvision or timm, and bad ones are refused."""

import dataclasses
import math

import numpy as np
import PIL.Image
import pytest
import torch
from numpy.testing import assert_array_equal
from PIL import ImageOps
from timm.data import auto_augment
from torchvision.transforms import functional

import fusenorm as fn

ORIGINALS = {
    "brightness": functional.adjust_brightness,
    "contrast": functional.adjust_contrast,
    "saturation": functional.adjust_saturation,
    "sharpness": functional.adjust_sharpness,
    "hue": functional.adjust_hue,
    "grayscale": lambda image: image.convert("L").convert(image.mode),
    "invert": ImageOps.invert,
    "autocontrast": ImageOps.autocontrast,
    "equalize": ImageOps.equalize,
    "posterize": lambda image, bits: auto_augment.posterize(image, int(bits)),  # Pillow's, and 0
    "solarize": ImageOps.solarize,
    "solarize_add": lambda image, add, below: auto_augment.solarize_add(image, int(add), below),
    "flip": ImageOps.mirror,
    "flip_vertical": ImageOps.flip,
    "gaussian_blur": lambda image, sigma, rows, columns: functional.gaussian_blur(
        image, [int(columns), int(rows)], sigma
    ),
}
FACTORS = [(0,), (0.1,), (0.63,), (1,), (1.3,), (1.99,), (40,)]
COLOURS = {
    **dict.fromkeys(["brightness", "contrast", "saturation", "sharpness"], FACTORS),
    **{name: [()] for name in ("grayscale", "invert", "autocontrast", "equalize")},
    "hue": [(-0.5,), (-0.21,), (-0.003,), (0,), (0.004,), (0.1,), (0.5,)],
    "posterize": [(bits,) for bits in range(9)],
    "solarize": [(-1,), (0,), (77.5,), (128,), (255,), (256,)],
    "solarize_add": [(0, 128), (37, 128), (128, 128), (200, 90.5)],
}
TURN = (math.cos(0.7), math.sin(0.7), -9.2, -math.sin(0.7), math.cos(0.7), 14.6)
MATRICES = [
    (1, 0, 0, 0, 1, 0),
    (1, 0, 7, 0, 1, -3),
    (1, 0, -2.45, 0, 1, 0.5),
    (1, -0.27, 0, 0, 1, 0),
    (1, 0, 0, 0.19, 1, 0),
    (0.61, 0, 2.2, 0, 1.83, -5.1),
    (-1, 0, 40, 0, 1, 0),
    (1, 0, 5000, 0, 1, 0),
    TURN,
]
FILL = (124, 116, 104)


def by_the_original(image, effect):
    if effect.name != "affine":
        return ORIGINALS[effect.name](image, *effect.values)
    fill = (effect.fill * 3)[: len(image.getbands())]
    resample = PIL.Image.Resampling[effect.interpolation.upper()]
    return image.transform(image.size, PIL.Image.AFFINE, effect.values, resample, fillcolor=fill)


def applied(image, *effects, **options):
    pixels = np.asarray(image)
    pipeline = fn.Pipeline([fn.RandomInvert(0)], dtype="uint8", layout="nhwc", input_layout="nhwc")
    draw = dataclasses.replace(pipeline.sample(*pixels.shape[:2]), effects=effects)
    return pipeline(image, draw=draw, **options).reshape(pixels.shape)


def assert_nearly_identical(actual, expected):
    error = np.abs(actual - np.asarray(expected, int))
    assert error.max() <= 1
    assert np.count_nonzero(error) <= math.ceil(error.size / 100)


@pytest.fixture
def images(photo, image):
    """In colour and grey: a photo, noise, few levels, one level, and sides too short to filter."""
    arrays = [image, image // 32 + 100, np.full((5, 7, 3), 9, np.uint8), image[:1], image[:9, :2]]
    colour = [photo.resize((131, 87)), *map(PIL.Image.fromarray, arrays)]
    return [*colour, *(each.convert("L") for each in colour)]


@pytest.mark.parametrize("name", COLOURS)
def test_colours(target, images, name):
    for values in COLOURS[name]:
        effect = fn.Effect(name, values)
        for image in images:
            assert_array_equal(applied(image, effect), by_the_original(image, effect), str(effect))


def test_hue_all_over_the_colour_cube(target, rng):
    image = PIL.Image.fromarray(rng.integers(0, 256, (400, 500, 3), np.uint8))
    assert_array_equal(applied(image, fn.Effect("hue", (0.3,))), functional.adjust_hue(image, 0.3))


@pytest.mark.parametrize("name", COLOURS)
def test_colours_leave_alpha_alone(target, rng, name):
    pixels = rng.integers(20, 240, (37, 50, 4), np.uint8)
    for values in COLOURS[name]:
        effect = fn.Effect(name, values)
        expected = by_the_original(PIL.Image.fromarray(pixels[..., :3]), effect)
        assert_array_equal(applied(pixels, effect), np.dstack([expected, pixels[..., 3]]))


@pytest.mark.parametrize("name", ["flip", "flip_vertical"])
def test_flips(target, images, name):
    for image in images:
        assert_array_equal(applied(image, fn.Effect(name)), ORIGINALS[name](image))


@pytest.mark.parametrize("interpolation", ["nearest", "bilinear", "bicubic"])
def test_warps(target, images, interpolation):
    compare = assert_array_equal if interpolation == "nearest" else assert_nearly_identical
    for matrix in MATRICES:
        effect = fn.Effect("affine", matrix, interpolation, FILL)
        for image in images:
            compare(applied(image, effect), by_the_original(image, effect))


@pytest.mark.parametrize("values", [(0.1, 3, 3), (0.8, 1, 5), (1.3, 9, 3), (2, 23, 23), (9, 9, 13)])
def test_blur(target, images, values):
    effect = fn.Effect("gaussian_blur", values)
    for image in images:
        if values[1] < 2 * image.height and values[2] < 2 * image.width:
            assert_nearly_identical(applied(image, effect), by_the_original(image, effect))


@pytest.mark.parametrize(
    "effect",
    [
        fn.Effect("affine", TURN, "nearest", (*FILL, 7)),
        fn.Effect("affine", TURN, "bilinear", (*FILL, 7)),
        fn.Effect("affine", TURN, "bicubic", (*FILL, 7)),
        fn.Effect("gaussian_blur", (1.5, 5, 7), fill=(0, 0, 0, 0)),
    ],
    ids=["nearest", "bilinear", "bicubic", "blur"],
)
def test_warps_and_blur_take_alpha_for_one_more_channel(target, rng, effect):
    pixels = rng.integers(0, 256, (37, 50, 4), np.uint8)
    planes = [
        applied(pixels[..., channel], dataclasses.replace(effect, fill=level))
        for channel, level in enumerate(effect.fill)
    ]
    assert_array_equal(applied(pixels, effect), np.dstack(planes))


@pytest.mark.parametrize("mode", ["RGB", "L"])
def test_a_recipe_is_its_draw_replayed(target, photo, pillow, mode):
    image = photo.resize((90, 60)).convert(mode)
    mean, std = (0.4, 0.5, 0.6)[: len(mode)], (0.3, 0.2, 0.1)[: len(mode)]
    steps = [
        fn.RandomResizedCrop((33, 41)),
        fn.RandomVerticalFlip(),
        fn.ColorJitter(0.4, 0.4, 0.4, 0.1),
        fn.RandAugment(3, fill=FILL),
        fn.RandomHorizontalFlip(),
        fn.TimmRandAugment(magnitude=7, interpolation="nearest"),
        fn.RandomGrayscale(),
        fn.RandomErasing(),
    ]
    pipeline = fn.Pipeline(steps, mean=mean, std=std, pillow=pillow)
    for index, actual in enumerate(pipeline.batch([image] * 40, range(40), threads=2)):
        draw = pipeline.sample(60, 90, index)
        expected = functional.resized_crop(image, *draw.crop, [33, 41])
        expected = functional.hflip(expected) if draw.flip else expected
        expected = functional.vflip(expected) if draw.flip_vertical else expected
        for effect in draw.effects:
            expected = by_the_original(expected, effect)
        expected = functional.normalize(functional.to_tensor(expected), mean, std)
        assert_array_equal(actual, functional.erase(expected, *draw.erase, torch.tensor(0.0)))
        assert_array_equal(pipeline(image, draw=draw), actual)


def test_effects_know_which_colour_is_which(image):
    steps = [fn.ColorJitter(0.4, 0.4, 0.4, 0.3), fn.RandomRotation(40, fill=FILL)]
    expected = fn.Pipeline(steps)(image, 1)
    assert_array_equal(fn.Pipeline(steps, bgr_input=True)(image[..., ::-1].copy(), 1), expected)
    assert_array_equal(fn.Pipeline(steps, bgr_output=True)(image, 1), expected[::-1])
    assert_array_equal(fn.Pipeline(steps)(image.transpose(2, 0, 1).copy(), 1), expected)


REFUSED = [
    (fn.Effect("brightness", (-0.1,)), ValueError, r"effect 1 \(brightness\).* -0.1"),
    (fn.Effect("contrast", (math.nan,)), ValueError, r"\(contrast\).*nan"),
    (fn.Effect("hue", (0.6,)), ValueError, r"\(hue\).*0.6; expected -0.5 to 0.5"),
    (fn.Effect("posterize", (9,)), ValueError, "bits is 9"),
    (fn.Effect("posterize", (2.5,)), ValueError, "bits is 2.5"),
    (fn.Effect("solarize_add", (256, 128)), ValueError, "amount is 256"),
    (fn.Effect("affine", (1, 0, math.inf, 0, 1, 0)), ValueError, r"\(affine\).*not finite"),
    (fn.Effect("affine", (1, 2, 0, 2, 4, 0)), ValueError, r"\(affine\).*cannot be inverted"),
    (fn.Effect("affine", TURN, "lanczos"), ValueError, "nearest, bilinear or bicubic"),
    (fn.Effect("affine", TURN, fill=(1, 2)), ValueError, r"effects\[1\].fill is \(1, 2\)"),
    (fn.Effect("gaussian_blur", (0, 3, 3)), ValueError, "sigma is 0"),
    (fn.Effect("gaussian_blur", (1, 4, 3)), ValueError, "4 rows; expected an odd"),
    (fn.Effect("gaussian_blur", (1, 75, 3)), ValueError, "75 rows"),
    (fn.Effect("hue"), ValueError, r"values is \(\).*\(factor,\) for hue"),
    (fn.Effect("sepia"), ValueError, "'sepia'.*'brightness'"),
    ("invert", TypeError, r"effects\[1\] is 'invert'.*an Effect"),
]


@pytest.mark.parametrize(("effect", "error", "message"), REFUSED, ids=range(len(REFUSED)))
def test_a_bad_effect_writes_nothing(image, effect, error, message):
    out = np.full_like(image, 7)
    with pytest.raises(error, match=message):
        applied(image, fn.Effect("invert"), effect, out=out)
    assert (out == 7).all()


def test_a_bad_effect_in_a_batch_writes_nothing(image):
    pipeline, out = fn.Pipeline([fn.RandomInvert(1)]), np.full((2, 3, 37, 50), 7, np.float32)
    good = pipeline.sample(37, 50, 0)
    bad = dataclasses.replace(good, effects=(fn.Effect("hue", (2,)),))
    with pytest.raises(ValueError, match=r"image 1.*\(hue\)"):
        pipeline.batch([image] * 2, draws=[good, bad], out=out)
    assert (out == 7).all()


def test_a_draw_holds_16_effects(image):
    assert_array_equal(applied(image, *[fn.Effect("invert")] * 16), image)
    with pytest.raises(ValueError, match=r"17 entries.*at most 16"):
        applied(image, *[fn.Effect("invert")] * 17)
