"""A sample has the same bits whichever worker loads it."""

import collections
import copy
import multiprocessing
import pickle

import numpy as np
import pytest
import torch
from numpy.testing import assert_array_equal
from torch.utils.data import ChainDataset, DataLoader, Subset

from fusenorm.torch import PipelineDataset

pytestmark = pytest.mark.filterwarnings("ignore:This DataLoader will create")


@pytest.fixture
def samples(image):
    return [(image, label) for label in range(8)]


def at_epoch_0(dataset):
    dataset.set_epoch(0)
    return dataset


def assert_epoch(loader, train, image, epoch):
    labels = []
    for images, batch_labels in loader:
        labels += batch_labels.tolist()
        assert_array_equal(images, train.batch([image] * len(images), batch_labels, epoch))
    assert sorted(labels) == list(range(8))


@pytest.mark.parametrize(
    ("workers", "context", "persistent"),
    [(0, None, False), (1, "fork", False), (3, "fork", True), (2, "spawn", True)],
)
def test_loaders(train, image, samples, workers, context, persistent):
    dataset = PipelineDataset(samples, train)
    loader = DataLoader(
        dataset,
        batch_size=3,
        shuffle=True,
        num_workers=workers,
        multiprocessing_context=context,
        persistent_workers=persistent,
    )
    for epoch in 0, 1, 5:
        next(iter(loader))  # a loop that is left early leaves prefetched batches behind
        dataset.set_epoch(epoch)
        assert_epoch(loader, train, image, epoch)


@pytest.mark.parametrize(
    "duplicate", [copy.copy, copy.deepcopy, lambda d: pickle.loads(pickle.dumps(d))]
)
def test_a_copy_has_its_own_epoch(train, image, samples, duplicate):
    dataset = PipelineDataset(samples, train)
    dataset.set_epoch(2)
    twin = duplicate(dataset)
    loader = DataLoader(twin, 4, num_workers=1, persistent_workers=True)
    assert_epoch(loader, train, image, 2)
    twin.set_epoch(3)
    assert_epoch(loader, train, image, 3)
    assert_array_equal(dataset[1][0], train(image, 1, 2))


def test_ranks_from_one_parent_keep_their_own_epochs(train, image, samples):
    dataset = PipelineDataset(samples, train)
    dataset.set_epoch(1)
    rank = multiprocessing.get_context("fork").Process(target=dataset.set_epoch, args=(9,))
    rank.start()
    rank.join()
    assert rank.exitcode == 0
    assert_array_equal(dataset[4][0], train(image, 4, 1))


def test_kinds_of_sample(train, image):
    def first(sample, **options):
        return at_epoch_0(PipelineDataset([sample], train, **options))[0]

    Pair = collections.namedtuple("Pair", "image label")
    expected = train(image, 0)
    np.testing.assert_equal(first(image), expected)
    np.testing.assert_equal(first((image, 1, 2)), (expected, 1, 2))
    np.testing.assert_equal(first([7, image], field=1), [7, expected])
    np.testing.assert_equal(first({"image": image, "y": 1}), {"image": expected, "y": 1})
    np.testing.assert_equal(first({"jpg": image}, field="jpg"), {"jpg": expected})
    np.testing.assert_equal(first(Pair(image, 1)).image, expected)
    with pytest.raises(ValueError, match=r"\['jpg'\].*field="):
        first({"jpg": image})


def test_the_datasets_attributes_show_through(train, image, samples):
    inner = Subset(samples, [3, 4])  # it has __getitems__, which must stay hidden
    inner.classes = ["cat", "dog"]
    dataset = at_epoch_0(PipelineDataset(inner, train))
    for each in dataset, copy.copy(dataset), pickle.loads(pickle.dumps(dataset)):
        assert each.classes == ["cat", "dog"]
        assert not hasattr(each, "targets")
        assert_array_equal(next(iter(DataLoader(each)))[0][0], train(image, 0))


def test_a_sample_is_known_by_its_place_in_the_dataset(train, image, samples):
    dataset = at_epoch_0(PipelineDataset(samples, train))
    for sample in (
        dataset[-1],
        dataset[np.int64(7)],
        dataset[torch.tensor(7)],
        Subset(dataset, [7])[0],
    ):
        assert_array_equal(sample[0], train(image, 7))
    assert samples[7][0] is image
    assert len(list(dataset)) == len(dataset) == 8


def test_refusals(train, samples):
    for stream in ChainDataset([]), iter(samples):
        with pytest.raises(TypeError, match="by index"):
            PipelineDataset(stream, train)
    with pytest.raises(TypeError, match="Pipeline"):
        PipelineDataset(samples, [])
    with pytest.raises(ValueError, match="epoch is -1"):
        PipelineDataset(samples, train).set_epoch(-1)
