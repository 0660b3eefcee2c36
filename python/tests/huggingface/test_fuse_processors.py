"""A fused processor gives all that the original does, by fusenorm's route where it should."""

import base64
import copy
import io
import pickle
from pathlib import Path

import numpy as np
import PIL.Image
import pytest
import tokenizers
import torch
import transformers
from torchvision import tv_tensors

from fusenorm.huggingface import _fuse, fuse
from fusenorm.huggingface._families import FAMILIES

pytestmark = [
    pytest.mark.usefixtures("with_hugging_face"),
    pytest.mark.filterwarnings("ignore:Passing `min_pixels`:FutureWarning"),
]
backends = pytest.mark.parametrize("backend", ["", "Pil"])

SCAN = {
    "do_pan_and_scan": True,
    "pan_and_scan_min_crop_size": 20,
    "pan_and_scan_max_num_crops": 4,
    "pan_and_scan_min_ratio_to_activate": 1.2,
}
GRIDS = {"image_grid_pinpoints": [[32, 64], [64, 32], [64, 64], [96, 32], [32, 96]]}
TILES = {"size": {"longest_edge": 100}, "max_image_size": {"longest_edge": 32}}
CASES = [
    ("Qwen2VL", {"patch_size": 16, "merge_size": 3, "temporal_patch_size": 1, "resample": 1}),
    ("Qwen2VL", {"do_rescale": False, "image_mean": [120, 110, 100], "image_std": 60}),
    ("Glm4v", {"size": {"shortest_edge": 9000, "longest_edge": 20000}, "resample": 0}),
    ("Siglip2", {"max_num_patches": 30, "patch_size": 7, "do_normalize": False}),
    ("Pixtral", {"size": {"longest_edge": 60}, "patch_size": 14}),
    ("Gemma3", {**SCAN, "size": {"height": 30, "width": 40}}),
    ("LlavaNext", {**GRIDS, "size": 32, "crop_size": 32}),
    ("LlavaNext", {**GRIDS, "size": 30, "crop_size": 25}),  # its tiles are resized again
    ("LlavaOnevision", {**GRIDS, "size": {"height": 32, "width": 32}}),
    ("GotOcr2", {"crop_to_patches": True, "size": {"height": 20, "width": 30}}),
    ("Idefics3", {**TILES, "return_row_col_info": True}),
    ("Idefics3", {**TILES, "do_resize": False}),
    ("SmolVLM", {**TILES, "do_image_splitting": False, "return_row_col_info": True}),
    ("CLIP", {"size": 40, "crop_size": {"height": 51, "width": 33}}),
    ("ConvNext", {"size": 50}),
    (
        "Detr",
        {"size": {"max_height": 50, "max_width": 60}, "pad_size": {"height": 64, "width": 61}},
    ),
    ("RTDetr", {"size": {"height": 30, "width": 50}}),
]
SIZES = [(161, 107), (60, 200), (37, 29), (150, 47)]


def made(kind, backend="", **options):
    return getattr(transformers, f"{kind}ImageProcessor{backend}")(**options)


def noise(rng, *shape):
    return rng.integers(0, 256, shape, np.uint8)


def assert_same(got, wanted):
    assert type(got) is type(wanted)
    if isinstance(wanted, transformers.BatchFeature):
        assert list(got) == list(wanted)
        got, wanted = list(got.values()), list(wanted.values())
    if isinstance(wanted, list | tuple):
        for pair in zip(got, wanted, strict=True):
            assert_same(*pair)
    else:
        np.testing.assert_array_equal(np.asarray(got), np.asarray(wanted), strict=True)


@pytest.fixture
def check(monkeypatch):
    """Compares a call with the original's, and asserts which of the two did the work."""
    finished, results = [], _fuse._Fused._results

    def counted(*arguments):
        finished.append(results(*arguments))
        return finished[-1]

    monkeypatch.setattr(_fuse._Fused, "_results", counted)

    def compare(original, *arguments, is_fused=True, fused=None, **settings):
        fused = fused or fuse(original)
        finished.clear()
        got = fused(*arguments, **settings)
        assert bool(finished) == is_fused, repr(fused)[-200:]
        assert_same(got, original(*arguments, **settings))
        return got

    return compare


