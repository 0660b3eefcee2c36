"""Transforms without randomness: a fused one must give the original's bits, in the same class."""

import numpy as np
import PIL.Image
import pytest
import timm.data
import torch
from torchvision import models, tv_tensors
from torchvision import transforms as T
from torchvision.transforms import v2

import fusenorm as fn
from fusenorm.torch import fuse

IMAGENET = ([0.485, 0.456, 0.406], [0.229, 0.224, 0.225])
NEAREST, BILINEAR, BICUBIC = map(T.InterpolationMode, ["nearest", "bilinear", "bicubic"])


@pytest.fixture
def picture(image):
    return PIL.Image.fromarray(image[:, :47])


@pytest.fixture
def planes(image):
    return torch.from_numpy(image).permute(2, 0, 1).contiguous()


def assert_same(got, want):
    if isinstance(want, PIL.Image.Image):
        assert (got.mode, got.size, got.tobytes()) == (want.mode, want.size, want.tobytes())
    else:
        assert (type(got), got.dtype) == (type(want), want.dtype)
        assert torch.equal(got, want)


def shape_of(fused):
    """P for each pipeline, and - for each step that runs itself."""
    return "".join("P" if isinstance(stage, fn.Pipeline) else "-" for stage in fused.stages)


def mirror(kit):
    return kit.RandomHorizontalFlip(1)


# Each is followed by ToTensor and Normalize.
LISTS = {
    "nothing": ("P", lambda k: []),
    "validation": ("P", lambda k: [k.Resize(24), k.CenterCrop(20)]),
    "a size in a list": ("P", lambda k: [k.Resize([24], max_size=28)]),
    "nearest": ("P", lambda k: [k.Resize((19, 31), NEAREST)]),
    "Pillow's number": ("P", lambda k: [k.Resize((9, 44), PIL.Image.LANCZOS)]),
    "box": ("-P", lambda k: [k.Resize(20, T.InterpolationMode.BOX)]),
    "nested": ("P", lambda k: [k.Compose([k.Resize(24), k.Compose([k.CenterCrop(20)])])]),
    "Sequential": ("P", lambda k: [torch.nn.Sequential(k.Resize(24), k.CenterCrop(20))]),
    "two resizes": ("PP", lambda k: [k.Resize(30), k.Resize(20)]),
    "a crop that pads": ("P", lambda k: [k.CenterCrop(52)]),
    "a crop that pads, then a resize": ("P", lambda k: [k.CenterCrop(52), k.Resize(20)]),
    "Pad after a size": ("P", lambda k: [k.Resize((9, 8)), k.Pad((1, 2, 3, 4), 7)]),
    "Pad that mirrors": ("P", lambda k: [k.CenterCrop(9), k.Pad((1, 2), 0, "reflect")]),
    "Pad, then a crop": ("P", lambda k: [k.Pad((1, 2, 3, 4), 9), k.RandomCrop((43, 51))]),
    "Pad alone": ("-P", lambda k: [k.Pad(2)]),
    "Pad that crops": ("P-P", lambda k: [k.CenterCrop(9), k.Pad(-1)]),
    "uneven padding": ("P", lambda k: [k.RandomCrop((43, 51), (1, 2, 3, 4), fill=5)]),
    "flip, resize": ("P", lambda k: [mirror(k), k.Resize(23), k.RandomVerticalFlip(1)]),
    "flip, nearest": ("PP", lambda k: [mirror(k), k.Resize((8, 8), NEAREST)]),
    "flip, centre": ("PP", lambda k: [mirror(k), k.CenterCrop(20)]),
    "flip, uneven padding": ("PP", lambda k: [mirror(k), k.RandomCrop((37, 50), (3, 0, 0, 0))]),
    "warp, flip": ("P", lambda k: [k.RandomRotation((20.1, 20.1), fill=9), mirror(k)]),
    "flip, warp": ("P", lambda k: [mirror(k), k.RandomRotation((20, 20), center=(3, 9))]),
    "affine": ("P", lambda k: [k.RandomAffine((9, 9), None, (1.3, 1.3), (5, 5, -7, -7))]),
    "a smooth warp": ("-P", lambda k: [k.RandomRotation((20, 20), BILINEAR)]),
    "expand": ("-P", lambda k: [k.RandomRotation((20, 20), expand=True)]),
    "blur": ("-P", lambda k: [k.GaussianBlur(3, 1.0)]),
    "hue": ("P", lambda k: [k.ColorJitter(hue=(0.2, 0.2))]),
    "contrast": ("P", lambda k: [k.RandomApply([k.ColorJitter(contrast=(1.3, 1.3))], 1)]),
    "never": ("P", lambda k: [k.RandomApply([k.RandomInvert(1)], 0)]),
    "tables": ("P", lambda k: [k.RandomSolarize(99, 1), k.RandomPosterize(3, 1)]),
    "histograms": ("P", lambda k: [k.RandomAutocontrast(1), k.RandomEqualize(1)]),
    "sharpness": ("P", lambda k: [k.RandomAdjustSharpness(1.7, 1), mirror(k)]),
    "effect, resize": ("PP", lambda k: [k.RandomInvert(1), k.Resize(20)]),
    "grey": ("P", lambda k: [k.Resize(20), k.Grayscale(), k.RandomAutocontrast(1)]),
    "grey in three": ("P", lambda k: [k.Grayscale(3), k.RandomGrayscale(1)]),
    "grey, resize": ("PP", lambda k: [k.Grayscale(), k.Resize(20)]),
    "grey twice": ("PP", lambda k: [k.Grayscale(), k.Grayscale(3)]),
    "grey, colour": ("P", lambda k: [k.Grayscale(3), k.RandomRotation((9, 9), fill=(1, 99, 200))]),
    "a function": ("P-P", lambda k: [k.Resize(20), lambda x: x.rotate(90), k.CenterCrop(9)]),
}


