"""Masks, boxes, key points and clips share their image's draw, and get v2's values."""

import io

import numpy as np
import PIL.Image
import pytest
import torch
from torch.utils._pytree import tree_flatten
from torchvision import tv_tensors
from torchvision.ops import masks_to_boxes
from torchvision.transforms import v2

from fusenorm.torch import fuse

SIZE = 37, 50
FLOATS = [v2.ToImage(), v2.ToDtype(torch.float32, scale=True), v2.Normalize([0.4], [0.3])]
FILL = {tv_tensors.Mask: 99, "others": 7}
ACROSS, DOWN = v2.RandomHorizontalFlip(1), v2.RandomVerticalFlip(1)
BOXES = [[0, 0, 3, 2], [11, 9, 40, 30], [30, 25, 55, 41]]  # the last leaves the image


@pytest.fixture
def target(rng):
    def boxes(form, dtype):
        corners = tv_tensors.BoundingBoxes(BOXES, format="XYXY", canvas_size=SIZE, dtype=dtype)
        return v2.ConvertBoundingBoxFormat(form)(corners)

    labels = torch.from_numpy(rng.integers(0, 90, (3, *SIZE)))
    parts = {"labels": torch.arange(3), "name": "cat"}
    parts["masks"] = [tv_tensors.Mask(each) for each in (labels * 999, labels > 40, labels[:0])]
    parts["masks"] += [tv_tensors.Mask(labels[0].to(dtype)) for dtype in (torch.uint8, torch.float)]
    parts["boxes"] = [boxes(form, torch.float32) for form in ("XYXY", "XYWH", "CXCYWH")]
    parts["boxes"] += [boxes("XYXY", torch.int64)]
    if hasattr(tv_tensors, "KeyPoints"):
        parts["points"] = tv_tensors.KeyPoints([[[1.0, 2], [33, 20.5]]], canvas_size=SIZE)
    return parts


def assert_same(got, want):
    (got, form), (want, wanted_form) = tree_flatten(got), tree_flatten(want)
    assert form == wanted_form
    for one, other in zip(got, want, strict=True):
        assert type(one) is type(other)
        if torch.is_tensor(other):
            torch.testing.assert_close(one, other, rtol=0, atol=1e-4 * (other.shape[-1] <= 4))
            assert vars(one) == vars(other)
        else:
            assert one == other


RECIPES = {
    "validation": [v2.Resize(23), v2.CenterCrop(20), ACROSS],
    "a flip first": [ACROSS, v2.Resize((29, 71)), DOWN],
    "both flips first": [ACROSS, DOWN, v2.Resize((29, 31)), v2.RandomCrop((33, 35), 2, fill=FILL)],
    "a flip on each side": [ACROSS, v2.Resize((29, 31)), ACROSS],
    "a crop first": [v2.CenterCrop((30, 41)), v2.Resize((44, 17))],
    "a crop of everything": [v2.CenterCrop(SIZE)],
    "a crop that pads": [v2.Resize((22, 30)), v2.CenterCrop(40)],
    "an odd padding": [v2.Resize((20, 30)), v2.CenterCrop((23, 30))],
    "Pad": [v2.Resize((20, 30)), v2.Pad((1, 2, 3, 4), FILL)],
    "Pad and a crop": [v2.Pad((1, 2, 3, 4), 5), v2.RandomCrop((43, 54))],
    "two crops": [v2.CenterCrop(30), v2.Pad(2, FILL)],
    "colours": [v2.Resize(23), v2.RandomInvert(1), DOWN],
    "a warp": [v2.Resize(23), v2.RandomRotation((30, 30), fill=FILL), ACROSS],
    "types": [
        v2.ToImage(),
        v2.ToDtype({tv_tensors.Mask: torch.int64, "others": None}),
        v2.Resize(9),
    ],
    "a function": [v2.Resize(23), lambda *sample: sample if sample[1:] else sample[0], ACROSS],
}


@pytest.mark.parametrize("ending", [FLOATS, [*FLOATS, v2.ToPureTensor()]], ids=["", "pure"])
@pytest.mark.parametrize("name", RECIPES)
def test_v2s_values(name, ending, image, target, pipeline_calls):
    original, picture = v2.Compose([*RECIPES[name], *ending]), PIL.Image.fromarray(image)
    fused = fuse(original)
    assert_same(fused(picture, target), original(picture, target))
    assert len(pipeline_calls) > 4 or name == "an odd padding"  # the masks had pipelines too
    sample = {**target, "image": v2.ToImage()(picture)}
    assert_same(fused(sample), original(sample))