@backends
@pytest.mark.parametrize("name", [name for name in FAMILIES if "Image" in name])
def test_each_class_with_its_defaults(name, backend, photo, check):
    check(getattr(transformers, name + backend)(), photo.resize((333, 240)), return_tensors="pt")


@backends
@pytest.mark.parametrize(("kind", "options"), CASES)
def test_settings_and_batches(kind, options, backend, rng, check):
    original = made(kind, backend, **options)
    images = [PIL.Image.fromarray(noise(rng, *size, 3)) for size in SIZES]
    for tensors in "pt", "np", None:
        check(original, images, return_tensors=tensors)
    check(original, images, fused=fuse(original, threads=3))
    for size in rng.integers(8, 200, (12, 2)).tolist():
        check(original, noise(rng, *size, 3), return_tensors="pt")


@backends
def test_lists_for_each_prompt_and_unpadded_batches(backend, rng, check):
    a, b, c = (noise(rng, *size, 3) for size in SIZES[:3])
    check(made("SmolVLM", backend, **TILES), [[a, b], [], [c]], return_row_col_info=True)
    onevision = made("LlavaOnevision", backend, **GRIDS, size={"height": 32, "width": 32})
    check(onevision, [[a, b], [c]], return_tensors="pt")
    for original in onevision, made("Pixtral", backend):
        check(original, [a, b], do_pad=False)
    check(made("CLIP", backend), [a, b], do_center_crop=False)


def test_every_target(target, photo, check):
    check(made("Qwen2VL"), photo, return_tensors="pt")


@pytest.mark.parametrize("kind", ["Qwen2VL", "Qwen3VL"])
def test_videos(kind, rng, check):
    original = getattr(transformers, f"{kind}VideoProcessor")(
        size={"shortest_edge": 3000, "longest_edge": 40000}
    )
    clip, other = noise(rng, 18, 50, 70, 3), noise(rng, 3, 90, 40, 3)
    planes = torch.from_numpy(clip).permute(0, 3, 1, 2).contiguous()
    frames = [PIL.Image.fromarray(frame) for frame in other]
    for videos in [clip, other], planes, [frames], clip[..., :1]:
        check(original, videos, do_sample_frames=False, return_tensors="pt")
    got = check(original, [clip], do_sample_frames=False, temporal_patch_size=4)
    assert got["video_grid_thw"][0, 0] == 5
    check(
        original, [clip], do_sample_frames=True, num_frames=6, fps=None, cap_pixels_per_frame=True
    )
    check(original, [clip / np.float32(1)], do_sample_frames=False, is_fused=False)


def test_a_clip_too_long_for_one_piece(rng):
    """The binding cuts it, to stay open to Ctrl-C, but never between the frames of a patch."""
    fused = fuse(
        transformers.Qwen2VLVideoProcessor(temporal_patch_size=3, max_pixels=3136, min_pixels=1)
    )
    frames = torch.from_numpy(noise(rng, 1, 3, 2048, 2048))
    values = fused([frames.expand(19, -1, -1, -1)], resample=0).pixel_values_videos
    assert values.equal(fused([frames], resample=0).pixel_values_videos.repeat(7, 1))


@backends
@pytest.mark.parametrize(
    ("size", "grid"),
    [
        ((1, 1), (4, 4)),
        ((27, 332), (2, 24)),
        ((1, 200), (2, 58)),
        ((70, 70), (4, 4)),
        ((98, 98), (8, 8)),
    ],
)
def test_qwens_grids(size, grid, backend, check):
    got = check(made("Qwen2VL", backend), PIL.Image.new("RGB", size[::-1], "teal"))
    assert got["image_grid_thw"].tolist() == [[1, *grid]]


def test_max_pixels_wherever_it_is_given(check):
    image, limit = PIL.Image.new("RGB", (640, 480)), {"max_pixels": 50176}
    config = {**made("Qwen2VL").to_dict(), **limit}
    changed, fused = made("Qwen2VL"), fuse(made("Qwen2VL"))
    changed.size.longest_edge = fused.size.longest_edge = 50176
    for got in (
        check(made("Qwen2VL", **limit), image),
        check(transformers.Qwen2VLImageProcessor.from_dict(config), image),
        check(made("Qwen2VL"), image, **limit),
        check(changed, image, fused=fused),
    ):
        assert got["image_grid_thw"].tolist() == [[1, 12, 18]]


