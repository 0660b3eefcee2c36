"""Pipeline.batch gives each image the bits that a call on it does."""

import numpy as np
import PIL.Image
import pytest
import torch
from numpy.testing import assert_array_equal

import fusenorm as fn


@pytest.fixture
def images(rng):
    return rng.integers(0, 256, (5, 30, 40, 3), np.uint8)


def one_by_one(pipeline, images, epoch=0):
    return np.stack([pipeline(image, index, epoch) for index, image in enumerate(images)])


@pytest.mark.parametrize("threads", [1, 3])
def test_mixed_images(train, photo, image, threads):
    images = [photo, image, image[::-1, ::-1], image[..., 0], torch.tensor(image).permute(2, 0, 1)]
    expected = one_by_one(train, images, 9)
    assert_array_equal(train.batch(images, range(5), 9, threads=threads), expected, strict=True)


def test_one_array_of_images(train, images):
    expected = one_by_one(train, images)
    tensor = torch.from_numpy(images).permute(0, 3, 1, 2)
    for batch in images, images[::-1].copy()[::-1], tensor, tensor.contiguous():
        assert_array_equal(train.batch(batch, range(5)), expected)


def test_images_that_live_only_while_they_are_iterated(train, images):
    generated = (PIL.Image.fromarray(image) for image in images)
    assert_array_equal(train.batch(generated, range(5)), one_by_one(train, images))


@pytest.mark.parametrize("kind", [np.asarray, torch.from_numpy])
def test_an_iterator_that_reuses_its_memory(train, images, kind):
    def frames():
        frame = np.empty_like(images[0])
        for image in images:
            frame[:] = image
            yield kind(frame)

    assert_array_equal(train.batch(frames(), range(5)), one_by_one(train, images))


def test_an_iterator_with_draws_and_an_output(images):
    pipeline = fn.Pipeline([fn.RandomCrop(8)], dtype="bfloat16", output="torch")
    draws = (pipeline.sample(30, 40, index) for index in range(5))
    out = torch.empty(5, 3, 8, 8, dtype=torch.bfloat16)
    assert pipeline.batch(iter(images), draws=draws, out=out) is out
    assert torch.equal(out, pipeline.batch(images, range(5)))
    assert pipeline.batch(iter([]), []).shape == (0, 3, 8, 8)


def test_refused_iterators_leave_the_output_alone(images):
    out = np.zeros((5, 3, 30, 40), np.float32)
    for given, indices, message in [
        (images, range(4), "indices has 4 entries"),
        (images, range(2**60), "too many entries"),
        (images[:4], None, r"out has shape \(5,"),
        ([*images[:4], images[4, 1:]], None, r"image 4.*\(3, 29, 40\)"),
        ([*images[:4], images[4, :0]], None, "image 4.*height 0"),
    ]:
        with pytest.raises(ValueError, match=message):
            fn.Pipeline().batch(iter(given), indices, out=out)
        assert not out.any()


@pytest.mark.parametrize("indices", [np.arange(5), torch.arange(5), [0, 1, 2, 3, 4]])
def test_kinds_of_indices(train, images, indices):
    assert_array_equal(train.batch(images, indices), one_by_one(train, images))


def test_draws(train, images):
    draws = [train.sample(30, 40, index) for index in range(5)]
    assert_array_equal(train.batch(images, draws=draws), one_by_one(train, images))


def test_filling_a_channels_last_tensor(images):
    batch = torch.empty(5, 3, 30, 40, memory_format=torch.channels_last)
    fn.Pipeline(layout="nhwc").batch(images, out=batch.movedim(-3, -1))
    assert_array_equal(batch, one_by_one(fn.Pipeline(), images))


def test_empty_batches(train, images):
    assert train.batch([], []).shape == (0, 3, 24, 24)
    assert train.batch([], draws=[]).shape == (0, 3, 24, 24)
    assert fn.Pipeline(output="torch").batch(images[:0]).shape == (0, 3, 30, 40)
    assert fn.Pipeline().batch([]).shape == (0, 3, 0, 0)


def test_refused_batches(train, images):
    for arguments, error, message in [
        ({}, ValueError, "needs indices="),
        ({"indices": []}, ValueError, "0 entries.*5 images"),
        ({"draws": []}, ValueError, "0 entries.*5 images"),
        ({"indices": 3}, TypeError, "indices is of type int"),
        ({"indices": np.array(3)}, TypeError, "indices is of type int"),
        ({"indices": range(5), "draws": []}, ValueError, "not both"),
        ({"indices": range(5), "threads": 0}, ValueError, "threads is 0"),
        ({"indices": range(5), "threads": 1.5}, TypeError, "threads is 1.5"),
    ]:
        with pytest.raises(error, match=message):
            train.batch(images, **arguments)
    with pytest.raises(ValueError, match="channel axis"):
        fn.Pipeline().batch(images[0])


def test_a_fault_in_the_last_image_leaves_the_output_alone(images):
    out = np.zeros((2, 3, 30, 40), np.float32)
    with pytest.raises(ValueError, match="29"):
        fn.Pipeline().batch([images[0], images[1, 1:]], out=out)
    assert not out.any()


def test_a_conversion_that_fails_leaves_the_output_alone(images):
    out = np.zeros((2, 3, 30, 40), np.float32)
    palette = PIL.Image.fromarray(images[1]).convert("P")
    with pytest.raises(ValueError, match="image 1"):
        fn.Pipeline().batch([palette, images[1, 1:]], out=out)
    palette.info["transparency"] = "none"
    with pytest.raises(ValueError, match="Transparency"):
        fn.Pipeline().batch([images[0], palette], out=out)
    assert not out.any()


@pytest.mark.parametrize("threads", [1, 2])
def test_a_batch_that_runs_in_several_pieces(rng, threads):
    """A piece is measured by its images' pixels, so these make several but take little time."""
    large = rng.integers(0, 256, (3000, 3000), np.uint8)
    images = [large > 9 if index == 30 else large for index in range(40)]
    crop = fn.Pipeline([fn.RandomCrop(4)])
    expected = one_by_one(crop, images)
    assert_array_equal(crop.batch(images, range(40), threads=threads), expected)
    draws = [crop.sample(3000, 3000, index) for index in range(40)]
    assert_array_equal(crop.batch(images, draws=draws, threads=threads), expected)
    out = np.zeros_like(expected)
    with pytest.raises(ValueError, match="image 39"):
        crop.batch([large] * 39 + [large[:3]], range(40), out=out, threads=threads)
    assert not out.any()
