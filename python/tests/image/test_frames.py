"""YUV frames, and the orientations of every kind of image."""

import dataclasses
import io
import pickle

import cv2
import numpy as np
import PIL.Image
import PIL.ImageOps
import pytest
import torch

import fusenorm as fn
from fusenorm.torch import Loader, PipelineDataset

PIXELS = fn.Pipeline(dtype="uint8", layout="nhwc")
CROP = fn.Pipeline([fn.RandomResizedCrop(20), fn.RandomHorizontalFlip()])


def upright(image, orientation):
    image = image.copy() if isinstance(image, PIL.Image.Image) else PIL.Image.fromarray(image)
    image.getexif()[0x0112] = orientation
    return PIL.ImageOps.exif_transpose(image)


def file_of(pixels, orientation, kind="JPEG"):
    exif = PIL.Image.Exif()
    exif[0x0112] = orientation
    PIL.Image.fromarray(pixels).save(stream := io.BytesIO(), kind, exif=exif)
    return stream.getvalue()


def opened(file):
    return PIL.Image.open(io.BytesIO(file))


def test_every_colour_has_opencvs_bits():
    # Each pair of U and V lies under 64 blocks, which have every Y between them.
    frame = np.empty((6144, 4096), np.uint8)
    frame[:4096] = np.tile(np.arange(256, dtype=np.uint8).reshape(2, 128), (2048, 32))
    frame[4096:] = np.arange(65536, dtype=np.uint16).repeat(64).view(np.uint8).reshape(2048, 4096)
    assert np.array_equal(PIXELS(fn.Yuv.nv12(frame)), cv2.cvtColor(frame, cv2.COLOR_YUV2RGB_NV12))


@pytest.mark.parametrize("kind", ["nv12", "nv21", "i420"])
def test_each_layout_as_an_array_and_a_tensor(kind, rng, target):
    frame = rng.integers(0, 256, (69, 150), np.uint8)
    rgb = cv2.cvtColor(frame, getattr(cv2, f"COLOR_YUV2RGB_{kind.upper()}"))
    frames = [getattr(fn.Yuv, kind)(form) for form in (frame, torch.from_numpy(frame))]
    frames.append(pickle.loads(pickle.dumps(frames[0])))
    assert (frames[0].height, frames[0].width) == (46, 150)
    np.testing.assert_array_equal(CROP.batch(frames, [0, 1, 2]), CROP.batch([rgb] * 3, [0, 1, 2]))


@pytest.mark.parametrize("full_range", [False, True])
@pytest.mark.parametrize(
    ("matrix", "red", "blue"), [("bt601", 0.299, 0.114), ("bt709", 0.2126, 0.0722)]
)
def test_each_matrix_is_within_a_level_of_its_formula(matrix, red, blue, full_range, rng):
    y = rng.integers(0, 256, (201, 400), np.uint8)[::-1, :333]
    chroma = rng.integers(0, 256, (2, 101, 334), np.uint8)[:, :, ::2]
    luma = y / 255 if full_range else np.maximum(y - 16.0, 0) / 219
    u, v = (chroma.repeat(2, 1).repeat(2, 2)[:, :201, :333] - 128.0) / (255 if full_range else 224)
    r, b = luma + 2 * (1 - red) * v, luma + 2 * (1 - blue) * u
    expected = 255 * np.dstack([r, (luma - red * r - blue * b) / (1 - red - blue), b]).clip(0, 1)
    frame = fn.Yuv(y, *chroma, matrix=matrix, full_range=full_range)
    assert abs(PIXELS(frame) - expected).max() <= 1


def test_a_frame_follows_its_buffer():
    buffer = np.full((3, 2), 128, np.uint8)
    frame = fn.Yuv.i420(buffer, full_range=True)
    buffer[:2] = 7
    assert (PIXELS(frame) == 7).all()


def plane(*shape):
    return np.zeros(shape, np.uint8)


@pytest.mark.parametrize(
    ("make", "error", "words"),
    [
        (lambda: fn.Yuv.nv12(plane(10, 8)), ValueError, r"\(10, 8\).*3 / 2"),
        (lambda: fn.Yuv.nv21(plane(9, 7)), ValueError, "even height and width"),
        (lambda: fn.Yuv.nv12(b"frame"), TypeError, "frame is of type bytes"),
        (lambda: fn.Yuv.i420(plane(9, 12)[:, :8]), ValueError, "not contiguous"),
        (lambda: fn.Yuv.nv12(np.zeros((9, 8), np.uint16)), TypeError, "plane y has type uint16"),
        (lambda: fn.Yuv(plane(5, 5), plane(3, 3), plane(2, 3)), ValueError, r"plane v.*\(3, 3\)"),
        (lambda: fn.Yuv(plane(5), plane(3), plane(3)), ValueError, "plane y has shape"),
        (lambda: fn.Yuv.nv12(plane(3, 2), matrix="bt2020"), ValueError, "'bt601', 'bt709'"),
        (lambda: fn.Pipeline(bgr_input=True)(fn.Yuv.nv12(plane(3, 2))), ValueError, "never BGR"),
    ],
)
def test_bad_frames_are_refused(make, error, words):
    with pytest.raises(error, match=words):
        make()


def test_a_frame_may_not_overlap_the_output():
    memory = np.zeros(80, np.uint8)
    with pytest.raises(ValueError, match="overlaps"):
        PIXELS(fn.Yuv.nv12(memory[:24].reshape(6, 4)), out=memory[23:71].reshape(4, 4, 3))
    assert not memory.any()


