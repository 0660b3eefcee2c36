"""Files as images: the bits of Pillow's decoding, and errors that name the file."""

import io
import os
import subprocess
import sys
import threading

import numpy as np
import PIL.Image
import PIL.ImageFile
import PIL.ImageOps
import pytest
import torch
from numpy.testing import assert_array_equal
from torchvision import transforms as T
from torchvision.transforms import v2

import fusenorm as fn
from fusenorm.torch import Loader, PipelineDataset, fuse

PIXELS = fn.Pipeline(dtype="uint8", layout="nhwc")
COLOURS = fn.Pipeline(dtype="uint8", layout="nhwc", files="rgb")
CROP = fn.Pipeline([fn.RandomResizedCrop(12, scale=(0.01, 1)), fn.RandomHorizontalFlip()])


def encoded(image, kind="JPEG", **options):
    stream = io.BytesIO()
    image.save(stream, kind, **options)
    return stream.getvalue()


def opened(data):
    return PIL.Image.open(io.BytesIO(data)).convert("RGB")


@pytest.fixture
def small(photo):
    return photo.resize((101, 75))


@pytest.fixture
def jpeg(small):
    return encoded(small)


@pytest.fixture
def without_pillow(monkeypatch):
    """Pillow would give the same bits, so only this shows that it was not asked."""
    monkeypatch.setattr("fusenorm._image.files._decoded", lambda *_: pytest.fail("left to Pillow"))


def as_ycck(data):
    """Adobe's marker then tells a decoder to take the same four channels for YCCK."""
    place = data.index(b"Adobe") + 11
    return data[:place] + b"\2" + data[place + 1 :]


JPEGS = {
    "4:2:0": encoded,
    "4:2:2": lambda image: encoded(image, subsampling=1),
    "4:4:4": lambda image: encoded(image, subsampling=0, quality=98),
    "RGB": lambda image: encoded(image, keep_rgb=True),
    "progressive": lambda image: encoded(image, progressive=True),
    "restarts": lambda image: encoded(image, restart_marker_blocks=3),
    "grey": lambda image: encoded(image.convert("L")),
    "CMYK": lambda image: encoded(PIL.Image.merge("CMYK", [*image.split(), image.convert("L")])),
    "YCCK": lambda image: as_ycck(JPEGS["CMYK"](image)),
    "tiny": lambda image: encoded(image.resize((3, 2))),
    "two pictures": lambda image: encoded(
        image, "MPO", save_all=True, append_images=[image.rotate(9)]
    ),
    "stray bytes": lambda image: encoded(image).replace(b"\xff\xc0", b"abc\xff\xc0"),
    "ended early": lambda image: encoded(image)[:1500] + b"\xff\xd9",
}


@pytest.mark.parametrize("kind", JPEGS)
def test_a_jpeg_has_pillows_bits(small, kind, without_pillow):
    data = JPEGS[kind](small)
    image = opened(data)
    assert_array_equal(PIXELS(data), image)
    for index in range(30):
        assert_array_equal(CROP(data, index, 2, view=1), CROP(image, index, 2, view=1))


def test_orientation_is_not_applied(small):
    exif = PIL.Image.Exif()
    exif[0x0112] = 6
    assert PIXELS(encoded(small, exif=exif)).shape == (75, 101, 3)


@pytest.mark.parametrize(
    ("mode", "kind"), [("RGBA", "PNG"), ("P", "GIF"), ("L", "PNG"), ("RGB", "BMP")]
)
def test_pillow_reads_other_formats_whatever_their_name(small, mode, kind, tmp_path):
    data = encoded(small.convert(mode), kind)
    (tmp_path / "a.jpg").write_bytes(data)
    for file in data, tmp_path / "a.jpg":
        assert_array_equal(COLOURS(file), opened(data))
        assert_array_equal(CROP(file, 5), CROP(opened(data), 5))


@pytest.mark.parametrize("kind", ["JPEG", "PNG"])
def test_a_grey_file_serves_a_grey_pipeline(small, kind):
    data, pipeline = encoded(small.convert("L"), kind), fn.Pipeline(normalization="mnist")
    assert_array_equal(pipeline(data), pipeline(PIL.Image.open(io.BytesIO(data))))
    with pytest.raises(ValueError, match="grey"):
        pipeline(encoded(small, kind))


