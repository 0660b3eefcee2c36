"""A pipeline's options, outputs, keys and draws."""

import copy
import dataclasses
import pickle
import sys

import ml_dtypes
import numpy as np
import PIL.Image
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from torchvision import transforms

import fusenorm as fn

MEAN, STD = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]


def classic(image, mean=MEAN, std=STD):
    return transforms.Normalize(mean, std)(transforms.ToTensor()(image))


def test_the_default_output_is_a_float32_array(train, photo):
    x = train(photo, index=7, epoch=0)
    assert (type(x), x.dtype, x.shape) == (np.ndarray, np.float32, (3, 24, 24))


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16])
@pytest.mark.parametrize("layout", ["nchw", "nhwc", "nc4hw4"])
def test_types_and_layouts_have_torchvisions_bits(target, image, dtype, layout):
    expected = classic(image).to(dtype)
    if layout != "nchw":
        expected = expected.permute(1, 2, 0)
    if layout == "nc4hw4":
        expected = torch.nn.functional.pad(expected, (0, 1))[None]
    pipeline = fn.Pipeline(normalization="imagenet", dtype=dtype, layout=layout, output="torch")
    torch.testing.assert_close(pipeline(image), expected, rtol=0, atol=0)
    assert pipeline.output_shape(37, 50) == expected.shape
    out = torch.empty(expected.shape, dtype=dtype)
    assert pipeline(image, out=out) is out
    assert torch.equal(out, expected)


@pytest.mark.parametrize("dtype", ["float16", np.float16, np.dtype("f2"), ml_dtypes.bfloat16])
def test_numpy_types(image, dtype):
    pipeline = fn.Pipeline(normalization="imagenet", dtype=dtype)
    expected = classic(image).numpy().astype(dtype)
    assert_array_equal(pipeline(image), expected, strict=True)
    assert_array_equal(pipeline(image, out=np.empty(expected.shape, dtype)), expected)


def test_bfloat16_without_a_numpy_type(image, monkeypatch):
    monkeypatch.setitem(sys.modules, "ml_dtypes", None)
    with pytest.raises(TypeError, match=r'output="torch".*ml_dtypes'):
        fn.Pipeline(dtype="bfloat16")(image)
    assert fn.Pipeline(dtype="bfloat16", output="torch")(image).dtype == torch.bfloat16


def test_normalizations(image):
    grey = image[..., 0]
    assert_array_equal(fn.Pipeline()(image), transforms.ToTensor()(image))
    assert_array_equal(fn.Pipeline(normalization="mnist")(grey), classic(grey, 0.1307, 0.3081))
    assert_array_equal(fn.Pipeline(mean=0.5, std=0.25)(grey), classic(grey, 0.5, 0.25))
    cifar = classic(image, [0.4914, 0.4822, 0.4465], [0.2470, 0.2435, 0.2616])
    assert_array_equal(fn.Pipeline(normalization="cifar")(image), cifar)
    from_arrays = fn.Pipeline(mean=np.reshape(MEAN, (3, 1, 1)), std=torch.tensor(STD))
    assert_array_equal(from_arrays(image), classic(image))
    mlperf = fn.Pipeline(mean=[123.68, 116.78, 103.94], std=[1, 1, 1], pixel_units=True)(image)
    assert_array_equal(fn.Pipeline(normalization="mlperf")(image), mlperf)
    assert_allclose(mlperf[0], image[..., 0] - 123.68, atol=1e-4)


def test_bgr_output(image):
    bgr = fn.Pipeline(normalization="imagenet", bgr_output=True)(image)
    assert_array_equal(bgr[::-1], classic(image))


@pytest.mark.parametrize("stores", ["streaming", "cached"])
def test_filling_a_batch_slot_by_slot(image, stores):
    batch = np.zeros((3, 3, 37, 50), np.float32)
    fn.Pipeline(normalization="imagenet", stores=stores)(image, out=batch[1])
    assert_array_equal(batch[1], classic(image))
    assert not batch[::2].any()


def test_output_shape():
    assert fn.Pipeline([fn.CenterCrop((5, 6))]).output_shape() == (3, 5, 6)
    resize = fn.Pipeline([fn.Resize(10)], dtype="uint8")
    assert resize.output_shape(20, 40, channels=1) == (1, 10, 20)
    with pytest.raises(ValueError, match="pass height and width"):
        resize.output_shape()


