"""Every kind of image gives what a clean RGB array does, or an error that says what to do."""

import io
import warnings

import numpy as np
import PIL.Image
import pytest
import torch
import torchvision
from numpy.lib.stride_tricks import as_strided
from numpy.testing import assert_array_equal
from torchvision import tv_tensors

import fusenorm as fn

FOUR = {"mean": [0.1, 0.2, 0.3, 0.4], "std": [0.5] * 4}


@pytest.fixture(params=["float32", "uint8"])
def pipeline(request):
    steps = [fn.Resize((20, 30)), fn.RandomCrop(26, padding=4, fill=7)]
    return fn.Pipeline(steps, dtype=request.param)


def read_only(image):
    return np.frombuffer(image.tobytes(), np.uint8).reshape(image.shape)


def planar(image):
    return np.ascontiguousarray(image.transpose(2, 0, 1))


VIEWS = {
    "slice": lambda image: image[3:30, 5:41],
    "every other row": lambda image: image[::2],
    "every other column": lambda image: image[:, ::2],
    "bottom-up": lambda image: image[::-1],
    "mirrored": lambda image: image[:, ::-1],
    "reversed channels": lambda image: image[:, :, ::-1],
    "all reversed": lambda image: image[::-1, ::-1, ::-1],
    "bottom-up slice of reversed channels": lambda image: image[30:2:-1, 4:9, ::-1],
    "without alpha": lambda image: np.dstack([image, image[..., 0]])[..., :3],
    "reversed without alpha": lambda image: np.dstack([image, image[..., 0]])[..., 2::-1],
    "reversed with alpha": lambda image: np.dstack([image, image[..., 0]])[..., ::-1],
    "transposed": lambda image: image.transpose(1, 0, 2),
    "Fortran order": np.asfortranarray,
    "planar in memory": lambda image: planar(image).transpose(1, 2, 0),
    "reversed planes": lambda image: planar(image)[::-1].transpose(1, 2, 0),
    "one row repeated": lambda image: np.broadcast_to(image[:1], image.shape),
    "grey repeated": lambda image: np.broadcast_to(image[..., :1], image.shape),
    "overlapping rows": lambda image: as_strided(image, strides=(6, 3, 1)),
    "one row": lambda image: image[5][None],
    "one column": lambda image: image[:, 5][:, None],
    "one channel": lambda image: image[..., 1],
    "one channel with its axis": lambda image: image[..., 1:2],
    "read-only": read_only,
    "subclass": lambda image: np.ma.masked_array(image),
}


@pytest.mark.parametrize("view", VIEWS.values(), ids=VIEWS)
def test_strides_do_not_matter(pipeline, image, view):
    strided = view(image)
    assert_array_equal(pipeline(strided, 3), pipeline(np.array(strided, order="C"), 3))


TENSORS = {
    "CHW": lambda image: torch.from_numpy(planar(image)),
    "CHW in HWC memory": lambda image: torch.from_numpy(image).permute(2, 0, 1),
    "HWC": torch.from_numpy,
    "slice": lambda image: torch.from_numpy(planar(np.pad(image, ((2, 1), (3, 4), (0, 0)))))[
        :, 2:-1, 3:-4
    ],
    "tv_tensors.Image": lambda image: tv_tensors.Image(planar(image)),
    "CHW array": planar,
}


@pytest.mark.parametrize("convert", TENSORS.values(), ids=TENSORS)
def test_either_order_of_axes(pipeline, image, convert):
    assert_array_equal(pipeline(convert(image), 3), pipeline(image, 3))


@pytest.mark.parametrize("shape", [(3, 5, 3), (4, 5, 1), (1, 1, 4)])
def test_convention_decides_where_both_orders_fit(rng, shape):
    pixels = rng.integers(0, 256, shape, np.uint8)
    identity = fn.Pipeline(dtype="uint8")
    assert_array_equal(identity(pixels), planar(pixels))
    assert_array_equal(identity(torch.from_numpy(pixels)), pixels)


@pytest.mark.parametrize("shape", [(3, 5, 3), (4, 5, 1), (1, 1, 4)])
@pytest.mark.parametrize("kind", [np.asarray, torch.from_numpy])
def test_input_layout_says_where_the_channels_are(rng, shape, kind):
    pixels = rng.integers(0, 256, shape, np.uint8)
    for layout, expected in ("nchw", pixels), ("nhwc", planar(pixels)):
        identity = fn.Pipeline(dtype="uint8", input_layout=layout)
        assert_array_equal(identity(kind(pixels)), expected)
        assert_array_equal(identity.batch(kind(pixels[None]))[0], expected)
        assert_array_equal(identity.batch(iter([kind(pixels)]))[0], expected)
        assert_array_equal(identity(kind(pixels[0])), pixels[:1])