def test_every_form_of_a_file(jpeg, tmp_path, without_pillow):
    path = tmp_path / os.fsdecode(b"caf\xc3\xa9 \xff.jpg")
    path.write_bytes(jpeg)
    draw = CROP.sample(75, 101, 3)
    expected = CROP(opened(jpeg), 3)
    fused = fuse(T.Compose([T.Resize((9, 9)), T.ToTensor()]))
    with open(path, "rb") as stream:
        files = [path, str(path), np.str_(path), np.bytes_(os.fsencode(path)), stream]
        files += [
            bytearray(jpeg),
            memoryview(jpeg),
            io.BytesIO(jpeg),
            np.frombuffer(jpeg, np.uint8),
        ]
        files += [torch.frombuffer(bytearray(jpeg), dtype=torch.uint8)]
        files += [{"bytes": jpeg, "path": "elsewhere"}, {"bytes": None, "path": str(path)}]
        for file in files:
            assert_array_equal(CROP(file, 3, threads=2), expected)
            assert_array_equal(CROP(file, draw=draw), expected)
            assert CROP.sample(file, index=3) == draw
            assert torch.equal(fused(file), fused(opened(jpeg)))
        assert_array_equal(CROP.batch(files, [3] * len(files)), [expected] * len(files))
        (batch,) = Loader(files, fused, len(files), threads=2)
        assert (batch == fused(jpeg)).all()
    for paths in np.array([str(path)]), np.array([os.fsencode(path)]):
        assert_array_equal(CROP.batch(paths, [3]), [expected])


def every_entry(pipeline):
    return [
        pipeline,
        lambda file: pipeline.batch([file])[0],
        lambda file: pipeline.batch(iter([file]))[0],
        fuse(pipeline),
        lambda file: next(iter(Loader([file], pipeline)))[0].numpy(),
        lambda file: PipelineDataset([file], pipeline)[0],
    ]


@pytest.mark.parametrize(
    ("dtype", "kind"),
    [("u2", "PNG"), ("u2", "TIFF"), (">u2", "TIFF"), ("i4", "TIFF"), ("f4", "TIFF")],
)
def test_deep_pixels_are_refused(dtype, kind):
    data = encoded(PIL.Image.fromarray(np.full((4, 5), 4000, dtype)), kind)
    for entry in [*every_entry(fn.Pipeline()), fuse(T.ToTensor())]:
        with pytest.raises(ValueError, match="must be 8-bit"):
            entry(data)


@pytest.mark.parametrize("kind", ["PNG", "GIF", "TIFF"])
def test_a_palette_file_is_refused_only_where_it_could_be_a_mask(small, kind):
    data = encoded(small.convert("P"), kind)
    for steps in [], [fn.CenterCrop(9)], [fn.Resize(9, "nearest")]:
        for entry in every_entry(fn.Pipeline(steps, dtype="uint8")):
            with pytest.raises(ValueError, match="palette"):
                entry(data)
    pictures = fn.Pipeline([fn.Resize(9)], dtype="uint8")
    assert_array_equal(pictures(data), pictures(opened(data)))
    assert torch.equal(fuse(T.PILToTensor())(data), T.PILToTensor()(opened(data)))


@pytest.mark.parametrize("dtype", ["uint8", "float32"])
@pytest.mark.parametrize("mode", ["RGBA", "LA", "P", "RGB"])
def test_a_background_lies_under_a_file_as_under_its_pil_image(rng, mode, dtype):
    image = PIL.Image.fromarray(rng.integers(0, 2, (8, 9, 4), np.uint8) * 200)
    transparency = {"P": {"transparency": 0}, "RGB": {"transparency": (0, 0, 0)}}.get(mode, {})
    image = image.convert(mode) if "A" in mode else image.convert("RGB").convert(mode)
    data = encoded(image, "PNG", **transparency)
    pipeline = fn.Pipeline(dtype=dtype, background=(9, 250, 30))
    expected = pipeline(PIL.Image.open(io.BytesIO(data)).convert("RGBA"))[:3]
    assert (expected != fn.Pipeline(dtype=dtype, files="rgb")(data)).any()
    for entry in every_entry(pipeline):
        assert_array_equal(entry(data), expected)
    assert_array_equal(fn.Pipeline(background=9, files="rgb")(data), fn.Pipeline()(opened(data)))