REFUSED_OPTIONS = [
    ({"normalization": "coco"}, ValueError, "'coco'.*'imagenet'"),
    ({"normalization": "imagenet", "mean": MEAN, "std": STD}, ValueError, "not both"),
    ({"mean": MEAN}, ValueError, "together"),
    ({"mean": [123.68] * 3, "std": [58] * 3}, ValueError, "123.68.*pixel_units=True"),
    ({"mean": MEAN, "std": [1, 0, 1]}, ValueError, "stddev"),
    ({"mean": "red", "std": STD}, TypeError, "mean is 'red'"),
    ({"pixel_units": True}, ValueError, "pixel_units"),
    ({"dtype": np.float64}, ValueError, "'float64'.*'float32'"),
    ({"dtype": float}, TypeError, "dtype"),
    ({"dtype": "uint8", "normalization": "imagenet"}, ValueError, "normalization"),
    ({"layout": "chw"}, ValueError, "'chw'.*'nchw'"),
    ({"input_layout": "nc4hw4"}, ValueError, "input_layout is 'nc4hw4'"),
    ({"output": "jax"}, ValueError, "'jax'"),
    ({"bgr_output": "no"}, TypeError, "bgr_output"),
    ({"seed": -1}, ValueError, "seed is -1"),
    ({"seed": 0.5}, TypeError, "seed is 0.5"),
    ({"files": "exif"}, ValueError, "files is 'exif'"),
    ({"scaling": "half"}, ValueError, "scaling is 'half'"),
    ({"resampling": "pytorch", "pillow": 12}, ValueError, "pillow"),
    ({"pillow": 11}, ValueError, "pillow is 11.*12 or 13"),
    ({"pillow": 2**32 + 12}, ValueError, "pillow is 4294967308"),
    ({"pillow": "13.0.0"}, TypeError, "pillow is '13.0.0'"),
    ({"steps": fn.Resize(8)}, TypeError, "list of steps"),
    ({"steps": [fn.Resize(8), fn.Resize(9)]}, ValueError, "Resize"),
]


@pytest.mark.parametrize(("options", "error", "message"), REFUSED_OPTIONS)
def test_refused_options(options, error, message):
    with pytest.raises(error, match=message):
        fn.Pipeline(**options)


def test_refused_outputs_are_left_alone(image):
    shape = (3, 37, 50)
    read_only = np.zeros(shape, np.float32)
    read_only.flags.writeable = False
    unaligned = np.zeros(read_only.nbytes + 1, np.uint8)[1:].view(np.float32).reshape(shape)
    for out, error, message in [
        (np.zeros(shape), TypeError, "float64.*float32"),
        (np.zeros(shape, ">f4"), TypeError, ">f4"),
        (np.zeros((3, 50, 37), np.float32), ValueError, r"\(3, 50, 37\).*\(3, 37, 50\)"),
        (torch.zeros(37, 50, 3).permute(2, 0, 1), ValueError, "contiguous.*nhwc"),
        (read_only, ValueError, "read-only"),
        (unaligned, ValueError, "aligned"),
        (torch.zeros(shape, requires_grad=True), ValueError, "requires grad"),
        ([0], TypeError, "out is of type list"),
    ]:
        with pytest.raises(error, match=message):
            fn.Pipeline()(image, out=out)
        assert not np.any(out.tolist() if torch.is_tensor(out) else out)


def test_an_output_may_not_overlap_the_image(image):
    flip = fn.Pipeline([fn.RandomHorizontalFlip(1)], dtype="uint8", layout="nhwc")
    with pytest.raises(ValueError, match="overlap"):
        flip(image, 0, out=image)


@pytest.mark.parametrize("kind", [np.asarray, torch.from_numpy])
def test_an_output_may_overlap_planes(rng, kind):
    planes = rng.integers(0, 256, (4, 3, 200, 300), np.uint8)
    flip = fn.Pipeline([fn.RandomVerticalFlip(1)], dtype="uint8")
    expected = planes[:, :, ::-1].copy()
    one, batch, shifted = (kind(planes.copy()) for _ in range(3))
    assert_array_equal(flip(one[0], 0, out=one[0]), expected[0])
    assert_array_equal(flip.batch(batch, range(4), out=batch), expected)
    assert_array_equal(flip.batch(list(shifted[:3]), range(3), out=shifted[1:]), expected[:3])


@pytest.mark.parametrize("mode", ["L", "RGBA", "CMYK", "bool"])
def test_an_output_may_overlap_what_masks_and_pil_images_borrow(rng, mode):
    memory = rng.integers(0, 2, (4, 60, 70, 4 if mode in ("RGBA", "CMYK") else 1), np.uint8)
    if mode == "bool":
        images = list(memory.view(bool))
    else:
        images = [PIL.Image.frombuffer(mode, (70, 60), m, "raw", mode, 0, 1) for m in memory]
    flip = fn.Pipeline([fn.RandomVerticalFlip(1)], dtype="uint8", layout="nhwc")
    expected = flip.batch(images[:3], range(3))
    out = memory[1:].reshape(-1)[: expected.size].reshape(expected.shape)
    assert_array_equal(flip.batch(images[:3], range(3), out=out), expected)
    expected = flip(images[1], 0)
    assert_array_equal(flip(images[1], 0, out=out[0]), expected)


