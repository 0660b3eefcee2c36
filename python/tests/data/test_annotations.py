"""Masks and boxes follow their image, alone and in a dataset; and a sample has many views."""

import collections
import copy
import dataclasses
import pickle

import numpy as np
import PIL.Image
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal, assert_equal
from torch.utils.data import DataLoader
from torchvision import tv_tensors

import fusenorm as fn
from fusenorm.torch import PipelineDataset

# The last is too thin to keep, and crops often miss the first.
BOXES = np.array([[0, 0, 6, 5], [20, 10, 40, 30], [30, 25, 50, 37], [24, 9, 24.1, 20]], np.float32)


@pytest.fixture
def warping():
    steps = [
        fn.RandomResizedCrop((48, 64), scale=(0.3, 1)),
        fn.RandomHorizontalFlip(),
        fn.ColorJitter(0.4, 0.4),
        fn.RandomAffine(40, (0.1, 0.1), shear=10, interpolation="bilinear", fill=(124, 116, 104)),
        fn.RandomVerticalFlip(),
        fn.GaussianBlur(3),
        fn.RandomErasing(1),
    ]
    return fn.Pipeline(steps, normalization="imagenet", pillow=12, seed=0)


@pytest.fixture
def labels(rng):
    return rng.integers(1, 20, (37, 50), np.uint8)


def moved_by_pillow(labels, draw, fill):
    top, left, height, width = draw.crop
    mask = PIL.Image.fromarray(labels[top : top + height, left : left + width])
    mask = mask.resize(draw.resized[::-1], PIL.Image.NEAREST)
    for effect in [fn.Effect("flip")] * draw.flip + list(draw.effects):
        if effect.name == "affine":
            mask = mask.transform(mask.size, PIL.Image.AFFINE, effect.values, fillcolor=fill)
        elif effect.name.startswith("flip"):
            flip = PIL.Image.FLIP_LEFT_RIGHT if effect.name == "flip" else PIL.Image.FLIP_TOP_BOTTOM
            mask = mask.transpose(flip)
    return np.asarray(mask)


@pytest.mark.parametrize("fill", [None, 255])
def test_a_mask_takes_only_the_warps_and_flips(target, warping, labels, fill):
    masks = fn.Pipeline([fn.Resize(1, "nearest")], dtype="uint8", fill=fill, pillow=12)
    for index in range(20):
        draw = warping.sample(37, 50, index)
        assert_array_equal(masks(labels, draw=draw)[0], moved_by_pillow(labels, draw, fill or 0))


def test_points_follow_the_pixels(warping):
    y, x = np.mgrid[:37, :50].astype(np.uint8)
    masks = fn.Pipeline([fn.Resize(1, "nearest")], dtype="uint8", layout="nhwc", fill=255)
    centres = np.dstack(np.mgrid[:48, :64][::-1]) + 0.5
    for index in range(10):
        draw = warping.sample(37, 50, index)
        shown = masks(np.dstack([x, y, y]), draw=draw)[..., :2]
        is_inside = shown[..., 0] != 255
        assert np.abs(draw.to_source(centres) - (shown + 0.5))[is_inside].max() < 0.9
        assert_allclose(draw.to_output(draw.to_source(centres)), centres)


def test_boxes_are_mapped_sorted_and_clipped():
    draw = fn.Draw(
        source=(100, 200),
        crop=fn.Rect(10, 20, 50, 100),
        resized=(100, 50),
        window=fn.Rect(0, 0, 100, 50),
        flip=True,
    )
    boxes = [(40, 20, 60, 30), (0, 0, 40, 200), (0, 0, 20, 9), (50, 20, 50, 30)]
    mapped, is_left = draw.boxes_to_output(boxes)
    assert mapped.tolist() == [[30, 20, 40, 40], [40, 0, 50, 100]] + [[0] * 4] * 2
    assert is_left.tolist() == [True, True, False, False]
    assert draw.boxes_to_output(boxes, min_size=10)[1].sum() == 2
    assert draw.boxes_to_output(boxes, min_size=10.5)[1].sum() == 0