@pytest.mark.parametrize("kind", ["4:2:0", "restarts", "progressive"])
def test_a_cut_off_file_loads_where_pillow_is_told_to_load_it(small, kind, monkeypatch):
    data = JPEGS[kind](small)
    monkeypatch.setattr("PIL.ImageFile.LOAD_TRUNCATED_IMAGES", True)
    for cut in data[: len(data) * 2 // 3], data[:-2], encoded(small, "PNG")[:-900]:
        for entry in every_entry(PIXELS):
            assert_array_equal(entry(cut), opened(cut))


def test_a_sound_jpeg_keeps_its_decoder_where_pillow_is_lenient(jpeg, without_pillow, monkeypatch):
    monkeypatch.setattr("PIL.ImageFile.LOAD_TRUNCATED_IMAGES", True)
    assert_array_equal(PIXELS(jpeg), opened(jpeg))


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP"])
@pytest.mark.parametrize("orientation", [3, 6, 7])
def test_a_draw_is_made_for_the_file_itself(small, kind, orientation):
    exif = PIL.Image.Exif()
    exif[0x0112] = orientation
    data = encoded(small, kind, exif=exif)
    upright = PIL.ImageOps.exif_transpose(PIL.Image.open(io.BytesIO(data)))
    pipeline = fn.Pipeline([fn.Letterbox(32)], orientation="exif")
    draw = pipeline.sample(data)
    assert draw.source == upright.size[::-1]
    assert_array_equal(pipeline(data, draw=draw), pipeline(upright))
    assert_array_equal(fn.Pipeline(files="upright_rgb")(data), fn.Pipeline()(upright))
    with pytest.raises(ValueError, match="orientation"):
        pipeline.sample(75, 101)


@pytest.mark.parametrize("threads", [1, 2])
def test_a_long_batch_of_files_numbers_them_throughout(small, jpeg, threads):
    files = [jpeg, encoded(small, "PNG")] * 20
    expected = [CROP(file, index) for index, file in enumerate(files)]
    assert_array_equal(CROP.batch(files, range(40), threads=threads), expected)
    for bad in jpeg[:-100], b"text", encoded(small.resize((9, 9))), np.zeros((0, 5), np.uint8):
        with pytest.raises(ValueError, match=r"^image 40: "):
            PIXELS.batch([*files, bad], threads=threads)


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("turn", range(4))
def test_a_batch_may_mix_files_and_images(small, jpeg, threads, turn):
    png = encoded(small, "PNG")
    pairs = [(jpeg, opened(jpeg)), (png, small), (small, small), (np.array(small), small)] * 2
    files, images = zip(*pairs[turn:], strict=True)
    keys = {"indices": range(len(files)), "views": range(len(files)), "epoch": 4}
    for pipeline in CROP, PIXELS:
        expected = pipeline.batch(images, **keys)
        assert_array_equal(pipeline.batch(files, **keys, threads=threads), expected)
        assert_array_equal(pipeline.batch(iter(files), **keys), expected)


def test_draft_is_pillows(photo):
    data = encoded(photo.resize((1007, 711)))
    for size in (80, 100), (100, 200), (300, 400), (600, 400):
        image = PIL.Image.open(io.BytesIO(data))
        image.draft("RGB", size[::-1])
        assert_array_equal(
            fn.Pipeline([fn.Resize(size)], draft=True)(data), fn.Pipeline([fn.Resize(size)])(image)
        )


def test_damaged_files_are_refused_where_pillow_refuses_them(small, rng):
    refused = 0
    for kind in ["4:2:0", "progressive", "restarts"] * 60:
        data = bytearray(JPEGS[kind](small))
        place = rng.integers(data.index(b"\xff\xda") + 20, len(data) - 20)
        data[place : place + 2] = 0xFF, rng.integers(256)
        try:
            opened(data)
        except OSError:
            refused += 1
            with pytest.raises(ValueError, match=r"damaged|cut off|cannot decode"):
                CROP(data, 0)
        else:
            CROP(data, 0)
    assert 10 < refused < 170


@pytest.mark.parametrize("pipeline", [CROP, PIXELS])
def test_a_bad_file_is_named_and_nothing_is_written_or_printed(
    small, jpeg, pipeline, tmp_path, capfd
):
    frame = jpeg.index(b"\xff\xc0") + 5
    for data, words in [
        (jpeg[:-100], "cut off"),
        (jpeg[:20], "cut off"),
        (b"", "empty"),
        (b"some text", "not an image"),
        (encoded(small, "PNG")[:-100], "truncated"),
        (jpeg[:frame] + b"\xff\0\xff\0" + jpeg[frame + 4 :], "65280 by 65280 pixels"),
    ]:
        path = tmp_path / "bad.jpg"
        path.write_bytes(data)
        out = np.full_like(pipeline.batch([jpeg] * 3, range(3)), 7)
        with pytest.raises(ValueError, match=words):
            pipeline(data, 0, out=out[2])
        with pytest.raises(ValueError, match=f"bad.jpg': .*{words}"):
            pipeline(path, 0, out=out[2])
        with pytest.raises(ValueError, match=f"^image 2, '.*bad.jpg': .*{words}"):
            pipeline.batch([jpeg, jpeg, path], range(3), out=out, threads=2)
        assert (out[2] == 7).all()
    assert capfd.readouterr() == ("", "")


def test_bad_arguments(small, jpeg, tmp_path):
    with pytest.raises(FileNotFoundError, match=r"none\.jpg"):
        CROP.batch([jpeg, tmp_path / "none.jpg"], [0, 1])
    with pytest.raises(IsADirectoryError):
        PIXELS(tmp_path)
    with pytest.raises(TypeError, match="list of images"):
        PIXELS.batch(jpeg)
    with pytest.raises(ValueError, match=r"image 1: .*\(9, 9, 3\).*\(75, 101, 3\)"):
        PIXELS.batch([jpeg, encoded(small.resize((9, 9)))])
    with pytest.raises(ValueError, match="never BGR"):
        fn.Pipeline(bgr_input=True)(jpeg)
    with pytest.raises(ValueError, match="max_pixels is 0"):
        fn.Pipeline(max_pixels=0)
    for data in jpeg, encoded(small, "PNG"):
        fn.Pipeline(max_pixels=75 * 101)(data)
        with pytest.raises(ValueError, match=r"101 by 75 pixels.*7574"):
            fn.Pipeline(max_pixels=75 * 101 - 1)(data)


def test_other_threads_run_during_a_decoding(photo):
    """With this switch interval, a thread gets the GIL only when its holder lets go."""
    data, calls = encoded(photo.resize((2000, 1500))), []
    in_call, interval = threading.Event(), sys.getswitchinterval()
    watcher = threading.Thread(target=lambda: (in_call.wait(), calls.append("watcher")))
    out = CROP(data, 0)
    sys.setswitchinterval(1000)
    try:
        watcher.start()
        in_call.set()
        for _ in range(1000):
            if not calls:
                CROP(data, 0, out=out)
        assert calls == ["watcher"]
    finally:
        sys.setswitchinterval(interval)
        watcher.join()


def test_absurd_files_are_refused_under_a_memory_cap(small, tmp_path):
    data = encoded(small, progressive=True)
    frame, last_scan = data.index(b"\xff\xc2") + 5, data.rindex(b"\xff\xda")
    large = data[:frame] + b"\x3e\x80\x3e\x80" + data[frame + 4 :]  # 16,000 by 16,000
    (tmp_path / "scans").write_bytes(large[:-2] + data[last_scan:-2] * 3000 + data[-2:])
    (tmp_path / "cut off").write_bytes(large[:-2])
    (tmp_path / "memory").write_bytes(large)
    code = """if True:
        import os, resource, sys, fusenorm as fn
        pipeline = fn.Pipeline([fn.CenterCrop(8)])
        used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (used + 2**26,) * 2)
        for name in os.listdir():
            try:
                sys.exit(f"accepted {name}: {pipeline(name).shape}")
            except (ValueError, MemoryError) as error:
                assert name in str(error).partition(": ")[2], error
        assert "PIL" not in sys.modules
    """
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True, timeout=120)


