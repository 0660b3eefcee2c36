"""from_huggingface gives the bits of each processor that it knows, and refuses the rest."""

import pickle
import subprocess
import sys

import numpy as np
import PIL.Image
import pytest
import transformers

import fusenorm as fn
from fusenorm.huggingface._settings import PROCESSORS

pytestmark = pytest.mark.usefixtures("with_hugging_face")
SIZES = [(161, 107), (333, 500), (451, 120), (30, 47)]


def processor(kind, backend="Pil", **options):
    return getattr(transformers, f"{kind}ImageProcessor{backend}")(**options)


def theirs(processor, image):
    return processor(image, return_tensors="np").pixel_values[0]


@pytest.mark.parametrize("kind", PROCESSORS)
def test_each_processor_with_its_defaults(kind, photo):
    original = processor(kind)
    bare = {"image_processor_type": f"{kind}ImageProcessorFast"}
    pipelines = [fn.from_huggingface(form) for form in (original, original.to_dict(), bare)]
    for size in SIZES:
        image = photo.resize(size)
        expected = theirs(original, image)
        for pipeline in pipelines:
            np.testing.assert_array_equal(pipeline(image), expected, strict=True)


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("ConvNext", {"size": 224, "crop_pct": 0.875}),
        ("ConvNext", {"size": {"shortest_edge": 50}, "crop_pct": 1.2, "resample": 1}),
        ("Bit", {"size": {"shortest_edge": 33}, "crop_size": {"height": 40, "width": 21}}),
        ("CLIP", {"size": 60, "crop_size": 51, "resample": 0}),
        ("CLIP", {"do_resize": False, "do_normalize": False}),
        ("ViT", {"size": [30, 50], "image_mean": 0.25, "image_std": [0.1, 0.2, 0.3]}),
        ("ViT", {"size": {"shortest_edge": 40, "longest_edge": 70}}),
        ("Siglip", {"size": 48}),
        ("CLIP", {"do_normalize": None, "do_center_crop": None}),
        ("CLIP", {"do_resize": None, "crop_size": 41}),
        ("CLIP", {"auto_map": {"AutoProcessor": "own.Processor"}, "_name_or_path": "a/b"}),
        ("ViT", {"do_rescale": False, "image_mean": [120, 110, 100], "image_std": 58.5}),
        ("RTDetr", {"size": {"max_height": 64, "max_width": 48}}),
        ("Detr", {"size": None}),
        ("Beit", {"size": 64, "do_center_crop": True, "crop_size": 57}),
        ("Segformer", {"size": 64}),
        ("Detr", {"size": 80, "max_size": 100}),
        ("Detr", {"size": {"height": 30, "width": 40}, "do_pad": False}),
    ],
)
@pytest.mark.parametrize(("backend", "suffix"), [("pil", "Pil"), ("torchvision", "")])
def test_settings_in_every_form(kind, options, backend, suffix, photo):
    config = {"feature_extractor_type": f"{kind}FeatureExtractor", **options}
    pipeline = fn.from_huggingface(config, backend=backend)
    original = processor(kind, suffix, **options)
    for size in SIZES:
        image = photo.resize(size)
        np.testing.assert_array_equal(pipeline(image), theirs(original, image))


@pytest.mark.parametrize("kind", PROCESSORS)
def test_a_processor_gives_its_own_back_ends_bits(kind, photo):
    original = processor(kind, "")
    pipeline = pickle.loads(pickle.dumps(fn.from_huggingface(original)))
    np.testing.assert_array_equal(pipeline(photo), theirs(original, photo), strict=True)


def test_constants_of_the_callers_own_are_for_scaled_pixels(photo):
    pipeline = fn.from_huggingface(processor("ViT", ""), mean=[0.1] * 3, std=[0.2] * 3)
    expected = theirs(processor("ViT", "", image_mean=0.1, image_std=0.2), photo)
    np.testing.assert_allclose(pipeline(photo), expected, atol=1e-5)


@pytest.mark.parametrize("backend", ["Pil", ""])
def test_a_path_is_turned_upright_and_loses_its_alpha(backend, photo, rng, tmp_path):
    original, tags = processor("CLIP", backend), PIL.Image.Exif()
    tags[0x0112] = 6
    photo.save(tmp_path / "turned.jpg", exif=tags)
    PIL.Image.fromarray(rng.integers(0, 256, (30, 40, 4), np.uint8)).save(tmp_path / "alpha.png")
    for path in map(str, tmp_path.iterdir()):
        for image in path, PIL.Image.open(path):
            np.testing.assert_array_equal(
                fn.from_huggingface(original)(image), theirs(original, image)
            )