@pytest.mark.parametrize("mode", ["RGB", "L"])
@pytest.mark.parametrize("kit", [T, v2], ids=["classic", "v2"])
@pytest.mark.parametrize("name", LISTS)
def test_bits(name, kit, mode, picture, pipeline_calls):
    shape, steps = LISTS[name]
    transform = kit.Compose([*steps(kit), T.ToTensor(), kit.Normalize([0.4], [0.3])])
    fused, picture = fuse(transform), picture.convert(mode)
    assert shape_of(fused) == shape, fused
    assert_same(fused(picture), transform(picture))
    assert len(pipeline_calls) >= shape.count("P")
    if steps(kit):
        assert_same(fuse(kit.Compose(steps(kit)))(picture), kit.Compose(steps(kit))(picture))


ENDINGS = {
    "uint8": ("P", [T.PILToTensor()]),
    "converted": ("P", [T.PILToTensor(), T.ConvertImageDtype(torch.float32)]),
    "a tv_tensor": ("P", [v2.ToImage(), v2.ToDtype(torch.uint8, scale=True), v2.Identity()]),
    "a pure tensor": ("P", [v2.ToImage(), v2.ToPureTensor()]),
    "unscaled": ("P--", [v2.ToImage(), v2.ToDtype(torch.float32), v2.Normalize(*IMAGENET)]),
    "half": ("P-", [T.PILToTensor(), T.ConvertImageDtype(torch.half), T.Normalize(*IMAGENET)]),
    "a flip of floats": ("P", [T.ToTensor(), T.RandomVerticalFlip(1), T.Normalize(*IMAGENET)]),
    "a resize of floats": ("P--", [T.ToTensor(), T.Resize(9), T.Normalize(*IMAGENET)]),
    "an effect on floats": ("P-", [T.ToTensor(), T.RandomSolarize(0.5, 1)]),
    "Normalize twice": ("P-", [T.ToTensor(), T.Normalize(*IMAGENET), T.Normalize(0.5, 2)]),
    "back to PIL": ("P-P", [T.ToTensor(), T.ToPILImage(), T.Resize(9), T.ToTensor()]),
    "classic on a tv_tensor": ("P-", [v2.ToImage(), T.CenterCrop(9)]),
}


@pytest.mark.parametrize("name", ENDINGS)
def test_conversions(name, picture):
    shape, steps = ENDINGS[name]
    transform = T.Compose([T.Resize(20), *steps])
    assert shape_of(fuse(transform)) == shape, fuse(transform)
    assert_same(fuse(transform)(picture), transform(picture))