CLASSIC = [T.RandomResizedCrop(12), T.ToTensor()]
TRANSFORMS = {
    "classic": (T.Compose(CLASSIC), opened),
    "tensors": (
        v2.Compose([v2.RandomResizedCrop(12), v2.ToDtype(torch.float32, scale=True)]),
        lambda data: v2.functional.pil_to_tensor(opened(data)),
    ),
    "with a step of the user's": (
        T.Compose([CLASSIC[0], T.Lambda(lambda image: image.rotate(90)), *CLASSIC]),
        opened,
    ),
}


@pytest.mark.parametrize("name", TRANSFORMS)
def test_a_fused_transform_takes_files(jpeg, name, without_pillow):
    transform, decode = TRANSFORMS[name]
    assert torch.equal(fuse(transform)(jpeg, index=3), fuse(transform)(decode(jpeg), index=3))


def test_a_fused_transform_keeps_its_own_errors_and_its_own_reader(jpeg):
    with pytest.raises(ValueError, match="cut off"):
        fuse(T.Compose(CLASSIC))(jpeg[:-100])
    with pytest.raises(ValueError, match="Required crop size"):
        fuse(T.RandomCrop(200))(jpeg)
    assert fuse(T.Compose([opened, *CLASSIC]))(jpeg).shape == (3, 12, 12)