@pytest.mark.parametrize("box", [(30, 20, 5, 40), (3, 20, 50, 4), (0, np.nan, 9, 9)])
def test_an_inverted_box_is_refused(box, image):
    draw = fn.Pipeline().sample(37, 50)
    for call in draw.boxes_to_output, draw.boxes_to_source:
        with pytest.raises(ValueError, match=r"boxes\[1\]: .*box"):
            call([(0, 0, 1, 1), box])
    with pytest.raises(ValueError, match=r"boxes\[0\]"):
        PipelineDataset([(image, [box])], fn.Pipeline(), boxes=1)[0]


def test_a_box_is_the_bounds_of_its_mask():
    steps = [fn.RandomCrop((300, 400)), fn.RandomRotation(60), fn.RandomHorizontalFlip()]
    masks, pipeline = fn.Pipeline(dtype="uint8"), fn.Pipeline(steps)
    for index in range(10):
        draw = pipeline.sample(370, 500, index)
        for left, top, right, bottom in (BOXES[:3] * 10).astype(int):
            mask = np.zeros((370, 500), bool)
            mask[top:bottom, left:right] = True
            y, x = masks(mask, draw=draw)[0].nonzero()
            (box,), (is_left,) = draw.boxes_to_output([(left, top, right, bottom)], min_size=8)
            if is_left:  # a sharp corner holds no pixel's centre
                assert_allclose(box, [x.min(), y.min(), x.max() + 1, y.max() + 1], atol=6)
            else:
                assert len(x) < 100


def test_kinds_of_boxes(warping):
    draw = warping.sample(37, 50, 0)
    expected, left = draw.boxes_to_output(BOXES.tolist())
    tensor = torch.from_numpy(BOXES)
    for boxes in (
        BOXES,
        tensor,
        tv_tensors.BoundingBoxes(tensor, format="XYXY", canvas_size=(37, 50)),
    ):
        mapped, is_left = draw.boxes_to_output(boxes)
        assert mapped.dtype == boxes.dtype and torch.is_tensor(is_left) == torch.is_tensor(boxes)
        assert_array_equal(mapped, expected.astype(np.float32))
        assert_array_equal(is_left, left)
    assert draw.boxes_to_output(tensor.long())[0].dtype == torch.float32
    for none in [], np.empty((0, 4)), torch.empty(0):
        assert [tuple(each.shape) for each in draw.boxes_to_output(none)] == [(0, 4), (0,)]
    with pytest.raises(ValueError, match=r"shape \(4,\).*\(N, 4\)"):
        draw.boxes_to_output(BOXES[0])
    with pytest.raises(ValueError, match="XYWH"):
        draw.boxes_to_output(tv_tensors.BoundingBoxes(tensor, format="XYWH", canvas_size=(37, 50)))
    with pytest.raises(ValueError, match="min_size is -1"):
        draw.boxes_to_output(BOXES, -1)


def test_a_box_that_rounding_flattens_is_not_left():
    draw = dataclasses.replace(fn.Pipeline().sample(9, 4000), flip=True)
    sliver = np.array([[0, 0, 1e-5, 5]])
    assert draw.boxes_to_output(sliver)[1][0]
    assert not draw.boxes_to_output(sliver.astype(np.float32))[1][0]


def test_views(warping, image):
    draws = {
        warping.sample(37, 50, i, e, view=v) for i in range(6) for e in (0, 1) for v in range(6)
    }
    assert len(draws) == 72
    assert_array_equal(warping(image, 3, view=0), warping(image, 3))
    expected = [warping(image, draw=warping.sample(37, 50, 3, 1, view=view)) for view in (2, 0, 9)]
    assert_array_equal(warping(image, 3, 1, view=2), expected[0])
    for images in [image] * 3, iter([image] * 3):
        assert_array_equal(warping.batch(images, [3] * 3, 1, views=[2, 0, 9]), expected)
    with pytest.raises(ValueError, match="view is -1"):
        warping(image, 3, view=-1)
    with pytest.raises(ValueError, match="views has 1 entries"):
        warping.batch([image] * 2, [0, 1], views=[0])
    with pytest.raises(ValueError, match="view or draw"):
        warping(image, view=1, draw=draws.pop())