@pytest.mark.parametrize(
    "options",
    [{}, {"crop_mode": "squash"}, {"use_prefetcher": True}, {"interpolation": "bicubic"}],
    ids=str,
)
def test_timms_validation(options, picture):
    transform = timm.data.create_transform(24, **options)
    assert shape_of(fuse(transform)) == "P"
    assert_same(fuse(transform)(picture), transform(picture))


def test_a_models_own_transform(photo, pipeline_calls):
    transform = models.EfficientNet_B0_Weights.DEFAULT.transforms()
    fused = fuse(v2.Compose([v2.RGB(), transform]))
    assert shape_of(fused) == "P"
    assert_same(fused(photo), transform(photo))
    assert_same(fused(photo.convert("L")), transform(photo.convert("L").convert("RGB")))
    assert len(pipeline_calls) == 2


@pytest.mark.parametrize("holder", [torch.as_tensor, tv_tensors.Image])
@pytest.mark.parametrize("dtype", [torch.float32, {tv_tensors.Mask: None, "others": torch.float32}])
def test_tensors_get_v2s_bits(holder, dtype, planes):
    for how in BILINEAR, BICUBIC:
        steps = [v2.Resize(20, how), v2.ToDtype(dtype, scale=True), v2.Normalize(*IMAGENET)]
        assert shape_of(fuse(v2.Compose(steps))) == "P"
        assert_same(fuse(v2.Compose(steps))(holder(planes)), v2.Compose(steps)(holder(planes)))


def test_v2s_resize_of_tensors_on_every_target(target, rng):
    for how in [BILINEAR, BICUBIC] * 6:
        height, width, *size = rng.integers(2, 200, 4).tolist()
        planes = torch.from_numpy(rng.integers(0, 256, (3, height, width), np.uint8))
        assert_same(fuse(v2.Resize(size, how))(planes), v2.Resize(size, how)(planes))


def test_a_classic_resize_of_a_tensor_differs_only_by_rounding(planes):
    harsh = planes // 128 * 255
    assert (fuse(T.Resize(90))(harsh).int() - T.Resize(90)(harsh)).abs().max() <= 1
    assert_same(fuse(T.Resize(90, BICUBIC))(harsh), T.Resize(90, BICUBIC)(harsh))


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_16_bit_types(dtype, picture):
    floats = [v2.ToImage(), v2.ToDtype(torch.float32, scale=True), v2.Normalize(*IMAGENET)]
    for steps, shape in [
        ([v2.ToImage(), v2.ToDtype(dtype, scale=True)], "P"),
        ([v2.ToImage(), v2.ToDtype(dtype, scale=True), v2.Normalize(*IMAGENET)], "P-"),
        ([*floats, v2.ToDtype(dtype)], "P"),
    ]:
        assert shape_of(fuse(v2.Compose(steps))) == shape
        assert_same(fuse(v2.Compose(steps))(picture), v2.Compose(steps)(picture))


@pytest.mark.parametrize("last", [[], [lambda image: image]])
def test_output_options(last, picture):
    original = T.Compose([T.Resize(20), T.ToTensor(), T.Normalize(*IMAGENET), *last])
    expected = original(picture)
    assert_same(fuse(original, dtype="float16")(picture), expected.half())
    assert_same(fuse(original, layout="nhwc")(picture), expected.movedim(0, -1))
    fused = fuse(fuse(original, dtype=torch.bfloat16), layout="channels_last")
    assert_same(fused(picture), expected.bfloat16())
    assert fused(picture)[None].is_contiguous(memory_format=torch.channels_last)
    assert last or shape_of(fused) == "P"


def test_draft(root):
    original, path = T.Compose([T.Resize((30, 40)), T.ToTensor()]), root / "examples/cat.jpg"
    expected = fn.Pipeline([fn.Resize((30, 40))], draft=True, output="torch")(path)
    assert_same(fuse(original, draft=True)(path), expected)
    assert not torch.equal(fuse(original)(path), expected)