@backends
def test_llavas_missing_tiles_and_odd_padding(backend, rng, check):
    original = made("LlavaNext", backend, size=336, crop_size=336)
    images = [
        noise(rng, 336, 336, 3),
        noise(rng, 480, 640, 3),
        noise(rng, 500, 375, 3),
        noise(rng, 501, 377, 3),
    ]
    values = check(original, images, return_tensors="np")["pixel_values"]
    assert values.shape == (4, 5, 3, 336, 336)
    assert not values[0, 3:].any()
    assert values[1, 1, 0, 0, 0] == pytest.approx(-0.48145466 / 0.26862954)


@backends
def test_any_kind_of_image(backend, rng, check):
    original, pixels = made("Qwen2VL", backend), noise(rng, 56, 84, 4)
    rgb, image = pixels[..., :3], PIL.Image.fromarray(pixels)
    planes = torch.from_numpy(rgb).permute(2, 0, 1)
    others = [image.convert(mode) for mode in ("L", "LA", "P", "1", "CMYK")]
    check(original, [rgb, planes, planes.contiguous(), pixels, pixels[..., :1], image, *others])
    check(original, np.stack([rgb, rgb // 2]))
    check(original, noise(rng, 3, 50, 3), input_data_format="channels_last")
    assert len(check(original, [image.convert("L").crop((0, 0, 56, 56)), image]).pixel_values) == 40
    red = check(original, PIL.Image.new("RGBA", (56, 56), (255, 0, 0, 0)))
    assert_same(red, original(PIL.Image.new("RGB", (56, 56), "white")))
    check(original, rgb / np.float32(255), is_fused=False)
    check(made("ViT", backend), image.convert("L"), image_mean=0.5, image_std=0.5, is_fused=False)


@backends
def test_files(backend, photo, tmp_path, check, pipeline_calls):
    original, tags = made("Pixtral", backend), PIL.Image.Exif()
    fused, tags[0x0112] = fuse(original), 6
    xmp = b'<rdf:Description tiff:Orientation="6"/>'
    for mode, form, options, is_ours in [
        ("RGB", "JPEG", {}, True),
        ("L", "JPEG", {"exif": tags}, True),
        ("RGB", "JPEG", {"xmp": xmp}, backend == "Pil"),
        ("CMYK", "JPEG", {}, True),
        ("RGBA", "PNG", {}, False),
    ]:
        photo.convert(mode).save(path := tmp_path / "image", form, **options)
        pipeline_calls.clear()
        got = check(original, [str(path)], fused=fused)
        assert len(pipeline_calls) == 1 + is_ours
        if form == "JPEG":
            assert_same(fused(path.read_bytes()), got)
    check(original, base64.b64encode(path.read_bytes()).decode())


@backends
@pytest.mark.parametrize(
    ("kind", "image", "settings"),
    [
        ("Qwen2VL", PIL.Image.new("RGB", (201, 1)), {}),
        ("Qwen2VL", PIL.Image.new("RGB", (30, 28)), {"do_resize": False}),
        ("Qwen2VL", PIL.Image.new("RGB", (30, 28)), {"image_mean": [0.5, 0.5]}),
        ("Qwen2VL", np.zeros((9, 9, 5), np.uint8), {}),
        ("Qwen2VL", np.zeros((9, 0, 3), np.uint8), {}),
        ("Qwen2VL", "no such file", {}),
        ("Qwen2VL", [], {}),
        ("Siglip2", PIL.Image.new("RGB", (30, 28)), {"do_resize": False}),
        ("Pixtral", PIL.Image.new("RGB", (3000, 1)), {}),
        ("Detr", PIL.Image.new("RGB", (3000, 1)), {}),
        ("Detr", PIL.Image.new("RGB", (30, 20)), {"pad_size": {"height": 9, "width": 9}}),
        ("Detr", PIL.Image.new("RGB", (30, 20)), {"size": {"shortest_edge": 9}}),
    ],
)
def test_what_the_original_refuses_gets_its_error(kind, image, settings, backend):
    original, errors = made(kind, backend), []
    for each in fuse(original), original:
        with pytest.raises(Exception, match=r".") as caught:
            each(image, **settings)
        errors.append((caught.type, str(caught.value)))
    assert errors[0] == errors[1]


def test_a_cut_off_jpeg_gets_the_originals_error(photo):
    photo.save(stream := io.BytesIO(), "JPEG")
    with pytest.raises(OSError, match="truncated"):
        fuse(made("CLIP", "Pil"))(stream.getvalue()[:5000])


def test_what_is_unknown_runs_the_original(photo, rng, check):
    class Darker(transformers.Qwen2VLImageProcessor):
        def resize(self, *arguments, **settings):
            return super().resize(*arguments, **settings) // 2

    patched = made("CLIP")
    patched.center_crop = lambda image, size: image
    for original in Darker(), made("Donut", size={"height": 64, "width": 48}), patched:
        assert "not fused" in type(fuse(original))._note
        check(original, photo, is_fused=False)
    check(made("CLIP", "Pil"), photo, resample=5, is_fused=False)
    check(made("CLIP", "Pil"), photo, rescale_factor=1 / 127.5, is_fused=False)
    check(made("CLIP"), photo, rescale_factor=1 / 127.5)
    check(made("CLIP"), photo, do_pad=True, pad_size=256, is_fused=False)
    check(made("CLIP"), photo, do_rescale=False, do_normalize=False, is_fused=False)
    check(made("CLIP"), tv_tensors.Image(noise(rng, 3, 30, 40)))
    check(made("Segformer"), photo, photo.convert("L"), is_fused=False)


def test_a_changed_transformers_is_left_to_itself(photo, check, monkeypatch):
    kind = transformers.Qwen2VLImageProcessor
    patchify = kind.patchify
    monkeypatch.setattr(_fuse, "_verdicts", {})
    monkeypatch.setattr(kind, "patchify", lambda self, x, **k: patchify(self, x.flip(-1), **k))
    assert "not fused: its results in a trial differed" in repr(fuse(kind()))
    check(kind(), photo, is_fused=False)


@pytest.mark.parametrize(
    "name", ["Qwen2VLImageProcessorPil", "Qwen3VLVideoProcessor", "DonutImageProcessor"]
)
def test_it_is_saved_pickled_and_copied_as_the_original(name, tmp_path):
    original = getattr(transformers, name)()
    fused = fuse(original, threads=2)
    assert repr(fused).startswith(repr(original))
    assert ("(fused by fusenorm)" in repr(fused)) == ("Donut" not in name)
    for each in pickle.loads(pickle.dumps(fused)), copy.deepcopy(fused), fuse(fused, threads=2):
        assert type(each) is type(fused)
        assert isinstance(each, type(original))
        assert each.to_dict() == original.to_dict()
        assert each.size is not original.size
    saved = (each.save_pretrained(tmp_path / str(i))[0] for i, each in enumerate((fused, original)))
    assert len({Path(path).read_text() for path in saved}) == 1


def test_a_whole_processor(root, rng, check):
    words = tokenizers.Tokenizer(tokenizers.models.WordLevel({"?": 0, "cat": 1}, "?"))
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=words, additional_special_tokens=["<|image_pad|>", "<|video_pad|>"]
    )
    original = transformers.Qwen2VLProcessor(
        made("Qwen2VL"), tokenizer, transformers.Qwen2VLVideoProcessor()
    )
    fused = pickle.loads(pickle.dumps(fuse(original)))
    assert repr(fused).count("fused by fusenorm") == 2
    assert "fused" not in repr(original)
    assert fused.to_dict() == original.to_dict()
    check(
        original,
        fused=fused,
        text=["<|image_pad|>cat"],
        images=[str(root / "examples/cat.jpg")],
        return_tensors="pt",
    )
    check(
        original,
        fused=fused,
        text=["<|video_pad|>cat"],
        videos=[noise(rng, 4, 40, 50, 3)],
        return_tensors="pt",
    )


def test_bad_arguments():
    with pytest.raises(TypeError, match="processor is of type str"):
        fuse("Qwen/Qwen2-VL-2B")
    with pytest.raises(ValueError, match="threads is 0"):
        fuse(made("CLIP"), threads=0)