def test_input_layout_refuses_the_other_order_but_takes_any_pil_image(image):
    planes_only = fn.Pipeline(input_layout="nchw")
    with pytest.raises(ValueError, match=r"\(C, H, W\), as input_layout says"):
        planes_only(image)
    for mode in "L", "RGB", "RGBA":
        converted = PIL.Image.fromarray(image).convert(mode)
        assert_array_equal(planes_only(converted), fn.Pipeline()(converted))


@pytest.mark.parametrize("options", [{}, FOUR, {"normalization": "mnist"}, {"dtype": "uint8"}])
def test_grey_with_alpha_is_as_pillows(image, options):
    pixels, pipeline = image[..., :2].copy(), fn.Pipeline([fn.Resize(20)], **options)
    expected = pipeline(PIL.Image.fromarray(pixels))
    for each in pixels, planar(pixels), torch.from_numpy(planar(pixels)):
        assert_array_equal(pipeline(each), expected)
        assert_array_equal(pipeline.batch(each[None])[0], expected)


def test_an_axis_of_two_is_the_channels_only_if_no_other_fits():
    identity = fn.Pipeline(dtype="uint8")
    assert identity(np.zeros((3, 5, 2), np.uint8)).shape == (3, 5, 2)
    assert identity(torch.zeros(2, 5, 3, dtype=torch.uint8)).shape == (3, 2, 5)


def test_bool_masks(image):
    mask = image[..., 0] > 128
    from_pillow = np.asarray(PIL.Image.fromarray(mask))  # in its memory, True is 255
    labels = fn.Pipeline([fn.Resize(20, "nearest")], dtype="uint8")
    for each in mask, from_pillow, mask[..., None], torch.from_numpy(mask)[None]:
        assert_array_equal(labels(each), labels(mask.astype(np.uint8)), strict=True)
        assert_array_equal(fn.Pipeline(mean=0, std=1)(each)[0], mask)
    planes = planar(image) > 128
    assert_array_equal(fn.Pipeline()(planes), planes)


@pytest.mark.filterwarnings("ignore:The image decoding")
@pytest.mark.parametrize("mode", ["RGB", "L", "LA", "RGBA"])
def test_decode_image(photo, mode):
    encoded = io.BytesIO()
    photo.convert(mode).save(encoded, "PNG")
    decoded = torchvision.io.decode_image(torch.frombuffer(encoded.getbuffer(), dtype=torch.uint8))
    pipeline = fn.Pipeline([fn.Resize(64)])
    assert_array_equal(pipeline(decoded), pipeline(np.array(photo.convert(mode).convert("RGB"))))


def test_a_tensor_keeps_its_storage_resizable(image):
    tensor = torch.tensor(image)
    fn.Pipeline()(tensor)
    assert tensor.untyped_storage().resizable()


MODES = ["1", "L", "LA", "P", "PA", "RGB", "RGBA", "RGBX", "CMYK", "YCbCr", "HSV", "LAB"]


@pytest.mark.parametrize("mode", MODES)
def test_pil_modes(photo, mode):
    converted = photo.convert("P").convert(mode) if mode == "PA" else photo.convert(mode)
    pipeline = fn.Pipeline([fn.Letterbox(64, fill=(1, 2, 3))], normalization="imagenet")
    assert_array_equal(pipeline(converted), pipeline(np.array(converted.convert("RGB"))))


@pytest.mark.parametrize("mode", ["LA", "RGBA"])
def test_premultiplied_pil_modes(rng, mode):
    pixels = rng.integers(0, 256, (5, 6, len(mode)), np.uint8)
    premultiplied = PIL.Image.fromarray(pixels).convert(mode[:-1] + "a")
    expected = np.array(premultiplied.convert(mode).convert("RGBA"))
    for pipeline in fn.Pipeline(), fn.Pipeline(**FOUR):
        assert_array_equal(pipeline(premultiplied), pipeline(expected))


def test_a_transparent_palette_gives_alpha_and_no_warning(photo):
    palette = photo.convert("P")
    palette.info["transparency"] = bytes(range(256))
    for pipeline in fn.Pipeline(), fn.Pipeline(**FOUR):
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            assert_array_equal(pipeline(palette), pipeline(np.array(palette.convert("RGBA"))))


