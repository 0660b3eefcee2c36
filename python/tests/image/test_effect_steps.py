"""The steps with effects, and the random resizes, draw as torchvision's and timm's do."""

import collections
import copy
import dataclasses
import inspect
import math
import pickle
import random

import numpy as np
import PIL.Image
import pytest
import timm.data
import torch
from numpy.testing import assert_array_equal
from PIL import ImageEnhance, ImageOps
from timm.data import auto_augment
from torchvision import transforms
from torchvision.transforms import AutoAugmentPolicy, InterpolationMode, functional, v2

import fusenorm as fn

HEIGHT, WIDTH = 40, 56
SAMPLES = 1200
FILL = (124, 116, 104)
BILINEAR = InterpolationMode.BILINEAR

# The arguments serve both our step and torchvision's of that name.
STEPS = [
    ("ColorJitter", 0.4, 1.5, (0.2, 0.7), 0.1),
    ("ColorJitter", 0, 0.3, 0, (-0.1, 0.4)),
    ("RandomGrayscale",),
    ("RandomSolarize", 100),
    ("RandomPosterize", 3, 0.8),
    ("RandomInvert", 0.2),
    ("RandomAutocontrast",),
    ("RandomEqualize",),
    ("RandomAdjustSharpness", 1.7),
    ("GaussianBlur", (3, 7)),
    ("RandomRotation", 50),
    ("RandomRotation", (10, 170), BILINEAR, False, (5, 30), FILL),
    ("RandomAffine", 20, (0.3, 0.1), (0.7, 1.2), 15),
    ("RandomAffine", (5, 30), None, None, (-5, 20, 10, 30), BILINEAR, 9, (50, 3)),
    ("RandAugment",),
    ("RandAugment", 1, 17, 21, BILINEAR, FILL),
    ("TrivialAugmentWide", 11),
    ("AutoAugment",),
    ("AutoAugment", AutoAugmentPolicy.CIFAR10),
    ("AutoAugment", AutoAugmentPolicy.SVHN),
]
RESIZES = [
    ("RandomResize", 20, 31),
    ("RandomShortestSize", (20, 27, 33, 48), 60),
    ("RandomShortestSize", 25),
    ("ScaleJitter", (70, 30)),
    ("ScaleJitter", (30, 70), (0.8, 1.3)),
]
TIMM = {
    "rand": fn.TimmRandAugment(),
    "rand-m9-mstd0.5-inc1": fn.TimmRandAugment(magnitude=9, magnitude_std=0.5, increasing=True),
    "rand-m7-n3-p0.8-mstd101": fn.TimmRandAugment(
        magnitude=7, num_layers=3, op_probability=0.8, magnitude_std=math.inf
    ),
    "rand-m14-mmax15-mstd2-inc1": fn.TimmRandAugment(
        magnitude=14, magnitude_max=15, magnitude_std=2, increasing=True
    ),
}


@pytest.fixture
def effects_of(monkeypatch):
    """Gives the effects that a transform asks for in each of many calls, without running them."""
    noted = []

    def note(name, values_of=lambda *values: values):
        def stand_in(image, *arguments, **options):
            noted.append(fn.Effect(name, values_of(*arguments, **options)))
            return image

        return stand_in

    def warp(image, size, method, matrix, resample, fillcolor):
        noted.append(fn.Effect("affine", matrix, resample, fillcolor))
        return image

    def enhancer(name):
        def make(image):
            return collections.namedtuple("Enhancer", "enhance")(lambda f: note(name)(image, f))

        return make

    for name in "invert", "autocontrast", "equalize", "posterize", "solarize":
        monkeypatch.setattr(ImageOps, name, note(name))
    for name in "brightness", "contrast", "saturation", "sharpness":
        kind = "Color" if name == "saturation" else name.title()
        monkeypatch.setattr(ImageEnhance, kind, enhancer(name))
    monkeypatch.setattr(PIL.Image.Image, "transform", warp)
    monkeypatch.setattr(functional, "adjust_hue", note("hue"))
    monkeypatch.setattr(functional, "rgb_to_grayscale", note("grayscale", lambda **_: ()))
    blur = note("gaussian_blur", lambda size, sigma: (sigma[0], size[1], size[0]))
    monkeypatch.setattr(functional, "gaussian_blur", blur)
    add = note("solarize_add", lambda amount, **_: (amount, 128))
    monkeypatch.setitem(auto_augment.NAME_TO_OP, "SolarizeAdd", add)
    for name in "Posterize", "PosterizeIncreasing":  # they do not ask Pillow for 0 bits
        posterize = note("posterize", lambda bits, **_: (max(bits, 0),))
        monkeypatch.setitem(auto_augment.NAME_TO_OP, name, posterize)

    def run(make_transform):
        transform, image, lists = make_transform(), PIL.Image.new("RGB", (WIDTH, HEIGHT)), []
        for seed in torch.manual_seed, random.seed, np.random.seed:
            seed(0)
        for _ in range(SAMPLES):
            transform(image)
            lists.append(noted.copy())
            noted.clear()
        return lists

    return run