@pytest.mark.parametrize("mode", ["edge", "reflect", "symmetric"])
def test_a_mask_is_mirrored_as_its_image_is(mode, image, target):
    original = v2.Compose([v2.Resize((20, 30)), v2.Pad(3, padding_mode=mode)])
    sample = v2.ToImage()(image), target["masks"][:2]
    assert_same(fuse(original)(*sample), original(*sample))
    with pytest.raises(ValueError, match="not supported with bounding boxes"):
        fuse(original)(sample[0], target["boxes"])


def test_a_step_that_is_not_known_gets_the_whole_sample(image, target, pipeline_calls):
    steps = [v2.Resize(23), v2.CenterCrop(16), v2.SanitizeBoundingBoxes(), *FLOATS]
    scene = {"boxes": target["boxes"][0], "labels": target["labels"], "masks": target["masks"][1]}
    PIL.Image.fromarray(image).save(file := io.BytesIO(), "PNG")
    got = fuse(v2.Compose(steps))(file.getvalue(), scene)
    assert_same(got, v2.Compose(steps)(PIL.Image.fromarray(image), scene))
    assert len(got[1]["labels"]) < 3 == len(pipeline_calls)


@pytest.mark.parametrize(
    "make",
    [
        lambda image, mask: (image, image.rotate(9)),
        lambda image, mask: (image, tv_tensors.Mask(mask[:9])),
        lambda image, mask: (image, mask.numpy()),
        lambda image, mask: {"first": mask[None].data.float(), "image": image},
    ],
    ids=["two images", "another size", "an array", "a tensor first"],
)
def test_a_sample_that_v2_treats_in_its_own_way(make, image, target):
    original = v2.Compose([v2.PILToTensor(), v2.Resize((9, 9)), v2.ToImage()])
    sample = make(PIL.Image.fromarray(image), target["masks"][3])
    assert_same(fuse(original)(sample), original(sample))


@pytest.mark.parametrize(
    "steps",
    [
        [v2.RandomHorizontalFlip(), v2.ScaleJitter((90, 90), (1, 1.4)), v2.RandomCrop(80, 9)],
        [v2.RandomResizedCrop(80, (0.8, 1)), v2.RandomVerticalFlip()],
        [v2.Resize(80), v2.RandomZoomOut(p=0.8), v2.RandomHorizontalFlip()],
    ],
)
def test_at_random_the_image_the_mask_and_the_box_move_together(steps):
    mask = torch.zeros(1, 100, 120, dtype=torch.uint8)
    mask[:, 30:55, 40:90] = 1
    box = tv_tensors.BoundingBoxes([[40.0, 30, 90, 55]], format="XYXY", canvas_size=(100, 120))
    fused, boxes = fuse(v2.Compose(steps)), set()
    for index in range(20):
        image, labels, moved = fused(mask * 255, tv_tensors.Mask(mask), box, index=index)
        assert ((image > 127) != labels).sum() < 150
        assert (masks_to_boxes(labels) + torch.tensor([0, 0, 1, 1]) - moved).abs().max() < 1.5
        boxes.add(tuple(moved[0].tolist()))
    assert len(boxes) > 10


@pytest.mark.parametrize("holder", [tv_tensors.Video, torch.as_tensor])
def test_a_clip(holder, rng, pipeline_calls):
    clip = holder(torch.from_numpy(rng.integers(0, 256, (4, 3, *SIZE), np.uint8)))
    masks = tv_tensors.Mask(rng.integers(0, 9, (4, *SIZE), np.uint8))
    original = v2.Compose([v2.Resize(20), ACROSS, v2.ToDtype(torch.float32, scale=True)])
    assert_same(fuse(original)(clip, masks), original(clip, masks))
    assert len(pipeline_calls) == 2
    assert_same(
        fuse(v2.Grayscale(3))(tv_tensors.Video(clip)), v2.Grayscale(3)(tv_tensors.Video(clip))
    )
    at_random = fuse(v2.Compose([v2.RandomResizedCrop(16), v2.ColorJitter(0.4, 0.4)]))
    frames = [at_random(frame, index=5) for frame in clip.data]
    assert torch.equal(at_random(clip, index=5), torch.stack(frames))


def test_the_repr_says_where_masks_and_boxes_end_a_pipeline():
    fused = fuse(v2.Compose([v2.Resize(9), v2.RandomRotation(9)]))
    assert "with masks or boxes, it ends before RandomRotation: " in repr(fused)
    assert "masks" not in repr(fuse(v2.Resize(9)))