def reopened(image, kind, **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return PIL.Image.open(file)


@pytest.mark.parametrize("mode", ["1", "L", "RGB"])
def test_a_png_with_a_transparent_colour(image, mode):
    opaque = PIL.Image.fromarray(image).convert(mode)
    keyed = reopened(opaque, "PNG", transparency=opaque.getpixel((0, 0)))
    expected = np.array(keyed.convert("RGBA"))
    assert expected[0, 0, 3] == 0 and expected[..., 3].any()
    assert_array_equal(fn.Pipeline(**FOUR)(keyed), fn.Pipeline(**FOUR)(expected))
    for pipeline in fn.Pipeline(), fn.Pipeline(dtype="uint8"):
        assert_array_equal(pipeline(keyed), pipeline(opaque))


def test_a_file_whose_mode_changes_as_it_loads(image):
    icon = PIL.Image.fromarray(image[:16, :16]).convert("P")
    assert reopened(icon, "ICNS").mode == "RGBA"
    expected = fn.Pipeline()(np.array(reopened(icon, "ICNS").convert("RGB")))
    assert_array_equal(fn.Pipeline()(reopened(icon, "ICNS")), expected)
    with pytest.raises(ValueError, match="palette"):
        fn.Pipeline(dtype="uint8")(reopened(icon, "ICNS"))


@pytest.mark.parametrize("mode", ["L", "RGB", "RGBA"])
def test_uint8_output_keeps_a_pil_images_channels(photo, mode):
    expected = np.atleast_3d(np.array(photo.convert(mode)))
    identity = fn.Pipeline(dtype="uint8", layout="nhwc")
    assert_array_equal(identity(photo.convert(mode)), expected)
    # Pillow borrows the memory of these.
    assert_array_equal(identity(PIL.Image.fromarray(expected.squeeze())), expected)


@pytest.mark.parametrize(("setting", "value"), [("alignment", 64), ("block_size", 4096)])
def test_pil_images_whose_rows_are_padded_or_scattered(photo, setting, value):
    expected = fn.Pipeline()(np.array(photo))
    before = getattr(PIL.Image.core, f"get_{setting}")()
    getattr(PIL.Image.core, f"set_{setting}")(value)
    try:
        assert_array_equal(fn.Pipeline()(photo.copy()), expected)
    finally:
        getattr(PIL.Image.core, f"set_{setting}")(before)


@pytest.fixture(params=["in place", "unknown version", "unexpected layout"])
def route(request, monkeypatch):
    """How a PIL image is read."""
    if request.param == "unknown version":
        monkeypatch.setattr(PIL, "__version__", "99.0.0")
    if request.param == "unexpected layout":
        monkeypatch.setattr(PIL, "__version__", "12.0.0" if PIL.__version__ < "12" else "11.3.0")


PARTS = [
    [fn.RandomResizedCrop(24, interpolation="lanczos"), fn.RandomHorizontalFlip()],
    [fn.RandomResizedCrop(24, interpolation="nearest")],
    [fn.Resize(30), fn.CenterCrop(24)],
    [fn.RandomCrop(24), fn.RandomVerticalFlip(), fn.RandomErasing(value=3)],
    [fn.RandomCrop(24, padding=8, padding_mode="reflect")],
    [fn.CenterCrop((24, 500), fill=9)],
]


@pytest.mark.parametrize("dtype", ["float32", "uint8"])
@pytest.mark.parametrize("mode", ["1", "L", "LA", "PA", "RGB", "RGBA", "RGBX", "CMYK"])
def test_any_part_of_a_pil_image(route, rng, mode, dtype):
    image = PIL.Image.fromarray(rng.integers(0, 256, (37, 50, 4), np.uint8))
    image = image.convert("P").convert(mode) if mode == "PA" else image.convert(mode)
    plain = "RGBA" if "A" in mode else "L" if len(mode) == 1 else "RGB"
    array = np.array(image.convert(plain))
    for steps in PARTS:
        pipeline = fn.Pipeline(steps, dtype=dtype)
        expected = pipeline.batch([array] * 6, range(6))
        assert_array_equal([pipeline(image, index) for index in range(6)], expected)
        assert_array_equal(pipeline.batch([image, image, array] * 2, range(6), threads=2), expected)


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_any_part_of_a_bool_array(rng, channels):
    masks = (rng.random((6, channels, 37, 50)) > 0.5)[:, :, ::-1]
    for steps in PARTS:
        pipeline = fn.Pipeline(steps, bgr_input=True)
        expected = pipeline.batch(masks * np.uint8(255), range(6))
        assert_array_equal(pipeline.batch(masks, range(6)), expected)
        assert_array_equal(pipeline(masks[5], 5), expected[5])


@pytest.mark.parametrize("side", [1, 9, 32, 33, 300])  # they are converted at once, or when needed
@pytest.mark.parametrize("channels", [1, 2, 3])
def test_bool_arrays_of_any_size_and_strides(rng, side, channels):
    packed = rng.random((3, side, side, channels)) > 0.5
    planes = np.moveaxis(np.moveaxis(packed, 3, 1).copy(), 1, 3)
    pipeline = fn.Pipeline([fn.RandomCrop(side, 1)], dtype="uint8", input_layout="nhwc")
    for masks in packed, planes, packed[:, ::-1], packed[:, :, ::-1], packed.swapaxes(1, 2):
        expected = pipeline.batch(masks.astype(np.uint8), range(3))
        assert_array_equal(pipeline.batch(masks, range(3)), expected)
        assert_array_equal(pipeline.batch(list(masks), range(3)), expected)
        assert_array_equal(pipeline(masks[2], 2), expected[2])
    assert pipeline.batch(packed[:0], []).shape == (0, *expected.shape[1:])


@pytest.mark.parametrize("kind", ["BMP", "PPM", "TGA", "TIFF"])
def test_files_that_pillow_maps(route, image, tmp_path, kind):
    grey, pipeline = image[..., 0], fn.Pipeline([fn.Resize(20)])
    PIL.Image.fromarray(grey).save(tmp_path / "grey", kind)
    with PIL.Image.open(tmp_path / "grey") as mapped:
        assert_array_equal(pipeline(mapped), pipeline(grey))


def test_a_crop_above_pillows_limit_is_no_attack(photo, monkeypatch):
    inks, crop = photo.convert("CMYK"), fn.Pipeline([fn.CenterCrop(100)])
    expected = crop(inks)
    monkeypatch.setattr(PIL.Image, "MAX_IMAGE_PIXELS", 100)
    assert_array_equal(crop(inks), expected)


def test_bgr_input(image):
    from_bgr = fn.Pipeline(normalization="imagenet", bgr_input=True)
    expected = fn.Pipeline(normalization="imagenet")(image)
    bgr = image[..., ::-1]
    for pixels in bgr, bgr.copy(), np.dstack([bgr, bgr[..., 0]]), torch.from_numpy(planar(bgr)):
        assert_array_equal(from_bgr(pixels), expected)


def test_objects_with_the_array_interface(image):
    class Foreign:
        __array_interface__ = image.__array_interface__

    assert_array_equal(fn.Pipeline()(Foreign()), fn.Pipeline()(image))


REFUSED = [
    (np.zeros((5, 6, 3), np.float32), TypeError, "float32.*before any scaling"),
    (torch.zeros(3, 5, 6), TypeError, "float32.*before any scaling"),
    (np.zeros((5, 6, 3), np.uint16), TypeError, "uint16.*labels as they are"),
    (np.zeros((5, 6, 3), np.int8), TypeError, "int8.*convert it to uint8"),
    (torch.zeros(3, 5, 6, dtype=torch.int64), TypeError, "int64.*convert it to uint8"),
    (PIL.Image.new("I;16", (5, 6)), TypeError, "mode I;16.*labels as they are"),
    (PIL.Image.new("I", (5, 6)), TypeError, "mode I,"),
    (PIL.Image.new("F", (5, 6)), TypeError, "mode F"),
    ([[1, 2], [3, 4]], TypeError, "list"),
    (None, TypeError, "NoneType"),
    (np.zeros((5, 6, 7), np.uint8), ValueError, r"\(5, 6, 7\).*select the channels"),
    (np.zeros((1, 5, 6, 3), np.uint8), ValueError, "Pipeline.batch"),
    (np.zeros(6, np.uint8), ValueError, "file is not an image"),
    (np.zeros((0, 6, 3), np.uint8), ValueError, "0"),
    (PIL.Image.new("RGB", (0, 6)), ValueError, "0"),
    (np.broadcast_to(np.uint8(0), (2**21, 2**21, 3)), ValueError, "2097152"),
    (torch.zeros(3, 5, 6, dtype=torch.uint8, device="meta"), ValueError, "meta.*CPU"),
    (torch.zeros(3, 5, 6, dtype=torch.uint8).to_sparse(), TypeError, "dense"),
]


@pytest.mark.parametrize(("bad", "error", "message"), REFUSED, ids=range(len(REFUSED)))
def test_refused_images(bad, error, message):
    with pytest.raises(error, match=message):
        fn.Pipeline()(bad)


def test_ambiguous_pil_images_are_refused(photo):
    with pytest.raises(ValueError, match=r"labels.*colours"):
        fn.Pipeline(dtype="uint8")(photo.convert("P"))
    with pytest.raises(ValueError, match="never BGR"):
        fn.Pipeline(bgr_input=True)(photo)