@pytest.mark.parametrize("workers", [0, 1])
def test_a_dataset_gives_a_view_from_each_pipeline(train, warping, image, workers):
    pipelines = [train, train, warping]
    dataset = PipelineDataset([(image, 7)] * 2, pipelines)
    dataset.set_epoch(4)
    ((views, targets),) = DataLoader(dataset, 2, num_workers=workers)
    assert targets.tolist() == [7, 7]
    for view, (batch, pipeline) in enumerate(zip(views, pipelines, strict=True)):
        assert_array_equal(batch, pipeline.batch([image] * 2, [0, 1], 4, views=[view] * 2))
    assert_equal(at_epoch_0(PipelineDataset([image], [train]))[0], [train(image, 0)])


def at_epoch_0(dataset):
    dataset.set_epoch(0)
    return dataset


@pytest.mark.parametrize("dtype", ["i1", "u2", ">u2", "i2", "i4", "u4", "i8", "u8"])
def test_a_mask_keeps_labels_of_any_integer_type(warping, image, labels, dtype, rng):
    limits = np.iinfo(dtype)
    table = rng.integers(limits.min, limits.max, 256, np.dtype(dtype).newbyteorder("="))
    narrow = labels % 255
    scene = {"image": image, "mask": table[narrow].astype(dtype)}
    dataset = PipelineDataset([scene], warping, mask="mask", mask_fill=int(table[255]))
    expected = table[moved_by_pillow(narrow, warping.sample(37, 50, 0), 255)]
    assert_array_equal(at_epoch_0(dataset)[0]["mask"], expected, strict=True)


def test_without_a_seed_a_mask_still_follows_its_image(labels):
    steps = [fn.RandomCrop(20), fn.RandomHorizontalFlip(), fn.RandomRotation(30)]
    dataset = PipelineDataset([(labels, labels)], fn.Pipeline(steps, dtype="uint8"), mask=1)
    for _ in range(5):
        image, mask = dataset[0]
        assert_array_equal(image[0], mask)


def test_a_dataset_carries_a_mask(warping, image, labels):
    palette = PIL.Image.fromarray(labels)
    palette.putpalette(bytes(range(255, -1, -1)) * 3)
    masks = [labels, palette, PIL.Image.fromarray(labels), tv_tensors.Mask(labels)]
    images = [image, PIL.Image.fromarray(image), torch.from_numpy(image).permute(2, 0, 1), image]
    dataset = PipelineDataset(list(zip(images, masks, strict=True)), warping, mask=1, mask_fill=255)
    dataset.set_epoch(2)
    for each in dataset, copy.copy(dataset), pickle.loads(pickle.dumps(dataset)):
        for index, (pixels, mask) in enumerate(each):
            assert_array_equal(pixels, warping(image, index, 2))
            expected = moved_by_pillow(labels, warping.sample(37, 50, index, 2), 255)
            assert_array_equal(mask, expected, strict=True)


@pytest.mark.parametrize("mode", ["constant", "reflect"])
def test_a_mask_is_padded_as_its_image_is(image, labels, mode):
    pipeline = fn.Pipeline([fn.RandomCrop((43, 56), 3, False, (1, 2, 3), mode)], output="torch")
    _, mask = PipelineDataset([(image, labels)], pipeline, mask=1, mask_fill=99)[0]
    fill = {"constant_values": 99} if mode == "constant" else {}
    assert torch.equal(mask, torch.from_numpy(np.pad(labels, 3, mode, **fill)))