def test_bad_output_options(picture):
    for call, error, words in [
        (lambda: fuse(T.ToTensor(), dtype=torch.int8), ValueError, "dtype is torch.int8"),
        (lambda: fuse(T.ToTensor(), layout="last"), ValueError, "layout is 'last'"),
        (lambda: fuse(fn.Pipeline(), draft=True), ValueError, "to the Pipeline itself"),
        (lambda: fuse(T.PILToTensor(), dtype="float16")(picture), TypeError, "tensor of floats"),
    ]:
        with pytest.raises(error, match=words):
            call()


@pytest.mark.parametrize("kit", [T, v2], ids=["classic", "v2"])
@pytest.mark.parametrize("angle", [90, 180, 30])
def test_a_fixed_turn_with_a_scale(kit, angle, photo):
    step = kit.RandomAffine((angle, angle), scale=(1.5, 1.5))
    assert shape_of(fuse(step)) == "P"
    assert_same(fuse(step)(photo.resize((224, 224))), step(photo.resize((224, 224))))


@pytest.mark.parametrize("step", [v2.RandAugment(), v2.TrivialAugmentWide(), v2.AutoAugment()])
def test_an_edited_table_of_operations_is_followed(step, monkeypatch):
    assert shape_of(fuse(step)) == "P"
    monkeypatch.setitem(step._AUGMENTATION_SPACE, "Rotate", (lambda n, *_: torch.zeros(n), True))
    assert "its Rotate was changed" in repr(fuse(step))
    monkeypatch.delitem(step._AUGMENTATION_SPACE, "Rotate")
    assert "operations of its own" in repr(fuse(step))


def test_a_patched_class_runs_itself(monkeypatch):
    monkeypatch.setattr(T.Resize, "forward", lambda self, image: "mine")
    assert "replaced method" in repr(fuse(T.Resize(9)))


@pytest.mark.parametrize("antialias", [False, None])
@pytest.mark.parametrize(
    "make",
    [
        lambda **how: v2.Resize(20, **how),
        lambda **how: v2.RandomResizedCrop(20, **how),
        lambda **how: v2.RandomResize(20, 21, **how),
        lambda **how: v2.RandomShortestSize(20, **how),
        lambda **how: v2.ScaleJitter((20, 20), **how),
    ],
)
def test_a_pil_image_is_always_antialiased(make, antialias, picture, pipeline_calls):
    got, want = (fuse(make(antialias=each))(picture, index=3) for each in (antialias, True))
    assert got.tobytes() == want.tobytes()
    assert len(pipeline_calls) == 2


def test_a_tensor_keeps_its_layout_and_its_lack_of_antialiasing(planes):
    transform, narrow = v2.Resize((9, 3), antialias=False), planes[:, :, :3]
    assert (fuse(transform)(narrow).int() - transform(narrow)).abs().max() <= 1


@pytest.mark.parametrize(
    "step",
    [
        v2.Resize(20, NEAREST),
        v2.Resize(20, BICUBIC, antialias=False),
        v2.ColorJitter(hue=(0.2, 0.2)),
        v2.RandomRotation((20, 20)),
    ],
)
def test_fixed_steps_that_differ_on_tensors_run_themselves(step, planes):
    assert_same(fuse(step)(planes), step(planes))


@pytest.mark.parametrize("mode", ["RGBA", "LA", "P", "1", "I", "F", "CMYK", "YCbCr"])
def test_other_modes_go_to_the_original_steps(mode, rng):
    picture = PIL.Image.fromarray(rng.integers(0, 256, (30, 40, 4), np.uint8))
    picture = picture.convert(mode) if "A" in mode else picture.convert("RGB").convert(mode)
    transform = T.Compose([T.Resize(20), T.CenterCrop(16), T.ToTensor()])
    assert_same(fuse(transform)(picture), transform(picture))


def test_fusing_resumes_once_the_image_is_rgb(picture, pipeline_calls):
    transform = T.Compose([T.Resize(20), lambda x: x.convert("RGB"), T.Resize(9), T.ToTensor()])
    assert_same(fuse(transform)(picture.convert("P")), transform(picture.convert("P")))
    assert len(pipeline_calls) == 1


