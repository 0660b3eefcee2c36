"""Each step's parameters reach the library, checked against torchvision where it has the step."""

import dataclasses

import numpy as np
import PIL.Image
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from torchvision import transforms
from torchvision.transforms import InterpolationMode, functional, v2

import fusenorm as fn


@pytest.fixture
def pixels(pillow):
    def run(steps, image, index=0):
        return fn.Pipeline(steps, dtype="uint8", layout="nhwc", pillow=pillow)(image, index)

    return run


@pytest.mark.parametrize(
    "arguments",
    [
        (100,),
        ([100],),
        ((70, 90),),
        (100, InterpolationMode.BILINEAR, 120),
        (100, InterpolationMode.BICUBIC),
        (100, PIL.Image.Resampling.BICUBIC),
        (100, PIL.Image.BILINEAR),
        (100, PIL.Image.BICUBIC),
        (100, PIL.Image.LANCZOS),
        (100, PIL.Image.Resampling.LANCZOS),
        (100, InterpolationMode.LANCZOS),
        ((100, 451), PIL.Image.NEAREST),
        ((100, 451), InterpolationMode.NEAREST),
        ((100, 451), InterpolationMode.NEAREST_EXACT),
    ],
)
def test_resize(pixels, photo, arguments):
    assert_array_equal(pixels([fn.Resize(*arguments)], photo), transforms.Resize(*arguments)(photo))


@pytest.mark.parametrize("kind", [fn.Resize, fn.RandomResizedCrop, fn.Letterbox])
def test_names_for_a_filter(kind):
    for given in "nearest-exact", 0, np.int64(0), InterpolationMode.NEAREST_EXACT:
        assert kind(8, interpolation=given) == kind(8, interpolation="nearest")


@pytest.mark.parametrize("size", [(300, 451), (451, 300), (33, 33), (7, 100)])
@pytest.mark.parametrize("max_size", [50, 333])
def test_resize_by_the_long_side(pixels, photo, size, max_size):
    image = photo.crop((0, 0, *size))
    expected = v2.Resize(None, InterpolationMode.BICUBIC, max_size)(image)
    assert_array_equal(pixels([fn.Resize(None, "bicubic", max_size)], image), expected)


def test_resize_without_antialiasing(pixels, photo):
    planes = functional.pil_to_tensor(photo).float()
    expected = functional.resize(planes, [60, 70], antialias=False).permute(1, 2, 0).round()
    resized = pixels([fn.Resize((60, 70), antialias=False)], photo)
    assert_allclose(resized.astype(int), expected, rtol=0, atol=1)


@pytest.mark.parametrize("size", [100, (51, 80), (320, 460)])
def test_center_crop(pixels, photo, size):
    assert_array_equal(pixels([fn.CenterCrop(size)], photo), transforms.CenterCrop(size)(photo))


def test_center_crop_fill(pixels, image):
    assert pixels([fn.CenterCrop(60, fill=(1, 2, 3))], image)[0, 0].tolist() == [1, 2, 3]


@pytest.mark.parametrize("mode", ["constant", "edge", "reflect", "symmetric"])
@pytest.mark.parametrize("padding", [3, (2, 5), (1, 2, 3, 4)])
def test_random_crop_padding(pixels, photo, padding, mode):
    expected = functional.pad(photo, padding, (9, 8, 7), mode)
    step = fn.RandomCrop((expected.height, expected.width), padding, False, (9, 8, 7), mode)
    assert_array_equal(pixels([step], photo), expected)


def test_random_crop_pads_only_if_asked(pixels, image):
    assert pixels([fn.RandomCrop(60, pad_if_needed=True)], image).shape == (60, 60, 3)
    with pytest.raises(ValueError, match="RandomCrop"):
        pixels([fn.RandomCrop(60)], image)


def test_random_resized_crop(pixels, photo):
    step = fn.RandomResizedCrop((40, 50), (0.25, 0.25), (2, 2), "bicubic")
    crop = fn.Pipeline([step]).sample(300, 451, 0).crop
    assert (crop.height, crop.width) == (130, 260)
    expected = functional.resized_crop(photo, *crop, [40, 50], InterpolationMode.BICUBIC)
    assert_array_equal(pixels([step], photo), expected)