def test_autograd_notices_that_an_output_changed(image):
    out = torch.zeros(3, 37, 50)
    loss = (out * torch.ones((), requires_grad=True)).sum()
    fn.Pipeline()(image, out=out)
    with pytest.raises(RuntimeError, match="inplace"):
        loss.backward()


def test_a_random_pipeline_needs_an_index(train, image):
    for call in lambda: train(image), lambda: train(image, epoch=1), lambda: train.sample(37, 50):
        with pytest.raises(ValueError, match="needs index="):
            call()
    with pytest.raises(ValueError, match="not both"):
        train(image, 0, draw=train.sample(37, 50, 0))
    with pytest.raises(ValueError, match="index is -1"):
        train(image, -1)
    with pytest.raises(TypeError, match=r"epoch is 0\.5"):
        train(image, 0, 0.5)


def test_a_step_that_never_acts_needs_no_index(image):
    assert_array_equal(fn.Pipeline([fn.RandomHorizontalFlip(0)])(image), fn.Pipeline()(image))


def test_draws_depend_on_seed_epoch_and_index():
    def crop(seed, epoch, index):
        return fn.Pipeline([fn.RandomResizedCrop(8)], seed=seed).sample(999, 999, index, epoch).crop

    keys = [(0, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, 1), (2**64 - 1,) * 3, (0, 0, 2**32)]
    assert len({crop(*key) for key in keys}) == len(keys)
    assert crop(np.uint8(1), torch.tensor(2), np.int64(3)) == crop(1, 2, 3)


def test_a_draw_gives_the_bits_of_its_key(image):
    steps = [fn.RandomResizedCrop(24), fn.RandomHorizontalFlip(), fn.RandomVerticalFlip()]
    pipeline = fn.Pipeline([*steps, fn.RandomErasing(value="random")], seed=3)
    for index in range(20):
        draw = pipeline.sample(37, 50, index, epoch=2)
        assert_array_equal(pipeline(image, draw=draw), pipeline(image, index, 2))
    with pytest.raises(ValueError, match="37"):
        pipeline(image[1:], draw=draw)


def test_an_altered_draw(image):
    pipeline = fn.Pipeline([fn.RandomErasing(value=9)])
    draw = dataclasses.replace(pipeline.sample(37, 50, 0), flip=True, erase=fn.Rect(1, 2, 3, 4))
    expected = fn.Pipeline()(image[:, ::-1])
    expected[:, 1:4, 2:6] = 9
    assert_array_equal(pipeline(image, draw=draw), expected)
    for change, error in [
        ({"window": fn.Rect(0, 0, -1, 5)}, ValueError),
        ({"window": fn.Rect(0, 0, 2**40, 2**40)}, ValueError),
        ({"crop": fn.Rect(0, 0, 38, 50)}, ValueError),
        ({"crop": (1, 2)}, ValueError),
        ({"erase": None}, TypeError),
    ]:
        with pytest.raises(error, match=next(iter(change))):
            pipeline(image, draw=dataclasses.replace(draw, **change))
    with pytest.raises(TypeError, match="must be a Draw"):
        pipeline(image, draw=7)


def test_mapping_points():
    draw = fn.Pipeline([fn.Resize((50, 400)), fn.RandomHorizontalFlip(1)]).sample(100, 200, 0)
    assert draw.to_output((10, 20)).tolist() == [380, 10]
    boxes = np.arange(12.0).reshape(3, 2, 2)
    assert_allclose(
        draw.to_source(draw.to_output(boxes)), np.arange(12).reshape(3, 2, 2), atol=1e-9
    )
    assert draw.to_output([]).shape == (0, 2)
    with pytest.raises(ValueError, match=r"\(3, 4\)"):
        draw.to_output(boxes.reshape(3, 4))


def test_pickling_and_copying(train, image):
    pickled = pickle.dumps(train)
    assert b"fusenorm._" not in pickled
    for twin in pickle.loads(pickled), copy.deepcopy(train), eval(repr(train), vars(fn).copy()):
        assert_array_equal(twin(image, 5, 6), train(image, 5, 6))
    draw = train.sample(37, 50, 1)
    assert pickle.loads(pickle.dumps(draw)) == draw


def test_the_pillow_option_is_pickled_and_shown(rng):
    tall = rng.integers(0, 256, (300, 100), np.uint8)
    pipeline = fn.Pipeline([fn.Resize((50, 90))], pillow=np.int64(13))
    assert repr(pipeline).endswith(", pillow=13)")
    assert_array_equal(pickle.loads(pickle.dumps(pipeline))(tall), pipeline(tall))


def test_a_pickle_from_before_an_option_existed(train, image):
    older = copy.deepcopy(train)
    del older._options["pillow"], older._options["input_layout"]
    twin = pickle.loads(pickle.dumps(older))
    assert repr(twin) == repr(train)
    assert_array_equal(twin(image, 5), train(image, 5))
