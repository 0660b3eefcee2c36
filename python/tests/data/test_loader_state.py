"""A saved state resumes at the next batch, with the same order and pixels."""

import io
import itertools

import datasets
import numpy as np
import pytest
import torch
from torch.utils.data import (
    BatchSampler,
    DistributedSampler,
    IterableDataset,
    RandomSampler,
    WeightedRandomSampler,
)

import fusenorm as fn
from fusenorm.torch import Loader

PIXELS = np.random.default_rng(0).integers(0, 256, (20, 30, 3), np.uint8)
CROP = fn.Pipeline([fn.RandomResizedCrop(4)])


class Samples:
    def __init__(self):
        self.read = []

    def __len__(self):
        return 12

    def __getitem__(self, index):
        self.read.append(index)
        return PIXELS, index


class Stream(IterableDataset):
    def __iter__(self):
        return ((PIXELS, index) for index in torch.randperm(12).tolist())


def through_a_file(state):
    torch.save(state, stream := io.BytesIO())
    return torch.load(io.BytesIO(stream.getvalue()), weights_only=True)


def own_generator():
    return torch.Generator().manual_seed(int(torch.randint(9999, ())))


ORDERS = {
    "in order": lambda: {"batch_size": 2},
    "shuffled": lambda: {"batch_size": 2, "shuffle": True},
    "a generator": lambda: {"batch_size": 2, "shuffle": True, "generator": own_generator()},
    "repeats": lambda: {"batch_size": 2, "sampler": WeightedRandomSampler([1, 1, 1], 12)},
    "one rank": lambda: {"sampler": DistributedSampler(range(12), 2, 1)},
    "a sampler's generator": lambda: {
        "batch_sampler": BatchSampler(RandomSampler(range(12), generator=own_generator()), 2, False)
    },
}


@pytest.mark.parametrize("received", [0, 4, 6])
@pytest.mark.parametrize("order", ORDERS.values(), ids=ORDERS)
def test_it_resumes_without_reading_the_samples_before(order, received):
    whole = Loader(Samples(), CROP, threads=2, **order())
    list(whole)
    batches = iter(whole)
    list(itertools.islice(batches, received))
    state = through_a_file(whole.state_dict())
    expected = [list(batches) or list(whole), list(whole)]
    resumed = Loader(samples := Samples(), CROP, threads=1, **order())
    resumed.load_state_dict(state)
    rest = list(resumed)
    assert len(samples.read) == sum(len(labels) for _, labels in rest)
    torch.testing.assert_close([rest, list(resumed)], expected, rtol=0, atol=0)


def test_only_another_epoch_drops_the_place_in_one():
    loader = Loader(Samples(), CROP, 2, True)
    next(iter(loader))
    state = loader.state_dict()
    for epoch, count in (0, 5), (1, 6):
        loader.load_state_dict(state)
        loader.set_epoch(epoch)
        assert len(list(loader)) == count
    with pytest.raises(ValueError, match="no 'seed'"):
        loader.load_state_dict({})


def test_an_epoch_whose_last_batch_was_received_is_not_run_again():
    loader = Loader(Samples(), CROP, 2)
    list(itertools.islice(loader, 6))
    loader.load_state_dict(loader.state_dict())
    loader.set_epoch(0)
    assert [len(list(loader)) for _ in range(2)] == [0, 6]


def test_another_batch_size_is_refused_within_an_epoch():
    loader = Loader(Samples(), CROP, 2)
    next(iter(loader))
    with pytest.raises(ValueError, match="batches of 2, but batch_size is 3"):
        Loader(Samples(), CROP, 3).load_state_dict(loader.state_dict())


def hugging_faces():
    rows = datasets.Dataset.from_dict({"label": range(12)}).to_iterable_dataset(num_shards=3)
    return rows.map(lambda row: {"image": PIXELS})


@pytest.mark.parametrize("make", [Stream, hugging_faces])
def test_a_stream_resumes_without_transforming_the_samples_before(make, pipeline_calls):
    whole = Loader(make(), CROP, 2, threads=2)
    batches = iter(whole)
    list(itertools.islice(batches, 4))
    state = through_a_file(whole.state_dict())
    assert ("stream" in state) == (make is hugging_faces)
    expected = [list(batches), list(whole)]
    resumed = Loader(make(), CROP, 2, threads=2)
    resumed.load_state_dict(state)
    pipeline_calls.clear()
    rest = list(resumed)
    assert len(pipeline_calls) == 4
    torch.testing.assert_close([rest, list(resumed)], expected, rtol=0, atol=0)
