"""Transforms with randomness: a fused one must have the original's distribution."""

import collections
import random

import numpy as np
import pytest
import timm.data
import torch
from torchvision import transforms as T
from torchvision import tv_tensors
from torchvision.transforms import v2

import fusenorm as fn
from fusenorm.torch import fuse

IMAGENET = ([0.485, 0.456, 0.406], [0.229, 0.224, 0.225])
BILINEAR = T.InterpolationMode.BILINEAR
COUNT = 400
# Kolmogorov and Smirnov's bound, which two samples of one distribution pass once in 50,000.
BOUND = 2.4 * (2 / COUNT) ** 0.5


def statistics(x):
    """For each of a batch's images, numbers that a wrong chance, strength or place would move."""
    count, _, height, width = x.shape
    whole = (1, 2, 3)
    levels = *x.mean((2, 3)).T, x.std(whole), x.min(whole), x.max(whole)
    edges = (np.abs(np.diff(x, axis=axis)).mean(whole) for axis in (2, 3))
    corners = x[:, 0, 0, 0], x[:, 1, -1, -1], x[:, 2, 0, -1]
    halves = x[..., : width // 2], x[:, :, : height // 2]
    leans = (half.mean(whole) - x.mean(whole) for half in halves)
    return [*levels, *edges, *corners, *leans, np.full(count, height)]


def sample(transform, image):
    by_shape = collections.defaultdict(list)
    for _ in range(COUNT):
        tensor = transform(image)
        by_shape[tensor.shape].append(tensor.numpy())
    return np.hstack([statistics(np.stack(batch)) for batch in by_shape.values()]).round(3)


def distance(one, other, image):
    """The largest gap between the distribution functions of any statistic."""
    torch.manual_seed(0)
    random.seed(0)
    np.random.seed(0)
    samples = sample(one, image), sample(other, image)
    gaps = []
    for a, b in zip(*np.sort(samples), strict=True):
        both = np.concatenate([a, b])
        gaps.append(np.abs(a.searchsorted(both, "right") - b.searchsorted(both, "right")).max())
    return max(gaps) / COUNT


@pytest.fixture
def picture(photo):
    return photo.resize((28, 20))


LISTS = {
    "crop": lambda k: [k.RandomResizedCrop((8, 12), (0.3, 0.6), (1, 2)), k.RandomVerticalFlip(0.2)],
    "cifar": lambda k: [k.RandomHorizontalFlip(0.8), k.RandomCrop(20, (4, 1), fill=(255, 0, 9))],
    "padded": lambda k: [k.Pad((0, 1, 5, 3), 0, "edge"), k.RandomCrop(20)],
    "jitter": lambda k: [k.RandomApply([k.ColorJitter(0.6, (1, 2), 0.2, 0.1)], 0.7)],
    "chances": lambda k: [k.RandomApply([k.RandomInvert(0.6)], 0.5), k.RandomGrayscale(0.3)],
    "blur": lambda k: [k.GaussianBlur((1, 7), (0.5, 3))],
    "rotation": lambda k: [k.RandomRotation((0, 50), BILINEAR, fill=200)],
    "affine": lambda k: [k.RandomAffine(5, (0.3, 0), (0.7, 1), (0, 30), fill=(9, 200, 0))],
    "RandAugment": lambda k: [k.RandAugment(3, 8, 11, fill=255)],
    "TrivialAugmentWide": lambda k: [k.TrivialAugmentWide(interpolation=BILINEAR)],
    "AutoAugment": lambda k: [k.AutoAugment(T.AutoAugmentPolicy.SVHN)],
}
ONLY_V2 = {
    "RandomResize": v2.RandomResize(8, 12),
    "RandomShortestSize": v2.RandomShortestSize([8, 12, 30], 25),
    "ScaleJitter": v2.ScaleJitter((12, 30), (0.5, 1.5)),
    "RandomZoomOut": v2.RandomZoomOut(200, (1, 1.2), 0.7),
    "a fill by class": v2.RandomCrop(20, 5, fill={tv_tensors.Mask: 1, "others": 255}),
}


def assert_fused_alike(transform, picture):
    fused = fuse(transform)
    assert [type(stage) for stage in fused.stages] == [fn.Pipeline], fused
    assert distance(fused, transform, picture) < BOUND


@pytest.mark.parametrize("kit", [T, v2], ids=["classic", "v2"])
@pytest.mark.parametrize("name", LISTS)
def test_torchvisions_steps(name, kit, picture):
    assert_fused_alike(T.Compose([*LISTS[name](kit), T.ToTensor()]), picture)


@pytest.mark.parametrize("name", ONLY_V2)
def test_the_steps_that_only_v2_has(name, picture):
    assert_fused_alike(T.Compose([ONLY_V2[name], T.ToTensor()]), picture)


@pytest.mark.parametrize(
    ("kit", "value", "is_last"),
    [(T, "random", True), (v2, "random", True), (T, 0, False), (v2, (1, 0, 2), False)],
)
def test_erasing(kit, value, is_last, picture):
    steps = [kit.RandomErasing(0.8, (0.2, 0.4), (1, 2), value), kit.Normalize(*IMAGENET)]
    steps = [T.ToTensor(), *steps[:: -1 if is_last else 1], kit.RandomHorizontalFlip()]
    assert_fused_alike(T.Compose(steps), picture)


def test_noise_that_is_then_normalized(picture):
    transform = T.Compose([T.ToTensor(), T.RandomErasing(1, value="random"), T.Normalize(3, 0.1)])
    assert distance(fuse(transform), transform, picture) < BOUND


@pytest.mark.parametrize(
    "options",
    [
        {"interpolation": "random", "color_jitter_prob": 0.8, "grayscale_prob": 0.2},
        {"auto_augment": "rand-m9-mstd0.5-inc1", "re_prob": 0.5, "re_mode": "pixel"},
        {"auto_augment": "rand-m14-n3-p0.9-mmax15-mstd101", "interpolation": "random"},
        {"re_prob": 0.9, "vflip": 0.5},
    ],
    ids=str,
)
def test_timms_training(options, picture):
    assert_fused_alike(timm.data.create_transform(16, is_training=True, **options), picture)


def test_the_measure_notices_a_wrong_chance(picture):
    one, other = (T.Compose([T.RandomInvert(p), T.ToTensor()]) for p in (0.3, 0.55))
    assert distance(fuse(one), other, picture) > BOUND


@pytest.mark.parametrize(
    "flip",
    [T.RandomHorizontalFlip(), fn.Pipeline([fn.RandomHorizontalFlip()], dtype="uint8")],
    ids=["torchvision's", "a Pipeline"],
)
def test_two_pipelines_draw_apart(flip):
    fused = fuse(T.Compose([flip, torch.as_tensor, flip]))
    pixels = torch.arange(30, dtype=torch.uint8).reshape(1, 5, 6)
    are_flipped = [bool(fused(pixels, index)[0, 0, 0]) for index in range(200)]
    assert 70 < sum(are_flipped) < 130
