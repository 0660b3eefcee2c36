"""Outputs with strides, padded batches, and quantized outputs."""

import io
import pickle

import numpy as np
import PIL.Image
import pytest
import torch

import fusenorm as fn

LAYOUTS = ["nchw", "nhwc", "nc4hw4"]


def corner(layout, height, width):
    """The index of a tensor's top left part."""
    rows, columns = slice(height), slice(width)
    return (..., rows, columns) if layout == "nchw" else (..., rows, columns, slice(None))


def file_of(pixels, kind):
    PIL.Image.fromarray(pixels).save(stream := io.BytesIO(), kind)
    return stream.getvalue()


def kinds_of(pixels):
    pil = PIL.Image.fromarray(pixels)
    return [pixels, pil.convert("CMYK"), file_of(pixels, "JPEG"), file_of(pixels, "PNG")]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_out_may_be_a_slice(layout, image):
    pipeline = fn.Pipeline(layout=layout)
    kinds = kinds_of(image)
    for images in kinds, kinds[:2], np.stack([image] * 2), kinds[2:3]:
        expected = np.full((9, *pipeline.output_shape(40, 64)), 7, np.float32)
        place = (slice(0, 2 * len(images), 2), *corner(layout, 37, 50))
        canvases = [expected.copy(), torch.from_numpy(expected.copy()), expected.copy()]
        expected[place] = pipeline.batch(images)
        pipeline.batch(images, out=canvases[0][place])
        pipeline.batch(iter(images), out=canvases[1][place])
        for one, slot in zip(images, canvases[2][place], strict=True):
            assert pipeline(one, out=slot) is slot
        for canvas in canvases:
            np.testing.assert_array_equal(canvas, expected)


def test_planes_may_lie_in_any_order_with_the_rows(image):
    canvas = np.zeros((37, 3, 50), np.float32)
    fn.Pipeline()(image, out=canvas.transpose(1, 0, 2))
    np.testing.assert_array_equal(canvas.transpose(1, 0, 2), fn.Pipeline()(image))


@pytest.mark.parametrize(
    ("strides", "words"),
    [((8000, 100, 4), "overlap"), ((0, 200, 4), "overlap"), ((16000, 400, 8), "contiguous")],
)
def test_bad_strides_are_refused(strides, words, image):
    memory = np.zeros(20000, np.float32)
    out = np.lib.stride_tricks.as_strided(memory, (3, 37, 50), strides)
    with pytest.raises(ValueError, match=f"strides .*{words}"):
        fn.Pipeline()(image, out=out)
    with pytest.raises(ValueError, match="negative"):
        fn.Pipeline()(image, out=memory[:5550].reshape(3, 37, 50)[:, ::-1])
    assert not memory.any()


def test_autograd_notices_that_a_tensor_was_overwritten(image):
    for _ in range(2):  # the first tensor that a process gives is read in a slower way
        out = torch.zeros(3, *image.shape[:2])
        loss = (out * torch.ones(1, requires_grad=True)).sum()
        fn.Pipeline()(image, out=out)
        with pytest.raises(RuntimeError, match="modified by an inplace operation"):
            loss.backward()


def test_out_may_be_an_inference_tensor_or_a_lazy_copy(image):
    expected, zeros = fn.Pipeline(output="torch")(image), torch.zeros(3, *image.shape[:2])
    for make in [torch.inference_mode()(torch.clone), torch._lazy_clone] * 2:
        assert torch.equal(fn.Pipeline()(image, out=make(zeros)), expected)
        assert not zeros.any()