def test_detrs_sizes(rng):
    size_of = transformers.image_transforms.get_size_with_aspect_ratio
    pipeline = fn.from_huggingface(processor("Detr"))
    for height, width in rng.integers(20, 3000, (5000, 2)).tolist():
        assert pipeline.output_shape(height, width)[1:] == size_of((height, width), 800, 1333)


def test_a_padded_batch_is_detrs(photo):
    original = processor("Detr", size={"shortest_edge": 80, "longest_edge": 133})
    images = [photo.resize(size) for size in SIZES]
    expected = original(images, return_tensors="pt")
    batch, mask = fn.from_huggingface(original, output="torch").batch(images, pad=True)
    assert batch.equal(expected.pixel_values)
    assert mask.equal(expected.pixel_mask)
    assert mask.dtype == expected.pixel_mask.dtype


@pytest.mark.parametrize("mode", ["RGBA", "LA", "P", "L", "CMYK", "keyed", "array"])
def test_other_modes_are_converted_as_the_processor_does(mode, rng):
    pixels = rng.integers(0, 256, (40, 60, 4), np.uint8)
    given = image = PIL.Image.fromarray(pixels)
    if mode == "array":
        given = image = pixels
    elif mode == "keyed":
        given = image = PIL.Image.fromarray(pixels[..., 0] // 64)
        image.info["transparency"] = 1
    else:
        given = image = image.convert(mode)
    original = processor("CLIP", size=32, crop_size=32)
    pipeline = pickle.loads(pickle.dumps(fn.from_huggingface(original)))
    np.testing.assert_array_equal(pipeline(given), theirs(original, image))


def test_a_processor_that_holds_one_serves_too(photo):
    class Both:
        image_processor = processor("ViT")

    for whole in Both(), {"image_processor": Both.image_processor.to_dict()}:
        np.testing.assert_array_equal(
            fn.from_huggingface(whole)(photo), theirs(Both.image_processor, photo)
        )


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"image_processor_type": "Qwen2VLImageProcessor"}, "Qwen2VLImageProcessor.*CLIP"),
        ({"image_processor_type": "ViT"}, "processor ViT;"),
        ({"image_processor_type": None}, "add the key 'image_processor_type'"),
        ({"do_flip_channel_order": True}, "do_flip_channel_order=True"),
        ({"auto_map": {"AutoImageProcessor": "own.Processor"}}, "auto_map"),
        ({"resample": 5}, "resample=5"),
        ({"rescale_factor": 1 / 256}, "rescale_factor"),
        ({"do_rescale": False, "do_normalize": False}, "do_rescale=False"),
        ({"resample": None}, "resample=None"),
        ({"image_mean": None}, "image_mean=None"),
        ({"use_square_size": True}, "use_square_size"),
        ({"crop_pct": 0.9}, "crop_pct"),
        ({"size": {"longest_edge": 9}}, "longest_edge"),
        ({"do_center_crop": True}, "crop_size is None"),
        ({"pad_size": {"height": 9, "width": 9}}, r"pad_size.*pad=\(height, width\)"),
        ({"image_processor_type": "DetrImageProcessor", "do_center_crop": True}, "do_center_crop"),
    ],
)
def test_what_is_unknown_is_refused_by_name(settings, words):
    with pytest.raises(ValueError, match=words):
        fn.from_huggingface({"image_processor_type": "ViTImageProcessor", **settings})


def test_a_subclass_and_a_name_are_refused():
    class OwnImageProcessor(transformers.ViTImageProcessorPil):
        pass

    with pytest.raises(ValueError, match="OwnImageProcessor"):
        fn.from_huggingface(OwnImageProcessor())
    with pytest.raises(TypeError, match="processor is of type str"):
        fn.from_huggingface("microsoft/resnet-50")


def test_transformers_is_not_imported():
    program = (
        "import sys, fusenorm\n"
        "fusenorm.from_huggingface({'image_processor_type': 'CLIPImageProcessor'})\n"
        "assert 'transformers' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