@pytest.mark.parametrize("kind", [np.asarray, torch.from_numpy])
def test_a_dataset_drops_the_boxes_that_leave(warping, image, rng, kind):
    masks = rng.random((4, 37, 50)) > 0.5
    target = {"boxes": kind(BOXES), "labels": kind(np.arange(4)), "masks": kind(masks), "id": 5}
    target["names"] = list("abcd")
    before = copy.deepcopy(target)
    per_box = [(1, "labels"), (1, "masks"), (1, "names")]
    dataset = PipelineDataset(
        [(image, target)] * 12, warping, mask=(1, "masks"), boxes=(1, "boxes"), per_box=per_box
    )
    counts = set()
    for index, (_, moved) in enumerate(at_epoch_0(dataset)):
        draw = warping.sample(37, 50, index)
        boxes, is_left = draw.boxes_to_output(BOXES, min_size=1)
        (left,) = is_left.nonzero()
        counts.add(len(left))
        assert_array_equal(moved["boxes"], boxes[left])
        assert_array_equal(moved["labels"], left)
        assert moved["names"] == ["abcd"[i] for i in left] and moved["id"] == 5
        expected = [moved_by_pillow(masks[i].astype(np.uint8), draw, 0) for i in left]
        assert_array_equal(moved["masks"], expected)
    assert len(counts) > 1
    for name, entries in before.items():
        assert_array_equal(target[name], entries)


def test_a_sample_with_no_box_left(warping, image):
    sample = {"image": image, "boxes": BOXES, "masks": np.ones((4, 37, 50), bool)}
    options = {"mask": "masks", "boxes": "boxes", "per_box": ["masks"], "min_box_size": 100}
    moved = PipelineDataset([sample], warping, **options)[0]
    assert (moved["boxes"].shape, moved["masks"].shape) == ((0, 4), (0, 48, 64))


def test_each_view_has_its_own_mask_and_boxes(warping, image, labels):
    Sample = collections.namedtuple("Sample", "image mask boxes")
    dataset = PipelineDataset([Sample(image, labels, BOXES)], [warping] * 2, mask=1, boxes=2)
    moved = at_epoch_0(dataset)[0]
    for view in range(2):
        draw = warping.sample(37, 50, 0, view=view)
        assert_array_equal(moved.image[view], warping(image, draw=draw))
        assert_array_equal(moved.mask[view], moved_by_pillow(labels, draw, 0))
        assert_array_equal(moved.boxes[view], draw.boxes_to_output(BOXES)[0])  # none is dropped


REFUSED = [
    ({"mask": "small"}, ValueError, r"mask has shape \(9, 50\).*\(37, 50\)"),
    ({"mask": "colours"}, ValueError, "convert its colours to labels"),
    ({"mask": "wide"}, TypeError, "mask has type float32"),
    ({"mask": "seg"}, ValueError, "no 'seg'; name one with mask="),
    ({"boxes": ("pair", 2)}, ValueError, "2 items but no item 2; name one with boxes="),
    ({"mask": "mask", "mask_fill": -100}, ValueError, "fill is -100, which its type, uint8"),
    ({"boxes": "boxes", "per_box": ["pair"]}, ValueError, "'pair', which has 2 entries for 4"),
    ({"boxes": "boxes", "per_box": "pair"}, TypeError, "a list of places"),
    ({"per_box": ["pair"]}, ValueError, "needs boxes="),
    ({"boxes": "boxes", "min_box_size": -1}, ValueError, "min_box_size is -1"),
    ({"boxes": "boxes", "pipeline": print}, TypeError, "whose draws"),
    ({"pipeline": [print, None]}, TypeError, "NoneType"),
]


@pytest.mark.parametrize(("options", "error", "message"), REFUSED, ids=range(len(REFUSED)))
def test_refusals(train, image, labels, options, error, message):
    sample = {"image": image, "boxes": BOXES, "pair": (1, 2), "small": labels[:9]}
    sample.update(colours=PIL.Image.fromarray(image), wide=labels.astype(np.float32), mask=labels)
    with pytest.raises(error, match=message):
        PipelineDataset([sample], **{"pipeline": train, **options})[0]