def test_a_slice_may_not_overlap_its_image():
    canvas = np.ones((3, 8, 20), np.uint8)
    with pytest.raises(ValueError, match="overlap"):
        fn.Pipeline(dtype="uint8", input_layout="nchw")(canvas[..., :10], out=canvas[..., 10:])


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("pad", [True, (48, 60)])
@pytest.mark.parametrize(
    "options", [{"dtype": "float16"}, {"dtype": "int8", "quantize": (0.02, -9)}]
)
def test_a_padded_batch(layout, pad, options, image):
    pipeline = fn.Pipeline([fn.RandomResize(10, 30)], layout=layout, **options)
    kinds = [kinds_of(image if i % 2 else image.transpose(1, 0, 2))[i] for i in range(4)]
    for images in kinds, kinds[:2], np.stack([image] * 3):
        indices = range(len(images))
        singles = [pipeline(one, i) for i, one in enumerate(images)]
        sizes = [one.shape[:2] if layout == "nhwc" else one.shape[1:3] for one in singles]
        size = tuple(np.max(sizes, 0)) if pad is True else pad
        shape = fn.Pipeline(layout=layout).output_shape(*size)
        expected = np.full(
            (len(images), *shape), options.get("quantize", (1, 0))[1], singles[0].dtype
        )
        expected_mask = np.zeros((len(images), *size), np.int64)
        for i, (height, width) in enumerate(sizes):
            expected[i][corner(layout, height, width)] = singles[i]
            expected_mask[i, :height, :width] = 1
        for given, extra in (
            (images, {}),
            (iter(images), {}),
            (images, {"out": np.ones_like(expected)}),
        ):
            batch, mask = pipeline.batch(given, iter(indices), pad=pad, threads=2, **extra)
            np.testing.assert_array_equal(batch, expected, strict=True)
            np.testing.assert_array_equal(mask, expected_mask, strict=True)


def test_an_empty_batch_can_be_padded():
    batch, mask = fn.Pipeline().batch([], pad=(4, 5))
    assert (batch.shape, mask.shape) == ((0, 3, 4, 5), (0, 4, 5))
    assert len(fn.Pipeline().batch(iter([]), pad=True)[0]) == 0


@pytest.mark.parametrize(
    ("pad", "error", "words"),
    [
        ((36, 99), ValueError, r"image 0.*\(3, 37, 50\).*\(3, 36, 99\)"),
        ((0, 5), ValueError, "from 1 to"),
        (64, TypeError, r"\(height, width\)"),
        (None, TypeError, "pad is None"),
    ],
)
def test_bad_padding_is_refused(pad, error, words, image):
    with pytest.raises(error, match=words):
        fn.Pipeline().batch([image], pad=pad)


@pytest.mark.parametrize(
    ("dtype", "scale", "zero"),
    [("int8", 0.018658, -14), (torch.int8, 1 / 127.5, -1), (np.uint8, 0.01, 114)],
)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_quantized_values_are_quantize_linears(dtype, scale, zero, layout, image, target):
    options = {"mean": [0.5] * 3, "std": [0.5, 0.25, 0.3], "layout": layout}
    steps = [fn.Letterbox(48), fn.RandomErasing(1)]
    quantized = fn.Pipeline(steps, dtype=dtype, quantize=(np.float32(scale), zero), **options)
    result = pickle.loads(pickle.dumps(quantized))(image, 1)
    limits = np.iinfo(result.dtype)
    levels = np.rint(fn.Pipeline(steps, **options)(image, 1) / np.float32(scale)) + zero
    assert limits.min == (0 if dtype is np.uint8 else -128)
    np.testing.assert_array_equal(result, levels.clip(limits.min, limits.max))


def test_quantized_uint8_takes_images_as_floats_do(image):
    pipeline = fn.Pipeline(dtype="uint8", quantize=(1 / 255, 0), output="torch")
    palette = PIL.Image.fromarray(image).convert("P")
    assert pipeline(palette).equal(pipeline(palette.convert("RGB")))
    assert pipeline(np.ones((2, 2), bool)).tolist() == [[[255] * 2] * 2] * 3


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"dtype": "int8"}, ValueError, "no quantization"),
        ({"quantize": (1, 0)}, ValueError, "takes no quantization"),
        ({"dtype": "int8", "quantize": (0, 0)}, ValueError, "scale is 0"),
        ({"dtype": "int8", "quantize": (1e39, 0)}, ValueError, "scale is inf"),
        ({"dtype": "uint8", "quantize": (1, -3)}, ValueError, "zero point is -3"),
        ({"dtype": "uint8", "quantize": (1, 0.5)}, TypeError, "zero point"),
        ({"dtype": "uint8", "quantize": 0.5}, TypeError, r"\(scale, zero_point\)"),
    ],
)
def test_bad_quantizations_are_refused(options, error, words):
    with pytest.raises(error, match=words):
        fn.Pipeline(**options)