@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_kind_of_image_is_turned_as_by_pillow(orientation, image):
    pil, jpeg = PIL.Image.fromarray(image), file_of(image, 3)
    frame = fn.Yuv.nv12(image.reshape(111, 50))
    mask = image[..., 0] > 128
    cases = [
        (image, image),
        (torch.from_numpy(image).permute(2, 0, 1).contiguous(), image),
        *((each, each) for each in (pil, pil.convert("CMYK"), pil.convert("LA"))),
        (mask, mask),
        (frame, PIXELS(frame)),
        (jpeg, np.asarray(opened(jpeg))),
        (file_of(image, 3, "PNG"), image),
    ]
    for given, stored in cases:
        turned = upright(stored, orientation)
        for pipeline in CROP, fn.Pipeline([fn.CenterCrop(11)]), fn.Pipeline([fn.Resize(9)]):
            expected = pipeline(turned, 5)
            np.testing.assert_array_equal(pipeline(given, 5, orientation=orientation), expected)
            size = turned.size if orientation >= 5 else turned.size[::-1]
            draw = pipeline.sample(*size, 5, orientation=orientation)
            np.testing.assert_array_equal(pipeline(given, draw=draw), expected)
            of_upright = dataclasses.replace(draw, orientation=1)
            result = pipeline(given, draw=of_upright, orientation=orientation)
            np.testing.assert_array_equal(result, expected)


def test_a_batch_takes_one_orientation_or_one_for_each(image):
    stack = np.stack([image, image[::-1], image])
    for images in lambda: stack, lambda: list(stack), lambda: iter(stack):
        for given, each in (6, [6] * 3), (np.array([8, 1, 2]), [8, 1, 2]):
            expected = [CROP(stack[i], i, orientation=each[i]) for i in range(3)]
            result = CROP.batch(images(), range(3), orientation=given)
            np.testing.assert_array_equal(result, expected)
        with pytest.raises(ValueError, match="orientation"):
            CROP.batch(images(), range(3), orientation=[1, 2])


def test_a_pipelines_own_orientation_is_the_default(image):
    pipeline = pickle.loads(pickle.dumps(fn.Pipeline(orientation=6)))
    assert pipeline.output_shape(37, 50) == pipeline(image).shape == (3, 50, 37)
    assert pipeline.sample(37, 50).orientation == 6
    assert pipeline(image, orientation=1).shape == (3, 37, 50)


@pytest.mark.parametrize("kind", ["JPEG", "PNG"])
def test_exif_is_applied_only_when_asked_for(kind, image):
    files = [file_of(image, orientation, kind) for orientation in range(10)]
    turned = [PIL.ImageOps.exif_transpose(opened(file)) for file in files]
    pipeline = fn.Pipeline([fn.Resize(20)], orientation="exif")
    for file, expected in zip(files, turned, strict=True):
        for form in file, opened(file):
            np.testing.assert_array_equal(pipeline(form), pipeline(np.asarray(expected)))
            np.testing.assert_array_equal(PIXELS(form), np.asarray(opened(file)))
    for ours, theirs in zip(*(pipeline.batch(x, pad=True) for x in (files, turned)), strict=True):
        np.testing.assert_array_equal(ours, theirs)


def test_loaders_and_datasets_follow_exif(image):
    file = file_of(image, 6)
    turned = PIL.ImageOps.exif_transpose(opened(file))
    pipeline = fn.Pipeline([fn.CenterCrop(30)], orientation="exif")
    inputs, _ = next(iter(Loader([(file, 0)] * 3, pipeline, batch_size=3)))
    np.testing.assert_array_equal(inputs, [pipeline(turned)] * 3)
    labels = np.asarray(turned)[..., 0]
    _, mask = PipelineDataset([(file, labels)], pipeline, mask=1)[0]
    np.testing.assert_array_equal(mask, labels[10:40, 4:34])


def test_boxes_go_back_to_the_stored_frame():
    draw = fn.Pipeline([fn.Letterbox(100)]).sample(100, 200, orientation=6)
    boxes, is_left = draw.boxes_to_source(torch.tensor([[30.0, 10, 40, 50], [0, 0, 20, 100]]))
    assert boxes.tolist() == [[20, 70, 100, 90], [0, 0, 0, 0]]
    assert is_left.tolist() == [True, False]
    assert draw.to_source([25, 0]).tolist() == [0, 100]


@pytest.mark.parametrize("orientation", [0, 9, -1, "left", 6.0, True])
def test_bad_orientations_are_refused(orientation, image):
    out = np.zeros((37, 50, 3), np.uint8)
    for call in (
        lambda: fn.Pipeline(orientation=orientation),
        lambda: PIXELS(image, orientation=orientation, out=out),
        lambda: PIXELS.batch([image], orientation=orientation, out=out[None]),
    ):
        with pytest.raises((ValueError, TypeError), match=r"orientation is .* 1 to 8"):
            call()
    assert not out.any()


def test_a_draw_for_another_orientation_is_refused(image):
    draw = PIXELS.sample(37, 50, orientation=2)
    for given in image, file_of(image, 1):
        with pytest.raises(ValueError, match="draw was made for"):
            PIXELS(given, draw=draw, orientation=3)


@pytest.mark.parametrize("form", ["nv12", "nv21", "i420"])
def test_a_surface_may_store_more_rows_than_its_frame_has(form, rng):
    surface, read = rng.integers(0, 256, (24, 10), np.uint8), getattr(fn.Yuv, form)
    for height in 14, 15:
        assert np.array_equal(PIXELS(read(surface, height=height)), PIXELS(read(surface))[:height])
    with pytest.raises(ValueError, match="height is 17, but frame stores only 16 rows"):
        read(surface, height=17)