def test_letterbox(pixels, image):
    boxed = pixels([fn.Letterbox(100, interpolation="nearest")], image)
    assert_array_equal(boxed[13:87], image.repeat(2, 0).repeat(2, 1))
    assert (boxed[:13] == 114).all()
    boxed = pixels([fn.Letterbox((39, 54), enlarge=False, fill=0)], image)
    assert_array_equal(boxed, np.pad(image, ((1, 1), (2, 2), (0, 0))))


def test_flips(pixels, image):
    assert_array_equal(pixels([fn.RandomHorizontalFlip(1)], image), image[:, ::-1])
    assert_array_equal(pixels([fn.RandomVerticalFlip(1)], image), image[::-1])
    assert_array_equal(pixels([fn.RandomHorizontalFlip(0), fn.RandomVerticalFlip(0)], image), image)


def erased(image, value):
    pipeline = fn.Pipeline([fn.RandomErasing(1, (0.2, 0.2), (0.5, 0.5), value)])
    top, left, height, width = pipeline.sample(37, 50, 0).erase
    assert (height, width) == (14, 27)
    return pipeline(image, 0)[:, top : top + height, left : left + width]


def test_erasing(image):
    assert (erased(image, 0) == 0).all()
    assert (erased(image, -1.5) == -1.5).all()
    assert (erased(image, [1, 2, 3]).transpose(1, 2, 0) == [1, 2, 3]).all()
    noise = erased(image, "random")
    assert abs(noise.mean()) < 0.15
    assert abs(noise.std() - 1) < 0.15


def test_steps_are_immutable_values():
    size = [3, 4]
    step = fn.Resize(size)
    size[0] = 9
    assert step == fn.Resize((3, 4)) == fn.Resize(np.array([3, 4])) == fn.Resize(torch.Size([3, 4]))
    assert len({step, fn.Resize((3, 4))}) == 1
    with pytest.raises(dataclasses.FrozenInstanceError):
        step.size = 5


REFUSED = [
    (fn.Resize(224, 224), TypeError, "Resize.interpolation is 224"),
    (fn.Resize(8, True), TypeError, "Resize.interpolation is True"),
    (fn.Resize(8, PIL.Image.HAMMING), ValueError, "'hamming'"),
    (fn.Resize(None), TypeError, "Resize.size is None"),
    (fn.Resize(None, max_size=0), ValueError, "Resize"),
    (fn.Resize(22.5), TypeError, "Resize.size is 22.5"),
    (fn.Resize((1, 2, 3)), ValueError, r"Resize.size is \(1, 2, 3\)"),
    (fn.Resize(2**70), ValueError, "Resize.size"),
    (fn.Resize(0), ValueError, "Resize"),
    (fn.Resize(8, InterpolationMode.BOX), ValueError, "'box'.*'lanczos'"),
    (fn.Resize(8, antialias=None), TypeError, "antialias is None"),
    (fn.RandomResizedCrop(224, 224), TypeError, r"scale is 224.*\(min, max\)"),
    (fn.RandomResizedCrop(224, (1, 0.5)), ValueError, "scale"),
    (fn.RandomCrop(8, (1, 2, 3)), ValueError, "1, 2 or 4"),
    (fn.RandomCrop(8, padding_mode="wrap"), ValueError, "'wrap'"),
    (fn.Letterbox(8, fill=256), ValueError, "fill is 256"),
    (fn.RandomHorizontalFlip(1.5), ValueError, "1.5"),
    (fn.RandomErasing(value="noise"), ValueError, "'random'"),
    (fn.RandomHorizontalFlip, TypeError, "call the class"),
    (transforms.Resize(8), TypeError, "use fusenorm.Resize"),
    (transforms.ToTensor(), TypeError, "leave it out"),
    (transforms.RandomPerspective(), TypeError, "the steps are"),
    (np.zeros(3), TypeError, "the steps are"),
]


@pytest.mark.parametrize(("step", "error", "message"), REFUSED, ids=range(len(REFUSED)))
def test_refused_steps(step, error, message):
    with pytest.raises(error, match=message):
        fn.Pipeline([step])


def test_a_second_size_is_not_taken_for_another_parameter():
    for kind in fn.CenterCrop, fn.Letterbox:
        with pytest.raises(TypeError):
            kind(224, 224)