@pytest.mark.parametrize(
    "change",
    [
        lambda x: x / 255,
        lambda x: torch.stack([x, x])[None],
        lambda x: torch.cat([x, x[:1]]),
        tv_tensors.Mask,
        lambda x: x.permute(1, 2, 0).numpy(),
    ],
    ids=["floats", "five axes", "four channels", "mask", "array"],
)
def test_other_inputs_go_to_the_original_steps(change, planes):
    transform = v2.Compose([v2.Resize(20), v2.ToImage()])
    assert_same(fuse(transform)(change(planes)), transform(change(planes)))


def test_another_default_type_goes_to_the_original_steps(picture):
    fused = fuse(T.ToTensor())
    torch.set_default_dtype(torch.float64)
    try:
        assert_same(fused(picture), T.ToTensor()(picture))
    finally:
        torch.set_default_dtype(torch.float32)


@pytest.mark.parametrize(
    ("steps", "error", "words"),
    [
        ([T.ToTensor(), T.Normalize(*IMAGENET)], RuntimeError, "shape"),
        ([T.RandomCrop(99)], ValueError, "Required crop size"),
        ([T.ToTensor(), T.ToTensor()], TypeError, "pic should be"),
        ([T.RandomCrop(9, 1, fill=(1, 2, 3))], ValueError, "number of channels"),
    ],
)
def test_what_the_original_refuses_gets_its_error(steps, error, words, picture):
    with pytest.raises(error, match=words):
        fuse(T.Compose(steps))(picture.convert("L"))


def test_a_users_step_gets_the_images_info(picture):
    picture.info["source"] = "camera"
    assert fuse(T.Compose([T.Resize(9), lambda x: x.info]))(picture) == {"source": "camera"}


@pytest.mark.parametrize("mode", ["RGB", "L"])
def test_a_users_step_may_write_to_its_image(mode, picture):
    def marked(image):
        image.load()[0, 0] = 7
        return image

    transform, picture = T.Compose([T.Resize(9), marked]), picture.convert(mode)
    assert_same(fuse(transform)(picture), transform(picture))


class Negative(T.Resize):
    def forward(self, image):
        return T.functional.invert(image)


def changed(step, **attributes):
    vars(step).update(attributes)
    return step


def hooked(step):
    step.register_forward_hook(lambda *_: None)
    return step


def timms(name):
    return timm.data.rand_augment_transform(name, {"img_mean": (1, 2, 3)})


@pytest.mark.parametrize(
    ("step", "reason"),
    [
        (Negative(9), "subclass of Resize"),
        (T.Lambda(abs), "no such step"),
        (hooked(T.Resize(9)), "hook"),
        (hooked(v2.Compose([v2.Resize(9)])), "no such step"),
        (changed(T.Resize(9), forward=abs), "replaced method"),
        (changed(T.Resize(9), gamma=2), "lacks its gamma"),
        (changed(v2.RandomResizedCrop(9), ratio=(1, 2)), "ratio was changed"),
        (changed(T.AutoAugment(), policies=[]), "policies of its own"),
        (T.RandomApply([T.Resize(9)]), "not an effect"),
        (T.RandomApply([T.RandomInvert(), T.RandomInvert()]), "several steps"),
        (T.RandomApply([T.Grayscale()]), "number of channels"),
        (T.RandomCrop(9, 2, True, padding_mode="reflect"), "its own padding"),
        (v2.RandomRotation(9, fill={PIL.Image.Image: 9, "others": 0}), "image's class"),
        (T.RandomRotation(9, fill=0.5), "not a pixel value"),
        (T.RandAugment(99), "effects"),
        (timms("rand-m9-t3a"), "operations of its own"),
        (timms("rand-m9-tweights"), "weights"),
        (timm.data.random_erasing.RandomErasing(max_count=2, device="cpu"), "several boxes"),
        (timm.data.random_erasing.RandomErasing(mode="rand", device="cpu"), "rand"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_repr_says_why_a_step_runs_itself(step, reason):
    fused = fuse(T.Compose([T.CenterCrop(9), step]))
    assert fused.stages[1] is step
    assert reason in repr(fused).splitlines()[2].partition("# not fused: ")[2]


def test_the_repr_says_why_there_are_two_pipelines():
    assert "second resize" in repr(fuse(T.Compose([T.Resize(30), T.Resize(20)])))


def test_pipelines_follow_the_installed_pillow(pillow):
    assert f"pillow={pillow}" in repr(fuse(T.Resize(9)).stages[0])