def draws_of(step, count=SAMPLES):
    pipeline = fn.Pipeline([step])
    return [pipeline.sample(HEIGHT, WIDTH, index) for index in range(count)]


def assert_alike(ours, theirs, what):
    """Kolmogorov and Smirnov's test, at a level of about one in a million."""
    ours, theirs = np.sort(ours), np.sort(theirs)
    levels = np.concatenate([ours, theirs]) + 1e-4  # torchvision computes some in float32
    below = [np.searchsorted(each, levels) / len(each) for each in (ours, theirs)]
    assert np.abs(below[0] - below[1]).max() < 2.7 * math.sqrt(1 / len(ours) + 1 / len(theirs)), (
        what
    )


def assert_as_frequent(ours, theirs):
    ours, theirs = collections.Counter(ours), collections.Counter(theirs)
    for key in ours | theirs:
        assert abs(ours[key] - theirs[key]) < 4.5 * math.sqrt(ours[key] + theirs[key]), key


def changes(effects):
    """Pillow skips a turn by 0, and timm a posterize to 8 bits."""
    idle = [("affine", (1, 0, 0, 0, 1, 0)), ("posterize", (8,))]
    return [effect for effect in effects if (effect.name, effect.values) not in idle]


def kind_of(effect):
    """Tells the warps apart by their filter, their fill, and which of their numbers are in use."""
    if effect.name != "affine":
        return effect.name
    used = tuple(abs(value) > 1e-9 for value in effect.values)
    return used, effect.interpolation, (effect.fill * 3)[:3]


def assert_drawn_alike(step, theirs):
    both = [list(map(changes, lists)) for lists in ([d.effects for d in draws_of(step)], theirs)]
    assert_as_frequent(*(map(len, lists) for lists in both))
    assert_as_frequent(*((tuple(e.name for e in each) for each in lists) for lists in both))
    assert_as_frequent(*((kind_of(e) for each in lists for e in each) for lists in both))
    values = collections.defaultdict(lambda: ([], []))
    for side, lists in enumerate(both):
        for effect in (effect for each in lists for effect in each):
            for place, value in enumerate(effect.values):
                values[kind_of(effect), place][side].append(value)
    for what, (our_values, their_values) in values.items():
        if our_values and their_values:
            assert_alike(our_values, their_values, what)


def assert_same_strengths(step, theirs):
    """A strength that is one bin off would hardly move a distribution."""
    ours = collections.defaultdict(set)
    for draw in draws_of(step, 3 * SAMPLES):
        for effect in draw.effects:
            ours[effect.name].add(effect.values)
    for effect in {effect for effects in theirs for effect in changes(effects)}:
        errors = np.abs(np.array(list(ours[effect.name])) - effect.values)
        assert errors.sum(axis=1).min() < 1e-4, effect


@pytest.mark.parametrize("case", STEPS, ids=lambda case: case[0])
def test_draws_as_torchvision(effects_of, case):
    name, *arguments = case
    theirs = effects_of(lambda: getattr(transforms, name)(*arguments))
    step = getattr(fn, name)(*arguments)
    assert_drawn_alike(step, theirs)
    if "Augment" in name:
        assert_same_strengths(step, theirs)


@pytest.mark.parametrize("name", TIMM)
def test_draws_as_timm(effects_of, name):
    assert_drawn_alike(TIMM[name], effects_of(lambda: timm.data.rand_augment_transform(name, {})))


@pytest.mark.parametrize("case", RESIZES, ids=lambda case: case[0])
def test_resizes_as_torchvision(photo, pillow, case):
    name, *arguments = case
    step, transform = getattr(fn, name)(*arguments), getattr(v2, name)(*arguments)
    image = photo.resize((WIDTH, HEIGHT))
    torch.manual_seed(0)
    draw_size = getattr(transform, "make_params", None) or transform._get_params
    theirs = [tuple(draw_size([image])["size"]) for _ in range(SAMPLES)]
    if name == "RandomResize":  # it gives the short side alone
        sizes = {size: functional.resize(image, list(size)).size[::-1] for size in set(theirs)}
        theirs = [sizes[size] for size in theirs]
    ours = [draw.resized for draw in draws_of(step)]
    assert_as_frequent(ours, theirs)
    assert_alike([math.prod(size) for size in ours], [math.prod(size) for size in theirs], "area")
    pipeline = fn.Pipeline([step], dtype="uint8", layout="nhwc", pillow=pillow)
    for index in range(5):
        assert_array_equal(pipeline(image, index), functional.resize(image, ours[index]))


def test_a_random_filter_is_bilinear_or_bicubic(photo, pillow):
    step = fn.RandomResizedCrop(16, interpolation="random")
    draws = draws_of(step)
    assert_as_frequent([d.interpolation for d in draws], ["bilinear", "bicubic"] * (SAMPLES // 2))
    pipeline = fn.Pipeline([step], dtype="uint8", layout="nhwc", pillow=pillow)
    image = photo.resize((WIDTH, HEIGHT))
    for index, draw in enumerate(draws[:8]):
        mode = InterpolationMode(draw.interpolation)
        expected = functional.resized_crop(image, *draw.crop, [16, 16], mode)
        assert_array_equal(pipeline(image, index), expected)


@pytest.mark.parametrize("name", sorted({"Grayscale", *(case[0] for case in STEPS + RESIZES)}))
def test_parameters_and_defaults_are_torchvisions(name):
    def positional(kind):
        parameters = inspect.signature(kind).parameters.values()
        return [(p.name, p.default) for p in parameters if p.kind != p.KEYWORD_ONLY]

    original = getattr(transforms, name, None) or getattr(v2, name)
    theirs = [(key, getattr(default, "value", default)) for key, default in positional(original)]
    assert positional(getattr(fn, name)) == theirs


@pytest.mark.parametrize("mode", ["RGB", "L"])
@pytest.mark.parametrize(
    "case",
    [
        ("Grayscale",),
        ("Grayscale", 3),
        ("RandomGrayscale", 1),
        ("ColorJitter", 0, 0, 0, (0.2, 0.2)),
        ("RandomRotation", (33, 33)),
        ("RandomRotation", (180, 180)),
        ("RandomRotation", (-70, -70), InterpolationMode.NEAREST, False, (100, 20), 50),
        ("RandomAffine", (25, 25), None, (1.25, 1.25), (10, 10, -20, -20)),
    ],
    ids=lambda case: case[0],
)
def test_steps_without_chance_have_torchvisions_bits(photo, case, mode):
    name, *arguments = case
    image = photo.convert(mode)
    actual = fn.Pipeline([getattr(fn, name)(*arguments)], dtype="uint8")(image)
    assert_array_equal(
        actual, functional.pil_to_tensor(getattr(transforms, name)(*arguments)(image))
    )


EFFECT_STEPS = [
    *(getattr(fn, name)(*arguments) for name, *arguments in STEPS),
    *TIMM.values(),
    fn.Grayscale(3),
]


def name_of(step):
    return type(step).__name__


@pytest.mark.parametrize("step", EFFECT_STEPS, ids=name_of)
def test_a_step_acts_with_probability_p(step):
    never, sometimes, always = (
        [draw.effects for draw in draws_of(dataclasses.replace(step, p=p), 400)]
        for p in (0, 0.3, 1)
    )
    assert not any(never)
    assert abs(sum(map(bool, sometimes)) / sum(map(bool, always)) - 0.3) < 0.1


@pytest.mark.parametrize(
    "step", [*EFFECT_STEPS, *(getattr(fn, name)(*rest) for name, *rest in RESIZES)], ids=name_of
)
def test_steps_and_draws_survive_pickling(image, step):
    pipeline = fn.Pipeline([step], seed=5, fill=3)
    pickled = pickle.dumps((step, pipeline, pipeline.sample(37, 50, 2)))
    assert b"fusenorm._" not in pickled  # a private module may move
    step_again, pipeline_again, draw = pickle.loads(pickled)
    assert step_again == step and hash(step_again) == hash(step)
    assert draw == copy.deepcopy(draw) == pipeline_again.sample(37, 50, 2)
    assert_array_equal(pipeline_again(image, draw=draw), pipeline(image, 2))


@pytest.mark.parametrize("step", EFFECT_STEPS[:-1], ids=name_of)
def test_a_random_step_needs_an_index(image, step):
    with pytest.raises(ValueError, match="needs index="):
        fn.Pipeline([step])(image)


REFUSED = [
    ([fn.ColorJitter(-0.1)], "ColorJitter.brightness is -0.1"),
    ([fn.ColorJitter(contrast=(2, 1))], r"step 0 \(ColorJitter\): contrast is 2 to 1"),
    ([fn.ColorJitter(hue=0.6)], r"\(ColorJitter\): hue is -0.6 to 0.6"),
    ([fn.ColorJitter(0.4, p=1.5)], r"\(ColorJitter\).*p is 1.5"),
    ([fn.Grayscale(2)], r"\(Grayscale\): num_output_channels is 2"),
    ([fn.RandomPosterize(9)], r"\(RandomPosterize\): bits is 9"),
    ([fn.RandomSolarize(math.nan)], r"\(RandomSolarize\): threshold is nan"),
    ([fn.RandomAdjustSharpness(-1)], r"\(RandomAdjustSharpness\).* -1"),
    ([fn.GaussianBlur(4)], r"\(GaussianBlur\).*odd"),
    ([fn.GaussianBlur(3, 0)], r"\(GaussianBlur\): sigma is 0"),
    ([fn.CenterCrop(4), fn.GaussianBlur(9)], r"step 1 \(GaussianBlur\).*at most 7"),
    ([fn.RandomRotation(math.inf)], r"\(RandomRotation\): degrees.*finite"),
    ([fn.RandomRotation(9, expand=True)], "RandomRotation.expand is True"),
    ([fn.RandomRotation(9, "lanczos")], r"\(RandomRotation\).*nearest, bilinear or bicubic"),
    ([fn.RandomRotation(9, fill=0.5)], "RandomRotation.fill is 0.5"),
    ([fn.RandomAffine(0, scale=(0, 1))], r"\(RandomAffine\): scale is 0 to 1"),
    ([fn.RandomAffine(0, shear=90)], r"\(RandomAffine\): shear x"),
    ([fn.RandomAffine(0, (2, 0))], r"\(RandomAffine\): translate x is 2"),
    ([fn.RandAugment(magnitude=31)], r"\(RandAugment\): magnitude is 31"),
    ([fn.TrivialAugmentWide(1)], r"\(TrivialAugmentWide\): num_magnitude_bins is 1"),
    ([fn.AutoAugment("mnist")], "AutoAugment.policy is 'mnist'.*'svhn'"),
    ([fn.TimmRandAugment(magnitude=-1)], r"\(TimmRandAugment\): magnitude is -1"),
    ([fn.RandomResize(9, 9)], r"\(RandomResize\): max_size is 9"),
    ([fn.RandomShortestSize([])], r"\(RandomShortestSize\): min_size has 0"),
    ([fn.ScaleJitter((9, 9), (0, 1))], r"\(ScaleJitter\): scale_range"),
    ([fn.RandomInvert(), fn.Resize(9)], r"step 1 \(Resize\).*\(RandomInvert\); move it before"),
    ([fn.RandomRotation(9), fn.CenterCrop(9)], r"\(CenterCrop\).*\(RandomRotation\); move it"),
    ([fn.RandomErasing(), fn.RandomInvert()], r"\(RandomInvert\).*move the erasing to the end"),
    ([fn.RandAugment(13), fn.ColorJitter(1, 1, 1, 0.1)], r"\(ColorJitter\).*17 effects.*most 16"),
]


@pytest.mark.parametrize(("steps", "message"), REFUSED, ids=range(len(REFUSED)))
def test_refused_steps(steps, message):
    with pytest.raises(ValueError, match=message):
        fn.Pipeline(steps)
